//! The options of k-means.

use super::effort::Effort;
use crate::options::setters;
use crate::{Matrix, Real};

/// Where k-means starts.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum KMeansInit<'a, T> {
    /// Greedy k-means++.
    PlusPlus,
    /// Distinct rows at random.
    Random,
    /// These centres, in a single run.
    Centers(Matrix<'a, T>),
}

impl<T> KMeansInit<'_, T> {
    pub(super) fn is_seeded(&self) -> bool {
        !matches!(self, Self::Centers(_))
    }
}

/// The options of k-means.
///
/// ```
/// use clusterfit::{Exec, KMeans, Matrix, Metric, Points};
///
/// let exec = Exec::default();
/// let points = Points::new(Matrix::new(&[0.0, 1.0, 10.0, 11.0], 1)?, Metric::Euclidean, &exec)?;
/// let fit = KMeans::new(2).seed(7).fit(&points, &exec)?;
/// assert_eq!(fit.inertia, 1.0);
/// assert_eq!(fit.predict(Matrix::new(&[9.0], 1)?, &exec)?, [fit.labels[3]]);
/// # Ok::<(), clusterfit::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct KMeans<'a, T> {
    /// The number of clusters.
    pub n_clusters: usize,
    /// Where a run starts.
    pub init: KMeansInit<'a, T>,
    /// How much time to spend on a lower loss. It has no effect on a run from given centres.
    pub effort: Effort,
    /// The number of runs. By default 4,000,000 / (rows x columns x clusters), from 1 to 10, and one
    /// under [`Effort::Fast`].
    pub n_init: Option<usize>,
    /// The most iterations in a run.
    pub max_iter: usize,
    /// Stop once the squared moves of the centres sum to this share of the mean column variance.
    /// Any number asks for plain Lloyd's iteration from k-means++ seeds, from which only
    /// [`Effort::Best`] goes on. `None` leaves it to the effort when to stop.
    pub tolerance: Option<f64>,
    /// Find the centres on a sample of this many rows, and then label all.
    pub sample_size: Option<usize>,
    /// How much each row counts.
    pub weights: Option<&'a [f64]>,
    /// The seed of all random choices.
    pub seed: u64,
}

impl<'a, T: Real> KMeans<'a, T> {
    /// The default options.
    pub fn new(n_clusters: usize) -> Self {
        Self {
            n_clusters,
            init: KMeansInit::PlusPlus,
            effort: Effort::Balanced,
            n_init: None,
            max_iter: 300,
            tolerance: None,
            sample_size: None,
            weights: None,
            seed: 0,
        }
    }

    setters! {
        init: KMeansInit<'a, T>,
        effort: Effort,
        n_init: usize,
        max_iter: usize,
        tolerance: f64,
        sample_size: usize,
        weights: &'a [f64],
        seed: u64,
    }
}
