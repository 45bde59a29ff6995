//! Tiles from encoded rows. A lane holds one word of a row: 64 flags, or 8 bytes.

use fearless_simd::{dispatch, f64x8, i8x64, i32x16, prelude::*, u8x64, u32x16, u64x8};

use super::encode::{
    AS_COLUMN, AS_ROW, HALF_STRIP, SIGN, SQUARE, Sums, VECTOR, read_bytes, totals, vector_at,
};
use crate::Exec;
use crate::metric::formula::{Formula, Geometry};
use crate::metric::kernel::{Job, Strip, Unpacked};
use crate::metric::words::{add_word_products, has_word_products};
use crate::real::{STRIP, load, splat, store, vectors};

const LANES: usize = 8;
/// The rows that share each load from the panel.
const ROWS: usize = 4;

/// What is summed over the columns of two rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Count {
    /// The bits that differ.
    Bits,
    /// The squared differences of bytes.
    Squares,
    /// Their absolute differences.
    Gaps,
    /// The bytes that differ.
    Unequal,
}

/// How that sum becomes a distance.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Finish {
    Sum,
    Root,
    Share,
    Cosine,
}

#[derive(Clone, Copy)]
pub(super) struct Counted {
    pub count: Count,
    pub finish: Finish,
    pub n_columns: usize,
    pub is_straight: bool,
}

impl Formula<f64> for Counted {
    fn fill(&self, mut job: Job<f64>, exec: &Exec) {
        match self.count {
            Count::Bits => count(Bits, SQUARE + 1, &mut job, exec),
            Count::Squares => count(Products, AS_COLUMN + 1, &mut job, exec),
            Count::Gaps => count(Gaps, AS_COLUMN + 1, &mut job, exec),
            Count::Unequal => count(Unequal, AS_COLUMN + 1, &mut job, exec),
        }
        dispatch!(exec.level, simd => {
            for (position, sums) in job.tile.chunks_exact_mut(job.width).enumerate() {
                let (row, strips) = ((job.row)(position), job.strips.chunks_exact(job.n_features));
                for (sums, strip) in sums.as_chunks_mut().0.iter_mut().zip(strips) {
                    self.finish(simd, sums, row, strip);
                }
            }
        });
    }

    /// The words are no coordinates, so no shortcut that reads coordinates applies.
    fn geometry(&self) -> Geometry {
        let is_squared = self.is_straight && self.finish != Finish::Root;
        if is_squared { Geometry::Other } else { Geometry::Metric }
    }

    fn is_straight(&self) -> bool {
        self.is_straight
    }

    fn cost(&self, n_features: usize) -> usize {
        2 * n_features + 16
    }
}

impl Counted {
    /// Integers add up alike in any order, so for a single row the lanes can run along the others.
    /// Returns `false` if one of those has no cosine.
    pub fn along_rows(&self, job: Unpacked<f64, u8>, signed: bool, exec: &Exec) -> bool {
        dispatch!(exec.level, simd => match self.count {
            Count::Squares => self.read::<_, Products>(simd, job, signed),
            Count::Gaps => self.read::<_, Gaps>(simd, job, signed),
            Count::Unequal => self.read::<_, Unequal>(simd, job, signed),
            Count::Bits => false,
        })
    }

    #[inline(always)]
    fn read<S: Simd, P: Step>(&self, simd: S, job: Unpacked<f64, u8>, signed: bool) -> bool {
        let (Unpacked { row, others, distances, .. }, n_columns) = (job, self.n_columns);
        let (own, rest) = bytemuck::cast_slice::<_, u8>(&row[AS_COLUMN + 1..])
            .split_at(n_columns / VECTOR * VECTOR);
        let (own, last) = (own.as_chunks::<VECTOR>().0, vector_at(simd, rest, rest.len(), 0));
        let (zero, count) = (i32x16::splat(simd, 0), others.n_rows());
        let (mut products, mut sums) = ([zero; HALF_STRIP], Sums::new(simd));
        for (first, found) in (0..count).step_by(STRIP).zip(distances.as_chunks_mut::<STRIP>().0) {
            let mut headers = [[0.0; STRIP]; AS_COLUMN + 1];
            for start in [0, HALF_STRIP] {
                for (lane, product) in products.iter_mut().enumerate() {
                    let other = &others.values[(first + start + lane).min(count - 1) * n_columns..];
                    let mut total = zero;
                    let found = read_bytes(
                        simd,
                        other,
                        n_columns,
                        signed,
                        #[inline(always)]
                        |number, values| {
                            let own = own.get(number).map_or(
                                last,
                                #[inline(always)]
                                |own| u8x64::from_slice(simd, own),
                            );
                            total = P::add(simd, total, own.bitcast(), values.bitcast());
                        },
                    );
                    *product = total;
                    if P::NEEDS_HEADERS {
                        sums.set(lane, found);
                    }
                }
                for (slot, &total) in found[start..].iter_mut().zip(totals(&products).as_slice()) {
                    *slot = f64::from(total);
                }
                for (header, values) in headers.iter_mut().zip(sums.headers(n_columns, signed)) {
                    header[start..][..HALF_STRIP].copy_from_slice(&values);
                }
            }
            if self.finish == Finish::Cosine && headers[SQUARE].contains(&0.0) {
                return false;
            }
            self.finish(simd, found, row, &headers);
        }
        true
    }

    /// Turns the `sums` from a row to a strip into distances.
    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, sums: &mut [f64; STRIP], row: &[f64], strip: &Strip<f64>) {
        for lane in vectors::<f64, S>(simd, STRIP) {
            let mut sum = load(simd, sums, lane);
            if self.count == Count::Squares {
                sum = load(simd, &strip[AS_COLUMN], lane) + row[AS_ROW] - sum * 2.0;
            }
            let distance = match self.finish {
                Finish::Sum => sum,
                Finish::Root => sum.sqrt(),
                Finish::Share => sum / self.n_columns as f64,
                Finish::Cosine => {
                    cosine(sum, splat(simd, row[SQUARE]), load(simd, &strip[SQUARE], lane))
                }
            };
            store::<f64, S>(distance, sums, lane);
        }
    }
}

/// One minus the cosine, from the squared distance of two rows and their squared lengths.
#[inline(always)]
fn cosine<S: Simd, V: SimdFloat<S, Element = f64>>(apart: V, first: V, second: V) -> V {
    let (product, lengths) = ((first + second - apart) * 0.5, (first * second).sqrt());
    // At a small angle, `lengths - product` cancels. The difference of their squares can be had
    // without that loss, by Kahan's way of computing a determinant.
    let square = product * product;
    let excess = first.mul_add_precise(second, -square) - product.mul_add_precise(product, -square);
    let is_acute = product.simd_gt(0.0);
    is_acute.select(excess, lengths - product)
        / is_acute.select(lengths * (lengths + product), lengths)
}

#[inline(always)]
fn words<S: Simd>(simd: S, values: &[f64]) -> u64x8<S> {
    f64x8::from_slice(simd, &values[..LANES]).bitcast()
}

/// Fills the tile with the sums over the words from `first_word` on.
fn count(step: impl Step, first_word: usize, job: &mut Job<f64>, exec: &Exec) {
    let n_rows = job.tile.len() / job.width;
    dispatch!(exec.level, simd => {
        for first in (0..n_rows - n_rows % ROWS).step_by(ROWS) {
            // Only AVX-512 has the registers for the totals of a whole strip.
            match has_word_products(simd) {
                true => count_block::<_, _, ROWS, { STRIP / LANES }>(simd, step, first_word, job, first),
                false => count_block::<_, _, ROWS, 1>(simd, step, first_word, job, first),
            }
        }
        for first in n_rows - n_rows % ROWS..n_rows {
            count_block::<_, _, 1, { STRIP / LANES }>(simd, step, first_word, job, first);
        }
    });
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "constant indices unroll into registers")]
fn count_block<S: Simd, P: Step, const HEIGHT: usize, const VECTORS: usize>(
    simd: S,
    _: P,
    first_word: usize,
    job: &mut Job<f64>,
    first: usize,
) {
    let n_words = job.n_features - first_word;
    let mut rows: [&[f64]; HEIGHT] = [&[]; HEIGHT];
    for row in 0..HEIGHT {
        rows[row] = &(job.row)(first + row)[first_word..][..n_words];
    }
    for start in (0..job.width).step_by(VECTORS * LANES) {
        let strip = &job.strips[start / STRIP * job.n_features + first_word..][..n_words];
        let part = start / (VECTORS * LANES) % (STRIP / LANES / VECTORS);
        let mut totals = [[i32x16::splat(simd, 0); VECTORS]; HEIGHT];
        for word in 0..n_words {
            let line = strip[word].as_chunks::<LANES>().0;
            for row in 0..HEIGHT {
                let own = u64x8::splat(simd, rows[row][word].to_bits());
                for vector in 0..VECTORS {
                    let others = words(simd, &line[part * VECTORS + vector]);
                    totals[row][vector] = P::add(simd, totals[row][vector], own, others);
                }
            }
        }
        for row in 0..HEIGHT {
            let line = &mut job.tile[(first + row) * job.width + start..][..VECTORS * LANES];
            for vector in 0..VECTORS {
                let sums: f64x8<S> = totals[row][vector].pairwise_widening_add().to_float();
                sums.store_slice(&mut line[vector * LANES..][..LANES]);
            }
        }
    }
}

/// Adds one word of each pair to its total, which is kept in two halves.
trait Step: Copy {
    const NEEDS_HEADERS: bool = false;

    fn add<S: Simd>(simd: S, total: i32x16<S>, own: u64x8<S>, others: u64x8<S>) -> i32x16<S>;
}

#[derive(Clone, Copy)]
struct Bits;

impl Step for Bits {
    #[inline(always)]
    fn add<S: Simd>(_: S, total: i32x16<S>, own: u64x8<S>, others: u64x8<S>) -> i32x16<S> {
        total + (own ^ others).count_ones().bitcast::<i32x16<S>>()
    }
}

#[derive(Clone, Copy)]
struct Products;

impl Step for Products {
    const NEEDS_HEADERS: bool = true;

    #[inline(always)]
    fn add<S: Simd>(simd: S, total: i32x16<S>, own: u64x8<S>, others: u64x8<S>) -> i32x16<S> {
        // With `own` as the unsigned side, Rust 1.95 never finishes compiling this for AVX-512.
        let unsigned = others ^ u64::from_ne_bytes([SIGN; 8]);
        add_word_products(simd, total, unsigned.bitcast(), own.bitcast())
    }
}

#[derive(Clone, Copy)]
struct Gaps;

impl Step for Gaps {
    #[inline(always)]
    fn add<S: Simd>(simd: S, total: i32x16<S>, own: u64x8<S>, others: u64x8<S>) -> i32x16<S> {
        let (own, others): (i8x64<S>, i8x64<S>) = (own.bitcast(), others.bitcast());
        add_bytes(simd, total, (own.max(others) - own.min(others)).bitcast())
    }
}

#[derive(Clone, Copy)]
struct Unequal;

impl Step for Unequal {
    #[inline(always)]
    fn add<S: Simd>(simd: S, total: i32x16<S>, own: u64x8<S>, others: u64x8<S>) -> i32x16<S> {
        add_bytes(simd, total, (own ^ others).bitcast::<u8x64<S>>().min(1))
    }
}

#[inline(always)]
fn add_bytes<S: Simd>(simd: S, total: i32x16<S>, bytes: u8x64<S>) -> i32x16<S> {
    add_word_products(simd, total, bytes.bitcast(), u32x16::splat(simd, 0x0101_0101))
}
