//! Dense rows in the forms that the runs of k-means share, and the choice between those forms.

use super::batched::BatchedSeeding;
use super::dense::{Assigner, DenseCenters, prepared, squares_to_centers};
use super::filtered::{Filtered, filtering_pays};
use super::form::{Form, Rows, Seeds, Start};
use super::hamerly::Hamerly;
use super::lloyd::{KMeansFit, Lloyd, Stop};
use super::screened::{CodedRows, Screened};
use crate::cluster::options::Random;
use crate::cluster::seeding::{Field, Seeding};
use crate::metric::kernel::Packed;
use crate::reduce::centroids::Centroids;
use crate::reduce::fitted::FittedCenters;
use crate::reduce::neighbors::Tree;
use crate::reduce::screen::{iterating_pays, pair_cost};
use crate::source::PointPanel;
use crate::weights::Weights;
use crate::{Exec, Objects, Points, Real, Result, Scale, Source, memory};

/// Seeding goes in batches from so many features, and values in all centres, where it is faster.
/// The two ways choose different centres, so the choice must not depend on the machine.
const BATCHED_FEATURES: usize = 32;
const BATCHED_VALUES: usize = 2048;

impl<T: Real> Form<T> for Points<'_, T> {
    fn n_features(&self) -> usize {
        self.n_features
    }

    fn coordinate_unit(&self) -> Scale {
        self.coordinate_unit
    }

    fn sample(&self, rows: &[usize]) -> Result<Self> {
        Ok(Points::derived(self.gather(rows)?.into(), self.n_features, self.formula.clone()))
    }

    fn variance(&self, weights: &Weights, exec: &Exec) -> Result<f64> {
        let labels = memory::zeroed(self.n_objects())?;
        let whole = Centroids::new(self, &labels, 1, weights, exec)?;
        Ok(whole.scatter(self, &labels, weights, |square| square, exec)?[0] / whole.masses[0])
    }

    fn label(&self, centers: &[T], exec: &Exec) -> Result<(Vec<usize>, Vec<f64>)> {
        let centers = &prepared(self, centers, exec)?;
        let rows = Points::derived(centers.into(), self.n_features, self.formula.clone());
        let labels =
            FittedCenters::new(rows, exec)?.nearest(self, Objects::all(self.n_objects()), exec)?;
        let squares = squares_to_centers(self, centers, &labels, exec)?;
        Ok((labels, squares))
    }

    fn for_runs<'a>(
        &'a self,
        weights: &'a Weights,
        n_clusters: usize,
        seeded: bool,
        exec: &'a Exec,
    ) -> Result<impl Rows<T>> {
        DenseRows::new(self, weights, n_clusters, seeded, exec)
    }
}

pub(super) struct DenseRows<'a, T: Real> {
    points: &'a Points<'a, T>,
    weights: &'a Weights,
    n_clusters: usize,
    exec: &'a Exec<'a>,
    /// Whether seeding, and whether assignment, reads codes rather than packed floats.
    batched: bool,
    screened: bool,
    coded: Option<CodedRows<'a, T>>,
    panel: Option<PointPanel<'a, T, Packed<T>>>,
    /// If assignment goes through a tree.
    tree: Option<Tree<T>>,
}

impl<'a, T: Real> DenseRows<'a, T> {
    pub fn new(
        points: &'a Points<T>,
        weights: &'a Weights,
        n_clusters: usize,
        seeded: bool,
        exec: &'a Exec,
    ) -> Result<Self> {
        let screened = iterating_pays(points, n_clusters, exec);
        let large = points.n_features >= BATCHED_FEATURES
            && n_clusters * points.n_features >= BATCHED_VALUES;
        let batched = seeded && large && pair_cost(points, exec).is_some();
        let coded = (screened || batched).then(|| CodedRows::new(points, exec)).transpose()?;
        let all = Objects::all(points.n_objects());
        let tree = (!screened && filtering_pays(all.len(), points.n_features, n_clusters))
            .then(|| Tree::new(points, 0..all.len(), points.n_features, exec))
            .transpose()?;
        let needs_panel = (seeded && !batched) || (!screened && tree.is_none());
        let packed = needs_panel.then(|| points.pack(all, exec)).transpose()?;
        let panel = packed.map(|packed| PointPanel { rows: points, packed });
        Ok(Self { points, weights, n_clusters, exec, batched, screened, coded, panel, tree })
    }

    pub fn has_tree(&self) -> bool {
        self.tree.is_some()
    }
}

impl<T: Real> Rows<T> for DenseRows<'_, T> {
    fn seeds(&self, uniform: bool, random: &mut Random) -> Result<Seeds> {
        let Self { points, weights, n_clusters, exec, .. } = *self;
        match (&self.coded, &self.panel) {
            (Some(coded), _) if self.batched => {
                BatchedSeeding::new(coded, weights, n_clusters, exec)?
                    .take_random(if uniform { n_clusters } else { 1 }, random)?
                    .complete(random)
            }
            (_, Some(panel)) => {
                let field = Field::new(points, panel, weights, exec)?;
                let seeding = Seeding::new(&field, n_clusters)?;
                let seeding = if uniform { seeding.take_random(random)? } else { seeding };
                Ok(Seeds { rows: seeding.complete(random)?, labels: None })
            }
            _ => unreachable!("rows are packed unless seeding is batched"),
        }
    }

    fn lloyd(&self, start: Start<T>, stop: Stop) -> Result<KMeansFit<T>> {
        let Self { points, weights, n_clusters, exec, .. } = *self;
        let at_seeds = |Seeds { rows, labels }| Ok((points.gather(&rows)?, labels));
        let (values, labels) = match start {
            Start::Seeds(seeds) => at_seeds(seeds),
            Start::Labels(labels) => at_seeds(Seeds::for_labels(labels, n_clusters, weights)?),
            Start::Given(values) => points.import(values).map(|values| (values, None)),
        }?;
        let assigner = match (&self.coded, &self.panel) {
            _ if let Some(tree) = &self.tree => Assigner::Tree(Filtered::new(tree)?),
            (Some(coded), _) if self.screened => {
                Assigner::Screen(Screened::new(coded, n_clusters, exec)?)
            }
            (_, Some(panel)) => Assigner::Tiles(Hamerly::new(points, &panel.packed, n_clusters)?),
            _ => unreachable!("rows are packed unless assignment goes another way"),
        };
        let centers = DenseCenters::new(points, weights, assigner, values, exec)?;
        Lloyd::new(centers, labels, (points.n_objects(), n_clusters), weights)?.run(stop)
    }
}
