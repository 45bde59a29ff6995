//! Turns rows into columns, a square of vectors at a time.

use fearless_simd::{dispatch, prelude::*};

use crate::memory::prefetch;
use crate::real::{Lanes, load, splat, store};
use crate::{Exec, Real};

/// The most lanes in a vector.
pub(crate) const MAX_LANES: usize = 16;

/// Writes `rows[i][j]` to `target[j * stride + i]`. All rows have one length.
/// The caller will next ask for the values that lie `ahead` of these.
pub(crate) fn transpose<T: Real>(
    rows: &[&[T]],
    target: &mut [T],
    stride: usize,
    ahead: usize,
    exec: &Exec,
) {
    let length = rows.first().map_or(0, |row| row.len());
    transpose_starts((rows, length), target, stride, ahead, exec);
}

/// The same for the first `length` values of each row. Short rows are several times faster if the
/// slices go on for a whole vector.
pub(crate) fn transpose_starts<T: Real>(
    rows: (&[&[T]], usize),
    target: &mut [T],
    stride: usize,
    ahead: usize,
    exec: &Exec,
) {
    #[inline(always)]
    fn run<T: Real, S: Simd>(
        simd: S,
        (rows, length): (&[&[T]], usize),
        target: &mut [T],
        stride: usize,
        ahead: usize,
    ) {
        let lanes = Lanes::<T, S>::LEN;
        if rows.len() < lanes || (length < lanes && rows.iter().any(|row| row.len() < lanes)) {
            for (position, row) in rows.iter().enumerate() {
                for (column, &value) in row[..length].iter().enumerate() {
                    target[column * stride + position] = value;
                }
            }
            return;
        }
        // At the edges, the last squares overlap those before.
        for first in (0..rows.len()).step_by(lanes).map(|first| first.min(rows.len() - lanes)) {
            for column in
                (0..length).step_by(lanes).map(|column| column.min(length.saturating_sub(lanes)))
            {
                let mut square = [splat(simd, T::ZERO); MAX_LANES];
                for (vector, row) in square[..lanes].iter_mut().zip(&rows[first..first + lanes]) {
                    *vector = load(simd, row, column);
                    prefetch(row, column + ahead);
                }
                for (lane, &vector) in transposed::<T, S>(square)[..lanes].iter().enumerate() {
                    if lane < length {
                        store::<T, S>(vector, target, (column + lane) * stride + first);
                    }
                }
            }
        }
    }
    dispatch!(exec.level, simd => run(simd, rows, target, stride, ahead));
}

/// Transposes a square of vectors: each perfect shuffle moves one bit from row to lane number.
#[inline(always)]
pub(crate) fn transposed<T: Real, S: Simd>(
    mut rows: [Lanes<T, S>; MAX_LANES],
) -> [Lanes<T, S>; MAX_LANES] {
    let half = Lanes::<T, S>::LEN / 2;
    for _ in 0..Lanes::<T, S>::LEN.ilog2() {
        let before = rows;
        for row in 0..half {
            (rows[2 * row], rows[2 * row + 1]) = before[row].interleave(before[row + half]);
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_around_the_vector_widths_is_transposed() {
        for (n_rows, length) in [(1, 40), (7, 9), (8, 8), (17, 16), (33, 19)] {
            let values: Vec<f32> = (0..n_rows * length).map(|value| value as f32).collect();
            let mut target = vec![0.0; values.len()];
            transpose(
                &values.chunks(length).collect::<Vec<_>>(),
                &mut target,
                n_rows,
                0,
                &Exec::new(1),
            );
            let expected =
                (0..values.len()).map(|cell| values[cell % n_rows * length + cell / n_rows]);
            assert!(target.into_iter().eq(expected));
        }
    }
}
