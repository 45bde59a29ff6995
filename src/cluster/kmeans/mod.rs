//! k-means: the checks of a fit, and the choice between plain runs and a search.

mod batched;
mod clusters;
mod dense;
mod effort;
mod exchange;
mod filtered;
mod form;
mod grouped;
mod hamerly;
mod line;
mod lloyd;
mod momentum;
mod options;
mod plain;
mod relocate;
mod rows;
mod runs;
mod screened;
mod search;
mod sparse;
mod sparse_search;
mod spectral;

#[cfg(feature = "python")]
pub(crate) use self::dense::squares_to_centers;
pub use self::effort::Effort;
use self::form::Form;
pub use self::lloyd::KMeansFit;
pub use self::options::{KMeans, KMeansInit};
#[cfg(feature = "python")]
pub(crate) use self::plain::draw_sample;
use self::search::search;
use self::sparse_search::sparse_search;
use crate::cluster::options::check_options;
use crate::cluster::prototypes::Prototypes;
use crate::source::rescaled;
use crate::weights::Weights;
use crate::{Error, Exec, Real, Result, Scale, Source, error::ensure};

impl<T: Real> KMeans<'_, T> {
    /// Clusters dense or sparse points under the Euclidean metric, its square, or cosine.
    ///
    /// Under cosine it is spherical k-means (Dhillon and Modha 2001, doi:10.1023/A:1007612920971):
    /// centres have length one, and the inertia sums cosine distances. Under correlation, it
    /// clusters the normalised rows.
    pub fn fit(&self, source: &dyn Source<T>, exec: &Exec) -> Result<KMeansFit<T>> {
        let fit = if let Some(points) = source.as_sparse() {
            self.fit_in(&points.squared("k-means")?, sparse_search, exec)?
        } else {
            let points = source.coordinates("k-means")?;
            points.check_euclidean("k-means")?;
            let spherical = points.formula.is_spherical();
            self.fit_in(&if spherical { points.view() } else { points.squared() }, search, exec)?
        };
        Ok(KMeansFit { comparison: Prototypes::of(source, &[])?, ..fit })
    }

    fn fit_in<P: Form<T>>(
        &self,
        points: &P,
        search: impl Fn(&KMeans<T>, &P, &Weights, &Exec) -> Result<KMeansFit<T>>,
        exec: &Exec,
    ) -> Result<KMeansFit<T>> {
        let count = points.n_objects();
        check_options(self.n_clusters, self.n_init, count)?;
        ensure!(self.max_iter >= 1, "max_iter must be at least 1");
        let tolerance = self.tolerance.unwrap_or(0.0);
        ensure!(tolerance >= 0.0, "tol must not be negative, got {tolerance}");
        let given = &Weights::new(self.weights, count)?;
        // A row with no direction has no say in the centres, and is at right angles to each.
        let directed = given.only(count, |row| points.may_be_center(row))?;
        let weights = directed.as_ref().unwrap_or(given);
        if (0..count).all(|row| weights.get(row) == 0.0) {
            return Err(Error::TooFewDistinct(self.n_clusters));
        }
        let is_plain =
            !self.init.is_seeded() || (self.tolerance.is_some() && self.effort != Effort::Best);
        let mut fit = self.sampled(points, weights, exec, |points, weights| match is_plain {
            true => self.plain_runs(points, weights, exec),
            false => search(self, points, weights, exec),
        })?;
        if directed.is_some() {
            fit.inertia +=
                (0..count).map(|row| 2.0 * (given.get(row) - weights.get(row))).sum::<f64>();
        }
        fit.inertia = points.unit().times(weights.unit).apply(fit.inertia);
        if points.coordinate_unit() != Scale(0) {
            fit.centers = rescaled(&fit.centers, points.coordinate_unit())?;
        }
        Ok(fit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Matrix, Metric, Points};

    fn fit(column: &[f64], options: KMeans<f64>) -> Result<KMeansFit<f64>> {
        let exec = Exec::default();
        options.fit(&Points::new(Matrix::new(column, 1)?, Metric::Euclidean, &exec)?, &exec)
    }

    #[test]
    fn an_empty_cluster_takes_the_farthest_row() {
        let init = KMeansInit::Centers(Matrix::new(&[0.0, 100.0], 1).unwrap());
        let found = fit(&[0.0, 1.0, 10.0, 11.0], KMeans { init, ..KMeans::new(2) }).unwrap();
        assert_eq!(found.centers, [0.5, 10.5]);
    }

    #[test]
    fn duplicates_cannot_fill_more_clusters() {
        let column = [0.1, 0.1, 0.1, 0.7, 0.7];
        let init = KMeansInit::Centers(Matrix::new(&[0.0, 1.0, 2.0], 1).unwrap());
        assert_eq!(fit(&column, KMeans::new(3)), Err(Error::TooFewDistinct(3)));
        assert_eq!(fit(&column, KMeans { init, ..KMeans::new(3) }), Err(Error::TooFewDistinct(3)));
    }
}
