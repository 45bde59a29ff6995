//! The neighbours of many queries, written by many threads.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::neighbor::Neighbor;
use crate::{Result, memory};

/// A row for each query. Threads get queries from all over the table, so its cells are atomic;
/// relaxed loads and stores cost no more than plain ones.
pub(crate) struct Table {
    width: usize,
    distances: Vec<AtomicU64>,
    objects: Vec<AtomicUsize>,
}

impl Table {
    pub fn new(n_rows: usize, width: usize) -> Result<Self> {
        let size = n_rows.saturating_mul(width);
        Ok(Self { width, distances: memory::zeroed(size)?, objects: memory::zeroed(size)? })
    }

    /// Keeps as many of `neighbors` as fit in a row.
    #[inline(always)]
    pub fn set(&self, row: usize, neighbors: &[Neighbor]) {
        let cells = row * self.width..(row + 1) * self.width;
        let cells = self.distances[cells.clone()].iter().zip(&self.objects[cells]);
        for ((distance, object), neighbor) in cells.zip(neighbors) {
            distance.store(neighbor.distance().to_bits(), Relaxed);
            object.store(neighbor.object(), Relaxed);
        }
    }

    #[inline(always)]
    pub fn get(&self, row: usize, rank: usize) -> Neighbor {
        let cell = row * self.width + rank;
        let distance = f64::from_bits(self.distances[cell].load(Relaxed));
        Neighbor::new(distance, self.objects[cell].load(Relaxed))
    }

    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        let cells = row * self.width..(row + 1) * self.width;
        memory::prefetch_all(&self.distances[cells.clone()]);
        memory::prefetch_all(&self.objects[cells]);
    }

    /// The objects and the distances, row after row. They take over the table's memory.
    pub fn into_columns(self) -> (Vec<usize>, Vec<f64>) {
        let distances = self.distances.into_iter().map(|bits| f64::from_bits(bits.into_inner()));
        (self.objects.into_iter().map(AtomicUsize::into_inner).collect(), distances.collect())
    }
}
