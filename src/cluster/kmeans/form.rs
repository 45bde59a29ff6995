//! What k-means needs of its points, whether they are dense or sparse.

use super::lloyd::{KMeansFit, Stop, last_members};
use crate::cluster::options::Random;
use crate::weights::Weights;
use crate::{Exec, Real, Result, Scale, Source, memory};

/// Points under a squared Euclidean distance. Centres are row-major, in the points' own unit.
pub(super) trait Form<T: Real>: Source<T> + Sized {
    fn n_features(&self) -> usize;

    /// What a coordinate must be multiplied by to give the caller's.
    fn coordinate_unit(&self) -> Scale;

    /// Some of the points, as points of their own.
    fn sample(&self, rows: &[usize]) -> Result<Self>;

    /// The weighted mean of the squared distances to the mean.
    fn variance(&self, weights: &Weights, exec: &Exec) -> Result<f64>;

    /// Each row's nearest centre, and the squared distance to it.
    fn label(&self, centers: &[T], exec: &Exec) -> Result<(Vec<usize>, Vec<f64>)>;

    /// Prepares what all runs share. They start from given centres unless they are `seeded`.
    fn for_runs<'a>(
        &'a self,
        weights: &'a Weights,
        n_clusters: usize,
        seeded: bool,
        exec: &'a Exec,
    ) -> Result<impl Rows<T>>;
}

/// The points as the runs of one fit share them.
pub(super) trait Rows<T: Real>: Sync {
    /// The rows of the first centres: greedy k-means++, or `uniform` draws.
    fn seeds(&self, uniform: bool, random: &mut Random) -> Result<Seeds>;

    /// A run of Lloyd's iteration.
    fn lloyd(&self, start: Start<T>, stop: Stop) -> Result<KMeansFit<T>>;
}

/// The rows that a seeding chose.
pub(super) struct Seeds {
    pub rows: Vec<usize>,
    /// The nearest seed of each row that has weight, which some seedings find on the way.
    pub labels: Option<Vec<usize>>,
}

/// The first centres of a run.
pub(super) enum Start<'a, T> {
    Seeds(Seeds),
    /// The means of these clusters.
    Labels(Vec<usize>),
    /// In the caller's unit.
    Given(&'a [T]),
}

impl Seeds {
    /// A member of each cluster, which stands in for its centre until the means are known.
    pub fn for_labels(labels: Vec<usize>, n_clusters: usize, weights: &Weights) -> Result<Self> {
        let any = (0..labels.len()).find(|&row| weights.get(row) > 0.0).unwrap_or(0);
        let members = last_members(&labels, n_clusters, weights)?;
        let rows = memory::collect(members.into_iter().map(|member| member.unwrap_or(any)))?;
        Ok(Self { rows, labels: Some(labels) })
    }
}
