//! Sums to clusters from each pair once: a tile adds down its columns and along its rows.
//!
//! Objects are sorted by cluster, and the weights must [fit in](Weights::fit_in) `T`.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use crate::matrix::blocks;
use crate::memory::{self, Aligned};
use crate::partition::Groups;
use crate::real::{load, padded, splat, store, vectors};
use crate::reduce::add::add_scaled;
use crate::reduce::tile::{Scratch, WIDTH, sweep, width_of};
use crate::reduce::triangle::{Block, MAX_ENTRIES, Schedule, SumTable};
use crate::source::Panel;
use crate::weights::Weights;
use crate::{Exec, Objects, Real, Result, Source};

/// Clusters are padded to a multiple of this with weightless copies, so that no vector and no
/// group of rows spans two of them.
const RUN: usize = 16;
/// The rows that are reduced together.
const ROWS: usize = 8;
/// The columns taken at once within a block, where only their own square has each pair twice.
const NARROW: usize = 64;

/// The padded length of `count` objects in `n_clusters`, if their table fits and padding costs less
/// than symmetry saves.
pub(crate) fn padded_length(count: usize, n_clusters: usize) -> Option<usize> {
    let suits =
        count >= 2 * WIDTH && count >= 3 * RUN * n_clusters && count * n_clusters <= MAX_ENTRIES;
    suits.then_some(count + n_clusters * RUN / 2)
}

/// The sums from all members to all clusters, and each object's position in that table.
pub(crate) fn to_clusters<T: Real>(
    source: &dyn Source<T>,
    groups: &Groups,
    weights: &Weights,
    exec: &Exec,
) -> Result<(SumTable, Vec<usize>)> {
    let (mut positions, mut start) = (memory::zeroed(source.n_objects())?, 0);
    for members in groups.iter() {
        (start..).zip(members).for_each(|(position, &member)| positions[member] = position);
        start += members.len().next_multiple_of(RUN);
    }
    let layout = Layout::new(&memory::collect(groups.iter())?, weights)?;
    Ok((layout.triangle(source, groups.len(), exec)?, positions))
}

/// The sum from each of `members` to all of them.
pub(crate) fn within<T: Real>(
    source: &dyn Source<T>,
    weights: &Weights,
    members: &[usize],
    exec: &Exec,
) -> Result<Vec<f64>> {
    Layout::new(&[members], weights)?.triangle(source, 1, exec)?.first(members.len())
}

/// The sum from each object on one side to all on the other.
pub(crate) fn between<T: Real>(
    source: &dyn Source<T>,
    weights: &Weights,
    sides: [&[usize]; 2],
    exec: &Exec,
) -> Result<[Vec<f64>; 2]> {
    let (rows, columns) =
        (&Layout::new(&sides[..1], weights)?, &Layout::new(&sides[1..], weights)?);
    let mut row_table = SumTable::new(rows.order.len(), 1)?;
    let mut column_table = SumTable::new(columns.order.len(), 1)?;
    let panel = source.panel(Objects::List(&columns.order), exec)?;
    let pass = Pass { panel: &*panel, rows, columns, exec };
    Schedule { leaf: &|rows, columns| pass.leaf(rows, columns), cost: source.cost(), exec }
        .rectangle(&mut row_table.blocks()?, &mut column_table.blocks()?)?;
    Ok([row_table.first(sides[0].len())?, column_table.first(sides[1].len())?])
}

/// Clusters laid end to end.
struct Layout<T> {
    /// The object at each position.
    order: Vec<usize>,
    /// The weight at each position, up to a whole strip.
    weights: Aligned<T>,
    /// The cluster of each run of positions.
    clusters: Vec<usize>,
}

impl<T: Real> Layout<T> {
    fn new(groups: &[&[usize]], weights: &Weights) -> Result<Self> {
        let length = groups.iter().map(|members| members.len().next_multiple_of(RUN)).sum();
        let mut layout = Self {
            order: memory::reserved(length)?,
            weights: Aligned::zeroed(padded(length))?,
            clusters: memory::filled(padded(length) / RUN, groups.len() - 1)?,
        };
        for (cluster, members) in groups.iter().enumerate() {
            let start = layout.order.len();
            for (position, &member) in (start..).zip(*members) {
                layout.weights[position] = T::narrow(weights.get(member));
                layout.clusters[position / RUN] = cluster;
            }
            layout.order.extend(members.iter().cycle().take(members.len().next_multiple_of(RUN)));
        }
        Ok(layout)
    }

    fn triangle(&self, source: &dyn Source<T>, n_clusters: usize, exec: &Exec) -> Result<SumTable> {
        let mut table = SumTable::new(self.order.len(), n_clusters)?;
        let panel = source.panel(Objects::List(&self.order), exec)?;
        let pass = Pass { panel: &*panel, rows: self, columns: self, exec };
        Schedule { leaf: &|rows, columns| pass.leaf(rows, columns), cost: source.cost(), exec }
            .triangle(&mut table.blocks()?)?;
        Ok(table)
    }
}

/// Where the sums along the rows of a tile go.
enum RowSums<'a> {
    /// Both orders of each pair are in the tile, so its column sums are all there is to add.
    Nowhere,
    WithColumns,
    Block(&'a mut [f64]),
}

struct Pass<'a, T> {
    panel: &'a dyn Panel<T>,
    rows: &'a Layout<T>,
    columns: &'a Layout<T>,
    exec: &'a Exec<'a>,
}

impl<T: Real> Pass<'_, T> {
    fn leaf(&self, rows: Option<&mut Block>, columns: &mut Block) -> Result<()> {
        let Block { positions, sums } = columns;
        let width = width_of(self.panel);
        if let Some(rows) = rows {
            return blocks(positions.clone(), width).try_for_each(|part| {
                self.add(rows.positions.clone(), RowSums::Block(rows.sums), part, sums)
            });
        }
        blocks(positions.clone(), width.min(NARROW)).try_for_each(|part| {
            self.add(positions.start..part.start, RowSums::WithColumns, part.clone(), sums)?;
            self.add(part.clone(), RowSums::Nowhere, part, sums)
        })
    }

    fn add(
        &self,
        rows: Range<usize>,
        mut row_sums: RowSums,
        columns: Range<usize>,
        column_sums: &mut [f64],
    ) -> Result<()> {
        // Column sums gather in `T` while the rows stay in one cluster, 256 terms at most.
        let pending = &mut Scratch([T::ZERO; WIDTH]).0[..padded(columns.len())];
        let (objects, clusters) = (&self.rows.order[rows.clone()], &self.rows.clusters);
        sweep(self.panel, Objects::List(objects), columns.clone(), self.exec, |tile| {
            dispatch!(self.exec.level, simd => {
                for (group, values) in tile.values.chunks_exact(ROWS * tile.width).enumerate() {
                    let position = rows.start + tile.first + group * ROWS;
                    let along = match &mut row_sums {
                        RowSums::Nowhere => None,
                        RowSums::WithColumns => Some(&mut *column_sums),
                        RowSums::Block(sums) => Some(&mut **sums),
                    };
                    self.reduce(simd, values, position, columns.start, along, pending);
                    let (cluster, next) = (clusters[position / RUN], position + ROWS);
                    if next == rows.end || clusters[next / RUN] != cluster {
                        add_scaled(&mut column_sums[cluster * WIDTH + columns.start % WIDTH..], 1.0, pending);
                        pending.fill(T::ZERO);
                    }
                }
            });
        })
    }

    /// Adds [`ROWS`] rows down their columns into `pending`, and along themselves into `row_sums`.
    #[inline(always)]
    fn reduce<S: Simd>(
        &self,
        simd: S,
        values: &[T],
        row_position: usize,
        column_start: usize,
        mut row_sums: Option<&mut [f64]>,
        pending: &mut [T],
    ) {
        let pending = pending.as_chunks_mut::<RUN>().0;
        let n_runs = pending.len();
        let mut rows: [&[[T; RUN]]; ROWS] = [&[]; ROWS];
        for (row, runs) in rows.iter_mut().enumerate() {
            *runs = &values.as_chunks().0[row * n_runs..][..n_runs];
        }
        let row_weights = &self.rows.weights[row_position..][..ROWS];
        let column_weights = &self.columns.weights[column_start..].as_chunks::<RUN>().0[..n_runs];
        let clusters = &self.columns.clusters[column_start / RUN..][..n_runs];
        let zero = splat(simd, T::ZERO);
        let mut along = [zero; ROWS];
        for run in 0..n_runs {
            for lane in vectors::<T, S>(simd, RUN) {
                let (mut down, column_weight) =
                    (load(simd, &pending[run], lane), load(simd, &column_weights[run], lane));
                for row in 0..ROWS {
                    let distance = load(simd, &rows[row][run], lane);
                    down = distance.mul_add(splat(simd, row_weights[row]), down);
                    along[row] = distance.mul_add(column_weight, along[row]);
                }
                store::<T, S>(down, &mut pending[run], lane);
            }
            let cluster = clusters[run];
            if let Some(sums) =
                row_sums.as_deref_mut().filter(|_| clusters.get(run + 1) != Some(&cluster))
            {
                let sums = &mut sums[cluster * WIDTH + row_position % WIDTH..][..ROWS];
                for row in 0..ROWS {
                    sums[row] += along[row].reduce_sum().wide();
                }
                along = [zero; ROWS];
            }
        }
    }
}
