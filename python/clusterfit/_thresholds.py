"""The constants that decide what the default vote finds, each with its reason.

SFC, zoning and `separation` share them. Those of the valley test itself are in `src/structure/`.
"""

from typing import Final

# Sampling

#: Clusters are sought in so many rows, which leaves 50 to a cluster of one percent.
SAMPLE_ROWS: Final = 5000
#: If the clusters found have fewer sampled rows than this on average, smaller ones may have been
#: missed, and the search is repeated on four times as many rows.
ROWS_PER_CLUSTER: Final = 40
#: The indices are computed on up to so many rows, which gives a silhouette to about 0.003.
SCORED_ROWS: Final = 20_000
#: Rows are repeated measurements of one thing if the next row is so many times as far from them as
#: they are from each other. By chance the ratio is 2.4 in one column, and less in more.
REPEAT_RATIO: Final = 3.2
#: Up to so many distinct rows show no density at all, so with many copies each is a cluster.
FEW_POINTS: Final = 10

# Outliers and ties

#: Fewer rows than this are outliers however tight they are: they cannot show a clear valley.
HANDFUL: Final = 8
#: A column's bulk leaves out this share at each end, since so much may be a code for "no data".
TAIL: Final = 0.1
#: A far group is tight if it spans at most so many bulks, as a group as wide as the bulk does.
TIGHT: Final = 1.5
#: One repeated value so many bulks away is a code such as -999, even if it fills whole rows.
CODE_DISTANCE: Final = 50
#: A value that is so many times as frequent as those beside it is a floor, a ceiling or a fill.
SPIKE: Final = 3
#: Words occur together if their correlations are so many standard errors stronger than by chance.
CORRELATED: Final = 3

# Columns

#: Mixtures use at most so many principal axes; more have too many covariances to estimate.
LEADING_AXES: Final = 16
#: Borders are also tested on so many axes, which can tell a few hundred topics apart.
ALL_AXES: Final = 128
#: A column is a near copy of another above this correlation, if their ranks also agree to the
#: second figure. Far clusters correlate two columns as strongly as copying does, but not their
#: ranks.
COPY_CORRELATION: Final = 0.98
COPY_RANK_CORRELATION: Final = 0.9
#: Quick mixtures scan columns in so many rows, which leaves ten to a cluster of one percent.
SCANNED_ROWS: Final = 1000
#: Two columns lie on a curve if they depend on each other by so many standard errors beyond a line.
CURVED: Final = 4
#: Where junk hides the clusters, so many of the best single columns are scanned in pairs. Of
#: subsets that the user lists, so many get a full trial.
PAIRED_COLUMNS: Final = 8

# Candidates

#: The links of each row in the neighbour graph. With fewer, chance gaps cut a thin curve apart.
NEIGHBORS: Final = 15
#: The density at a row comes from the ball that holds so many rows, as in HDBSCAN's default.
ROWS_IN_BALL: Final = 5
#: Mixtures grow from one component to at most so many, which is enough to follow ten clusters.
COMPONENTS: Final = 16
#: Growth stops after so many components in a row bring no better BIC.
PATIENCE: Final = 4

# Borders, whose depths are in standard errors

#: A shallower valley is none. Slices of a peaked cloud have no dip, and a flat one seldom this
#: much.
VALLEY: Final = 2.0
#: A valley this much deeper is about e times rarer by chance. Joining keeps the deepest of many
#: borders, so it asks this much more for each factor of e in the pieces per border that is left.
DEPTH_PER_FACTOR: Final = 0.55
#: There is structure if some valley is this deep, and deeper by the second figure for each factor
#: of e in the rows, since more rows have more places for a chance gap.
CLEAR_VALLEY: Final = 2.4
DEPTH_PER_ROWS: Final = 0.3
#: A cluster adds to `distinctness` by how far its weakest valley is above the first figure, which
#: chance gaps in a thin curve often reach, up to the second, which they never do.
DISTINCT: Final = (3.0, 6.0)
#: In wide rows, all clusters are taken to be real if this share has valleys. Of the slices of a few
#: real topics about a tenth have them, and of many real topics of short texts about a third.
DISTINCT_SHARE: Final = 0.3

# The choice among candidates

#: Clusters are Gaussians if their log-likelihood is within this much of the best mixture's, for
#: each value. A Gaussian loses 0.18 on a uniform column, and more on a curve.
MISFIT: Final = 0.1
#: A candidate slices shapes if it cuts so many times the links that the most distinct one does.
#: Real topics that are finer than the most distinct ones cut about twice as many.
CUT_RATIO: Final = 4
#: This share of the rows, or of their links, may change sides at a border without changing it.
STRAY_SHARE: Final = 0.025
