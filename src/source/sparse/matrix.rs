//! Borrowed tables in compressed sparse row form.

use crate::{Error, Matrix, Real, Result, error::ensure};

const RISING_STARTS: &str =
    "the starts of the sparse rows must rise from 0 to the number of stored values";

/// A borrowed table in SciPy's CSR form, with at least one row and one column.
#[derive(Debug, Clone, Copy)]
pub struct SparseMatrix<'a, T> {
    /// Where each row starts and each value's column, or `None` if every cell is stored.
    structure: Option<(&'a [usize], &'a [usize])>,
    values: &'a [T],
    pub(crate) n_columns: usize,
}

impl<'a, T> From<Matrix<'a, T>> for SparseMatrix<'a, T> {
    fn from(matrix: Matrix<'a, T>) -> Self {
        Self { structure: None, values: matrix.values, n_columns: matrix.n_columns }
    }
}

impl<'a, T: Real> SparseMatrix<'a, T> {
    /// Row `r` has the `columns` and `values` from `starts[r]` up to `starts[r + 1]`.
    /// Its columns must rise. Zeros may be stored.
    pub fn new(
        starts: &'a [usize],
        columns: &'a [usize],
        values: &'a [T],
        n_columns: usize,
    ) -> Result<Self> {
        ensure!(n_columns > 0, "the data has no columns");
        ensure!(starts.len() > 1, "the data has no rows");
        ensure!(columns.len() == values.len(), "{RISING_STARTS}");
        check_structure(starts, columns, n_columns)?;
        Ok(Self { structure: Some((starts, columns)), values, n_columns })
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.structure.map_or(self.values.len() / self.n_columns, |(starts, _)| starts.len() - 1)
    }

    /// The table that this was made from, if every cell is stored.
    pub(crate) fn as_dense(&self) -> Option<Matrix<'a, T>> {
        self.structure
            .is_none()
            .then_some(Matrix { values: self.values, n_columns: self.n_columns })
    }

    pub(super) fn n_stored(&self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    pub(super) fn stored(&self, row: usize) -> &'a [T] {
        match self.structure {
            Some((starts, _)) => &self.values[starts[row]..starts[row + 1]],
            None => &self.values[row * self.n_columns..][..self.n_columns],
        }
    }

    /// The columns and values of a row's cells that are not zero.
    #[inline(always)]
    pub(crate) fn cells(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + use<'a, T> {
        let columns = self.structure.map(|(starts, columns)| &columns[starts[row]..]);
        let cells = self.stored(row).iter().enumerate().filter(|&(_, &value)| value != T::ZERO);
        cells.map(move |(position, value)| {
            (columns.map_or(position, |columns| columns[position]), value.wide())
        })
    }

    /// The row, column and value of the first cell that is `wanted`.
    pub(super) fn find(&self, wanted: impl Fn(f64) -> bool) -> Option<(usize, usize, f64)> {
        (0..self.n_rows()).find_map(|row| {
            self.cells(row).find(|cell| wanted(cell.1)).map(|(column, value)| (row, column, value))
        })
    }

    pub(super) fn check_finite(&self, table: &'static str) -> Result<()> {
        self.find(|value| !value.is_finite()).map_or(Ok(()), |(row, column, value)| {
            Err(Error::NotFinite { table, row, column, value })
        })
    }
}

pub(crate) fn check_structure(starts: &[usize], columns: &[usize], n_columns: usize) -> Result<()> {
    let ends = (starts.first(), starts.last());
    ensure!(ends == (Some(&0), Some(&columns.len())) && starts.is_sorted(), "{RISING_STARTS}");
    for (row, bounds) in starts.windows(2).enumerate() {
        let columns = &columns[bounds[0]..bounds[1]];
        ensure!(
            columns.is_sorted_by(|left, right| left < right)
                && columns.last().is_none_or(|&last| last < n_columns),
            "the columns of the sparse row {row} must rise, and stay below {n_columns}"
        );
    }
    Ok(())
}
