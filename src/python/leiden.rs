//! Communities of a graph of neighbours.

use pyo3::prelude::*;

use super::arrays::{Array, Floats, Numbers, numbers, signed};
use super::runtime::run;
use crate::{Graph, Leiden, memory};

/// The labels and the modularity at each resolution. `indices` has a column for each weight.
/// Each row stays with its row in `originals`.
#[pyfunction]
#[pyo3(signature = (indices, *, originals, rank_weights, resolutions, tolerance, seed))]
pub fn leiden<'py>(
    indices: Numbers<'py>,
    originals: Option<Numbers>,
    rank_weights: Floats,
    resolutions: Floats,
    tolerance: Option<f64>,
    seed: u64,
) -> PyResult<Vec<(Array<'py, isize>, f64)>> {
    let (py, indices, rank_weights) = (indices.py(), numbers(&indices)?, rank_weights.as_slice()?);
    let options = |&resolution: &f64| {
        let options = Leiden::new(resolution).seed(seed);
        tolerance.map_or(options, |tolerance| options.tolerance(tolerance))
    };
    let options = memory::collect(resolutions.as_slice()?.iter().map(options))?;
    let originals = originals.as_ref().map(numbers).transpose()?;
    let path = run(py, |exec| {
        let mut graph = Graph::weighted(&indices, rank_weights, exec)?;
        drop(indices);
        if let Some(originals) = originals {
            graph = graph.tied(&originals, exec)?;
        }
        Leiden::fit_each(&options, &graph, exec)
    })?;
    Ok(path.into_iter().map(|found| (signed(py, found.labels), found.modularity)).collect())
}
