//! The mixtures of the vote. A table arrives column by column, in double precision.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::arrays::{Array, Floats, Numbers, numbers, signed};
use super::runtime::run;
use crate::cluster::mixture::{self, Columns, Covariance, Fit, Growth};

#[derive(IntoPyObject)]
pub struct Mixture<'py> {
    labels: Array<'py, isize>,
    coefficients: Array<'py, f64>,
    bic: f64,
    overlap: f64,
}

fn describe<'py>(py: Python<'py>, fits: Vec<Fit>) -> Vec<Mixture<'py>> {
    let describe = |fit: Fit| Mixture {
        labels: signed(py, fit.labels),
        coefficients: fit.coefficients.into_pyarray(py),
        bic: fit.bic,
        overlap: fit.overlap,
    };
    fits.into_iter().map(describe).collect()
}

/// The mixtures of each table, which comes with the units of its columns and its least cluster.
#[pyfunction]
#[pyo3(signature = (tables, *, start, most_components, patience, own_covariances))]
pub fn grow_mixtures<'py>(
    py: Python<'py>,
    tables: Vec<(Floats, Vec<f64>, usize)>,
    start: Option<Numbers>,
    most_components: usize,
    patience: usize,
    own_covariances: bool,
) -> PyResult<Vec<Vec<Mixture<'py>>>> {
    let (mut tasks, mut work) = (Vec::new(), 0_usize);
    for (values, units, least_size) in &tables {
        let growth = Growth { most_components, patience, least_size: *least_size, own_covariances };
        let table = Columns::new(values.as_slice()?, units.len())?;
        work = work.saturating_add(growth.work(&table));
        tasks.push((growth, table, units));
    }
    let start = start.as_ref().map(numbers).transpose()?;
    let grown = run(py, |exec| {
        exec.enter(work, || {
            exec.map(work, tasks.iter(), |(growth, table, units)| {
                growth.run(table, units, start.as_deref(), exec)
            })
        })
    })?;
    Ok(grown.into_iter().map(|fits| describe(py, fits)).collect())
}

/// For each labeling, a Gaussian on each of its clusters, all of one shape.
#[pyfunction]
#[pyo3(signature = (values, labelings, *, n_columns))]
pub fn fit_mixtures<'py>(
    py: Python<'py>,
    values: Floats,
    labelings: Vec<Numbers>,
    n_columns: usize,
) -> PyResult<Vec<Mixture<'py>>> {
    let table = Columns::new(values.as_slice()?, n_columns)?;
    let starts = labelings.iter().map(numbers).collect::<PyResult<Vec<_>>>()?;
    let work = starts.len() * table.n_rows * (n_columns + 8) * 100;
    Ok(describe(
        py,
        run(py, |exec| {
            exec.map(work, starts.iter(), |start| {
                Fit::new(&table, start, Covariance::Tied, 0, exec)
            })
        })?,
    ))
}

#[pyfunction]
#[pyo3(signature = (values, coefficients, *, n_columns))]
pub fn most_likely<'py>(
    py: Python<'py>,
    values: Floats,
    coefficients: Floats,
    n_columns: usize,
) -> PyResult<Array<'py, isize>> {
    let (table, coefficients) =
        (Columns::new(values.as_slice()?, n_columns)?, coefficients.as_slice()?);
    Ok(signed(py, run(py, |exec| mixture::most_likely(&table, coefficients, exec))?))
}
