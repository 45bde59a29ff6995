//! A table in the layout that EM reads: blocks of rows, each stored column by column.

use std::ops::Range;

use crate::exec::SCALAR;
use crate::matrix::blocks;
use crate::memory::Aligned;
use crate::real::{STRIP, padded};
use crate::weights::Weights;
use crate::{Exec, Result};

/// The rows of a block. Sums across the lanes of a vector are rare at this length, and an odd
/// number of strips keeps the columns from competing for the same lines of the cache.
pub(super) const BLOCK: usize = 7 * STRIP;
/// A large pass over the rows is split into at least so many tasks, enough for as many cores.
pub(super) const TASKS: usize = 64;

/// Weighted rows in double precision.
pub(super) struct Blocks {
    /// For each block, its weights and then its columns.
    values: Aligned<f64>,
    pub n_rows: usize,
    pub n_columns: usize,
}

/// Up to [`BLOCK`] rows. Rows of zeros with the weight 0 fill up its last strip.
pub(super) struct Block<'a> {
    pub rows: Range<usize>,
    pub weights: &'a [f64],
    /// One column after the other, each as long as `weights`.
    pub columns: &'a [f64],
}

impl Blocks {
    /// `fill(column, rows, target)` writes some rows of one column.
    pub fn new(
        n_rows: usize,
        n_columns: usize,
        weights: &Weights,
        fill: impl Fn(usize, Range<usize>, &mut [f64]) + Sync,
        exec: &Exec,
    ) -> Result<Self> {
        let mut values = Aligned::zeroed(padded(n_rows) * (n_columns + 1))?;
        let tasks = blocks(0..n_rows, BLOCK).zip(values.chunks_mut(BLOCK * (n_columns + 1)));
        exec.for_each(n_rows * n_columns * SCALAR, tasks, |(rows, block)| {
            let (first, columns) = block.split_at_mut(padded(rows.len()));
            first.iter_mut().zip(rows.clone()).for_each(|(slot, row)| *slot = weights.get(row));
            for (column, target) in columns.chunks_exact_mut(first.len()).enumerate() {
                fill(column, rows.clone(), &mut target[..rows.len()]);
            }
            Ok(())
        })?;
        Ok(Self { values, n_rows, n_columns })
    }

    pub fn n_blocks(&self) -> usize {
        self.n_rows.div_ceil(BLOCK)
    }

    pub fn block(&self, number: usize) -> Block<'_> {
        let rows = number * BLOCK..self.n_rows.min((number + 1) * BLOCK);
        let (length, lines) = (padded(rows.len()), self.n_columns + 1);
        let (weights, columns) =
            self.values[rows.start * lines..][..length * lines].split_at(length);
        Block { rows, weights, columns }
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.block(row / BLOCK).weights[row % BLOCK]
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = f64> {
        let block = self.block(row / BLOCK);
        block.columns[row % BLOCK..].iter().step_by(block.weights.len()).copied()
    }
}
