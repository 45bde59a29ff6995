//! Density-based clustering validation (Moulavi and others 2014, doi:10.1137/1.9781611973440.96).
//!
//! A cluster's *sparseness* is the longest edge of its spanning tree under mutual reachability, and
//! its *separation* the shortest edge to another cluster. Both leave out the leaves of the trees.
//! Ignored rows are noise and score 0, as does a row that is alone in its cluster.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::dispatch;

use super::definition::{About, each};
use crate::real::{STRIP, greater, lesser};
use crate::reduce::neighbors::{Finder, Groups, Link, Neighbor, Search};
use crate::reduce::spanning::{Edge, spanning_tree};
use crate::reduce::tile::{Tile, sweep};
use crate::source::with_members;
use crate::weights::Weights;
use crate::{Exec, Objects, Partition, Real, Result, Scale, Source, memory};

pub(super) const ABOUT: About =
    About { name: "dbcv", higher_is_better: true, always_euclidean: false };

/// The exponent of the core distances where objects have no columns.
const ASSUMED_DIMENSION: usize = 2;

pub(super) fn scores<T: Real>(
    source: &dyn Source<T>,
    partitions: &[Partition],
    weights: &Weights,
    exec: &Exec,
) -> Result<Vec<f64>> {
    each(source, partitions, exec, |partition| score(source, partition, weights, exec))
}

/// What the index needs of one cluster.
struct Skeleton {
    mass: f64,
    sparseness: f64,
    /// The rows that are no leaves of the tree, with their core distances.
    inner: Vec<(usize, f64)>,
}

fn score<T: Real>(
    source: &dyn Source<T>,
    partition: &Partition,
    weights: &Weights,
    exec: &Exec,
) -> Result<f64> {
    let (groups, masses) = (partition.groups()?, weights.masses(partition)?);
    let clusters = groups.iter().zip(masses);
    let clusters = memory::collect(
        clusters.filter(|(rows, mass)| rows.len() > 1 || *mass > weights.one_copy(rows[0])),
    )?;
    if clusters.len() < 2 {
        return Ok(0.0);
    }
    let n_pairs = clusters.iter().map(|(rows, _)| rows.len().pow(2)).sum::<usize>();
    let work = n_pairs.saturating_mul(source.cost() + 64);
    let skeletons = exec.map(work, clusters.into_iter(), |(rows, mass)| {
        skeleton(source, rows, mass, &weights.of(rows)?, exec)
    })?;
    let mut total = 0.0;
    for (cluster, separation) in skeletons.iter().zip(separations(source, &skeletons, exec)?) {
        if separation != cluster.sparseness {
            let validity = (separation - cluster.sparseness) / separation.max(cluster.sparseness);
            total += cluster.mass * validity;
        }
    }
    Ok(total / (0..source.n_objects()).map(|row| weights.get(row)).sum::<f64>())
}

fn skeleton<T: Real>(
    source: &dyn Source<T>,
    rows: &[usize],
    mass: f64,
    weights: &Weights,
    exec: &Exec,
) -> Result<Skeleton> {
    let mut nodes = cores_of_distinct(source, rows, mass, weights, exec)?;
    // Many edges tie, and the tree gives ties to the lowest row. In this order that is the densest
    // one, so that the index does not depend on the order of the rows.
    nodes.sort_unstable_by_key(|&(row, core)| (core.to_bits(), row));
    let members = memory::collect(nodes.iter().map(|node| node.0))?;
    let tree = with_members(source, &members, |cluster| {
        spanning_tree(cluster, 0, &|node, _| nodes[node].1, exec)
    })?;

    let mut degrees = memory::zeroed::<u32>(nodes.len())?;
    tree.iter().flat_map(|edge| edge.ends).for_each(|end| degrees[end as usize] += 1);
    let is_inner = |edge: &&Edge| edge.ends.iter().all(|&end| degrees[end as usize] > 1);
    // A tree that is too small to have inner edges or nodes counts whole.
    let longest = tree.iter().rfind(is_inner).or(tree.last());
    let inner = nodes.iter().zip(&degrees).filter(|(_, degree)| **degree > 1 || nodes.len() < 3);
    let inner = memory::collect(inner.map(|(&node, _)| node))?;
    Ok(Skeleton { mass, sparseness: longest.map_or(0.0, |edge| edge.length), inner })
}

/// Each row that is not a copy of an earlier one, with its core distance: the mean of the inverse
/// distances to the other rows, each to the power of the dimension, turned back into a distance.
fn cores_of_distinct<T: Real>(
    source: &dyn Source<T>,
    rows: &[usize],
    mass: f64,
    weights: &Weights,
    exec: &Exec,
) -> Result<Vec<(usize, f64)>> {
    let dimension = source.n_columns().unwrap_or(ASSUMED_DIMENSION);
    let work = rows.len().pow(2).saturating_mul(source.cost() + 64);
    let strips = exec.map(work, rows.chunks(STRIP).enumerate(), |(strip, queries)| {
        let (panel, mut sums) =
            (source.panel(Objects::List(queries), exec)?, PowerSums::new(dimension));
        sweep(&*panel, Objects::List(rows), 0..queries.len(), exec, |tile| {
            dispatch!(exec.level, _ => sums.add(&tile, weights));
        })?;
        let distinct = queries.iter().enumerate().filter_map(|(lane, &row)| {
            let position = strip * STRIP + lane;
            let mean = sums.totals[lane] / (mass - weights.one_copy(position));
            // Only copies leave no nearest row, and only extreme weights reach the limit.
            let core = if sums.nearest[lane] < f64::MAX {
                sums.nearest[lane] * mean.powf(-1.0 / dimension as f64)
            } else {
                0.0
            };
            let core = core.min(Scale(T::MAX_EXPONENT).apply(1.0));
            (sums.originals[lane] >= position as f64).then_some((row, core))
        });
        memory::collect(distinct)
    })?;
    let mut nodes = memory::reserved(rows.len())?;
    nodes.extend(strips.into_iter().flatten());
    Ok(nodes)
}

/// For a strip of rows, the weighted sums of (nearest / distance) to a power, over the rows at a
/// distance above zero. Dividing by the nearest keeps the powers in range in any dimension.
struct PowerSums {
    power: usize,
    nearest: [f64; STRIP],
    totals: [f64; STRIP],
    /// The position of the first row at no distance.
    originals: [f64; STRIP],
}

impl PowerSums {
    fn new(power: usize) -> Self {
        Self {
            power,
            nearest: [f64::MAX; STRIP],
            totals: [0.0; STRIP],
            originals: [f64::MAX; STRIP],
        }
    }

    #[inline(always)]
    fn add<T: Real>(&mut self, tile: &Tile<T>, weights: &Weights) {
        let (lines, before) = (tile.values.as_chunks::<STRIP>().0, self.nearest);
        let (mut nearest, mut originals) = (self.nearest, self.originals);
        for (position, line) in (tile.first..).zip(lines) {
            for lane in 0..STRIP {
                let distance = line[lane].wide();
                nearest[lane] =
                    lesser(if distance > 0.0 { distance } else { f64::MAX }, nearest[lane]);
                originals[lane] = lesser(
                    if distance > 0.0 { f64::MAX } else { position as f64 },
                    originals[lane],
                );
            }
        }
        (self.nearest, self.originals) = (nearest, originals);
        let mut totals = self.powers(&before);
        (0..STRIP).for_each(|lane| totals[lane] *= self.totals[lane]);
        for (position, line) in (tile.first..).zip(lines) {
            let (powers, weight) = (self.powers(line), weights.get(position));
            (0..STRIP).for_each(|lane| totals[lane] += weight * powers[lane]);
        }
        self.totals = totals;
    }

    #[inline(always)]
    fn powers<T: Real>(&self, distances: &[T; STRIP]) -> [f64; STRIP] {
        /// Smaller powers add nothing to a sum of 1, and would slow it down as they underflow.
        const NEGLIGIBLE: f64 = 1e-100;
        let mut ratios = [0.0; STRIP];
        for lane in 0..STRIP {
            let distance = distances[lane].wide();
            ratios[lane] = if distance > 0.0 { self.nearest[lane] / distance } else { 0.0 };
        }
        let mut powers = ratios;
        for bit in (0..self.power.ilog2()).rev() {
            let factors = if self.power >> bit & 1 == 1 { ratios } else { [1.0; STRIP] };
            for lane in 0..STRIP {
                powers[lane] = greater(powers[lane] * powers[lane] * factors[lane], NEGLIGIBLE);
            }
        }
        powers
    }
}

/// For each cluster, the least mutual reachability from its inner rows to those of another.
fn separations<T: Real>(
    source: &dyn Source<T>,
    clusters: &[Skeleton],
    exec: &Exec,
) -> Result<Vec<f64>> {
    let count = clusters.iter().map(|cluster| cluster.inner.len()).sum();
    let (mut rows, mut cores, mut of) =
        (memory::reserved(count)?, memory::reserved(count)?, memory::reserved(count)?);
    for (number, cluster) in clusters.iter().enumerate() {
        rows.extend(cluster.inner.iter().map(|node| node.0));
        cores.extend(cluster.inner.iter().map(|node| T::narrow(node.1)));
        of.resize(rows.len(), number as u32);
    }
    let reaches = memory::collect(clusters.iter().map(|_| AtomicU64::new(f64::MAX.to_bits())))?;
    let (link, groups) = (Link::Largest, Some(Groups { of: &of, reaches: &reaches }));
    let search = Search { link, terms: &cores, groups, ..Search::new(Objects::all(count), 1) };
    let keep = |node: usize, found: &[Neighbor]| {
        reaches[of[node] as usize].fetch_min(found[0].distance().to_bits(), Relaxed);
    };
    with_members(source, &rows, |inner| {
        Finder::new(inner, 0..count, &search, exec)?.find(search, &keep, exec)
    })?;
    memory::collect(reaches.into_iter().map(|bits| f64::from_bits(bits.into_inner())))
}
