//! Copies a user's GLB file into ours, with its materials and textures: a mesh for each level of detail, and one to collide with.

use std::collections::BTreeSet;

use glam::{Mat3, Vec3, vec3};
use gltf::accessor::DataType;
use gltf::mesh::Mode;
use gltf::{Accessor, Semantic};
use serde_json::{Value, json};

use super::container::Glb;
use super::glb::{COLLISION_SUFFIX, LOD, Meshes, Primitive};
use super::parts::Part;

/// Nodes nest no deeper; a file whose nodes hold each other would have no end.
const MAX_DEPTH: usize = 64;
/// The most nodes, counted each time that they are reached.
const MAX_NODES: usize = 100_000;
/// Twice what Unity and Unreal take.
const MAX_LEVELS: usize = 16;

const DAMAGED: &str = "it is damaged, or holds a mesh in a form other than the plain one";

/// A node's place in the model. `glam`'s own affine type is SIMD, whose sums may differ between processors.
#[derive(Clone, Copy)]
struct Transform {
    linear: Mat3,
    translation: Vec3,
}

impl Transform {
    const IDENTITY: Self = Self { linear: Mat3::IDENTITY, translation: Vec3::ZERO };

    /// That of a child node.
    fn of_child(&self, child: &gltf::Node) -> Self {
        let [x, y, z, translation] = child.transform().matrix().map(|column| Vec3::from_slice(&column));
        Self { linear: self.linear * Mat3::from_cols(x, y, z), translation: self.point(translation) }
    }

    fn point(&self, point: Vec3) -> Vec3 {
        self.linear * point + self.translation
    }

    fn is_mirrored(&self) -> bool {
        self.linear.determinant() < 0.0
    }

    /// What turns normals: the cofactors, which a mirror reverses, as it does the order of corners.
    fn normal_matrix(&self) -> Mat3 {
        let Mat3 { x_axis: x, y_axis: y, z_axis: z } = self.linear;
        let cofactors = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        if self.is_mirrored() { -cofactors } else { cofactors }
    }
}

type Result<T> = std::result::Result<T, String>;

/// The error says why the file cannot be used.
pub(super) fn put(glb: &mut Glb, name: &str, bytes: &[u8]) -> Result<Meshes> {
    // The library panics on a length under its header's, and on a position that names no accessor.
    if bytes.get(8..12).is_none_or(|length| matches!(length, [0..12, 0, 0, 0])) {
        return Err(DAMAGED.to_owned());
    }
    let parts = gltf::Glb::from_slice(bytes).map_err(text)?;
    let mut json: Value = serde_json::from_slice(&parts.json).map_err(text)?;
    let is_lost = |primitive: &Value| {
        primitive["attributes"]["POSITION"]
            .as_u64()
            .is_some_and(|at| !json["accessors"][at as usize].is_object())
    };
    if each(&json["meshes"]).flat_map(|mesh| each(&mesh["primitives"])).any(is_lost) {
        return Err(DAMAGED.to_owned());
    }
    // What only materials need is copied unread, and a reader that lacks it still has the mesh.
    let needed = json.as_object_mut().and_then(|root| root.remove("extensionsRequired")).unwrap_or_default();
    let is_copied = |name: &str| {
        name.starts_with("KHR_materials_")
            || ["KHR_texture_transform", "KHR_lights_punctual", LOD].contains(&name)
    };
    if let Some(name) = each(&needed).find(|name| !name.as_str().is_some_and(is_copied)) {
        return Err(format!("it needs the extension {name}; save it without compression"));
    }
    let file =
        gltf::Document::from_json(serde_json::from_value(json.clone()).map_err(text)?).map_err(text)?;
    let blob = parts.bin.as_deref().unwrap_or_default();
    if file.buffers().any(|buffer| matches!(buffer.source(), gltf::buffer::Source::Uri(_))) {
        return Err("it names other files; save it as one GLB".to_owned());
    }
    let nodes = json.get_mut("nodes").map(Value::take).unwrap_or_default();
    let first = put_materials(glb, &file, json, blob)?;
    let scene = file.default_scene().or(file.scenes().next()).ok_or("it has no scene")?;
    let mut open: Vec<_> =
        scene.nodes().map(|node| (node, Transform::IDENTITY, Part::default(), 0)).collect();
    let mut primitives = Vec::new();
    for count in 0.. {
        let Some((node, outer, part, depth)) = open.pop() else { break };
        if depth > MAX_DEPTH || count > MAX_NODES {
            return Err(format!("it has over {MAX_NODES} nodes, or nests them over {MAX_DEPTH} deep"));
        }
        let (own, mut part) = (outer.of_child(&node), part.of_child(node.name().unwrap_or_default()));
        for (level, id) in (1..).zip(each(&nodes[node.index()]["extensions"][LOD]["ids"])) {
            let coarser = id.as_u64().and_then(|id| file.nodes().nth(id as usize)).ok_or(DAMAGED)?;
            open.push((coarser, outer, Part { level: Some(level), ..part }, depth + 1));
            part.level = Some(0);
        }
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            let material =
                primitive.material().index().map_or_else(|| glb.material(name, json!({})), |at| first + at);
            primitives.push((part, Primitive { material, ..read(&primitive, blob, &own)? }));
        }
        open.extend(node.children().map(|child| (child, own, part, depth + 1)));
    }
    put_meshes(glb, name, &primitives)
}

fn put_meshes(glb: &mut Glb, name: &str, primitives: &[(Part, Primitive)]) -> Result<Meshes> {
    let shown = || primitives.iter().filter(|(part, _)| !part.is_hidden);
    shown().next().ok_or("it has no mesh to draw")?;
    let mut numbers: BTreeSet<usize> = shown().filter_map(|(part, _)| part.level).collect();
    numbers.extend(numbers.is_empty().then_some(0));
    if numbers.len() > MAX_LEVELS {
        return Err(format!("it has over {MAX_LEVELS} levels of detail"));
    }
    let mut levels = Vec::new();
    for number in numbers {
        let own = shown().filter(|(part, _)| part.level.is_none_or(|level| level == number));
        let name = if levels.is_empty() { name.to_owned() } else { format!("{name}_LOD{}", levels.len()) };
        levels.push(glb.mesh(&name, &own.map(|(_, primitive)| primitive.clone()).collect::<Vec<_>>()));
    }

    let solid: Vec<&Primitive> =
        primitives.iter().filter(|(part, _)| part.collides).map(|(_, it)| it).collect();
    let collision = (!solid.is_empty()).then(|| {
        // A reader that knows nothing of colliders draws them, so they are cut away whole.
        let clear = json!({"name": "collider", "alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0]}});
        let material = glb.push("materials", clear);
        let bare = |it: &&Primitive| Primitive {
            positions: it.positions.clone(),
            triangles: it.triangles.clone(),
            material,
            ..Primitive::default()
        };
        glb.mesh(&format!("{name}{COLLISION_SUFFIX}"), &solid.iter().map(bare).collect::<Vec<_>>())
    });
    Ok(Meshes { levels, collision })
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Whether the library can read what a primitive's accessors say that they hold. It takes that on trust.
fn is_readable(primitive: &gltf::Primitive, blob: &[u8]) -> bool {
    let fits = |it: &Accessor, types: &[DataType], widths: &[usize]| {
        let is_inside = |view: gltf::buffer::View| {
            let stride = view.stride().unwrap_or(it.size());
            let most = [it.count(), it.offset(), view.offset(), view.length()].into_iter().max();
            stride >= it.size() && most <= Some(blob.len()) && it.count() > 0
        };
        let is_typed = types.contains(&it.data_type()) && widths.contains(&it.dimensions().multiplicity());
        is_typed && it.sparse().is_none() && it.view().is_some_and(is_inside)
    };
    let shares = [DataType::U8, DataType::U16, DataType::F32];
    let attribute = |(semantic, it): (Semantic, Accessor)| match semantic {
        Semantic::Positions | Semantic::Normals => fits(&it, &[DataType::F32], &[3]),
        Semantic::Tangents => fits(&it, &[DataType::F32], &[4]),
        Semantic::Colors(_) => fits(&it, &shares, &[3, 4]),
        Semantic::TexCoords(_) => fits(&it, &shares, &[2]),
        _ => true,
    };
    let whole = [DataType::U8, DataType::U16, DataType::U32];
    primitive.attributes().all(attribute) && primitive.indices().is_none_or(|it| fits(&it, &whole, &[1]))
}

/// Keeps a zero vector at zero. Unlike `normalize_or_zero`, it lets a NaN through, so that a damaged file is refused.
fn normalized(vector: Vec3) -> Vec3 {
    vector * vector.length().max(1e-20).recip()
}

/// A primitive with its node's transform worked in, since an instanced mesh can have none of its own.
fn read(primitive: &gltf::Primitive, blob: &[u8], transform: &Transform) -> Result<Primitive> {
    if !is_readable(primitive, blob) {
        return Err(DAMAGED.to_owned());
    }
    let reader = primitive.reader(|_| Some(blob));
    let to_world = |Vec3 { x, y, z }: Vec3| [x, -z, y];
    let positions = reader.read_positions().filter(|_| primitive.mode() == Mode::Triangles);
    let positions = positions.ok_or("a mesh in it is not of plain triangles")?;
    let positions: Vec<_> = positions.map(|it| to_world(transform.point(it.into()))).collect();
    let is_mirrored = transform.is_mirrored();
    let normal_matrix = transform.normal_matrix();
    let count = positions.len();
    let normals: Vec<_> = reader
        .read_normals()
        .into_iter()
        .flatten()
        .map(|it| to_world(normalized(normal_matrix * Vec3::from(it))))
        .collect();
    let tangent = |[x, y, z, side]: [f32; 4]| {
        let [x, y, z] = normalized(transform.linear * vec3(x, y, z)).to_array();
        [x, y, z, if is_mirrored { -side } else { side }]
    };
    let tangents: Vec<_> = reader.read_tangents().into_iter().flatten().map(tangent).collect();
    let colours: Vec<_> = reader.read_colors(0).into_iter().flat_map(|all| all.into_rgba_u16()).collect();
    let uvs: Vec<Vec<_>> =
        (0..).map_while(|set| reader.read_tex_coords(set)).map(|all| all.into_f32().collect()).collect();
    let indices: Vec<u32> =
        reader.read_indices().map_or_else(|| (0..count as u32).collect(), |all| all.into_u32().collect());
    let triangles: Vec<_> = indices
        .as_chunks()
        .0
        .iter()
        .map(|&[a, b, c]| if is_mirrored { [a, c, b] } else { [a, b, c] })
        .collect();

    let mut lengths = uvs
        .iter()
        .map(Vec::len)
        .chain([normals.len(), tangents.len(), colours.len()].into_iter().filter(|it| *it > 0));
    let floats = positions.iter().chain(&normals).flatten().chain(uvs.iter().flatten().flatten());
    let is_sound = floats.chain(tangents.as_flattened()).all(|it| it.is_finite())
        && indices.iter().all(|index| (*index as usize) < count);
    match is_sound && !triangles.is_empty() && lengths.all(|length| length == count) {
        true => Ok(Primitive { positions, normals, tangents, colours, uvs, triangles, material: 0 }),
        false => Err(DAMAGED.to_owned()),
    }
}

/// Returns the number that the file's first material has in ours.
fn put_materials(glb: &mut Glb, file: &gltf::Document, mut json: Value, blob: &[u8]) -> Result<usize> {
    let [images, samplers, textures, materials] =
        ["images", "samplers", "textures", "materials"].map(|list| glb.count(list));
    for image in each(&json["images"]) {
        let view = image["bufferView"].as_u64().and_then(|view| file.views().nth(view as usize));
        let (view, mime) =
            view.zip(image["mimeType"].as_str()).ok_or("an image is not inside it; save it as one GLB")?;
        glb.image(
            blob.get(view.offset()..)
                .and_then(|rest| rest.get(..view.length()))
                .ok_or("an image in it is cut short")?,
            mime,
        );
    }
    let shifts: [(_, &[_]); 3] = [
        ("samplers", &[]),
        ("textures", &[("source", images), ("sampler", samplers)]),
        ("materials", &[("index", textures)]),
    ];
    for (list, shifts) in shifts {
        for item in json[list].as_array_mut().into_iter().flatten() {
            renumber(item, shifts, glb);
            glb.push(list, item.take());
        }
    }
    Ok(materials)
}

/// Adds to the numbers under some keys, at any depth, so that extensions keep their textures too.
fn renumber(value: &mut Value, shifts: &[(&str, usize)], glb: &mut Glb) {
    for (key, inner) in value.as_object_mut().into_iter().flatten().filter(|(key, _)| *key != "extras") {
        if key == "extensions" {
            glb.extensions.extend(inner.as_object().into_iter().flat_map(|all| all.keys().cloned()));
        }
        match shifts.iter().find(|(own, _)| own == key).zip(inner.as_u64()) {
            Some(((_, shift), number)) => *inner = number.saturating_add(*shift as u64).into(),
            None => renumber(inner, shifts, glb),
        }
    }
}
