//! Each file format, as far as its pixels.

mod grids;
mod pictures;
mod raw;
pub(crate) mod tiff;

use std::borrow::Cow;
use std::path::Path;

pub use raw::Raw;

use crate::pixels::{Pixels, Result};

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(crate) fn decode(path: &Path, bytes: &[u8], raw: Option<&Raw>) -> Result<Pixels> {
    match (extension(path).as_str(), raw) {
        (extension @ ("raw" | "r8" | "r16" | "r32"), _) => raw::decode(bytes, extension, raw.unwrap_or(&Raw::default())),
        (_, Some(_)) => Err("`raw` applies only to .raw, .r8, .r16 and .r32 files".into()),
        ("hgt", None) => raw::hgt(bytes, &path.file_name().unwrap_or_default().to_string_lossy()),
        ("png", None) => pictures::png(bytes),
        ("exr", None) => pictures::exr(bytes),
        ("tif" | "tiff", None) => tiff::decode(bytes),
        ("asc" | "xyz" | "csv" | "txt", None) => grids::decode(&text(bytes)),
        _ => Err(
            "expected a name that ends in .png, .tif, .tiff, .exr, .hgt, .asc, .xyz, .csv, .txt, .raw, .r8, .r16 or .r32"
                .into(),
        ),
    }
}

pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A number with a decimal point, or with the comma that GIS programs write in much of the world.
pub(crate) fn number(word: &str) -> Option<f64> {
    word.trim().parse().or_else(|_| word.trim().replace(',', ".").parse()).ok()
}
