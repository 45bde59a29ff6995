//! Checked sparse rows under a metric.

use std::marker::PhantomData;
use std::sync::Arc;

use super::compressed::{Compressed, Table, largest, shared_unit, store, survey};
use super::inverted::InvertedIndex;
use super::matrix::SparseMatrix;
use super::measure::{MEASURES, Measure};
use super::row::Row;
use crate::exec::SCALAR;
use crate::metric::formula::Unit;
use crate::source::points::Purpose;
use crate::{Error, Exec, Metric, Objects, Real, Result, Scale, error::ensure, memory};

/// Sparse rows under the Euclidean metric or its square, Manhattan, cosine or Jaccard.
///
/// Under cosine, an empty row is 1 from every other row, and is never a centre.
///
/// ```
/// use clusterfit::{Exec, Metric, SparseMatrix, SparsePoints, pairwise_distances};
///
/// let exec = Exec::default();
/// let matrix = SparseMatrix::new(&[0, 1, 2], &[7, 900], &[3.0, 4.0], 1000)?;
/// let points = SparsePoints::new(matrix, Metric::Euclidean, &exec)?;
/// assert_eq!(pairwise_distances(&points, &exec)?, [0.0, 5.0, 5.0, 0.0]);
/// # Ok::<(), clusterfit::Error>(())
/// ```
#[derive(Clone)]
pub struct SparsePoints<T> {
    stored: Arc<Compressed>,
    pub(crate) n_features: usize,
    /// The features, and after them the columns that empty rows may have to themselves.
    pub(crate) n_columns: usize,
    pub(crate) measure: Measure,
    /// What a coordinate must be multiplied by to give the caller's.
    pub(crate) coordinate_unit: Scale,
    distances: PhantomData<T>,
}

impl<T: Real> SparsePoints<T> {
    /// Copies the values that are not zero, and checks that they are finite.
    pub fn new(matrix: SparseMatrix<T>, metric: Metric, exec: &Exec) -> Result<Self> {
        Self::prepare(matrix, None, metric.name(), Purpose::Any, exec)
    }

    /// The rows of `x`, followed by those of `y`.
    pub(crate) fn prepare(
        x: SparseMatrix<T>,
        y: Option<SparseMatrix<T>>,
        metric: &str,
        purpose: Purpose,
        exec: &Exec,
    ) -> Result<Self> {
        let Some(&(_, measure)) = MEASURES.iter().find(|entry| entry.0 == metric) else {
            return Err(Error::Invalid(format!("the metric {metric} needs dense rows")));
        };
        let n_features = x.n_columns;
        let other = y.map_or(n_features, |y| y.n_columns);
        ensure!(n_features == other, "X has {n_features} columns but Y has {other}");
        ensure!(isize::try_from(n_features).is_ok(), "the data has too many columns");
        let tables: Vec<Table<T>> = [("X", x)].into_iter().chain(y.map(|y| ("Y", y))).collect();
        let surveys = survey(&tables, exec)?;
        let coordinate_unit = match (measure.unit(), purpose) {
            (Unit::Fixed(_), _) | (_, Purpose::Distances) => Scale(0),
            (_, Purpose::Nearest) => {
                Scale::safe_for::<T>(largest(&surveys[y.map_or(0, |_| x.n_rows())..]))
            }
            (_, Purpose::Any) => shared_unit(&tables, &surveys)?,
        };
        let stored =
            Arc::new(store(&tables, &surveys, measure, coordinate_unit, n_features, exec)?);
        let n_columns = n_features + if measure == Measure::Cosine { surveys.len() } else { 0 };
        Ok(Self { stored, n_features, n_columns, measure, coordinate_unit, distances: PhantomData })
    }

    /// Other rows, prepared as these are, to look up in an index of these.
    pub(crate) fn alike(&self, matrix: SparseMatrix<T>, exec: &Exec) -> Result<Self> {
        ensure!(
            matrix.n_columns == self.n_features,
            "X has {} columns, unlike the fitted rows",
            matrix.n_columns
        );
        let tables = &[("X", matrix)];
        let (surveys, unit) = (survey(tables, exec)?, self.coordinate_unit);
        let stored = store(tables, &surveys, self.measure, unit, self.n_columns, exec)?;
        Ok(Self { stored: Arc::new(stored), ..*self })
    }

    /// A copy of some rows.
    pub(crate) fn gather(&self, rows: &[usize]) -> Result<Self> {
        Ok(Self { stored: Arc::new(copied(rows.iter().map(|&row| self.row(row)))?), ..*self })
    }

    /// A copy of rows that the crate derived, which need no checks.
    pub(crate) fn derived(rows: &[Row], n_columns: usize, measure: Measure) -> Result<Self> {
        let stored = Arc::new(copied(rows.iter().map(Row::view))?);
        let (n_features, coordinate_unit) = (n_columns, Scale(0));
        Ok(Self { stored, n_features, n_columns, measure, coordinate_unit, distances: PhantomData })
    }

    /// The same rows under the squared Euclidean distance, if theirs is that or its root.
    pub(crate) fn squared(&self, name: &str) -> Result<Self> {
        let measure = match self.measure {
            Measure::Euclidean | Measure::Squared => Measure::Squared,
            Measure::Cosine => Measure::Cosine,
            Measure::Manhattan | Measure::Jaccard => {
                return Err(Error::Invalid(format!("{name} needs the euclidean metric")));
            }
        };
        Ok(Self { measure, ..self.clone() })
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> Row<'_> {
        let Compressed { starts, columns, values, sizes } = &*self.stored;
        let cells = starts[row]..starts[row + 1];
        Row {
            columns: columns[cells.clone()].into(),
            values: values[cells].into(),
            size: sizes[row],
        }
    }

    pub(super) fn n_rows(&self) -> usize {
        self.stored.sizes.len()
    }

    /// The mean number of values in a row, rounded up.
    pub(crate) fn row_length(&self) -> usize {
        self.stored.values.len().div_ceil(self.n_rows()).max(1)
    }

    /// The work of comparing one row with an index of `n_rows`, most of which is finding its lists.
    pub(crate) fn lookup_cost(&self, n_rows: usize) -> usize {
        self.row_length() * (16 * SCALAR + n_rows)
    }

    pub(crate) fn index<'a>(&self, rows: Vec<Row<'a>>, exec: &Exec) -> Result<InvertedIndex<'a>> {
        InvertedIndex::new::<T>(rows, self.n_columns, self.measure, exec)
    }

    pub(crate) fn index_of(&self, objects: Objects, exec: &Exec) -> Result<InvertedIndex<'_>> {
        self.index(memory::collect(objects.iter().map(|object| self.row(object)))?, exec)
    }
}

fn copied<'a>(rows: impl ExactSizeIterator<Item = Row<'a>> + Clone) -> Result<Compressed> {
    let count = rows.clone().map(|row| row.columns.len()).sum();
    let (mut columns, mut values) = (memory::reserved(count)?, memory::reserved(count)?);
    let (mut starts, mut sizes) =
        (memory::reserved(rows.len() + 1)?, memory::reserved(rows.len())?);
    starts.push(0);
    for row in rows {
        columns.extend_from_slice(&row.columns);
        values.extend_from_slice(&row.values);
        starts.push(columns.len());
        sizes.push(row.size);
    }
    Ok(Compressed { starts, columns, values, sizes })
}
