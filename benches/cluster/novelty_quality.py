"""The shares of ordinary and of strange rows that `is_novel` flags, on outside data."""

import os
from pathlib import Path

import clusterfit as cf
import numpy as np
import pandas as pd
from scipy.sparse import csr_array

DATA = Path(os.environ["CLUSTERFIT_DATA"])
SEEDS = range(5)


def flagged(fit, known, strange, form=lambda rows: rows):
    """Fits 70% of the known rows. The mean shares among the other known rows and the strange."""
    shares = []
    for seed in SEEDS:
        order = np.random.default_rng(seed).permutation(len(known))
        fitted, ordinary = np.split(known[order], [int(0.7 * len(known))])
        result = fit(form(fitted))
        shares.append([result.is_novel(form(rows)).mean() for rows in (ordinary, strange)])
    return np.mean(shares, axis=0)


def wide(name):
    file = np.load(DATA / "wide" / f"{name}.npz")
    return file["X"].astype(np.float32), file["y"]


def spherical(rows):
    return cf.kmeans(rows, 5, metric="cosine")


def cases():
    hits = pd.read_csv(DATA / "ae_hits.csv")
    hits = hits.drop(columns=["time", "time_norm", "Clase", "trai", "test_id"])
    low, band = hits[hits.peak_freq < 200].values, hits[hits.peak_freq.between(300, 400)].values
    yield "Hits below 200 kHz", "The band at 350 kHz", lambda X: cf.kmeans(X, 3), low, band

    banking, (news, subjects) = wide("banking77_minilm")[0], wide("agnews_minilm")
    noise = np.random.default_rng(0).normal(size=(500, 384))
    yield "Embedded banking questions", "Random vectors", spherical, banking, noise
    yield "", "News", spherical, banking, news
    yield "", "Requests to an assistant", spherical, banking, wide("clinc150_minilm")[0]
    for name, subject in (("sports", 2), ("world", 1)):
        known, other = news[subjects == subject], news[subjects != subject]
        yield f"Embedded {name} news", "Other news", spherical, known, other

    texts, subjects = wide("agnews_tfidf")
    known, other = texts[subjects == 2], texts[subjects != 2]
    yield "TF-IDF of sports news", "Other news", spherical, known, other, csr_array
    yield "", "The same, without shared words", spherical, known, other * ~known.any(0), csr_array


def main():
    print("| Fitted on | Strange rows | Ordinary rows flagged | Strange rows flagged |")
    print("|---|---|--:|--:|")
    for fitted, strange, *arguments in cases():
        print("| {} | {} | {:.1%} | {:.0%} |".format(fitted, strange, *flagged(*arguments)))
    shares = []
    for path in sorted((DATA / "tables").glob("*.npz")):
        file = np.load(path)
        rows, count = file["X"].astype(float), min(len(np.unique(file["y"])), 10)
        other_unit = rows * np.append(1000, np.ones(rows.shape[1] - 1))
        shares.append(flagged(lambda X, count=count: cf.kmeans(X, count), rows, other_unit))
    row = "| {} tables, on average | The first column times 1,000 | {:.1%} | {:.0%} |"
    print(row.format(len(shares), *np.mean(shares, axis=0)))


if __name__ == "__main__":
    main()
