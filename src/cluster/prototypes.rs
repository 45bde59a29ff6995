//! What a fit keeps to label new rows: a row for each cluster, and how rows are compared.

use std::fmt;
use std::sync::Arc;

use crate::metric::formula::Geometry;
use crate::reduce::fitted::FittedCenters;
use crate::reduce::sparse::nearest;
use crate::source::Purpose;
use crate::source::sparse::MEASURES;
use crate::{
    Error, Exec, Matrix, Objects, Points, Real, Result, Source, SparseMatrix, SparsePoints,
};

#[derive(Clone)]
pub(super) enum Prototypes<T: Real> {
    Dense(Arc<Points<'static, T>>),
    Sparse(SparsePoints<T>),
    /// The objects of the fit were known only by their distances.
    Unknown,
}

impl<T: Real> Prototypes<T> {
    /// A copy of some rows of `source`.
    pub fn of(source: &dyn Source<T>, rows: &[usize]) -> Result<Self> {
        if let Some(points) = source.as_sparse() {
            return Ok(Self::Sparse(points.gather(rows)?));
        }
        source
            .as_points()
            .map_or(Ok(Self::Unknown), |points| Ok(Self::like(points, points.gather(rows)?)))
    }

    fn like(points: &Points<T>, values: Vec<T>) -> Self {
        let rows = Points::derived(values.into(), points.n_features, points.formula.clone());
        Self::Dense(Arc::new(Points { coordinate_unit: points.coordinate_unit, ..rows }))
    }

    /// The same comparison with the `centers` of k-means, which are in the caller's unit.
    pub fn with_means(&self, centers: &[T], exec: &Exec) -> Result<Self> {
        match self {
            Self::Dense(points) => {
                let centers = points.import(Matrix::new(centers, points.n_features)?.values)?;
                // Roots can round two unequal squares to a tie, so squares are compared, as in the fit.
                let has_root = points.geometry() == Geometry::Euclidean;
                Ok(Self::like(&if has_root { points.squared() } else { points.view() }, centers))
            }
            Self::Sparse(points) => {
                let (centers, measure) =
                    (Matrix::new(centers, points.n_features)?, points.squared("k-means")?.measure);
                let metric =
                    MEASURES.iter().find(|entry| entry.1 == measure).map_or("", |entry| entry.0);
                SparsePoints::prepare(centers.into(), None, metric, Purpose::Nearest, exec)
                    .map(Self::Sparse)
            }
            Self::Unknown => Ok(Self::Unknown),
        }
    }

    /// The position of the nearest prototype for each of `rows`.
    pub fn label(&self, rows: SparseMatrix<T>, exec: &Exec) -> Result<Vec<usize>> {
        let refuse = |reason: &str| Error::Invalid(reason.into());
        match self {
            Self::Dense(points) => {
                let rows = rows
                    .as_dense()
                    .ok_or_else(|| refuse("a fit of dense rows needs dense rows"))?;
                FittedCenters::new(points.view(), exec)?.label_new(rows, exec)
            }
            Self::Sparse(points) => {
                let index = points.index_of(Objects::all(points.n_objects()), exec)?;
                Ok(nearest(&points.alike(rows, exec)?, &index, Objects::all(rows.n_rows()), exec)?
                    .0)
            }
            Self::Unknown => {
                Err(refuse("the fit had distances and no coordinates; use predict_with"))
            }
        }
    }
}

impl<T: Real> fmt::Debug for Prototypes<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Prototypes").finish_non_exhaustive()
    }
}

/// Fits are compared by their public fields.
impl<T: Real> PartialEq for Prototypes<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
