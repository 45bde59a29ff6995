//! The parameters of a mixture, and the log-densities that they give to rows.

use std::f64::consts::TAU;

use super::blocks::{BLOCK, Block};
use super::kernels::{diagonal_density, round_density, subtract, whiten};
use super::triangle::{cells, dot, invert_factor, line};
use crate::memory::{self, Aligned};
use crate::{Exec, Result};

/// Beyond so many columns, the work on one matrix is long enough to check for cancellation in it.
pub(super) const WIDE: usize = 256;

/// The shapes that the components of a mixture may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Covariance {
    /// Each has its own covariance matrix.
    Full,
    /// All share one covariance matrix.
    Tied,
    /// Each has its own variance in each column, and no correlations.
    Diagonal,
    /// Each has one variance for all columns, which should therefore share a unit.
    Spherical,
}

impl Covariance {
    /// The free parameters of a mixture: its weights, means and covariances.
    pub(super) fn count_parameters(self, n_components: usize, n_columns: usize) -> usize {
        let spreads = match self {
            Self::Spherical => n_components,
            _ => self.count_values(n_components, n_columns),
        };
        n_components - 1 + n_components * n_columns + spreads
    }

    /// Whether a covariance is stored as a lower triangle, and not as a variance for each column.
    pub(super) fn is_matrix(self) -> bool {
        matches!(self, Self::Full | Self::Tied)
    }

    /// The values in which one covariance is stored.
    pub(super) fn size(self, n_columns: usize) -> usize {
        if self.is_matrix() { cells(n_columns) } else { n_columns }
    }

    /// Where a column's variance is among those.
    pub(super) fn variance_at(self, column: usize) -> usize {
        self.size(column + 1) - 1
    }

    /// The values in which all covariances are stored.
    pub(super) fn count_values(self, n_components: usize, n_columns: usize) -> usize {
        self.size(n_columns).saturating_mul(if self == Self::Tied { 1 } else { n_components })
    }

    /// About the work of a step of EM on one row. An exponential takes some 32 multiply-adds.
    pub(super) fn work(self, n_components: usize, n_columns: usize) -> usize {
        (self.count_values(n_components, n_columns) + n_components * (2 * n_columns + 32)) * 2
    }
}

/// Weighted Gaussians.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Components {
    pub covariance: Covariance,
    pub n_columns: usize,
    pub weights: Vec<f64>,
    /// Components by columns.
    pub means: Vec<f64>,
    /// One after the other; see [`Covariance::size`].
    pub covariances: Vec<f64>,
}

impl Components {
    pub(super) fn mean(&self, component: usize) -> &[f64] {
        &self.means[component * self.n_columns..][..self.n_columns]
    }

    pub(super) fn covariance_of(&self, component: usize) -> &[f64] {
        let size = self.covariance.size(self.n_columns);
        &self.covariances[component * size % self.covariances.len()..][..size]
    }
}

/// Components in the form in which they are evaluated.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Densities {
    covariance: Covariance,
    n_columns: usize,
    /// The logarithm of each component's weighted density at its mean.
    pub peaks: Vec<f64>,
    /// The means. Under a tied covariance they are whitened, so that each row is whitened only once.
    centers: Vec<f64>,
    /// For each covariance, the map under which it becomes the identity.
    whiteners: Vec<f64>,
}

/// The buffers of one task, each with room for lines of a block's length.
pub(super) struct Scratch {
    /// A line for each component.
    pub shares: Aligned<f64>,
    /// Twice a line for each column, if the covariances are matrices.
    pub lines: [Aligned<f64>; 2],
}

impl Scratch {
    pub fn new(covariance: Covariance, n_components: usize, n_columns: usize) -> Result<Self> {
        let lines = || Aligned::zeroed(if covariance.is_matrix() { n_columns * BLOCK } else { 0 });
        Ok(Self { shares: Aligned::zeroed(n_components * BLOCK)?, lines: [lines()?, lines()?] })
    }
}

impl Densities {
    pub fn new(components: &Components, exec: &Exec) -> Result<Self> {
        let &Components { covariance, n_columns, .. } = components;
        let mut whiteners = memory::collect(components.covariances.iter().copied())?;
        if covariance.is_matrix() {
            let work = whiteners.len().saturating_mul(4 * n_columns);
            exec.for_each(work, whiteners.chunks_exact_mut(cells(n_columns)), |triangle| {
                invert_factor(triangle, n_columns, || {
                    if n_columns > WIDE { exec.check() } else { Ok(()) }
                })
            })?;
        } else {
            whiteners.iter_mut().for_each(|variance| *variance = 1.0 / variance.sqrt());
        }
        let heights =
            memory::collect(whiteners.chunks_exact(covariance.size(n_columns)).map(|whitener| {
                let logs =
                    (0..n_columns).map(|column| whitener[covariance.variance_at(column)].ln());
                logs.sum::<f64>() - n_columns as f64 * TAU.ln() / 2.0
            }))?;
        let peaks = components.weights.iter().zip(heights.iter().cycle());
        let peaks = memory::collect(peaks.map(|(weight, height)| weight.ln() + height))?;
        let mut centers = memory::collect(components.means.iter().copied())?;
        if covariance == Covariance::Tied {
            for center in centers.chunks_exact_mut(n_columns) {
                for row in (0..n_columns).rev() {
                    center[row] = dot(line(&whiteners, row), &center[..=row]);
                }
            }
        }
        Ok(Self { covariance, n_columns, peaks, centers, whiteners })
    }

    pub fn whitener(&self, component: usize) -> &[f64] {
        let size = self.covariance.size(self.n_columns);
        &self.whiteners[component * size % self.whiteners.len()..][..size]
    }

    /// Writes the logarithm of each component's weighted density to `scratch`, and returns those lines.
    ///
    /// A row's distance from a mean is taken before anything is squared, so tight clusters keep
    /// their digits however far apart they are.
    pub fn evaluate<'a>(
        &self,
        block: &Block,
        scratch: &'a mut Scratch,
        exec: &Exec,
    ) -> Result<&'a mut [f64]> {
        let (n_columns, length) = (self.n_columns, block.weights.len());
        let (logs, [deviations, white]) =
            (&mut scratch.shares[..self.peaks.len() * length], &mut scratch.lines);
        let origin = if self.covariance == Covariance::Full {
            memory::zeroed(n_columns)?
        } else {
            Vec::new()
        };
        if self.covariance == Covariance::Tied {
            whiten(&self.whiteners, n_columns, block.columns, white, exec);
        }
        let components = self.centers.chunks_exact(n_columns).zip(&self.peaks);
        for (component, (logs, (center, &peak))) in
            logs.chunks_exact_mut(length).zip(components).enumerate()
        {
            match self.covariance {
                Covariance::Full => {
                    if n_columns > WIDE {
                        exec.check()?;
                    }
                    let deviations = &mut deviations[..block.columns.len()];
                    subtract(block.columns, center, deviations, exec);
                    whiten(self.whitener(component), n_columns, deviations, white, exec);
                    round_density(white, &origin, peak, logs, exec);
                }
                Covariance::Tied => round_density(white, center, peak, logs, exec),
                _ => diagonal_density(
                    block.columns,
                    center,
                    self.whitener(component),
                    peak,
                    logs,
                    exec,
                ),
            }
        }
        Ok(logs)
    }
}
