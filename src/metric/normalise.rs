//! Rows at length one, for the metrics of directions.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::formula::Prepared;
use super::table::Table;
use crate::exec::SCALAR;
use crate::real::greater;
use crate::{Exec, Matrix, Real, Result, memory};

/// In roundings: how far from 1 the squared length of a row that others normalised may be. Such rows
/// change a distance by that share at most, which is less than summing it does.
const UNIT_SLACK: f64 = 8.0;
pub(super) const NO_DIRECTION: &str = "is all zero, so its cosine is undefined";

/// The rows at length one, after subtracting each row's mean if `centred`.
pub(super) fn normalised<'a, T: Real>(
    table: Table<'a, T>,
    centred: bool,
    exec: &Exec,
) -> Result<Prepared<'a, T>> {
    let Matrix { values, n_columns } = table.matrix;
    let size = table.rows_per_task() * n_columns;
    if !centred && have_length_one(table, exec)? {
        return Ok(Prepared::unchanged(table));
    }
    let mut normalised = memory::zeroed(values.len())?;
    let tasks = values.chunks(size).zip(normalised.chunks_mut(size));
    let first_flat_rows = exec.map(values.len() * 2 * SCALAR, tasks, |(values, normalised)| {
        let mut work = memory::zeroed(n_columns)?;
        let rows = values.chunks_exact(n_columns).zip(normalised.chunks_exact_mut(n_columns));
        Ok(dispatch!(exec.level, simd => {
            for (number, (row, target)) in rows.enumerate() {
                if !normalise(simd, row, centred, &mut work, target) {
                    return Some(number);
                }
            }
            None
        }))
    })?;
    for (task, flat) in first_flat_rows.into_iter().enumerate() {
        if let Some(row) = flat.map(|row| task * table.rows_per_task() + row) {
            table.check_finite(exec)?;
            let fault =
                if centred { "is constant, so its correlation is undefined" } else { NO_DIRECTION };
            return Err(table.bad_row(row, fault));
        }
    }
    Ok(Prepared::new(normalised, n_columns))
}

/// Embeddings mostly come normalised, and then need no copy.
fn have_length_one<T: Real>(table: Table<T>, exec: &Exec) -> Result<bool> {
    let Matrix { values, n_columns } = table.matrix;
    let are_unit = |values: &[T]| {
        dispatch!(exec.level, simd => {
            values.chunks_exact(n_columns).all(#[inline(always)] |row| unit_factor::<T>(sum::<T, _, true>(simd, row)) == Some(1.0))
        })
    };
    let tasks = values.chunks(table.rows_per_task() * n_columns);
    let every = || exec.map(values.len() * 4, tasks, |values| Ok(are_unit(values)));
    Ok(are_unit(&values[..n_columns]) && !every()?.contains(&false))
}

/// The power of two, if any, that brings a row of this squared length as near to length one as
/// rounding it anew would.
#[inline(always)]
fn unit_factor<T: Real>(square: f64) -> Option<f64> {
    // The bits of the nearest power of two.
    let bits = (square.to_bits() + (1 << 51)) >> 52;
    let power = f64::from_bits(bits << 52);
    let is_near = (square - power).abs() <= UNIT_SLACK * T::EPSILON * power;
    // Odd bits are even exponents. Squares of smaller values lose digits.
    (is_near && bits % 2 == 1 && (123..2000).contains(&bits)).then(|| power.sqrt().recip())
}

/// What brings a row to length one in one multiplication, if that is exact enough.
#[inline(always)]
fn direct_factor<T: Real>(square: f64) -> Option<f64> {
    // The squares of `f32` values are in range, and rounding to `f32` hides the factor's own error.
    let has_spare_digits = size_of::<T>() < size_of::<f64>() && square.is_normal();
    unit_factor::<T>(square).or(has_spare_digits.then(|| square.sqrt().recip()))
}

/// Writes one normalised row, or returns `false` if it has no direction or is not finite.
#[inline(always)]
fn normalise<T: Real, S: Simd>(
    simd: S,
    row: &[T],
    centred: bool,
    work: &mut [f64],
    target: &mut [T],
) -> bool {
    if !centred && let Some(factor) = direct_factor::<T>(sum::<T, S, true>(simd, row)) {
        target
            .iter_mut()
            .zip(row)
            .for_each(|(slot, value)| *slot = T::narrow(value.wide() * factor));
        return true;
    }
    // Halves cannot overflow when subtracted, and starting from the first value keeps the digits
    // of a row that is far from zero.
    let (factor, start) = if centred { (0.5, 0.5 * row[0].wide()) } else { (1.0, 0.0) };
    work.iter_mut().zip(row).for_each(|(slot, value)| *slot = factor * value.wide() - start);
    let largest = largest_magnitude(simd, work);
    if largest == 0.0 {
        return false;
    }
    // Dividing keeps squares in range, and makes multiples of one row exactly equal.
    work.iter_mut().for_each(|value| *value /= largest);
    if centred {
        let mean = sum::<_, S, false>(simd, work) / work.len() as f64;
        work.iter_mut().for_each(|value| *value -= mean);
    }
    let shrink = sum::<_, S, true>(simd, work).sqrt().recip();
    target.iter_mut().zip(&*work).for_each(|(slot, value)| *slot = T::narrow(value * shrink));
    shrink.is_finite()
}

/// Values go in runs of two vectors, because one would wait for each step.
const RUN: usize = 16;

#[inline(always)]
fn largest_magnitude<S: Simd>(simd: S, values: &[f64]) -> f64 {
    let ((runs, rest), mut largest) = (values.as_chunks::<RUN>(), [f64x8::splat(simd, 0.0); 2]);
    for run in runs {
        for (largest, values) in largest.iter_mut().zip(run.as_chunks::<8>().0) {
            *largest = largest.max(f64x8::from_slice(simd, values).abs());
        }
    }
    let start = if runs.is_empty() { 0.0 } else { largest[0].max(largest[1]).reduce_max() };
    rest.iter().fold(start, |most, value| greater(value.abs(), most))
}

/// The sum of the values or of their `SQUARES`.
#[inline(always)]
fn sum<T: Real, S: Simd, const SQUARES: bool>(simd: S, values: &[T]) -> f64 {
    let ((runs, rest), mut totals) = (values.as_chunks::<RUN>(), [f64x8::splat(simd, 0.0); 2]);
    for run in runs {
        for (half, total) in totals.iter_mut().enumerate() {
            let values = f64x8::from_fn(
                simd,
                #[inline(always)]
                |lane| run[8 * half + lane].wide(),
            );
            *total += if SQUARES { values * values } else { values };
        }
    }
    let start = if runs.is_empty() { 0.0 } else { (totals[0] + totals[1]).reduce_sum() };
    let rest = rest.iter().map(|value| value.wide());
    rest.fold(start, |total, value| total + if SQUARES { value * value } else { value })
}
