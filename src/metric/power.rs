//! `x^p` on vectors, which the standard library only has for one value at a time.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::prelude::*;

use crate::Real;
use crate::real::constant;

/// `base` to a positive power, for bases that are not negative.
#[inline(always)]
pub(super) fn power<S: Simd, V: SimdFloat<S, Element: Real>>(base: V, exponent: f64) -> V {
    let whole = exponent as u32;
    if f64::from(whole) == exponent && whole <= 8 {
        let mut product = base;
        for _ in 1..whole {
            product *= base;
        }
        return product;
    }
    let zero = constant(base, 0.0);
    base.simd_eq(zero).select(zero, exp2(log2(base) * constant(base, exponent.min(1e30))))
}

/// From this value up, the low bits of a float hold its integer part.
#[inline(always)]
fn integer_shift<T: Real>() -> f64 {
    (1_u64 << T::MANTISSA_BITS) as f64
}

/// `V::from_bits` is not always inlined, and a call makes a loop store all its vectors.
#[inline(always)]
fn from_bits<S: Simd, V: SimdFloat<S>>(bits: V::Bits) -> V {
    bits.bitcast()
}

/// Splits the value into 2^e · m, with m between √½ and √2, and sums the series of artanh for m.
#[inline(always)]
pub(crate) fn log2<S: Simd, V: SimdFloat<S, Element: Real>>(value: V) -> V {
    let (bits, bias) = (V::Element::MANTISSA_BITS, f64::from(V::Element::MAX_EXPONENT));
    let (one, shift) = (constant(value, 1.0), constant(value, integer_shift::<V::Element>()));
    let biased =
        (value.to_bits() + one.to_bits() - constant(value, FRAC_1_SQRT_2).to_bits()) >> bits;
    let exponent = from_bits::<S, V>(biased | shift.to_bits()) - shift - constant(value, bias);
    let mantissa = from_bits::<S, V>(value.to_bits() - (biased << bits) + one.to_bits());

    let ratio = (mantissa - one) / (mantissa + one);
    let mut series = constant(value, 0.0);
    for term in (0..=bits / 5).rev() {
        series =
            series.mul_add(ratio * ratio, constant(value, 2.0 * LOG2_E / f64::from(2 * term + 1)));
    }
    series.mul_add(ratio, exponent)
}

/// Puts the nearest integer straight into the exponent's bits, and sums Taylor's series for the rest.
#[inline(always)]
pub(crate) fn exp2<S: Simd, V: SimdFloat<S, Element: Real>>(value: V) -> V {
    const TAYLOR: [f64; 14] = {
        let (mut coefficients, mut term) = ([1.0; 14], 1);
        while term < coefficients.len() {
            coefficients[term] = coefficients[term - 1] * LN_2 / term as f64;
            term += 1;
        }
        coefficients
    };
    let (bits, bias) = (V::Element::MANTISSA_BITS, f64::from(V::Element::MAX_EXPONENT));
    let value = value.max(constant(value, -bias)).min(constant(value, bias + 1.0));
    let shift = constant(value, integer_shift::<V::Element>() + bias);
    let shifted = value + shift;
    let fraction = value - (shifted - shift);
    let mut series = constant(value, 0.0);
    for &coefficient in TAYLOR[..bits as usize / 5 + 4].iter().rev() {
        series = series.mul_add(fraction, constant(value, coefficient));
    }
    series * from_bits::<S, V>(shifted.to_bits() << bits)
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::real::splat;

    #[test]
    fn agrees_with_the_standard_library() {
        for base in [0.0, 1e-30, 1e-3, 0.707, 0.708, 1.0, 1.5, 977.0_f64] {
            for exponent in [0.1, 1.0 / 3.0, 1.5, 3.0, 9.0] {
                let found = dispatch!(Level::new(), simd => power(splat(simd, base), exponent)[0]);
                let expected = base.powf(exponent);
                assert!(
                    (found - expected).abs() <= 1e-12 * expected,
                    "{base}^{exponent} = {found}"
                );
            }
        }
    }
}
