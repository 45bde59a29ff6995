//! Rows as the caller gave them, and the checks that name their faults.

use fearless_simd::{dispatch, prelude::*};

use crate::real::{Lanes, greater, lesser, load, splat, vectors};
use crate::{Error, Exec, Matrix, Real, Result, Scale, error::ensure};

const VALUES_PER_TASK: usize = 1 << 16;

/// One of the one or two tables of a source.
#[derive(Clone, Copy)]
pub(crate) struct Table<'a, T> {
    pub name: &'static str,
    pub matrix: Matrix<'a, T>,
}

impl<T> Table<'_, T> {
    pub fn rows_per_task(&self) -> usize {
        VALUES_PER_TASK.div_ceil(self.matrix.n_columns)
    }

    /// The error for a row that a metric cannot take. `fault` continues "row 3 of X".
    pub fn bad_row(&self, row: usize, fault: &'static str) -> Error {
        Error::BadRow { table: self.name, row, fault }
    }
}

impl<T: Real> Table<'_, T> {
    pub fn rows(&self) -> impl Iterator<Item = (usize, &[T])> {
        self.matrix.values.chunks_exact(self.matrix.n_columns).enumerate()
    }

    /// Names the first cell that is `refused`.
    pub fn refuse(&self, refused: impl Fn(f64) -> bool) -> Result<()> {
        let Matrix { values, n_columns } = self.matrix;
        values.iter().position(|value| refused(value.wide())).map_or(Ok(()), |cell| {
            let (row, column, value) = (cell / n_columns, cell % n_columns, values[cell].wide());
            Err(Error::NotFinite { table: self.name, row, column, value })
        })
    }

    /// The largest difference from `origin` in any column. The same pass finds NaN and infinity.
    pub fn spread_around(&self, origin: &[T], exec: &Exec) -> Result<f64> {
        let Matrix { values, n_columns } = self.matrix;
        // Against many copies of the origin, short rows make one long loop that vectorises.
        let origins =
            origin.repeat((512 / n_columns).next_multiple_of(32).clamp(1, self.matrix.n_rows()));
        let tasks = values.chunks(self.rows_per_task() * n_columns);
        let spreads = exec.map(values.len() * 4, tasks, |values| {
            Ok(dispatch!(exec.level, simd => {
                let runs = values.chunks(origins.len());
                runs.fold(0.0, #[inline(always)] |most, run| greater(largest_gap(simd, run, &origins), most))
            }))
        })?;
        let spread = spreads.into_iter().fold(0.0, greater);
        if spread.is_finite() {
            return Ok(spread);
        }
        self.refuse(|value| !value.is_finite())?;
        // Only a difference overflowed.
        Ok(Scale(T::MAX_EXPONENT).apply(1.0))
    }

    pub fn check_finite(&self, exec: &Exec) -> Result<()> {
        self.spread_around(&self.matrix.values[..self.matrix.n_columns], exec).map(drop)
    }

    pub fn check_weights(&self, count: usize) -> Result<()> {
        let n_columns = self.matrix.n_columns;
        ensure!(count == n_columns, "got {count} column weights for {n_columns} columns");
        Ok(())
    }
}

/// The largest difference between two runs of values; infinity if one is NaN.
#[inline(always)]
fn largest_gap<T: Real, S: Simd>(simd: S, values: &[T], others: &[T]) -> f64 {
    let (others, infinity) = (&others[..values.len()], splat(simd, T::INFINITY));
    let mut largest = splat(simd, T::ZERO);
    for lane in vectors::<T, S>(simd, values.len()) {
        let gaps = (load(simd, values, lane) - load(simd, others, lane)).abs();
        largest = largest.max(gaps.simd_lt(infinity).select(gaps, infinity));
    }
    let rest =
        values.iter().zip(others).skip(values.len() / Lanes::<T, S>::LEN * Lanes::<T, S>::LEN);
    let gaps = rest.map(|(&value, &other)| lesser((value - other).wide().abs(), f64::INFINITY));
    gaps.fold(largest.reduce_max().wide(), greater)
}
