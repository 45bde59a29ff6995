//! The clusterers.

pub(crate) mod hdbscan;
mod hierarchy;
pub(crate) mod kmeans;
mod kmedoids;
pub(crate) mod leiden;
#[cfg(any(feature = "python", test))]
pub(crate) mod members;
pub(crate) mod merges;
pub(crate) mod mixture;
mod options;
mod prototypes;
mod sample;
mod seeding;

pub use hdbscan::{Hdbscan, HdbscanFit, Selection};
pub use hierarchy::{Hierarchy, Linkage};
pub use kmeans::{Effort, KMeans, KMeansFit, KMeansInit};
pub use kmedoids::{KMedoids, KMedoidsFit, KMedoidsInit, KMedoidsMethod};
pub use leiden::{Communities, Graph, Leiden};
pub use merges::{Merge, cut};
pub use mixture::{Covariance, GaussianMixture, Mixture, MixtureFit, MixtureInit};
