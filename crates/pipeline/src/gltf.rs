//! Packs a glTF model and the files that it names into one GLB, so that a world folder or an export holds all of it.
//!
//! Meshes are not looked at here; the export that uses them judges them.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use ecotone_core::{Error, Result};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use crate::files::{Files, read_asset};

const MAGIC: &[u8] = b"glTF";
const HEADER_BYTES: usize = 12;
/// The extensions that the specification gives a buffer's file.
const BUFFER_EXTENSIONS: [&str; 3] = [".bin", ".glbin", ".glbuf"];

/// A model as a GLB that names no other file.
pub(crate) fn self_contained(files: &dyn Files, path: &Path) -> Result<Vec<u8>> {
    let bytes = read_asset(files, path)?;
    let is_binary = bytes.starts_with(MAGIC);
    let names_files = |root: &Value| {
        let mut parts = ["buffers", "images"].into_iter().filter_map(|list| root[list].as_array()).flatten();
        parts.any(|part| part["uri"].is_string())
    };
    match split(&bytes) {
        Some((root, own)) if names_files(&root) || !is_binary => {
            pack(root, own, &|uri| fetch(files, path, uri))
        }
        _ if is_binary => Ok(bytes),
        _ => Err(Error::new(format!("{} is not a GLB or a glTF file", path.display()))),
    }
}

/// The JSON, and the binary chunk of a GLB.
fn split(bytes: &[u8]) -> Option<(Value, &[u8])> {
    fn chunk(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
        bytes.get(8..)?.split_at_checked(u32::from_le_bytes(*bytes.first_chunk()?) as usize)
    }
    let (text, rest) =
        if bytes.starts_with(MAGIC) { chunk(bytes.get(HEADER_BYTES..)?)? } else { (bytes, &[][..]) };
    let root = serde_json::from_slice(text).ok().filter(|root: &Value| root["asset"].is_object())?;
    Some((root, chunk(rest).map_or(&[], |(binary, _)| binary)))
}

fn fetch(files: &dyn Files, model: &Path, uri: &str) -> Result<Vec<u8>> {
    if let Some((_, data)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
        return BASE64_STANDARD
            .decode(data)
            .map_err(|error| Error::new(format!("its data is damaged: {error}")));
    }
    let name = percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
    read_asset(files, &model.parent().unwrap_or(Path::new("")).join(name))
}

fn records<'a>(
    root: &'a mut Value,
    list: &str,
) -> impl Iterator<Item = &'a mut Map<String, Value>> + use<'a> {
    root.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut)
}

/// Joins all buffers and images into one buffer. A file that is neither is refused, so that a model from elsewhere
/// cannot copy a private one into an export.
fn pack(mut root: Value, own: &[u8], fetch: &dyn Fn(&str) -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    let mut binary = Vec::new();
    let mut append = |bytes: &[u8]| {
        let start = binary.len();
        binary.extend(bytes);
        binary.resize(binary.len().next_multiple_of(4), 0);
        u32::try_from(binary.len()).map(|_| start as u64).map_err(|_| Error::new("it holds over 4 GB"))
    };

    let mut starts = Vec::new();
    for buffer in records(&mut root, "buffers") {
        let is_buffer = |uri: &str| {
            uri.starts_with("data:") || BUFFER_EXTENSIONS.iter().any(|end| uri.to_lowercase().ends_with(end))
        };
        starts.push(match buffer.get("uri").and_then(Value::as_str) {
            Some(uri) if is_buffer(uri) => append(&fetch(uri)?)?,
            Some(uri) => return Err(Error::new(format!("its buffer {uri:?} is not a .bin file"))),
            None => append(if starts.is_empty() { own } else { &[] })?,
        });
    }
    let mut views = Vec::new();
    for view in records(&mut root, "bufferViews") {
        let number = |field: &str| view.get(field).and_then(Value::as_u64).unwrap_or_default();
        let start = starts.get(number("buffer") as usize).ok_or_else(|| Error::new("it lacks a buffer"))?;
        let mut moved = Value::from(view.clone());
        moved["buffer"] = 0.into();
        moved["byteOffset"] = start.saturating_add(number("byteOffset")).into();
        views.push(moved);
    }
    for image in records(&mut root, "images") {
        let Some(Value::String(uri)) = image.remove("uri") else { continue };
        let bytes = fetch(&uri)?;
        let media_type = match bytes[..] {
            [0x89, b'P', b'N', b'G', ..] => "image/png",
            [0xff, 0xd8, 0xff, ..] => "image/jpeg",
            _ => return Err(Error::new(format!("its image \"{uri:.60}\" is not a PNG or a JPEG"))),
        };
        image.insert("mimeType".to_owned(), media_type.into());
        image.insert("bufferView".to_owned(), views.len().into());
        views.push(json!({"buffer": 0, "byteOffset": append(&bytes)?, "byteLength": bytes.len()}));
    }
    root["bufferViews"] = views.into();
    root["buffers"] = json!([{"byteLength": binary.len()}]);

    let mut text = root.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    let chunks = [&word(text.len())[..], b"JSON", &text, &word(binary.len()), b"BIN\0", &binary].concat();
    Ok([MAGIC, &word(2), &word(HEADER_BYTES + chunks.len()), &chunks].concat())
}
