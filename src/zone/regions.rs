//! Connected groups of cells, each known by its mean, its weight and its number of cells.

use super::adjacency::Adjacency;
use crate::{Real, Result, error::ensure, memory};

const LANES: usize = 4;

/// At first each cell is a region. Weights are positive.
#[derive(Clone, Copy)]
pub(crate) struct Regions<'a, T> {
    pub adjacency: &'a Adjacency,
    pub means: &'a [T],
    pub weights: &'a [f64],
    pub sizes: &'a [f64],
    pub width: usize,
}

impl<'a, T: Real> Regions<'a, T> {
    pub fn new(
        adjacency: &'a Adjacency,
        means: &'a [T],
        weights: &'a [f64],
        sizes: &'a [f64],
    ) -> Result<Self> {
        let count = adjacency.count();
        let width = means.len().checked_div(count).unwrap_or(0);
        let lengths = [means.len(), weights.len(), sizes.len()];
        let is_sound = width > 0 && lengths == [count * width, count, count];
        ensure!(is_sound, "each region needs a mean, a weight and a size");
        ensure!(u32::try_from(count).is_ok(), "there can be at most {} regions", u32::MAX);
        Ok(Self { adjacency, means, weights, sizes, width })
    }

    pub fn count(&self) -> usize {
        self.weights.len()
    }

    #[inline]
    pub fn mean(&self, region: usize) -> &'a [T] {
        &self.means[region * self.width..][..self.width]
    }

    /// The means of groups of regions, in the precision of their own.
    pub fn means_of(&self, groups: &[usize], n_groups: usize) -> Result<Vec<T>> {
        Ok(self.pooled(groups, n_groups)?.0)
    }

    /// The means and the weights of groups of regions.
    pub fn pooled<M: Real>(&self, groups: &[usize], n_groups: usize) -> Result<(Vec<M>, Vec<f64>)> {
        let is_sound = groups.len() == self.count() && groups.iter().all(|&group| group < n_groups);
        ensure!(is_sound && n_groups <= self.count(), "each region needs a group");
        let mut means = memory::zeroed::<M>(n_groups * self.width)?;
        let mut weights = memory::zeroed::<f64>(n_groups)?;
        for (region, &group) in groups.iter().enumerate() {
            weights[group] += self.weights[region];
            let mean = &mut means[group * self.width..][..self.width];
            blend(mean, self.mean(region), self.weights[region] / weights[group]);
        }
        Ok((means, weights))
    }
}

/// Gives `other` this share in `mean`. A negative share takes it out again.
#[inline]
pub(super) fn blend<M: Real, T: Real>(mean: &mut [M], other: &[T], share: f64) {
    let other = &other[..mean.len()];
    for column in 0..mean.len() {
        mean[column] =
            M::narrow(mean[column].wide() * (1.0 - share) + other[column].wide() * share);
    }
}

/// What a merge adds to the sum of squares (Ward 1963).
#[inline]
pub(super) fn ward_cost<A: Real, B: Real>(first: (&[A], f64), second: (&[B], f64)) -> f64 {
    let (own, other) = (first.0, &second.0[..first.0.len()]);
    // Separate sums let the compiler use vectors.
    let (mut sums, mut start) = ([0.0; LANES], 0);
    while start + LANES <= own.len() {
        let (own, other) = (&own[start..start + LANES], &other[start..start + LANES]);
        for lane in 0..LANES {
            let gap = own[lane].wide() - other[lane].wide();
            sums[lane] += gap * gap;
        }
        start += LANES;
    }
    let mut squares = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    for column in start..own.len() {
        let gap = own[column].wide() - other[column].wide();
        squares += gap * gap;
    }
    squares * first.1 * (second.1 / (first.1 + second.1))
}
