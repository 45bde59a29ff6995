//! A bounded sample of each cluster's members, which a result keeps to judge new rows by.

use crate::weights::Weights;
use crate::{IGNORED, Result, memory};

/// A cluster gets a quota of its own only if the sample has this many places for each cluster.
const PLACES_A_CLUSTER: usize = 8;
/// The golden ratio's fraction. Its multiples never repeat, so the sample follows no period of the
/// data, such as the width of an image.
const JITTER: f64 = 0.618_033_988_749_894_9;

/// Rising rows, and the weight that each stands for, in an arbitrary unit.
pub(crate) struct Members {
    pub rows: Vec<usize>,
    pub weights: Vec<f64>,
}

/// One cluster's progress along its running sum of weights, which has a mark in every `step`.
#[derive(Clone, Copy)]
struct Walk {
    /// Zero if all of the cluster's rows are kept.
    step: f64,
    passed: f64,
    n_marks: f64,
    next_mark: f64,
}

impl Walk {
    /// Passes the marks that lie within the latest row, and gives the weight that they stand for.
    #[cold]
    fn pass_marks(&mut self, weight: f64) -> f64 {
        if self.step == 0.0 {
            return weight;
        }
        let before = self.n_marks;
        while self.next_mark < self.passed {
            self.n_marks += 1.0;
            self.next_mark = (self.n_marks + ((self.n_marks + 1.0) * JITTER).fract()) * self.step;
        }
        (self.n_marks - before) * self.step
    }
}

/// About `size` rows at most. Half of the places are shared out equally, so that small clusters
/// are seen too, and half by weight. A whole weight gives the same sample as that many copies.
pub(crate) fn sample(labels: &[usize], weights: &Weights, size: usize) -> Result<Members> {
    if weights.are_uniform() {
        return sample_by(labels, |_| 1.0, 1.0, size);
    }
    let copies = (0..labels.len()).map(|row| weights.one_copy(row)).filter(|&copy| copy > 0.0);
    sample_by(labels, |row| weights.get(row), copies.fold(f64::INFINITY, f64::min), size)
}

/// `copy` is the weight of a single copy of a row.
fn sample_by(
    labels: &[usize],
    weight_of: impl Fn(usize) -> f64,
    copy: f64,
    size: usize,
) -> Result<Members> {
    // The last slot takes all clusters beyond those that can have a quota.
    let last = size / PLACES_A_CLUSTER;
    let mut masses = memory::zeroed::<f64>(last + 1)?;
    for (row, &label) in labels.iter().enumerate() {
        if label != IGNORED {
            masses[label.min(last)] += weight_of(row);
        }
    }
    let total = masses.iter().sum::<f64>();
    let masses = if masses[last] > 0.0 { &[total] } else { &masses[..] };
    let n_clusters = masses.iter().filter(|&&mass| mass > 0.0).count() as f64;
    let mut walks = memory::collect(masses.iter().map(|&mass| {
        let quota = size as f64 / 2.0 * (1.0 / n_clusters + mass / total);
        let keeps_all = total <= size as f64 * copy || mass <= quota * copy;
        let step = if keeps_all { 0.0 } else { mass / quota.floor() };
        Walk { step, passed: 0.0, n_marks: 0.0, next_mark: JITTER * step }
    }))?;

    let mut members = Members { rows: memory::reserved(size)?, weights: memory::reserved(size)? };
    let last = walks.len() - 1;
    for (row, &label) in labels.iter().enumerate() {
        if label == IGNORED {
            continue;
        }
        let (walk, weight) = (&mut walks[label.min(last)], weight_of(row));
        walk.passed += weight;
        if walk.next_mark < walk.passed && weight > 0.0 {
            memory::push(&mut members.rows, row)?;
            memory::push(&mut members.weights, walk.pass_marks(weight))?;
        }
    }
    Ok(members)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_cluster_is_kept_whole_and_the_sample_stands_for_all() {
        let mut labels = vec![0; 10_000];
        labels[..5].fill(1);
        labels[5..10].fill(IGNORED);
        let members = sample(&labels, &Weights::UNIFORM, 100).unwrap();
        assert_eq!(members.rows[..5], [0, 1, 2, 3, 4]);
        assert!(members.rows[5] >= 10 && members.rows.len() <= 100);
        assert!((members.weights.iter().sum::<f64>() - 9995.0).abs() < 1e-6);
    }

    #[test]
    fn the_sample_follows_no_period() {
        let members = sample(&[0; 10_000], &Weights::UNIFORM, 100).unwrap();
        let odd = members.rows.iter().filter(|&row| row % 2 == 1).count();
        assert!((35..65).contains(&odd));
    }
}
