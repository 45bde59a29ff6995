//! FasterPAM (Schubert and Rousseeuw 2021, doi:10.1016/j.is.2021.101804).
//!
//! With each object's two nearest medoids at hand, one pass over a candidate's distances prices its
//! swap with every medoid. Here a batch of candidates lies across the lanes and is screened at
//! once. Those that promise a gain are then priced again in turn, against the medoids as they are
//! by then, and swapped in if the gain is still there.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use rand::RngExt;

use crate::cluster::options::{Progress, Random};
use crate::cluster::seeding::{Field, pick};
use crate::matrix::blocks;
use crate::memory::{self, Aligned};
use crate::real::{Lanes, greater, lesser, load, splat, store, vectors};
use crate::real::{STRIP, padded};
use crate::reduce::nearest::{Nearest, NearestInBlock, absorb, as_index};
use crate::reduce::tile::{Tile, WIDTH, fill_row, sweep};
use crate::source::Panel;
use crate::{Objects, Real, Result};

/// A batch is split into so many tasks, so that a large machine has one for each core.
const TASKS: usize = 64;
/// Each band of objects has a table with a line for each medoid. With fewer objects than these,
/// clearing and merging the tables would show.
const LEAST_BAND: usize = 512;
const OBJECTS_PER_MEDOID: usize = 16;

/// Medoids, with the two nearest of them for every object.
pub(super) struct Solution<'a, T> {
    field: &'a Field<'a, T>,
    pub medoids: Vec<usize>,
    /// The sorted medoids that these were perturbed from. A search that is back there can stop.
    origin: Vec<usize>,
    /// Where the search begins, so that runs meet the candidates in different orders.
    first_candidate: usize,
    nearest: Nearest<Aligned<T>>,
    /// The distances of the object that is about to be swapped in, and of the one going out.
    entering: Aligned<T>,
    leaving: Aligned<T>,
}

impl<'a, T: Real> Solution<'a, T> {
    pub fn new(field: &'a Field<'a, T>, medoids: Vec<usize>) -> Result<Self> {
        let lanes = || Aligned::zeroed(padded(field.count));
        let mut nearest = Nearest { first: lanes()?, second: lanes()?, index: lanes()? };
        let results = nearest
            .first
            .chunks_mut(WIDTH)
            .zip(nearest.second.chunks_mut(WIDTH))
            .zip(nearest.index.chunks_mut(WIDTH));
        let tasks = blocks(0..field.count, WIDTH).zip(results);
        field.exec.for_each(
            field.work(medoids.len()),
            tasks,
            |(columns, ((first, second), index))| {
                let mut found = NearestInBlock::new();
                found.find(field.panel, Objects::List(&medoids), columns, field.exec)?;
                for (target, found) in
                    [(first, &found.first), (second, &found.second), (index, &found.index)]
                {
                    target.copy_from_slice(&found.0[..target.len()]);
                }
                Ok(())
            },
        )?;
        Ok(Self {
            field,
            medoids,
            origin: Vec::new(),
            first_candidate: 0,
            nearest,
            entering: lanes()?,
            leaving: lanes()?,
        })
    }

    pub fn loss(&self) -> f64 {
        self.field.weights.total(&self.nearest.first[..self.field.count])
    }

    /// A copy with about a fifth of the medoids, and at least three, replaced by objects drawn by
    /// their share of the loss.
    pub fn perturbed(&self, random: &mut Random) -> Result<Self> {
        let Nearest { first, second, index } = &self.nearest;
        let mut copy = Self {
            field: self.field,
            medoids: memory::collect(self.medoids.iter().copied())?,
            origin: memory::collect(self.medoids.iter().copied())?,
            first_candidate: random.random_range(0..self.field.count),
            nearest: Nearest {
                first: first.try_clone()?,
                second: second.try_clone()?,
                index: index.try_clone()?,
            },
            entering: self.entering.try_clone()?,
            leaving: self.leaving.try_clone()?,
        };
        copy.origin.sort_unstable();
        // A few medoids can hold each other in place against all small changes, so some runs are bolder.
        let (n_clusters, least) =
            (self.medoids.len(), if random.random_ratio(1, 3) { 12 } else { 3 });
        for slot in rand::seq::index::sample(
            random,
            n_clusters,
            (n_clusters / 5).max(least).min(n_clusters),
        ) {
            let (distances, weights) = (&copy.nearest.first, &self.field.lane_weights);
            let shares = distances
                .iter()
                .zip(weights.iter())
                .map(|(&distance, &weight)| (distance * weight).wide());
            if let Some(object) =
                pick(shares.enumerate(), &mut (random.random::<f64>() * copy.loss()))
            {
                copy.enter(object)?;
                copy.swap(slot, object)?;
            }
        }
        Ok(copy)
    }

    /// Swaps until no swap lowers the loss, or for `max_passes`. A pass that was begun counts.
    pub fn descend(&mut self, max_passes: usize) -> Result<Progress> {
        self.descend_among(Objects::all(self.field.count), self.field.panel, max_passes)
    }

    /// Like [`Self::descend`], with only these objects as candidates.
    pub fn descend_within(&mut self, candidates: &[usize], max_passes: usize) -> Result<Progress> {
        let panel = self.field.source.panel(Objects::List(candidates), self.field.exec)?;
        self.descend_among(Objects::List(candidates), &*panel, max_passes)
    }

    fn descend_among(
        &mut self,
        candidates: Objects,
        panel: &dyn Panel<T>,
        max_passes: usize,
    ) -> Result<Progress> {
        let width = padded(candidates.len() / 64).clamp(STRIP, WIDTH / 2);
        let batches = memory::collect(blocks(
            0..candidates.len(),
            width * (self.field.count / 512).clamp(1, 8),
        ))?;
        let (mut done, mut idle, mut near_misses) = (0, 0, Vec::new());
        // Picking columns out of a stored matrix costs nearly as much as reading all of it.
        let revisits = candidates.len() >= 4096 && self.field.source.computes_pairs();
        while idle < batches.len() && done / batches.len() < max_passes {
            let batch = batches[(self.first_candidate + done) % batches.len()].clone();
            // A stored row is best read in long runs.
            let width = if self.field.source.computes_pairs() { width } else { WIDTH };
            let changes = self.screen(panel, batch.clone(), width)?;
            let mut priced: Vec<_> =
                changes.into_iter().zip(candidates.slice(batch).iter()).collect();
            priced.retain(|&(change, candidate)| {
                (revisits || change < 0.0) && self.field.weights.get(candidate) > 0.0
            });
            priced.sort_unstable_by(|first, second| {
                first.0.total_cmp(&second.0).then(first.1.cmp(&second.1))
            });
            let mut swapped =
                self.try_in_turn(&priced[..priced.partition_point(|&(change, _)| change < 0.0)])?;
            done += 1;
            if revisits {
                // Most later swaps are by candidates that came close, so those are settled first,
                // at a fraction of the cost of the passes that they would take.
                near_misses
                    .extend(priced.iter().take(priced.len() / 16).map(|&(_, candidate)| candidate));
                if done % batches.len() == 0 && idle + 1 < batches.len() {
                    let before = memory::collect(self.medoids.iter().copied())?;
                    self.descend_within(&std::mem::take(&mut near_misses), max_passes)?;
                    swapped |= self.medoids != before;
                }
            }
            idle = if swapped { 0 } else { idle + 1 };
            if swapped
                && self.medoids.iter().all(|medoid| self.origin.binary_search(medoid).is_ok())
            {
                idle = batches.len();
            }
        }
        let n_iter = done.div_ceil(batches.len().max(1));
        Ok(Progress { n_iter, converged: idle == batches.len() })
    }

    /// Swaps in the candidates that still gain, best first. Returns whether any did.
    fn try_in_turn(&mut self, promising: &[(f64, usize)]) -> Result<bool> {
        let (mut swapped, mut misses, patience) = (false, 0, 2 + promising.len() / 32);
        for &(_, candidate) in promising {
            self.enter(candidate)?;
            if let Some(slot) = self.best_swap()? {
                self.swap(slot, candidate)?;
                swapped = true;
            } else {
                misses += 1;
            }
            // Earlier swaps have taken the gain. The next pass comes back to what is left.
            if swapped && misses >= patience {
                break;
            }
        }
        Ok(swapped)
    }

    /// How the best swap of each candidate in a `batch` would change the loss. A task prices
    /// `width` of them on a band of the objects.
    fn screen(&self, panel: &dyn Panel<T>, batch: Range<usize>, width: usize) -> Result<Vec<f64>> {
        let Field { exec, count, .. } = *self.field;
        let (n_blocks, work) = (batch.len().div_ceil(width), self.field.work(batch.len()));
        let least_height = LEAST_BAND.max(OBJECTS_PER_MEDOID * self.medoids.len());
        let n_bands = TASKS.div_ceil(n_blocks).min(count / least_height).max(1);
        let changes = exec.map(work, blocks(batch, width), |columns| {
            let bands = blocks(0..count, count.div_ceil(n_bands));
            let mut tables =
                exec.map(work / n_blocks, bands, |band| self.price(panel, band, columns.clone()))?;
            let (table, others) = tables.split_at_mut(1);
            Ok(dispatch!(exec.level, _ => {
                for other in others {
                    table[0].iter_mut().zip(&**other).for_each(|(sum, &part)| *sum += part);
                }
                best_changes(&mut table[0], columns.len())
            }))
        })?;
        Ok(changes.concat())
    }

    /// What a `band` of objects gains by each candidate, and then, medoid by medoid, what they lose
    /// if that one goes.
    fn price(
        &self,
        panel: &dyn Panel<T>,
        band: Range<usize>,
        columns: Range<usize>,
    ) -> Result<Aligned<T>> {
        let (exec, width) = (self.field.exec, padded(columns.len()));
        let mut table = Aligned::zeroed((1 + self.medoids.len()) * width)?;
        let (gains, removals) = table.split_at_mut(width);
        sweep(panel, Objects::Span(band.start, band.end), columns, exec, |tile| {
            let tile = Tile { first: band.start + tile.first, ..tile };
            dispatch!(exec.level, simd => self.price_tile(simd, &tile, gains, removals));
        })?;
        Ok(table)
    }

    /// An object gains if the candidate is nearer than its medoid, whichever medoid goes. If its
    /// own goes, it also loses the way from there to the candidate or to its second nearest.
    #[inline(always)]
    fn price_tile<S: Simd>(&self, simd: S, tile: &Tile<T>, gains: &mut [T], removals: &mut [T]) {
        let objects = tile.first..tile.first + tile.values.len() / tile.width;
        let nearest =
            self.nearest.first[objects.clone()].iter().zip(&self.nearest.second[objects.clone()]);
        let states = nearest
            .zip(self.nearest.index[objects.clone()].iter().zip(&self.field.lane_weights[objects]));
        let (zero, n_strips) = (splat(simd, T::ZERO), tile.width / STRIP);
        let removals = removals.as_chunks_mut::<STRIP>().0;
        for (strip, gains) in gains.as_chunks_mut::<STRIP>().0.iter_mut().enumerate() {
            // Enough for the narrowest vectors; the rest are never touched.
            let mut gained = [zero; STRIP / 2];
            let lines = tile.values.as_chunks::<STRIP>().0.chunks_exact(n_strips);
            for (((&first, &second), (&index, &weight)), lines) in states.clone().zip(lines) {
                let (first, second, weight) =
                    (splat(simd, first), splat(simd, second), splat(simd, weight));
                let (distances, removal) =
                    (&lines[strip], &mut removals[as_index(index) * n_strips + strip]);
                for lane in vectors::<T, S>(simd, STRIP) {
                    let change = load(simd, distances, lane).min(second) - first;
                    let gained = &mut gained[lane / Lanes::<T, S>::LEN];
                    *gained = change.min(zero).mul_add(weight, *gained);
                    store::<T, S>(
                        change.max(zero).mul_add(weight, load(simd, removal, lane)),
                        removal,
                        lane,
                    );
                }
            }
            for lane in vectors::<T, S>(simd, STRIP) {
                store::<T, S>(
                    load(simd, gains, lane) - gained[lane / Lanes::<T, S>::LEN],
                    gains,
                    lane,
                );
            }
        }
    }

    fn enter(&mut self, object: usize) -> Result<()> {
        fill_row(self.field.panel, object, self.field.count, &mut self.entering, self.field.exec);
        self.field.exec.check()
    }

    /// The medoid to give up for the entering object, if that gains more than rounding could.
    /// So the loss truly falls with every swap, and the search must end.
    fn best_swap(&self) -> Result<Option<usize>> {
        let (mut gain, mut removals) = (0.0, memory::zeroed::<f64>(self.medoids.len())?);
        let Nearest { first, second, index } = &self.nearest;
        let states =
            first.iter().zip(second.iter()).zip(index.iter().zip(self.field.lane_weights.iter()));
        for (&distance, ((first, &second), (&index, weight))) in self.entering.iter().zip(states) {
            let change = weight.wide() * (lesser(distance, second).wide() - first.wide());
            gain -= lesser(change, 0.0);
            removals[as_index(index)] += greater(change, 0.0);
        }
        let cheapest =
            removals.iter().enumerate().min_by(|first, second| first.1.total_cmp(second.1));
        Ok(cheapest.filter(|&(_, &cost)| cost < gain * (1.0 - f64::TIE)).map(|(slot, _)| slot))
    }

    /// Puts the entering object into a medoid's place.
    fn swap(&mut self, slot: usize, object: usize) -> Result<()> {
        let Field { source, panel, exec, count, .. } = *self.field;
        fill_row(
            panel,
            std::mem::replace(&mut self.medoids[slot], object),
            count,
            &mut self.leaving,
            exec,
        );
        let Nearest { first, second, index } = &mut self.nearest;
        // Only the objects that lose one of their nearest two must look at all medoids again.
        let (mut bereft, mut n_bereft) = (memory::zeroed(count + 1)?, 0);
        for (object, (leaving, second)) in
            self.leaving[..count].iter().zip(second.iter()).enumerate()
        {
            bereft[n_bereft] = object;
            n_bereft += usize::from(leaving <= second);
        }
        absorb(
            &Tile { first: slot, width: self.entering.len(), values: &self.entering },
            first,
            second,
            index,
            exec,
        );
        let mut found = NearestInBlock::new();
        for objects in Objects::List(&bereft[..n_bereft]).chunks(WIDTH) {
            found.find(
                &*source.panel(objects, exec)?,
                Objects::List(&self.medoids),
                0..objects.len(),
                exec,
            )?;
            for (lane, object) in objects.iter().enumerate() {
                (first[object], second[object], index[object]) =
                    (found.first.0[lane], found.second.0[lane], found.index.0[lane]);
            }
        }
        Ok(())
    }
}

/// For each of `count` candidates in a table of [`Solution::price`], its cheapest removal less its gain.
#[inline(always)]
fn best_changes<T: Real>(table: &mut [T], count: usize) -> Vec<f64> {
    let (gains, removals) = table.split_at_mut(padded(count));
    let (cheapest, others) = removals.split_at_mut(gains.len());
    for removal in others.chunks_exact(gains.len()) {
        cheapest.iter_mut().zip(removal).for_each(|(least, &cost)| *least = lesser(cost, *least));
    }
    cheapest.iter().zip(&gains[..count]).map(|(&cost, &gain)| (cost - gain).wide()).collect()
}
