//! The angle between two places on a sphere, from latitude and longitude in radians.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::sync::Arc;

use fearless_simd::{dispatch, prelude::*};

use super::euclidean::Euclidean;
use super::formula::{About, Columns, Formula, Geometry, Options, Prepared, Shared};
use super::kernel::{Fold, General, Job, Strip};
use super::sqeuclidean::Squared;
use super::table::Table;
use crate::exec::SCALAR;
use crate::real::{Lanes, constant, load, splat};
use crate::{Exec, Real, Result, error::ensure, memory};

pub(super) const ABOUT: About =
    About { names: &["haversine"], options: &[], columns: Columns::Fixed };

pub(super) fn new<T: Real>(_: &Options) -> Result<Shared<T>> {
    Ok(Arc::new(Haversine))
}

/// A pole that has been through single precision lies this far beyond π/2.
const ROUNDING: f64 = 1e-6;

/// Taylor's series of asin(x) / x, in x². Up to sin²(π/8), each term gains three bits.
const ARCSINE: [f64; 17] = {
    let (mut coefficients, mut term) = ([1.0; 17], 1);
    while term < coefficients.len() {
        let odd = (2 * term - 1) as f64;
        coefficients[term] = coefficients[term - 1] * odd * odd / ((odd + 1.0) * (odd + 2.0));
        term += 1;
    }
    coefficients
};

/// A prepared row is a point on the unit sphere, and then what rounding it to `T` left over.
/// Without that, single precision would blur places that are metres apart.
#[derive(Clone, Copy)]
struct Haversine;

impl General for Haversine {
    #[inline(always)]
    fn between<T: Real, S: Simd>(
        self,
        simd: S,
        row: &[T],
        strip: &Strip<T>,
        lane: usize,
    ) -> Lanes<T, S> {
        let (zero, one) = (splat(simd, T::ZERO), splat(simd, T::narrow(1.0)));
        let (mut to_place, mut to_antipode) = (zero, zero);
        for axis in 0..3 {
            let (others, rests) =
                (load(simd, &strip[axis], lane), load(simd, &strip[axis + 3], lane));
            to_place =
                Squared::step(to_place, others - row[axis], splat(simd, row[axis + 3]) - rests);
            to_antipode = Squared::step(to_antipode, others, splat(simd, -row[axis]));
        }
        // The shorter chord keeps its digits. It gives sin² of half its angle, then of a quarter.
        let half = to_place.min(to_antipode) * constant(one, 0.25);
        let quarter = half / (((one - half).sqrt() + one) * constant(one, 2.0));
        let mut series = zero;
        for &coefficient in ARCSINE[..T::MANTISSA_BITS as usize / 3].iter().rev() {
            series = series.mul_add(quarter, constant(one, 4.0 * coefficient));
        }
        let angle = series * quarter.sqrt();
        to_place.simd_le(to_antipode).select(angle, constant(one, PI) - angle)
    }
}

impl<T: Real> Formula<T> for Haversine {
    fn fill(&self, mut job: Job<T>, exec: &Exec) {
        dispatch!(exec.level, simd => job.each(simd, *self));
    }

    fn geometry(&self) -> Geometry {
        Geometry::Metric
    }

    fn prepare<'a>(&self, table: Table<'a, T>, exec: &Exec) -> Result<Prepared<'a, T>> {
        let n_columns = table.matrix.n_columns;
        ensure!(
            n_columns == 2,
            "haversine needs 2 columns, latitude and longitude, got {n_columns}"
        );
        table.check_finite(exec)?;
        let places = table.matrix.values.as_chunks::<2>().0;
        let impossible = |[latitude, longitude]: &[T; 2]| {
            latitude.wide().abs() > FRAC_PI_2 + ROUNDING || longitude.wide().abs() > TAU + ROUNDING
        };
        if let Some(row) = places.iter().position(impossible) {
            let fault = "is no latitude and longitude, in that order, in radians; \
                         if it is in degrees, convert it with numpy.radians";
            return Err(table.bad_row(row, fault));
        }
        let (mut points, height) = (memory::zeroed::<T>(6 * places.len())?, table.rows_per_task());
        let tasks = places.chunks(height).zip(points.as_chunks_mut::<6>().0.chunks_mut(height));
        exec.for_each(places.len() * 64 * SCALAR, tasks, |(places, points)| {
            for ([latitude, longitude], point) in places.iter().zip(points) {
                let ((z, radius), (y, x)) = (latitude.wide().sin_cos(), longitude.wide().sin_cos());
                for (axis, value) in [radius * x, radius * y, z].into_iter().enumerate() {
                    point[axis] = T::narrow(value);
                    point[axis + 3] = T::narrow(value - point[axis].wide());
                }
            }
            Ok(())
        })?;
        Ok(Prepared::new(points, 6))
    }

    fn boxed_features(&self, _: usize) -> Option<usize> {
        Some(3)
    }

    /// No arc is shorter than its chord. The boxes hold rounded points, which may be a little off.
    fn fill_gaps(&self, job: Job<T>, exec: &Exec) {
        Euclidean.fill(Job { tile: &mut *job.tile, ..job }, exec);
        for chord in job.tile {
            *chord = T::narrow((chord.wide() - 2.0 * T::EPSILON).max(0.0));
        }
    }

    fn cost(&self, _: usize) -> usize {
        96
    }
}
