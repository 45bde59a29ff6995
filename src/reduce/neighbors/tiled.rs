//! Neighbours from the tiles of all pairs, which every source can give.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::best::Best;
use super::neighbor::Neighbor;
use super::pass::Pass;
use super::search::{Search, Sink, Traits, within, within_each};
use crate::matrix::blocks;
use crate::real::{STRIP, set_bits};
use crate::reduce::tile::{Tile, sweep, width_for};
use crate::source::Panel;
use crate::{Exec, Objects, Real, Result};

/// The lists of a block of queries, and the position of the first.
pub(super) type Lists<'a, T> = (usize, &'a mut Best<T>);

/// Offers the pairs of tiles to lists of neighbours.
pub(super) struct Tiles<'a, T> {
    search: Search<'a, T>,
    candidates: Objects<'a>,
    traits: Traits<T>,
    exec: &'a Exec<'a>,
}

impl<'a, T: Real> Tiles<'a, T> {
    pub fn new(search: Search<'a, T>, candidates: Objects<'a>, exec: &'a Exec) -> Result<Self> {
        Ok(Self { traits: Traits::new(&search, candidates, exec)?, search, candidates, exec })
    }

    /// See [`Pass::meet`]. The panel holds the candidates from the position `offset` on.
    pub fn compare(
        &self,
        (panel, offset): (&dyn Panel<T>, usize),
        (start, best): Lists<T>,
        columns: Range<usize>,
        mut mirror: Option<Lists<T>>,
    ) -> Result<()> {
        let (rows, exec) = (self.search.queries.slice(start..start + best.limits.len()), self.exec);
        for columns in blocks(columns, width_for::<T>(panel.cost())) {
            let strip = columns.start / STRIP;
            sweep(panel, rows, columns.start - offset..columns.end - offset, exec, |tile| {
                let mirror = mirror.as_mut().map(|(start, best)| (*start, &mut **best));
                let lists = (start, &mut *best);
                dispatch!(exec.level, simd => self.absorb(simd, &tile, strip, lists, mirror));
            })?;
        }
        Ok(())
    }

    #[inline(always)]
    fn absorb<S: Simd>(
        &self,
        simd: S,
        tile: &Tile<T>,
        first_strip: usize,
        (start, best): Lists<T>,
        mut mirror: Option<Lists<T>>,
    ) {
        for (row, values) in tile.rows() {
            let query = self.search.queries.get(start + row);
            let (term, group) = (self.search.term(query), self.search.group(query));
            for (strip, values) in (first_strip..).zip(values.as_chunks::<STRIP>().0) {
                let (mut values, first) = (*values, strip * STRIP);
                self.search.link.apply_to_strip(simd, &mut values, term, &self.traits.terms[strip]);
                let outsiders = self.traits.outsiders(simd, strip, group);
                let hits = within(simd, &values, best.reaches[row]) & outsiders;
                best.offer_strip(simd, row, (&values, hits), |lane| {
                    self.candidates.get(first + lane)
                });
                if let Some((start, best)) = &mut mirror {
                    let first = first - *start;
                    let near = within_each(simd, &values, &best.reaches[first..]);
                    for lane in set_bits(near & outsiders) {
                        best.offer(first + lane, Neighbor::new(values[lane].wide(), query));
                    }
                }
            }
        }
    }
}

pub(super) struct Tiled<'a, T> {
    pub tiles: Tiles<'a, T>,
    /// All candidates.
    pub panel: &'a dyn Panel<T>,
    pub sink: Sink<'a>,
}

impl<T: Real> Pass for Tiled<'_, T> {
    type Found = (usize, Best<T>);

    fn open(&self, queries: Range<usize>) -> Result<Self::Found> {
        let Tiles { search, exec, .. } = &self.tiles;
        Ok((queries.start, Best::new(queries.len(), search.n_neighbors, exec)?))
    }

    fn meet(
        &self,
        (start, best): &mut Self::Found,
        columns: Range<usize>,
        mirror: Option<&mut Self::Found>,
    ) -> Result<()> {
        let mirror = mirror.map(|(start, best)| (*start, best));
        self.tiles.compare((self.panel, 0), (*start, best), columns, mirror)
    }

    fn close(&self, (start, mut best): Self::Found) -> Result<()> {
        best.finish(best.limits.len(), |row, found| (self.sink)(start + row, found));
        Ok(())
    }
}
