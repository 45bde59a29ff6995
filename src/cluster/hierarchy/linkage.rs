//! The ways to measure between clusters.

/// The distance between two clusters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// The root of twice what merging them adds to the sum of squares. It needs straight-line
    /// distances, and takes stored ones for such.
    Ward,
    /// The mean distance between their rows.
    Average,
    /// The largest distance between their rows.
    Complete,
    /// The least distance between their rows.
    Single,
}
