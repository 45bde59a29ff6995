//! A Gaussian's log-density as a polynomial of the second degree, which is how saved votes hold it.
//!
//! Its terms are 1, a row's values, and their products in the order of [`lower_triangle`].

use fearless_simd::{dispatch, prelude::*};

use super::columns::{Columns, add_lines};
use super::triangle::{cells, dot, line, lower_triangle};
use crate::matrix::blocks;
use crate::real::{load, splat, store, vectors};
use crate::{Exec, Result, error::ensure, memory};

/// The rows whose terms are held at a time.
const ROWS: usize = 128;

/// Appends the coefficients of `peak - |whitener (row - mean)|² / 2`.
pub(super) fn push_coefficients(
    mean: &[f64],
    whitener: &[f64],
    peak: f64,
    coefficients: &mut Vec<f64>,
) {
    let side = mean.len();
    let white: Vec<_> = (0..side).map(|row| dot(line(whitener, row), &mean[..=row])).collect();
    let cell = |row, column| whitener[cells(row) + column];
    coefficients.push(peak - dot(&white, &white) / 2.0);
    coefficients.extend(
        (0..side)
            .map(|column| (column..side).map(|row| cell(row, column) * white[row]).sum::<f64>()),
    );
    coefficients.extend(lower_triangle(side).map(|(first, second)| {
        let precision: f64 = (first..side).map(|row| cell(row, first) * cell(row, second)).sum();
        if first == second { -precision / 2.0 } else { -precision }
    }));
}

/// For each row, which of several polynomials is greatest.
pub(crate) fn most_likely(
    table: &Columns,
    coefficients: &[f64],
    exec: &Exec,
) -> Result<Vec<usize>> {
    let n_terms = cells(table.n_columns + 1);
    let whole = !coefficients.is_empty() && coefficients.len().is_multiple_of(n_terms);
    ensure!(whole, "the coefficients are not those of a mixture on these columns");
    let mut labels = memory::zeroed(table.n_rows)?;
    let tasks = blocks(0..table.n_rows, 32 * ROWS).zip(labels.chunks_mut(32 * ROWS));
    exec.for_each(table.n_rows.saturating_mul(8 * coefficients.len()), tasks, |(rows, labels)| {
        let mut terms = memory::filled(n_terms, [1.0; ROWS])?;
        for (rows, labels) in blocks(rows, ROWS).zip(labels.chunks_mut(ROWS)) {
            for (column, term) in terms[1..=table.n_columns].iter_mut().enumerate() {
                term[..rows.len()].copy_from_slice(&table.column(column)[rows.clone()]);
            }
            dispatch!(exec.level, simd => label(simd, &mut terms, table.n_columns, coefficients, labels));
        }
        Ok(())
    })?;
    Ok(labels)
}

/// `terms` arrives with the constant and the values, and gets the products here.
#[inline(always)]
fn label<S: Simd>(
    simd: S,
    terms: &mut [[f64; ROWS]],
    n_columns: usize,
    coefficients: &[f64],
    labels: &mut [usize],
) {
    let (values, products) = terms[1..].split_at_mut(n_columns);
    for ((first, second), term) in lower_triangle(n_columns).zip(products) {
        for (row, product) in term.iter_mut().enumerate() {
            *product = values[first][row] * values[second][row];
        }
    }
    let (mut greatest, mut best) = ([f64::MIN; ROWS], [0.0; ROWS]);
    for (number, coefficients) in coefficients.chunks_exact(terms.len()).enumerate() {
        let mut logs = [0.0; ROWS];
        add_lines(simd, &mut logs, coefficients, terms.as_flattened());
        for at in vectors::<f64, S>(simd, ROWS) {
            let (log, top) = (load(simd, &logs, at), load(simd, &greatest, at));
            let leader = log.simd_gt(top).select(splat(simd, number as f64), load(simd, &best, at));
            store::<f64, S>(leader, &mut best, at);
            store::<f64, S>(log.max(top), &mut greatest, at);
        }
    }
    labels.iter_mut().zip(best).for_each(|(label, best)| *label = best as usize);
}
