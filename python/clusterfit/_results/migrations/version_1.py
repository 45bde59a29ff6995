"""From format version 1, whose pickles name the modules and classes of 0.1.0, to version 2.

Those modules are gone, so `old_modules.py` hands pickle the stand-ins that are defined here. The
stand-in for a private class only collects its attributes. That for a result converts them to a
record of version 2, from which the later migrations and today's schema take over.
"""

import importlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..pickles import fill
from ..tree import Record

Fields = dict[str, Any]

#: The fields of the results that were opened, since a vote needs those of the fit inside it.
_OPENED: WeakKeyDictionary[Any, Fields] = WeakKeyDictionary()


def _public(name: str, module: str = "clusterfit") -> Any:
    return getattr(importlib.import_module(module), name)


def _result(name: str, convert: Callable[[Fields], Fields] = dict) -> type:
    """A stand-in that turns into today's result of this name."""

    class StandIn:
        def __setstate__(self, state: Fields) -> None:
            fields = convert(state)
            if "_reference" in fields:
                _OPENED[self] = fields
            self.__class__ = _public(name)
            fill(self, Record(name, fields), version=2)

    return StandIn


def _values(*names: str) -> type:
    """A stand-in for a named tuple or a class with slots, which its holder then converts."""

    class StandIn(SimpleNamespace):
        def __new__(cls, *values: Any) -> "StandIn":
            record = super().__new__(cls)
            record.__setstate__(values)
            return record

        def __setstate__(self, values: Any) -> None:
            vars(self).update(zip(names, values, strict=False))

    return StandIn


def _metric(old: Any) -> Record:
    if old.function is not None:
        options, function = old.function.keywords, old.function.func
        return Record("Metric", {"name": old.name, "options": options, "function": function})
    options = {"p": np.array([old.parameter])} if old.name == "minkowski" else {}
    return Record("Metric", {"name": old.name, "options": options})


def _kind(old: Any, columns: list[int] | None = None) -> Record:
    """How the data was read, or some of its columns."""
    columns = list(range(old.n_columns)) if columns is None else columns
    names = old.names and tuple(old.names[column] for column in columns)
    fields = {"metric": _metric(old.metric), "n_columns": len(columns), "names": names}
    if old.coding is not None:
        codings = (vars(old.coding[column]) for column in columns)
        records = (Record("Category" if "codes" in each else "Quantity", each) for each in codings)
        return Record("Mixed", fields | {"codings": tuple(records)})
    if old.metric.function is not None:
        return Record("Callable", fields)
    return Record("Precomputed" if old.metric.name == "precomputed" else "Numeric", fields)


def _with_reference(old: Fields) -> Fields:
    kept = old.pop("_landmarks")
    reference = Record("Reference", {"kind": _kind(kept.schema), "rows": kept.rows})
    return old | {"_reference": reference}


def _kmedoids(old: Fields) -> Fields:
    # Its `max_iter` was not kept, so the default has to do.
    return _with_reference(old) | {"converged": old["n_iter"] < 300}


def _untested(old: Fields) -> Fields:
    return old | {"structure_found": None}


def _sfc(old: Fields) -> Fields:
    return _untested(_with_reference(old)) | {"_scaling": None}


def _vote(old: Fields) -> Fields:
    fit = _OPENED[old["_fit"]]
    model, steps = fit["_reference"].fields, old["_projection"]
    if steps is None:
        whole = model["kind"]
        projection = {"whole": whole, "columns": list(range(whole.fields["n_columns"]))}
    else:
        scaling = steps.scaling and Record("Scaling", vars(steps.scaling))
        projection = vars(steps) | {"whole": _kind(steps.whole), "scaling": scaling}
        # The fit had converted columns, and so does not know how they were read.
        model = model | {"kind": _kind(steps.whole, steps.columns)}
    return {name: value for name, value in old.items() if not name.startswith("_")} | {
        "scored_rows": len(old["labels"]),
        "_projection": Record("Projection", projection),
        "_model": Record("Reference", model),
        # No field of version 2: the next migration takes it for the clusters' spread.
        "winner_loss": (fit.get("inertia", fit.get("loss")), "inertia" in fit),
        "_numbers": np.arange(old["n_clusters"]),
    }


def _estimator(name: str) -> type:
    class StandIn:
        def __setstate__(self, state: Fields) -> None:
            if "cluster_centers_" in state:
                state["_centers"] = state.pop("cluster_centers_")
            self.__class__ = _public(name, "clusterfit.estimators")
            self.__setstate__(state | {"_clusterfit_version": 2})

    return StandIn


class _Scorer:
    def __setstate__(self, state: Fields) -> None:
        scorer = _public("make_scorer", "clusterfit.estimators")(state["index"], **state["options"])
        self.__dict__, self.__class__ = vars(scorer), type(scorer)


def stand_ins(module: str) -> dict[str, Any] | None:
    """The contents of a module of 0.1.0, or None if it had no such module."""
    if module == "splitmerge.steps":
        return {"Step": _public("Step")}
    estimators = ("KMeans", "KMedoids", "SFC", "VoteClustering")
    modules: dict[str, dict[str, Any]] = {
        "_input.metrics": {"Metric": _values("name", "parameter", "function")},
        "_input.mixed": {"Quantity": SimpleNamespace, "Category": SimpleNamespace},
        "_scaling": {"Scaling": _values("exponents", "centers", "spreads")},
        "_space": {
            "Schema": _values("metric", "n_columns", "names", "coding"),
            "Landmarks": _values("schema", "rows"),
        },
        "clustering": {
            "KMeansResult": _result("KMeansResult", _with_reference),
            "KMedoidsResult": _result("KMedoidsResult", _kmedoids),
        },
        "estimators._clusterers": {name: _estimator(name) for name in estimators},
        "estimators._scoring": {"_Scorer": _Scorer},
        "indices": {"SilhouetteResult": _result("SilhouetteResult")},
        "patterns": {
            "PatternSummaries": _result("PatternSummaries", _untested),
            "PatternSummary": _result("PatternSummary"),
        },
        "splitmerge": {"SFCResult": _result("SFCResult", _sfc)},
        "voting": {},
        "voting.result": {
            "VoteResult": _result("VoteResult", _vote),
            "Projection": _values("whole", "columns", "limits", "scaling"),
        },
        "voting.scoring": {"Procedure": SimpleNamespace},
        "zoning": {"ZoneResult": _result("ZoneResult")},
    }
    return modules.get(module)
