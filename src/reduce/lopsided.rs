//! Distances between a few rows and many, in one reading of the many.
//!
//! Reading those takes longer than the arithmetic does. So they are checked, prepared and compared
//! a block at a time, while the block is in the cache. The values are those of any other matrix.

use std::ops::Range;

use super::pairwise::copy_scaled;
use super::tile::{WIDTH, sweep};
use crate::matrix::blocks;
use crate::metric::bytes::ByteMetric;
use crate::metric::formula::{Geometry, Prepared, Shared, Unit};
use crate::metric::kernel::{Packed, Unpacked};
use crate::metric::table::Table;
use crate::real::{STRIP, greater, padded};
use crate::source::{PointPanel, check_resolved};
use crate::transpose::MAX_LANES;
use crate::{
    Error, Exec, Matrix, Objects, Points, Real, Result, Scale, Source, error::ensure, memory,
};

/// A block, its prepared form and its panel together stay in the L2 cache.
const BLOCK_BYTES: usize = 64 << 10;
/// A task's first rows are not fetched ahead, so tasks are long, as far as that leaves so many.
const BLOCKS_PER_TASK: Range<usize> = 4..32;
const LEAST_TASKS: usize = 64;
/// More rows than this are shared out among threads themselves.
const FEW_ROWS: usize = 256;
/// More columns than this fill most of a strip's lanes.
const FEW_COLUMNS: usize = STRIP / 2;
/// The other side must be so many times as long.
const LEAST_RATIO: usize = STRIP;

/// How a metric reads rows whose cells are of the type `U`.
pub(crate) trait Reader<U, T: Real>: Sync {
    fn formula(&self) -> &Shared<T>;

    /// Checks and converts rows.
    fn prepare<'a>(&self, table: Table<'a, U>, exec: &Exec) -> Result<Prepared<'a, T>>;

    /// Does the job if it has a way to.
    fn fill_unpacked(&self, job: Unpacked<T, U>, exec: &Exec) -> bool;
}

impl<T: Real> Reader<T, T> for Shared<T> {
    fn formula(&self) -> &Self {
        self
    }

    fn prepare<'a>(&self, table: Table<'a, T>, exec: &Exec) -> Result<Prepared<'a, T>> {
        (**self).prepare(table, exec)
    }

    fn fill_unpacked(&self, job: Unpacked<T>, exec: &Exec) -> bool {
        (**self).fill_unpacked(job, exec)
    }
}

impl Reader<u8, f64> for ByteMetric {
    fn formula(&self) -> &Shared<f64> {
        &self.formula
    }

    fn prepare<'a>(&self, table: Table<'a, u8>, exec: &Exec) -> Result<Prepared<'a, f64>> {
        self.prepare(table, exec)
    }

    fn fill_unpacked(&self, job: Unpacked<f64, u8>, exec: &Exec) -> bool {
        self.fill_unpacked(job, exec)
    }
}

/// Writes the distances from the rows of `x` to those of `y` into the row-major `matrix`. Returns
/// `false` if neither table is short, or if they need more care: a fault is named, and extreme
/// values are dealt with, by a source of all rows.
pub(crate) fn fill_lopsided<U: Copy + Sync, T: Real>(
    [x, y]: [Matrix<U>; 2],
    reader: &dyn Reader<U, T>,
    matrix: &mut [T],
    exec: &Exec,
) -> Result<bool> {
    let (n_rows, n_columns) = (x.n_rows(), y.n_rows());
    let fits = Some(matrix.len()) == n_rows.checked_mul(n_columns);
    ensure!(fits, "the result needs {n_rows} x {n_columns} values");
    let few_are_rows = n_rows <= n_columns;
    let (few, many, most) = if few_are_rows { (x, y, FEW_ROWS) } else { (y, x, FEW_COLUMNS) };
    if few.n_rows() > most || many.n_rows() < LEAST_RATIO * few.n_rows() {
        return Ok(false);
    }
    let filled = reader.prepare(Table { name: "X", matrix: few }, exec).and_then(|few| {
        let few = &Points::derived(few.values, few.n_features, reader.formula().clone());
        Pass { few, many, reader, few_are_rows, exec }.fill(matrix)
    });
    match filled {
        Err(Error::Cancelled | Error::OutOfMemory(_)) | Ok(_) => filled,
        Err(_) => Ok(false),
    }
}

struct Pass<'a, U, T: Real> {
    few: &'a Points<'a, T>,
    many: Matrix<'a, U>,
    reader: &'a dyn Reader<U, T>,
    few_are_rows: bool,
    exec: &'a Exec<'a>,
}

impl<U: Copy + Sync, T: Real> Pass<'_, U, T> {
    fn fill(&self, matrix: &mut [T]) -> Result<bool> {
        let (n_few, n_many) = (self.few.n_objects(), self.many.n_rows());
        let block = padded(BLOCK_BYTES.div_ceil(self.many.n_columns * size_of::<U>())).min(WIDTH);
        let n_blocks = n_many / (LEAST_TASKS * block);
        let length = n_blocks.clamp(BLOCKS_PER_TASK.start, BLOCKS_PER_TASK.end) * block;
        // A task owns a run of each row of the result, or a run of whole rows.
        let (line, run) =
            if self.few_are_rows { (n_many, length) } else { (matrix.len(), length * n_few) };
        let mut lines = memory::collect(matrix.chunks_mut(line).map(|line| line.chunks_mut(run)))?;
        let tasks = blocks(0..n_many, length)
            .map(|rows| (rows, lines.iter_mut().flat_map(Iterator::next).collect::<Vec<_>>()));
        let work = n_many * (n_few * (self.few.cost() + 16) + 8 * self.many.n_columns);
        let largest = self.exec.map(work, tasks, |(rows, mut runs)| {
            for part in blocks(rows.clone(), block) {
                self.fill_block(part.clone(), part.start - rows.start, &mut runs)?;
            }
            runs.iter().try_fold(0.0, |most, run| Ok(greater(self.largest(run)?, most)))
        })?;
        self.is_in_range(largest.into_iter().fold(0.0, greater))
    }

    /// Writes the distances of some `rows` of the many, from position `first` of a task's `runs` on.
    fn fill_block(&self, rows: Range<usize>, first: usize, runs: &mut [&mut [T]]) -> Result<()> {
        let (few, exec, count, n_few) = (self.few, self.exec, rows.len(), self.few.n_objects());
        let (table, unit, mut found) = (self.table(rows.clone()), few.unit(), [T::ZERO; WIDTH]);
        let coming = &table.matrix.values[MAX_LANES.min(count) * self.many.n_columns..];
        let job = Unpacked { row: few.row(0), others: table.matrix, coming, distances: &mut found };
        if n_few == 1 && self.reader.fill_unpacked(job, exec) {
            copy_scaled(&found[..count], unit, &mut runs[0][first..][..count], exec);
            return Ok(());
        }
        let block = self.reader.prepare(table, exec)?;
        let (others, n_features) = (&*block.values, block.n_features);
        // A sum is NaN if any term is, but a maximum need not be.
        if self.needs_unit() && !few.is_straight() && few.geometry() != Geometry::Manhattan {
            Table { name: "X", matrix: Matrix::new(others, n_features)? }.check_finite(exec)?;
        }
        let point = |row| &others[row * n_features..];
        let panel = PointPanel { rows: few, packed: Packed::new(count, n_features, point, exec)? };
        sweep(&panel, Objects::all(n_few), 0..count, exec, |tile| {
            for (row, values) in tile.rows() {
                if self.few_are_rows || n_few == 1 {
                    copy_scaled(&values[..count], unit, &mut runs[row][first..][..count], exec);
                    continue;
                }
                copy_scaled(&values[..count], unit, &mut found[..count], exec);
                let targets = runs[0][first * n_few..].chunks_exact_mut(n_few);
                targets.zip(&found[..count]).for_each(|(target, &value)| target[row] = value);
            }
        })
    }

    /// Those of `rows` that the many have.
    fn table(&self, rows: Range<usize>) -> Table<'_, U> {
        let Matrix { values, n_columns } = self.many;
        let values = &values[rows.start * n_columns..values.len().min(rows.end * n_columns)];
        Table { name: "Y", matrix: Matrix { values, n_columns } }
    }

    fn needs_unit(&self) -> bool {
        matches!(self.few.formula.unit(), Unit::Power(_))
    }

    /// Where it matters, the largest of some distances. One that is not finite is an error.
    fn largest(&self, distances: &[T]) -> Result<f64> {
        let table = Table { name: "X", matrix: Matrix::new(distances, 1)? };
        if self.needs_unit() { table.spread_around(&[T::ZERO], self.exec) } else { Ok(0.0) }
    }

    /// Whether no square can have overflowed or vanished, judging by the `largest` distance.
    fn is_in_range(&self, largest: f64) -> Result<bool> {
        let Unit::Power(power) = self.few.formula.unit() else { return Ok(true) };
        let (few, some) =
            (&self.few.tables[0], self.reader.prepare(self.table(0..STRIP), self.exec)?.values);
        let [few, some] = [few, &some].map(|values| Table {
            name: "X",
            matrix: Matrix { values, n_columns: self.few.n_features },
        });
        few.check_finite(self.exec)?;
        check_resolved(&[few, some], &*self.few.formula, Scale(0))?;
        let spread = largest.powf(f64::from(power).recip());
        Ok(spread > 0.0 && Scale::safe_for::<T>(spread) == Scale(0))
    }
}
