//! Paths as GeoJSON.

use ecotone_core::{Path, Paths};
use serde_json::{Value, json};

/// A LineString for each path. Coordinates are the world's own metres, not degrees.
pub(crate) fn geojson(paths: &Paths) -> Value {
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
