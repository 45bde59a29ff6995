//! What a block of rows is reduced to, when the data comes in blocks.

use numpy::{Element, IntoPyArray, PyArrayMethods};
use pyo3::prelude::*;

use super::arrays::{
    Array, Floats, Numbers, Selection, numbers, optional_slice, signed, with_floats,
};
use super::registries::Chosen;
use super::runtime::run;
use super::source::{Data, with_source};
use crate::exec::SCALAR;
use crate::reduce::fitted::FittedCenters;
use crate::reduce::summary::Summary;
use crate::{IGNORED, Matrix, Points, Real, Result, error::ensure, memory};

/// A [`Summary`], in the caller's units.
#[derive(IntoPyObject)]
pub struct Sums<'py> {
    counts: Array<'py, isize>,
    masses: Array<'py, f64>,
    deviations: Array<'py, f64>,
    squares: Array<'py, f64>,
    lengths: Array<'py, f64>,
    checksum: u64,
}

impl<'py> Sums<'py> {
    fn new(py: Python<'py>, summary: Summary) -> Self {
        Self {
            counts: signed(py, summary.counts),
            masses: summary.masses.into_pyarray(py),
            deviations: summary.deviations.into_pyarray(py),
            squares: summary.squares.into_pyarray(py),
            lengths: summary.lengths.into_pyarray(py),
            checksum: summary.checksum,
        }
    }
}

fn check_weights(weights: Option<&[f64]>, n_rows: usize) -> Result<()> {
    let count = weights.map_or(n_rows, <[f64]>::len);
    ensure!(count == n_rows, "got {count} sample weights for {n_rows} rows");
    Ok(())
}

/// The sums around each of the `centers`, of the rows that are nearest to it. Both have one type.
#[pyfunction]
#[pyo3(signature = (values, centers, *, n_columns, metric, weights))]
pub fn sum_nearest<'py>(
    values: &Bound<'py, PyAny>,
    centers: &Bound<'py, PyAny>,
    n_columns: usize,
    metric: Chosen,
    weights: Option<Floats>,
) -> PyResult<Sums<'py>> {
    fn summarise<T: Real + Element>(
        values: &Array<T>,
        centers: &Array<T>,
        n_columns: usize,
        metric: &Chosen,
        weights: Option<&[f64]>,
    ) -> PyResult<Summary> {
        let guards = (values.try_readonly()?, centers.try_readonly()?);
        let rows = Matrix::new(guards.0.as_slice()?, n_columns)?;
        let centers = Matrix::new(guards.1.as_slice()?, n_columns)?;
        run(values.py(), |exec| {
            check_weights(weights, rows.n_rows())?;
            let fitted = FittedCenters::new(Points::kept(centers, metric.formula()?, exec)?, exec)?;
            let summary = Summary::of_nearest(&fitted, rows, weights, exec)?;
            Ok(summary.scaled(fitted.centers.coordinate_unit))
        })
    }
    let weights = optional_slice(&weights)?;
    let summary =
        with_floats!(values => summarise(values, centers.cast()?, n_columns, &metric, weights)?);
    Ok(Sums::new(values.py(), summary))
}

/// The sums around each of the `anchors`, of the rows whose label is its position. -1 is no label.
#[pyfunction]
#[pyo3(signature = (source, labels, *, anchors, weights))]
pub fn sum_clusters<'py>(
    py: Python<'py>,
    source: &Data,
    labels: Numbers,
    anchors: Floats,
    weights: Option<Floats>,
) -> PyResult<Sums<'py>> {
    let (labels, anchors) = (numbers(&labels)?, anchors.as_slice()?);
    let weights = optional_slice(&weights)?;
    let summary = with_source!(source, py, |source, exec| {
        let points = source.coordinates("a mean")?;
        let n_clusters = Matrix::new(anchors, points.n_features)?.n_rows();
        let are_known = labels.iter().all(|&label| label < n_clusters || label == IGNORED);
        let are_whole = labels.len() * points.n_features == points.tables[0].len();
        ensure!(are_known && are_whole, "the labels do not match the rows and the anchors");
        check_weights(weights, labels.len())?;
        let unit = points.coordinate_unit;
        let anchors = memory::collect(anchors.iter().map(|&value| unit.inverse().apply(value)))?;
        Ok(Summary::of_labels(points, &labels, weights, &anchors, exec)?.scaled(unit))
    })?;
    Ok(Sums::new(py, summary))
}

/// Some rows as the metric compares them, such as at length one. Also gives what a squared metric
/// multiplies their squared distances by.
#[pyfunction]
pub fn coordinates<'py>(
    py: Python<'py>,
    source: &Data,
    rows: Selection,
) -> PyResult<(Array<'py, f64>, f64)> {
    let (values, factor) = with_source!(source, py, |source, _| {
        let (points, rows) = (source.coordinates("a mean")?, rows.objects());
        ensure!(rows.iter().all(|row| row < source.n_objects()), "a row is out of range");
        let unit = points.coordinate_unit;
        let mut values = memory::reserved(rows.len() * points.n_features)?;
        for row in rows.iter() {
            values.extend(points.row(row).iter().map(|value| unit.apply(value.wide())));
        }
        Ok((values, source.unit().times(unit.inverse()).times(unit.inverse()).apply(1.0)))
    })?;
    Ok((values.into_pyarray(py), factor))
}

/// The rows with a value below `low` or above `high`, which have one for each column.
#[pyfunction]
#[pyo3(signature = (values, *, low, high))]
pub fn rows_beyond<'py>(
    values: &Bound<'py, PyAny>,
    low: Floats,
    high: Floats,
) -> PyResult<Array<'py, isize>> {
    fn find<T: Real + Element>(
        values: &Array<T>,
        low: &[f64],
        high: &[f64],
    ) -> PyResult<Vec<usize>> {
        let guard = values.try_readonly()?;
        let matrix = Matrix::new(guard.as_slice()?, low.len())?;
        let narrowed = |limits: &[f64]| memory::collect(limits.iter().map(|&it| T::narrow(it)));
        let (low, high) = (narrowed(low)?, narrowed(high)?);
        // Without an early exit, the comparisons are vectorised.
        let is_beyond = |row: &[T]| {
            let cells = row.iter().zip(low.iter().zip(&high));
            cells.fold(false, |any, (value, (low, high))| any | (value < low) | (value > high))
        };
        const HEIGHT: usize = 4096;
        run(values.py(), |exec| {
            let tasks = matrix.values.chunks(HEIGHT * matrix.n_columns).enumerate();
            let parts = exec.map(matrix.values.len() * SCALAR, tasks, |(task, values)| {
                let rows = (task * HEIGHT..).zip(values.chunks_exact(matrix.n_columns));
                memory::collect(rows.filter(|(_, row)| is_beyond(row)).map(|(number, _)| number))
            })?;
            memory::collect(parts.into_iter().flatten())
        })
    }
    let rows = with_floats!(values => find(values, low.as_slice()?, high.as_slice()?)?);
    Ok(signed(values.py(), rows))
}
