//! Neighbours among wide rows. The screen bounds every pair from bytes, and tiles then compute the
//! few pairs that the bounds cannot rule out. The result is that of tiles alone.

use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::{dispatch, f32x4, f32x16, prelude::*, u32x16};

use super::best::{Best, Neighbor};
use super::pass::Pass;
use super::search::{Link, Search, Sink, Traits, first_lanes};
use crate::exec::lock;
use crate::metric::formula::Geometry;
use crate::real::{STRIP, padded, set_bits};
use crate::reduce::row::squared_distance;
use crate::reduce::screen::{CodePanel, Codes, Frame, LANES, estimate};
use crate::reduce::tile::{WIDTH, sweep};
use crate::{Exec, Objects, Points, Real, Result, Source, memory};

/// Room for the `f32` operations that square the bounds and apply the link.
const ROUNDING: f32 = 8.0 * f32::EPSILON;
/// A single distance takes as long as so many pairs in a tile.
const SINGLE_COST: usize = 8;
/// Beyond its neighbours, a query keeps at most so many survivors, which bounds the memory.
const MOST_SURVIVORS: usize = 256;

/// The candidates, rounded to bytes.
pub(super) struct Coded<T> {
    frame: Frame<T>,
    codes: Codes,
    panel: CodePanel,
}

impl<T: Real> Coded<T> {
    pub fn new(points: &Points<T>, candidates: Objects, exec: &Exec) -> Result<Self> {
        let frame = Frame::around(points, candidates, exec)?;
        let codes = Codes::new(&frame, points, candidates, exec)?;
        let panel = CodePanel::new(&codes, Objects::all(candidates.len()), exec)?;
        Ok(Self { frame, codes, panel })
    }
}

/// Bounds on the squared distance to a candidate, in the frame and after the link.
#[derive(Clone, Copy)]
struct Survivor {
    lower: f32,
    upper: f32,
    object: u32,
    /// Whether the bounds come from floats, and so differ only by rounding.
    is_sharp: bool,
}

pub(super) struct Found {
    queries: Range<usize>,
    /// `None` where the queries are the candidates, whose codes exist.
    codes: Option<Codes>,
    survivors: Vec<Vec<Survivor>>,
    /// For each query, a bound on its last neighbour. Below zero once it has too many survivors.
    reaches: [f32; WIDTH],
    /// For each query, the distances that were computed singly.
    n_sharpened: [u32; WIDTH],
}

pub(super) struct Screened<'a, T: Real> {
    search: Search<'a, T>,
    /// The same search with its terms in the frame.
    framed: Search<'a, f32>,
    points: &'a Points<'a, T>,
    candidates: Objects<'a>,
    coded: &'a Coded<T>,
    traits: Traits<f32>,
    is_mutual: bool,
    /// The positions of the queries with so many survivors that tiles are faster.
    pub crowded: Mutex<Vec<usize>>,
    sink: Sink<'a>,
    exec: &'a Exec<'a>,
}

/// The terms of a search as they apply to squared distances in the frame. `None` if they would
/// lose their digits there.
pub(super) fn framed_terms<T: Real>(
    search: &Search<T>,
    points: &Points<T>,
    coded: &Coded<T>,
) -> Result<Option<Vec<f32>>> {
    let (factor, is_squared) =
        (coded.frame.squared_factor(), points.geometry() == Geometry::Squared);
    let framed = |term: &T| match (search.link, is_squared) {
        (Link::Quotient, _) => term.wide() as f32,
        (_, true) => (term.wide() * factor) as f32,
        (_, false) => (term.wide() * term.wide() * factor) as f32,
    };
    let terms = memory::collect(search.terms.iter().map(framed))?;
    let is_sound =
        |(framed, term): (&f32, &T)| *term == T::ZERO || (1e-18..1e18).contains(&framed.abs());
    Ok(terms.iter().zip(search.terms).all(is_sound).then_some(terms))
}

impl<'a, T: Real> Screened<'a, T> {
    pub fn new(
        (search, terms): (Search<'a, T>, &'a [f32]),
        (points, candidates, coded): (&'a Points<'a, T>, Objects<'a>, &'a Coded<T>),
        is_mutual: bool,
        sink: Sink<'a>,
        exec: &'a Exec,
    ) -> Result<Self> {
        let Search { queries, n_neighbors, link, groups, .. } = search;
        let framed = Search { queries, n_neighbors, link, terms, groups };
        let (traits, crowded) = (Traits::new(&framed, candidates)?, Mutex::default());
        Ok(Self {
            search,
            framed,
            points,
            candidates,
            coded,
            traits,
            is_mutual,
            crowded,
            sink,
            exec,
        })
    }

    /// Looks for survivors in the estimates from a block of queries to one strip of the screen.
    #[inline(always)]
    fn absorb<S: Simd>(
        &self,
        simd: S,
        (lines, rows): (&[[f32; LANES]], &Rows),
        strip: usize,
        found: &mut Found,
        mut mirror: Option<&mut Found>,
    ) -> Result<()> {
        let (first, link) = (strip * LANES, self.search.link);
        let lanes = first % STRIP..first % STRIP + LANES;
        let terms = f32x16::from_slice(simd, &self.traits.terms[first / STRIP][lanes.clone()]);
        let groups = u32x16::from_slice(simd, &self.traits.groups[first / STRIP][lanes]);
        let present = first_lanes(self.candidates.len() - first);
        let radii = self.coded.panel.radii(simd, strip);
        let mirrored = mirror.as_ref().map_or(0, |mirror| first - mirror.queries.start);
        let mut reaches = match &mirror {
            Some(mirror) => f32x16::from_slice(simd, &mirror.reaches[mirrored..][..LANES]),
            None => f32x16::splat(simd, -1.0),
        };
        for (row, line) in lines.iter().enumerate().take(WIDTH) {
            let (estimates, radii) = (f32x16::from_slice(simd, line), radii + rows.radii[row]);
            let (lower, term) =
                ((estimates - radii).max(0.0), f32x16::splat(simd, rows.terms[row]));
            let lower = link.apply(lower * lower, term, terms);
            let outsiders = present & !groups.simd_eq(rows.groups[row]).to_bitmask();
            if lower.simd_le(reaches.max(found.reaches[row])).to_bitmask() & outsiders == 0 {
                continue;
            }
            let upper = link.apply((estimates + radii) * (estimates + radii), term, terms);
            let (lowers, uppers): ([f32; LANES], [f32; LANES]) = (lower.into(), upper.into());
            let survivor = |lane: usize, object: usize| Survivor {
                lower: lowers[lane],
                upper: uppers[lane],
                object: object as u32,
                is_sharp: false,
            };
            for lane in set_bits(lower.simd_le(found.reaches[row]).to_bitmask() & outsiders) {
                self.keep(found, row, survivor(lane, self.candidates.get(first + lane)))?;
            }
            if let Some(mirror) = mirror.as_deref_mut() {
                let query = self.search.queries.get(found.queries.start + row);
                for lane in set_bits(lower.simd_le(reaches).to_bitmask() & outsiders) {
                    if self.keep(mirror, mirrored + lane, survivor(lane, query))? {
                        reaches = f32x16::from_slice(simd, &mirror.reaches[mirrored..][..LANES]);
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether the query's reach changed.
    #[inline(always)]
    fn keep(&self, found: &mut Found, row: usize, survivor: Survivor) -> Result<bool> {
        let is_full = found.survivors[row].len() == found.survivors[row].capacity();
        if is_full {
            self.make_room(found, row)?;
        }
        found.survivors[row].push(survivor);
        Ok(is_full)
    }

    #[inline(never)]
    fn make_room(&self, found: &mut Found, row: usize) -> Result<()> {
        let n_neighbors = self.search.n_neighbors;
        self.thin(found, row, 3 * n_neighbors + STRIP, n_neighbors + MOST_SURVIVORS);
        let survivors = &mut found.survivors[row];
        let n_tolerated = 4 * n_neighbors + self.candidates.len() / SINGLE_COST;
        if survivors.len() > n_neighbors + MOST_SURVIVORS / 2
            && survivors.iter().all(|entry| entry.is_sharp)
            || found.n_sharpened[row] as usize > n_tolerated
        {
            survivors.clear();
            found.reaches[row] = -1.0;
        } else if 3 * survivors.len() > 2 * survivors.capacity() {
            let mut larger = memory::reserved(2 * survivors.len())?;
            larger.extend_from_slice(survivors);
            *survivors = larger;
        }
        Ok(())
    }

    /// Prunes a query's survivors. If more than `many` remain, it sharpens the likeliest, which
    /// lowers the reach. If more than `most` still remain, it sharpens all.
    fn thin(&self, found: &mut Found, row: usize, many: usize, most: usize) {
        let (survivors, reach) = (&mut found.survivors[row], &mut found.reaches[row]);
        let query = self.search.queries.get(found.queries.start + row);
        self.prune(survivors, reach);
        for (tolerated, n_chosen) in [(many, self.search.n_neighbors), (most, usize::MAX)] {
            if survivors.len() <= tolerated {
                return;
            }
            let chosen = 0..n_chosen.min(survivors.len());
            if chosen.end < survivors.len() {
                survivors.select_nth_unstable_by_key(chosen.end, |entry| {
                    (entry.lower + entry.upper).to_bits()
                });
            }
            let chosen = &mut survivors[chosen];
            found.n_sharpened[row] +=
                dispatch!(self.exec.level, simd => self.sharpen(simd, query, chosen));
            self.prune(survivors, reach);
        }
    }

    /// Replaces bounds from bytes by bounds from floats, and counts those that it replaced.
    #[inline(always)]
    fn sharpen<S: Simd>(&self, simd: S, query: usize, survivors: &mut [Survivor]) -> u32 {
        let (point, frame, mut count) = (self.points.row(query), &self.coded.frame, 0);
        let term = f32x4::splat(simd, self.framed.term(query));
        for position in 0..survivors.len() {
            if let Some(coming) = survivors.get(position + 1).filter(|coming| !coming.is_sharp) {
                memory::prefetch_all(self.points.row(coming.object as usize));
            }
            let Survivor { lower, upper, object, is_sharp } = &mut survivors[position];
            if !std::mem::replace(is_sharp, true) {
                let object = *object as usize;
                let distance = squared_distance(simd, point, self.points.row(object)).wide().sqrt();
                let bounds = [frame.below(distance).max(0.0), frame.above(distance), 0.0, 0.0];
                let (bounds, other) = (f32x4::from_slice(simd, &bounds), self.framed.term(object));
                let bounds =
                    self.search.link.apply(bounds * bounds, term, f32x4::splat(simd, other));
                (*lower, *upper, count) = (bounds[0], bounds[1], count + 1);
            }
        }
        count
    }

    /// Drops the survivors that are certainly farther than enough others.
    fn prune(&self, survivors: &mut Vec<Survivor>, reach: &mut f32) {
        let last = self.search.n_neighbors - 1;
        if survivors.len() > last {
            let nth = survivors.select_nth_unstable_by_key(last, |entry| entry.upper.to_bits()).1;
            *reach = reach.min(nth.upper * (1.0 + 2.0 * ROUNDING) + f32::MIN_POSITIVE);
            let mut kept = 0;
            for position in 0..survivors.len() {
                survivors[kept] = survivors[position];
                kept += usize::from(survivors[kept].lower <= *reach);
            }
            survivors.truncate(kept);
        }
    }

    /// Computes the distances from a query to `objects`, and offers them to the first list of `best`.
    fn compute(&self, query: usize, objects: &[usize], best: &mut Best<T>) -> Result<()> {
        let (search, exec) = (&self.search, self.exec);
        let panel = self.points.panel(Objects::List(objects), exec)?;
        sweep(&*panel, Objects::Span(query, query + 1), 0..objects.len(), exec, |tile| {
            let strips = tile.values[..padded(objects.len())].as_chunks::<STRIP>().0;
            for (mut values, objects) in strips.iter().copied().zip(objects.chunks(STRIP)) {
                let terms = std::array::from_fn(|lane| search.term(objects[lane % objects.len()]));
                dispatch!(exec.level, simd => {
                    search.link.apply_to_strip(simd, &mut values, search.term(query), &terms);
                });
                for (value, &object) in values.iter().zip(objects) {
                    best.offer(0, Neighbor::new(value.wide(), object));
                }
            }
        })
    }
}

/// What the screen needs of each query in a block.
struct Rows {
    radii: [f32; WIDTH],
    terms: [f32; WIDTH],
    groups: [u32; WIDTH],
}

impl<T: Real> Pass for Screened<'_, T> {
    type Found = Found;

    fn open(&self, queries: Range<usize>) -> Result<Found> {
        let objects = self.search.queries.slice(queries.clone());
        let encode = || Codes::new(&self.coded.frame, self.points, objects, self.exec);
        let codes = (!self.is_mutual).then(encode).transpose()?;
        let room = |_| memory::reserved(2 * self.search.n_neighbors + LANES);
        let survivors = queries.clone().map(room).collect::<Result<_>>()?;
        Ok(Found {
            queries,
            codes,
            survivors,
            reaches: [f32::INFINITY; WIDTH],
            n_sharpened: [0; WIDTH],
        })
    }

    fn meet(
        &self,
        found: &mut Found,
        columns: Range<usize>,
        mut mirror: Option<&mut Found>,
    ) -> Result<()> {
        let (own_codes, n_rows) = (found.codes.take(), found.queries.len());
        let (codes, start) = match &own_codes {
            Some(codes) => (codes, 0),
            None => (&self.coded.codes, found.queries.start),
        };
        let positions: [usize; WIDTH] = std::array::from_fn(|row| start + row);
        let mut rows = Rows { radii: [0.0; _], terms: [0.0; _], groups: [0; _] };
        for (row, query) in self.search.queries.slice(found.queries.clone()).iter().enumerate() {
            rows.radii[row] = codes.radius(start + row);
            (rows.terms[row], rows.groups[row]) =
                (self.framed.term(query), self.framed.group(query));
        }
        let mut lines = [[0.0; LANES]; WIDTH];
        for strip in columns.start / LANES..columns.end.div_ceil(LANES) {
            estimate(codes, &positions[..n_rows], &self.coded.panel, strip, &mut lines);
            let (estimates, found, mirror) =
                ((&lines[..n_rows], &rows), &mut *found, mirror.as_deref_mut());
            dispatch!(self.exec.level, simd => self.absorb(simd, estimates, strip, found, mirror))?;
        }
        found.codes = own_codes;
        Ok(())
    }

    fn close(&self, mut found: Found) -> Result<()> {
        let mut best = Best::new(1, self.search.n_neighbors)?;
        for (row, position) in found.queries.clone().enumerate() {
            if found.reaches[row] < 0.0 {
                memory::push(&mut lock(&self.crowded), position)?;
                continue;
            }
            // Tiles cost the same for any number of objects up to a whole strip.
            let free = padded(self.search.n_neighbors);
            self.thin(&mut found, row, free, free);
            let objects =
                memory::collect(found.survivors[row].iter().map(|entry| entry.object as usize))?;
            best.reset(0, f64::INFINITY);
            for objects in objects.chunks(WIDTH) {
                self.compute(self.search.queries.get(position), objects, &mut best)?;
            }
            (self.sink)(position, best.finish(0));
        }
        Ok(())
    }
}
