//! The loops over cells that zoning needs.

pub(crate) mod adjacency;
pub(crate) mod borders;
pub(crate) mod faces;
pub(crate) mod merging;
pub(crate) mod pieces;
pub(crate) mod regions;

/// Cells or pieces between two looks at the interrupt.
const STRETCH: usize = 1 << 14;
