//! A pipeline's files, read through Godot, which finds them in a packed game too.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ecotone::{Bundle, Recipe};
use godot::classes::{Engine, FileAccess};
use godot::prelude::*;

/// Tidying a path has left one of the two slashes after its scheme.
pub(crate) fn godot_path(path: &Path) -> GString {
    let text = path.to_string_lossy().replace('\\', "/");
    let mended = ["res:/", "user:/"]
        .iter()
        .find_map(|scheme| Some(format!("{scheme}/{}", text.strip_prefix(scheme)?)));
    GString::from(&mended.unwrap_or(text))
}

pub(crate) fn read(path: &Path) -> Option<Vec<u8>> {
    let path = godot_path(path);
    FileAccess::file_exists(&path).then(|| FileAccess::get_file_as_bytes(&path).to_vec())
}

/// Where one of a project's paths is in the file system.
pub(crate) fn real_path(path: &GString) -> PathBuf {
    let settings = Engine::singleton().get_singleton("ProjectSettings");
    settings
        .map(|mut settings| settings.call("globalize_path", &[path.to_variant()]).to_string())
        .unwrap_or_default()
        .into()
}

/// When a file was last changed, more finely than Godot tells. `None` if it is not there.
pub(crate) type Stamp = Option<SystemTime>;

pub(crate) fn stamp(path: &Path) -> Stamp {
    real_path(&godot_path(path)).metadata().and_then(|about| about.modified()).ok()
}

/// A pipeline with all the files that it names.
pub(crate) fn gather(pipeline: &str) -> Bundle {
    let mut bundle = Bundle::default();
    loop {
        let missing = Recipe::new(pipeline).with_files(bundle.clone()).missing();
        if missing.is_empty() {
            return bundle;
        }
        missing.iter().for_each(|path| bundle.insert(path, read(path)));
    }
}
