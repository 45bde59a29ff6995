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
#[derive(Clone, Copy, Default)]
struct Walk {
    /// Zero if all of the cluster's rows are kept.
    step: f64,
    passed: f64,
    n_marks: usize,
    next_mark: f64,
}

impl Walk {
    /// Passes a row of this weight, and gives the weight that it stands for in the sample.
    fn pass(&mut self, weight: f64) -> f64 {
        if self.step == 0.0 {
            return weight;
        }
        self.passed += weight;
        let before = self.n_marks;
        while self.next_mark < self.passed {
            self.n_marks += 1;
            let count = self.n_marks as f64;
            self.next_mark = (count + ((count + 1.0) * JITTER).fract()) * self.step;
        }
        (self.n_marks - before) as f64 * self.step
    }
}

/// About `size` rows at most. Half of the places are shared out equally, so that small clusters
/// are seen too, and half by weight. A whole weight gives the same sample as that many copies.
pub(crate) fn sample(labels: &[usize], weights: &Weights, size: usize) -> Result<Members> {
    let counted = || labels.iter().copied().enumerate().filter(|&(_, label)| label != IGNORED);
    let n_clusters = counted().map(|(_, label)| label.saturating_add(1)).max().unwrap_or(0);
    let has_quotas = n_clusters <= size / PLACES_A_CLUSTER;
    let group = |label: usize| if has_quotas { label } else { 0 };

    let mut masses = memory::zeroed::<f64>(if has_quotas { n_clusters } else { 1 })?;
    counted().for_each(|(row, label)| masses[group(label)] += weights.get(row));
    let copies = counted().map(|(row, _)| weights.one_copy(row)).filter(|&copy| copy > 0.0);
    let copy = if weights.are_uniform() { 1.0 } else { copies.fold(f64::INFINITY, f64::min) };
    let total = masses.iter().sum::<f64>();
    let mut walks = memory::collect(masses.iter().map(|&mass| {
        let quota = size as f64 / 2.0 * (1.0 / masses.len() as f64 + mass / total);
        let keeps_all = total <= size as f64 * copy || mass <= quota * copy;
        let step = if keeps_all { 0.0 } else { mass / quota.floor() };
        Walk { step, next_mark: JITTER * step, ..Walk::default() }
    }))?;

    let mut members = Members { rows: Vec::new(), weights: Vec::new() };
    for (row, label) in counted() {
        let weight = walks[group(label)].pass(weights.get(row));
        if weight > 0.0 {
            memory::push(&mut members.rows, row)?;
            memory::push(&mut members.weights, weight)?;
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
