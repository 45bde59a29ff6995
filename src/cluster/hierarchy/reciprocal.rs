//! A hierarchy from means, in rounds that merge all pairs of mutually nearest clusters.
//!
//! Under Ward's and average linkage, a merged cluster is no nearer to a third than both its parts
//! were. So such pairs merge in the exact hierarchy too, a nearest neighbour stays the nearest until
//! it merges, and the distance to it is a lower bound even after that.

use super::linkage::Linkage;
use super::means::Means;
use crate::reduce::neighbors::{Finder, Link, Neighbor, Search, Table};
use crate::reduce::spanning::Edge;
use crate::{Exec, Objects, Result, error::ensure, memory};

/// Many clusters can have one nearest neighbour, and lose it in every round. So beyond the searches
/// that it needs, a round makes only so many for each merge of the last, and so many more.
const SPARE_SEARCHES: [usize; 2] = [4, 32];

#[derive(Clone, Copy)]
struct Cluster {
    row: usize,
    size: f64,
    /// The mean squared distance of its rows from their mean.
    variance: f64,
    /// That of its last merge.
    height: f64,
    /// Its nearest cluster or, at [`Neighbor::NONE`], a lower bound on the distance to that.
    nearest: Neighbor,
}

impl Cluster {
    fn partner(&self) -> Option<usize> {
        Some(self.nearest.object()).filter(|&partner| partner != Neighbor::NONE)
    }
}

struct Rounds<'a> {
    means: Means,
    clusters: Vec<Cluster>,
    link: Link,
    edges: Vec<Edge>,
    exec: &'a Exec<'a>,
}

pub(super) fn edges(
    means: Means,
    sizes: Vec<f64>,
    linkage: Linkage,
    exec: &Exec,
) -> Result<Vec<Edge>> {
    let (count, nearest) = (sizes.len(), Neighbor::new(0.0, Neighbor::NONE));
    let cluster = |(row, size)| Cluster { row, size, variance: 0.0, height: 0.0, nearest };
    let clusters = memory::collect(sizes.into_iter().enumerate().map(cluster))?;
    let link = if linkage == Linkage::Ward { Link::Quotient } else { Link::Sum };
    let mut rounds = Rounds { means, clusters, link, edges: memory::reserved(count - 1)?, exec };
    exec.enter(count.saturating_mul(count) * 8, || {
        let (stage, mut queries) = (exec.stage("merges", count - 1), memory::collect(0..count)?);
        while rounds.clusters.len() > 1 {
            // Only distances that are not numbers can leave a round with nothing to do.
            ensure!(
                !queries.is_empty(),
                "the distances are too large for a float; rescale the data"
            );
            rounds.search(&queries)?;
            let n_merges = rounds.merge_pairs()?;
            stage.advance(n_merges);
            queries = rounds.next_queries(n_merges)?;
        }
        Ok(())
    })?;
    if linkage == Linkage::Ward {
        rounds.edges.iter_mut().for_each(|edge| edge.length = edge.length.sqrt());
    }
    Ok(rounds.edges)
}

impl Rounds<'_> {
    fn search(&mut self, queries: &[usize]) -> Result<()> {
        let (count, link, exec) = (self.clusters.len(), self.link, self.exec);
        let term = |cluster: &Cluster| {
            if link == Link::Sum { cluster.variance } else { -0.5 / cluster.size }
        };
        let terms = memory::collect(self.clusters.iter().map(term))?;
        let objects =
            if queries.len() == count { Objects::all(count) } else { Objects::List(queries) };
        let search = Search { link, terms: &terms, ..Search::new(objects, 1) };
        let (source, found) = (self.means.source()?, Table::new(queries.len(), 1)?);
        let finder = Finder::new(&*source, 0..count, &search, exec)?;
        finder.find(search, &|position, nearest| found.set(position, nearest), exec)?;
        for (position, query) in objects.iter().enumerate() {
            self.clusters[query].nearest = found.get(position, 0);
            let is_found = self.clusters[query].partner().is_some();
            ensure!(is_found, "the distances are too large for a float; rescale the data");
        }
        Ok(())
    }

    /// Merges each cluster whose nearest one has nothing nearer, and counts the merges.
    fn merge_pairs(&mut self) -> Result<usize> {
        let count = self.clusters.len();
        let (mut is_merged, mut is_gone) =
            (memory::filled(count, false)?, memory::filled(count, false)?);
        for gone in (0..count).rev() {
            let Some(kept) = self.clusters[gone].partner() else { continue };
            let [own, theirs] =
                [gone, kept].map(|cluster| self.clusters[cluster].nearest.distance());
            // Any number of copies can join one cluster at once, since they leave its mean in place.
            let is_free = !is_merged[kept] || own == 0.0 && theirs == 0.0 && !is_gone[kept];
            if own <= theirs && is_free && !is_merged[gone] {
                self.merge(kept, gone)?;
                (is_merged[kept], is_merged[gone], is_gone[gone]) = (true, true, true);
            }
        }
        // The last clusters move into the places of those that are gone.
        let mut origins = memory::collect(0..count)?;
        for gone in (0..count).rev().filter(|&cluster| is_gone[cluster]) {
            self.means.swap_remove(gone);
            self.clusters.swap_remove(gone);
            origins.swap_remove(gone);
        }
        let mut places = memory::filled(count, Neighbor::NONE)?;
        for (place, &origin) in
            origins.iter().enumerate().filter(|(_, origin)| !is_merged[**origin])
        {
            places[origin] = place;
        }
        for cluster in &mut self.clusters {
            let partner = cluster.partner().map_or(Neighbor::NONE, |partner| places[partner]);
            cluster.nearest = Neighbor::new(cluster.nearest.distance(), partner);
        }
        Ok(count - self.clusters.len())
    }

    fn merge(&mut self, kept: usize, gone: usize) -> Result<()> {
        let (first, second) = (self.clusters[kept], self.clusters[gone]);
        let (size, distance) = (first.size + second.size, second.nearest.distance());
        let (rest, share) = (first.size / size, second.size / size);
        let square = self.means.blend(kept, gone, share, self.exec)?;
        let variance = rest * first.variance + share * second.variance + rest * share * square;
        // Rounding could put a merge just below one that it builds on.
        let height = distance.max(first.height).max(second.height);
        let nearest = Neighbor::new(distance, Neighbor::NONE);
        self.clusters[kept] = Cluster { row: first.row, size, variance, height, nearest };
        self.edges.push(Edge::new(height, first.row, second.row));
        Ok(())
    }

    /// The clusters without a known neighbour that another is waiting for, and then those with the
    /// lowest bounds.
    fn next_queries(&self, n_merges: usize) -> Result<Vec<usize>> {
        let mut is_awaited = memory::filled(self.clusters.len(), false)?;
        self.clusters
            .iter()
            .filter_map(Cluster::partner)
            .for_each(|partner| is_awaited[partner] = true);
        let open =
            (0..self.clusters.len()).filter(|&cluster| self.clusters[cluster].partner().is_none());
        let mut open = memory::collect(open)?;
        let n_awaited = open.iter().filter(|&&cluster| is_awaited[cluster]).count();
        let wanted = n_awaited + SPARE_SEARCHES[0] * n_merges + SPARE_SEARCHES[1];
        if wanted < open.len() {
            let urgency =
                |&cluster: &usize| (!is_awaited[cluster], self.clusters[cluster].nearest, cluster);
            open.select_nth_unstable_by_key(wanted, urgency);
            open.truncate(wanted);
        }
        Ok(open)
    }
}
