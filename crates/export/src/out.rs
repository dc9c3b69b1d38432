//! The folder that an export fills.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ecotone_engine::{Error, Result};
use ecotone_store::{Pending, Whole, make_folder, remove_file, write_whole};
use png::{BitDepth, ColorType};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The numbers of an export, for scripts.
pub(crate) const INDEX: &str = "ecotone.json";
/// The error for a scene that one GLB file cannot hold.
pub(crate) const GLB_TOO_LARGE: &str = "a GLB file holds at most 4 GB; use --area, --heights or --step";
/// The [`signature`] and the name of each file that exports have put in a folder, one to a line. No other is ever
/// replaced. Engines skip a name with a dot first.
const LEDGER: &str = ".ecotone-files";

/// Tells a file from one that has taken its place, and a script or a note from an edited one, without reading gigabytes.
fn signature(path: &Path) -> io::Result<String> {
    let (file, mut start) = (File::open(path)?, Vec::new());
    let size = file.metadata()?.len();
    file.take(1 << 20).read_to_end(&mut start)?;
    Ok(format!("{:016x}", xxh3_64_with_seed(&start, size)))
}

/// No file takes its name until all are written, so a failed export leaves an earlier one as it was.
#[derive(Debug)]
pub(crate) struct OutputFolder {
    folder: PathBuf,
    /// The signatures of the files there that are still as an export left them, by name.
    ledger: BTreeMap<String, String>,
    /// By their names in lower case, as some file systems see them.
    names: Mutex<BTreeMap<String, String>>,
    written: Mutex<Vec<Whole>>,
}

impl OutputFolder {
    pub(crate) fn new(folder: &Path) -> Result<Self> {
        make_folder(folder)?;
        let ledger = match fs::read_to_string(folder.join(LEDGER)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            read => read.map_err(|error| Error::file(&folder.join(LEDGER), error))?,
        };
        let is_intact =
            |(own, name): &(&str, &str)| signature(&folder.join(name)).is_ok_and(|found| found == *own);
        let intact = ledger.lines().filter_map(|line| line.split_once(' ')).filter(is_intact);
        let ledger = intact.map(|(signature, name)| (name.to_owned(), signature.to_owned())).collect();
        let (names, written) = Default::default();
        Ok(Self { folder: folder.to_owned(), ledger, names, written })
    }

    /// Starts a file, given its path from the folder. Hand it to [`OutputFolder::keep`] when it is written.
    pub(crate) fn create(&self, name: &str) -> Result<Pending> {
        let path = self.folder.join(name);
        if !self.ledger.contains_key(name) && path.symlink_metadata().is_ok() {
            return Err(Error::file(
                &path,
                "no export made this file, or it has been changed since, so nothing was replaced; move it, or choose another folder",
            ));
        }
        let twin = self
            .names
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(name.to_lowercase(), name.to_owned());
        if twin.is_some() {
            return Err(Error::file(
                &path,
                "two parts of the export would have this name; rename the output",
            ));
        }
        make_folder(path.parent().unwrap_or(&self.folder))?;
        Pending::create(&path)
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

    /// Names every file. Returns their paths, and those of earlier exports' files that are left. The `marks` of an
    /// earlier export go first and the new ones come last, so that half of one never reads as whole.
    pub(crate) fn finish(self, marks: &[&str]) -> Result<[Vec<PathBuf>; 2]> {
        let Self { folder, ledger: mut earlier, names, written } = self;
        let names = names.into_inner().unwrap_or_else(PoisonError::into_inner);
        let names: BTreeMap<PathBuf, String> =
            names.into_values().map(|name| (folder.join(&name), name)).collect();
        let mut written = written.into_inner().unwrap_or_else(PoisonError::into_inner);
        let sign = |file: &Whole| {
            let signature = signature(file.partial()).map_err(|error| Error::file(file.path(), error))?;
            Ok((names[file.path()].clone(), signature))
        };
        let new: BTreeMap<String, String> = written.iter().map(sign).collect::<Result<_>>()?;
        let record = |earlier: &BTreeMap<String, String>| {
            let lines: String =
                earlier.iter().chain(&new).map(|(name, own)| format!("{own} {name}\n")).collect();
            write_whole(&folder.join(LEDGER), lines.as_bytes())
        };
        // Until all are named, a file may be the old one or the new.
        record(&earlier)?;
        let mut old_marks = marks.iter().filter(|mark| earlier.remove(**mark).is_some());
        old_marks.try_for_each(|mark| remove_file(&folder.join(mark)))?;
        let mark = |file: &Whole| marks.iter().position(|mark| file.path() == folder.join(mark));
        written.sort_by_cached_key(|file| (mark(file), file.path().to_owned()));
        let files = written.into_iter().map(Whole::finish).collect::<Result<_>>()?;
        earlier.retain(|name, _| !new.contains_key(name));
        record(&earlier)?;
        Ok([files, earlier.keys().map(|name| folder.join(name)).collect()])
    }
}

/// A warning, if some files beside an export are not part of it.
pub(crate) fn warning(strays: impl IntoIterator<Item = PathBuf>) -> Option<String> {
    let strays = BTreeSet::from_iter(strays);
    let (count, first) = (strays.len(), strays.first()?.display());
    Some(format!("the folder has files that are not this export's, such as {first} ({count} in all)"))
}

/// What a user could take for part of an export: other files in its folders, and other GLB files beside them.
pub(crate) fn strays(folder: &Path, files: &[PathBuf]) -> Vec<PathBuf> {
    let own: BTreeSet<&Path> = files.iter().map(PathBuf::as_path).collect();
    let folders: BTreeSet<&Path> = own.iter().filter_map(|path| path.parent()).collect();
    let all = folders.into_iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let is_like =
        |path: &PathBuf| path.parent() != Some(folder) || path.extension().is_some_and(|end| end == "glb");
    all.filter(|path| is_like(path) && !own.contains(path.as_path())).collect()
}

/// A PNG file of pixels that come a row at a time from the top. Two bytes a pixel are one big-endian grey.
pub(crate) fn png<const BYTES: usize>(width: usize, pixels: &[[u8; BYTES]]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, (pixels.len() / width) as u32);
    encoder
        .set_color([ColorType::Grayscale, ColorType::Grayscale, ColorType::Rgb, ColorType::Rgba][BYTES - 1]);
    encoder.set_depth(if BYTES == 2 { BitDepth::Sixteen } else { BitDepth::Eight });
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    let written =
        encoder.write_header().and_then(|mut writer| writer.write_image_data(pixels.as_flattened()));
    written.expect("the pixels fill whole rows");
    bytes
}

/// Each column and row of a block, a row at a time from row 0.
pub(crate) fn cells(columns: usize, rows: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| [column, row]))
}
