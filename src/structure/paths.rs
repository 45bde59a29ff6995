//! The densest paths between rows, from their spanning tree under mutual reachability.
//!
//! An edge of that tree is as long as the radius of a ball that holds a few rows there, so long
//! edges mean a low density. Of all paths between two rows, the tree's has the shortest longest edge.

use crate::reduce::disjoint::DisjointSets;
use crate::{IGNORED, Result, error::ensure, memory};

pub(crate) struct Paths {
    /// Shortest first.
    pub(super) edges: Vec<[usize; 2]>,
    /// For each row, its shortest edge.
    pub(super) radii: Vec<f64>,
    /// As the edges merge sets of rows, the smaller set hangs below the larger. This is the row that
    /// each row hangs below, and the length of the edge that put it there.
    parents: Vec<(usize, f64)>,
}

impl Paths {
    /// From the tree's edges and their rising lengths.
    pub fn new(edges: &[[usize; 2]], lengths: &[f64]) -> Result<Self> {
        let n_rows = edges.len() + 1;
        let is_whole =
            lengths.len() == edges.len() && edges.as_flattened().iter().all(|&row| row < n_rows);
        ensure!(is_whole, "the edges are not those of a spanning tree");
        let mut sets = DisjointSets::new(n_rows)?;
        let mut radii = memory::filled(n_rows, f64::INFINITY)?;
        let mut parents = memory::collect((0..n_rows).map(|row| (row, f64::INFINITY)))?;
        for (&[first, second], &length) in edges.iter().zip(lengths) {
            let roots = [sets.root(first), sets.root(second)];
            if let Some(root) = sets.merge(first, second) {
                parents[roots[0] + roots[1] - root] = (root, length);
            }
            radii[first] = radii[first].min(length);
            radii[second] = radii[second].min(length);
        }
        Ok(Self { edges: memory::collect(edges.iter().copied())?, radii, parents })
    }

    /// The longest edge on the path between two rows.
    pub(super) fn bottleneck(&self, [mut first, mut second]: [usize; 2]) -> f64 {
        let mut longest = 0.0;
        while first != second && longest < f64::INFINITY {
            if self.parents[second].1 < self.parents[first].1 {
                (first, second) = (second, first);
            }
            (first, longest) = self.parents[first];
        }
        longest
    }

    /// Gives each row without a label the label that it reaches by the densest path.
    pub(super) fn spread(&self, labels: &mut [usize]) -> Result<()> {
        let mut sets = DisjointSets::new(labels.len())?;
        for &[first, second] in &self.edges {
            let ends = [labels[sets.root(first)], labels[sets.root(second)]];
            if ends.contains(&IGNORED)
                && let Some(root) = sets.merge(first, second)
            {
                labels[root] = if ends[0] == IGNORED { ends[1] } else { ends[0] };
            }
        }
        (0..labels.len()).for_each(|row| labels[row] = labels[sets.root(row)]);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Rows on a line, with a long edge between the third and the fourth.
    fn line() -> Paths {
        Paths::new(&[[0, 1], [3, 4], [1, 2], [2, 3]], &[1.0, 1.0, 2.0, 5.0]).unwrap()
    }

    #[test]
    fn the_bottleneck_is_the_longest_edge_between_two_rows() {
        assert_eq!(
            [[0, 1], [2, 0], [1, 4], [3, 3]].map(|rows| line().bottleneck(rows)),
            [1.0, 2.0, 5.0, 0.0]
        );
    }

    #[test]
    fn labels_spread_up_to_the_longest_edge() {
        let mut labels = [0, IGNORED, IGNORED, IGNORED, 1];
        line().spread(&mut labels).unwrap();
        assert_eq!(labels, [0, 0, 0, 1, 1]);
    }
}
