//! One neighbour.

/// An object at a distance. Neighbours are ordered by distance, and then by object.
///
/// The bits of floats that are not negative rise with their values, so one integer holds both.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Neighbor(pub(super) u128);

impl Neighbor {
    /// The object of a limit, which comes after all real objects at its distance.
    pub const NONE: usize = u32::MAX as usize;

    #[inline(always)]
    pub fn new(distance: f64, object: usize) -> Self {
        Self(u128::from(distance.abs().to_bits()) << 64 | object as u128)
    }

    #[inline(always)]
    pub fn distance(self) -> f64 {
        f64::from_bits((self.0 >> 64) as u64)
    }

    #[inline(always)]
    pub fn object(self) -> usize {
        self.0 as usize
    }
}
