//! k-means: its options, and the best of several runs.

mod batched;
mod clusters;
mod dense;
mod effort;
mod exchange;
mod filtered;
mod form;
mod grouped;
mod hamerly;
mod line;
mod lloyd;
mod momentum;
mod relocate;
mod rows;
mod runs;
mod screened;
mod search;
mod sparse;
mod spectral;

use std::sync::Mutex;

use rand::SeedableRng;

#[cfg(feature = "python")]
pub(crate) use self::dense::squares_to_centers;
pub use self::effort::Effort;
use self::form::{Form, Rows, Start};
pub use self::lloyd::KMeansFit;
use self::lloyd::Stop;
use crate::cluster::options::{Random, check_options};
use crate::cluster::prototypes::Prototypes;
use crate::cluster::sample::Sample;
use crate::exec::lock;
use crate::options::setters;
use crate::source::rescaled;
use crate::weights::Weights;
use crate::{Error, Exec, Matrix, Real, Result, Scale, Source, error::ensure};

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
    fn is_seeded(&self) -> bool {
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

    /// Clusters dense or sparse points under the Euclidean metric, its square, or cosine.
    ///
    /// Under cosine it is spherical k-means (Dhillon and Modha 2001, doi:10.1023/A:1007612920971):
    /// centres have length one, and the inertia sums cosine distances. Under correlation, it
    /// clusters the normalised rows.
    pub fn fit(&self, source: &dyn Source<T>, exec: &Exec) -> Result<KMeansFit<T>> {
        let fit = if let Some(points) = source.as_sparse() {
            self.fit_in(&points.squared("k-means")?, exec)?
        } else {
            let points = source.coordinates("k-means")?;
            points.check_euclidean("k-means")?;
            let spherical = points.formula.is_spherical();
            self.fit_in(&if spherical { points.view() } else { points.squared() }, exec)?
        };
        Ok(KMeansFit { comparison: Prototypes::of(source, &[])?, ..fit })
    }

    fn fit_in(&self, points: &impl Form<T>, exec: &Exec) -> Result<KMeansFit<T>> {
        let count = points.n_objects();
        check_options(self.n_clusters, self.n_init, count)?;
        ensure!(self.max_iter >= 1, "max_iter must be at least 1");
        let tolerance = self.tolerance.unwrap_or(0.0);
        ensure!(tolerance >= 0.0, "tol must not be negative, got {tolerance}");
        let given = &Weights::new(self.weights, count)?;
        // A row with no direction has no say in the centres, and is at right angles to each.
        let directed = given.only(count, |row| points.may_be_center(row))?;
        let weights = directed.as_ref().unwrap_or(given);
        if (0..count).all(|row| weights.get(row) == 0.0) {
            return Err(Error::TooFewDistinct(self.n_clusters));
        }
        let mut fit = self.fit_weighted(points, weights, exec)?;
        if directed.is_some() {
            fit.inertia +=
                (0..count).map(|row| 2.0 * (given.get(row) - weights.get(row))).sum::<f64>();
        }
        fit.inertia = points.unit().times(weights.unit).apply(fit.inertia);
        if points.coordinate_unit() != Scale(0) {
            fit.centers = rescaled(&fit.centers, points.coordinate_unit())?;
        }
        Ok(fit)
    }

    /// The fit in the units of the points and the weights, for options that are checked.
    fn fit_weighted(
        &self,
        points: &impl Form<T>,
        weights: &Weights,
        exec: &Exec,
    ) -> Result<KMeansFit<T>> {
        let on_sample = match self.sample_size {
            Some(size) => self.fit_sample(points, weights, size, exec)?,
            None => None,
        };
        on_sample.map_or_else(|| self.fit_all(points, weights, exec), Ok)
    }

    /// `None` if a sample would be all rows, or has too few distinct ones.
    fn fit_sample(
        &self,
        points: &impl Form<T>,
        weights: &Weights,
        size: usize,
        exec: &Exec,
    ) -> Result<Option<KMeansFit<T>>> {
        let (count, n_clusters) = (points.n_objects(), self.n_clusters);
        ensure!(
            size >= n_clusters,
            "cannot form {n_clusters} clusters from a sample_size of {size}"
        );
        if size >= count {
            return Ok(None);
        }
        let sample = draw_sample(count, size, weights, self.seed)?;
        let fit = match self.fit_all(&points.sample(&sample.rows)?, &sample.weights, exec) {
            Err(Error::TooFewDistinct(_)) => return Ok(None),
            fit => fit?,
        };
        let (labels, squares) = points.label(&fit.centers, exec)?;
        Ok(Some(KMeansFit { labels, inertia: weights.total(&squares), ..fit }))
    }

    fn fit_all(
        &self,
        points: &impl Form<T>,
        weights: &Weights,
        exec: &Exec,
    ) -> Result<KMeansFit<T>> {
        if self.init.is_seeded() && (self.tolerance.is_none() || self.effort == Effort::Best) {
            return points.search(self, weights, exec);
        }
        self.plain_runs(points, weights, exec)
    }

    /// The best of some runs of Lloyd's iteration, with no shortcut that changes the result.
    fn plain_runs(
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

    fn n_runs(&self, points: &impl Form<T>) -> usize {
        let size =
            points.n_objects().saturating_mul(points.n_features()).saturating_mul(self.n_clusters);
        self.n_init.unwrap_or((4_000_000 / size).clamp(1, 10))
    }

    fn plain_stop(&self, points: &impl Form<T>, weights: &Weights, exec: &Exec) -> Result<Stop> {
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
    fn best_of(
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

    fn seeds(&self, rows: &impl Rows<T>, random: &mut Random) -> Result<Start<'a, T>> {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Metric, Points};

    fn fit(column: &[f64], options: KMeans<f64>) -> Result<KMeansFit<f64>> {
        let exec = Exec::default();
        options.fit(&Points::new(Matrix::new(column, 1)?, Metric::Euclidean, &exec)?, &exec)
    }

    #[test]
    fn an_empty_cluster_takes_the_farthest_row() {
        let init = KMeansInit::Centers(Matrix::new(&[0.0, 100.0], 1).unwrap());
        let found = fit(&[0.0, 1.0, 10.0, 11.0], KMeans { init, ..KMeans::new(2) }).unwrap();
        assert_eq!(found.centers, [0.5, 10.5]);
    }

    #[test]
    fn duplicates_cannot_fill_more_clusters() {
        let column = [0.1, 0.1, 0.1, 0.7, 0.7];
        let init = KMeansInit::Centers(Matrix::new(&[0.0, 1.0, 2.0], 1).unwrap());
        assert_eq!(fit(&column, KMeans::new(3)), Err(Error::TooFewDistinct(3)));
        assert_eq!(fit(&column, KMeans { init, ..KMeans::new(3) }), Err(Error::TooFewDistinct(3)));
    }
}
