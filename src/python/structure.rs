//! Valleys between clusters. A table arrives column by column, in double precision.

use pyo3::prelude::*;

use super::arrays::{Floats, Numbers, numbers};
use super::runtime::run;
use crate::cluster::mixture::Columns;
use crate::structure::{self, Valley};

#[derive(IntoPyObject)]
pub struct Valleys {
    pairs: Vec<[usize; 2]>,
    depths: Vec<f64>,
    rises: Vec<f64>,
}

impl From<Vec<Valley>> for Valleys {
    fn from(valleys: Vec<Valley>) -> Self {
        Self {
            pairs: valleys.iter().map(|valley| valley.clusters).collect(),
            depths: valleys.iter().map(|valley| valley.depth).collect(),
            rises: valleys.iter().map(|valley| valley.rise).collect(),
        }
    }
}

/// A label of -1 is in no cluster.
#[pyfunction]
#[pyo3(signature = (values, labels, *, n_columns))]
pub fn valleys(py: Python, values: Floats, labels: Numbers, n_columns: usize) -> PyResult<Valleys> {
    let (table, labels) = (Columns::new(values.as_slice()?, n_columns)?, numbers(&labels)?);
    Ok(run(py, |exec| structure::valleys(&table, &labels, exec))?.into())
}
