//! Means of sparse rows, and the nearest of a few sparse centres.
//!
//! Means stay sparse: together they have no more values than the rows. Since each is long, it is
//! they that are indexed, and the short rows that look them up.

use crate::exec::SCALAR;
use crate::partition::Groups;
use crate::source::sparse::{InvertedIndex, Measure, Row, Slots};
use crate::weights::Weights;
use crate::{Exec, IGNORED, Objects, Real, Result, SparsePoints, error::ensure, memory};

const ROWS_PER_TASK: usize = 256;

/// The sum of one column over the rows that store it, as in [`Centroids`](super::centroids).
#[derive(Clone, Copy)]
struct ColumnSum {
    column: usize,
    anchor: f64,
    offsets: f64,
    mass: f64,
}

/// The weighted mean of some rows, and their weight. The mean of equal rows is exact.
fn mean<'a>(
    rows: impl Iterator<Item = (Row<'a>, f64)> + Clone,
    n_columns: usize,
    exec: &Exec,
) -> Result<(Row<'static>, f64)> {
    let rows = rows.filter(|&(_, weight)| weight > 0.0);
    let n_values = rows.clone().map(|(row, _)| row.columns.len()).sum::<usize>();
    let most = n_values.min(n_columns);
    ensure!(most < u32::MAX as usize, "a cluster has values in too many columns");
    let mut slots = Slots::new(n_columns, n_values)?;
    // For each slot, the position of its sum plus one.
    let mut positions = memory::zeroed::<u32>(slots.count())?;
    let (mut sums, mut mass) = (memory::reserved::<ColumnSum>(most + 1)?, 0.0);
    for (row, weight) in rows {
        mass += weight;
        for (column, value) in row.cells() {
            let position = &mut positions[slots.insert(column)];
            // No branch, so that the cache misses of several columns overlap.
            let is_new = *position == 0;
            sums.push(ColumnSum { column, anchor: value, offsets: 0.0, mass: 0.0 });
            sums.truncate(sums.len() - usize::from(!is_new));
            *position += u32::from(is_new) * sums.len() as u32;
            let sum = &mut sums[*position as usize - 1];
            sum.offsets += weight * (value - sum.anchor);
            sum.mass += weight;
        }
    }
    let (mut columns, mut values) = (memory::reserved(sums.len())?, memory::reserved(sums.len())?);
    let mut keep = |sum: &ColumnSum| {
        columns.push(sum.column);
        values.push((sum.anchor + sum.offsets / sum.mass) * (sum.mass / mass));
    };
    if slots.are_ordered() {
        let mut used = 0;
        for slot in 0..positions.len() {
            let position = positions[slot];
            positions[used] = position;
            used += usize::from(position != 0);
        }
        positions[..used].iter().for_each(|&position| keep(&sums[position as usize - 1]));
    } else {
        sums.sort_unstable_by_key(|sum| sum.column);
        sums.iter().for_each(keep);
    }
    Ok((Row::new(columns, values, Measure::Squared, exec), mass))
}

/// The weighted mean of `members`, and their weight.
pub(crate) fn mean_of<T: Real>(
    points: &SparsePoints<T>,
    members: Objects,
    weights: &Weights,
    exec: &Exec,
) -> Result<(Row<'static>, f64)> {
    let rows = (0..members.len()).map(|position| members.get(position));
    mean(rows.map(|row| (points.row(row), weights.get(row))), points.n_columns, exec)
}

/// The work of summing all rows.
pub(crate) fn summing_cost<T: Real>(points: &SparsePoints<T>, n_rows: usize) -> usize {
    n_rows * points.row_length() * 8 * SCALAR
}

/// The weighted mean of each cluster, ready for squared distances.
pub(crate) struct SparseMeans<'a, T> {
    points: &'a SparsePoints<T>,
    index: InvertedIndex<'static>,
    /// The weight of each cluster.
    pub masses: Vec<f64>,
}

impl<'a, T: Real> SparseMeans<'a, T> {
    pub fn new(
        points: &'a SparsePoints<T>,
        labels: &[usize],
        n_clusters: usize,
        weights: &Weights,
        exec: &Exec,
    ) -> Result<Self> {
        let groups = Groups::new(labels, n_clusters)?;
        let means = exec.map(summing_cost(points, labels.len()), groups.iter(), |members| {
            mean_of(points, Objects::List(members), weights, exec)
        })?;
        let masses = memory::collect(means.iter().map(|mean| mean.1))?;
        let means = memory::collect(means.into_iter().map(|mean| mean.0))?;
        let index = InvertedIndex::new::<T>(means, points.n_columns, Measure::Squared, exec)?;
        Ok(Self { points, index, masses })
    }

    /// The work of one row against all means.
    pub fn cost(&self) -> usize {
        self.points.lookup_cost(self.masses.len())
    }

    /// Writes the squared distances from a row to the means from `first` on.
    pub fn squares_from_row(&self, row: usize, first: usize, squares: &mut [f64], exec: &Exec) {
        self.index.distances(&self.points.row(row), first, squares, exec);
    }

    /// Writes the squared distances from one mean to all.
    pub fn squares_from_mean(&self, cluster: usize, squares: &mut [f64], exec: &Exec) {
        self.index.distances(&self.index.rows[cluster], 0, squares, exec);
    }

    /// Each row's squared distance to the mean of its cluster, or 0 if it has none.
    pub fn deviations(&self, labels: &[usize], exec: &Exec) -> Result<Vec<f64>> {
        let mut squares = memory::zeroed(labels.len())?;
        let tasks = squares.chunks_mut(ROWS_PER_TASK).enumerate();
        exec.for_each(labels.len() * self.points.lookup_cost(1), tasks, |(task, squares)| {
            for (row, square) in (task * ROWS_PER_TASK..).zip(squares.chunks_mut(1)) {
                if labels[row] != IGNORED {
                    self.squares_from_row(row, labels[row], square, exec);
                }
            }
            Ok(())
        })?;
        Ok(squares)
    }

    /// For each cluster, the weighted sum of `term(squared distance to the mean)` over its members.
    pub fn scatter(
        &self,
        labels: &[usize],
        weights: &Weights,
        term: impl Fn(f64) -> f64,
        exec: &Exec,
    ) -> Result<Vec<f64>> {
        let mut totals = memory::zeroed(self.masses.len())?;
        for (row, square) in self.deviations(labels, exec)?.into_iter().enumerate() {
            if let Some(total) = totals.get_mut(labels[row]) {
                *total += weights.get(row) * term(square);
            }
        }
        Ok(totals)
    }

    /// The weighted sum of the squared distances from the means to the mean of all.
    pub fn between(&self, exec: &Exec) -> Result<f64> {
        let means = self.index.rows.iter().map(Row::view).zip(self.masses.iter().copied());
        let (overall, _) = mean(means, self.points.n_columns, exec)?;
        let mut squares = memory::zeroed::<f64>(self.masses.len())?;
        self.index.distances(&overall, 0, &mut squares, exec);
        Ok(squares.iter().zip(&self.masses).map(|(square, mass)| square * mass).sum())
    }
}

/// The position of the nearest of `centers` for each of `objects`, and the distance to it.
/// Ties go to the earlier centre.
pub(crate) fn nearest<T: Real>(
    points: &SparsePoints<T>,
    centers: &InvertedIndex,
    objects: Objects,
    exec: &Exec,
) -> Result<(Vec<usize>, Vec<T>)> {
    let (mut labels, mut distances) =
        (memory::zeroed(objects.len())?, memory::zeroed(objects.len())?);
    let n_centers = centers.rows.len();
    let results = labels.chunks_mut(ROWS_PER_TASK).zip(distances.chunks_mut(ROWS_PER_TASK));
    let tasks = objects.chunks(ROWS_PER_TASK).zip(results);
    exec.for_each(
        objects.len() * points.lookup_cost(n_centers),
        tasks,
        |(objects, (labels, distances))| {
            let mut all = memory::zeroed::<T>(n_centers)?;
            for (object, (label, least)) in objects.iter().zip(labels.iter_mut().zip(distances)) {
                centers.distances(&points.row(object), 0, &mut all, exec);
                (*label, *least) = (0, all[0]);
                for (center, &distance) in all.iter().enumerate() {
                    if distance < *least {
                        (*label, *least) = (center, distance);
                    }
                }
            }
            Ok(())
        },
    )?;
    Ok((labels, distances))
}

/// Writes the distances from all `points` to all `centers` into a row-major `matrix`.
#[cfg(feature = "python")]
pub(crate) fn distances<T: Real>(
    points: &SparsePoints<T>,
    centers: &InvertedIndex,
    matrix: &mut [T],
    exec: &Exec,
) -> Result<()> {
    use crate::Source;

    let (n_rows, n_centers) = (points.n_objects(), centers.rows.len());
    ensure!(matrix.len() == n_rows * n_centers, "the result needs {n_rows} x {n_centers} values");
    let tasks = matrix.chunks_mut(ROWS_PER_TASK * n_centers).enumerate();
    exec.for_each(n_rows * points.lookup_cost(n_centers), tasks, |(task, band)| {
        let mut line = memory::zeroed(n_centers)?;
        for (row, target) in (task * ROWS_PER_TASK..).zip(band.chunks_mut(n_centers)) {
            centers.distances(&points.row(row), 0, &mut line, exec);
            super::pairwise::copy_scaled(&line, points.unit(), target, exec);
        }
        Ok(())
    })
}
