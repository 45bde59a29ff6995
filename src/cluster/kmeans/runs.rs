//! The split of sorted cells into k runs with the least sum of squares.
//!
//! The loss of a run obeys the quadrangle inequality. So the least loss is convex in k, and each k is
//! the best for some price on a run (Aggarwal, Schieber and Tokuyama 1994, doi:10.1007/BF02574380).
//! One price takes O(n log n) time and O(n) memory, however large k is.

use std::collections::VecDeque;

use fearless_simd::dispatch;

use crate::source::sparse::Double;
use crate::{Exec, Result, memory};

/// Some values, by their mean and their weight.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub mean: f64,
    pub mass: f64,
}

impl Cell {
    /// One or more cells as one. The mean of equal values is exact.
    pub fn of(mut cells: impl Iterator<Item = Self>) -> Self {
        let Self { mean: anchor, mut mass } = cells.next().unwrap_or(Self { mean: 0.0, mass: 0.0 });
        let mut sum = 0.0;
        for cell in cells {
            (sum, mass) = (sum + cell.mass * (cell.mean - anchor), mass + cell.mass);
        }
        Self { mean: anchor + sum / mass, mass }
    }
}

/// Where each of `n_runs` runs starts, and where the last one ends. There must be that many cells.
pub(super) fn best_runs(cells: &[Cell], n_runs: usize, exec: &Exec) -> Result<Vec<usize>> {
    let sums = Sums::new(cells)?;
    let (mut fewer, mut more) = (vec![0, cells.len()], memory::collect(0..=cells.len())?);
    let mut guess = None;
    while fewer.len() <= n_runs && more.len() > n_runs + 1 {
        // At this price both are equally good. If nothing between them is better, they are the best.
        let even = (sums.total(&fewer) - sums.total(&more)) / (more.len() - fewer.len()) as f64;
        let price = guess.unwrap_or(even);
        let found = dispatch!(exec.level, _ => sums.cheapest(price, exec))?;
        if (fewer.len() + 1..more.len()).contains(&found.len()) {
            // On a smooth density, the price falls with the cube of the number of runs.
            guess = Some(price * ((found.len() - 1) as f64 / n_runs as f64).powi(3));
            let bound = if found.len() <= n_runs + 1 { &mut fewer } else { &mut more };
            *bound = found;
        } else if guess.take().is_none() {
            break;
        }
    }
    if more.len() == n_runs + 1 {
        return Ok(more);
    }
    // Where a run of the one lies inside a run of the other, their ends can be swapped at no cost.
    let extra = n_runs + 1 - fewer.len();
    let swap =
        (0..fewer.len() - 1).find(|&run| extra == 0 || more[run + extra + 1] <= fewer[run + 1]);
    let run = swap.unwrap_or(fewer.len() - 2);
    memory::collect(more[..=run + extra].iter().chain(&fewer[run + 1..]).copied())
}

/// The running sums of the weights, the values and their squares.
///
/// A run's loss is a small difference of large sums. So these have twice the digits, and run outwards
/// from the median, where a far value spoils no others.
struct Sums(Vec<[Double; 3]>);

impl Sums {
    fn new(cells: &[Cell]) -> Result<Self> {
        let middle = cells.len() / 2;
        let added = |sums: [Double; 3], cell: Cell, sign: f64| {
            let value = Double::exactly(cell.mean).plus(Double::exactly(-cells[middle].mean));
            let mass = Double::exactly(sign * cell.mass);
            let terms = [mass, mass.multiplied(value), mass.multiplied(value).multiplied(value)];
            [0, 1, 2].map(|power| sums[power].plus(terms[power]))
        };
        let mut sums = memory::filled(cells.len() + 1, [Double::default(); 3])?;
        (middle..cells.len())
            .for_each(|place| sums[place + 1] = added(sums[place], cells[place], 1.0));
        (0..middle)
            .rev()
            .for_each(|place| sums[place] = added(sums[place + 1], cells[place], -1.0));
        Ok(Self(sums))
    }

    /// The sum of squares of the cells from `start` up to `end` around their mean.
    #[inline(always)]
    fn loss(&self, start: usize, end: usize) -> f64 {
        let (before, after) = (&self.0[start], &self.0[end]);
        let (mass, sum) = (after[0].minus(before[0]), after[1].minus(before[1]));
        let mean = Double::exactly(sum.value() / mass.value());
        let around_mean = sum.minus(mass.multiplied(mean));
        let loss = after[2].minus(before[2]).minus(sum.plus(around_mean).multiplied(mean)).value();
        // Not `max`: a weight that is lost beside the others gives NaN.
        if loss > 0.0 { loss } else { 0.0 }
    }

    fn total(&self, ends: &[usize]) -> f64 {
        ends.windows(2).map(|run| self.loss(run[0], run[1])).sum()
    }

    /// The runs with the least loss, if each adds `price` to it.
    #[inline(always)]
    fn cheapest(&self, price: f64, exec: &Exec) -> Result<Vec<usize>> {
        let count = self.0.len() - 1;
        // For the first so many cells: their least cost, and where their last run starts.
        let (mut costs, mut starts) =
            (memory::zeroed::<f64>(count + 1)?, memory::zeroed(count + 1)?);
        // Starts of a run, each with the first end for which it is the best. Later starts win later.
        let mut queue = VecDeque::from(memory::reserved::<(usize, usize)>(count + 1)?);
        queue.push_back((0, 1));
        for end in 1..=count {
            if end % 4096 == 0 {
                exec.check()?;
            }
            while queue.get(1).is_some_and(|next| next.1 <= end) {
                queue.pop_front();
            }
            starts[end] = queue[0].0;
            costs[end] = costs[starts[end]] + self.loss(starts[end], end) + price;
            let mut first_win = end + 1;
            while let Some(&(rival, from)) = queue.back().filter(|_| end < count) {
                let from = from.max(end + 1);
                first_win = self.first_win([end, rival], costs[end] - costs[rival], from);
                if first_win > from {
                    break;
                }
                queue.pop_back();
            }
            if first_win <= count {
                queue.push_back((end, first_win));
            }
        }
        let mut ends = memory::collect(std::iter::successors(Some(count), |&end| {
            (end > 0).then(|| starts[end])
        }))?;
        ends.reverse();
        Ok(ends)
    }

    /// The first end, `from` on, for which the later start makes up its `handicap`; or one past all.
    #[inline(always)]
    fn first_win(&self, [later, earlier]: [usize; 2], handicap: f64, from: usize) -> usize {
        // It is mostly near, so the steps grow until they pass it, and then halve.
        let (mut low, mut high, mut step) = (from, self.0.len(), 1);
        while low < high {
            let end = low + (step - 1).min((high - low) / 2);
            if handicap + self.loss(later, end) <= self.loss(earlier, end) {
                high = end;
            } else {
                (low, step) = (end + 1, step.saturating_mul(2));
            }
        }
        low
    }
}
