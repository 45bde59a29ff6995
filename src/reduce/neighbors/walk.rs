//! Neighbours from a k-d tree.
//!
//! A strip of queries that lie close together, a *packet*, walks the tree as one. Each box is
//! measured against all of them with vector instructions, and a mask says which still need it.
//! Leaves are computed by the metric's own kernel, so the distances are those of tiles.

use fearless_simd::{dispatch, prelude::*};

use super::best::Best;
use super::search::{
    Link, STAGE, Search, Sink, Traits, first_lanes, in_group, within, within_each,
};
use super::tree::{Node, Tree};
use crate::exec::SCALAR;
use crate::memory::Aligned;
use crate::metric::formula::Geometry;
use crate::metric::kernel::Job;
use crate::real::{STRIP, greater, lesser, load, set_bits, splat, store, vectors};
use crate::{Exec, Objects, Points, Real, Result, Source, memory};

/// The group of a node that holds several.
const MIXED: u32 = u32::MAX;
const MOST_PACKETS_PER_TASK: usize = 16;
/// The work of keeping one neighbour in its list.
const NEIGHBOR_COST: usize = 64 * SCALAR;

pub(crate) struct Walk<'a, T: Real> {
    search: Search<'a, T>,
    points: &'a Points<'a, T>,
    tree: &'a Tree<T>,
    traits: Traits<T>,
    /// For each node, the least term below it and the group of all that is below it.
    nodes: Vec<(T, u32)>,
    /// What bounds are multiplied by. Powers and series may round a bound above its distance.
    caution: T,
    exec: &'a Exec<'a>,
}

/// A node that some lanes may have to visit.
#[derive(Clone, Copy)]
struct Pending {
    node: Node,
    lanes: u64,
    /// Where the packet has the lanes' bounds.
    depth: usize,
    side: usize,
}

/// A strip of queries, and room for their walk.
struct Packet<'a, T> {
    rows: [&'a [T]; STRIP],
    objects: [usize; STRIP],
    homes: [u32; STRIP],
    terms: [T; STRIP],
    groups: [u32; STRIP],
    best: Best<T>,
    coordinates: Aligned<T>,
    /// The gaps to two boxes, and the zeros that they are measured from.
    gaps: Aligned<T>,
    origin: Vec<T>,
    tile: Aligned<T>,
    stack: Vec<Pending>,
    /// For each depth, the bounds of the two nodes on the way down.
    bounds: Aligned<T>,
    /// The strips of distances and bounds that were computed.
    n_strips: usize,
}

impl<'a, T: Real> Walk<'a, T> {
    pub fn new(
        search: Search<'a, T>,
        points: &'a Points<'a, T>,
        tree: &'a Tree<T>,
        exec: &'a Exec,
    ) -> Result<Self> {
        let traits = Traits::new(&search, Objects::List(&tree.objects), exec)?;
        let mut nodes = memory::filled(tree.summaries.len(), (T::ZERO, MIXED))?;
        if search.link != Link::Plain || search.groups.is_some() {
            summarise(tree.root(), search.link, &traits, &mut nodes);
        }
        let is_exact = points.is_straight() || points.geometry() == Geometry::Manhattan;
        let caution = T::narrow(if is_exact { 1.0 } else { 1.0 - 1024.0 * T::EPSILON });
        Ok(Self { search, points, tree, traits, nodes, caution, exec })
    }

    pub fn run(&self, sink: Sink) -> Result<()> {
        let order = self.by_leaf()?;
        let work =
            order.len() * (self.search.n_neighbors * NEIGHBOR_COST + 512 * self.points.cost());
        let size = STRIP * (order.len() / (64 * STRIP)).clamp(1, MOST_PACKETS_PER_TASK);
        let stage = self.exec.stage(STAGE, order.len());
        self.exec.for_each(work, order.chunks(size), |queries| {
            stage.advance(queries.len());
            let mut packet = self.packet()?;
            for queries in queries.chunks(STRIP) {
                self.exec.check()?;
                self.walk(&mut packet, queries);
                packet
                    .best
                    .finish(queries.len(), |lane, found| sink(queries[lane].1 as usize, found));
            }
            Ok(())
        })
    }

    /// The strips that a query computes, on average over `n_packets` from all over the tree.
    pub fn strips_per_query(&self, n_packets: usize) -> Result<usize> {
        let (mut packet, n_leaves) = (self.packet()?, self.tree.root().n_leaves);
        let order = self.by_leaf()?;
        let step = (n_leaves / n_packets).max(1);
        let mut n_queries = 0;
        for queries in order.chunks(STRIP).skip(step / 2).step_by(step) {
            self.exec.check()?;
            self.walk(&mut packet, queries);
            n_queries += queries.len();
        }
        Ok(packet.n_strips / n_queries.max(1))
    }

    /// The home and the position of each query, in the order of the leaves.
    fn by_leaf(&self) -> Result<Vec<(u32, u32)>> {
        const BLOCK: usize = 4096;
        let queries = self.search.queries;
        let mut homes = memory::zeroed::<u32>(queries.len())?;
        let tasks = queries.chunks(BLOCK).zip(homes.chunks_mut(BLOCK));
        self.exec.for_each(queries.len() * 16 * SCALAR, tasks, |(queries, homes)| {
            self.tree.find_homes(self.points, queries, homes);
            Ok(())
        })?;
        let mut starts = memory::zeroed::<usize>(self.tree.root().n_leaves + 1)?;
        homes.iter().for_each(|&home| starts[home as usize + 1] += 1);
        (1..starts.len()).for_each(|leaf| starts[leaf] += starts[leaf - 1]);
        let mut order = memory::filled(queries.len(), (0, 0))?;
        for (position, &home) in homes.iter().enumerate() {
            order[starts[home as usize]] = (home, position as u32);
            starts[home as usize] += 1;
        }
        Ok(order)
    }

    fn packet(&self) -> Result<Packet<'a, T>> {
        let n_axes = self.tree.n_axes;
        let n_levels = self.tree.root().n_leaves.ilog2() as usize + 2;
        Ok(Packet {
            rows: [&[]; STRIP],
            objects: [0; STRIP],
            homes: [0; STRIP],
            terms: [T::ZERO; STRIP],
            groups: [0; STRIP],
            best: Best::new(STRIP, self.search.n_neighbors, self.exec)?,
            coordinates: Aligned::zeroed(n_axes * STRIP)?,
            gaps: Aligned::zeroed(2 * n_axes * STRIP)?,
            origin: memory::filled(n_axes, T::ZERO)?,
            tile: Aligned::zeroed(STRIP * STRIP)?,
            stack: memory::reserved(n_levels)?,
            bounds: Aligned::zeroed(2 * n_levels * STRIP)?,
            n_strips: 0,
        })
    }

    fn walk(&self, packet: &mut Packet<'a, T>, queries: &[(u32, u32)]) {
        for (lane, &(home, position)) in queries.iter().enumerate() {
            let object = self.search.queries.get(position as usize);
            (packet.objects[lane], packet.homes[lane]) = (object, home);
            packet.rows[lane] = self.points.row(object);
            packet.terms[lane] = self.search.term(object);
            packet.groups[lane] = self.search.group(object);
            packet.best.reset(lane, self.search.reach(object));
            for (strip, &value) in
                as_strips_mut(&mut packet.coordinates).iter_mut().zip(packet.rows[lane])
            {
                strip[lane] = value;
            }
        }
        dispatch!(self.exec.level, simd => self.descend(simd, packet, first_lanes(queries.len())));
    }

    #[inline(always)]
    fn descend<S: Simd>(&self, simd: S, packet: &mut Packet<T>, all: u64) {
        // Each query starts in its own leaf, so that it has a good limit wherever the packet goes.
        let mut waiting = all;
        while waiting != 0 {
            let home = packet.homes[waiting.trailing_zeros() as usize];
            let lanes = waiting & in_group(simd, &packet.homes, home);
            self.scan(simd, packet, home as usize, lanes);
            set_bits(lanes).for_each(|lane| packet.best.tighten(lane));
            waiting &= !lanes;
        }
        packet.stack.push(Pending { node: self.tree.root(), lanes: all, depth: 0, side: 0 });
        while let Some(Pending { node, lanes, depth, side }) = packet.stack.pop() {
            let lanes = self.needing(
                simd,
                packet,
                node,
                &as_strips(&packet.bounds)[2 * depth + side],
                lanes,
            );
            if lanes == 0 {
                continue;
            }
            let Some(children) = node.children() else {
                let away = lanes & !in_group(simd, &packet.homes, node.first_leaf as u32);
                self.scan(simd, packet, node.first_leaf, away);
                continue;
            };
            let depth = depth + 1;
            self.measure(simd, packet, children, depth);
            // The child that most lanes are nearer to goes first. Ties favour the lower objects.
            let (left, right) = packet.bounds[2 * depth * STRIP..].split_at(STRIP);
            let for_left = (within_each(simd, left, right) & lanes).count_ones();
            let for_right = (within_each(simd, right, left) & lanes).count_ones();
            let lowest = |side: usize| self.tree.summaries[children[side].number].lowest;
            let first = usize::from((for_right, lowest(0)) > (for_left, lowest(1)));
            for side in [1 - first, first] {
                packet.stack.push(Pending { node: children[side], lanes, depth, side });
            }
        }
    }

    /// Those of `lanes` that may have a neighbour below a node.
    #[inline(always)]
    fn needing<S: Simd>(
        &self,
        simd: S,
        packet: &Packet<T>,
        node: Node,
        bounds: &[T; STRIP],
        lanes: u64,
    ) -> u64 {
        let Best { reaches, limits, .. } = &packet.best;
        let outsiders = !in_group(simd, &packet.groups, self.nodes[node.number].1);
        let mut lanes = lanes & outsiders & within_each(simd, bounds, reaches);
        // Without this, each of many copies would meet all the others.
        for lane in set_bits(lanes & within_each(simd, reaches, bounds)) {
            if self.tree.summaries[node.number].lowest as usize > limits[lane].object() {
                lanes &= !(1 << lane);
            }
        }
        lanes
    }

    /// Bounds the distances from each lane to all that is below each of two nodes.
    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, packet: &mut Packet<T>, nodes: [Node; 2], depth: usize) {
        let (n_features, zero) = (self.tree.n_axes, splat(simd, T::ZERO));
        for (node, gaps) in
            nodes.into_iter().zip(as_strips_mut(&mut packet.gaps).chunks_exact_mut(n_features))
        {
            let sides = self.tree.box_of(node).iter().zip(as_strips(&packet.coordinates));
            for ((&[low, high], values), gaps) in sides.zip(gaps) {
                for lane in vectors::<T, S>(simd, STRIP) {
                    let value = load(simd, values, lane);
                    let gap = (splat(simd, low) - value).max(value - high).max(zero);
                    store::<T, S>(gap, gaps, lane);
                }
            }
        }
        let (bounds, origin) =
            (&mut as_strips_mut(&mut packet.bounds)[2 * depth..][..2], &packet.origin[..]);
        let (strips, tile) = (as_strips(&packet.gaps), bounds.as_flattened_mut());
        let job = Job { row: &|_| origin, strips, n_features, width: 2 * STRIP, tile };
        self.points.formula.fill_gaps(job, self.exec);
        for (node, bounds) in nodes.into_iter().zip(bounds) {
            for lane in vectors::<T, S>(simd, STRIP) {
                store::<T, S>(load(simd, bounds, lane) * self.caution, bounds, lane);
            }
            self.search.link.apply_to_strip(simd, bounds, self.nodes[node.number].0, &packet.terms);
        }
        packet.n_strips += 4;
    }

    /// Offers the objects of a leaf to some lanes.
    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, packet: &mut Packet<T>, leaf: usize, lanes: u64) {
        let (mut rows, mut n_rows) = ([0_u8; STRIP], 0);
        for lane in set_bits(lanes) {
            (rows[n_rows], n_rows) = (lane as u8, n_rows + 1);
        }
        let (first, n_features) = (leaf * STRIP, self.points.n_features);
        let (strips, tile) =
            (self.tree.packed.strips(first..first + 1), &mut packet.tile[..n_rows * STRIP]);
        let job = Job {
            row: &|row| packet.rows[usize::from(rows[row])],
            strips,
            n_features,
            width: STRIP,
            tile,
        };
        self.points.formula.fill(job, self.exec);
        packet.n_strips += n_rows;

        let (Packet { tile, best, groups, terms, objects, .. }, search) = (packet, &self.search);
        for (lane, values) in set_bits(lanes).zip(as_strips_mut(tile)) {
            search.link.apply_to_strip(simd, values, terms[lane], &self.traits.terms[leaf]);
            let outsiders = self.traits.outsiders(simd, leaf, groups[lane]);
            let hits = within(simd, values, best.reaches[lane]) & outsiders;
            best.offer_strip(simd, lane, (values, hits), |hit| self.tree.objects[first + hit]);
            if let Some(shared) = search.groups.filter(|_| hits != 0) {
                let found = best.limits[lane];
                shared.lower_reach(objects[lane], found.distance());
                let behind = !within(simd, &as_strips(&best.reaches)[0], best.reaches[lane]);
                for other in set_bits(behind & in_group(simd, groups, groups[lane])) {
                    best.reset(other, found.distance());
                }
            }
        }
    }
}

#[inline(always)]
fn as_strips<T>(values: &[T]) -> &[[T; STRIP]] {
    values.as_chunks().0
}

#[inline(always)]
fn as_strips_mut<T>(values: &mut [T]) -> &mut [[T; STRIP]] {
    values.as_chunks_mut().0
}

fn summarise<T: Real>(
    node: Node,
    link: Link,
    traits: &Traits<T>,
    nodes: &mut [(T, u32)],
) -> (T, u32) {
    let join = |first: (T, u32), second: (T, u32)| {
        (lesser(first.0, second.0), greater(first.1, if first.1 == second.1 { 0 } else { MIXED }))
    };
    nodes[node.number] = match node.children() {
        Some([left, right]) => {
            join(summarise(left, link, traits, nodes), summarise(right, link, traits, nodes))
        }
        None => {
            let (terms, groups) = (traits.terms[node.first_leaf], traits.groups[node.first_leaf]);
            let is_mixed = groups.iter().fold(false, |any, &group| any | (group != groups[0]));
            let least = if link == Link::Plain {
                T::ZERO
            } else {
                terms.into_iter().fold(terms[0], lesser)
            };
            (least, if is_mixed { MIXED } else { groups[0] })
        }
    };
    nodes[node.number]
}
