//! The list of the files that an export put in a folder. No other file there is ever replaced or removed.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};

use ecotone_engine::{Error, Result};
use xxhash_rust::xxh3::Xxh3;

/// It has a [`signature`] and a name on each line. Engines skip a name with a dot first.
const FILE: &str = ".ecotone-files";

/// Names, each with a signature that the file may have.
type Entries = BTreeSet<(String, String)>;

/// A hash of all of a file.
pub(crate) fn signature(path: &Path) -> io::Result<String> {
    let file = File::open(path)?;
    let (mut hasher, mut reader) =
        (Xxh3::with_seed(file.metadata()?.len()), BufReader::with_capacity(1 << 18, file));
    while let bytes @ [_, ..] = reader.fill_buf()? {
        let count = bytes.len();
        hasher.update(bytes);
        reader.consume(count);
    }
    Ok(format!("{:016x}", hasher.digest()))
}

pub(crate) fn exists(folder: &Path) -> bool {
    folder.join(FILE).exists()
}

/// The files that the next export into a folder will replace or remove.
pub fn exported_files(folder: &Path) -> Vec<PathBuf> {
    // On Windows, a file cannot be read while another program has it locked.
    let file = File::open(folder.join(FILE)).inspect(|file| _ = file.lock_shared());
    let entries = parse(&file.and_then(io::read_to_string).unwrap_or_default());
    entries.into_iter().map(|(name, _)| folder.join(name)).collect()
}

/// A name that leads out of the folder is passed over.
fn parse(text: &str) -> Entries {
    let is_inside =
        |name: &str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    let lines = text.lines().filter_map(|line| line.split_once(' '));
    let lines = lines.filter(|(_, name)| !name.is_empty() && is_inside(name));
    lines.map(|(signature, name)| (name.to_owned(), signature.to_owned())).collect()
}

/// A folder's list, which only one program holds at a time. It is changed in place, because the lock is on the file.
pub(crate) struct Ledger {
    file: File,
    path: PathBuf,
}

impl Ledger {
    /// Waits for its turn, unless the file system has no locks.
    pub(crate) fn lock(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let opened = File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let file = opened.map_err(|error| Error::file(&path, error))?;
        file.lock().ok();
        Ok(Self { file, path })
    }

    pub(crate) fn read(&mut self) -> Result<Entries> {
        let mut text = String::new();
        self.file.read_to_string(&mut text).map_err(|error| Error::file(&self.path, error))?;
        Ok(parse(&text))
    }

    /// Adds to what was read.
    pub(crate) fn append(&mut self, entries: &Entries) -> Result<()> {
        self.write(entries, false)
    }

    pub(crate) fn replace(&mut self, entries: &Entries) -> Result<()> {
        self.write(entries, true)
    }

    fn write(&mut self, entries: &Entries, from_start: bool) -> Result<()> {
        let lines: String = entries.iter().map(|(name, signature)| format!("{signature} {name}\n")).collect();
        let write = |file: &mut File| {
            if from_start {
                file.rewind()?;
            }
            file.write_all(lines.as_bytes())?;
            let end = file.stream_position()?;
            file.set_len(end)?;
            file.sync_all()
        };
        write(&mut self.file).map_err(|error: io::Error| Error::file(&self.path, error))
    }
}
