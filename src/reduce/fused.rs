//! Sums to clusters, taken while a matrix is being checked.
//!
//! Reading a large matrix takes longer than anything that is done with it, so for a single
//! silhouette, doing both in one reading halves the time.

use std::ops::Range;

use fearless_simd::dispatch;

use crate::matrix::blocks;
use crate::reduce::add::add_scaled;
use crate::source::stored::check::{Part, SIDE, read_squares};
use crate::weights::Weights;
use crate::{Exec, IGNORED, Matrix, Partition, Real, Result, Scale, Source, Stored, memory};

/// The objects are cut into at least so many groups. Each pair of groups is a task, which makes 66.
const GROUPS: usize = 11;
/// Each task has sums of its own, and with more clusters these would outweigh a second reading.
const MOST_CLUSTERS: usize = 64;
/// A smaller matrix is still in the processor's caches when it is read again.
const LEAST_ROWS: usize = 1024;

impl<'a, T: Real> Stored<'a, T> {
    /// Like [`Self::square`]. Where it pays, also the sums from all objects to each cluster in turn.
    pub(crate) fn square_with_sums(
        matrix: Matrix<'a, T>,
        partition: &Partition,
        weights: &Weights,
        exec: &Exec,
    ) -> Result<(Self, Option<Vec<f64>>)> {
        let (count, n_clusters) = (matrix.n_rows(), partition.n_clusters());
        if count < LEAST_ROWS || n_clusters > MOST_CLUSTERS || matrix.n_columns != count {
            return Ok((Self::square(matrix, exec)?, None));
        }
        let unchecked = Self::derived(matrix.values, count);
        let groups = blocks(0..count, (count / GROUPS / SIDE).max(1) * SIDE);
        let mut parts = Vec::new();
        for rows in groups {
            let later = blocks(rows.start..count, rows.len());
            parts.extend(later.map(|columns| Part { rows: rows.clone(), columns }));
        }
        let empty = |part: &Part| {
            let n_rows = if part.rows == part.columns { 0 } else { part.rows.len() };
            let rows = Sums::new(part.rows.start..part.rows.start + n_rows, n_clusters)?;
            Ok([Sums::new(part.columns.clone(), n_clusters)?, rows])
        };
        let found = read_squares(&unchecked, &parts, exec, empty, |sides, rows, columns| {
            let sums = &mut sides[usize::from(!sides[0].objects.contains(&columns.start))];
            dispatch!(exec.level, _ => {
                for row in rows.filter(|&row| partition.labels[row] != IGNORED) {
                    let entries = &matrix.values[row * count..][columns.clone()];
                    let start = partition.labels[row] * sums.objects.len() + columns.start - sums.objects.start;
                    add_scaled(&mut sums.values[start..], weights.get(row), entries);
                }
            });
        });
        // After a fault, the ordinary check runs, so that every function names the same one.
        let Ok(found) = found else { return Ok((Self::square(matrix, exec)?, None)) };
        let stored = unchecked.with_largest(found.largest);
        // The entries were summed as they are, with no rounding mended and no change of unit.
        if !found.plain || stored.unit() != Scale(0) {
            return Ok((stored, None));
        }
        let mut totals = memory::zeroed(n_clusters * count)?;
        let work = totals.len() * GROUPS * 8;
        exec.for_each(work, totals.chunks_mut(count).enumerate(), |(cluster, totals)| {
            for Sums { objects, values } in found.states.as_flattened() {
                let sums = &values[cluster * objects.len()..][..objects.len()];
                add_scaled(&mut totals[objects.clone()], 1.0, sums);
            }
            Ok(())
        })?;
        Ok((stored, Some(totals)))
    }
}

/// A task's sums from some objects to each cluster in turn.
struct Sums {
    objects: Range<usize>,
    values: Vec<f64>,
}

impl Sums {
    fn new(objects: Range<usize>, n_clusters: usize) -> Result<Self> {
        Ok(Self { values: memory::zeroed(n_clusters * objects.len())?, objects })
    }
}
