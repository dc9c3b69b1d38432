//! A pipeline's `models`.

use std::fs;

use ecotone::{Colour, Entry, Source};
use ecotone_testkit::from_text;
use serde_json::{Value, json};

use crate::command::Scratch;
use crate::{assert_mentions, assert_refused, pipeline};

fn text(models: &str) -> String {
    let stages = r#""out": Noise(wavelength: 50),
        "trees": Scatter(ground: "out", items: [(kind: "birch", spacing: 5, variants: {"tall": 1, "bent": 1})])"#;
    let outputs = format!(r#"{{"height": "out", "trees": "trees"}}, models: {{{models}}}"#);
    pipeline("size: Metres(30, 30)", "", stages).replace(r#"{"out": "out"}"#, &outputs)
}

/// One textured triangle that faces up, in a mirrored node under a raised one.
fn model(change: impl Fn(&mut Value)) -> Vec<u8> {
    let floats =
        [[0.0_f32, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0]];
    let mut binary: Vec<u8> = floats.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
    binary.extend(b"leaf");
    let accessor = |view, kind| json!({"bufferView": view, "componentType": 5126, "count": 3, "type": kind, "min": [0, 0, 0], "max": [1, 0, 1]});
    let view = |offset, length| json!({"buffer": 0, "byteOffset": offset, "byteLength": length});
    let mut root = json!({
        "asset": {"version": "2.0"}, "extensionsRequired": ["KHR_materials_unlit"], "scenes": [{"nodes": [0]}],
        "nodes": [{"translation": [0, 5, 0], "children": [1]}, {"scale": [-2, 1, 1], "mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2}, "material": 0}]}],
        "materials": [{"name": "leaves", "alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}], "images": [{"bufferView": 2, "mimeType": "image/png"}],
        "accessors": [accessor(0, "VEC3"), accessor(1, "VEC3"), accessor(0, "VEC2")],
        "bufferViews": [view(0, 36), view(36, 36), view(72, 4)], "buffers": [{"byteLength": 76}],
    });
    change(&mut root);
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
    gltf::Glb { header, json: root.to_string().into_bytes().into(), bin: Some(binary.into()) }
        .to_vec()
        .unwrap()
}

#[test]
fn a_users_model_goes_into_the_scene_and_the_world_folder() {
    let scratch = Scratch::new();
    scratch.write("m.ron", &text(r#""birch/tall": (gltf: "björk.GLB")"#));
    fs::write(scratch.path("björk.GLB"), model(|_| ())).unwrap();
    scratch.run("export m.ron --to gltf --out a", 0);
    scratch.run("generate m.ron", 0);
    fs::remove_file(scratch.path("björk.GLB")).unwrap();
    scratch.run("export world --to gltf --out b", 0);
    scratch.assert_same("a", "b");
    let note = String::from_utf8(scratch.read("a/IMPORT.md")).unwrap();
    assert!(note.contains("birch/bent") && !note.contains("birch/tall"));

    let file = gltf::Gltf::from_slice(&scratch.read("a/world.glb")).unwrap();
    let primitive =
        file.meshes().find(|mesh| mesh.name() == Some("birch/tall")).unwrap().primitives().next().unwrap();
    let reader = primitive.reader(|_| file.blob.as_deref());
    let points: Vec<_> = reader.read_positions().unwrap().collect();
    let corners: Vec<_> = reader.read_indices().unwrap().into_u32().map(|at| points[at as usize]).collect();
    assert_eq!(corners, [[0.0, 5.0, 0.0], [-2.0, 5.0, 0.0], [0.0, 5.0, 1.0]]);
    assert!(reader.read_normals().unwrap().all(|normal| normal == [0.0, 1.0, 0.0]));
    let texture = primitive.material().pbr_metallic_roughness().base_color_texture().unwrap().texture();
    let gltf::image::Source::View { view, .. } = texture.source().source() else { panic!("no image") };
    assert_eq!(&file.blob.as_ref().unwrap()[view.offset()..][..view.length()], b"leaf");
    assert_eq!(primitive.material().alpha_mode(), gltf::material::AlphaMode::Mask);
}

#[test]
fn a_models_levels_of_detail_and_its_collider_stay_apart() {
    let by_name = json!([{"children": [1, 2, 3]}, {"name": "crown_LOD0", "mesh": 0}, {"name": "crown.lod1.001", "mesh": 0, "scale": [2, 2, 2]},
        {"name": "trunk-colonly", "mesh": 0, "scale": [3, 3, 3]}]);
    let by_extension = json!([{"children": [1, 3]}, {"mesh": 0, "extensions": {"MSFT_lod": {"ids": [2]}}}, {"mesh": 0, "scale": [2, 2, 2]},
        {"name": "UCX_trunk", "mesh": 0, "scale": [3, 3, 3]}]);
    for (nodes, instancing) in [(by_name, "nodes"), (by_extension, "instanced")] {
        let scratch = Scratch::new();
        scratch.write("m.ron", &text(r#""birch": (gltf: "b.glb")"#));
        fs::write(scratch.path("b.glb"), model(|root| root["nodes"] = nodes.clone())).unwrap();
        scratch.run(&format!("export m.ron --to gltf --instances {instancing}"), 0);
        let file: Value =
            serde_json::from_slice(&gltf::Glb::from_slice(&scratch.read("export/world.glb")).unwrap().json)
                .unwrap();
        let at = |list: &str, number: &Value| &file[list][number.as_u64().unwrap() as usize];
        let only_primitive = |node: &Value| {
            let [primitive] = &at("meshes", &node["mesh"])["primitives"].as_array().unwrap()[..] else {
                panic!("joined")
            };
            primitive
        };
        let size = |node: &Value| {
            at("accessors", &only_primitive(node)["attributes"]["POSITION"])["max"][0].as_f64().unwrap()
        };
        let trees = &file["nodes"].as_array().unwrap().iter().find(|node| node["name"] == "trees").unwrap()["children"];
        let [drawn, collider] = [0, 1].map(|child| at("nodes", &trees[child]));
        let coarse = at("nodes", &drawn["extensions"]["MSFT_lod"]["ids"][0]);
        assert_eq!([drawn, coarse, collider].map(size), [1.0, 2.0, 3.0]);
        assert!(collider["name"].as_str().unwrap().ends_with("-colonly"));
        assert_eq!(
            at("materials", &only_primitive(collider)["material"])["pbrMetallicRoughness"]["baseColorFactor"]
                [3],
            0
        );
        for pose in ["/translation", "/rotation", "/extensions/EXT_mesh_gpu_instancing"] {
            assert!([coarse, collider].iter().all(|node| node.pointer(pose) == drawn.pointer(pose)));
        }
        assert_eq!(
            file["scenes"][0]["nodes"].as_array().unwrap().len(),
            2,
            "only the ground and the trees are roots"
        );
    }
}

#[test]
fn a_models_outside_files_are_taken_in() {
    let scratch = Scratch::new();
    let leaf = crate::painted::paint(1, &[[0, 99, 0]]);
    fs::create_dir(scratch.path("art")).unwrap();
    fs::write(scratch.path("art/green leaf.png"), &leaf).unwrap();
    let binary = model(|root| root["images"][0] = json!({"uri": "green%20leaf.png"}));
    fs::write(scratch.path("art/a.glb"), &binary).unwrap();
    let parts = gltf::Glb::from_slice(&binary).unwrap();
    let mut root: Value = serde_json::from_slice(&parts.json).unwrap();
    root["buffers"][0]["uri"] = "a.bin".into();
    scratch.write("art/a.gltf", &root.to_string());
    fs::write(scratch.path("art/a.bin"), parts.bin.unwrap()).unwrap();

    for format in ["glb", "gltf"] {
        scratch.write("m.ron", &text(&format!(r#""birch": (gltf: "art/a.{format}")"#)));
        scratch.run(&format!("export m.ron --to gltf --out {format}"), 0);
    }
    scratch.assert_same("glb", "gltf");
    assert!(scratch.read("glb/world.glb").windows(leaf.len()).any(|bytes| bytes == leaf));
}

#[test]
fn a_model_that_cannot_be_used_is_refused_by_name() {
    let scratch = Scratch::new();
    scratch.write("m.ron", &text(r#""birch": (gltf: "b.glb")"#));
    let with =
        |pointer: &str, value: Value| model(|root| *root.pointer_mut(pointer).unwrap() = value.clone());
    for (bytes, reason) in [
        (b"{}".to_vec(), "not a GLB"),
        (model(|_| ())[..200].to_vec(), "cannot be used"),
        (b"glTF\x02\0\0\0\x01\0\0\0".to_vec(), "cannot be used"),
        (with("/nodes/0/children", json!([0])), "nests"),
        (with("/images/0", json!({"uri": "leaf.png"})), "leaf.png"),
        (with("/images/0", json!({"uri": "m.ron"})), "not a PNG"),
        (with("/buffers/0", json!({"uri": "m.ron", "byteLength": 76})), "not a .bin"),
        (with("/accessors/1/count", json!(2)), "damaged"),
        (with("/accessors/0/count", json!(0)), "damaged"),
        (with("/accessors/2/componentType", json!(5125)), "damaged"),
        (with("/meshes/0/primitives/0/attributes/POSITION", json!(9)), "damaged"),
        (with("/extensionsRequired/0", json!("KHR_draco_mesh_compression")), "draco"),
        (with("/scenes/0/nodes", json!([])), "no mesh"),
    ] {
        fs::write(scratch.path("b.glb"), bytes).unwrap();
        let (_, said) = scratch.run("export m.ron --to gltf", 1);
        assert_mentions(&said, &["`birch", reason]);
        assert!(!said.contains("panic") && !scratch.path("export").exists(), "{said}");
    }
}

#[test]
fn a_variant_falls_back_on_its_kind_and_slips_are_pointed_out() {
    let world = from_text(&text(
        r#""birch": (unity: "a", godot: "b"), "birch/tall": (unity: "c"), "brich": (), "palm": ()"#,
    ))
    .unwrap();
    let mut entry = Entry::new("birch", Colour([0; 3]));
    entry.variant = "tall".to_owned();
    let model = world.about().model(&entry);
    assert_eq!([model.unity, model.unreal, model.godot], [Some("c".to_owned()), None, Some("b".to_owned())]);
    assert_eq!(world.warnings().len(), 1);
    assert_mentions(&world.warnings()[0].to_string(), &["`brich`", "did you mean `birch`"]);
    assert_eq!(world.fingerprint(), from_text(&text("")).unwrap().fingerprint());
    assert_refused(&text(r#""birch": (unty: "a")"#), &["model `birch`", "`unity`"]);
    assert_refused(&text(r#""birch": (unity: "Assets\trees")"#), &["model `birch`", "`unity`"]);
    assert_refused(&text(r#""birch": (gltf: "none.glb")"#), &["`gltf`", "none.glb"]);
}
