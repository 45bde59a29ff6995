//! Rows of flags or 8-bit integers as a source.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::dense::{matrices, owned_source};
use super::distances::{Out, fill_between};
use super::errors::choose;
use super::runtime::run;
use super::source::Data;
use crate::metric::bytes::{ByteMetric, Cell};
use crate::metric::table::Table;
use crate::reduce::lopsided::fill_lopsided;
use crate::{Exec, Matrix, Points, Result};

/// By NumPy's names. The arrays arrive viewed as `uint8`.
const CELLS: [(&str, Cell); 3] =
    [("bool", Cell::Flag), ("uint8", Cell::Unsigned), ("int8", Cell::Signed)];

type Bytes<'py> = PyReadonlyArray1<'py, u8>;

/// The rows of `values`, followed by those of `others`. The source has no coordinates.
#[pyfunction]
#[pyo3(signature = (values, others=None, *, n_columns, dtype, metric))]
pub fn byte_source(
    values: Bytes,
    others: Option<Bytes>,
    n_columns: usize,
    dtype: &str,
    metric: &str,
) -> PyResult<Data> {
    let (cell, (x, y)) = (choose("dtype", dtype, &CELLS)?, matrices(&values, &others, n_columns)?);
    let encode = |exec: &Exec| encoded(x, y, &ByteMetric::new(metric, cell, n_columns)?, exec);
    Ok(owned_source(run(values.py(), encode)?))
}

/// Fills `out` with the distances from the rows of `values` to those of `others`, or to their own.
#[pyfunction]
#[pyo3(signature = (values, others, *, n_columns, dtype, metric, out))]
pub fn byte_distances(
    values: Bytes,
    others: Option<Bytes>,
    n_columns: usize,
    dtype: &str,
    metric: &str,
    mut out: Out<f64>,
) -> PyResult<()> {
    let (cell, (x, y)) = (choose("dtype", dtype, &CELLS)?, matrices(&values, &others, n_columns)?);
    let matrix = out.as_slice_mut()?;
    run(values.py(), |exec| {
        let metric = ByteMetric::new(metric, cell, n_columns)?;
        if fill_lopsided([x, y.unwrap_or(x)], &metric, matrix, exec)? {
            return Ok(());
        }
        fill_between(&encoded(x, y, &metric, exec)?, x.n_rows(), matrix, exec)
    })
}

fn encoded(
    x: Matrix<u8>,
    y: Option<Matrix<u8>>,
    metric: &ByteMetric,
    exec: &Exec,
) -> Result<Points<'static, f64>> {
    let first = metric.prepare(Table { name: "X", matrix: x }, exec)?;
    let mut points = Points::derived(first.values, first.n_features, metric.formula.clone());
    points.n_columns = x.n_columns;
    if let Some(y) = y {
        points.tables[1] = metric.prepare(Table { name: "Y", matrix: y }, exec)?.values;
    }
    Ok(points)
}
