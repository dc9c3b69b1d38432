//! What a GeoTIFF says of itself: OGC GeoTIFF 1.1, and GDAL's metadata.

use std::collections::BTreeMap;

use ecotone_core::CoordinateSystem;
use tiff::decoder::IfdDecoder;
use tiff::tags::Tag;

use crate::formats::number;
use crate::georeference::{FOOT, Projection, SURVEY_FOOT, Transform, read_wkt, unit_named};
use crate::pixels::{Pixels, Result};

const GDAL_METADATA: u16 = 42112;

/// GeoKeys.
const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const GEODETIC_CRS: u16 = 2048;
const PROJECTED_CRS: u16 = 3072;
const METHOD: u16 = 3075;
const LINEAR_UNIT: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;
const VERTICAL_CRS: u16 = 4096;
const VERTICAL_UNIT: u16 = 4099;

/// Values of [`MODEL_TYPE`].
const PROJECTED: u16 = 1;
const GEOGRAPHIC: u16 = 2;

/// The [`RASTER_TYPE`] of a file that places its pixels' centres.
const PIXEL_IS_POINT: u16 = 2;

/// What comes before well-known text in a citation, where keys cannot say a system.
const WKT_MARK: &str = "ESRI PE String = ";

/// Values of [`METHOD`]: Mercator and equirectangular.
const STRETCHING: [u16; 2] = [7, 17];

/// Adds the transform, the projection, and the heights' scale, offset and unit.
pub(super) fn read(tags: &mut IfdDecoder<'_>, pixels: &mut Pixels) -> Result<()> {
    let mut doubles = |tag: Tag| -> Result<Vec<f64>> {
        Ok(tags.find_tag(tag)?.map(|value| value.into_f64_vec()).transpose()?.unwrap_or_default())
    };
    let (scale, tie_points) = (doubles(Tag::ModelPixelScaleTag)?, doubles(Tag::ModelTiepointTag)?);
    let (matrix, parameters) = (doubles(Tag::ModelTransformationTag)?, doubles(Tag::GeoDoubleParamsTag)?);
    let directory: Vec<u16> = tags.find_tag_unsigned_vec(Tag::GeoKeyDirectoryTag)?.unwrap_or_default();
    // Each entry is a key, the tag that holds its value, a count, and the value or its index there.
    let keys: BTreeMap<u16, u16> =
        directory.as_chunks().0.iter().skip(1).map(|[key, _, _, value]| (*key, *value)).collect();
    let key = |key: u16| keys.get(&key).copied();
    // Version 1.1 leaves a known system's unit to the EPSG's database, but its name tells too.
    let citation = tags.get_tag_ascii_string(Tag::GeoAsciiParamsTag).unwrap_or_default();
    let (map_name, vertical_name) = citation.split_once(" + ").unwrap_or((&citation, ""));

    let [column, row, value, x, y, z] = tie_points.first_chunk().copied().unwrap_or_default();
    pixels.transform = match (&scale[..], &matrix[..]) {
        // Some programs write a negative scale for north up, and GDAL takes it so.
        (&[east, north, ..], _) if east != 0.0 && north != 0.0 => {
            Some(Transform::north_up([x - column * east, y + row * north.abs()], [east, north.abs()]))
        }
        (_, &[a, b, _, x, c, d, _, y, ..]) => Some(Transform { origin: [x, y], column: [a, c], row: [b, d] }),
        _ => (!tie_points.is_empty()).then_some(Transform::IRREGULAR),
    };

    if key(RASTER_TYPE) == Some(PIXEL_IS_POINT) {
        pixels.transform = pixels.transform.map(Transform::by_centres);
    }
    // Keys that give only a unit are of a local plan, and of no place.
    let is_on_earth = key(GEODETIC_CRS).or(key(PROJECTED_CRS)).is_some() || citation.contains(WKT_MARK);
    pixels.system = (is_on_earth && !keys.is_empty()).then(|| CoordinateSystem::GeoKeys {
        keys: directory.as_chunks().0[1..].to_vec(),
        doubles: parameters.clone(),
        text: citation.clone(),
    });

    let own_unit = key(LINEAR_UNIT_SIZE).and_then(|index| parameters.get(usize::from(index)).copied());
    let unit = key(LINEAR_UNIT).and_then(unit_coded).or(own_unit).or(unit_in(map_name));
    let stretched = key(PROJECTED_CRS).and_then(Projection::coded).or(Projection::named(map_name));
    let stretched =
        stretched.or(key(METHOD).filter(|it| STRETCHING.contains(it)).map(|_| Projection::Stretched));
    pixels.projection = match (key(MODEL_TYPE), key(PROJECTED_CRS), key(GEODETIC_CRS)) {
        (Some(GEOGRAPHIC), ..) | (None, None, Some(_)) => Some(Projection::Degrees),
        (Some(PROJECTED), ..) | (_, Some(_), _) => stretched.or(Some(Projection::Plane(unit.unwrap_or(1.0)))),
        _ => {
            let described = citation.split_once(WKT_MARK).and_then(|(_, wkt)| read_wkt(wkt).0);
            described.or(stretched).or(unit.map(Projection::Plane))
        }
    };

    let metadata =
        tags.find_tag(Tag::from_u16_exhaustive(GDAL_METADATA))?.map(|tag| tag.into_string()).transpose()?;
    let item = |role: &str| first_band_item(metadata.as_deref()?, role);
    let [factor, offset] = ["scale", "offset"].map(|role| item(role).and_then(number));
    pixels.scaling = match scale[..] {
        _ if factor.or(offset).is_some() => Some([factor.unwrap_or(1.0), offset.unwrap_or(0.0)]),
        [_, _, factor] if factor != 0.0 && key(VERTICAL_CRS).is_some() => Some([factor, z - value * factor]),
        _ => pixels.transform.map(|_| [1.0, 0.0]),
    };
    let of_system =
        key(VERTICAL_CRS).map(|code| vertical_unit(code).or(unit_in(vertical_name)).unwrap_or(1.0));
    pixels.height_unit =
        item("unittype").and_then(unit_named).or(key(VERTICAL_UNIT).and_then(unit_coded)).or(of_system);
    Ok(())
}

/// The text of `<Item name="SCALE" sample="0" role="scale">0.1</Item>`.
fn first_band_item<'a>(metadata: &'a str, role: &str) -> Option<&'a str> {
    let mut items = metadata.split("<Item ").filter_map(|item| item.split_once("</Item>")?.0.split_once('>'));
    let role = format!("role=\"{role}\"");
    items
        .find(|(attributes, _)| attributes.contains(&role) && attributes.contains("sample=\"0\""))
        .map(|(_, text)| text)
}

/// The metres in a unit, by its EPSG code.
fn unit_coded(code: u16) -> Option<f64> {
    match code {
        9001 => Some(1.0),
        9002 => Some(FOOT),
        9003 => Some(SURVEY_FOOT),
        9036 => Some(1000.0),
        1033 => Some(0.01),
        1025 => Some(0.001),
        _ => None,
    }
}

/// The unit of the vertical systems that are not in metres: NAVD88, NGVD29 and mean sea level, in feet.
fn vertical_unit(code: u16) -> Option<f64> {
    match code {
        8228 | 8050 => Some(FOOT),
        6360 | 5702 | 8052 => Some(SURVEY_FOOT),
        _ => None,
    }
}

/// The unit in a system's name, such as `NAD83 / Texas Central (ftUS)`.
fn unit_in(name: &str) -> Option<f64> {
    name.split(['(', ')']).skip(1).step_by(2).find_map(unit_named)
}
