//! What every call stands on: errors, fallible memory, threads and cancellation.

pub(crate) mod error;
pub(crate) mod exec;
pub(crate) mod memory;
pub(crate) mod pages;
mod pool;
pub(crate) mod progress;
