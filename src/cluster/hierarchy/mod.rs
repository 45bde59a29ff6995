//! Agglomerative clustering.
//!
//! Single linkage is a spanning tree. Where the distance of two clusters follows from their means,
//! only those are kept. All other cases keep one triangle of the distances.

mod chain;
mod linkage;
mod means;
mod reciprocal;

pub use self::linkage::Linkage;
use self::means::Means;
use super::merges::{Merge, merges};
use crate::metric::formula::Geometry;
use crate::options::setters;
use crate::reduce::neighbors::{Finder, Neighbor, Search, Table};
use crate::reduce::spanning::{Edge, spanning_tree};
use crate::source::sparse::Measure;
use crate::source::with_members;
use crate::weights::Weights;
use crate::{Error, Exec, Objects, Real, Result, Scale, Source, error::ensure, memory};

/// Rows that are lighter beside the heaviest count as this, which keeps all quotients in range.
const LEAST_WEIGHT: f64 = 1e-100;

/// The means of sparse rows fill up, and then take ten times as long as a triangle. So such rows get
/// a triangle if it has no more bytes than this.
const SMALL_TRIANGLE: usize = 256 << 20;

/// The options of agglomerative clustering, which merges the two nearest clusters until one is left.
///
/// ```
/// use clusterfit::{Exec, Hierarchy, Linkage, Matrix, Metric, Points};
///
/// let exec = Exec::default();
/// let points = Points::new(Matrix::new(&[0.0, 1.0, 10.0, 12.0], 1)?, Metric::Euclidean, &exec)?;
/// let merges = Hierarchy::new(Linkage::Average).fit(&points, &exec)?;
/// assert_eq!((merges[2].children, merges[2].height), ([4, 5], 10.5));
/// assert_eq!(clusterfit::cut(&merges, 2)?, [0, 0, 1, 1]);
/// # Ok::<(), clusterfit::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Hierarchy<'a> {
    /// The distance between two clusters.
    pub linkage: Linkage,
    /// How much each row counts. A row of weight 0 joins its nearest counted row at a height of 0.
    pub weights: Option<&'a [f64]>,
    /// A triangle of distances with more bytes than this is refused before it is computed.
    pub memory_limit: usize,
}

impl<'a> Hierarchy<'a> {
    /// The default options.
    pub fn new(linkage: Linkage) -> Self {
        Self { linkage, weights: None, memory_limit: usize::MAX }
    }

    setters! {
        weights: &'a [f64],
        memory_limit: usize,
    }

    /// The merges, from the lowest on.
    pub fn fit<T: Real>(&self, source: &dyn Source<T>, exec: &Exec) -> Result<Vec<Merge>> {
        let (count, weights) =
            (source.n_objects(), Weights::new(self.weights, source.n_objects())?);
        ensure!(
            count < Neighbor::NONE / 2,
            "a hierarchy has fewer than {} rows",
            Neighbor::NONE / 2
        );
        let mut order = memory::collect(0..count)?;
        order.sort_unstable_by_key(|&row| (weights.get(row) == 0.0, row));
        let counted = &order[..order.partition_point(|&row| weights.get(row) > 0.0)];
        let sizes = memory::collect(counted.iter().map(|&row| weights.get(row).max(LEAST_WEIGHT)))?;

        let mut edges = memory::reserved(count - 1)?;
        if counted.len() == count {
            edges.extend(self.edges(source, sizes, exec)?);
        } else {
            edges
                .extend(with_members(source, &order, |all| attachments(all, counted.len(), exec))?);
            edges.extend(with_members(source, counted, |some| self.edges(some, sizes, exec))?);
            let rows = |edge: &Edge| edge.ends.map(|end| order[end as usize] as u32);
            edges.iter_mut().for_each(|edge| edge.ends = rows(edge));
        }
        if self.linkage == Linkage::Ward {
            let factor = weights.unit.apply(1.0).sqrt();
            edges.iter_mut().for_each(|edge| edge.length *= factor);
        }
        let is_finite = edges.iter().all(|edge| edge.length.is_finite());
        ensure!(is_finite, "the distances are too large for a float; rescale the data");
        if edges.is_sorted_by_key(|edge| edge.length) {
            return merges(&edges);
        }
        // Among equal heights, a merge must stay after those that it builds on.
        let mut ranks =
            memory::collect(edges.iter().map(|edge| edge.length.to_bits()).zip(0_usize..))?;
        ranks.sort_unstable();
        merges(&memory::collect(ranks.into_iter().map(|(_, number)| edges[number]))?)
    }

    /// For each merge, a row of either side and the height. No merge is lower than, or listed
    /// before, one that it builds on.
    fn edges<T: Real>(
        &self,
        source: &dyn Source<T>,
        sizes: Vec<f64>,
        exec: &Exec,
    ) -> Result<Vec<Edge>> {
        let (linkage, form) = (self.linkage, Form::of(source));
        ensure!(
            linkage != Linkage::Ward || form != Form::Other,
            "Ward's linkage needs straight-line distances, as under the euclidean or cosine metric; \
             for this metric, take average or complete linkage"
        );
        let (has_means, unit) = match (linkage, form) {
            (Linkage::Ward, Form::Straight(unit) | Form::Squared(unit)) => (true, unit),
            (Linkage::Average, Form::Squared(_)) => (true, source.unit()),
            _ => (false, source.unit()),
        };
        let bytes = chain::bytes_for(source);
        let prefers_triangle =
            source.as_sparse().is_some() && bytes <= SMALL_TRIANGLE.min(self.memory_limit);
        let mut edges = if linkage == Linkage::Single {
            spanning_tree(source, 0, &|_, _| 0.0, exec)?
        } else if has_means && !prefers_triangle {
            reciprocal::edges(Means::of(source)?, sizes, linkage, exec)?
        } else if bytes <= self.memory_limit {
            chain::edges(source, sizes, linkage, matches!(form, Form::Squared(_)), exec)?
        } else {
            return Err(Error::OutOfMemory(bytes));
        };
        edges.iter_mut().for_each(|edge| edge.length = unit.apply(edge.length));
        Ok(edges)
    }
}

/// What the tiles of a source hold. Straight-line distances come with the unit of the coordinates.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Straight(Scale),
    Squared(Scale),
    /// Another distance between coordinates.
    Other,
    /// Stored distances, or those of a function.
    Unknown,
}

impl Form {
    fn of<T: Real>(source: &dyn Source<T>) -> Self {
        match (source.as_points(), source.as_sparse()) {
            (Some(points), _) if points.geometry() == Geometry::Squared => {
                Self::Squared(points.coordinate_unit)
            }
            (Some(points), _) if points.is_straight() || points.formula.stretches().is_some() => {
                Self::Straight(points.coordinate_unit)
            }
            (Some(_), _) => Self::Other,
            (_, Some(points)) => match points.measure {
                Measure::Euclidean => Self::Straight(points.coordinate_unit),
                Measure::Squared | Measure::Cosine => Self::Squared(points.coordinate_unit),
                Measure::Manhattan | Measure::Jaccard => Self::Other,
            },
            (None, None) => Self::Unknown,
        }
    }
}

/// An edge of length 0 from each later object to the nearest of the first `n_counted`.
fn attachments<T: Real>(
    source: &dyn Source<T>,
    n_counted: usize,
    exec: &Exec,
) -> Result<Vec<Edge>> {
    let search = Search::new(Objects::Span(n_counted, source.n_objects()), 1);
    let nearest = Table::new(search.queries.len(), 1)?;
    let finder = Finder::new(source, 0..n_counted, &search, exec)?;
    finder.find(search, &|position, found| nearest.set(position, found), exec)?;
    let edge = |(position, object)| Edge::new(0.0, object, nearest.get(position, 0).object());
    memory::collect(search.queries.iter().enumerate().map(edge))
}
