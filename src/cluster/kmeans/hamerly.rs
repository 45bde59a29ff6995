//! Assignment by tiles. Where distances are dear, a row is skipped while the centres have moved less
//! than the margin between its nearest two (Hamerly 2010, doi:10.1137/1.9781611972801.12).

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::lloyd::Move;
use crate::matrix::blocks;
use crate::memory::{self, Aligned};
use crate::metric::kernel::Packed;
use crate::real::{Lanes, greater, load, padded, set_bits, vectors};
use crate::reduce::nearest::{NearestInBlock, as_index, rows_per_task};
use crate::reduce::tile::WIDTH;
use crate::source::PointPanel;
use crate::{Exec, Objects, Points, Real, Result, Source};

/// Margins pay for themselves from this many steps a row.
const BOUNDED_COST: usize = 100;

/// What one run remembers of its rows.
pub(super) struct Hamerly<'a, T: Real> {
    points: &'a Points<'a, T>,
    packed: &'a Packed<T>,
    /// The labels, as lanes to compare with.
    indices: Aligned<T>,
    /// For each row, a lower bound on how much nearer its centre is than any other.
    margins: Option<Vec<f64>>,
}

impl<'a, T: Real> Hamerly<'a, T> {
    pub fn new(points: &'a Points<T>, packed: &'a Packed<T>, n_clusters: usize) -> Result<Self> {
        let count = points.n_objects();
        let bounded = n_clusters > 1 && n_clusters * points.cost() >= BOUNDED_COST;
        let margins = bounded.then(|| memory::zeroed(count)).transpose()?;
        Ok(Self { points, packed, indices: Aligned::zeroed(padded(count))?, margins })
    }

    pub fn start_from(&mut self, labels: &[usize]) {
        let pairs = self.indices.iter_mut().zip(labels);
        pairs.for_each(|(index, &label)| *index = T::narrow(f64::from(label as i32)));
    }

    pub fn relabelled(&mut self, row: usize, cluster: usize) {
        self.indices[row] = T::narrow(cluster as f64);
        self.margins.iter_mut().for_each(|margins| margins[row] = 0.0);
    }

    /// Updates `labels` after the centres have moved by `drifts`.
    pub fn assign(
        &mut self,
        centers: &Points<T>,
        drifts: &[f64],
        labels: &mut [usize],
        record: bool,
        exec: &Exec,
    ) -> Result<Vec<Vec<Move>>> {
        let (points, packed, drifts) = (self.points, self.packed, &cuts_in_margins(drifts)?);
        let step = Step { points, packed, centers, drifts, record, exec };
        let size = rows_per_task(labels.len());
        let mut margins = self.margins.as_mut().map(|margins| margins.chunks_mut(size));
        let work = labels.len() * drifts.len() * points.cost();
        let tasks = labels.chunks_mut(size).zip(self.indices.chunks_mut(size)).enumerate();
        let tasks = tasks.map(|(task, (labels, indices))| Rows {
            first: task * size,
            labels,
            indices,
            margins: margins.as_mut().and_then(Iterator::next),
            moves: Vec::new(),
        });
        exec.map(work, tasks, |rows| step.assign(rows))
    }
}

/// A row's own centre may have moved away, and the fastest other one nearer.
fn cuts_in_margins(drifts: &[f64]) -> Result<Vec<f64>> {
    let (largest, runner_up) = drifts.iter().fold((0.0, 0.0), |(largest, runner_up), &drift| {
        (greater(largest, drift), greater(runner_up, drift.min(largest)))
    });
    let fastest_other = |drift| if drift == largest { runner_up } else { largest };
    memory::collect(drifts.iter().map(|&drift| drift + fastest_other(drift)))
}

/// The rows whose margin is used up, or NaN.
#[inline(always)]
fn in_doubt<S: Simd>(simd: S, margins: &[f64], first: usize) -> Vec<usize> {
    let mut rows = Vec::with_capacity(margins.len());
    // One mask for many rows, since the end of each is a branch that cannot be foreseen.
    for (start, margins) in (first..).step_by(64).zip(margins.chunks(64)) {
        let ((eights, rest), mut safe) = (margins.as_chunks::<8>(), 0);
        for (number, eight) in eights.iter().enumerate() {
            safe |= f64x8::from_slice(simd, eight).simd_gt(0.0).to_bitmask() << (8 * number);
        }
        for (bit, &margin) in (8 * eights.len()..).zip(rest) {
            safe |= u64::from(margin > 0.0) << bit;
        }
        rows.extend(set_bits(!safe & (u64::MAX >> (64 - margins.len()))).map(|bit| start + bit));
    }
    rows
}

/// One task's share of the state.
struct Rows<'a, T> {
    first: usize,
    labels: &'a mut [usize],
    indices: &'a mut [T],
    margins: Option<&'a mut [f64]>,
    moves: Vec<Move>,
}

impl<T: Real> Rows<'_, T> {
    #[inline(always)]
    fn relabel(&mut self, position: usize, index: T, record: bool) {
        let left = std::mem::replace(&mut self.labels[position], as_index(index));
        self.indices[position] = index;
        if record {
            self.moves.push((self.first + position, left));
        }
    }
}

/// One assignment step.
struct Step<'a, T: Real> {
    points: &'a Points<'a, T>,
    packed: &'a Packed<T>,
    centers: &'a Points<'a, T>,
    /// For each cluster, how much the last update can have cut its members' margins.
    drifts: &'a [f64],
    record: bool,
    exec: &'a Exec<'a>,
}

impl<T: Real> Step<'_, T> {
    fn assign(&self, mut rows: Rows<T>) -> Result<Vec<Move>> {
        let Some(margins) = rows.margins.take() else { return self.assign_all(rows) };
        for (margin, &label) in margins.iter_mut().zip(&*rows.labels) {
            *margin -= self.drifts[label];
        }
        let doubtful = dispatch!(self.exec.level, simd => in_doubt(simd, margins, rows.first));
        // Packing the doubtful rows anew costs about as much as comparing them with 12 centres.
        let n_clusters = self.drifts.len();
        let sparse = doubtful.len() * (n_clusters + 12) < margins.len() * n_clusters;
        let all = Objects::Span(rows.first, rows.first + margins.len());
        let (mut nearest, mut found) = (NearestInBlock::new(), [0.0; WIDTH]);
        for objects in if sparse { Objects::List(&doubtful) } else { all }.chunks(WIDTH) {
            match objects {
                Objects::Span(start, end) => self.find(&mut nearest, self.packed, start..end)?,
                Objects::List(list) => {
                    // Asked for all at once, scattered rows come side by side.
                    list.iter().for_each(|&row| memory::prefetch_all(self.points.row(row)));
                    self.find(&mut nearest, &self.points.pack(objects, self.exec)?, 0..list.len())?;
                }
            }
            dispatch!(self.exec.level, _ => self.measure_margins(&nearest, &mut found[..objects.len()]));
            for (lane, position) in objects.iter().map(|row| row - all.get(0)).enumerate() {
                margins[position] = found[lane];
                if nearest.index.0[lane] != rows.indices[position] {
                    rows.relabel(position, nearest.index.0[lane], self.record);
                }
            }
        }
        Ok(rows.moves)
    }

    /// The gap between the nearest two, less what rounding could have added.
    #[inline(always)]
    fn measure_margins(&self, nearest: &NearestInBlock<T>, margins: &mut [f64]) {
        let slack = T::EPSILON * (self.points.n_features + 64) as f64;
        for (margin, (first, second)) in
            margins.iter_mut().zip(nearest.first.0.iter().zip(&nearest.second.0))
        {
            let (first, second) = (first.wide().sqrt(), second.wide().sqrt());
            // After an overflow this is NaN, and the row stays in doubt.
            *margin = second - first - slack * (second + first);
        }
    }

    fn assign_all(&self, mut rows: Rows<T>) -> Result<Vec<Move>> {
        let mut nearest = NearestInBlock::new();
        for block in blocks(0..rows.labels.len(), WIDTH) {
            self.find(&mut nearest, self.packed, rows.first + block.start..rows.first + block.end)?;
            dispatch!(self.exec.level, simd => self.relabel_changed(simd, &mut rows, block, &nearest.index.0));
        }
        Ok(rows.moves)
    }

    #[inline(always)]
    fn relabel_changed<S: Simd>(
        &self,
        simd: S,
        rows: &mut Rows<T>,
        block: Range<usize>,
        indices: &[T],
    ) {
        for lane in vectors::<T, S>(simd, block.len().next_multiple_of(Lanes::<T, S>::LEN)) {
            let changed =
                load(simd, indices, lane).simd_ne(load(simd, rows.indices, block.start + lane));
            for lane in set_bits(changed.to_bitmask()).map(|bit| lane + bit) {
                if lane < block.len() {
                    rows.relabel(block.start + lane, indices[lane], self.record);
                }
            }
        }
    }

    fn find(
        &self,
        nearest: &mut NearestInBlock<T>,
        packed: &Packed<T>,
        columns: Range<usize>,
    ) -> Result<()> {
        let panel = PointPanel { rows: self.centers, packed };
        nearest.find(&panel, Objects::all(self.drifts.len()), columns, self.exec)
    }
}
