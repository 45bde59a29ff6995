//! One minus the cosine of the angle: half the squared distance of the rows at length one.

use std::sync::Arc;

use super::formula::{About, Columns, Formula, Geometry, Options, Prepared, Shared, Unit};
use super::kernel::{Job, Unpacked};
use super::normalise::{fill_normalised, normalised};
use super::sqeuclidean::Squared;
use super::table::Table;
use crate::{Exec, Real, Result, Scale};

pub(super) const ABOUT: About =
    About { names: &["cosine"], options: &[], columns: Columns::Directions };

pub(super) fn new<T: Real>(_: &Options) -> Result<Shared<T>> {
    Ok(Arc::new(Cosine))
}

struct Cosine;

impl<T: Real> Formula<T> for Cosine {
    fn fill(&self, job: Job<T>, exec: &Exec) {
        Squared.fill(job, exec);
    }

    fn fill_unpacked(&self, job: Unpacked<T>, exec: &Exec) -> bool {
        fill_normalised(job, false, exec)
    }

    fn geometry(&self) -> Geometry {
        Geometry::Squared
    }

    fn is_spherical(&self) -> bool {
        true
    }

    fn unit(&self) -> Unit {
        Unit::Fixed(Scale(-1))
    }

    fn prepare<'a>(&self, table: Table<'a, T>, exec: &Exec) -> Result<Prepared<'a, T>> {
        normalised(table, false, exec)
    }
}
