//! Packed coordinates, and the loops that turn them into tiles.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::exec::SCALAR;
use crate::memory::{CACHE_LINE, prefetch};
use crate::real::{Lanes, load, splat, store, vectors};
use crate::real::{STRIP, padded};
use crate::runtime::pages::Pages;
use crate::transpose::{MAX_LANES, transpose_starts, transposed};
use crate::{Exec, Matrix, Real, Result};

/// From so many features on, the loop over them outweighs all else that a pair costs.
pub(crate) const LONG_ROW: usize = 48;

/// One strip of points: for each feature, its value at 32 points.
pub(crate) type Strip<T> = [[T; STRIP]];

/// Points rearranged into strips, so that one load gives one feature of many points.
pub(crate) struct Packed<T> {
    values: Pages<T>,
    pub n_features: usize,
}

impl<T: Real> Packed<T> {
    const STRIPS_PER_TASK: usize = 64;

    /// Packs the rows with which `point(0)` to `point(count - 1)` begin. The last one repeats to fill
    /// its strip.
    pub fn new<'a>(
        count: usize,
        n_features: usize,
        point: impl Fn(usize) -> &'a [T] + Sync,
        exec: &Exec,
    ) -> Result<Self> {
        let mut values = Pages::zeroed(padded(count) * n_features)?;
        let work = values.len() * SCALAR;
        let tasks = values.chunks_mut(Self::STRIPS_PER_TASK * STRIP * n_features);
        exec.for_each(work, tasks.enumerate(), |(task, strips)| {
            let numbers = task * Self::STRIPS_PER_TASK..;
            for (number, strip) in numbers.zip(strips.chunks_exact_mut(STRIP * n_features)) {
                let mut points: [&[T]; STRIP] = [&[]; STRIP];
                for (position, slot) in (number * STRIP..).zip(&mut points) {
                    *slot = point(position.min(count - 1));
                }
                transpose_starts((&points, n_features), strip, STRIP, STRIP * n_features, exec);
            }
            Ok(())
        })?;
        Ok(Self { values, n_features })
    }

    pub fn strips(&self, columns: Range<usize>) -> &Strip<T> {
        let values =
            &self.values[columns.start * self.n_features..padded(columns.end) * self.n_features];
        values.as_chunks().0
    }
}

/// A dissimilarity that takes one step for each feature, starting from zero, and then a finish.
pub(crate) trait Fold: Copy {
    fn step<S: Simd, V: SimdFloat<S, Element: Real>>(total: V, first: V, second: V) -> V;

    #[inline(always)]
    fn finish<S: Simd, V: SimdFloat<S, Element: Real>>(self, total: V) -> V {
        total
    }

    /// The finish of one row of a block, for a formula that shares rows out between pipelines.
    #[inline(always)]
    fn finish_row<S: Simd, V: SimdFloat<S, Element: Real>>(self, total: V, _row: usize) -> V {
        self.finish(total)
    }
}

/// A dissimilarity that needs more than one running total, or several features at once.
pub(crate) trait General: Copy {
    /// The dissimilarities from `row` to the vector of points that starts at `lane` of a strip.
    fn between<T: Real, S: Simd>(
        self,
        simd: S,
        row: &[T],
        strip: &Strip<T>,
        lane: usize,
    ) -> Lanes<T, S>;

    /// The same from what an earlier pass left in the tile, where that is enough.
    #[inline(always)]
    fn shortcut<S: Simd, V: SimdFloat<S, Element: Real>>(self, _earlier: V) -> Option<V> {
        None
    }
}

/// The operands and the destination of one tile.
pub(crate) struct Job<'a, 'tile, T> {
    pub row: &'a dyn Fn(usize) -> &'a [T],
    pub strips: &'a Strip<T>,
    pub n_features: usize,
    pub width: usize,
    pub tile: &'tile mut [T],
}

impl<T: Real> Job<'_, '_, T> {
    /// Fills the tile four rows at a time, so that each load from the panel serves four pairs.
    #[inline(always)]
    pub fn fold<S: Simd>(&mut self, simd: S, formula: impl Fold) {
        // Only AVX-512 has the registers for 16 running totals; a strip is two of its `f32` vectors.
        if const { Lanes::<T, S>::LEN == 8 && size_of::<T>() == 8 } {
            self.fold_rows::<S, 4>(simd, formula);
        } else {
            self.fold_rows::<S, 2>(simd, formula);
        }
    }

    #[inline(always)]
    fn fold_rows<S: Simd, const VECTORS: usize>(&mut self, simd: S, formula: impl Fold) {
        let (mut first, n_rows) = (0, self.tile.len() / self.width);
        // Six rows keep the pipelines fuller, which shows once the loop over features is long.
        while self.n_features >= LONG_ROW && first + 6 <= n_rows && n_rows - first != 8 {
            self.fold_block::<S, _, 6, VECTORS>(simd, formula, first);
            first += 6;
        }
        while (first + 4) * self.width <= self.tile.len() {
            self.fold_block::<S, _, 4, VECTORS>(simd, formula, first);
            first += 4;
        }
        while first * self.width < self.tile.len() {
            self.fold_block::<S, _, 1, VECTORS>(simd, formula, first);
            first += 1;
        }
    }

    /// The micro-kernel: `ROWS` x `VECTORS` running totals stay in registers across the features.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "constant indices unroll into registers")]
    fn fold_block<S: Simd, F: Fold, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        formula: F,
        first: usize,
    ) {
        let (n_features, lanes) = (self.n_features, Lanes::<T, S>::LEN);
        let zero = splat(simd, T::ZERO);
        let mut rows: [&[T]; ROWS] = [&[]; ROWS];
        for row in 0..ROWS {
            rows[row] = &(self.row)(first + row)[..n_features];
        }
        let strips_per_row = self.width / STRIP;
        let lines = self.tile[first * self.width..].as_chunks_mut::<STRIP>().0;
        for number in 0..strips_per_row {
            let strip = &self.strips[number * n_features..][..n_features];
            for part in 0..STRIP / (VECTORS * lanes) {
                let start = part * VECTORS * lanes;
                let mut totals = [[zero; VECTORS]; ROWS];
                for feature in 0..n_features {
                    for row in 0..ROWS {
                        let value = splat(simd, rows[row][feature]);
                        for vector in 0..VECTORS {
                            let points = load(simd, &strip[feature], start + vector * lanes);
                            totals[row][vector] = F::step(totals[row][vector], value, points);
                        }
                    }
                }
                for row in 0..ROWS {
                    let line = &mut lines[row * strips_per_row + number];
                    for vector in 0..VECTORS {
                        store::<T, S>(
                            formula.finish_row(totals[row][vector], row),
                            line,
                            start + vector * lanes,
                        );
                    }
                }
            }
        }
    }

    /// Fills the tile one vector at a time.
    #[inline(always)]
    pub fn each<S: Simd>(&mut self, simd: S, formula: impl General) {
        for (position, values) in self.tile.chunks_exact_mut(self.width).enumerate() {
            let row = (self.row)(position);
            let strips = self.strips.chunks_exact(self.n_features);
            for (strip, line) in strips.zip(values.as_chunks_mut::<STRIP>().0) {
                for lane in vectors::<T, S>(simd, STRIP) {
                    let found = match formula.shortcut(load(simd, line, lane)) {
                        Some(found) => found,
                        None => formula.between(simd, row, strip, lane),
                    };
                    store::<T, S>(found, line, lane);
                }
            }
        }
    }
}

/// The operands and the destination of the dissimilarities from one prepared row to others, which
/// are read once and so are not worth preparing or packing.
pub(crate) struct Unpacked<'a, T, U = T> {
    pub row: &'a [T],
    /// As the caller gave them.
    pub others: Matrix<'a, U>,
    /// Where the rows start that will be read next, which are fetched meanwhile.
    pub coming: &'a [U],
    /// It has room for whole strips.
    pub distances: &'a mut [T],
}

impl<T: Real> Unpacked<'_, T> {
    /// Transposes squares of values in registers, and takes the steps of [`Job::fold`] in the same
    /// order. Returns `false` if the rows do not fill a square.
    #[inline(always)]
    pub fn fold<S: Simd>(&mut self, simd: S, formula: impl Fold) -> bool {
        self.fold_converted(simd, formula, |_| Some(|values| values))
    }

    /// The same for rows that need converting. Given as many rows as there are lanes, `converter`
    /// returns what converts one feature of them all, or `None` to give up.
    #[inline(always)]
    pub fn fold_converted<S: Simd, F: Fold, C: Fn(Lanes<T, S>) -> Lanes<T, S>>(
        &mut self,
        simd: S,
        formula: F,
        converter: impl Fn(&[T]) -> Option<C>,
    ) -> bool {
        let (lanes, n_features) = (Lanes::<T, S>::LEN, self.row.len());
        let (count, mut fetched) = (self.others.n_rows(), 0);
        if n_features < lanes || count < lanes {
            return false;
        }
        // At the edges, the last squares overlap those before.
        for first in (0..count).step_by(lanes).map(|first| first.min(count - lanes)) {
            let rows = &self.others.values[first * n_features..][..lanes * n_features];
            let Some(convert) = &converter(rows) else { return false };
            let mut total = splat(simd, T::ZERO);
            for start in (0..n_features / lanes).map(|square| square * lanes) {
                self.fetch(&mut fetched, lanes * lanes);
                total = self.steps::<S, F>(simd, total, rows, convert, start, 0);
            }
            if let rest @ 1.. = n_features % lanes {
                self.fetch(&mut fetched, lanes * rest);
                let start = n_features - lanes;
                total = self.steps::<S, F>(simd, total, rows, convert, start, lanes - rest);
            }
            store::<T, S>(formula.finish(total), self.distances, first);
        }
        true
    }

    /// Asks for `count` more of the coming values.
    #[inline(always)]
    fn fetch(&self, fetched: &mut usize, count: usize) {
        let line = CACHE_LINE / size_of::<T>();
        for number in 0..count.div_ceil(line) {
            prefetch(self.coming, *fetched + number * line);
        }
        *fetched += count;
    }

    /// The steps of the square of `rows` from the feature `start` on, but for its first `n_done`.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "constant indices unroll into registers")]
    fn steps<S: Simd, F: Fold>(
        &self,
        simd: S,
        mut total: Lanes<T, S>,
        rows: &[T],
        convert: &impl Fn(Lanes<T, S>) -> Lanes<T, S>,
        start: usize,
        n_done: usize,
    ) -> Lanes<T, S> {
        let (lanes, mut square) = (Lanes::<T, S>::LEN, [total; MAX_LANES]);
        for lane in 0..lanes {
            square[lane] = load(simd, rows, lane * self.row.len() + start);
        }
        let (square, row) = (transposed::<T, S>(square), &self.row[start..][..lanes]);
        for feature in 0..lanes {
            if feature >= n_done {
                total = F::step(total, splat(simd, row[feature]), convert(square[feature]));
            }
        }
        total
    }
}
