//! The origin and the unit in which rows are screened.

use fearless_simd::Level;

use crate::real::{greater, lesser};
use crate::{Exec, Objects, Points, Real, Result, Scale, memory};

/// The origin is the mean of so many rows, which lengthens the others by 0.4%.
const SAMPLED_ROWS: usize = 128;
/// Lengths from the inverse of this up to this can be squared and summed in `f32`.
pub(super) const RANGE: f32 = 1e12;
/// Above every finite lower bound, and below the radius of a row that is out of range.
const BEYOND: f64 = 1e20;

/// Puts typical rows around zero at lengths near one, since codes err in proportion to length.
pub(crate) struct Frame<T> {
    /// Codes suit the instructions of one level, so all that share a frame keep to it.
    pub(super) level: Level,
    pub(super) origin: Vec<T>,
    /// A power of two.
    pub(super) factor: T,
    /// The δ of the module's proof, with room for a few `f32` operations.
    pub(super) slack: f64,
    /// What underflow can add to a distance or take from it.
    pub(super) floor: f64,
    /// The length from which a row's squared distances might overflow.
    pub(super) reach: f32,
}

impl<T: Real> Frame<T> {
    pub fn around(points: &Points<T>, objects: Objects, exec: &Exec) -> Result<Self> {
        let n_features = points.n_features;
        let step = objects.len().div_ceil(SAMPLED_ROWS);
        let rows = || objects.iter().step_by(step).map(|object| points.row(object));
        let (mut mean, share) = (memory::zeroed::<f64>(n_features)?, 1.0 / rows().len() as f64);
        for row in rows() {
            mean.iter_mut().zip(row).for_each(|(mean, value)| *mean += share * value.wide());
        }
        let mut spreads = memory::zeroed::<f64>(n_features)?;
        for row in rows() {
            for (spread, (value, mean)) in spreads.iter_mut().zip(row.iter().zip(&mean)) {
                *spread = greater((value.wide() - mean).abs(), *spread);
            }
        }
        let exponent = Scale::of(spreads.into_iter().fold(0.0, greater)).0;
        let factor = Scale(-exponent.clamp(-T::MAX_EXPONENT / 2, T::MAX_EXPONENT / 2)).apply(1.0);
        let root_of_largest = factor * Scale(T::MAX_EXPONENT / 2).apply(1.0);
        let root_of_least = factor * Scale(1 - T::MAX_EXPONENT / 2).apply(1.0);
        Ok(Self {
            level: exec.level,
            origin: memory::collect(mean.into_iter().map(T::narrow))?,
            factor: T::narrow(factor),
            slack: (n_features + 4) as f64 * T::EPSILON / 4.0 + 4.0 * f64::from(f32::EPSILON),
            floor: (root_of_least + f64::from(RANGE).recip()) * (n_features as f64).sqrt(),
            reach: lesser(root_of_largest / 4.0, RANGE.into()) as f32,
        })
    }

    /// What squared distances are multiplied by in this frame.
    pub fn squared_factor(&self) -> f64 {
        self.factor.wide().powi(2)
    }

    /// An upper bound in this frame, with the margin, from a distance that was computed in floats.
    #[inline(always)]
    pub fn above(&self, distance: f64) -> f32 {
        let bound = distance * self.factor.wide() * (1.0 + 2.0 * self.slack) + self.floor;
        lesser(bound, BEYOND) as f32
    }

    /// The same for a lower bound.
    #[inline(always)]
    pub fn below(&self, distance: f64) -> f32 {
        let bound = distance * self.factor.wide() * (1.0 - 2.0 * self.slack) - self.floor;
        lesser(bound, self.reach.into()) as f32
    }
}
