//! k-medoids: its options, its starts, and the search over several runs.

mod alternate;
mod columns;
mod sampled;
mod swap;

use rand::{RngExt, SeedableRng};

use self::alternate::Clusters;
use self::swap::Solution;
use crate::cluster::options::{Progress, Random, check_options, narrowness};
use crate::cluster::prototypes::Prototypes;
use crate::cluster::seeding::{Field, Seeding};
use crate::matrix::blocks;
use crate::options::setters;
use crate::reduce::cached::with_cache;
use crate::reduce::sums::sums_to;
use crate::source::function::is_distance;
use crate::weights::Weights;
use crate::{Error, Exec, Objects, Real, Result, Source, SparseMatrix, error::ensure, memory};

/// [`KMedoidsMethod::Auto`] swaps among all rows up to this many.
const FASTERPAM_ROWS: usize = 20_000;
/// How many perturbed runs start from one solution. More would waste the gains of all but one.
const RUNS_SIDE_BY_SIDE: usize = 2;

/// How medoids are improved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum KMedoidsMethod {
    /// `FasterPam` up to 20,000 rows and for stored matrices, else `Sampled`.
    Auto,
    /// Swaps until no single swap lowers the loss. O(n²) distances a pass.
    FasterPam,
    /// Assigns rows and re-centres clusters in turn. It stops at poorer optima.
    Alternate,
    /// Swaps on a weighted sample, then re-centres on all rows. Linear in the rows.
    Sampled,
}

/// Where k-medoids starts. Rows that repeat an earlier one are replaced by greedy seeding.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum KMedoidsInit<'a> {
    /// Greedy seeding by distance, as in k-means++.
    PlusPlus,
    /// Rows at random.
    Random,
    /// The rows with the least summed distance to all others.
    Central,
    /// The BUILD step of PAM.
    Build,
    /// These rows.
    Rows(&'a [usize]),
}

/// The options of k-medoids. See the [crate's example](crate).
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct KMedoids<'a> {
    /// The number of clusters.
    pub n_clusters: usize,
    /// How medoids are improved.
    pub method: KMedoidsMethod,
    /// Where the first run starts.
    pub init: KMedoidsInit<'a>,
    /// The number of runs; later ones start from the best so far, perturbed. By default
    /// the lesser of 800 / √rows and 48,000 / rows, from 1 to 64, and 1 if the first medoids are given.
    /// Euclidean, cosine and correlation distances over 64 columns get 64 / columns of those runs.
    pub n_init: Option<usize>,
    /// The most passes in a run.
    pub max_iter: usize,
    /// How much each row counts.
    pub weights: Option<&'a [f64]>,
    /// The seed of all random choices.
    pub seed: u64,
}

/// The best run of k-medoids.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct KMedoidsFit<T: Real> {
    /// The nearest medoid of each row.
    pub labels: Vec<usize>,
    /// The row number of each medoid.
    pub medoids: Vec<usize>,
    /// The weighted sum of distances to the nearest medoid.
    pub loss: f64,
    /// The passes that the run took.
    pub n_iter: usize,
    /// Whether it stopped before `max_iter` forced it to.
    pub converged: bool,
    /// The method that ran, which is never `Auto`.
    pub method: KMedoidsMethod,
    prototypes: Prototypes<T>,
}

impl<T: Real> KMedoidsFit<T> {
    /// The nearest medoid of each row, under the metric of the fit.
    ///
    /// `rows` is a [`Matrix`](crate::Matrix), or after a sparse fit also a [`SparseMatrix`].
    pub fn predict<'a>(
        &self,
        rows: impl Into<SparseMatrix<'a, T>>,
        exec: &Exec,
    ) -> Result<Vec<usize>> {
        self.prototypes.label(rows.into(), exec)
    }

    /// The cluster of one new object, for a fit of stored distances or of your own function.
    ///
    /// `distance` gets a medoid's row number, and gives the new object's distance from that row.
    pub fn predict_with(&self, mut distance: impl FnMut(usize) -> f64) -> Result<usize> {
        let mut best = (f64::INFINITY, 0);
        for (cluster, &medoid) in self.medoids.iter().enumerate() {
            let found = distance(medoid);
            ensure!(
                is_distance(found),
                "the distance to row {medoid} is {found}; it must be finite and not negative"
            );
            if found < best.0 {
                best = (found, cluster);
            }
        }
        Ok(best.1)
    }
}

impl<'a> KMedoids<'a> {
    /// The default options.
    pub fn new(n_clusters: usize) -> Self {
        let (method, init) = (KMedoidsMethod::Auto, KMedoidsInit::PlusPlus);
        Self { n_clusters, method, init, n_init: None, max_iter: 300, weights: None, seed: 0 }
    }

    setters! {
        method: KMedoidsMethod,
        init: KMedoidsInit<'a>,
        n_init: usize,
        max_iter: usize,
        weights: &'a [f64],
        seed: u64,
    }

    /// Clusters the objects of `source`.
    pub fn fit<T: Real>(&self, source: &dyn Source<T>, exec: &Exec) -> Result<KMedoidsFit<T>> {
        let fit = self.fit_at_most(source, exec)?;
        // At loss 0, a medoid that another medoid could serve shows that too few rows are distinct.
        let redundant = fit.loss == 0.0 && !are_distinct(source, &fit.medoids, exec)?;
        if fit.medoids.len() < self.n_clusters || redundant {
            Err(Error::TooFewDistinct(self.n_clusters))
        } else {
            Ok(fit)
        }
    }

    /// Like [`Self::fit`], with fewer clusters if there are too few distinct objects.
    pub(crate) fn fit_at_most<T: Real>(
        &self,
        source: &dyn Source<T>,
        exec: &Exec,
    ) -> Result<KMedoidsFit<T>> {
        let count = source.n_objects();
        check_options(self.n_clusters, self.n_init, count)?;
        if let KMedoidsInit::Rows(rows) = self.init {
            ensure!(
                rows.len() == self.n_clusters,
                "init has {} rows for {} clusters",
                rows.len(),
                self.n_clusters
            );
            Objects::List(rows).within(count)?;
        }
        let method = match self.method {
            KMedoidsMethod::Auto if count > FASTERPAM_ROWS && source.computes_pairs() => {
                KMedoidsMethod::Sampled
            }
            KMedoidsMethod::Auto => KMedoidsMethod::FasterPam,
            chosen => chosen,
        };
        let weights = &Weights::new(self.weights, count)?;
        let pairs = count.saturating_mul(count).saturating_mul(self.n_runs(count));
        exec.enter(pairs.saturating_mul(source.cost()), || {
            let random = &mut Random::seed_from_u64(self.seed);
            let mut run = |weights| {
                if method == KMedoidsMethod::Sampled {
                    return sampled::fit(self, source, weights, random, exec);
                }
                if let Some(medoids) = self.start_of_one_alternation(source, weights, exec)? {
                    let mut clusters = Clusters::new(source, weights, medoids, exec)?;
                    let progress =
                        clusters.alternate(self.max_iter, Clusters::exact_medoids, |_, _| false)?;
                    return Ok((clusters, progress));
                }
                let (medoids, progress) = self.search(source, weights, random, exec)?;
                Ok((Clusters::new(source, weights, medoids, exec)?, progress))
            };
            // Objects that may not be medoids have no say in them, unless the others are too few.
            let eligible = weights.only(count, |object| source.may_be_center(object))?;
            let eligible =
                eligible.filter(|eligible| (0..count).any(|row| eligible.get(row) > 0.0));
            let (clusters, progress) = match eligible.as_ref().map(&mut run).transpose()? {
                Some((found, progress)) if found.medoids.len() == self.n_clusters => {
                    (Clusters::new(source, weights, found.medoids, exec)?, progress)
                }
                _ => run(weights)?,
            };
            let loss = source.unit().times(weights.unit).apply(clusters.loss);
            Ok(KMedoidsFit {
                prototypes: Prototypes::of(source, &clusters.medoids)?,
                labels: clusters.assignment.labels,
                medoids: clusters.medoids,
                loss,
                n_iter: progress.n_iter,
                converged: progress.converged,
                method,
            })
        })
    }

    /// Given rows that need no mending, if all there is to do is to alternate from them. That
    /// needs none of the state of a search, which would take longer than a few iterations.
    fn start_of_one_alternation<T: Real>(
        &self,
        source: &dyn Source<T>,
        weights: &Weights,
        exec: &Exec,
    ) -> Result<Option<Vec<usize>>> {
        let (KMedoidsMethod::Alternate, KMedoidsInit::Rows(rows), None | Some(1)) =
            (self.method, self.init, self.n_init)
        else {
            return Ok(None);
        };
        let is_sound =
            rows.iter().all(|&row| weights.get(row) > 0.0) && are_distinct(source, rows, exec)?;
        is_sound.then(|| memory::collect(rows.iter().copied())).transpose()
    }

    /// The best medoids of all runs on all objects of `source`, and how their run went.
    pub(super) fn search<T: Real>(
        &self,
        source: &dyn Source<T>,
        weights: &Weights,
        random: &mut Random,
        exec: &Exec,
    ) -> Result<(Vec<usize>, Progress)> {
        // In many dimensions, local optima are all but equally good.
        let n_runs = self.n_runs(source.n_objects());
        let n_runs = self.n_init.unwrap_or((n_runs as f64 * narrowness(source)) as usize);
        let swaps = self.method != KMedoidsMethod::Alternate && self.max_iter > 0;
        let cached = if swaps { with_cache(source, exec)? } else { None };
        let source = cached.as_deref().unwrap_or(source);
        let panel = source.panel(Objects::all(source.n_objects()), exec)?;
        let field = Field::new(source, &*panel, weights, exec)?;
        let mut best = Solution::new(&field, self.start(&field, random)?)?;
        let mut best_progress = self.descend(&field, &mut best)?;
        let mut best_loss = best.loss();
        for runs in blocks(1..n_runs, RUNS_SIDE_BY_SIDE) {
            // One medoid is exact after one run.
            if best_loss == 0.0 || best.medoids.len() == 1 {
                break;
            }
            let seeds: Vec<u64> = runs.map(|_| random.random()).collect();
            let trials = exec.map(field.work(4 * field.count), seeds.into_iter(), |seed| {
                let mut trial = best.perturbed(&mut Random::seed_from_u64(seed))?;
                Ok((self.descend(&field, &mut trial)?, trial.loss(), trial))
            })?;
            for (progress, loss, trial) in trials {
                // Equal losses are taken too, which lets the search cross plateaus.
                if loss <= best_loss {
                    (best, best_loss, best_progress) = (trial, loss, progress);
                }
            }
        }
        if self.method != KMedoidsMethod::Alternate {
            // Swaps leave the medoids in any order; sorted, equal optima give equal labels.
            best.medoids.sort_unstable();
        }
        Ok((best.medoids, best_progress))
    }

    pub(super) fn n_runs(&self, count: usize) -> usize {
        let given = matches!(self.init, KMedoidsInit::Rows(_)) || self.max_iter == 0;
        self.n_init.unwrap_or(if given {
            1
        } else {
            (800 / count.isqrt()).min(48_000 / count).clamp(1, 64)
        })
    }

    fn start<T: Real>(&self, field: &Field<T>, random: &mut Random) -> Result<Vec<usize>> {
        let seeding = Seeding::new(field, self.n_clusters)?;
        let seeding = match self.init {
            KMedoidsInit::PlusPlus => seeding,
            KMedoidsInit::Random => seeding.take_random(random)?,
            KMedoidsInit::Build => seeding.build()?,
            KMedoidsInit::Rows(rows) => seeding.take(rows.iter().copied())?,
            KMedoidsInit::Central => {
                let all = Objects::all(field.count);
                let totals = sums_to(field.source, field.weights, all, all, field.exec)?;
                // In single precision, so that sums which differ only by rounding go to the lower row.
                let scale = totals.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
                let mut rows = memory::collect(all.iter())?;
                rows.sort_unstable_by_key(|&row| (((totals[row] / scale) as f32).to_bits(), row));
                seeding.take(rows)?
            }
        };
        let medoids = seeding.complete(random)?;
        ensure!(!medoids.is_empty(), "no row has weight");
        Ok(medoids)
    }

    fn descend<'b, T: Real>(
        &self,
        field: &'b Field<T>,
        solution: &mut Solution<'b, T>,
    ) -> Result<Progress> {
        if self.method != KMedoidsMethod::Alternate {
            return solution.descend(self.max_iter);
        }
        let mut clusters = Clusters::new(
            field.source,
            field.weights,
            std::mem::take(&mut solution.medoids),
            field.exec,
        )?;
        let progress = clusters.alternate(self.max_iter, Clusters::exact_medoids, |_, _| false)?;
        *solution = Solution::new(field, clusters.medoids)?;
        Ok(progress)
    }
}

fn are_distinct<T: Real>(source: &dyn Source<T>, rows: &[usize], exec: &Exec) -> Result<bool> {
    let all = Objects::List(rows);
    Ok(crate::assign(source, all, all, exec)?.into_iter().eq(0..all.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Matrix, Metric, Points};

    const METHODS: [KMedoidsMethod; 3] =
        [KMedoidsMethod::FasterPam, KMedoidsMethod::Alternate, KMedoidsMethod::Sampled];

    fn fit(options: KMedoids) -> Result<KMedoidsFit<f64>> {
        let (exec, column) = (Exec::default(), [0.0, 0.0, 0.0, 5.0, 5.0, 5.0, 5.0, 9.0, 9.0, 9.0]);
        options.fit(&Points::new(Matrix::new(&column, 1)?, Metric::Manhattan, &exec)?, &exec)
    }

    #[test]
    fn a_start_on_duplicates_still_finds_every_value() {
        for method in METHODS {
            let found =
                fit(KMedoids { method, init: KMedoidsInit::Rows(&[0, 1, 2]), ..KMedoids::new(3) });
            assert_eq!(found.map(|found| found.loss), Ok(0.0));
        }
    }

    #[test]
    fn duplicates_cannot_fill_more_clusters() {
        for method in METHODS {
            assert_eq!(fit(KMedoids { method, ..KMedoids::new(4) }), Err(Error::TooFewDistinct(4)));
        }
    }

    #[test]
    fn a_start_out_of_range_is_an_error() {
        let found = fit(KMedoids { init: KMedoidsInit::Rows(&[0, 10]), ..KMedoids::new(2) });
        assert!(matches!(found, Err(Error::Invalid(_))));
    }
}
