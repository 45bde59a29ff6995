//! The two steps that Leiden takes on each level: moving nodes, and refining the communities.

use std::collections::VecDeque;
use std::hint::select_unpredictable;

use rand::seq::SliceRandom;

use super::graph::{Graph, NODES_PER_CHECK, Tally};
use crate::cluster::options::Random;
use crate::{Exec, Result, memory};

/// A move must gain this share of the node's degree, so that rounding cannot cause endless moves.
const LEAST_GAIN: f64 = 1e-6;

/// The edges of a node are fetched so many steps before its visit.
const LOOKAHEAD: usize = 4;

pub(super) struct Level<'a> {
    pub graph: &'a Graph,
    /// The weight that chance gives two sets, for each unit of the product of their degrees.
    pub chance: f64,
    pub exec: &'a Exec<'a>,
}

impl Level<'_> {
    fn shuffled(&self, random: &mut Random) -> Result<Vec<u32>> {
        let mut order = memory::collect(0..self.graph.len() as u32)?;
        order.shuffle(random);
        Ok(order)
    }

    fn totals(&self, labels: &[usize]) -> Result<Vec<f64>> {
        let mut totals = memory::zeroed(labels.len())?;
        labels.iter().zip(&self.graph.degrees).for_each(|(&label, degree)| totals[label] += degree);
        Ok(totals)
    }

    /// Moves each node to the community where it adds most to the modularity. A move queues the
    /// node's neighbours again.
    pub fn move_nodes(&self, labels: &mut [usize], random: &mut Random) -> Result<()> {
        let (graph, count) = (self.graph, labels.len());
        let (mut totals, mut sizes) = (self.totals(labels)?, memory::zeroed::<u32>(count)?);
        labels.iter().for_each(|&label| sizes[label] += 1);
        let mut unused = memory::collect((0..count).filter(|&label| sizes[label] == 0))?;
        let mut queue = VecDeque::from(self.shuffled(random)?);
        let (mut is_queued, mut tally) = (memory::filled(count, true)?, Tally::new(count)?);
        for step in 0_usize.. {
            let Some(node) = queue.pop_front().map(|node| node as usize) else { break };
            if step % NODES_PER_CHECK == 0 {
                self.exec.check()?;
            }
            let (own, degree) = (labels[node], graph.degrees[node]);
            is_queued[node] = false;
            totals[own] -= degree;
            queue.get(LOOKAHEAD).inspect(|&&coming| graph.prefetch(coming as usize));
            tally.add(graph.edges(node).map(|(other, weight)| (labels[other], weight)));
            let gain = |label: usize, weight: f64| weight - self.chance * degree * totals[label];
            let mut best = (own, gain(own, tally.get(own)) + LEAST_GAIN * degree);
            for (label, weight) in tally.entries() {
                if gain(label, weight) > best.1 {
                    best = (label, gain(label, weight));
                }
            }
            tally.clear();
            // Alone, the node would gain nothing and lose nothing.
            let label =
                if best.1 < 0.0 && sizes[own] > 1 { unused.pop().unwrap_or(own) } else { best.0 };
            totals[label] += degree;
            if label == own {
                continue;
            }
            (labels[node], sizes[label], sizes[own]) = (label, sizes[label] + 1, sizes[own] - 1);
            if sizes[own] == 0 {
                unused.push(own);
            }
            for (other, _) in graph.edges(node) {
                if !is_queued[other] && labels[other] != label {
                    is_queued[other] = true;
                    queue.push_back(other as u32);
                }
            }
        }
        Ok(())
    }

    /// Splits each community into connected parts. Nodes start alone, and each that is still alone
    /// joins the part where it gains most, if both are well connected to the rest of their community.
    pub fn refine(&self, labels: &[usize], random: &mut Random) -> Result<Vec<usize>> {
        let (graph, count, totals) = (self.graph, labels.len(), self.totals(labels)?);
        // For each part, the weight of its edges to the rest of its community, and its degree.
        let cut = |node: usize| {
            let inside =
                |(other, weight): (usize, f64)| weight * f64::from(labels[other] == labels[node]);
            graph.edges(node).map(inside).sum::<f64>()
        };
        let mut cuts = memory::collect((0..count).map(cut))?;
        let mut degrees = memory::collect(graph.degrees.iter().copied())?;
        let (mut parts, mut is_alone) = (memory::collect(0..count)?, memory::filled(count, true)?);
        let mut tally = Tally::new(count)?;
        let order = self.shuffled(random)?;
        for (step, &node) in order.iter().enumerate() {
            order.get(step + LOOKAHEAD).inspect(|&&coming| graph.prefetch(coming as usize));
            if step % NODES_PER_CHECK == 0 {
                self.exec.check()?;
            }
            let (node, total) = (node as usize, totals[labels[node as usize]]);
            let is_well_connected =
                |part: usize| cuts[part] >= self.chance * degrees[part] * (total - degrees[part]);
            if !is_alone[node] || !is_well_connected(node) {
                continue;
            }
            // Edges that leave the community count for the node itself, which saves a branch.
            let part_of = |other: usize| {
                select_unpredictable(labels[other] == labels[node], parts[other], node)
            };
            tally.add(graph.edges(node).map(|(other, weight)| (part_of(other), weight)));
            let mut best = (node, 0.0);
            for (part, weight) in tally.entries() {
                let gain = weight - self.chance * degrees[node] * degrees[part];
                if gain > best.1 && part != node && is_well_connected(part) {
                    best = (part, gain);
                }
            }
            let part = best.0;
            if part != node {
                cuts[part] += cuts[node] - 2.0 * tally.get(part);
                degrees[part] += degrees[node];
                (parts[node], is_alone[part]) = (part, false);
            }
            tally.clear();
        }
        Ok(parts)
    }
}
