//! Communities of a graph, by Leiden (Traag, Waltman and van Eck 2019, doi:10.1038/s41598-019-41695-z).

mod graph;
mod level;

use std::borrow::Cow;
use std::cmp::Reverse;

use rand::SeedableRng;

pub use self::graph::Graph;
use self::level::Level;
use super::options::Random;
use crate::exec::SCALAR;
use crate::options::setters;
use crate::partition::renumber;
use crate::reduce::disjoint::DisjointSets;
use crate::{Exec, Result, error::ensure, memory};

/// The options of Leiden, which maximises modularity.
///
/// ```
/// use clusterfit::{Exec, Graph, Leiden, Matrix, Metric, Points, neighbors};
///
/// let exec = Exec::default();
/// let rows = Matrix::new(&[0.0, 1.0, 2.0, 20.0, 21.0, 22.0], 1)?;
/// let found = neighbors(&Points::new(rows, Metric::Euclidean, &exec)?, 2, &exec)?;
/// let communities = Leiden::new(1.0).seed(7).fit(&Graph::new(&found, &exec)?, &exec)?;
/// assert_eq!((communities.labels, communities.modularity), (vec![0, 0, 0, 1, 1, 1], 0.5));
/// # Ok::<(), clusterfit::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Leiden {
    /// Higher values give more and smaller communities. At 1, modularity has its usual meaning.
    pub resolution: f64,
    /// The seed of the order in which nodes are visited. Each resolution gets another order from
    /// it, so that agreement between resolutions is not owed to the order.
    pub seed: u64,
    /// Iterations go on while each adds more modularity than this. The default, 5e-5, ends within
    /// about 0.2% of where endless iterations would.
    pub tolerance: f64,
}

/// A partition of a graph into connected communities, numbered from the largest on.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Communities {
    /// The community of each row.
    pub labels: Vec<usize>,
    /// The share of the weight that lies within communities, less the resolution times the share
    /// that chance would put there.
    pub modularity: f64,
}

impl Leiden {
    /// The default options.
    pub fn new(resolution: f64) -> Self {
        Self { resolution, seed: 0, tolerance: 5e-5 }
    }

    setters! {
        seed: u64,
        tolerance: f64,
    }

    /// Finds the communities of a graph.
    pub fn fit(&self, graph: &Graph, exec: &Exec) -> Result<Communities> {
        let resolution = self.resolution;
        let is_sound = (0.0..f64::INFINITY).contains(&resolution);
        ensure!(is_sound, "resolution must be finite and not negative, got {resolution}");
        ensure!(self.tolerance >= 0.0, "tolerance must be at least 0, got {}", self.tolerance);
        let chance = resolution / graph.degrees.iter().sum::<f64>();
        let (mut labels, mut random) = (
            memory::collect(0..graph.len())?,
            Random::seed_from_u64(self.seed ^ resolution.to_bits()),
        );
        let mut before = f64::NEG_INFINITY;
        loop {
            labels = iterate(graph, labels, chance, &mut random, exec)?;
            let after = modularity(graph, &labels, chance)?;
            if after - std::mem::replace(&mut before, after) <= self.tolerance {
                break;
            }
        }
        let mut labels = connected(graph, &labels)?;
        let modularity = modularity(graph, &labels, chance)?;
        if let Some(nodes) = &graph.nodes {
            labels = memory::collect(nodes.iter().map(|&node| labels[node]))?;
        }
        Ok(Communities { labels: by_size(labels)?, modularity })
    }

    /// Runs each of `options` on one graph, side by side.
    #[cfg_attr(not(feature = "python"), expect(dead_code))]
    pub(crate) fn fit_each(
        options: &[Self],
        graph: &Graph,
        exec: &Exec,
    ) -> Result<Vec<Communities>> {
        let work = options.len() * graph.n_edges() * 64 * SCALAR;
        let stage = exec.stage("resolutions", options.len());
        exec.map(work, options.iter(), |options| {
            options.fit(graph, exec).inspect(|_| stage.advance(1))
        })
    }
}

/// One iteration: improves `labels` on the graph, and then on ever coarser graphs of their parts.
fn iterate(
    graph: &Graph,
    mut labels: Vec<usize>,
    chance: f64,
    random: &mut Random,
    exec: &Exec,
) -> Result<Vec<usize>> {
    // For each node of the given graph, the node of the coarse graph that holds it.
    let (mut nodes, mut graph) = (memory::collect(0..graph.len())?, Cow::Borrowed(graph));
    loop {
        let level = Level { graph: &graph, chance, exec };
        level.move_nodes(&mut labels, random)?;
        let mut parts = level.refine(&labels, random)?;
        let n_parts = renumber(&mut parts)?;
        if n_parts == graph.len() {
            nodes.iter_mut().for_each(|node| *node = labels[*node]);
            return Ok(nodes);
        }
        renumber(&mut labels)?;
        let mut coarse = memory::zeroed(n_parts)?;
        parts.iter().zip(&labels).for_each(|(&part, &label)| coarse[part] = label);
        nodes.iter_mut().for_each(|node| *node = parts[*node]);
        (labels, graph) = (coarse, Cow::Owned(graph.aggregated(&parts, n_parts, exec)?));
    }
}

fn modularity(graph: &Graph, labels: &[usize], chance: f64) -> Result<f64> {
    let (mut totals, mut cut) = (memory::zeroed::<f64>(labels.len())?, 0.0);
    for (node, &label) in labels.iter().enumerate() {
        totals[label] += graph.degrees[node];
        let crossing = |(other, weight): (usize, f64)| weight * f64::from(labels[other] != label);
        cut += graph.edges(node).map(crossing).sum::<f64>();
    }
    let by_chance = chance * totals.iter().map(|total| total * total).sum::<f64>();
    Ok(1.0 - (cut + by_chance) / totals.iter().sum::<f64>())
}

/// The connected pieces of the communities. An iteration that ends because no
/// parts merge can leave a community in pieces, and splitting it only adds modularity.
fn connected(graph: &Graph, labels: &[usize]) -> Result<Vec<usize>> {
    let mut sets = DisjointSets::new(labels.len())?;
    for (node, &label) in labels.iter().enumerate() {
        for (other, _) in
            graph.edges(node).filter(|&(other, _)| other < node && labels[other] == label)
        {
            sets.merge(other, node);
        }
    }
    memory::collect((0..labels.len()).map(|node| sets.root(node)))
}

/// Numbers the pieces from the largest on, and those of one size by their first rows.
fn by_size(mut pieces: Vec<usize>) -> Result<Vec<usize>> {
    let mut sizes = memory::zeroed::<usize>(renumber(&mut pieces)?)?;
    pieces.iter().for_each(|&piece| sizes[piece] += 1);
    let mut order = memory::collect(0..sizes.len())?;
    order.sort_unstable_by_key(|&piece| (Reverse(sizes[piece]), piece));
    let mut ranks = sizes;
    order.iter().enumerate().for_each(|(rank, &piece)| ranks[piece] = rank);
    pieces.iter_mut().for_each(|piece| *piece = ranks[*piece]);
    Ok(pieces)
}
