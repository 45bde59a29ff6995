//! k-means and k-medoids.

pub(crate) mod kmeans;
mod kmedoids;
#[cfg(feature = "python")]
pub(crate) mod mixture;
mod options;
pub(crate) mod reach;
mod sample;
mod seeding;

pub use kmeans::{KMeans, KMeansFit, KMeansInit};
pub use kmedoids::{KMedoids, KMedoidsFit, KMedoidsInit, KMedoidsMethod};
