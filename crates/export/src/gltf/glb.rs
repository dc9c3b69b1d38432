//! Writes glTF 2.0 in its binary form. Positions go in as the world's, and are turned to glTF's axes here.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use ecotone_core::math::libm;
use ecotone_core::{Colour, Instance};
use ecotone_engine::{Error, Result};
use glam::DVec3;
use serde_json::{Value, json};

use crate::instances::foot;
use crate::out::{GLB_TOO_LARGE, OutputFolder};

// The numbers that the specification gives these.
const FLOAT: u32 = 5126;
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const VERTICES: u32 = 34962;
const INDICES: u32 = 34963;
const INSTANCING: &str = "EXT_mesh_gpu_instancing";

/// From east, north and up to glTF's right, up and toward the viewer. Subtracting from 0 makes no -0.
pub(crate) fn to_y_up<T: Copy + Default + std::ops::Sub<Output = T>>([x, y, z]: [T; 3]) -> [T; 3] {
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

/// Triangles of one material. Lists other than the positions and the triangles may be empty.
#[derive(Debug, Default)]
pub(crate) struct Primitive {
    /// Metres east, north and up from its node.
    pub(crate) positions: Vec<[f32; 3]>,
    pub(crate) normals: Vec<[f32; 3]>,
    /// In glTF's own axes, since only a user's model has them.
    pub(crate) tangents: Vec<[f32; 4]>,
    /// What [`linear`] gave.
    pub(crate) colours: Vec<[u16; 4]>,
    /// Each set of texture coordinates.
    pub(crate) uvs: Vec<Vec<[f32; 2]>>,
    /// Counter-clockwise seen from the front. There is at least one.
    pub(crate) triangles: Vec<[u32; 3]>,
    /// Its number among the file's materials.
    pub(crate) material: usize,
}

/// A file in the making. Each method returns the number of what it adds.
#[derive(Debug, Default)]
pub(crate) struct Glb {
    binary: Vec<u8>,
    /// The top-level arrays, by name.
    lists: BTreeMap<&'static str, Vec<Value>>,
    children: BTreeSet<usize>,
    /// None is marked as required, since some readers would then refuse the whole file.
    pub(crate) extensions: BTreeSet<String>,
}

fn rotation(it: &Instance) -> [f32; 4] {
    let [x, y, z, w] = it.rotation();
    let [x, y, z] = to_y_up([x, y, z]);
    [x, y, z, w]
}

impl Glb {
    pub(crate) fn count(&self, list: &str) -> usize {
        self.lists.get(list).map_or(0, Vec::len)
    }

    pub(crate) fn push(&mut self, list: &'static str, value: Value) -> usize {
        self.lists.entry(list).or_default().push(value);
        self.count(list) - 1
    }

    /// A matt material that takes its colour from the vertices, unless `more` has a colour or a texture.
    pub(crate) fn material(&mut self, name: &str, mut more: Value) -> usize {
        more["metallicFactor"] = 0.into();
        self.push("materials", json!({"name": name, "pbrMetallicRoughness": more}))
    }

    pub(crate) fn image(&mut self, bytes: &[u8], mime: &str) -> usize {
        let view = self.view(bytes.iter().copied(), None);
        self.push("images", json!({"bufferView": view, "mimeType": mime}))
    }

    pub(crate) fn mesh(&mut self, name: &str, primitives: &[Primitive]) -> usize {
        let primitive = |it: &Primitive| {
            let mut vectors =
                |all: &[[f32; 3]]| self.floats(all.iter().copied().map(to_y_up), Some(VERTICES));
            let mut attributes = json!({"POSITION": vectors(&it.positions)});
            if !it.normals.is_empty() {
                attributes["NORMAL"] = vectors(&it.normals).into();
            }
            if !it.tangents.is_empty() {
                attributes["TANGENT"] = self.floats(it.tangents.iter().copied(), Some(VERTICES)).into();
            }
            for (set, uvs) in it.uvs.iter().enumerate() {
                attributes[format!("TEXCOORD_{set}")] =
                    self.floats(uvs.iter().copied(), Some(VERTICES)).into();
            }
            if !it.colours.is_empty() {
                let view = self
                    .view(it.colours.as_flattened().iter().flat_map(|it| it.to_le_bytes()), Some(VERTICES));
                let colours = json!({"bufferView": view, "componentType": UNSIGNED_SHORT, "normalized": true, "count": it.colours.len(), "type": "VEC4"});
                attributes["COLOR_0"] = self.push("accessors", colours).into();
            }
            let indices = it.triangles.as_flattened();
            let view = self.view(indices.iter().flat_map(|index| index.to_le_bytes()), Some(INDICES));
            let indices = json!({"bufferView": view, "componentType": UNSIGNED_INT, "count": indices.len(), "type": "SCALAR"});
            json!({"attributes": attributes, "indices": self.push("accessors", indices), "material": it.material})
        };
        let primitives: Vec<Value> = primitives.iter().map(primitive).collect();
        self.push("meshes", json!({"name": name, "primitives": primitives}))
    }

    /// Puts a mesh in the scene, so many metres east, north and up.
    pub(crate) fn node(&mut self, name: &str, mesh: usize, place: [f64; 3]) -> usize {
        self.placed(json!({"name": name, "mesh": mesh}), place)
    }

    /// Puts a mesh in the scene as one instance.
    pub(crate) fn instance(&mut self, name: &str, mesh: usize, it: &Instance) -> usize {
        self.placed(
            json!({"name": name, "mesh": mesh, "rotation": rotation(it), "scale": ([it.scale; 3])}),
            foot(it).into(),
        )
    }

    /// Puts a mesh in the scene as many instances, which lie near `anchor`.
    pub(crate) fn instances(
        &mut self,
        name: &str,
        mesh: usize,
        all: &[&Instance],
        anchor: [f64; 3],
    ) -> usize {
        let place = |it: &&Instance| to_y_up((foot(it) - DVec3::from(anchor)).as_vec3().to_array());
        let attributes = json!({
            "TRANSLATION": self.floats(all.iter().map(place), None),
            "ROTATION": self.floats(all.iter().map(|it| rotation(it)), None),
            "SCALE": self.floats(all.iter().map(|it| [it.scale; 3]), None),
        });
        self.extensions.insert(INSTANCING.to_owned());
        self.placed(
            json!({"name": name, "mesh": mesh, "extensions": {INSTANCING: {"attributes": attributes}}}),
            anchor,
        )
    }

    /// Gathers nodes under one, if there are any.
    pub(crate) fn group(&mut self, name: &str, children: Vec<usize>) {
        if !children.is_empty() {
            self.children.extend(&children);
            self.push("nodes", json!({"name": name, "children": children}));
        }
    }

    fn placed(&mut self, mut node: Value, place: [f64; 3]) -> usize {
        if place != [0.0; 3] {
            node["translation"] = json!(to_y_up(place));
        }
        self.push("nodes", node)
    }

    fn view(&mut self, bytes: impl Iterator<Item = u8>, target: Option<u32>) -> usize {
        let start = self.binary.len();
        self.binary.extend(bytes);
        let mut view = json!({"buffer": 0, "byteOffset": start, "byteLength": self.binary.len() - start});
        target.into_iter().for_each(|target| view["target"] = target.into());
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    fn floats<const N: usize>(
        &mut self,
        all: impl ExactSizeIterator<Item = [f32; N]> + Clone,
        target: Option<u32>,
    ) -> usize {
        let extreme = |pick: fn(f32, f32) -> f32| {
            all.clone().reduce(|a, b| std::array::from_fn(|at| pick(a[at], b[at]))).map(Vec::from)
        };
        let view = self.view(all.clone().flatten().flat_map(f32::to_le_bytes), target);
        let accessor = json!({"bufferView": view, "componentType": FLOAT, "count": all.len(), "type": format!("VEC{N}"), "min": extreme(f32::min), "max": extreme(f32::max)});
        self.push("accessors", accessor)
    }

    pub(crate) fn write(mut self, out: &OutputFolder, name: &str) -> Result<()> {
        // Some readers refuse a scene with no node.
        if self.count("nodes") == 0 {
            self.push("nodes", json!({"name": "nothing"}));
        }
        let roots: Vec<usize> =
            (0..self.count("nodes")).filter(|node| !self.children.contains(node)).collect();
        let mut root = json!({"asset": {"version": "2.0", "generator": "Ecotone"}, "scene": 0, "scenes": [{"nodes": roots}]});
        let buffers =
            Vec::from_iter((!self.binary.is_empty()).then(|| json!({"byteLength": self.binary.len()})));
        self.lists.extend([
            ("buffers", buffers),
            ("extensionsUsed", self.extensions.into_iter().map(Value::from).collect()),
        ]);
        // The format allows no empty list.
        self.lists
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .for_each(|(key, list)| root[key] = list.into());
        let mut text = root.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let parts =
            [(b"JSON", &text), (b"BIN\0", &self.binary)].into_iter().filter(|(_, part)| !part.is_empty());
        let length = u32::try_from(12 + parts.clone().map(|(_, part)| 8 + part.len()).sum::<usize>());
        let length = length.map_err(|_| Error::Request(GLB_TOO_LARGE.to_owned()))?;
        out.write_with(name, |file| {
            file.write_all(&[*b"glTF", 2_u32.to_le_bytes(), length.to_le_bytes()].concat())?;
            parts.clone().try_for_each(|(kind, part)| {
                file.write_all(&[(part.len() as u32).to_le_bytes(), *kind].concat())?;
                file.write_all(part)
            })
        })
    }
}
