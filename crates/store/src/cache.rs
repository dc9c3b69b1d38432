//! Region results on disk.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ecotone_engine::{Archive, Cache, Error, Result};
use xxhash_rust::xxh3::xxh3_64;

use crate::files::{PARTIAL, Pending};
use crate::packing::{pack, unpack};

/// Only files that end in this, and what a killed run leaves of them, are ever removed.
const EXTENSION: &str = "ecotone-region";
const USUAL_LIMIT: u64 = 1 << 30;

/// A folder of region results, which any number of programs may share at once.
#[derive(Debug)]
pub struct CacheFolder {
    path: PathBuf,
    limit: u64,
}

impl CacheFolder {
    /// A folder, made when first written to, that keeps the most recently used 1 GB.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), limit: USUAL_LIMIT }
    }

    /// Keeps this many bytes instead.
    #[must_use]
    pub fn with_limit(self, bytes: u64) -> Self {
        Self { limit: bytes, ..self }
    }

    /// An entry's file, and the stamp of its checksum, which ties its bytes to its name.
    fn entry(&self, key: u128) -> (PathBuf, u64) {
        (self.path.join(format!("{key:032x}.{EXTENSION}")), xxh3_64(&key.to_le_bytes()))
    }

    fn store(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.path)?;
        Pending::shared(path, bytes).and_then(|file| file.close().finish()).map_err(io::Error::other)?;

        let describe = |path: PathBuf| {
            let name = path.file_name()?.to_str()?;
            let is_own = name.ends_with(EXTENSION) || (name.contains(EXTENSION) && name.ends_with(PARTIAL));
            let file = path.metadata().ok().filter(|_| is_own)?;
            Some((file.modified().ok()?, file.len(), path))
        };
        let mut entries: Vec<_> =
            fs::read_dir(&self.path)?.filter_map(|entry| describe(entry.ok()?.path())).collect();
        entries.sort();
        let mut kept = 0;
        for (_, size, path) in entries.into_iter().rev() {
            kept += size;
            if kept > self.limit {
                // Another program may have removed it first.
                fs::remove_file(path).ok();
            }
        }
        Ok(())
    }
}

impl Archive for CacheFolder {
    fn read(&self, key: u128) -> Result<Option<Vec<u8>>> {
        let (path, stamp) = self.entry(key);
        if !path.exists() {
            return Ok(None);
        }
        let bytes = fs::read(&path).map_err(|error| Error::file(&path, error))?;
        // Its time says when it was last used. A folder that is read-only still serves.
        File::options().write(true).open(&path).and_then(|file| file.set_modified(SystemTime::now())).ok();
        unpack(&bytes, stamp).map(Some).ok_or_else(|| Error::file(&path, "this cache entry is damaged"))
    }

    fn has(&self, key: u128) -> bool {
        self.entry(key).0.exists()
    }

    fn write(&self, key: u128, bytes: &[u8]) -> Result<()> {
        let (path, stamp) = self.entry(key);
        let packed = pack(bytes, stamp).filter(|packed| packed.len() as u64 <= self.limit);
        packed
            .map_or(Ok(()), |packed| self.store(&path, &packed))
            .map_err(|error| Error::file(&self.path, format!("cannot write to the cache: {error}")))
    }
}

/// A cache that also keeps results where the command does: in the folder that `ECOTONE_CACHE` names, or else in the
/// user's own cache folder. If that variable is empty, nowhere.
pub fn with_usual_folder(cache: Cache) -> Cache {
    let folder = match std::env::var_os("ECOTONE_CACHE") {
        Some(folder) if folder.is_empty() => None,
        Some(folder) => Some(folder.into()),
        None => dirs::cache_dir().map(|folder| folder.join("ecotone")),
    };
    folder.into_iter().map(CacheFolder::new).fold(cache, Cache::with_archive)
}
