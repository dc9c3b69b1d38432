//! All that is needed to load a world, in a form that can be handed to another thread.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ecotone_engine::Result;
use ecotone_pipeline::{Disk, Files, Overlaid, plain_path};

use crate::{Loader, World};

/// What errors call a recipe's edits.
const EDITS: &str = "saved edits";

/// A pipeline, with what a game puts in place of its own choices.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Recipe {
    /// The pipeline's file.
    pub path: PathBuf,
    /// In place of the pipeline's seed.
    pub seed: Option<String>,
    /// Paths and values, as [`Loader::set`] takes them.
    pub values: Vec<(String, String)>,
    /// What [`Level::saved_edits`](crate::Level::saved_edits) gave.
    pub edits: Option<String>,
    /// The files, for a packed game. With these, the file system is never read.
    pub files: Option<Bundle>,
}

/// Files in memory. Clones share their bytes.
#[derive(Clone, Default, PartialEq)]
pub struct Bundle(BTreeMap<PathBuf, Option<Arc<[u8]>>>);

impl Bundle {
    /// Gives a file its bytes, or with `None`, says that there is no such file.
    pub fn insert(&mut self, path: impl AsRef<Path>, bytes: Option<Vec<u8>>) {
        self.0.insert(plain_path(path.as_ref()), bytes.map(Arc::from));
    }

    /// The files that it has, or knows to be absent.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }
}

impl std::fmt::Debug for Bundle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.paths()).finish()
    }
}

/// A bundle that notes what it is asked for and has never heard of.
struct Asked<'a> {
    bundle: &'a Bundle,
    unknown: RefCell<BTreeSet<PathBuf>>,
}

impl Files for Asked<'_> {
    fn read(&self, path: &Path, _: u64) -> io::Result<Vec<u8>> {
        let path = plain_path(path);
        let found = self.bundle.0.get(&path);
        self.unknown.borrow_mut().extend(found.is_none().then_some(path));
        let bytes = found.and_then(|bytes| bytes.as_deref()).map(<[u8]>::to_vec);
        bytes.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "the game has no such file"))
    }
}

impl Recipe {
    /// A pipeline in the file system, as it is.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// The same, with its files in memory.
    #[must_use]
    pub fn with_files(self, files: Bundle) -> Self {
        Self { files: Some(files), ..self }
    }

    /// Loads its world, on the calling thread.
    pub fn load(&self) -> Result<World> {
        match &self.files {
            Some(bundle) => self.load_from(&Asked { bundle, unknown: RefCell::default() }, Loader::new()),
            None => self.load_from(&Disk, Loader::new()),
        }
    }

    /// The files that it names and its bundle lacks. Those may name more, so add them and ask again, until there are none.
    pub fn missing(&self) -> Vec<PathBuf> {
        let Some(bundle) = &self.files else { return Vec::new() };
        let asked = Asked { bundle, unknown: RefCell::default() };
        // Any other fault is reported by the real load.
        self.load_from(&asked, Loader::new().without_start()).ok();
        asked.unknown.into_inner().into_iter().collect()
    }

    fn load_from(&self, files: &dyn Files, loader: Loader<'_>) -> Result<World> {
        let files =
            Overlaid::new(files).with(Path::new(EDITS), self.edits.clone().unwrap_or_default().into_bytes());
        let mut loader =
            self.values.iter().fold(loader.files(&files), |loader, (path, value)| loader.set(path, value));
        if let Some(seed) = &self.seed {
            loader = loader.seed(seed);
        }
        if self.edits.is_some() {
            loader = loader.edits(EDITS);
        }
        loader.load(&self.path)
    }
}
