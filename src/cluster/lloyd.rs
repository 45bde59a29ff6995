//! Lloyd's iteration (Lloyd 1982, doi:10.1109/TIT.1982.1056489).
//!
//! Two shortcuts leave its result as it is. Means follow the few rows that change cluster rather
//! than being summed anew. And where distances are dear, a row is skipped while the centres have
//! moved less than the margin between its nearest two (Hamerly 2010, doi:10.1137/1.9781611972801.12).

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::KMeansFit;
use crate::distance::centroids::Centroids;
use crate::distance::nearest::{Nearest, as_index};
use crate::distance::tile::WIDTH;
use crate::distance::{Formula, Packed, PointPanel, padded};
use crate::exec::SCALAR;
use crate::matrix::blocks;
use crate::memory::{self, Aligned};
use crate::real::{Lanes, greater, load, vectors};
use crate::weights::Weights;
use crate::{Error, Exec, Objects, Points, Real, Result, Source};

const ROWS_PER_TASK: usize = 8 * WIDTH;
/// Margins pay for themselves from this many steps a row.
const BOUNDED_COST: usize = 400;

/// A row that changed cluster, and the cluster that it left.
type Move = (usize, usize);

pub(super) struct Lloyd<'a, T: Real> {
    points: &'a Points<'a, T>,
    packed: &'a Packed<T>,
    weights: &'a Weights,
    exec: &'a Exec<'a>,
    centers: Vec<T>,
    n_clusters: usize,
    labels: Vec<usize>,
    /// The labels again, as lanes to compare with.
    indices: Aligned<T>,
    /// For each row, a lower bound on how much nearer its centre is than any other.
    margins: Option<Vec<f64>>,
    /// For each cluster, how much the last update can have cut its members' margins.
    drifts: Vec<f64>,
}

impl<'a, T: Real> Lloyd<'a, T> {
    pub fn new(
        points: &'a Points<T>,
        packed: &'a Packed<T>,
        weights: &'a Weights,
        centers: Vec<T>,
        exec: &'a Exec,
    ) -> Result<Self> {
        let (count, n_clusters) = (points.n_objects(), centers.len() / points.recipe.n_features);
        let bounded = n_clusters >= 8 && n_clusters * points.cost() >= BOUNDED_COST;
        Ok(Self {
            points,
            packed,
            weights,
            exec,
            centers,
            n_clusters,
            labels: memory::filled(count, 0)?,
            indices: Aligned::filled(padded(count), T::ZERO)?,
            margins: bounded.then(|| memory::filled(count, 0.0)).transpose()?,
            drifts: memory::filled(n_clusters, 0.0)?,
        })
    }

    /// Iterates until the squared moves of the centres sum to `threshold` or less.
    pub fn run(mut self, max_iter: usize, threshold: f64) -> Result<KMeansFit<T>> {
        self.assign(false)?;
        let (mut centroids, mut sizes) = self.sum_anew()?;
        let (mut n_iter, mut converged, mut exact) = (0, false, true);
        while n_iter < max_iter && !converged {
            n_iter += 1;
            let shift = self.move_centers(&centroids);
            let moves = if shift > 0.0 { self.assign(true)? } else { Vec::new() };
            let n_moves = moves.iter().map(Vec::len).sum::<usize>();
            if n_moves == 0 && !exact {
                // Running sums carry rounding, so the last update is made again from fresh ones.
                n_iter -= 1;
            } else if n_moves == 0 || shift <= threshold {
                // As in scikit-learn, the iteration that finds nothing left to move counts.
                n_iter = max_iter.min(n_iter + usize::from(shift > threshold));
                converged = true;
                continue;
            }
            exact = n_moves == 0
                || n_moves > self.labels.len() / 8
                || !self.follow(&moves, &mut centroids, &mut sizes);
            if exact {
                (centroids, sizes) = self.sum_anew()?;
            }
        }
        let inertia = self.weights.total(&self.distances_to_centers()?);
        Ok(KMeansFit { labels: self.labels, centers: self.centers, inertia, n_iter, converged })
    }

    fn center(&self, cluster: usize) -> &[T] {
        &self.centers[cluster * self.points.recipe.n_features..][..self.points.recipe.n_features]
    }

    /// Gives every row its nearest centre, and returns the moves of each task if `record`.
    fn assign(&mut self, record: bool) -> Result<Vec<Vec<Move>>> {
        let centers = Points::derived(
            Cow::Borrowed(&self.centers),
            self.points.recipe.n_features,
            Formula::Squared,
        );
        let step = Step {
            points: self.points,
            packed: self.packed,
            centers,
            drifts: &self.drifts,
            record,
            exec: self.exec,
        };
        let mut margins = self.margins.as_mut().map(|margins| margins.chunks_mut(ROWS_PER_TASK));
        let work = self.labels.len() * self.n_clusters * self.points.cost();
        let tasks = self
            .labels
            .chunks_mut(ROWS_PER_TASK)
            .zip(self.indices.chunks_mut(ROWS_PER_TASK))
            .enumerate();
        let tasks = tasks.map(|(task, (labels, indices))| Rows {
            first: task * ROWS_PER_TASK,
            labels,
            indices,
            margins: margins.as_mut().and_then(Iterator::next),
            moves: Vec::new(),
        });
        self.exec.map(work, tasks, |rows| step.assign(rows))
    }

    /// Applies the moves to the sums. Returns `false` if that left a cluster empty.
    fn follow(&self, moves: &[Vec<Move>], centroids: &mut Centroids, sizes: &mut [usize]) -> bool {
        dispatch!(self.exec.level, _ => {
            for &(row, left) in moves.iter().flatten().filter(|&&(row, _)| self.weights.get(row) > 0.0) {
                let (point, weight, joined) = (self.points.row(row), self.weights.get(row), self.labels[row]);
                centroids.add(left, point, -weight);
                centroids.add(joined, point, weight);
                sizes[left] -= 1;
                sizes[joined] += 1;
            }
        });
        !sizes.contains(&0)
    }

    /// The sums of all clusters, and how many rows with weight each has, after filling empty ones.
    fn sum_anew(&mut self) -> Result<(Centroids, Vec<usize>)> {
        let mut sizes = memory::filled(self.n_clusters, 0)?;
        for (row, &label) in self.labels.iter().enumerate() {
            sizes[label] += usize::from(self.weights.get(row) > 0.0);
        }
        if sizes.contains(&0) {
            self.fill_empty_clusters(&mut sizes)?;
        }
        Ok((
            Centroids::new(self.points, &self.labels, self.n_clusters, self.weights, self.exec)?,
            sizes,
        ))
    }

    /// Gives each empty cluster the row farthest from its centre that its own cluster can spare.
    fn fill_empty_clusters(&mut self, sizes: &mut [usize]) -> Result<()> {
        let distances = self.distances_to_centers()?;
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
                (sizes[cluster], self.labels[row], self.indices[row]) =
                    (1, cluster, T::narrow(cluster as f64));
                self.margins.iter_mut().for_each(|margins| margins[row] = 0.0);
            }
        }
        Ok(())
    }

    /// Puts the centres on the means, and returns the sum of their squared moves.
    fn move_centers(&mut self, centroids: &Centroids) -> f64 {
        let (mut total, mut largest, mut runner_up) = (0.0, 0.0, 0.0);
        for (cluster, center) in
            self.centers.chunks_exact_mut(self.points.recipe.n_features).enumerate()
        {
            let mut square = 0.0;
            for (coordinate, mean) in center.iter_mut().zip(centroids.mean(cluster)) {
                let before = std::mem::replace(coordinate, mean.rounded());
                square += (coordinate.wide() - before.wide()).powi(2);
            }
            total += square;
            let drift = square.sqrt();
            (self.drifts[cluster], runner_up) = (drift, greater(runner_up, drift.min(largest)));
            largest = greater(largest, drift);
        }
        // A row's own centre may have moved away, and the fastest other one nearer.
        self.drifts
            .iter_mut()
            .for_each(|drift| *drift += if *drift == largest { runner_up } else { largest });
        total
    }

    fn distances_to_centers(&self) -> Result<Vec<f64>> {
        let mut distances = memory::filled(self.labels.len(), 0.0)?;
        let work = distances.len() * (self.points.cost() + SCALAR) * 8;
        self.exec.for_each(
            work,
            distances.chunks_mut(ROWS_PER_TASK).enumerate(),
            |(task, distances)| {
                for (row, distance) in (task * ROWS_PER_TASK..).zip(distances) {
                    let pairs = self.points.row(row).iter().zip(self.center(self.labels[row]));
                    *distance =
                        pairs.map(|(value, center)| (value.wide() - center.wide()).powi(2)).sum();
                }
                Ok(())
            },
        )?;
        Ok(distances)
    }
}

/// One task's share of the state.
struct Rows<'a, T> {
    first: usize,
    labels: &'a mut [usize],
    indices: &'a mut [T],
    margins: Option<&'a mut [f64]>,
    moves: Vec<Move>,
}

impl<T: Real> Rows<'_, T> {
    #[inline(always)]
    fn relabel(&mut self, position: usize, index: T, record: bool) {
        let left = std::mem::replace(&mut self.labels[position], as_index(index));
        self.indices[position] = index;
        if record {
            self.moves.push((self.first + position, left));
        }
    }
}

/// One assignment step.
struct Step<'a, T: Real> {
    points: &'a Points<'a, T>,
    packed: &'a Packed<T>,
    centers: Points<'a, T>,
    drifts: &'a [f64],
    record: bool,
    exec: &'a Exec<'a>,
}

impl<T: Real> Step<'_, T> {
    fn assign(&self, mut rows: Rows<T>) -> Result<Vec<Move>> {
        let Some(margins) = rows.margins.take() else { return self.assign_all(rows) };
        let mut doubtful = Vec::with_capacity(margins.len());
        for (row, (margin, &label)) in (rows.first..).zip(margins.iter_mut().zip(&*rows.labels)) {
            *margin -= self.drifts[label];
            if margin.is_nan() || *margin <= 0.0 {
                doubtful.push(row);
            }
        }
        // Packing the doubtful rows anew costs about as much as comparing them with 16 centres.
        let n_clusters = self.drifts.len();
        let sparse = doubtful.len() * (n_clusters + 16) < margins.len() * n_clusters;
        let all = Objects::Span(rows.first, rows.first + margins.len());
        let slack = T::EPSILON * (self.points.recipe.n_features + 64) as f64;
        for objects in if sparse { Objects::List(&doubtful) } else { all }.chunks(WIDTH) {
            let nearest = match objects {
                Objects::Span(start, end) => self.nearest(self.packed, start..end)?,
                Objects::List(_) => {
                    self.nearest(&self.points.pack(objects, self.exec)?, 0..objects.len())?
                }
            };
            for (lane, position) in objects.iter().map(|row| row - all.get(0)).enumerate() {
                let (first, second) =
                    (nearest.first.0[lane].wide().sqrt(), nearest.second.0[lane].wide().sqrt());
                // A distance that overflowed says only that the centre is far.
                margins[position] = if second.is_finite() {
                    second - first - slack * (second + first)
                } else {
                    0.0
                };
                if nearest.index.0[lane] != rows.indices[position] {
                    rows.relabel(position, nearest.index.0[lane], self.record);
                }
            }
        }
        Ok(rows.moves)
    }

    fn assign_all(&self, mut rows: Rows<T>) -> Result<Vec<Move>> {
        for block in blocks(0..rows.labels.len(), WIDTH) {
            let nearest =
                self.nearest(self.packed, rows.first + block.start..rows.first + block.end)?;
            dispatch!(self.exec.level, simd => self.relabel_changed(simd, &mut rows, block, &nearest.index.0));
        }
        Ok(rows.moves)
    }

    #[inline(always)]
    fn relabel_changed<S: Simd>(
        &self,
        simd: S,
        rows: &mut Rows<T>,
        block: Range<usize>,
        indices: &[T],
    ) {
        for lane in vectors::<T, S>(simd, block.len().next_multiple_of(Lanes::<T, S>::LEN)) {
            let mut changed = load(simd, indices, lane)
                .simd_ne(load(simd, rows.indices, block.start + lane))
                .to_bitmask();
            while changed != 0 {
                let lane = lane + changed.trailing_zeros() as usize;
                changed &= changed - 1;
                if lane < block.len() {
                    rows.relabel(block.start + lane, indices[lane], self.record);
                }
            }
        }
    }

    #[inline(always)]
    fn nearest(
        &self,
        packed: &Packed<T>,
        columns: Range<usize>,
    ) -> Result<Nearest<crate::distance::tile::Scratch<T, WIDTH>>> {
        Nearest::among(
            &PointPanel { rows: &self.centers, packed },
            Objects::all(self.drifts.len()),
            columns,
            self.exec,
        )
    }
}
