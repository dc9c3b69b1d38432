//! Names that are safe on every file system, and writes that finish or leave nothing.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ecotone_engine::{Error, Result};
use percent_encoding::percent_encode_byte;

pub(crate) const PARTIAL: &str = "ecotone-partial";

/// A user's name as the start of a file name. What a file system would read as more than a name is
/// percent-encoded, so different names stay different.
pub fn file_stem(name: &str) -> String {
    let first_word = name.split('.').next().unwrap_or_default().to_ascii_uppercase();
    let is_device = ["CON", "PRN", "AUX", "NUL", "COM", "LPT"]
        .contains(&first_word.trim_end_matches(|c: char| c.is_ascii_digit()));
    let mut stem = String::new();
    for (at, c) in name.char_indices() {
        match c.is_ascii_control() || r#"<>:"/\|?*%"#.contains(c) || (at == 0 && (c == '.' || is_device)) {
            true => stem.push_str(percent_encode_byte(c as u8)),
            false => stem.push(c),
        }
    }
    stem
}

/// A file that takes its name only once it is whole. Dropped before that, it is removed.
#[derive(Debug)]
pub struct Pending {
    file: File,
    whole: Whole,
}

/// A file that is written and closed, and waits for its name. Dropped before that, it is removed.
#[derive(Debug)]
pub struct Whole {
    path: PathBuf,
    partial: PathBuf,
}

impl Pending {
    /// Starts the file that will be `path`.
    pub fn create(path: &Path) -> Result<Self> {
        Self::at(path, path.with_added_extension(PARTIAL))
    }

    /// The same, under a passing name that the caller chooses.
    pub fn at(path: &Path, partial: PathBuf) -> Result<Self> {
        let file = File::create(&partial).map_err(|error| Error::file(path, error))?;
        Ok(Self { file, whole: Whole { path: path.to_owned(), partial } })
    }

    /// Writes to it, and names the file in any error.
    pub fn write<T>(&mut self, write: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T> {
        write(&mut self.file).map_err(|error| Error::file(&self.whole.path, error))
    }

    /// A whole file under a passing name of its own, since other programs may be writing the same file.
    pub(crate) fn shared(path: &Path, bytes: &[u8]) -> Result<Self> {
        let random = RandomState::new().hash_one(path);
        let mut pending = Self::at(path, path.with_added_extension(format!("{random:016x}.{PARTIAL}")))?;
        pending.write(|file| file.write_all(bytes))?;
        Ok(pending)
    }

    /// Gives it its name, unless a file has that already.
    pub(crate) fn offer(mut self) -> Result<()> {
        self.write(|file| file.sync_all())?;
        match fs::hard_link(&self.whole.partial, &self.whole.path) {
            _ if self.whole.path.exists() => Ok(()),
            // Some file systems have no links.
            _ => self.finish().map(drop),
        }
    }

    /// Ends the writing.
    pub fn close(self) -> Whole {
        self.whole
    }

    /// Flushes it to the device and [names](Whole::finish) it, so that even a power cut leaves the old file or the new.
    pub fn finish(mut self) -> Result<PathBuf> {
        self.write(|file| file.sync_all())?;
        let path = self.close().finish()?;
        path.parent().into_iter().for_each(flush_folder);
        Ok(path)
    }
}

impl Whole {
    /// The path that it will have.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The path that it has until then.
    pub fn partial(&self) -> &Path {
        &self.partial
    }

    /// Gives it its name, in place of any file that had it. It is not [flushed](flush).
    pub fn finish(self) -> Result<PathBuf> {
        fs::rename(&self.partial, &self.path).map_err(|error| Error::file(&self.path, error))?;
        Ok(self.path.clone())
    }
}

impl Drop for Whole {
    fn drop(&mut self) {
        fs::remove_file(&self.partial).ok();
    }
}

/// Writes a whole file, or nothing.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<PathBuf> {
    let mut pending = Pending::create(path)?;
    pending.write(|file| file.write_all(bytes))?;
    pending.finish()
}

/// Changes a user's own file whole, or not at all, given its bytes. It keeps its permissions, and a link stays one.
/// It is left alone if something else changes it meanwhile.
pub fn rewrite(path: &Path, change: impl FnOnce(&[u8]) -> Result<Vec<u8>>) -> Result<()> {
    let file_error = |error: io::Error| Error::file(path, error);
    let real = fs::canonicalize(path).map_err(file_error)?;
    let permissions = fs::metadata(&real).map_err(file_error)?.permissions();
    if permissions.readonly() {
        return Err(Error::file(path, "it is read-only"));
    }
    let before = fs::read(&real).map_err(file_error)?;
    let after = change(&before)?;
    let mut pending = Pending::create(&real)?;
    pending.write(|file| {
        file.write_all(&after).and_then(|()| file.set_permissions(permissions)).and_then(|()| file.sync_all())
    })?;
    if fs::read(&real).map_err(file_error)? != before {
        return Err(Error::file(path, "it has changed on disk, so it was not saved"));
    }
    pending.finish().map(drop)
}

/// Waits until a file's bytes are on the device.
pub fn flush(path: &Path) -> io::Result<()> {
    // Windows flushes only through a handle that can write.
    File::options().read(true).write(cfg!(windows)).open(path)?.sync_all()
}

/// The same for the names in a folder, where the file system can.
pub fn flush_folder(path: &Path) {
    flush(&path.join(".")).ok();
}

/// Makes a folder, and those that it lies in, unless they are there.
pub fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|error| Error::file(path, format!("cannot make a folder here: {error}")))
}

/// Removes a file if it is there.
pub fn remove_file(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::file(path, error)),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::file_stem;

    #[test]
    fn names_stay_names() {
        let stems = ["forêt noire", "../up", r"a\b", "a%2Fb", "con", "land.height"].map(file_stem);
        assert_eq!(stems, ["forêt noire", "%2E.%2Fup", "a%5Cb", "a%252Fb", "%63on", "land.height"]);
    }
}
