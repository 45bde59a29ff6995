//! Rows of bytes, in the words that the kernel reads.

use fearless_simd::{dispatch, i32x16, prelude::*, u8x64, u32x16};

use crate::matrix::blocks;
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
pub(super) const VECTOR: usize = 64;
/// The rows whose sums fill a vector.
pub(super) const HALF_STRIP: usize = 16;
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
            dispatch!(exec.level, simd => match self {
                Self::Bits => to_bits(simd, values, n_columns, words, width),
                Self::Bytes { signed } => to_bytes(simd, values, n_columns, signed, words, width),
            });
            Ok(())
        })?;
        Ok(Prepared::new(words, width))
    }
}

/// The first `count` of `values` with the bits of `flip` turned over, and zeros up to a whole vector.
/// Reading on into the next row is much faster than copying the end of this one.
#[inline(always)]
pub(super) fn vector_at<S: Simd>(simd: S, values: &[u8], count: usize, flip: u8) -> u8x64<S> {
    let found = match values.first_chunk::<VECTOR>() {
        Some(values) => u8x64::from_slice(simd, values),
        None => u8x64::from_slice(simd, &padded(values)),
    };
    let places = u8x64::from_slice(simd, &std::array::from_fn::<_, VECTOR, _>(|place| place as u8));
    places.simd_lt(count as u8).select(found ^ flip, u8x64::splat(simd, 0))
}

#[cold]
fn padded(rest: &[u8]) -> [u8; VECTOR] {
    let mut values = [0; VECTOR];
    values[..rest.len()].copy_from_slice(rest);
    values
}

/// Apart from its caller, whose whole stores would otherwise become calls of `memcpy` too.
#[cold]
#[inline(never)]
fn store_start(values: [u8; VECTOR], target: &mut [u8]) {
    target.copy_from_slice(&values[..target.len()]);
}

/// Hands `visit` each vector of the row with which `values` begin, and its number.
#[inline(always)]
fn read_row<S: Simd>(
    simd: S,
    values: &[u8],
    n_columns: usize,
    flip: u8,
    mut visit: impl FnMut(usize, u8x64<S>),
) {
    let (whole, rest) = values.split_at(n_columns / VECTOR * VECTOR);
    for (number, values) in whole.as_chunks::<VECTOR>().0.iter().enumerate() {
        memory::prefetch(values, AHEAD);
        visit(number, u8x64::from_slice(simd, values) ^ flip);
    }
    if let count @ 1.. = n_columns % VECTOR {
        memory::prefetch(rest, AHEAD);
        visit(n_columns / VECTOR, vector_at(simd, rest, count, flip));
    }
}

#[inline(always)]
fn to_bits<S: Simd>(simd: S, values: &[u8], n_columns: usize, words: &mut [f64], width: usize) {
    for (row, words) in words.chunks_exact_mut(width).enumerate() {
        let mut count = 0;
        read_row(
            simd,
            &values[row * n_columns..],
            n_columns,
            0,
            #[inline(always)]
            |number, values| {
                let bits = values.simd_ne(0).to_bitmask();
                (words[SQUARE + 1 + number], count) =
                    (f64::from_bits(bits), count + bits.count_ones());
            },
        );
        words[SQUARE] = f64::from(count);
    }
}

#[inline(always)]
fn to_bytes<S: Simd>(
    simd: S,
    values: &[u8],
    n_columns: usize,
    signed: bool,
    words: &mut [f64],
    width: usize,
) {
    let (n_rows, mut sums) = (words.len() / width, Sums::new(simd));
    for rows in blocks(0..n_rows, HALF_STRIP) {
        for (lane, row) in rows.clone().enumerate() {
            // A last vector may run into the next row, which is written later.
            let bytes =
                bytemuck::cast_slice_mut::<_, u8>(&mut words[row * width + AS_COLUMN + 1..]);
            let found = read_bytes(
                simd,
                &values[row * n_columns..],
                n_columns,
                signed,
                #[inline(always)]
                |number, values| {
                    let target = &mut bytes[number * VECTOR..];
                    match target.first_chunk_mut::<VECTOR>() {
                        Some(target) => values.store_slice(target),
                        None => store_start(values.into(), target),
                    }
                },
            );
            sums.set(lane, found);
        }
        for (word, header) in sums.headers(n_columns, signed).iter().enumerate() {
            rows.clone().zip(header).for_each(|(row, &value)| words[row * width + word] = value);
        }
    }
}

/// [`read_row`] for bytes, which `visit` gets as signed. Returns the parts of their sum, and of the sum
/// of their products with their unsigned form.
#[inline(always)]
pub(super) fn read_bytes<S: Simd>(
    simd: S,
    values: &[u8],
    n_columns: usize,
    signed: bool,
    mut visit: impl FnMut(usize, u8x64<S>),
) -> [i32x16<S>; 2] {
    let (ones, mut sums) = (u32x16::splat(simd, 0x0101_0101), [i32x16::splat(simd, 0); 2]);
    read_row(
        simd,
        values,
        n_columns,
        if signed { 0 } else { SIGN },
        #[inline(always)]
        |number, values| {
            sums[0] = add_word_products(simd, sums[0], ones, values.bitcast());
            sums[1] = add_word_products(simd, sums[1], (values ^ SIGN).bitcast(), values.bitcast());
            visit(number, values);
        },
    );
    sums
}

/// What [`read_bytes`] returned for some rows.
pub(super) struct Sums<S: Simd>([[i32x16<S>; HALF_STRIP]; 2]);

impl<S: Simd> Sums<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self([[i32x16::splat(simd, 0); HALF_STRIP]; 2])
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, sums: [i32x16<S>; 2]) {
        [self.0[0][lane], self.0[1][lane]] = sums;
    }

    /// The first three words of each row.
    #[inline(always)]
    pub fn headers(&self, n_columns: usize, signed: bool) -> [[f64; HALF_STRIP]; AS_COLUMN + 1] {
        let (sums, products) = (totals(&self.0[0]), totals(&self.0[1]));
        let mut headers = [[0.0; HALF_STRIP]; AS_COLUMN + 1];
        for (lane, (&sum, &product)) in sums.as_slice().iter().zip(products.as_slice()).enumerate()
        {
            // A product of bytes takes one of them as unsigned, which adds 128 times the other.
            let excess = 128.0 * f64::from(sum);
            let square = f64::from(product) - excess;
            let shift = 2.0 * excess + (128 * 128 * n_columns) as f64;
            headers[SQUARE][lane] = if signed { square } else { square + shift };
            (headers[AS_ROW][lane], headers[AS_COLUMN][lane]) = (square + 2.0 * excess, square);
        }
        headers
    }
}

/// The sum of the lanes of each vector. Together they take a fraction of the time that each would alone.
#[inline(always)]
pub(super) fn totals<S: Simd>(parts: &[i32x16<S>; HALF_STRIP]) -> i32x16<S> {
    #[inline(always)]
    fn halved<S: Simd, const HALF: usize>(parts: &[i32x16<S>]) -> [i32x16<S>; HALF] {
        let mut sums = [parts[0]; HALF];
        for (sum, pair) in sums.iter_mut().zip(parts.as_chunks::<2>().0) {
            let (even, odd) = pair[0].deinterleave(pair[1]);
            *sum = even + odd;
        }
        sums
    }
    halved::<S, 1>(&halved::<S, 2>(&halved::<S, 4>(&halved::<S, 8>(parts))))[0]
}
