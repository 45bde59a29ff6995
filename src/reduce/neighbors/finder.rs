//! Candidates that are kept ready for searches, in the form that is expected to cost least.

use std::ops::Range;
use std::sync::OnceLock;

use super::best::Neighbor;
use super::pass::{Pass, all_pairs, half_of_pairs};
use super::screened::{Coded, Screened};
use super::search::{Search, Sink};
use super::tiled::Tiled;
use super::tree::Tree;
use super::walk::Walk;
use crate::exec::{SCALAR, lock};
use crate::real::STRIP;
use crate::reduce::screen::pair_cost;
use crate::source::Panel;
use crate::{Exec, Objects, Points, Real, Result, Source, error::ensure};

/// The work of placing one row in a tree, and of rounding one value for the screen.
const PLANTING_COST: usize = 3000;
const ROUNDING_COST: usize = 25;
/// The work of sorting out one survivor of the screen, apart from its distance.
const SURVIVOR_COST: usize = 1000;
/// What a pair costs in a walk, beyond the distance itself.
const WALKING_COST: usize = 8;
/// Up to so many features a tree always wins. Beyond the second figure it is not even tried.
const TREE_FEATURES: Range<usize> = 6..64;
/// The packets that walk a tree on trial.
const TRIAL_PACKETS: usize = 3;

enum Form<'a, T: Real> {
    Tiles,
    Tree(&'a Points<'a, T>, Tree<T>),
    Screen(&'a Points<'a, T>, Coded<T>),
}

/// Finds exact neighbours among a span of a source's objects. No result depends on the form.
pub(crate) struct Finder<'a, T: Real> {
    source: &'a dyn Source<T>,
    candidates: Range<usize>,
    form: Form<'a, T>,
    /// Made when tiles are first needed.
    panel: OnceLock<Box<dyn Panel<T> + 'a>>,
}

impl<'a, T: Real> Finder<'a, T> {
    /// Ready for searches like `typical`.
    pub fn new(
        source: &'a dyn Source<T>,
        candidates: Range<usize>,
        typical: &Search<T>,
        exec: &Exec,
    ) -> Result<Self> {
        let most = Neighbor::NONE - 1;
        ensure!(source.n_objects() <= most, "neighbours are found among at most {most} rows");
        let mut finder = Self { source, candidates, form: Form::Tiles, panel: OnceLock::new() };
        if let Some(points) = source.as_points() {
            finder.form = finder.cheapest(points, typical, exec)?;
        }
        Ok(finder)
    }

    fn cheapest(
        &self,
        points: &'a Points<T>,
        search: &Search<T>,
        exec: &Exec,
    ) -> Result<Form<'a, T>> {
        let (count, n_features) = (self.candidates.len(), points.n_features);
        let n_pairs = if self.is_mutual(search) { count / 2 } else { count };
        // All costs are for one query, with its share of preparing the candidates.
        let share = |cost: usize| cost * count / search.queries.len().max(1);
        let by_tiles = n_pairs * points.cost();
        let by_screen = pair_cost(points, exec).map_or(usize::MAX, |cost| {
            let n_survivors = 2 * search.n_neighbors;
            let survivor_cost = SURVIVOR_COST + n_features * SCALAR / 2;
            n_pairs * cost + (n_survivors + 4) * survivor_cost + share(n_features * ROUNDING_COST)
        });
        let to_beat = by_tiles.min(by_screen).saturating_sub(share(PLANTING_COST));
        let strip_cost = STRIP * (points.cost() + WALKING_COST);
        let n_axes = points.formula.boxed_features(n_features).filter(|&n_axes| {
            // A trial must be cheap beside the search that it may save.
            let is_worth_trying = to_beat > 16 * share(PLANTING_COST)
                && search.queries.len() > 16 * TRIAL_PACKETS * STRIP;
            to_beat > 0
                && (n_axes <= TREE_FEATURES.start || n_axes <= TREE_FEATURES.end && is_worth_trying)
        });
        if let Some(n_axes) = n_axes {
            let tree = Tree::new(points, self.candidates.clone(), n_axes, exec)?;
            let trial = || Walk::new(*search, points, &tree, exec)?.strips_per_query(TRIAL_PACKETS);
            if n_axes <= TREE_FEATURES.start || trial()? * strip_cost < to_beat {
                return Ok(Form::Tree(points, tree));
            }
        }
        if by_screen < by_tiles {
            return Ok(Form::Screen(points, Coded::new(points, self.objects(), exec)?));
        }
        Ok(Form::Tiles)
    }

    fn objects(&self) -> Objects<'static> {
        Objects::Span(self.candidates.start, self.candidates.end)
    }

    /// Whether each pair serves both its objects. A stored matrix may differ from its transpose.
    fn is_mutual(&self, search: &Search<T>) -> bool {
        let is_all =
            matches!(search.queries, Objects::Span(start, end) if self.candidates == (start..end));
        is_all && self.source.computes_pairs()
    }

    /// Hands each query's neighbours to `sink`, in any order and from any thread.
    pub fn find(&self, search: Search<T>, sink: Sink, exec: &Exec) -> Result<()> {
        match &self.form {
            _ if search.queries.len() == 0 => Ok(()),
            Form::Tiles => self.by_tiles(search, sink, exec),
            Form::Tree(points, tree) => Walk::new(search, points, tree, exec)?.run(sink),
            Form::Screen(points, coded) => {
                let (candidates, is_mutual) =
                    ((*points, self.objects(), coded), self.is_mutual(&search));
                let Some(pass) = Screened::new(search, candidates, is_mutual, sink, exec)? else {
                    return self.by_tiles(search, sink, exec);
                };
                self.run(&pass, &search, pair_cost(points, exec).unwrap_or(1), exec)?;
                let crowded = lock(&pass.crowded);
                let objects = crowded.iter().map(|&position| search.queries.get(position));
                let queries = crate::memory::collect(objects)?;
                let rest = Search { queries: Objects::List(&queries), ..search };
                let crowded = &crowded[..];
                self.by_tiles(rest, &|position, found| sink(crowded[position], found), exec)
            }
        }
    }

    fn by_tiles(&self, search: Search<T>, sink: Sink, exec: &Exec) -> Result<()> {
        if search.queries.len() == 0 {
            return Ok(());
        }
        let panel = match self.panel.get() {
            Some(panel) => panel,
            None => {
                let panel = self.source.panel(self.objects(), exec)?;
                self.panel.get_or_init(|| panel)
            }
        };
        let pass = Tiled::new(search, self.objects(), &**panel, sink, exec)?;
        self.run(&pass, &search, self.source.cost(), exec)
    }

    fn run(&self, pass: &impl Pass, search: &Search<T>, cost: usize, exec: &Exec) -> Result<()> {
        match self.is_mutual(search) {
            true => half_of_pairs(pass, self.candidates.len(), cost, exec),
            false => all_pairs(pass, search.queries.len(), self.candidates.len(), cost, exec),
        }
    }
}
