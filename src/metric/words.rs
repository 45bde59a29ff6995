//! Products of bytes, summed four at a time.

use fearless_simd::{i16x32, i32x16, prelude::*, u16x32, u32x16};

/// Whether the level does that in one instruction (VNNI).
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn has_word_products<S: Simd>(simd: S) -> bool {
    #[cfg(target_arch = "x86_64")]
    return simd.level().as_avx512().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Adds to each lane of `sum` the four products of the `unsigned` and `signed` bytes in that lane.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn add_word_products<S: Simd>(
    simd: S,
    sum: i32x16<S>,
    unsigned: u32x16<S>,
    signed: u32x16<S>,
) -> i32x16<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        use std::arch::x86_64::{__m512i, _mm512_dpbusd_epi32};
        fearless_simd::kernel!(
            #[inline(always)]
            fn add(_avx512: Avx512, sum: __m512i, unsigned: __m512i, signed: __m512i) -> __m512i {
                _mm512_dpbusd_epi32(sum, unsigned, signed)
            }
        );
        return add(avx512, sum.into(), unsigned.into(), signed.into()).simd_into(simd);
    }
    let (unsigned, signed): (u16x32<S>, i16x32<S>) = (unsigned.bitcast(), signed.bitcast());
    let (even, odd): (i16x32<S>, i16x32<S>) =
        ((unsigned & 0xff).bitcast(), (unsigned >> 8).bitcast());
    sum + (even.pairwise_dot_product((signed << 8) >> 8) + odd.pairwise_dot_product(signed >> 8))
}
