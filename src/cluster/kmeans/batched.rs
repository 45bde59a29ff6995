//! Greedy k-means++ for wide rows, which reads the data once for many centres.
//!
//! The classic form reads it twice for each centre. Here a round draws a pool of candidates by their
//! squared distance from the centres so far, and one screened pass lists the rows that each would
//! take over. Those lists give every candidate's gain, also after others were chosen, so the best
//! are taken one by one with no further distances. The rest stay for later rounds.

use fearless_simd::{dispatch, f32x16, prelude::*};
use rand::RngExt;

use super::form::Seeds;
use super::screened::CodedRows;
use crate::cluster::options::Random;
use crate::matrix::blocks;
use crate::real::{greater, set_bits};
use crate::reduce::row::squared_distance;
use crate::reduce::screen::{BLOCK, CodePanel, LANES, estimate};
use crate::weights::Weights;
use crate::{Exec, Objects, Real, Result, Source, memory};

/// New candidates for each centre. Since all compete with all, this does as well as the 2 + ln k
/// of the classic form.
const TRIALS: usize = 2;
/// The most candidates that are drawn in a round, or kept after it. It bounds their lists.
const MAX_POOL: usize = 256;
/// The tasks of a pass, each of which makes a list for each candidate.
const MAX_TASKS: usize = 64;
/// So many wide rows stay in the L2 cache while they meet a whole pool.
const CACHED_ROWS: usize = 64;

/// Rows, each with its squared distance from a candidate.
type Takeover<T> = Vec<(usize, T)>;

struct Candidate<T> {
    row: usize,
    /// The rows that are nearer to it than to any centre, in parts.
    takeover: Vec<Takeover<T>>,
    /// How much it lowered the loss when that was last asked. Gains only fall.
    gain: f64,
}

/// Centres chosen in rounds. None is weightless, or 0 away from an earlier one.
pub(super) struct BatchedSeeding<'a, T: Real> {
    rows: &'a CodedRows<'a, T>,
    weights: &'a Weights,
    exec: &'a Exec<'a>,
    wanted: usize,
    chosen: Vec<usize>,
    /// Each row's squared distance to the nearest centre, and 0 if it has no weight.
    closest: Vec<T>,
    labels: Vec<usize>,
}

impl<'a, T: Real> BatchedSeeding<'a, T> {
    pub fn new(
        rows: &'a CodedRows<T>,
        weights: &'a Weights,
        wanted: usize,
        exec: &'a Exec,
    ) -> Result<Self> {
        let start = |row| if weights.get(row) > 0.0 { T::INFINITY } else { T::ZERO };
        let closest = memory::collect((0..rows.points.n_objects()).map(start))?;
        let (chosen, labels) = (memory::reserved(wanted)?, memory::zeroed(closest.len())?);
        Ok(Self { rows, weights, exec, wanted, chosen, closest, labels })
    }

    /// Takes `count` distinct rows drawn by their weight alone, or as many as there are.
    pub fn take_random(mut self, count: usize, random: &mut Random) -> Result<Self> {
        while self.chosen.len() < count {
            // A pool much larger than the centres so far would list most rows many times.
            let size = (count - self.chosen.len()).min(3 * self.chosen.len()).clamp(1, MAX_POOL);
            let drawn = self.draw(size, |square| f64::from(square > T::ZERO), random)?;
            if drawn.is_empty() {
                break;
            }
            for candidate in self.measure(&drawn)? {
                if self.closest[candidate.row] > T::ZERO {
                    self.choose(&candidate);
                }
            }
        }
        Ok(self)
    }

    /// Fills up from one centre or more. Returns fewer centres than wanted if there are no more distinct rows.
    pub fn complete(mut self, random: &mut Random) -> Result<Seeds> {
        let mut pool = Vec::new();
        while self.chosen.len() < self.wanted && self.round(&mut pool, random)? {}
        Ok(Seeds { rows: self.chosen, labels: Some(self.labels) })
    }

    /// Draws candidates and takes the best. Returns `false` if there was none to draw.
    fn round(&mut self, pool: &mut Vec<Candidate<T>>, random: &mut Random) -> Result<bool> {
        // The last clusters without a centre are hit by few draws, so the last rounds take few.
        let most = (2 * self.chosen.len()).min((self.wanted - self.chosen.len()).div_ceil(2));
        // Spare lanes are free to screen, but the first candidates take over many rows each.
        let step = if self.chosen.len() < LANES / 2 { 1 } else { LANES };
        let size = (TRIALS * most).next_multiple_of(step).min(MAX_POOL);
        let drawn = self.draw(size, T::wide, random)?;
        let squares = memory::collect(drawn.iter().map(|&row| self.closest[row].wide()))?;
        pool.extend(self.measure(&drawn)?);
        for taken in 0..most {
            // As in rejection sampling, a draw counts by the share of its chance that is left.
            let left =
                drawn.iter().zip(&squares).map(|(&row, then)| self.closest[row].wide() / then);
            if taken > 0 && (TRIALS * taken) as f64 > left.sum::<f64>() + taken as f64 {
                break;
            }
            self.exec.check()?;
            let Some(best) = self.take_best(pool) else { break };
            self.choose(&best);
        }
        pool.sort_by(|first, second| second.gain.total_cmp(&first.gain));
        pool.truncate(MAX_POOL);
        Ok(!drawn.is_empty())
    }

    /// Gains are computed anew only until one stays ahead of the others' old ones (Minoux 1978).
    fn take_best(&self, pool: &mut Vec<Candidate<T>>) -> Option<Candidate<T>> {
        pool.retain(|candidate| self.closest[candidate.row] > T::ZERO);
        loop {
            let gains = pool.iter().map(|candidate| candidate.gain).enumerate();
            let (best, before) = gains.min_by(|first, second| second.1.total_cmp(&first.1))?;
            pool[best].gain = pool[best].takeover.iter_mut().map(|part| self.gain(part)).sum();
            if pool[best].gain.total_cmp(&before).is_ge() {
                return Some(pool.remove(best));
            }
        }
    }

    /// What taking over these rows would gain. Drops those that have found a nearer centre.
    fn gain(&self, takeover: &mut Takeover<T>) -> f64 {
        let (mut gain, mut kept) = (0.0, 0);
        for position in 0..takeover.len() {
            let (row, square) = takeover[position];
            let saving = greater(self.closest[row].wide() - square.wide(), 0.0);
            gain += self.weights.get(row) * saving;
            takeover[kept] = (row, square);
            kept += usize::from(saving > 0.0);
        }
        takeover.truncate(kept);
        gain
    }

    fn choose(&mut self, candidate: &Candidate<T>) {
        for &(row, square) in candidate.takeover.iter().flatten() {
            if square < self.closest[row] {
                (self.closest[row], self.labels[row]) = (square, self.chosen.len());
            }
        }
        self.chosen.push(candidate.row);
    }

    /// `count` rows by their weight times `chance(closest)`, or none if no row has a chance.
    fn draw(
        &self,
        count: usize,
        chance: impl Fn(T) -> f64,
        random: &mut Random,
    ) -> Result<Vec<usize>> {
        let mut total = 0.0;
        let reached = memory::collect(self.closest.iter().enumerate().map(|(row, &square)| {
            total += self.weights.get(row) * chance(square);
            total
        }))?;
        memory::collect((0..count).filter(|_| total > 0.0).map(|_| {
            let target = random.random::<f64>() * total;
            reached.partition_point(|&sum| sum <= target && sum < total)
        }))
    }

    /// Lists the rows that each of `drawn` would take over.
    fn measure(&self, drawn: &[usize]) -> Result<Vec<Candidate<T>>> {
        let new = |&row| Candidate { row, takeover: Vec::new(), gain: 0.0 };
        let mut candidates = memory::collect(drawn.iter().map(new))?;
        if drawn.is_empty() {
            return Ok(candidates);
        }
        let (points, n_blocks) = (self.rows.points, self.rows.blocks.len());
        let panel = &self.rows.panel(points, Objects::List(drawn), self.exec)?;
        let work = self.closest.len() * drawn.len().max(LANES) * points.cost();
        let tasks = blocks(0..n_blocks, n_blocks.div_ceil(MAX_TASKS));
        let parts = self.exec.map(work, tasks, |blocks| {
            let mut lists = vec![Vec::new(); drawn.len()];
            for block in blocks {
                self.exec.check()?;
                self.measure_block(block, drawn, panel, &mut lists)?;
            }
            memory::collect(lists.into_iter().map(|mut list| (self.gain(&mut list), list)))
        })?;
        for part in parts {
            for (candidate, (gain, list)) in candidates.iter_mut().zip(part) {
                candidate.gain += gain;
                candidate.takeover.push(list);
            }
        }
        Ok(candidates)
    }

    fn measure_block(
        &self,
        block: usize,
        drawn: &[usize],
        panel: &CodePanel,
        lists: &mut [Takeover<T>],
    ) -> Result<()> {
        let CodedRows { points, frame, blocks: codes } = self.rows;
        let (codes, first, exec) = (&codes[block], block * BLOCK, self.exec);
        let mut lines = [[0.0; LANES]; CACHED_ROWS];
        let closest = &self.closest[first..self.closest.len().min(first + BLOCK)];
        let positions: Vec<_> = (0..closest.len()).filter(|&row| closest[row] > T::ZERO).collect();
        let mut survivors = Vec::new();
        for positions in positions.chunks(CACHED_ROWS) {
            let limit = |&row: &usize| frame.above(closest[row].wide().sqrt()) + codes.radius(row);
            let limits: Vec<_> = positions.iter().map(limit).collect();
            let mut masks = [[0; MAX_POOL / LANES]; CACHED_ROWS];
            for strip in panel.strips() {
                estimate(codes, positions, panel, strip, &mut lines);
                dispatch!(exec.level, simd => {
                    let radii = panel.radii(simd, strip);
                    for ((masks, &limit), line) in masks.iter_mut().zip(&limits).zip(&lines) {
                        let lower = f32x16::from_slice(simd, line) - radii;
                        masks[strip] = lower.simd_le(limit).to_bitmask() as u16;
                    }
                });
            }
            // Row by row, so that each is fetched once, and before it is needed.
            survivors.clear();
            survivors.extend(positions.iter().zip(masks).filter(|(_, masks)| *masks != [0; _]));
            dispatch!(exec.level, simd => {
                for (place, &(&position, masks)) in survivors.iter().enumerate() {
                    if let Some((coming, _)) = survivors.get(place + 1) {
                        memory::prefetch_all(points.row(first + **coming));
                    }
                    let (row, words) = (first + position, masks.as_chunks::<4>().0);
                    for (start, four) in (0..drawn.len()).step_by(64).zip(words) {
                        let word = four.iter().rev().fold(0, |word, &mask| word << 16 | u64::from(mask));
                        for number in set_bits(word).map(|bit| start + bit) {
                            let square = squared_distance(simd, points.row(row), points.row(drawn[number]));
                            memory::push(&mut lists[number], (row, square))?;
                        }
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
