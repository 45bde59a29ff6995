//! k-means.

use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::prelude::*;

use super::arrays::{Array, Floats, optional_slice, signed};
use super::errors::choose;
use super::runtime::run;
use super::source::{Data, with_checked};
use crate::cluster::kmeans::draw_sample;
use crate::weights::Weights;
use crate::{Effort, KMeans, KMeansInit, Matrix, memory};

const EFFORTS: [(&str, Effort); 3] =
    [("fast", Effort::Fast), ("balanced", Effort::Balanced), ("best", Effort::Best)];

#[derive(IntoPyObject)]
pub struct Fit<'py> {
    labels: Array<'py, isize>,
    /// Flat, and of the source's float type.
    centers: Bound<'py, PyAny>,
    inertia: f64,
    n_iter: usize,
    converged: bool,
}

/// `init` is a name, or flat centres of the source's float type.
#[pyfunction]
#[pyo3(signature = (source, n_clusters, *, n_columns, init, effort, n_init, max_iter, tolerance, sample_size, weights, seed))]
pub fn kmeans<'py>(
    source: &Data,
    n_clusters: usize,
    n_columns: usize,
    init: &Bound<'py, PyAny>,
    effort: &str,
    n_init: Option<usize>,
    max_iter: usize,
    tolerance: Option<f64>,
    sample_size: Option<usize>,
    weights: Option<Floats>,
    seed: u64,
) -> PyResult<Fit<'py>> {
    let (py, weights) = (init.py(), optional_slice(&weights)?);
    let effort = choose("effort", effort, &EFFORTS)?;
    with_checked!(source, checked => {
        let centers = init.cast::<PyArray1<_>>().ok().map(|centers| centers.try_readonly()).transpose()?;
        let centers = centers.as_ref().map(|centers| centers.as_slice()).transpose()?;
        let names = [("k-means++", KMeansInit::PlusPlus), ("random", KMeansInit::Random)];
        let named = if centers.is_some() { names[0].1 } else { choose("init", init.extract()?, &names)? };
        let fit = checked.run(py, |source, exec| {
            let centers = centers.map(|centers| Matrix::new(centers, n_columns));
            let init = centers.transpose()?.map_or(named, KMeansInit::Centers);
            KMeans { n_clusters, init, effort, n_init, max_iter, tolerance, sample_size, weights, seed }
                .fit(source, exec)
        })?;
        Ok(Fit {
            labels: signed(py, fit.labels),
            centers: fit.centers.into_pyarray(py).into_any(),
            inertia: fit.inertia,
            n_iter: fit.n_iter,
            converged: fit.converged,
        })
    })
}

/// The rows that k-means with this `sample_size` and seed would draw, and their weights.
#[pyfunction]
#[pyo3(signature = (n_rows, *, size, weights, seed))]
pub fn kmeans_sample<'py>(
    py: Python<'py>,
    n_rows: usize,
    size: usize,
    weights: Option<Floats>,
    seed: u64,
) -> PyResult<(Array<'py, isize>, Array<'py, f64>)> {
    let weights = optional_slice(&weights)?;
    let sample = run(py, |_| draw_sample(n_rows, size, &Weights::new(weights, n_rows)?, seed))?;
    let weights = memory::collect((0..sample.rows.len()).map(|row| sample.weights.get(row)))?;
    Ok((signed(py, sample.rows), weights.into_pyarray(py)))
}
