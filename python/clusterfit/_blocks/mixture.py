"""A Gaussian mixture: started on a sample, and then EM on all rows, a pass each step."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._cluster.gaussians import Gaussians
from .._data import Dataset, Kind
from .._errors import CellError
from .._input.arrays import as_row_numbers, flat
from .._input.containers import count_rows, has_names
from .._input.options import as_count, as_number, as_seed
from .._input.tables import as_table
from .._novelty import keep_members
from .._types import Floats
from .far import draw_weighted
from .kmeans import sample_size
from .labels import label_lazily
from .mixture_start import start_on_all_rows
from .moments import count_copies
from .route import Call
from .rows import Block, Rows, added
from .sample import take


def mixture_in_blocks(rows: Rows, call: Call) -> Any:
    max_iter, tolerance = (
        as_count(call["max_iter"], "max_iter", 0),
        as_number(call["tol"], "tol", 0),
    )
    init, seed = call["init"], as_seed(call["random_state"])
    is_column = not isinstance(init, str) and np.ndim(init) == 1 and not has_names(init)
    has_labels = is_column and count_rows(init) != call["n_clusters"]
    rows.attach(init if has_labels else None, call["sample_weight"])
    if is_column and not has_labels:
        init = as_table(take(rows, as_row_numbers(init, "init", rows.n_rows)).X).values
    sample = draw_weighted(rows, sample_size(rows, call["n_clusters"]), seed)
    assert sample.stands_for is not None
    fit_sample = partial(
        call.on,
        sample.X,
        init=sample.labels if has_labels else init,
        # The BIC that chooses the covariance must count the sample's rows, not all rows.
        sample_weight=sample.stands_for / sample.stands_for.max(),
        random_state=seed,
    )
    with sample.naming_rows():
        if isinstance(init, str):
            fit = fit_sample()
        else:
            is_chosen = call["covariance"] == "auto"
            covariance = fit_sample().covariance if is_chosen else call["covariance"]
            fit = fit_sample(covariance=covariance, max_iter=0)
    gaussians = fit._gaussians
    if not isinstance(init, str):
        gaussians = start_on_all_rows(rows, fit._kind, gaussians, sample.labels, call)
    rows.labels = None

    def expect(gaussians: Gaussians) -> tuple[float, Floats, float]:
        totals = rows.reduce(partial(_sums, fit._kind, gaussians), added)
        mass, n_copies, sums = totals[0], totals[1], totals[2:]
        if not np.isfinite(totals).all():
            raise ValueError("the mixture's likelihood overflowed; choose another start")
        return float(sums[0] / mass), sums, float(n_copies)

    n_iter, converged = 0, False
    likelihood, sums, n_copies = expect(gaussians)
    while n_iter < max_iter:
        weights, means, covariances = gaussians.ready.maximise(sums, call["regularization"])
        gaussians = replace(gaussians, weights=weights, means=means, covariances=covariances)
        before, (likelihood, sums, _) = likelihood, expect(gaussians)
        n_iter += 1
        # As in memory and in scikit-learn, one more step follows the one that converged.
        if converged:
            break
        converged = abs(likelihood - before) < tolerance
    fit = replace(
        fit,
        weights=gaussians.weights,
        means=gaussians.original_means(),
        covariances=gaussians.original_covariances(),
        mean_log_likelihood=likelihood,
        bic=gaussians.ready.n_parameters() * math.log(n_copies) - 2 * n_copies * likelihood,
        n_iter=n_iter,
        converged=converged,
        _gaussians=gaussians,
    )
    data = Dataset(fit._kind, fit._kind.read(sample.X))
    novelty = keep_members(data, fit.predict(sample.X), sample.stands_for)
    return replace(fit, labels=label_lazily(rows, fit.predict), _novelty=novelty)


def _sums(kind: Kind, gaussians: Gaussians, block: Block) -> Floats:
    """The block's weight, the rows that it stands for, and the sums of the E step."""
    values, weights = kind.read(block.X), block.weights
    mass = block.n_rows if weights is None else weights.sum()
    try:
        # The core refuses weights that are all zero, which in one block are ordinary.
        sums = gaussians.ready.sums(flat(values), weights if mass else None)
    except CellError as error:
        raise error.named(kind.names) from None
    return np.append(
        [mass, count_copies(block.n_rows, weights)], sums if mass else np.zeros_like(sums)
    )
