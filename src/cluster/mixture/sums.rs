//! The M step: the weighted sums of rows, and the components that fit them best.
//!
//! The sums are of each row's deviation from a point near the component's mean, such as its last
//! mean. Sums of the rows themselves would lose the variance of a tight cluster to rounding.

use super::blocks::Block;
use super::components::{Components, Covariance, Scratch, WIDE};
use super::kernels::{Spread, add_deviations, add_products};
use super::triangle::cells;
use crate::{Exec, Result, memory};

/// At least this share of a column's mean squared deviation is added to its variance. That is above
/// the rounding of the sums, so the covariance of collinear columns stays positive definite.
const SUM_ROUNDING: f64 = 1e-10;
/// A standard deviation is at least this share of its mean, or it would measure the mean's rounding.
const MEAN_ROUNDING: f64 = 1e-11;

/// What keeps a covariance from collapsing on a few rows.
#[derive(Clone, Copy)]
pub(super) struct Prior<'a> {
    /// Added to the variance of each column.
    pub ridges: &'a [f64],
    /// A component's own covariance is shrunk towards the pooled one, as if by rows of this weight.
    pub shrinkage: f64,
}

/// Sums over some rows, each of which counts for a component by its share in that component.
pub(super) struct Sums {
    covariance: Covariance,
    n_columns: usize,
    masses: Vec<f64>,
    /// Components by columns.
    deviations: Vec<f64>,
    /// The products of two deviations, laid out like the covariances.
    ///
    /// A tied covariance has the products of the rows' mean deviations with the rows themselves.
    /// They need one matrix product for all components, and [`Self::maximise`] corrects them.
    products: Vec<f64>,
    pub log_likelihood: f64,
    /// What the log-likelihood loses if each row counts for its most likely component alone.
    pub overlap: f64,
}

impl Sums {
    pub fn new(covariance: Covariance, n_components: usize, n_columns: usize) -> Result<Self> {
        Ok(Self {
            covariance,
            n_columns,
            masses: memory::zeroed(n_components)?,
            deviations: memory::zeroed(n_components * n_columns)?,
            products: memory::zeroed(covariance.count_values(n_components, n_columns))?,
            log_likelihood: 0.0,
            overlap: 0.0,
        })
    }

    /// Adds a block, whose shares are in `scratch`, with deviations from each component's `centers`.
    pub fn add(
        &mut self,
        block: &Block,
        centers: &[f64],
        scratch: &mut Scratch,
        exec: &Exec,
    ) -> Result<()> {
        let (n_columns, size) = (self.n_columns, self.covariance.size(self.n_columns));
        let used = if self.covariance.is_matrix() { block.columns.len() } else { 0 };
        let [plain, weighted] = scratch.lines.each_mut().map(|lines| &mut lines[..used]);
        if self.covariance == Covariance::Tied {
            weighted.fill(0.0);
        }
        let shares = scratch.shares.chunks_exact(block.weights.len());
        for (component, (center, shares)) in centers.chunks_exact(n_columns).zip(shares).enumerate()
        {
            let own = component * size..(component + 1) * size;
            let spread = match self.covariance {
                Covariance::Full => Spread::Lines(plain, weighted),
                Covariance::Tied => Spread::Pooled(weighted),
                _ => Spread::Squares(&mut self.products[own.clone()]),
            };
            let sums = &mut self.deviations[component * n_columns..][..n_columns];
            let mass = add_deviations(block.columns, center, shares, sums, spread, exec);
            self.masses[component] += mass;
            if self.covariance == Covariance::Full && mass > 0.0 {
                if n_columns > WIDE {
                    exec.check()?;
                }
                add_products(weighted, plain, n_columns, &mut self.products[own], exec);
            }
        }
        if self.covariance == Covariance::Tied {
            add_products(weighted, block.columns, n_columns, &mut self.products, exec);
        }
        Ok(())
    }

    /// The log-likelihood, and then all that the M step needs.
    pub fn values(&mut self) -> impl Iterator<Item = &mut f64> {
        let lists = [&mut self.masses, &mut self.deviations, &mut self.products];
        std::iter::once(&mut self.log_likelihood).chain(lists.into_iter().flatten())
    }

    pub fn merge(mut self, other: Self) -> Self {
        let add = |sums: &mut [f64], more: &[f64]| {
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more)
        };
        add(&mut self.masses, &other.masses);
        add(&mut self.deviations, &other.deviations);
        add(&mut self.products, &other.products);
        self.log_likelihood += other.log_likelihood;
        self.overlap += other.overlap;
        self
    }

    /// The most likely components, for the `centers` that the sums were taken about. A component
    /// without rows keeps its centre, and gets the pooled covariance and the weight 0.
    pub fn maximise(self, centers: &[f64], prior: Prior) -> Result<Components> {
        let Self { covariance, n_columns, masses, deviations: mut shifts, mut products, .. } = self;
        let (size, total) = (covariance.size(n_columns), masses.iter().sum::<f64>());
        // From here on, `products` are the sums of products about the new means.
        let mut removed = memory::zeroed::<f64>(products.len() / size * n_columns)?;
        let each = shifts.chunks_exact_mut(n_columns).zip(centers.chunks_exact(n_columns));
        for (component, ((shift, center), &mass)) in each.zip(&masses).enumerate() {
            if mass == 0.0 {
                continue;
            }
            shift.iter_mut().for_each(|sum| *sum /= mass);
            let own = if covariance == Covariance::Tied { 0 } else { component };
            let scatter = &mut products[own * size..][..size];
            for row in 0..n_columns {
                let sum = mass * shift[row];
                removed[own * n_columns + row] += sum * shift[row];
                let line = cells(row)..cells(row + 1);
                match covariance {
                    Covariance::Full => scatter[line]
                        .iter_mut()
                        .zip(&*shift)
                        .for_each(|(cell, shift)| *cell -= sum * shift),
                    Covariance::Tied => scatter[line]
                        .iter_mut()
                        .zip(shift.iter().zip(center))
                        .for_each(|(cell, (shift, center))| *cell -= sum * (center + shift)),
                    _ => scatter[row] -= sum * shift[row],
                }
            }
        }
        let mut means = shifts;
        means.iter_mut().zip(centers).for_each(|(mean, center)| *mean += center);

        let mut pooled = memory::zeroed::<f64>(size)?;
        for scatter in products.chunks_exact(size) {
            pooled.iter_mut().zip(scatter).for_each(|(pooled, cell)| *pooled += cell / total);
        }
        for (own, matrix) in products.chunks_exact_mut(size).enumerate() {
            let (mass, means) = match covariance {
                Covariance::Tied => (total, &means[..]),
                _ => (masses[own], &means[own * n_columns..][..n_columns]),
            };
            let shrinkage = if mass > 0.0 { prior.shrinkage } else { 1.0 };
            for (cell, pooled) in matrix.iter_mut().zip(&pooled) {
                *cell = (*cell + shrinkage * pooled) / (mass + shrinkage);
            }
            for column in 0..n_columns {
                let variance = &mut matrix[covariance.variance_at(column)];
                let squares = *variance + removed[own * n_columns + column] / (mass + shrinkage);
                let farthest = means[column..]
                    .iter()
                    .step_by(n_columns)
                    .fold(0.0, |most, mean| mean.abs().max(most));
                let rounding = (SUM_ROUNDING * squares).max((MEAN_ROUNDING * farthest).powi(2));
                *variance = variance.max(0.0) + prior.ridges[column].max(rounding);
            }
            if covariance == Covariance::Spherical {
                matrix.fill(matrix.iter().sum::<f64>() / n_columns as f64);
            }
        }
        let weights = memory::collect(masses.iter().map(|mass| mass / total))?;
        Ok(Components { covariance, n_columns, weights, means, covariances: products })
    }
}
