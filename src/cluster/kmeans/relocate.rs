//! Moves centres from where they gain little to where they gain much.
//!
//! Lloyd's iteration cannot carry a centre across the data. Here two clusters that are cheap to merge
//! become one, and their spare centre splits a cluster elsewhere. Breathing k-means (Fritzke 2020,
//! arXiv:2006.15666) adds and removes centres to the same end.

use fearless_simd::{dispatch, prelude::*};
use rand::{RngExt, SeedableRng};

use super::clusters::{Clusters, Problem};
use crate::cluster::options::Random;
use crate::cluster::seeding::pick;
use crate::exec::SCALAR;
use crate::partition::Groups;
use crate::reduce::row::{accumulate, squared_distance};
use crate::{Real, Result, Source, memory, neighbors};

/// A merge costs least with a light cluster, which need not be the very nearest.
const MERGE_NEIGHBORS: usize = 3;
/// A split gains less than its cluster's loss, so only the worst of so many clusters is tried.
const CLUSTERS_PER_SPLIT: usize = 4;
const FEWEST_SPLITS: usize = 4;
/// The iterations of 2-means in a split.
const SPLIT_STEPS: usize = 3;
/// How far towards a drawn row the new centre starts. The whole way cuts off outliers, and a short
/// way cuts the cluster in half.
const REACHES: [f64; 2] = [1.0, 0.1];
/// Moves that gain less than this share of the loss in all do not repay the iterations after them.
const LEAST_GAIN: f64 = 1e-3;
/// Gains and costs are ranked with this much noise, so that a trial that failed is not made again.
const JITTER: f64 = 0.3;

struct Split {
    cluster: usize,
    gain: f64,
    /// The rows that go to the new centre.
    rows: Vec<usize>,
}

struct Merge {
    clusters: [usize; 2],
    cost: f64,
}

/// The labels after all moves that gain at once, and as many more as make `n_trials` in all. Those
/// may gain once their neighbours have adjusted. `None` if there is no move to make.
pub(super) fn relocate<T: Real>(
    problem: Problem<T>,
    clusters: &Clusters<T>,
    n_trials: usize,
    random: &mut Random,
) -> Result<Option<Vec<usize>>> {
    if problem.n_clusters < 3 {
        return Ok(None);
    }
    let members = &Groups::new(&clusters.labels, problem.n_clusters)?;
    let (splits, merges) =
        (splits(problem, clusters, members, random)?, merges(problem, clusters)?);
    let noise = if n_trials > 0 { JITTER } else { 0.0 };
    let splits = ranked(splits, |split| -split.gain, noise, random)?;
    let mut merges = ranked(merges, |merge| merge.cost, noise, random)?.into_iter();

    let mut labels = memory::collect(clusters.labels.iter().copied())?;
    let (mut taken, mut n_moves, mut gained) = (memory::filled(problem.n_clusters, false)?, 0, 0.0);
    for split in splits {
        if std::mem::replace(&mut taken[split.cluster], true) {
            continue;
        }
        let Some(Merge { clusters: [kept, freed], cost }) =
            merges.find(|merge| merge.clusters.iter().all(|&cluster| !taken[cluster]))
        else {
            break;
        };
        if split.gain <= cost && n_moves >= n_trials {
            break;
        }
        (taken[kept], taken[freed]) = (true, true);
        members.members(freed).iter().for_each(|&row| labels[row] = kept);
        split.rows.iter().for_each(|&row| labels[row] = freed);
        (n_moves, gained) = (n_moves + 1, gained + split.gain - cost);
    }
    let is_worthwhile = n_moves > 0 && (n_trials > 0 || gained > LEAST_GAIN * clusters.loss());
    Ok(is_worthwhile.then_some(labels))
}

/// The items by rising `key`, each of which is first raised by up to the share `noise`.
fn ranked<I>(
    items: Vec<I>,
    key: impl Fn(&I) -> f64,
    noise: f64,
    random: &mut Random,
) -> Result<Vec<I>> {
    let keyed =
        items.into_iter().map(|item| (key(&item) * (1.0 + noise * random.random::<f64>()), item));
    let mut keyed = memory::collect(keyed)?;
    keyed.sort_by(|first, second| first.0.total_cmp(&second.0));
    memory::collect(keyed.into_iter().map(|(_, item)| item))
}

/// Each cluster with its nearest others, and what merging them would add to the loss.
fn merges<T: Real>(problem: Problem<T>, clusters: &Clusters<T>) -> Result<Vec<Merge>> {
    let count = MERGE_NEIGHBORS.min(problem.n_clusters - 1);
    let (nearest, masses) = (neighbors(&clusters.means, count, problem.exec)?, &clusters.masses);
    let pairs = nearest.indices.into_iter().zip(nearest.distances).enumerate();
    memory::collect(pairs.map(|(entry, (other, square))| {
        let (own, others) = (masses[entry / count], masses[other]);
        let cost = square * own * others / (own + others).max(f64::MIN_POSITIVE);
        Merge { clusters: [other, entry / count], cost }
    }))
}

fn splits<T: Real>(
    problem: Problem<T>,
    clusters: &Clusters<T>,
    members: &Groups,
    random: &mut Random,
) -> Result<Vec<Split>> {
    let Problem { points, n_clusters, exec, .. } = problem;
    let by_loss = memory::collect(0..n_clusters)?;
    let mut worst = ranked(by_loss, |&cluster| -clusters.losses[cluster], JITTER, random)?;
    worst.truncate(FEWEST_SPLITS.max(n_clusters / CLUSTERS_PER_SPLIT));
    let (seed, work) = (random.random::<u64>(), points.n_objects() * points.cost() * 2 * SCALAR);
    let found = exec.map(work, worst.into_iter(), |cluster| {
        let (rows, mean) = (members.members(cluster), clusters.means.row(cluster));
        let splitter = Splitter { problem, rows, mean, mass: clusters.masses[cluster] };
        let target =
            Random::seed_from_u64(seed ^ cluster as u64).random::<f64>() * clusters.losses[cluster];
        let (gain, rows) = dispatch!(exec.level, simd => splitter.split(simd, target))?;
        Ok(Split { cluster, gain, rows })
    })?;
    memory::collect(found.into_iter().filter(|split| split.gain > 0.0))
}

/// The rows of one cluster, for 2-means.
struct Splitter<'a, T: Real> {
    problem: Problem<'a, T>,
    rows: &'a [usize],
    mean: &'a [T],
    mass: f64,
}

impl<T: Real> Splitter<'_, T> {
    /// The gain and one side of the best split that starts towards the row at which the running sum
    /// of the loss passes `target`.
    #[inline(always)]
    fn split<S: Simd>(&self, simd: S, mut target: f64) -> Result<(f64, Vec<usize>)> {
        let (Problem { points, weights, exec, .. }, mut best) = (self.problem, (0.0, Vec::new()));
        let mut losses = memory::reserved(self.rows.len())?;
        for &row in self.rows {
            losses.push((
                row,
                weights.get(row) * squared_distance(simd, points.row(row), self.mean).wide(),
            ));
        }
        let Some(drawn) = pick(losses.into_iter(), &mut target) else { return Ok(best) };
        let origin = memory::collect(self.mean.iter().map(|value| value.wide()))?;
        let n_weighted = self.rows.iter().filter(|&&row| weights.get(row) > 0.0).count();
        let mut side = memory::zeroed(self.rows.len())?;
        for reach in REACHES {
            // The two centres are at the mean plus these multiples of `direction`.
            let (mut direction, mut multiples) = (memory::zeroed(origin.len())?, [reach, 0.0]);
            accumulate(simd, &mut direction, &origin, points.row(drawn), 1.0);
            for _ in 0..SPLIT_STEPS {
                exec.check()?;
                let count = self.nearer_to_first(simd, &direction, multiples, &mut side)?;
                let mut mass = 0.0;
                direction.fill(0.0);
                for &row in &side[..count] {
                    accumulate(simd, &mut direction, &origin, points.row(row), weights.get(row));
                    mass += weights.get(row);
                }
                if count == 0 || count == n_weighted || mass >= self.mass {
                    break;
                }
                multiples = [1.0 / mass, -1.0 / (self.mass - mass)];
                let square: f64 = direction.iter().map(|value| value * value).sum();
                let gain = square * (multiples[0] - multiples[1]);
                if gain > best.0 {
                    best = (gain, memory::collect(side[..count].iter().copied())?);
                }
            }
        }
        Ok(best)
    }

    /// Lists in `side` the rows with weight that are nearer to the first centre, and counts them.
    #[inline(always)]
    fn nearer_to_first<S: Simd>(
        &self,
        simd: S,
        direction: &[f64],
        multiples: [f64; 2],
        side: &mut [usize],
    ) -> Result<usize> {
        let center = |multiple: f64| {
            let steps = self.mean.iter().zip(direction);
            memory::collect(steps.map(|(&mean, step)| mean + T::narrow(multiple * step)))
        };
        let (first, second, mut count) = (center(multiples[0])?, center(multiples[1])?, 0);
        for &row in self.rows {
            let point = self.problem.points.row(row);
            let is_nearer =
                squared_distance(simd, point, &first) < squared_distance(simd, point, &second);
            side[count] = row;
            count += usize::from(is_nearer & (self.problem.weights.get(row) > 0.0));
        }
        Ok(count)
    }
}
