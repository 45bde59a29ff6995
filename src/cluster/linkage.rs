//! A binary tree of merges, from edges between objects.

use crate::reduce::disjoint::DisjointSets;
use crate::reduce::spanning::Edge;
use crate::{Error, Result, memory};

/// A row of SciPy's linkage matrix. With n objects, those are the nodes 0 to n - 1, and merge i
/// makes the node n + i.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Merge {
    /// The two nodes that merge, the lower first.
    pub children: [usize; 2],
    /// Their distance.
    pub height: f64,
    /// The number of objects in both.
    pub size: usize,
}

/// Each of the `edges` of a spanning tree, in turn, merges the nodes that hold its ends.
pub(super) fn merges(edges: &[Edge]) -> Result<Vec<Merge>> {
    let count = edges.len() + 1;
    let (mut sets, mut nodes) = (DisjointSets::new(count)?, memory::collect(0..count as u32)?);
    let mut merges = memory::reserved(edges.len())?;
    for edge in edges {
        let [first, second] = edge.ends.map(|end| sets.root(end as usize));
        let root = sets.merge(first, second);
        let root = root.ok_or_else(|| Error::Invalid("the edges do not form a tree".into()))?;
        let [first, second] = [nodes[first] as usize, nodes[second] as usize];
        nodes[root] = (count + merges.len()) as u32;
        let children = [first.min(second), first.max(second)];
        merges.push(Merge { children, height: edge.length, size: sets.size(root) });
    }
    Ok(merges)
}
