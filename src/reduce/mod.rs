//! What algorithms make of tiles: matrices, nearest centres, sums, medoids and means.

pub(crate) mod add;
pub(crate) mod cached;
pub(crate) mod cells;
pub(crate) mod centroids;
pub(crate) mod disjoint;
pub(crate) mod fitted;
mod from_centroid;
mod fused;
#[cfg(feature = "python")]
pub(crate) mod lopsided;
pub(crate) mod medoid;
mod mirrored;
mod moments;
pub(crate) mod nearest;
pub(crate) mod neighbors;
pub(crate) mod pairwise;
pub(crate) mod row;
pub(crate) mod screen;
pub(crate) mod sorted;
pub(crate) mod spanning;
pub(crate) mod sparse;
#[cfg(feature = "python")]
pub(crate) mod summary;
pub(crate) mod sums;
pub(crate) mod symmetric;
pub(crate) mod tile;
pub(crate) mod triangle;
