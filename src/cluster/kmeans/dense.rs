//! The centres of dense rows.

use std::borrow::Cow;

use fearless_simd::dispatch;

use super::filtered::Filtered;
use super::hamerly::Hamerly;
use super::lloyd::{Centers, Move};
use super::momentum::Momentum;
use super::screened::Screened;
use crate::exec::SCALAR;
use crate::metric::table::Table;
use crate::reduce::centroids::{Centroids, Change};
use crate::reduce::nearest::rows_per_task;
use crate::reduce::row::squared_deviation;
use crate::weights::Weights;
use crate::{Error, Exec, Matrix, Points, Real, Result, memory};

/// How rows find their nearest centre. All ways give the same labels.
pub(super) enum Assigner<'a, T: Real> {
    Tiles(Hamerly<'a, T>),
    Screen(Screened<'a, T>),
    Tree(Filtered<'a, T>),
}

pub(super) struct DenseCenters<'a, T: Real> {
    points: &'a Points<'a, T>,
    weights: &'a Weights,
    exec: &'a Exec<'a>,
    assigner: Assigner<'a, T>,
    values: Vec<T>,
    /// On the sphere, the centres as the result has them. `values` are those as `predict` will
    /// prepare them, so that it finds the same labels.
    directions: Option<Vec<T>>,
    /// How far each centre moved in the last update.
    drifts: Vec<f64>,
    sums: Option<Centroids>,
    /// Whether each cluster's centre may be off its mean.
    changed: Vec<bool>,
    momentum: Option<Momentum<T>>,
}

impl<'a, T: Real> DenseCenters<'a, T> {
    pub fn new(
        points: &'a Points<T>,
        weights: &'a Weights,
        assigner: Assigner<'a, T>,
        mut values: Vec<T>,
        exec: &'a Exec,
    ) -> Result<Self> {
        let n_clusters = values.len() / points.n_features;
        let (drifts, changed) = (memory::zeroed(n_clusters)?, memory::zeroed(n_clusters)?);
        let mut directions = None;
        if points.formula.is_spherical() {
            let unit = prepared(points, &values, exec)?;
            (values, directions) = (prepared(points, &unit, exec)?, Some(unit));
        }
        Ok(Self {
            points,
            weights,
            exec,
            assigner,
            values,
            directions,
            drifts,
            sums: None,
            changed,
            momentum: None,
        })
    }
}

impl<T: Real> Centers for DenseCenters<'_, T> {
    type Value = T;

    fn assign(&mut self, labels: &mut [usize], record: bool) -> Result<Vec<Vec<Move>>> {
        let Self { points, exec, ref drifts, .. } = *self;
        let values = Cow::Borrowed(&self.values[..]);
        let centers = &Points::derived(values, points.n_features, points.formula.clone());
        match &mut self.assigner {
            Assigner::Tiles(tiles) => tiles.assign(centers, drifts, labels, record, exec),
            Assigner::Screen(screen) => screen.assign(centers, drifts, labels, record, exec),
            Assigner::Tree(tree) => tree.assign(centers, drifts.len(), labels, record, exec),
        }
    }

    fn start_from(&mut self, labels: &[usize]) {
        if let Assigner::Tiles(tiles) = &mut self.assigner {
            tiles.start_from(labels);
        }
    }

    fn relabelled(&mut self, row: usize, cluster: usize) {
        self.momentum.iter_mut().for_each(|momentum| momentum.forget(cluster));
        match &mut self.assigner {
            Assigner::Tiles(tiles) => tiles.relabelled(row, cluster),
            Assigner::Screen(screen) => screen.relabelled(row),
            Assigner::Tree(_) => {}
        }
    }

    fn sum_anew(&mut self, labels: &[usize]) -> Result<()> {
        // Freed first, so that the new sums can have its memory.
        self.sums = None;
        let n_clusters = self.drifts.len();
        self.sums = Some(Centroids::new(self.points, labels, n_clusters, self.weights, self.exec)?);
        self.changed.fill(true);
        Ok(())
    }

    fn follow(&mut self, moves: &[Vec<Move>], labels: &[usize]) -> Result<()> {
        let Some(sums) = &mut self.sums else { return Ok(()) };
        let weights = self.weights;
        let count = |moves: &[Vec<Move>]| 2 * moves.iter().map(Vec::len).sum::<usize>();
        let has_weight = |&&(row, _): &&Move| weights.get(row) > 0.0;
        for &(row, left) in moves.iter().flatten().filter(has_weight) {
            (self.changed[left], self.changed[labels[row]]) = (true, true);
        }
        let list = |moves: &[Vec<Move>]| {
            let mut changes = memory::reserved(count(moves))?;
            for &(row, left) in moves.iter().flatten().filter(has_weight) {
                let weight = weights.get(row);
                changes.extend([
                    Change { row, cluster: left, weight: -weight },
                    Change { row, cluster: labels[row], weight },
                ]);
            }
            Ok(changes)
        };
        sums.apply(self.points, (moves, count(moves)), list, self.exec)
    }

    fn set_momentum(&mut self, on: bool) -> Result<()> {
        let new = || Momentum::new(self.drifts.len(), self.points.n_features);
        self.momentum = on.then(new).transpose()?;
        Ok(())
    }

    fn pace(&self) -> f64 {
        self.momentum.as_ref().zip(self.sums.as_ref()).map_or(0.0, |(it, sums)| it.pace(sums))
    }

    fn move_to_means(&mut self) -> Result<f64> {
        let mut shift = 0.0;
        let Some(sums) = &self.sums else { return Ok(shift) };
        let n_features = self.points.n_features;
        let (mut before, no_offset) = (memory::zeroed(n_features)?, memory::zeroed(n_features)?);
        self.drifts.fill(0.0);
        dispatch!(self.exec.level, simd => {
            for (cluster, center) in self.values.chunks_exact_mut(n_features).enumerate() {
                if std::mem::take(&mut self.changed[cluster]) {
                    before.copy_from_slice(center);
                    for (value, mean) in center.iter_mut().zip(sums.mean(cluster)) {
                        *value = mean.rounded();
                    }
                    if let Some(momentum) = &mut self.momentum {
                        self.changed[cluster] = momentum.carry(cluster, center);
                    }
                    if let Some(directions) = &mut self.directions {
                        let direction = &mut directions[cluster * n_features..][..n_features];
                        project(self.points, center, direction, self.exec)?;
                    }
                    let square = squared_deviation(simd, center, &before, &no_offset);
                    self.drifts[cluster] = square.sqrt();
                    shift += square;
                }
            }
            Ok(shift)
        })
    }

    fn distances(&self, labels: &[usize]) -> Result<Vec<f64>> {
        squares_to_centers(self.points, &self.values, labels, self.exec)
    }

    fn into_values(self) -> Result<Vec<T>> {
        Ok(self.directions.unwrap_or(self.values))
    }
}

/// `centers` as the points' metric prepares rows.
pub(super) fn prepared<T: Real>(points: &Points<T>, centers: &[T], exec: &Exec) -> Result<Vec<T>> {
    let table = Table { name: "init", matrix: Matrix::new(centers, points.n_features)? };
    Ok(points.formula.prepare(table, exec)?.values.into_owned())
}

/// Moves a mean onto the sphere. Where the members cancel, the earlier direction stays.
fn project<T: Real>(
    points: &Points<T>,
    mean: &mut [T],
    direction: &mut [T],
    exec: &Exec,
) -> Result<()> {
    match prepared(points, mean, exec) {
        Err(Error::BadRow { .. }) => {}
        unit => direction.copy_from_slice(&unit?),
    }
    mean.copy_from_slice(&prepared(points, direction, exec)?);
    Ok(())
}

/// Each row's squared distance to the centre of its label.
pub(crate) fn squares_to_centers<T: Real>(
    points: &Points<T>,
    centers: &[T],
    labels: &[usize],
    exec: &Exec,
) -> Result<Vec<f64>> {
    let mut squares = memory::zeroed(labels.len())?;
    let (size, n_features) = (rows_per_task(labels.len()), points.n_features);
    let no_offset = memory::zeroed(n_features)?;
    let work = labels.len() * (n_features + 4 + SCALAR) * 8;
    exec.for_each(work, squares.chunks_mut(size).enumerate(), |(task, squares)| {
        dispatch!(exec.level, simd => {
            for (row, square) in (task * size..).zip(squares) {
                let center = &centers[labels[row] * n_features..];
                *square = squared_deviation(simd, points.row(row), center, &no_offset);
            }
        });
        Ok(())
    })?;
    Ok(squares)
}
