//! Expectation-maximisation for Gaussian mixtures over a thin background of outliers.
//!
//! A Gaussian's log-density is linear in a row's *terms*: 1, its values, and their products in
//! pairs. The sums that fit a Gaussian are sums of the same terms, so both steps are matrix products.

use std::f64::consts::{LOG2_E, TAU};
use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::algebra::{Square, dot, lower_triangle};
use super::columns::{Columns, RIDGE, add_lines, inner};
use crate::matrix::blocks;
use crate::metric::power::exp2;
use crate::real::{load, splat, store, vectors};
use crate::{Exec, IGNORED, Result, error::ensure, memory};

/// The rows whose terms are held at a time.
const BLOCK: usize = 128;
/// The share of rows expected to lie anywhere in the table's bounding box. They shape no component.
const BACKGROUND: f64 = 0.01;
/// EM stops once a step gains less log-likelihood a row than this; the labels have settled by then.
const TOLERANCE: f64 = 1e-3;
/// Smaller shares than two to this power would end as subnormal numbers, which are slow.
const LEAST_EXPONENT: f64 = -80.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Covariance {
    Shared,
    /// Each component's own, drawn to the shared one as if by two more rows than columns.
    Own,
}

/// A fitted mixture. Each component is the most likely one for some row.
pub(crate) struct Fit {
    pub labels: Vec<usize>,
    /// The rows for which the background is more likely than any component.
    pub outliers: Vec<bool>,
    /// For each component, the factors of the terms in the logarithm of its weighted density.
    pub coefficients: Vec<f64>,
    pub n_components: usize,
    /// The log-likelihood, less half the logarithm of the rows for each parameter (Schwarz's BIC).
    pub bic: f64,
    /// What the log-likelihood loses if each row counts for its most likely component alone.
    pub overlap: f64,
}

fn count_terms(n_columns: usize) -> usize {
    (n_columns + 1) * (n_columns + 2) / 2
}

impl Covariance {
    pub(super) fn count_parameters(self, n_components: usize, n_columns: usize) -> usize {
        let (all, linear) = (count_terms(n_columns), 1 + n_columns);
        match self {
            Self::Shared => n_components * linear + all - linear,
            Self::Own => n_components * all,
        }
    }
}

impl Fit {
    /// Fits a component to each cluster of `start`, and then makes up to `steps` steps of EM.
    pub fn new(
        table: &Columns,
        start: &[usize],
        covariance: Covariance,
        steps: usize,
        exec: &Exec,
    ) -> Result<Self> {
        let (n_rows, n_components) = (table.n_rows, table.count_clusters(start)?);
        let mut pass = Pass::new(table, n_components, covariance)?;
        let mut sums = memory::zeroed((n_components + 1) * pass.n_terms)?;
        for rows in blocks(0..n_rows, BLOCK) {
            dispatch!(exec.level, simd => {
                pass.load(rows.clone());
                pass.share_by(&start[rows]);
                pass.add_to(simd, &mut sums);
            });
        }
        let background = BACKGROUND.ln() - log_volume(table);
        let (mut labels, mut outliers) = (memory::zeroed(n_rows)?, memory::zeroed(n_rows)?);
        let (mut coefficients, mut likelihood, mut overlap) = (Vec::new(), f64::NEG_INFINITY, 0.0);
        for step in 0..=steps {
            coefficients = maximise(&sums, table.n_columns, covariance);
            sums.fill(0.0);
            let previous = std::mem::take(&mut likelihood);
            overlap = 0.0;
            for rows in blocks(0..n_rows, BLOCK) {
                exec.check()?;
                dispatch!(exec.level, simd => {
                    pass.load(rows.clone());
                    pass.label(simd, &coefficients, &mut labels[rows.clone()]);
                    for (outlier, top) in outliers[rows.clone()].iter_mut().zip(&mut pass.tops) {
                        (*outlier, *top) = (*top < background, top.max(background));
                        likelihood += *top;
                    }
                    overlap += pass.share_out(simd, background, rows.len());
                    if step < steps {
                        pass.add_to(simd, &mut sums);
                    }
                });
            }
            likelihood += overlap;
            if likelihood - previous < TOLERANCE * n_rows as f64 {
                break;
            }
        }
        let used = renumber(&mut labels, n_components);
        let kept = used.iter().flat_map(|&old| &coefficients[old * pass.n_terms..][..pass.n_terms]);
        let n_parameters = covariance.count_parameters(used.len(), table.n_columns);
        Ok(Self {
            labels,
            outliers,
            coefficients: kept.copied().collect(),
            n_components: used.len(),
            bic: likelihood - n_parameters as f64 * (n_rows as f64).ln() / 2.0,
            overlap,
        })
    }

    /// The labels, with the outliers in no component, unless that would leave one empty.
    pub fn labels_of_inliers(&self) -> Result<Vec<usize>> {
        let rows = || self.labels.iter().zip(&self.outliers);
        let mut has_inlier = vec![false; self.n_components];
        rows().for_each(|(&label, &outlier)| has_inlier[label] |= !outlier);
        let keep = |(&label, &outlier)| if outlier && has_inlier[label] { IGNORED } else { label };
        memory::collect(rows().map(|row: (&usize, &bool)| keep(row)))
    }
}

/// The most likely component of each row, under the coefficients of a [`Fit`].
pub(crate) fn most_likely(
    table: &Columns,
    coefficients: &[f64],
    exec: &Exec,
) -> Result<Vec<usize>> {
    let n_terms = count_terms(table.n_columns);
    let whole = !coefficients.is_empty() && coefficients.len().is_multiple_of(n_terms);
    ensure!(whole, "the coefficients are not those of a mixture on these columns");
    let mut labels = memory::zeroed(table.n_rows)?;
    let tasks = blocks(0..table.n_rows, 32 * BLOCK).zip(labels.chunks_mut(32 * BLOCK));
    exec.for_each(table.n_rows.saturating_mul(8 * coefficients.len()), tasks, |(rows, labels)| {
        let mut pass = Pass::new(table, coefficients.len() / n_terms, Covariance::Own)?;
        for (rows, labels) in blocks(rows, BLOCK).zip(labels.chunks_mut(BLOCK)) {
            dispatch!(exec.level, simd => {
                pass.load(rows);
                pass.label(simd, coefficients, labels);
            });
        }
        Ok(())
    })?;
    Ok(labels)
}

/// Closes the gaps among the numbers in `labels`, and returns the old numbers that were in use.
pub(super) fn renumber(labels: &mut [usize], count: usize) -> Vec<usize> {
    let mut numbers = vec![IGNORED; count];
    labels.iter().for_each(|&label| numbers[label] = label);
    let used: Vec<_> = numbers.iter().copied().filter(|&label| label != IGNORED).collect();
    used.iter().enumerate().for_each(|(new, &old)| numbers[old] = new);
    labels.iter_mut().for_each(|label| *label = numbers[*label]);
    used
}

fn log_volume(table: &Columns) -> f64 {
    let side = |column| {
        let values = table.column(column).iter().copied();
        let range = values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min);
        range.max(1.0).ln()
    };
    (0..table.n_columns).map(side).sum()
}

/// The coefficients of the most likely mixture, from the sums that [`Pass::add_to`] made.
fn maximise(sums: &[f64], n_columns: usize, covariance: Covariance) -> Vec<f64> {
    let (n_terms, linear) = (count_terms(n_columns), 1 + n_columns);
    let (components, common) = sums.split_at(sums.len() - n_terms);
    let components = || components.chunks_exact(n_terms);
    let product = |row: usize, column: usize| linear + row * (row + 1) / 2 + column;
    let scatter = |sums: &[f64], row: usize, column: usize| {
        sums[product(row, column)] - sums[1 + row] * sums[1 + column] / sums[0]
    };
    let total: f64 = components().map(|sums| sums[0]).sum();
    let pooled = Square::symmetric(n_columns, |row, column| {
        let within: f64 = components().map(|sums| scatter(sums, row, column)).sum();
        (within + common[product(row, column)]) / total
    });
    let (shared, prior) = (pooled.clone().plus_identity(RIDGE).inverse(), (n_columns + 2) as f64);

    let mut coefficients = Vec::with_capacity(sums.len());
    for sums in components() {
        let own = (covariance == Covariance::Own).then(|| {
            let drawn = Square::symmetric(n_columns, |row, column| {
                (scatter(sums, row, column) + prior * pooled[(row, column)]) / (sums[0] + prior)
            });
            drawn.plus_identity(RIDGE).inverse()
        });
        let (precision, log_determinant) = own.as_ref().unwrap_or(&shared);
        let mean: Vec<_> = sums[1..linear].iter().map(|sum| sum / sums[0]).collect();
        let slopes = precision.times(&mean);
        let spread = log_determinant + n_columns as f64 * TAU.ln() + dot(&slopes, &mean);
        coefficients.push((sums[0] / total).ln() - spread / 2.0);
        coefficients.extend(slopes);
        coefficients.extend(lower_triangle(n_columns).map(|(row, column)| {
            -precision[(row, column)] * if row == column { 0.5 } else { 1.0 }
        }));
    }
    coefficients
}

/// The work on one block of rows. Rows past the table's end have terms of 0, and so add to no sum.
struct Pass<'a> {
    table: &'a Columns,
    n_terms: usize,
    /// How many terms have another coefficient in each component.
    n_own_terms: usize,
    /// Terms by rows.
    terms: Vec<f64>,
    /// Components by rows: log-densities after `label`, and shares of each row after `share_out`.
    shares: Vec<f64>,
    /// The greatest log-density of each row.
    tops: [f64; BLOCK],
}

impl<'a> Pass<'a> {
    fn new(table: &'a Columns, n_components: usize, covariance: Covariance) -> Result<Self> {
        let n_terms = count_terms(table.n_columns);
        let n_own_terms = if covariance == Covariance::Own { n_terms } else { 1 + table.n_columns };
        let (terms, shares) =
            (memory::zeroed(n_terms * BLOCK)?, memory::zeroed(n_components * BLOCK)?);
        Ok(Self { table, n_terms, n_own_terms, terms, shares, tops: [0.0; BLOCK] })
    }

    #[inline(always)]
    fn load(&mut self, rows: Range<usize>) {
        let n_columns = self.table.n_columns;
        let (linear, products) = self.terms.as_chunks_mut::<BLOCK>().0.split_at_mut(1 + n_columns);
        linear.iter_mut().for_each(|term| term[rows.len()..].fill(0.0));
        linear[0][..rows.len()].fill(1.0);
        for (column, term) in linear[1..].iter_mut().enumerate() {
            term[..rows.len()].copy_from_slice(&self.table.column(column)[rows.clone()]);
        }
        for ((first, second), term) in lower_triangle(n_columns).zip(products) {
            for (row, product) in term.iter_mut().enumerate() {
                *product = linear[1 + first][row] * linear[1 + second][row];
            }
        }
    }

    #[inline(always)]
    fn share_by(&mut self, labels: &[usize]) {
        self.shares.fill(0.0);
        for (row, &label) in labels.iter().enumerate().filter(|&(_, &label)| label != IGNORED) {
            self.shares[label * BLOCK + row] = 1.0;
        }
    }

    #[inline(always)]
    fn label<S: Simd>(&mut self, simd: S, coefficients: &[f64], labels: &mut [usize]) {
        let (own, mut common, mut best) = (self.n_own_terms, [0.0; BLOCK], [0.0; BLOCK]);
        add_lines(simd, &mut common, &coefficients[own..self.n_terms], &self.terms[own * BLOCK..]);
        self.tops.fill(f64::MIN);
        let components =
            self.shares.as_chunks_mut().0.iter_mut().zip(coefficients.chunks(self.n_terms));
        for (component, (logs, coefficients)) in components.enumerate() {
            *logs = common;
            add_lines(simd, logs, &coefficients[..own], &self.terms);
            for at in vectors::<f64, S>(simd, BLOCK) {
                let (log, top) = (load(simd, logs, at), load(simd, &self.tops, at));
                let leader =
                    log.simd_gt(top).select(splat(simd, component as f64), load(simd, &best, at));
                store::<f64, S>(leader, &mut best, at);
                store::<f64, S>(log.max(top), &mut self.tops, at);
            }
        }
        labels.iter_mut().zip(best).for_each(|(label, best)| *label = best as usize);
    }

    /// Returns the overlap of the first `n_rows` rows.
    #[inline(always)]
    fn share_out<S: Simd>(&mut self, simd: S, background: f64, n_rows: usize) -> f64 {
        let (mut totals, shares) = ([background; BLOCK], self.shares.as_chunks_mut::<BLOCK>().0);
        exponentiate(simd, &mut totals, &self.tops);
        for densities in shares.iter_mut() {
            exponentiate(simd, densities, &self.tops);
            totals.iter_mut().zip(densities).for_each(|(total, density)| *total += *density);
        }
        // No total exceeds the number of components by much, so a few can share one logarithm.
        let overlap = totals[..n_rows].chunks(16).map(|few| few.iter().product::<f64>().ln()).sum();
        totals.iter_mut().for_each(|total| *total = 1.0 / *total);
        for densities in shares {
            densities.iter_mut().zip(&totals).for_each(|(density, factor)| *density *= factor);
        }
        overlap
    }

    /// Adds each component's share of its own terms to its sums, and the rest to a last set of sums.
    #[inline(always)]
    fn add_to<S: Simd>(&self, simd: S, sums: &mut [f64]) {
        let (terms, mut covered) = (self.terms.as_chunks::<BLOCK>().0, [0.0; BLOCK]);
        let (components, common) = sums.split_at_mut(sums.len() - self.n_terms);
        let shares = self.shares.as_chunks::<BLOCK>().0;
        for (shares, sums) in shares.iter().zip(components.chunks_exact_mut(self.n_terms)) {
            covered.iter_mut().zip(shares).for_each(|(covered, share)| *covered += share);
            for (sum, term) in sums[..self.n_own_terms].iter_mut().zip(terms) {
                *sum += inner(simd, shares, term);
            }
        }
        for (sum, term) in common.iter_mut().zip(terms).skip(self.n_own_terms) {
            *sum += inner(simd, &covered, term);
        }
    }
}

/// Turns log-densities into densities, in units of each row's greatest.
#[inline(always)]
fn exponentiate<S: Simd>(simd: S, logs: &mut [f64; BLOCK], tops: &[f64; BLOCK]) {
    let (least, most) = (splat(simd, LEAST_EXPONENT), splat(simd, 0.0));
    for at in vectors::<f64, S>(simd, BLOCK) {
        let exponent = (load(simd, logs, at) - load(simd, tops, at)) * splat(simd, LOG2_E);
        store::<f64, S>(exp2(exponent.max(least).min(most)), logs, at);
    }
}
