//! The p-norm of a difference whose columns have weights.
//!
//! Scaling the rows beforehand would be faster, but would cost data far from the origin its digits.

use fearless_simd::{dispatch, prelude::*};

use super::formula::{Formula, Geometry, Prepared, Rows, Unit};
use super::kernel::{General, Job, Strip};
use super::norm::Norm;
use super::table::Table;
use crate::real::{Lanes, constant, load, splat};
use crate::{Exec, Real, Result, Scale, error::ensure, memory};

pub(super) struct Weighted {
    norm: Norm,
    /// What each column's differences are multiplied by.
    factors: Vec<f64>,
}

impl Weighted {
    pub fn new<T: Real>(p: f64, weights: &[f64]) -> Result<Self> {
        let factor = |&weight: &f64| if weight > 0.0 { weight.powf(p.recip()) } else { 0.0 };
        let factors = memory::collect(weights.iter().map(factor))?;
        let in_range = factors.iter().all(|&factor| T::narrow(factor) < T::INFINITY);
        ensure!(in_range, "a column's weight is too large for the data's float type");
        Ok(Self { norm: Norm { p }, factors })
    }

    /// The sum of the scaled differences or, if `SQUARES`, of their squares.
    #[inline(always)]
    fn sum<T: Real, S: Simd, const SQUARES: bool>(
        &self,
        simd: S,
        row: &[T],
        strip: &Strip<T>,
        lane: usize,
    ) -> Lanes<T, S> {
        let mut total = splat(simd, T::ZERO);
        for ((&value, line), &factor) in row.iter().zip(strip).zip(&self.factors) {
            let difference = (load(simd, line, lane) - value) * T::narrow(factor);
            total = if SQUARES {
                difference.mul_add(difference, total)
            } else {
                total + difference.abs()
            };
        }
        total
    }
}

impl General for &Weighted {
    #[inline(always)]
    fn between<T: Real, S: Simd>(
        self,
        simd: S,
        row: &[T],
        strip: &Strip<T>,
        lane: usize,
    ) -> Lanes<T, S> {
        let factors = self.factors.iter().copied();
        if self.norm.p == 1.0 {
            return self.sum::<T, S, false>(simd, row, strip, lane);
        }
        if self.norm.p != 2.0 {
            return self.norm.scaled(simd, row, strip, lane, factors);
        }
        let squares = self.sum::<T, S, true>(simd, row, strip, lane);
        let least = constant(squares, Scale(T::MANTISSA_BITS as i32 - T::MAX_EXPONENT).apply(1.0));
        let (root, in_range) = (squares.sqrt(), squares.simd_gt(least) & squares.is_finite());
        if in_range.all_true() {
            return root;
        }
        in_range.select(root, self.norm.scaled(simd, row, strip, lane, factors))
    }
}

impl<T: Real> Formula<T> for Weighted {
    fn fill(&self, mut job: Job<T>, exec: &Exec) {
        dispatch!(exec.level, simd => job.each(simd, self));
    }

    fn geometry(&self) -> Geometry {
        Formula::<T>::geometry(&self.norm)
    }

    fn unit(&self) -> Unit {
        Unit::Power(1)
    }

    fn prepare<'a>(&self, table: Table<'a, T>, _: &Exec) -> Result<Prepared<'a, T>> {
        table.check_weights(self.factors.len())?;
        Ok(Prepared::unchanged(table))
    }

    fn cost(&self, n_features: usize) -> usize {
        match self.norm.p {
            1.0 | 2.0 | f64::INFINITY => 4 * (n_features + 4),
            _ => Formula::<T>::cost(&self.norm, n_features),
        }
    }

    fn column_factors(&self, n_features: usize, _: Rows<T>) -> Option<Vec<f64>> {
        (self.norm.p == 1.0 || n_features == 1).then(|| self.factors.clone())
    }

    fn stretches(&self) -> Option<&[f64]> {
        (self.norm.p == 2.0).then_some(&self.factors)
    }

    fn reach(&self, n_features: usize) -> f64 {
        Formula::<T>::reach(&self.norm, n_features)
            * self.factors.iter().copied().fold(0.0, f64::max)
    }
}
