//! How deeply the density dips between neighbouring clusters.
//!
//! The rows in a tube through two centres are projected on its axis. The tube is convex and has one
//! cross-section all along, so by Prékopa's theorem a log-concave cloud shows no dip in it.

use super::windows::Windows;
use crate::cluster::mixture::algebra::{Square, difference, dot};
use crate::cluster::mixture::columns::{Cluster, Columns};
use crate::exec::SCALAR;
use crate::{Exec, Result, memory};

/// A cluster's neighbours are among so many nearest ones.
const NEIGHBORS: usize = 3;
/// Of the other clusters beside a tube, so many nearest ones are kept out of it.
const BYSTANDERS: usize = 16;
/// The tube is wide enough for this share of each of its two clusters.
const COVERED: f64 = 0.9;
/// A pair's covariance is drawn to that of all clusters as if by so many rows for each column.
const PRIOR_ROWS: f64 = 4.0;
/// A row pulls the axis towards itself, and about as much again through the labels of the rows that
/// the axis then sorts. Both are undone, or few rows in many columns would always show a valley.
const PULL: f64 = 2.0;
const GREATEST_PULL: f64 = 0.9;

pub(crate) struct Valley {
    pub clusters: [usize; 2],
    /// In standard errors; see [`Windows::depth`].
    pub depth: f64,
    /// From the first cluster to the second; see [`Windows::rise`].
    pub rise: f64,
}

/// One valley for each pair of neighbours. Rows in no cluster count towards the density.
pub(crate) fn valleys(table: &Columns, labels: &[usize], exec: &Exec) -> Result<Vec<Valley>> {
    let table = &table.mapped(&table.whitener(labels, exec)?, exec)?;
    let (clusters, lengths) = (&table.clusters(labels, exec)?, &table.squared_lengths()?);
    let pairs = neighbors(clusters, exec)?;
    let work = pairs.len().saturating_mul(table.n_rows * (table.n_columns + 8) * SCALAR);
    exec.map(work, pairs.into_iter(), |pair| {
        let windows = Tube::new(clusters, pair).count(table, lengths, exec)?;
        Ok(Valley { clusters: pair, depth: windows.depth(), rise: windows.rise() })
    })
}

fn squared_distance(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(first, second)| (first - second) * (first - second)).sum()
}

/// Near pairs with no third centre in the ball between theirs, as in Gabriel's graph, and the
/// shortest links that connect all. Without those, a patch of small clusters would pass for a mode.
fn neighbors(clusters: &[Cluster], exec: &Exec) -> Result<Vec<[usize; 2]>> {
    let apart = |a: usize, b: usize| squared_distance(&clusters[a].mean, &clusters[b].mean);
    let mut pairs = memory::reserved((NEIGHBORS + 1) * clusters.len())?;
    // Prim's algorithm: each cluster outside the tree, with its nearest one inside.
    let mut outside = memory::collect((1..clusters.len()).map(|b| (f64::INFINITY, 0, b)))?;
    let (mut a, mut nearest) = (0, memory::reserved(clusters.len())?);
    loop {
        exec.check()?;
        nearest.clear();
        nearest.extend((0..clusters.len()).map(|b| (apart(a, b), b)));
        for (span, inside, b) in outside.iter_mut().filter(|link| nearest[link.2].0 < link.0) {
            (*span, *inside) = (nearest[*b].0, a);
        }
        nearest.swap_remove(a);
        keep_least(&mut nearest, NEIGHBORS);
        for (rank, &(span, b)) in nearest.iter().enumerate() {
            if nearest[..rank].iter().all(|&(to_third, c)| to_third + apart(c, b) >= span) {
                pairs.push([a.min(b), a.max(b)]);
            }
        }
        let next = (0..outside.len()).min_by(|&x, &y| outside[x].0.total_cmp(&outside[y].0));
        let Some((_, inside, b)) = next.map(|next| outside.swap_remove(next)) else { break };
        pairs.push([inside.min(b), inside.max(b)]);
        a = b;
    }
    pairs.sort_unstable();
    pairs.dedup();
    Ok(pairs)
}

/// Leaves the `count` least entries, in order.
fn keep_least(entries: &mut Vec<(f64, usize)>, count: usize) {
    let order = |x: &(f64, usize), y: &(f64, usize)| x.0.total_cmp(&y.0).then(x.1.cmp(&y.1));
    if entries.len() > count {
        entries.select_nth_unstable_by(count, order);
        entries.truncate(count);
    }
    entries.sort_unstable_by(order);
}

struct Tube<'a> {
    clusters: &'a [Cluster],
    ends: [&'a Cluster; 2],
    /// From the first centre to the second.
    axis: Vec<f64>,
    /// The scatter within the two clusters.
    scatter: Square,
    /// The squared length of the axis under the inverse of that.
    separation: f64,
    /// Fisher's discriminant, scaled so that positions are 0 and 1 at the centres.
    gradient: Vec<f64>,
}

impl<'a> Tube<'a> {
    fn new(clusters: &'a [Cluster], pair: [usize; 2]) -> Self {
        let ends = pair.map(|number| &clusters[number]);
        let axis = difference(&ends[1].mean, &ends[0].mean);
        let scatter = Square::symmetric(axis.len(), |row, column| {
            ends[0].scatter[(row, column)] + ends[1].scatter[(row, column)]
        });
        let scatter = scatter.plus_identity(PRIOR_ROWS * axis.len() as f64);
        let mut gradient = scatter.inverse().0.times(&axis);
        let separation = dot(&gradient, &axis).max(f64::MIN_POSITIVE);
        gradient.iter_mut().for_each(|slope| *slope /= separation);
        Self { clusters, ends, axis, scatter, separation, gradient }
    }

    fn count(&self, table: &Columns, lengths: &[f64], exec: &Exec) -> Result<Windows> {
        let (origin, span) = (&self.ends[0].mean, dot(&self.axis, &self.axis));
        let from_origin = |direction: &[f64]| table.along(direction, -dot(direction, origin), exec);
        let (mut positions, ahead) = (from_origin(&self.gradient)?, from_origin(&self.axis)?);
        // The squared distance from each row to the point of the axis that has its position.
        let doubled: Vec<_> = origin.iter().map(|value| -2.0 * value).collect();
        let mut aside = table.along(&doubled, dot(origin, origin), exec)?;
        for (((aside, length), position), ahead) in
            aside.iter_mut().zip(lengths).zip(&positions).zip(ahead)
        {
            *aside += length + position * (position * span - 2.0 * ahead);
        }
        let mut radius = 0.0_f64;
        for end in self.ends {
            let mut own = memory::collect(end.rows.iter().map(|&row| aside[row]))?;
            let rank = (COVERED * own.len() as f64) as usize;
            radius = radius.max(*own.select_nth_unstable_by(rank, f64::total_cmp).1);
        }
        // In one column nothing is aside but rounding.
        radius += 1e-9 * (1.0 + span + dot(origin, origin));
        self.undo_pull(&mut positions, exec)?;

        let inside = |&row: &usize| aside[row] <= radius && Windows::reach(positions[row]);
        let mut rows = memory::collect((0..table.n_rows).filter(inside))?;
        if !rows.is_empty() {
            let members = table.take(&rows)?;
            for (normal, limit) in self.walls() {
                let beyond = members.along(&normal, -limit - dot(&normal, origin), exec)?;
                for (row, _) in rows.iter_mut().zip(beyond).filter(|(_, beyond)| *beyond > 0.0) {
                    *row = usize::MAX;
                }
            }
        }
        Ok(Windows::new(rows.into_iter().filter_map(|row| positions.get(row).copied())))
    }

    /// Planes parallel to the axis, half way to the clusters beside it. In many columns a tube is so
    /// wide that they would fill its valley.
    fn walls(&self) -> Vec<(Vec<f64>, f64)> {
        let origin = &self.ends[0].mean;
        let position_of = |mean: &[f64]| dot(mean, &self.gradient) - dot(origin, &self.gradient);
        let aside = |number: usize| {
            let mean = &self.clusters[number].mean;
            let (position, steps) = (position_of(mean), mean.iter().zip(origin).zip(&self.axis));
            steps.map(move |((value, origin), step)| value - origin - position * step)
        };
        let mut beside: Vec<_> = (0..self.clusters.len())
            .filter(|&number| (0.1..=0.9).contains(&position_of(&self.clusters[number].mean)))
            .map(|number| (aside(number).map(|entry| entry * entry).sum(), number))
            .collect();
        keep_least(&mut beside, BYSTANDERS);
        let wall = |(square, number): (f64, usize)| {
            let mut normal: Vec<_> = aside(number).collect();
            let tilt = dot(&normal, &self.axis);
            normal.iter_mut().zip(&self.gradient).for_each(|(entry, slope)| *entry -= tilt * slope);
            (normal, square / 2.0)
        };
        beside.into_iter().map(wall).collect()
    }

    /// Moves each member to where an axis fitted without it would put it. The discriminant is the
    /// regression of the label on the row, whose residual then grows by 1 / (1 - leverage).
    fn undo_pull(&self, positions: &mut [f64], exec: &Exec) -> Result<()> {
        let [first, second] = self.ends.map(|end| end.rows.len() as f64);
        let (balance, whitener) = (second / (first + second), self.scatter.whitener());
        let explained = 1.0 / (1.0 + 1.0 / (first * balance * self.separation));
        for (label, end) in [0.0, 1.0].into_iter().zip(self.ends) {
            let leverages = end.centered.mapped(&whitener, exec)?.squared_lengths()?;
            for (&row, leverage) in end.rows.iter().zip(leverages) {
                let across = leverage - (positions[row] - label).powi(2) * self.separation;
                let pull = (PULL * across).clamp(0.0, GREATEST_PULL);
                let residual = label - balance - explained * (positions[row] - balance);
                positions[row] -= residual * pull / (1.0 - pull) / explained;
            }
        }
        Ok(())
    }
}
