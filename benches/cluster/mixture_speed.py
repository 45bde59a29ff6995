"""Gaussian mixtures against scikit-learn: steps of EM from one start, and whole default fits."""

import argparse
import warnings

import clusterfit as cf
import numpy as np
from clusterfit import estimators
from harness.datasets import table
from harness.timing import Call, Comparison, duration, hardware, print_header, print_row, run
from sklearn import mixture
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

COVARIANCES = ["full", "tied", "diag", "spherical"]
SHAPES = [(100_000, 8), (20_000, 50)]
N_CLUSTERS = 10


def peers(call: Call) -> dict[str, Call]:
    """Its matrix products are small, and can be faster on one thread."""

    def on_one_thread() -> object:
        with threadpool_limits(1, "blas"):
            return call()

    return {"scikit-learn": call, "scikit-learn, one thread": on_one_thread}


def steps(values: np.ndarray, covariance: str, count: int) -> Comparison:
    """Both make the same steps from the same parameters, and must end at the same means."""
    start = estimators.GaussianMixture(N_CLUSTERS, covariance_type=covariance, max_iter=0)
    start.fit(values)
    options = {
        "covariance_type": covariance,
        "weights_init": start.weights_,
        "means_init": start.means_,
        "precisions_init": start.precisions_,
        "reg_covar": 1e-6,
        "max_iter": count,
        "tol": 0,
    }
    return Comparison(
        lambda: estimators.GaussianMixture(N_CLUSTERS, **options).fit(values),
        peers(lambda: mixture.GaussianMixture(N_CLUSTERS, **options).fit(values)),
        lambda ours, theirs: np.allclose(ours.means_, theirs.means_, atol=1e-8),
    )


def default_fit(values: np.ndarray, covariance: str) -> Comparison:
    """Our log-likelihood may be at most 0.2% below the peer's."""
    peer = mixture.GaussianMixture(N_CLUSTERS, covariance_type=covariance, random_state=0)
    return Comparison(
        lambda: cf.mixture(values, N_CLUSTERS, covariance=covariance).mean_log_likelihood,
        peers(lambda: peer.fit(values).lower_bound_),
        lambda ours, theirs: ours >= theirs - 0.002 * abs(theirs),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--covariances", nargs="+", choices=COVARIANCES, default=COVARIANCES)
    parser.add_argument("--steps", type=int, default=10, help="0 times whole default fits")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    print(hardware())
    print_header("Work", "Ours", "scikit-learn", "Ratio", "Agrees")
    for covariance in arguments.covariances:
        for shape in SHAPES:
            values, count = table(*shape)[0], arguments.steps
            both = steps(values, covariance, count) if count else default_fit(values, covariance)
            found = run(both, rounds=2, seconds_per_turn=0.1)
            times = duration(found.seconds), duration(found.peer_seconds)
            work = f"{covariance}, {shape[0]:,} x {shape[1]}"
            print_row(work, *times, f"{found.ratio:.1f}", found.agrees)


if __name__ == "__main__":
    main()
