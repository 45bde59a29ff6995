//! A binary tree of merges, from edges between objects.

use crate::partition::renumber;
use crate::reduce::disjoint::DisjointSets;
use crate::reduce::spanning::Edge;
use crate::{Error, Result, error::ensure, memory};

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

/// The labels after all but the last `n_clusters - 1` merges, numbered in the order of their first rows.
pub fn cut(merges: &[Merge], n_clusters: usize) -> Result<Vec<usize>> {
    let count = merges.len() + 1;
    ensure!(
        (1..=count).contains(&n_clusters),
        "cannot form {n_clusters} clusters from {count} rows"
    );
    labels_after(
        &memory::collect(merges[..count - n_clusters].iter().map(|merge| merge.children))?,
        count,
    )
}

/// The same after the merges of these `children`, among `count` objects.
pub(crate) fn labels_after(children: &[[usize; 2]], count: usize) -> Result<Vec<usize>> {
    let mut tops = memory::collect(0..count + children.len())?;
    for (node, pair) in (count..tops.len()).zip(children).rev() {
        ensure!(pair.iter().all(|&child| child < node), "the merges do not form a tree");
        pair.iter().for_each(|&child| tops[child] = tops[node]);
    }
    renumber(&mut tops)?;
    tops.truncate(count);
    Ok(tops)
}
