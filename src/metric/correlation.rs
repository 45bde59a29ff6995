//! One minus Pearson's r: the cosine distance of the rows less their means.

use std::sync::Arc;

use super::formula::{About, Columns, Formula, Geometry, Options, Prepared, Shared, Unit};
use super::kernel::{Job, Unpacked};
use super::normalise::{fill_normalised, normalised};
use super::sqeuclidean::Squared;
use super::table::Table;
use crate::{Exec, Real, Result, Scale};

pub(super) const ABOUT: About =
    About { names: &["correlation"], options: &[], columns: Columns::Directions };

pub(super) fn new<T: Real>(_: &Options) -> Result<Shared<T>> {
    Ok(Arc::new(Correlation))
}

struct Correlation;

impl<T: Real> Formula<T> for Correlation {
    fn fill(&self, job: Job<T>, exec: &Exec) {
        Squared.fill(job, exec);
    }

    fn fill_unpacked(&self, job: Unpacked<T>, exec: &Exec) -> bool {
        fill_normalised(job, true, exec)
    }

    fn geometry(&self) -> Geometry {
        Geometry::Squared
    }

    fn unit(&self) -> Unit {
        Unit::Fixed(Scale(-1))
    }

    fn prepare<'a>(&self, table: Table<'a, T>, exec: &Exec) -> Result<Prepared<'a, T>> {
        normalised(table, true, exec)
    }
}
