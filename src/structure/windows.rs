//! Counts rows in windows along the line between two centres, which lie at 0 and 1.
//!
//! Counts are compared by their square roots, whose variance is 1/4 whatever their mean.

/// The bins between the centres, and beyond each.
const BETWEEN: usize = 32;
const BEYOND: usize = 8;
const BINS: usize = BETWEEN + 2 * BEYOND;
/// In bins. Narrower windows find more dips by chance than they add in power.
const PEAK_WIDTHS: [usize; 2] = [8, 16];
const VALLEY_WIDTHS: [usize; 3] = [8, 16, 24];
/// A valley counts from this share of its peaks' density down. In many rows, the faint dip that a
/// slight bend gives would otherwise be significant.
const VALLEY_SHARE: f64 = 0.9;

/// By how many standard errors the count `valley` lies below the count `peak`, or 0.
pub(super) fn poisson_depth(peak: f64, valley: f64) -> f64 {
    ((peak.sqrt() - valley.sqrt()) / standard_error(1, 1)).max(0.0)
}

/// The number of rows before each edge of a bin.
pub(super) struct Windows([f64; BINS + 1]);

impl Windows {
    /// Whether a row at `position` is in any window.
    #[inline(always)]
    pub fn reach(position: f64) -> bool {
        (position - 0.5).abs() < BINS as f64 / (2 * BETWEEN) as f64
    }

    pub fn new(positions: impl Iterator<Item = f64>) -> Self {
        let mut before = [0.0; BINS + 1];
        for position in positions.filter(|&position| Self::reach(position)) {
            before[1 + ((position * BETWEEN as f64 + BEYOND as f64) as usize).min(BINS - 1)] += 1.0;
        }
        (0..BINS).for_each(|bin| before[bin + 1] += before[bin]);
        Self(before)
    }

    /// By how many standard errors the emptiest window between the centres lies below both the
    /// fullest window before it and the fullest after it.
    pub fn depth(&self) -> f64 {
        let share = VALLEY_SHARE.sqrt();
        // The fullest window that ends at or before each edge, and that starts at or after it.
        let peaks = PEAK_WIDTHS.map(|width| {
            let (mut before, mut after) = ([0.0_f64; BINS + 1], [0.0_f64; BINS + 1]);
            for start in 0..=BINS - width {
                after[start] = self.level(start, width) * share;
                before[start + width] = before[start + width - 1].max(after[start]);
            }
            (0..BINS).rev().for_each(|edge| after[edge] = after[edge].max(after[edge + 1]));
            (before, after)
        });
        let mut deepest = 0.0_f64;
        for width in VALLEY_WIDTHS {
            let factors = PEAK_WIDTHS.map(|peak_width| standard_error(width, peak_width).recip());
            for start in BEYOND..=BEYOND + BETWEEN - width {
                let floor = self.level(start, width);
                let (mut before, mut after) = (0.0_f64, 0.0_f64);
                for ((earlier, later), factor) in peaks.iter().zip(factors) {
                    before = before.max((earlier[start] - floor) * factor);
                    after = after.max((later[start + width] - floor) * factor);
                }
                deepest = deepest.max(before.min(after));
            }
        }
        deepest
    }

    /// The root of a window's density. Anscombe's 3/8 keeps its variance right for small counts.
    fn level(&self, start: usize, width: usize) -> f64 {
        ((self.0[start + width] - self.0[start] + 0.375) / width as f64).sqrt()
    }
}

/// Of the difference between the levels of two windows.
fn standard_error(first_width: usize, second_width: usize) -> f64 {
    (1.0 / first_width as f64 + 1.0 / second_width as f64).sqrt() / 2.0
}
