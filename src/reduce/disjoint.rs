//! Sets of objects that only ever merge.

use crate::{Result, memory};

/// A union-find structure over fewer than 2³² objects.
pub(crate) struct DisjointSets {
    parents: Vec<u32>,
    /// Valid at the roots.
    sizes: Vec<u32>,
}

impl DisjointSets {
    /// Each object alone.
    pub fn new(count: usize) -> Result<Self> {
        Ok(Self { parents: memory::collect(0..count as u32)?, sizes: memory::filled(count, 1)? })
    }

    /// The object that stands for the set of `object`.
    #[inline]
    pub fn root(&mut self, mut object: usize) -> usize {
        while self.parents[object] as usize != object {
            self.parents[object] = self.parents[self.parents[object] as usize];
            object = self.parents[object] as usize;
        }
        object
    }

    pub fn size(&self, root: usize) -> usize {
        self.sizes[root] as usize
    }

    /// Merges the sets of two objects, and gives the new root. `None` if they were in one set.
    pub fn merge(&mut self, first: usize, second: usize) -> Option<usize> {
        let (first, second) = (self.root(first), self.root(second));
        if first == second {
            return None;
        }
        let (small, large) =
            if self.size(first) < self.size(second) { (first, second) } else { (second, first) };
        self.parents[small] = large as u32;
        self.sizes[large] += self.sizes[small];
        Some(large)
    }
}
