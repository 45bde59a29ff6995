//! A k-d tree whose leaves are the strips of a panel.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::exec::SCALAR;
use crate::metric::kernel::Packed;
use crate::real::{STRIP, greater, lesser};
use crate::{Exec, Objects, Points, Real, Result, memory};

/// A node is split along the feature in which so many of its rows are spread widest.
const SAMPLED_ROWS: usize = 32;
/// The work of moving one row down one level.
const SPLIT_COST: usize = 8 * SCALAR;
/// Smaller subtrees are built within a millisecond, and need not look for a cancellation.
const WORTH_CHECKING: usize = 4096;

/// A node, and the leaves below it. Nodes are numbered in the order of a depth-first walk.
#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub number: usize,
    pub first_leaf: usize,
    pub n_leaves: usize,
}

impl Node {
    #[inline(always)]
    pub fn children(self) -> Option<[Self; 2]> {
        let Self { number, first_leaf, n_leaves } = self;
        let half = n_leaves / 2;
        let left = Self { number: number + 1, first_leaf, n_leaves: half };
        let right = Self {
            number: number + 2 * half,
            first_leaf: first_leaf + half,
            n_leaves: n_leaves - half,
        };
        (n_leaves > 1).then_some([left, right])
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Summary {
    /// The feature that an inner node is split along.
    axis: u32,
    /// The lowest object below the node, which would win a tie.
    pub lowest: u32,
}

pub(crate) struct Tree<T> {
    /// The leading features, which the boxes cover.
    pub n_axes: usize,
    /// The objects, leaf after leaf.
    pub objects: Vec<usize>,
    pub packed: Packed<T>,
    pub summaries: Vec<Summary>,
    /// For each node and axis, the least and the largest coordinate.
    boxes: Vec<[T; 2]>,
    members: Range<usize>,
    /// The leaf of each member.
    homes: Vec<u32>,
}

impl<T: Real> Tree<T> {
    pub fn new(
        points: &Points<T>,
        members: Range<usize>,
        n_axes: usize,
        exec: &Exec,
    ) -> Result<Self> {
        let n_nodes = 2 * members.len().div_ceil(STRIP) - 1;
        let mut summaries = memory::filled(n_nodes, Summary::default())?;
        let mut boxes = memory::filled(n_nodes * n_axes, [T::INFINITY, -T::INFINITY])?;
        let mut keys = memory::collect(members.clone().map(|object| object as u64))?;
        let work = keys.len() * n_nodes.ilog2() as usize * SPLIT_COST;
        exec.enter(work, || split(points, &mut keys, &mut summaries, &mut boxes, exec))?;
        let objects = memory::collect(keys.into_iter().map(object_of))?;
        let mut homes = memory::zeroed(objects.len())?;
        for (position, object) in objects.iter().enumerate() {
            homes[object - members.start] = (position / STRIP) as u32;
        }
        let packed = points.pack(Objects::List(&objects), exec)?;
        Ok(Self { n_axes, objects, packed, summaries, boxes, members, homes })
    }

    pub fn root(&self) -> Node {
        Node { number: 0, first_leaf: 0, n_leaves: self.objects.len().div_ceil(STRIP) }
    }

    #[inline(always)]
    pub fn box_of(&self, node: Node) -> &[[T; 2]] {
        &self.boxes[node.number * self.n_axes..][..self.n_axes]
    }

    /// The leaf that each object is in, or would be in.
    pub fn find_homes(&self, points: &Points<T>, objects: Objects, homes: &mut [u32]) {
        for (objects, homes) in objects.chunks(STRIP).zip(homes.chunks_mut(STRIP)) {
            if objects.iter().all(|object| self.members.contains(&object)) {
                for (home, object) in homes.iter_mut().zip(objects.iter()) {
                    *home = self.homes[object - self.members.start];
                }
                continue;
            }
            // Each step waits for the one before, so many objects go down side by side.
            let mut ways = [(self.root(), &[][..]); STRIP];
            ways.iter_mut()
                .zip(objects.iter())
                .for_each(|(way, object)| way.1 = points.row(object));
            for _ in 0..self.root().n_leaves.next_power_of_two().ilog2() {
                for (node, point) in &mut ways[..objects.len()] {
                    if let Some([left, right]) = node.children() {
                        let axis = self.summaries[node.number].axis as usize;
                        let is_right = point[axis] > self.box_of(left)[axis][1];
                        // Field by field, which needs neither a branch nor the stack.
                        let pick = |field: fn(Node) -> usize| {
                            select_unpredictable(is_right, field(right), field(left))
                        };
                        *node = Node {
                            number: pick(|it| it.number),
                            first_leaf: pick(|it| it.first_leaf),
                            n_leaves: pick(|it| it.n_leaves),
                        };
                    }
                }
            }
            homes.iter_mut().zip(ways).for_each(|(home, way)| *home = way.0.first_leaf as u32);
        }
    }
}

/// A key has an object in its low half, and in its high half a place along an axis.
#[inline(always)]
fn object_of(key: u64) -> usize {
    key as u32 as usize
}

/// Builds the subtree of the objects in `keys`. Places are rounded, so halves may overlap a little;
/// the boxes come from the rows themselves and are exact.
fn split<T: Real>(
    points: &Points<T>,
    keys: &mut [u64],
    summaries: &mut [Summary],
    boxes: &mut [[T; 2]],
    exec: &Exec,
) -> Result<()> {
    let (own, boxes) = boxes.split_at_mut(boxes.len() / summaries.len());
    if keys.len() <= STRIP {
        enclose(points, keys.iter(), own);
        summaries[0].lowest = keys.iter().map(|&key| key as u32).min().unwrap_or(0);
        return Ok(());
    }
    if keys.len() > WORTH_CHECKING {
        exec.check()?;
    }
    enclose(points, keys.iter().step_by(keys.len() / SAMPLED_ROWS), own);
    if own.iter().all(|[low, high]| low == high) {
        // A sample of copies says nothing about the other rows.
        enclose(points, keys.iter(), own);
    }
    let width = |axis: usize| own[axis][1].wide() - own[axis][0].wide();
    let axis = (0..own.len()).max_by(|&a, &b| width(a).total_cmp(&width(b))).unwrap_or(0);
    // The sample's range gets the middle half of the places. The median is nearly always in it.
    let (low, scale) = (own[axis][0].wide(), f64::from(1_u32 << 31) / width(axis).max(1e-290));
    for key in keys.iter_mut() {
        let place = (points.row(object_of(*key))[axis].wide() - low) * scale + f64::from(1 << 30);
        *key = u64::from(place as u32) << 32 | object_of(*key) as u64;
    }
    let (half, work) = (keys.len().div_ceil(STRIP) / 2, keys.len() * 4 * SPLIT_COST);
    keys.select_nth_unstable(half * STRIP);

    let (summary, summaries) = summaries.split_at_mut(1);
    let (keys, summaries) = (keys.split_at_mut(half * STRIP), summaries.split_at_mut(2 * half - 1));
    let boxes = boxes.split_at_mut((2 * half - 1) * own.len());
    exec.join(
        work,
        || split(points, keys.0, summaries.0, boxes.0, exec),
        || split(points, keys.1, summaries.1, boxes.1, exec),
    )?;
    summary[0] =
        Summary { axis: axis as u32, lowest: summaries.0[0].lowest.min(summaries.1[0].lowest) };
    for (own, (left, right)) in own.iter_mut().zip(boxes.0.iter().zip(&*boxes.1)) {
        *own = [lesser(left[0], right[0]), greater(left[1], right[1])];
    }
    Ok(())
}

/// Widens `sides` until they hold the objects of `keys`.
fn enclose<'a, T: Real>(
    points: &Points<T>,
    keys: impl Iterator<Item = &'a u64>,
    sides: &mut [[T; 2]],
) {
    for &key in keys {
        for ([low, high], &value) in sides.iter_mut().zip(points.row(object_of(key))) {
            (*low, *high) = (lesser(value, *low), greater(value, *high));
        }
    }
}
