//! Where a pipeline's files come from.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

/// For an image or a model. The largest image that can be read takes half of this as plain floats.
const MAX_ASSET_BYTES: u64 = 1 << 31;

/// A source of the pipeline, its biome files and its images.
pub trait Files {
    /// A file's bytes. One of over `most` will be refused, so the rest of it need not be read.
    fn read(&self, path: &Path, most: u64) -> io::Result<Vec<u8>>;
}

fn too_large(most: u64) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over the limit of {} MiB", most >> 20))
}

pub(crate) fn read(files: &dyn Files, path: &Path, most: u64) -> io::Result<Vec<u8>> {
    Some(files.read(path, most)?).filter(|bytes| bytes.len() as u64 <= most).ok_or_else(|| too_large(most))
}

/// The bytes of an image or a model.
pub fn read_asset(files: &dyn Files, path: &Path) -> ecotone_core::Result<Vec<u8>> {
    read(files, path, MAX_ASSET_BYTES)
        .map_err(|error| ecotone_core::Error::new(format!("cannot read {}: {error}", path.display())))
}

/// The file system.
#[derive(Clone, Copy, Debug)]
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path, most: u64) -> io::Result<Vec<u8>> {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        match file.metadata()?.len() {
            size if size > most => return Err(too_large(most)),
            size => bytes.try_reserve_exact(size as usize)?,
        }
        // A pipe has no size.
        file.take(most.saturating_add(1)).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Paths and their contents, such as a game embeds with `include_bytes!`.
#[derive(Clone, Copy, Debug)]
pub struct Embedded<'a>(pub &'a [(&'a str, &'a [u8])]);

impl Files for Embedded<'_> {
    fn read(&self, path: &Path, _: u64) -> io::Result<Vec<u8>> {
        let found = self.0.iter().find(|(name, _)| plain(Path::new(name)) == plain(path));
        found
            .map(|(_, bytes)| bytes.to_vec())
            .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "no such embedded file"))
    }
}

/// Other files, with some of them as an editor or a change would have them.
#[derive(Clone)]
pub struct Overlaid<'a> {
    under: &'a dyn Files,
    over: BTreeMap<PathBuf, Vec<u8>>,
}

impl<'a> Overlaid<'a> {
    /// The same files as `under`.
    pub fn new(under: &'a dyn Files) -> Self {
        Self { under, over: BTreeMap::new() }
    }

    /// Gives a file these bytes.
    #[must_use]
    pub fn with(mut self, path: &Path, bytes: Vec<u8>) -> Self {
        self.over.insert(path_identity(path), bytes);
        self
    }
}

impl Files for Overlaid<'_> {
    fn read(&self, path: &Path, most: u64) -> io::Result<Vec<u8>> {
        self.over
            .get(&path_identity(path))
            .map_or_else(|| self.under.read(path, most), |bytes| Ok(bytes.clone()))
    }
}

/// What tells whether two paths are of one file: the absolute path, without `.` and `..`.
pub fn path_identity(path: &Path) -> PathBuf {
    plain(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
}

/// A path without `.` and `..`.
pub fn plain(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part != Component::ParentDir || plain.file_name().is_none() || !plain.pop() {
            plain.push(part);
        }
    }
    plain
}
