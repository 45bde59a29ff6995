//! Expectation-maximisation (Dempster, Laird and Rubin 1977), for every mixture in the crate.

use super::blocks::{BLOCK, Block, Blocks, TASKS};
use super::components::{Components, Covariance, Densities, Scratch};
use super::kernels::{Scores, normalise};
use super::sums::{Prior, Sums};
use crate::{Exec, IGNORED, Result, memory};

/// A task has at least this much work, which is far more than setting it up takes.
const TASK_WORK: usize = 1 << 21;
/// The sums of all tasks take at most so many values, 256 MB, unless those of one take more.
const MOST_SUMS: usize = 1 << 25;

/// A kind of mixture, to be fitted to a table.
#[derive(Clone, Copy)]
pub(super) struct Em<'a> {
    pub table: &'a Blocks,
    pub covariance: Covariance,
    pub prior: Prior<'a>,
    /// The weighted log-density of a uniform component for outliers, which then shape no Gaussian.
    pub background: Option<f64>,
    /// The most steps, each an M step and an E step.
    pub max_iter: usize,
}

/// Components, and what the E step found under them.
pub(super) struct State {
    pub components: Components,
    pub densities: Densities,
    /// For each block.
    scores: Vec<Scores>,
    pub sums: Sums,
    pub n_iter: usize,
}

impl State {
    /// The most likely component of each row, and the logarithm of its weighted density there.
    pub fn best_components(&self, n_rows: usize) -> impl Iterator<Item = (usize, f64)> {
        (0..n_rows).map(|row| {
            let scores = &self.scores[row / BLOCK];
            (scores.labels[row % BLOCK] as u32 as usize, scores.greatest[row % BLOCK])
        })
    }
}

impl Em<'_> {
    /// A component for each cluster of `labels`. Rows that are [`IGNORED`] count for none.
    pub fn fit_clusters(
        &self,
        labels: &[usize],
        n_components: usize,
        exec: &Exec,
    ) -> Result<Components> {
        // The means are not known yet, and any member is near enough to take deviations from.
        let mut members = memory::filled(n_components, None)?;
        for (row, &label) in labels.iter().enumerate() {
            if label != IGNORED && members[label].is_none() && self.table.weight(row) > 0.0 {
                members[label] = Some(row);
            }
        }
        let mut centers = memory::reserved(n_components * self.table.n_columns)?;
        members.iter().for_each(|member| centers.extend(self.table.row(member.unwrap_or(0))));
        let no_output = &mut vec![(); self.table.n_blocks()];
        let sums = self.sum_blocks(n_components, no_output, exec, |block, (), scratch, sums| {
            let length = block.weights.len();
            scratch.shares[..n_components * length].fill(0.0);
            for (row, &label) in labels[block.rows.clone()].iter().enumerate() {
                if label != IGNORED {
                    scratch.shares[label * length + row] = block.weights[row];
                }
            }
            sums.add(block, &centers, scratch, exec)
        })?;
        sums.maximise(&centers, self.prior)
    }

    /// Steps from `start` until `has_converged` says so of a step's gain in log-likelihood, or
    /// `max_iter` is reached. The flag tells whether it converged.
    pub fn run(
        &self,
        start: Components,
        has_converged: impl Fn(f64) -> bool,
        exec: &Exec,
    ) -> Result<(State, bool)> {
        let scores = memory::filled(self.table.n_blocks(), Scores::ZERO)?;
        let mut state = self.expect(start, scores, 0, exec)?;
        while state.n_iter < self.max_iter {
            let before = state.sums.log_likelihood;
            state = self.step(state, exec)?;
            if has_converged(state.sums.log_likelihood - before) {
                return Ok((state, true));
            }
        }
        Ok((state, false))
    }

    /// One more step, for a state that has made fewer than `max_iter`.
    pub fn step(&self, state: State, exec: &Exec) -> Result<State> {
        let components = state.sums.maximise(&state.components.means, self.prior)?;
        self.expect(components, state.scores, state.n_iter + 1, exec)
    }

    /// The E step. While a block is in the cache, it is also added to the sums of the next M step.
    pub fn expect(
        &self,
        components: Components,
        mut scores: Vec<Scores>,
        n_iter: usize,
        exec: &Exec,
    ) -> Result<State> {
        let densities = Densities::new(&components, exec)?;
        let background = self.background.unwrap_or(f64::NEG_INFINITY);
        let sums = self.sum_blocks(
            components.weights.len(),
            &mut scores,
            exec,
            |block, scores, scratch, sums| {
                let logs = densities.evaluate(block, scratch, exec)?;
                let (log_likelihood, overlap) =
                    normalise(logs, background, block.weights, scores, exec);
                sums.log_likelihood += log_likelihood;
                sums.overlap += overlap;
                if n_iter < self.max_iter {
                    sums.add(block, &components.means, scratch, exec)?;
                }
                Ok(())
            },
        )?;
        Ok(State { components, densities, scores, sums, n_iter })
    }

    /// Visits each block with its item of `outputs`. The tasks depend on the sizes alone and their
    /// sums merge in order, so the result is the same on any number of threads.
    fn sum_blocks<O: Send>(
        &self,
        n_components: usize,
        outputs: &mut [O],
        exec: &Exec,
        visit: impl Fn(&Block, &mut O, &mut Scratch, &mut Sums) -> Result<()> + Sync,
    ) -> Result<Sums> {
        let (covariance, n_columns) = (self.covariance, self.table.n_columns);
        let work = self.table.n_rows.saturating_mul(covariance.work(n_components, n_columns));
        let affordable = MOST_SUMS / covariance.count_values(n_components, n_columns);
        let n_tasks = (work / TASK_WORK).clamp(1, TASKS);
        let n_blocks = (outputs.len() / n_tasks).max(outputs.len().div_ceil(affordable.max(1)));
        let parts =
            exec.map(work, outputs.chunks_mut(n_blocks).enumerate(), |(task, outputs)| {
                let mut scratch = Scratch::new(covariance, n_components, n_columns)?;
                let mut sums = Sums::new(covariance, n_components, n_columns)?;
                for (number, output) in (task * n_blocks..).zip(outputs) {
                    exec.check()?;
                    visit(&self.table.block(number), output, &mut scratch, &mut sums)?;
                }
                Ok(sums)
            })?;
        parts.into_iter().reduce(Sums::merge).ok_or(crate::Error::Cancelled)
    }
}
