//! A caller's function of two objects, as a source. It is called when a tile needs the pair.

use std::ops::Range;
use std::sync::OnceLock;

use super::interface::{Panel, Source};
use crate::real::padded;
use crate::{Error, Exec, Objects, Result, Scale, error::ensure, memory};

/// The magnitudes are not known beforehand. In this unit, sums of even the largest stay finite.
const UNIT: Scale = Scale(64);
/// The work of a distance in Rust, taken to be some 30 ns. It only decides when threads are used.
const COST: usize = 1000;

/// Runs `job` on `objects` under your own `distance`.
///
/// The distance must be symmetric, finite and not negative. It is called from several threads, only
/// for the pairs that are needed, and never for an object with itself. No answer is remembered, so
/// for a slow function fill a [`Stored`](crate::Stored) matrix once with
/// [`pairwise_distances`](crate::pairwise_distances).
///
/// The source exists only inside `job`, so that a bad distance always ends as an error.
///
/// ```
/// use clusterfit::{Exec, KMedoids, with_distance};
///
/// let words = ["a", "an", "the", "clustering", "silhouettes"];
/// let distance = |first: &&str, second: &&str| first.len().abs_diff(second.len()) as f64;
/// let fit = with_distance(&words, distance, |source| KMedoids::new(2).fit(source, &Exec::default()))?;
/// assert_eq!(fit.labels, [0, 0, 0, 1, 1]);
/// assert_eq!(fit.predict_with(|medoid| distance(&"dissimilar", &words[medoid]))?, 1);
/// # Ok::<(), clusterfit::Error>(())
/// ```
pub fn with_distance<O: Sync, R>(
    objects: &[O],
    distance: impl Fn(&O, &O) -> f64 + Sync,
    job: impl FnOnce(&dyn Source<f64>) -> Result<R>,
) -> Result<R> {
    ensure!(!objects.is_empty(), "there are no objects");
    let fault = OnceLock::new();
    let between = |low: usize, high: usize, _: &Exec| {
        // After a fault, the job only has to end.
        let found =
            if fault.get().is_some() { 0.0 } else { distance(&objects[low], &objects[high]) };
        if is_distance(found) {
            return found;
        }
        fault.get_or_init(|| bad_distance(found, low, high));
        0.0
    };
    let outcome = job(&Pairs { count: objects.len(), n_columns: None, cost: COST, between });
    fault.into_inner().map_or(outcome, Err)
}

pub(crate) fn is_distance(value: f64) -> bool {
    value.is_finite() && value >= 0.0
}

pub(crate) fn bad_distance(value: f64, low: usize, high: usize) -> Error {
    Error::Invalid(format!(
        "the metric gave {value:?} for the rows {low} and {high}; a distance must be finite and not negative"
    ))
}

/// Objects that are known only through the distances between them.
pub(crate) struct Pairs<F> {
    pub count: usize,
    /// Those of the objects, if they are rows.
    pub n_columns: Option<usize>,
    /// The work of one call.
    pub cost: usize,
    /// Takes the numbers of two different objects, the lower first, and gives a valid distance.
    pub between: F,
}

impl<F: Fn(usize, usize, &Exec) -> f64 + Sync> Source<f64> for Pairs<F> {
    fn n_objects(&self) -> usize {
        self.count
    }

    fn panel(&self, objects: Objects, _: &Exec) -> Result<Box<dyn Panel<f64> + '_>> {
        Ok(Box::new(Columns { pairs: self, objects: memory::collect(objects.iter())? }))
    }

    fn unit(&self) -> Scale {
        UNIT
    }

    fn cost(&self) -> usize {
        self.cost
    }

    fn n_columns(&self) -> Option<usize> {
        self.n_columns
    }

    fn computes_pairs(&self) -> bool {
        true
    }
}

struct Columns<'a, F> {
    pairs: &'a Pairs<F>,
    objects: Vec<usize>,
}

impl<F: Fn(usize, usize, &Exec) -> f64 + Sync> Panel<f64> for Columns<'_, F> {
    fn cost(&self) -> usize {
        self.pairs.cost
    }

    fn fill(&self, rows: Objects, columns: Range<usize>, tile: &mut [f64], exec: &Exec) {
        tile.fill(0.0);
        for (row, line) in rows.iter().zip(tile.chunks_exact_mut(padded(columns.len()))) {
            for (slot, &column) in line.iter_mut().zip(&self.objects[columns.clone()]) {
                if row != column {
                    let distance = (self.pairs.between)(row.min(column), row.max(column), exec);
                    *slot = UNIT.inverse().apply(distance.abs());
                }
            }
        }
    }
}
