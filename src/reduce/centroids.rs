//! Cluster means, and squared distances to them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::dispatch;

use super::from_centroid::FromCentroid;
use crate::exec::SCALAR;
use crate::matrix::blocks;
use crate::memory::prefetch_all;
use crate::metric::kernel::LONG_ROW;
use crate::metric::sqeuclidean::Squared;
use crate::partition::Groups;
use crate::reduce::row::{accumulate, squared_deviation};
use crate::weights::Weights;
use crate::{Exec, IGNORED, Points, Real, Result, memory};

/// Changes are shared out by their clusters, in so many tasks.
const TASKS_OF_CHANGES: usize = 64;
/// Sharing out the changes to short rows doubles their cost, which takes so many threads to repay.
const THREADS_FOR_SHORT_ROWS: usize = 4;
/// Summing so many features costs as much as passing over a row of another task's cluster.
const FEATURES_PER_SKIP: usize = 8;
/// Scattered rows are asked for so far ahead, which covers the time that they take to come.
const FEATURES_AHEAD: usize = 128;
/// From so many features on, rows are visited cluster by cluster.
const GROUPED_FEATURES: usize = 256;

/// The weighted mean of each cluster.
///
/// A mean is held as the cluster's heaviest member, its anchor, plus an offset. That keeps the
/// digits of data far from the origin, and makes the mean of equal points exact.
pub(crate) struct Centroids {
    n_features: usize,
    /// Clusters x features.
    anchors: Vec<f64>,
    /// Clusters x features: the weighted sum of the members less the anchor.
    sums: Vec<f64>,
    /// The weight of each cluster.
    pub masses: Vec<f64>,
}

/// A row that joins a cluster or, with a negative weight, leaves it.
#[derive(Clone, Copy)]
pub(crate) struct Change {
    pub row: usize,
    pub cluster: usize,
    pub weight: f64,
}

/// One coordinate of a mean.
#[derive(Clone, Copy)]
pub(crate) struct Mean {
    anchor: f64,
    offset: f64,
}

impl Mean {
    #[inline(always)]
    pub fn rounded<T: Real>(self) -> T {
        T::narrow(self.anchor + self.offset)
    }

    #[inline(always)]
    pub fn minus(self, other: Self) -> f64 {
        (self.anchor - other.anchor) + (self.offset - other.offset)
    }
}

/// Rows for one task. Each task has sums of its own, so tasks are few and outweigh their sums.
fn rows_per_task(n_rows: usize, n_clusters: usize) -> usize {
    (n_rows / 64).max(16 * n_clusters).max(2048)
}

fn add_to(totals: &mut [f64], terms: &[f64]) {
    totals.iter_mut().zip(terms).for_each(|(total, term)| *total += term);
}

impl Centroids {
    pub fn new<T: Real>(
        points: &Points<T>,
        labels: &[usize],
        n_clusters: usize,
        weights: &Weights,
        exec: &Exec,
    ) -> Result<Self> {
        let n_features = points.n_features;
        let anchors = Self::heaviest_members(points, labels, n_clusters, weights)?;
        let empty = || Ok((memory::zeroed(anchors.len())?, memory::zeroed(n_clusters)?));
        let runs = || blocks(0..labels.len(), rows_per_task(labels.len(), n_clusters));
        let work = labels.len() * (n_features + 4) * SCALAR;
        let mut parts: Vec<(Vec<f64>, Vec<f64>)> =
            exec.map(anchors.len() * runs().len(), runs(), |_| empty())?;
        // Many clusters make few runs. Those are then shared out by cluster, which changes no sum.
        let n_shares =
            exec.threads().div_ceil(parts.len().max(1)).min(n_features.div_ceil(FEATURES_PER_SKIP));
        let size = n_clusters.div_ceil(n_shares).max(1);
        let tasks = runs().zip(&mut parts).flat_map(|(rows, (sums, masses))| {
            let shares = sums.chunks_mut(size * n_features).zip(masses.chunks_mut(size));
            blocks(0..n_clusters, size).zip(shares).map(move |share| (rows.clone(), share))
        });
        exec.for_each(work, memory::collect(tasks)?.into_iter(), |(rows, (clusters, (sums, masses)))| {
            let (first, anchors) = (clusters.start, &anchors[clusters.start * n_features..]);
            dispatch!(exec.level, simd => {
                visit_rows(points, labels, (rows, clusters), #[inline(always)] |row, cluster, point| {
                    let (weight, start) = (weights.get(row), (cluster - first) * point.len());
                    masses[cluster - first] += weight;
                    accumulate(simd, &mut sums[start..], &anchors[start..], point, weight);
                });
            });
            Ok(())
        })?;
        let mut parts = parts.into_iter();
        let (mut sums, mut masses) = parts.next().map_or_else(empty, Ok)?;
        for part in parts {
            add_to(&mut sums, &part.0);
            add_to(&mut masses, &part.1);
        }
        Ok(Self { n_features, anchors, sums, masses })
    }

    fn heaviest_members<T: Real>(
        points: &Points<T>,
        labels: &[usize],
        n_clusters: usize,
        weights: &Weights,
    ) -> Result<Vec<f64>> {
        let n_features = points.n_features;
        let mut anchors = memory::zeroed(n_clusters * n_features)?;
        let mut most = memory::zeroed::<f64>(n_clusters)?;
        let records = labels.iter().enumerate().filter(|&(row, &label)| {
            let is_heavier = label != IGNORED && weights.get(row) > most[label];
            if is_heavier {
                most[label] = weights.get(row);
            }
            is_heavier
        });
        for (row, &label) in
            records.take(if weights.are_uniform() { n_clusters } else { usize::MAX })
        {
            for (anchor, value) in anchors[label * n_features..].iter_mut().zip(points.row(row)) {
                *anchor = value.wide();
            }
        }
        Ok(anchors)
    }

    /// Makes the changes that `list` gives for each of some `batches`, to each cluster in their order.
    /// There are about `count` in all. How they are shared out changes no sum.
    pub fn apply<T: Real, B: Sync>(
        &mut self,
        points: &Points<T>,
        (batches, count): (&[B], usize),
        list: impl Fn(&[B]) -> Result<Vec<Change>> + Sync,
        exec: &Exec,
    ) -> Result<()> {
        let (n_features, n_clusters) = (self.n_features, self.masses.len());
        let work = count * (n_features + 4) * SCALAR;
        let repays = n_features >= LONG_ROW || exec.threads() >= THREADS_FOR_SHORT_ROWS;
        let n_tasks = if repays && exec.shares(work) { TASKS_OF_CHANGES } else { 1 };
        let size = n_clusters.div_ceil(n_tasks);
        let batches = batches.chunks(batches.len().div_ceil(n_tasks).max(1));
        let sorted = exec.map(work, batches, |batches| {
            let changes = list(batches)?;
            let tasks = || memory::collect(changes.iter().map(|change| change.cluster / size));
            let order = (n_tasks > 1).then(|| Groups::new(&tasks()?, n_tasks)).transpose()?;
            Ok((changes, order))
        })?;
        let tasks = self.sums.chunks_mut(size * n_features).zip(self.masses.chunks_mut(size));
        exec.for_each(work, tasks.enumerate(), |(task, (sums, masses))| {
            let mut gathered = Vec::new();
            for (changes, order) in &sorted {
                let Some(places) = order.as_ref().map(|order| order.members(task)) else { break };
                memory::make_room(&mut gathered, places.len())?;
                gathered.extend(places.iter().map(|&place| changes[place]));
            }
            let own = if let [(changes, None)] = &sorted[..] { changes } else { &gathered };
            let ahead = FEATURES_AHEAD.div_ceil(n_features);
            dispatch!(exec.level, simd => {
                for (place, &Change { row, cluster, weight }) in own.iter().enumerate() {
                    own.get(place + ahead).inspect(|coming| prefetch_all(points.row(coming.row)));
                    masses[cluster - task * size] += weight;
                    let sums = &mut sums[(cluster - task * size) * n_features..];
                    accumulate(simd, sums, &self.anchors[cluster * n_features..], points.row(row), weight);
                }
            });
            Ok(())
        })
    }

    /// The coordinates of one cluster's mean.
    #[inline(always)]
    pub fn mean(&self, cluster: usize) -> impl Iterator<Item = Mean> {
        let features = cluster * self.n_features..(cluster + 1) * self.n_features;
        let mass = if self.masses[cluster] > 0.0 { self.masses[cluster] } else { 1.0 };
        let parts = self.anchors[features.clone()].iter().zip(&self.sums[features]);
        parts.map(move |(&anchor, sum)| Mean { anchor, offset: sum / mass })
    }

    /// Clusters x features.
    pub fn means(&self) -> Result<Vec<Mean>> {
        let mut means = memory::reserved(self.anchors.len())?;
        (0..self.masses.len()).for_each(|cluster| means.extend(self.mean(cluster)));
        Ok(means)
    }

    /// The means as rows for tiles, given each cluster's sum of `squares` around its mean.
    ///
    /// Each coordinate comes with what rounding it left over, unless rows are wide and that is lost
    /// in the clusters' own spread: it moves a mean squared distance by its length over that spread.
    pub fn as_rows<T: Real>(&self, squares: &[f64]) -> Result<Points<'static, T>> {
        let mut values = memory::reserved(2 * self.anchors.len())?;
        for mean in self.means()? {
            let rounded = mean.rounded::<T>();
            values.extend([rounded, T::narrow(mean.anchor - rounded.wide() + mean.offset)]);
        }
        let mut clusters = values.chunks(2 * self.n_features).zip(squares.iter().zip(&self.masses));
        let is_lost = |(row, (squares, mass)): (&[T], (&f64, &f64))| {
            let left_over: f64 = row[1..].iter().step_by(2).map(|value| value.wide().powi(2)).sum();
            left_over * mass <= (4.0 * T::EPSILON).powi(2) * squares
        };
        if self.n_features >= LONG_ROW && clusters.all(is_lost) {
            let rounded = memory::collect(values.into_iter().step_by(2))?;
            return Ok(Points::derived(Cow::Owned(rounded), self.n_features, Arc::new(Squared)));
        }
        Ok(Points::derived(Cow::Owned(values), 2 * self.n_features, Arc::new(FromCentroid)))
    }

    /// Folds `visit(state of the row's cluster, row, squared distance to its mean)` over each of a
    /// few runs of rows, and returns each run's states.
    pub fn fold_deviations<T: Real, A: Clone + Send + Sync>(
        &self,
        points: &Points<T>,
        labels: &[usize],
        start: A,
        visit: impl Fn(&mut A, usize, f64) + Sync,
        exec: &Exec,
    ) -> Result<Vec<Vec<A>>> {
        let (n_clusters, n_features) = (self.masses.len(), self.n_features);
        let offsets = memory::collect(self.means()?.into_iter().map(|mean| mean.offset))?;
        let tasks = blocks(0..labels.len(), rows_per_task(labels.len(), n_clusters));
        exec.map(labels.len() * (n_features + 4) * SCALAR, tasks, |rows| {
            let mut states = memory::filled(n_clusters, start.clone())?;
            dispatch!(exec.level, simd => {
                visit_rows(points, labels, (rows, 0..n_clusters), #[inline(always)] |row, cluster, point| {
                    let start = cluster * point.len();
                    let (anchor, offset) = (&self.anchors[start..], &offsets[start..]);
                    let deviation = squared_deviation(simd, point, anchor, offset);
                    visit(&mut states[cluster], row, deviation);
                });
            });
            Ok(states)
        })
    }

    /// For each cluster, the weighted sum of `term(squared distance to the mean)` over its members.
    pub fn scatter<T: Real>(
        &self,
        points: &Points<T>,
        labels: &[usize],
        weights: &Weights,
        term: impl Fn(f64) -> f64 + Sync,
        exec: &Exec,
    ) -> Result<Vec<f64>> {
        let visit = |total: &mut f64, row, deviation| *total += weights.get(row) * term(deviation);
        let mut totals = memory::zeroed(self.masses.len())?;
        self.fold_deviations(points, labels, 0.0, visit, exec)?
            .iter()
            .for_each(|part| add_to(&mut totals, part));
        Ok(totals)
    }
}

/// Calls `visit(row, cluster, point)` for those of some rows that are in some clusters. The narrowest tables get a
/// loop of their own, in which the loops over features vanish.
#[inline(always)]
fn visit_rows<T: Real>(
    points: &Points<T>,
    labels: &[usize],
    rows: (Range<usize>, Range<usize>),
    mut visit: impl FnMut(usize, usize, &[T]),
) {
    #[inline(always)]
    fn run<T: Real>(
        points: &Points<T>,
        labels: &[usize],
        (rows, clusters): (Range<usize>, Range<usize>),
        n_features: usize,
        visit: &mut impl FnMut(usize, usize, &[T]),
    ) {
        for (row, &label) in rows.clone().zip(&labels[rows]) {
            if clusters.contains(&label) {
                visit(row, label, &points.row(row)[..n_features]);
            }
        }
    }
    match points.n_features {
        1 => run(points, labels, rows, 1, &mut visit),
        2 => run(points, labels, rows, 2, &mut visit),
        3 => run(points, labels, rows, 3, &mut visit),
        4 => run(points, labels, rows, 4, &mut visit),
        GROUPED_FEATURES.. => {
            // A cluster's sums then stay in the L1 cache. Its rows keep their order.
            let mut order: Vec<_> = rows.0.filter(|&row| rows.1.contains(&labels[row])).collect();
            order.sort_by_key(|&row| labels[row]);
            for (place, &row) in order.iter().enumerate() {
                order.get(place + 1).inspect(|&&coming| prefetch_all(points.row(coming)));
                visit(row, labels[row], points.row(row));
            }
        }
        n_features => run(points, labels, rows, n_features, &mut visit),
    }
}
