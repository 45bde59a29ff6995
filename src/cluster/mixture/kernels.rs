//! The vector loops of EM. Lanes run across the rows of a block, whose columns are called lines.
//!
//! All lines of a call have one length, a whole number of strips. Each lane does the same
//! arithmetic, so a row's density does not depend on which other rows share its block.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::{dispatch, prelude::*};

use super::blocks::BLOCK;
use super::triangle::{cells, line};
use crate::Exec;
use crate::metric::power::{exp2, log2};
use crate::real::{Lanes, load, splat, store, vectors};
use crate::reduce::tile::Scratch;

/// Responsibilities below two to this power count as 0. They would end as subnormal numbers, which
/// are slow, and would let a row pull at a component however far away it is.
const LEAST_EXPONENT: f64 = -80.0;

/// The vectors that a loop works on at once, to hide the latency of a multiply-add.
const UNROLL: usize = 4;
type Group<S> = [Lanes<f64, S>; UNROLL];

/// Where each group of vectors starts in a line.
#[inline(always)]
fn groups<S: Simd>(_: S, length: usize) -> impl Iterator<Item = usize> {
    (0..length / (UNROLL * Lanes::<f64, S>::LEN)).map(|group| group * UNROLL * Lanes::<f64, S>::LEN)
}

#[inline(always)]
fn load_group<S: Simd>(simd: S, values: &[f64], start: usize) -> Group<S> {
    let width = Lanes::<f64, S>::LEN;
    let values = &values[start..start + UNROLL * width];
    [
        load(simd, values, 0),
        load(simd, values, width),
        load(simd, values, 2 * width),
        load(simd, values, 3 * width),
    ]
}

#[inline(always)]
fn store_group<S: Simd>(group: Group<S>, values: &mut [f64], start: usize) {
    let width = Lanes::<f64, S>::LEN;
    let values = &mut values[start..start + UNROLL * width];
    store::<f64, S>(group[0], values, 0);
    store::<f64, S>(group[1], values, width);
    store::<f64, S>(group[2], values, 2 * width);
    store::<f64, S>(group[3], values, 3 * width);
}

#[inline(always)]
fn total<S: Simd>(group: Group<S>) -> f64 {
    ((group[0] + group[1]) + (group[2] + group[3])).reduce_sum()
}

/// Writes each of `lines`, less its entry of `center`, to `target`.
pub(super) fn subtract(lines: &[f64], center: &[f64], target: &mut [f64], exec: &Exec) {
    #[inline(always)]
    fn run<S: Simd>(simd: S, lines: &[f64], center: &[f64], target: &mut [f64]) {
        let length = lines.len() / center.len();
        for ((line, target), &center) in
            lines.chunks_exact(length).zip(target.chunks_exact_mut(length)).zip(center)
        {
            for start in groups(simd, length) {
                let mut group = load_group(simd, line, start);
                for vector in &mut group {
                    *vector -= splat(simd, center);
                }
                store_group::<S>(group, target, start);
            }
        }
    }
    dispatch!(exec.level, simd => run(simd, lines, center, target));
}

/// Multiplies each row of `lines` by a lower triangle with `side` rows.
pub(super) fn whiten(
    triangle: &[f64],
    side: usize,
    lines: &[f64],
    target: &mut [f64],
    exec: &Exec,
) {
    #[inline(always)]
    fn run<S: Simd>(simd: S, triangle: &[f64], side: usize, lines: &[f64], target: &mut [f64]) {
        let length = lines.len() / side;
        for start in groups(simd, length) {
            // Two rows of the triangle share each load. The first of an odd number pairs with itself.
            for second in (0..side).rev().step_by(2) {
                let first = second.saturating_sub(1);
                let (upper, lower) = (line(triangle, first), line(triangle, second));
                let mut sums = [[splat(simd, 0.0); UNROLL]; 2];
                for (column, (&upper, &lower)) in upper.iter().zip(lower).enumerate() {
                    let values = load_group(simd, lines, column * length + start);
                    for at in 0..UNROLL {
                        sums[0][at] = values[at].mul_add(splat(simd, upper), sums[0][at]);
                        sums[1][at] = values[at].mul_add(splat(simd, lower), sums[1][at]);
                    }
                }
                let values = load_group(simd, lines, second * length + start);
                for at in 0..UNROLL {
                    sums[1][at] = values[at].mul_add(splat(simd, lower[second]), sums[1][at]);
                }
                store_group::<S>(sums[1], target, second * length + start);
                store_group::<S>(sums[0], target, first * length + start);
            }
        }
    }
    dispatch!(exec.level, simd => run(simd, triangle, side, lines, target));
}

/// Writes `peak - Σ term² / 2` for each row, where `term(values, column)` maps the lines.
#[inline(always)]
fn log_density<S: Simd>(
    simd: S,
    lines: &[f64],
    n_lines: usize,
    peak: f64,
    logs: &mut [f64],
    term: impl Fn(Lanes<f64, S>, usize) -> Lanes<f64, S>,
) {
    for start in groups(simd, logs.len()) {
        let mut sums = [splat(simd, 0.0); UNROLL];
        for column in 0..n_lines {
            let values = load_group(simd, lines, column * logs.len() + start);
            for at in 0..UNROLL {
                let term = term(values[at], column);
                sums[at] = term.mul_add(term, sums[at]);
            }
        }
        for sum in &mut sums {
            *sum = sum.mul_add(splat(simd, -0.5), splat(simd, peak));
        }
        store_group::<S>(sums, logs, start);
    }
}

/// The log-density of whitened rows, under a Gaussian with this `peak` at `center`.
pub(super) fn round_density(
    lines: &[f64],
    center: &[f64],
    peak: f64,
    logs: &mut [f64],
    exec: &Exec,
) {
    dispatch!(exec.level, simd => log_density(simd, lines, center.len(), peak, logs,
        #[inline(always)] |values, column| values - splat(simd, center[column])));
}

/// The same for rows that are whitened by one factor for each column.
pub(super) fn diagonal_density(
    lines: &[f64],
    center: &[f64],
    factors: &[f64],
    peak: f64,
    logs: &mut [f64],
    exec: &Exec,
) {
    let factors = &factors[..center.len()];
    dispatch!(exec.level, simd => log_density(simd, lines, center.len(), peak, logs,
        #[inline(always)] |values, column| (values - splat(simd, center[column])) * splat(simd, factors[column])));
}

/// What the E step finds for each row of a block.
#[derive(Clone)]
#[repr(align(64))]
pub(super) struct Scores {
    /// The number of the most likely component.
    pub labels: [f64; BLOCK],
    /// The logarithm of that component's weighted density.
    pub greatest: [f64; BLOCK],
    /// The logarithm of the whole mixture's density.
    pub log_densities: [f64; BLOCK],
}

impl Scores {
    pub const ZERO: Self =
        Self { labels: [0.0; BLOCK], greatest: [0.0; BLOCK], log_densities: [0.0; BLOCK] };
}

/// Turns each component's line of log-densities into its responsibilities times the rows' weights.
/// `background` is the log-density of a uniform component, which takes the rest of each row.
///
/// Returns the weighted sum of the mixture's log-densities, and how much less that would be if each
/// row counted for its most likely component alone.
pub(super) fn normalise(
    logs: &mut [f64],
    background: f64,
    weights: &[f64],
    scores: &mut Scores,
    exec: &Exec,
) -> (f64, f64) {
    #[inline(always)]
    fn relative<S: Simd>(simd: S, log: Lanes<f64, S>, top: Lanes<f64, S>) -> Lanes<f64, S> {
        let (exponent, least) = ((log - top) * splat(simd, LOG2_E), splat(simd, LEAST_EXPONENT));
        exponent.simd_gt(least).select(exp2(exponent.max(least)), splat(simd, 0.0))
    }
    #[inline(always)]
    fn run<S: Simd>(
        simd: S,
        logs: &mut [f64],
        background: f64,
        weights: &[f64],
        scores: &mut Scores,
    ) -> (f64, f64) {
        let length = weights.len();
        let (mut likelihood, mut overlap) = (splat(simd, 0.0), splat(simd, 0.0));
        let (Scratch(tops), Scratch(totals)) = &mut (Scratch([0.0; BLOCK]), Scratch([0.0; BLOCK]));
        for start in groups(simd, length) {
            let (mut greatest, mut labels) =
                ([splat(simd, f64::MIN); UNROLL], [splat(simd, 0.0); UNROLL]);
            for (component, line) in logs.chunks_exact(length).enumerate() {
                let logs = load_group(simd, line, start);
                for at in 0..UNROLL {
                    labels[at] = logs[at]
                        .simd_gt(greatest[at])
                        .select(splat(simd, component as f64), labels[at]);
                    greatest[at] = logs[at].max(greatest[at]);
                }
            }
            store_group::<S>(labels, &mut scores.labels, start);
            store_group::<S>(greatest, &mut scores.greatest, start);
        }
        for at in vectors::<f64, S>(simd, length) {
            let top = load(simd, &scores.greatest, at).max(splat(simd, background));
            store::<f64, S>(top, tops, at);
            store::<f64, S>(relative(simd, splat(simd, background), top), totals, at);
        }
        for line in logs.chunks_exact_mut(length) {
            for at in vectors::<f64, S>(simd, length) {
                let density = relative(simd, load(simd, line, at), load(simd, tops, at));
                store::<f64, S>(density, line, at);
                store::<f64, S>(density + load(simd, totals, at), totals, at);
            }
        }
        for at in vectors::<f64, S>(simd, length) {
            let (total, weight) = (load(simd, totals, at), load(simd, weights, at));
            let excess = log2(total) * splat(simd, LN_2);
            let log_density = load(simd, tops, at) + excess;
            likelihood = log_density.mul_add(weight, likelihood);
            overlap = excess.mul_add(weight, overlap);
            store::<f64, S>(log_density, &mut scores.log_densities, at);
            store::<f64, S>(weight / total, totals, at);
        }
        for line in logs.chunks_exact_mut(length) {
            for at in vectors::<f64, S>(simd, length) {
                store::<f64, S>(load(simd, line, at) * load(simd, totals, at), line, at);
            }
        }
        (likelihood.reduce_sum(), overlap.reduce_sum())
    }
    dispatch!(exec.level, simd => run(simd, logs, background, weights, scores))
}

/// Where [`add_deviations`] puts what the covariance needs. A deviation is a value less the mean,
/// and a weighted one is that times the row's share.
pub(super) enum Spread<'a> {
    /// Adds up the weighted deviations times the deviations, for each column.
    Squares(&'a mut [f64]),
    /// Adds the weighted deviations to these lines.
    Pooled(&'a mut [f64]),
    /// Writes the deviations to the first lines, and the weighted ones to the second.
    Lines(&'a mut [f64], &'a mut [f64]),
}

/// Adds the weighted deviations from `mean` to `sums`, and returns the sum of the `shares`.
pub(super) fn add_deviations(
    lines: &[f64],
    mean: &[f64],
    shares: &[f64],
    sums: &mut [f64],
    spread: Spread,
    exec: &Exec,
) -> f64 {
    /// Returns the sum of the weighted deviations, after showing each group to `keep`.
    #[inline(always)]
    fn sweep<S: Simd>(
        simd: S,
        line: &[f64],
        mean: f64,
        shares: &[f64],
        mut keep: impl FnMut(usize, Group<S>, Group<S>),
    ) -> f64 {
        let mut sums = [splat(simd, 0.0); UNROLL];
        for start in groups(simd, shares.len()) {
            let (mut plain, mut weighted) =
                (load_group(simd, line, start), load_group(simd, shares, start));
            for at in 0..UNROLL {
                plain[at] -= splat(simd, mean);
                weighted[at] *= plain[at];
                sums[at] += weighted[at];
            }
            keep(start, plain, weighted);
        }
        total::<S>(sums)
    }
    #[inline(always)]
    fn run<S: Simd>(
        simd: S,
        lines: &[f64],
        mean: &[f64],
        shares: &[f64],
        sums: &mut [f64],
        mut spread: Spread,
    ) -> f64 {
        let length = shares.len();
        for (column, (sum, &mean)) in sums.iter_mut().zip(mean).enumerate() {
            let place = column * length..(column + 1) * length;
            let line = &lines[place.clone()];
            *sum += match &mut spread {
                Spread::Squares(target) => {
                    let mut squares = [splat(simd, 0.0); UNROLL];
                    let sum = sweep(
                        simd,
                        line,
                        mean,
                        shares,
                        #[inline(always)]
                        |_, plain, weighted| {
                            for at in 0..UNROLL {
                                squares[at] = plain[at].mul_add(weighted[at], squares[at]);
                            }
                        },
                    );
                    target[column] += total::<S>(squares);
                    sum
                }
                Spread::Pooled(target) => {
                    let target = &mut target[place];
                    sweep(
                        simd,
                        line,
                        mean,
                        shares,
                        #[inline(always)]
                        |start, _, weighted| {
                            let mut pooled = load_group(simd, target, start);
                            for at in 0..UNROLL {
                                pooled[at] += weighted[at];
                            }
                            store_group::<S>(pooled, target, start);
                        },
                    )
                }
                Spread::Lines(first, second) => {
                    let (first, second) = (&mut first[place.clone()], &mut second[place]);
                    sweep(
                        simd,
                        line,
                        mean,
                        shares,
                        #[inline(always)]
                        |start, plain, weighted| {
                            store_group::<S>(plain, first, start);
                            store_group::<S>(weighted, second, start);
                        },
                    )
                }
            };
        }
        let mut mass = splat(simd, 0.0_f64);
        for start in groups(simd, length) {
            let group = load_group(simd, shares, start);
            mass += (group[0] + group[1]) + (group[2] + group[3]);
        }
        mass.reduce_sum()
    }
    dispatch!(exec.level, simd => run(simd, lines, mean, shares, sums, spread))
}

/// Adds to each cell of a lower triangle the dot product of its row's line in `first` with its
/// column's line in `second`.
pub(super) fn add_products(
    first: &[f64],
    second: &[f64],
    side: usize,
    triangle: &mut [f64],
    exec: &Exec,
) {
    /// The sums of a tile and its operands fit in the sixteen registers of AVX2.
    const TILE: usize = 3;
    /// Past the edge, a tile repeats the last line.
    #[inline(always)]
    fn tile_lines(lines: &[f64], first: usize, side: usize, length: usize) -> [&[f64]; TILE] {
        let line = |number: usize| &lines[number.min(side - 1) * length..][..length];
        [line(first), line(first + 1), line(first + 2)]
    }
    #[inline(always)]
    fn run<S: Simd>(simd: S, first: &[f64], second: &[f64], side: usize, triangle: &mut [f64]) {
        let length = first.len() / side;
        for top in (0..side).step_by(TILE) {
            let rows = tile_lines(first, top, side, length);
            for left in (0..=top).step_by(TILE) {
                let columns = tile_lines(second, left, side, length);
                let mut sums = [[splat(simd, 0.0); TILE]; TILE];
                for at in vectors::<f64, S>(simd, length) {
                    for row in 0..TILE {
                        for column in 0..TILE {
                            sums[row][column] = load(simd, rows[row], at)
                                .mul_add(load(simd, columns[column], at), sums[row][column]);
                        }
                    }
                }
                for (row, sums) in (top..).zip(&sums) {
                    for (column, sum) in (left..).zip(sums) {
                        if column <= row && row < side {
                            triangle[cells(row) + column] += sum.reduce_sum();
                        }
                    }
                }
            }
        }
    }
    dispatch!(exec.level, simd => run(simd, first, second, side, triangle));
}
