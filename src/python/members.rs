//! The sample of members that a result keeps.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::arrays::{Array, Floats, Numbers, optional_slice, signed};
use super::runtime::run;
use crate::cluster::members;
use crate::weights::Weights;

/// Some rows of each cluster, and the weight that each stands for. The label -1 is no cluster.
#[pyfunction]
#[pyo3(signature = (labels, *, weights, size))]
pub fn sample_members<'py>(
    labels: Numbers<'py>,
    weights: Option<Floats>,
    size: usize,
) -> PyResult<(Array<'py, isize>, Array<'py, f64>)> {
    let (py, weights) = (labels.py(), optional_slice(&weights)?);
    // Read in place, since a copy would double the time. -1 becomes `IGNORED`.
    let labels: &[usize] = bytemuck::cast_slice(labels.as_slice()?);
    let found = run(py, |_| members::sample(labels, &Weights::new(weights, labels.len())?, size))?;
    Ok((signed(py, found.rows), found.weights.into_pyarray(py)))
}
