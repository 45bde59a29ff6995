//! Whether the density of the rows dips between neighbouring clusters.
//!
//! `contacts.rs` finds which clusters touch, and where. `landscape.rs` measures the valley at one
//! such border, in standard errors, by the tubes of `tube.rs` and `wide.rs` and the paths of `paths.rs`.
//! `borders.rs` does so for a whole labeling, and joins the clusters whose border is weak.
//! The Python package decides how deep a valley must be.

mod borders;
mod contacts;
mod landscape;
mod paths;
mod tube;
mod wide;
mod windows;

pub(crate) use borders::{Borders, LeastDepth, Valley};
pub(crate) use landscape::Landscape;
pub(crate) use paths::Paths;
pub(crate) use wide::AllAxes;
