//! Checked sample weights.

use crate::memory::{self, Aligned};
use crate::partition::check_cluster_count;
use crate::real::{lesser, padded};
use crate::{IGNORED, Objects, Partition, Real, Result, Scale, error::ensure};

/// How much each row counts. A weight of 3 acts as three copies of the row.
pub(crate) struct Weights {
    /// Divided by `unit`, so that products with distances stay in range. `None` is all ones.
    values: Option<Vec<f64>>,
    pub unit: Scale,
}

impl Weights {
    pub const UNIFORM: Self = Self { values: None, unit: Scale(0) };

    pub fn new(weights: Option<&[f64]>, n_rows: usize) -> Result<Self> {
        let Some(weights) = weights else { return Ok(Self::UNIFORM) };
        ensure!(weights.len() == n_rows, "got {} sample weights for {n_rows} rows", weights.len());
        let mut values = memory::collect(weights.iter().copied())?;
        for (row, &weight) in values.iter().enumerate() {
            ensure!(
                weight.is_finite() && weight >= 0.0,
                "the sample weight of row {row} is {weight}; weights must be finite and not negative"
            );
        }
        let largest = values.iter().copied().fold(0.0, f64::max);
        ensure!(largest > 0.0, "all sample weights are zero");
        let unit = Scale::of(largest);
        // However small beside the largest, a row that has weight keeps some.
        for weight in values.iter_mut().filter(|weight| **weight > 0.0) {
            *weight = unit.inverse().apply(*weight).max(f64::MIN_POSITIVE);
        }
        Ok(Self { values: Some(values), unit })
    }

    /// The same, with no weight on the rows that are not `kept`. `None` if that changes nothing.
    pub fn only(&self, n_rows: usize, kept: impl Fn(usize) -> bool) -> Result<Option<Self>> {
        if (0..n_rows).all(&kept) {
            return Ok(None);
        }
        let values = (0..n_rows).map(|row| if kept(row) { self.get(row) } else { 0.0 });
        Ok(Some(Self { values: Some(memory::collect(values)?), unit: self.unit }))
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> f64 {
        self.values.as_ref().map_or(1.0, |values| values[row])
    }

    /// Those of some `rows`, by position.
    pub fn of(&self, rows: &[usize]) -> Result<Self> {
        let values =
            self.values.as_ref().map(|values| memory::collect(rows.iter().map(|&row| values[row])));
        Ok(Self { values: values.transpose()?, unit: self.unit })
    }

    pub fn are_uniform(&self) -> bool {
        self.values.is_none()
    }

    /// The weight of one copy of a row. A row with a weight below 1 is a single, lighter copy.
    #[inline(always)]
    pub fn one_copy(&self, row: usize) -> f64 {
        self.values
            .as_ref()
            .map_or(1.0, |values| lesser(values[row], self.unit.inverse().apply(1.0)))
    }

    /// Checks that an index is defined, counting a row as none for weight 0 and several above 1.
    pub fn check_for_index(&self, partition: &Partition) -> Result<()> {
        if self.are_uniform() {
            return check_cluster_count(partition.n_clusters(), partition.n_labelled());
        }
        let n_clusters = self.masses(partition)?.iter().filter(|&&mass| mass > 0.0).count();
        let copies = |row| {
            usize::from(self.get(row) > 0.0) + usize::from(self.get(row) > self.one_copy(row))
        };
        let labelled = (0..partition.labels.len()).filter(|&row| partition.labels[row] != IGNORED);
        check_cluster_count(n_clusters, labelled.map(copies).sum())
    }

    /// Whether products of weights and distances keep their digits in `T`.
    pub fn fit_in<T: Real>(&self) -> bool {
        let least = Scale(-T::MAX_EXPONENT / 3).apply(1.0);
        self.values.iter().flatten().all(|&weight| weight == 0.0 || weight >= least)
    }

    /// The weighted sum of one value for each row.
    pub fn total<T: Real>(&self, values: &[T]) -> f64 {
        // Independent sums, because one would wait for each addition.
        let mut totals = [0.0; 8];
        for (chunk, values) in values.chunks(8).enumerate() {
            for (lane, value) in values.iter().enumerate() {
                totals[lane] += self.get(8 * chunk + lane) * value.wide();
            }
        }
        totals.iter().sum()
    }

    /// The weight of all `n_rows`.
    pub fn mass(&self, n_rows: usize) -> f64 {
        self.values.as_ref().map_or(n_rows as f64, |values| Self::UNIFORM.total(values))
    }

    /// The weight of each cluster.
    pub fn masses(&self, partition: &Partition) -> Result<Vec<f64>> {
        let Some(values) = &self.values else {
            return memory::collect(partition.sizes.iter().map(|&size| size as f64));
        };
        let mut masses = memory::zeroed(partition.n_clusters())?;
        let rows = partition.labels.iter().zip(values).filter(|(label, _)| **label != IGNORED);
        rows.for_each(|(&label, weight)| masses[label] += weight);
        Ok(masses)
    }

    /// The weights of `objects` for vector code: zeros follow, up to a whole strip.
    pub fn lanes<T: Real>(&self, objects: Objects) -> Result<Aligned<T>> {
        let mut lanes = Aligned::zeroed(padded(objects.len()))?;
        for (lane, row) in lanes.iter_mut().zip(objects.iter()) {
            *lane = T::narrow(self.get(row));
        }
        Ok(lanes)
    }
}
