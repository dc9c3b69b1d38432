//! What is neither a raster nor scattered, as JSON. Positions are the world's own metres.

use std::collections::BTreeMap;

use ecotone_core::host::{AnyLayer, LayerType};
use ecotone_core::{
    BiomeInstance, BiomeInstances, Instance, Instances, Layer, Legend, Path, Paths, Pool, Shapes,
};
use ecotone_drawing::geojson::Document;
use serde::Serialize;
use serde_json::{Value, json};

/// Whether [`record`] takes layers of a type.
pub(crate) fn is_record(layer: LayerType) -> bool {
    layer.json || [Paths::NAME, Pool::NAME, Shapes::NAME].contains(&layer.name)
}

/// A value as one line. Unlike a `Value`, this keeps an f32's digits few.
pub(crate) fn line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("exports hold only what JSON can") + "\n"
}

/// A legend's names, as a list.
pub(crate) fn names(legend: &Legend) -> String {
    line(&legend.names().collect::<Vec<_>>())
}

/// A layer's file: its extension and its text.
pub(crate) fn record(layer: &AnyLayer) -> Option<(&'static str, String)> {
    if let Some(shapes) = layer.get::<Shapes>() {
        return Some(("geojson", Document::from_iter(shapes.iter()).text()));
    }
    let plain = layer.get().map(|Pool(legend)| names(legend)).or_else(|| Some(layer.json()? + "\n"));
    plain.map(|text| ("json", text)).or_else(|| Some(("geojson", line(&geojson(layer.get()?)))))
}

pub(crate) fn places(all: &Instances) -> String {
    let place = |it: &Instance| json!({"id": it.id.to_string(), "kind": all.kind(it).name, "name": all.name(it), "position": (it.x, it.y, it.z), "radius": it.collision});
    line(&all.iter().map(place).collect::<Vec<_>>())
}

/// The biome instances that some chunks hold.
#[derive(Debug, Default)]
pub(crate) struct BiomeInstanceTable(BTreeMap<u64, Value>);

impl BiomeInstanceTable {
    pub(crate) fn add(&mut self, slices: &[BiomeInstances]) {
        for (instance, slice) in
            slices.iter().flat_map(|slice| slice.present().into_iter().map(move |it| (it, slice)))
        {
            self.0.entry(instance.id).or_insert_with(|| describe(instance, slice.legend()));
        }
    }

    pub(crate) fn text(&self) -> String {
        line(&self.0.values().collect::<Vec<_>>())
    }
}

/// A LineString for each path. Coordinates are the world's own metres, not degrees.
fn geojson(paths: &Paths) -> Value {
    let feature = |path: &Path| {
        let widths: Vec<f32> = path.vertices.iter().map(|vertex| vertex.width).collect();
        let depths: Vec<f32> = path.vertices.iter().map(|vertex| vertex.depth).collect();
        let points: Vec<_> = path.vertices.iter().map(|vertex| (vertex.x, vertex.y, vertex.z)).collect();
        json!({
            "type": "Feature",
            "geometry": {"type": "LineString", "coordinates": points},
            "properties": {
                // As text, because many JSON readers round large numbers.
                "id": path.id.to_string(),
                "kind": paths.kind(path).name,
                "from": path.ends[0],
                "to": path.ends[1],
                "width": widths.iter().copied().map(f64::from).sum::<f64>() / widths.len() as f64,
                "widths": widths,
                "depths": depths,
            },
        })
    };
    json!({"type": "FeatureCollection", "features": paths.iter().map(feature).collect::<Vec<_>>()})
}

/// Ids are text, because many JSON readers round large numbers.
fn describe(instance: &BiomeInstance, legend: &Legend) -> Value {
    let biome = |class: u16| &legend[usize::from(class)].name;
    let borders: Vec<_> = instance
        .borders
        .iter()
        .map(|other| json!({"id": other.id.to_string(), "biome": biome(other.class), "name": other.name}))
        .collect();
    let centroid: Vec<f64> = instance.centroid.into_iter().chain(instance.height).collect();
    json!({"id": instance.id.to_string(), "biome": biome(instance.class), "name": instance.name, "centroid": centroid, "choices": instance.choices, "density": instance.density, "borders": borders})
}
