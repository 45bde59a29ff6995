//! Hartigan's method: a row changes cluster whenever that lowers the loss (Hartigan and Wong 1979,
//! doi:10.2307/2346830).
//!
//! A row pulls its own mean towards itself, so in a small cluster Lloyd's iteration seldom lets it go.
//! Here that pull is taken into account. The moves depend on each other, so the clusters are put into
//! groups of neighbours, and each group is a task of its own.

use fearless_simd::{dispatch, prelude::*};

use super::clusters::{Clusters, Problem, rough_groups};
use super::effort::Plan;
use crate::cluster::options::Random;
use crate::metric::kernel::Job;
use crate::partition::Groups;
use crate::real::{STRIP, load, splat, store, vectors};
use crate::reduce::nearest::as_index;
use crate::reduce::row::squared_distance;
use crate::weights::Weights;
use crate::{Error, Objects, Real, Result, Source, memory};

/// A group is done once a sweep moves fewer than this share of its rows.
const QUIET_SHARE: f64 = 0.005;
/// A row stays if the rest of its cluster has less than this share of the weight, which may be rounding.
const LEAST_REST: f64 = 1e-6;

/// Moves rows between neighbouring clusters, in one grouping of those.
pub(super) fn exchange<T: Real>(
    problem: Problem<T>,
    clusters: Clusters<T>,
    Plan { group_size, sweeps, .. }: Plan,
    random: &mut Random,
) -> Result<Clusters<T>> {
    let Problem { points, n_clusters, exec, .. } = problem;
    let n_groups = n_clusters.div_ceil(group_size);
    let grouping =
        Problem { points: &clusters.means, weights: &Weights::UNIFORM, n_clusters: n_groups, exec };
    let group_of = match rough_groups(grouping, random) {
        Err(Error::TooFewDistinct(_)) => return Ok(clusters),
        labels => labels?,
    };
    let Clusters { mut labels, means, masses, .. } = clusters;
    let members = Groups::new(&group_of, n_groups)?;
    let rows =
        Groups::new(&memory::collect(labels.iter().map(|&label| group_of[label]))?, n_groups)?;
    let mut places = memory::zeroed(n_clusters)?;
    for members in members.iter() {
        members.iter().enumerate().for_each(|(place, &cluster)| places[cluster] = place);
    }

    let work = labels.len() * points.cost() * (n_clusters / n_groups) * sweeps;
    let found = exec.map(work, members.iter().zip(rows.iter()), |(members, rows)| {
        let mut group = Group {
            problem,
            rows,
            labels: memory::collect(rows.iter().map(|&row| places[labels[row]]))?,
            means: means.gather(members)?,
            masses: memory::collect(members.iter().map(|&cluster| masses[cluster]))?,
        };
        group.run(sweeps)?;
        Ok(group.labels)
    })?;
    for ((members, rows), found) in members.iter().zip(rows.iter()).zip(found) {
        rows.iter().zip(found).for_each(|(&row, place)| labels[row] = members[place]);
    }
    Clusters::new(problem, labels)
}

/// Some clusters, numbered from zero, and their rows.
struct Group<'a, T: Real> {
    problem: Problem<'a, T>,
    rows: &'a [usize],
    labels: Vec<usize>,
    means: Vec<T>,
    masses: Vec<f64>,
}

impl<T: Real> Group<'_, T> {
    /// A tile proposes a move for each row of a strip. The means move on meanwhile, so each proposal
    /// is checked again.
    fn run(&mut self, sweeps: usize) -> Result<()> {
        let Problem { points, weights, exec, .. } = self.problem;
        let (count, n_features) = (self.rows.len(), points.n_features);
        if count == 0 {
            return Ok(());
        }
        let packed = points.pack(Objects::List(self.rows), exec)?;
        let typical = self.masses.iter().sum::<f64>() / count as f64;
        let discount = |mass: f64| T::narrow(mass / (mass + typical));
        let mut discounts = memory::collect(self.masses.iter().map(|&mass| discount(mass)))?;
        let mut tile = memory::filled(self.masses.len(), [T::ZERO; STRIP])?;
        for _ in 0..sweeps {
            let mut n_moves = 0;
            for first in (0..count).step_by(STRIP) {
                exec.check()?;
                let row = &|cluster: usize| &self.means[cluster * n_features..][..n_features];
                let (strips, values) = (packed.strips(first..first + 1), tile.as_flattened_mut());
                points
                    .formula
                    .fill(Job { row, strips, n_features, width: STRIP, tile: values }, exec);
                let (width, mut own) = (STRIP.min(count - first), [T::ZERO; STRIP]);
                for (lane, &label) in self.labels[first..first + width].iter().enumerate() {
                    own[lane] = std::mem::replace(&mut tile[label][lane], T::INFINITY);
                }
                dispatch!(exec.level, simd => {
                    let (costs, targets) = cheapest(simd, &tile, &discounts);
                    for lane in 0..width {
                        let (from, to) = (self.labels[first + lane], as_index(targets[lane]));
                        let (mass, weight) = (self.masses[from], weights.get(self.rows[first + lane]));
                        let is_promising = costs[lane].wide() * (mass - weight) < own[lane].wide() * mass;
                        if is_promising && self.try_move(simd, first + lane, to) {
                            (discounts[from], discounts[to]) = (discount(self.masses[from]), discount(self.masses[to]));
                            n_moves += 1;
                        }
                    }
                });
            }
            if f64::from(n_moves) <= QUIET_SHARE * count as f64 {
                break;
            }
        }
        Ok(())
    }

    /// Moves a row to the cluster `to` if that lowers the loss.
    #[inline(always)]
    fn try_move<S: Simd>(&mut self, simd: S, position: usize, to: usize) -> bool {
        let (row, from) = (self.rows[position], self.labels[position]);
        let (point, weight) = (self.problem.points.row(row), self.problem.weights.get(row));
        let (rest, joined) = (self.masses[from] - weight, self.masses[to] + weight);
        if from == to || weight == 0.0 || rest < LEAST_REST * weight {
            return false;
        }
        let mean = |cluster: usize| cluster * point.len()..(cluster + 1) * point.len();
        let saved = squared_distance(simd, point, &self.means[mean(from)]).wide()
            * self.masses[from]
            / rest;
        let added =
            squared_distance(simd, point, &self.means[mean(to)]).wide() * self.masses[to] / joined;
        if added < saved {
            for (cluster, step) in [(from, -weight / rest), (to, weight / joined)] {
                let step = T::narrow(step);
                for (mean, &value) in self.means[mean(cluster)].iter_mut().zip(point) {
                    *mean += (value - *mean) * step;
                }
            }
            (self.masses[from], self.masses[to], self.labels[position]) = (rest, joined, to);
        }
        added < saved
    }
}

/// For each lane, the least of its squares times their cluster's discount, and that cluster.
#[inline(always)]
fn cheapest<T: Real, S: Simd>(
    simd: S,
    tile: &[[T; STRIP]],
    discounts: &[T],
) -> ([T; STRIP], [T; STRIP]) {
    let (mut costs, mut targets) = ([T::ZERO; STRIP], [T::ZERO; STRIP]);
    for lane in vectors::<T, S>(simd, STRIP) {
        let (mut least, mut target) = (splat(simd, T::INFINITY), splat(simd, T::ZERO));
        let mut cluster = target;
        for (squares, &discount) in tile.iter().zip(discounts) {
            let cost = load(simd, squares, lane) * discount;
            target = cost.simd_lt(least).select(cluster, target);
            least = least.min(cost);
            cluster += splat(simd, T::narrow(1.0));
        }
        store::<T, S>(least, &mut costs, lane);
        store::<T, S>(target, &mut targets, lane);
    }
    (costs, targets)
}
