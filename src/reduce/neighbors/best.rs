//! The nearest candidates that some queries have met so far.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

use super::neighbor::Neighbor;
use super::search::within;
use crate::real::{Lanes, STRIP, load, padded, set_bits, splat, vectors};
use crate::{Exec, Real, Result, memory};

/// Lists up to this long are sorted by counting, in up to four vectors of keys.
const SHORT: usize = 32;
const LONG: usize = 64;

/// A list for each query. It is unordered, and is cut back to its nearest whenever it is full, so
/// that a candidate costs the same however many neighbours are wanted.
pub(super) struct Best<T> {
    n_neighbors: usize,
    capacity: usize,
    level: Level,
    entries: Vec<Neighbor>,
    lengths: Vec<usize>,
    /// Only candidates before a query's limit can be among its neighbours. With one neighbour, the
    /// limit is the whole list.
    pub limits: Vec<Neighbor>,
    /// The distances of the limits, for vector code.
    pub reaches: Vec<T>,
}

impl<T: Real> Best<T> {
    pub fn new(n_queries: usize, n_neighbors: usize, exec: &Exec) -> Result<Self> {
        let open = Neighbor::new(f64::INFINITY, Neighbor::NONE);
        let capacity = if n_neighbors == 1 { 0 } else { SHORT.max(2 * n_neighbors) };
        Ok(Self {
            n_neighbors,
            capacity,
            level: exec.level,
            entries: memory::filled(n_queries * capacity, open)?,
            lengths: memory::zeroed(n_queries)?,
            limits: memory::filled(n_queries, open)?,
            reaches: memory::filled(padded(n_queries), T::INFINITY)?,
        })
    }

    /// Empties a query's list, which then takes nothing beyond `reach`.
    #[inline(always)]
    pub fn reset(&mut self, query: usize, reach: f64) {
        self.lengths[query] = 0;
        self.set_limit(query, Neighbor::new(reach, Neighbor::NONE));
    }

    #[inline(always)]
    fn set_limit(&mut self, query: usize, limit: Neighbor) {
        (self.limits[query], self.reaches[query]) = (limit, T::narrow(limit.distance()));
    }

    #[inline(always)]
    fn list(&self, query: usize) -> Range<usize> {
        let start = query * self.capacity;
        start..start + self.lengths[query]
    }

    #[inline(always)]
    pub fn offer(&mut self, query: usize, candidate: Neighbor) {
        if self.n_neighbors == 1 {
            return self.set_limit(query, candidate.min(self.limits[query]));
        }
        let end = self.list(query).end;
        self.entries[end] = candidate;
        self.lengths[query] += usize::from(candidate < self.limits[query]);
        if self.lengths[query] == self.capacity {
            self.tighten(query);
        }
    }

    /// Offers the objects in some `lanes` of a strip of distances.
    #[inline(always)]
    pub fn offer_strip<S: Simd>(
        &mut self,
        simd: S,
        query: usize,
        (distances, mut lanes): (&[T; STRIP], u64),
        object: impl Fn(usize) -> usize,
    ) {
        let candidate = |lane: usize| Neighbor::new(distances[lane % STRIP].wide(), object(lane));
        if lanes != 0 && self.n_neighbors == 1 {
            lanes &= within(simd, distances, least_of(simd, distances, lanes));
            let nearest = set_bits(lanes).map(candidate).fold(self.limits[query], Neighbor::min);
            return self.set_limit(query, nearest);
        }
        while lanes != 0 {
            // These stay in registers until the list is full.
            let (limit, mut length) = (self.limits[query], self.lengths[query]);
            let list = &mut self.entries[query * self.capacity..][..self.capacity];
            while lanes != 0 && length < list.len() {
                let found = candidate(lanes.trailing_zeros() as usize);
                list[length] = found;
                (length, lanes) = (length + usize::from(found < limit), lanes & (lanes - 1));
            }
            self.lengths[query] = length;
            if length == self.capacity {
                self.tighten(query);
            }
        }
    }

    /// Cuts a query's list back to the nearest, and lowers its limit to the last of them.
    #[inline(never)]
    pub fn tighten(&mut self, query: usize) {
        let (list, last) = (self.list(query), self.n_neighbors - 1);
        if list.len() > last {
            let list = &mut self.entries[list];
            if !sort_by_counting(list, self.level) {
                list.select_nth_unstable(last);
            }
            let limit = list[last];
            self.lengths[query] = self.n_neighbors;
            self.set_limit(query, limit);
        }
    }

    /// Puts a query's list in order.
    pub fn sort(&mut self, query: usize) {
        let list = self.list(query);
        let list = &mut self.entries[list];
        if !list.is_empty() && !sort_by_counting(list, self.level) {
            list.sort_unstable();
        }
    }

    /// A query's neighbours, nearest first, once they are sorted.
    #[inline(always)]
    pub fn found(&self, query: usize) -> &[Neighbor] {
        if self.n_neighbors == 1 {
            return std::slice::from_ref(&self.limits[query]);
        }
        &self.entries[self.list(query)][..self.n_neighbors.min(self.lengths[query])]
    }

    /// Hands `sink` the first `count` queries with their neighbours. All are sorted first, because a
    /// sort would wait for the sink's scattered stores.
    pub fn finish(&mut self, count: usize, sink: impl Fn(usize, &[Neighbor])) {
        (0..count).for_each(|query| self.sort(query));
        (0..count).for_each(|query| sink(query, self.found(query)));
    }
}

/// The least of the values in some lanes of a strip.
#[inline(always)]
fn least_of<T: Real, S: Simd>(simd: S, values: &[T; STRIP], lanes: u64) -> T {
    let mut least = splat(simd, T::INFINITY);
    for lane in vectors::<T, S>(simd, STRIP) {
        let counts = <Lanes<T, S> as SimdBase<S>>::Mask::from_bitmask(simd, lanes >> lane);
        least = counts.select(least.min(load(simd, values, lane)), least);
    }
    least.reduce_min()
}

/// Sorts a short list without branches, several times faster than a general sort: an entry's place
/// is the number of entries before it. It does nothing, and says so, if the list is too long or the
/// leading bits of two distances are equal.
fn sort_by_counting(list: &mut [Neighbor], level: Level) -> bool {
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "constant indices unroll into registers")]
    fn sort<S: Simd, const LENGTH: usize, const VECTORS: usize>(
        simd: S,
        list: &mut [Neighbor],
    ) -> bool {
        let count = list.len().min(LENGTH);
        let (mut keys, mut copy) = ([0; LENGTH], [Neighbor(0); LENGTH]);
        for entry in 0..count {
            (keys[entry], copy[entry]) = ((list[entry].0 >> 96) as u32, list[entry]);
        }
        let [mut vectors, mut counts] = [[u32x16::splat(simd, 0); VECTORS]; 2];
        for vector in 0..VECTORS {
            vectors[vector] = u32x16::from_slice(simd, &keys[16 * vector..][..16]);
        }
        for entry in 0..count {
            for vector in 0..VECTORS {
                let is_after = vectors[vector].simd_gt(keys[entry]);
                counts[vector] = is_after.select(counts[vector] + 1, counts[vector]);
            }
        }
        let (mut places, mut total) = ([0; LENGTH], u32x16::splat(simd, 0));
        for vector in 0..VECTORS {
            counts[vector].store_slice(&mut places[16 * vector..][..16]);
            total += counts[vector];
        }
        let are_distinct = total.reduce_sum() as usize == count * count.saturating_sub(1) / 2;
        for entry in 0..if are_distinct { count } else { 0 } {
            list[places[entry] as usize] = copy[entry];
        }
        are_distinct
    }
    dispatch!(level, simd => match list.len() {
        ..=16 => sort::<_, 16, 1>(simd, list),
        17..=SHORT => sort::<_, SHORT, { SHORT / 16 }>(simd, list),
        length => length <= LONG && sort::<_, LONG, { LONG / 16 }>(simd, list),
    })
}
