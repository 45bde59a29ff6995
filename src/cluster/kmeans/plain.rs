//! Plain runs of Lloyd's iteration: their starts, the best of several, and runs on a sample.

use std::sync::Mutex;

use rand::SeedableRng;

use super::form::{Form, Rows, Start};
use super::lloyd::{KMeansFit, Stop};
use super::options::{KMeans, KMeansInit};
use crate::cluster::options::Random;
use crate::cluster::sample::Sample;
use crate::exec::lock;
use crate::weights::Weights;
use crate::{Error, Exec, Matrix, Real, Result, error::ensure};

impl<'a, T: Real> KMeans<'a, T> {
    /// What `fit` finds, on a sample if the options ask for one and it has enough distinct rows.
    pub(super) fn sampled<P: Form<T>>(
        &self,
        points: &P,
        weights: &Weights,
        exec: &Exec,
        fit: impl Fn(&P, &Weights) -> Result<KMeansFit<T>>,
    ) -> Result<KMeansFit<T>> {
        let Some(size) = self.sample_size else { return fit(points, weights) };
        let (count, n_clusters) = (points.n_objects(), self.n_clusters);
        ensure!(
            size >= n_clusters,
            "cannot form {n_clusters} clusters from a sample_size of {size}"
        );
        if size >= count {
            return fit(points, weights);
        }
        let sample = draw_sample(count, size, weights, self.seed)?;
        let found = match fit(&points.sample(&sample.rows)?, &sample.weights) {
            Err(Error::TooFewDistinct(_)) => return fit(points, weights),
            found => found?,
        };
        let (labels, squares) = points.label(&found.centers, exec)?;
        Ok(KMeansFit { labels, inertia: weights.total(&squares), ..found })
    }

    /// The best of some runs of Lloyd's iteration, with no shortcut that changes the result.
    pub(super) fn plain_runs(
        &self,
        points: &impl Form<T>,
        weights: &Weights,
        exec: &Exec,
    ) -> Result<KMeansFit<T>> {
        let n_runs = if self.init.is_seeded() { self.n_runs(points) } else { 1 };
        let size = (points.n_objects() * points.cost()).saturating_mul(self.n_clusters);
        exec.enter(work_of(n_runs, size), || {
            let rows = &points.for_runs(weights, self.n_clusters, self.init.is_seeded(), exec)?;
            let stop = self.plain_stop(points, weights, exec)?;
            self.best_of(n_runs, size, exec, |random| {
                let start = match self.init {
                    KMeansInit::Centers(centers) => self.given(centers, points.n_features())?,
                    _ => self.seeds(rows, random)?,
                };
                rows.lloyd(start, stop)
            })
        })
    }

    pub(super) fn n_runs(&self, points: &impl Form<T>) -> usize {
        let size =
            points.n_objects().saturating_mul(points.n_features()).saturating_mul(self.n_clusters);
        self.n_init.unwrap_or((4_000_000 / size).clamp(1, 10))
    }

    pub(super) fn plain_stop(
        &self,
        points: &impl Form<T>,
        weights: &Weights,
        exec: &Exec,
    ) -> Result<Stop> {
        let threshold = match self.tolerance {
            Some(share) if share > 0.0 => {
                share * (points.variance(weights, exec)? / points.n_features() as f64)
            }
            _ => 0.0,
        };
        Ok(Stop { max_iter: self.max_iter, threshold, settling: None })
    }

    /// The run with the least loss. Each has a random stream of its own, so runs can go in parallel.
    /// `size` is the work of one iteration.
    pub(super) fn best_of(
        &self,
        n_runs: usize,
        size: usize,
        exec: &Exec,
        run: impl Fn(&mut Random) -> Result<KMeansFit<T>> + Sync,
    ) -> Result<KMeansFit<T>> {
        let best = Mutex::new(None::<(usize, KMeansFit<T>)>);
        exec.for_each(work_of(n_runs, size), 0..n_runs, |number| {
            let fit = run(&mut Random::seed_from_u64(self.seed ^ (number as u64).rotate_left(32)))?;
            let mut best = lock(&best);
            if best
                .as_ref()
                .is_none_or(|(first, best)| (fit.inertia, number) < (best.inertia, *first))
            {
                *best = Some((number, fit));
            }
            Ok(())
        })?;
        lock(&best).take().map(|(_, fit)| fit).ok_or(Error::Cancelled)
    }

    fn given(&self, centers: Matrix<'a, T>, n_features: usize) -> Result<Start<'a, T>> {
        let (found, wanted) =
            ((centers.n_rows(), centers.n_columns), (self.n_clusters, n_features));
        ensure!(found == wanted, "init must have the shape {wanted:?}, got {found:?}");
        let finite = centers.values.iter().fold(true, |all, value| all & value.wide().is_finite());
        ensure!(finite, "init must be finite");
        Ok(Start::Given(centers.values))
    }

    pub(super) fn seeds(&self, rows: &impl Rows<T>, random: &mut Random) -> Result<Start<'a, T>> {
        let seeds = rows.seeds(matches!(self.init, KMeansInit::Random), random)?;
        if seeds.rows.len() < self.n_clusters {
            return Err(Error::TooFewDistinct(self.n_clusters));
        }
        Ok(Start::Seeds(seeds))
    }
}

/// The work of some runs, at twenty iterations each.
fn work_of(n_runs: usize, size: usize) -> usize {
    size.saturating_mul(20).saturating_mul(n_runs)
}

/// The rows that [`KMeans::sample_size`] stands for.
pub(crate) fn draw_sample(
    count: usize,
    size: usize,
    weights: &Weights,
    seed: u64,
) -> Result<Sample> {
    // No run has this stream.
    let random = &mut Random::seed_from_u64(!seed);
    Sample::draw(count, size, &[], weights, |row| weights.get(row), random)
}
