//! Where an export's files wait until all are written.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use ecotone_engine::{Error, Result};
use ecotone_store::make_folder;
use tempfile::TempDir;

const PREFIX: &str = ".ecotone-partial-";
/// A file that is locked for as long as its export runs.
const ALIVE: &str = "alive";

/// A hidden folder inside the export's, so on the same device. It goes when this is dropped.
#[derive(Debug)]
pub(crate) struct Staging {
    // They are dropped in this order.
    _alive: File,
    folder: TempDir,
    _made: MadeFolders,
}

/// The folders that were made for an export, the innermost first. Those that it leaves empty go again.
#[derive(Debug)]
struct MadeFolders(Vec<PathBuf>);

impl Drop for MadeFolders {
    fn drop(&mut self) {
        self.0.iter().for_each(|folder| _ = fs::remove_dir(folder));
    }
}

impl Staging {
    pub(crate) fn new(out: &Path) -> Result<Self> {
        let made =
            MadeFolders(out.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned).collect());
        make_folder(out)?;
        clear_abandoned(out);
        let start = || -> io::Result<(TempDir, File)> {
            let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(out)?;
            // It takes its name once it is locked, so that it never looks abandoned.
            let unlocked = folder.path().join("starting");
            let alive = File::create(&unlocked)?;
            alive.lock().ok();
            fs::rename(unlocked, folder.path().join(ALIVE))?;
            Ok((folder, alive))
        };
        let (folder, alive) = start().map_err(|error| Error::file(out, error))?;
        Ok(Self { _alive: alive, folder, _made: made })
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// A place for a file.
    pub(crate) fn path(&self, kind: &str, number: usize) -> PathBuf {
        self.folder.path().join(format!("{kind}-{number}"))
    }
}

/// Removes what killed exports left.
fn clear_abandoned(out: &Path) {
    for entry in fs::read_dir(out).into_iter().flatten().flatten() {
        // Only a file that is open for writing is sure to take a lock.
        let open = || File::options().write(true).open(entry.path().join(ALIVE));
        let is_abandoned = || open().is_ok_and(|alive| alive.try_lock().is_ok());
        if entry.file_name().to_string_lossy().starts_with(PREFIX) && is_abandoned() {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}
