"""From format version 2, which used the names of classes and attributes, to version 3."""

from typing import Any

from ..tree import Record

#: For each class of 0.2.0: its tag in version 3, and its fields that have another name there.
_RENAMED: dict[str, tuple[str, dict[str, str]]] = {
    "KMeansResult": ("kmeans", {"_reference": "prototypes"}),
    "KMedoidsResult": ("kmedoids", {"_reference": "prototypes"}),
    "SilhouetteResult": ("silhouette", {}),
    "StabilityResult": ("stability", {}),
    "SFCResult": ("sfc", {"_reference": "members", "_scaling": "scaling", "_centers": "novelty"}),
    "Step": ("sfc_step", {}),
    "PatternSummaries": ("pattern_summaries", {}),
    "PatternSummary": ("pattern_summary", {}),
    "VoteResult": (
        "vote",
        {
            "_projection": "preparation",
            "_model": "model",
            "_numbers": "cluster_numbers",
            "_centers": "novelty",
            "_silhouettes": "sampled_silhouettes",
        },
    ),
    "Projection": ("preparation", {"whole": "data", "typical": "fill_values"}),
    "Mixture": ("mixture_model", {}),
    "Axes": ("axes", {}),
    "ForeignModel": ("estimator_model", {}),
    "ZoneResult": ("zones", {"_model": "model"}),
    "ZoneModel": ("zone_model", {"reference": "prototypes", "numbers": "zone_numbers"}),
    "Components": ("cell_layout", {}),
    "Reference": ("prototypes", {"kind": "data"}),
    "Metric": ("metric", {}),
    "Scaling": ("scaling", {}),
    "SparseRows": ("sparse_rows", {}),
    "Numeric": ("numeric_data", {}),
    "Sparse": ("sparse_data", {}),
    "Standardised": ("seuclidean_data", {}),
    "Mahalanobis": ("mahalanobis_data", {}),
    "Mixed": ("mixed_data", {}),
    "Precomputed": ("precomputed_data", {}),
    "Callable": ("callable_data", {"is_whole": "keeps_integers"}),
    "Objects": ("object_data", {}),
    "Quantity": ("quantity_column", {}),
    "Time": ("time_column", {"what": "holds"}),
    "Category": ("category_column", {}),
    "Rank": ("rank_column", {}),
}

_ESTIMATOR_ATTRIBUTES = {
    "_centers": "cluster centers",
    "_column_labels": "column labels",
    "_columns": "chosen columns",
    "_n_features_out": "output width",
}


def upgrade_record(old: Record) -> Record:
    tag, names = _RENAMED[old.tag]
    fields = {names.get(name, name): value for name, value in old.fields.items()}
    if old.tag == "Mixture":
        fields |= fields.pop("axes").fields
    if old.tag in ("Callable", "Objects"):
        # It only mattered during a fit.
        fields.pop("skipped", None)
    return Record(tag, fields)


def upgrade_estimator(state: dict[str, Any]) -> dict[str, Any]:
    return {_ESTIMATOR_ATTRIBUTES.get(name, name): value for name, value in state.items()}
