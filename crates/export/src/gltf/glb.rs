//! Puts meshes and nodes in a GLB file. Positions go in as the world's, and are turned to glTF's axes here.

use ecotone_core::math::libm;
use ecotone_core::{Colour, Instance};
use glam::DVec3;
use serde_json::{Value, json};

use super::container::Glb;
use crate::instances::foot;

// The numbers that the specification gives these.
const FLOAT: u32 = 5126;
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const VERTICES: u32 = 34962;
const INDICES: u32 = 34963;
const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub(super) const LOD: &str = "MSFT_lod";
/// Godot takes a node whose name ends so for a collider.
pub(super) const COLLISION_SUFFIX: &str = "-colonly";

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
#[derive(Clone, Debug, Default)]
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

/// The meshes that draw one kind.
#[derive(Clone)]
pub(crate) struct Meshes {
    /// Its levels of detail, from the finest. There is at least one.
    pub(crate) levels: Vec<usize>,
    pub(crate) collision: Option<usize>,
}

fn rotation(it: &Instance) -> [f32; 4] {
    let [x, y, z, w] = it.rotation();
    let [x, y, z] = to_y_up([x, y, z]);
    [x, y, z, w]
}

impl Glb<'_> {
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
        self.push("nodes", placed(json!({"name": name, "mesh": mesh}), place))
    }

    /// Puts a kind in the scene as one instance, and returns its nodes.
    pub(crate) fn instance(&mut self, name: &str, meshes: &Meshes, it: &Instance) -> Vec<usize> {
        let pose = json!({"rotation": rotation(it), "scale": ([it.scale; 3])});
        self.model(name, meshes, &placed(pose, foot(it).into()))
    }

    /// The same for many instances, which lie near `anchor`.
    pub(crate) fn instances(
        &mut self,
        name: &str,
        meshes: &Meshes,
        all: &[Instance],
        anchor: [f64; 3],
    ) -> Vec<usize> {
        let place = |it: &Instance| to_y_up((foot(it) - DVec3::from(anchor)).as_vec3().to_array());
        let attributes = json!({
            "TRANSLATION": self.floats(all.iter().map(place), None),
            "ROTATION": self.floats(all.iter().map(rotation), None),
            "SCALE": self.floats(all.iter().map(|it| [it.scale; 3]), None),
        });
        self.extensions.insert(INSTANCING.to_owned());
        self.model(
            name,
            meshes,
            &placed(json!({"extensions": {INSTANCING: {"attributes": attributes}}}), anchor),
        )
    }

    /// A node for the finest level, which names those of the others, and one beside it for the collider. All have one pose.
    fn model(&mut self, name: &str, meshes: &Meshes, pose: &Value) -> Vec<usize> {
        let node = |suffix: &str, mesh: usize| {
            let mut node = pose.clone();
            node["name"] = format!("{name}{suffix}").into();
            node["mesh"] = mesh.into();
            node
        };
        let mut finest = node("", meshes.levels[0]);
        if meshes.levels.len() > 1 {
            let coarser = meshes.levels.iter().enumerate().skip(1);
            let ids: Vec<usize> = coarser
                .map(|(level, mesh)| self.push("nodes", node(&format!("_LOD{level}"), *mesh)))
                .collect();
            self.nest(&ids);
            self.extensions.insert(LOD.to_owned());
            finest["extensions"][LOD] = json!({"ids": ids});
        }
        let collider = meshes.collision.map(|mesh| node(COLLISION_SUFFIX, mesh));
        [finest].into_iter().chain(collider).map(|node| self.push("nodes", node)).collect()
    }

    /// Gathers nodes under one, if there are any.
    pub(crate) fn group(&mut self, name: &str, children: Vec<usize>) {
        if !children.is_empty() {
            self.nest(&children);
            self.push("nodes", json!({"name": name, "children": children}));
        }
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
}

fn placed(mut node: Value, place: [f64; 3]) -> Value {
    if place != [0.0; 3] {
        node["translation"] = json!(to_y_up(place));
    }
    node
}
