//! The condensed tree: a hierarchy in which a split counts only if both sides are large enough.
//! Otherwise the smaller side's rows merely leave the cluster, which lives on.

use crate::cluster::linkage::Merge;
use crate::{Result, memory};

/// Levels are distances here, where the literature has their inverses.
#[derive(Clone, Copy)]
pub(super) struct Cluster {
    pub parent: usize,
    pub size: usize,
    /// The level at which it splits off from its parent.
    pub birth: f64,
    /// The level at which it splits, or loses its last rows.
    pub death: f64,
    /// The level at which it first loses a row, or splits.
    pub reach: f64,
    /// The sum, over its rows, of the range of inverse levels in which they belong to it.
    pub stability: f64,
    pub is_leaf: bool,
}

pub(super) struct Condensed {
    /// The root, and then each cluster after its parent.
    pub clusters: Vec<Cluster>,
    /// For each row, the last cluster that it is in, and the level at which it leaves that.
    pub exits: Vec<(usize, f64)>,
}

impl Condensed {
    /// `merges` rise in height, and `min_size` is at least 2.
    pub fn new(merges: &[Merge], min_size: usize) -> Result<Self> {
        let count = merges.len() + 1;
        let size_of = |node: usize| node.checked_sub(count).map_or(1, |merge| merges[merge].size);
        // Merges of one height come in an arbitrary order, and can join stray rows into a node of
        // any size. Such a node is no cluster, so a side of a split is judged by its largest part
        // below that height.
        let mut parts = memory::filled(merges.len(), 1)?;
        let part_below = |parts: &[usize], node: usize, height: f64| match node.checked_sub(count) {
            Some(merge) if merges[merge].height == height => parts[merge],
            _ => size_of(node),
        };
        for (number, &Merge { children: [first, second], height, .. }) in merges.iter().enumerate()
        {
            parts[number] =
                part_below(&parts, first, height).max(part_below(&parts, second, height));
        }
        // In units of the highest level, inverses stay in range at any magnitude of the data.
        let unit = merges.last().map_or(1.0, |last| last.height);
        let newborn = |parent, size, birth| Cluster {
            parent,
            size,
            birth,
            death: 0.0,
            reach: 0.0,
            stability: 0.0,
            is_leaf: true,
        };
        let mut clusters = vec![newborn(0, count, f64::INFINITY)];
        // For each node its cluster, and the level at which it left that, or `STAYS`.
        const STAYS: f64 = -1.0;
        let mut exits = memory::filled(2 * count - 1, (0, STAYS))?;
        for (number, &Merge { children, height, .. }) in merges.iter().enumerate().rev() {
            let (parent, level) = exits[count + number];
            if level != STAYS {
                children.into_iter().for_each(|child| exits[child] = (parent, level));
                continue;
            }
            let is_large = |child| part_below(&parts, child, height) >= min_size;
            let is_split = children.into_iter().all(is_large);
            for child in children {
                let (size, cluster) = (size_of(child), &mut clusters[parent]);
                if is_large(child) && !is_split {
                    exits[child] = (parent, STAYS);
                    continue;
                }
                if height < cluster.birth {
                    cluster.stability += size as f64 * (unit / height - unit / cluster.birth);
                }
                (cluster.death, cluster.reach) = (height, cluster.reach.max(height));
                cluster.is_leaf = !is_split;
                exits[child] = if is_split { (clusters.len(), STAYS) } else { (parent, height) };
                if is_split {
                    memory::push(&mut clusters, newborn(parent, size, height))?;
                }
            }
        }
        exits.truncate(count);
        Ok(Self { clusters, exits })
    }
}
