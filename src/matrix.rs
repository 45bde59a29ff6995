//! Borrowed tables, and selections of their rows.

use std::ops::Range;

use crate::{Result, error::ensure};

/// A borrowed row-major table with at least one row and one column.
#[derive(Debug, Clone, Copy)]
pub struct Matrix<'a, T> {
    pub(crate) values: &'a [T],
    pub(crate) n_columns: usize,
}

impl<'a, T> Matrix<'a, T> {
    /// Views `values` as rows of `n_columns` each.
    pub fn new(values: &'a [T], n_columns: usize) -> Result<Self> {
        ensure!(n_columns > 0, "the data has no columns");
        ensure!(!values.is_empty(), "the data has no rows");
        ensure!(
            values.len().is_multiple_of(n_columns),
            "{} values do not fill rows of {n_columns} columns",
            values.len()
        );
        Ok(Self { values, n_columns })
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.values.len() / self.n_columns
    }
}

/// Some objects of a source, by number.
#[derive(Debug, Clone, Copy)]
pub enum Objects<'a> {
    /// The numbers from the first up to, but without, the second.
    Span(usize, usize),
    /// These numbers, in this order.
    List(&'a [usize]),
}

impl<'a> Objects<'a> {
    pub(crate) fn all(count: usize) -> Self {
        Self::Span(0, count)
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Span(start, end) => end - start,
            Self::List(list) => list.len(),
        }
    }

    #[inline(always)]
    pub(crate) fn get(self, position: usize) -> usize {
        match self {
            Self::Span(start, _) => start + position,
            Self::List(list) => list[position],
        }
    }

    pub(crate) fn slice(self, positions: Range<usize>) -> Self {
        match self {
            Self::Span(start, _) => Self::Span(start + positions.start, start + positions.end),
            Self::List(list) => Self::List(&list[positions]),
        }
    }

    #[inline(always)]
    pub(crate) fn iter(self) -> impl ExactSizeIterator<Item = usize> + use<'a> {
        (0..self.len()).map(move |position| self.get(position))
    }

    /// Consecutive pieces of `size` objects.
    pub(crate) fn chunks(self, size: usize) -> impl ExactSizeIterator<Item = Self> + use<'a> {
        blocks(0..self.len(), size).map(move |positions| self.slice(positions))
    }

    /// Checks that every number is below `count`.
    pub(crate) fn within(self, count: usize) -> Result<Self> {
        let end = match self {
            Self::Span(start, end) => {
                ensure!(start <= end, "the span of rows from {start} to {end} is reversed");
                end
            }
            Self::List(list) => list.iter().max().map_or(0, |last| last.saturating_add(1)),
        };
        ensure!(end <= count, "row {} is out of range: the data has {count} rows", end - 1);
        Ok(self)
    }
}

/// Cuts a range into pieces of `size`. Callers never derive `size` from the thread count, so
/// that sums are grouped, and hence rounded, alike on any number of threads.
pub(crate) fn blocks(
    range: Range<usize>,
    size: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(size).map(move |start| start..end.min(start + size))
}
