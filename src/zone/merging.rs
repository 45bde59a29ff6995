//! A round of Ward's merges between neighbouring regions.

use super::STRETCH;
use super::regions::{Regions, blend, ward_cost};
use crate::reduce::disjoint::DisjointSets;
use crate::{Exec, IGNORED, Real, Result, memory};

/// Regions whose neighbours one task compares.
const TASK: usize = 2048;

/// Which merges a round may make.
pub(crate) struct Round {
    /// The most merges. With 1, the round is a step of Ward's method.
    pub quota: usize,
    /// Only regions of fewer cells look for a partner.
    pub smaller_than: f64,
}

/// The new region of each, numbered in the order of their first members.
///
/// Each region proposes its cheapest merge, and the cheapest proposals are taken in order. One is
/// dropped if the merges before it have made it dearer than all of them, so no long chains form.
pub(crate) fn merge<T: Real>(
    regions: Regions<T>,
    round: &Round,
    exec: &Exec,
) -> Result<Vec<usize>> {
    let (count, width) = (regions.count(), regions.width);
    let proposals = cheapest_proposals(regions, round, exec)?;
    let limit = proposals.last().map_or(0.0, |proposal| proposal.cost);
    let mut sets = DisjointSets::new(count)?;
    let mut weights = memory::collect(regions.weights.iter().copied())?;
    // Only merged regions get a mean of their own, at their place in `merged`.
    let mut merged = memory::reserved::<T>(proposals.len() * width)?;
    let mut places = memory::filled(count, IGNORED)?;
    for stretch in proposals.chunks(STRETCH) {
        exec.check()?;
        for proposal in stretch {
            let [first, second] = proposal.pair.map(|region| sets.root(region as usize));
            let mean = |root: usize| match places[root] {
                IGNORED => regions.mean(root),
                place => &merged[place..][..width],
            };
            if ward_cost((mean(first), weights[first]), (mean(second), weights[second])) > limit {
                continue;
            }
            let Some(root) = sets.merge(first, second) else { continue };
            let other = first + second - root;
            if places[root] == IGNORED {
                places[root] = merged.len();
                merged.extend_from_slice(regions.mean(root));
            }
            weights[root] += weights[other];
            let (own, share) = (places[root]..places[root] + width, weights[other] / weights[root]);
            if places[other] == IGNORED {
                blend(&mut merged[own], regions.mean(other), share);
            } else if let Ok([own, other]) =
                merged.get_disjoint_mut([own, places[other]..places[other] + width])
            {
                blend(own, other, share);
            }
        }
    }
    let (mut numbers, mut n_groups) = (memory::filled(count, IGNORED)?, 0);
    memory::collect((0..count).map(|region| {
        let number = &mut numbers[sets.root(region)];
        if *number == IGNORED {
            (*number, n_groups) = (n_groups, n_groups + 1);
        }
        *number
    }))
}

#[derive(Clone, Copy)]
struct Proposal {
    cost: f64,
    pair: [u32; 2],
}

/// At most the round's quota, the cheapest first.
fn cheapest_proposals<T: Real>(
    regions: Regions<T>,
    round: &Round,
    exec: &Exec,
) -> Result<Vec<Proposal>> {
    let count = regions.count();
    let mut proposals = memory::filled(count, Proposal { cost: f64::INFINITY, pair: [0, 0] })?;
    let weighed = |region| (regions.mean(region), regions.weights[region]);
    let tasks = proposals.chunks_mut(TASK).enumerate();
    exec.for_each(count * 4 * (regions.width + 8), tasks, |(task, proposals)| {
        for (region, best) in (task * TASK..).zip(proposals) {
            if regions.sizes[region] >= round.smaller_than {
                continue;
            }
            regions.adjacency.for_each_neighbour(region, |other| {
                let cost = ward_cost(weighed(region), weighed(other));
                if cost < best.cost {
                    *best = Proposal { cost, pair: [region as u32, other as u32] };
                }
            });
        }
        Ok(())
    })?;
    proposals.retain(|proposal| proposal.cost < f64::INFINITY);
    // Costs are not negative, so their bits rise with them.
    let rank = |proposal: &Proposal| (proposal.cost.to_bits(), proposal.pair[0]);
    if round.quota < proposals.len() {
        proposals.select_nth_unstable_by_key(round.quota, rank);
        proposals.truncate(round.quota);
    }
    proposals.sort_unstable_by_key(rank);
    Ok(proposals)
}
