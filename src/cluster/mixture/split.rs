//! One more cluster, with no random start: the best cut of a cluster, and then k-means.

use super::candidate::renumber;
use super::columns::{Cluster, Columns};
use crate::{Error, Exec, KMeans, KMeansInit, Matrix, Metric, Points, Result, memory};

/// The places at which a cluster may be cut along a direction.
const PLACES: usize = 32;
/// k-means only starts a mixture, so it need not settle to the last row.
const TOLERANCE: f64 = 1e-4;

/// Rows whose position along `direction`, from their cluster's mean, is above `threshold`.
struct Cut {
    /// By how much the sum of squares falls.
    gain: f64,
    direction: Vec<f64>,
    threshold: f64,
}

/// `labels` with one more cluster, of at least `least_size` rows when it is cut off, after up to
/// `steps` steps of k-means. The cut is across one of `directions` or the cluster's principal
/// axis. None if no cluster can be cut.
pub(super) fn split(
    table: &Columns,
    labels: &[usize],
    directions: &[Vec<f64>],
    least_size: usize,
    steps: usize,
    exec: &Exec,
) -> Result<Option<Vec<usize>>> {
    let clusters = table.clusters(labels, exec)?;
    let mut best: Option<(usize, Cut)> = None;
    for (number, cluster) in clusters.iter().enumerate() {
        for direction in directions.iter().chain([&cluster.scatter.principal_axis()]) {
            let cut = best_cut(cluster, direction, least_size, exec)?;
            if cut.gain > best.as_ref().map_or(0.0, |(_, best)| best.gain) {
                best = Some((number, cut));
            }
        }
    }
    let Some((number, cut)) = best else { return Ok(None) };
    let (cluster, mut labels) = (&clusters[number], memory::collect(labels.iter().copied())?);
    for (&row, position) in
        cluster.rows.iter().zip(cluster.centered.along(&cut.direction, 0.0, exec)?)
    {
        if position > cut.threshold {
            labels[row] = clusters.len();
        }
    }
    renumber(&mut labels, clusters.len() + 1);
    match k_means(table, &labels, steps, exec) {
        Err(Error::TooFewDistinct(_)) => Ok(None),
        other => other.map(Some),
    }
}

fn best_cut(cluster: &Cluster, direction: &[f64], least_size: usize, exec: &Exec) -> Result<Cut> {
    let positions = cluster.centered.along(direction, 0.0, exec)?;
    let (low, high) = positions.iter().fold((0.0, 0.0), |(low, high), &position| {
        (crate::real::lesser(low, position), crate::real::greater(high, position))
    });
    let (per_unit, count) = (PLACES as f64 / (high - low), positions.len());
    let mut bins = [(0, 0.0); PLACES];
    for position in positions {
        let bin = &mut bins[(((position - low) * per_unit) as usize).min(PLACES - 1)];
        *bin = (bin.0 + 1, bin.1 + position);
    }
    let mut best = Cut { gain: 0.0, direction: direction.into(), threshold: 0.0 };
    let (mut below, mut sum) = (0, 0.0);
    for (place, bin) in bins.into_iter().enumerate() {
        (below, sum) = (below + bin.0, sum + bin.1);
        let gain = sum * sum * count as f64 / (below as f64 * (count - below) as f64);
        if below.min(count - below) >= least_size.max(1) && gain > best.gain {
            (best.gain, best.threshold) = (gain, low + (place + 1) as f64 / per_unit);
        }
    }
    Ok(best)
}

fn k_means(table: &Columns, labels: &[usize], steps: usize, exec: &Exec) -> Result<Vec<usize>> {
    let clusters = table.clusters(labels, exec)?;
    let centers =
        memory::collect(clusters.iter().flat_map(|cluster| cluster.mean.iter().copied()))?;
    let rows = table.row_major()?;
    let points = Points::new(Matrix::new(&rows, table.n_columns)?, Metric::Euclidean, exec)?;
    let init = KMeansInit::Centers(Matrix::new(&centers, table.n_columns)?);
    let options =
        KMeans { init, max_iter: steps, tolerance: Some(TOLERANCE), ..KMeans::new(clusters.len()) };
    let mut labels = options.fit(&points, exec)?.labels;
    renumber(&mut labels, clusters.len());
    Ok(labels)
}
