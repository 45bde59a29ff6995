//! Distances, and their sums.

use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::prelude::*;

use super::arrays::{Array, Selection};
use super::source::{Data, with_checked, with_source};
use crate::reduce::pairwise::fill_matrix;
use crate::reduce::sums::sums_to;
use crate::weights::Weights;
use crate::{Exec, Objects, Real, Result, Scale, Source};

pub type Out<'py, T> = numpy::PyReadwriteArray1<'py, T>;

/// From the first `n_rows` objects to the others, or to themselves if there are no others.
pub fn fill_between<T: Real>(
    source: &dyn Source<T>,
    n_rows: usize,
    matrix: &mut [T],
    exec: &Exec,
) -> Result<()> {
    let count = source.n_objects();
    let columns = Objects::Span(if count > n_rows { n_rows } else { 0 }, count);
    fill_matrix(source, Objects::all(n_rows), columns, source.unit(), matrix, exec)
}

/// Fills `out`. `in_unit` leaves the distances in the source's own unit.
#[pyfunction]
#[pyo3(signature = (source, *, rows, columns, out, in_unit=false))]
pub fn distances(
    source: &Data,
    rows: Selection,
    columns: Selection,
    out: &Bound<PyAny>,
    in_unit: bool,
) -> PyResult<()> {
    with_checked!(source, checked => {
        let mut guard = out.cast::<PyArray1<_>>()?.try_readwrite()?;
        let matrix = guard.as_slice_mut()?;
        checked.run(out.py(), |source, exec| {
            let unit = if in_unit { Scale(0) } else { source.unit() };
            fill_matrix(source, rows.objects(), columns.objects(), unit, matrix, exec)
        })
    })
}

/// The summed distance from each of `queries` to `members`, in the source's own unit.
#[pyfunction]
#[pyo3(signature = (source, *, members, queries))]
pub fn sums<'py>(
    py: Python<'py>,
    source: &Data,
    members: Selection,
    queries: Selection,
) -> PyResult<Array<'py, f64>> {
    let sums = with_source!(source, py, |source, exec| {
        let members = members.objects().within(source.n_objects())?;
        let queries = queries.objects().within(source.n_objects())?;
        sums_to(source, &Weights::UNIFORM, members, queries, exec)
    })?;
    Ok(sums.into_pyarray(py))
}
