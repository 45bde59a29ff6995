//! A table stored column by column, so that loops over its rows run on vectors.

use fearless_simd::{dispatch, prelude::*};

use super::algebra::Square;
use crate::matrix::blocks;
use crate::real::{Lanes, load, splat, store};
use crate::{Exec, IGNORED, Matrix, Result, error::ensure, memory};

/// Added to every variance. Columns arrive with a variance near 1, and may be collinear.
pub(crate) const RIDGE: f64 = 1e-7;
/// Independent sums that hide the latency of a multiply-add.
const ACCUMULATORS: usize = 8;

/// The sum of the products of two equally long slices.
#[inline(always)]
pub(crate) fn inner<S: Simd>(simd: S, first: &[f64], second: &[f64]) -> f64 {
    let width = Lanes::<f64, S>::LEN;
    let (first, second) = (first.chunks_exact(4 * width), second.chunks_exact(4 * width));
    let rest = super::algebra::dot(first.remainder(), second.remainder());
    let mut sums = [splat(simd, 0.0); 4];
    for (first, second) in first.zip(second) {
        for (at, sum) in sums.iter_mut().enumerate() {
            *sum = load(simd, first, at * width).mul_add(load(simd, second, at * width), *sum);
        }
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).as_slice().iter().sum::<f64>() + rest
}

/// Adds to `target` each of `lines`, which are as long as it is, times its factor.
#[inline(always)]
pub(crate) fn add_lines<S: Simd>(simd: S, target: &mut [f64], factors: &[f64], lines: &[f64]) {
    let (width, length) = (Lanes::<f64, S>::LEN, target.len());
    let stride = ACCUMULATORS * width;
    for start in (0..length / stride).map(|piece| piece * stride) {
        let target = &mut target[start..start + stride];
        let mut sums = [splat(simd, 0.0); ACCUMULATORS];
        for (line, &factor) in factors.iter().enumerate() {
            let (line, factor) = (&lines[line * length + start..][..stride], splat(simd, factor));
            for (at, sum) in sums.iter_mut().enumerate() {
                *sum = load(simd, line, at * width).mul_add(factor, *sum);
            }
        }
        for (at, sum) in sums.into_iter().enumerate() {
            store::<f64, S>(sum + load(simd, target, at * width), target, at * width);
        }
    }
    for row in length / stride * stride..length {
        let terms =
            factors.iter().enumerate().map(|(line, factor)| factor * lines[line * length + row]);
        target[row] += terms.sum::<f64>();
    }
}

/// A table with at least one row and one column.
pub(crate) struct Columns {
    values: Vec<f64>,
    pub n_rows: usize,
    pub n_columns: usize,
}

/// The rows of one cluster.
pub(crate) struct Cluster {
    pub rows: Vec<usize>,
    pub mean: Vec<f64>,
    /// The rows less their mean.
    pub centered: Columns,
    /// The sums of the products of `centered`'s columns.
    pub scatter: Square,
}

impl Columns {
    /// From one column after the other.
    pub fn new(values: &[f64], n_columns: usize) -> Result<Self> {
        let n_rows = Matrix::new(values, n_columns)?.n_rows();
        ensure!(values.iter().all(|value| value.is_finite()), "the coordinates must be finite");
        Ok(Self { values: memory::collect(values.iter().copied())?, n_rows, n_columns })
    }

    #[inline(always)]
    pub(crate) fn column(&self, column: usize) -> &[f64] {
        &self.values[column * self.n_rows..][..self.n_rows]
    }

    pub(crate) fn row_major(&self) -> Result<Vec<f64>> {
        let mut rows = memory::reserved(self.values.len())?;
        (0..self.n_rows)
            .for_each(|row| rows.extend(self.values[row..].iter().step_by(self.n_rows)));
        Ok(rows)
    }

    /// Some rows, of which there must be at least one.
    pub(crate) fn take(&self, rows: &[usize]) -> Result<Self> {
        let mut values = memory::reserved(rows.len() * self.n_columns)?;
        for column in self.values.chunks_exact(self.n_rows) {
            values.extend(rows.iter().map(|&row| column[row]));
        }
        Ok(Self { values, n_rows: rows.len(), n_columns: self.n_columns })
    }

    /// `offset` plus the dot product of each row with `direction`.
    pub(crate) fn along(&self, direction: &[f64], offset: f64, exec: &Exec) -> Result<Vec<f64>> {
        let mut positions = memory::filled(self.n_rows, offset)?;
        dispatch!(exec.level, simd => add_lines(simd, &mut positions, direction, &self.values));
        Ok(positions)
    }

    /// Each row multiplied by `matrix`.
    pub(crate) fn mapped(&self, matrix: &Square, exec: &Exec) -> Result<Self> {
        let mut values = memory::zeroed(self.values.len())?;
        for (column, factors) in values.chunks_exact_mut(self.n_rows).zip(matrix.rows()) {
            dispatch!(exec.level, simd => add_lines(simd, column, factors, &self.values));
        }
        Ok(Self { values, ..*self })
    }

    /// The rows less their mean, and that mean.
    pub(crate) fn centered(mut self) -> (Self, Vec<f64>) {
        let mut mean = Vec::new();
        for column in self.values.chunks_exact_mut(self.n_rows) {
            let center = column.iter().sum::<f64>() / self.n_rows as f64;
            column.iter_mut().for_each(|value| *value -= center);
            mean.push(center);
        }
        (self, mean)
    }

    /// Each row multiplied by its factor.
    pub(crate) fn weighted(mut self, factors: &[f64]) -> Self {
        for column in self.values.chunks_exact_mut(self.n_rows) {
            column.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
        }
        self
    }

    pub(crate) fn squared_lengths(&self) -> Result<Vec<f64>> {
        let mut lengths = memory::zeroed::<f64>(self.n_rows)?;
        for column in self.values.chunks_exact(self.n_rows) {
            lengths.iter_mut().zip(column).for_each(|(length, value)| *length += value * value);
        }
        Ok(lengths)
    }

    pub(crate) fn row(&self, row: usize) -> Vec<f64> {
        self.values[row..].iter().step_by(self.n_rows).copied().collect()
    }

    pub(crate) fn squared_distances(&self, point: &[f64], exec: &Exec) -> Result<Vec<f64>> {
        let mut squares = memory::zeroed(self.n_rows)?;
        dispatch!(exec.level, _ => self.add_squared_distances(point, 0, &mut squares));
        Ok(squares)
    }

    /// Stops at the first block of rows that has one.
    pub(crate) fn has_row_within(&self, point: &[f64], radius: f64, exec: &Exec) -> bool {
        const BLOCK: usize = 128;
        dispatch!(exec.level, _ => {
            for rows in blocks(0..self.n_rows, BLOCK) {
                let squares = &mut [0.0; BLOCK][..rows.len()];
                self.add_squared_distances(point, rows.start, squares);
                if squares.iter().fold(false, |found, &square| found | (square <= radius * radius)) {
                    return true;
                }
            }
            false
        })
    }

    #[inline(always)]
    fn add_squared_distances(&self, point: &[f64], first_row: usize, squares: &mut [f64]) {
        for (column, center) in point.iter().enumerate() {
            for (square, value) in squares.iter_mut().zip(&self.column(column)[first_row..]) {
                *square += (value - center) * (value - center);
            }
        }
    }

    /// The sums of the products of the columns.
    pub(crate) fn products(&self, exec: &Exec) -> Square {
        Square::symmetric(
            self.n_columns,
            |first, second| dispatch!(exec.level, simd => inner(simd, self.column(first), self.column(second))),
        )
    }

    /// The number of clusters of `labels`, which must be one for each row and leave out no number.
    pub(crate) fn count_clusters(&self, labels: &[usize]) -> Result<usize> {
        ensure!(labels.len() == self.n_rows, "there must be one label for each row");
        let mut used = memory::zeroed::<bool>(self.n_rows)?;
        for &label in labels.iter().filter(|&&label| label != IGNORED) {
            ensure!(label < self.n_rows, "labels must count from 0");
            used[label] = true;
        }
        let count = used.iter().take_while(|&&used| used).count();
        ensure!(count > 0 && !used[count..].contains(&true), "labels must count from 0");
        Ok(count)
    }

    pub(crate) fn clusters(&self, labels: &[usize], exec: &Exec) -> Result<Vec<Cluster>> {
        let mut sizes = memory::zeroed::<usize>(self.count_clusters(labels)?)?;
        let labelled = || labels.iter().enumerate().filter(|&(_, &label)| label != IGNORED);
        labelled().for_each(|(_, &label)| sizes[label] += 1);
        let mut members = sizes.into_iter().map(memory::reserved).collect::<Result<Vec<_>>>()?;
        labelled().for_each(|(row, &label)| members[label].push(row));
        let describe = |rows: Vec<usize>| {
            let (centered, mean) = self.take(&rows)?.centered();
            Ok(Cluster { rows, mean, scatter: centered.products(exec), centered })
        };
        members.into_iter().map(describe).collect()
    }

    /// The map to units in which the clusters are round on average.
    pub(crate) fn whitener(&self, labels: &[usize], exec: &Exec) -> Result<Square> {
        let clusters = self.clusters(labels, exec)?;
        let within = Square::symmetric(self.n_columns, |row, column| {
            let total: f64 = clusters.iter().map(|cluster| cluster.scatter[(row, column)]).sum();
            total / self.n_rows as f64
        });
        Ok(within.plus_identity(RIDGE).whitener())
    }
}
