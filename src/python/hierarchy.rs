//! Agglomerative clustering.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::arrays::{Array, Floats, Numbers, numbers, optional_slice, signed};
use super::errors::choose;
use super::source::{Data, with_source};
use crate::cluster::merges::labels_after;
use crate::{Hierarchy, Linkage, Merge, memory};

const METHODS: [(&str, Linkage); 4] = [
    ("ward", Linkage::Ward),
    ("average", Linkage::Average),
    ("complete", Linkage::Complete),
    ("single", Linkage::Single),
];

/// SciPy's linkage matrix, row after row.
#[pyfunction]
#[pyo3(signature = (source, method, *, weights, memory_limit))]
pub fn hierarchy<'py>(
    py: Python<'py>,
    source: &Data,
    method: &str,
    weights: Option<Floats>,
    memory_limit: Option<usize>,
) -> PyResult<Array<'py, f64>> {
    let (linkage, weights) = (choose("method", method, &METHODS)?, optional_slice(&weights)?);
    let options = Hierarchy { linkage, weights, memory_limit: memory_limit.unwrap_or(usize::MAX) };
    let merges = with_source!(source, py, |source, exec| options.fit(source, exec))?;
    let row = |Merge { children, height, size }| {
        [children[0] as f64, children[1] as f64, height, size as f64]
    };
    Ok(memory::collect(merges.into_iter().map(row))?.into_flattened().into_pyarray(py))
}

/// The labels after the first merges, whose `children` come in pairs.
#[pyfunction]
#[pyo3(signature = (children, *, n_rows))]
pub fn cut<'py>(children: Numbers<'py>, n_rows: usize) -> PyResult<Array<'py, isize>> {
    Ok(signed(children.py(), labels_after(numbers(&children)?.as_chunks().0, n_rows)?))
}
