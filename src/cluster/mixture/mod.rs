//! Gaussian mixtures, on a few thousand rows of a few columns.

pub(crate) mod algebra;
pub(crate) mod columns;
mod em;
mod grow;
mod split;

pub(crate) use columns::Columns;
pub(crate) use em::{Covariance, Fit, most_likely};
pub(crate) use grow::Growth;
