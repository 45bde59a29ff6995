//! Sums over the members of clusters, for rows that come a block at a time.

use std::ops::Range;

use fearless_simd::dispatch;

use super::fitted::FittedCenters;
use super::row::{accumulate, squared_deviation};
use crate::exec::SCALAR;
use crate::matrix::blocks;
use crate::{Exec, IGNORED, Matrix, Objects, Points, Real, Result, Scale, Source, memory};

/// The values that are labelled and then summed while they are in the L2 cache.
const VALUES_AT_ONCE: usize = 1 << 16;
/// Fewer rows would leave lanes of the search for the nearest centre empty.
const FEWEST_ROWS_AT_ONCE: usize = 256;
const MOST_TASKS: usize = 64;
/// The multiplier of the checksum. It is odd, so no label is ever shifted out.
const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;

/// Weighted sums of each row's deviation from the anchor of its cluster. An anchor near the mean
/// keeps the digits of data far from the origin.
pub(crate) struct Summary {
    /// The rows that have weight.
    pub counts: Vec<usize>,
    pub masses: Vec<f64>,
    /// Clusters by features.
    pub deviations: Vec<f64>,
    /// Of the squared lengths of the deviations.
    pub squares: Vec<f64>,
    /// Of their lengths. Only [`Summary::of_labels`] sums those.
    pub lengths: Vec<f64>,
    /// Tells whether two passes gave the rows the same labels, without keeping them.
    pub checksum: u64,
}

impl Summary {
    /// Of the clusters that `labels` gives. `anchors` are in the unit of the points.
    pub fn of_labels<T: Real>(
        points: &Points<T>,
        labels: &[usize],
        weights: Option<&[f64]>,
        anchors: &[f64],
        exec: &Exec,
    ) -> Result<Self> {
        let shape = (anchors.len() / points.n_features, points.n_features);
        let work = labels.len() * (points.n_features + 4) * SCALAR;
        Self::in_tasks(shape, labels.len(), work, exec, |summary, rows| {
            let (labels, weights) = (&labels[rows.clone()], weights.map(|all| &all[rows.clone()]));
            summary.add::<T, true>(points, rows.start, labels, weights, anchors, exec)
        })
    }

    /// Of the rows that are nearest to each centre, from one reading of them.
    pub fn of_nearest<T: Real>(
        fitted: &FittedCenters<T>,
        matrix: Matrix<T>,
        weights: Option<&[f64]>,
        exec: &Exec,
    ) -> Result<Self> {
        let (centers, n_columns) = (&fitted.centers, matrix.n_columns);
        let anchors = &memory::collect(centers.tables[0].iter().map(|value| value.wide()))?;
        let shape = (centers.n_objects(), centers.n_features);
        let work = matrix.values.len().saturating_mul(shape.0 + SCALAR);
        let height = (VALUES_AT_ONCE / n_columns).max(FEWEST_ROWS_AT_ONCE).next_power_of_two();
        let found = Self::in_tasks(shape, matrix.n_rows(), work, exec, |summary, rows| {
            blocks(rows, height).try_for_each(|rows| {
                let values = &matrix.values[rows.start * n_columns..rows.end * n_columns];
                let points = &centers.alike(Matrix { values, n_columns }, exec)?;
                let labels = fitted.nearest(points, Objects::all(rows.len()), exec)?;
                let weights = weights.map(|all| &all[rows]);
                summary.add::<T, false>(points, 0, &labels, weights, anchors, exec)
            })
        });
        if found.is_err() {
            // A faulty row must be the first one, and have its number in the whole block.
            exec.check()?;
            centers.alike(matrix, exec)?;
        }
        found
    }

    /// The same for coordinates that are multiplied by `unit`.
    pub fn scaled(mut self, unit: Scale) -> Self {
        for value in self.deviations.iter_mut().chain(&mut self.lengths) {
            *value = unit.apply(*value);
        }
        self.squares.iter_mut().for_each(|value| *value = unit.apply(unit.apply(*value)));
        self
    }

    /// The tasks depend on the sizes alone and merge in order, whatever the number of threads.
    fn in_tasks(
        (n_clusters, n_features): (usize, usize),
        n_rows: usize,
        work: usize,
        exec: &Exec,
        visit: impl Fn(&mut Self, Range<usize>) -> Result<()> + Sync,
    ) -> Result<Self> {
        // Each task has sums of its own, which its rows should far outweigh.
        let height = n_rows.div_ceil(MOST_TASKS).max(32 * n_clusters).next_multiple_of(1024);
        let parts = exec.map(work, blocks(0..n_rows, height), |rows| {
            let mut summary = Self::empty(n_clusters, n_features)?;
            visit(&mut summary, rows).map(|()| summary)
        })?;
        Ok(parts.into_iter().fold(Self::empty(n_clusters, n_features)?, Self::merge))
    }

    fn empty(n_clusters: usize, n_features: usize) -> Result<Self> {
        Ok(Self {
            counts: memory::zeroed(n_clusters)?,
            masses: memory::zeroed(n_clusters)?,
            deviations: memory::zeroed(n_clusters * n_features)?,
            squares: memory::zeroed(n_clusters)?,
            lengths: memory::zeroed(n_clusters)?,
            checksum: 0,
        })
    }

    /// Adds the points from `first` on, as many as there are `labels`.
    fn add<T: Real, const LENGTHS: bool>(
        &mut self,
        points: &Points<T>,
        first: usize,
        labels: &[usize],
        weights: Option<&[f64]>,
        anchors: &[f64],
        exec: &Exec,
    ) -> Result<()> {
        let n_features = points.n_features;
        let no_offset = &memory::zeroed::<f64>(n_features)?[..];
        let rows = points.tables[0][first * n_features..].chunks_exact(n_features);
        let count = self.masses.len();
        let (counts, masses) = (&mut self.counts[..count], &mut self.masses[..count]);
        let (squares, lengths) = (&mut self.squares[..count], &mut self.lengths[..count]);
        let (deviations, start) = (&mut self.deviations[..], self.checksum);
        self.checksum = dispatch!(exec.level, simd => {
            let mut checksum = start;
            for (row, (point, &label)) in rows.zip(labels).enumerate() {
                let weight = weights.map_or(1.0, |weights| weights[row]);
                if label == IGNORED || weight == 0.0 {
                    continue;
                }
                let anchor = &anchors[label * n_features..][..n_features];
                let square = squared_deviation(simd, point, anchor, no_offset);
                accumulate(simd, &mut deviations[label * n_features..], anchor, point, weight);
                counts[label] += 1;
                masses[label] += weight;
                squares[label] += weight * square;
                if LENGTHS {
                    lengths[label] += weight * square.sqrt();
                }
                checksum = mixed(checksum, label as u64);
            }
            checksum
        });
        Ok(())
    }

    fn merge(mut self, other: Self) -> Self {
        let pairs = [
            (&mut self.masses, other.masses),
            (&mut self.deviations, other.deviations),
            (&mut self.squares, other.squares),
            (&mut self.lengths, other.lengths),
        ];
        for (sums, more) in pairs {
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        }
        self.counts.iter_mut().zip(other.counts).for_each(|(count, more)| *count += more);
        self.checksum = mixed(self.checksum, other.checksum);
        self
    }
}

#[inline(always)]
fn mixed(checksum: u64, value: u64) -> u64 {
    (checksum.rotate_left(5) ^ value).wrapping_mul(MIXER)
}
