//! The kernel of the screen: distances between codes.

use fearless_simd::{dispatch, f32x16, i8x64, i16x32, i32x16, prelude::*, u8x64, u32x16};

use super::codes::largest_code;
use super::codes::{CodePanel, Codes, LANES, PanelSegment, SEGMENT, Segment};
use crate::metric::words::{add_word_products, has_word_products};

/// Rows that share each load from the panel. Their sums and the operands fill AVX2's registers.
const ROWS: usize = 4;
/// So many sums keep two pipelines busy with word products, which take four cycles.
const WORD_SUMS: usize = 8;

/// The estimates from one row to a strip.
pub(crate) type Line = [f32; LANES];

/// Writes a line for each of the rows at `positions`.
pub(crate) fn estimate(
    codes: &Codes,
    positions: &[usize],
    panel: &CodePanel,
    strip: usize,
    lines: &mut [Line],
) {
    dispatch!(codes.level, simd => match has_word_products(simd) {
        true => in_groups::<_, WORD_SUMS>(simd, codes, positions, panel, strip, lines),
        false => in_groups::<_, ROWS>(simd, codes, positions, panel, strip, lines),
    });
}

#[inline(always)]
fn in_groups<S: Simd, const COUNT: usize>(
    simd: S,
    codes: &Codes,
    positions: &[usize],
    panel: &CodePanel,
    strip: usize,
    lines: &mut [Line],
) {
    let (groups, rest) = positions.as_chunks::<COUNT>();
    let (grouped, single) = lines.split_at_mut(groups.len() * COUNT);
    for (number, (group, lines)) in groups.iter().zip(grouped.as_chunks_mut().0).enumerate() {
        let coming =
            positions[(COUNT * number + COUNT).min(positions.len() - COUNT)..].first_chunk();
        estimate_rows(simd, codes, [group, coming.unwrap_or(group)], panel, strip, lines);
    }
    for (&position, line) in rest.iter().zip(single) {
        estimate_rows(simd, codes, [&[position]; 2], panel, strip, std::array::from_mut(line));
    }
}

#[inline(always)]
fn estimate_rows<S: Simd, const COUNT: usize>(
    simd: S,
    codes: &Codes,
    [positions, coming]: [&[usize; COUNT]; 2],
    panel: &CodePanel,
    strip: usize,
    lines: &mut [Line; COUNT],
) {
    let (balls, offsets, strip) = (&panel.balls[strip], &panel.offsets[strip], panel.strip(strip));
    let mut rows: [&[Segment]; COUNT] = [&[]; COUNT];
    for row in 0..COUNT {
        rows[row] = &codes.row(positions[row])[..strip.len()];
    }
    let n_words = codes.n_features.div_ceil(4);
    // The processor foresees rows that follow each other.
    let jumps = COUNT > 1 && coming[0] != positions[COUNT - 1] + 1;
    let fetch = |segment| {
        if jumps {
            codes.prefetch(coming, segment);
        }
    };
    let products = match has_word_products(simd) {
        true => by_words(simd, rows, fetch, strip, offsets, n_words),
        false => by_pairs(simd, rows, fetch, strip, n_words),
    };
    let scales = f32x16::from_slice(simd, &balls.scale) * -2.0;
    let squares = f32x16::from_slice(simd, &balls.square);
    for row in 0..COUNT {
        let ball = codes.balls[positions[row]];
        let products: f32x16<S> = products[row].to_float();
        let squares = products.mul_add(scales * ball.scale, squares + ball.square);
        squares.max(0.0).sqrt().store_slice(&mut lines[row]);
    }
}

/// The dot products from rows to a strip, under [`has_word_products`].
#[inline(always)]
fn by_words<S: Simd, const COUNT: usize>(
    simd: S,
    rows: [&[Segment]; COUNT],
    fetch: impl Fn(usize),
    strip: &[PanelSegment],
    offsets: &[i32; LANES],
    n_words: usize,
) -> [i32x16<S>; COUNT] {
    let mut sums = [i32x16::splat(simd, 0); WORD_SUMS];
    for (number, segment) in strip.iter().enumerate() {
        // Words beyond the row's end are 0 in the panel.
        let n_runs = (n_words - number * SEGMENT / 4).div_ceil(WORD_SUMS);
        for (run, lines) in segment.lines.as_chunks::<WORD_SUMS>().0.iter().enumerate().take(n_runs)
        {
            for word in 0..WORD_SUMS {
                let line = u32x16::from_slice(simd, &lines[word]);
                for row in 0..COUNT {
                    // A single row has a sum for each word.
                    let sum = &mut sums[(word * COUNT + row) % WORD_SUMS];
                    let codes = u32x16::splat(simd, rows[row][number][run * WORD_SUMS + word]);
                    *sum = add_word_products(simd, *sum, codes, line);
                }
            }
        }
        fetch(number);
    }
    let mut totals = [i32x16::from_slice(simd, offsets); COUNT];
    for sum in 0..WORD_SUMS {
        totals[sum % COUNT] += sums[sum];
    }
    totals
}

/// The 16-bit sums wrap on the way, and end on the true value because that is in their range.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "constant indices unroll into registers")]
fn by_pairs<S: Simd, const COUNT: usize>(
    simd: S,
    rows: [&[Segment]; COUNT],
    fetch: impl Fn(usize),
    strip: &[PanelSegment],
    n_words: usize,
) -> [i32x16<S>; COUNT] {
    let mut totals = [i32x16::splat(simd, 0); COUNT];
    for (number, segment) in strip.iter().enumerate() {
        let mut sums = [i16x32::from_slice(simd, &segment.offsets); COUNT];
        // A count that is known only at run time also keeps this loop from being unrolled, which
        // would push the sums out of their registers.
        for word in 0..(n_words - number * SEGMENT / 4).min(SEGMENT / 4) {
            let line = u32x16::from_slice(simd, &segment.lines[word]).bitcast();
            for row in 0..COUNT {
                let codes = u32x16::splat(simd, rows[row][number][word]).bitcast();
                sums[row] += pair_products(simd, codes, line);
            }
        }
        fetch(number);
        for row in 0..COUNT {
            if !has_mixed_products(simd) {
                sums[row] -= i16x32::from_slice(simd, &segment.offsets);
            }
            totals[row] += sums[row].pairwise_widening_add();
        }
    }
    totals
}

/// Whether the level multiplies unsigned bytes by signed ones.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn has_mixed_products<S: Simd>(simd: S) -> bool {
    #[cfg(target_arch = "x86_64")]
    return simd.level().as_avx2().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// The sums of neighbouring products; with the offset of `codes` left in if [`has_mixed_products`].
#[inline(always)]
fn pair_products<S: Simd>(simd: S, codes: u8x64<S>, line: i8x64<S>) -> i16x32<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        use std::arch::x86_64::{__m256i, _mm256_maddubs_epi16};
        fearless_simd::kernel!(
            #[inline(always)]
            fn half(_avx2: Avx2, codes: __m256i, line: __m256i) -> __m256i {
                _mm256_maddubs_epi16(codes, line)
            }
        );
        let (codes, line) = (codes.split(), line.split());
        let low: fearless_simd::i16x16<S> =
            half(avx2, codes.0.into(), line.0.into()).simd_into(simd);
        let high: fearless_simd::i16x16<S> =
            half(avx2, codes.1.into(), line.1.into()).simd_into(simd);
        return low.combine(high);
    }
    (codes - u8x64::splat(simd, largest_code(simd)))
        .bitcast::<i8x64<S>>()
        .pairwise_dot_product(line)
}
