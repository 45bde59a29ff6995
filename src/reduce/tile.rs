//! Tiles of dissimilarities, and the sweep that produces them.

use std::cell::Cell;
use std::ops::Range;

use crate::matrix::blocks;
use crate::memory::Aligned;
use crate::real::{STRIP, padded};
use crate::source::{MAX_ROWS, Panel};
use crate::{Exec, Objects, Real, Result};

/// The values in a tile: 16 kB of `f64`, which leaves most of L1 to the panel.
const CAPACITY: usize = MAX_ROWS * STRIP;
/// The usual number of columns, which gives tiles of eight rows.
pub(crate) const WIDTH: usize = 256;
/// A third of a small L2 cache, which the rows need too.
const PANEL_BYTES: usize = 160 << 10;
/// Often enough to stop within milliseconds, and rarely enough to cost nothing.
const WORK_PER_CHECK: usize = 1 << 24;

thread_local! {
    /// Clearing a new tile for each sweep would take a tenth of k-means' time.
    static SPARE: Cell<Option<Aligned<f64>>> = const { Cell::new(None) };
}

/// Room for floats on the stack, starting on a cache line.
#[repr(align(64))]
pub(crate) struct Scratch<T, const LENGTH: usize>(pub [T; LENGTH]);

/// The dissimilarities from a few rows to a block of columns.
pub(crate) struct Tile<'a, T> {
    /// The position of the tile's first row among the rows of the sweep.
    pub first: usize,
    /// The length of a row, padding included.
    pub width: usize,
    pub values: &'a [T],
}

impl<'a, T> Tile<'a, T> {
    /// Each row, with its position among the rows of the sweep.
    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = (usize, &'a [T])> + use<'a, T> {
        (self.first..).zip(self.values.chunks_exact(self.width))
    }
}

/// The columns to sweep at a time: [`WIDTH`], or as many as stay in the L2 cache if rows are wide.
pub(crate) fn width_for<T>(cost: usize) -> usize {
    (1 << (PANEL_BYTES / (cost * size_of::<T>())).max(STRIP).ilog2()).min(WIDTH)
}

/// The same for a panel of any kind.
pub(crate) fn width_of<T>(panel: &dyn Panel<T>) -> usize {
    if panel.is_an_index() { WIDTH } else { width_for::<T>(panel.cost()) }
}

/// Hands `reduce` the tiles from `rows` to at most [`WIDTH`] `columns` of a panel, in row order.
pub(crate) fn sweep<T: Real>(
    panel: &dyn Panel<T>,
    rows: Objects,
    columns: Range<usize>,
    exec: &Exec,
    mut reduce: impl FnMut(Tile<T>),
) -> Result<()> {
    let width = padded(columns.len());
    // A power of two, so that the kernel's groups of four rows come out even.
    let height = 1 << (CAPACITY / width).ilog2();
    // A sweep inside `reduce` finds the spare taken, and makes its own.
    let mut spare = SPARE.take().map_or_else(|| Aligned::zeroed(CAPACITY), Ok)?;
    let scratch: &mut [T] = bytemuck::cast_slice_mut(&mut spare);
    let (work_per_tile, mut unchecked) = (CAPACITY * panel.cost(), 0);
    for positions in blocks(0..rows.len(), height) {
        unchecked += work_per_tile;
        if unchecked >= WORK_PER_CHECK {
            unchecked = 0;
            exec.check()?;
        }
        let values = &mut scratch[..positions.len() * width];
        panel.fill(rows.slice(positions.start..rows.len()), columns.clone(), values, exec);
        reduce(Tile { first: positions.start, width, values });
    }
    SPARE.set(Some(spare));
    Ok(())
}

/// Writes the dissimilarities from one object to the first `count` objects of a panel.
pub(crate) fn fill_row<T: Real>(
    panel: &dyn Panel<T>,
    object: usize,
    count: usize,
    row: &mut [T],
    exec: &Exec,
) {
    panel.fill(Objects::Span(object, object + 1), 0..count, row, exec);
}
