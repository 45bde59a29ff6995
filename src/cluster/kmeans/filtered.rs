//! Assignment through a k-d tree of the rows, for few columns and many centres (Kanungo and others
//! 2002, doi:10.1109/TPAMI.2002.1017616).
//!
//! On the way down the tree, a centre is dropped once another is nearer to all of a node's box. Tiles
//! decide among the few that reach a leaf, so the labels are those of tiles.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::lloyd::Move;
use crate::exec::SCALAR;
use crate::real::{STRIP, greater};
use crate::reduce::nearest::{NearestInBlock, as_index, rows_per_task};
use crate::reduce::neighbors::{Node, Tree};
use crate::source::PointPanel;
use crate::{Exec, Objects, Points, Real, Result, memory};

/// A box touches more clusters with each further feature, so the fewest clusters double with each.
const FEWEST_CLUSTERS: usize = 16;
const MOST_FEATURES: usize = 4;
/// In a node of so many leaves, tiles cost less than filtering further.
const SCANNED_LEAVES: usize = 4;
/// The work of one row, with its share of the filtering.
const ROW_COST: usize = 16 * SCALAR;

/// Whether filtering beats Hamerly's margins.
pub(super) fn filtering_pays(n_rows: usize, n_features: usize, n_clusters: usize) -> bool {
    n_features <= MOST_FEATURES
        && n_clusters >= FEWEST_CLUSTERS << n_features
        && n_rows <= u32::MAX as usize
}

/// What one run remembers of its rows.
pub(super) struct Filtered<'a, T: Real> {
    tree: &'a Tree<T>,
    /// The nearest centre of each row. A task's rows lie all over the table, hence the atomics.
    nearest: Vec<AtomicU32>,
}

impl<'a, T: Real> Filtered<'a, T> {
    pub fn new(tree: &'a Tree<T>) -> Result<Self> {
        Ok(Self { tree, nearest: memory::zeroed(tree.objects.len())? })
    }

    pub fn assign(
        &self,
        centers: &Points<T>,
        n_clusters: usize,
        labels: &mut [usize],
        record: bool,
        exec: &Exec,
    ) -> Result<Vec<Vec<Move>>> {
        let all = memory::collect(0..n_clusters)?;
        exec.enter(labels.len() * ROW_COST, || {
            self.descend(self.tree.root(), centers, &all, exec)
        })?;
        let (work, size) = (labels.len() * 2 * SCALAR, rows_per_task(labels.len()));
        let tasks = labels.chunks_mut(size).zip(self.nearest.chunks(size)).enumerate();
        exec.map(work, tasks, |(task, (labels, nearest))| {
            let mut moves = Vec::new();
            for (row, (label, nearest)) in (task * size..).zip(labels.iter_mut().zip(nearest)) {
                let left = std::mem::replace(label, nearest.load(Relaxed) as usize);
                if record && left != *label {
                    moves.push((row, left));
                }
            }
            Ok(moves)
        })
    }

    fn descend(
        &self,
        node: Node,
        centers: &Points<T>,
        candidates: &[usize],
        exec: &Exec,
    ) -> Result<()> {
        let sides = self.tree.box_of(node);
        // With the number of columns known, the loops over them vanish.
        let candidates = &match sides.len() {
            1 => survivors(&sides[..1], centers, candidates),
            2 => survivors(&sides[..2], centers, candidates),
            3 => survivors(&sides[..3], centers, candidates),
            _ => survivors(sides, centers, candidates),
        }?;
        let Some([left, right]) = node.children().filter(|_| node.n_leaves > SCANNED_LEAVES) else {
            return self.scan(node, centers, candidates, exec);
        };
        exec.check()?;
        exec.join(
            node.n_leaves * STRIP * ROW_COST,
            || self.descend(left, centers, candidates, exec),
            || self.descend(right, centers, candidates, exec),
        )
    }

    fn scan(
        &self,
        node: Node,
        centers: &Points<T>,
        candidates: &[usize],
        exec: &Exec,
    ) -> Result<()> {
        let Tree { objects, packed, .. } = self.tree;
        let first = node.first_leaf * STRIP;
        let columns = first..objects.len().min(first + node.n_leaves * STRIP);
        let (mut found, panel) = (NearestInBlock::new(), PointPanel { rows: centers, packed });
        found.find(&panel, Objects::List(candidates), columns.clone(), exec)?;
        for (&row, &index) in objects[columns].iter().zip(&found.index.0) {
            let center = candidates[as_index(index)] as u32;
            // Few labels change, and a store would take the cache line from the other threads.
            if self.nearest[row].load(Relaxed) != center {
                self.nearest[row].store(center, Relaxed);
            }
        }
        Ok(())
    }
}

/// The candidates that may be the nearest to some point of a box, in their order.
#[inline(always)]
fn survivors<T: Real>(
    sides: &[[T; 2]],
    centers: &Points<T>,
    candidates: &[usize],
) -> Result<Vec<usize>> {
    let center = |number: usize| &centers.tables[0][number * sides.len()..][..sides.len()];
    // The centre whose farthest corner is nearest rules out the most.
    let (mut reach, mut leader) = (f64::INFINITY, candidates[0]);
    for &candidate in candidates {
        let gaps = sides
            .iter()
            .zip(center(candidate))
            .map(|(&[low, high], &value)| greater(value - low, high - value));
        let square: f64 = gaps.map(|gap| gap.wide().powi(2)).sum();
        (reach, leader) = if square < reach { (square, candidate) } else { (reach, leader) };
    }
    // A centre must lose by more than tiles can be off, through rounding or underflow.
    let slack = 4.0 * T::EPSILON * (sides.len() + 4) as f64;
    let floor = slack * reach + crate::Scale(4 - T::MAX_EXPONENT).apply(1.0);
    let (mut kept, mut count) = (memory::zeroed(candidates.len())?, 0);
    for &candidate in candidates {
        // Its lead over the leader is linear in the point, so it is largest in this corner.
        let (mut own, mut leaders) = (0.0, 0.0);
        for ((sides, &value), &leading) in sides.iter().zip(center(candidate)).zip(center(leader)) {
            let corner = sides[usize::from(value > leading)].wide();
            own += (value.wide() - corner).powi(2);
            leaders += (leading.wide() - corner).powi(2);
        }
        let is_beaten = own * (1.0 - slack) > leaders + floor;
        kept[count] = candidate;
        count += usize::from(!is_beaten);
    }
    kept.truncate(count);
    Ok(kept)
}
