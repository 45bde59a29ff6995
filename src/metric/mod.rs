//! The metrics, one file each. A file has an `ABOUT`, and a `new` that makes its [`Formula`].
//!
//! [`Formula`]: formula::Formula

mod bits;
#[cfg(feature = "python")]
pub(crate) mod bytes;
pub(crate) mod dot;
pub(crate) mod formula;
pub(crate) mod kernel;
mod norm;
mod normalise;
pub(crate) mod power;
mod root;
pub(crate) mod table;
mod weighted;
pub(crate) mod words;

use formula::{About, Options, Shared};

use crate::{Error, Real, Result};

/// Declares each metric's module, gives it a variant of [`Metric`], and lists it by name.
macro_rules! register {
    ($($module:ident as $variant:ident $(($option:ident: $type:ty))?, $doc:literal;)+) => {
        $(pub(crate) mod $module;)+

        /// How two rows are compared. All are symmetric, never negative, and 0 from a row to itself.
        #[derive(Debug, Clone, Copy, PartialEq)]
        #[non_exhaustive]
        pub enum Metric {
            $(#[doc = $doc] $variant $(($type))?,)+
        }

        impl Metric {
            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$variant { .. } => $module::ABOUT.names[0],)+
                }
            }

            pub(crate) fn formula<T: Real>(self) -> Result<Shared<T>> {
                let (name, options) = match self {
                    $(Self::$variant $(($option))? => {
                        ($module::ABOUT.names[0], vec![$((stringify!($option).into(), vec![$option]))?])
                    })+
                };
                by_name(name, &Options(options))
            }
        }

        #[cfg(feature = "python")]
        pub(crate) const ALL: &[About] = &[$($module::ABOUT),+];

        pub(crate) fn by_name<T: Real>(name: &str, options: &Options) -> Result<Shared<T>> {
            let is_named = |about: About| about.names.contains(&name);
            $(if is_named($module::ABOUT) {
                return $module::new(options);
            })+
            Err(Error::Invalid(format!("unknown metric {name:?}")))
        }
    };
}

register! {
    euclidean as Euclidean, "The straight-line distance, which is the default.";
    sqeuclidean as SquaredEuclidean, "Its square. Silhouettes and medoids then take linear time.";
    manhattan as Manhattan, "The sum of absolute differences.";
    chebyshev as Chebyshev, "The largest absolute difference.";
    minkowski as Minkowski(p: f64), "The `p`-norm of the difference, for `p` of 0.1 or more.";
    cosine as Cosine, "One minus the cosine of the angle between the rows.";
    correlation as Correlation, "One minus Pearson's r.";
    sqcorrelation as SquaredCorrelation, "One minus the square of Pearson's r.";
    hamming as Hamming, "The share of columns that differ.";
    jaccard as Jaccard, "The share of the columns that either row has which only one has; 0 is absent.";
    dice as Dice, "The share of both rows' values that the other row lacks; 0 is absent.";
    braycurtis as BrayCurtis, "The sum of absolute differences over the sum of absolute sums.";
    canberra as Canberra, "The sum of absolute differences, each over the size of its two values.";
    haversine as Haversine, "The angle between places, given as latitude and longitude in radians.";
    gower as Gower, "The mean, over the columns that both rows have, of the absolute difference \
        capped at 1. Divide numbers by their column's range, give categories whole numbers, and \
        mark what is missing with NaN. Rows with no column in common are 1 apart.";
    pattern as Pattern(w: f64), "The distance of interval patterns, with the weight `w` from 0 to \
        1 on their supports. A row is a positive support, then the low and the high end of each \
        attribute, or NaN for both.";
}

#[expect(clippy::derivable_impls, reason = "the variants come from a macro")]
impl Default for Metric {
    fn default() -> Self {
        Self::Euclidean
    }
}
