//! The minimum spanning tree, by Borůvka's method: in each round, every component of the forest
//! takes its shortest edge to another.
//!
//! Edges are ordered by length and then by their ends, so there is one minimum tree, however it is
//! searched for. Most rows need no search: a list of their neighbours gives their shortest edge out
//! of the component, or shows that another row has a shorter one.

use std::sync::atomic::AtomicU64;

use super::disjoint::DisjointSets;
use super::neighbors::{Finder, Groups, Link, Neighbor, Search, Table};
use crate::exec::SCALAR;
use crate::matrix::blocks;
use crate::real::{greater, set_bits};
use crate::{Exec, Objects, Real, Result, Source, error::ensure, memory};

/// The neighbours that each row lists. More would save fewer searches than they cost.
const LISTED: usize = 8;
const ROWS_PER_TASK: usize = 1024;
/// A row's list is fetched so many rows before it is read.
const LOOKAHEAD: usize = 8;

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
        let work = count * n_listed * SCALAR;
        let lists = exec
            .map(work, blocks(0..count, ROWS_PER_TASK), |rows| Table::new(rows.len(), n_listed))?;
        let ranked = Table::new(count, 1)?;
        let keep = |object: usize, found: &[Neighbor]| {
            lists[object / ROWS_PER_TASK].set(object % ROWS_PER_TASK, found);
            ranked.set(object, &found[rank.saturating_sub(1)..rank]);
        };
        finder.find(search, &keep, exec)?;
        let core = |object| T::narrow(core(object, ranked.get(object, 0).distance()));
        let cores = memory::collect((0..count).map(core))?;

        let exits = ranked;
        (0..count).for_each(|object| exits.set(object, &[Neighbor::new(0.0, Neighbor::NONE)]));
        let is_plain = cores.iter().all(|&core| core == T::ZERO);
        let link = if is_plain { Link::Plain } else { Link::Largest };
        let mut edges = Forest { finder, link, cores, lists, n_listed, exits, exec }.connect()?;
        sort(&mut edges, exec)?;
        Ok(edges)
    })
}

fn sort(edges: &mut [Edge], exec: &Exec) -> Result<()> {
    let (key, work) = (|edge: &Edge| (edge.length.to_bits(), edge.ends), edges.len() * 4 * SCALAR);
    if !exec.shares(work) {
        edges.sort_unstable_by_key(key);
        return Ok(());
    }
    let (short, _, long) = edges.select_nth_unstable_by_key(edges.len() / 2, key);
    exec.join(work, || sort(short, exec), || sort(long, exec))
}

struct Forest<'a, T: Real> {
    finder: Finder<'a, T>,
    link: Link,
    cores: Vec<T>,
    /// A table for the rows of each task, so that clearing them is shared out too.
    lists: Vec<Table>,
    n_listed: usize,
    /// For each row, its nearest row in another component. Once that has joined the row's own, or at
    /// [`Neighbor::NONE`], the distance is only a lower bound.
    exits: Table,
    exec: &'a Exec<'a>,
}

impl<T: Real> Forest<'_, T> {
    fn connect(&self) -> Result<Vec<Edge>> {
        let count = self.cores.len();
        let (mut edges, mut sizes) = (memory::reserved(count - 1)?, memory::filled(count, 1)?);
        let mut components = memory::collect(0..count as u32)?;
        let mut are_spent = memory::filled(count, false)?;
        // Rounds take about equally long, and each about halves the number of components.
        let stage = self.exec.stage("spanning tree", count.ilog2() as usize);
        while sizes.len() > 1 {
            let mut sets = DisjointSets::new(sizes.len())?;
            for edge in self.shortest_exits(&components, &sizes, &mut are_spent)? {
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
    /// A row is spent once all that it lists are in its component.
    fn shortest_exits(
        &self,
        components: &[u32],
        sizes: &[usize],
        are_spent: &mut [bool],
    ) -> Result<Vec<Edge>> {
        let (count, unknown) = (components.len(), f64::INFINITY.to_bits());
        let reaches = memory::collect(sizes.iter().map(|_| AtomicU64::new(unknown)))?;
        let groups = Groups { of: components, reaches: &reaches };
        let largest = (0..sizes.len()).max_by_key(|&component| sizes[component]).unwrap_or(0);
        let counts = |object: usize| components[object] as usize != largest;
        let exit = |object: usize| self.exits.get(object, 0);
        let is_open = |object: usize| !groups.are_apart(object, exit(object).object());
        let contends = |object: usize| exit(object).distance() <= groups.reach(object);

        let tasks = blocks(0..count, ROWS_PER_TASK).zip(are_spent.chunks_mut(ROWS_PER_TASK));
        let found =
            self.exec.map(count * self.n_listed * 4 * SCALAR, tasks, |(objects, are_spent)| {
                let first = objects.start;
                let unspent =
                    picked(objects.clone(), |object| counts(object) & !are_spent[object - first])?;
                let stale = picked(unspent.into_iter(), is_open)?;
                for (place, &object) in stale.iter().enumerate() {
                    stale.get(place + LOOKAHEAD).inspect(|&&coming| {
                        self.lists[first / ROWS_PER_TASK].prefetch(coming - first)
                    });
                    are_spent[object - first] = !self.consult_list(object, groups);
                }
                let contenders = picked(objects, |object| counts(object) & contends(object))?;
                for object in picked(contenders.iter().copied(), |object| !is_open(object))? {
                    groups.lower_reach(object, exit(object).distance());
                }
                memory::collect(contenders.iter().copied())
            })?;
        let mut all = memory::reserved(found.iter().map(Vec::len).sum())?;
        found.into_iter().for_each(|part| all.extend(part));
        let contenders = picked(all.into_iter(), contends)?;

        let open = picked(contenders.iter().copied(), is_open)?;
        let search = Search::new(Objects::List(&open), 1);
        let search = Search { link: self.link, terms: &self.cores, groups: Some(groups), ..search };
        let keep = |position, found: &[Neighbor]| self.exits.set(open[position], found);
        self.finder.find(search, &keep, self.exec)?;

        let mut shortest = memory::filled(sizes.len(), Edge::NONE)?;
        for object in picked(contenders.into_iter(), |object| contends(object) & !is_open(object))?
        {
            let least = &mut shortest[components[object] as usize];
            let edge = Edge::new(exit(object).distance(), object, exit(object).object());
            if edge < *least {
                *least = edge;
            }
        }
        Ok(shortest)
    }

    /// Brings a row's exit up to date as far as its list allows. Returns whether that lists any row
    /// of another component.
    fn consult_list(&self, object: usize, groups: Groups) -> bool {
        let lists = &self.lists[object / ROWS_PER_TASK];
        let listed = |rank: usize| lists.get(object % ROWS_PER_TASK, rank);
        let is_outside = |rank: usize| u64::from(groups.are_apart(object, listed(rank).object()));
        let outside = (0..self.n_listed).fold(0, |mask, rank| mask | is_outside(rank) << rank);
        let (core, last) = (self.cores[object].wide(), listed(self.n_listed - 1));
        let mut nearest = Neighbor::new(f64::INFINITY, Neighbor::NONE);
        for other in set_bits(outside).map(listed) {
            if other > nearest {
                break;
            }
            let length =
                greater(other.distance(), greater(core, self.cores[other.object()].wide()));
            nearest = nearest.min(Neighbor::new(length, other.object()));
        }
        if nearest > last {
            groups.lower_reach(object, nearest.distance());
            // Rows that are not listed come after the last one, and no edge is shorter than the core.
            let bound = self.exits.get(object, 0).distance().max(last.distance()).max(core);
            nearest = Neighbor::new(bound, Neighbor::NONE);
        }
        self.exits.set(object, &[nearest]);
        outside != 0
    }
}

/// Those of `objects` that pass a test, whose outcome is too hard to foresee for a branch.
#[inline(always)]
fn picked(
    objects: impl ExactSizeIterator<Item = usize>,
    test: impl Fn(usize) -> bool,
) -> Result<Vec<usize>> {
    let (mut kept, mut count) = (memory::zeroed(objects.len())?, 0);
    for object in objects {
        kept[count] = object;
        count += usize::from(test(object));
    }
    kept.truncate(count);
    Ok(kept)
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
