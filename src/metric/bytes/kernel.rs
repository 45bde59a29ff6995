//! Tiles from encoded rows. A lane holds one word of a row: 64 flags, or 8 bytes.

use fearless_simd::{dispatch, f64x8, i8x64, i32x16, prelude::*, u8x64, u32x16, u64x8};

use super::encode::{AS_COLUMN, AS_ROW, SIGN, SQUARE};
use crate::Exec;
use crate::metric::formula::{Formula, Geometry};
use crate::metric::kernel::{Job, Strip, Unpacked};
use crate::metric::words::{add_word_products, has_word_products};
use crate::real::STRIP;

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
        dispatch!(exec.level, _ => {
            for (position, sums) in job.tile.chunks_exact_mut(job.width).enumerate() {
                let (row, strips) = ((job.row)(position), job.strips.chunks_exact(job.n_features));
                for (sums, strip) in sums.as_chunks_mut().0.iter_mut().zip(strips) {
                    self.finish(sums, row, strip);
                }
            }
        });
    }

    fn fill_unpacked(&self, job: Unpacked<f64>, exec: &Exec) -> bool {
        match self.count {
            Count::Bits => self.along_rows(Bits, SQUARE + 1, job, exec),
            Count::Squares => self.along_rows(Products, AS_COLUMN + 1, job, exec),
            Count::Gaps => self.along_rows(Gaps, AS_COLUMN + 1, job, exec),
            Count::Unequal => self.along_rows(Unequal, AS_COLUMN + 1, job, exec),
        }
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
    /// Integers add up alike in any order, so here the lanes can run along a row.
    fn along_rows<P: Step>(
        &self,
        _: P,
        first_word: usize,
        job: Unpacked<f64>,
        exec: &Exec,
    ) -> bool {
        let Unpacked { row, others, distances, .. } = job;
        let (vectors, rest) = row[first_word..].as_chunks::<LANES>();
        let Some(last) = row[first_word..].last_chunk::<LANES>() else { return false };
        // The last vector overlaps the one before, and the words that they share are cleared.
        let is_new: [u64; LANES] =
            std::array::from_fn(|lane| if lane + rest.len() < LANES { 0 } else { !0 });
        dispatch!(exec.level, simd => {
            let is_new = u64x8::from_slice(simd, &is_new);
            for (rows, sums) in others.chunks(STRIP * row.len()).zip(distances.as_chunks_mut().0) {
                let mut headers = [[0.0; STRIP]; AS_COLUMN + 1];
                for (lane, other) in rows.chunks_exact(row.len()).enumerate() {
                    let ends = (words(simd, last) & is_new, words(simd, &other[row.len() - LANES..]) & is_new);
                    let mut total = P::add(simd, i32x16::splat(simd, 0), ends.0, ends.1);
                    for (number, own) in vectors.iter().enumerate() {
                        total = P::add(simd, total, words(simd, own), words(simd, &other[first_word + number * LANES..]));
                    }
                    sums[lane] = f64::from(total.reduce_sum());
                    (headers[SQUARE][lane], headers[AS_COLUMN][lane]) = (other[SQUARE], other[AS_COLUMN]);
                }
                self.finish(sums, row, &headers);
            }
        });
        true
    }

    /// Turns the `sums` from a row to a strip into distances.
    #[inline(always)]
    fn finish(&self, sums: &mut [f64; STRIP], row: &[f64], strip: &Strip<f64>) {
        if self.count == Count::Squares {
            let own = row[AS_ROW];
            for (sum, other) in sums.iter_mut().zip(strip[AS_COLUMN]) {
                *sum = own + other - 2.0 * *sum;
            }
        }
        let (n_columns, square) = (self.n_columns as f64, row[SQUARE]);
        match self.finish {
            Finish::Sum => {}
            Finish::Root => sums.iter_mut().for_each(|sum| *sum = sum.sqrt()),
            Finish::Share => sums.iter_mut().for_each(|sum| *sum /= n_columns),
            Finish::Cosine => {
                for (sum, other) in sums.iter_mut().zip(strip[SQUARE]) {
                    *sum = cosine(*sum, square, other);
                }
            }
        }
    }
}

/// One minus the cosine, from the squared distance of two rows and their squared lengths.
#[inline(always)]
fn cosine(apart: f64, first: f64, second: f64) -> f64 {
    let (product, lengths) = ((first + second - apart) * 0.5, (first * second).sqrt());
    // At a small angle, `lengths - product` cancels. The difference of their squares can be had
    // without that loss, by Kahan's way of computing a determinant.
    let square = product * product;
    let excess = first.mul_add(second, -square) - product.mul_add(product, -square);
    let acute = (excess, lengths * (lengths + product));
    let (dividend, divisor) = if product > 0.0 { acute } else { (lengths - product, lengths) };
    dividend / divisor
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
