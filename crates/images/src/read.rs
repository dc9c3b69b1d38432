//! Reads an image with the files that GIS programs keep beside it.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use ecotone_core::{Asset, Error, Setup};

use crate::Samples;
use crate::formats::{self, Raw, extension, number};
use crate::georeference::{Transform, read_wkt, unit_named, wkt_system};
use crate::pixels::{Pixels, Result};

/// A message about a file.
pub(crate) fn about(file: &Asset, message: impl Display) -> Error {
    Error::new(format!("{}: {message}", file.path().display()))
}

/// A file's pixels, with north at the top.
pub(crate) fn read(setup: &Setup<'_>, file: &Asset, raw: Option<&Raw>) -> ecotone_core::Result<Pixels> {
    let sidecar = |extension: &str| {
        let spellings =
            BTreeSet::from([extension.to_lowercase(), extension.to_uppercase(), extension.to_owned()]);
        spellings.iter().rev().find_map(|extension| setup.load(&file.with_extension(extension)).ok())
    };
    let mut pixels =
        formats::decode(file.path(), &setup.load(file)?, raw).map_err(|error| about(file, error))?;
    add_sidecars(&mut pixels, file.path(), &sidecar).map_err(|error| about(file, error))?;
    // Heights are numbers, whichever way a viewer would shade them.
    if pixels.is_inverted && pixels.scaling.is_none() && matches!(pixels.samples, Samples::Unsigned(_)) {
        let white = pixels.samples.black_and_white().1 as f32;
        pixels.values.iter_mut().for_each(|value| *value = white - *value);
    }
    if let Some(transform) = pixels.transform.filter(Transform::is_upright) {
        if transform.row[1] > 0.0 {
            pixels.flip();
        }
        if transform.column[0] < 0.0 {
            pixels.mirror();
        }
    }
    Ok(pixels)
}

/// Takes what the file does not say itself from its `.aux.xml`, its world file, its `.prj` and its `.msk`.
fn add_sidecars(pixels: &mut Pixels, path: &Path, sidecar: &dyn Fn(&str) -> Option<Vec<u8>>) -> Result<()> {
    let text = |extension: &str| Some(formats::text(&sidecar(extension)?).into_owned());
    let own = path.extension().unwrap_or_default().to_string_lossy();
    let is_tiff = extension(path).starts_with("tif");
    if let Some(xml) = text(&format!("{own}.aux.xml")) {
        add_auxiliary(pixels, &xml);
    }
    let world_files = [if is_tiff { "tfw" } else { "pgw" }, &format!("{own}w"), "wld"];
    if pixels.transform.is_none()
        && (is_tiff || extension(path) == "png")
        && let Some(text) = world_files.into_iter().find_map(text)
    {
        pixels.transform = Some(Transform::of_world_file(&text).ok_or("its world file is not six numbers")?);
    }
    // A TIFF on a map is a survey, however it is put there.
    if is_tiff && pixels.transform.is_some() {
        pixels.scaling.get_or_insert([1.0, 0.0]);
    }
    if pixels.transform.is_some()
        && pixels.projection.is_none()
        && let Some(text) = text("prj")
    {
        let (projection, height_unit) = read_wkt(&text);
        (pixels.projection, pixels.height_unit) = (projection, pixels.height_unit.or(height_unit));
        pixels.system = wkt_system(&text);
    }
    if is_tiff && let Some(bytes) = sidecar(&format!("{own}.msk")) {
        let mask = formats::tiff::decode(&bytes).map_err(|error| format!("its .msk file: {error}"))?;
        if (mask.width, mask.len()) != (pixels.width, pixels.len()) {
            return Err("its .msk file has another size".into());
        }
        pixels.void_where(|at, _| mask.values[at * mask.channels] == 0.0);
    }
    Ok(())
}

/// GDAL puts here what a format has no place for, and lets it override the file.
fn add_auxiliary(pixels: &mut Pixels, xml: &str) {
    // The first band comes first.
    let xml = xml.split("</PAMRasterBand>").next().unwrap_or_default();
    let element = |name: &str| Some(xml.split_once(&format!("</{name}>"))?.0.rsplit_once('>')?.1);
    let numbers =
        element("GeoTransform").and_then(|text| text.split(',').map(number).collect::<Option<Vec<_>>>());
    if let Some(&[x, a, b, y, c, d]) = numbers.as_deref() {
        pixels.transform = Some(Transform { origin: [x, y], column: [a, c], row: [b, d] });
    }
    let (projection, height_unit) = element("SRS").map(read_wkt).unwrap_or_default();
    pixels.projection = projection.or(pixels.projection);
    pixels.system = element("SRS").and_then(wkt_system).or(pixels.system.take());
    pixels.height_unit = element("UnitType").and_then(unit_named).or(height_unit).or(pixels.height_unit);
    let [scale, offset, no_data] =
        ["Scale", "Offset", "NoDataValue"].map(|name| element(name).and_then(number));
    if scale.or(offset).is_some() {
        pixels.scaling = Some([scale.unwrap_or(1.0), offset.unwrap_or(0.0)]);
    }
    no_data.into_iter().for_each(|no_data| pixels.void_value(no_data));
}
