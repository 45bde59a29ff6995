//! The nearest candidates that some queries have met so far.

use std::ops::Range;

use crate::real::padded;
use crate::{Real, Result, memory};

/// An object at a distance. Neighbours are ordered by distance, and then by object.
///
/// The bits of floats that are not negative rise with their values, so one integer holds both.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Neighbor(u128);

impl Neighbor {
    /// The object of a limit, which comes after all real objects at its distance.
    pub const NONE: usize = u32::MAX as usize;

    #[inline(always)]
    pub fn new(distance: f64, object: usize) -> Self {
        Self(u128::from(distance.abs().to_bits()) << 64 | object as u128)
    }

    #[inline(always)]
    pub fn distance(self) -> f64 {
        f64::from_bits((self.0 >> 64) as u64)
    }

    #[inline(always)]
    pub fn object(self) -> usize {
        self.0 as usize
    }
}

/// A list for each query. It is unordered, and is cut back to its nearest half whenever it is full,
/// so that a candidate costs the same however many neighbours are wanted.
pub(super) struct Best<T> {
    n_neighbors: usize,
    entries: Vec<Neighbor>,
    lengths: Vec<usize>,
    /// Only candidates before a query's limit can be among its neighbours. With one neighbour, the
    /// limit is the whole list.
    pub limits: Vec<Neighbor>,
    /// The distances of the limits, for vector code.
    pub reaches: Vec<T>,
}

impl<T: Real> Best<T> {
    pub fn new(n_queries: usize, n_neighbors: usize) -> Result<Self> {
        let open = Neighbor::new(f64::INFINITY, Neighbor::NONE);
        Ok(Self {
            n_neighbors,
            entries: memory::filled(n_queries * 2 * n_neighbors, open)?,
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
        let start = query * 2 * self.n_neighbors;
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
        if self.lengths[query] == 2 * self.n_neighbors {
            self.tighten(query);
        }
    }

    /// Cuts a query's list back to the nearest, and lowers its limit to the last of them.
    pub fn tighten(&mut self, query: usize) {
        let list = self.list(query);
        if list.len() >= self.n_neighbors {
            let last = *self.entries[list].select_nth_unstable(self.n_neighbors - 1).1;
            self.lengths[query] = self.n_neighbors;
            self.set_limit(query, last);
        }
    }

    /// A query's neighbours, nearest first.
    pub fn finish(&mut self, query: usize) -> &[Neighbor] {
        if self.n_neighbors == 1 {
            return std::slice::from_ref(&self.limits[query]);
        }
        let list = self.list(query);
        let list = &mut self.entries[list];
        list.sort_unstable();
        &list[..self.n_neighbors.min(list.len())]
    }
}
