//! Centres that are kept ready for labelling new rows.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::exec::SCALAR;
use crate::reduce::nearest::{NearestInBlock, rows_per_task};
use crate::reduce::neighbors::{Search, Tree, Walk};
use crate::reduce::screen::{
    BLOCK, Bounds, CodePanel, CodedCenters, Codes, Frame, Grouping, labelling_pays,
};
use crate::reduce::tile::width_for;
use crate::source::PointPanel;
use crate::{Exec, Matrix, Objects, Points, Real, Result, Source, memory};

/// A walk through a tree costs as much as tiles of so many centres. Beyond six features it costs twice
/// as much with each, and beyond eight it visits much of the tree.
const WALKED_CENTERS: usize = 1024;
const TREE_FEATURES: Range<usize> = 6..8;

/// The centres of a fit. A row's label depends on them and on that row alone.
pub(crate) struct FittedCenters<'a, T: Real> {
    pub centers: Points<'a, T>,
    /// Their codes, where screening pays.
    coded: Option<(Frame<T>, Grouping, CodePanel)>,
    /// Their tree, if they are many and have few features.
    tree: Option<Tree<T>>,
}

impl<'a, T: Real> FittedCenters<'a, T> {
    pub fn new(centers: Points<'a, T>, exec: &Exec) -> Result<Self> {
        let all = Objects::all(centers.n_objects());
        let encode = || {
            let frame = Frame::around(&centers, all, exec)?;
            let panel = CodePanel::new(&Codes::new(&frame, &centers, all, exec)?, all, exec)?;
            Ok((frame, Grouping::new(all.len(), 1)?, panel))
        };
        let n_features = centers.n_features;
        let walks = centers.is_straight()
            && n_features <= TREE_FEATURES.end
            && all.len() >= WALKED_CENTERS << n_features.saturating_sub(TREE_FEATURES.start);
        let tree =
            walks.then(|| Tree::new(&centers, 0..all.len(), n_features, exec)).transpose()?;
        let coded =
            (!walks && labelling_pays(&centers, all.len(), exec)).then(encode).transpose()?;
        Ok(Self { centers, coded, tree })
    }

    /// The nearest centre of each of the caller's rows.
    pub fn label_new(&self, matrix: Matrix<T>, exec: &Exec) -> Result<Vec<usize>> {
        let copy = |_: &Points<T>, labels: &[usize], results: &mut [usize]| {
            results.copy_from_slice(labels);
            Ok(())
        };
        self.map_new(matrix, copy, exec)
    }

    /// Lets `finish` write a result for each of the caller's rows, given some rows and their labels.
    /// They are checked and prepared a block at a time, so that they are read from memory once and
    /// never copied whole.
    pub fn map_new<R: bytemuck::Zeroable + Send>(
        &self,
        matrix: Matrix<T>,
        finish: impl Fn(&Points<T>, &[usize], &mut [R]) -> Result<()> + Sync,
        exec: &Exec,
    ) -> Result<Vec<R>> {
        let (n_rows, n_columns) = (matrix.n_rows(), matrix.n_columns);
        let (mut results, size) = (memory::zeroed(n_rows)?, self.block_size(n_rows));
        if let Some(tree) = &self.tree {
            let rows = &self.centers.alike(matrix, exec)?;
            finish(rows, &self.walk(tree, rows, exec)?, &mut results)?;
            return Ok(results);
        }
        let tasks = matrix.values.chunks(size * n_columns).zip(results.chunks_mut(size));
        let done = exec.for_each(self.work(n_rows), tasks, |(values, results)| {
            let rows = &self.centers.alike(Matrix { values, n_columns }, exec)?;
            let mut labels = memory::zeroed(results.len())?;
            self.label_block(rows, Objects::all(labels.len()), &mut labels, exec)?;
            finish(rows, &labels, results)
        });
        if done.is_err() {
            // A faulty row must be the first one, and have its number in the whole table.
            exec.check()?;
            self.centers.alike(matrix, exec)?;
        }
        done.map(|()| results)
    }

    /// The nearest centre of each of `objects`, which are prepared as the centres are.
    pub fn nearest(&self, points: &Points<T>, objects: Objects, exec: &Exec) -> Result<Vec<usize>> {
        if let Some(tree) = &self.tree {
            let rows = points.gather(&memory::collect(objects.iter())?)?;
            return self.walk(
                tree,
                &Points::derived(rows.into(), points.n_features, points.formula.clone()),
                exec,
            );
        }
        let (mut labels, size) = (memory::zeroed(objects.len())?, self.block_size(objects.len()));
        let tasks = objects.chunks(size).zip(labels.chunks_mut(size));
        exec.for_each(self.work(objects.len()), tasks, |(objects, labels)| {
            self.label_block(points, objects, labels, exec)
        })?;
        Ok(labels)
    }

    /// All rows go at once, so that those which walk together lie close together.
    fn walk(&self, tree: &Tree<T>, rows: &Points<T>, exec: &Exec) -> Result<Vec<usize>> {
        let tables = [&self.centers, rows].map(|points| Cow::Borrowed(&*points.tables[0]));
        let both = Points { tables, ..self.centers.view() };
        let search = Search::new(Objects::Span(self.centers.n_objects(), both.n_objects()), 1);
        let labels = memory::zeroed::<AtomicUsize>(rows.n_objects())?;
        Walk::new(search, &both, tree, exec)?
            .run(&|row, found| labels[row].store(found[0].object(), Relaxed))?;
        Ok(labels.into_iter().map(AtomicUsize::into_inner).collect())
    }

    fn block_size(&self, n_rows: usize) -> usize {
        if self.coded.is_some() { BLOCK } else { rows_per_task(n_rows) }
    }

    fn work(&self, n_rows: usize) -> usize {
        n_rows * (self.centers.n_objects() + SCALAR) * self.centers.cost()
    }

    fn label_block(
        &self,
        points: &Points<T>,
        objects: Objects,
        labels: &mut [usize],
        exec: &Exec,
    ) -> Result<()> {
        let centers = &self.centers;
        if let Some((frame, grouping, panel)) = &self.coded {
            let codes = &Codes::new(frame, points, objects, exec)?;
            let bounds = &mut Bounds::new(grouping)?;
            return CodedCenters { frame, centers, grouping, panel }
                .find(points, objects, codes, bounds, labels, exec);
        }
        let (mut found, width) = (NearestInBlock::new(), width_for::<T>(centers.cost()));
        for (objects, labels) in objects.chunks(width).zip(labels.chunks_mut(width)) {
            let panel = PointPanel { rows: centers, packed: points.pack(objects, exec)? };
            found.find(&panel, Objects::all(centers.n_objects()), 0..objects.len(), exec)?;
            found.write_labels(labels);
        }
        Ok(())
    }
}
