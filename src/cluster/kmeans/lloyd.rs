//! Lloyd's iteration (Lloyd 1982, doi:10.1109/TIT.1982.1056489), for any form of rows.
//!
//! Means follow the few rows that change cluster rather than being summed anew, which leaves the
//! result as it is.

use crate::cluster::prototypes::Prototypes;
use crate::weights::Weights;
use crate::{Error, Exec, Real, Result, SparseMatrix, memory};

/// The best run of k-means.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct KMeansFit<T: Real> {
    /// The nearest centre of each row.
    pub labels: Vec<usize>,
    /// The centres, row-major.
    pub centers: Vec<T>,
    /// The weighted sum of squared distances to the nearest centre.
    pub inertia: f64,
    /// The iterations that the run took.
    pub n_iter: usize,
    /// Whether it stopped before `max_iter` forced it to.
    pub converged: bool,
    /// It holds no rows, since the centres of wide sparse data are too large to copy in every fit.
    pub(super) comparison: Prototypes<T>,
}

impl<T: Real> KMeansFit<T> {
    /// The nearest centre of each row, under the metric of the fit.
    ///
    /// `rows` is a [`Matrix`](crate::Matrix), or after a sparse fit also a [`SparseMatrix`]. Each
    /// call prepares the centres, so pass many rows at a time.
    pub fn predict<'a>(
        &self,
        rows: impl Into<SparseMatrix<'a, T>>,
        exec: &Exec,
    ) -> Result<Vec<usize>> {
        self.comparison.with_means(&self.centers, exec)?.label(rows.into(), exec)
    }
}

/// A row that changed cluster, and the cluster that it left.
pub(super) type Move = (usize, usize);

/// When a run ends, if that is before no row moves.
#[derive(Clone, Copy)]
pub(super) struct Stop {
    pub max_iter: usize,
    /// Once the squared moves of the centres sum to this.
    pub threshold: f64,
    /// If given, the run has momentum, and ends once that has settled.
    pub settling: Option<Settling>,
}

#[derive(Clone, Copy)]
pub(super) struct Settling {
    /// The means have settled once their weighted squared steps are below this share of the loss.
    pub share: f64,
    /// Momentum can go round in a circle, so it ends after so many iterations in any case.
    pub most: usize,
    /// Plain iterations follow until the run has made so many, or is at its fixed point.
    pub least: usize,
}

/// The centres of a run and the sums of their members: all that depends on how rows are stored.
pub(super) trait Centers {
    type Value: Real;

    /// Gives every row its nearest centre. If `record`, returns the moves in the order of the rows.
    fn assign(&mut self, labels: &mut [usize], record: bool) -> Result<Vec<Vec<Move>>>;

    /// Notes the first labels, which need not be the nearest.
    fn start_from(&mut self, _labels: &[usize]) {}

    /// Notes that a row was put into a cluster that need not be its nearest.
    fn relabelled(&mut self, row: usize, cluster: usize);

    /// Sums the members of every cluster.
    fn sum_anew(&mut self, labels: &[usize]) -> Result<()>;

    /// Applies the moves that led to `labels` to the sums.
    fn follow(&mut self, moves: &[Vec<Move>], labels: &[usize]) -> Result<()>;

    /// Whether centres go beyond their means, if they can.
    fn set_momentum(&mut self, _on: bool) -> Result<()> {
        Ok(())
    }

    /// Under momentum, the weighted sum of the squared steps that the means are about to make.
    fn pace(&self) -> f64 {
        f64::INFINITY
    }

    /// Puts the centres on the means, and returns the sum of their squared moves.
    fn move_to_means(&mut self) -> Result<f64>;

    /// Each row's squared distance to the centre of its label.
    fn distances(&self, labels: &[usize]) -> Result<Vec<f64>>;

    /// The centres, row-major.
    fn into_values(self) -> Result<Vec<Self::Value>>;
}

pub(super) struct Lloyd<'a, C> {
    centers: C,
    weights: &'a Weights,
    n_clusters: usize,
    labels: Vec<usize>,
}

impl<'a, C: Centers> Lloyd<'a, C> {
    /// Without `labels`, each row starts at its nearest centre.
    pub fn new(
        mut centers: C,
        labels: Option<Vec<usize>>,
        (n_rows, n_clusters): (usize, usize),
        weights: &'a Weights,
    ) -> Result<Self> {
        let labels = if let Some(labels) = labels {
            centers.start_from(&labels);
            labels
        } else {
            let mut labels = memory::zeroed(n_rows)?;
            centers.assign(&mut labels, false)?;
            labels
        };
        Ok(Self { centers, weights, n_clusters, labels })
    }

    pub fn run(mut self, stop: Stop) -> Result<KMeansFit<C::Value>> {
        let Stop { max_iter, threshold, settling } = stop;
        let mut momentum = settling.filter(|settling| settling.most.min(max_iter) > 2);
        self.centers.set_momentum(momentum.is_some())?;
        // The iteration from which on the run may end, and its loss after the first.
        let mut may_end = settling.map_or(usize::MAX, |it| it.most.max(it.least));
        let mut first_loss = None;
        let mut sizes = self.sum_anew()?;
        let (mut n_iter, mut converged, mut exact) = (0, false, true);
        // The shift of an update that is being made again, which the repeat adds little to.
        let mut repeated = 0.0;
        loop {
            n_iter += 1;
            if let Some(Settling { share, most, least }) = momentum.filter(|_| n_iter > 1) {
                let loss = first_loss.map_or_else(|| self.loss(), Ok)?;
                first_loss = Some(loss);
                let has_settled = self.centers.pace() <= share * loss;
                may_end = if has_settled { least } else { may_end };
                if has_settled || n_iter >= most.min(max_iter) {
                    momentum = None;
                    self.centers.set_momentum(false)?;
                }
            }
            let shift = self.centers.move_to_means()?;
            // Seeding leaves out rows that have no weight.
            let must_assign = shift > 0.0 || n_iter == 1;
            let moves =
                if must_assign { self.centers.assign(&mut self.labels, true)? } else { Vec::new() };
            let shift = shift + std::mem::take(&mut repeated);
            let n_moves = moves.iter().map(Vec::len).sum::<usize>();
            if momentum.is_some() {
                // The centres are beyond their means, so the run cannot end here.
            } else if n_moves == 0 && !exact {
                // Running sums carry rounding, so the last update is made again from fresh ones.
                (n_iter, repeated) = (n_iter - 1, shift);
            } else if n_moves == 0 || (shift <= threshold && self.all_have_rows()?) {
                // As in scikit-learn, the iteration that finds nothing left to move counts.
                n_iter = max_iter.min(n_iter + usize::from(shift > threshold));
                converged = true;
            } else if n_iter >= may_end {
                converged = self.all_have_rows()?;
            }
            // Filling an empty cluster now would leave a row away from its nearest centre.
            if converged || n_iter == max_iter {
                break;
            }
            exact = n_moves == 0
                || n_moves > self.labels.len() / 4
                || !self.follow(&moves, &mut sizes)?;
            if exact {
                sizes = self.sum_anew()?;
            }
        }
        let inertia = self.loss()?;
        Ok(KMeansFit {
            labels: self.labels,
            centers: self.centers.into_values()?,
            inertia,
            n_iter,
            converged,
            comparison: Prototypes::Unknown,
        })
    }

    fn loss(&self) -> Result<f64> {
        Ok(self.weights.total(&self.centers.distances(&self.labels)?))
    }

    /// Applies the moves to the sums. Returns `false` if they leave a cluster empty.
    fn follow(&mut self, moves: &[Vec<Move>], sizes: &mut [usize]) -> Result<bool> {
        for &(row, left) in moves.iter().flatten().filter(|&&(row, _)| self.weights.get(row) > 0.0)
        {
            sizes[left] -= 1;
            sizes[self.labels[row]] += 1;
        }
        self.centers.follow(moves, &self.labels)?;
        Ok(!sizes.contains(&0))
    }

    fn all_have_rows(&self) -> Result<bool> {
        Ok(!last_members(&self.labels, self.n_clusters, self.weights)?.contains(&None))
    }

    /// How many rows with weight each cluster has.
    fn sizes(&self) -> Result<Vec<usize>> {
        let mut sizes = memory::zeroed(self.n_clusters)?;
        for (row, &label) in self.labels.iter().enumerate() {
            sizes[label] += usize::from(self.weights.get(row) > 0.0);
        }
        Ok(sizes)
    }

    /// Sums all clusters after filling empty ones, and returns their sizes.
    fn sum_anew(&mut self) -> Result<Vec<usize>> {
        let mut sizes = self.sizes()?;
        if sizes.contains(&0) {
            self.fill_empty_clusters(&mut sizes)?;
        }
        self.centers.sum_anew(&self.labels)?;
        Ok(sizes)
    }

    /// Gives each empty cluster the row farthest from its centre that its own cluster can spare.
    fn fill_empty_clusters(&mut self, sizes: &mut [usize]) -> Result<()> {
        let distances = self.centers.distances(&self.labels)?;
        let movable = |&row: &usize| distances[row] > 0.0 && self.weights.get(row) > 0.0;
        let mut rows = memory::collect((0..distances.len()).filter(movable))?;
        rows.sort_unstable_by(|&first, &second| {
            distances[second].total_cmp(&distances[first]).then(first.cmp(&second))
        });
        let mut rows = rows.into_iter();
        for cluster in 0..self.n_clusters {
            if sizes[cluster] == 0 {
                let row = rows
                    .find(|&row| sizes[self.labels[row]] > 1)
                    .ok_or(Error::TooFewDistinct(self.n_clusters))?;
                sizes[self.labels[row]] -= 1;
                (sizes[cluster], self.labels[row]) = (1, cluster);
                self.centers.relabelled(row, cluster);
            }
        }
        Ok(())
    }
}

/// The last row with weight of each cluster. Mostly a few rows hold them all.
pub(super) fn last_members(
    labels: &[usize],
    n_clusters: usize,
    weights: &Weights,
) -> Result<Vec<Option<usize>>> {
    let mut members = memory::filled(n_clusters, None)?;
    let rows = (0..labels.len()).rev().filter(|&row| weights.get(row) > 0.0);
    let mut n_missing = n_clusters;
    for row in rows {
        if members[labels[row]].is_none() {
            (members[labels[row]], n_missing) = (Some(row), n_missing - 1);
            if n_missing == 0 {
                break;
            }
        }
    }
    Ok(members)
}
