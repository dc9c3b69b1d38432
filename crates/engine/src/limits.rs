//! The sizes past which work is refused. `docs/limits.md` gives them to users.

/// Positions hold to a millimetre well beyond this many metres from the origin.
pub const MAX_DISTANCE: f64 = 1e9;
/// Heights are f32, which hold to a centimetre this many metres from 0.
pub const MAX_HEIGHT: f64 = 1e5;
/// The samples along the side of a chunk that has levels, unless the request says otherwise.
pub const DEEP_CHUNK_SAMPLES: usize = 128;

/// The most samples that are held in one piece: 1 GB of heights.
pub(crate) const MAX_SAMPLES: usize = 1 << 28;
/// The most samples in a request: 4 million km² at 1 m.
pub(crate) const MAX_SAMPLES_IN_PLAN: u64 = 1 << 42;
/// The most samples of a raster that may be needed beyond each side of an area.
pub(crate) const MAX_REACH: usize = 4096;
/// The most instances that a stage may expect to make at once.
pub(crate) const MAX_INSTANCES: f64 = 5e7;
/// The same of anything else, such as sites, each of which costs far more.
pub(crate) const MAX_OTHER_POINTS: f64 = 2e6;
/// The most regions that one chunk may read.
pub(crate) const MAX_REGIONS_IN_CHUNK: usize = 1024;
/// The same of tiles.
pub(crate) const MAX_TILES_IN_CHUNK: usize = 1 << 16;
