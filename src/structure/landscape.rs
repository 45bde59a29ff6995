//! The rows on which borders are tested, and the test of one border.
//!
//! The density between two clusters is followed along two kinds of route, and the deeper valley
//! counts. A straight tube has the most power, but it leaves a curved cluster and then shows a
//! valley that is not there. So it is tried on the whole clusters and on ever smaller patches
//! around the place where they touch, and counts only where the rows are not bent.
//!
//! The densest path of the spanning tree follows any curve, and counts only where they are bent.
//! It goes by small balls, which also hold fewer rows where a cloud is merely wider, as the answers
//! to a test are at middle scores. A tube spans that width.

use std::cmp::Reverse;

use super::contacts::Contact;
use super::paths::Paths;
use super::tube::Tube;
use super::wide::AllAxes;
use super::windows::poisson_depth;
use crate::cluster::mixture::columns::Columns;
use crate::reduce::disjoint::DisjointSets;
use crate::{Exec, IGNORED, Result, error::ensure, memory};

/// The rows of each cluster in the smallest patch. Fewer cannot show even an empty valley clearly.
const SMALLEST_PATCH: usize = 16;
/// Each patch is so many times as large as the next. The larger of two clusters is cut down to so
/// many times the smaller, too, since its far side says nothing about their border.
const PATCH_RATIO: usize = 2;
/// A valley this deep is beyond doubt, so smaller patches are not tried.
const CERTAIN: f64 = 5.5;
/// A valley this shallow is none, so it need not be checked for a bend.
const NEGLIGIBLE: f64 = 2.0;
/// Rows are bent if so many of so many pairs of them have a hollow between them. In a convex group
/// nearly none has, and in half a ring most have.
const HOLLOW_PAIRS: usize = 4;
const PROBED_PAIRS: usize = 48;
/// A hollow has no row within so many times the bottleneck of the pair's densest path.
const HOLLOW_RADIUS: f64 = 1.15;
/// Multiples of these, modulo 1, spread evenly over the unit square (Roberts' R2 sequence).
const EVEN_STEPS: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];

pub(crate) struct Landscape {
    /// The rows on their leading axes, which are few enough for a covariance.
    pub(super) leading: Columns,
    all: Option<AllAxes>,
    /// The nearest other rows of each row, as many for each.
    neighbors: Vec<usize>,
    /// The pairs of rows of which each is among the other's neighbours.
    mutual_links: Vec<[usize; 2]>,
    pub(super) paths: Paths,
    /// The rows in a ball whose radius is an edge of the tree.
    rows_in_ball: usize,
}

/// Two clusters that touch.
pub(super) struct Border<'a> {
    pub clusters: [&'a [usize]; 2],
    /// A row of each, where they touch.
    pub contact: [usize; 2],
    /// The leading axes, in units in which all clusters are round on average.
    pub whitened: &'a Columns,
    /// The centres of the other clusters, in those units.
    pub other_means: &'a [&'a [f64]],
}

impl Landscape {
    pub fn new(
        leading: Columns,
        all: Option<AllAxes>,
        neighbors: Vec<usize>,
        paths: Paths,
        rows_in_ball: usize,
    ) -> Result<Self> {
        let n_rows = leading.n_rows;
        let is_whole = paths.radii.len() == n_rows
            && all.as_ref().is_none_or(|all| all.n_rows == n_rows)
            && neighbors.len().is_multiple_of(n_rows)
            && neighbors.iter().all(|&row| row < n_rows);
        ensure!(is_whole, "the axes, the neighbours and the tree must be those of the same rows");
        let mut landscape =
            Self { leading, all, neighbors, mutual_links: Vec::new(), paths, rows_in_ball };
        let is_mutual = |&[row, other]: &[usize; 2]| {
            row < other && landscape.neighbors_of(other).contains(&row)
        };
        let mut mutual_links = Vec::new();
        landscape
            .links()
            .filter(is_mutual)
            .try_for_each(|link| memory::push(&mut mutual_links, link))?;
        landscape.mutual_links = mutual_links;
        Ok(landscape)
    }

    fn neighbors_of(&self, row: usize) -> &[usize] {
        let count = self.neighbors.len() / self.leading.n_rows;
        &self.neighbors[row * count..][..count]
    }

    fn links(&self) -> impl Iterator<Item = [usize; 2]> {
        (0..self.leading.n_rows)
            .flat_map(|row| self.neighbors_of(row).iter().map(move |&other| [row, other]))
    }

    /// `labels`, with a new number for each further part into which a cluster falls. Rows hang
    /// together if each is among the other's neighbours, so a stray row in a gap bridges nothing.
    /// A part of fewer than `least_size` rows keeps its label.
    pub fn parts(&self, labels: &[usize], least_size: usize) -> Result<Vec<usize>> {
        let mut next = self.leading.count_clusters(labels)?;
        let mut sets = DisjointSets::new(labels.len())?;
        for &[row, other] in
            self.mutual_links.iter().filter(|link| labels[link[0]] == labels[link[1]])
        {
            sets.merge(row, other);
        }
        let mut roots = memory::collect(
            (0..labels.len()).filter(|&row| labels[row] != IGNORED && sets.root(row) == row),
        )?;
        roots.sort_unstable_by_key(|&root| (Reverse(sets.size(root)), root));
        let (mut parts, mut is_taken) =
            (memory::collect(labels.iter().copied())?, memory::zeroed::<bool>(next)?);
        for root in roots.into_iter().take_while(|&root| sets.size(root) >= least_size) {
            if std::mem::replace(&mut is_taken[labels[root]], true) {
                (parts[root], next) = (next, next + 1);
            }
        }
        (0..labels.len()).for_each(|row| parts[row] = parts[sets.root(row)]);
        Ok(parts)
    }

    /// A contact for each link between two clusters, in the neighbour graph or in the tree.
    pub(super) fn contacts(&self, labels: &[usize]) -> Result<Vec<Contact>> {
        let mut contacts = Vec::new();
        for rows in self.links().chain(self.paths.edges.iter().copied()) {
            if labels[rows[0]] != labels[rows[1]] {
                memory::push(
                    &mut contacts,
                    Contact { rows, radius: self.radius_at(rows), n_links: 1 },
                )?;
            }
        }
        Ok(contacts)
    }

    /// The mutual reachability of two rows.
    fn radius_at(&self, rows: [usize; 2]) -> f64 {
        let columns = (0..self.leading.n_columns).map(|column| self.leading.column(column));
        let square: f64 = columns.map(|column| (column[rows[0]] - column[rows[1]]).powi(2)).sum();
        square.sqrt().max(self.paths.radii[rows[0]]).max(self.paths.radii[rows[1]])
    }

    /// By how many standard errors the density between two clusters dips below that of both.
    pub(super) fn depth(&self, border: &Border, exec: &Exec) -> Result<f64> {
        let on_path = self.depth_on_path(border, exec)?;
        let path_counts = on_path < NEGLIGIBLE || self.is_bent(border.clusters, exec)?;
        let mut deepest = if path_counts { on_path } else { 0.0 };
        let mut is_certain = |depth: f64, groups: [&[usize]; 2]| -> Result<bool> {
            if depth > deepest && (depth < NEGLIGIBLE || !self.is_bent(groups, exec)?) {
                deepest = depth;
            }
            Ok(deepest >= CERTAIN)
        };
        let [first, second] = border.clusters;
        let mut size = PATCH_RATIO * first.len().min(second.len()).max(SMALLEST_PATCH);
        let (mut patches, mut others) = (
            [memory::collect(first.iter().copied())?, memory::collect(second.iter().copied())?],
            border.other_means,
        );
        for scale in 0.. {
            for (patch, row) in
                patches.iter_mut().zip(border.contact).filter(|(patch, _)| patch.len() > size)
            {
                let squares =
                    self.leading.take(patch)?.squared_distances(&self.leading.row(row), exec)?;
                *patch = nearest(patch, squares, size)?;
            }
            let groups = [&patches[0][..], &patches[1][..]];
            if is_certain(Tube::new(border.whitened, groups, exec)?.depth(others, exec)?, groups)? {
                break;
            }
            if let Some(all) = self.all.as_ref().filter(|_| scale == 0)
                && is_certain(self.depth_on_all_axes(all, border, exec)?, groups)?
            {
                break;
            }
            let largest = groups[0].len().max(groups[1].len());
            let sizes =
                std::iter::successors(Some(SMALLEST_PATCH), |size| Some(PATCH_RATIO * size));
            let Some(next) = sizes.take_while(|size| 3 * size <= 2 * largest).last() else { break };
            // The centres of whole clusters say little about what lies beside a patch.
            (size, others) = (next, &[]);
        }
        Ok(deepest)
    }

    /// Compares a ball at the bottleneck between the two densest rows with equal balls around those.
    fn depth_on_path(&self, border: &Border, exec: &Exec) -> Result<f64> {
        let (clusters, radii) = (border.clusters, &self.paths.radii);
        let peaks = clusters.map(|rows| {
            rows.iter()
                .fold(rows[0], |best, &row| if radii[row] < radii[best] { row } else { best })
        });
        // Labels that cut across two groups touch in a denser place than the path between their peaks.
        let radius = self.paths.bottleneck(peaks).min(self.radius_at(border.contact));
        let mut fewest = usize::MAX;
        for (rows, peak) in clusters.into_iter().zip(peaks) {
            let squares =
                self.leading.take(rows)?.squared_distances(&self.leading.row(peak), exec)?;
            fewest =
                fewest.min(squares.iter().filter(|&&square| square <= radius * radius).count());
        }
        Ok(poisson_depth(fewest as f64, self.rows_in_ball as f64))
    }

    /// A large, diffuse cluster would hide a small one, so its near side alone is tried too.
    fn depth_on_all_axes(&self, all: &AllAxes, border: &Border, exec: &Exec) -> Result<f64> {
        let depth = |groups: [&[usize]; 2]| {
            // Only the groups' neighbours can lie in the tube, so no other row is read.
            let mut rows = memory::collect(groups[0].iter().chain(groups[1]).copied())?;
            let mut taken = memory::zeroed::<bool>(all.n_rows)?;
            rows.iter().for_each(|&row| taken[row] = true);
            for &other in groups.into_iter().flatten().flat_map(|&row| self.neighbors_of(row)) {
                if !std::mem::replace(&mut taken[other], true) {
                    memory::push(&mut rows, other)?;
                }
            }
            all.depth(&rows, [groups[0].len(), groups[1].len()], exec)
        };
        let [first, second] = border.clusters;
        let (small, large) =
            if first.len() < second.len() { (first, second) } else { (second, first) };
        let (whole, size) = (depth([small, large])?, small.len().max(SMALLEST_PATCH * 3 / 2));
        if large.len() < 2 * size {
            return Ok(whole);
        }
        let center = all.mean(small, exec);
        let near = nearest(large, all.offsets(large, &center, &center, exec)?.0, size)?;
        Ok(whole.max(depth([small, &near])?))
    }

    /// Whether straight lines between the rows cross hollows that their densest paths go around.
    fn is_bent(&self, groups: [&[usize]; 2], exec: &Exec) -> Result<bool> {
        let table =
            self.leading.take(&memory::collect(groups[0].iter().chain(groups[1]).copied())?)?;
        let mut n_hollow = 0;
        for probe in 1..=PROBED_PAIRS {
            // Half of the pairs lie across the border, and a quarter in each group.
            let sides = [[0, 0], [1, 1], [0, 1], [0, 1]][probe % 4];
            let pair = [0, 1].map(|end| {
                let group = groups[sides[end]];
                group[((probe as f64 * EVEN_STEPS[end]).fract() * group.len() as f64) as usize]
            });
            let [first, second] = pair.map(|row| self.leading.row(row));
            let middle: Vec<_> = first.iter().zip(second).map(|(a, b)| (a + b) / 2.0).collect();
            let radius = HOLLOW_RADIUS * self.paths.bottleneck(pair);
            n_hollow += usize::from(!table.has_row_within(&middle, radius, exec));
            if n_hollow == HOLLOW_PAIRS {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The `count` of more `rows` that have the least `squares`.
fn nearest(rows: &[usize], squares: Vec<f64>, count: usize) -> Result<Vec<usize>> {
    let mut found =
        memory::collect(squares.into_iter().map(f64::to_bits).zip(rows.iter().copied()))?;
    memory::collect(found.select_nth_unstable(count).0.iter().map(|&(_, row)| row))
}
