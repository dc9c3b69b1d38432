//! How an image lies on the Earth, as far as that tells its direction and a pixel's size on the ground.

use ecotone_core::math::libm;
use ecotone_core::{CoordinateSystem, Error, Georeference, Sides};

use crate::formats::number;
use crate::pixels::Pixels;

/// WGS 84's semi-major axis in metres, and the square of its eccentricity.
const EQUATOR_RADIUS: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 0.006_694_379_990_14;

pub(crate) const FOOT: f64 = 0.3048;
pub(crate) const SURVEY_FOOT: f64 = 1200.0 / 3937.0;

/// Where a file names no unit and its coordinates could be degrees, pixels under the first are degrees (550 m, or
/// 5 mm), and pixels under the second could be either.
const SURELY_DEGREES: f64 = 0.005;
const MAYBE_DEGREES: f64 = 0.1;
/// The most that rows may lean and still count as running east: half a degree.
const MAX_LEAN: f64 = 0.01;

/// From pixels to the map's x and y.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transform {
    /// Where the first pixel's outer corner is.
    pub(crate) origin: [f64; 2],
    /// The offset from one column to the next.
    pub(crate) column: [f64; 2],
    /// The offset from one row to the next.
    pub(crate) row: [f64; 2],
}

impl Transform {
    /// For a file that is placed on a map, but not by a regular grid.
    pub(crate) const IRREGULAR: Self = Self { origin: [0.0; 2], column: [0.0; 2], row: [0.0; 2] };

    /// Rows run east, and the first is the northernmost.
    pub(crate) fn north_up(origin: [f64; 2], [east, north]: [f64; 2]) -> Self {
        Self { origin, column: [east, 0.0], row: [0.0, -north] }
    }

    pub(crate) fn of_world_file(text: &str) -> Option<Self> {
        let numbers: Vec<f64> = text.split_whitespace().map(number).collect::<Option<_>>()?;
        let [column, row, origin] = numbers.as_chunks().0.try_into().ok()?;
        Some(Self { origin, column, row }.by_centres())
    }

    /// The one that is meant where a file places its pixels' centres, and not their corners.
    pub(crate) fn by_centres(self) -> Self {
        Self {
            origin: [0, 1].map(|axis| self.origin[axis] - (self.column[axis] + self.row[axis]) / 2.0),
            ..self
        }
    }

    /// Whether its rows run east or west, and its columns north or south.
    pub(crate) fn is_upright(&self) -> bool {
        self.column[1].abs() < MAX_LEAN * self.column[0].abs()
            && self.row[0].abs() < MAX_LEAN * self.row[1].abs()
    }
}

/// What a map's x and y measure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Projection {
    /// Distances on the ground, in a unit of this many metres. UTM and national grids are true to a thousandth.
    Plane(f64),
    /// Longitude and latitude.
    Degrees,
    /// The same, times the length of a degree at the equator.
    Equirectangular,
    /// Mercator on the ellipsoid.
    Mercator,
    /// Mercator as if the Earth were a sphere.
    WebMercator,
    /// Another of those kinds, whose stretch goes by parameters of its own.
    Stretched,
}

impl Projection {
    /// One of those that stretch the ground, by its EPSG or ESRI code.
    pub(crate) fn coded(code: u16) -> Option<Self> {
        match code {
            3857 | 3785 => Some(Self::WebMercator),
            3395 | 3832 | 54004 => Some(Self::Mercator),
            4087 | 32662 | 54001 => Some(Self::Equirectangular),
            _ => None,
        }
    }

    /// The same by its name.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase().replace(['_', '-'], " ");
        let names = [
            ("pseudo mercator", Self::WebMercator),
            ("web mercator", Self::WebMercator),
            ("auxiliary sphere", Self::WebMercator),
            ("google maps", Self::WebMercator),
            ("world mercator", Self::Mercator),
            ("world equidistant cylindrical", Self::Equirectangular),
            ("plate carree", Self::Equirectangular),
        ];
        let is_mercator =
            name.contains("mercator") && !name.contains("transverse") && !name.contains("oblique");
        let is_stretched =
            is_mercator || name.contains("equirectangular") || name.contains("equidistant cyl");
        let known =
            names.into_iter().find_map(|(words, projection)| name.contains(words).then_some(projection));
        known.or(is_stretched.then_some(Self::Stretched))
    }

    /// Metres on the ground for one unit of x and one of y, at some y, if that can be told.
    fn scale_at(self, y: f64) -> Option<[f64; 2]> {
        let eccentricity = ECCENTRICITY_SQUARED.sqrt();
        let on_sphere = |isometric: f64| libm::atan(libm::sinh(isometric));
        let latitude = match self {
            Self::Plane(unit) => return Some([unit; 2]),
            Self::Stretched => return None,
            Self::Degrees => y.to_radians(),
            Self::Equirectangular => y / EQUATOR_RADIUS,
            Self::WebMercator => on_sphere(y / EQUATOR_RADIUS),
            // Each round gains two digits.
            Self::Mercator => (0..5).fold(0.0, |latitude: f64, _| {
                on_sphere(y / EQUATOR_RADIUS + eccentricity * libm::atanh(eccentricity * libm::sin(latitude)))
            }),
        };
        // Metres in a radian of longitude, and in one of latitude.
        let (sine, cosine) = libm::sincos(latitude);
        let flattened = 1.0 - ECCENTRICITY_SQUARED * sine * sine;
        let parallel = EQUATOR_RADIUS * cosine / flattened.sqrt();
        let meridian = EQUATOR_RADIUS * (1.0 - ECCENTRICITY_SQUARED) / (flattened * flattened.sqrt());
        Some(match self {
            Self::Degrees => [parallel, meridian].map(f64::to_radians),
            Self::WebMercator => [parallel, meridian * cosine].map(|metres| metres / EQUATOR_RADIUS),
            Self::Mercator => [parallel / EQUATOR_RADIUS; 2],
            _ => [parallel, meridian].map(|metres| metres / EQUATOR_RADIUS),
        })
    }
}

/// The projection and the heights' unit in a `.prj` file: well-known text, or ArcInfo's older list of keywords.
pub(crate) fn read_wkt(text: &str) -> (Option<Projection>, Option<f64>) {
    let text = text.to_lowercase();
    let vertical = ["vertcs[", "vert_cs[", "vertcrs["].into_iter().find_map(|start| text.find(start));
    let (map, heights) = text.split_at(vertical.unwrap_or(text.len()));
    // As in `UNIT["Foot_US",0.3048006096]`. The last is the map's own.
    let unit = |part: &str| number(part.rsplit_once("unit[")?.1.split([',', ']']).nth(1)?);
    let keyword = |key: &str| {
        map.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(char::is_whitespace)).map(str::trim)
    };
    let projection = if map.contains("projcs[") || map.contains("projcrs[") {
        Projection::named(map).or(unit(map).map(Projection::Plane))
    } else if map.contains("geogcs[")
        || map.contains("geogcrs[")
        || keyword("projection") == Some("geographic")
    {
        Some(Projection::Degrees)
    } else {
        keyword("units").and_then(unit_named).map(Projection::Plane)
    };
    (projection, unit(heights))
}

/// The metres in a unit of length.
pub(crate) fn unit_named(name: &str) -> Option<f64> {
    match name.trim().to_lowercase().replace("meter", "metre").trim_end_matches('s') {
        "m" | "metre" => Some(1.0),
        "km" | "kilometre" => Some(1000.0),
        "dm" | "decimetre" => Some(0.1),
        "cm" | "centimetre" => Some(0.01),
        "mm" | "millimetre" => Some(0.001),
        "ft" | "foot" | "feet" | "international foot" => Some(FOOT),
        "ftu" | "us-ft" | "foot_u" | "us survey foot" | "us survey feet" => Some(SURVEY_FOOT),
        _ => None,
    }
}

/// A geographic system by its EPSG code: the keys for the model's type and for that.
pub(crate) fn geographic_system(code: u16) -> CoordinateSystem {
    CoordinateSystem::GeoKeys {
        keys: vec![[1024, 0, 1, 2], [2048, 0, 1, code]],
        doubles: Vec::new(),
        text: String::new(),
    }
}

/// The system of a `.prj` file, unless that is ArcInfo's older list of keywords.
pub(crate) fn wkt_system(text: &str) -> Option<CoordinateSystem> {
    text.contains('[').then(|| CoordinateSystem::Wkt(text.trim().to_owned()))
}

/// Where an image lies on a map.
#[derive(Clone, Debug)]
pub struct MapPlace {
    /// The middle of its south-west pixel.
    first: [f64; 2],
    /// From one pixel to the next, east and north.
    steps: [f64; 2],
    system: Option<CoordinateSystem>,
}

impl MapPlace {
    pub(crate) fn of(pixels: &Pixels) -> Option<Self> {
        let transform = pixels.transform.filter(Transform::is_upright)?;
        let steps = [transform.column[0], transform.row[1]];
        let counts = [pixels.width, pixels.height()];
        let first = [0, 1].map(|axis| {
            transform.origin[axis] + (steps[axis] * counts[axis] as f64).min(0.0) + steps[axis].abs() / 2.0
        });
        Some(Self { first, steps: steps.map(f64::abs), system: pixels.system.clone() })
    }

    /// Where a world lies that has the south-west pixel at `origin`, and pixels of some size.
    pub fn georeference(self, origin: [f64; 2], pixel: Sides) -> Option<Georeference> {
        let per_metre = [self.steps[0] / pixel.east, self.steps[1] / pixel.north];
        Georeference::new(
            [0, 1].map(|axis| self.first[axis] - origin[axis] * per_metre[axis]),
            per_metre,
            self.system,
        )
    }
}

/// What a file says of its pixels' size on the ground.
#[derive(Clone, Debug)]
pub struct PixelSize(Result<Sides, String>);

impl PixelSize {
    pub(crate) fn of(pixels: &Pixels) -> Self {
        Self(pixels.transform.map_or(Ok(1.0.into()), |transform| measure(&transform, pixels)))
    }

    /// The size that a stage's setting `pixel` states. Without that, the file's own in metres, at its middle latitude,
    /// or 1 m if it has none.
    pub fn unless(&self, stated: Option<Sides>) -> ecotone_core::Result<Sides> {
        let refuse = |reason: &String| Error::new(format!("{reason}, so give `pixel` in metres")).at("pixel");
        stated.map_or_else(|| self.0.as_ref().copied().map_err(refuse), Ok)
    }
}

fn measure(transform: &Transform, pixels: &Pixels) -> Result<Sides, String> {
    if !transform.is_upright() {
        return Err("the file does not lie on a map as a grid with north up".to_owned());
    }
    let steps = [transform.column[0], transform.row[1]];
    let counts = [pixels.width, pixels.height()];
    let [x, y] = [0, 1].map(|axis| transform.origin[axis] + steps[axis] * counts[axis] as f64 / 2.0);
    let could_be_degrees = x.abs() <= 360.0 && y.abs() < 90.0;
    let projection = match (pixels.projection, steps[1].abs()) {
        (Some(projection), _) => projection,
        (None, ..SURELY_DEGREES) if could_be_degrees => Projection::Degrees,
        (None, step @ ..MAYBE_DEGREES) if could_be_degrees => {
            return Err(format!(
                "neither the file nor a .prj beside it says if its pixels of {step} are degrees"
            ));
        }
        (None, _) => Projection::Plane(1.0),
    };
    let scale = projection.scale_at(y).ok_or("the file's projection stretches the ground")?;
    let [east, north] = [0, 1].map(|axis| steps[axis].abs() * scale[axis]);
    let is_on_earth = projection != Projection::Degrees || could_be_degrees;
    match is_on_earth && [east, north].iter().all(|side| (1e-6..=1e7).contains(side)) {
        true => Ok(Sides { east, north }),
        false => Err(format!(
            "the file puts pixels of {} x {} at {x}, {y}, which cannot be",
            steps[0],
            steps[1].abs()
        )),
    }
}
