//! Where EM starts.

use super::blocks::BLOCK;
use super::components::{Components, Covariance};
use super::em::Em;
use super::frame::{Frame, offset};
use super::triangle::{LEAST_PIVOT, lower_triangle};
use crate::error::ensure;
use crate::exec::SCALAR;
use crate::{
    Exec, IGNORED, KMeans, KMeansInit, Matrix, Metric, Objects, Points, Real, Result, assign,
    memory,
};

/// k-means only starts EM, so it need not settle to the last row.
const K_MEANS_TOLERANCE: f64 = 1e-3;

/// Where a Gaussian mixture starts. Given labels or parameters make a single run.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum MixtureInit<'a> {
    /// The clusters of k-means, on scaled columns.
    KMeans,
    /// The clusters around the seeds of greedy k-means++.
    PlusPlus,
    /// The clusters around distinct rows at random.
    Random,
    /// The cluster of each row, from 0, or [`IGNORED`] for a row that starts in none.
    Labels(&'a [usize]),
    /// These means, as components by columns, each with the spread of the rows nearest to it.
    Means(&'a [f64]),
}

/// The rows of a fit, and what its starts have in common.
pub(super) struct Starts<'a, T> {
    pub rows: Matrix<'a, T>,
    pub weights: Option<&'a [f64]>,
    pub frame: &'a Frame,
    /// The standard deviation of each column.
    pub deviations: &'a [f64],
    pub n_clusters: usize,
    pub init: MixtureInit<'a>,
    /// Parameters that replace those of the clusters, laid out as a fitted mixture returns them.
    pub given_weights: Option<&'a [f64]>,
    pub given_covariances: Option<&'a [f64]>,
}

impl<T: Real> Starts<'_, T> {
    /// The clusters from which run number `run` starts.
    ///
    /// No scaling of the columns suits all tables, so the runs take turns. Standard deviations suit
    /// skewed columns, and the frame's units suit columns with outliers or wide gaps.
    pub fn labels(&self, run: usize, seed: u64, exec: &Exec) -> Result<Vec<usize>> {
        let (n_rows, n_columns, count) = (self.rows.n_rows(), self.rows.n_columns, self.n_clusters);
        let units = if run.is_multiple_of(2) { self.deviations } else { &self.frame.units };
        let (init, max_iter) = match self.init {
            MixtureInit::KMeans => (KMeansInit::PlusPlus, KMeans::<f64>::new(count).max_iter),
            MixtureInit::PlusPlus => (KMeansInit::PlusPlus, 1),
            MixtureInit::Random => (KMeansInit::Random, 1),
            MixtureInit::Labels(labels) => return self.checked(labels),
            MixtureInit::Means(means) => {
                let expected = count * n_columns;
                ensure!(
                    means.len() == expected,
                    "init must hold {count} means of {n_columns} columns"
                );
                ensure!(means.iter().all(|mean| mean.is_finite()), "init must be finite");
                let (rows, means) =
                    (self.scaled(self.rows.values, units, exec)?, self.scaled(means, units, exec)?);
                let (rows, means) =
                    (Matrix::new(&rows, n_columns)?, Matrix::new(&means, n_columns)?);
                let points = Points::stacked(rows, means, Metric::Euclidean, exec)?;
                return assign(
                    &points,
                    Objects::Span(n_rows, n_rows + count),
                    Objects::all(n_rows),
                    exec,
                );
            }
        };
        let values = self.scaled(self.rows.values, units, exec)?;
        let points = Points::new(Matrix::new(&values, n_columns)?, Metric::Euclidean, exec)?;
        let options = KMeans {
            init,
            max_iter,
            n_init: Some(1),
            tolerance: Some(K_MEANS_TOLERANCE),
            weights: self.weights,
            seed: seed ^ (run as u64).rotate_left(32),
            ..KMeans::new(count)
        };
        Ok(options.fit(&points, exec)?.labels)
    }

    /// The components of the clusters in `labels`, with any given parameters in place of theirs.
    pub fn components(&self, em: &Em, labels: &[usize], exec: &Exec) -> Result<Components> {
        let (count, n_columns) = (self.n_clusters, self.rows.n_columns);
        let mut components = em.fit_clusters(labels, count, exec)?;
        if let MixtureInit::Means(means) = self.init {
            for (at, (slot, &mean)) in components.means.iter_mut().zip(means).enumerate() {
                let column = at % n_columns;
                *slot =
                    if self.frame.constant[column] { 0.0 } else { self.frame.import(column, mean) };
            }
            // A mean that is nearest to no row may still win some.
            let one_row = 1.0 / self.rows.n_rows() as f64;
            components
                .weights
                .iter_mut()
                .filter(|weight| **weight == 0.0)
                .for_each(|weight| *weight = one_row);
        }
        if let Some(weights) = self.given_weights {
            let valid = weights.iter().all(|weight| (0.0..=1.0).contains(weight))
                && weights.iter().any(|&weight| weight > 0.0);
            ensure!(
                weights.len() == count && valid,
                "the first weights must be {count} shares from 0 to 1"
            );
            components.weights.copy_from_slice(weights);
        }
        let total: f64 = components.weights.iter().sum();
        components.weights.iter_mut().for_each(|weight| *weight /= total);
        if let Some(covariances) = self.given_covariances {
            self.import_covariances(covariances, &mut components)?;
        }
        Ok(components)
    }

    fn import_covariances(&self, given: &[f64], components: &mut Components) -> Result<()> {
        let (covariance, side, units) =
            (components.covariance, components.n_columns, &self.frame.units);
        let each = components.covariances.chunks_exact_mut(covariance.size(side));
        let size = match covariance {
            Covariance::Full | Covariance::Tied => side * side,
            Covariance::Diagonal => side,
            Covariance::Spherical => 1,
        };
        ensure!(
            given.len() == each.len() * size,
            "the first covariances must have {} values, got {}",
            each.len() * size,
            given.len()
        );
        for (target, given) in each.zip(given.chunks_exact(size)) {
            if covariance.is_matrix() {
                for (cell, (row, column)) in target.iter_mut().zip(lower_triangle(side)) {
                    *cell = given[row * side + column] / units[row] / units[column];
                }
            } else {
                for (column, cell) in target.iter_mut().enumerate() {
                    *cell = given[column % size] / units[column] / units[column];
                }
            }
            ensure!(
                target.iter().all(|cell| cell.is_finite()),
                "the first covariances must be finite"
            );
            for column in 0..side {
                let variance = &mut target[covariance.variance_at(column)];
                ensure!(*variance > 0.0, "the first variances must be positive");
                *variance = variance.max(LEAST_PIVOT);
            }
        }
        Ok(())
    }

    fn checked(&self, labels: &[usize]) -> Result<Vec<usize>> {
        let (n_rows, count) = (self.rows.n_rows(), self.n_clusters);
        ensure!(labels.len() == n_rows, "init has {} labels for {n_rows} rows", labels.len());
        let mut has_weight = memory::zeroed::<bool>(count)?;
        for (row, &label) in labels.iter().enumerate().filter(|&(_, &label)| label != IGNORED) {
            ensure!(label < count, "the labels of init must be below {count}, got {label}");
            has_weight[label] |= self.weights.is_none_or(|weights| weights[row] > 0.0);
        }
        let found = has_weight.iter().filter(|&&has| has).count();
        ensure!(found == count, "init has {found} clusters with weight, but n_clusters is {count}");
        memory::collect(labels.iter().copied())
    }

    /// Row-major `values` about the frame's centre, in `units`.
    fn scaled<V: Real>(&self, values: &[V], units: &[f64], exec: &Exec) -> Result<Vec<f64>> {
        let mut scaled = memory::zeroed(values.len())?;
        let length = BLOCK * units.len();
        let tasks = values.chunks(length).zip(scaled.chunks_mut(length));
        exec.for_each(values.len() * SCALAR, tasks, |(values, scaled)| {
            for (row, target) in
                values.chunks_exact(units.len()).zip(scaled.chunks_exact_mut(units.len()))
            {
                for ((slot, value), (center, unit)) in
                    target.iter_mut().zip(row).zip(self.frame.centers.iter().zip(units))
                {
                    *slot = offset(value.wide(), *center, *unit);
                }
            }
            Ok(())
        })?;
        Ok(scaled)
    }
}
