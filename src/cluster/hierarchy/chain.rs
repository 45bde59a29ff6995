//! A hierarchy from one triangle of distances, by a chain of nearest neighbours.
//!
//! The chain grows from a cluster to its nearest, until two are each other's nearest and merge.
//! Half of a cluster's distances lie down a column of the triangle, one in each cache line, so the
//! latest clusters keep theirs in a row of their own.

use std::collections::VecDeque;

use fearless_simd::{dispatch, prelude::*};

use super::linkage::Linkage;
use crate::matrix::blocks;
use crate::real::{greater, load, padded, set_bits, splat, vectors};
use crate::reduce::spanning::Edge;
use crate::reduce::tile::{sweep, width_for};
use crate::runtime::pages::Pages;
use crate::source::MAX_ROWS;
use crate::{Exec, Objects, Real, Result, Source, memory};

/// Chains are seldom longer, and a row that was dropped is only read again.
const KEPT_ROWS: usize = 16;
/// A column is fetched so many entries ahead.
const LOOKAHEAD: usize = 32;

/// The distances from each object to those before it.
struct Triangle<T>(Pages<T>);

#[inline(always)]
fn start_of(row: usize) -> usize {
    row * row.saturating_sub(1) / 2
}

pub(super) fn bytes_for<T: Real>(source: &dyn Source<T>) -> usize {
    start_of(source.n_objects()).saturating_mul(size_of::<T>())
}

impl<T: Real> Triangle<T> {
    fn new(source: &dyn Source<T>, exec: &Exec) -> Result<Self> {
        let count = source.n_objects();
        let (mut values, panel) =
            (Pages::zeroed(start_of(count))?, source.panel(Objects::all(count), exec)?);
        let (work, stage) = (
            values.len().saturating_mul(source.cost() + 16),
            exec.stage("distances", values.len()),
        );
        let mut rest = &mut values[..];
        let bands = blocks(0..count, MAX_ROWS).map(|rows| {
            let band = rest.split_off_mut(..start_of(rows.end) - start_of(rows.start));
            (rows, band.unwrap_or_default())
        });
        exec.for_each(work, bands, |(rows, band)| {
            for columns in blocks(0..rows.end - 1, width_for::<T>(source.cost())) {
                exec.check()?;
                sweep(
                    &*panel,
                    Objects::Span(rows.start, rows.end),
                    columns.clone(),
                    exec,
                    |tile| {
                        for (row, values) in
                            tile.rows().map(|(row, values)| (rows.start + row, values))
                        {
                            let line = &mut band[start_of(row) - start_of(rows.start)..][..row];
                            let line = &mut line[columns.start.min(row)..columns.end.min(row)];
                            line.copy_from_slice(&values[..line.len()]);
                        }
                    },
                )?;
            }
            stage.advance(band.len());
            Ok(())
        })?;
        Ok(Self(values))
    }

    /// Turns the distances between rows, or their squares, into Ward's distances between piles of
    /// their copies.
    fn weigh(&mut self, sizes: &[f64], is_squared: bool, exec: &Exec) -> Result<()> {
        for (row, size) in sizes.iter().enumerate() {
            exec.check()?;
            for (entry, other) in self.0[start_of(row)..][..row].iter_mut().zip(sizes) {
                let distance = if is_squared { entry.wide().sqrt() } else { entry.wide() };
                *entry = T::narrow(distance * (2.0 * size * other / (size + other)).sqrt());
            }
        }
        Ok(())
    }

    /// Calls `visit(position, entry)` for the distance from `live[own]` to each other live cluster.
    #[inline(always)]
    fn visit(&mut self, live: &[usize], own: usize, mut visit: impl FnMut(usize, &mut T)) {
        let (values, slot) = (&mut self.0[..], live[own]);
        let row = &mut values[start_of(slot)..][..slot];
        live[..own]
            .iter()
            .enumerate()
            .for_each(|(position, &other)| visit(position, &mut row[other]));
        for position in own + 1..live.len() {
            memory::prefetch(
                values,
                start_of(live[(position + LOOKAHEAD).min(live.len() - 1)]) + slot,
            );
            visit(position, &mut values[start_of(live[position]) + slot]);
        }
    }
}

struct Clusters<T> {
    triangle: Triangle<T>,
    /// In rising order, one row of each cluster: its place in the triangle.
    live: Vec<usize>,
    /// Sizes, heights and rows go by the position in `live`.
    sizes: Vec<f64>,
    heights: Vec<f64>,
    /// Some clusters' distances to all. Infinite to themselves, and in the padding.
    rows: VecDeque<(usize, Vec<T>)>,
}

pub(super) fn edges<T: Real>(
    source: &dyn Source<T>,
    sizes: Vec<f64>,
    linkage: Linkage,
    is_squared: bool,
    exec: &Exec,
) -> Result<Vec<Edge>> {
    let (count, mut triangle) = (sizes.len(), Triangle::new(source, exec)?);
    if linkage == Linkage::Ward && (is_squared || sizes.iter().any(|&size| size != 1.0)) {
        triangle.weigh(&sizes, is_squared, exec)?;
    }
    let (live, heights) = (memory::collect(0..count)?, memory::zeroed(count)?);
    let mut clusters = Clusters { triangle, live, sizes, heights, rows: VecDeque::new() };
    let (mut edges, mut chain) = (memory::reserved(count - 1)?, memory::reserved::<usize>(count)?);
    let stage = exec.stage("merges", count - 1);
    while clusters.live.len() > 1 {
        exec.check()?;
        // The last row of the triangle has no column.
        let top = chain.pop().unwrap_or(clusters.live[clusters.live.len() - 1]);
        let row = clusters.take_row(top)?;
        let nearest = dispatch!(exec.level, simd => position_of_least(simd, &row));
        // Ties go to the cluster before in the chain, so that it cannot run in a circle.
        match chain.pop_if(|before| row[clusters.position(*before)] <= row[nearest]) {
            Some(before) => {
                edges.push(clusters.merge((top, row), before, linkage, exec)?);
                stage.advance(1);
            }
            None => {
                let next = clusters.live[nearest];
                // Rounding can bring a merged cluster nearer to a third than its parts were.
                chain.truncate(chain.iter().position(|&earlier| earlier == next).unwrap_or(count));
                chain.extend([top, next]);
                clusters.keep_row(top, row);
            }
        }
    }
    Ok(edges)
}

impl<T: Real> Clusters<T> {
    fn position(&self, slot: usize) -> usize {
        self.live.partition_point(|&other| other < slot)
    }

    fn take_row(&mut self, slot: usize) -> Result<Vec<T>> {
        let kept = self.rows.iter().position(|entry| entry.0 == slot);
        if let Some((_, row)) = kept.and_then(|kept| self.rows.remove(kept)) {
            return Ok(row);
        }
        let (mut row, own) =
            (memory::filled(padded(self.live.len()), T::INFINITY)?, self.position(slot));
        self.triangle.visit(&self.live, own, |position, entry| row[position] = *entry);
        Ok(row)
    }

    fn keep_row(&mut self, slot: usize, row: Vec<T>) {
        self.rows.truncate(KEPT_ROWS - 1);
        self.rows.push_front((slot, row));
    }

    fn merge(
        &mut self,
        top: (usize, Vec<T>),
        before: usize,
        linkage: Linkage,
        exec: &Exec,
    ) -> Result<Edge> {
        let before = (before, self.take_row(before)?);
        // The later place has the shorter column.
        let ((slot, mut row), (other, others)) =
            if top.0 > before.0 { (top, before) } else { (before, top) };
        let (kept, gone) = (self.position(slot), self.position(other));
        let (between, first, second) = (row[gone].wide(), self.sizes[kept], self.sizes[gone]);
        let pairs = row.iter_mut().zip(&others).zip(&self.sizes);
        // The update of Lance and Williams.
        dispatch!(exec.level, _ => match linkage {
            Linkage::Ward => pairs.for_each(|((own, other), &size)| {
                let squares = (first + size) * own.wide().powi(2) + (second + size) * other.wide().powi(2);
                let square = (squares - size * between * between) / (first + second + size);
                *own = T::narrow(greater(square, 0.0).sqrt());
            }),
            Linkage::Average => pairs.for_each(|((own, other), _)| {
                *own = T::narrow(own.wide() + (other.wide() - own.wide()) * (second / (first + second)));
            }),
            _ => pairs.for_each(|((own, &other), _)| *own = greater(*own, other)),
        });
        row[kept] = T::INFINITY;
        for (cluster, distances) in &mut self.rows {
            distances[kept] = row[self.live.partition_point(|other| other < cluster)];
        }
        self.rows.push_front((slot, row));
        let height = between.max(self.heights[kept]).max(self.heights[gone]);
        (self.sizes[kept], self.heights[kept]) = (first + second, height);

        self.live.remove(gone);
        self.sizes.remove(gone);
        self.heights.remove(gone);
        for (_, distances) in &mut self.rows {
            distances.remove(gone);
            distances.resize(padded(self.live.len()), T::INFINITY);
        }
        let row = &self.rows[0].1;
        self.triangle.visit(&self.live, kept - 1, |position, entry| *entry = row[position]);
        Ok(Edge::new(height, slot, other))
    }
}

/// The first position of the least value in a row of whole strips.
#[inline(always)]
fn position_of_least<T: Real, S: Simd>(simd: S, row: &[T]) -> usize {
    let mut least = splat(simd, T::INFINITY);
    for start in vectors::<T, S>(simd, row.len()) {
        least = least.min(load(simd, row, start));
    }
    let least = splat(simd, least.reduce_min());
    for start in vectors::<T, S>(simd, row.len()) {
        if let Some(lane) = set_bits(load(simd, row, start).simd_eq(least).to_bitmask()).next() {
            return start + lane;
        }
    }
    0
}
