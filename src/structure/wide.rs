//! The tube between two groups of wide rows, on more axes than a covariance can be estimated for.

use fearless_simd::dispatch;

use super::tube::Placed;
use crate::cluster::mixture::algebra::{difference, dot};
use crate::cluster::mixture::columns::inner;
use crate::{Exec, Matrix, Result, memory};

/// Multiples of this, modulo 1, spread evenly over the unit interval.
const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;

/// Wide rows on many axes. Many small clusters differ only there.
pub(crate) struct AllAxes {
    /// One row after the other.
    values: Vec<f64>,
    pub(super) n_rows: usize,
    n_axes: usize,
    /// For each discrete column that matters, by how much one step in it moves a row.
    steps: Vec<f64>,
}

impl AllAxes {
    pub fn new(rows: Matrix<f64>, steps: &[f64]) -> Result<Self> {
        let (values, steps) = (
            memory::collect(rows.values.iter().copied())?,
            memory::collect(steps.iter().copied())?,
        );
        Ok(Self { values, n_rows: rows.n_rows(), n_axes: rows.n_columns, steps })
    }

    #[inline(always)]
    fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.n_axes..][..self.n_axes]
    }

    pub(super) fn mean(&self, rows: &[usize], exec: &Exec) -> Vec<f64> {
        let (mut mean, share) = (vec![0.0; self.n_axes], 1.0 / rows.len() as f64);
        dispatch!(exec.level, _ => for &row in rows {
            mean.iter_mut().zip(self.row(row)).for_each(|(mean, value)| *mean += share * value);
        });
        mean
    }

    /// For each row, its squared distance from `origin`, and the product of its offset with `axis`.
    pub(super) fn offsets(
        &self,
        rows: &[usize],
        origin: &[f64],
        axis: &[f64],
        exec: &Exec,
    ) -> Result<(Vec<f64>, Vec<f64>)> {
        let (mut squares, mut products) =
            (memory::reserved(rows.len())?, memory::reserved(rows.len())?);
        let mut offset = vec![0.0; self.n_axes];
        dispatch!(exec.level, simd => for &row in rows {
            for ((offset, value), origin) in offset.iter_mut().zip(self.row(row)).zip(origin) {
                *offset = value - origin;
            }
            squares.push(inner(simd, &offset, &offset));
            products.push(inner(simd, &offset, axis));
        });
        Ok((squares, products))
    }

    /// The depth of the valley on the line between the means of two groups. `rows` holds the first
    /// group, the second, and then the other rows that may lie between them.
    ///
    /// Positions are spread over the largest of the `steps`, so that the gap between two levels of
    /// one column is no valley.
    pub(super) fn depth(&self, rows: &[usize], sizes: [usize; 2], exec: &Exec) -> Result<f64> {
        let places = memory::collect(0..sizes[0] + sizes[1])?;
        let groups: [&[usize]; 2] = places.split_at(sizes[0]).into();
        let origin = self.mean(&rows[..sizes[0]], exec);
        let axis = difference(&self.mean(&rows[sizes[0]..places.len()], exec), &origin);
        let span = dot(&axis, &axis).max(f64::MIN_POSITIVE);
        let (mut aside, mut positions) = self.offsets(rows, &origin, &axis, exec)?;
        for (aside, position) in aside.iter_mut().zip(&mut positions) {
            (*aside, *position) = (*aside - *position * *position / span, *position / span);
        }
        // Each member moves to where it would lie if its group's mean were taken without it.
        for (inwards, group) in [1.0, -1.0].into_iter().zip(groups) {
            let size = group.len() as f64;
            for &row in group {
                aside[row] *= (size / (size - 1.0).max(1.0)).powi(2);
                positions[row] += inwards * aside[row] / size / span;
            }
        }
        let mut blur = 0.0_f64;
        dispatch!(exec.level, simd => for step in self.steps.chunks_exact(self.n_axes) {
            blur = blur.max(inner(simd, step, &axis).abs() / span);
        });
        for (row, position) in positions.iter_mut().enumerate() {
            *position += blur * ((row as f64 * GOLDEN_RATIO).fract() - 0.5);
        }
        let placed = Placed { positions, aside };
        let inside = placed.in_tube(groups, span)?;
        // On so many axes all rows are about equally far from the line. The slightest bend, such as
        // that of the sphere on which directions lie, then lifts just the middle rows out of the
        // tube. So the valley must remain when the members outside the tube are put back.
        let others = inside.iter().filter(|&&row| row >= places.len());
        let with_members = memory::collect(places.iter().chain(others).copied())?;
        Ok(placed.depth_among(&inside).min(placed.depth_among(&with_members)))
    }
}
