//! A pipeline's files with unsaved values in place, and what each file was like when it was read.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ecotone::{Disk, Embedded, Error, Files, Result};
use ecotone_pipeline::tuning::{Address, Value};
use ecotone_store::rewrite;
use xxhash_rust::xxh3::xxh3_128;

/// Files up to this many bytes are watched by their contents, because a file's time can be too coarse to tell two saves apart.
const SMALL: u64 = 1 << 18;

/// A hash of each file's bytes.
pub(super) type Versions = BTreeMap<PathBuf, u128>;

/// A value that is not saved.
#[derive(Clone)]
pub(super) struct Change {
    pub(super) address: Address,
    pub(super) value: Value,
    /// What its control held before, if that is known.
    pub(super) was: Option<Value>,
    /// The version of the file that it was made to. It applies to no other.
    pub(super) version: u128,
}

#[derive(PartialEq)]
enum Stamp {
    Missing,
    Contents(u128),
    Large(u64, Option<SystemTime>),
}

impl Stamp {
    fn of(path: &Path) -> Self {
        match fs::metadata(path) {
            Ok(file) if file.len() > SMALL => Self::Large(file.len(), file.modified().ok()),
            _ => fs::read(path).map_or(Self::Missing, |bytes| Self::Contents(xxh3_128(&bytes))),
        }
    }
}

pub(super) struct OverlayFiles<'a> {
    changes: &'a [Change],
    is_built_in: bool,
    stamps: RefCell<BTreeMap<PathBuf, Stamp>>,
    /// Each file's version and bytes. It is read once, so that the world and its controls agree.
    read: RefCell<BTreeMap<PathBuf, (u128, Vec<u8>)>>,
}

impl<'a> OverlayFiles<'a> {
    pub(super) fn new(changes: &'a [Change], is_built_in: bool) -> Self {
        Self { changes, is_built_in, stamps: RefCell::default(), read: RefCell::default() }
    }

    pub(super) fn versions(&self) -> Versions {
        self.read.borrow().iter().map(|(path, (version, _))| (path.clone(), *version)).collect()
    }

    /// Whether a file that was asked for has changed, come or gone since it was read, or since the last call.
    pub(super) fn has_changed(&self) -> bool {
        let mut stamps = self.stamps.borrow_mut();
        let changed =
            stamps.iter_mut().map(|(path, stamp)| std::mem::replace(stamp, Stamp::of(path)) != *stamp);
        changed.filter(|changed| *changed).count() > 0
    }
}

impl Files for OverlayFiles<'_> {
    fn read(&self, path: &Path, most: u64) -> io::Result<Vec<u8>> {
        if let Some((_, bytes)) = self.read.borrow().get(path) {
            return Ok(bytes.clone());
        }
        if !self.is_built_in {
            self.stamps.borrow_mut().entry(path.to_owned()).or_insert_with(|| Stamp::of(path));
        }
        let bytes = if self.is_built_in {
            Embedded(ecotone_pipelines::FILES).read(path, most)?
        } else {
            Disk.read(path, most)?
        };
        let version = xxh3_128(&bytes);
        let own = self.changes.iter().filter(|it| (it.address.file(), it.version) == (path, version));
        let bytes = changed(bytes, own).map_err(io::Error::other)?;
        self.read.borrow_mut().insert(path.to_owned(), (version, bytes.clone()));
        Ok(bytes)
    }
}

fn changed<'a>(bytes: Vec<u8>, mut changes: impl Iterator<Item = &'a Change>) -> Result<Vec<u8>> {
    changes.try_fold(bytes, |bytes, change| Ok(change.address.rewrite_bytes(&bytes, &change.value)?))
}

/// Writes changes into their file, unless it is no longer the version that they were made to. Returns its new version.
pub(super) fn save(path: &Path, changes: &[&Change]) -> Result<u128> {
    let mut version = 0;
    rewrite(path, |bytes| {
        if changes.iter().any(|change| change.version != xxh3_128(bytes)) {
            return Err(Error::file(path, "it has changed on disk, so it was not saved"));
        }
        changed(bytes.to_vec(), changes.iter().copied()).inspect(|bytes| version = xxh3_128(bytes))
    })?;
    Ok(version)
}
