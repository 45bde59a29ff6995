//! k-means on one column, where clusters are runs of the sorted values.
//!
//! The values are put into cells, and the best runs of cells are found exactly. With a cell for each
//! distinct value, that is the optimum. Otherwise cells are narrow enough to come within 0.01% of it.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::clusters::Problem;
use super::form::Form;
use super::lloyd::KMeansFit;
use super::runs::{Cell, best_runs};
use crate::cluster::prototypes::Prototypes;
use crate::exec::SCALAR;
use crate::{Error, Exec, Real, Result, Source, memory};

/// The loss is above the optimum by about the inverse square of this.
const CELLS_PER_CLUSTER: usize = 128;
/// So many cost under a millisecond, and make small tables exact.
const FEWEST_CELLS: usize = 1024;
/// The work of sorting one value.
const SORTING_COST: usize = 24 * SCALAR;
/// Shorter runs are sorted by one thread.
const SHORT_RUN: usize = 1 << 13;

pub(super) fn solve<T: Real>(problem: Problem<T>, exactly: bool) -> Result<KMeansFit<T>> {
    let Problem { points, weights, n_clusters, exec } = problem;
    let line = Line::new(problem)?;
    let most = if exactly { usize::MAX } else { FEWEST_CELLS.max(CELLS_PER_CLUSTER * n_clusters) };
    let spans = line.spans(most)?;
    if spans.len() < n_clusters {
        return Err(Error::TooFewDistinct(n_clusters));
    }
    let cells =
        exec.map(line.keys.len() * 4 * SCALAR, spans.chunks(spans.len().div_ceil(64)), |spans| {
            memory::collect(
                spans.iter().map(|span| Cell::of(span.clone().map(|place| line.cell(place)))),
            )
        })?;
    let cells = memory::collect(cells.into_iter().flatten())?;
    let ends = best_runs(&cells, n_clusters, exec)?;
    let mean = |ends: &[usize]| T::narrow(Cell::of(cells[ends[0]..ends[1]].iter().copied()).mean);
    let centers = memory::collect(ends.windows(2).map(mean))?;
    let (labels, squares) = points.label(&centers, exec)?;
    let (inertia, comparison) = (weights.total(&squares), Prototypes::Unknown);
    Ok(KMeansFit { labels, centers, inertia, n_iter: 1, converged: true, comparison })
}

/// The values that have weight, in rising order.
struct Line {
    /// Integers that are ordered as the values are, and sort faster.
    keys: Vec<i64>,
    /// Empty if all are 1.
    weights: Vec<f64>,
}

/// Turns the bits of a float into its key, and back.
fn flipped(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

impl Line {
    fn new<T: Real>(problem: Problem<T>) -> Result<Self> {
        let Problem { points, weights, exec, .. } = problem;
        // Adding zero makes the two zeros one.
        let key = |row: usize| flipped((points.row(row)[0].wide() + 0.0).to_bits().cast_signed());
        let rows = 0..points.n_objects();
        if weights.are_uniform() {
            let mut keys = memory::collect(rows.map(key))?;
            exec.enter(keys.len() * SORTING_COST, || sort(&mut keys, exec))?;
            return Ok(Self { keys, weights: Vec::new() });
        }
        let rows = rows.filter(|&row| weights.get(row) > 0.0);
        let mut pairs = memory::collect(rows.map(|row| (key(row), weights.get(row).to_bits())))?;
        exec.enter(pairs.len() * SORTING_COST, || sort(&mut pairs, exec))?;
        Ok(Self {
            keys: memory::collect(pairs.iter().map(|pair| pair.0))?,
            weights: memory::collect(pairs.iter().map(|pair| f64::from_bits(pair.1)))?,
        })
    }

    fn value(key: i64) -> f64 {
        f64::from_bits(flipped(key).cast_unsigned())
    }

    fn cell(&self, place: usize) -> Cell {
        Cell {
            mean: Self::value(self.keys[place]),
            mass: self.weights.get(place).copied().unwrap_or(1.0),
        }
    }

    /// Cuts the line into `most` spans, or one for each distinct value. The span that may hold the most
    /// loss is halved first.
    fn spans(&self, most: usize) -> Result<Vec<Range<usize>>> {
        let count = self.keys.len();
        if most >= count {
            let mut end = 0;
            return memory::collect(self.keys.chunk_by(i64::eq).map(|copies| {
                end += copies.len();
                end - copies.len()..end
            }));
        }
        let span = |places: Range<usize>| {
            let width =
                Self::value(self.keys[places.end - 1]) - Self::value(self.keys[places.start]);
            let mass =
                self.weights.get(places.clone()).map_or(places.len() as f64, |it| it.iter().sum());
            let can_split = self.keys[places.end - 1] != self.keys[places.start];
            Span { bound: if can_split { mass * width * width } else { -1.0 }, places }
        };
        let mut heap = BinaryHeap::from(memory::reserved(most + 1)?);
        heap.push(span(0..count));
        while heap.len() < most && heap.peek().is_some_and(|widest| widest.bound >= 0.0) {
            let Some(Span { places, .. }) = heap.pop() else { break };
            let keys = &self.keys[places.clone()];
            let (first, last) = (keys[0], keys[keys.len() - 1]);
            let middle = Self::value(first).midpoint(Self::value(last));
            let cut = places.start
                + keys.partition_point(|&key| key < last && Self::value(key) <= middle);
            heap.extend([span(places.start..cut), span(cut..places.end)]);
        }
        let mut spans = memory::collect(heap.into_iter().map(|span| span.places))?;
        spans.sort_unstable_by_key(|span| span.start);
        Ok(spans)
    }
}

/// Sorted values, ordered by a bound on their loss. It is negative if they are all equal.
#[derive(PartialEq)]
struct Span {
    bound: f64,
    places: Range<usize>,
}

impl Eq for Span {}

impl Ord for Span {
    fn cmp(&self, other: &Self) -> Ordering {
        self.bound.total_cmp(&other.bound)
    }
}

impl PartialOrd for Span {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A parallel sort that can be cancelled. Equal items are identical, so the split changes no result.
fn sort<I: Ord + Send>(items: &mut [I], exec: &Exec) -> Result<()> {
    exec.check()?;
    if items.len() <= SHORT_RUN {
        items.sort_unstable();
        return Ok(());
    }
    let work = items.len() * SORTING_COST;
    let (low, _, high) = items.select_nth_unstable(items.len() / 2);
    exec.join(work, || sort(low, exec), || sort(high, exec))
}
