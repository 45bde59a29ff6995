//! Greedy k-means++ seeding (Arthur and Vassilvitskii 2007), for any dissimilarity.

use fearless_simd::{dispatch, prelude::*};
use rand::RngExt;

use crate::cluster::options::Random;
use crate::matrix::blocks;
use crate::memory::{self, Aligned};
use crate::real::{STRIP, padded};
use crate::real::{load, splat, store, vectors};
use crate::reduce::tile::{Scratch, WIDTH, sweep};
use crate::source::Panel;
use crate::weights::Weights;
use crate::{Exec, Objects, Real, Result, Source};

const BLOCKS_PER_TASK: usize = 16;

/// All objects of a source across the lanes, with their weights. Every run on that source shares it.
pub(super) struct Field<'a, T> {
    pub source: &'a dyn Source<T>,
    pub panel: &'a dyn Panel<T>,
    pub weights: &'a Weights,
    pub lane_weights: Aligned<T>,
    pub count: usize,
    pub exec: &'a Exec<'a>,
}

impl<'a, T: Real> Field<'a, T> {
    pub fn new(
        source: &'a dyn Source<T>,
        panel: &'a dyn Panel<T>,
        weights: &'a Weights,
        exec: &'a Exec,
    ) -> Result<Self> {
        let count = source.n_objects();
        Ok(Self {
            source,
            panel,
            weights,
            lane_weights: weights.lanes(Objects::all(count))?,
            count,
            exec,
        })
    }

    /// The work of comparing `n_rows` objects with all.
    pub fn work(&self, n_rows: usize) -> usize {
        n_rows.saturating_mul(self.count * self.source.cost())
    }
}

/// Centres chosen one after another. None is weightless, or 0 away from an earlier one.
pub(super) struct Seeding<'a, T> {
    field: &'a Field<'a, T>,
    wanted: usize,
    pub chosen: Vec<usize>,
    /// Each object's distance to the nearest chosen centre; before the first, 1.
    closest: Aligned<T>,
    /// The weighted sum of `closest` over each block.
    potentials: Vec<f64>,
}

impl<'a, T: Real> Seeding<'a, T> {
    pub fn new(field: &'a Field<'a, T>, wanted: usize) -> Result<Self> {
        Ok(Self {
            field,
            wanted,
            chosen: memory::reserved(wanted)?,
            closest: Aligned::filled(padded(field.count), T::narrow(1.0))?,
            potentials: memory::collect(
                field.lane_weights.chunks(WIDTH).map(|block| Weights::UNIFORM.total(block)),
            )?,
        })
    }

    /// Takes these objects in order, as far as they are needed and fit.
    pub fn take(mut self, objects: impl IntoIterator<Item = usize>) -> Result<Self> {
        for object in objects {
            if self.chosen.len() < self.wanted && self.chance(object) > 0.0 {
                self.choose(object)?;
            }
        }
        Ok(self)
    }

    /// Takes objects drawn by their weight alone.
    pub fn take_random(self, random: &mut Random) -> Result<Self> {
        let drawn = memory::collect((0..self.wanted).filter_map(|_| self.draw(random)))?;
        self.take(drawn)
    }

    /// Fills up with the best of a few objects drawn by their distance from the centres so far.
    /// Returns fewer centres than wanted if there are no more distinct objects.
    pub fn complete(mut self, random: &mut Random) -> Result<Vec<usize>> {
        self.add(self.wanted - self.chosen.len(), random)?;
        Ok(self.chosen)
    }

    /// Chooses `count` more in that way, even beyond the number that was wanted.
    pub fn add(&mut self, count: usize, random: &mut Random) -> Result<()> {
        for _ in 0..count {
            let n_trials =
                if self.chosen.is_empty() { 1 } else { 2 + (self.wanted as f64).ln() as usize };
            let trials: Vec<usize> = (0..n_trials).filter_map(|_| self.draw(random)).collect();
            if trials.is_empty() {
                break;
            }
            self.choose_best(&trials)?;
        }
        Ok(())
    }

    /// The weighted sum of the distances to the nearest centre.
    pub fn loss(&self) -> f64 {
        self.potentials.iter().sum()
    }

    /// Fills up with the best of all objects each time: the BUILD step of PAM, in O(kn²).
    pub fn build(mut self) -> Result<Self> {
        while self.chosen.len() < self.wanted {
            let trials =
                memory::collect((0..self.field.count).filter(|&object| self.chance(object) > 0.0))?;
            if trials.is_empty() {
                break;
            }
            self.choose_best(&trials)?;
        }
        Ok(self)
    }

    fn chance(&self, object: usize) -> f64 {
        (self.field.lane_weights[object] * self.closest[object]).wide()
    }

    fn draw(&self, random: &mut Random) -> Option<usize> {
        let mut target = random.random::<f64>() * self.loss();
        let block = pick(self.potentials.iter().copied().enumerate(), &mut target)?;
        let (closest, weights) = (&self.closest, &self.field.lane_weights);
        let mut strips = [0.0; WIDTH / STRIP];
        dispatch!(self.field.exec.level, simd => {
            for (total, start) in strips.iter_mut().zip((block * WIDTH..closest.len()).step_by(STRIP)) {
                let strip = &closest[start..start + STRIP];
                *total = potential(simd, strip, strip, &weights[start..]);
            }
        });
        let start = block * WIDTH + STRIP * pick(strips.into_iter().enumerate(), &mut target)?;
        pick((start..start + STRIP).map(|object| (object, self.chance(object))), &mut target)
    }

    fn choose_best(&mut self, trials: &[usize]) -> Result<()> {
        if let [only] = trials {
            return self.choose(*only);
        }
        if self.chosen.is_empty() {
            self.closest.fill(T::INFINITY);
        }
        let Field { panel, exec, ref lane_weights, count, .. } = *self.field;
        let tasks = blocks(0..count, BLOCKS_PER_TASK * WIDTH);
        let parts = exec.map(self.field.work(trials.len()), tasks, |objects| {
            let mut potentials = memory::zeroed::<f64>(trials.len())?;
            for columns in blocks(objects, WIDTH) {
                let (closest, weights) =
                    (&self.closest[columns.start..], &lane_weights[columns.start..]);
                sweep(panel, Objects::List(trials), columns, exec, |tile| {
                    dispatch!(exec.level, simd => {
                        for (trial, distances) in tile.rows() {
                            potentials[trial] += potential(simd, distances, closest, weights);
                        }
                    });
                })?;
            }
            Ok(potentials)
        })?;
        let totals =
            (0..trials.len()).map(|trial| parts.iter().map(|part| part[trial]).sum::<f64>());
        let best = totals.zip(trials).min_by(|first, second| first.0.total_cmp(&second.0));
        best.map_or(Ok(()), |(_, &object)| self.choose(object))
    }

    fn choose(&mut self, object: usize) -> Result<()> {
        if self.chosen.is_empty() {
            self.closest.fill(T::INFINITY);
        }
        self.chosen.push(object);
        let Field { panel, exec, ref lane_weights, count, .. } = *self.field;
        let size = BLOCKS_PER_TASK * WIDTH;
        let results =
            self.closest.chunks_mut(size).zip(self.potentials.chunks_mut(BLOCKS_PER_TASK));
        exec.for_each(self.field.work(2), blocks(0..count, size).zip(results), |(objects, (closest, potentials))| {
            let mut scratch = Scratch([T::ZERO; WIDTH]);
            for (columns, (closest, total)) in blocks(objects, WIDTH).zip(closest.chunks_mut(WIDTH).zip(potentials)) {
                let (distances, weights) = (&mut scratch.0[..closest.len()], &lane_weights[columns.start..]);
                panel.fill(Objects::List(&[object]), columns, distances, exec);
                *total = dispatch!(exec.level, simd => {
                    for lane in vectors::<T, _>(simd, closest.len()) {
                        store::<T, _>(load(simd, closest, lane).min(load(simd, distances, lane)), closest, lane);
                    }
                    potential(simd, distances, closest, weights)
                });
            }
            Ok(())
        })
    }
}

/// The weighted sum of distances to the nearest centre, if the one at `distances` were added.
#[inline(always)]
fn potential<T: Real, S: Simd>(simd: S, distances: &[T], closest: &[T], weights: &[T]) -> f64 {
    let (closest, weights) = (&closest[..distances.len()], &weights[..distances.len()]);
    let mut total = splat(simd, T::ZERO);
    for lane in vectors::<T, S>(simd, distances.len()) {
        total +=
            load(simd, distances, lane).min(load(simd, closest, lane)) * load(simd, weights, lane);
    }
    total.reduce_sum().wide()
}

/// The item at which the running sum of chances passes `target`, which is reduced by those before.
/// If rounding leaves the sum short, the last item that has a chance.
pub(super) fn pick(chances: impl Iterator<Item = (usize, f64)>, target: &mut f64) -> Option<usize> {
    let mut last = None;
    for (item, chance) in chances.filter(|&(_, chance)| chance > 0.0) {
        last = Some(item);
        if *target < chance {
            break;
        }
        *target -= chance;
    }
    last
}
