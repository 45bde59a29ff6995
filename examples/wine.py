"""Which chemical measurements group 178 wines, and into how many groups? `make demo` runs this."""

import clusterfit as cf
import pandas as pd
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

wines = load_wine(as_frame=True)
result = cf.vote(wines.data)

print(cf.build_info(), result, sep="\n\n", end="\n\n")
print("The vote never saw the three cultivars. Its clusters against them:")
print(pd.crosstab(wines.target.rename("cultivar"), pd.Series(result.labels, name="cluster")))
print(f"Adjusted Rand index: {adjusted_rand_score(wines.target, result.labels):.2f}")
