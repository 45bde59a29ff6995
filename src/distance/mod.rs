//! The distance engine.
//!
//! A [`Source`] knows the dissimilarity of any two of its objects. An algorithm picks the objects
//! that will lie across the SIMD lanes, and the source packs them into a [`Panel`]. The algorithm
//! then [sweeps](tile::sweep) other objects over that panel and gets one small tile of
//! dissimilarities after another, which it reduces while the tile is still in the L1 cache.
//!
//! ```text
//!                 panel: one object a lane, in strips of 32
//!               ┌────────┬────────┬────────┐
//!   rows: one   │        │  tile  │        │   →  nearest, sums, extremes, swap costs
//!   at a time   └────────┴────────┴────────┘
//! ```
//!
//! Lanes run across objects, not features, so vectors are full even for two features and no pair
//! needs a horizontal sum. Differences are taken before they are squared, so data far from the
//! origin keeps its digits. [`Points`] compute their tiles and [`Stored`] matrices copy them;
//! no algorithm knows which it has, except to take a shortcut that coordinates allow.

mod cached;
pub(crate) mod centroids;
mod formula;
mod kernel;
pub(crate) mod medoid;
mod metric;
pub(crate) mod nearest;
mod pairwise;
mod points;
mod power;
mod prepare;
pub(crate) mod row;
mod stored;
mod subset;
pub(crate) mod sums;
pub(crate) mod symmetric;
pub(crate) mod tile;

use std::ops::Range;

pub(crate) use cached::Cached;
pub(crate) use formula::Formula;
pub(crate) use kernel::Packed;
pub use metric::Metric;
pub use nearest::assign;
pub use pairwise::{pairwise_distances, pairwise_distances_into};
pub(crate) use points::PointPanel;
pub use points::Points;
pub use stored::Stored;
pub(crate) use subset::Subset;
#[cfg(feature = "python")]
pub(crate) use {pairwise::fill_matrix, points::Recipe, stored::Layout};

use crate::{Exec, Objects, Real, Result, Scale};

/// Panels hold their objects in strips of this many, a whole number of vectors at every level.
pub(crate) const STRIP: usize = 32;

/// `count` rounded up to whole strips.
pub(crate) const fn padded(count: usize) -> usize {
    count.next_multiple_of(STRIP)
}

/// Objects with a symmetric dissimilarity that is never negative: [`Points`] or [`Stored`].
pub trait Source<T: Real>: Sync {
    /// The number of objects.
    fn n_objects(&self) -> usize;

    /// Lays `objects` across the lanes.
    #[doc(hidden)]
    fn panel(&self, objects: Objects, exec: &Exec) -> Result<Box<dyn Panel<T> + '_>>;

    /// What a value in a tile must be multiplied by to give the dissimilarity.
    #[doc(hidden)]
    fn unit(&self) -> Scale;

    /// The work of one pair.
    #[doc(hidden)]
    fn cost(&self) -> usize;

    /// The coordinates, for the shortcuts that need them.
    #[doc(hidden)]
    fn as_points(&self) -> Option<&Points<'_, T>> {
        None
    }
}

/// Some objects of a source, laid out as the columns of tiles.
pub trait Panel<T>: Send + Sync {
    /// Writes the dissimilarities of `rows` to the panel's objects at positions `columns`.
    ///
    /// `columns` starts on a strip. Each row takes [`padded`]`(columns.len())` values of `tile`,
    /// and the padding is finite but meaningless. Rows that do not fit are those that come next.
    fn fill(&self, rows: Objects, columns: Range<usize>, tile: &mut [T], exec: &Exec);

    /// The work of one pair.
    fn cost(&self) -> usize;
}
