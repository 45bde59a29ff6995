//! The minimum spanning tree, by Borůvka's method: in each round, every component of the forest
//! takes its shortest edge to another.
//!
//! Edges are ordered by length and then by their ends, so there is one minimum tree, however it is
//! searched for. Most rows need no search: a list of their neighbours gives their shortest edge out
//! of the component, or shows that another row has a shorter one.

use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use super::disjoint::DisjointSets;
use super::neighbors::{Finder, Groups, Link, Neighbor, Search, Table};
use crate::exec::SCALAR;
use crate::matrix::blocks;
use crate::{Exec, Objects, Real, Result, Source, error::ensure, memory};

/// The neighbours that each row lists. More would save fewer searches than they cost.
const LISTED: usize = 8;
const ROWS_PER_TASK: usize = 1024;

/// Two objects, the lower first, and their distance in the source's unit.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(crate) struct Edge {
    pub length: f64,
    pub ends: [u32; 2],
}

impl Edge {
    const NONE: Self = Self { length: f64::INFINITY, ends: [u32::MAX; 2] };

    pub fn new(length: f64, first: usize, second: usize) -> Self {
        Self { length, ends: [first.min(second) as u32, first.max(second) as u32] }
    }
}

/// The tree under mutual reachability, which is the largest of two objects' distance and their core
/// distances. The edges rise in length.
///
/// `core(object, distance)` gives an object's core distance from the distance to its `rank`-th
/// nearest other object. That is 0 for a rank of 0, and cores of 0 give the plain distances' tree.
pub(crate) fn spanning_tree<T: Real>(
    source: &dyn Source<T>,
    rank: usize,
    core: &(dyn Fn(usize, f64) -> f64 + Sync),
    exec: &Exec,
) -> Result<Vec<Edge>> {
    let count = source.n_objects();
    ensure!(rank < count, "cannot find {rank} neighbours among {} other rows", count - 1);
    if count == 1 {
        return Ok(Vec::new());
    }
    exec.enter(count.saturating_mul(1024 * source.cost()), || {
        let n_listed = LISTED.min(count - 1);
        let search = Search::new(Objects::all(count), n_listed.max(rank));
        let finder = Finder::new(source, 0..count, &search, exec)?;
        let (lists, ranked) = (Table::new(count, n_listed)?, Table::new(count, 1)?);
        let keep = |object, found: &[Neighbor]| {
            lists.set(object, found);
            ranked.set(object, &found[rank.saturating_sub(1)..rank]);
        };
        finder.find(search, &keep, exec)?;
        let core = |object| T::narrow(core(object, ranked.get(object, 0).distance()));
        let cores = memory::collect((0..count).map(core))?;

        let exits = ranked;
        (0..count).for_each(|object| exits.set(object, &[Neighbor::new(0.0, Neighbor::NONE)]));
        let mut edges =
            Forest { finder, cores, lists, n_listed, cursors: memory::zeroed(count)?, exits, exec }
                .connect()?;
        edges.sort_unstable_by_key(|edge| (edge.length.to_bits(), edge.ends));
        Ok(edges)
    })
}

struct Forest<'a, T: Real> {
    finder: Finder<'a, T>,
    cores: Vec<T>,
    lists: Table,
    n_listed: usize,
    /// For each row, how many of its first neighbours are known to be in its component.
    cursors: Vec<AtomicU8>,
    /// For each row, its nearest row in another component. Where that is not known, a lower bound on
    /// the distance, at [`Neighbor::NONE`].
    exits: Table,
    exec: &'a Exec<'a>,
}

impl<T: Real> Forest<'_, T> {
    fn connect(&self) -> Result<Vec<Edge>> {
        let count = self.cores.len();
        let (mut edges, mut sizes) = (memory::reserved(count - 1)?, memory::filled(count, 1)?);
        let mut components = memory::collect(0..count as u32)?;
        // Rounds take about equally long, and each about halves the number of components.
        let stage = self.exec.stage("spanning tree", count.ilog2() as usize);
        while sizes.len() > 1 {
            let mut sets = DisjointSets::new(sizes.len())?;
            for edge in self.shortest_exits(&components, &sizes)? {
                let [first, second] = edge.ends.map(|end| components.get(end as usize));
                if let (Some(&first), Some(&second)) = (first, second) {
                    edges.extend(sets.merge(first as usize, second as usize).map(|_| edge));
                }
            }
            let n_before = sizes.len();
            sizes = renumber(&mut sets, &sizes, &mut components)?;
            ensure!(sizes.len() < n_before, "the distances cannot be ordered");
            stage.advance((n_before.ilog2() - sizes.len().ilog2()) as usize);
        }
        Ok(edges)
    }

    /// The shortest edge out of each component but the largest, which the others will reach anyway.
    fn shortest_exits(&self, components: &[u32], sizes: &[usize]) -> Result<Vec<Edge>> {
        let (count, unknown) = (components.len(), f64::INFINITY.to_bits());
        let reaches = memory::collect(sizes.iter().map(|_| AtomicU64::new(unknown)))?;
        let groups = Groups { of: components, reaches: &reaches };
        let largest = (0..sizes.len()).max_by_key(|&component| sizes[component]).unwrap_or(0);
        let counts = |object: &usize| components[*object] as usize != largest;
        let work = count * self.n_listed * 4 * SCALAR;
        self.exec.for_each(work, blocks(0..count, ROWS_PER_TASK), |objects| {
            objects.filter(counts).for_each(|object| self.consult_list(object, groups));
            Ok(())
        })?;

        let reach =
            |object: usize| f64::from_bits(reaches[components[object] as usize].load(Relaxed));
        let is_open = |object: &usize| {
            let exit = self.exits.get(*object, 0);
            exit.object() == Neighbor::NONE && exit.distance() <= reach(*object)
        };
        let open = memory::collect((0..count).filter(counts).filter(is_open))?;
        let (link, terms, groups) = (Link::Largest, &self.cores[..], Some(groups));
        let search = Search { link, terms, groups, ..Search::new(Objects::List(&open), 1) };
        self.finder.find(
            search,
            &|position, found| self.exits.set(open[position], found),
            self.exec,
        )?;

        let mut shortest = memory::filled(sizes.len(), Edge::NONE)?;
        for object in (0..count).filter(counts) {
            let (exit, least) =
                (self.exits.get(object, 0), &mut shortest[components[object] as usize]);
            let edge = Edge::new(exit.distance(), object, exit.object());
            if exit.object() != Neighbor::NONE && edge < *least {
                *least = edge;
            }
        }
        Ok(shortest)
    }

    /// Brings a row's exit up to date as far as its list allows, and lowers its component's reach.
    fn consult_list(&self, object: usize, Groups { of, reaches }: Groups) {
        let is_outside =
            |other: Neighbor| of.get(other.object()).is_some_and(|&group| group != of[object]);
        let mut exit = self.exits.get(object, 0);
        let mut reach = exit.distance();
        if !is_outside(exit) {
            let (core, last) =
                (self.cores[object].wide(), self.lists.get(object, self.n_listed - 1));
            let (mut nearest, cursor) =
                (Neighbor::new(f64::INFINITY, Neighbor::NONE), &self.cursors[object]);
            let mut rank = usize::from(cursor.load(Relaxed));
            while rank < self.n_listed && !is_outside(self.lists.get(object, rank)) {
                rank += 1;
            }
            cursor.store(rank as u8, Relaxed);
            for rank in rank..self.n_listed {
                let other = self.lists.get(object, rank);
                if other > nearest {
                    break;
                }
                if is_outside(other) {
                    let length = other.distance().max(core).max(self.cores[other.object()].wide());
                    nearest = nearest.min(Neighbor::new(length, other.object()));
                }
            }
            // Rows that are not listed come after the last one, and no edge is shorter than the core.
            let bound = exit.distance().max(last.distance()).max(core);
            exit = if nearest <= last { nearest } else { Neighbor::new(bound, Neighbor::NONE) };
            reach = nearest.distance();
            self.exits.set(object, &[exit]);
        }
        let least = &reaches[of[object] as usize];
        if reach.to_bits() < least.load(Relaxed) {
            least.fetch_min(reach.to_bits(), Relaxed);
        }
    }
}

/// Numbers the merged components from zero, and gives their sizes.
fn renumber(
    sets: &mut DisjointSets,
    sizes: &[usize],
    components: &mut [u32],
) -> Result<Vec<usize>> {
    let (mut numbers, mut merged) =
        (memory::filled(sizes.len(), u32::MAX)?, memory::reserved(sizes.len())?);
    for (component, size) in sizes.iter().enumerate() {
        let root = sets.root(component);
        if numbers[root] == u32::MAX {
            numbers[root] = merged.len() as u32;
            merged.push(0);
        }
        numbers[component] = numbers[root];
        merged[numbers[root] as usize] += size;
    }
    components.iter_mut().for_each(|component| *component = numbers[*component as usize]);
    Ok(merged)
}
