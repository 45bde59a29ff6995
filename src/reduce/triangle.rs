//! A table of sums for each object, and a schedule that fills it from each pair once.
//!
//! Objects are cut into blocks. The tile of two blocks adds to the sums of both, so a task needs
//! both to itself. Halving the triangle of pairs again and again gives tasks that share no block,
//! with no locks, and in an order that does not depend on the threads.

use std::ops::Range;

use crate::matrix::blocks;
use crate::memory;
use crate::reduce::tile::WIDTH;
use crate::runtime::pages::Pages;
use crate::{Exec, Objects, Result};

/// A table's limit, 256 MB. Past it the sums are computed block by block, each pair twice.
pub(crate) const MAX_ENTRIES: usize = 1 << 25;

/// For each of `count` positions, its sums to each cluster.
pub(crate) struct SumTable {
    /// Blocks x clusters x [`WIDTH`].
    sums: Pages<f64>,
    count: usize,
    pub n_clusters: usize,
}

/// Up to [`WIDTH`] positions, and their sums as clusters x [`WIDTH`].
pub(super) struct Block<'a> {
    pub positions: Range<usize>,
    pub sums: &'a mut [f64],
}

impl SumTable {
    pub fn new(count: usize, n_clusters: usize) -> Result<Self> {
        let sums = Pages::zeroed(count.next_multiple_of(WIDTH) * n_clusters)?;
        Ok(Self { sums, count, n_clusters })
    }

    pub(super) fn blocks(&mut self) -> Result<Vec<Block<'_>>> {
        let parts = blocks(0..self.count, WIDTH).zip(self.sums.chunks_mut(self.n_clusters * WIDTH));
        memory::collect(parts.map(|(positions, sums)| Block { positions, sums }))
    }

    /// The first `count` sums of a table of one cluster.
    pub fn first(&self, count: usize) -> Result<Vec<f64>> {
        memory::collect(self.sums[..count].iter().copied())
    }

    /// Calls `visit(cluster, sums)` for each cluster in turn, with one sum for each of at most
    /// [`WIDTH`] `queries`, whose places in the table are in `positions`.
    pub fn visit(
        &self,
        positions: &[usize],
        queries: Objects,
        visit: &mut dyn FnMut(usize, &[f64]),
    ) {
        let (mut starts, mut sums) = ([0; WIDTH], [0.0; WIDTH]);
        for (start, position) in starts.iter_mut().zip(queries.iter().map(|row| positions[row])) {
            *start = position / WIDTH * self.n_clusters * WIDTH + position % WIDTH;
        }
        for cluster in 0..self.n_clusters {
            let (table, sums) = (&self.sums[cluster * WIDTH..], &mut sums[..queries.len()]);
            sums.iter_mut().zip(&starts).for_each(|(sum, &start)| *sum = table[start]);
            visit(cluster, sums);
        }
    }
}

/// Adds the pairs of two blocks to the sums of both; without a first, those within the second.
type Leaf<'a, B> = dyn Fn(Option<&mut B>, &mut B) -> Result<()> + Sync + 'a;

pub(super) struct Schedule<'a, B> {
    pub leaf: &'a Leaf<'a, B>,
    /// The work of one pair of objects.
    pub cost: usize,
    pub exec: &'a Exec<'a>,
}

impl<B: Send> Schedule<'_, B> {
    fn work(&self, n_rows: usize, n_columns: usize) -> usize {
        (n_rows * n_columns).saturating_mul(WIDTH * WIDTH * self.cost)
    }

    /// All pairs within `blocks`.
    pub fn triangle(&self, blocks: &mut [B]) -> Result<()> {
        if blocks.len() < 2 {
            return blocks.iter_mut().try_for_each(|block| (self.leaf)(None, block));
        }
        let (left, right) = blocks.split_at_mut(blocks.len() / 2);
        let work = self.work(left.len(), right.len());
        self.exec.enter(work.saturating_mul(2), || {
            self.exec.join(work, || self.triangle(left), || self.triangle(right))?;
            self.rectangle(left, right)
        })
    }

    /// All pairs between `rows` and `columns`.
    pub fn rectangle(&self, rows: &mut [B], columns: &mut [B]) -> Result<()> {
        if rows.len() < 2 || columns.len() < 2 {
            for row in rows {
                for column in &mut *columns {
                    self.exec.check()?;
                    (self.leaf)(Some(row), column)?;
                }
            }
            return Ok(());
        }
        let work = self.work(rows.len(), columns.len());
        let (top, bottom) = rows.split_at_mut(rows.len() / 2);
        let (left, right) = columns.split_at_mut(columns.len() / 2);
        self.exec.enter(work, || {
            self.exec.join(
                work / 2,
                || self.rectangle(top, left),
                || self.rectangle(bottom, right),
            )?;
            self.exec.join(work / 2, || self.rectangle(top, right), || self.rectangle(bottom, left))
        })
    }
}
