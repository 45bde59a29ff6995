//! What a search asks for, and the vector steps that all ways of searching share.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::{prelude::*, u32x16};

use super::neighbor::Neighbor;
use crate::exec::SCALAR;
use crate::real::{STRIP, load, splat, store, vectors};
use crate::{Exec, Objects, Real, Result, memory};

/// What a progress bar calls a search.
pub(super) const STAGE: &str = "neighbours";

/// How the distance of two objects is changed by a number that each has, its *term*. The result
/// never falls as the distance or a term rises, so bounds on those give a bound on it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Link {
    /// The distance itself.
    Plain,
    /// The largest of the distance and the terms. With core distances, mutual reachability.
    Largest,
    /// The sum of all three. With the variances of clusters, their mean squared distance.
    Sum,
    /// The distance over minus the sum of the terms. With -1 / (2 · size), Ward's distance.
    Quotient,
}

impl Link {
    #[inline(always)]
    pub(super) fn apply<S: Simd, V: SimdFloat<S>>(self, distance: V, first: V, second: V) -> V {
        match self {
            Self::Plain => distance,
            Self::Largest => distance.max(first.max(second)),
            Self::Sum => distance + (first + second),
            Self::Quotient => distance / -(first + second),
        }
    }

    /// Applies the link to a strip of distances, between one object and as many others.
    #[inline(always)]
    pub(super) fn apply_to_strip<T: Real, S: Simd>(
        self,
        simd: S,
        distances: &mut [T; STRIP],
        term: T,
        others: &[T; STRIP],
    ) {
        for lane in vectors::<T, S>(simd, if self == Self::Plain { 0 } else { STRIP }) {
            let (distance, others) = (load(simd, distances, lane), load(simd, others, lane));
            store::<T, S>(self.apply(distance, splat(simd, term), others), distances, lane);
        }
    }
}

/// Objects in groups, for finding the nearest object of another group.
#[derive(Clone, Copy)]
pub(crate) struct Groups<'a> {
    /// The group of each object.
    pub of: &'a [u32],
    /// For each group, the bits of the least distance to another that is known. A query that has
    /// nothing so near may get a lower bound, at [`Neighbor::NONE`], in place of its neighbour.
    pub reaches: &'a [AtomicU64],
}

impl Groups<'_> {
    /// Whether `other` is an object of another group. [`Neighbor::NONE`] is not.
    #[inline(always)]
    pub fn are_apart(self, object: usize, other: usize) -> bool {
        self.of[select_unpredictable(other == Neighbor::NONE, object, other)] != self.of[object]
    }

    /// The reach of an object's group.
    #[inline(always)]
    pub fn reach(self, object: usize) -> f64 {
        f64::from_bits(self.reaches[self.of[object] as usize].load(Relaxed))
    }

    /// Lets the rest of an object's group profit from a `distance` that it has found.
    #[inline(always)]
    pub fn lower_reach(self, object: usize, distance: f64) {
        if distance < self.reach(object) {
            self.reaches[self.of[object] as usize].fetch_min(distance.to_bits(), Relaxed);
        }
    }
}

/// Receives the position of a query, and its neighbours from the nearest on.
pub(crate) type Sink<'a> = &'a (dyn Fn(usize, &[Neighbor]) + Sync);

/// The nearest candidates of some queries. No object is its own neighbour.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a, T> {
    pub queries: Objects<'a>,
    pub n_neighbors: usize,
    pub link: Link,
    /// The term of each object. [`Link::Plain`] needs none.
    pub terms: &'a [T],
    /// Only for a single neighbour.
    pub groups: Option<Groups<'a>>,
}

impl<'a, T: Real> Search<'a, T> {
    pub fn new(queries: Objects<'a>, n_neighbors: usize) -> Self {
        Self { queries, n_neighbors, link: Link::Plain, terms: &[], groups: None }
    }

    #[inline(always)]
    pub(super) fn term(&self, object: usize) -> T {
        self.terms.get(object).copied().unwrap_or(T::ZERO)
    }

    /// Without groups, each object is in one of its own.
    #[inline(always)]
    pub(super) fn group(&self, object: usize) -> u32 {
        self.groups.map_or(object as u32, |groups| groups.of[object])
    }

    /// The distance beyond which a query needs no neighbour.
    #[inline(always)]
    pub(super) fn reach(&self, object: usize) -> f64 {
        self.groups.map_or(f64::INFINITY, |groups| groups.reach(object))
    }
}

/// The terms and groups of some objects, a strip at a time.
pub(super) struct Traits<T> {
    pub terms: Vec<[T; STRIP]>,
    pub groups: Vec<[u32; STRIP]>,
    count: usize,
}

impl<T: Real> Traits<T> {
    /// The last object repeats to fill its strip.
    pub fn new(search: &Search<T>, objects: Objects, exec: &Exec) -> Result<Self> {
        const STRIPS_PER_TASK: usize = 64;
        let (count, n_strips) = (objects.len(), objects.len().div_ceil(STRIP));
        let (mut terms, mut groups) = (memory::zeroed(n_strips)?, memory::zeroed(n_strips)?);
        let parts = terms.chunks_mut(STRIPS_PER_TASK).zip(groups.chunks_mut(STRIPS_PER_TASK));
        let tasks = objects.chunks(STRIPS_PER_TASK * STRIP).zip(parts);
        exec.for_each(count * 4 * SCALAR, tasks, |(objects, (terms, groups))| {
            let object = |position: usize| objects.get(position.min(objects.len() - 1));
            for (position, group) in groups.as_flattened_mut().iter_mut().enumerate() {
                *group = search.group(object(position));
            }
            if search.link != Link::Plain {
                for (position, term) in terms.as_flattened_mut().iter_mut().enumerate() {
                    *term = search.term(object(position));
                }
            }
            Ok(())
        })?;
        Ok(Self { terms, groups, count })
    }

    /// The lanes of a strip that hold an object from outside `group`.
    #[inline(always)]
    pub fn outsiders<S: Simd>(&self, simd: S, strip: usize, group: u32) -> u64 {
        first_lanes(self.count - strip * STRIP) & !in_group(simd, &self.groups[strip], group)
    }
}

/// The first `count` lanes of a strip, or all if it has fewer.
#[inline(always)]
pub(super) fn first_lanes(count: usize) -> u64 {
    (1 << count.min(STRIP)) - 1
}

#[inline(always)]
pub(super) fn in_group<S: Simd>(simd: S, groups: &[u32; STRIP], group: u32) -> u64 {
    let low = u32x16::from_slice(simd, &groups[..16]).simd_eq(group).to_bitmask();
    low | u32x16::from_slice(simd, &groups[16..]).simd_eq(group).to_bitmask() << 16
}

/// The lanes of a strip that are no more than `reach`.
#[inline(always)]
pub(super) fn within<T: Real, S: Simd>(simd: S, values: &[T; STRIP], reach: T) -> u64 {
    let mut lanes = 0;
    for lane in vectors::<T, S>(simd, STRIP) {
        lanes |= load(simd, values, lane).simd_le(splat(simd, reach)).to_bitmask() << lane;
    }
    lanes
}

/// The lanes of a strip that are no more than their own reach.
#[inline(always)]
pub(super) fn within_each<T: Real, S: Simd>(simd: S, values: &[T], reaches: &[T]) -> u64 {
    let (values, reaches, mut lanes) = (&values[..STRIP], &reaches[..STRIP], 0);
    for lane in vectors::<T, S>(simd, STRIP) {
        lanes |= load(simd, values, lane).simd_le(load(simd, reaches, lane)).to_bitmask() << lane;
    }
    lanes
}
