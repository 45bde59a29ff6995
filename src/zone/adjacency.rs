//! Which cells of a grid or a mesh are neighbours.

use super::STRETCH;
use crate::matrix::blocks;
use crate::{Exec, IGNORED, Result, error::ensure, memory};

/// A list of numbers for each key, all in one buffer.
pub(crate) struct Lists {
    starts: Vec<usize>,
    items: Vec<u32>,
}

impl Lists {
    /// Sorts pairs of a key and an item by counting. Each list keeps the order of its items.
    pub fn group(n_keys: usize, pairs: impl Iterator<Item = (usize, u32)> + Clone) -> Result<Self> {
        let mut starts = memory::zeroed::<usize>(n_keys + 2)?;
        pairs.clone().for_each(|(key, _)| starts[key + 2] += 1);
        (2..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
        let mut items = memory::zeroed(starts[n_keys + 1])?;
        pairs.for_each(|(key, item)| {
            items[starts[key + 1]] = item;
            starts[key + 1] += 1;
        });
        starts.pop();
        Ok(Self { starts, items })
    }

    #[inline]
    pub fn get(&self, key: usize) -> &[u32] {
        &self.items[self.starts[key]..self.starts[key + 1]]
    }
}

/// The neighbours of each cell. A grid computes them, and a mesh lists them.
pub(crate) enum Adjacency {
    /// The stride and the length of each axis of a row-major grid, whose cells share faces.
    Grid {
        axes: Vec<(usize, usize)>,
        count: usize,
    },
    Listed(Lists),
}

impl Adjacency {
    pub fn grid(shape: &[usize]) -> Self {
        let (mut axes, mut count) = (Vec::new(), 1_usize);
        for &length in shape.iter().rev() {
            axes.push((count, length));
            count = count.saturating_mul(length);
        }
        Self::Grid { axes, count }
    }

    /// `pairs` holds two neighbours after another, in any order and with any repeats.
    pub fn of_pairs(count: usize, pairs: &[u32], exec: &Exec) -> Result<Self> {
        let is_sound = u32::try_from(count).is_ok() && pairs.iter().all(|&x| (x as usize) < count);
        ensure!(is_sound, "neighbours must be among the {count} cells");
        let (pairs, _) = pairs.as_chunks::<2>();
        let both_ways = pairs.iter().flat_map(|&[a, b]| [(a as usize, b), (b as usize, a)]);
        let repeated = Self::Listed(Lists::group(count, both_ways)?);
        repeated.between(&memory::collect(0..count)?, count, exec)
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Grid { count, .. } => *count,
            Self::Listed(lists) => lists.starts.len() - 1,
        }
    }

    #[inline]
    pub fn for_each_neighbour(&self, cell: usize, mut visit: impl FnMut(usize)) {
        match self {
            Self::Listed(lists) => lists.get(cell).iter().for_each(|&other| visit(other as usize)),
            Self::Grid { axes, .. } => {
                for &(stride, length) in axes {
                    let position = cell / stride % length;
                    if position > 0 {
                        visit(cell - stride);
                    }
                    if position + 1 < length {
                        visit(cell + stride);
                    }
                }
            }
        }
    }

    /// Visits each pair of neighbours once. On a grid this needs no division.
    pub fn for_each_pair(&self, exec: &Exec, mut visit: impl FnMut(usize, usize)) -> Result<()> {
        for cells in blocks(0..self.count(), STRETCH) {
            exec.check()?;
            let Self::Grid { axes, .. } = self else {
                for cell in cells {
                    self.for_each_neighbour(cell, |other| {
                        if other < cell {
                            visit(other, cell);
                        }
                    });
                }
                continue;
            };
            for &(stride, length) in axes {
                // In a slab, all cells but those of the first layer have one before them.
                let slab = stride * length;
                let mut offset = cells.start % slab;
                for cell in cells.clone() {
                    if offset >= stride {
                        visit(cell - stride, cell);
                    }
                    offset = if offset + 1 < slab { offset + 1 } else { 0 };
                }
            }
        }
        Ok(())
    }

    /// Which groups of cells are neighbours. Cells of the group [`IGNORED`] are left out.
    pub fn between(&self, groups: &[usize], n_groups: usize, exec: &Exec) -> Result<Self> {
        ensure!(u32::try_from(groups.len()).is_ok(), "at most {} cells can be linked", u32::MAX);
        let is_sound = groups.iter().all(|&group| group == IGNORED || group < n_groups);
        ensure!(is_sound && groups.len() == self.count(), "each cell needs a group");
        let cells = groups.iter().copied().zip(0..).filter(|&(group, _)| group != IGNORED);
        let members = Lists::group(n_groups, cells)?;
        let (mut starts, mut items) = (memory::reserved(n_groups + 1)?, Vec::new());
        let (mut listed_for, mut found) = (memory::filled(n_groups, IGNORED)?, Ok(()));
        for group in 0..n_groups {
            if group % STRETCH == 0 {
                exec.check()?;
            }
            starts.push(items.len());
            listed_for[group] = group;
            for &cell in members.get(group) {
                self.for_each_neighbour(cell as usize, |neighbour| {
                    let other = groups[neighbour];
                    if other != IGNORED && listed_for[other] != group && found.is_ok() {
                        listed_for[other] = group;
                        found = memory::push(&mut items, other as u32);
                    }
                });
            }
        }
        starts.push(items.len());
        found.map(|()| Self::Listed(Lists { starts, items }))
    }
}
