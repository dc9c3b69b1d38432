//! Writes glTF 2.0 in its binary form. Positions go in as the world's, and are turned to glTF's axes here.

use std::io::Write;
use std::path::{Path, PathBuf};

use ecotone_core::Colour;
use ecotone_core::math::libm;
use ecotone_engine::{Error, Result};
use ecotone_store::Pending;
use serde_json::{Value, json};

// The numbers that the specification gives these.
const FLOAT: u32 = 5126;
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const VERTICES: u32 = 34962;
const INDICES: u32 = 34963;

/// From east, north and up to glTF's right, up and toward the viewer. Subtracting from 0 makes no -0.
fn turned<T: Copy + Default + std::ops::Sub<Output = T>>([x, y, z]: [T; 3]) -> [T; 3] {
    [x, z, T::default() - y]
}

/// A colour as a vertex holds it: opaque, and in linear light, by sRGB's own curve.
pub(crate) fn linear(Colour([red, green, blue]): Colour) -> [u16; 4] {
    let light = |channel: u8| match f64::from(channel) / 255.0 {
        dark @ ..=0.04045 => dark / 12.92,
        light => libm::pow((light + 0.055) / 1.055, 2.4),
    };
    [red, green, blue, u8::MAX].map(|channel| (light(channel) * f64::from(u16::MAX)).round() as u16)
}

/// Triangles of one material.
#[derive(Debug, Default)]
pub(crate) struct Primitive {
    /// Metres east, north and up from its node.
    pub(crate) positions: Vec<[f32; 3]>,
    pub(crate) normals: Vec<[f32; 3]>,
    /// What [`linear`] gave.
    pub(crate) colours: Vec<[u16; 4]>,
    /// Counter-clockwise seen from the front. There is at least one.
    pub(crate) triangles: Vec<[u32; 3]>,
    /// What [`Glb::material`] returned.
    pub(crate) material: usize,
}

/// A file in the making. Each method returns the number of what it adds.
#[derive(Debug, Default)]
pub(crate) struct Glb {
    binary: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
    materials: Vec<Value>,
    meshes: Vec<Value>,
    nodes: Vec<Value>,
}

fn push(list: &mut Vec<Value>, value: Value) -> usize {
    list.push(value);
    list.len() - 1
}

impl Glb {
    /// A matt material that takes its colour from the vertices.
    pub(crate) fn material(&mut self, name: &str) -> usize {
        push(&mut self.materials, json!({"name": name, "pbrMetallicRoughness": {"metallicFactor": 0}}))
    }

    pub(crate) fn mesh(&mut self, name: &str, primitives: &[Primitive]) -> usize {
        let primitive = |primitive: &Primitive| {
            let view =
                self.view(primitive.colours.as_flattened().iter().flat_map(|it| it.to_le_bytes()), VERTICES);
            let colours = json!({"bufferView": view, "componentType": UNSIGNED_SHORT, "normalized": true, "count": primitive.colours.len(), "type": "VEC4"});
            let attributes = json!({"COLOR_0": push(&mut self.accessors, colours), "POSITION": self.vectors(&primitive.positions), "NORMAL": self.vectors(&primitive.normals)});
            let indices = primitive.triangles.as_flattened();
            let view = self.view(indices.iter().flat_map(|index| index.to_le_bytes()), INDICES);
            let indices = json!({"bufferView": view, "componentType": UNSIGNED_INT, "count": indices.len(), "type": "SCALAR"});
            json!({"attributes": attributes, "indices": push(&mut self.accessors, indices), "material": primitive.material})
        };
        let primitives: Vec<Value> = primitives.iter().map(primitive).collect();
        push(&mut self.meshes, json!({"name": name, "primitives": primitives}))
    }

    /// Puts a mesh in the scene, so many metres east, north and up.
    pub(crate) fn node(&mut self, name: &str, mesh: usize, place: [f64; 3]) -> usize {
        let mut node = json!({"name": name, "mesh": mesh});
        if place != [0.0; 3] {
            node["translation"] = json!(turned(place));
        }
        push(&mut self.nodes, node)
    }

    fn view(&mut self, bytes: impl Iterator<Item = u8>, target: u32) -> usize {
        let start = self.binary.len();
        self.binary.extend(bytes);
        let view = json!({"buffer": 0, "byteOffset": start, "byteLength": self.binary.len() - start, "target": target});
        push(&mut self.views, view)
    }

    fn vectors(&mut self, vectors: &[[f32; 3]]) -> usize {
        let all = || vectors.iter().copied().map(turned);
        let extreme =
            |pick: fn(f32, f32) -> f32| all().reduce(|a, b| [0, 1, 2].map(|axis| pick(a[axis], b[axis])));
        let view = self.view(all().flatten().flat_map(f32::to_le_bytes), VERTICES);
        let accessor = json!({"bufferView": view, "componentType": FLOAT, "count": vectors.len(), "type": "VEC3", "min": extreme(f32::min), "max": extreme(f32::max)});
        push(&mut self.accessors, accessor)
    }

    pub(crate) fn write(mut self, path: &Path) -> Result<PathBuf> {
        // Some readers refuse a scene with no node.
        self.nodes.extend(self.nodes.is_empty().then(|| json!({"name": "nothing"})));
        let scene = json!({"nodes": Vec::from_iter(0..self.nodes.len())});
        let mut root =
            json!({"asset": {"version": "2.0", "generator": "Ecotone"}, "scene": 0, "scenes": [scene]});
        let buffers =
            Vec::from_iter((!self.binary.is_empty()).then(|| json!({"byteLength": self.binary.len()})));
        let lists = [
            ("buffers", buffers),
            ("bufferViews", self.views),
            ("accessors", self.accessors),
            ("materials", self.materials),
            ("meshes", self.meshes),
            ("nodes", self.nodes),
        ];
        // The format allows no empty list.
        lists
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .for_each(|(key, list)| root[key] = list.into());
        let mut text = root.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let parts =
            [(b"JSON", &text), (b"BIN\0", &self.binary)].into_iter().filter(|(_, part)| !part.is_empty());
        let length = u32::try_from(12 + parts.clone().map(|(_, part)| 8 + part.len()).sum::<usize>());
        let length = length.map_err(|_| Error::file(path, TOO_LARGE))?;
        let mut file = Pending::create(path)?;
        file.write(|file| {
            file.write_all(&[*b"glTF", 2_u32.to_le_bytes(), length.to_le_bytes()].concat())?;
            parts.clone().try_for_each(|(kind, part)| {
                file.write_all(&[(part.len() as u32).to_le_bytes(), *kind].concat())?;
                file.write_all(part)
            })
        })?;
        file.finish()
    }
}

pub(crate) const TOO_LARGE: &str = "a GLB file holds at most 4 GB; use --area, --heights or --step";
