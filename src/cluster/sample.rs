//! A weighted sample of the rows.

use rand::RngExt;

use super::options::Random;
use crate::weights::Weights;
use crate::{Result, memory};

/// Rows in rising order, with weights that make their sums estimate those of all rows.
pub(crate) struct Sample {
    pub rows: Vec<usize>,
    pub weights: Weights,
}

impl Sample {
    /// About `size` of `count` rows, by their weight.
    pub(super) fn by_weight(
        count: usize,
        size: usize,
        weights: &Weights,
        random: &mut Random,
    ) -> Result<Self> {
        if !weights.are_uniform() {
            return Self::draw(count, size, &[], weights, |row| weights.get(row), random);
        }
        // Without weights, the rows between the draws need no visit.
        let start = |stretch: usize| (stretch as u128 * count as u128 / size as u128) as usize;
        let rows = (0..size).map(|stretch| random.random_range(start(stretch)..start(stretch + 1)));
        Ok(Self { rows: memory::collect(rows)?, weights: Weights::UNIFORM })
    }

    /// About `size` rows by their `importance`, and the `forced` ones, which stand for themselves.
    pub(super) fn draw(
        count: usize,
        size: usize,
        forced: &[usize],
        weights: &Weights,
        importance: impl Fn(usize) -> f64,
        random: &mut Random,
    ) -> Result<Self> {
        let step = (0..count).map(&importance).sum::<f64>() / size as f64;
        let mut drawn = memory::reserved(size + forced.len() + 1)?;
        drawn.extend(forced.iter().map(|&row| (row, weights.get(row))));
        // One draw in each stretch of `step`, which is more even than independent draws.
        let (mut reached, mut stretch, mut next) = (0.0, 0.0, random.random::<f64>() * step);
        for row in 0..count {
            let (importance, mut hits) = (importance(row), 0.0);
            reached += importance;
            while next < reached && stretch <= size as f64 {
                (hits, stretch) = (hits + 1.0, stretch + 1.0);
                next = (stretch + random.random::<f64>()) * step;
            }
            if hits > 0.0 {
                drawn.push((row, weights.get(row) * hits * step / importance));
            }
        }
        drawn.sort_unstable_by(|first, second| {
            first.0.cmp(&second.0).then(second.1.total_cmp(&first.1))
        });
        drawn.dedup_by_key(|&mut (row, _)| row);
        let (rows, weights): (Vec<_>, Vec<_>) = drawn.into_iter().unzip();
        Ok(Self { weights: Weights::new(Some(&weights), rows.len())?, rows })
    }
}
