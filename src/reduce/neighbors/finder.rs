//! Candidates that are kept ready for searches, in the form that is expected to cost least.

use std::ops::Range;
use std::sync::OnceLock;

use super::neighbor::Neighbor;
use super::pass::{Pass, all_pairs, half_of_pairs};
use super::screened::{Coded, Screened};
use super::search::{Search, Sink};
use super::tiled::{Tiled, Tiles};
use super::tree::Tree;
use super::walk::Walk;
use crate::exec::{SCALAR, lock};
use crate::real::STRIP;
use crate::reduce::screen::pair_cost;
use crate::source::Panel;
use crate::{Exec, Objects, Points, Real, Result, Source, error::ensure, memory};

/// The work of placing one row in a tree, and of rounding one value for the screen.
const PLANTING_COST: usize = 3000;
const ROUNDING_COST: usize = 25;
/// The work of sorting out one survivor of the screen, apart from its distance.
const SURVIVOR_COST: usize = 1000;
/// What a pair costs in a walk, beyond the distance itself.
const WALKING_COST: usize = 8;
/// Up to so many features a tree always wins.
const FEW_FEATURES: usize = 6;
/// Up to so many, a tree is put on trial if the search is so many times as much work as the trial.
const MOST_TREE_FEATURES: usize = 64;
const WORTH_A_TRIAL: usize = 16;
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
            let is_worth_trying = to_beat > WORTH_A_TRIAL * share(PLANTING_COST)
                && search.queries.len() > WORTH_A_TRIAL * TRIAL_PACKETS * STRIP;
            to_beat > 0
                && (n_axes <= FEW_FEATURES || n_axes <= MOST_TREE_FEATURES && is_worth_trying)
        });
        if let Some(n_axes) = n_axes {
            let tree = Tree::new(points, self.candidates.clone(), n_axes, exec)?;
            let trial = || Walk::new(*search, points, &tree, exec)?.strips_per_query(TRIAL_PACKETS);
            if n_axes <= FEW_FEATURES || trial()? * strip_cost < to_beat {
                return Ok(Form::Tree(points, tree));
            }
        }
        if by_screen < by_tiles {
            let is_grouped = self.is_mutual(search) && search.n_neighbors > 1;
            return Ok(Form::Screen(
                points,
                Coded::new(points, self.candidates.clone(), is_grouped, exec)?,
            ));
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
            Form::Screen(points, coded) => self.by_screen(points, coded, search, sink, exec),
        }
    }

    fn by_screen(
        &self,
        points: &Points<T>,
        coded: &Coded<T>,
        search: Search<T>,
        sink: Sink,
        exec: &Exec,
    ) -> Result<()> {
        // Mutual queries come in the order of the screen's candidates.
        let (is_mutual, order, first) =
            (self.is_mutual(&search), &coded.order[..], self.candidates.start);
        let ordered =
            if is_mutual { Search { queries: Objects::List(order), ..search } } else { search };
        let deliver = |position: usize, found: &[Neighbor]| {
            sink(if is_mutual { order[position] - first } else { position }, found);
        };
        let Some(pass) = Screened::new(ordered, points, coded, is_mutual, &deliver, exec)? else {
            return self.by_tiles(search, sink, exec);
        };
        self.run(&pass, &search, pair_cost(points, exec).unwrap_or(1), exec)?;
        let crowded = &lock(&pass.crowded)[..];
        let queries =
            memory::collect(crowded.iter().map(|&position| ordered.queries.get(position)))?;
        let rest = Search { queries: Objects::List(&queries), ..search };
        self.by_tiles(rest, &|position, found| deliver(crowded[position], found), exec)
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
        let pass =
            Tiled { tiles: Tiles::new(search, self.objects(), exec)?, panel: &**panel, sink };
        self.run(&pass, &search, self.source.cost(), exec)
    }

    fn run(&self, pass: &impl Pass, search: &Search<T>, cost: usize, exec: &Exec) -> Result<()> {
        match self.is_mutual(search) {
            true => half_of_pairs(pass, self.candidates.len(), cost, exec),
            false => all_pairs(pass, search.queries.len(), self.candidates.len(), cost, exec),
        }
    }
}
