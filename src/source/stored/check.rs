//! Checks that a matrix holds dissimilarities, at close to the speed at which it can be read.

use std::ops::Range;
use std::sync::OnceLock;

use fearless_simd::{dispatch, prelude::*};

use super::matrix::{Layout, Stored};
use super::rounding::{around_zero, tolerance};
use crate::matrix::blocks;
use crate::memory::prefetch;
use crate::real::{Lanes, greater, load, splat};
use crate::transpose::{MAX_LANES, transposed};
use crate::{Error, Exec, Matrix, Real, Result, Scale, error::ensure, memory};

/// The side of the squares in which a matrix is compared with its transpose.
pub(crate) const SIDE: usize = 128;

impl<'a, T: Real> Stored<'a, T> {
    /// A full symmetric matrix.
    pub fn square(matrix: Matrix<'a, T>, exec: &Exec) -> Result<Self> {
        let (n_rows, n_columns) = (matrix.n_rows(), matrix.n_columns);
        ensure!(
            n_rows == n_columns,
            "a precomputed matrix must be square, got {n_rows} x {n_columns}"
        );
        Self::checked(matrix.values, n_rows, false, exec)
    }

    /// The entries above the diagonal, row by row, as SciPy's `pdist` gives them.
    pub fn condensed(values: &'a [T], exec: &Exec) -> Result<Self> {
        let n_objects = (2 * values.len()).isqrt() + 1;
        ensure!(!values.is_empty(), "the data has no rows");
        ensure!(
            n_objects * (n_objects - 1) == 2 * values.len(),
            "a condensed matrix has n(n - 1)/2 entries for some n, and {} is no such number",
            values.len()
        );
        Self::checked(values, n_objects, true, exec)
    }

    fn checked(values: &'a [T], n_objects: usize, condensed: bool, exec: &Exec) -> Result<Self> {
        let stored = Self { values, layout: Layout { n_objects, condensed, unit: Scale(0) } };
        let bands =
            blocks(0..n_objects, SIDE).map(|rows| Part { columns: rows.start..n_objects, rows });
        let reading =
            read_squares(&stored, &memory::collect(bands)?, exec, |_| Ok(()), |(), _, _| {})?;
        Ok(stored.with_largest(reading.largest))
    }
}

/// The share of the upper triangle that one task reads. Both ranges start at a multiple of [`SIDE`].
pub(crate) struct Part {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

/// What reading a sound matrix found.
pub(crate) struct Reading<A> {
    pub largest: f64,
    /// Whether no entry needs mending: none is negative, and the diagonal is zero.
    pub plain: bool,
    pub states: Vec<A>,
}

/// Checks every square of a matrix, and calls `visit(state of the part, rows, columns)` for each
/// while it is in the cache. The error names a fault.
pub(crate) fn read_squares<T: Real, A: Send>(
    stored: &Stored<T>,
    parts: &[Part],
    exec: &Exec,
    start: impl Fn(&Part) -> Result<A> + Sync,
    visit: impl Fn(&mut A, Range<usize>, Range<usize>) + Sync,
) -> Result<Reading<A>> {
    let (count, floor) = (stored.layout.n_objects, OnceLock::new());
    let read = |part: &Part| {
        let (mut largest, mut plain, mut state) = (0.0_f64, true, start(part)?);
        for rows in blocks(part.rows.clone(), SIDE) {
            exec.check()?;
            for columns in blocks(rows.start.max(part.columns.start)..part.columns.end, SIDE) {
                let square = Square { stored, rows: rows.clone(), columns: columns.clone() };
                let quick = dispatch!(exec.level, simd => square.scan(simd));
                let careful = || square.judge(*floor.get_or_init(|| around_zero(stored.values)));
                (largest, plain) =
                    (largest.max(quick.map_or_else(careful, Ok)?), plain && quick.is_some());
                if rows != columns {
                    visit(&mut state, columns.clone(), rows.clone());
                }
                visit(&mut state, rows.clone(), columns);
            }
        }
        Ok((largest, plain, state))
    };
    // Faults are kept as values, so that the same one is named on any number of threads.
    let tasks: Vec<Result<_>> = exec.map(count * count * 8, parts.iter(), |part| Ok(read(part)))?;
    let mut reading = Reading { largest: 0.0, plain: true, states: Vec::new() };
    for task in tasks {
        let (largest, plain, state) = task?;
        (reading.largest, reading.plain) = (reading.largest.max(largest), reading.plain && plain);
        reading.states.push(state);
    }
    Ok(reading)
}

/// A square on or above the diagonal, and its mirror image.
struct Square<'a, T> {
    stored: &'a Stored<'a, T>,
    rows: Range<usize>,
    columns: Range<usize>,
}

impl<T: Real> Square<'_, T> {
    /// The largest entry, if the square is plainly sound.
    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S) -> Option<f64> {
        let (values, count, lanes) =
            (self.stored.values, self.stored.layout.n_objects, Lanes::<T, S>::LEN);
        if self.stored.layout.condensed {
            return self.scan_condensed();
        }
        let on_diagonal = self.rows == self.columns;
        if count < lanes
            || (on_diagonal && self.rows.clone().any(|row| values[row * count + row] != T::ZERO))
        {
            return None;
        }
        let (zero, tolerance) = (splat(simd, T::ZERO), splat(simd, T::narrow(tolerance::<T>())));
        let (mut largest, mut sound) = (zero, zero.simd_eq(zero));
        // At the edge, the last vectors overlap those before.
        for row in self.rows.clone().step_by(lanes).map(|row| row.min(count - lanes)) {
            for column in
                self.columns.clone().step_by(lanes).map(|column| column.min(count - lanes))
            {
                // The next mirror image is fetched along its rows, which memory serves best.
                let ahead =
                    (row + self.columns.end - self.rows.start) * count + column + self.rows.start
                        - self.columns.start;
                let mut mirror = [zero; MAX_LANES];
                for (lane, mirror) in mirror[..lanes].iter_mut().enumerate() {
                    *mirror = load(simd, values, (column + lane) * count + row);
                    prefetch(values, ahead + lane * count);
                }
                for (lane, &mirror) in transposed::<T, S>(mirror)[..lanes].iter().enumerate() {
                    let entry = load(simd, values, (row + lane) * count + column);
                    prefetch(values, (row + lane) * count + column + SIDE);
                    // False for NaN, for infinity and for negative entries too.
                    sound &= (entry - mirror).abs().simd_le(entry.min(mirror) * tolerance);
                    largest = largest.max(entry);
                }
            }
        }
        sound.all_true().then(|| largest.reduce_max().wide())
    }

    #[inline(always)]
    fn scan_condensed(&self) -> Option<f64> {
        // There is no mirror image, so the first square reads the whole band, in order.
        if self.rows != self.columns {
            return Some(0.0);
        }
        let start =
            |row| self.stored.offset(row, row + 1).unwrap_or(0).min(self.stored.values.len());
        let band = &self.stored.values
            [start(self.rows.start)..start(self.rows.end.min(self.stored.layout.n_objects - 1))];
        // As unsigned integers, negative values and NaN lie above infinity.
        let largest = band.iter().fold(0, |most, entry| entry.wide().to_bits().max(most));
        (largest < f64::INFINITY.to_bits()).then(|| f64::from_bits(largest))
    }

    /// Tells rounding from real faults, and returns the largest entry.
    fn judge(&self, floor: f64) -> Result<f64> {
        let mut largest = 0.0;
        let end = if self.stored.layout.condensed {
            self.stored.layout.n_objects
        } else {
            self.columns.end
        };
        for (row, column) in self
            .rows
            .clone()
            .flat_map(|row| (self.columns.start..end).map(move |column| (row, column)))
        {
            let (entry, mirror) =
                (self.stored.entry(row, column).wide(), self.stored.entry(column, row).wide());
            for (row, column, value) in [(row, column, entry), (column, row, mirror)] {
                if !value.is_finite() {
                    return Err(Error::NotFinite { table: "X", row, column, value });
                }
                ensure!(
                    value >= -floor,
                    "the dissimilarity at row {row}, column {column} is negative: {value:?}"
                );
            }
            ensure!(
                row != column || entry <= floor,
                "the precomputed matrix has {entry:?} on its diagonal at row {row}; it must be zero"
            );
            ensure!(
                (entry - mirror).abs() <= floor + tolerance::<T>() * greater(entry, mirror),
                "the precomputed matrix is not symmetric: it has {entry:?} at row {row}, column {column} \
                 but {mirror:?} at row {column}, column {row}; both triangles must be filled"
            );
            largest = greater(entry, largest);
        }
        Ok(largest)
    }
}
