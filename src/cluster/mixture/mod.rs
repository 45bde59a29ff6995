//! Gaussian mixtures.
//!
//! There is one EM, in `em.rs`. `fit.rs` runs it for the public [`GaussianMixture`], in units of
//! its own, and `candidate.rs` for the vote, with a background for outliers and shrunk covariances.

#![cfg_attr(not(feature = "python"), allow(dead_code, reason = "only the vote reads some parts"))]

mod blocks;
mod components;
mod em;
mod fit;
mod frame;
mod kernels;
mod model;
mod start;
mod sums;
pub(super) mod triangle;

pub use components::Covariance;
pub use fit::{GaussianMixture, MixtureFit};
pub use model::Mixture;
pub use start::MixtureInit;

#[cfg(feature = "python")]
pub(crate) mod algebra;
#[cfg(feature = "python")]
mod candidate;
#[cfg(feature = "python")]
pub(crate) mod columns;
#[cfg(feature = "python")]
mod grow;
#[cfg(feature = "python")]
mod polynomial;
#[cfg(feature = "python")]
mod split;
#[cfg(feature = "python")]
mod streamed;

#[cfg(feature = "python")]
pub(crate) use {
    candidate::{Fit, renumber},
    columns::Columns,
    components::Components,
    frame::Frame,
    grow::Growth,
    polynomial::most_likely,
};
