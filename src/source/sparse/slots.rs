//! Places for some columns in a table, whose size follows their number and not the data's width.

use crate::{Result, memory};

/// Up to so many columns for each value, a table of all columns is faster than hashing.
const COLUMNS_PER_VALUE: usize = 8;
/// 2⁶⁴ over the golden ratio, which spreads consecutive numbers evenly.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// Gives each column a slot of its own. Columns that were never inserted get an unused one.
pub(crate) struct Slots {
    /// For hashing, the column in each slot plus one. Empty if every column is its own slot.
    keys: Vec<usize>,
    count: usize,
    /// For hashing, one bit for each of eight parts of each slot's share of the hashes.
    marks: Vec<u8>,
}

impl Slots {
    /// For the columns of `n_values` values.
    pub fn new(n_columns: usize, n_values: usize) -> Result<Self> {
        if n_columns <= n_values.saturating_mul(COLUMNS_PER_VALUE) {
            return Ok(Self { keys: Vec::new(), count: n_columns + 1, marks: Vec::new() });
        }
        // At least half stay unused, so that searches are short.
        let count = 2 * n_values + 1;
        Ok(Self { keys: memory::zeroed(count)?, count, marks: memory::zeroed(count)? })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Whether slots are in the order of their columns.
    pub fn are_ordered(&self) -> bool {
        self.keys.is_empty()
    }

    /// The slot at which the search for a column starts, and its bit among that slot's marks.
    #[inline(always)]
    fn place(&self, column: usize) -> (usize, u8) {
        let hash = (column as u64).wrapping_mul(GOLDEN);
        let part = ((u128::from(hash) * (8 * self.count) as u128) >> 64) as usize;
        (part / 8, 1 << (part % 8))
    }

    /// False for most columns that were never inserted. Unlike a search, it takes no branch.
    #[inline(always)]
    pub fn may_hold(&self, column: usize) -> bool {
        let (slot, bit) = self.place(column);
        self.marks.get(slot).is_none_or(|marks| marks & bit != 0)
    }

    /// Asks for what the search for a column will read, and returns the slot at which it starts.
    #[inline(always)]
    pub fn prefetch(&self, column: usize) -> usize {
        let slot = if self.are_ordered() { column } else { self.place(column).0 };
        memory::prefetch(&self.keys, slot);
        slot
    }

    #[inline(always)]
    pub fn find(&self, column: usize) -> usize {
        if self.are_ordered() {
            // The last slot stays unused, for columns beyond the table.
            return column.min(self.count - 1);
        }
        let mut slot = self.place(column).0;
        while (self.keys[slot] != 0) & (self.keys[slot] != column + 1) {
            slot = if slot + 1 == self.count { 0 } else { slot + 1 };
        }
        slot
    }

    #[inline(always)]
    pub fn insert(&mut self, column: usize) -> usize {
        let slot = self.find(column);
        if let Some(key) = self.keys.get_mut(slot) {
            *key = column + 1;
            let (first, bit) = self.place(column);
            self.marks[first] |= bit;
        }
        slot
    }
}
