//! Linear algebra on matrices as small as a mixture's covariances.

use std::convert::Infallible;
use std::ops::{Index, IndexMut};

use super::triangle::{cells, invert_factor};
pub(crate) use super::triangle::{dot, lower_triangle};

/// Jacobi's method converges quadratically, and its axes only start a search.
const JACOBI_SWEEPS: usize = 5;
/// An axis that is still turning after so many steps has a rival that is as good.
const POWER_STEPS: usize = 20;

pub(crate) fn difference(first: &[f64], second: &[f64]) -> Vec<f64> {
    first.iter().zip(second).map(|(first, second)| first - second).collect()
}

fn unit(mut vector: Vec<f64>) -> Vec<f64> {
    let length = dot(&vector, &vector).sqrt().max(f64::MIN_POSITIVE);
    vector.iter_mut().for_each(|entry| *entry /= length);
    vector
}

/// A square matrix.
#[derive(Debug, Clone)]
pub(crate) struct Square {
    side: usize,
    values: Vec<f64>,
}

impl Index<(usize, usize)> for Square {
    type Output = f64;

    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.values[row * self.side + column]
    }
}

impl IndexMut<(usize, usize)> for Square {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        &mut self.values[row * self.side + column]
    }
}

impl Square {
    /// Asks for the cells in the order of [`lower_triangle`], and mirrors them.
    pub fn symmetric(side: usize, mut cell: impl FnMut(usize, usize) -> f64) -> Self {
        let mut matrix = Self { side, values: vec![0.0; side * side] };
        for (row, column) in lower_triangle(side) {
            matrix[(row, column)] = cell(row, column);
            matrix[(column, row)] = matrix[(row, column)];
        }
        matrix
    }

    pub fn diagonal(values: &[f64]) -> Self {
        Self::symmetric(values.len(), |row, column| if row == column { values[row] } else { 0.0 })
    }

    pub fn plus_identity(mut self, times: f64) -> Self {
        (0..self.side).for_each(|row| self[(row, row)] += times);
        self
    }

    pub fn rows(&self) -> impl Iterator<Item = &[f64]> {
        self.values.chunks_exact(self.side)
    }

    /// Each column, scaled to the length 1.
    pub fn unit_columns(&self) -> Vec<Vec<f64>> {
        (0..self.side).map(|column| unit(self.rows().map(|row| row[column]).collect())).collect()
    }

    pub fn times(&self, vector: &[f64]) -> Vec<f64> {
        self.rows().map(|row| dot(row, vector)).collect()
    }

    /// The inverse of this covariance's Cholesky factor, which maps it to the identity.
    pub fn whitener(&self) -> Self {
        let mut triangle: Vec<_> = lower_triangle(self.side).map(|cell| self[cell]).collect();
        let Ok(()) = invert_factor::<Infallible>(&mut triangle, self.side, || Ok(()));
        let mut inverse = Self::symmetric(self.side, |_, _| 0.0);
        lower_triangle(self.side)
            .for_each(|(row, column)| inverse[(row, column)] = triangle[cells(row) + column]);
        inverse
    }

    /// Roughly the direction in which this covariance is greatest, by the power method.
    pub fn principal_axis(&self) -> Vec<f64> {
        let longest =
            self.rows().max_by(|first, second| dot(first, first).total_cmp(&dot(second, second)));
        let mut axis = longest.unwrap_or_default().to_vec();
        for _ in 0..POWER_STEPS {
            axis = unit(self.times(&axis));
        }
        axis
    }

    /// The eigenvectors of this symmetric matrix, as rows, by Jacobi's method.
    pub fn eigenvectors(mut self) -> Self {
        let side = self.side;
        let mut vectors = Self::diagonal(&vec![1.0; side]);
        for (p, q) in (0..JACOBI_SWEEPS).flat_map(|_| lower_triangle(side)) {
            let (off, gap) = (self[(p, q)], self[(q, q)] - self[(p, p)]);
            if p == q || off.abs() <= 1e-6 * gap.abs() {
                continue;
            }
            let (sine, cosine) = ((2.0 * off / gap).atan() / 2.0).sin_cos();
            let turn = |matrix: &mut Self, first, second| {
                let (x, y): (f64, f64) = (matrix[first], matrix[second]);
                (matrix[first], matrix[second]) = (cosine * x - sine * y, sine * x + cosine * y);
            };
            (0..side).for_each(|at| turn(&mut self, (p, at), (q, at)));
            (0..side).for_each(|at| turn(&mut self, (at, p), (at, q)));
            (0..side).for_each(|at| turn(&mut vectors, (p, at), (q, at)));
        }
        vectors
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn example() -> Square {
        Square::symmetric(4, |row, column| 1.0 / (1 + row + column) as f64).plus_identity(0.1)
    }

    #[test]
    fn eigenvectors_keep_their_direction() {
        for vector in example().eigenvectors().rows().chain([&example().principal_axis()[..]]) {
            let value = dot(&example().times(vector), vector);
            let scaled: Vec<_> = vector.iter().map(|entry| entry * value).collect();
            let error = difference(&example().times(vector), &scaled);
            assert!(dot(&error, &error) < 1e-10);
        }
    }
}
