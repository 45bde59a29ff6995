//! The distance engine.
//!
//! A [`Source`] knows the dissimilarity of any two of its objects. An algorithm picks the objects
//! that will lie across the SIMD lanes, and the source packs them into a panel. The algorithm
//! then sweeps other objects over that panel and gets one small tile of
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

mod dense;
pub(crate) mod function;
mod interface;
mod magnitude;
mod points;
mod products;
pub(crate) mod sparse;
pub(crate) mod stored;
mod subset;
mod summed;

pub(crate) use dense::PointPanel;
pub use function::with_distance;
pub use interface::Source;
pub(crate) use interface::{MAX_ROWS, Panel};
#[cfg(feature = "python")]
pub(crate) use magnitude::check_resolved;
pub(crate) use magnitude::rescaled;
pub use points::Points;
pub(crate) use points::Purpose;
pub use sparse::{SparseMatrix, SparsePoints};
pub use stored::Stored;
pub(crate) use subset::{Subset, with_members};
pub(crate) use summed::for_sums;
