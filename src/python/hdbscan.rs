//! HDBSCAN in two steps, so that several sizes of cluster can share one spanning tree.

use numpy::IntoPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::arrays::{Array, Floats, Numbers, numbers, signed};
use super::errors::choose;
use super::runtime::run;
use super::source::{Data, with_source};
use crate::reduce::spanning::Edge;
use crate::{Hdbscan, Selection, memory};

const SELECTIONS: [(&str, Selection); 2] =
    [("eom", Selection::ExcessOfMass), ("leaf", Selection::Leaves)];

/// Both ends of each edge, and the lengths in rising order.
#[pyfunction]
#[pyo3(signature = (source, *, min_samples, alpha))]
pub fn reachability_tree<'py>(
    py: Python<'py>,
    source: &Data,
    min_samples: usize,
    alpha: f64,
) -> PyResult<(Array<'py, isize>, Array<'py, f64>)> {
    let options = Hdbscan::new(min_samples).alpha(alpha);
    let tree = with_source!(source, py, |source, exec| options.tree(source, exec))?;
    let ends = memory::collect(tree.iter().flat_map(|edge| edge.ends).map(|end| end as usize))?;
    let lengths = memory::collect(tree.iter().map(|edge| edge.length))?;
    Ok((signed(py, ends), lengths.into_pyarray(py)))
}

#[derive(IntoPyObject)]
pub struct DenseClusters<'py> {
    labels: Array<'py, isize>,
    probabilities: Array<'py, f64>,
    reaches: Array<'py, f64>,
}

/// The clusters of a tree that `reachability_tree` gave.
#[pyfunction]
#[pyo3(signature = (
    ends, lengths, *, min_cluster_size, max_cluster_size, selection, epsilon,
    allow_single_cluster
))]
pub fn dense_clusters<'py>(
    ends: Numbers<'py>,
    lengths: Floats,
    min_cluster_size: usize,
    max_cluster_size: Option<usize>,
    selection: &str,
    epsilon: f64,
    allow_single_cluster: bool,
) -> PyResult<DenseClusters<'py>> {
    let (py, ends) = (ends.py(), numbers(&ends)?);
    let pairs = ends.as_chunks().0.iter().zip(lengths.as_slice()?);
    let edges =
        memory::collect(pairs.map(|(&[first, second], &length)| Edge::new(length, first, second)))?;
    let count = edges.len() + 1;
    if ends.iter().any(|&row| row >= count) {
        return Err(PyValueError::new_err("the edges do not form a tree"));
    }
    let options = Hdbscan::new(min_cluster_size)
        .max_cluster_size(max_cluster_size.unwrap_or(usize::MAX))
        .selection(choose("cluster_selection_method", selection, &SELECTIONS)?)
        .epsilon(epsilon)
        .allow_single_cluster(allow_single_cluster);
    let fit = run(py, |_| options.clusters_of(&edges))?;
    Ok(DenseClusters {
        labels: signed(py, fit.labels),
        probabilities: fit.probabilities.into_pyarray(py),
        reaches: fit.reaches.into_pyarray(py),
    })
}
