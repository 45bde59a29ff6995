//! The origin and the units in which a mixture is fitted, so that the caller's do not matter.

use std::ops::Range;

use super::blocks::{BLOCK, Blocks, TASKS};
use crate::exec::SCALAR;
use crate::real::greater;
use crate::weights::Weights;
use crate::{Error, Exec, Matrix, Real, Result, memory};

/// The rows from which a column's centre and spacing are taken. Neither has to be exact.
const SAMPLE: usize = 2048;
/// The most units by which a value may be off centre. Its square still leaves room for long sums.
pub(super) const FARTHEST: f64 = 1e100;

/// A centre and a unit for each column.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Frame {
    pub centers: Vec<f64>,
    pub units: Vec<f64>,
    /// The columns that had one value in all fitted rows. They tell no component from another.
    pub constant: Vec<bool>,
}

impl Frame {
    /// Also returns each column's standard deviation. Rows of weight 0 have no say.
    ///
    /// A column's unit is its standard deviation or, if that is less, the range that its distinct
    /// values would have if all were as close as typical neighbours are. Unlike the standard
    /// deviation, that does not grow with an outlier or with the gap between two clusters.
    pub(super) fn measure<T: Real>(
        rows: Matrix<T>,
        weights: &Weights,
        exec: &Exec,
    ) -> Result<(Self, Vec<f64>)> {
        let n_columns = rows.n_columns;
        let value = |row: usize, column: usize| rows.values[row * n_columns + column].wide();
        let counted = memory::collect((0..rows.n_rows()).filter(|&row| weights.get(row) > 0.0))?;
        let sample = counted.iter().step_by(counted.len().div_ceil(SAMPLE));
        let work = (sample.len() * n_columns).saturating_mul(16 * SCALAR);
        let measured = exec.map(work, 0..n_columns, |column| {
            center_and_range(memory::collect(sample.clone().map(|&row| value(row, column)))?)
        })?;
        let centers = memory::collect(measured.iter().map(|&(center, _)| center))?;
        let spreads = spreads(rows, &counted, weights, &centers, exec)?;

        let (mut units, mut deviations) =
            (memory::reserved(n_columns)?, memory::reserved(n_columns)?);
        for (column, (&(center, range), &(farthest, deviation))) in
            measured.iter().zip(&spreads).enumerate()
        {
            let unit = if farthest > 0.0 { range.min(deviation) } else { 1.0 };
            if farthest / unit > FARTHEST {
                let is_farthest = |&&row: &&usize| (value(row, column) - center).abs() >= farthest;
                let row = counted.iter().find(is_farthest).copied().unwrap_or(0);
                return Err(Error::FarCell { table: "X", row, column, value: value(row, column) });
            }
            units.push(unit);
            deviations.push(if farthest > 0.0 { deviation } else { 1.0 });
        }
        let constant = memory::collect(spreads.iter().map(|&(farthest, _)| farthest == 0.0))?;
        Ok((Self { centers, units, constant }, deviations))
    }

    /// The same with one unit for all columns, under which round clusters stay round.
    pub(super) fn with_one_unit(mut self) -> Self {
        let varying = self.units.iter().zip(&self.constant).filter(|&(_, &constant)| !constant);
        let widest = varying.map(|(&unit, _)| unit).reduce(greater);
        self.units.fill(widest.unwrap_or(1.0));
        self
    }

    pub(super) fn n_varying(&self) -> usize {
        self.constant.iter().filter(|&&constant| !constant).count()
    }

    /// A log-density in this frame is greater by this much than in the caller's units.
    pub(super) fn log_volume(&self) -> f64 {
        self.units.iter().map(|unit| unit.ln()).sum()
    }

    /// A value of the caller's in this frame.
    #[inline(always)]
    pub(super) fn import(&self, column: usize, value: f64) -> f64 {
        offset(value, self.centers[column], self.units[column])
    }

    /// The rows in this frame, with 0 in the constant columns.
    pub(super) fn blocks<T: Real>(
        &self,
        rows: Matrix<T>,
        weights: &Weights,
        exec: &Exec,
    ) -> Result<Blocks> {
        let n_columns = rows.n_columns;
        let fill = |column: usize, some: Range<usize>, target: &mut [f64]| {
            if !self.constant[column] {
                let values =
                    rows.values[some.start * n_columns + column..].iter().step_by(n_columns);
                target.iter_mut().zip(values).for_each(|(slot, value)| *slot = value.wide());
                target.iter_mut().for_each(|value| *value = self.import(column, *value));
            }
        };
        Blocks::new(rows.n_rows(), n_columns, weights, fill, exec)
    }
}

/// By how many units `value` is above `center`, up to [`FARTHEST`].
#[inline(always)]
pub(super) fn offset(value: f64, center: f64, unit: f64) -> f64 {
    // The difference of two large values can overflow, and that of their halves cannot.
    let part = if unit > 1.0 { 0.5 } else { 1.0 };
    ((value * part - center * part) / (unit * part)).clamp(-FARTHEST, FARTHEST)
}

/// The median of the distinct values, and their range if all gaps between them were the median gap.
fn center_and_range(mut values: Vec<f64>) -> Result<(f64, f64)> {
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    let mut gaps = memory::collect(values.windows(2).map(|pair| pair[1] - pair[0]))?;
    let range = match gaps.len() {
        0 => f64::INFINITY,
        count => *gaps.select_nth_unstable_by((count - 1) / 2, f64::total_cmp).1 * count as f64,
    };
    Ok((values[values.len() / 2], range))
}

/// For each column, how far its values get from its centre, and their standard deviation.
fn spreads<T: Real>(
    rows: Matrix<T>,
    counted: &[usize],
    weights: &Weights,
    centers: &[f64],
    exec: &Exec,
) -> Result<Vec<(f64, f64)>> {
    let (n_columns, work) = (centers.len(), rows.values.len() * SCALAR);
    let parts = || counted.chunks((counted.len() / TASKS).max(BLOCK));
    let cells = |row: usize| rows.values[row * n_columns..][..n_columns].iter().zip(centers);

    let mut farthest = memory::zeroed::<f64>(n_columns)?;
    for part in exec.map(work, parts(), |part| {
        let mut farthest = memory::zeroed::<f64>(n_columns)?;
        for &row in part {
            for (most, (value, center)) in farthest.iter_mut().zip(cells(row)) {
                *most = greater(*most, (value.wide() - center).abs());
            }
        }
        Ok(farthest)
    })? {
        farthest
            .iter_mut()
            .zip(part)
            .for_each(|(most, found)| *most = greater(*most, found.min(f64::MAX)));
    }

    // In units of the farthest value, no square overflows.
    let units = memory::collect(farthest.iter().map(|&most| if most > 0.0 { most } else { 1.0 }))?;
    let moments = exec.map(work, parts(), |part| {
        let mut moments = memory::zeroed::<[f64; 2]>(n_columns)?;
        for &row in part {
            let weight = weights.get(row);
            for (([sum, squares], &unit), (value, &center)) in
                moments.iter_mut().zip(&units).zip(cells(row))
            {
                let offset = offset(value.wide(), center, unit);
                *sum += weight * offset;
                *squares += weight * offset * offset;
            }
        }
        Ok(moments)
    })?;
    let total: f64 = counted.iter().map(|&row| weights.get(row)).sum();
    memory::collect((0..n_columns).map(|column| {
        let mean =
            |power: usize| moments.iter().map(|part| part[column][power - 1]).sum::<f64>() / total;
        // Very unequal weights can leave the variance to rounding, and tiny values the product.
        let deviation = (mean(2) - mean(1) * mean(1)).max(f64::EPSILON).sqrt() * units[column];
        (farthest[column], deviation.clamp(0.0_f64.next_up(), f64::MAX))
    }))
}
