//! The folder that an export fills.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ecotone_engine::{Error, Result};
use ecotone_store::{Pending, Whole, flush, flush_folder, make_folder};
use rayon::prelude::*;
use tempfile::SpooledTempFile;

use crate::ledger::{self, Ledger, signature};
use crate::note;
use crate::staging::Staging;

/// The numbers of an export, for scripts: an engine's, and npy's.
pub(crate) const INDEX: &str = "ecotone.json";
pub(crate) const ABOUT: &str = "about.export.json";
/// The files that say an export is whole.
const MARKS: [&str; 3] = [INDEX, ABOUT, note::FILE];
/// The error for a scene that one GLB file cannot hold.
pub(crate) const GLB_TOO_LARGE: &str = "a GLB file holds at most 4 GB; use --area, --heights or --step";
/// The most bytes that a spool keeps in memory.
const SPOOL_BYTES: usize = 4 << 20;

/// A folder holds one export. The next is written aside, and takes the place of all of it at once, or of none.
#[derive(Debug)]
pub(crate) struct OutputFolder {
    folder: PathBuf,
    /// By their names in lower case, as some file systems see them.
    names: Mutex<BTreeMap<String, String>>,
    written: Mutex<Vec<Whole>>,
    staging: Staging,
}

/// What [`OutputFolder::start`] gives.
pub(crate) struct GrowingFile {
    path: PathBuf,
    partial: PathBuf,
}

impl GrowingFile {
    pub(crate) fn append(&self, bytes: &[u8]) -> Result<()> {
        let opened = File::options().append(true).open(&self.partial);
        opened.and_then(|mut file| file.write_all(bytes)).map_err(|error| Error::file(&self.path, error))
    }
}

/// A file's name within the folder, and where it waits outside it.
struct Move<'a> {
    name: &'a str,
    aside: PathBuf,
}

impl OutputFolder {
    pub(crate) fn new(folder: &Path) -> Result<Self> {
        let (names, written) = Default::default();
        Ok(Self { folder: folder.to_owned(), names, written, staging: Staging::new(folder)? })
    }

    /// Starts a file, given its path from the folder. Hand it to [`OutputFolder::keep`] when it is written.
    pub(crate) fn create(&self, name: &str) -> Result<Pending> {
        let path = self.folder.join(name);
        if path.symlink_metadata().is_ok() && !ledger::exists(&self.folder) {
            return Err(in_the_way(&path));
        }
        let mut names = self.names.lock().unwrap_or_else(PoisonError::into_inner);
        if names.insert(name.to_lowercase(), name.to_owned()).is_some() {
            return Err(Error::file(
                &path,
                "two parts of the export would have this name; rename the output",
            ));
        }
        Pending::at(&path, self.staging.path("new", names.len()))
    }

    /// Starts a file that is open only while it is added to, since there may be thousands such at once.
    pub(crate) fn start(&self, name: &str) -> Result<GrowingFile> {
        let file = self.create(name)?.close();
        let growing = GrowingFile { path: file.path().to_owned(), partial: file.partial().to_owned() };
        self.written.lock().unwrap_or_else(PoisonError::into_inner).push(file);
        Ok(growing)
    }

    /// A file for work in progress, on the folder's own device. It is gone once it is closed.
    pub(crate) fn scratch(&self) -> Result<File> {
        tempfile::tempfile_in(self.staging.folder()).map_err(|error| self.error(error))
    }

    /// The same, but it stays in memory while it is small.
    pub(crate) fn spool(&self) -> SpooledTempFile {
        tempfile::spooled_tempfile_in(SPOOL_BYTES, self.staging.folder())
    }

    pub(crate) fn path(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn error(&self, error: impl std::fmt::Display) -> Error {
        Error::file(&self.folder, error)
    }

    pub(crate) fn keep(&self, file: Pending) {
        self.written.lock().unwrap_or_else(PoisonError::into_inner).push(file.close());
    }

    pub(crate) fn write_with(
        &self,
        name: &str,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<()> {
        let mut file = self.create(name)?;
        file.write(write).map(|()| self.keep(file))
    }

    pub(crate) fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.write_with(name, |file| file.write_all(bytes))
    }

    /// Puts the files in place of the earlier export's, and returns their paths.
    pub(crate) fn finish(self) -> Result<Vec<PathBuf>> {
        let (folder, names) = (&self.folder, self.names.into_inner().unwrap_or_else(PoisonError::into_inner));
        let names: BTreeMap<PathBuf, &str> =
            names.values().map(|name| (folder.join(name), name.as_str())).collect();
        let written = self.written.into_inner().unwrap_or_else(PoisonError::into_inner);
        let (mut incoming, mut signatures) = (Vec::new(), BTreeSet::new());
        for file in &written {
            let signed = flush(file.partial()).and_then(|()| signature(file.partial()));
            let name = names[file.path()];
            signatures.insert((name.to_owned(), signed.map_err(|error| Error::file(file.path(), error))?));
            incoming.push(Move { name, aside: file.partial().to_owned() });
        }

        // From here, any other export into this folder waits.
        let mut ledger = Ledger::lock(folder)?;
        let known: BTreeSet<(String, String)> = ledger.read()?.union(&signatures).cloned().collect();
        let mut outgoing = Vec::new();
        for name in BTreeSet::from_iter(known.iter().map(|(name, _)| name)) {
            let path = folder.join(name);
            if path.symlink_metadata().is_ok() {
                if !signature(&path).is_ok_and(|found| known.contains(&(name.clone(), found))) {
                    return Err(in_the_way(&path));
                }
                outgoing.push(Move { name, aside: self.staging.path("old", outgoing.len()) });
            }
        }

        // Until all are named, a file may be the old one or the new.
        ledger.append(&signatures)?;
        let folders = BTreeSet::from_iter(names.keys().filter_map(|path| path.parent()));
        folders.iter().try_for_each(|folder| make_folder(folder))?;
        swap(folder, &mut outgoing, &mut incoming)?;
        folders.into_iter().for_each(flush_folder);
        ledger.replace(&signatures)?;
        for Move { name, .. } in outgoing {
            let inner = Path::new(name).ancestors().skip(1).filter(|inner| !inner.as_os_str().is_empty());
            // Only an empty folder goes.
            inner.for_each(|inner| _ = fs::remove_dir(folder.join(inner)));
        }
        Ok(incoming.iter().map(|file| folder.join(file.name)).collect())
    }
}

fn in_the_way(path: &Path) -> Error {
    let reason = "no export made this file, or it has been changed since, so nothing was replaced; move it, or choose another folder";
    Error::file(path, reason)
}

/// Moves all the old files out before any new one moves in, so that they never mix. The marks go first and come last, so
/// that half an export never reads as whole. If a file cannot be moved, as one that is open on Windows cannot, all go back.
fn swap(folder: &Path, outgoing: &mut [Move<'_>], incoming: &mut [Move<'_>]) -> Result<()> {
    let mark = |file: &Move<'_>| MARKS.iter().position(|mark| *mark == file.name);
    outgoing.sort_by_key(|file| std::cmp::Reverse(mark(file)));
    incoming.sort_by_key(|file| (mark(file), file.name));
    // Where case is ignored, two spellings are one file.
    let out = outgoing.iter().map(|file| (file, [folder.join(file.name), file.aside.clone()]));
    let out = out.filter(|(_, [from, _])| from.symlink_metadata().is_ok());
    let mut done: Vec<[PathBuf; 2]> = Vec::new();
    for (file, [from, to]) in
        out.chain(incoming.iter().map(|file| (file, [file.aside.clone(), folder.join(file.name)])))
    {
        if let Err(error) = fs::rename(&from, &to) {
            done.iter().rev().for_each(|[from, to]| _ = fs::rename(to, from));
            return Err(Error::file(&folder.join(file.name), error));
        }
        done.push([from, to]);
    }
    Ok(())
}

/// A warning, if some files beside an export are not part of it.
pub(crate) fn warning(folder: &Path, files: &[PathBuf]) -> Option<String> {
    let strays = BTreeSet::from_iter(strays(folder, files));
    let (count, first) = (strays.len(), strays.first()?.display());
    Some(format!("the folder has files that are not this export's, such as {first} ({count} in all)"))
}

/// What a user could take for part of an export: other files in its folders, and other GLB files beside them.
fn strays(folder: &Path, files: &[PathBuf]) -> Vec<PathBuf> {
    let own: BTreeSet<&Path> = files.iter().map(PathBuf::as_path).collect();
    let folders: BTreeSet<&Path> = own.iter().filter_map(|path| path.parent()).collect();
    let all = folders.into_iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let is_like =
        |path: &PathBuf| path.parent() != Some(folder) || path.extension().is_some_and(|end| end == "glb");
    all.filter(|path| is_like(path) && !own.contains(path.as_path())).collect()
}

/// Makes something of each item on all threads, and takes those in order. Only one for each thread is held at a time.
pub(crate) fn in_order<T: Sync, U: Send>(
    items: impl IntoIterator<Item = T>,
    make: impl Fn(&T) -> Result<U> + Sync,
    mut take: impl FnMut(&T, U) -> Result<()>,
) -> Result<()> {
    for some in Vec::from_iter(items).chunks(rayon::current_num_threads()) {
        let made: Vec<U> = some.par_iter().map(&make).collect::<Result<_>>()?;
        some.iter().zip(made).try_for_each(|(item, made)| take(item, made))?;
    }
    Ok(())
}

/// Each column and row of a block, a row at a time from row 0.
pub(crate) fn cells(columns: usize, rows: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| [column, row]))
}
