//! The `new` and `new-stage` commands.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use ecotone::{Embedded, Files, Loader, Registry};
use ecotone_store::{make_folder, write_whole};

use crate::console::{say, wrote};
use crate::dependency::{Dependency, Origin};

/// A stage crate's files: where each goes, and its text for a crate called `my-stage`.
const CRATE: [(&str, &str); 8] = [
    ("Cargo.toml", include_str!("../scaffold/manifest.toml")),
    (".gitignore", "/target\n/world\n/preview.png\n*.snap.new\n"),
    ("src/lib.rs", include_str!("../scaffold/src/lib.rs")),
    ("src/main.rs", include_str!("../scaffold/src/main.rs")),
    ("src/viewer.rs", include_str!("../scaffold/src/viewer.rs")),
    ("example.ron", include_str!("../scaffold/example.ron")),
    ("tests/stage.rs", include_str!("../scaffold/tests/stage.rs")),
    ("tests/snapshots/stage__example.snap", include_str!("../scaffold/tests/snapshots/stage__example.snap")),
];

/// Names that a crate cannot have, or that would hide one that it needs.
const RESERVED: &str = "abstract alloc as async await become box break build const continue core crate deps do dyn ecotone \
    else enum examples extern false field final fn for gen if impl in incremental input job let loop macro match mod move mut \
    override param priv pub reach ref result return self setup stage static std struct super test trait true try type typeof \
    unsafe unsized use virtual where while yield";

/// The embedded files that a load has read.
#[derive(Default)]
struct RecordingFiles(RefCell<BTreeMap<PathBuf, Vec<u8>>>);

impl Files for RecordingFiles {
    fn read(&self, path: &Path, most: u64) -> io::Result<Vec<u8>> {
        let bytes = Embedded(ecotone_pipelines::FILES).read(path, most)?;
        self.0.borrow_mut().insert(path.to_owned(), bytes.clone());
        Ok(bytes)
    }
}

pub(crate) fn pipeline(path: &Path, template: &str) -> Result<()> {
    let is_ron = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("ron"));
    let path = match path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
        true => path.join("world.ron"),
        false if is_ron => path.to_owned(),
        false => path.with_added_extension("ron"),
    };
    let (template, recorder) = (format!("{}.ron", template.to_lowercase()), RecordingFiles::default());
    let world = Loader::new().files(&recorder).load(&template)?;
    let mut named = recorder.0.into_inner();
    let text = String::from_utf8(named.remove(Path::new(&template)).unwrap_or_default())?;
    // Its comments have commands to try.
    let own = quoted(&path.file_name().unwrap_or_default().to_string_lossy());
    let text = text.replace(&format!("pipelines/{template}"), &own);
    let folder = path.parent().unwrap_or(Path::new(""));
    let named = named.into_iter().map(|(name, bytes)| (folder.join(name), bytes));
    write_new(named.chain([(path.clone(), text.into_bytes())]).collect())?;
    let area = if ecotone::Source::about(&world).area.is_none() { " --area 0,0,4096,4096" } else { "" };
    say(format!("To see it: ecotone preview {}{area}", quoted(&path.to_string_lossy())));
    Ok(())
}

/// A path as one word of a command, on one line.
fn quoted(path: &str) -> String {
    match path.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c)) {
        true => path.to_owned(),
        false => format!("'{}'", path.replace(char::is_control, "?").replace('\'', r"'\''")),
    }
}

pub(crate) fn stage(folder: &Path, git: Option<String>, checkout: Option<PathBuf>) -> Result<()> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    ensure!(
        is_plain,
        "`{name}` cannot name a crate; start with a letter, and use a to z, digits, `-` and `_`"
    );
    let words = || name.split(['-', '_']).filter(|word| !word.is_empty());
    let kind: String = words().map(|word| word[..1].to_uppercase() + &word[1..]).collect();
    let package = name.to_lowercase();
    ensure!(
        !RESERVED.split(' ').any(|word| word == package)
            && !package.replace('_', "-").starts_with("ecotone-"),
        "Rust, Cargo or Ecotone has the name `{name}`; choose another"
    );
    // It would shadow that one, which its own example may need.
    if Registry::default().kinds().iter().any(|known| known.name() == kind) {
        bail!("there is a stage called `{kind}` already; choose another name");
    }
    let dependency = Dependency::choose(git.as_deref(), checkout, Origin::of_this_build())?;
    let file = |(path, text): (&str, &str)| {
        let text = text
            .replace("\r\n", "\n")
            .replace("MyStage", &kind)
            .replace("my_stage", &package.replace('-', "_"));
        let text = ["core", "placement", "sampling", "cli", "viewer", "testkit", "ecotone"]
            .into_iter()
            .fold(text.replace("my-stage", &package), |text, own| {
                text.replace(&format!("SOURCE({own})"), &dependency.keys(own))
            });
        (folder.join(path), text.into_bytes())
    };
    write_new(CRATE.map(file).to_vec())?;
    say("In that folder, try `cargo test` and `cargo run --release -- preview example.ron`");
    Ok(())
}

/// Writes none of them if one is there with other bytes.
fn write_new(files: Vec<(PathBuf, Vec<u8>)>) -> Result<()> {
    let (there, new): (Vec<_>, Vec<_>) = files.iter().partition(|(path, _)| path.symlink_metadata().is_ok());
    if let Some((path, _)) =
        there.iter().find(|(path, bytes)| !std::fs::read(path).is_ok_and(|own| own == *bytes))
    {
        bail!(
            "{} is there already, so nothing was written; choose another folder, or move it",
            path.display()
        );
    }
    for (path, bytes) in new {
        path.parent().into_iter().try_for_each(make_folder)?;
        say(wrote(&write_whole(path, bytes)?));
    }
    Ok(())
}
