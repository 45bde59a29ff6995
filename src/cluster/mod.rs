//! The clusterers.

pub(crate) mod hdbscan;
pub(crate) mod kmeans;
mod kmedoids;
pub(crate) mod leiden;
pub(crate) mod linkage;
#[cfg(any(feature = "python", test))]
pub(crate) mod members;
pub(crate) mod mixture;
mod options;
mod prototypes;
mod sample;
mod seeding;

pub use hdbscan::{Hdbscan, HdbscanFit, Selection};
pub use kmeans::{KMeans, KMeansFit, KMeansInit};
pub use kmedoids::{KMedoids, KMedoidsFit, KMedoidsInit, KMedoidsMethod};
pub use leiden::{Communities, Graph, Leiden};
pub use linkage::Merge;
pub use mixture::{Covariance, GaussianMixture, Mixture, MixtureFit, MixtureInit};
