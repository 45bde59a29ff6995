"""From format version 2, which used the names of classes and attributes, to version 3."""

from typing import Any

import numpy as np

from ..tree import Record

Fields = dict[str, Any]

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
    if old.tag in _NOVELTY:
        _NOVELTY[old.tag](fields)
    if old.tag == "Reference" and fields.get("reaches") is None:
        # Any others are taken out by the result that holds them.
        fields.pop("reaches", None)
    return Record(tag, fields)


def _radii(
    prototypes: Record, labels: Any, loss: float | None, of_squares: bool = False
) -> Record | None:
    """`labels` number the prototypes, and `loss` sums the distances to them, or their squares."""
    rows, reaches = prototypes.fields["rows"], prototypes.fields.pop("reaches", None)
    if loss is None and reaches is None:
        return None
    n_clusters = len(rows.fields["starts"]) - 1 if isinstance(rows, Record) else len(rows)
    metric = prototypes.fields["data"].fields["metric"].fields["name"]
    power = 0.5 if of_squares and metric == "euclidean" else 1
    fields = {
        "prototypes": prototypes,
        "counts": np.bincount(labels, minlength=n_clusters)[:n_clusters],
        "reaches": reaches,
        "mean_loss": None if loss is None else float(loss / len(labels)) ** power,
    }
    return Record("radii", fields)


def _centers_novelty(fields: Fields) -> None:
    loss = fields.get("inertia", fields.get("loss"))
    fields["novelty"] = _radii(fields["prototypes"], fields["labels"], loss, "inertia" in fields)


def _sfc_novelty(fields: Fields) -> None:
    """It holds all of its rows, cluster after cluster, unless it was given only their distances."""
    members, labels, centers = fields["members"], fields["labels"], fields.get("novelty")
    if members.fields["data"].tag != "precomputed_data":
        fields["novelty"] = Record("members", {"rows": members, "labels": np.sort(labels)})
    else:
        fields["novelty"] = centers and _radii(centers, labels, None)


def _vote_novelty(fields: Fields) -> None:
    prototypes = fields.get("novelty") or fields["model"]
    labels = np.argsort(fields["cluster_numbers"])[fields["labels"]]
    # The winner is the first row of the table.
    listed = fields["table"].get("loss", [None])[0], fields["model"].tag == "mixture_model"
    fields["novelty"] = _radii(prototypes, labels, *fields.pop("winner_loss", listed))


def _zone_novelty(fields: Fields) -> None:
    if model := fields.get("model"):
        zones = np.asarray(fields["labels"])
        labels = np.argsort(model.fields["zone_numbers"])[zones[zones >= 0]]
        model.fields["novelty"] = _radii(model.fields["prototypes"], labels, fields["loss"])


_NOVELTY = {
    "KMeansResult": _centers_novelty,
    "KMedoidsResult": _centers_novelty,
    "SFCResult": _sfc_novelty,
    "VoteResult": _vote_novelty,
    "ZoneResult": _zone_novelty,
}


def upgrade_estimator(state: dict[str, Any]) -> dict[str, Any]:
    return {_ESTIMATOR_ATTRIBUTES.get(name, name): value for name, value in state.items()}
