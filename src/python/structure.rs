//! The borders between clusters.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::arrays::{Array, Floats, Numbers, numbers, signed};
use super::runtime::run;
use crate::Matrix;
use crate::cluster::mixture::Columns;
use crate::structure::{self, AllAxes, Borders, LeastDepth, Paths, Valley};

#[derive(IntoPyObject)]
pub struct Found<'py> {
    labels: Array<'py, isize>,
    /// The two clusters of one border after the other.
    pairs: Array<'py, isize>,
    depths: Array<'py, f64>,
}

/// Some rows, made ready for testing the borders of any labels.
#[pyclass(frozen, module = "clusterfit._clusterfit")]
pub struct Landscape(structure::Landscape);

#[pymethods]
impl Landscape {
    /// `leading` comes column by column. `all` holds one row after the other on all their axes,
    /// and the steps of discrete columns on those.
    #[new]
    #[pyo3(signature = (leading, *, all, neighbors, edges, lengths, rows_in_ball))]
    fn new(
        leading: Floats,
        all: Option<(Floats, Floats)>,
        neighbors: Numbers,
        edges: Numbers,
        lengths: Floats,
        rows_in_ball: usize,
    ) -> PyResult<Self> {
        let lengths = lengths.as_slice()?;
        let (leading, n_rows) = (leading.as_slice()?, lengths.len() + 1);
        let all = all.map(|(values, steps)| -> PyResult<AllAxes> {
            let values = values.as_slice()?;
            Ok(AllAxes::new(Matrix::new(values, values.len() / n_rows)?, steps.as_slice()?)?)
        });
        let paths = Paths::new(numbers(&edges)?.as_chunks().0, lengths)?;
        let (leading, neighbors) =
            (Columns::new(leading, leading.len() / n_rows)?, numbers(&neighbors)?);
        Ok(Self(structure::Landscape::new(
            leading,
            all.transpose()?,
            neighbors,
            paths,
            rows_in_ball,
        )?))
    }

    /// The labels, with each cluster cut into its parts of at least `least_size` rows.
    fn parts<'py>(
        &self,
        py: Python<'py>,
        labels: Numbers,
        least_size: usize,
    ) -> PyResult<Array<'py, isize>> {
        Ok(signed(py, self.0.parts(&numbers(&labels)?, least_size)?))
    }

    /// For each labeling: its labels, the pairs of neighbouring clusters, and their depths. Given
    /// `least_depth`, a base and a step for each factor of e, weak borders are joined first.
    #[pyo3(signature = (labelings, *, least_depth=None))]
    fn borders<'py>(
        &self,
        py: Python<'py>,
        labelings: Vec<Numbers>,
        least_depth: Option<(f64, f64)>,
    ) -> PyResult<Vec<Found<'py>>> {
        let labelings = labelings.iter().map(numbers).collect::<PyResult<Vec<_>>>()?;
        // A border takes a few passes over the rows, and a labeling has dozens.
        let work = labelings.iter().map(Vec::len).sum::<usize>() * 20_000;
        let found = run(py, |exec| {
            exec.map(work, labelings.into_iter(), |labels| {
                let mut borders = Borders::new(&self.0, labels, exec)?;
                if let Some((base, per_factor)) = least_depth {
                    borders.join_weak(LeastDepth { base, per_factor }, exec)?;
                }
                borders.finish(exec)
            })
        })?;
        let describe = |(labels, borders): (Vec<usize>, Vec<Valley>)| Found {
            labels: signed(py, labels),
            pairs: signed(py, borders.iter().flat_map(|border| border.clusters).collect()),
            depths: borders.iter().map(|border| border.depth).collect::<Vec<_>>().into_pyarray(py),
        };
        Ok(found.into_iter().map(describe).collect())
    }
}
