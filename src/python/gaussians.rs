//! The public Gaussian mixture: its fit, and the model that labels new rows.

use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use super::arrays::{Array, Floats, Numbers, numbers, optional_slice, signed, with_floats};
use super::errors::choose;
use super::runtime::run;
use crate::cluster::mixture::{Components, Frame};
use crate::{Covariance, GaussianMixture, Matrix, Mixture, MixtureInit, memory};

const COVARIANCES: [(&str, Covariance); 4] = [
    ("full", Covariance::Full),
    ("tied", Covariance::Tied),
    ("diag", Covariance::Diagonal),
    ("spherical", Covariance::Spherical),
];
const INITS: [(&str, MixtureInit); 3] = [
    ("kmeans", MixtureInit::KMeans),
    ("k-means++", MixtureInit::PlusPlus),
    ("random", MixtureInit::Random),
];

#[derive(FromPyObject)]
pub enum Init<'py> {
    Name(String),
    Labels(Numbers<'py>),
    Means(Floats<'py>),
}

/// The arguments from which [`Gaussians`] is made.
#[derive(IntoPyObject)]
pub struct Parameters<'py> {
    covariance: &'static str,
    centers: Array<'py, f64>,
    units: Array<'py, f64>,
    constant: Array<'py, bool>,
    weights: Array<'py, f64>,
    means: Array<'py, f64>,
    covariances: Array<'py, f64>,
}

#[derive(IntoPyObject)]
pub struct Fit<'py> {
    parameters: Parameters<'py>,
    labels: Array<'py, isize>,
    mean_log_likelihood: f64,
    bic: f64,
    n_iter: usize,
    converged: bool,
}

/// A `covariance` of `None` is chosen by the BIC.
#[pyfunction]
#[pyo3(signature = (values, n_clusters, *, n_columns, covariance, init, first_weights, first_covariances, n_init, max_iter, tolerance, regularization, weights, seed))]
pub fn fit_mixture<'py>(
    values: &Bound<'py, PyAny>,
    n_clusters: usize,
    n_columns: usize,
    covariance: Option<&str>,
    init: Init,
    first_weights: Option<Floats>,
    first_covariances: Option<Floats>,
    n_init: Option<usize>,
    max_iter: usize,
    tolerance: f64,
    regularization: Option<f64>,
    weights: Option<Floats>,
    seed: u64,
) -> PyResult<Fit<'py>> {
    let py = values.py();
    let labels;
    let options = GaussianMixture {
        n_clusters,
        covariance: covariance.map(|name| choose("covariance", name, &COVARIANCES)).transpose()?,
        init: match &init {
            Init::Name(name) => choose("init", name, &INITS)?,
            Init::Means(means) => MixtureInit::Means(means.as_slice()?),
            Init::Labels(given) => {
                labels = numbers(given)?;
                MixtureInit::Labels(&labels)
            }
        },
        first_weights: optional_slice(&first_weights)?,
        first_covariances: optional_slice(&first_covariances)?,
        n_init,
        max_iter,
        tolerance,
        regularization,
        weights: optional_slice(&weights)?,
        seed,
    };
    let fit = with_floats!(values => {
        let guard = values.try_readonly()?;
        let rows = Matrix::new(guard.as_slice()?, n_columns)?;
        run(py, |exec| options.fit(rows, exec))?
    });
    let (frame, components) = (fit.model.frame, fit.model.components);
    let name = COVARIANCES.iter().find(|choice| choice.1 == components.covariance);
    Ok(Fit {
        parameters: Parameters {
            covariance: name.map_or("", |choice| choice.0),
            centers: frame.centers.into_pyarray(py),
            units: frame.units.into_pyarray(py),
            constant: frame.constant.into_pyarray(py),
            weights: components.weights.into_pyarray(py),
            means: components.means.into_pyarray(py),
            covariances: components.covariances.into_pyarray(py),
        },
        labels: signed(py, fit.labels),
        mean_log_likelihood: fit.mean_log_likelihood,
        bic: fit.bic,
        n_iter: fit.n_iter,
        converged: fit.converged,
    })
}

/// A fitted mixture, ready for any number of calls.
#[pyclass(frozen, module = "clusterfit._clusterfit")]
pub struct Gaussians(Mixture);

/// Calls a method of the mixture on flat rows of either float type, without the GIL.
macro_rules! on_rows {
    ($gaussians:ident.$method:ident($values:ident $(, $more:ident)*)) => {
        with_floats!($values => {
            let guard = $values.try_readonly()?;
            let rows = Matrix::new(guard.as_slice()?, $gaussians.0.components.n_columns)?;
            run($values.py(), |exec| $gaussians.0.$method(rows, $($more,)* exec))?
        })
    };
}

#[pymethods]
impl Gaussians {
    #[new]
    #[pyo3(signature = (*, covariance, centers, units, constant, weights, means, covariances))]
    fn new(
        py: Python,
        covariance: &str,
        centers: Floats,
        units: Floats,
        constant: PyReadonlyArray1<bool>,
        weights: Floats,
        means: Floats,
        covariances: Floats,
    ) -> PyResult<Self> {
        let copy =
            |array: Floats| PyResult::Ok(memory::collect(array.as_slice()?.iter().copied())?);
        let constant = memory::collect(constant.as_slice()?.iter().copied())?;
        let frame = Frame { centers: copy(centers)?, units: copy(units)?, constant };
        let components = Components {
            covariance: choose("covariance", covariance, &COVARIANCES)?,
            n_columns: frame.centers.len(),
            weights: copy(weights)?,
            means: copy(means)?,
            covariances: copy(covariances)?,
        };
        run(py, |exec| Mixture::new(frame, components, exec)).map(Self)
    }

    /// The E step on one block: its log-likelihood, and then the sums for `maximise`.
    fn sums<'py>(
        &self,
        values: &Bound<'py, PyAny>,
        weights: Option<Floats>,
    ) -> PyResult<Array<'py, f64>> {
        let weights = optional_slice(&weights)?;
        Ok(on_rows!(self.sums(values, weights)).into_pyarray(values.py()))
    }

    /// The M step: the weights, means and covariances for the total of the `sums` of all blocks.
    fn maximise<'py>(
        &self,
        totals: Floats<'py>,
        regularization: Option<f64>,
    ) -> PyResult<[Array<'py, f64>; 3]> {
        let Components { weights, means, covariances, .. } =
            self.0.maximised(totals.as_slice()?, regularization)?;
        Ok([weights, means, covariances].map(|values| values.into_pyarray(totals.py())))
    }

    fn n_parameters(&self) -> usize {
        self.0.n_parameters()
    }

    fn means<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        Ok(self.0.means()?.into_pyarray(py))
    }

    fn covariances<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        Ok(self.0.covariances()?.into_pyarray(py))
    }

    fn predict<'py>(&self, values: &Bound<'py, PyAny>) -> PyResult<Array<'py, isize>> {
        Ok(signed(values.py(), on_rows!(self.predict(values))))
    }

    fn predict_proba<'py>(&self, values: &Bound<'py, PyAny>) -> PyResult<Array<'py, f64>> {
        Ok(on_rows!(self.predict_proba(values)).into_pyarray(values.py()))
    }

    fn log_densities<'py>(&self, values: &Bound<'py, PyAny>) -> PyResult<Array<'py, f64>> {
        Ok(on_rows!(self.log_densities(values)).into_pyarray(values.py()))
    }
}
