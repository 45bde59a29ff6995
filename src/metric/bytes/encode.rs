//! Rows of bytes, in the words that the kernel reads.

use fearless_simd::{dispatch, i32x16, prelude::*, u8x64, u32x16};

use crate::metric::formula::Prepared;
use crate::metric::table::Table;
use crate::metric::words::add_word_products;
use crate::{Exec, Result, memory};

/// The first word of a row is its squared length, which for bits is the number that are set.
pub(super) const SQUARE: usize = 0;
/// Bytes are stored as signed. Their next two words are what the row adds to a squared distance,
/// as a row of a tile and as a column.
pub(super) const AS_ROW: usize = 1;
pub(super) const AS_COLUMN: usize = 2;
/// Flipping this bit turns an unsigned byte into a signed one that is 128 less, and back.
pub(super) const SIGN: u8 = 0x80;
const VECTOR: usize = 64;
/// Encoding waits for memory, so it asks for the bytes that lie so far on.
const AHEAD: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    /// One bit for each value, set if it is not zero. This is the form of `metric::bits` too.
    Bits,
    Bytes {
        signed: bool,
    },
}

impl Encoding {
    pub fn encode(self, table: Table<u8>, exec: &Exec) -> Result<Prepared<'static, f64>> {
        let (values, n_columns) = (table.matrix.values, table.matrix.n_columns);
        let width = match self {
            Self::Bits => SQUARE + 1 + n_columns.div_ceil(64),
            Self::Bytes { .. } => AS_COLUMN + 1 + n_columns.div_ceil(8),
        };
        let (mut words, height) =
            (memory::zeroed(table.matrix.n_rows() * width)?, table.rows_per_task());
        let tasks = values.chunks(height * n_columns).zip(words.chunks_mut(height * width));
        exec.for_each(values.len() * 2, tasks, |(values, words)| {
            dispatch!(exec.level, simd => {
                for (row, words) in values.chunks_exact(n_columns).zip(words.chunks_exact_mut(width)) {
                    match self {
                        Self::Bits => to_bits(simd, row, words),
                        Self::Bytes { signed } => to_bytes(simd, row, signed, words),
                    }
                }
            });
            Ok(())
        })?;
        Ok(Prepared::new(words, width))
    }
}

/// The values at the end of a row, and then `filler` up to a whole vector.
#[inline(always)]
fn padded<S: Simd>(simd: S, rest: &[u8], filler: u8) -> u8x64<S> {
    let mut values = [filler; VECTOR];
    values[..rest.len()].copy_from_slice(rest);
    u8x64::from_slice(simd, &values)
}

#[inline(always)]
fn to_bits<S: Simd>(simd: S, row: &[u8], words: &mut [f64]) {
    let ((vectors, rest), mut count) = (row.as_chunks::<VECTOR>(), 0);
    for (number, word) in words[SQUARE + 1..].iter_mut().enumerate() {
        let values = match vectors.get(number) {
            Some(values) => u8x64::from_slice(simd, values),
            None => padded(simd, rest, 0),
        };
        memory::prefetch(row, number * VECTOR + AHEAD);
        let bits = values.simd_ne(0).to_bitmask();
        (*word, count) = (f64::from_bits(bits), count + u64::from(bits.count_ones()));
    }
    words[SQUARE] = count as f64;
}

#[inline(always)]
fn to_bytes<S: Simd>(simd: S, row: &[u8], signed: bool, words: &mut [f64]) {
    let (header, bytes) = words.split_at_mut(AS_COLUMN + 1);
    let (flip, bytes) = (if signed { 0 } else { SIGN }, bytemuck::cast_slice_mut::<_, u8>(bytes));
    let (vectors, rest) = row.as_chunks::<VECTOR>();
    let mut sums = [i32x16::splat(simd, 0); 2];
    let (whole, last) = bytes.split_at_mut(vectors.len() * VECTOR);
    for (values, target) in vectors.iter().zip(whole.as_chunks_mut::<VECTOR>().0) {
        memory::prefetch(values, AHEAD);
        let values = u8x64::from_slice(simd, values) ^ flip;
        add_to_sums(simd, values, &mut sums);
        values.store_slice(target);
    }
    if !rest.is_empty() {
        let values = padded(simd, rest, flip) ^ flip;
        add_to_sums(simd, values, &mut sums);
        last.copy_from_slice(&values.as_slice()[..last.len()]);
    }
    // A product of bytes takes one of them as unsigned, which adds 128 times the other.
    let excess = 128.0 * f64::from(sums[0].reduce_sum());
    let square = f64::from(sums[1].reduce_sum()) - excess;
    let shift = 2.0 * excess + (128 * 128 * row.len()) as f64;
    header[SQUARE] = if signed { square } else { square + shift };
    (header[AS_ROW], header[AS_COLUMN]) = (square + 2.0 * excess, square);
}

/// Adds signed `values` to the first sum, and their products with their unsigned form to the second.
#[inline(always)]
fn add_to_sums<S: Simd>(simd: S, values: u8x64<S>, sums: &mut [i32x16<S>; 2]) {
    let ones = u32x16::splat(simd, 0x0101_0101);
    sums[0] = add_word_products(simd, sums[0], ones, values.bitcast());
    sums[1] = add_word_products(simd, sums[1], (values ^ SIGN).bitcast(), values.bitcast());
}
