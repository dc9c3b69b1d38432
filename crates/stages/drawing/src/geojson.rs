//! GeoJSON (RFC 7946), as drawings are read from it and written to it.
//!
//! A [`Document`] keeps all that its file held, so that a change to one shape loses nothing of the others.

use std::collections::{BTreeMap, BTreeSet};

use ecotone_core::{Error, Feature, Geometry, Property, Result};
use serde_json::{Map, Value, json};

/// The member by which a file says that its positions are the world's own metres, and its value.
const UNITS: (&str, &str) = ("units", "world metres");

/// A file of features.
#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    /// Every member but the features.
    header: Map<String, Value>,
    features: Vec<Value>,
}

/// One point, line or polygon of a document, in the file's own coordinates.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// Its feature's number, from 0.
    pub feature: usize,
    /// The JSON pointer from the feature to its coordinates.
    pointer: String,
    /// What sort of shape it is.
    pub geometry: Geometry,
    /// As [`Feature::new`] takes them.
    pub points: Vec<Vec<[f64; 2]>>,
}

impl Default for Document {
    /// One with no features, in the world's metres.
    fn default() -> Self {
        let mut document = Self { header: Map::new(), features: Vec::new() };
        document.mark_as_metres();
        document
    }
}

impl Document {
    /// Reads a feature collection, a feature or a geometry; a blank file has none. It is UTF-8, unless a byte-order mark says UTF-16.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if let Some(at) = text.find(|c| c == '\0' || (is_malformed && c == char::REPLACEMENT_CHARACTER)) {
            let line = 1 + text[..at].matches('\n').count();
            return Err(Error::new(format!("expected GeoJSON that is saved as UTF-8; line {line} is not")));
        }
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let value = serde_json::from_str(&text)
            .map_err(|error| Error::new(format!("this is not GeoJSON: {error}")))?;
        let Value::Object(mut header) = value else {
            return Err(Error::new("this is not GeoJSON: expected an object"));
        };
        let features = match header.remove("features") {
            Some(Value::Array(features)) => features,
            _ if header.contains_key("geometry") => vec![take_object(&mut header)],
            _ if header.contains_key("coordinates") || header.contains_key("geometries") => {
                vec![json!({"type": "Feature", "properties": {}, "geometry": take_object(&mut header)})]
            }
            _ => return Err(Error::new("this is not GeoJSON: it has no list of `features`")),
        };
        Ok(Self { header, features })
    }

    /// Its text, with a line for each feature.
    pub fn text(&self) -> String {
        let header = self.header.iter().filter(|(name, _)| *name != "type");
        let header: String = header.map(|(name, value)| format!("{}: {value}, ", json!(name))).collect();
        let features: Vec<String> = self.features.iter().map(|feature| format!("\n{feature}")).collect();
        format!("{{\"type\": \"FeatureCollection\", {header}\"features\": [{}\n]}}\n", features.join(","))
    }

    /// The name of the coordinate system that it states, such as `urn:ogc:def:crs:EPSG::32633`.
    pub(crate) fn system(&self) -> Option<String> {
        let properties = &self.header.get("crs")?["properties"];
        properties["name"]
            .as_str()
            .map(str::to_owned)
            .or_else(|| Some(format!("EPSG:{}", properties["code"].as_u64()?)))
    }

    pub(crate) fn is_in_metres(&self) -> bool {
        self.header.get(UNITS.0).is_some_and(|units| units == UNITS.1)
    }

    /// Has it say that its positions are the world's metres, so that small ones are never taken for degrees.
    pub fn mark_as_metres(&mut self) {
        self.header.insert(UNITS.0.to_owned(), UNITS.1.into());
    }

    /// Every part of every feature. A feature with no geometry has none.
    pub fn parts(&self) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        for (number, feature) in self.features.iter().enumerate() {
            let geometry =
                feature.get("geometry").ok_or_else(|| self.blame(number, "it has no `geometry`"))?;
            add_parts(geometry, number, "/geometry", &mut parts)
                .map_err(|error| self.blame(number, error))?;
        }
        Ok(parts)
    }

    /// A feature's properties, but for those that are null, lists or objects.
    pub fn properties(&self, feature: usize) -> BTreeMap<String, Property> {
        let all = self.features[feature]["properties"].as_object().into_iter().flatten();
        let plain = all.filter(|(_, value)| !value.is_array() && !value.is_object());
        plain
            .filter_map(|(name, value)| Some((name.clone(), serde_json::from_value(value.clone()).ok()?)))
            .collect()
    }

    /// An error that names a feature by its number, from 1, and by any kind and name that it has.
    pub(crate) fn blame(&self, feature: usize, fault: impl std::fmt::Display) -> Error {
        let properties = self.properties(feature);
        let named = |wanted: &str| properties.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
        let names: Vec<String> =
            ["kind", "name"].into_iter().filter_map(named).map(|(_, value)| format!("`{value}`")).collect();
        let names = if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) };
        Error::new(format!("feature {}{names}: {fault}", feature + 1))
    }

    /// Adds a feature, and returns its number.
    pub fn push(
        &mut self,
        geometry: Geometry,
        points: &[Vec<[f64; 2]>],
        properties: &BTreeMap<String, Property>,
    ) -> usize {
        let name = match geometry {
            Geometry::Point => "Point",
            Geometry::Line => "LineString",
            Geometry::Polygon => "Polygon",
        };
        let geometry = json!({"type": name, "coordinates": coordinates(geometry, points)});
        self.features.push(json!({"type": "Feature", "properties": properties, "geometry": geometry}));
        self.header.remove("bbox");
        self.features.len() - 1
    }

    /// Gives one of its parts the points that `part` now has.
    pub fn replace(&mut self, part: &Part) {
        let feature = &mut self.features[part.feature];
        if let Some(held) = feature.pointer_mut(&part.pointer) {
            let mut new = coordinates(part.geometry, &part.points);
            keep_heights(held, &mut new);
            *held = new;
        }
        feature.as_object_mut().map(|members| members.remove("bbox"));
        self.header.remove("bbox");
    }

    /// Takes a feature out, with all its parts.
    pub fn remove(&mut self, feature: usize) {
        self.features.remove(feature);
    }

    /// Makes here the changes that turned `before` into `after`: features that went are taken out, and new ones added.
    pub fn merge(&mut self, before: &Self, after: &Self) {
        let [old, new, own] = [before, after, &*self]
            .map(|it| it.features.iter().map(Value::to_string).collect::<BTreeSet<_>>());
        self.features
            .retain(|feature| new.contains(&feature.to_string()) || !old.contains(&feature.to_string()));
        let is_added =
            |feature: &&Value| !old.contains(&feature.to_string()) && !own.contains(&feature.to_string());
        self.features.extend(after.features.iter().filter(is_added).cloned());
    }

    /// Gives a feature a property, or takes that away.
    pub fn set(&mut self, feature: usize, name: &str, value: Option<&Property>) {
        let Some(feature) = self.features[feature].as_object_mut() else { return };
        let mut properties =
            feature.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
        let name = properties
            .keys()
            .find(|own| own.trim().eq_ignore_ascii_case(name))
            .map_or(name, |own| own)
            .to_owned();
        match value {
            Some(value) => properties.insert(name, json!(value)),
            None => properties.remove(&name),
        };
        feature.insert("properties".to_owned(), properties.into());
    }
}

impl<'a> FromIterator<&'a Feature> for Document {
    fn from_iter<I: IntoIterator<Item = &'a Feature>>(features: I) -> Self {
        let mut document = Self::default();
        features.into_iter().for_each(|it| _ = document.push(it.geometry(), it.points(), it.properties()));
        document
    }
}

/// A lone feature or geometry, out of the members of its file. What says where it lies stays behind.
fn take_object(header: &mut Map<String, Value>) -> Value {
    let (kept, own) =
        std::mem::take(header).into_iter().partition(|(name, _)| ["crs", UNITS.0].contains(&name.as_str()));
    *header = kept;
    Value::Object(own)
}

fn coordinates(geometry: Geometry, points: &[Vec<[f64; 2]>]) -> Value {
    match geometry {
        Geometry::Point => json!(points[0][0]),
        Geometry::Line => json!(points[0]),
        Geometry::Polygon => json!(points),
    }
}

/// Gives new positions what the old ones had beyond x and y, in each list that still has as many.
fn keep_heights(old: &Value, new: &mut Value) {
    match (old.as_array(), new.as_array_mut()) {
        (Some(old), Some(new)) if new.first().is_some_and(Value::is_number) => {
            new.extend(old.iter().skip(2).cloned())
        }
        (Some(old), Some(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| keep_heights(old, new))
        }
        _ => {}
    }
}

fn add_parts(geometry: &Value, feature: usize, pointer: &str, parts: &mut Vec<Part>) -> Result<()> {
    const TYPES: [&str; 7] = [
        "Point",
        "LineString",
        "Polygon",
        "MultiPoint",
        "MultiLineString",
        "MultiPolygon",
        "GeometryCollection",
    ];
    if geometry.is_null() {
        return Ok(());
    }
    let name = geometry["type"].as_str().ok_or_else(|| Error::new("its geometry has no `type`"))?;
    let sort = match name.strip_prefix("Multi").unwrap_or(name) {
        "Point" => Geometry::Point,
        "LineString" => Geometry::Line,
        "Polygon" => Geometry::Polygon,
        "GeometryCollection" => {
            let mut members = list(&geometry["geometries"])?.iter().enumerate();
            return members.try_for_each(|(number, it)| {
                add_parts(it, feature, &format!("{pointer}/geometries/{number}"), parts)
            });
        }
        _ => return Err(Error::unknown("geometry", name, TYPES)),
    };
    let all = &geometry["coordinates"];
    let members: Vec<(String, &Value)> = match name.starts_with("Multi") {
        true => list(all)?
            .iter()
            .enumerate()
            .map(|(number, it)| (format!("{pointer}/coordinates/{number}"), it))
            .collect(),
        false => vec![(format!("{pointer}/coordinates"), all)],
    };
    // An empty list stands for no geometry.
    for (pointer, coordinates) in
        members.into_iter().filter(|(_, it)| it.as_array().is_none_or(|it| !it.is_empty()))
    {
        let points = match sort {
            Geometry::Point => vec![vec![position(coordinates)?]],
            Geometry::Line => vec![positions(coordinates)?],
            Geometry::Polygon => list(coordinates)?.iter().map(positions).collect::<Result<_>>()?,
        };
        parts.push(Part { feature, pointer, geometry: sort, points });
    }
    Ok(())
}

fn list(value: &Value) -> Result<&[Value]> {
    value
        .as_array()
        .map(Vec::as_slice)
        .ok_or_else(|| Error::new(format!("expected a list of positions, found {}", brief(value))))
}

fn positions(value: &Value) -> Result<Vec<[f64; 2]>> {
    list(value)?.iter().map(position).collect()
}

/// Its x and y. Any height is left out, since the ground decides that.
fn position(value: &Value) -> Result<[f64; 2]> {
    match [0, 1].map(|axis| value[axis].as_f64()) {
        [Some(x), Some(y)] => Ok([x, y]),
        _ => Err(Error::new(format!("expected a position such as [120, 340], found {}", brief(value)))),
    }
}

fn brief(value: &Value) -> String {
    value.to_string().chars().take(40).collect()
}
