//! The straight-line distance.

use std::sync::Arc;

use fearless_simd::{dispatch, prelude::*};

use super::formula::{About, Columns, Formula, Geometry, Options, Shared, Unit};
use super::kernel::{Fold, Job, Unpacked};
use super::norm::Norm;
use super::root::multiplied_root;
use super::sqeuclidean::Squared;
use crate::{Exec, Real, Result};

pub(super) const ABOUT: About =
    About { names: &["euclidean", "l2"], options: &[], columns: Columns::Quantities };

pub(super) fn new<T: Real>(_: &Options) -> Result<Shared<T>> {
    Ok(Arc::new(Euclidean))
}

#[derive(Clone, Copy)]
pub(super) struct Euclidean;

impl Fold for Euclidean {
    #[inline(always)]
    fn step<S: Simd, V: SimdFloat<S, Element: Real>>(total: V, first: V, second: V) -> V {
        Squared::step(total, first, second)
    }

    #[inline(always)]
    fn finish<S: Simd, V: SimdFloat<S, Element: Real>>(self, total: V) -> V {
        total.sqrt()
    }
}

impl<T: Real> Formula<T> for Euclidean {
    fn fill(&self, mut job: Job<T>, exec: &Exec) {
        dispatch!(exec.level, simd => job.fold(simd, *self));
    }

    fn fill_unpacked(&self, mut job: Unpacked<T>, exec: &Exec) -> bool {
        dispatch!(exec.level, simd => job.fold(simd, *self))
    }

    fn geometry(&self) -> Geometry {
        Geometry::Euclidean
    }

    fn unit(&self) -> Unit {
        Unit::Power(1)
    }

    fn cost(&self, n_features: usize) -> usize {
        n_features + 16
    }

    fn at_any_magnitude(&self) -> Option<Shared<T>> {
        Some(Arc::new(Norm { p: 2.0 }))
    }
}

/// The same to 14 digits, and faster where roots are the limit. The last digits of a distance
/// depend on its place in the tile, so this serves only for sums.
#[derive(Clone, Copy)]
pub(crate) struct MixedRoots;

impl Fold for MixedRoots {
    #[inline(always)]
    fn step<S: Simd, V: SimdFloat<S, Element: Real>>(total: V, first: V, second: V) -> V {
        Squared::step(total, first, second)
    }

    #[inline(always)]
    fn finish_row<S: Simd, V: SimdFloat<S, Element: Real>>(self, total: V, row: usize) -> V {
        // The divider keeps up with single precision, and with vectors of two lanes.
        let divider_is_slow = size_of::<V::Element>() == 8 && V::LEN >= 4;
        if divider_is_slow && row % 2 == 1 { multiplied_root(total) } else { total.sqrt() }
    }
}

impl<T: Real> Formula<T> for MixedRoots {
    fn fill(&self, mut job: Job<T>, exec: &Exec) {
        dispatch!(exec.level, simd => job.fold(simd, *self));
    }

    fn geometry(&self) -> Geometry {
        Geometry::Euclidean
    }

    fn unit(&self) -> Unit {
        Unit::Power(1)
    }

    fn cost(&self, n_features: usize) -> usize {
        Formula::<T>::cost(&Euclidean, n_features)
    }
}
