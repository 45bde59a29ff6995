//! A start for sparse rows of one length, such as TF-IDF, from their leading singular directions.
//!
//! A single document shares words with few others, so it makes a poor seed. The leading directions
//! pool the words that occur together, and there k-means finds clusters to start from. They come from
//! subspace iteration (Halko, Martinsson and Tropp 2011, doi:10.1137/090771806).

use fearless_simd::dispatch;
use rand::RngExt;

use super::effort::Effort;
use super::options::KMeans;
use super::search::search;
use crate::cluster::mixture::triangle::{cells, dot, invert_factor, lower_triangle};
use crate::cluster::options::Random;
use crate::exec::SCALAR;
use crate::partition::Groups;
use crate::source::sparse::Slots;
use crate::weights::Weights;
use crate::{
    Error, Exec, IGNORED, Matrix, Metric, Points, Real, Result, Source, SparsePoints, memory,
};

/// The directions beyond one a cluster, since the last few are found only roughly.
const SPARE_DIRECTIONS: usize = 4;
/// The directions are a multiple of this, and so many are summed at a time, in registers.
const BLOCK: usize = 16;
/// The work grows with the square of their number. Fewer than one a cluster start worse than seeds.
const MOST_DIRECTIONS: usize = 256;
/// With fewer rows or columns for each direction, the directions would hardly pool anything.
const LEAST_REDUCTION: usize = 4;
/// Rows whose squared lengths differ by less than this share have one length.
const SAME_LENGTH: f64 = 1e-3;
/// The products with the matrix and its transpose before each time that the directions are made
/// orthogonal again. More at once would drown the weak directions in rounding.
const PRODUCTS: [usize; 2] = [2, 2];
/// This share of the strongest direction's square is added to all, in case there are too few.
const RIDGE: f64 = 1e-12;
const TASKS: usize = 64;

/// The rows without the columns that only one of them has, which relate no two rows.
pub(super) struct Spectral<'a> {
    by_row: Lines,
    /// With each value times its row's weight.
    by_column: Lines,
    weights: &'a Weights,
    n_clusters: usize,
    n_directions: usize,
    exec: &'a Exec<'a>,
}

/// A sparse matrix: where each line starts, and each cell's place in its line with its value.
struct Lines {
    starts: Vec<usize>,
    cells: Vec<(usize, f64)>,
}

impl<'a> Spectral<'a> {
    /// `None` where seeds are the better start. Among rows of unequal lengths, they find the long ones.
    pub fn new<T: Real>(
        points: &SparsePoints<T>,
        weights: &'a Weights,
        n_clusters: usize,
        exec: &'a Exec,
    ) -> Result<Option<Self>> {
        let (count, n_directions) =
            (points.n_objects(), (n_clusters + SPARE_DIRECTIONS).next_multiple_of(BLOCK));
        let squares =
            (0..count).map(|row| points.row(row)).map(|row| dot(&row.values, &row.values));
        let (least, most) = squares
            .filter(|&square| square > 0.0)
            .fold((f64::INFINITY, 0.0), |(least, most), square| {
                (square.min(least), square.max(most))
            });
        let is_reduced = count.min(points.n_features) >= LEAST_REDUCTION * n_directions;
        if n_clusters < 2
            || n_directions > MOST_DIRECTIONS
            || !is_reduced
            || most > least * (1.0 + SAME_LENGTH)
        {
            return Ok(None);
        }
        let (by_row, n_columns) = Lines::shared_columns(points, 1.0 / most.sqrt())?;
        let by_column = by_row.transposed(n_columns, weights)?;
        Ok((n_columns >= n_directions).then_some(Self {
            by_row,
            by_column,
            weights,
            n_clusters,
            n_directions,
            exec,
        }))
    }

    /// Clusters in the leading directions. `None` if too few rows differ there.
    pub fn labels(&self, effort: Effort, random: &mut Random) -> Result<Option<Vec<usize>>> {
        let (width, exec) = (self.n_directions, self.exec);
        let size = (self.by_row.starts.len() - 1) * width;
        let mut basis = memory::collect((0..size).map(|_| random.random::<f64>() - 0.5))?;
        for n_products in PRODUCTS {
            basis = (0..n_products).try_fold(basis, |basis, _| self.product(&basis))?;
            self.whiten(&self.gram(&basis, &basis)?, &mut basis)?;
        }
        // These are the rows' coordinates along the orthonormal directions that `basis` spans.
        let mut embedded = self.product(&basis)?;
        self.whiten(&self.gram(&basis, &embedded)?, &mut embedded)?;

        let mut values = memory::reserved(size)?;
        for row in embedded.chunks(width) {
            let length = dot(row, row).sqrt().max(f64::MIN_POSITIVE);
            values.extend(row.iter().map(|value| (value / length) as f32));
        }
        if !values.iter().all(|value| value.is_finite()) {
            return Ok(None);
        }
        let points = Points::new(Matrix::new(&values, width)?, Metric::SquaredEuclidean, exec)?;
        let options = KMeans::new(self.n_clusters).effort(effort).seed(random.random());
        let labels = match search(&options, &points, self.weights, exec) {
            Err(Error::TooFewDistinct(_)) => return Ok(None),
            fit => fit?.labels,
        };
        let mut is_used = memory::filled(self.n_clusters, false)?;
        labels
            .iter()
            .enumerate()
            .for_each(|(row, &label)| is_used[label] |= self.weights.get(row) > 0.0);
        Ok((!is_used.contains(&false)).then_some(labels))
    }

    fn product(&self, basis: &[f64]) -> Result<Vec<f64>> {
        let directions = self.by_column.times(basis, self.n_directions, self.exec)?;
        self.by_row.times(&directions, self.n_directions, self.exec)
    }

    /// The lower triangle of the weighted products of the columns of two tables.
    fn gram(&self, first: &[f64], second: &[f64]) -> Result<Vec<f64>> {
        let (width, exec) = (self.n_directions, self.exec);
        let n_rows = (first.len() / width).div_ceil(TASKS);
        let tasks = first.chunks(n_rows * width).zip(second.chunks(n_rows * width)).enumerate();
        let parts = exec.map(first.len() * width * 2, tasks, |(task, (first, second))| {
            let (mut triangle, mut sums) = (memory::reserved(cells(width))?, memory::zeroed(width)?);
            let mut terms = memory::collect((0..first.len() / width).map(|row| (row, 0.0)))?;
            dispatch!(exec.level, _ => {
                for place in 0..width {
                    for (row, factor) in &mut terms {
                        *factor = first[*row * width + place] * self.weights.get(task * n_rows + *row);
                    }
                    combine(&terms, second, width, &mut sums[..(place + 1).next_multiple_of(BLOCK)]);
                    triangle.extend_from_slice(&sums[..=place]);
                }
            });
            Ok(triangle)
        })?;
        let mut triangle = memory::zeroed::<f64>(cells(width))?;
        for part in parts {
            triangle.iter_mut().zip(part).for_each(|(sum, term): (_, f64)| *sum += term);
        }
        Ok(triangle)
    }

    /// Multiplies each row of a table by the inverse of the Cholesky factor of `gram`.
    fn whiten(&self, gram: &[f64], table: &mut [f64]) -> Result<()> {
        let (width, exec) = (self.n_directions, self.exec);
        let largest = gram.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let mut inverse = memory::collect(gram.iter().map(|value| value / largest))?;
        (1..=width).for_each(|row| inverse[cells(row) - 1] += RIDGE);
        invert_factor(&mut inverse, width, || exec.check())?;
        let (work, size) = (table.len() * width * 2, (table.len() / width).div_ceil(TASKS) * width);
        let mut factors = memory::zeroed(width * width)?;
        for ((row, column), value) in lower_triangle(width).zip(inverse) {
            factors[column * width + row] = value / largest.sqrt();
        }
        exec.for_each(work, table.chunks_mut(size), |rows| {
            let mut terms = memory::collect((0..width).map(|place| (place, 0.0)))?;
            dispatch!(exec.level, _ => {
                for row in rows.chunks_mut(width) {
                    terms.iter_mut().zip(&*row).for_each(|(term, &value)| term.1 = value);
                    combine(&terms, &factors, width, row);
                }
            });
            Ok(())
        })
    }
}

impl Lines {
    /// The rows times `factor`, and the number of columns that are left.
    fn shared_columns<T: Real>(points: &SparsePoints<T>, factor: f64) -> Result<(Self, usize)> {
        let rows = || (0..points.n_objects()).map(|row| points.row(row));
        let n_values = rows().map(|row| row.columns.len()).sum();
        let mut slots = Slots::new(points.n_columns, n_values)?;
        let mut places = memory::zeroed::<usize>(slots.count())?;
        rows().for_each(|row| {
            row.columns.iter().for_each(|&column| places[slots.insert(column)] += 1)
        });
        // Each count gives way to the column's new number.
        let mut n_columns = 0;
        for place in &mut places {
            let is_shared = *place > 1;
            *place = if is_shared { n_columns } else { IGNORED };
            n_columns += usize::from(is_shared);
        }
        let (mut starts, mut cells) =
            (memory::reserved(points.n_objects() + 1)?, memory::reserved(n_values)?);
        starts.push(0);
        for row in rows() {
            let renumbered =
                row.cells().map(|(column, value)| (places[slots.find(column)], value * factor));
            cells.extend(renumbered.filter(|&(place, _)| place != IGNORED));
            starts.push(cells.len());
        }
        Ok((Self { starts, cells }, n_columns))
    }

    fn transposed(&self, n_columns: usize, weights: &Weights) -> Result<Self> {
        let mut cells = memory::reserved(self.cells.len())?;
        for (row, ends) in self.starts.windows(2).enumerate() {
            cells.extend(
                self.cells[ends[0]..ends[1]].iter().map(|cell| (row, cell.1 * weights.get(row))),
            );
        }
        let columns = memory::collect(self.cells.iter().map(|cell| cell.0))?;
        let Groups { rows: order, starts } = Groups::new(&columns, n_columns)?;
        Ok(Self { starts, cells: memory::collect(order.into_iter().map(|cell| cells[cell]))? })
    }

    /// The product with a dense table of `width` columns.
    fn times(&self, table: &[f64], width: usize, exec: &Exec) -> Result<Vec<f64>> {
        let n_lines = self.starts.len() - 1;
        let (mut product, size) = (memory::zeroed(n_lines * width)?, n_lines.div_ceil(4 * TASKS));
        let tasks = product.chunks_mut(size * width).enumerate();
        exec.for_each(self.cells.len() * (4 * width + 4 * SCALAR), tasks, |(task, lines)| {
            dispatch!(exec.level, _ => {
                for (sums, ends) in lines.chunks_mut(width).zip(self.starts[task * size..].windows(2)) {
                    combine(&self.cells[ends[0]..ends[1]], table, width, sums);
                }
            });
            Ok(())
        })?;
        Ok(product)
    }
}

/// Writes the first values of the sum of some rows of a table, each times its factor.
#[inline(always)]
fn combine(terms: &[(usize, f64)], table: &[f64], width: usize, sums: &mut [f64]) {
    let (blocks, n_blocks) = (table.as_chunks::<BLOCK>().0, width / BLOCK);
    for (number, sums) in sums.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
        let mut totals = [0.0; BLOCK];
        for &(row, factor) in terms {
            let values = &blocks[row * n_blocks + number];
            (0..BLOCK).for_each(|lane| totals[lane] += factor * values[lane]);
        }
        *sums = totals;
    }
}
