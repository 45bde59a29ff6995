"""How well SFC and `kmedoids.dynmsc` recover the reference labels of benchmark sets."""

import clusterfit as cf
import kmedoids
import numpy as np
from datasets import labelled_sets, standardised
from sklearn.metrics import adjusted_rand_score, pairwise_distances


def main() -> None:
    print("| Set | Reference k | SFC: k | Adjusted Rand | Negative | `dynmsc`: k | Adjusted Rand |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    scores = []
    for name, values, labels in labelled_sets(most_rows=2500):
        if values.shape[1] > 3:
            values = standardised(values)
        ours = cf.sfc(values)
        theirs = kmedoids.dynmsc(
            pairwise_distances(values).T, int(np.ceil(2 * len(values) ** 0.5)), random_state=0
        ).labels
        scores.append([adjusted_rand_score(labels, found) for found in (ours.labels, theirs)])
        negative = np.count_nonzero(cf.silhouette_samples(values, ours.labels) < 0)
        print(
            f"| {name} | {len(set(labels))} | {ours.n_clusters} | {scores[-1][0]:.2f} | {negative} "
            f"| {len(set(theirs))} | {scores[-1][1]:.2f} |"
        )
    print("| **Mean** | | | **{:.2f}** | | | **{:.2f}** |".format(*np.mean(scores, axis=0)))


if __name__ == "__main__":
    main()
