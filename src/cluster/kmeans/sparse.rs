//! k-means on sparse rows. Centres stay sparse too, until the result is written.

use super::form::{Form, Rows, Seeds, Start};
use super::lloyd::{Centers, KMeansFit, Lloyd, Move, Stop};
use crate::cluster::options::Random;
use crate::cluster::seeding::{Field, Seeding};
use crate::partition::Groups;
use crate::reduce::sparse::{SparseMeans, mean_of, nearest, summing_cost};
use crate::source::Panel;
use crate::source::sparse::{Measure, Row};
use crate::weights::Weights;
use crate::{Error, Exec, Objects, Real, Result, Scale, Source, SparsePoints, memory};

impl<T: Real> Form<T> for SparsePoints<T> {
    fn n_features(&self) -> usize {
        self.n_features
    }

    fn coordinate_unit(&self) -> Scale {
        self.coordinate_unit
    }

    fn sample(&self, rows: &[usize]) -> Result<Self> {
        self.gather(rows)
    }

    fn variance(&self, weights: &Weights, exec: &Exec) -> Result<f64> {
        let labels = memory::zeroed(self.n_objects())?;
        let whole = SparseMeans::new(self, &labels, 1, weights, exec)?;
        Ok(whole.scatter(&labels, weights, |square| square, exec)?[0] / whole.masses[0])
    }

    fn label(&self, centers: &[T], exec: &Exec) -> Result<(Vec<usize>, Vec<f64>)> {
        let centers = centers.chunks(self.n_features);
        let rows = centers.map(|center| from_dense(center, Scale(0), self.measure, exec));
        let index = self.index(rows.collect::<Result<_>>()?, exec)?;
        let (labels, squares) = nearest(self, &index, Objects::all(self.n_objects()), exec)?;
        Ok((labels, memory::collect(squares.into_iter().map(T::wide))?))
    }

    fn for_runs<'a>(
        &'a self,
        weights: &'a Weights,
        n_clusters: usize,
        seeded: bool,
        exec: &'a Exec,
    ) -> Result<impl Rows<T>> {
        let panel = seeded.then(|| self.panel(Objects::all(self.n_objects()), exec)).transpose()?;
        Ok(SparseRows { points: self, weights, n_clusters, exec, panel })
    }
}

fn from_dense<T: Real>(
    center: &[T],
    factor: Scale,
    measure: Measure,
    exec: &Exec,
) -> Result<Row<'static>> {
    let mut columns = memory::reserved(center.iter().filter(|&&value| value != T::ZERO).count())?;
    columns.extend((0..center.len()).filter(|&column| center[column] != T::ZERO));
    let values =
        memory::collect(columns.iter().map(|&column| factor.apply(center[column].wide())))?;
    Ok(Row::new(columns, values, measure, exec))
}

struct SparseRows<'a, T> {
    points: &'a SparsePoints<T>,
    weights: &'a Weights,
    n_clusters: usize,
    exec: &'a Exec<'a>,
    /// All rows, if runs are seeded.
    panel: Option<Box<dyn Panel<T> + 'a>>,
}

impl<T: Real> Rows<T> for SparseRows<'_, T> {
    fn seeds(&self, uniform: bool, random: &mut Random) -> Result<Seeds> {
        let Some(panel) = &self.panel else { unreachable!("seeded runs have a panel") };
        let field = Field::new(self.points, &**panel, self.weights, self.exec)?;
        let seeding = Seeding::new(&field, self.n_clusters)?;
        let seeding = if uniform { seeding.take_random(random)? } else { seeding };
        Ok(Seeds { rows: seeding.complete(random)?, labels: None })
    }

    fn lloyd(&self, start: Start<T>, stop: Stop) -> Result<KMeansFit<T>> {
        let Self { points, weights, n_clusters, exec, .. } = *self;
        let (Seeds { rows, labels }, given) = match start {
            Start::Seeds(seeds) => (seeds, None),
            Start::Labels(labels) => (Seeds::for_labels(labels, n_clusters, weights)?, None),
            Start::Given(values) => (Seeds { rows: Vec::new(), labels: None }, Some(values)),
        };
        let centers = exec.map(n_clusters * points.n_features * 16, 0..n_clusters, |cluster| {
            let row = match given {
                None => points.row(rows[cluster]),
                Some(values) => {
                    let center = &values[cluster * points.n_features..][..points.n_features];
                    from_dense(center, points.coordinate_unit.inverse(), Measure::Squared, exec)?
                }
            };
            let fault = "is all zero, so its cosine is undefined";
            Center::at(row, points, exec)?.ok_or(Error::BadRow {
                table: "init",
                row: cluster,
                fault,
            })
        })?;
        let means = memory::collect((0..n_clusters).map(|_| Mean::default()))?;
        let centers =
            SparseCenters { rows: self, centers, means, labels: Vec::new(), squares: Vec::new() };
        Lloyd::new(centers, labels, (points.n_objects(), n_clusters), weights)?.run(stop)
    }
}

struct Center {
    /// Its values as the result has them.
    values: Vec<f64>,
    /// Those values as `predict` will prepare them, so that it finds the same labels.
    row: Row<'static>,
}

impl Center {
    /// `None` if the centre must have a direction, and `mean` has none.
    fn at<T: Real>(mean: Row, points: &SparsePoints<T>, exec: &Exec) -> Result<Option<Self>> {
        let measure = points.measure;
        let (columns, mut values) = (mean.columns.into_owned(), mean.values.into_owned());
        if measure == Measure::Cosine {
            if values.iter().all(|&value| value == 0.0) {
                return Ok(None);
            }
            values = Row::new(Vec::new(), values, measure, exec).values.into_owned();
        }
        values.iter_mut().for_each(|value| *value = T::narrow(*value).wide());
        let row = Row::new(columns, memory::collect(values.iter().copied())?, measure, exec);
        Ok(Some(Self { values, row }))
    }
}

/// The mean of a cluster as of the last update, and what has happened since.
#[derive(Default)]
struct Mean {
    /// With its weight. `None` if the members are to be summed anew.
    known: Option<(Row<'static>, f64)>,
    joined: Vec<usize>,
    left: Vec<usize>,
}

impl Mean {
    /// The new mean, unless nothing has changed.
    fn update<T: Real>(
        &mut self,
        members: &[usize],
        rows: &SparseRows<T>,
    ) -> Result<Option<Row<'static>>> {
        let SparseRows { points, weights, exec, .. } = *rows;
        let of = |members: &[usize]| mean_of(points, Objects::List(members), weights, exec);
        let (joined, left) = (std::mem::take(&mut self.joined), std::mem::take(&mut self.left));
        let (mean, mass) = match &self.known {
            Some(_) if joined.is_empty() && left.is_empty() => return Ok(None),
            Some((mean, before)) => {
                let ((joined, gained), (left, lost)) = (of(&joined)?, of(&left)?);
                let mass: f64 = members.iter().map(|&row| weights.get(row)).sum();
                let change = joined.combined(&left, [gained / mass, -lost / mass], exec)?;
                (mean.combined(&change, [before / mass, 1.0], exec)?, mass)
            }
            None => of(members)?,
        };
        self.known = Some((mean.owned()?, mass));
        Ok(Some(mean))
    }
}

struct SparseCenters<'a, T> {
    rows: &'a SparseRows<'a, T>,
    centers: Vec<Center>,
    means: Vec<Mean>,
    /// Those that the next means follow.
    labels: Vec<usize>,
    /// Each row's squared distance to its nearest centre.
    squares: Vec<T>,
}

impl<T: Real> Centers for SparseCenters<'_, T> {
    type Value = T;

    fn assign(&mut self, labels: &mut [usize], record: bool) -> Result<Vec<Vec<Move>>> {
        let SparseRows { points, exec, .. } = *self.rows;
        let centers = memory::collect(self.centers.iter().map(|center| center.row.view()))?;
        let found;
        (found, self.squares) =
            nearest(points, &points.index(centers, exec)?, Objects::all(labels.len()), exec)?;
        let moved = (0..labels.len()).filter(|&row| record && labels[row] != found[row]);
        let moves = memory::collect(moved.map(|row| (row, labels[row])))?;
        labels.copy_from_slice(&found);
        Ok(vec![moves])
    }

    fn relabelled(&mut self, _: usize, _: usize) {}

    fn sum_anew(&mut self, labels: &[usize]) -> Result<()> {
        self.means.fill_with(Mean::default);
        self.follow(&[], labels)
    }

    fn follow(&mut self, moves: &[Vec<Move>], labels: &[usize]) -> Result<()> {
        for &(row, left) in moves.iter().flatten() {
            memory::push(&mut self.means[left].left, row)?;
            memory::push(&mut self.means[labels[row]].joined, row)?;
        }
        self.labels = memory::collect(labels.iter().copied())?;
        Ok(())
    }

    fn move_to_means(&mut self) -> Result<f64> {
        let SparseRows { points, n_clusters, exec, .. } = *self.rows;
        let groups = Groups::new(&self.labels, n_clusters)?;
        let clusters = self.centers.iter_mut().zip(&mut self.means).zip(groups.iter());
        let work = summing_cost(points, groups.rows.len());
        let moves = exec.map(work, clusters, |((center, mean), members)| {
            let Some(mean) = mean.update(members, self.rows)? else { return Ok(0.0) };
            let Some(moved) = Center::at(mean, points, exec)? else { return Ok(0.0) };
            let before = std::mem::replace(center, moved);
            Ok(before.row.square_to(&center.row))
        })?;
        Ok(moves.iter().sum())
    }

    /// Lloyd's iteration asks only about the labels of the last assignment.
    fn distances(&self, _: &[usize]) -> Result<Vec<f64>> {
        memory::collect(self.squares.iter().map(|square| square.wide()))
    }

    fn into_values(self) -> Result<Vec<T>> {
        let n_features = self.rows.points.n_features;
        let mut values = memory::zeroed(self.centers.len().saturating_mul(n_features))?;
        for (dense, center) in values.chunks_exact_mut(n_features).zip(&self.centers) {
            for (&column, &value) in center.row.columns.iter().zip(&center.values) {
                dense[column] = T::narrow(value);
            }
        }
        Ok(values)
    }
}
