//! Sums with twice the digits of `f64` (Ogita, Rump and Oishi 2005, doi:10.1137/030601818).

/// A rounded sum, and what its roundings left over.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Double {
    pub rounded: f64,
    pub remainder: f64,
}

impl Double {
    #[inline(always)]
    pub fn exactly(value: f64) -> Self {
        Self { rounded: value, remainder: 0.0 }
    }

    #[inline(always)]
    pub fn product(first: f64, second: f64) -> Self {
        let rounded = first * second;
        Self { rounded, remainder: first.mul_add(second, -rounded) }
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        let rounded = self.rounded + other.rounded;
        let taken = rounded - self.rounded;
        let lost = (self.rounded - (rounded - taken)) + (other.rounded - taken);
        Self { rounded, remainder: self.remainder + (other.remainder + lost) }
    }

    #[inline(always)]
    pub fn minus(self, other: Self) -> Self {
        self.plus(other.times(-1.0))
    }

    #[inline(always)]
    pub fn multiplied(self, other: Self) -> Self {
        let Self { rounded, remainder } = Self::product(self.rounded, other.rounded);
        let mixed = self.remainder * other.value() + self.rounded * other.remainder;
        Self { rounded, remainder: remainder + mixed }
    }

    /// Exact, if `factor` is a power of two.
    #[inline(always)]
    pub fn times(self, factor: f64) -> Self {
        Self { rounded: self.rounded * factor, remainder: self.remainder * factor }
    }

    #[inline(always)]
    pub fn value(self) -> f64 {
        self.rounded + self.remainder
    }

    /// The same number, as `rounded` and a remainder. The two must differ by rounding only.
    #[inline(always)]
    pub fn around(self, rounded: f64) -> Self {
        Self { rounded, remainder: (self.rounded - rounded) + self.remainder }
    }
}
