//! The density along the straight line between two groups of rows.
//!
//! The rows in a tube through the two centres are projected on its axis. The tube is convex and has
//! one cross-section all along, so by Prékopa's theorem a log-concave cloud shows no dip in it.

use fearless_simd::dispatch;

use super::windows::Windows;
use crate::cluster::mixture::algebra::{Square, difference, dot};
use crate::cluster::mixture::columns::Columns;
use crate::{Exec, Result, memory};

/// The tube is wide enough for this share of each of its two groups.
const COVERED: f64 = 0.9;
/// A pair's covariance is shrunk towards a sphere as if by so many rows for each column.
const PRIOR_ROWS: f64 = 4.0;
/// A row pulls the axis towards itself, and about as much again through the labels of the rows that
/// the axis then sorts. Both are undone, or few rows in many columns would always show a valley.
const PULL: f64 = 2.0;
/// Undoing a pull divides by what remains of the row's residual, so some must remain.
const GREATEST_PULL: f64 = 0.9;
/// Of the other clusters beside a tube, so many nearest ones are kept out of it.
const BYSTANDERS: usize = 16;

/// Rows as seen from the line between two centres.
pub(super) struct Placed {
    /// Along the line: 0 at the first centre, and 1 at the second.
    pub positions: Vec<f64>,
    /// The squared distance from the line.
    pub aside: Vec<f64>,
}

impl Placed {
    /// The rows in a tube that holds most of both groups, whose centres have the squared distance `span`.
    pub fn in_tube(&self, groups: [&[usize]; 2], span: f64) -> Result<Vec<usize>> {
        let mut radius = 0.0_f64;
        for group in groups {
            let mut own = memory::collect(group.iter().map(|&row| self.aside[row]))?;
            let rank = (COVERED * own.len() as f64) as usize;
            radius = radius.max(*own.select_nth_unstable_by(rank, f64::total_cmp).1);
        }
        // In one column nothing is aside but rounding.
        radius += 1e-9 * span;
        let (mut rows, mut count) = (memory::zeroed(self.aside.len())?, 0);
        for (row, (&aside, &position)) in self.aside.iter().zip(&self.positions).enumerate() {
            // Without a branch, which the processor could not foresee.
            rows[count] = row;
            count += usize::from((aside <= radius) & Windows::reach(position));
        }
        rows.truncate(count);
        Ok(rows)
    }

    pub fn depth_among(&self, rows: &[usize]) -> f64 {
        Windows::new(rows.iter().map(|&row| self.positions[row])).depth()
    }
}

/// A tube in which positions go by Fisher's discriminant, which sees the gap between long,
/// parallel groups.
pub(super) struct Tube<'a> {
    table: &'a Columns,
    groups: [&'a [usize]; 2],
    /// The rows of each group less their mean.
    centered: [Columns; 2],
    /// The first centre, and the way from there to the second.
    origin: Vec<f64>,
    axis: Vec<f64>,
    /// The map under which the scatter within the two groups is the identity.
    whitener: Square,
    /// The squared length of the axis under that map.
    separation: f64,
    /// The slope of a row's position.
    gradient: Vec<f64>,
}

impl<'a> Tube<'a> {
    pub fn new(table: &'a Columns, groups: [&'a [usize]; 2], exec: &Exec) -> Result<Self> {
        let ((first, origin), (second, end)) =
            (table.take(groups[0])?.centered(), table.take(groups[1])?.centered());
        let (axis, products) =
            (difference(&end, &origin), [first.products(exec), second.products(exec)]);
        let scatter = Square::symmetric(axis.len(), |row, column| {
            products[0][(row, column)] + products[1][(row, column)]
        });
        let total: f64 = (0..axis.len()).map(|column| scatter[(column, column)]).sum();
        let of_one_row = total / (groups[0].len() + groups[1].len()) as f64;
        // Single rows have no scatter at all.
        let whitener =
            scatter.plus_identity(PRIOR_ROWS * of_one_row + 1e-12 * dot(&axis, &axis)).whitener();
        let white_axis = whitener.times(&axis);
        let (separation, mut gradient) =
            (dot(&white_axis, &white_axis).max(f64::MIN_POSITIVE), vec![0.0; axis.len()]);
        for (row, step) in whitener.rows().zip(white_axis) {
            gradient
                .iter_mut()
                .zip(row)
                .for_each(|(slope, entry)| *slope += entry * step / separation);
        }
        Ok(Self {
            table,
            groups,
            centered: [first, second],
            origin,
            axis,
            whitener,
            separation,
            gradient,
        })
    }

    /// The depth of the valley in the tube. `others` are the centres of the clusters around it.
    pub fn depth(&self, others: &[&[f64]], exec: &Exec) -> Result<f64> {
        let mut positions =
            self.table.along(&self.gradient, -dot(&self.gradient, &self.origin), exec)?;
        let aside = self.squared_distances_from_axis(&positions, exec)?;
        self.undo_leverage(&mut positions, exec)?;
        let mut placed = Placed { positions, aside };
        let (rows, walls) =
            (placed.in_tube(self.groups, dot(&self.axis, &self.axis))?, self.walls(others));
        if !rows.is_empty() && !walls.is_empty() {
            let members = self.table.take(&rows)?;
            for (normal, limit) in walls {
                let beyond = members.along(&normal, -limit - dot(&normal, &self.origin), exec)?;
                for (&row, _) in rows.iter().zip(beyond).filter(|(_, beyond)| *beyond > 0.0) {
                    placed.positions[row] = f64::INFINITY;
                }
            }
        }
        Ok(placed.depth_among(&rows))
    }

    /// From each row to the point of the axis that has its position.
    fn squared_distances_from_axis(&self, positions: &[f64], exec: &Exec) -> Result<Vec<f64>> {
        let mut squares = memory::zeroed::<f64>(positions.len())?;
        dispatch!(exec.level, _ => {
            for (column, (origin, step)) in self.origin.iter().zip(&self.axis).enumerate() {
                let rows = self.table.column(column).iter().zip(positions);
                for (square, (value, position)) in squares.iter_mut().zip(rows) {
                    let offset = value - origin - position * step;
                    *square += offset * offset;
                }
            }
        });
        Ok(squares)
    }

    /// Planes parallel to the axis, half way to the clusters beside it. In many columns a tube is so
    /// wide that they would fill its valley.
    fn walls(&self, others: &[&[f64]]) -> Vec<(Vec<f64>, f64)> {
        let start = dot(&self.origin, &self.gradient);
        let wall = |mean: &&[f64]| {
            let position = Some(dot(mean, &self.gradient) - start)
                .filter(|position| (0.1..=0.9).contains(position))?;
            let mut normal = difference(mean, &self.origin);
            normal.iter_mut().zip(&self.axis).for_each(|(entry, step)| *entry -= position * step);
            let (square, tilt) = (dot(&normal, &normal), dot(&normal, &self.axis));
            normal.iter_mut().zip(&self.gradient).for_each(|(entry, slope)| *entry -= tilt * slope);
            Some((normal, square / 2.0))
        };
        let mut walls: Vec<_> = others.iter().filter_map(wall).collect();
        walls.sort_by(|first, second| first.1.total_cmp(&second.1));
        walls.truncate(BYSTANDERS);
        walls
    }

    /// Moves each member to where a discriminant fitted without it would put it. That is the
    /// regression of the label on the row, whose residual then grows by 1 / (1 - leverage).
    fn undo_leverage(&self, positions: &mut [f64], exec: &Exec) -> Result<()> {
        let (first, second) = (self.groups[0].len() as f64, self.groups[1].len() as f64);
        let balance = second / (first + second);
        let explained = 1.0 / (1.0 + 1.0 / (first * balance * self.separation));
        for ((label, group), centered) in
            [0.0, 1.0].into_iter().zip(self.groups).zip(&self.centered)
        {
            let leverages = centered.mapped(&self.whitener, exec)?.squared_lengths()?;
            for (&row, leverage) in group.iter().zip(leverages) {
                let across = leverage - (positions[row] - label).powi(2) * self.separation;
                let pull = (PULL * across).clamp(0.0, GREATEST_PULL);
                let residual = label - balance - explained * (positions[row] - balance);
                positions[row] -= residual * pull / (1.0 - pull) / explained;
            }
        }
        Ok(())
    }
}
