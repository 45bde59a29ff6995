//! Rows at length one, for the metrics of directions.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::formula::{Formula, Prepared};
use super::kernel::Unpacked;
use super::sqeuclidean::Squared;
use super::table::Table;
use crate::exec::SCALAR;
use crate::memory::CACHE_LINE;
use crate::real::{Lanes, greater, load, splat, store, vectors};
use crate::transpose::MAX_LANES;
use crate::{Exec, Matrix, Real, Result, Scale, memory};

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

/// The squared distances to rows that are normalised on the way, as [`normalised`] would.
pub(super) fn fill_normalised<T: Real>(mut job: Unpacked<T>, centred: bool, exec: &Exec) -> bool {
    let Matrix { values, n_columns } = job.others;
    if n_columns < MAX_LANES {
        return false;
    }
    let in_registers = !centred
        && dispatch!(exec.level, simd => job.fold_converted(simd, Squared, #[inline(always)] |rows| {
            let (mut squares, mut parts) = ([1.0; MAX_LANES], [[T::ZERO; MAX_LANES]; 2]);
            for (square, row) in squares.iter_mut().zip(rows.chunks_exact(n_columns)) {
                // Memory would idle during these sums, so they fetch half of the next rows.
                for position in (0..n_columns / 2).step_by(CACHE_LINE / size_of::<T>()) {
                    memory::prefetch(row, rows.len() + position);
                }
                *square = sum::<T, _, true>(simd, row);
            }
            let mut are_direct = true;
            for (lane, square) in squares.into_iter().enumerate() {
                let (factor, is_direct) = direct_factor::<T>(square);
                ([parts[0][lane], parts[1][lane]], are_direct) = (factor, are_direct & is_direct);
            }
            let factor = [load(simd, &parts[0], 0), load(simd, &parts[1], 0)];
            are_direct.then_some(#[inline(always)] move |values| times::<T, _>(values, factor))
        }));
    let table = Table { name: "Y", matrix: job.others };
    in_registers
        || normalised(table, centred, exec).is_ok_and(|rows| {
            let (others, coming) =
                (Matrix { values: &rows.values, n_columns }, &values[values.len()..]);
            Squared.fill_unpacked(Unpacked { others, coming, ..job }, exec)
        })
}

/// Embeddings mostly come normalised, and then need no copy.
fn have_length_one<T: Real>(table: Table<T>, exec: &Exec) -> Result<bool> {
    let Matrix { values, n_columns } = table.matrix;
    let are_unit = |values: &[T]| {
        dispatch!(exec.level, simd => {
            values.chunks_exact(n_columns).all(#[inline(always)] |row| near_power::<T>(sum::<T, _, true>(simd, row)) == (1.0, true))
        })
    };
    let tasks = values.chunks(table.rows_per_task() * n_columns);
    let every = || exec.map(values.len() * 4, tasks, |values| Ok(are_unit(values)));
    Ok(are_unit(&values[..n_columns]) && !every()?.contains(&false))
}

/// The power of two nearest to a row's squared length, and whether dividing by its root is exact and
/// brings the row as near to length one as rounding it anew would.
#[inline(always)]
fn near_power<T: Real>(square: f64) -> (f64, bool) {
    let bits = square.to_bits().wrapping_add(1 << 51) >> 52;
    let power = f64::from_bits(bits << 52);
    // Odd bits are even exponents.
    (power, ((square - power).abs() <= UNIT_SLACK * T::EPSILON * power) & (bits % 2 == 1))
}

/// What brings a row to length one in one multiplication, as a value and its rounding error, and
/// whether that is exact enough.
#[inline(always)]
fn direct_factor<T: Real>(square: f64) -> ([T; 2], bool) {
    let (power, is_near) = near_power::<T>(square);
    let factor = if is_near { power } else { square }.sqrt().recip();
    // Rounding to `f32` hides the factor's own error. Beyond these lengths, squares or that error
    // leave the range in which they have all digits.
    let has_spare_digits = size_of::<T>() < size_of::<f64>();
    let most = Scale(T::MAX_EXPONENT * 7 / 8).apply(1.0);
    let is_direct = (is_near | has_spare_digits) & (square < most) & (square > most.recip());
    ([T::narrow(factor), T::narrow(factor - T::narrow(factor).wide())], is_direct)
}

/// The products with a factor in two parts, rounded once, so that multiples of a row become equal.
#[inline(always)]
fn times<T: Real, S: Simd>(values: Lanes<T, S>, [high, low]: [Lanes<T, S>; 2]) -> Lanes<T, S> {
    values.mul_add_precise(high, values * low)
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
    if !centred && let ([high, low], true) = direct_factor::<T>(sum::<T, S, true>(simd, row)) {
        let (lanes, factor) = (Lanes::<T, S>::LEN, [splat(simd, high), splat(simd, low)]);
        if let Some(last) = row.len().checked_sub(lanes) {
            for start in vectors::<T, S>(simd, row.len() - 1) {
                store::<T, S>(times::<T, S>(load(simd, row, start), factor), target, start);
            }
            store::<T, S>(times::<T, S>(load(simd, row, last), factor), target, last);
        } else {
            for (slot, &value) in target.iter_mut().zip(row) {
                *slot = times::<T, S>(splat(simd, value), factor)[0];
            }
        }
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
