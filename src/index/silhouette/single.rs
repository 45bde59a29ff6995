//! The silhouettes of one partition.

use super::neighbors::{Clusters, Findings};
use super::route;
use super::values::Scorer;
use crate::options::setters;
use crate::reduce::sums::ClusterSums;
use crate::source::for_sums;
use crate::weights::Weights;
use crate::{Exec, Matrix, Objects, Partition, Real, Result, Source, Stored, memory};

/// The options of a silhouette computation.
///
/// ```
/// use clusterfit::{Exec, Matrix, Metric, Partition, Points, Silhouette};
///
/// let exec = Exec::default();
/// let points = Points::new(Matrix::new(&[0.0, 1.0, 4.0], 1)?, Metric::Euclidean, &exec)?;
/// let found = Silhouette::default().compute(&points, &Partition::new(&[0, 0, 1], None)?, &exec)?;
/// assert_eq!(found.values, [3.0 / 4.0, 2.0 / 3.0, 0.0]);
/// # Ok::<(), clusterfit::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Silhouette<'a> {
    /// Whether a row counts in the mean distance to its own cluster.
    pub include_self: bool,
    /// How much each row counts; a whole number acts as that many copies.
    pub weights: Option<&'a [f64]>,
    /// The rows to score, against all rows. By default, all.
    pub rows: Option<&'a [usize]>,
}

/// The silhouettes of the rows that were scored. An ignored row has NaN, and [`IGNORED`](crate::IGNORED) as neighbor.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Silhouettes {
    /// (b - a) / max(a, b), and 0 for a row alone in its cluster.
    pub values: Vec<f64>,
    /// a: the mean distance to the row's own cluster.
    pub within: Vec<f64>,
    /// b: the least mean distance to another cluster.
    pub nearest: Vec<f64>,
    /// That other cluster.
    pub neighbor: Vec<usize>,
    /// The weighted mean of the values of each cluster.
    pub cluster_scores: Vec<f64>,
    /// The weighted mean of all values.
    pub score: f64,
}

impl<'a> Silhouette<'a> {
    setters! {
        include_self: bool,
        weights: &'a [f64],
        rows: &'a [usize],
    }

    /// Takes at most n² distances. Squared Euclidean, cosine and correlation take O(nk), and
    /// Manhattan O(n (k + log n)) a column.
    pub fn compute<T: Real>(
        &self,
        source: &dyn Source<T>,
        partition: &Partition,
        exec: &Exec,
    ) -> Result<Silhouettes> {
        let weights = self.checked_weights(source.n_objects(), partition)?;
        self.finish(source, partition, &weights, None, exec)
    }

    /// The same for a square matrix of dissimilarities, which is checked as [`Stored::square`]
    /// would, in the same reading.
    pub fn compute_from_matrix<T: Real>(
        &self,
        matrix: Matrix<T>,
        partition: &Partition,
        exec: &Exec,
    ) -> Result<Silhouettes> {
        let weights = self.checked_weights(matrix.n_rows(), partition)?;
        let (stored, sums) = Stored::square_with_sums(matrix, partition, &weights, exec)?;
        self.finish(&stored, partition, &weights, sums, exec)
    }

    fn checked_weights(&self, n_rows: usize, partition: &Partition) -> Result<Weights> {
        partition.check_length(n_rows)?;
        Weights::new(self.weights, n_rows)
    }

    fn finish<T: Real>(
        &self,
        source: &dyn Source<T>,
        partition: &Partition,
        weights: &Weights,
        sums: Option<Vec<f64>>,
        exec: &Exec,
    ) -> Result<Silhouettes> {
        let n_rows = source.n_objects();
        let queries = self.rows.map_or(Objects::all(n_rows), Objects::List).within(n_rows)?;
        weights.check_for_index(partition)?;
        let (clusters, count) = (Clusters::new(partition, weights)?, queries.len());
        let scorer = Scorer::new(&clusters, self.include_self, source.unit())?;
        let (mut findings, mut values) = (Findings::new(count)?, memory::zeroed(count)?);
        let found = &mut findings.of(&clusters, queries);
        // No route takes less than a few dozen distances a row.
        exec.enter(count * source.cost() * 64, || {
            match sums {
                Some(sums) => {
                    route::by_sums(&ClusterSums::given(source, weights, sums), found, exec)?
                }
                None => for_sums(source, count, exec, |source| route::find(source, found, exec))?,
            }
            scorer.score_all(found, &mut values, exec)
        })?;
        let (cluster_scores, score) = scorer.means(queries, &values)?;
        let Findings { own: within, nearest, neighbor } = findings;
        Ok(Silhouettes { values, within, nearest, neighbor, cluster_scores, score })
    }
}
