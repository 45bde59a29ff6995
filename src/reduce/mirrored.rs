//! Sums to the clusters of several partitions from each pair once, where cells are too small to pad.
//!
//! Sums along the rows of a tile would change their cluster within a vector. So a square of
//! distances is summed down its columns, and then so is its transpose.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use crate::matrix::blocks;
use crate::memory::{self, Aligned, CACHE_LINE, prefetch};
use crate::real::{Lanes, STRIP, load, padded, splat, store};
use crate::reduce::add::add_scaled;
use crate::reduce::tile::{WIDTH, sweep, width_of};
use crate::reduce::triangle::{Block, Schedule, SumTable};
use crate::source::Panel;
use crate::transpose::transpose;
use crate::weights::Weights;
use crate::{Exec, IGNORED, Objects, Real, Result, Source};

/// The side of a square of distances which, with its transpose, stays in the L2 cache.
pub(super) const SIDE: usize = WIDTH / 2;
/// The table is larger than the L2 cache, so its sums are asked for so many clusters early.
const AHEAD: usize = 4;
/// The most vectors in a strip.
const VECTORS: usize = STRIP / 2;

/// The sums from the rows in `order`, which is by cell. The weights must [fit in](Weights::fit_in) `T`.
pub(super) fn sums<'a, T: Real>(
    source: &dyn Source<T>,
    order: &[usize],
    clusters_of: &(dyn Fn(usize) -> &'a [usize] + Sync),
    n_clusters: usize,
    weights: &Weights,
    exec: &Exec,
) -> Result<SumTable> {
    let mut table = SumTable::new(order.len(), n_clusters)?;
    let bands = exec.map(order.len() * n_clusters * 64, order.chunks(SIDE), |rows| {
        Band::new(rows, clusters_of, weights)
    })?;
    let panel = source.panel(Objects::List(order), exec)?;
    let pass = Pass { panel: &*panel, order, bands: &bands, exec };
    Schedule { leaf: &|rows, columns| pass.leaf(rows, columns), cost: source.cost(), exec }
        .triangle(&mut table.blocks()?)?;
    Ok(table)
}

/// How up to [`SIDE`] rows add up to cells, and those to clusters.
struct Band<T> {
    weights: Vec<T>,
    /// The number of rows in each cell.
    sizes: Vec<usize>,
    /// Each cluster that is present, and its number of cells.
    clusters: Vec<(usize, usize)>,
    /// Those cells, cluster after cluster.
    cells: Vec<u8>,
}

impl<T: Real> Band<T> {
    fn new<'a>(
        rows: &[usize],
        clusters_of: &dyn Fn(usize) -> &'a [usize],
        weights: &Weights,
    ) -> Result<Self> {
        let cells: Vec<_> =
            rows.chunk_by(|&first, &second| clusters_of(first) == clusters_of(second)).collect();
        let mut pairs = memory::reserved(cells.len() * clusters_of(rows[0]).len())?;
        for (cell, rows) in cells.iter().enumerate() {
            let clusters = clusters_of(rows[0]).iter().filter(|&&cluster| cluster != IGNORED);
            pairs.extend(clusters.map(|&cluster| (cluster, cell as u8)));
        }
        pairs.sort_unstable();
        let runs = pairs.chunk_by(|first, second| first.0 == second.0);
        let mut clusters = memory::reserved(runs.clone().count())?;
        clusters.extend(runs.map(|run| (run[0].0, run.len())));
        Ok(Self {
            weights: memory::collect(rows.iter().map(|&row| T::narrow(weights.get(row))))?,
            sizes: memory::collect(cells.iter().map(|rows| rows.len()))?,
            clusters,
            cells: memory::collect(pairs.iter().map(|&(_, cell)| cell))?,
        })
    }

    /// Adds one strip of distances from these rows to `sums`, which has [`WIDTH`] for each cluster.
    /// A total stays in registers until it is complete.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "constant indices unroll into registers")]
    fn add<S: Simd>(
        &self,
        simd: S,
        distances: &[[T; STRIP]],
        to_cells: &mut [[T; STRIP]; SIDE],
        sums: &mut [f64],
    ) {
        let (lanes, zeros) = (Lanes::<T, S>::LEN, [splat(simd, T::ZERO); VECTORS]);
        let mut rows = distances.iter().zip(&self.weights);
        for (target, &size) in to_cells.iter_mut().zip(&self.sizes) {
            let mut totals = zeros;
            for (line, &weight) in rows.by_ref().take(size) {
                for vector in 0..STRIP / lanes {
                    totals[vector] = load(simd, line, vector * lanes)
                        .mul_add(splat(simd, weight), totals[vector]);
                }
            }
            for vector in 0..STRIP / lanes {
                store::<T, S>(totals[vector], target, vector * lanes);
            }
        }
        let mut rest = &self.cells[..];
        for (number, &(cluster, n_cells)) in self.clusters.iter().enumerate() {
            if let Some((later, _)) = self.clusters.get(number + AHEAD) {
                (0..STRIP)
                    .step_by(CACHE_LINE / 8)
                    .for_each(|lane| prefetch(sums, later * WIDTH + lane));
            }
            let (mut totals, mut line, cells) = (zeros, [T::ZERO; STRIP], &rest[..n_cells]);
            for &cell in cells {
                for vector in 0..STRIP / lanes {
                    totals[vector] +=
                        load(simd, &to_cells[usize::from(cell) % SIDE], vector * lanes);
                }
            }
            for vector in 0..STRIP / lanes {
                store::<T, S>(totals[vector], &mut line, vector * lanes);
            }
            add_scaled(&mut sums[cluster * WIDTH..][..STRIP], 1.0, &line);
            rest = &rest[n_cells..];
        }
    }
}

struct Pass<'a, T> {
    panel: &'a dyn Panel<T>,
    order: &'a [usize],
    bands: &'a [Band<T>],
    exec: &'a Exec<'a>,
}

impl<T: Real> Pass<'_, T> {
    fn leaf(&self, mut row_block: Option<&mut Block>, column_block: &mut Block) -> Result<()> {
        // The square is held as strips x rows, so that a strip of it fits the L1 cache.
        let mut buffer = Aligned::zeroed(SIDE * SIDE + 2 * SIDE * STRIP)?;
        let strips = buffer.as_chunks_mut::<STRIP>().0.as_chunks_mut::<SIDE>().0;
        let (mirrored, strips) = strips.split_at_mut(1);
        let (to_cells, square) = strips.split_at_mut(1);
        let (mirrored, to_cells) = (&mut mirrored[0], &mut to_cells[0]);
        let all_rows =
            row_block.as_ref().map_or(&column_block.positions, |rows| &rows.positions).clone();
        for columns in blocks(column_block.positions.clone(), SIDE) {
            let is_repeat = |rows: &Range<usize>| rows.start > columns.start;
            for rows in blocks(all_rows.clone(), SIDE).filter(|rows| !is_repeat(rows)) {
                self.fill(square, rows.clone(), columns.clone())?;
                for (strip, first) in square.iter().zip(columns.clone().step_by(STRIP)) {
                    self.add(&rows, strip, to_cells, &mut column_block.sums[first % WIDTH..]);
                }
                let sums =
                    row_block.as_deref_mut().map_or(&mut *column_block.sums, |rows| rows.sums);
                for first in rows.clone().step_by(STRIP).filter(|_| rows != columns) {
                    for (strip, target) in square.iter().zip(mirrored.chunks_mut(STRIP)) {
                        let lines: [&[T]; STRIP] =
                            std::array::from_fn(|row| &strip[first % SIDE + row][..]);
                        transpose(&lines, target.as_flattened_mut(), STRIP, 0, self.exec);
                    }
                    self.add(&columns, mirrored, to_cells, &mut sums[first % WIDTH..]);
                }
            }
        }
        Ok(())
    }

    fn fill(
        &self,
        square: &mut [[[T; STRIP]; SIDE]],
        rows: Range<usize>,
        columns: Range<usize>,
    ) -> Result<()> {
        blocks(columns, width_of(self.panel)).try_for_each(|part| {
            let strips = &mut square[part.start % SIDE / STRIP..][..padded(part.len()) / STRIP];
            sweep(self.panel, Objects::List(&self.order[rows.clone()]), part, self.exec, |tile| {
                for (row, values) in tile.rows() {
                    strips
                        .iter_mut()
                        .zip(values.as_chunks().0)
                        .for_each(|(strip, line)| strip[row] = *line);
                }
            })
        })
    }

    fn add(
        &self,
        rows: &Range<usize>,
        distances: &[[T; STRIP]],
        to_cells: &mut [[T; STRIP]; SIDE],
        sums: &mut [f64],
    ) {
        dispatch!(self.exec.level, simd => self.bands[rows.start / SIDE].add(simd, distances, to_cells, sums));
    }
}
