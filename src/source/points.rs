//! Rows of coordinates as a source of dissimilarities.

use std::borrow::Cow;
use std::sync::Arc;

use super::magnitude::{check_resolved, rescaled, unit_for};
use crate::metric::formula::{Geometry, Shared, Unit};
use crate::metric::kernel::Packed;
use crate::metric::sqeuclidean::Squared;
use crate::metric::table::Table;
use crate::{Exec, Matrix, Metric, Objects, Real, Result, Scale, error::ensure, memory};

/// Checked rows under a [`Metric`]. They are copied only if they must be normalised or rescaled.
///
/// ```
/// use clusterfit::{Exec, Matrix, Metric, Points, Source};
///
/// let matrix = Matrix::new(&[0.0, 0.0, 3.0, 4.0], 2)?;
/// let points = Points::new(matrix, Metric::Euclidean, &Exec::default())?;
/// assert_eq!(points.n_objects(), 2);
/// # Ok::<(), clusterfit::Error>(())
/// ```
pub struct Points<'a, T: Real> {
    /// The rows of the first table, then those of the second, which may have none.
    pub(crate) tables: [Cow<'a, [T]>; 2],
    pub(crate) n_features: usize,
    /// The caller's columns, from which a metric may make another number of features.
    pub(crate) n_columns: usize,
    pub(crate) formula: Shared<T>,
    /// What a coordinate must be multiplied by to give the caller's.
    pub(crate) coordinate_unit: Scale,
    /// In rising order, the rows of the first table that may not stand for a cluster.
    pub(crate) unfit_centers: Cow<'a, [usize]>,
}

/// What points will be used for, which decides how they cope with extreme values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Anything. All rows share a unit, and a cell that is too far for that is refused.
    Any,
    /// Finding the nearest of the second table's rows, which alone set the unit. A row of the
    /// first table that is too far for it is infinitely far from all.
    Nearest,
    /// Single distances, each as if its two rows were alone. Their sums may overflow.
    Distances,
}

impl<'a, T: Real> Points<'a, T> {
    /// Checks that every value is finite and every row fit for the metric.
    pub fn new(matrix: Matrix<'a, T>, metric: Metric, exec: &Exec) -> Result<Self> {
        Self::prepare(matrix, None, metric.formula()?, Purpose::Any, exec)
    }

    /// The rows of `x` followed by those of `y`, for comparing the one with the other.
    pub fn stacked(
        x: Matrix<'a, T>,
        y: Matrix<'a, T>,
        metric: Metric,
        exec: &Exec,
    ) -> Result<Self> {
        Self::prepare(x, Some(y), metric.formula()?, Purpose::Any, exec)
    }

    pub(crate) fn prepare(
        x: Matrix<'a, T>,
        y: Option<Matrix<'a, T>>,
        formula: Shared<T>,
        purpose: Purpose,
        exec: &Exec,
    ) -> Result<Self> {
        let first = formula.prepare(Table { name: "X", matrix: x }, exec)?;
        let mut points = Self::derived(first.values, first.n_features, formula);
        (points.n_columns, points.unfit_centers) = (x.n_columns, first.unfit_centers.into());
        if let Some(y) = y {
            ensure!(
                x.n_columns == y.n_columns,
                "X has {} columns but Y has {}",
                x.n_columns,
                y.n_columns
            );
            points.tables[1] = points.formula.prepare(Table { name: "Y", matrix: y }, exec)?.values;
        }
        if let Unit::Power(_) = points.formula.unit() {
            points.bring_into_range(purpose, exec)?;
        }
        Ok(points)
    }

    /// A copy of a model's rows, which alone set the unit.
    #[cfg(feature = "python")]
    pub(crate) fn kept(matrix: Matrix<T>, formula: Shared<T>, exec: &Exec) -> Result<Self> {
        let points = Points::prepare(matrix, None, formula, Purpose::Nearest, exec)?;
        let values = memory::collect(points.tables[0].iter().copied())?;
        let copy = Self::derived(values.into(), points.n_features, points.formula);
        Ok(Self { coordinate_unit: points.coordinate_unit, ..copy })
    }

    /// New rows in the form and the unit of these. One that is too far for that unit is infinitely
    /// far from all.
    pub(crate) fn alike<'b>(&self, matrix: Matrix<'b, T>, exec: &Exec) -> Result<Points<'b, T>> {
        let table = Table { name: "X", matrix };
        if let Unit::Power(_) = self.formula.unit() {
            table.check_finite(exec)?;
        }
        let prepared = self.formula.prepare(table, exec)?;
        ensure!(
            prepared.n_features == self.n_features,
            "X has {} columns, unlike the fitted rows",
            matrix.n_columns
        );
        let mut points = Points::derived(prepared.values, self.n_features, self.formula.clone());
        points.rescale(self.coordinate_unit)?;
        Ok(points)
    }

    fn bring_into_range(&mut self, purpose: Purpose, exec: &Exec) -> Result<()> {
        let tables = [("X", &self.tables[0]), ("Y", &self.tables[1])].map(|(name, values)| Table {
            name,
            matrix: Matrix { values, n_columns: self.n_features },
        });
        let tables = &tables[..if self.tables[1].is_empty() { 1 } else { 2 }];
        let unit = match (purpose, tables) {
            (Purpose::Nearest, &[rows, centers]) => {
                rows.check_finite(exec)?;
                unit_for(&[centers], &*self.formula, exec)?
            }
            _ => unit_for(tables, &*self.formula, exec)?,
        };
        if purpose == Purpose::Distances {
            let in_range = unit == Scale(0) && check_resolved(tables, &*self.formula, unit).is_ok();
            if let Some(careful) = self.formula.at_any_magnitude().filter(|_| !in_range) {
                self.formula = careful;
            }
            return Ok(());
        }
        if purpose == Purpose::Any {
            check_resolved(tables, &*self.formula, unit)?;
        }
        self.rescale(unit)
    }

    fn rescale(&mut self, unit: Scale) -> Result<()> {
        for table in self.tables.iter_mut().filter(|_| unit != Scale(0)) {
            *table = rescaled(table, unit.inverse())?.into();
        }
        self.coordinate_unit = unit;
        Ok(())
    }

    /// Rows that the crate derived, such as centres, which need no checks.
    pub(crate) fn derived(values: Cow<'a, [T]>, n_features: usize, formula: Shared<T>) -> Self {
        Self {
            tables: [values, Cow::default()],
            n_features,
            n_columns: n_features,
            formula,
            coordinate_unit: Scale(0),
            unfit_centers: Cow::default(),
        }
    }

    /// The same points, borrowed.
    pub(crate) fn view(&self) -> Points<'_, T> {
        Points {
            tables: self.tables.each_ref().map(|table| Cow::Borrowed(&**table)),
            formula: self.formula.clone(),
            unfit_centers: Cow::Borrowed(&self.unfit_centers),
            ..*self
        }
    }

    /// The same coordinates under the squared Euclidean distance.
    pub(crate) fn squared(&self) -> Points<'_, T> {
        Points { formula: Arc::new(Squared), ..self.view() }
    }

    pub(crate) fn geometry(&self) -> Geometry {
        self.formula.geometry()
    }

    /// Whether tiles hold the straight-line distance or its square.
    pub(crate) fn is_straight(&self) -> bool {
        matches!(self.geometry(), Geometry::Euclidean | Geometry::Squared)
    }

    /// Checks that means of these points have a meaning, for the algorithm `name`.
    pub(crate) fn check_euclidean(&self, name: &str) -> Result<()> {
        ensure!(self.is_straight(), "{name} needs the euclidean metric");
        Ok(())
    }

    /// Converts the caller's coordinates to those of these points.
    pub(crate) fn import(&self, coordinates: &[T]) -> Result<Vec<T>> {
        rescaled(coordinates, self.coordinate_unit.inverse())
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> &[T] {
        &self.rows_from(row)[..self.n_features]
    }

    /// A row and the rest of its table.
    #[inline(always)]
    fn rows_from(&self, row: usize) -> &[T] {
        let ([first, second], start) = (&self.tables, row * self.n_features);
        match start.checked_sub(first.len()) {
            None => &first[start..],
            Some(start) => &second[start..],
        }
    }

    /// A copy of some rows, row-major.
    pub(crate) fn gather(&self, rows: &[usize]) -> Result<Vec<T>> {
        let mut values = memory::reserved(rows.len() * self.n_features)?;
        rows.iter().for_each(|&row| values.extend_from_slice(self.row(row)));
        Ok(values)
    }

    pub(crate) fn pack(&self, objects: Objects, exec: &Exec) -> Result<Packed<T>> {
        let point = |position| self.rows_from(objects.get(position));
        Packed::new(objects.len(), self.n_features, point, exec)
    }
}
