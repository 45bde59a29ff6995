//! The condensed tree: a hierarchy in which a split counts only if two or more parts are large
//! enough. The rows of smaller parts merely leave the cluster.
//!
//! Edges of one length are removed together, as in the paper. Removing them one by one would let the
//! order of the rows decide where a row goes that is equally far from two clusters.

use crate::cluster::merges::Merge;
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
        let tied = |node: usize, height: f64| {
            node.checked_sub(count).filter(|&merge| merges[merge].height == height)
        };
        // For each merge, the large parts that it joins together with the merges that tie with it.
        let mut n_large = memory::zeroed::<u32>(merges.len())?;
        for (number, &Merge { children, height, .. }) in merges.iter().enumerate() {
            let large = |child| {
                tied(child, height)
                    .map_or(u32::from(size_of(child) >= min_size), |merge| n_large[merge])
            };
            n_large[number] = children.into_iter().map(large).sum();
        }
        // In units of the highest level, inverses stay in range at any magnitude of the data.
        let unit = merges.last().map(|last| last.height).filter(|&top| top > 0.0).unwrap_or(1.0);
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
            let is_split = n_large[number] >= 2;
            for child in children {
                let (size, cluster) = (size_of(child), &mut clusters[parent]);
                if let Some(merge) = tied(child, height) {
                    (exits[child], n_large[merge]) = ((parent, STAYS), n_large[number]);
                    continue;
                }
                if size >= min_size && !is_split {
                    exits[child] = (parent, STAYS);
                    continue;
                }
                if height < cluster.birth {
                    cluster.stability += size as f64 * (unit / height - unit / cluster.birth);
                }
                (cluster.death, cluster.reach) = (height, cluster.reach.max(height));
                cluster.is_leaf = !is_split;
                exits[child] = (parent, height);
                if size >= min_size {
                    exits[child] = (clusters.len(), STAYS);
                    memory::push(&mut clusters, newborn(parent, size, height))?;
                }
            }
        }
        exits.truncate(count);
        Ok(Self { clusters, exits })
    }
}
