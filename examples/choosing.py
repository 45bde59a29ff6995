"""Draws what each clusterer makes of four kinds of data. Needs matplotlib and scikit-learn."""

import argparse
from collections.abc import Callable
from typing import Any

import clusterfit as cf
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

#: The strong colours of this map, and then the pale ones.
PALETTE = plt.get_cmap("tab20")(np.r_[0:20:2, 1:20:2])[:, :3]
#: Each takes the rows and the true number of clusters, which the last three ignore.
CLUSTERERS: dict[str, Callable[[Any, int], Any]] = {
    "kmeans(X, k)": lambda X, k: cf.kmeans(X, k).labels,
    "mixture(X, k)": lambda X, k: cf.mixture(X, k).labels,
    "hierarchy(X).cut(k)": lambda X, k: cf.hierarchy(X).cut(k),
    "hdbscan(X, 15)": lambda X, _: cf.hdbscan(X, 15).labels,
    "communities(X)": lambda X, _: cf.communities(X).labels,
    "choose_k(X)": lambda X, _: cf.choose_k(X).labels,
}


def problems() -> dict[str, tuple[Any, Any]]:
    """Rows, and their true labels with -1 for noise."""
    random = np.random.default_rng(0)
    corners = [[0, 0], [4, 0], [0, 4], [4, 4]]
    bands, of_bands = make_blobs(600, centers=[[0, 0], [1, 6], [0, 12]], random_state=0)
    moons, of_moons = make_moons(600, noise=0.05, random_state=0)
    noise = random.uniform([-1.5, -1], [2.5, 1.5], (80, 2))
    grid = [[6 * column, 6 * row] for column in range(5) for row in range(4)]
    return {
        "Round, touching": make_blobs(600, centers=corners, random_state=0),
        "Long and tilted": (bands @ [[3, 2], [-0.2, 0.4]], of_bands),
        "Curved, in noise": (np.vstack([moons, noise]), np.append(of_moons, [-1] * len(noise))),
        "Many and small": make_blobs(600, centers=grid, random_state=0),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", default="choosing.png")
    path, data = parser.parse_args().path, problems()
    figure, rows = plt.subplots(len(data), len(CLUSTERERS), figsize=(12, 7.5), layout="constrained")
    for (title, (X, truth)), axes in zip(data.items(), rows, strict=True):
        for (call, cluster), ax in zip(CLUSTERERS.items(), axes, strict=True):
            labels = cluster(X, truth.max() + 1)
            score = adjusted_rand_score(truth[truth >= 0], labels[truth >= 0])
            colours = np.where(labels[:, None] < 0, 0.8, PALETTE[labels % len(PALETTE)])
            ax.scatter(*X.T, c=colours, s=7, linewidths=0)
            ax.set(xticks=[], yticks=[], ylabel=title if ax is axes[0] else "")
            ax.set(xlabel=f"{score:.2f}", title=call if title == next(iter(data)) else "")
            print(f"{title}: {call} scores {score:.2f}")
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    main()
