//! From longitude and latitude to a survey's map, and back.
//!
//! It knows what most surveys come in: degrees, UTM and Web Mercator. WGS 84, ETRS89 and NAD83 differ by under two
//! metres, and are taken as one.

use ecotone_core::math::libm;
use ecotone_core::{CoordinateSystem, Georeference};

/// WGS 84's semi-major axis in metres, and its flattening.
const RADIUS: f64 = 6_378_137.0;
const FLATTENING: f64 = 1.0 / 298.257_223_563;
/// GeoTIFF's keys for a geographic system's code and a projected one's, and its code for "user-defined".
const GEOGRAPHIC_KEY: u16 = 2048;
const PROJECTED_KEY: u16 = 3072;
const USER_DEFINED: u16 = 32767;
/// A survey that names no system is in degrees if a metre adds less than this to its x.
const MAX_DEGREES_PER_METRE: f64 = 1e-3;

/// A coordinate system.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum System {
    Degrees,
    Utm {
        zone: u32,
        is_south: bool,
    },
    WebMercator,
    /// Any other, by its EPSG code.
    Other(u32),
}

impl System {
    fn coded(code: u32) -> Self {
        match code {
            4326 | 4258 | 4269 | 4283 | 4979 | 7844 => Self::Degrees,
            32601..=32660 | 25828..=25838 | 26901..=26923 => Self::Utm { zone: code % 100, is_south: false },
            32701..=32760 => Self::Utm { zone: code % 100, is_south: true },
            3857 | 3785 | 900_913 => Self::WebMercator,
            _ => Self::Other(code),
        }
    }

    /// That of a name such as `urn:ogc:def:crs:EPSG::32633`, `EPSG:4326` or `urn:ogc:def:crs:OGC:1.3:CRS84`.
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name.rsplit([':', '/']).next()? {
            "CRS84" | "CRS84h" | "CRS83" => Some(Self::Degrees),
            code => code.parse().ok().map(Self::coded),
        }
    }

    /// That of a survey, if it can be told.
    pub(crate) fn of(survey: &Georeference) -> Option<Self> {
        match &survey.system {
            Some(CoordinateSystem::GeoKeys { keys, .. }) => {
                let value = |wanted: u16| keys.iter().find(|key| key[0] == wanted).map(|key| key[3]);
                let code =
                    value(PROJECTED_KEY).or(value(GEOGRAPHIC_KEY)).filter(|code| *code != USER_DEFINED)?;
                Some(Self::coded(code.into()))
            }
            Some(CoordinateSystem::Wkt(text)) => Self::of_wkt(&text.to_lowercase().replace('_', " ")),
            _ => (survey.per_metre[0] < MAX_DEGREES_PER_METRE).then_some(Self::Degrees),
        }
    }

    /// ESRI's `.prj` files have no codes, so their names are read too.
    fn of_wkt(text: &str) -> Option<Self> {
        let own_code = text.trim().strip_suffix("]]").and_then(|text| text.rsplit_once("\"epsg\","));
        if let Some(code) = own_code.and_then(|(_, code)| code.trim_matches(['"', ' ']).parse().ok()) {
            return Some(Self::coded(code));
        }
        let name = text.split('"').nth(1)?;
        ["wgs", "etrs", "1983", "nad83", "gda"].iter().find(|datum| name.contains(**datum))?;
        match name.split_once("utm zone ") {
            Some((_, zone)) => Some(Self::Utm {
                zone: zone.strip_suffix(['n', 's'])?.parse().ok()?,
                is_south: zone.ends_with('s'),
            }),
            None if name.contains("web mercator") || name.contains("pseudo-mercator") => {
                Some(Self::WebMercator)
            }
            None => text.starts_with("geog").then_some(Self::Degrees),
        }
    }

    /// The map's x and y at a longitude and a latitude. `None` for a system whose projection is not known here.
    pub(crate) fn project(self, [longitude, latitude]: [f64; 2]) -> Option<[f64; 2]> {
        match self {
            Self::Degrees => Some([longitude, latitude]),
            Self::WebMercator => Some([
                RADIUS * longitude.to_radians(),
                RADIUS * libm::atanh(libm::sin(latitude.to_radians())),
            ]),
            Self::Utm { zone, is_south } => {
                let [east, north] =
                    transverse_mercator(longitude - (6.0 * f64::from(zone) - 183.0), latitude);
                Some([500_000.0 + 0.9996 * east, 0.9996 * north + if is_south { 1e7 } else { 0.0 }])
            }
            Self::Other(_) => None,
        }
    }

    /// The reverse, by Newton's method from the equator.
    pub(crate) fn unproject(self, [x, y]: [f64; 2]) -> Option<[f64; 2]> {
        const NUDGE: f64 = 1e-6;
        let mut guess = match self {
            Self::Utm { zone, .. } => [6.0 * f64::from(zone) - 183.0, 0.0],
            Self::WebMercator => {
                return Some([x / RADIUS, libm::atan(libm::sinh(y / RADIUS))].map(f64::to_degrees));
            }
            _ => return self.project([x, y]),
        };
        for _ in 0..8 {
            let here = self.project(guess)?;
            let slopes = |moved: [f64; 2]| {
                self.project(moved).map(|it| [0, 1].map(|axis| (it[axis] - here[axis]) / NUDGE))
            };
            let [a, c] = slopes([guess[0] + NUDGE, guess[1]])?;
            let [b, d] = slopes([guess[0], guess[1] + NUDGE])?;
            let [east, north] = [x - here[0], y - here[1]];
            guess[0] += (d * east - b * north) / (a * d - b * c);
            guess[1] += (a * north - c * east) / (a * d - b * c);
        }
        Some(guess)
    }
}

/// Metres east and north, for degrees from the central meridian and the equator. This is Krüger's series to the third
/// power of the third flattening, which is true to a millimetre within a zone.
fn transverse_mercator(longitude: f64, latitude: f64) -> [f64; 2] {
    let n = FLATTENING / (2.0 - FLATTENING);
    let eccentricity = 2.0 * n.sqrt() / (1.0 + n);
    let sine = libm::sin(latitude.to_radians());
    let conformal = libm::sinh(libm::atanh(sine) - eccentricity * libm::atanh(eccentricity * sine));
    let (across, along) = libm::sincos(longitude.to_radians());
    let xi = libm::atan2(conformal, along);
    let eta = libm::atanh(across / (1.0 + conformal * conformal).sqrt());

    let terms = [
        n / 2.0 - 2.0 * n * n / 3.0 + 5.0 * n * n * n / 16.0,
        13.0 * n * n / 48.0 - 3.0 * n * n * n / 5.0,
        61.0 * n * n * n / 240.0,
    ];
    let [mut east, mut north] = [eta, xi];
    for (multiple, term) in [2.0, 4.0, 6.0].into_iter().zip(terms) {
        east += term * libm::cos(multiple * xi) * libm::sinh(multiple * eta);
        north += term * libm::sin(multiple * xi) * libm::cosh(multiple * eta);
    }
    let rectifying_radius = RADIUS / (1.0 + n) * (1.0 + n * n / 4.0 + n * n * n * n / 64.0);
    [rectifying_radius * east, rectifying_radius * north]
}
