//! Neighbours from the tiles of all pairs, which every source can give.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::best::{Best, Neighbor};
use super::pass::Pass;
use super::search::{Search, Sink, Traits, within, within_each};
use crate::matrix::blocks;
use crate::real::{STRIP, set_bits};
use crate::reduce::tile::{Tile, sweep, width_for};
use crate::source::Panel;
use crate::{Exec, Objects, Real, Result};

pub(super) struct Tiled<'a, T> {
    search: Search<'a, T>,
    candidates: Objects<'a>,
    panel: &'a dyn Panel<T>,
    traits: Traits<T>,
    sink: Sink<'a>,
    exec: &'a Exec<'a>,
}

pub(super) struct Found<T> {
    queries: Range<usize>,
    best: Best<T>,
}

impl<'a, T: Real> Tiled<'a, T> {
    /// `panel` holds the `candidates`.
    pub fn new(
        search: Search<'a, T>,
        candidates: Objects<'a>,
        panel: &'a dyn Panel<T>,
        sink: Sink<'a>,
        exec: &'a Exec,
    ) -> Result<Self> {
        Ok(Self {
            traits: Traits::new(&search, candidates)?,
            search,
            candidates,
            panel,
            sink,
            exec,
        })
    }

    #[inline(always)]
    fn absorb<S: Simd>(
        &self,
        simd: S,
        tile: &Tile<T>,
        first_strip: usize,
        Found { queries, best }: &mut Found<T>,
        mut mirror: Option<&mut Found<T>>,
    ) {
        for (row, values) in tile.rows() {
            let query = self.search.queries.get(queries.start + row);
            let (term, group) = (self.search.term(query), self.search.group(query));
            for (strip, values) in (first_strip..).zip(values.as_chunks::<STRIP>().0) {
                let (mut values, first) = (*values, strip * STRIP);
                self.search.link.apply_to_strip(simd, &mut values, term, &self.traits.terms[strip]);
                let outsiders = self.traits.outsiders(simd, strip, group);
                for lane in set_bits(within(simd, &values, best.reaches[row]) & outsiders) {
                    let candidate = self.candidates.get(first + lane);
                    best.offer(row, Neighbor::new(values[lane].wide(), candidate));
                }
                if let Some(Found { queries, best }) = mirror.as_deref_mut() {
                    let first = first - queries.start;
                    let near = within_each(simd, &values, &best.reaches[first..]);
                    for lane in set_bits(near & outsiders) {
                        best.offer(first + lane, Neighbor::new(values[lane].wide(), query));
                    }
                }
            }
        }
    }
}

impl<T: Real> Pass for Tiled<'_, T> {
    type Found = Found<T>;

    fn open(&self, queries: Range<usize>) -> Result<Found<T>> {
        Ok(Found { best: Best::new(queries.len(), self.search.n_neighbors, self.exec)?, queries })
    }

    fn meet(
        &self,
        found: &mut Found<T>,
        columns: Range<usize>,
        mut mirror: Option<&mut Found<T>>,
    ) -> Result<()> {
        let (rows, exec) = (self.search.queries.slice(found.queries.clone()), self.exec);
        for columns in blocks(columns, width_for::<T>(self.panel.cost())) {
            let strip = columns.start / STRIP;
            sweep(self.panel, rows, columns, exec, |tile| {
                let (found, mirror) = (&mut *found, mirror.as_deref_mut());
                dispatch!(exec.level, simd => self.absorb(simd, &tile, strip, found, mirror));
            })?;
        }
        Ok(())
    }

    fn close(&self, Found { queries, mut best }: Found<T>) -> Result<()> {
        queries.enumerate().for_each(|(row, position)| (self.sink)(position, best.finish(row)));
        Ok(())
    }
}
