//! Rows of numbers as a source.

use std::borrow::Cow;

use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use super::arrays::{Array, with_floats};
use super::distances::{Out, fill_between};
use super::errors::choose;
use super::registries::Chosen;
use super::runtime::run;
use super::source::{Checked, Data, Kind};
use crate::metric::table::Table;
use crate::reduce::lopsided::fill_lopsided;
use crate::source::Purpose;
use crate::{Matrix, Points, Real, Source};

pub const PURPOSES: [(&str, Purpose); 3] =
    [("any", Purpose::Any), ("nearest", Purpose::Nearest), ("distances", Purpose::Distances)];

/// Points that own the tables that had to be converted. The others are empty, and Python's.
struct Dense<T: Real>(Points<'static, T>);

impl<T: Real> Kind<T> for Dense<T> {
    fn source<'a>(&'a self, arrays: &[&'a [T]]) -> Box<dyn Source<T> + 'a> {
        let mut points = self.0.view();
        for (table, &array) in points.tables.iter_mut().zip(arrays).filter(|pair| pair.0.is_empty())
        {
            *table = Cow::Borrowed(array);
        }
        Box::new(points)
    }
}

/// The rows of `values`, followed by those of `others`.
#[pyfunction]
#[pyo3(signature = (values, others=None, *, n_columns, metric, purpose="any"))]
pub fn dense_source(
    values: &Bound<PyAny>,
    others: Option<&Bound<PyAny>>,
    n_columns: usize,
    metric: Chosen,
    purpose: &str,
) -> PyResult<Data> {
    let purpose = choose("purpose", purpose, &PURPOSES)?;
    with_floats!(values => checked(values, others, n_columns, &metric, purpose).map(Data::from))
}

fn checked<T: Real + Element>(
    values: &Array<T>,
    others: Option<&Bound<PyAny>>,
    n_columns: usize,
    metric: &Chosen,
    purpose: Purpose,
) -> PyResult<Checked<T>> {
    let others = others.map(|others| others.cast::<PyArray1<T>>()).transpose()?;
    let (x, y) = (values.try_readonly()?, others.map(|y| y.try_readonly()).transpose()?);
    let (x, y) = matrices(&x, &y, n_columns)?;
    let points = run(values.py(), |exec| Points::prepare(x, y, metric.formula()?, purpose, exec))?;
    let tables = points.tables.map(|table| match table {
        Cow::Owned(values) => Cow::Owned(values),
        Cow::Borrowed(_) => Cow::default(),
    });
    let unfit_centers = Cow::Owned(points.unfit_centers.into_owned());
    let Points { n_features, formula, coordinate_unit, .. } = points;
    Ok(Checked {
        arrays: [values].into_iter().chain(others).map(|array| array.clone().unbind()).collect(),
        kind: Box::new(Dense(Points {
            tables,
            n_features,
            n_columns,
            formula,
            coordinate_unit,
            unfit_centers,
        })),
    })
}

/// A source of points that borrow nothing.
pub fn owned_source(points: Points<'static, f64>) -> Data {
    Checked { arrays: Vec::new(), kind: Box::new(Dense(points)) }.into()
}

/// One or two flat arrays as tables.
pub fn matrices<'a, U: Element>(
    x: &'a PyReadonlyArray1<U>,
    y: &'a Option<PyReadonlyArray1<U>>,
    n_columns: usize,
) -> PyResult<(Matrix<'a, U>, Option<Matrix<'a, U>>)> {
    let matrix =
        |array: &'a PyReadonlyArray1<U>| PyResult::Ok(Matrix::new(array.as_slice()?, n_columns)?);
    Ok((matrix(x)?, y.as_ref().map(matrix).transpose()?))
}

/// Fills `out` with the distances from the rows of `values` to those of `others`, or to their own.
#[pyfunction]
#[pyo3(signature = (values, others, *, n_columns, metric, out))]
pub fn dense_distances(
    values: &Bound<PyAny>,
    others: Option<&Bound<PyAny>>,
    n_columns: usize,
    metric: Chosen,
    out: &Bound<PyAny>,
) -> PyResult<()> {
    with_floats!(values => {
        let others = others.map(|others| others.extract()).transpose()?;
        fill(values.try_readonly()?, others, n_columns, &metric, out.extract()?)
    })
}

fn fill<T: Real + Element>(
    values: PyReadonlyArray1<T>,
    others: Option<PyReadonlyArray1<T>>,
    n_columns: usize,
    metric: &Chosen,
    mut out: Out<T>,
) -> PyResult<()> {
    let ((x, y), matrix) = (matrices(&values, &others, n_columns)?, out.as_slice_mut()?);
    run(values.py(), |exec| {
        let (tables, formula) = ([x, y.unwrap_or(x)], metric.formula()?);
        if fill_lopsided(tables, &formula, matrix, exec)? {
            return Ok(());
        }
        let points = Points::prepare(x, y, formula, Purpose::Distances, exec)?;
        fill_between(&points, x.n_rows(), matrix, exec)
    })
}

/// Refuses NaN and infinity, in data that Python works on before it becomes a source.
#[pyfunction]
#[pyo3(signature = (values, *, n_columns))]
pub fn check_finite(values: &Bound<PyAny>, n_columns: usize) -> PyResult<()> {
    with_floats!(values => {
        let guard = values.try_readonly()?;
        let table = Table { name: "X", matrix: Matrix::new(guard.as_slice()?, n_columns)? };
        run(values.py(), |exec| table.check_finite(exec))
    })
}
