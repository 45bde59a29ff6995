//! Sparse rows as a source of dissimilarities.
//!
//! Two rows differ by their sizes less twice their overlap, and only columns that both store add to
//! the overlap. So a panel is an inverted index, and a row meets only the values that share a column
//! with it. Where that subtraction would lose digits, the pair is computed again more carefully.
//! A distance depends on its two rows alone, never on the panel that they meet in.

mod compressed;
mod double;
mod inverted;
mod matrix;
mod measure;
mod points;
mod postings;
mod row;
mod slots;
mod tiles;

pub(crate) use double::Double;
pub(crate) use inverted::InvertedIndex;
pub use matrix::SparseMatrix;
#[cfg(feature = "python")]
pub(crate) use matrix::check_structure;
pub(crate) use measure::{MEASURES, Measure};
pub use points::SparsePoints;
pub(crate) use row::Row;
pub(crate) use slots::Slots;
