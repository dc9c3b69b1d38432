//! One drawn shape.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::curve::{crossing, curved, holds, signed_area};
use crate::{Error, Key, Range, Rect, Result};

/// The furthest that a point may be from the origin, in metres.
const MAX_COORDINATE: f64 = 1e9;

/// What sort of shape a feature is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Geometry {
    /// One spot.
    Point,
    /// Two or more points, in order.
    Line,
    /// A ring, and any holes in it.
    Polygon,
}

/// The value of one of a feature's properties.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Property {
    /// `true` or `false`.
    Truth(bool),
    /// A number.
    Number(f64),
    /// A text.
    Text(String),
}

impl Property {
    /// The number, which may be written as a text, as a text column of a table holds it.
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Text(text) => text.trim().parse().ok(),
            Self::Truth(_) => None,
        }
    }

    /// The truth, which may be written as 1 or 0, or as a word.
    pub fn truth(&self) -> Option<bool> {
        match self.to_string().to_lowercase().as_str() {
            "true" | "yes" | "1" => Some(true),
            "false" | "no" | "0" => Some(false),
            _ => None,
        }
    }

    /// Whether it reads the same as a text, whatever the case.
    pub fn is(&self, text: &str) -> bool {
        self.to_string().to_lowercase() == text.trim().to_lowercase()
    }
}

impl Display for Property {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Truth(truth) => truth.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.trim().fmt(f),
        }
    }
}

/// A point, a line or a polygon, with its properties. Positions are metres east and north of the origin.
#[derive(Clone, Debug, PartialEq)]
pub struct Feature {
    id: u64,
    geometry: Geometry,
    points: Vec<Vec<[f64; 2]>>,
    /// The curves through the points, if it is smooth.
    curves: Option<Vec<Vec<[f64; 2]>>>,
    properties: BTreeMap<String, Property>,
    bounds: Rect,
}

impl Feature {
    /// A sound shape, or what is wrong with it. `points` holds one list for a point or a line, and one for each ring of
    /// a polygon, the outer first. Rings may be open or closed, and run either way.
    ///
    /// The names of properties are taken in lower case, and a blank text is no value. With the property `smooth`, lines and
    /// rings curve through their points.
    pub fn new(
        geometry: Geometry,
        mut points: Vec<Vec<[f64; 2]>>,
        properties: impl IntoIterator<Item = (String, Property)>,
    ) -> Result<Self> {
        points.iter_mut().for_each(Vec::dedup);
        if let Some([x, y]) =
            points.iter().flatten().find(|point| !point.iter().all(|it| it.abs() <= MAX_COORDINATE))
        {
            return Err(Error::new(format!("the point {x:e},{y:e} is over a million kilometres away")));
        }
        match (geometry, &points[..]) {
            (Geometry::Point, [only]) if only.len() == 1 => {}
            (Geometry::Point, _) => return Err(Error::new("a point needs one position")),
            (Geometry::Line, [only]) if only.len() >= 2 => {}
            (Geometry::Line, _) => return Err(Error::new("a line needs two different points")),
            (Geometry::Polygon, _) => mend_rings(&mut points)?,
        }
        let properties = named(properties)?;
        let id = digest(geometry, &points, &properties);
        let mut feature =
            Self { id, geometry, points, curves: None, properties, bounds: Rect::new(0.0, 0.0, 0.0, 0.0) };
        let smooth = feature.property("smooth").map(|it| {
            it.truth().ok_or_else(|| Error::new(format!("its `smooth` is `{it}`; expected true or false")))
        });
        if smooth.transpose()? == Some(true) {
            feature.curves = Some(feature.points.iter().map(|points| curved(points)).collect());
        }
        let spots = feature.outlines().iter().flatten().map(|point| Rect::between(*point, *point));
        feature.bounds = spots.reduce(|a, b| a.union(b)).unwrap_or(feature.bounds);
        Ok(feature)
    }

    /// A hash of its points and its properties. Its top bit is clear.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// What sort of shape it is.
    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    /// Its points as they were drawn. A polygon's rings are closed; the outer one runs counter-clockwise, and holes clockwise.
    pub fn points(&self) -> &[Vec<[f64; 2]>] {
        &self.points
    }

    /// The same, or if it is smooth, the curves through them in short straight stretches.
    pub fn outlines(&self) -> &[Vec<[f64; 2]>] {
        self.curves.as_ref().unwrap_or(&self.points)
    }

    /// Its first point.
    pub fn start(&self) -> [f64; 2] {
        self.points[0][0]
    }

    /// Whether it is a polygon, or a line that ends where it starts, as an exported lake's shore does.
    pub fn is_closed(&self) -> bool {
        self.points[0].len() > 3 && self.points[0].first() == self.points[0].last()
    }

    /// Whether it is closed, and a point lies in it and in none of its holes.
    pub fn holds(&self, point: [f64; 2]) -> bool {
        self.is_closed() && self.outlines().iter().filter(|ring| holds(ring, point)).count() % 2 == 1
    }

    /// The box around its outlines. A point's has no size.
    pub fn bounds(&self) -> Rect {
        self.bounds
    }

    /// All its properties.
    pub fn properties(&self) -> &BTreeMap<String, Property> {
        &self.properties
    }

    /// One of them, by its name in lower case.
    pub fn property(&self, name: &str) -> Option<&Property> {
        self.properties.get(name)
    }

    /// A property as text.
    pub fn text(&self, name: &str) -> Option<String> {
        self.property(name).map(Property::to_string)
    }

    /// Whether its property `kind` is this one, whatever the case.
    pub fn is(&self, kind: &str) -> bool {
        self.property("kind").is_some_and(|own| own.is(kind))
    }

    /// A property as a number, or an error that names the feature if it is none, or is outside a range.
    pub fn number(&self, name: &str, within: Range) -> Result<Option<f64>> {
        let read = |property: &Property| {
            property.number().filter(|number| within.contains(*number)).ok_or_else(|| {
                self.error(format!(
                    "has `{property}` for its `{name}`; expected a number from {} to {}",
                    within.min, within.max
                ))
            })
        };
        self.property(name).map(read).transpose()
    }

    /// A property as true or false, or an error that names the feature.
    pub fn truth(&self, name: &str) -> Result<Option<bool>> {
        let read = |property: &Property| {
            property.truth().ok_or_else(|| {
                self.error(format!("has `{property}` for its `{name}`; expected true or false"))
            })
        };
        self.property(name).map(read).transpose()
    }

    /// Refuses it unless it is one of some sorts of shape. A closed line will do for a polygon.
    pub fn expect(&self, sorts: &[Geometry]) -> Result<()> {
        if sorts.contains(&self.geometry) || (self.is_closed() && sorts.contains(&Geometry::Polygon)) {
            return Ok(());
        }
        let wanted: Vec<&str> = sorts.iter().map(|sort| sort.name()).collect();
        Err(self.error(format!("is a {}; expected a {}", self.geometry.name(), wanted.join(" or a "))))
    }

    /// What to call it in a message, such as ``the road `King's Way` at 120,340``. That does not go by its number in its
    /// file, which changes when another is deleted.
    pub fn title(&self) -> String {
        let kind = self.text("kind").unwrap_or_else(|| self.geometry.name().to_owned());
        let name = self.text("name").map(|name| format!(" `{name}`")).unwrap_or_default();
        let [x, y] = self.start();
        format!("the {kind}{name} at {x:.0},{y:.0}")
    }

    /// A sentence that has its title for a subject.
    pub fn error(&self, predicate: impl Display) -> Error {
        Error::new(format!("{} {predicate}", self.title()))
    }
}

impl Geometry {
    /// Its name in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Point => "point",
            Self::Line => "line",
            Self::Polygon => "polygon",
        }
    }
}

/// Closes a polygon's rings and turns them the right way, unless they are unsound.
fn mend_rings(rings: &mut [Vec<[f64; 2]>]) -> Result<()> {
    for ring in rings.iter_mut().filter(|ring| ring.first() != ring.last()) {
        ring.push(ring[0]);
    }
    if rings.is_empty() || rings.iter().any(|ring| ring.len() < 4) {
        return Err(Error::new("each ring of a polygon needs three different points"));
    }
    if let Some([x, y]) = crossing(rings) {
        return Err(Error::new(format!("its edges cross near {x:.1},{y:.1}")));
    }
    for (number, ring) in rings.iter_mut().enumerate() {
        let area = signed_area(ring);
        if area == 0.0 {
            return Err(Error::new("the points of a ring lie on one line"));
        }
        if (area > 0.0) != (number == 0) {
            ring.reverse();
        }
    }
    match rings[1..].iter().find(|hole| !hole.iter().any(|point| holds(&rings[0], *point))) {
        Some(hole) => {
            Err(Error::new(format!("its hole at {:.1},{:.1} lies outside it", hole[0][0], hole[0][1])))
        }
        None => Ok(()),
    }
}

fn named(properties: impl IntoIterator<Item = (String, Property)>) -> Result<BTreeMap<String, Property>> {
    let mut named = BTreeMap::new();
    for (name, value) in properties
        .into_iter()
        .filter(|(_, value)| !matches!(value, Property::Text(text) if text.trim().is_empty()))
    {
        let name = name.trim().to_lowercase();
        if named.insert(name.clone(), value.clone()).is_some_and(|other| other != value) {
            return Err(Error::new(format!("it has two different values for `{name}`")));
        }
    }
    Ok(named)
}

fn digest(geometry: Geometry, points: &[Vec<[f64; 2]>], properties: &BTreeMap<String, Property>) -> u64 {
    let mut key = Key::default().with(geometry as u64);
    for ring in points {
        key =
            ring.iter().flatten().fold(key.with(ring.len() as u64), |key, metres| key.with(metres.to_bits()));
    }
    for text in properties.iter().flat_map(|(name, value)| [name.clone(), value.to_string()]) {
        key = text.bytes().fold(key.with(text.len() as u64), |key, byte| key.with(byte.into()));
    }
    key.bits() >> 1
}
