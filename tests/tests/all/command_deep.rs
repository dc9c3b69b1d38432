//! The command on the underground, edits and seasons.

use std::collections::BTreeSet;

use ecotone::{Mesh, Rect, Request, Volume};

use crate::command::Scratch;
use crate::underground::DEEP;
use crate::{assert_mentions, make};

const BOX: &str = "--area 100,20,150,60 --heights -30,40";

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("d.ron", DEEP);
    scratch
}

#[test]
fn independent_readers_find_the_volume_and_its_mesh_in_exports() {
    let scratch = scratch();
    scratch.run(&format!("generate d.ron {BOX} --chunk 17"), 0);
    for format in ["npy", "gltf"] {
        scratch.run(&format!("export d.ron --to {format} --out {format} {BOX}"), 0);
        scratch.run(&format!("export world --to {format} --out b"), 0);
        scratch.assert_same(format, "b");
    }

    let layers = make(
        DEEP,
        Request::area(Rect::new(100.0, 20.0, 150.0, 60.0)).heights(-30.0, 40.0).only(["underground"]),
    );
    let volume: &Volume = layers.get("underground").unwrap();
    let [density, materials] =
        ["npy/underground.npy", "npy/underground.material.npy"].map(|file| scratch.read(file));
    let [density, materials] = [&density, &materials].map(|bytes| npyz::NpyFile::new(&bytes[..]).unwrap());
    assert_eq!([density.shape(), materials.shape()], [[70, 40, 50]; 2]);
    let (density, materials) = (density.into_vec::<f32>().unwrap(), materials.into_vec::<u16>().unwrap());
    assert_eq!(density[(33 * 40 + 7) * 50 + 41], volume.sample(141.0, 27.0, 3.0));
    assert!(density.iter().zip(&materials).all(|(density, material)| (*density > 0.0) == (*material > 0)));
    assert!(materials.iter().collect::<BTreeSet<_>>().len() > 5);

    let (glb, mesh) =
        (gltf::Gltf::from_slice(&scratch.read("gltf/underground.glb")).unwrap(), Mesh::of(volume));
    let mut found = Vec::new();
    for primitive in glb.meshes().flat_map(|mesh| mesh.primitives()) {
        let reader = primitive.reader(|_| glb.blob.as_deref());
        let positions: Vec<[f32; 3]> = reader.read_positions().unwrap().collect();
        let corners: Vec<_> =
            reader.read_indices().unwrap().into_u32().map(|at| positions[at as usize]).collect();
        found.extend(corners.chunks(3).map(|it| {
            [0, 1, 2].map(|at| [it[at][0], -it[at][2], it[at][1]].map(|part| f64::from(part).to_bits()))
        }));
    }
    let mut expected: Vec<_> = mesh
        .triangles
        .iter()
        .map(|it| it.map(|at| mesh.vertices[at as usize].position.map(f64::to_bits)))
        .collect();
    found.sort();
    expected.sort();
    assert!(found.len() > 5000 && found == expected);

    scratch.run("export d.ron --to gltf --out sky --area 0,0,9,9 --heights 90,99", 0);
    assert_eq!(gltf::Gltf::from_slice(&scratch.read("sky/underground.glb")).unwrap().meshes().count(), 0);
}

#[test]
fn sections_seasons_and_edits_are_drawn() {
    let scratch = scratch();
    scratch.write("e.ron", r#"Edits(version: 1, edits: [Lower(at: (120, 40), radius: 9, by: 9), Remove(layer: "trees", id: 5, at: (120, 40))])"#);
    let area = "--area 100,30,160,45";
    let views = [
        "--section 10,20,180,110 --heights -30,0".to_owned(),
        format!("{area} --level -20"),
        format!("{area} --only depths --heights -30,-15"),
        area.to_owned(),
        format!("{area} --season Autumn"),
        format!("{area} --season 0"),
        format!("{area} --edits e.ron"),
    ];
    let mut pictures = BTreeSet::new();
    for view in &views {
        let (_, said) = scratch.run(&format!("preview d.ron --out p.png {view}"), 0);
        assert_eq!(said.contains("edit 2, `Remove("), view.contains("--edits"));
        let (width, colours) = scratch.picture("p.png");
        assert!(width >= 1024 && colours > 100, "{view}: {colours}");
        pictures.insert(scratch.read("p.png"));
    }
    assert_eq!(pictures.len(), views.len());
    for (line, status, words) in [
        ("preview p.ron --section 0,0,9,9", 1, "needs an output that is a volume"),
        ("preview p.ron --area 0,0,9,9 --season winter", 1, "`Seasons`"),
        ("preview d.ron --season monsoon", 2, "autumn"),
        ("preview d.ron --section 3,3,3,3", 2, "two different points"),
        ("export d.ron --to npy --heights 9,0", 2, "the lower first"),
        ("check d.ron --edits e.ron", 0, "no such instance"),
        ("check d.ron --edits none.ron", 1, "none.ron"),
    ] {
        assert_mentions(&scratch.run(line, status).1, &[words]);
    }
}
