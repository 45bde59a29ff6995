//! The search for a low loss on sparse rows: a better start where there is one, and more runs.

use super::effort::Effort;
use super::form::{Form, Rows, Start};
use super::lloyd::{KMeansFit, Settling};
use super::options::{KMeans, KMeansInit};
use super::spectral::Spectral;
use crate::weights::Weights;
use crate::{Exec, Real, Result, Source, SparsePoints};

/// The fewest runs under [`Effort::Best`].
const BEST_RUNS: usize = 8;

/// Fits sparse rows by `options.effort`, from seeds.
pub(super) fn sparse_search<T: Real>(
    options: &KMeans<T>,
    points: &SparsePoints<T>,
    weights: &Weights,
    exec: &Exec,
) -> Result<KMeansFit<T>> {
    let (n_clusters, effort) = (options.n_clusters, options.effort);
    let size = points.n_objects() * points.lookup_cost(n_clusters);
    exec.enter(size.saturating_mul(20), || {
        let spectral = match options.init {
            KMeansInit::PlusPlus => Spectral::new(points, weights, n_clusters, exec)?,
            _ => None,
        };
        let seeded = || points.for_runs(weights, n_clusters, true, exec);
        let rows = &points.for_runs(weights, n_clusters, spectral.is_none(), exec)?;
        // Clusters of documents explain a few percent of the loss, so small gains still count.
        let mut stop = options.plain_stop(points, weights, exec)?;
        if effort == Effort::Fast {
            let most = effort.plan(true).most_steps;
            stop.settling = Some(Settling { share: 0.0, most, least: 0 });
        }
        let runs = |effort, n_runs| {
            options.best_of(n_runs, size, exec, |random| {
                let start = match &spectral {
                    None => options.seeds(rows, random)?,
                    Some(spectral) => match spectral.labels(effort, random)? {
                        Some(labels) => Start::Labels(labels),
                        None => options.seeds(&seeded()?, random)?,
                    },
                };
                rows.lloyd(start, stop)
            })
        };
        let n_runs = options.n_runs(points);
        match (effort, &spectral) {
            (Effort::Fast, _) => runs(effort, options.n_init.unwrap_or(1)),
            (Effort::Balanced, _) => runs(effort, n_runs),
            (Effort::Best, None) => runs(effort, n_runs.max(BEST_RUNS)),
            (Effort::Best, Some(_)) => {
                let (first, second) =
                    (runs(Effort::Balanced, n_runs)?, runs(effort, n_runs.max(BEST_RUNS))?);
                Ok(if second.inertia < first.inertia { second } else { first })
            }
        }
    })
}
