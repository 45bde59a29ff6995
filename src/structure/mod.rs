//! Whether the density of the rows dips between neighbouring clusters.
//!
//! The policy, such as which valleys count, is in the Python package.

mod valleys;
mod windows;

pub(crate) use valleys::{Valley, valleys};
