//! The connected pieces of a zone map, and the joining of small ones to their neighbours.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::STRETCH;
use super::adjacency::Adjacency;
use crate::{Exec, IGNORED, Result, error::ensure, memory};

/// Disjoint sets of cells, each of one zone and connected.
pub(crate) struct Pieces<'a> {
    adjacency: &'a Adjacency,
    /// Each cell's zone, or [`IGNORED`] outside.
    zones: Vec<usize>,
    parents: Vec<usize>,
    /// The cells in the piece of each root.
    sizes: Vec<usize>,
}

impl<'a> Pieces<'a> {
    pub fn new(zones: Vec<usize>, adjacency: &'a Adjacency, exec: &Exec) -> Result<Self> {
        let count = zones.len();
        ensure!(count == adjacency.count(), "each cell needs a zone");
        let (parents, sizes) = (memory::collect(0..count)?, memory::filled(count, 1)?);
        let mut pieces = Self { adjacency, zones, parents, sizes };
        adjacency.for_each_pair(exec, |first, second| {
            if pieces.zones[first] != IGNORED && pieces.zones[first] == pieces.zones[second] {
                pieces.unite(first, second);
            }
        })?;
        Ok(pieces)
    }

    /// The cells in pieces of fewer than `min_size`, in rising order.
    pub fn small_cells(&mut self, min_size: usize) -> Result<Vec<usize>> {
        memory::collect((0..self.zones.len()).filter(|&cell| {
            let root = self.root(cell);
            self.zones[cell] != IGNORED && self.sizes[root] < min_size
        }))
    }

    /// Gives each small piece, the smallest first, the neighbouring zone that costs it least, until
    /// only islands are small. Returns the new zones of the [`Self::small_cells`], for each of which
    /// `costs` has a row with a cost for every zone.
    ///
    /// A piece at least doubles when it joins, so no cell is visited more than log₂ `min_size` times.
    pub fn join(mut self, min_size: usize, costs: &[f64], exec: &Exec) -> Result<Vec<usize>> {
        let cells = self.small_cells(min_size)?;
        let n_zones = costs.len().checked_div(cells.len()).unwrap_or(usize::MAX);
        let is_priced = self.zones.iter().all(|&zone| zone == IGNORED || zone < n_zones);
        ensure!(is_priced, "each small cell needs a cost for every zone");
        let mut rows = memory::zeroed::<usize>(self.zones.len())?;
        cells.iter().enumerate().for_each(|(row, &cell)| rows[cell] = row);
        // The rows of each small piece form a ring, and two rings become one by an exchange.
        let mut next = memory::collect(0..cells.len())?;
        let mut queue = BinaryHeap::from(memory::reserved(cells.len())?);
        for (row, &cell) in cells.iter().enumerate() {
            match self.root(cell) {
                root if root == cell => queue.push(Reverse((self.sizes[cell], cell))),
                root => next.swap(row, rows[root]),
            }
        }

        let mut members = memory::reserved(min_size.min(cells.len()))?;
        let mut bordering = Vec::new();
        let mut work = 0;
        while let Some(Reverse((size, root))) = queue.pop() {
            if self.parents[root] != root || self.sizes[root] != size {
                continue;
            }
            work += size;
            if work >= STRETCH {
                exec.check()?;
                work = 0;
            }
            members.clear();
            members
                .extend(std::iter::successors(Some(rows[root]), |&row| Some(next[row])).take(size));
            bordering.clear();
            let mut listed = Ok(());
            for &row in &members {
                self.adjacency.for_each_neighbour(cells[row], |neighbour| {
                    let zone = self.zones[neighbour];
                    if zone != IGNORED && zone != self.zones[root] && listed.is_ok() {
                        listed = memory::push(&mut bordering, (zone, neighbour));
                    }
                });
            }
            listed?;
            bordering.sort_unstable();
            let cost = |zone| members.iter().map(|row| costs[row * n_zones + zone]).sum::<f64>();
            let sides = bordering.chunk_by(|first, second| first.0 == second.0);
            let priced = sides.map(|side| (cost(side[0].0), side));
            let Some((_, side)) = priced.min_by(|first, second| first.0.total_cmp(&second.0))
            else {
                continue;
            };
            members.iter().for_each(|&row| self.zones[cells[row]] = side[0].0);
            for &(_, neighbour) in side {
                let (own, other) = (self.root(root), self.root(neighbour));
                if own != other && self.sizes[own] + self.sizes[other] < min_size {
                    next.swap(rows[own], rows[other]);
                }
                self.unite(own, other);
            }
            let root = self.root(root);
            if self.sizes[root] < min_size {
                queue.push(Reverse((self.sizes[root], root)));
            }
        }
        memory::collect(cells.iter().map(|&cell| self.zones[cell]))
    }

    fn root(&mut self, mut cell: usize) -> usize {
        while self.parents[cell] != cell {
            self.parents[cell] = self.parents[self.parents[cell]];
            cell = self.parents[cell];
        }
        cell
    }

    /// The lower root stays, so that a piece is known by its first cell.
    fn unite(&mut self, first: usize, second: usize) {
        let (first, second) = (self.root(first), self.root(second));
        if first != second {
            let (kept, joined) = (first.min(second), first.max(second));
            self.parents[joined] = kept;
            self.sizes[kept] += self.sizes[joined];
        }
    }
}
