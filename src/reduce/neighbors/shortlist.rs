//! The candidates that the screen has not ruled out, and their exact distances.
//!
//! Bounds are on squared distances in the screen's frame, after the link.

use fearless_simd::{dispatch, f32x16, prelude::*};

use super::best::Best;
use super::neighbor::Neighbor;
use super::search::Search;
use crate::metric::formula::Geometry;
use crate::metric::kernel::Fold;
use crate::metric::sqeuclidean::Squared;
use crate::real::{lesser, splat};
use crate::reduce::screen::LANES;
use crate::reduce::tile::WIDTH;
use crate::{Exec, Objects, Points, Real, Result, memory};

/// Room for the `f32` operations that square a bound and apply the link, on both sides of a comparison.
const MARGIN: f32 = 1.0 + 16.0 * f32::EPSILON;
/// A single distance takes as long as so many pairs in a tile.
const SINGLE_COST: usize = 12;
/// So many distances are computed side by side, since each waits for its last addition.
const BATCH: usize = 8;
/// A list holds so many survivors for each neighbour, and so many more.
const CAPACITY: [usize; 2] = [4, 32];
/// The reach of a query that is left to tiles.
const CROWDED: f32 = -1.0;

#[derive(Clone, Copy)]
pub(super) struct Survivor {
    pub lower: f32,
    pub object: u32,
}

/// Computes distances with the very operations of a tile.
pub(super) struct Judge<'a, T: Real> {
    pub search: Search<'a, T>,
    pub points: &'a Points<'a, T>,
    /// What squared distances are multiplied by in the frame.
    pub factor: f64,
    pub n_candidates: usize,
    pub exec: &'a Exec<'a>,
}

impl<T: Real> Judge<'_, T> {
    /// A value of a tile as a squared distance in the frame.
    pub fn framed(&self, value: f64) -> f32 {
        let is_squared = self.points.geometry() == Geometry::Squared;
        (value * self.factor * if is_squared { 1.0 } else { value }) as f32
    }

    /// The distances to at most `COUNT` survivors.
    #[inline(always)]
    fn distances<S: Simd, const COUNT: usize>(
        &self,
        simd: S,
        query: usize,
        batch: &[Survivor],
        found: &mut [T],
    ) {
        let (point, mut totals) = (self.points.row(query), [splat(simd, T::ZERO); COUNT]);
        let mut rows: [&[T]; COUNT] = [&[]; COUNT];
        for slot in 0..COUNT {
            let object = batch[slot.min(batch.len() - 1)].object as usize;
            rows[slot] = &self.points.row(object)[..point.len()];
        }
        for feature in 0..point.len() {
            let value = splat(simd, point[feature]);
            for slot in 0..COUNT {
                totals[slot] = Squared::step(totals[slot], value, splat(simd, rows[slot][feature]));
            }
        }
        let is_squared = self.points.geometry() == Geometry::Squared;
        for slot in 0..COUNT {
            let object = batch[slot.min(batch.len() - 1)].object as usize;
            let (total, own, other) =
                (totals[slot], self.search.term(query), self.search.term(object));
            let distance = if is_squared { total } else { total.sqrt() };
            found[slot] = self.search.link.apply(distance, splat(simd, own), splat(simd, other))[0];
        }
    }
}

/// A list of survivors for each of at most [`WIDTH`] queries.
pub(super) struct Shortlists<T> {
    queries: Vec<usize>,
    capacity: usize,
    survivors: Vec<Survivor>,
    lengths: [usize; WIDTH],
    /// For each query a zero, and then its least upper bounds in rising order, in whole vectors.
    uppers: Vec<f32>,
    stride: usize,
    /// For each query, a bound on its last neighbour, or [`CROWDED`].
    pub reaches: [f32; WIDTH],
    n_computed: [usize; WIDTH],
    /// The candidates whose exact distances are known.
    pub best: Best<T>,
}

impl<T: Real> Shortlists<T> {
    pub fn new(queries: Objects, judge: &Judge<T>) -> Result<Self> {
        let (count, n_neighbors) = (queries.len(), judge.search.n_neighbors);
        let (capacity, stride) =
            (CAPACITY[0] * n_neighbors + CAPACITY[1], 1 + n_neighbors.next_multiple_of(LANES));
        let mut uppers = memory::filled(count * stride, f32::INFINITY)?;
        uppers.iter_mut().step_by(stride).for_each(|first| *first = 0.0);
        Ok(Self {
            queries: memory::collect(queries.iter())?,
            capacity,
            survivors: memory::filled(count * capacity, Survivor { lower: 0.0, object: 0 })?,
            lengths: [0; WIDTH],
            uppers,
            stride,
            reaches: [f32::INFINITY; WIDTH],
            n_computed: [0; WIDTH],
            best: Best::new(count, n_neighbors, judge.exec)?,
        })
    }

    pub fn len(&self) -> usize {
        self.queries.len()
    }

    #[inline(always)]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        row: usize,
        survivor: Survivor,
        upper: f32,
        judge: &Judge<T>,
    ) {
        // Inserts without a branch: each place takes its own value, the new one, or the one before.
        let uppers = &mut self.uppers[row * self.stride..][..self.stride];
        let mut end = uppers.len();
        while end > LANES {
            let before = f32x16::from_slice(simd, &uppers[end - LANES - 1..end - 1]);
            let own = &mut uppers[end - LANES..end];
            f32x16::from_slice(simd, own).min(upper).max(before).store_slice(own);
            end -= LANES;
        }
        self.reaches[row] = lesser(widened(uppers[judge.search.n_neighbors]), self.reaches[row]);
        self.survivors[row * self.capacity + self.lengths[row]] = survivor;
        self.lengths[row] += 1;
        if self.lengths[row] == self.capacity {
            self.make_room(row, judge);
        }
    }

    #[inline(never)]
    fn make_room(&mut self, row: usize, judge: &Judge<T>) {
        self.prune(row);
        if 4 * self.lengths[row] > 3 * self.capacity {
            self.settle(row, judge);
        }
        if self.n_computed[row] > self.capacity + judge.n_candidates / SINGLE_COST {
            self.reaches[row] = CROWDED;
        }
    }

    /// Drops the survivors that are beyond the reach.
    fn prune(&mut self, row: usize) {
        let survivors = &mut self.survivors[row * self.capacity..][..self.lengths[row]];
        let mut kept = 0;
        for position in 0..survivors.len() {
            survivors[kept] = survivors[position];
            kept += usize::from(survivors[position].lower <= self.reaches[row]);
        }
        self.lengths[row] = kept;
    }

    /// Empties a list into the exact neighbours. The likeliest go first, and may rule out others.
    fn settle(&mut self, row: usize, judge: &Judge<T>) {
        let (start, n_likely) =
            (row * self.capacity, judge.search.n_neighbors.next_multiple_of(BATCH));
        let length = self.lengths[row];
        if length > n_likely + BATCH {
            let survivors = &mut self.survivors[start..start + length];
            survivors.select_nth_unstable_by_key(length - n_likely, |entry| !entry.lower.to_bits());
            self.compute(row, n_likely, judge);
            self.prune(row);
        }
        self.compute(row, self.lengths[row], judge);
    }

    /// Takes the last `count` survivors off a list, and computes their distances.
    fn compute(&mut self, row: usize, count: usize, judge: &Judge<T>) {
        (self.lengths[row], self.n_computed[row]) =
            (self.lengths[row] - count, self.n_computed[row] + count);
        let (query, mut distances) = (self.queries[row], [T::ZERO; BATCH]);
        let survivors = &self.survivors[row * self.capacity + self.lengths[row]..][..count];
        for survivor in survivors {
            memory::prefetch_all(judge.points.row(survivor.object as usize));
        }
        for batch in survivors.chunks(BATCH) {
            dispatch!(judge.exec.level, simd => match batch.len() <= BATCH / 2 {
                true => judge.distances::<_, { BATCH / 2 }>(simd, query, batch, &mut distances),
                false => judge.distances::<_, BATCH>(simd, query, batch, &mut distances),
            });
            for (survivor, distance) in batch.iter().zip(distances) {
                self.best.offer(row, Neighbor::new(distance.wide(), survivor.object as usize));
            }
        }
        self.update_reach(row, judge);
    }

    /// Lowers a query's reach to what its exact distances allow.
    pub fn update_reach(&mut self, row: usize, judge: &Judge<T>) {
        self.best.tighten(row);
        let reach = widened(judge.framed(self.best.limits[row].distance()));
        self.reaches[row] = lesser(reach, self.reaches[row]);
    }

    /// A query's neighbours, unless it is left to tiles.
    pub fn finish(&mut self, row: usize, judge: &Judge<T>) -> Option<&[Neighbor]> {
        (self.reaches[row] != CROWDED).then(|| {
            self.prune(row);
            self.settle(row, judge);
            self.best.sort(row);
            self.best.found(row)
        })
    }
}

#[inline(always)]
fn widened(bound: f32) -> f32 {
    bound * MARGIN + f32::MIN_POSITIVE
}
