//! Keeps coordinates in the range in which their squares and sums are exact enough.

use crate::metric::formula::{Formula, Geometry};
use crate::metric::table::Table;
use crate::real::greater;
use crate::{Error, Exec, Real, Result, Scale, memory};

/// Data that needs no rescaling is searched for a far cell only if one of so many rows suggests it.
const PROBED_ROWS: usize = 8;

/// The unit that suits the rows of all `tables`. The same pass refuses NaN and infinity.
pub(super) fn unit_for<T: Real>(
    tables: &[Table<T>],
    formula: &dyn Formula<T>,
    exec: &Exec,
) -> Result<Scale> {
    let origin = &tables[0].matrix.values[..tables[0].matrix.n_columns];
    let mut spread = 0.0_f64;
    for table in tables {
        spread = spread.max(table.spread_around(origin, exec)?);
    }
    let unit = Scale::safe_for::<T>(spread * formula.reach(origin.len()));
    // Enlarging a tiny spread must not make a huge constant column overflow.
    Ok(Scale(unit.0.max(Scale::of(magnitude(origin)).0 + 3 - T::MAX_EXPONENT)))
}

/// Refuses a cell, such as a no-data value, that forces a unit in which other rows seem equal.
pub(crate) fn check_resolved<T: Real>(
    tables: &[Table<T>],
    formula: &dyn Formula<T>,
    unit: Scale,
) -> Result<()> {
    let squares = matches!(formula.geometry(), Geometry::Euclidean | Geometry::Squared);
    let exponent = (T::MANTISSA_BITS as i32 - T::MAX_EXPONENT) / if squares { 2 } else { 1 };
    let least = Scale(exponent).times(unit).apply(1.0);
    let rows = || {
        tables.iter().flat_map(|table| table.rows().map(move |(row, values)| (table, row, values)))
    };
    let is_lost = |first: &[T], second: &[T]| {
        let gap = gaps(first, second).fold(0.0, |most, gap| greater(gap, most));
        gap > 0.0 && gap < least
    };
    let mut probes = rows().zip(rows().skip(1)).take(PROBED_ROWS);
    if unit == Scale(0) && !probes.any(|(first, second)| is_lost(first.2, second.2)) {
        return Ok(());
    }
    // The row nearest to zero is no no-data row, however many of those there are.
    let nearest = rows().min_by(|first, second| magnitude(first.2).total_cmp(&magnitude(second.2)));
    let Some((_, _, origin)) = nearest.filter(|near| rows().any(|other| is_lost(near.2, other.2)))
    else {
        return Ok(());
    };
    let cells = rows().flat_map(|(table, row, values)| {
        gaps(values, origin).enumerate().map(move |(column, gap)| {
            (gap, Error::FarCell { table: table.name, row, column, value: values[column].wide() })
        })
    });
    cells.min_by(|first, second| second.0.total_cmp(&first.0)).map_or(Ok(()), |cell| Err(cell.1))
}

pub(crate) fn rescaled<T: Real>(values: &[T], scale: Scale) -> Result<Vec<T>> {
    memory::collect(values.iter().map(|value| T::narrow(scale.apply(value.wide()))))
}

fn magnitude<T: Real>(row: &[T]) -> f64 {
    row.iter().fold(0.0, |most, value| greater(value.wide().abs(), most))
}

fn gaps<T: Real>(first: &[T], second: &[T]) -> impl Iterator<Item = f64> {
    first.iter().zip(second).map(|(first, second)| (first.wide() - second.wide()).abs())
}
