//! Whole matrices of dissimilarities.

use fearless_simd::dispatch;

use crate::exec::SCALAR;
use crate::matrix::blocks;
use crate::real::padded;
use crate::reduce::tile::{sweep, width_of};
use crate::source::MAX_ROWS;
use crate::transpose::{MAX_LANES, transpose};
use crate::{Exec, Objects, Real, Result, Scale, Source, error::ensure, memory};

/// From this cost of a pair on, copying the mirror image is faster than computing it.
const MIRRORED_COST: usize = 64;

/// The row-major matrix of dissimilarities between all objects.
///
/// ```
/// use clusterfit::{Exec, Matrix, Metric, Points, pairwise_distances};
///
/// let exec = Exec::default();
/// let points = Points::new(Matrix::new(&[0.0, 0.0, 3.0, 4.0], 2)?, Metric::Euclidean, &exec)?;
/// assert_eq!(pairwise_distances(&points, &exec)?, [0.0, 5.0, 5.0, 0.0]);
/// # Ok::<(), clusterfit::Error>(())
/// ```
pub fn pairwise_distances<T: Real>(source: &dyn Source<T>, exec: &Exec) -> Result<Vec<T>> {
    let all = Objects::all(source.n_objects());
    let mut matrix = memory::zeroed(all.len().saturating_mul(all.len()))?;
    pairwise_distances_into(source, all, all, &mut matrix, exec)?;
    Ok(matrix)
}

/// Writes the dissimilarities from `rows` to `columns` into a row-major `matrix`.
pub fn pairwise_distances_into<T: Real>(
    source: &dyn Source<T>,
    rows: Objects,
    columns: Objects,
    matrix: &mut [T],
    exec: &Exec,
) -> Result<()> {
    fill_matrix(source, rows, columns, source.unit(), matrix, exec)
}

/// Writes the values of tiles, times `unit`.
pub(crate) fn fill_matrix<T: Real>(
    source: &dyn Source<T>,
    rows: Objects,
    columns: Objects,
    unit: Scale,
    matrix: &mut [T],
    exec: &Exec,
) -> Result<()> {
    let n_rows = rows.within(source.n_objects())?.len();
    let n_columns = columns.within(source.n_objects())?.len();
    ensure!(
        Some(matrix.len()) == n_rows.checked_mul(n_columns),
        "the result needs {n_rows} x {n_columns} values"
    );
    if matrix.is_empty() {
        return Ok(());
    }
    let panel = source.panel(columns, exec)?;
    let mirrored = source.cost() >= MIRRORED_COST && rows.iter().eq(columns.iter());
    // Wide rows need a whole tile of them for each part of the panel that is fetched.
    let least_height = if source.cost() >= MIRRORED_COST { MAX_ROWS } else { 1 };
    // A band of about 2 MB, one huge page, so that two threads do not wait for the same page fault.
    let height = padded(((1 << 18) / n_columns).max(least_height).min(rows.len() / 8).max(1));
    let width = width_of(&*panel);
    let work = matrix.len() * (source.cost() + 16);
    let bands = blocks(0..rows.len(), height).zip(matrix.chunks_mut(height * n_columns));
    exec.for_each(work, bands, |(positions, band)| {
        for columns in blocks(if mirrored { positions.start } else { 0 }..n_columns, width) {
            exec.check()?;
            sweep(&*panel, rows.slice(positions.clone()), columns.clone(), exec, |tile| {
                for (row, values) in tile.rows() {
                    let target = &mut band[row * n_columns..][columns.clone()];
                    copy_scaled(&values[..columns.len()], unit, target, exec);
                }
            })?;
        }
        Ok(())
    })?;
    if mirrored { mirror(matrix, 0, n_columns, height, exec) } else { Ok(()) }
}

/// Fills what lies left of the bands' squares on the diagonal, from column `first` on, in some
/// `rows` of a symmetric matrix that begin with row `first`.
fn mirror<T: Real>(
    rows: &mut [T],
    first: usize,
    n_columns: usize,
    height: usize,
    exec: &Exec,
) -> Result<()> {
    let n_rows = rows.len() / n_columns;
    if n_rows <= height {
        return Ok(());
    }
    let (n_above, work) = (n_rows.div_ceil(2 * height) * height, n_rows * n_rows * SCALAR);
    let (above, below) = rows.split_at_mut(n_above * n_columns);
    exec.enter(work, || {
        let bands = blocks(first + n_above..first + n_rows, height);
        exec.for_each(work, bands.zip(below.chunks_mut(height * n_columns)), |(band, target)| {
            let columns =
                memory::collect(above.chunks_exact(n_columns).map(|row| &row[band.clone()]))?;
            transpose(&columns, &mut target[first..], n_columns, 2 * MAX_LANES * n_columns, exec);
            Ok(())
        })?;
        exec.join(
            work,
            || mirror(above, first, n_columns, height, exec),
            || mirror(below, first + n_above, n_columns, height, exec),
        )
    })
}

pub(super) fn copy_scaled<T: Real>(values: &[T], unit: Scale, target: &mut [T], exec: &Exec) {
    if unit == Scale(0) {
        return target.copy_from_slice(values);
    }
    let (factor, is_one_factor) = (T::narrow(unit.apply(1.0)), unit.0.abs() < T::MAX_EXPONENT - 1);
    dispatch!(exec.level, _ => {
        if is_one_factor {
            return target.iter_mut().zip(values).for_each(|(slot, &value)| *slot = value * factor);
        }
        for (slot, value) in target.iter_mut().zip(values) {
            *slot = T::narrow(unit.apply(value.wide()));
        }
    });
}
