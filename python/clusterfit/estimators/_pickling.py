"""The state that an estimator has in a pickle."""

import inspect
from typing import Any

from .._results.migrations import VERSION, upgrade_estimator

#: The key of the format version. Unlike the others it is the same in every version.
_VERSION_KEY = "_clusterfit_version"
#: The saved name of each private attribute. Parameters and fitted attributes keep their own,
#: and the spaces keep these apart from any attribute of a subclass.
_SAVED_NAMES = {
    "_centers": "cluster centers",
    "_column_labels": "column labels",
    "_columns": "chosen columns",
    "_n_features_out": "output width",
}
_ATTRIBUTES = {saved: name for name, saved in _SAVED_NAMES.items()}


def saved_state(attributes: dict[str, Any]) -> dict[str, Any]:
    state = {_SAVED_NAMES.get(name, name): value for name, value in attributes.items()}
    return state | {_VERSION_KEY: VERSION}


def restored_attributes(estimator: type, state: dict[str, Any]) -> dict[str, Any]:
    """The reverse of `saved_state`, also for the state of an earlier release."""
    state = dict(state)
    state = upgrade_estimator(state, state.pop(_VERSION_KEY))
    # Parameters that came after the pickle was written take their defaults.
    ours = next(kind for kind in estimator.__mro__ if kind.__module__.startswith("clusterfit."))
    parameters = inspect.signature(ours).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    return defaults | {_ATTRIBUTES.get(name, name): value for name, value in state.items()}
