//! The tags that give a TIFF its pixels' size, and its place on the Earth: OGC GeoTIFF 1.1.

use std::io::{Seek, Write};

use ecotone_core::{CoordinateSystem, Georeference, Grid};
use tiff::TiffResult;
use tiff::encoder::{DirectoryEncoder, TiffKindStandard};
use tiff::tags::Tag;

/// GeoKeys.
const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const PROJECTED_CITATION: u16 = 3073;
const LINEAR_UNIT: u16 = 3076;
/// The vertical system's keys run from the first of these to the second.
const VERTICAL_CRS: u16 = 4096;
const VERTICAL_UNIT: u16 = 4099;

/// Their values.
const USER_DEFINED: u16 = 32767;
const PIXEL_IS_AREA: u16 = 1;
const METRE: u16 = 9001;

/// A sample lies in the middle of its pixel. With no `place`, the map is the world's own metres.
pub(super) fn write_tags<W: Write + Seek>(
    tags: &mut DirectoryEncoder<'_, W, TiffKindStandard>,
    grid: Grid,
    place: Option<&Georeference>,
    is_height: bool,
) -> TiffResult<()> {
    let corner = [grid.x(0) - grid.step / 2.0, grid.y(grid.height - 1) + grid.step / 2.0];
    let [x, y] = place.map_or(corner, |place| place.on_map(corner));
    let [east, north] = place.map_or([1.0; 2], |place| place.per_metre).map(|units| units * grid.step);
    tags.write_tag(Tag::ModelPixelScaleTag, &[east, north, 0.0][..])?;
    tags.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, x, y, 0.0][..])?;

    let short = |key: u16, value: u16| [key, 0, 1, value];
    let (mut keys, doubles, text) = match place.map(|place| &place.system) {
        Some(Some(CoordinateSystem::GeoKeys { keys, doubles, text })) => {
            (keys.clone(), &doubles[..], text.clone())
        }
        // Keys cannot say every system, so GDAL and ArcGIS both read one from this citation.
        Some(Some(CoordinateSystem::Wkt(wkt))) => {
            let text = format!("ESRI PE String = {wkt}|");
            let citation = [PROJECTED_CITATION, Tag::GeoAsciiParamsTag.to_u16(), text.len() as u16, 0];
            (vec![short(MODEL_TYPE, USER_DEFINED), citation], &[][..], text)
        }
        Some(_) if place.is_some_and(|place| place.per_metre != [1.0; 2]) => {
            (Vec::new(), &[][..], String::new())
        }
        _ => (vec![short(MODEL_TYPE, USER_DEFINED), short(LINEAR_UNIT, METRE)], &[][..], String::new()),
    };
    // Heights are metres now, whatever the survey's were.
    keys.retain(|[key, ..]| *key != RASTER_TYPE && !(VERTICAL_CRS..=VERTICAL_UNIT).contains(key));
    keys.push(short(RASTER_TYPE, PIXEL_IS_AREA));
    keys.extend(is_height.then_some(short(VERTICAL_UNIT, METRE)));
    keys.sort_unstable();
    keys.insert(0, [1, 1, 0, keys.len() as u16]);
    tags.write_tag(Tag::GeoKeyDirectoryTag, keys.as_flattened())?;
    if !doubles.is_empty() {
        tags.write_tag(Tag::GeoDoubleParamsTag, doubles)?;
    }
    if !text.is_empty() {
        // Byte for byte, because the keys count those.
        let ascii: String =
            text.bytes().map(|byte| if (1..128).contains(&byte) { char::from(byte) } else { '?' }).collect();
        tags.write_tag(Tag::GeoAsciiParamsTag, ascii.as_str())?;
    }
    Ok(())
}
