//! The order in which a search that compares all pairs meets them.

use std::ops::Range;

use super::search::STAGE;
use crate::matrix::blocks;
use crate::reduce::tile::WIDTH;
use crate::reduce::triangle::Schedule;
use crate::{Exec, Result};

/// Enough to keep the cores of a large machine busy.
const LEAST_TASKS: usize = 64;
/// Fewer queries do not make up for fetching the candidates from memory.
const LEAST_HEIGHT: usize = 16;

/// A way to compare blocks of at most [`WIDTH`] queries with blocks of candidates.
pub(super) trait Pass: Sync {
    /// What a block of queries has found so far.
    type Found: Send;

    fn open(&self, queries: Range<usize>) -> Result<Self::Found>;

    /// Compares queries with the candidates at positions `columns`. With a `mirror`, those
    /// candidates are queries too, and learn from the same pairs.
    fn meet(
        &self,
        found: &mut Self::Found,
        columns: Range<usize>,
        mirror: Option<&mut Self::Found>,
    ) -> Result<()>;

    fn close(&self, found: Self::Found) -> Result<()>;
}

/// Each query meets each candidate. `cost` is the work of a pair.
pub(super) fn all_pairs(
    pass: &impl Pass,
    n_queries: usize,
    n_candidates: usize,
    cost: usize,
    exec: &Exec,
) -> Result<()> {
    let height = (n_queries / LEAST_TASKS).next_power_of_two().clamp(LEAST_HEIGHT, WIDTH);
    let work = (n_queries * n_candidates).saturating_mul(cost);
    let stage = exec.stage(STAGE, n_queries);
    exec.for_each(work, blocks(0..n_queries, height), |queries| {
        let mut found = pass.open(queries.clone())?;
        for columns in blocks(0..n_candidates, WIDTH) {
            exec.check()?;
            pass.meet(&mut found, columns, None)?;
        }
        stage.advance(queries.len());
        pass.close(found)
    })
}

/// The same where the queries are the candidates, so that each pair is computed once.
pub(super) fn half_of_pairs<P: Pass>(
    pass: &P,
    count: usize,
    cost: usize,
    exec: &Exec,
) -> Result<()> {
    let work = (count * count / 2).saturating_mul(cost);
    exec.enter(work, || {
        let open = |positions: Range<usize>| Ok((positions.clone(), pass.open(positions)?));
        let mut all = exec.map(work, blocks(0..count, WIDTH), open)?;
        type Block<P> = (Range<usize>, <P as Pass>::Found);
        let stage = exec.stage(STAGE, all.len() * (all.len() + 1) / 2);
        let leaf = |rows: Option<&mut Block<P>>, (columns, found): &mut Block<P>| {
            stage.advance(1);
            match rows {
                Some((_, rows)) => pass.meet(rows, columns.clone(), Some(found)),
                None => pass.meet(found, columns.clone(), None),
            }
        };
        Schedule { leaf: &leaf, cost, exec }.triangle(&mut all)?;
        exec.for_each(work, all.into_iter(), |(_, found)| pass.close(found))
    })
}
