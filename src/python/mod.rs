//! The extension module `clusterfit._clusterfit`.
//!
//! The Python package converts and documents; these bindings only borrow its arrays, release the
//! GIL and call the core. Arrays arrive one-dimensional and contiguous, so no layout can be misread.
//! Options go by name, and results of several parts come back as dictionaries.

#![allow(clippy::too_many_arguments, reason = "they are the keywords of Python functions")]

mod arrays;
mod bytes;
mod cached;
mod callable;
mod centers;
mod cross;
mod dense;
mod distances;
mod errors;
mod gaussians;
mod hdbscan;
mod hierarchy;
mod indices;
mod kmeans;
mod kmedoids;
mod layout;
mod leiden;
mod members;
mod mixture;
mod neighbors;
mod registries;
mod runtime;
mod sfc;
mod source;
mod sparse;
mod stored;
mod structure;
mod summaries;
mod vote;
mod zone;

#[pyo3::pymodule(gil_used = false)]
mod _clusterfit {
    #[pymodule_export]
    use super::bytes::{byte_distances, byte_source};
    #[pymodule_export]
    use super::cached::cached;
    #[pymodule_export]
    use super::callable::callable_source;
    #[pymodule_export]
    use super::centers::Centers;
    #[pymodule_export]
    use super::cross::cross_source;
    #[pymodule_export]
    use super::dense::{check_finite, dense_distances, dense_source};
    #[pymodule_export]
    use super::distances::{distances, sums};
    #[pymodule_export]
    use super::gaussians::{Gaussians, fit_mixture};
    #[pymodule_export]
    use super::hdbscan::{dense_clusters, reachability_tree};
    #[pymodule_export]
    use super::hierarchy::{cut, hierarchy};
    #[pymodule_export]
    use super::indices::{check_labels, scores, silhouette};
    #[pymodule_export]
    use super::kmeans::{kmeans, kmeans_sample};
    #[pymodule_export]
    use super::kmedoids::{divide, kmedoids};
    #[pymodule_export]
    use super::layout::to_row_major;
    #[pymodule_export]
    use super::leiden::leiden;
    #[pymodule_export]
    use super::members::sample_members;
    #[pymodule_export]
    use super::mixture::{fit_mixtures, grow_mixtures, most_likely};
    #[pymodule_export]
    use super::neighbors::neighbors;
    #[pymodule_export]
    use super::registries::{geometry, indices, metrics};
    #[pymodule_export]
    use super::runtime::{
        available_threads, cap_simd, get_num_threads, has_room_for_threads, limit_own_threads,
        memory_limit, set_num_threads, simd, watch,
    };
    #[pymodule_export]
    use super::sfc::{RunningSums, mean_distances, merged_totals, nearest_clusters, unfit_centers};
    #[pymodule_export]
    use super::source::Data;
    #[pymodule_export]
    use super::sparse::{SparseCenters, sparse_metrics, sparse_source, tidy_structure};
    #[pymodule_export]
    use super::stored::{matrix_rounding, stored_source};
    #[pymodule_export]
    use super::structure::Landscape;
    #[pymodule_export]
    use super::summaries::{coordinates, rows_beyond, sum_clusters, sum_nearest};
    #[pymodule_export]
    use super::vote::score_candidates;
    #[pymodule_export]
    use super::zone::{Adjacency, match_faces};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const MOST_BYTE_COLUMNS: usize = crate::metric::bytes::MOST_COLUMNS;
    #[pymodule_export]
    const OPTIMISED: bool = !cfg!(debug_assertions);
}
