//! Neighbours among wide rows. The screen bounds every pair from bytes, and only the few pairs that
//! the bounds cannot rule out are computed. The result is that of tiles.

use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::{dispatch, f32x16, prelude::*, u32x16};

use super::pass::Pass;
use super::search::{Link, Search, Sink, Traits, first_lanes};
use super::shortlist::{Judge, Shortlists, Survivor};
use crate::exec::lock;
use crate::real::{STRIP, set_bits};
use crate::reduce::screen::{CodePanel, Codes, Frame, LANES, estimate};
use crate::reduce::tile::WIDTH;
use crate::{Exec, Objects, Points, Real, Result, memory};

/// Terms of this size can be combined with squared distances in `f32`.
const SOUND_TERMS: Range<f32> = 1e-18..1e18;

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

pub(super) struct Found<T> {
    /// The position of the first query.
    start: usize,
    /// `None` where the queries are the candidates, whose codes exist.
    codes: Option<Codes>,
    rows: Rows,
    lists: Shortlists<T>,
}

/// What the screen needs of each query in a block.
struct Rows {
    radii: [f32; WIDTH],
    terms: [f32; WIDTH],
    groups: [u32; WIDTH],
}

pub(super) struct Screened<'a, T: Real> {
    judge: Judge<'a, T>,
    /// The terms of all objects, in the frame.
    terms: Vec<f32>,
    candidates: Objects<'a>,
    coded: &'a Coded<T>,
    traits: Traits<f32>,
    is_mutual: bool,
    /// The positions of the queries with so many survivors that tiles are faster.
    pub crowded: Mutex<Vec<usize>>,
    sink: Sink<'a>,
}

impl<'a, T: Real> Screened<'a, T> {
    /// `None` if the search's terms would lose their digits in the frame.
    pub fn new(
        search: Search<'a, T>,
        (points, candidates, coded): (&'a Points<'a, T>, Objects<'a>, &'a Coded<T>),
        is_mutual: bool,
        sink: Sink<'a>,
        exec: &'a Exec,
    ) -> Result<Option<Self>> {
        let (factor, n_candidates) = (coded.frame.squared_factor(), candidates.len());
        let judge = Judge { search, points, factor, n_candidates, exec };
        let Search { queries, n_neighbors, link, groups, .. } = search;
        let framed = |term: &T| match link {
            Link::Quotient => term.wide() as f32,
            _ => judge.framed(term.wide()),
        };
        let terms = memory::collect(search.terms.iter().map(framed))?;
        let is_sound =
            |(framed, term): (&f32, &T)| *term == T::ZERO || SOUND_TERMS.contains(&framed.abs());
        if !terms.iter().zip(search.terms).all(is_sound) {
            return Ok(None);
        }
        let traits =
            Traits::new(&Search { queries, n_neighbors, link, terms: &terms, groups }, candidates)?;
        let crowded = Mutex::default();
        Ok(Some(Self { judge, terms, candidates, coded, traits, is_mutual, crowded, sink }))
    }

    /// Looks for survivors in the estimates from a block of queries to one strip of the screen.
    #[inline(always)]
    fn absorb<S: Simd>(
        &self,
        simd: S,
        lines: &[[f32; LANES]],
        strip: usize,
        Found { start, rows, lists, .. }: &mut Found<T>,
        mirror: Option<&mut Found<T>>,
    ) {
        let (first, search) = (strip * LANES, &self.judge.search);
        let lanes = first % STRIP..first % STRIP + LANES;
        let columns = Columns {
            link: search.link,
            radii: self.coded.panel.radii(simd, strip),
            terms: f32x16::from_slice(simd, &self.traits.terms[first / STRIP][lanes.clone()]),
        };
        let groups = u32x16::from_slice(simd, &self.traits.groups[first / STRIP][lanes]);
        let present = first_lanes(self.candidates.len() - first);
        let reaches = match &mirror {
            Some(mirror) => {
                f32x16::from_slice(simd, &mirror.lists.reaches[first - mirror.start..][..LANES])
            }
            None => f32x16::splat(simd, -1.0),
        };
        // Which rows have survivors is too hard to foresee for a branch, so they are listed first.
        let (mut hits, mut n_hits) = ([[(0_u16, 0_u16); WIDTH]; 2], [0; 2]);
        for (row, line) in lines.iter().enumerate().take(WIDTH) {
            let lower = columns.bounds(simd, line, rows, row)[0];
            let outsiders = present & !groups.simd_eq(rows.groups[row]).to_bitmask();
            let near = [
                lower.simd_le(lists.reaches[row]).to_bitmask(),
                lower.simd_le(reaches).to_bitmask(),
            ];
            for side in 0..2 {
                hits[side][n_hits[side] % WIDTH] = (row as u16, (near[side] & outsiders) as u16);
                n_hits[side] += usize::from(near[side] & outsiders != 0);
            }
        }
        for &(row, lanes) in &hits[0][..n_hits[0]] {
            let row = usize::from(row);
            let [lower, upper] = columns.bounds(simd, &lines[row], rows, row);
            for lane in set_bits(lanes.into()) {
                let survivor = Survivor {
                    lower: lower[lane],
                    object: self.candidates.get(first + lane) as u32,
                };
                lists.add(simd, row, survivor, upper[lane], &self.judge);
            }
        }
        let Some(mirror) = mirror else { return };
        for &(row, lanes) in &hits[1][..n_hits[1]] {
            let row = usize::from(row);
            let [lower, upper] = columns.bounds(simd, &lines[row], rows, row);
            for lane in set_bits(lanes.into()) {
                let survivor = Survivor {
                    lower: lower[lane],
                    object: search.queries.get(*start + row) as u32,
                };
                mirror.lists.add(
                    simd,
                    first - mirror.start + lane,
                    survivor,
                    upper[lane],
                    &self.judge,
                );
            }
        }
    }
}

/// What the screen needs of the candidates in a strip.
struct Columns<S: Simd> {
    link: Link,
    radii: f32x16<S>,
    terms: f32x16<S>,
}

impl<S: Simd> Columns<S> {
    /// The lower and the upper bounds on a row's squared distances, in the frame and after the link.
    #[inline(always)]
    fn bounds(&self, simd: S, line: &[f32; LANES], rows: &Rows, row: usize) -> [f32x16<S>; 2] {
        let (estimates, radii) = (f32x16::from_slice(simd, line), self.radii + rows.radii[row]);
        let (lower, upper) = ((estimates - radii).max(0.0), estimates + radii);
        let term = f32x16::splat(simd, rows.terms[row]);
        [
            self.link.apply(lower * lower, term, self.terms),
            self.link.apply(upper * upper, term, self.terms),
        ]
    }
}

impl<T: Real> Pass for Screened<'_, T> {
    type Found = Found<T>;

    fn open(&self, positions: Range<usize>) -> Result<Found<T>> {
        let Judge { search, points, exec, .. } = self.judge;
        let (start, queries) = (positions.start, search.queries.slice(positions));
        let encode = || Codes::new(&self.coded.frame, points, queries, exec);
        let codes = (!self.is_mutual).then(encode).transpose()?;
        let (known, first) = codes.as_ref().map_or((&self.coded.codes, start), |own| (own, 0));
        let mut rows = Rows { radii: [0.0; _], terms: [0.0; _], groups: [0; _] };
        for (row, query) in queries.iter().enumerate() {
            (rows.radii[row], rows.groups[row]) = (known.radius(first + row), search.group(query));
            rows.terms[row] = self.terms.get(query).copied().unwrap_or(0.0);
        }
        Ok(Found { start, codes, rows, lists: Shortlists::new(queries, &self.judge)? })
    }

    fn meet(
        &self,
        found: &mut Found<T>,
        columns: Range<usize>,
        mut mirror: Option<&mut Found<T>>,
    ) -> Result<()> {
        let (first, n_rows) = (if self.is_mutual { found.start } else { 0 }, found.lists.len());
        let positions: [usize; WIDTH] = std::array::from_fn(|row| first + row);
        let mut lines = [[0.0; LANES]; WIDTH];
        for strip in columns.start / LANES..columns.end.div_ceil(LANES) {
            let codes = found.codes.as_ref().unwrap_or(&self.coded.codes);
            estimate(codes, &positions[..n_rows], &self.coded.panel, strip, &mut lines);
            let (lines, found, mirror) = (&lines[..n_rows], &mut *found, mirror.as_deref_mut());
            dispatch!(self.judge.exec.level, simd => self.absorb(simd, lines, strip, found, mirror));
        }
        Ok(())
    }

    fn close(&self, Found { start, mut lists, .. }: Found<T>) -> Result<()> {
        for row in 0..lists.len() {
            match lists.finish(row, &self.judge) {
                Some(neighbors) => (self.sink)(start + row, neighbors),
                None => memory::push(&mut lock(&self.crowded), start + row)?,
            }
        }
        Ok(())
    }
}
