//! Tiles computed from rows of coordinates.

use std::borrow::Borrow;
use std::ops::Range;

use super::interface::{Panel, Source};
use super::points::Points;
use crate::metric::formula::Unit;
use crate::metric::kernel::{Job, Packed};
use crate::real::padded;
use crate::{Exec, Objects, Real, Result, Scale};

impl<T: Real> Source<T> for Points<'_, T> {
    fn n_objects(&self) -> usize {
        (self.tables[0].len() + self.tables[1].len()) / self.n_features
    }

    fn panel(&self, objects: Objects, exec: &Exec) -> Result<Box<dyn Panel<T> + '_>> {
        Ok(Box::new(PointPanel { rows: self, packed: self.pack(objects, exec)? }))
    }

    fn unit(&self) -> Scale {
        match self.formula.unit() {
            Unit::Power(power) => Scale(power * self.coordinate_unit.0),
            Unit::Fixed(unit) => unit,
        }
    }

    fn cost(&self) -> usize {
        self.formula.cost(self.n_features)
    }

    fn n_columns(&self) -> Option<usize> {
        Some(self.n_columns)
    }

    fn may_be_center(&self, object: usize) -> bool {
        self.unfit_centers.binary_search(&object).is_err()
    }

    fn computes_pairs(&self) -> bool {
        true
    }

    fn as_points(&self) -> Option<&Points<'_, T>> {
        Some(self)
    }
}

/// Packed points as columns. The rows may be other points, such as centres.
pub(crate) struct PointPanel<'a, T: Real, P> {
    pub rows: &'a Points<'a, T>,
    pub packed: P,
}

impl<T: Real, P: Borrow<Packed<T>> + Send + Sync> Panel<T> for PointPanel<'_, T, P> {
    fn cost(&self) -> usize {
        self.rows.cost()
    }

    fn fill(&self, rows: Objects, columns: Range<usize>, tile: &mut [T], exec: &Exec) {
        let (packed, width) = (self.packed.borrow(), padded(columns.len()));
        let row = &|position| self.rows.row(rows.get(position));
        let job =
            Job { row, strips: packed.strips(columns), n_features: packed.n_features, width, tile };
        self.rows.formula.fill(job, exec);
    }
}
