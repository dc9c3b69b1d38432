//! Runtime choice of vector instructions.

/// A set of vector instructions that this processor has.
///
/// Kernels are plain Rust, compiled once for each set. Rust never fuses or reorders float
/// operations, so each set gives the same bits.
#[derive(Clone, Copy, Debug)]
pub struct Simd(Level);

#[derive(Clone, Copy, Debug)]
enum Level {
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
}

impl Simd {
    /// What every processor of the build's target has.
    pub const BASELINE: Self = Self(Level::Baseline);

    /// Every set that this processor has, the widest last.
    pub fn available() -> Vec<Self> {
        Self::each().collect()
    }

    /// The widest set that this processor has.
    pub fn best() -> Self {
        Self::each().last().unwrap_or(Self::BASELINE)
    }

    fn each() -> impl Iterator<Item = Self> {
        let levels = [
            Some(Level::Baseline),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::try_new().map(Level::Avx2),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V4::try_new().map(Level::Avx512),
        ];
        levels.into_iter().flatten().map(Self)
    }

    /// `baseline`, `avx2` or `avx512`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Baseline => "baseline",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(_) => "avx512",
        }
    }

    /// Runs a kernel with these instructions. Mark it, and all that it calls, `#[inline(always)]`.
    #[inline(always)]
    pub fn run<T>(self, kernel: impl FnOnce() -> T) -> T {
        match self.0 {
            Level::Baseline => kernel(),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(set) => set.vectorize(kernel),
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(set) => set.vectorize(kernel),
        }
    }
}
