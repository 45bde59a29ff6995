//! The vote's mixtures: EM from given labels, over a thin background of outliers.

use super::blocks::Blocks;
use super::columns::{Columns, RIDGE};
use super::components::Covariance;
use super::em::Em;
use super::polynomial::push_coefficients;
use super::sums::Prior;
use crate::real::{greater, lesser};
use crate::weights::Weights;
use crate::{Exec, IGNORED, Result, memory};

/// The share of rows expected to lie anywhere in the table's bounding box. They shape no component.
const BACKGROUND: f64 = 0.01;
/// EM stops once a step gains less log-likelihood a row than this; the labels have settled by then.
const TOLERANCE: f64 = 1e-3;

/// A fitted mixture. Each component is the most likely one for some row.
pub(crate) struct Fit {
    pub labels: Vec<usize>,
    /// For each component, the logarithm of its weighted density as a polynomial.
    pub coefficients: Vec<f64>,
    pub n_components: usize,
    /// The log-likelihood, less half the logarithm of the rows for each parameter (Schwarz's BIC).
    pub bic: f64,
    /// What the log-likelihood loses if each row counts for its most likely component alone.
    pub overlap: f64,
}

impl Fit {
    /// Fits a component to each cluster of `start`, and then makes up to `steps` steps of EM.
    /// A component's own covariance is shrunk to the pooled one, as if by two more rows than columns.
    pub fn new(
        table: &Columns,
        start: &[usize],
        covariance: Covariance,
        steps: usize,
        exec: &Exec,
    ) -> Result<Self> {
        let (n_rows, n_columns) = (table.n_rows, table.n_columns);
        let (n_components, background) =
            (table.count_clusters(start)?, BACKGROUND.ln() - log_volume(table));
        let copy =
            |column, rows, target: &mut [f64]| target.copy_from_slice(&table.column(column)[rows]);
        let em = Em {
            table: &Blocks::new(n_rows, n_columns, &Weights::UNIFORM, copy, exec)?,
            covariance,
            prior: Prior { ridges: &vec![RIDGE; n_columns], shrinkage: (n_columns + 2) as f64 },
            background: Some(background),
            max_iter: steps,
        };
        let start = em.fit_clusters(start, n_components, exec)?;
        let (state, _) = em.run(start, |gain| gain < TOLERANCE * n_rows as f64, exec)?;

        let mut labels = memory::collect(state.best_components(n_rows).map(|(label, _)| label))?;
        let (used, mut coefficients) = (renumber(&mut labels, n_components), Vec::new());
        for &component in &used {
            let (mean, densities) = (state.components.mean(component), &state.densities);
            push_coefficients(
                mean,
                densities.whitener(component),
                densities.peaks[component],
                &mut coefficients,
            );
        }
        let n_parameters = Self::count_parameters(covariance, used.len(), n_columns);
        Ok(Self {
            labels,
            coefficients,
            n_components: used.len(),
            bic: state.sums.log_likelihood - n_parameters as f64 * (n_rows as f64).ln() / 2.0,
            overlap: state.sums.overlap,
        })
    }

    /// Those of the Gaussians, and one for the background.
    pub fn count_parameters(
        covariance: Covariance,
        n_components: usize,
        n_columns: usize,
    ) -> usize {
        covariance.count_parameters(n_components, n_columns) + 1
    }
}

/// Closes the gaps among the numbers in `labels`, and returns the old numbers that were in use.
pub(crate) fn renumber(labels: &mut [usize], count: usize) -> Vec<usize> {
    let mut numbers = vec![IGNORED; count];
    labels.iter().for_each(|&label| numbers[label] = label);
    let used: Vec<_> = numbers.iter().copied().filter(|&label| label != IGNORED).collect();
    used.iter().enumerate().for_each(|(new, &old)| numbers[old] = new);
    labels.iter_mut().for_each(|label| *label = numbers[*label]);
    used
}

fn log_volume(table: &Columns) -> f64 {
    let side = |column| {
        let ends = |(low, high), &value| (lesser(low, value), greater(high, value));
        let (low, high) = table.column(column).iter().fold((f64::MAX, f64::MIN), ends);
        (high - low).max(1.0).ln()
    };
    (0..table.n_columns).map(side).sum()
}
