//! Symmetric and triangular matrices, stored as their lower triangle, row after row.

/// Rounding can leave a singular matrix with a pivot at or below zero. No pivot counts as less than
/// this, or than this share of its variance.
pub(super) const LEAST_PIVOT: f64 = 1e-14;

/// The cells of a triangle with so many rows, which is also where the next row starts.
#[inline(always)]
pub(crate) const fn cells(side: usize) -> usize {
    side * (side + 1) / 2
}

#[inline(always)]
pub(super) fn line(triangle: &[f64], row: usize) -> &[f64] {
    &triangle[cells(row)..cells(row + 1)]
}

/// The row and the column of each cell.
pub(crate) fn lower_triangle(side: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..side).flat_map(|row| (0..=row).map(move |column| (row, column)))
}

pub(crate) fn dot(first: &[f64], second: &[f64]) -> f64 {
    // Independent sums, because one would wait for each addition.
    let ((first, first_rest), (second, second_rest)) =
        (first.as_chunks::<8>(), second.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (first, second) in first.iter().zip(second) {
        (0..8).for_each(|lane| sums[lane] += first[lane] * second[lane]);
    }
    let rest: f64 = first_rest.iter().zip(second_rest).map(|(first, second)| first * second).sum();
    if first.is_empty() { rest } else { sums.iter().sum::<f64>() + rest }
}

/// Replaces a covariance with the inverse of its Cholesky factor, which maps it to the identity.
/// `check` is called for each row, so that the work on a large matrix can be cancelled.
pub(crate) fn invert_factor<E>(
    triangle: &mut [f64],
    side: usize,
    check: impl Fn() -> Result<(), E>,
) -> Result<(), E> {
    for row in 0..side {
        check()?;
        let (above, current) = triangle.split_at_mut(cells(row));
        for column in 0..row {
            let other = line(above, column);
            let known = dot(&current[..column], &other[..column]);
            current[column] = (current[column] - known) / other[column];
        }
        let pivot = current[row] - dot(&current[..row], &current[..row]);
        current[row] = pivot.max(LEAST_PIVOT * current[row].max(1.0)).sqrt();
    }
    for row in 0..side {
        check()?;
        let (above, current) = triangle.split_at_mut(cells(row));
        current[row] = 1.0 / current[row];
        for column in 0..row {
            let factor = -std::mem::take(&mut current[column]) * current[row];
            current
                .iter_mut()
                .zip(line(above, column))
                .for_each(|(cell, inverse)| *cell += factor * inverse);
        }
    }
    Ok(())
}
