//! Fast, exact clustering and cluster validity indices, with no distance matrix.
//!
//! ```
//! use clusterfit::{Exec, KMedoids, Matrix, Metric, Partition, Points, Silhouette};
//!
//! let exec = Exec::default();
//! let rows = Matrix::new(&[0.0, 1.0, 10.0, 11.0], 1)?;
//! let points = Points::new(rows, Metric::Euclidean, &exec)?;
//!
//! let fit = KMedoids::new(2).fit(&points, &exec)?;
//! assert_eq!(fit.labels, [0, 0, 1, 1]);
//!
//! let partition = Partition::from_labels(&fit.labels)?;
//! assert!(Silhouette::default().compute(&points, &partition, &exec)?.score > 0.89);
//! # Ok::<(), clusterfit::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Cluster, and label new rows | [`KMeans`], [`KMedoids`], [`GaussianMixture`] |
//! | Cluster by density or on a graph | [`Hdbscan`], [`Leiden`] |
//! | Build a hierarchy | [`Hierarchy`], then [`cut`] |
//! | Judge a clustering | [`Index`], or [`Silhouette`] for the value of each row |
//! | Compare rows | [`pairwise_distances`], [`neighbors`] |
//!
//! # Options
//!
//! Start from `new` or `default`, and chain a setter for each option that you change.
//!
//! ```
//! let options = clusterfit::KMedoids::new(3).n_init(4).seed(7);
//! assert_eq!(options.n_init, Some(4));
//! ```
//!
//! Options, results and enums are `#[non_exhaustive]`, so that later releases can add to them.
//! They cannot be written as literals:
//!
//! ```compile_fail,E0639
//! let options = clusterfit::KMedoids { seed: 7, ..clusterfit::KMedoids::new(3) };
//! ```
//!
//! # Design
//!
//! - **One engine.** Every algorithm reads tiles of dissimilarities from a [`Source`], which is
//!   [`Points`] or [`SparsePoints`] under a [`Metric`], a [`Stored`] matrix, or your own
//!   function through [`with_distance`]. So each algorithm is written once.
//! - **One execution argument.** An [`Exec`] carries the threads, the SIMD level, chosen at run
//!   time, and cancellation. Results have the same bits on any number of threads: blocks have fixed
//!   sizes, their sums merge in order, and ties go to the lowest index.
//! - **Checked once.** Sources and [`Partition`]s are checked when they are made. Bad input and
//!   refused allocations are an [`Error`], not a panic, and the crate has no `unsafe` code.
//! - **Any magnitude.** Differences come before squares, extreme data is rescaled by a power of
//!   two, and no tolerance is absolute.
//!
//! The feature `python` adds the bindings of the Python package.

mod matrix;
mod options;
mod partition;
mod real;
mod runtime;
mod transpose;
mod weights;

mod metric;
mod reduce;
mod source;

mod cluster;
mod index;

#[cfg(feature = "python")]
mod python;
#[cfg(feature = "python")]
mod sfc;
#[cfg(feature = "python")]
mod structure;
#[cfg(feature = "python")]
mod vote;
#[cfg(feature = "python")]
mod zone;

pub use cluster::{
    Communities, Graph, Hdbscan, HdbscanFit, Hierarchy, Leiden, Linkage, Merge, Selection, cut,
};
pub use cluster::{
    Covariance, Effort, GaussianMixture, KMeans, KMeansFit, KMeansInit, KMedoids, KMedoidsFit,
    KMedoidsInit, KMedoidsMethod, Mixture, MixtureFit, MixtureInit,
};
pub use error::{Error, Result};
pub use exec::{Exec, SimdLevel};
pub use index::{Index, Silhouette, Silhouettes, calinski_harabasz, davies_bouldin, dunn};
pub use matrix::{Matrix, Objects};
pub use metric::Metric;
pub use partition::{IGNORED, Partition};
pub use real::Real;
use real::Scale;
pub use reduce::nearest::assign;
pub use reduce::neighbors::{Neighbors, neighbors, neighbors_among};
pub use reduce::pairwise::{pairwise_distances, pairwise_distances_into};
use runtime::{error, exec, memory};
pub use source::{Points, Source, SparseMatrix, SparsePoints, Stored, with_distance};

/// Runs the example in the manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct Manual;
