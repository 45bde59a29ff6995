//! The squared straight-line distance.

use std::sync::Arc;

use fearless_simd::{dispatch, prelude::*};

use super::formula::{About, Columns, Formula, Geometry, Options, Shared, Unit};
use super::kernel::{Fold, Job, Unpacked};

use crate::{Exec, Real, Result};

pub(super) const ABOUT: About =
    About { names: &["sqeuclidean"], options: &[], columns: Columns::Quantities };

pub(super) fn new<T: Real>(_: &Options) -> Result<Shared<T>> {
    Ok(Arc::new(Squared))
}

#[derive(Clone, Copy)]
pub(crate) struct Squared;

impl Fold for Squared {
    #[inline(always)]
    fn step<S: Simd, V: SimdFloat<S, Element: Real>>(total: V, first: V, second: V) -> V {
        let difference = first - second;
        difference.mul_add(difference, total)
    }
}

impl<T: Real> Formula<T> for Squared {
    fn fill(&self, mut job: Job<T>, exec: &Exec) {
        dispatch!(exec.level, simd => job.fold(simd, *self));
    }

    fn fill_unpacked(&self, mut job: Unpacked<T>, exec: &Exec) -> bool {
        dispatch!(exec.level, simd => job.fold(simd, *self))
    }

    fn geometry(&self) -> Geometry {
        Geometry::Squared
    }

    fn unit(&self) -> Unit {
        Unit::Power(2)
    }
}
