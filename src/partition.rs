//! Checked cluster labels.

use fearless_simd::{Level, dispatch};

use crate::{Result, error::ensure, memory};

/// The cluster number of a row that is left out.
pub const IGNORED: usize = usize::MAX;

/// An assignment of rows to the clusters `0..n_clusters`, none of them empty.
#[derive(Debug, Clone)]
pub struct Partition {
    pub(crate) labels: Vec<usize>,
    pub(crate) sizes: Vec<usize>,
    names: Vec<i64>,
}

impl Partition {
    /// Numbers the distinct `labels` in rising order. Rows labelled `ignore` are left out.
    ///
    /// ```
    /// let partition = clusterfit::Partition::new(&[7, -1, 3, 7], Some(-1))?;
    /// assert_eq!(partition.labels(), [1, clusterfit::IGNORED, 0, 1]);
    /// assert_eq!(partition.names(), [3, 7]);
    /// # Ok::<(), clusterfit::Error>(())
    /// ```
    pub fn new(labels: &[i64], ignore: Option<i64>) -> Result<Self> {
        let (low, high) = dispatch!(Level::new(), _ => {
            let (mut low, mut high) = (i64::MAX, i64::MIN);
            for &label in labels {
                (low, high) = (low.min(label), high.max(label));
            }
            (low, high)
        });
        // Another thread of a host program may be changing the labels, so slots are kept in range.
        let span = high.abs_diff(low);
        if span < 2 * labels.len() as u64 {
            // Labels in a narrow range, the usual case, need no sorting.
            let slots =
                labels.iter().map(|label| (label.wrapping_sub(low) as u64).min(span) as usize);
            return Self::from_slots(memory::collect(slots)?, memory::collect(low..=high)?, ignore);
        }
        let mut names = memory::collect(labels.iter().copied())?;
        names.sort_unstable();
        names.dedup();
        let slot = |label| names[..names.len() - 1].partition_point(|name| name < label);
        Self::from_slots(memory::collect(labels.iter().map(slot))?, names, ignore)
    }

    /// The partition that the labels of a fit describe. Rows labelled [`IGNORED`] are left out.
    pub fn from_labels(labels: &[usize]) -> Result<Self> {
        Self::new(&memory::collect(labels.iter().map(|&label| label as i64))?, Some(IGNORED as i64))
    }

    /// Wraps labels below `n_clusters`, closing any gaps.
    #[cfg(feature = "python")]
    pub(crate) fn from_numbers(labels: Vec<usize>, n_clusters: usize) -> Result<Self> {
        Self::from_slots(labels, memory::collect(0..n_clusters as i64)?, None)
    }

    /// The same with only the rows that are `kept`, and without the clusters that this empties.
    pub(crate) fn only(&self, kept: impl Fn(usize) -> bool) -> Result<Self> {
        let labels = self.labels.iter().enumerate();
        Self::from_labels(&memory::collect(
            labels.map(|(row, &label)| if kept(row) { label } else { IGNORED }),
        )?)
    }

    fn from_slots(
        mut labels: Vec<usize>,
        mut names: Vec<i64>,
        ignore: Option<i64>,
    ) -> Result<Self> {
        let mut sizes = memory::zeroed(names.len())?;
        labels.iter().for_each(|&slot| sizes[slot] += 1);
        let mut numbers = memory::filled(names.len(), IGNORED)?;
        let mut kept = 0;
        for slot in 0..names.len() {
            if sizes[slot] > 0 && Some(names[slot]) != ignore {
                (numbers[slot], names[kept], sizes[kept]) = (kept, names[slot], sizes[slot]);
                kept += 1;
            }
        }
        if kept < names.len() {
            labels.iter_mut().for_each(|label| *label = numbers[*label]);
            names.truncate(kept);
            sizes.truncate(kept);
        }
        Ok(Self { labels, sizes, names })
    }

    /// Each row's cluster number, or [`IGNORED`].
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// The label that each cluster was given by.
    pub fn names(&self) -> &[i64] {
        &self.names
    }

    /// The number of clusters.
    pub fn n_clusters(&self) -> usize {
        self.sizes.len()
    }

    /// The number of rows that are not ignored.
    pub(crate) fn n_labelled(&self) -> usize {
        self.sizes.iter().sum()
    }

    pub(crate) fn groups(&self) -> Result<Groups> {
        Groups::new(&self.labels, self.n_clusters())
    }

    pub(crate) fn check_length(&self, n_rows: usize) -> Result<()> {
        ensure!(self.labels.len() == n_rows, "got {} labels for {n_rows} rows", self.labels.len());
        Ok(())
    }

    /// Checks that a validity index is defined for this partition of `n_rows` rows.
    pub(crate) fn check_for_index(&self, n_rows: usize) -> Result<()> {
        self.check_length(n_rows)?;
        check_cluster_count(self.n_clusters(), self.n_labelled())
    }
}

pub(crate) fn check_cluster_count(n_clusters: usize, n_rows: usize) -> Result<()> {
    ensure!(
        (2..n_rows).contains(&n_clusters),
        "an index needs at least 2 clusters, and fewer clusters than rows; \
         the labels give {n_clusters} for {n_rows} rows"
    );
    Ok(())
}

/// Numbers labels, which are all below their count, in the order in which they appear. Gives the
/// number of distinct ones.
pub(crate) fn renumber(labels: &mut [usize]) -> Result<usize> {
    let (mut numbers, mut count) = (memory::filled(labels.len(), IGNORED)?, 0);
    for label in labels {
        if numbers[*label] == IGNORED {
            (numbers[*label], count) = (count, count + 1);
        }
        *label = numbers[*label];
    }
    Ok(count)
}

/// The rows of each cluster, in rising order.
pub(crate) struct Groups {
    /// All rows that are not ignored, cluster after cluster.
    pub rows: Vec<usize>,
    /// Where each cluster starts in `rows`, and where the last one ends.
    pub starts: Vec<usize>,
}

impl Groups {
    pub fn new(labels: &[usize], n_clusters: usize) -> Result<Self> {
        let labelled = || labels.iter().enumerate().filter(|&(_, &label)| label != IGNORED);
        let mut starts = memory::zeroed(n_clusters + 1)?;
        labelled().for_each(|(_, &label)| starts[label + 1] += 1);
        (0..n_clusters).for_each(|cluster| starts[cluster + 1] += starts[cluster]);
        let mut rows = memory::zeroed(starts[n_clusters])?;
        let mut next = memory::collect(starts.iter().copied())?;
        for (row, &label) in labelled() {
            rows[next[label]] = row;
            next[label] += 1;
        }
        Ok(Self { rows, starts })
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn members(&self, cluster: usize) -> &[usize] {
        &self.rows[self.starts[cluster]..self.starts[cluster + 1]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[usize]> {
        (0..self.len()).map(|cluster| self.members(cluster))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_at_the_ends_of_the_integers_are_numbered_in_order() {
        let partition = Partition::new(&[i64::MAX, i64::MIN, 0, i64::MAX], None).unwrap();
        assert_eq!(partition.labels(), [2, 0, 1, 2]);
        assert_eq!(partition.groups().unwrap().members(2), [0, 3]);
    }

    #[test]
    fn no_labels_make_no_clusters() {
        assert_eq!(Partition::new(&[], None).unwrap().n_clusters(), 0);
    }
}
