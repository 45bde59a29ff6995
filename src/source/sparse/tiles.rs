//! Tiles computed from sparse rows.

use std::ops::Range;

use super::inverted::InvertedIndex;
use super::points::SparsePoints;
use crate::metric::formula::Unit;
use crate::real::padded;
use crate::source::interface::{Panel, Source};
use crate::{Exec, Objects, Real, Result, Scale, memory};

impl<T: Real> Source<T> for SparsePoints<T> {
    fn n_objects(&self) -> usize {
        self.n_rows()
    }

    fn panel(&self, objects: Objects, exec: &Exec) -> Result<Box<dyn Panel<T> + '_>> {
        Ok(Box::new(SparsePanel { points: self, index: self.index_of(objects, exec)? }))
    }

    fn unit(&self) -> Scale {
        match self.measure.unit() {
            Unit::Power(power) => Scale(power * self.coordinate_unit.0),
            Unit::Fixed(unit) => unit,
        }
    }

    fn cost(&self) -> usize {
        2 * self.row_length() + 32
    }

    fn n_columns(&self) -> Option<usize> {
        Some(self.n_features)
    }

    fn may_be_center(&self, object: usize) -> bool {
        self.row(object).columns.first().is_none_or(|&column| column < self.n_features)
    }

    fn computes_pairs(&self) -> bool {
        true
    }

    fn as_sparse(&self) -> Option<&Self> {
        Some(self)
    }
}

struct SparsePanel<'a, T> {
    points: &'a SparsePoints<T>,
    index: InvertedIndex<'a>,
}

impl<T: Real> Panel<T> for SparsePanel<'_, T> {
    fn cost(&self) -> usize {
        self.points.cost()
    }

    fn is_an_index(&self) -> bool {
        true
    }

    fn fill(&self, rows: Objects, columns: Range<usize>, tile: &mut [T], exec: &Exec) {
        let lines = tile.chunks_exact_mut(padded(columns.len()));
        for (position, (row, line)) in rows.iter().zip(lines).enumerate() {
            // Rows come in the order of their clusters, which the processor cannot foresee.
            let coming = self.points.row(rows.get((position + 1).min(rows.len() - 1)));
            memory::prefetch_all(&coming.columns);
            memory::prefetch_all(&coming.values);
            let (distances, padding) = line.split_at_mut(columns.len());
            self.index.distances(&self.points.row(row), columns.start, distances, exec);
            padding.fill(T::ZERO);
        }
    }
}
