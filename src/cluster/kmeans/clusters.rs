//! Labelled rows with their means and losses, which is what the search improves step by step.

use rand::RngExt;

use super::dense::squares_to_centers;
use super::options::{KMeans, KMeansInit};
use crate::cluster::options::Random;
use crate::reduce::centroids::Centroids;
use crate::weights::Weights;
use crate::{Exec, Points, Real, Result, Source, memory};

/// Groups only have to be compact, which they are after a few iterations on a small sample.
const GROUPING_STEPS: usize = 4;
const ROWS_PER_GROUP: usize = 64;

/// Dense rows under the squared Euclidean distance, and the number of clusters to find in them.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a, T: Real> {
    pub points: &'a Points<'a, T>,
    pub weights: &'a Weights,
    pub n_clusters: usize,
    pub exec: &'a Exec<'a>,
}

pub(super) struct Clusters<T: Real> {
    pub labels: Vec<usize>,
    pub means: Points<'static, T>,
    pub masses: Vec<f64>,
    /// Each cluster's weighted sum of squared distances to its mean.
    pub losses: Vec<f64>,
}

impl<T: Real> Clusters<T> {
    pub fn new(problem: Problem<T>, labels: Vec<usize>) -> Result<Self> {
        let Problem { points, weights, n_clusters, exec } = problem;
        let centroids = Centroids::new(points, &labels, n_clusters, weights, exec)?;
        let mut means = memory::reserved(n_clusters * points.n_features)?;
        for cluster in 0..n_clusters {
            means.extend(centroids.mean(cluster).map(|mean| mean.rounded::<T>()));
        }
        let mut losses = memory::zeroed(n_clusters)?;
        for (row, square) in
            squares_to_centers(points, &means, &labels, exec)?.into_iter().enumerate()
        {
            losses[labels[row]] += weights.get(row) * square;
        }
        let means = Points::derived(means.into(), points.n_features, points.formula.clone());
        Ok(Self { labels, means, masses: centroids.masses, losses })
    }

    pub fn loss(&self) -> f64 {
        self.losses.iter().sum()
    }
}

/// Puts each row into one of `n_clusters` compact groups of roughly equal weight.
pub(super) fn rough_groups<T: Real>(
    problem: Problem<T>,
    random: &mut Random,
) -> Result<Vec<usize>> {
    let Problem { points, weights, n_clusters, exec } = problem;
    if n_clusters == 1 {
        return memory::zeroed(points.n_objects());
    }
    // Random seeds follow the weight, where k-means++ would spend groups on outliers.
    let options = KMeans::new(n_clusters)
        .init(KMeansInit::Random)
        .n_init(1)
        .max_iter(GROUPING_STEPS)
        .sample_size(ROWS_PER_GROUP * n_clusters)
        .seed(random.random());
    let plain = |points: &Points<T>, weights: &Weights| options.plain_runs(points, weights, exec);
    Ok(options.sampled(points, weights, exec, plain)?.labels)
}
