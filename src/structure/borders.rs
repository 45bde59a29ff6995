//! The borders of one labeling, and the joining of clusters whose border is weak.

use std::collections::HashMap;

use super::contacts::{self, Contact};
use super::landscape::{Border, Landscape};
use crate::cluster::mixture::columns::Columns;
use crate::cluster::mixture::renumber;
use crate::exec::SCALAR;
use crate::{Exec, Result, memory};

/// The weakest borders go first, in steps of so many standard errors. The clusters that they leave
/// are larger, and so show the valleys between them more clearly.
const STEP: f64 = 0.2;

/// How deep the valley between two clusters must be for them to stay apart.
#[derive(Clone, Copy)]
pub(crate) struct LeastDepth {
    /// For a labeling in which nothing had to be joined.
    pub base: f64,
    /// What is added for each factor of e by which the first clusters outnumber the borders that
    /// remain. The best few of many borders are deep by chance (compare Benjamini and Hochberg 1995).
    pub per_factor: f64,
}

pub(crate) struct Valley {
    pub clusters: [usize; 2],
    /// In standard errors.
    pub depth: f64,
}

/// The rows at a contact, and the sizes of their clusters. Those only ever grow, so this identifies
/// a border.
type Key = [(usize, usize); 2];

pub(crate) struct Borders<'a> {
    landscape: &'a Landscape,
    /// The leading axes, in units in which the first clusters are round on average.
    whitened: Columns,
    labels: Vec<usize>,
    /// Empty for a cluster that has been joined to another.
    members: Vec<Vec<usize>>,
    means: Vec<Vec<f64>>,
    contacts: Vec<Contact>,
    depths: HashMap<Key, f64>,
}

impl<'a> Borders<'a> {
    /// `labels` count from 0. A row without one joins the cluster that it reaches most easily.
    pub fn new(landscape: &'a Landscape, mut labels: Vec<usize>, exec: &Exec) -> Result<Self> {
        let table = &landscape.leading;
        table.count_clusters(&labels)?;
        landscape.paths.spread(&mut labels)?;
        let whitened = table.mapped(&table.whitener(&labels, exec)?, exec)?;
        let clusters = whitened.clusters(&labels, exec)?;
        let (members, means) =
            clusters.into_iter().map(|cluster| (cluster.rows, cluster.mean)).unzip();
        let contacts = landscape.contacts(&labels)?;
        Ok(Self { landscape, whitened, labels, members, means, contacts, depths: HashMap::new() })
    }

    /// Joins clusters until all their borders are deep enough.
    pub fn join_weak(&mut self, least: LeastDepth, exec: &Exec) -> Result<()> {
        let mut depth = least.base;
        loop {
            let weakest = self.join_below(depth, exec)?;
            let n_clusters = self.members.iter().filter(|members| !members.is_empty()).count();
            let factor = self.members.len() as f64 / (n_clusters - 1) as f64;
            if n_clusters == 1 || weakest >= least.base + least.per_factor * factor.ln() {
                return Ok(());
            }
            depth += STEP;
        }
    }

    /// The labels, counting from 0 again, and each pair of neighbouring clusters with its depth.
    pub fn finish(mut self, exec: &Exec) -> Result<(Vec<usize>, Vec<Valley>)> {
        let contacts = self.closest_contacts()?;
        let work = contacts.len() * self.labels.len() * (self.whitened.n_columns + 8) * SCALAR;
        let depths = exec.map(work, contacts.iter(), |contact| self.depth(contact.rows, exec))?;
        renumber(&mut self.labels, self.members.len());
        let pairs = contacts.iter().map(|contact| contact.rows.map(|row| self.labels[row]));
        let mut borders =
            memory::collect(pairs.zip(depths).map(|(clusters, depth)| Valley { clusters, depth }))?;
        borders.sort_unstable_by_key(|border| border.clusters);
        Ok((self.labels, borders))
    }

    /// Returns the depth of the weakest border that remains.
    fn join_below(&mut self, least: f64, exec: &Exec) -> Result<f64> {
        loop {
            let mut weakest = f64::INFINITY;
            for Contact { mut rows, .. } in self.closest_contacts()? {
                rows.sort_unstable_by_key(|&row| self.labels[row]);
                let [first, second] = rows.map(|row| self.labels[row]);
                if first != second {
                    let depth = self.depth(rows, exec)?;
                    self.depths.insert(self.key(rows), depth);
                    weakest = weakest.min(depth);
                    if depth < least {
                        self.join(first, second)?;
                    }
                }
            }
            if weakest >= least {
                return Ok(weakest);
            }
        }
    }

    fn closest_contacts(&mut self) -> Result<Vec<Contact>> {
        contacts::gather(&mut self.contacts, &self.labels);
        contacts::closest(&self.contacts, &self.labels, &self.members)
    }

    fn key(&self, rows: [usize; 2]) -> Key {
        rows.map(|row| (row, self.members[self.labels[row]].len()))
    }

    fn depth(&self, contact: [usize; 2], exec: &Exec) -> Result<f64> {
        if let Some(&depth) = self.depths.get(&self.key(contact)) {
            return Ok(depth);
        }
        exec.check()?;
        let pair = contact.map(|row| self.labels[row]);
        let others = (0..self.members.len())
            .filter(|other| !pair.contains(other) && !self.members[*other].is_empty());
        let border = Border {
            clusters: pair.map(|cluster| &self.members[cluster][..]),
            contact,
            whitened: &self.whitened,
            other_means: &memory::collect(others.map(|other| &self.means[other][..]))?,
        };
        self.landscape.depth(&border, exec)
    }

    fn join(&mut self, kept: usize, joined: usize) -> Result<()> {
        let (rows, mean) =
            (std::mem::take(&mut self.members[joined]), std::mem::take(&mut self.means[joined]));
        let share = rows.len() as f64 / (rows.len() + self.members[kept].len()) as f64;
        self.means[kept]
            .iter_mut()
            .zip(mean)
            .for_each(|(own, other)| *own += share * (other - *own));
        rows.iter().for_each(|&row| self.labels[row] = kept);
        self.members[kept] = memory::collect(self.members[kept].iter().chain(&rows).copied())?;
        Ok(())
    }
}
