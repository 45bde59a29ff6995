//! What a metric says about itself, and what it must be able to do.

use std::borrow::Cow;
use std::sync::Arc;

use super::kernel::{Job, Unpacked};
use super::table::Table;
use crate::{Exec, Real, Result, Scale, error::ensure};

/// The properties of a metric that hold for any options. The Python package reads them.
#[cfg_attr(not(feature = "python"), expect(dead_code))]
pub(crate) struct About {
    /// Its name, then its aliases. One that starts with `_` is not offered to users.
    pub names: &'static [&'static str],
    /// The names of its options.
    pub options: &'static [&'static str],
    pub columns: Columns,
}

/// What a metric takes the columns of a table for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Columns {
    /// Rows are near if their values are.
    Quantities,
    /// They count from a true zero, so differences are relative to their size.
    Amounts,
    /// Only a row's direction counts.
    Directions,
    /// Only whether two values are equal counts.
    Levels,
    /// Only whether a value is zero counts.
    Flags,
    /// Quantities and levels with gaps, which the Python package encodes.
    Mixed,
    /// Each column has a fixed role, so none can be scaled or left out.
    Fixed,
}

/// What holds for the values of tiles, as a function of prepared rows. Shortcuts depend on it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Geometry {
    /// The straight-line distance.
    Euclidean,
    /// Its square.
    Squared,
    /// The sum of absolute differences.
    Manhattan,
    /// Another distance that obeys the triangle inequality.
    Metric,
    /// No more than symmetry.
    Other,
}

/// What the values of tiles must be multiplied by.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Unit {
    /// This power of the coordinates' unit. Extreme coordinates are rescaled.
    Power(i32),
    /// A constant.
    Fixed(Scale),
}

/// Rows in the form that a formula reads.
pub(crate) struct Prepared<'a, T: Real> {
    pub values: Cow<'a, [T]>,
    pub n_features: usize,
    /// In rising order, the rows that are near to too many others to stand for a cluster.
    pub unfit_centers: Vec<usize>,
}

impl<'a, T: Real> Prepared<'a, T> {
    /// The rows of `table` as they are.
    pub fn unchanged(table: Table<'a, T>) -> Self {
        Self::new(table.matrix.values, table.matrix.n_columns)
    }

    pub fn new(values: impl Into<Cow<'a, [T]>>, n_features: usize) -> Self {
        Self { values: values.into(), n_features, unfit_centers: Vec::new() }
    }
}

/// A metric with its options set.
pub(crate) trait Formula<T: Real>: Send + Sync {
    /// Computes one tile from prepared rows.
    fn fill(&self, job: Job<T>, exec: &Exec);

    /// Computes the same values from one row to rows that are not even prepared, if it has a way to.
    #[cfg_attr(not(feature = "python"), allow(dead_code))]
    fn fill_unpacked(&self, _job: Unpacked<T>, _exec: &Exec) -> bool {
        false
    }

    fn geometry(&self) -> Geometry;

    /// Whether it is the straight-line distance or its square, in whatever form it holds rows.
    fn is_straight(&self) -> bool {
        matches!(self.geometry(), Geometry::Euclidean | Geometry::Squared)
    }

    /// Whether rows are only brought to length one, as the centres of k-means then are.
    fn is_spherical(&self) -> bool {
        false
    }

    fn unit(&self) -> Unit {
        Unit::Fixed(Scale(0))
    }

    /// Checks and converts rows, each without regard to the others.
    fn prepare<'a>(&self, table: Table<'a, T>, exec: &Exec) -> Result<Prepared<'a, T>> {
        // Finding the coordinates' unit takes a pass, which finds NaN and infinity too.
        if !matches!(self.unit(), Unit::Power(_)) {
            table.check_finite(exec)?;
        }
        Ok(Prepared::unchanged(table))
    }

    /// The work of one pair.
    fn cost(&self, n_features: usize) -> usize {
        n_features + 4
    }

    /// How many times the largest difference in any column a distance can be, if that is a lot.
    fn reach(&self, _n_features: usize) -> f64 {
        1.0
    }

    /// If the dissimilarity of these prepared `rows` is a sum of absolute differences, the factor
    /// of each column. Sums then come from sorted columns.
    fn column_factors(&self, n_features: usize, _rows: Rows<T>) -> Option<Vec<f64>> {
        // On one column every norm is the absolute difference.
        let on_a_line = n_features == 1 && self.unit() == Unit::Power(1);
        (self.geometry() == Geometry::Manhattan || on_a_line).then(|| vec![1.0; n_features])
    }

    /// If this is the straight-line distance between rows with stretched columns, their factors.
    fn stretches(&self) -> Option<&[f64]> {
        None
    }

    /// How many leading features a spatial tree can enclose in boxes: all of them, if the distance
    /// grows with the absolute difference in each and depends on nothing else.
    fn boxed_features(&self, n_features: usize) -> Option<usize> {
        let is_norm = matches!(self.unit(), Unit::Power(_)) || self.geometry() == Geometry::Squared;
        is_norm.then_some(n_features)
    }

    /// Computes lower bounds on the distances to boxes. The strips hold the gaps to the boxes in
    /// each of the boxed features, and the row is zero.
    fn fill_gaps(&self, job: Job<T>, exec: &Exec) {
        self.fill(job, exec);
    }

    /// A slower twin that is right for each pair at any magnitude, if this one needs a unit.
    fn at_any_magnitude(&self) -> Option<Shared<T>> {
        None
    }
}

pub(crate) type Rows<'a, 'rows, T> = &'a mut dyn Iterator<Item = &'rows [T]>;

pub(crate) type Shared<T> = Arc<dyn Formula<T>>;

/// The options of a metric, by name. A number is a list of one.
#[derive(Debug, Clone, Default)]
pub(crate) struct Options(pub Vec<(String, Vec<f64>)>);

impl Options {
    pub fn list(&self, name: &str) -> Option<&[f64]> {
        self.0.iter().find(|(given, _)| given == name).map(|(_, values)| &values[..])
    }

    /// One weight for each column, or `None` if they are not given.
    pub fn weights(&self, name: &str) -> Result<Option<&[f64]>> {
        let Some(weights) = self.list(name) else { return Ok(None) };
        let sound = weights.iter().all(|weight| (0.0..f64::INFINITY).contains(weight));
        ensure!(sound, "the weights {name} must be finite and not negative");
        ensure!(weights.iter().any(|&weight| weight > 0.0), "the weights {name} are all zero");
        Ok(Some(weights))
    }

    pub fn number(&self, name: &str, default: f64) -> Result<f64> {
        let Some(values) = self.list(name) else { return Ok(default) };
        ensure!(values.len() == 1, "{name} must be one number, got {}", values.len());
        Ok(values[0])
    }
}
