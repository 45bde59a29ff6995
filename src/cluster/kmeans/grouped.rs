//! Greedy k-means++ for many clusters, in groups of nearby rows.
//!
//! A seed is compared only with the rows of its own group, which divides the work by the number of
//! groups. As in k-means++, each part of the data gets new seeds in proportion to the loss that it
//! still has.

use rand::{RngExt, SeedableRng};

use super::clusters::{Problem, rough_groups};
use crate::cluster::options::Random;
use crate::cluster::seeding::{Field, Seeding};
use crate::matrix::blocks;
use crate::partition::Groups;
use crate::reduce::nearest::NearestInBlock;
use crate::reduce::tile::WIDTH;
use crate::source::Subset;
use crate::{Error, Objects, Real, Result, Source, memory};

/// There are √k groups, or more if a group would get more seeds than this.
const SEEDS_PER_GROUP: usize = 48;

/// The label of each row's nearest seed in its own group.
pub(super) fn seed_in_groups<T: Real>(
    problem: Problem<T>,
    random: &mut Random,
) -> Result<Vec<usize>> {
    let Problem { points, weights, n_clusters, exec } = problem;
    let n_groups = n_clusters.isqrt().max(n_clusters / SEEDS_PER_GROUP);
    let groups = match rough_groups(Problem { n_clusters: n_groups, ..problem }, random) {
        Err(Error::TooFewDistinct(_)) => return Err(Error::TooFewDistinct(n_clusters)),
        labels => Groups::new(&labels?, n_groups)?,
    };
    let with_weight = groups.iter().filter(|rows| rows.iter().any(|&row| weights.get(row) > 0.0));
    let subsets = memory::collect(with_weight.map(|members| Subset { source: points, members }))?;
    let work = (points.n_objects() * points.cost()).saturating_mul(n_clusters / n_groups);
    let parts = exec.map(work, subsets.iter(), |subset| {
        Ok((subset.panel(Objects::all(subset.n_objects()), exec)?, weights.of(subset.members)?))
    })?;
    let fields = exec.map(work, subsets.iter().zip(&parts), |(subset, (panel, weights))| {
        Field::new(subset, &**panel, weights, exec)
    })?;
    let seeds = share_out(&fields, n_clusters, work, random)?;

    let nearest =
        exec.map(work, fields.iter().zip(&seeds), |(field, seeds)| label(field, seeds))?;
    let (mut labels, mut first) = (memory::zeroed(points.n_objects())?, 0);
    for ((subset, nearest), seeds) in subsets.iter().zip(nearest).zip(&seeds) {
        subset.members.iter().zip(nearest).for_each(|(&row, seed)| labels[row] = first + seed);
        first += seeds.len();
    }
    Ok(labels)
}

/// The seeds of each group, which are drawn in rounds.
fn share_out<T: Real>(
    fields: &[Field<T>],
    n_clusters: usize,
    work: usize,
    random: &mut Random,
) -> Result<Vec<Vec<usize>>> {
    let mut seedings = memory::reserved(fields.len())?;
    for field in fields {
        let seeding = Seeding::new(field, n_clusters / fields.len())?;
        seedings.push((seeding, Random::seed_from_u64(random.random())));
    }
    let (mut quotas, mut count) = (memory::filled(fields.len(), 1)?, 0);
    loop {
        fields[0].exec.for_each(
            work,
            seedings.iter_mut().zip(&quotas),
            |((seeding, random), &quota)| seeding.add(quota, random),
        )?;
        let before =
            std::mem::replace(&mut count, seedings.iter().map(|it| it.0.chosen.len()).sum());
        if count == n_clusters {
            return memory::collect(seedings.into_iter().map(|(seeding, _)| seeding.chosen));
        }
        let total: f64 = seedings.iter().map(|(seeding, _)| seeding.loss()).sum();
        if total == 0.0 || count == before {
            return Err(Error::TooFewDistinct(n_clusters));
        }
        // Losses go out of date during a round, so it is small beside what is done and what is left.
        let size = count.div_ceil(3).min((n_clusters - count).div_ceil(3)) as f64;
        let (start, mut reached, mut given) = (random.random::<f64>(), 0.0, 0);
        for (quota, (seeding, _)) in quotas.iter_mut().zip(&seedings) {
            reached += seeding.loss();
            let due = (reached / total * size + start).min(size) as usize;
            *quota = due - std::mem::replace(&mut given, due);
        }
    }
}

fn label<T: Real>(field: &Field<T>, seeds: &[usize]) -> Result<Vec<usize>> {
    let (mut labels, mut nearest) = (memory::zeroed(field.count)?, NearestInBlock::new());
    for (columns, labels) in blocks(0..field.count, WIDTH).zip(labels.chunks_mut(WIDTH)) {
        nearest.find(field.panel, Objects::List(seeds), columns, field.exec)?;
        nearest.write_labels(labels);
    }
    Ok(labels)
}
