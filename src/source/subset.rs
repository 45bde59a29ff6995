//! Some objects of a source, as a source of their own.

use std::borrow::Cow;
use std::ops::Range;

use super::points::Points;
use crate::real::padded;
use crate::source::{MAX_ROWS, Panel};
use crate::{Exec, Objects, Real, Result, Scale, Source};

/// The `members` of a source, renumbered from zero.
pub(crate) struct Subset<'a, T> {
    pub source: &'a dyn Source<T>,
    pub members: &'a [usize],
}

/// Runs `job` on some members of a source. Rows are copied, so that their shortcuts remain.
pub(crate) fn with_members<T: Real, R>(
    source: &dyn Source<T>,
    members: &[usize],
    job: impl FnOnce(&dyn Source<T>) -> Result<R>,
) -> Result<R> {
    if let Some(points) = source.as_points() {
        let tables = [points.gather(members)?.into(), Cow::default()];
        return job(&Points { tables, unfit_centers: Cow::default(), ..points.view() });
    }
    match source.as_sparse() {
        Some(points) => job(&points.gather(members)?),
        None => job(&Subset { source, members }),
    }
}

impl<T: Real> Source<T> for Subset<'_, T> {
    fn n_objects(&self) -> usize {
        self.members.len()
    }

    fn panel(&self, objects: Objects, exec: &Exec) -> Result<Box<dyn Panel<T> + '_>> {
        let originals = crate::memory::collect(objects.iter().map(|object| self.members[object]))?;
        let inner = self.source.panel(Objects::List(&originals), exec)?;
        Ok(Box::new(SubsetPanel { inner, members: self.members }))
    }

    fn unit(&self) -> Scale {
        self.source.unit()
    }

    fn cost(&self) -> usize {
        self.source.cost()
    }

    fn n_columns(&self) -> Option<usize> {
        self.source.n_columns()
    }

    fn may_be_center(&self, object: usize) -> bool {
        self.source.may_be_center(self.members[object])
    }

    fn computes_pairs(&self) -> bool {
        self.source.computes_pairs()
    }
}

struct SubsetPanel<'a, T> {
    inner: Box<dyn Panel<T> + 'a>,
    members: &'a [usize],
}

impl<T: Real> Panel<T> for SubsetPanel<'_, T> {
    fn cost(&self) -> usize {
        self.inner.cost()
    }

    fn fill(&self, rows: Objects, columns: Range<usize>, tile: &mut [T], exec: &Exec) {
        let count = tile.len() / padded(columns.len());
        let mut originals = [0; MAX_ROWS];
        originals[..count]
            .iter_mut()
            .zip(rows.iter())
            .for_each(|(original, row)| *original = self.members[row]);
        self.inner.fill(Objects::List(&originals[..count]), columns, tile, exec);
    }
}
