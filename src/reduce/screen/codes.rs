//! Rows rounded to bytes, as the rows and as the columns of estimates.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x16, i8x64, i16x32, i32x16, prelude::*, u8x64};

use super::frame::{Frame, RANGE};
use crate::exec::SCALAR;
use crate::metric::words::has_word_products;
use crate::real::greater;
use crate::{Exec, Objects, Points, Real, Result, memory};

/// The objects in a strip of a [`CodePanel`].
pub(crate) const LANES: usize = 16;
/// Without [`has_word_products`], products are summed in 16 bits over a segment of so many features.
pub(super) const SEGMENT: usize = 64;
/// The longest that the 32 codes in one 16-bit sum may be. Rounding adds less than 3, and
/// 181² < 2¹⁵, so by Cauchy-Schwarz the dot product of two such parts fits.
const LONGEST_PART: f32 = 178.0;
/// The ball of a row that is too far out to be bounded.
const OUT_OF_RANGE: Ball<f32> = Ball { scale: 0.0, square: 0.0, radius: 1e30 };
/// The 2⁻¹⁰ of the module's proof, with room for rounding the frame's subtraction and the bounds.
const CANCELLATION: f64 = 1e-3;
const ROWS_PER_TASK: usize = 256;

/// x86 multiplies unsigned bytes by signed ones, so rows are stored with this added. AVX2 saturates
/// the sum of two products at 2¹⁵, which is above 2 x 180 x 90.
#[inline(always)]
pub(super) fn largest_code<S: Simd>(simd: S) -> u8 {
    if has_word_products(simd) { 127 } else { 90 }
}

/// The codes of one segment of a row, four to a word.
pub(super) type Segment = [u32; SEGMENT / 4];

/// What turns the codes of a row, or of a strip's rows, into bounds.
#[derive(Clone, Copy)]
pub(super) struct Ball<V> {
    pub scale: V,
    /// The squared length of the code.
    pub square: V,
    pub radius: V,
}

/// Some objects, by their position.
pub(crate) struct Codes {
    pub(super) level: Level,
    pub(super) n_features: usize,
    n_segments: usize,
    segments: Vec<Segment>,
    pub(super) balls: Vec<Ball<f32>>,
}

impl Codes {
    pub fn new<T: Real>(
        frame: &Frame<T>,
        points: &Points<T>,
        objects: Objects,
        exec: &Exec,
    ) -> Result<Self> {
        let (n_features, n_segments) = (points.n_features, points.n_features.div_ceil(SEGMENT));
        let mut segments = memory::zeroed(objects.len() * n_segments)?;
        let mut balls = memory::filled(objects.len(), OUT_OF_RANGE)?;
        let results =
            segments.chunks_mut(ROWS_PER_TASK * n_segments).zip(balls.chunks_mut(ROWS_PER_TASK));
        let tasks = objects.chunks(ROWS_PER_TASK).zip(results);
        exec.for_each(
            objects.len() * n_features * SCALAR,
            tasks,
            |(objects, (segments, balls))| {
                let mut moved = memory::zeroed(n_segments * SEGMENT)?;
                let results = segments.chunks_exact_mut(n_segments).zip(balls);
                dispatch!(frame.level, simd => {
                    for (object, (segments, ball)) in objects.iter().zip(results) {
                        let values = points.row(object).iter().zip(&frame.origin);
                        for (slot, (&value, &origin)) in moved.iter_mut().zip(values) {
                            *slot = ((value - origin) * frame.factor).wide() as f32;
                        }
                        *ball = encode(simd, frame, moved.as_chunks().0, segments);
                    }
                });
                Ok(())
            },
        )?;
        Ok(Self { level: frame.level, n_features, n_segments, segments, balls })
    }

    #[inline(always)]
    pub fn radius(&self, position: usize) -> f32 {
        self.balls[position].radius
    }

    /// Asks for one segment of some rows.
    #[inline(always)]
    pub(super) fn prefetch(&self, positions: &[usize], segment: usize) {
        for position in positions {
            memory::prefetch(&self.segments, position * self.n_segments + segment);
        }
    }

    #[inline(always)]
    pub(super) fn row(&self, position: usize) -> &[Segment] {
        &self.segments[position * self.n_segments..][..self.n_segments]
    }
}

/// Rounds a row that is in the frame already.
#[inline(always)]
fn encode<T: Real, S: Simd>(
    simd: S,
    frame: &Frame<T>,
    row: &[[f32; SEGMENT]],
    segments: &mut [Segment],
) -> Ball<f32> {
    let zero = f32x16::splat(simd, 0.0);
    let (mut largest, mut longest, mut total) = (zero, 0.0, zero);
    for values in row {
        let mut squares = zero;
        for values in values.as_chunks::<16>().0 {
            let values = f32x16::from_slice(simd, values);
            (largest, squares) = (largest.max(values.abs()), values.mul_add(values, squares));
        }
        total += squares;
        if !has_word_products(simd) {
            // Of every four features, two go to one 16-bit sum and two to another.
            let (low, high) = squares.split();
            let (low, high) = (low + high).split();
            let sums = low + high;
            longest = greater(greater(sums[0] + sums[1], sums[2] + sums[3]), longest);
        }
    }
    let (square, offset) = (total.reduce_sum(), largest_code(simd));
    if square.is_nan() || square.sqrt() >= frame.reach {
        return OUT_OF_RANGE;
    }
    let scale = greater(largest.reduce_max() / f32::from(offset), longest.sqrt() / LONGEST_PART);
    let scale = greater(scale, RANGE.recip());

    // Adding this leaves no bits for a fraction, and the whole number in the lowest ones.
    let shift = f32x16::splat(simd, 1.5 * (1 << 23) as f32);
    let (inverse, minus_scale) = (zero + scale.recip(), zero - scale);
    let (mut errors, mut squares) = (zero, i32x16::splat(simd, 0));
    for (values, segment) in row.iter().zip(segments) {
        let (mut words, mut lost) = ([squares; 4], zero);
        for (word, values) in words.iter_mut().zip(values.as_chunks::<16>().0) {
            let values = f32x16::from_slice(simd, values);
            let shifted = values.mul_add(inverse, shift);
            let error = (shifted - shift).mul_add(minus_scale, values);
            lost = error.mul_add(error, lost);
            *word = shifted.bitcast::<i32x16<S>>() - shift.bitcast::<i32x16<S>>();
        }
        let low: i16x32<S> = words[0].saturating_narrow(words[1]);
        let high: i16x32<S> = words[2].saturating_narrow(words[3]);
        errors += lost;
        squares += low.pairwise_dot_product(low) + high.pairwise_dot_product(high);
        let codes: i8x64<S> = low.saturating_narrow(high);
        (codes.bitcast::<u8x64<S>>() + offset).store_slice(bytemuck::bytes_of_mut(segment));
    }
    let square = f64::from(scale).powi(2) * f64::from(squares.reduce_sum());
    let error = f64::from(errors.reduce_sum()).sqrt();
    let rounding = (square.sqrt() + error) * (CANCELLATION + 2.0 * frame.slack) + frame.floor;
    Ball { scale, square: square as f32, radius: (error + rounding) as f32 }
}

/// One segment of a strip.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct PanelSegment {
    /// For each 16-bit sum, minus what the rows' offset adds to it.
    pub offsets: [i16; 2 * LANES],
    /// For every four features, their signed codes in each lane.
    pub lines: [[u32; LANES]; SEGMENT / 4],
}

/// Codes rearranged into strips. Lanes beyond the last object are infinitely far from all.
pub(crate) struct CodePanel {
    n_segments: usize,
    segments: Vec<PanelSegment>,
    pub(super) balls: Vec<Ball<[f32; LANES]>>,
    /// For each whole dot product, minus what the rows' offset adds to it.
    pub(super) offsets: Vec<[i32; LANES]>,
}

impl CodePanel {
    pub fn new(codes: &Codes, positions: Objects, exec: &Exec) -> Result<Self> {
        let (n_strips, n_segments) = (positions.len().div_ceil(LANES), codes.n_segments);
        let empty = PanelSegment { offsets: [0; _], lines: [[0; _]; _] };
        let mut segments = memory::filled(n_strips * n_segments, empty)?;
        let padding = Ball { scale: [0.0; _], square: [f32::INFINITY; _], radius: [0.0; _] };
        let mut balls = memory::filled(n_strips, padding)?;
        let mut offsets = memory::zeroed::<[i32; LANES]>(n_strips)?;
        let results = segments.chunks_mut(n_segments).zip(balls.iter_mut().zip(&mut offsets));
        let tasks = positions.chunks(LANES).zip(results);
        let work = positions.len() * codes.n_features * SCALAR / 4;
        exec.for_each(work, tasks, |(positions, (strip, (balls, whole)))| {
            for (lane, position) in positions.iter().enumerate().take(LANES) {
                let Ball { scale, square, radius } = codes.balls[position];
                (balls.scale[lane], balls.square[lane]) = (scale, square);
                balls.radius[lane] = radius;
                for (target, words) in strip.iter_mut().zip(codes.row(position)) {
                    target.lines.iter_mut().zip(words).for_each(|(line, &word)| line[lane] = word);
                }
            }
            dispatch!(codes.level, simd => {
                let (offset, mut totals) = (largest_code(simd), i32x16::splat(simd, 0));
                for PanelSegment { offsets, lines } in strip {
                    let mut sums = i16x32::splat(simd, 0);
                    for line in lines.iter_mut().map(bytemuck::bytes_of_mut) {
                        let signed = u8x64::from_slice(simd, line) - offset;
                        signed.store_slice(line);
                        sums += signed.bitcast::<i8x64<_>>().pairwise_widening_add();
                    }
                    (sums * -i16::from(offset)).store_slice(offsets);
                    totals += sums.pairwise_widening_add();
                }
                (totals * -i32::from(offset)).store_slice(whole);
            });
            Ok(())
        })?;
        Ok(Self { n_segments, segments, balls, offsets })
    }

    pub fn strips(&self) -> Range<usize> {
        0..self.balls.len()
    }

    #[inline(always)]
    pub fn radii<S: Simd>(&self, simd: S, strip: usize) -> f32x16<S> {
        f32x16::from_slice(simd, &self.balls[strip].radius)
    }

    #[inline(always)]
    pub(super) fn strip(&self, strip: usize) -> &[PanelSegment] {
        &self.segments[strip * self.n_segments..][..self.n_segments]
    }
}
