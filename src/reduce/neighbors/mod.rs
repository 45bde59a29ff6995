//! Exact nearest neighbours.
//!
//! A [`Finder`] searches by tiles, by a k-d tree or through the screen, whichever it expects to be
//! fastest, and all three give the same bits. A [`Search`] may change distances by a [`Link`] and
//! leave out a query's own group, which is all that spanning trees and hierarchies need beyond
//! plain neighbours.

mod best;
mod finder;
mod neighbor;
mod pass;
mod screened;
mod search;
mod shortlist;
mod table;
mod tiled;
mod tree;
mod walk;

use std::ops::Range;

pub(crate) use self::finder::Finder;
pub(crate) use self::neighbor::Neighbor;
pub(crate) use self::search::{Groups, Link, Search};
pub(crate) use self::table::Table;
pub(crate) use self::tree::{Node, Tree};
pub(crate) use self::walk::Walk;
use crate::{Exec, Objects, Real, Result, Scale, Source, error::ensure};

/// The nearest objects of each query, nearest first. Ties go to the lowest object.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Neighbors {
    /// The length of a query's row in `indices` and `distances`.
    pub n_neighbors: usize,
    /// The position of each neighbour among the candidates, query after query.
    pub indices: Vec<usize>,
    /// The distance to each neighbour.
    pub distances: Vec<f64>,
}

/// The `n_neighbors` nearest other objects of each object.
///
/// ```
/// use clusterfit::{Exec, Matrix, Metric, Points, neighbors};
///
/// let exec = Exec::default();
/// let points = Points::new(Matrix::new(&[0.0, 1.0, 10.0], 1)?, Metric::Euclidean, &exec)?;
/// let found = neighbors(&points, 1, &exec)?;
/// assert_eq!((found.indices, found.distances), (vec![1, 0, 1], vec![1.0, 1.0, 9.0]));
/// # Ok::<(), clusterfit::Error>(())
/// ```
pub fn neighbors<T: Real>(
    source: &dyn Source<T>,
    n_neighbors: usize,
    exec: &Exec,
) -> Result<Neighbors> {
    let count = source.n_objects();
    neighbors_among(source, 0..count, Objects::all(count), n_neighbors, exec)
}

/// The `n_neighbors` nearest `candidates` of each of `queries`, other than the query itself.
///
/// With [`Points::stacked`](crate::Points::stacked), this finds the neighbours of new rows.
pub fn neighbors_among<T: Real>(
    source: &dyn Source<T>,
    candidates: Range<usize>,
    queries: Objects,
    n_neighbors: usize,
    exec: &Exec,
) -> Result<Neighbors> {
    let count = Objects::Span(candidates.start, candidates.end).within(source.n_objects())?.len();
    let overlap =
        queries.within(source.n_objects())?.iter().any(|query| candidates.contains(&query));
    let (most, others) = if overlap { (count - 1, " other") } else { (count, "") };
    ensure!(n_neighbors >= 1, "n_neighbors must be at least 1");
    ensure!(n_neighbors <= most, "cannot find {n_neighbors} neighbours among {most}{others} rows");

    let (table, search) =
        (Table::new(queries.len(), n_neighbors)?, Search::new(queries, n_neighbors));
    let finder = Finder::new(source, candidates.clone(), &search, exec)?;
    finder.find(search, &|position, found| table.set(position, found), exec)?;
    let (mut indices, mut distances) = table.into_columns();
    if candidates.start > 0 {
        indices.iter_mut().for_each(|index| *index -= candidates.start);
    }
    if let unit = source.unit()
        && unit != Scale(0)
    {
        distances.iter_mut().for_each(|distance| *distance = unit.apply(*distance));
    }
    Ok(Neighbors { n_neighbors, indices, distances })
}
