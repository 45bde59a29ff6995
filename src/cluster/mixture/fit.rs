//! The options of a Gaussian mixture, and the best of several runs and covariances.

use std::sync::Mutex;

use super::components::{Components, Covariance};
use super::em::Em;
use super::frame::{FARTHEST, Frame};
use super::model::Mixture;
use super::start::{MixtureInit, Starts};
use super::sums::Prior;
use super::triangle::LEAST_PIVOT;
use crate::cluster::options::check_options;
use crate::exec::lock;
use crate::metric::table::Table;
use crate::options::setters;
use crate::weights::Weights;
use crate::{Error, Exec, Matrix, Real, Result, error::ensure, memory};

/// By default, this share of a column's squared unit is added to its variances. A component on
/// repeated rows, or on fewer rows than columns, then still has a finite density.
const RIDGE: f64 = 1e-6;
/// By default, there are as many runs as fit into so many rows x columns x clusters.
const FREE_WORK: usize = 12_000_000;
const MOST_RUNS: usize = 10;

/// The options of a mixture of Gaussians, which is fitted by expectation-maximisation (EM).
///
/// The fit is in double precision. It does not depend on the columns' units or origins, unless the
/// covariance is [spherical](Covariance::Spherical) or a `regularization` is given.
///
/// ```
/// use clusterfit::{Covariance, Exec, GaussianMixture, Matrix};
///
/// let exec = Exec::default();
/// let rows = Matrix::new(&[0.0, 1.0, 2.0, 10.0, 11.0, 12.0], 1)?;
/// let fit = GaussianMixture::new(2).covariance(Covariance::Full).fit(rows, &exec)?;
/// assert_eq!(fit.model.weights(), [0.5, 0.5]);
/// assert_eq!(fit.predict(Matrix::new(&[9.0], 1)?, &exec)?, [fit.labels[5]]);
/// # Ok::<(), clusterfit::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct GaussianMixture<'a> {
    /// The number of components.
    pub n_clusters: usize,
    /// The shape of the components. By default, the one with the least BIC among those that do not
    /// depend on the columns' units: diagonal, tied and full.
    pub covariance: Option<Covariance>,
    /// Where a run starts.
    pub init: MixtureInit<'a>,
    /// The components' weights at the start, in place of those that `init` gives.
    pub first_weights: Option<&'a [f64]>,
    /// Likewise their covariances, laid out as [`Mixture::covariances`] returns them.
    pub first_covariances: Option<&'a [f64]>,
    /// The number of runs. By default 12,000,000 / (rows x columns x clusters), from 1 to 10.
    pub n_init: Option<usize>,
    /// The most steps in a run.
    pub max_iter: usize,
    /// Stop once a step changes the mean log-likelihood of a row by less than this.
    pub tolerance: f64,
    /// Added to every variance. By default, at most a millionth of the column's own variance.
    pub regularization: Option<f64>,
    /// How much each row counts. A whole number acts as that many copies of the row.
    pub weights: Option<&'a [f64]>,
    /// The seed of all random choices.
    pub seed: u64,
}

/// The best run of a [`GaussianMixture`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct MixtureFit {
    /// The components.
    pub model: Mixture,
    /// The most likely component of each row.
    pub labels: Vec<usize>,
    /// The weighted mean of the rows' log-densities.
    pub mean_log_likelihood: f64,
    /// Schwarz's Bayesian information criterion. Lower is better.
    pub bic: f64,
    /// The steps that the run took.
    pub n_iter: usize,
    /// Whether it ended before `max_iter` forced it to.
    pub converged: bool,
}

impl MixtureFit {
    /// The most likely component of each row, which for the fitted rows gives `labels`.
    pub fn predict<T: Real>(&self, rows: Matrix<T>, exec: &Exec) -> Result<Vec<usize>> {
        self.model.predict(rows, exec)
    }
}

/// What is added to the variance of each column, in the units of `frame`.
pub(super) fn ridges(frame: &Frame, regularization: Option<f64>) -> Result<Vec<f64>> {
    memory::collect(frame.units.iter().map(|unit| {
        regularization
            .map_or(RIDGE, |ridge| (ridge / unit / unit).clamp(LEAST_PIVOT, FARTHEST * FARTHEST))
    }))
}

/// The end of one run under one covariance.
struct Outcome {
    /// The BIC divided by the rows, and the number of the run. The lowest wins.
    rank: (f64, usize),
    components: Components,
    labels: Vec<usize>,
    mean_log_likelihood: f64,
    n_iter: usize,
    converged: bool,
}

impl<'a> GaussianMixture<'a> {
    /// The default options.
    pub fn new(n_clusters: usize) -> Self {
        Self {
            n_clusters,
            covariance: None,
            init: MixtureInit::KMeans,
            first_weights: None,
            first_covariances: None,
            n_init: None,
            max_iter: 300,
            tolerance: 1e-4,
            regularization: None,
            weights: None,
            seed: 0,
        }
    }

    setters! {
        covariance: Covariance,
        init: MixtureInit<'a>,
        first_weights: &'a [f64],
        first_covariances: &'a [f64],
        n_init: usize,
        max_iter: usize,
        tolerance: f64,
        regularization: f64,
        weights: &'a [f64],
        seed: u64,
    }

    /// Fits the mixture to dense rows.
    pub fn fit<T: Real>(&self, rows: Matrix<T>, exec: &Exec) -> Result<MixtureFit> {
        self.check(rows.n_rows())?;
        Table { name: "X", matrix: rows }.check_finite(exec)?;
        let weights = Weights::new(self.weights, rows.n_rows())?;
        exec.enter(self.work(rows), || self.best_run(rows, &weights, exec))
    }

    /// About the work of all runs, at a usual 16 steps each.
    fn work<T>(&self, rows: Matrix<T>) -> usize {
        let row = self.covariance.unwrap_or(Covariance::Full).work(self.n_clusters, rows.n_columns);
        row.saturating_mul(16 * rows.n_rows()).saturating_mul(self.count_runs(rows))
    }

    fn check(&self, n_rows: usize) -> Result<()> {
        check_options(self.n_clusters, self.n_init, n_rows)?;
        ensure!(self.tolerance >= 0.0, "tol must not be negative, got {}", self.tolerance);
        let ridge = self.regularization.unwrap_or(0.0);
        ensure!(
            ridge >= 0.0 && ridge.is_finite(),
            "the regularization must be finite and not negative, got {ridge}"
        );
        let has_layout = self.covariance.is_some() || self.first_covariances.is_none();
        ensure!(has_layout, "first_covariances needs a covariance, which sets their layout");
        Ok(())
    }

    fn count_runs<T>(&self, rows: Matrix<T>) -> usize {
        if self.n_clusters == 1
            || matches!(self.init, MixtureInit::Labels(_) | MixtureInit::Means(_))
        {
            return 1;
        }
        let size = rows.values.len().saturating_mul(self.n_clusters);
        self.n_init.unwrap_or((FREE_WORK / size).clamp(1, MOST_RUNS))
    }

    /// The covariances to try on so many rows, simplest first.
    fn covariances(&self, n_rows: f64, n_columns: usize) -> Vec<Covariance> {
        let (count, width) = (self.n_clusters as f64, n_columns as f64);
        // With fewer rows, a matrix is singular whichever way they are divided.
        let needs = [
            (Covariance::Diagonal, 0.0),
            (Covariance::Tied, count + width),
            (Covariance::Full, count * (1.0 + width)),
        ];
        let possible =
            needs.into_iter().filter(|&(_, least)| n_rows >= least).map(|(kind, _)| kind);
        self.covariance.map_or_else(|| possible.collect(), |given| vec![given])
    }

    fn best_run<T: Real>(
        &self,
        rows: Matrix<T>,
        weights: &Weights,
        exec: &Exec,
    ) -> Result<MixtureFit> {
        let (n_rows, count) = (rows.n_rows(), self.n_clusters);
        let (mut frame, mut deviations) = Frame::measure(rows, weights, exec)?;
        if self.covariance == Some(Covariance::Spherical) {
            frame = frame.with_one_unit();
            deviations.copy_from_slice(&frame.units);
        }
        let table = &frame.blocks(rows, weights, exec)?;
        let ridges = &ridges(&frame, self.regularization)?;
        let starts = Starts {
            rows,
            weights: self.weights,
            frame: &frame,
            deviations: &deviations,
            n_clusters: count,
            init: self.init,
            given_weights: self.first_weights,
            given_covariances: self.first_covariances,
        };
        let mass: f64 = (0..n_rows).map(|row| weights.get(row)).sum();
        // A row with a weight below 1 is one lighter row, so weights that sum to 1 still have a BIC.
        let copies = |row| {
            if weights.get(row) > 0.0 { weights.get(row) / weights.one_copy(row) } else { 0.0 }
        };
        let n_copies = (0..n_rows).map(copies).sum::<f64>().min(f64::MAX);
        let (n_varying, log_volume) = (frame.n_varying(), frame.log_volume());

        let fit = |run: usize, start: &[usize], covariance: Covariance| {
            let prior = Prior { ridges, shrinkage: 0.0 };
            let em = Em { table, covariance, prior, background: None, max_iter: self.max_iter };
            let has_converged = |gain: f64| gain.abs() < self.tolerance * mass;
            let (mut state, converged) =
                em.run(starts.components(&em, start, exec)?, has_converged, exec)?;
            // The sums for one more step are at hand, and scikit-learn ends with that step too.
            if state.n_iter < self.max_iter {
                state = em.step(state, exec)?;
            }
            let mean_log_likelihood = state.sums.log_likelihood / mass - log_volume;
            ensure!(
                mean_log_likelihood.is_finite(),
                "the mixture's likelihood overflowed; choose another start"
            );
            let penalty =
                covariance.count_parameters(count, n_varying) as f64 * n_copies.ln() / n_copies;
            Ok(Outcome {
                rank: (penalty - 2.0 * mean_log_likelihood, run),
                labels: memory::collect(state.best_components(n_rows).map(|(label, _)| label))?,
                components: state.components,
                mean_log_likelihood,
                n_iter: state.n_iter,
                converged,
            })
        };
        let (best, covariances) =
            (Mutex::new(None::<Outcome>), self.covariances(n_copies, n_varying));
        exec.for_each(self.work(rows), 0..self.count_runs(rows), |run| {
            let start = starts.labels(run, self.seed, exec)?;
            for &covariance in &covariances {
                let outcome = fit(run, &start, covariance)?;
                let mut best = lock(&best);
                if best.as_ref().is_none_or(|best| outcome.rank < best.rank) {
                    *best = Some(outcome);
                }
            }
            Ok(())
        })?;
        let Outcome { rank, components, labels, mean_log_likelihood, n_iter, converged } =
            lock(&best).take().ok_or(Error::Cancelled)?;
        let model = Mixture::new(frame, components, exec)?;
        Ok(MixtureFit {
            model,
            labels,
            mean_log_likelihood,
            bic: rank.0 * n_copies,
            n_iter,
            converged,
        })
    }
}
