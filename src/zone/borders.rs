//! Moves regions across the borders of zones, which stay in one piece.

use std::collections::VecDeque;

use super::STRETCH;
use super::adjacency::Adjacency;
use super::regions::{Regions, blend, ward_cost};
use crate::{Exec, Real, Result, memory};

/// A move makes its neighbours worth another look. This many looks a region bound the time.
const LOOKS: usize = 4;
/// Sums and differences below this share of their terms are taken for rounding.
const ROUNDING: f64 = 1e-9;

/// What a move must keep.
pub(crate) struct Limits {
    /// No zone shrinks below this many cells.
    pub min_size: f64,
    /// A region stays unless its neighbours in the zone find each other within so many links.
    pub reach: usize,
}

/// Gives each region the neighbouring zone that lowers the sum of squares most (Hartigan's rule).
/// Returns the number of moves.
pub(crate) fn move_borders<T: Real>(
    regions: Regions<T>,
    zones: &mut [usize],
    n_zones: usize,
    limits: &Limits,
    exec: &Exec,
) -> Result<usize> {
    let (count, width) = (regions.count(), regions.width);
    let (mut means, mut weights) = regions.pooled::<f64>(zones, n_zones)?;
    let mut sizes = memory::zeroed::<f64>(n_zones)?;
    zones.iter().zip(regions.sizes).for_each(|(&zone, size)| sizes[zone] += size);
    let mut search = Search::new(count, limits.reach)?;
    let mut queue = VecDeque::from(memory::collect(0..count as u32)?);
    let mut is_queued = memory::filled(count, true)?;
    let (mut priced_at, mut n_moves) = (memory::filled(n_zones, usize::MAX)?, 0);
    for look in 0..LOOKS * count {
        let Some(region) = queue.pop_front().map(|region| region as usize) else { break };
        if look % STRETCH == 0 {
            exec.check()?;
        }
        is_queued[region] = false;
        let (from, weight, mean) = (zones[region], regions.weights[region], regions.mean(region));
        let zone_mean = |zone: usize| &means[zone * width..][..width];
        let (mut least, mut to) = (f64::INFINITY, from);
        priced_at[from] = look;
        regions.adjacency.for_each_neighbour(region, |other| {
            let zone = zones[other];
            if std::mem::replace(&mut priced_at[zone], look) != look {
                let cost = ward_cost((mean, weight), (zone_mean(zone), weights[zone]));
                if cost < least {
                    (least, to) = (cost, zone);
                }
            }
        });
        let is_needed = weights[from] - weight <= ROUNDING * weights[from]
            || sizes[from] - regions.sizes[region] < limits.min_size;
        if to == from || is_needed {
            continue;
        }
        // Leaving a zone is a merge with a negative weight.
        let saved = -ward_cost((mean, -weight), (zone_mean(from), weights[from]));
        if least >= saved * (1.0 - ROUNDING) || !search.can_spare(region, regions.adjacency, zones)
        {
            continue;
        }
        for (zone, sign) in [(from, -1.0), (to, 1.0)] {
            weights[zone] += sign * weight;
            sizes[zone] += sign * regions.sizes[region];
            blend(&mut means[zone * width..][..width], mean, sign * weight / weights[zone]);
        }
        zones[region] = to;
        n_moves += 1;
        regions.adjacency.for_each_neighbour(region, |other| {
            if zones[other] != to && !std::mem::replace(&mut is_queued[other], true) {
                queue.push_back(other as u32);
            }
        });
    }
    Ok(n_moves)
}

/// A breadth-first search around one region.
struct Search {
    /// `stamp` where the present search has been, and `stamp - 1` at what it is looking for.
    marks: Vec<usize>,
    stamp: usize,
    reached: Vec<u32>,
    reach: usize,
}

impl Search {
    fn new(count: usize, reach: usize) -> Result<Self> {
        Ok(Self {
            marks: memory::zeroed(count)?,
            stamp: 0,
            reached: memory::reserved(count)?,
            reach,
        })
    }

    /// Whether the region's zone is sure to stay in one piece without it.
    fn can_spare(&mut self, region: usize, adjacency: &Adjacency, zones: &[usize]) -> bool {
        self.stamp += 2;
        let (zone, sought, seen) = (zones[region], self.stamp - 1, self.stamp);
        let (mut missing, mut start) = (0_usize, region);
        adjacency.for_each_neighbour(region, |other| {
            if zones[other] == zone {
                (self.marks[other], missing, start) = (sought, missing + 1, other);
            }
        });
        (self.marks[region], self.marks[start]) = (seen, seen);
        missing = missing.saturating_sub(1);
        self.reached.clear();
        self.reached.push(start as u32);
        let (mut position, mut links) = (0, 0);
        while missing > 0 && position < self.reached.len() && links < self.reach {
            adjacency.for_each_neighbour(self.reached[position] as usize, |other| {
                links += 1;
                if zones[other] == zone && self.marks[other] != seen {
                    missing -= usize::from(self.marks[other] == sought);
                    self.marks[other] = seen;
                    self.reached.push(other as u32);
                }
            });
            position += 1;
        }
        missing == 0
    }
}
