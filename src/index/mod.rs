//! Indices of how well a partition fits the data, one file each.
//!
//! A file has an `ABOUT`, and a `scores` that takes any number of partitions of one source, and
//! the rows' weights. The partitions are checked, and ignore every row of weight 0.

#![cfg_attr(not(feature = "python"), allow(dead_code, reason = "only Python reads all properties"))]

pub(crate) mod definition;
mod ratio;

use std::borrow::Cow;

use crate::weights::Weights;
use crate::{Error, Exec, Partition, Real, Result, Source, memory};

/// The most clusters that share a pass. Each thread holds 2 kB of sums for each.
const SHARED_CLUSTERS: usize = 1 << 14;

/// Declares each index's module, gives it a variant of [`Index`], and lists it by name.
macro_rules! register {
    ($($module:ident as $variant:ident, $doc:literal;)+) => {
        $(pub(crate) mod $module;)+

        /// A measure of how well a partition fits the data.
        ///
        /// ```
        /// use clusterfit::{Exec, Index, Matrix, Metric, Partition, Points};
        ///
        /// let exec = Exec::default();
        /// let rows = Matrix::new(&[0.0, 1.0, 10.0, 11.0], 1)?;
        /// let points = Points::new(rows, Metric::Euclidean, &exec)?;
        /// let partition = Partition::from_labels(&[0, 0, 1, 1])?;
        /// assert_eq!(Index::Dunn.score(&points, &partition, &exec)?, 9.0);
        /// # Ok::<(), clusterfit::Error>(())
        /// ```
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Index {
            $(#[doc = $doc] $variant,)+
        }

        impl Index {
            /// Every index.
            pub const ALL: &[Self] = &[$(Self::$variant),+];
        }

        pub(crate) const ALL: &[definition::About] = &[$($module::ABOUT),+];

        fn by_name<T: Real>(
            name: &str,
            source: &dyn Source<T>,
            partitions: &[Partition],
            weights: &Weights,
            exec: &Exec,
        ) -> Result<Vec<f64>> {
            $(if name == $module::ABOUT.name {
                return $module::scores(source, partitions, weights, exec);
            })+
            Err(Error::Invalid(format!("unknown index {name:?}")))
        }
    };
}

register! {
    calinski_harabasz as CalinskiHarabasz, "Variance between clusters over that within; Euclidean only.";
    davies_bouldin as DaviesBouldin, "How much each cluster overlaps its worst neighbour. Lower is better.";
    dbcv as Dbcv, "Density within clusters against that between them, for any shape. Ignored rows score 0.";
    dunn as Dunn, "The least distance between clusters over the largest within one.";
    hubert_gamma as HubertGamma, "The correlation of distance with being in different clusters.";
    medoid_silhouette as MedoidSilhouette, "The silhouette with each cluster's medoid in its place.";
    silhouette as Silhouette, "The mean silhouette. [`Silhouette`] gives that of each row.";
}

impl Index {
    /// Its name in the Python package, such as `"davies_bouldin"`.
    pub fn name(self) -> &'static str {
        ALL[self as usize].name
    }

    /// Whether a better partition has a higher score.
    pub fn higher_is_better(self) -> bool {
        ALL[self as usize].higher_is_better
    }

    /// The score of one partition of the objects of `source`.
    pub fn score<T: Real>(
        self,
        source: &dyn Source<T>,
        partition: &Partition,
        exec: &Exec,
    ) -> Result<f64> {
        Ok(self.scores(source, std::slice::from_ref(partition), None, exec)?[0])
    }

    /// The score of each partition. They share their distances where that saves time.
    ///
    /// A whole number among the `weights` acts as that many copies of its row.
    pub fn scores<T: Real>(
        self,
        source: &dyn Source<T>,
        partitions: &[Partition],
        weights: Option<&[f64]>,
        exec: &Exec,
    ) -> Result<Vec<f64>> {
        scores(self.name(), source, partitions, &Weights::new(weights, source.n_objects())?, exec)
    }
}

/// The index `name` of each partition.
pub(crate) fn scores<T: Real>(
    name: &str,
    source: &dyn Source<T>,
    partitions: &[Partition],
    weights: &Weights,
    exec: &Exec,
) -> Result<Vec<f64>> {
    for partition in partitions {
        partition.check_length(source.n_objects())?;
        weights.check_for_index(partition)?;
    }
    let mut partitions = Cow::Borrowed(partitions);
    if !weights.are_uniform() {
        let kept = partitions.iter().map(|partition| partition.only(|row| weights.get(row) > 0.0));
        partitions = Cow::Owned(kept.collect::<Result<_>>()?);
    }
    let (mut found, mut rest) = (memory::reserved(partitions.len())?, &partitions[..]);
    while !rest.is_empty() {
        let mut n_clusters = 0;
        let fitting = rest.iter().take_while(|partition| {
            n_clusters += partition.n_clusters();
            n_clusters <= SHARED_CLUSTERS
        });
        let batch;
        (batch, rest) = rest.split_at(fitting.count().max(1));
        found.extend(by_name(name, source, batch, weights, exec)?);
    }
    Ok(found)
}

pub use calinski_harabasz::calinski_harabasz;
pub use davies_bouldin::davies_bouldin;
pub use dunn::dunn;
pub use silhouette::{Silhouette, Silhouettes};

#[cfg(test)]
mod tests {
    use crate::*;

    /// Silhouette, Davies-Bouldin, Dunn and Calinski-Harabasz of two pairs on a line.
    fn indices(column: [f64; 4]) -> Result<[f64; 4]> {
        let exec = Exec::default();
        let points = Points::new(Matrix::new(&column, 1)?, Metric::Euclidean, &exec)?;
        let partition = Partition::new(&[0, 0, 1, 1], None)?;
        Ok([
            Silhouette::default().compute(&points, &partition, &exec)?.score,
            davies_bouldin(&points, &partition, &exec)?,
            dunn(&points, &partition, &exec)?,
            calinski_harabasz(&points, &partition, &exec)?,
        ])
    }

    #[test]
    fn indices_do_not_depend_on_offset_or_scale() {
        for (factor, offset) in [(1.0, 0.0), (1.0, 1.7e9), (1e-170, 0.0), (1e160, 0.0)] {
            let found =
                indices([0.0, 1.0, 10.0, 11.0].map(|value| value * factor + offset)).unwrap();
            for (found, expected) in found.into_iter().zip([0.899749373433584, 0.1, 9.0, 200.0]) {
                assert!(
                    (found / expected - 1.0).abs() < 1e-12,
                    "{found} for {expected} at {factor}"
                );
            }
        }
    }

    #[test]
    fn degenerate_clusters_get_the_limit() {
        assert_eq!(indices([0.0, 0.0, 5.0, 5.0]), Ok([1.0, 0.0, f64::INFINITY, f64::INFINITY]));
        assert_eq!(indices([3.0; 4]), Ok([0.0, f64::INFINITY, 0.0, 0.0]));
    }

    #[test]
    fn nan_is_refused_by_position() {
        let error = indices([0.0, 1.0, f64::NAN, 3.0]).unwrap_err();
        assert!(matches!(error, Error::NotFinite { row: 2, column: 0, .. }));
    }
}
