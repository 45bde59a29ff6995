//! The two halves of a step of EM, for rows that come a block at a time. Between them, the caller
//! adds up the sums of all blocks.

use super::components::Components;
use super::em::Em;
use super::fit::ridges;
use super::kernels::Scores;
use super::model::Mixture;
use super::sums::{Prior, Sums};
use crate::metric::table::Table;
use crate::weights::Weights;
use crate::{Exec, Matrix, Real, Result, error::ensure, memory};

impl Mixture {
    /// The E step. The first value is the weighted log-likelihood of the rows, and the others are
    /// what [`Self::maximised`] needs. All are sums over rows.
    pub(crate) fn sums<T: Real>(
        &self,
        rows: Matrix<T>,
        weights: Option<&[f64]>,
        exec: &Exec,
    ) -> Result<Vec<f64>> {
        Table { name: "X", matrix: rows }.check_finite(exec)?;
        let weights = Weights::new(weights, rows.n_rows())?;
        let table = &self.frame.blocks(rows, &weights, exec)?;
        let prior = Prior { ridges: &[], shrinkage: 0.0 };
        let em = Em { table, covariance: self.covariance(), prior, background: None, max_iter: 1 };
        let scores = memory::filled(table.n_blocks(), Scores::ZERO)?;
        let mut sums = em.expect(self.components.clone(), scores, 0, exec)?.sums;
        let mass: f64 = (0..rows.n_rows()).map(|row| weights.get(row)).sum();
        sums.log_likelihood -= mass * self.frame.log_volume();
        memory::collect(sums.values().map(|value| weights.unit.apply(*value)))
    }

    /// The M step, from the total of what [`Self::sums`] gave.
    pub(crate) fn maximised(
        &self,
        totals: &[f64],
        regularization: Option<f64>,
    ) -> Result<Components> {
        let Components { covariance, n_columns, weights, means, .. } = &self.components;
        let mut sums = Sums::new(*covariance, weights.len(), *n_columns)?;
        ensure!(sums.values().count() == totals.len(), "the sums are of another mixture");
        sums.values().zip(totals).for_each(|(sum, &total)| *sum = total);
        let ridges = &ridges(&self.frame, regularization)?;
        sums.maximise(means, Prior { ridges, shrinkage: 0.0 })
    }
}
