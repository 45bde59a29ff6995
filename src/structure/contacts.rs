//! Which clusters touch, and where.

use crate::reduce::disjoint::DisjointSets;
use crate::{Result, memory};

/// Each cluster is tested against so many of the clusters that it is most closely linked to. In
/// many columns it touches nearly all, and its weakest border is with one of these.
const NEIGHBORS: usize = 3;

/// The links of the neighbour graph between two clusters.
#[derive(Clone, Copy)]
pub(super) struct Contact {
    /// The link in the densest place. Its first row is in the cluster with the lower number.
    pub rows: [usize; 2],
    /// The radius of a ball that holds a few rows there.
    pub radius: f64,
    pub n_links: usize,
}

/// Leaves one contact for each pair of clusters, which stands for all those between them.
pub(super) fn gather(contacts: &mut Vec<Contact>, labels: &[usize]) {
    let clusters = |contact: &Contact| (labels[contact.rows[0]], labels[contact.rows[1]]);
    contacts.retain(|contact| labels[contact.rows[0]] != labels[contact.rows[1]]);
    contacts.iter_mut().for_each(|contact| contact.rows.sort_unstable_by_key(|&row| labels[row]));
    contacts.sort_unstable_by_key(clusters);
    contacts.dedup_by(|later, kept| {
        let is_same_pair = clusters(later) == clusters(kept);
        if is_same_pair {
            let densest =
                if (later.radius, later.rows) < (kept.radius, kept.rows) { *later } else { *kept };
            *kept = Contact { n_links: kept.n_links + later.n_links, ..densest };
        }
        is_same_pair
    });
}

/// The contacts that are worth a test, the most closely linked clusters first. They connect all
/// clusters, or a patch of small ones could pass for a cluster of its own without a test.
pub(super) fn closest(
    contacts: &[Contact],
    labels: &[usize],
    members: &[Vec<usize>],
) -> Result<Vec<Contact>> {
    let closeness = |contact: &Contact| {
        let [first, second] = contact.rows.map(|row| members[labels[row]].len());
        contact.n_links as f64 / (first * second) as f64
    };
    let mut chosen = memory::collect(contacts.iter().copied())?;
    chosen.sort_unstable_by(|a, b| closeness(b).total_cmp(&closeness(a)).then(a.rows.cmp(&b.rows)));
    let (mut connected, mut counts) =
        (DisjointSets::new(members.len())?, memory::zeroed::<usize>(members.len())?);
    chosen.retain(|contact| {
        let [first, second] = contact.rows.map(|row| labels[row]);
        counts[first] += 1;
        counts[second] += 1;
        connected.merge(first, second).is_some() || counts[first].min(counts[second]) <= NEIGHBORS
    });
    Ok(chosen)
}
