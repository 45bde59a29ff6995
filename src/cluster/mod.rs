//! k-means and k-medoids.

mod alternate;
mod kmeans;
mod kmedoids;
mod lloyd;
mod sampled;
mod seeding;
mod swap;

pub use kmeans::{KMeans, KMeansFit, KMeansInit};
pub use kmedoids::{KMedoids, KMedoidsFit, KMedoidsInit, KMedoidsMethod};

use crate::distance::nearest::MAX_CENTERS;
use crate::{Result, error::ensure};

/// Its stream is fixed, whereas `StdRng` may change between versions of `rand`.
type Random = rand::rngs::Xoshiro256PlusPlus;

fn check_options(n_clusters: usize, n_init: Option<usize>, n_rows: usize) -> Result<()> {
    ensure!(n_clusters >= 1, "n_clusters must be at least 1");
    ensure!(n_clusters <= n_rows, "cannot form {n_clusters} clusters from {n_rows} rows");
    ensure!(n_clusters <= MAX_CENTERS, "n_clusters must be at most {MAX_CENTERS}");
    ensure!(n_init != Some(0), "n_init must be at least 1");
    Ok(())
}
