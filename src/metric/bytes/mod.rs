//! Metrics on tables of flags or 8-bit integers, which are never widened to floats.
//!
//! A row is encoded as a few sums and then its bits or bytes, all in the words of an `f64` table,
//! so that the engine moves it like any other row. The arithmetic is on integers and so is exact:
//! the distances are those of the same values as `f64`, and cosines differ from those by rounding.

mod encode;
mod kernel;

use std::sync::Arc;

use self::encode::Encoding;
use self::kernel::{Count, Counted, Finish};
use super::formula::{Options, Prepared, Shared};
use super::kernel::Unpacked;
use super::table::Table;
use crate::{Error, Exec, Result, error::ensure};

/// Up to this many products of bytes, their sum fits in 32 bits.
pub(crate) const MOST_COLUMNS: usize = 1 << 16;

/// What the bytes of a table stand for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Cell {
    Flag,
    Unsigned,
    Signed,
}

/// A metric for rows of one type of cell and one width.
pub(crate) struct ByteMetric {
    encoding: Encoding,
    /// The formula, if it is one of this module.
    counted: Option<Counted>,
    /// It reads the rows that [`Self::prepare`] gives.
    pub formula: Shared<f64>,
}

impl ByteMetric {
    pub fn new(name: &str, cell: Cell, n_columns: usize) -> Result<Self> {
        let (count, finish) = match name {
            "jaccard" | "dice" => {
                let formula = super::by_name(name, &Options::default())?;
                return Ok(Self { encoding: Encoding::Bits, counted: None, formula });
            }
            "euclidean" => (Count::Squares, Finish::Root),
            "sqeuclidean" => (Count::Squares, Finish::Sum),
            "cosine" => (Count::Squares, Finish::Cosine),
            "manhattan" => (Count::Gaps, Finish::Sum),
            "hamming" => (Count::Unequal, Finish::Share),
            _ => return Err(Error::Invalid(format!("the metric {name} needs floats"))),
        };
        // Two flags differ by 0 or 1, so all three counts are the number of bits that differ.
        let (encoding, own_count) = match cell {
            Cell::Flag => (Encoding::Bits, Count::Bits),
            _ => (Encoding::Bytes { signed: cell == Cell::Signed }, count),
        };
        let fits = encoding == Encoding::Bits || n_columns <= MOST_COLUMNS;
        ensure!(fits, "rows of more than {MOST_COLUMNS} bytes need floats");
        let is_straight = count == Count::Squares;
        let counted = Counted { count: own_count, finish, n_columns, is_straight };
        Ok(Self { encoding, counted: Some(counted), formula: Arc::new(counted) })
    }

    /// Compares a row with bytes where they lie. Flags shrink so much that encoding them pays.
    pub fn fill_unpacked(&self, job: Unpacked<f64, u8>, exec: &Exec) -> bool {
        match (self.counted, self.encoding) {
            (Some(counted), Encoding::Bytes { signed }) => counted.along_rows(job, signed, exec),
            _ => false,
        }
    }

    pub fn prepare(&self, table: Table<u8>, exec: &Exec) -> Result<Prepared<'static, f64>> {
        let prepared = self.encoding.encode(table, exec)?;
        let mut rows = prepared.values.chunks_exact(prepared.n_features);
        if self.counted.is_some_and(|counted| counted.finish == Finish::Cosine)
            && let Some(row) = rows.position(|row| row[encode::SQUARE] == 0.0)
        {
            return Err(table.bad_row(row, super::normalise::NO_DIRECTION));
        }
        Ok(prepared)
    }
}
