//! Alternating k-medoids (Park and Jun 2009, doi:10.1016/j.eswa.2008.01.039).

use crate::cluster::options::Progress;
use crate::reduce::nearest::Assignment;
use crate::weights::Weights;
use crate::{Exec, Objects, Real, Result, Source};

/// Medoids, and every object with the nearest of them.
pub(super) struct Clusters<'a, T> {
    pub source: &'a dyn Source<T>,
    pub weights: &'a Weights,
    pub exec: &'a Exec<'a>,
    pub medoids: Vec<usize>,
    pub assignment: Assignment<T>,
    pub loss: f64,
}

impl<'a, T: Real> Clusters<'a, T> {
    pub fn new(
        source: &'a dyn Source<T>,
        weights: &'a Weights,
        medoids: Vec<usize>,
        exec: &'a Exec,
    ) -> Result<Self> {
        let assignment = Assignment::with_length(source.n_objects())?;
        let mut clusters =
            Self { source, weights, exec, medoids: Vec::new(), assignment, loss: 0.0 };
        clusters.assign_to(medoids)?;
        Ok(clusters)
    }

    pub fn assign_to(&mut self, medoids: Vec<usize>) -> Result<()> {
        let all = Objects::all(self.source.n_objects());
        self.assignment.update(self.source, Objects::List(&medoids), all, self.exec)?;
        // Without the triangle inequality two medoids can be 0 apart, and each must keep itself.
        for (cluster, &medoid) in medoids.iter().enumerate() {
            self.assignment.labels[medoid] = cluster;
        }
        (self.loss, self.medoids) = (self.weights.total(&self.assignment.distances), medoids);
        Ok(())
    }

    /// Re-centres and assigns until no medoid changes, `max_iter` is reached, or
    /// `enough(iterations, share of the loss that the last one saved)`.
    pub fn alternate(
        &mut self,
        max_iter: usize,
        mut recenter: impl FnMut(&Self) -> Result<Vec<usize>>,
        enough: impl Fn(usize, f64) -> bool,
    ) -> Result<Progress> {
        for n_iter in 1..=max_iter {
            let (medoids, before) = (recenter(self)?, self.loss);
            if medoids == self.medoids {
                return Ok(Progress { n_iter, converged: true });
            }
            self.assign_to(medoids)?;
            if enough(n_iter, 1.0 - self.loss / before) {
                return Ok(Progress { n_iter, converged: true });
            }
        }
        Ok(Progress { n_iter: max_iter, converged: false })
    }

    /// The exact medoid of each cluster as it stands.
    pub fn exact_medoids(&self) -> Result<Vec<usize>> {
        let (labels, n_clusters) = (&self.assignment.labels, self.medoids.len());
        crate::reduce::medoid::medoids(self.source, labels, n_clusters, self.weights, self.exec)
    }
}
