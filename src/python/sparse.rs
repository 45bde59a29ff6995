//! Sparse rows as a source.

use std::any::Any;

use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::arrays::{Array, Numbers, signed, with_floats};
use super::dense::PURPOSES;
use super::distances::Out;
use super::errors::choose;
use super::runtime::run;
use super::source::{Checked, Data, Kind};
use crate::reduce::sparse::{distances, nearest};
use crate::source::Purpose;
use crate::source::sparse::{InvertedIndex, MEASURES, check_structure};
use crate::{Matrix, Objects, Real, Scale, Source, SparseMatrix, SparsePoints, memory};

impl<T: Real> Kind<T> for SparsePoints<T> {
    fn source<'a>(&'a self, _: &[&'a [T]]) -> Box<dyn Source<T> + 'a> {
        Box::new(self.clone())
    }
}

/// Flat values, with the starts of their rows and their columns unless they are dense.
#[derive(FromPyObject)]
pub struct Table<'py>(Bound<'py, PyAny>, Option<(Numbers<'py>, Numbers<'py>)>);

impl<'py> Table<'py> {
    fn values<T: Element>(&self) -> PyResult<PyReadonlyArray1<'py, T>> {
        Ok(self.0.cast::<PyArray1<T>>()?.try_readonly()?)
    }

    fn matrix<'a, T: Real + Element>(
        &'a self,
        values: &'a PyReadonlyArray1<T>,
        n_columns: usize,
    ) -> PyResult<SparseMatrix<'a, T>> {
        let values = values.as_slice()?;
        let Some((starts, columns)) = &self.1 else {
            return Ok(Matrix::new(values, n_columns)?.into());
        };
        // Negative numbers wrap around, and so fail the checks.
        let [starts, columns] = [starts.as_slice()?, columns.as_slice()?].map(bytemuck::cast_slice);
        Ok(SparseMatrix::new(starts, columns, values, n_columns)?)
    }
}

/// The rows of `table`, followed by those of `others`. They are copied.
#[pyfunction]
#[pyo3(signature = (table, others=None, *, n_columns, metric, purpose="any"))]
pub fn sparse_source(
    table: Table,
    others: Option<Table>,
    n_columns: usize,
    metric: &str,
    purpose: &str,
) -> PyResult<Data> {
    let (values, purpose) = (&table.0, choose("purpose", purpose, &PURPOSES)?);
    with_floats!(values => {
        checked(&table, &values.try_readonly()?, others.as_ref(), n_columns, metric, purpose).map(Data::from)
    })
}

fn checked<T: Real + Element>(
    table: &Table,
    values: &PyReadonlyArray1<T>,
    others: Option<&Table>,
    n_columns: usize,
    metric: &str,
    purpose: Purpose,
) -> PyResult<Checked<T>> {
    let other_values = others.map(Table::values).transpose()?;
    let x = table.matrix(values, n_columns)?;
    let y = others.zip(other_values.as_ref()).map(|(y, values)| y.matrix(values, n_columns));
    let y = y.transpose()?;
    let points = run(values.py(), |exec| SparsePoints::prepare(x, y, metric, purpose, exec))?;
    Ok(Checked { arrays: Vec::new(), kind: Box::new(points) })
}

/// A model's centres, kept ready for labelling sparse rows.
#[pyclass(frozen, module = "clusterfit._clusterfit")]
pub struct SparseCenters {
    /// [`SparsePoints`] of either float type.
    points: Box<dyn Any + Send + Sync>,
    index: InvertedIndex<'static>,
}

#[pymethods]
impl SparseCenters {
    #[new]
    #[pyo3(signature = (table, *, n_columns, metric))]
    fn new(table: Table, n_columns: usize, metric: &str) -> PyResult<Self> {
        let values = &table.0;
        with_floats!(values => {
            let guard = values.try_readonly()?;
            let matrix = table.matrix(&guard, n_columns)?;
            run(values.py(), |exec| {
                let points = SparsePoints::prepare(matrix, None, metric, Purpose::Nearest, exec)?;
                let mut rows = memory::reserved(matrix.n_rows())?;
                for row in 0..matrix.n_rows() {
                    rows.push(points.row(row).owned()?);
                }
                Ok(Self { index: points.index(rows, exec)?, points: Box::new(points) })
            })
        })
    }

    /// Fills `out`, rows by centres. `table` and `out` have the centres' float type. Returns `false`
    /// instead if the centres had to be rescaled, since ordinary rows could then overflow or vanish.
    fn distances(&self, table: Table, out: &Bound<PyAny>) -> PyResult<bool> {
        let values = &table.0;
        with_floats!(values => self.measure(&table, &values.try_readonly()?, out.extract()?))
    }

    /// For each row, the position of the nearest centre. `table` has the centres' float type.
    fn nearest<'py>(&self, table: Table<'py>) -> PyResult<Array<'py, isize>> {
        let values = &table.0;
        with_floats!(values => Ok(signed(values.py(), self.label(&table, &values.try_readonly()?)?)))
    }
}

impl SparseCenters {
    fn points<T: Real>(&self) -> PyResult<&SparsePoints<T>> {
        let points = self.points.downcast_ref();
        points.ok_or_else(|| PyTypeError::new_err("the centres have another type"))
    }

    fn measure<T: Real + Element>(
        &self,
        table: &Table,
        values: &PyReadonlyArray1<T>,
        mut out: Out<T>,
    ) -> PyResult<bool> {
        let (points, out) = (self.points::<T>()?, out.as_slice_mut()?);
        let matrix = table.matrix(values, points.n_features)?;
        if points.coordinate_unit != Scale(0) {
            return Ok(false);
        }
        run(values.py(), |exec| distances(&points.alike(matrix, exec)?, &self.index, out, exec))?;
        Ok(true)
    }

    fn label<T: Real + Element>(
        &self,
        table: &Table,
        values: &PyReadonlyArray1<T>,
    ) -> PyResult<Vec<usize>> {
        let points = self.points::<T>()?;
        let matrix = table.matrix(values, points.n_features)?;
        run(values.py(), |exec| {
            let rows = points.alike(matrix, exec)?;
            Ok(nearest(&rows, &self.index, Objects::all(matrix.n_rows()), exec)?.0)
        })
    }
}

/// The metrics under which rows can stay sparse.
#[pyfunction]
pub fn sparse_metrics() -> Vec<&'static str> {
    MEASURES.iter().map(|entry| entry.0).collect()
}

/// SciPy's `indptr` and `indices` as `intp`, or `None` if they are faulty or the columns of some
/// row do not rise.
#[pyfunction]
#[pyo3(signature = (starts, columns, *, n_columns))]
pub fn tidy_structure<'py>(
    starts: PyReadonlyArray1<'py, i32>,
    columns: PyReadonlyArray1<'py, i32>,
    n_columns: usize,
) -> PyResult<Option<[Array<'py, isize>; 2]>> {
    let py = starts.py();
    let widened = |numbers: &[i32]| memory::collect(numbers.iter().map(|&number| number as usize));
    let (starts, columns) = (widened(starts.as_slice()?)?, widened(columns.as_slice()?)?);
    let is_tidy = check_structure(&starts, &columns, n_columns).is_ok();
    Ok(is_tidy.then(|| [signed(py, starts), signed(py, columns)]))
}
