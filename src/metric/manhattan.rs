//! The sum of absolute differences.

use std::sync::Arc;

use fearless_simd::{dispatch, prelude::*};

use super::formula::{About, Columns, Formula, Geometry, Options, Shared, Unit};
use super::kernel::{Fold, Job, Unpacked};

use crate::{Exec, Real, Result};

pub(super) const ABOUT: About =
    About { names: &["manhattan", "cityblock", "l1"], options: &[], columns: Columns::Quantities };

pub(super) fn new<T: Real>(_: &Options) -> Result<Shared<T>> {
    Ok(Arc::new(Manhattan))
}

#[derive(Clone, Copy)]
pub(super) struct Manhattan;

impl Fold for Manhattan {
    #[inline(always)]
    fn step<S: Simd, V: SimdFloat<S, Element: Real>>(total: V, first: V, second: V) -> V {
        total + (first - second).abs()
    }
}

impl<T: Real> Formula<T> for Manhattan {
    fn fill(&self, mut job: Job<T>, exec: &Exec) {
        dispatch!(exec.level, simd => job.fold(simd, *self));
    }

    fn fill_unpacked(&self, mut job: Unpacked<T>, exec: &Exec) -> bool {
        dispatch!(exec.level, simd => job.fold(simd, *self))
    }

    fn geometry(&self) -> Geometry {
        Geometry::Manhattan
    }

    fn unit(&self) -> Unit {
        Unit::Power(1)
    }
}
