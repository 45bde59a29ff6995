//! The nearest centre of each row: the very one that tiles would find, for a fraction of the work.
//!
//! A group of centres is screened only for the rows whose bounds cannot rule it out. Where several
//! centres survive, floats decide.

use std::ops::Range;

use fearless_simd::{dispatch, f32x16, prelude::*};

use super::bounds::{BLOCK, Bounds, Grouping};
use super::codes::{CodePanel, Codes, LANES};
use super::estimates::{Line, estimate};
use super::frame::Frame;
use crate::matrix::blocks;
use crate::memory::prefetch_all;
use crate::metric::formula::Geometry;
use crate::real::{greater, lesser, set_bits};
use crate::reduce::nearest::{NearestInBlock, as_index};
use crate::reduce::row::squared_distance;
use crate::reduce::tile::Scratch;
use crate::source::PointPanel;
use crate::{Exec, Objects, Points, Real, Result, Source, memory};

/// A row with survivors in more strips than this is left to tiles, which bounds the memory.
const MAX_STRIPS: usize = 64;
/// So is one with more than two survivors and one in so many centres, where tiles are faster.
const CROWDED: usize = 8;
const NONE: usize = usize::MAX;

/// Centres, with their codes in a frame.
pub(crate) struct CodedCenters<'a, T: Real> {
    pub frame: &'a Frame<T>,
    pub centers: &'a Points<'a, T>,
    pub grouping: &'a Grouping,
    /// The codes, in the order of the grouping.
    pub panel: &'a CodePanel,
}

impl<T: Real> CodedCenters<'_, T> {
    /// Brings `labels` and `bounds` up to date for at most [`BLOCK`] `objects`, which have `codes`.
    pub fn find(
        &self,
        points: &Points<T>,
        objects: Objects,
        codes: &Codes,
        bounds: &mut Bounds,
        labels: &mut [usize],
        exec: &Exec,
    ) -> Result<()> {
        let mut search = Search {
            coded: self,
            points,
            objects,
            bounds,
            labels,
            exec,
            contested: memory::reserved(4 * objects.len())?,
            latest: [NONE; BLOCK],
            n_contested: [0; BLOCK],
            survivors: Vec::new(),
            unsettled: memory::reserved(objects.len())?,
            rivals: memory::reserved(self.centers.n_objects())?,
        };
        let labelled = search.bounds.upper.map(|upper| upper < f32::MAX);
        search.screen(codes)?;
        search.link();
        // A row lists its present centre, and at most all the lanes of the strips that it contests.
        let most = |row: usize| 1 + LANES * search.n_contested[row].min(MAX_STRIPS);
        let crowd = 2 + search.n_centers() / CROWDED;
        let room = (0..objects.len()).map(|row| most(row).min(crowd)).sum::<usize>();
        search.survivors = memory::reserved(room + 1 + LANES * MAX_STRIPS)?;
        let mut open = memory::reserved(objects.len())?;
        dispatch!(exec.level, simd => {
            for (row, &labelled) in labelled[..objects.len()].iter().enumerate() {
                if search.n_contested[row] > 0 && let Some(survivors) = search.shortlist(simd, row, labelled) {
                    open.push((row, survivors));
                }
            }
            for (number, (row, survivors)) in open.iter().enumerate() {
                if let Some(&(coming, _)) = open.get(number + 1) {
                    prefetch_all(points.row(objects.get(coming)));
                }
                search.settle(simd, *row, survivors.clone());
            }
        });
        search.settle_by_tiles()
    }
}

/// A strip that may hold the nearest centre of a row.
struct Contested {
    lower: Line,
    least: f32,
    row: usize,
    strip: usize,
    group: usize,
    /// The same row's previous entry.
    previous: usize,
}

/// A centre that the screen did not rule out for the row at hand.
struct Survivor {
    center: usize,
    lower: f32,
}

struct Search<'a, T: Real> {
    coded: &'a CodedCenters<'a, T>,
    points: &'a Points<'a, T>,
    objects: Objects<'a>,
    bounds: &'a mut Bounds,
    labels: &'a mut [usize],
    exec: &'a Exec<'a>,
    contested: Vec<Contested>,
    /// For each row, its last entry in `contested`, and how many it has or would have.
    latest: [usize; BLOCK],
    n_contested: [usize; BLOCK],
    survivors: Vec<Survivor>,
    /// The rows that are left to tiles, and for each centre whether one of them needs it.
    unsettled: Vec<usize>,
    rivals: Vec<bool>,
}

impl<T: Real> Search<'_, T> {
    fn screen(&mut self, codes: &Codes) -> Result<()> {
        let (panel, exec, size) = (self.coded.panel, self.exec, self.coded.grouping.size / LANES);
        let (mut rows, Scratch(lines)) = ([0; BLOCK], &mut Scratch([[0.0; LANES]; BLOCK]));
        let Scratch(missed) = &mut Scratch([[f32::INFINITY; LANES]; BLOCK]);
        for (group, strips) in blocks(panel.strips(), size).enumerate() {
            let n_rows = dispatch!(exec.level, simd => self.open(simd, group, &mut rows));
            for strip in strips.filter(|_| n_rows > 0) {
                // Rarely enough to cost nothing beside the strips between.
                if strip % 256 == 255 {
                    exec.check()?;
                }
                let rows = &rows[..n_rows];
                memory::make_room(&mut self.contested, n_rows)?;
                estimate(codes, rows, panel, strip, lines);
                dispatch!(exec.level, simd => self.absorb(simd, codes, rows, (lines, missed), group, strip));
            }
            dispatch!(exec.level, simd => {
                let lower = &mut self.bounds.lower[group];
                for (rows, missed) in rows[..n_rows].chunks(LANES).zip(missed.as_chunks_mut().0) {
                    rows.iter().zip(least_of_each(simd, missed)).for_each(|(&row, least)| lower[row] = least);
                    missed.fill([f32::INFINITY; LANES]);
                }
            });
        }
        Ok(())
    }

    /// Lists the rows that cannot rule out a group, and clears their bounds for it.
    #[inline(always)]
    fn open<S: Simd>(&mut self, simd: S, group: usize, rows: &mut [usize; BLOCK]) -> usize {
        let (Bounds { upper, lower, .. }, mut n_rows) = (&mut *self.bounds, 0);
        let pairs = lower[group].as_chunks_mut::<LANES>().0.iter_mut().zip(upper.as_chunks().0);
        for (first, (lower, upper)) in (0..self.objects.len()).step_by(LANES).zip(pairs) {
            let bounds = f32x16::from_slice(simd, lower);
            let open = bounds.simd_le(f32x16::from_slice(simd, upper as &Line));
            open.select(f32x16::splat(simd, f32::INFINITY), bounds).store_slice(lower);
            let present = (1 << LANES.min(self.objects.len() - first)) - 1;
            for lane in set_bits(open.to_bitmask() & present) {
                (rows[n_rows], n_rows) = (first + lane, n_rows + 1);
            }
        }
        n_rows
    }

    /// Notes the rows that contest a strip. The lower bounds of the others go, lane by lane, into the
    /// least that they have `missed` in this group.
    #[inline(always)]
    fn absorb<S: Simd>(
        &mut self,
        simd: S,
        codes: &Codes,
        rows: &[usize],
        (lines, missed): (&[Line; BLOCK], &mut [Line; BLOCK]),
        group: usize,
        strip: usize,
    ) {
        let radii = self.coded.panel.radii(simd, strip);
        // Whether a row contests a strip is too hard to foresee for a branch.
        let (upper, mut hits, mut n_hits) = (&mut self.bounds.upper, [0_u16; BLOCK], 0);
        for (place, (&row, (line, missed))) in rows.iter().zip(lines.iter().zip(missed)).enumerate()
        {
            let lower = f32x16::from_slice(simd, line) - radii - codes.radius(row);
            let is_hit = lower.simd_le(upper[row % BLOCK]).any_true();
            let lower = lower + [0.0, f32::INFINITY][usize::from(is_hit)];
            lower.min(f32x16::from_slice(simd, missed)).store_slice(missed);
            hits[n_hits % BLOCK] = place as u16;
            n_hits += usize::from(is_hit);
        }
        for place in hits[..n_hits].iter().map(|&place| usize::from(place)) {
            let (row, line) = (rows[place], f32x16::from_slice(simd, &lines[place]));
            upper[row] = lesser((line + radii).reduce_min() + codes.radius(row), upper[row]);
            self.n_contested[row] += 1;
            if self.n_contested[row] <= MAX_STRIPS {
                let lower = line - radii - codes.radius(row);
                let (least, lower) = (lower.reduce_min(), lower.into());
                self.contested.push(Contested { lower, least, row, strip, group, previous: NONE });
            }
        }
    }

    /// Chains each row's entries. Most have lost to a later strip, and only leave their bound.
    fn link(&mut self) {
        let Bounds { upper, lower } = &mut *self.bounds;
        for (number, entry) in self.contested.iter_mut().enumerate() {
            let (row, stays) = (entry.row, usize::from(entry.least <= upper[entry.row]));
            let bound = &mut lower[entry.group][row];
            *bound = lesser(entry.least + [0.0, f32::INFINITY][stays], *bound);
            entry.previous = self.latest[row];
            self.latest[row] = [entry.previous, number][stays];
        }
    }

    /// Where a row's survivors are listed, unless there is only one or there are too many.
    #[inline(always)]
    fn shortlist<S: Simd>(&mut self, simd: S, row: usize, labelled: bool) -> Option<Range<usize>> {
        if self.n_contested[row] > MAX_STRIPS {
            self.defer(row, None);
            return None;
        }
        let (start, label) = (self.survivors.len(), self.labels[row]);
        // The row's present centre need not have been screened. It is the likeliest, so it goes first.
        self.survivors.extend(labelled.then_some(Survivor { center: label, lower: 0.0 }));
        self.list_survivors(simd, row, if labelled { label } else { NONE });
        let survivors = start..self.survivors.len();
        if survivors.len() == 1 {
            self.labels[row] = self.survivors[start].center;
        } else if survivors.len() > 2 + self.n_centers() / CROWDED {
            self.defer(row, Some(survivors));
        } else {
            return Some(survivors);
        }
        self.survivors.truncate(start);
        None
    }

    /// Picks a row's nearest among its survivors, unless they are too close to call.
    #[inline(always)]
    fn settle<S: Simd>(&mut self, simd: S, row: usize, listed: Range<usize>) {
        let CodedCenters { frame, centers, grouping, .. } = *self.coded;
        let (point, survivors) =
            (self.points.row(self.objects.get(row)), &mut self.survivors[listed.clone()]);
        let (mut upper, mut nearest) = (f32::INFINITY, 0);
        for survivor in survivors.iter_mut() {
            if survivor.lower <= upper {
                let square = squared_distance(simd, point, centers.row(survivor.center));
                let distance = square.wide().sqrt();
                survivor.lower = greater(frame.below(distance), survivor.lower);
                if frame.above(distance) < upper {
                    (upper, nearest) = (frame.above(distance), survivor.center);
                }
            }
        }
        if survivors.iter().filter(|survivor| survivor.lower <= upper).count() != 1 {
            return self.defer(row, Some(listed));
        }
        (self.labels[row], self.bounds.upper[row]) = (nearest, upper);
        for survivor in survivors.iter().filter(|survivor| survivor.center != nearest) {
            let lower = &mut self.bounds.lower[grouping.groups[survivor.center]][row];
            *lower = lesser(survivor.lower, *lower);
        }
    }

    /// Lists all but the one `listed` already. The strips' other centres go into the lower bounds.
    #[inline(always)]
    fn list_survivors<S: Simd>(&mut self, simd: S, row: usize, listed: usize) {
        let mut entry = self.latest[row];
        while let Some(&Contested { ref lower, strip, group, previous, .. }) =
            self.contested.get(entry)
        {
            let bounds = f32x16::from_slice(simd, lower);
            let alive = bounds.simd_le(self.bounds.upper[row]);
            let others = alive.select(f32x16::splat(simd, f32::INFINITY), bounds).reduce_min();
            let bound = &mut self.bounds.lower[group][row];
            (*bound, entry) = (lesser(others, *bound), previous);
            for lane in set_bits(alive.to_bitmask()) {
                let center = self.coded.grouping.order[strip * LANES + lane];
                if center != listed {
                    self.survivors.push(Survivor { center, lower: lower[lane] });
                }
            }
        }
    }

    fn n_centers(&self) -> usize {
        self.coded.centers.n_objects()
    }

    /// Leaves a row to tiles, which must compare it with these survivors, or else with all centres.
    #[cold]
    fn defer(&mut self, row: usize, survivors: Option<Range<usize>>) {
        self.unsettled.push(row);
        self.rivals.resize(self.n_centers(), false);
        let Some(survivors) = survivors else { return self.rivals.fill(true) };
        self.survivors[survivors].iter().for_each(|survivor| self.rivals[survivor.center] = true);
    }

    fn settle_by_tiles(&mut self) -> Result<()> {
        if self.unsettled.is_empty() {
            return Ok(());
        }
        let CodedCenters { frame, centers, .. } = *self.coded;
        let rivals = memory::collect((0..self.rivals.len()).filter(|&center| self.rivals[center]))?;
        let objects = memory::collect(self.unsettled.iter().map(|&row| self.objects.get(row)))?;
        let packed = self.points.pack(Objects::List(&objects), self.exec)?;
        let mut found = NearestInBlock::new();
        let panel = PointPanel { rows: centers, packed };
        found.find(&panel, Objects::List(&rivals), 0..objects.len(), self.exec)?;
        let squared = centers.geometry() == Geometry::Squared;
        let distance = |value: T| if squared { value.wide().sqrt() } else { value.wide() };
        for (lane, &row) in self.unsettled.iter().enumerate() {
            self.labels[row] = rivals[as_index(found.index.0[lane])];
            self.bounds.upper[row] = frame.above(distance(found.first.0[lane]));
            let second = frame.below(distance(found.second.0[lane]));
            self.bounds.lower.iter_mut().for_each(|lower| lower[row] = lesser(second, lower[row]));
        }
        Ok(())
    }
}

/// The least of each line. Halving them all together takes a third of the steps that one line at a
/// time would.
#[inline(always)]
fn least_of_each<S: Simd>(simd: S, lines: &[Line; LANES]) -> Line {
    let mut vectors = [f32x16::splat(simd, 0.0); LANES];
    for (vector, line) in vectors.iter_mut().zip(lines) {
        *vector = f32x16::from_slice(simd, line);
    }
    for pair in 0..LANES - 1 {
        let (even, odd) = vectors[2 * pair % LANES].deinterleave(vectors[(2 * pair + 1) % LANES]);
        vectors[pair] = even.min(odd);
    }
    vectors[LANES - 2].into()
}
