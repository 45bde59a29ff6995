//! A fitted mixture, which labels and scores new rows.

use super::blocks::BLOCK;
use super::components::{Components, Covariance, Densities, Scratch};
use super::frame::Frame;
use super::kernels::{Scores, normalise};
use super::triangle::cells;
use crate::metric::table::Table;
use crate::weights::Weights;
use crate::{Exec, Matrix, Real, Result, error::ensure, memory};

/// The blocks that one task labels.
const BLOCKS_A_TASK: usize = 4;

/// A mixture of Gaussians, from [`GaussianMixture::fit`](crate::GaussianMixture::fit).
#[derive(Debug, Clone, PartialEq)]
pub struct Mixture {
    pub(crate) frame: Frame,
    /// In the units of `frame`. In the caller's, the variances of extreme data would overflow.
    pub(crate) components: Components,
    densities: Densities,
}

/// What one row gets from a mixture.
struct Scored<'a> {
    label: usize,
    log_density: f64,
    /// The probability of each component, at every `stride`th place.
    shares: &'a [f64],
    stride: usize,
}

impl Mixture {
    /// Checks the parts, which may come from a file.
    pub(crate) fn new(frame: Frame, components: Components, exec: &Exec) -> Result<Self> {
        let Components { covariance, n_columns, weights, means, covariances } = &components;
        let (count, size) = (weights.len(), covariance.size(*n_columns));
        let fits = count > 0
            && *n_columns > 0
            && [frame.centers.len(), frame.units.len(), frame.constant.len()] == [*n_columns; 3]
            && means.len() == count * n_columns
            && covariances.len() == covariance.count_values(count, *n_columns);
        ensure!(fits, "the parameters of the mixture do not have matching shapes");
        let all = [&frame.centers, &frame.units, weights, means, covariances];
        let has_variances = |matrix: &[f64]| {
            (0..*n_columns).all(|column| matrix[covariance.variance_at(column)] > 0.0)
        };
        let valid = all.into_iter().flatten().all(|value| value.is_finite())
            && frame.units.iter().all(|&unit| unit > 0.0)
            && weights.iter().all(|&weight| weight >= 0.0)
            && covariances.chunks_exact(size).all(has_variances);
        ensure!(valid, "the parameters of the mixture must be finite, and its variances positive");
        Ok(Self { densities: Densities::new(&components, exec)?, frame, components })
    }

    /// The shape of the components.
    pub fn covariance(&self) -> Covariance {
        self.components.covariance
    }

    /// The share of the rows in each component.
    pub fn weights(&self) -> &[f64] {
        &self.components.weights
    }

    /// Components by columns.
    pub fn means(&self) -> Result<Vec<f64>> {
        let columns = self.frame.centers.iter().zip(&self.frame.units).cycle();
        let means = self.components.means.iter().zip(columns);
        memory::collect(means.map(|(mean, (center, unit))| mean.mul_add(*unit, *center)))
    }

    /// Row-major: a matrix for each component, one matrix if they are tied, components by columns
    /// if they are diagonal, or one variance for each component if they are spherical.
    pub fn covariances(&self) -> Result<Vec<f64>> {
        let (Components { covariance, n_columns, covariances, .. }, units) =
            (&self.components, &self.frame.units);
        let each = covariances.chunks_exact(covariance.size(*n_columns));
        let width = if *covariance == Covariance::Spherical { 1 } else { *n_columns };
        let mut values =
            memory::reserved(each.len() * width * if covariance.is_matrix() { width } else { 1 })?;
        for stored in each {
            for row in 0..width {
                if covariance.is_matrix() {
                    values.extend((0..width).map(|column| {
                        let (high, low) = (row.max(column), row.min(column));
                        stored[cells(high) + low] * units[high] * units[low]
                    }));
                } else {
                    values.push(stored[row] * units[row] * units[row]);
                }
            }
        }
        Ok(values)
    }

    /// The free parameters. Constant columns have none.
    pub fn n_parameters(&self) -> usize {
        self.covariance().count_parameters(self.weights().len(), self.frame.n_varying())
    }

    /// The most likely component of each row.
    pub fn predict<T: Real>(&self, rows: Matrix<T>, exec: &Exec) -> Result<Vec<usize>> {
        self.map_rows(rows, 1, exec, |_, scored, target| target[0] = scored.label)
    }

    /// Rows by components: the probability that the row is from the component.
    pub fn predict_proba<T: Real>(&self, rows: Matrix<T>, exec: &Exec) -> Result<Vec<f64>> {
        self.map_rows(rows, self.weights().len(), exec, |_, scored, target: &mut [f64]| {
            let shares = scored.shares.iter().step_by(scored.stride);
            target.iter_mut().zip(shares).for_each(|(slot, &share)| *slot = share);
        })
    }

    /// The logarithm of the mixture's density at each row.
    pub fn log_densities<T: Real>(&self, rows: Matrix<T>, exec: &Exec) -> Result<Vec<f64>> {
        let (frame, log_volume) = (&self.frame, self.frame.log_volume());
        let constant =
            memory::collect((0..frame.constant.len()).filter(|&column| frame.constant[column]))?;
        self.map_rows(rows, 1, exec, |row, scored, target| {
            // A new value in a constant column has no say in the label, but it is very unlikely.
            let variances = self.components.covariance_of(scored.label);
            let squares = constant.iter().map(|&column| {
                frame.import(column, row[column].wide()).powi(2)
                    / variances[self.covariance().variance_at(column)]
            });
            target[0] = scored.log_density - log_volume - squares.sum::<f64>() / 2.0;
        })
    }

    /// Lets `write` fill `width` values for each row.
    fn map_rows<T: Real, O: bytemuck::Zeroable + Send>(
        &self,
        rows: Matrix<T>,
        width: usize,
        exec: &Exec,
        write: impl Fn(&[T], Scored, &mut [O]) + Sync,
    ) -> Result<Vec<O>> {
        let (covariance, count, n_columns) =
            (self.covariance(), self.weights().len(), self.components.n_columns);
        ensure!(
            rows.n_columns == n_columns,
            "X has {} columns, but {n_columns} are expected",
            rows.n_columns
        );
        Table { name: "X", matrix: rows }.check_finite(exec)?;
        let mut found = memory::zeroed(rows.n_rows().saturating_mul(width))?;
        let height = BLOCKS_A_TASK * BLOCK;
        let tasks = rows.values.chunks(height * n_columns).zip(found.chunks_mut(height * width));
        let work = rows.n_rows().saturating_mul(covariance.work(count, n_columns));
        exec.for_each(work, tasks, |(values, found)| {
            let table = self.frame.blocks(Matrix { values, n_columns }, &Weights::UNIFORM, exec)?;
            let (mut scratch, mut scores) =
                (Scratch::new(covariance, count, n_columns)?, Scores::ZERO);
            for block in (0..table.n_blocks()).map(|number| table.block(number)) {
                let shares = self.densities.evaluate(&block, &mut scratch, exec)?;
                normalise(shares, f64::NEG_INFINITY, block.weights, &mut scores, exec);
                for (lane, row) in block.rows.clone().enumerate() {
                    let scored = Scored {
                        label: scores.labels[lane] as usize,
                        log_density: scores.log_densities[lane],
                        shares: &shares[lane..],
                        stride: block.weights.len(),
                    };
                    write(
                        &values[row * n_columns..][..n_columns],
                        scored,
                        &mut found[row * width..][..width],
                    );
                }
            }
            Ok(())
        })?;
        Ok(found)
    }
}
