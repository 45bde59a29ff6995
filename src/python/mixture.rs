//! The mixtures of the vote. A table arrives column by column, in double precision.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::arrays::{Array, Floats, Numbers, numbers, signed};
use super::runtime::run;
use super::structure::Valleys;
use crate::cluster::mixture::{self, Columns, Covariance, Fit, Growth};
use crate::structure::{self, Valley};

#[derive(IntoPyObject)]
pub struct Mixture<'py> {
    labels: Array<'py, isize>,
    outliers: Array<'py, bool>,
    coefficients: Array<'py, f64>,
    bic: f64,
    valleys: Valleys,
}

#[derive(IntoPyObject)]
pub struct Evidence {
    bic: f64,
    overlap: f64,
}

/// The mixtures of each table, which comes with the units of its columns and its least cluster.
#[pyfunction]
#[pyo3(signature = (tables, *, most_components, patience, own_covariances))]
pub fn grow_mixtures<'py>(
    py: Python<'py>,
    tables: Vec<(Floats, Vec<f64>, usize)>,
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
    let grown = run(py, |exec| {
        exec.enter(work, || {
            exec.map(work, tasks.iter(), |(growth, table, units)| {
                exec.map(growth.work(table), growth.run(table, units, exec)?.into_iter(), |fit| {
                    Ok((structure::valleys(table, &fit.labels_of_inliers()?, exec)?, fit))
                })
            })
        })
    })?;
    let describe = |(valleys, fit): (Vec<Valley>, Fit)| Mixture {
        labels: signed(py, fit.labels),
        outliers: fit.outliers.into_pyarray(py),
        coefficients: fit.coefficients.into_pyarray(py),
        bic: fit.bic,
        valleys: valleys.into(),
    };
    Ok(grown.into_iter().map(|fits| fits.into_iter().map(describe).collect()).collect())
}

/// Of Gaussians with one covariance on the clusters of `labels`, after `steps` steps of EM.
#[pyfunction]
#[pyo3(signature = (values, labels, *, n_columns, steps))]
pub fn mixture_evidence(
    py: Python,
    values: Floats,
    labels: Numbers,
    n_columns: usize,
    steps: usize,
) -> PyResult<Evidence> {
    let (table, labels) = (Columns::new(values.as_slice()?, n_columns)?, numbers(&labels)?);
    let fit = run(py, |exec| Fit::new(&table, &labels, Covariance::Tied, steps, exec))?;
    Ok(Evidence { bic: fit.bic, overlap: fit.overlap })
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
