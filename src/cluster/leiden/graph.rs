//! Undirected graphs with weighted edges.

use crate::partition::{Groups, renumber};
use crate::reduce::disjoint::DisjointSets;
use crate::{Exec, Neighbors, Result, error::ensure, memory};

/// Loops over nodes look for a cancellation after each so many.
pub(super) const NODES_PER_CHECK: usize = 4096;

/// The graph that joins each row to its nearest neighbours.
#[derive(Debug, Clone)]
pub struct Graph {
    /// Where each node's edges start, and where the last node's end.
    starts: Vec<usize>,
    /// The other end and the weight. Each edge is listed at both ends, and loops are left out.
    edges: Vec<(u32, f32)>,
    /// The total weight at each node, its loops included.
    pub(super) degrees: Vec<f64>,
    /// The node of each row, if some rows share one.
    pub(super) nodes: Option<Vec<usize>>,
}

impl Graph {
    /// Each row adds a weight of 1 to the edge to each of its neighbours, so that an edge between
    /// mutual neighbours weighs 2. Copies of a row share a node, and so a community.
    pub fn new(neighbors: &Neighbors, exec: &Exec) -> Result<Self> {
        let Neighbors { n_neighbors, indices, distances } = neighbors;
        let graph = Self::weighted(indices, &memory::filled(*n_neighbors, 1.0)?, exec)?;
        let list = |row: usize| distances.chunks(*n_neighbors).nth(row);
        // Where a metric skips gaps, rows at no distance may still differ in their other distances.
        let original = |(row, &nearest): (usize, &usize)| {
            let is_copy = list(row).is_some_and(|own| own[0] == 0.0 && list(nearest) == Some(own));
            if is_copy { nearest } else { row }
        };
        graph.tied(
            &memory::collect(indices.iter().step_by(*n_neighbors).enumerate().map(original))?,
            exec,
        )
    }

    /// Puts each row into one node with its original.
    pub(crate) fn tied(self, originals: &[usize], exec: &Exec) -> Result<Self> {
        let is_sound =
            originals.len() == self.len() && originals.iter().all(|&row| row < self.len());
        ensure!(is_sound, "each row needs an original among the rows");
        let mut sets = DisjointSets::new(self.len())?;
        if originals.iter().enumerate().filter_map(|(row, &other)| sets.merge(row, other)).count()
            == 0
        {
            return Ok(self);
        }
        let mut nodes = memory::collect((0..self.len()).map(|row| sets.root(row)))?;
        let n_nodes = renumber(&mut nodes)?;
        let graph = self.aggregated(&nodes, n_nodes, exec)?;
        Ok(Self { nodes: Some(nodes), ..graph })
    }

    /// `indices` has a row of neighbours for each node, and `rank_weights` a weight for each column.
    pub(crate) fn weighted(indices: &[usize], rank_weights: &[f64], exec: &Exec) -> Result<Self> {
        let width = rank_weights.len();
        let is_table = width > 0 && !indices.is_empty() && indices.len().is_multiple_of(width);
        ensure!(is_table, "the neighbours must form a table with at least one row and one column");
        let count = indices.len() / width;
        ensure!(count < u32::MAX as usize, "the graph has too many nodes");
        let is_known = indices.iter().all(|&index| index < count);
        ensure!(is_known, "the neighbours must be those of the {count} rows among themselves");
        let is_positive = |&weight: &f64| (weight as f32).is_normal() && weight > 0.0;
        ensure!(rank_weights.iter().all(is_positive), "the weights must be positive and finite");

        // For each node, the cells of the table that name it.
        let incoming = Groups::new(indices, count)?;
        let (mut graph, mut tally) =
            (Self::reserved(count, 2 * indices.len())?, Tally::new(count)?);
        for (node, listed) in indices.chunks_exact(width).enumerate() {
            if node % NODES_PER_CHECK == 0 {
                exec.check()?;
            }
            tally.add(listed.iter().copied().zip(rank_weights.iter().copied()));
            let cells = incoming.members(node).iter();
            tally.add(cells.map(|&cell| (cell / width, rank_weights[cell % width])));
            let degree = tally.entries().map(|(_, weight)| weight).sum();
            graph.push_node(&mut tally, degree);
        }
        Ok(graph)
    }

    fn reserved(n_nodes: usize, n_edges: usize) -> Result<Self> {
        let mut starts = memory::reserved(n_nodes + 1)?;
        starts.push(0);
        Ok(Self {
            starts,
            edges: memory::reserved(n_edges)?,
            degrees: memory::reserved(n_nodes)?,
            nodes: None,
        })
    }

    /// Adds a node with the edges in `tally`, which is then empty.
    fn push_node(&mut self, tally: &mut Tally, degree: f64) {
        let others = tally.entries().filter(|&(other, _)| other != self.degrees.len());
        self.edges.extend(others.map(|(other, weight)| (other as u32, weight as f32)));
        self.starts.push(self.edges.len());
        self.degrees.push(degree);
        tally.clear();
    }

    pub(super) fn len(&self) -> usize {
        self.degrees.len()
    }

    pub(super) fn n_edges(&self) -> usize {
        self.edges.len()
    }

    #[inline(always)]
    pub(super) fn edges(&self, node: usize) -> impl Iterator<Item = (usize, f64)> {
        let edges = &self.edges[self.starts[node]..self.starts[node + 1]];
        edges.iter().map(|&(other, weight)| (other as usize, f64::from(weight)))
    }

    /// Nodes are visited at random, so the processor cannot foresee whose edges come next.
    #[inline(always)]
    pub(super) fn prefetch(&self, node: usize) {
        memory::prefetch_all(&self.edges[self.starts[node]..self.starts[node + 1]]);
    }

    /// The graph with one node for each part.
    pub(super) fn aggregated(&self, parts: &[usize], n_parts: usize, exec: &Exec) -> Result<Self> {
        let (mut graph, mut tally) =
            (Self::reserved(n_parts, self.edges.len())?, Tally::new(n_parts)?);
        for (part, members) in Groups::new(parts, n_parts)?.iter().enumerate() {
            if part % NODES_PER_CHECK == 0 {
                exec.check()?;
            }
            members.iter().for_each(|&node| self.prefetch(node));
            for &node in members {
                tally.add(self.edges(node).map(|(other, weight)| (parts[other], weight)));
            }
            graph.push_node(&mut tally, members.iter().map(|&node| self.degrees[node]).sum());
        }
        Ok(graph)
    }
}

/// Sums of positive weights by key, which are listed and cleared in time for the keys in use.
pub(super) struct Tally {
    sums: Vec<f64>,
    keys: Vec<u32>,
    n_keys: usize,
}

impl Tally {
    pub fn new(count: usize) -> Result<Self> {
        Ok(Self { sums: memory::zeroed(count)?, keys: memory::zeroed(count + 1)?, n_keys: 0 })
    }

    /// Whether a key is new is too hard to foresee for a branch.
    #[inline(always)]
    pub fn add(&mut self, entries: impl Iterator<Item = (usize, f64)>) {
        let (sums, keys, mut n_keys) = (&mut self.sums[..], &mut self.keys[..], self.n_keys);
        for (key, weight) in entries {
            keys[n_keys] = key as u32;
            n_keys += usize::from(sums[key].to_bits() == 0);
            sums[key] += weight;
        }
        self.n_keys = n_keys;
    }

    #[inline(always)]
    pub fn get(&self, key: usize) -> f64 {
        self.sums[key]
    }

    #[inline(always)]
    pub fn entries(&self) -> impl Iterator<Item = (usize, f64)> {
        self.keys[..self.n_keys].iter().map(|&key| (key as usize, self.sums[key as usize]))
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.keys[..self.n_keys].iter().for_each(|&key| self.sums[key as usize] = 0.0);
        self.n_keys = 0;
    }
}
