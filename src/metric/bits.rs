//! Rows as sets of the columns in which they are not zero.

use fearless_simd::{dispatch, prelude::*};

use super::formula::Prepared;
use super::kernel::Strip;
use super::table::Table;
use crate::real::{Lanes, load, splat};
use crate::{Exec, Real, Result, error::ensure, memory};

/// Each row as the number of its values that are not zero, and then one bit for each value.
pub(super) fn packed<'a, T: Real>(table: Table<T>, exec: &Exec) -> Result<Prepared<'a, T>> {
    table.check_finite(exec)?;
    let (n_columns, most) = (table.matrix.n_columns, 1_usize << T::MANTISSA_BITS);
    ensure!(n_columns < most, "single precision counts fewer than {most} columns; use float64");
    let width = 1 + n_columns.div_ceil(8 * size_of::<T>());
    let mut packed = memory::zeroed::<T>(table.matrix.n_rows() * width)?;
    let (values, height) = (table.matrix.values, table.rows_per_task());
    let tasks = values.chunks(height * n_columns).zip(packed.chunks_mut(height * width));
    exec.for_each(values.len() * 8, tasks, |(values, packed)| {
        dispatch!(exec.level, _ => {
            for (row, words) in values.chunks_exact(n_columns).zip(packed.chunks_exact_mut(width)) {
                let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut words[1..]);
                let bits = |eight: &[T]| eight.iter().rfold(0, |byte, &value| byte << 1 | u8::from(value != T::ZERO));
                let (eights, rest) = row.as_chunks::<8>();
                bytes.iter_mut().zip(eights).for_each(|(byte, eight)| *byte = bits(eight));
                if !rest.is_empty() {
                    bytes[eights.len()] = bits(rest);
                }
                words[0] = T::narrow(bytes.iter().map(|byte| byte.count_ones()).sum::<u32>().into());
            }
        });
        Ok(())
    })?;
    Ok(Prepared::new(packed, width))
}

/// For packed rows, the number of bits that both have, and the sum of the numbers that each has.
#[inline(always)]
pub(super) fn overlap<T: Real, S: Simd>(
    simd: S,
    row: &[T],
    strip: &Strip<T>,
    lane: usize,
) -> (Lanes<T, S>, Lanes<T, S>) {
    // From this value up, the low bits of a float count in ones.
    let shift = splat(simd, T::narrow((1_u64 << T::MANTISSA_BITS) as f64));
    let mut both = bits::<T, S>(shift);
    for (&word, line) in row[1..].iter().zip(&strip[1..]) {
        both +=
            (bits::<T, S>(load(simd, line, lane)) & bits::<T, S>(splat(simd, word))).count_ones();
    }
    (both.bitcast::<Lanes<T, S>>() - shift, load(simd, &strip[0], lane) + row[0])
}

/// The library's own `to_bits` is not always inlined, and then costs ten times the loop.
#[inline(always)]
fn bits<T: Real, S: Simd>(values: Lanes<T, S>) -> <Lanes<T, S> as SimdFloat<S>>::Bits {
    values.bitcast()
}
