//! Mixtures of ever more components, each started from the one before.

use super::algebra::Square;
use super::candidate::Fit;
use super::columns::Columns;
use super::components::Covariance;
use super::split::split;
use crate::{Exec, Result, error::ensure, memory};

/// The most steps of k-means in the table's own units, in whitened units, and of EM. Longer runs
/// of EM drift from the clusters to the tails of real data.
const PLAIN_STEPS: usize = 20;
const WHITENED_STEPS: usize = 5;
const EM_STEPS: usize = 15;

/// How far mixtures are grown.
#[derive(Clone, Copy)]
pub(crate) struct Growth {
    pub most_components: usize,
    /// Growth stops after so many components in a row bring no better BIC.
    pub patience: usize,
    /// No cut sets fewer rows apart.
    pub least_size: usize,
    /// Whether to try each component's own covariance too, where there is a row for each parameter.
    pub own_covariances: bool,
}

impl Growth {
    /// About the steps of growing mixtures on `table`.
    pub fn work(&self, table: &Columns) -> usize {
        (table.n_rows * (table.n_columns + 8)).saturating_mul(1000 * self.most_components)
    }

    /// Up to three mixtures for each number of components, from that of `start` on. One starts from k-means on the
    /// columns times `units`. One starts from the best mixture so far, in units in which its
    /// components are round, which finds long and parallel clusters. The third frees the covariances.
    pub fn run(
        &self,
        table: &Columns,
        units: &[f64],
        start: Option<&[usize]>,
        exec: &Exec,
    ) -> Result<Vec<Fit>> {
        ensure!(units.len() == table.n_columns, "there must be one unit for each column");
        let (plain, work) = (table.mapped(&Square::diagonal(units), exec)?, self.work(table));
        let fit = |start: &[usize], covariance| Fit::new(table, start, covariance, EM_STEPS, exec);
        let axes = Square::diagonal(&vec![1.0; units.len()]).unit_columns();
        let mut k_means = start.map_or_else(
            || memory::zeroed(table.n_rows),
            |start| memory::collect(start.iter().copied()),
        )?;
        let mut fits = vec![fit(&k_means, Covariance::Tied)?];
        let (mut leaders, mut record, mut stalled) = (vec![0], fits[0].bic, 0);
        while fits[0].n_components + leaders.len() <= self.most_components
            && stalled < self.patience
        {
            let (leader, mut pair) = (&fits[leaders[leaders.len() - 1]], [None, None]);
            let [first, second] = &mut pair;
            let from_k_means = || {
                if let Some(labels) =
                    split(&plain, &k_means, &axes, self.least_size, PLAIN_STEPS, exec)?
                {
                    *first = Some(fit(&labels, Covariance::Tied)?);
                    k_means = labels;
                }
                Ok(())
            };
            let from_leader = || {
                if table.n_columns > 1 {
                    let (white, directions) = whitened_by(table, leader, exec)?;
                    let labels = split(
                        &white,
                        &leader.labels,
                        &directions,
                        self.least_size,
                        WHITENED_STEPS,
                        exec,
                    )?;
                    *second = labels.map(|labels| fit(&labels, Covariance::Tied)).transpose()?;
                }
                Ok(())
            };
            exec.join(work / self.most_components, from_k_means, from_leader)?;
            let start = fits.len();
            fits.extend(pair.into_iter().flatten());
            let best = (start..fits.len()).max_by(|&a, &b| fits[a].bic.total_cmp(&fits[b].bic));
            let Some(best) = best else { break };
            stalled = if fits[best].bic > record { 0 } else { stalled + 1 };
            record = record.max(fits[best].bic);
            leaders.push(best);
        }
        leaders.retain(|&leader| {
            let count =
                Fit::count_parameters(Covariance::Full, fits[leader].n_components, table.n_columns);
            self.own_covariances && fits[leader].n_components > 1 && count <= table.n_rows
        });
        let freed =
            exec.map(work, leaders.iter(), |&leader| fit(&fits[leader].labels, Covariance::Full))?;
        Ok(fits.into_iter().chain(freed).filter(|fit| fit.n_components > 1).collect())
    }
}

/// The table in units in which the components of `fit` are round, and the directions to cut across.
///
/// They are what is left of each column once the others are known, such as a shape apart from size.
/// One whitened cloud has no principal axis, so it also gets the axes of its kurtosis, among which
/// lie those of its clusters.
fn whitened_by(table: &Columns, fit: &Fit, exec: &Exec) -> Result<(Columns, Vec<Vec<f64>>)> {
    let whitener = table.whitener(&fit.labels, exec)?;
    let (white, mut directions) = (table.mapped(&whitener, exec)?, whitener.unit_columns());
    if fit.n_components == 1 {
        let centered = white.clusters(&fit.labels, exec)?.swap_remove(0).centered;
        // No Gaussian row lies this far out, and an outlier must not set the axes.
        let farthest = (4 * table.n_columns + 10) as f64;
        let mut lengths = centered.squared_lengths()?;
        lengths.iter_mut().for_each(|length| *length = length.min(farthest).sqrt());
        let axes = centered.weighted(&lengths).products(exec).eigenvectors();
        directions.extend(axes.rows().map(<[f64]>::to_vec));
    }
    Ok((white, directions))
}
