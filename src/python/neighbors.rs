//! Nearest neighbours.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::arrays::{Array, Selection, signed};
use super::source::{Data, with_source};
use crate::neighbors_among;

/// The positions among the candidates and the distances, query after query.
#[pyfunction]
#[pyo3(signature = (source, n_neighbors, *, candidates, queries))]
pub fn neighbors<'py>(
    py: Python<'py>,
    source: &Data,
    n_neighbors: usize,
    candidates: (usize, usize),
    queries: Selection,
) -> PyResult<(Array<'py, isize>, Array<'py, f64>)> {
    let found = with_source!(source, py, |source, exec| {
        neighbors_among(source, candidates.0..candidates.1, queries.objects(), n_neighbors, exec)
    })?;
    Ok((signed(py, found.indices), found.distances.into_pyarray(py)))
}
