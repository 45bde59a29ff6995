//! What the options of all clusterers have in common.

use crate::reduce::nearest::MAX_CENTERS;
use crate::{Real, Result, Source, error::ensure};

const NARROW_FEATURES: f64 = 64.0;

/// Its stream is fixed, whereas `StdRng` may change between versions of `rand`.
pub(super) type Random = rand::rngs::Xoshiro256PlusPlus;

/// How long a search ran, and whether it ended before `max_iter` forced it to.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    pub n_iter: usize,
    pub converged: bool,
}

/// 1 for all but wide rows under straight-line distances, for which it falls with their width.
pub(super) fn narrowness<T: Real>(source: &dyn Source<T>) -> f64 {
    let straight = source.as_points().filter(|points| points.formula.is_straight());
    straight.map_or(1.0, |points| (NARROW_FEATURES / points.n_columns as f64).min(1.0))
}

pub(super) fn check_options(n_clusters: usize, n_init: Option<usize>, n_rows: usize) -> Result<()> {
    ensure!(n_clusters >= 1, "n_clusters must be at least 1");
    ensure!(n_clusters <= n_rows, "cannot form {n_clusters} clusters from {n_rows} rows");
    ensure!(n_clusters <= MAX_CENTERS, "n_clusters must be at most {MAX_CENTERS}");
    ensure!(n_init != Some(0), "n_init must be at least 1");
    Ok(())
}
