//! The search for a low loss on dense rows, as far as an [`Effort`] allows.
//!
//! ```text
//! sample → seed → settle → (relocate centres → settle)* → Lloyd's iteration on all rows
//! ```
//!
//! Clusters settle by Lloyd's iteration with momentum. Many clusters, which are seeded in groups, and
//! small ones under the best effort, settle by exchanging rows, which compares neighbours only.

use rand::SeedableRng;

use super::clusters::{Clusters, Problem};
use super::effort::{Effort, Plan};
use super::exchange::exchange;
use super::form::{Form, Rows, Start};
use super::grouped::seed_in_groups;
use super::line;
use super::lloyd::{KMeansFit, Settling, Stop};
use super::options::{KMeans, KMeansInit};
use super::relocate::relocate;
use super::rows::DenseRows;
use crate::cluster::options::Random;
use crate::cluster::sample::Sample;
use crate::weights::Weights;
use crate::{Error, Exec, Points, Real, Result, Source, memory};

/// Below so many steps an iteration, plain runs to their fixed points take a few milliseconds.
const SMALL_JOB: usize = 1 << 22;
/// A balanced run goes on to its fixed point for so many steps in all, which take a few milliseconds.
const FREE_WORK: usize = 1 << 27;
/// The steps that a row costs in an iteration, beside its distances.
const ROW_WORK: usize = 256;
/// Moves on trial mostly fail. So a balanced search makes them only on a sample, and only if that has
/// at most so many steps an iteration.
const CHEAP_TRIALS: usize = 1 << 23;
/// A round of moving centres is poor if it gains no more than this share of the loss.
const POOR_GAIN: f64 = 1e-3;
/// Rows that a sample has missed may hold this share of the loss. In a Gaussian they hold far less.
const HARMLESS_SHARE: f64 = 0.02;
/// From so many features on, greedy k-means++ leaves little to gain, and the screen makes it cheap.
const WIDE: usize = 32;
/// From so many clusters on, narrow and wide rows are seeded in groups.
const GROUPED_CLUSTERS: [usize; 2] = [128, 1024];
/// After seeding in groups, the iterations of a fast search cost each row at most so many steps.
const FAST_ROW_WORK: usize = 1 << 17;
/// Clusters of up to so many rows, on average, settle by exchanges.
const SMALL_CLUSTER: usize = 64;
/// No run has this random stream.
const BEST_STREAM: u64 = 1 << 31;

/// Fits dense rows by `options.effort`, from seeds.
pub(super) fn search<T: Real>(
    options: &KMeans<T>,
    points: &Points<T>,
    weights: &Weights,
    exec: &Exec,
) -> Result<KMeansFit<T>> {
    let squared = &points.squared();
    let problem = Problem { points: squared, weights, n_clusters: options.n_clusters, exec };
    let search = Search { options, points, problem };
    let is_line = points.n_features == 1 && !points.formula.is_spherical();
    exec.enter(search.size().saturating_mul(20), || {
        if is_line && matches!(options.init, KMeansInit::PlusPlus) {
            return line::solve(problem, options.effort == Effort::Best);
        }
        let first = if options.effort == Effort::Fast { Effort::Fast } else { Effort::Balanced };
        let fit = match options.tolerance {
            None if first == Effort::Fast || search.size() > SMALL_JOB => {
                search.on_sample(first)?
            }
            _ => options.plain_runs(points, weights, exec)?,
        };
        if options.effort == Effort::Best { search.deepen(fit) } else { Ok(fit) }
    })
}

#[derive(Clone, Copy)]
struct Search<'a, T: Real> {
    options: &'a KMeans<'a, T>,
    /// As Lloyd's iteration sees them, which under cosine keeps the centres on the sphere. All else
    /// works with plain means, whose loss ranks clusterings nearly alike.
    points: &'a Points<'a, T>,
    problem: Problem<'a, T>,
}

impl<T: Real> Search<'_, T> {
    /// The steps of comparing all rows with all centres.
    fn size(&self) -> usize {
        (self.points.n_objects() * self.points.n_features).saturating_mul(self.problem.n_clusters)
    }

    fn is_wide(&self) -> bool {
        self.points.n_features >= WIDE
    }

    fn has_small_clusters(&self) -> bool {
        self.points.n_objects() <= SMALL_CLUSTER * self.problem.n_clusters
    }

    fn rows(&self, seeded: bool) -> Result<DenseRows<'_, T>> {
        let Problem { weights, n_clusters, exec, .. } = self.problem;
        DenseRows::new(self.points, weights, n_clusters, seeded, exec)
    }

    fn stop(&self, plan: Plan, most: usize, least: usize) -> Stop {
        let settling = Some(Settling { share: plan.settled_share, least, most });
        Stop { max_iter: self.options.max_iter, threshold: 0.0, settling }
    }

    fn free_steps(&self, effort: Effort) -> usize {
        if effort == Effort::Fast {
            0
        } else {
            FREE_WORK / self.size().saturating_add(self.points.n_objects() * ROW_WORK)
        }
    }

    /// Searches a sample, if that is much smaller than the table, and goes on with all rows.
    fn on_sample(&self, effort: Effort) -> Result<KMeansFit<T>> {
        let (Problem { weights, n_clusters, exec, .. }, plan) =
            (self.problem, effort.plan(self.is_wide()));
        let (count, size) = (self.points.n_objects(), plan.sampled_rows * n_clusters);
        if count < 2 * size || self.size() <= SMALL_JOB {
            return self.on_all_rows(effort, false);
        }
        let random = &mut Random::seed_from_u64(!self.options.seed);
        let mut sample = Sample::by_weight(count, size, weights, random)?;
        let mut is_first = true;
        let fit = loop {
            let points = &self.points.sample(&sample.rows)?;
            let problem =
                Problem { points: &points.squared(), weights: &sample.weights, ..self.problem };
            let found = match (Search { points, problem, ..*self }).on_all_rows(effort, true) {
                Err(Error::TooFewDistinct(_)) => return self.on_all_rows(effort, false),
                found => found?,
            };
            let (labels, squares) = self.points.label(&found.centers, exec)?;
            let (inertia, mass) = (weights.total(&squares), weights.mass(count));
            // The sample has missed rows that matter if those beyond all of its own hold more of the
            // loss than a cluster does on average, or than a user would overlook.
            let reach = sample.rows.iter().map(|&row| squares[row]).fold(0.0, f64::max);
            let beyond = (0..count).filter(|&row| squares[row] > reach);
            let missed: f64 = beyond.map(|row| weights.get(row) * squares[row]).sum();
            let harmless = inertia * HARMLESS_SHARE.min(1.0 / n_clusters as f64);
            if !std::mem::take(&mut is_first) || missed <= harmless {
                break KMeansFit { labels, inertia, ..found };
            }
            // Half of the new sample goes to the rows that the first one served badly. A
            // quarter is shared equally by the clusters, so that a far row keeps its own centre.
            let mut masses: Vec<f64> = memory::zeroed(n_clusters)?;
            (0..count).for_each(|row| masses[labels[row]] += weights.get(row));
            let importance = |row: usize| {
                let own = (masses[labels[row]] * n_clusters as f64).max(mass * f64::EPSILON);
                weights.get(row) * (squares[row] + (inertia / mass + inertia / own) / 2.0)
            };
            sample = Sample::draw(count, size, &[], weights, importance, random)?;
        };
        if plan.steps_after_sample == 0 {
            return Ok(fit);
        }
        let stop = self.stop(plan, plan.steps_after_sample, self.free_steps(effort));
        self.rows(false)?.lloyd(Start::Labels(fit.labels), stop)
    }

    fn on_all_rows(&self, effort: Effort, is_sample: bool) -> Result<KMeansFit<T>> {
        let (Problem { n_clusters, exec, .. }, mut plan) =
            (self.problem, effort.plan(self.is_wide()));
        if !is_sample || self.size() > CHEAP_TRIALS {
            plan.trial_share = 0.0;
        }
        let is_grouped = n_clusters >= GROUPED_CLUSTERS[usize::from(self.is_wide())]
            && matches!(self.options.init, KMeansInit::PlusPlus);
        let rows = &self.rows(!is_grouped)?;
        let stop = self.stop(plan, plan.most_steps, self.free_steps(effort));
        self.options.best_of(self.options.n_init.unwrap_or(1), self.size(), exec, |random| {
            if is_grouped {
                return self.in_groups(rows, effort, plan, random);
            }
            let fit = rows.lloyd(self.options.seeds(rows, random)?, stop)?;
            if self.is_wide() && plan.trial_share == 0.0 {
                Ok(fit)
            } else {
                self.by_lloyd(rows, fit, stop, plan, random)
            }
        })
    }

    /// One run for many clusters.
    fn in_groups(
        &self,
        rows: &DenseRows<T>,
        effort: Effort,
        plan: Plan,
        random: &mut Random,
    ) -> Result<KMeansFit<T>> {
        // Through a tree, Lloyd's iteration costs no more than exchanges do.
        let regroups = effort == Effort::Fast && !self.has_small_clusters() && !rows.has_tree();
        let plan = if regroups { plan.in_small_groups() } else { plan };
        let mut clusters = self.by_exchange(seed_in_groups(self.problem, random)?, plan, random)?;
        if regroups {
            clusters = exchange(self.problem, clusters, plan, random)?;
        }
        let step_work = self.problem.n_clusters * self.points.n_features;
        let most = match effort {
            _ if self.has_small_clusters() => 1,
            Effort::Fast => (FAST_ROW_WORK / step_work).clamp(1, plan.most_steps),
            _ => plan.most_steps,
        };
        rows.lloyd(Start::Labels(clusters.labels), self.stop(plan, most, self.free_steps(effort)))
    }

    /// What [`Effort::Best`] adds. It never raises the loss.
    fn deepen(&self, fit: KMeansFit<T>) -> Result<KMeansFit<T>> {
        let (Problem { weights, exec, .. }, plan) =
            (self.problem, Effort::Best.plan(self.is_wide()));
        let (rows, random) =
            (&self.rows(false)?, &mut Random::seed_from_u64(self.options.seed ^ BEST_STREAM));
        let first_labels = || memory::collect(fit.labels.iter().copied());
        let labels = if self.has_small_clusters() {
            self.by_exchange(first_labels()?, plan, random)?.labels
        } else {
            let stop = self.stop(plan, plan.most_steps, 0);
            let settled = rows.lloyd(Start::Labels(first_labels()?), stop)?;
            let labels = self.by_lloyd(rows, settled, stop, plan, random)?.labels;
            self.exchanged(labels, plan, random)?.labels
        };
        let stop = self.options.plain_stop(self.points, weights, exec)?;
        let found = rows.lloyd(Start::Labels(labels), stop)?;
        if found.inertia <= fit.inertia {
            Ok(found)
        } else {
            rows.lloyd(Start::Labels(first_labels()?), stop)
        }
    }

    fn exchanged(
        &self,
        labels: Vec<usize>,
        plan: Plan,
        random: &mut Random,
    ) -> Result<Clusters<T>> {
        (0..plan.groupings).try_fold(Clusters::new(self.problem, labels)?, |clusters, _| {
            exchange(self.problem, clusters, plan, random)
        })
    }

    /// Exchanges rows, at first and after each round of moving centres.
    fn by_exchange(
        &self,
        labels: Vec<usize>,
        plan: Plan,
        random: &mut Random,
    ) -> Result<Clusters<T>> {
        let settle = |labels, random: &mut Random| Ok((self.exchanged(labels, plan, random)?, ()));
        Ok(self.relocate(settle(labels, random)?, settle, plan, random)?.0)
    }

    /// Runs Lloyd's iteration after each round of moving the centres of `fit`.
    fn by_lloyd(
        &self,
        rows: &DenseRows<T>,
        fit: KMeansFit<T>,
        stop: Stop,
        plan: Plan,
        random: &mut Random,
    ) -> Result<KMeansFit<T>> {
        let measured = |mut fit: KMeansFit<T>| {
            Ok((Clusters::new(self.problem, std::mem::take(&mut fit.labels))?, fit))
        };
        let settle = |labels, _: &mut Random| measured(rows.lloyd(Start::Labels(labels), stop)?);
        let (clusters, fit) = self.relocate(measured(fit)?, settle, plan, random)?;
        Ok(KMeansFit { labels: clusters.labels, ..fit })
    }

    /// Moves centres in rounds, and lets the clusters `settle`, which may return more beside them.
    /// A round that does not lower the loss is undone, and after a poor one the next is smaller.
    fn relocate<R>(
        &self,
        mut best: (Clusters<T>, R),
        settle: impl Fn(Vec<usize>, &mut Random) -> Result<(Clusters<T>, R)>,
        plan: Plan,
        random: &mut Random,
    ) -> Result<(Clusters<T>, R)> {
        let mut n_trials = (plan.trial_share * self.problem.n_clusters as f64).ceil() as usize;
        let mut n_poor = 0;
        for _ in 0..plan.rounds {
            let Some(labels) = relocate(self.problem, &best.0, n_trials, random)? else { break };
            let trial = settle(labels, random)?;
            let gain = 1.0 - trial.0.loss() / best.0.loss();
            if gain > 0.0 {
                best = trial;
            }
            if gain.is_nan() || gain <= POOR_GAIN {
                (n_trials, n_poor) = (n_trials - n_trials / 3, n_poor + 1);
                if n_poor == plan.poor_rounds {
                    break;
                }
            }
        }
        Ok(best)
    }
}
