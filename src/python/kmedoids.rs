//! k-medoids.

use pyo3::prelude::*;

use super::arrays::{Array, Floats, Numbers, numbers, optional_slice, signed};
use super::errors::choose;
use super::source::{Data, with_checked, with_source};
use crate::source::Subset;
use crate::{KMedoids, KMedoidsFit, KMedoidsInit, KMedoidsMethod, Objects, Real};

pub const METHODS: [(&str, KMedoidsMethod); 4] = [
    ("auto", KMedoidsMethod::Auto),
    ("fasterpam", KMedoidsMethod::FasterPam),
    ("alternate", KMedoidsMethod::Alternate),
    ("sampled", KMedoidsMethod::Sampled),
];
const STARTS: [(&str, KMedoidsInit); 4] = [
    ("k-medoids++", KMedoidsInit::PlusPlus),
    ("random", KMedoidsInit::Random),
    ("central", KMedoidsInit::Central),
    ("build", KMedoidsInit::Build),
];

#[derive(IntoPyObject)]
pub struct Fit<'py> {
    labels: Array<'py, isize>,
    medoids: Array<'py, isize>,
    loss: f64,
    n_iter: usize,
    converged: bool,
    method: &'static str,
}

/// `init` is a name, or row numbers.
#[pyfunction]
#[pyo3(signature = (source, n_clusters, *, method, init, n_init, max_iter, weights, seed))]
pub fn kmedoids<'py>(
    source: &Data,
    n_clusters: usize,
    method: &str,
    init: &Bound<'py, PyAny>,
    n_init: Option<usize>,
    max_iter: usize,
    weights: Option<Floats>,
    seed: u64,
) -> PyResult<Fit<'py>> {
    let (py, rows) = (init.py(), init.extract().ok().map(|rows| numbers(&rows)).transpose()?);
    let init = match &rows {
        Some(rows) => KMedoidsInit::Rows(rows),
        None => choose("init", init.extract()?, &STARTS)?,
    };
    let (method, weights) = (choose("method", method, &METHODS)?, optional_slice(&weights)?);
    let options = KMedoids { n_clusters, method, init, n_init, max_iter, weights, seed };
    with_checked!(source, checked => {
        Ok(describe(py, checked.run(py, |source, exec| options.fit(source, exec))?))
    })
}

fn describe<T: Real>(py: Python<'_>, fit: KMedoidsFit<T>) -> Fit<'_> {
    Fit {
        labels: signed(py, fit.labels),
        medoids: signed(py, fit.medoids),
        loss: fit.loss,
        n_iter: fit.n_iter,
        converged: fit.converged,
        method: METHODS.iter().find(|entry| entry.1 == fit.method).map_or("auto", |entry| entry.0),
    }
}

/// One run of k-medoids on some members, into fewer parts if too few of them are distinct.
#[pyfunction]
#[pyo3(signature = (source, members, n_parts, *, method, init, max_iter, seed))]
pub fn divide<'py>(
    source: &Data,
    members: Numbers<'py>,
    n_parts: usize,
    method: &str,
    init: &str,
    max_iter: usize,
    seed: u64,
) -> PyResult<Array<'py, isize>> {
    let (py, members) = (members.py(), &numbers(&members)?);
    let (method, init) = (choose("method", method, &METHODS)?, choose("init", init, &STARTS)?);
    let options =
        KMedoids { method, init, n_init: Some(1), max_iter, seed, ..KMedoids::new(n_parts) };
    let labels = with_source!(source, py, |source, exec| {
        Objects::List(members).within(source.n_objects())?;
        // The whole source keeps the shortcuts that a subset hides.
        let fit = if members.iter().copied().eq(0..source.n_objects()) {
            options.fit_at_most(source, exec)
        } else {
            options.fit_at_most(&Subset { source, members }, exec)
        };
        Ok(fit?.labels)
    })?;
    Ok(signed(py, labels))
}
