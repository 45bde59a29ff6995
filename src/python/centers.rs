//! A model's centres, kept ready for labelling new rows.

use std::any::Any;

use numpy::{Element, IntoPyArray, PyArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::arrays::{Array, signed, with_floats};
use super::registries::Chosen;
use super::runtime::run;
use crate::cluster::kmeans::squares_to_centers;
use crate::metric::formula::Geometry;
use crate::reduce::fitted::FittedCenters;
use crate::{Exec, Matrix, Points, Real, Source, error::ensure};

/// A copy of some rows under a metric.
#[pyclass(frozen, module = "clusterfit._clusterfit")]
pub struct Centers {
    /// [`FittedCenters`] of either float type.
    fitted: Box<dyn Any + Send + Sync>,
    n_columns: usize,
}

#[pymethods]
impl Centers {
    #[new]
    #[pyo3(signature = (values, *, n_columns, metric))]
    fn new(values: &Bound<PyAny>, n_columns: usize, metric: Chosen) -> PyResult<Self> {
        with_floats!(values => {
            let guard = values.try_readonly()?;
            let matrix = Matrix::new(guard.as_slice()?, n_columns)?;
            let fitted = run(values.py(), |exec| {
                FittedCenters::new(Points::kept(matrix, metric.formula()?, exec)?, exec)
            })?;
            Ok(Self { fitted: Box::new(fitted), n_columns })
        })
    }

    /// For each row, the position of the nearest centre. `values` have the centres' float type.
    fn nearest<'py>(&self, values: &Bound<'py, PyAny>) -> PyResult<Array<'py, isize>> {
        let labels = with_floats!(values => self.on_rows(values, |fitted, matrix, exec| fitted.label_new(matrix, exec)))?;
        Ok(signed(values.py(), labels))
    }

    /// Each row's distance to the nearest centre, under a metric of k-means.
    fn losses<'py>(&self, values: &Bound<'py, PyAny>) -> PyResult<Array<'py, f64>> {
        let losses = with_floats!(values => self.on_rows(values, |fitted, matrix, exec| {
            let (centers, unit) = (&fitted.centers, fitted.centers.unit());
            ensure!(centers.geometry() == Geometry::Squared, "losses need a metric of k-means");
            fitted.map_new(matrix, |rows, labels, losses: &mut [f64]| {
                let squares = squares_to_centers(rows, &centers.tables[0], labels, exec)?;
                losses.iter_mut().zip(squares).for_each(|(loss, square)| *loss = unit.apply(square));
                Ok(())
            }, exec)
        }))?;
        Ok(losses.into_pyarray(values.py()))
    }
}

impl Centers {
    fn on_rows<T: Real + Element, R: Send>(
        &self,
        values: &Array<T>,
        job: impl FnOnce(&FittedCenters<T>, Matrix<T>, &Exec) -> crate::Result<R> + Send,
    ) -> PyResult<R> {
        let fitted = self.fitted.downcast_ref::<FittedCenters<T>>();
        let fitted = fitted.ok_or_else(|| PyTypeError::new_err("the centres have another type"))?;
        let guard = values.try_readonly()?;
        let matrix = Matrix::new(guard.as_slice()?, self.n_columns)?;
        run(values.py(), |exec| job(fitted, matrix, exec))
    }
}
