//! HDBSCAN (Campello, Moulavi and Sander 2013), with the meanings that scikit-learn gives its options.

mod condensed;

use self::condensed::{Cluster, Condensed};
use super::merges::merges;
use crate::options::setters;
use crate::reduce::spanning::{Edge, spanning_tree};
use crate::{Exec, IGNORED, Real, Result, Source, error::ensure, memory};

/// Which clusters of the condensed tree are returned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Selection {
    /// Those with the greatest total stability.
    ExcessOfMass,
    /// Its leaves, which are small and many.
    Leaves,
}

/// The options of HDBSCAN, which finds dense clusters of any shape and leaves the rest as noise.
///
/// ```
/// use clusterfit::{Exec, Hdbscan, IGNORED, Matrix, Metric, Points};
///
/// let exec = Exec::default();
/// let rows = Matrix::new(&[0.0, 1.0, 2.0, 20.0, 21.0, 22.0, 90.0], 1)?;
/// let fit = Hdbscan::new(3).fit(&Points::new(rows, Metric::Euclidean, &exec)?, &exec)?;
/// assert_eq!(fit.labels, [0, 0, 0, 1, 1, 1, IGNORED]);
/// # Ok::<(), clusterfit::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Hdbscan {
    /// The fewest rows in a cluster.
    pub min_cluster_size: usize,
    /// A row's core distance is the radius that holds so many rows, itself among them.
    pub min_samples: usize,
    /// Larger clusters are split, under [`Selection::ExcessOfMass`].
    pub max_cluster_size: usize,
    /// Which clusters are returned.
    pub selection: Selection,
    /// Clusters that split at a shorter distance than this stay together.
    pub epsilon: f64,
    /// Distances, but not core distances, are divided by this.
    pub alpha: f64,
    /// Whether all rows together may count as a cluster.
    pub allow_single_cluster: bool,
}

/// The clusters that [`Hdbscan`] found, numbered in the order of their first rows.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct HdbscanFit {
    /// The cluster of each row, or [`IGNORED`] for noise.
    pub labels: Vec<usize>,
    /// How firmly each row belongs to its cluster: 1 in its densest part, and 0 for noise.
    pub probabilities: Vec<f64>,
    /// For each cluster, the longest edge that holds it together.
    pub reaches: Vec<f64>,
}

impl Hdbscan {
    /// The default options, with `min_samples` equal to `min_cluster_size`.
    pub fn new(min_cluster_size: usize) -> Self {
        Self {
            min_cluster_size,
            min_samples: min_cluster_size,
            max_cluster_size: usize::MAX,
            selection: Selection::ExcessOfMass,
            epsilon: 0.0,
            alpha: 1.0,
            allow_single_cluster: false,
        }
    }

    setters! {
        min_samples: usize,
        max_cluster_size: usize,
        selection: Selection,
        epsilon: f64,
        alpha: f64,
        allow_single_cluster: bool,
    }

    /// Clusters any source, in memory that grows with the number of its objects.
    pub fn fit<T: Real>(&self, source: &dyn Source<T>, exec: &Exec) -> Result<HdbscanFit> {
        self.check()?;
        self.clusters_of(&self.tree(source, exec)?)
    }

    fn check(&self) -> Result<()> {
        let Self { min_cluster_size, epsilon, .. } = self;
        ensure!(*min_cluster_size >= 2, "min_cluster_size must be at least 2");
        ensure!(*epsilon >= 0.0, "epsilon must be at least 0, got {epsilon}");
        Ok(())
    }

    /// The spanning tree under mutual reachability, with lengths in the caller's unit.
    pub(crate) fn tree<T: Real>(&self, source: &dyn Source<T>, exec: &Exec) -> Result<Vec<Edge>> {
        let (Self { min_samples, alpha, .. }, count) = (*self, source.n_objects());
        ensure!(min_samples >= 1, "min_samples must be at least 1");
        ensure!(
            min_samples <= count,
            "min_samples is {min_samples}, but there are only {count} rows"
        );
        ensure!(alpha > 0.0 && alpha.is_finite(), "alpha must be positive and finite, got {alpha}");
        let mut tree = spanning_tree(source, min_samples - 1, &|_, core| core * alpha, exec)?;
        let unit = source.unit();
        tree.iter_mut().for_each(|edge| edge.length = unit.apply(edge.length / alpha));
        let is_finite = tree.last().is_none_or(|longest| longest.length.is_finite());
        ensure!(is_finite, "the distances are too large for a float; rescale the data");
        Ok(tree)
    }

    pub(crate) fn clusters_of(&self, tree: &[Edge]) -> Result<HdbscanFit> {
        self.check()?;
        let Condensed { clusters, exits } = Condensed::new(&merges(tree)?, self.min_cluster_size)?;
        let mut chosen = match self.selection {
            Selection::ExcessOfMass => self.most_stable(&clusters)?,
            Selection::Leaves => memory::collect(clusters.iter().map(|cluster| cluster.is_leaf))?,
        };
        chosen[0] &= self.allow_single_cluster && clusters[0].size >= self.min_cluster_size;
        let owners = owners_of(&clusters, &self.widened(&clusters, &chosen)?)?;

        let count = exits.len();
        let (mut labels, mut probabilities) =
            (memory::filled(count, IGNORED)?, memory::zeroed(count)?);
        let (mut numbers, mut reaches) = (memory::filled(clusters.len(), IGNORED)?, Vec::new());
        // All rows together hold no noise, so of that cluster only the densest part counts.
        let root_reach = if self.epsilon > 0.0 { self.epsilon } else { clusters[0].death };
        for (row, (last, level)) in exits.into_iter().enumerate() {
            let owner = owners[last];
            if owner == IGNORED || owner == 0 && level > root_reach {
                continue;
            }
            let Cluster { death, reach, .. } = clusters[owner];
            if numbers[owner] == IGNORED {
                numbers[owner] = reaches.len();
                memory::push(&mut reaches, if owner == 0 { reach.min(root_reach) } else { reach })?;
            }
            labels[row] = numbers[owner];
            probabilities[row] = if level <= death { 1.0 } else { death / level };
        }
        Ok(HdbscanFit { labels, probabilities, reaches })
    }

    /// For each cluster, whether it is at least as stable as the best choice among its descendants.
    fn most_stable(&self, clusters: &[Cluster]) -> Result<Vec<bool>> {
        let mut chosen = memory::zeroed(clusters.len())?;
        let mut below = memory::zeroed::<f64>(clusters.len())?;
        for (number, cluster) in clusters.iter().enumerate().rev() {
            chosen[number] =
                cluster.stability >= below[number] && cluster.size <= self.max_cluster_size;
            below[cluster.parent] += if chosen[number] { cluster.stability } else { below[number] };
        }
        Ok(chosen)
    }

    /// Replaces each chosen cluster that is born below `epsilon` by its first ancestor that is not.
    fn widened(&self, clusters: &[Cluster], chosen: &[bool]) -> Result<Vec<bool>> {
        let (owners, mut widened) = (owners_of(clusters, chosen)?, memory::zeroed(clusters.len())?);
        let mut ancestors = memory::collect(0..clusters.len())?;
        for (number, &Cluster { parent, birth, .. }) in clusters.iter().enumerate() {
            if birth < self.epsilon && (parent > 0 || self.allow_single_cluster) {
                ancestors[number] = ancestors[parent];
            }
            widened[ancestors[number]] |= owners[number] == number;
        }
        Ok(widened)
    }
}

/// For each cluster, the highest chosen one among it and its ancestors, or [`IGNORED`].
fn owners_of(clusters: &[Cluster], chosen: &[bool]) -> Result<Vec<usize>> {
    let mut owners = memory::filled(clusters.len(), IGNORED)?;
    for (number, cluster) in clusters.iter().enumerate() {
        let inherited = owners[cluster.parent];
        owners[number] = if inherited == IGNORED && chosen[number] { number } else { inherited };
    }
    Ok(owners)
}
