//! What every kind of data offers the algorithms.

use std::ops::Range;

use super::points::Points;
use super::sparse::SparsePoints;
use crate::{Error, Exec, Objects, Real, Result, Scale};

/// The most rows in a tile.
pub(crate) const MAX_ROWS: usize = 64;

/// Objects with a symmetric dissimilarity that is never negative: [`Points`], [`SparsePoints`], a
/// [`Stored`](crate::Stored) matrix, or your own objects through [`with_distance`](crate::with_distance).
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

    /// The number of columns that the caller's rows have, if the objects are rows.
    #[doc(hidden)]
    fn n_columns(&self) -> Option<usize> {
        None
    }

    /// Whether an object says enough about itself to stand for a cluster.
    #[doc(hidden)]
    fn may_be_center(&self, _object: usize) -> bool {
        true
    }

    /// Whether any pairs cost alike. Stored ones are cheap only along whole rows.
    #[doc(hidden)]
    fn computes_pairs(&self) -> bool {
        false
    }

    /// The coordinates, for the shortcuts that need them.
    #[doc(hidden)]
    fn as_points(&self) -> Option<&Points<'_, T>> {
        None
    }

    /// The same for sparse rows.
    #[doc(hidden)]
    fn as_sparse(&self) -> Option<&SparsePoints<T>> {
        None
    }

    /// The coordinates, which the algorithm `name` cannot do without.
    #[doc(hidden)]
    fn coordinates(&self, name: &str) -> Result<&Points<'_, T>> {
        let refusal = || format!("{name} needs coordinates, not precomputed distances");
        self.as_points().ok_or_else(|| Error::Invalid(refusal()))
    }
}

/// Some objects of a source, laid out as the columns of tiles.
pub trait Panel<T>: Send + Sync {
    /// Writes the dissimilarities of `rows` to the panel's objects at positions `columns`.
    ///
    /// `columns` starts on a strip. Each row takes `padded(columns.len())` values of `tile`,
    /// and the padding is finite but meaningless. Rows that do not fit are those that come next.
    fn fill(&self, rows: Objects, columns: Range<usize>, tile: &mut [T], exec: &Exec);

    /// The work of one pair.
    fn cost(&self) -> usize;

    /// Whether a row takes as long to meet a few of its objects as to meet a whole block of them.
    fn is_an_index(&self) -> bool {
        false
    }
}
