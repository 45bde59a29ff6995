//! Neighbours among wide rows. The screen bounds every pair from bytes, and only the few pairs that
//! the bounds cannot rule out are computed. The result is that of tiles.

use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::{dispatch, f32x16, prelude::*, u32x16};

use super::pass::Pass;
use super::search::{Link, Search, Sink, Traits, first_lanes};
use super::shortlist::{Judge, Shortlists, Survivor};
use super::tiled::Tiles;
use crate::exec::{SCALAR, lock};
use crate::partition::Groups;
use crate::real::{STRIP, set_bits};
use crate::reduce::screen::{CodePanel, Codes, Frame, LANES, estimate};
use crate::reduce::tile::WIDTH;
use crate::{Exec, Objects, Points, Real, Result, Source, memory};

/// Terms of this size can be combined with squared distances in `f32`.
const SOUND_TERMS: Range<f32> = 1e-18..1e18;

/// Blocks in which more than one pair in so many survives are left to tiles.
const DENSE: usize = 6;
/// Fewer queries do not make up for packing a block of candidates.
const LEAST_TILED: usize = 64;
/// Rows are ordered by the nearest of some pivots: one for so many rows, and at most so many.
const ROWS_A_PIVOT: usize = 256;
const MOST_PIVOTS: usize = 256;

/// The candidates, rounded to bytes.
pub(super) struct Coded<T> {
    frame: Frame<T>,
    /// By a candidate's number less that of the first.
    codes: Codes,
    first: usize,
    /// The candidates in the order of the panel.
    pub order: Vec<usize>,
    panel: CodePanel,
}

impl<T: Real> Coded<T> {
    /// Within a cluster that is far from the others, the bounds rule out few pairs. `is_grouped`
    /// puts near rows side by side, so that those pairs fill whole blocks, which tiles compute fast.
    pub fn new(
        points: &Points<T>,
        candidates: Range<usize>,
        is_grouped: bool,
        exec: &Exec,
    ) -> Result<Self> {
        let (first, objects) = (candidates.start, Objects::Span(candidates.start, candidates.end));
        let frame = Frame::around(points, objects, exec)?;
        let (codes, count) = (Codes::new(&frame, points, objects, exec)?, candidates.len());
        let mut order = memory::collect(0..count)?;
        if is_grouped && count > ROWS_A_PIVOT {
            order = by_pivot(&codes, &order, exec)?;
        }
        let panel = CodePanel::new(&codes, Objects::List(&order), exec)?;
        order.iter_mut().for_each(|position| *position += first);
        Ok(Self { frame, codes, first, order, panel })
    }
}

/// All `positions` of the codes, grouped by their nearest pivot.
fn by_pivot(codes: &Codes, positions: &[usize], exec: &Exec) -> Result<Vec<usize>> {
    let count = positions.len();
    let n_pivots = (count / ROWS_A_PIVOT).next_multiple_of(LANES).min(MOST_PIVOTS);
    let pivots = memory::collect((0..n_pivots).map(|pivot| pivot * count / n_pivots))?;
    let (panel, mut labels) =
        (CodePanel::new(codes, Objects::List(&pivots), exec)?, memory::zeroed(count)?);
    let tasks = positions.chunks(WIDTH).zip(labels.chunks_mut(WIDTH));
    exec.for_each(count * n_pivots * 4 * SCALAR, tasks, |(positions, labels)| {
        let (mut lines, mut least) = ([[0.0; LANES]; WIDTH], [f32::INFINITY; WIDTH]);
        for strip in panel.strips() {
            estimate(codes, positions, &panel, strip, &mut lines);
            for (row, label) in labels.iter_mut().enumerate() {
                for (pivot, &distance) in (strip * LANES..).zip(&lines[row]) {
                    if distance < least[row] {
                        (least[row], *label) = (distance, pivot);
                    }
                }
            }
        }
        Ok(())
    })?;
    Ok(Groups::new(&labels, n_pivots)?.rows)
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
    /// Where its codes are.
    positions: [usize; WIDTH],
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
    tiles: Tiles<'a, T>,
    is_mutual: bool,
    /// The positions of the queries with so many survivors that tiles are faster.
    pub crowded: Mutex<Vec<usize>>,
    sink: Sink<'a>,
}

impl<'a, T: Real> Screened<'a, T> {
    /// `None` if the search's terms would lose their digits in the frame.
    pub fn new(
        search: Search<'a, T>,
        points: &'a Points<'a, T>,
        coded: &'a Coded<T>,
        is_mutual: bool,
        sink: Sink<'a>,
        exec: &'a Exec,
    ) -> Result<Option<Self>> {
        let candidates = Objects::List(&coded.order);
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
        let traits = Traits::new(
            &Search { queries, n_neighbors, link, terms: &terms, groups },
            candidates,
            exec,
        )?;
        let (tiles, crowded) = (Tiles::new(search, candidates, exec)?, Mutex::default());
        Ok(Some(Self { judge, terms, candidates, coded, traits, tiles, is_mutual, crowded, sink }))
    }

    /// Compares a block of queries with a block of candidates by tiles.
    fn by_tiles(
        &self,
        found: &mut Found<T>,
        columns: Range<usize>,
        mut mirror: Option<&mut Found<T>>,
    ) -> Result<()> {
        let panel =
            self.judge.points.panel(self.candidates.slice(columns.clone()), self.judge.exec)?;
        let mirrored = mirror.as_mut().map(|mirror| (mirror.start, &mut mirror.lists.best));
        self.tiles.compare(
            (&*panel, columns.start),
            (found.start, &mut found.lists.best),
            columns,
            mirrored,
        )?;
        for Found { lists, .. } in [found].into_iter().chain(mirror) {
            (0..lists.len()).for_each(|row| lists.update_reach(row, &self.judge));
        }
        Ok(())
    }

    /// Looks for survivors in the estimates from a block of queries to one strip of the screen.
    /// If there are more than `most`, it keeps none and returns false.
    #[inline(always)]
    fn absorb<S: Simd>(
        &self,
        simd: S,
        lines: &[[f32; LANES]],
        (strip, most): (usize, usize),
        Found { start, rows, lists, .. }: &mut Found<T>,
        mirror: Option<&mut Found<T>>,
    ) -> bool {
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
        let count = |side: usize| {
            hits[side][..n_hits[side]].iter().map(|hit| hit.1.count_ones() as usize).sum::<usize>()
        };
        if most < usize::MAX && count(0).max(count(1)) > most {
            return false;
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
        let Some(mirror) = mirror else { return true };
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
        true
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
        let known = codes.as_ref().unwrap_or(&self.coded.codes);
        let mut rows = Rows { positions: [0; _], radii: [0.0; _], terms: [0.0; _], groups: [0; _] };
        for (row, query) in queries.iter().enumerate() {
            rows.positions[row] = if self.is_mutual { query - self.coded.first } else { row };
            (rows.radii[row], rows.groups[row]) =
                (known.radius(rows.positions[row]), search.group(query));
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
        let (n_rows, mut lines) = (found.lists.len(), [[0.0; LANES]; WIDTH]);
        // The first strip stands for the block. With one neighbour, reaches fall too fast to tell.
        let may_tile = n_rows >= LEAST_TILED && self.judge.search.n_neighbors > 1;
        let mut most = if may_tile { n_rows * LANES / DENSE } else { usize::MAX };
        for strip in columns.start / LANES..columns.end.div_ceil(LANES) {
            let codes = found.codes.as_ref().unwrap_or(&self.coded.codes);
            estimate(codes, &found.rows.positions[..n_rows], &self.coded.panel, strip, &mut lines);
            let (lines, own, other) = (&lines[..n_rows], &mut *found, mirror.as_deref_mut());
            if !dispatch!(self.judge.exec.level, simd => self.absorb(simd, lines, (strip, most), own, other))
            {
                return self.by_tiles(found, columns, mirror);
            }
            most = usize::MAX;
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
