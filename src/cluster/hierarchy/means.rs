//! The means of clusters, for the linkages that need nothing else of their rows.

use std::sync::Arc;

use crate::metric::sqeuclidean::Squared;
use crate::real::lesser;
use crate::source::sparse::{Measure, Row};
use crate::{Error, Exec, Points, Real, Result, Source, SparsePoints, memory};

/// One mean for each cluster, in double precision.
pub(super) enum Means {
    Dense {
        values: Vec<f64>,
        n_features: usize,
    },
    /// A mean stores no more values than its two parts did.
    Sparse {
        rows: Vec<Row<'static>>,
        n_columns: usize,
    },
}

impl Means {
    /// Each row of dense or sparse points as a cluster.
    pub fn of<T: Real>(source: &dyn Source<T>) -> Result<Self> {
        match source.as_sparse() {
            Some(points) => Self::sparse(points),
            None => Self::dense(source.coordinates("a mean")?),
        }
    }

    /// Means lose digits far from the origin, so each column is shifted if all its values lie to
    /// one side: by the value nearest to zero, which makes none of them larger.
    fn dense<T: Real>(points: &Points<T>) -> Result<Self> {
        let (count, n_features) = (points.n_objects(), points.n_features);
        let mut origin = memory::collect(points.row(0).iter().map(|value| value.wide()))?;
        for row in 1..count {
            for (origin, value) in origin.iter_mut().zip(points.row(row)) {
                let nearer = lesser(origin.abs(), value.wide().abs()).copysign(*origin);
                *origin = if (*origin > 0.0) == (value.wide() > 0.0) { nearer } else { 0.0 };
            }
        }
        let ones = memory::filled(n_features, 1.0)?;
        let stretches = points.formula.stretches().unwrap_or(&ones);
        let mut values = memory::reserved(count * n_features)?;
        for row in 0..count {
            let cells = points.row(row).iter().zip(&origin).zip(stretches);
            values
                .extend(cells.map(|((value, origin), stretch)| (value.wide() - origin) * stretch));
        }
        Ok(Self::Dense { values, n_features })
    }

    fn sparse<T: Real>(points: &SparsePoints<T>) -> Result<Self> {
        let mut rows = memory::reserved(points.n_objects())?;
        for row in 0..points.n_objects() {
            rows.push(points.row(row).owned()?);
        }
        Ok(Self::Sparse { rows, n_columns: points.n_columns })
    }

    /// Moves the mean `kept` towards `gone` by `share` of the way. Gives their squared distance.
    pub fn blend(&mut self, kept: usize, gone: usize, share: f64, exec: &Exec) -> Result<f64> {
        match self {
            Self::Dense { values, n_features } => {
                let [kept, gone] =
                    [kept, gone].map(|row| row * *n_features..(row + 1) * *n_features);
                let rows = values.get_disjoint_mut([kept, gone]);
                let [kept, gone] = rows.map_err(|error| Error::Invalid(error.to_string()))?;
                let mut square = 0.0;
                for (kept, gone) in kept.iter_mut().zip(&*gone) {
                    square += (gone - *kept).powi(2);
                    *kept += share * (gone - *kept);
                }
                Ok(square)
            }
            Self::Sparse { rows, .. } => {
                let square = rows[kept].square_to(&rows[gone]);
                if square > 0.0 {
                    rows[kept] = rows[kept].combined(&rows[gone], [1.0 - share, share], exec)?;
                }
                Ok(square)
            }
        }
    }

    /// Puts the last mean in the place of this one.
    pub fn swap_remove(&mut self, position: usize) {
        match self {
            Self::Dense { values, n_features } => {
                let last = values.len() - *n_features;
                values.copy_within(last.., position * *n_features);
                values.truncate(last);
            }
            Self::Sparse { rows, .. } => drop(rows.swap_remove(position)),
        }
    }

    /// The means under the squared distance.
    pub fn source(&self) -> Result<Box<dyn Source<f64> + '_>> {
        match self {
            Self::Dense { values, n_features } => {
                Ok(Box::new(Points::derived(values.into(), *n_features, Arc::new(Squared))))
            }
            Self::Sparse { rows, n_columns } => {
                Ok(Box::new(SparsePoints::derived(rows, *n_columns, Measure::Squared)?))
            }
        }
    }
}
