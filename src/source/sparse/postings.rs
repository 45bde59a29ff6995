//! The values of a block of rows, listed by column.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::double::Double;
use super::measure::Overlap;
use super::row::Row;
use super::slots::Slots;
use crate::runtime::pages::Pages;
use crate::{Result, error::ensure, memory};

/// The most rows in a block, so that a byte numbers them.
pub(super) const BLOCK: usize = 256;
/// Blocks are padded to a multiple of this many lanes.
pub(super) const VECTOR: usize = 8;
/// A column that about one in so many rows has is stored for all, since vectors then beat single values.
const FULL_SHARE: usize = 4;
/// In a block this narrow, such as the centres of k-means, every column is stored for all rows, and
/// a row's sums stay in registers.
const NARROW: usize = 4 * VECTOR;
/// So many lists are looked up before any is read, which lets their cache misses overlap.
const LOOKAHEAD: usize = 64;

pub(super) struct Postings {
    slots: Slots,
    /// Where the list of each slot starts. A list of `width` values has one for every lane.
    /// In a narrow block all have, and slots without a list share one of zeros.
    starts: Vec<u32>,
    lanes: Vec<u8>,
    values: Pages<f64>,
    width: usize,
}

impl Postings {
    pub fn new(rows: &[Row], n_columns: usize) -> Result<Self> {
        let n_values = rows.iter().map(|row| row.columns.len()).sum::<usize>();
        let width = rows.len().next_multiple_of(VECTOR);
        let longest = if width <= NARROW {
            n_values.min(n_columns) * width
        } else {
            n_values * 2 * FULL_SHARE
        };
        ensure!(
            longest + width <= u32::MAX as usize,
            "{} sparse rows have {n_values} values, which is too many",
            rows.len()
        );
        let mut slots = Slots::new(n_columns, n_values)?;
        let mut starts = memory::zeroed::<u32>(slots.count() + 1)?;
        for row in rows {
            row.columns.iter().for_each(|&column| starts[slots.insert(column)] += 1);
        }
        if width <= NARROW {
            return Self::narrow(rows, slots, starts, width);
        }
        // How many values each list still lacks. A full list has none to count.
        let mut lacking = memory::zeroed::<u8>(starts.len())?;
        let mut end = 0;
        for (start, lacking) in starts.iter_mut().zip(&mut lacking) {
            let full = (*start > 0) & ((*start as usize + 1) * FULL_SHARE >= width);
            let length = if full { width as u32 } else { *start };
            *lacking = if full { 0 } else { *start as u8 };
            (*start, end) = (end, end + length);
        }
        let (mut lanes, mut values) = (memory::zeroed(end as usize)?, Pages::zeroed(end as usize)?);
        for (lane, row) in rows.iter().enumerate() {
            for (column, value) in row.cells() {
                let slot = slots.find(column);
                let offset = (lacking[slot] as usize).checked_sub(1).unwrap_or(lane);
                lacking[slot] = lacking[slot].saturating_sub(1);
                let position = starts[slot] as usize + offset;
                (lanes[position], values[position]) = (lane as u8, value);
            }
        }
        Ok(Self { slots, starts, lanes, values, width })
    }

    /// `starts` arrive as the number of values in each slot.
    fn narrow(rows: &[Row], slots: Slots, mut starts: Vec<u32>, width: usize) -> Result<Self> {
        let mut n_lists = 1;
        for start in &mut starts {
            let used = u32::from(*start > 0);
            (*start, n_lists) = (used * n_lists * width as u32, n_lists + used);
        }
        let mut values = Pages::zeroed(n_lists as usize * width)?;
        for (lane, row) in rows.iter().enumerate() {
            for (column, value) in row.cells() {
                values[starts[slots.find(column)] as usize + lane] = value;
            }
        }
        Ok(Self { slots, starts, lanes: Vec::new(), values, width })
    }

    #[inline(always)]
    fn list(&self, column: usize) -> Range<usize> {
        let slot = self.slots.find(column);
        let start = self.starts[slot] as usize;
        start..if self.width <= NARROW {
            start + self.width
        } else {
            self.starts[slot + 1] as usize
        }
    }

    /// Adds the overlaps of `row` with the rows at `wanted`, which are whole vectors. Other lanes
    /// get any value. Each overlap is summed by rising column, however its lists are stored.
    #[inline(always)]
    pub fn add_overlaps<O: Overlap, S: Simd>(
        &self,
        simd: S,
        row: &Row,
        wanted: Range<usize>,
        overlaps: &mut [f64; BLOCK],
    ) {
        match self.width / VECTOR {
            1 => return self.in_registers::<O, S, 1>(simd, row, overlaps),
            2 => return self.in_registers::<O, S, 2>(simd, row, overlaps),
            3 => return self.in_registers::<O, S, 3>(simd, row, overlaps),
            4 => return self.in_registers::<O, S, 4>(simd, row, overlaps),
            _ => {}
        }
        let (mut found, lists) = ([(0, 0, 0.0); LOOKAHEAD], &*self.values);
        for (columns, values) in row.columns.chunks(LOOKAHEAD).zip(row.values.chunks(LOOKAHEAD)) {
            let (mut likely, mut n_likely, mut n_found) = ([0; LOOKAHEAD], 0, 0);
            for (cell, &column) in columns.iter().enumerate() {
                likely[n_likely % LOOKAHEAD] = cell as u8;
                n_likely += usize::from(self.slots.may_hold(column));
            }
            for &cell in &likely[..n_likely] {
                memory::prefetch(&self.starts, self.slots.prefetch(columns[cell as usize]));
            }
            for &cell in &likely[..n_likely] {
                let (column, value) = (columns[cell as usize], values[cell as usize]);
                let slot = self.slots.find(column);
                let list = self.starts[slot] as usize..self.starts[slot + 1] as usize;
                memory::prefetch(lists, list.start);
                memory::prefetch(&self.lanes, list.start);
                found[n_found % LOOKAHEAD] = (list.start as u32, list.end as u32, value);
                n_found += usize::from(list.start != list.end);
            }
            for &(start, end, value) in &found[..n_found] {
                let list = start as usize..end as usize;
                let others = &lists[list.clone()];
                if others.len() == self.width {
                    let sums = overlaps[wanted.clone()].chunks_exact_mut(VECTOR);
                    for (sums, others) in sums.zip(others[wanted.clone()].chunks_exact(VECTOR)) {
                        let terms = O::lanes(simd, value, f64x8::from_slice(simd, others));
                        (f64x8::from_slice(simd, sums) + terms).store_slice(sums);
                    }
                } else {
                    for (&lane, &other) in self.lanes[list].iter().zip(others) {
                        overlaps[lane as usize] += O::single(value, other);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn in_registers<O: Overlap, S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        row: &Row,
        overlaps: &mut [f64; BLOCK],
    ) {
        let (mut sums, lists) = ([f64x8::splat(simd, 0.0); VECTORS], &*self.values);
        let mut starts = [0; LOOKAHEAD];
        for (columns, values) in row.columns.chunks(LOOKAHEAD).zip(row.values.chunks(LOOKAHEAD)) {
            for (start, &column) in starts.iter_mut().zip(columns) {
                *start = self.starts[self.slots.find(column)] as usize;
                (0..VECTORS).for_each(|vector| memory::prefetch(lists, *start + vector * VECTOR));
            }
            for (&start, &value) in starts.iter().zip(values) {
                let list = lists[start..][..VECTORS * VECTOR].as_chunks::<VECTOR>().0;
                for (sum, others) in sums.iter_mut().zip(list) {
                    *sum += O::lanes(simd, value, f64x8::from_slice(simd, others));
                }
            }
        }
        for (sum, overlaps) in sums.into_iter().zip(overlaps.as_chunks_mut::<VECTOR>().0) {
            sum.store_slice(overlaps);
        }
    }

    /// The overlaps of `row` with all rows, to twice the digits.
    #[inline(always)]
    pub fn precise_overlaps<O: Overlap>(&self, row: &Row) -> [Double; BLOCK] {
        let mut overlaps = [Double::default(); BLOCK];
        for (column, value) in row.cells() {
            let list = self.list(column);
            let others = &self.values[list.clone()];
            if others.len() == self.width {
                for (sum, &other) in overlaps.iter_mut().zip(others) {
                    *sum = sum.plus(O::exact(value, other));
                }
            } else {
                for (&lane, &other) in self.lanes[list].iter().zip(others) {
                    overlaps[lane as usize] = overlaps[lane as usize].plus(O::exact(value, other));
                }
            }
        }
        overlaps
    }
}
