//! Biomes in three dimensions, caves, tunnels, and their meshes.

use std::collections::{BTreeMap, BTreeSet};

use ecotone::{
    BiomeInstances, Field, Folder, FolderWriter, Instances, Layers, Mesh, Paths, Rect, Request, Source,
    Stack, Volume, Weights,
};
use ecotone_testkit::{assert_layers_snapshot, conformance, describe, from_text};

use crate::island::ISLE;
use crate::{assert_mentions, assert_refused, make, pipeline, reseeded};

pub(crate) const DEEP: &str = include_str!("deep.ron");

fn spots(layers: &Layers) -> impl Iterator<Item = [f64; 2]> + use<> {
    let grid = layers.window().grid;
    (0..grid.len()).map(move |at| grid.point(at))
}

/// The height of the volume's highest surface.
pub(crate) fn top(volume: &Volume, x: f64, y: f64) -> f32 {
    let (levels, density) = (volume.levels(), |z: f64| volume.sample(x, y, z));
    let z = (0..levels.count).rev().map(|level| levels.z(level)).find(|z| density(*z) > 0.0).unwrap();
    z as f32 + density(z) / (density(z) - density(z + 1.0))
}

#[test]
fn it_conforms_in_finite_endless_and_wrapping_worlds_and_is_pinned() {
    for size in ["Metres(192, 128)", "Endless", "Metres(192, 128), wrap: Both"] {
        let text = DEEP.replace("Metres(192, 128)", size).replace("heights: (-40, 40)", "heights: (-14, 22)");
        conformance(|| from_text(&text), Rect::new(-9.0, 20.5, 27.25, 51.0))
            .unwrap_or_else(|it| panic!("{size}: {it}"));
    }
    let names = ["underground", "holes", "caverns", "depths", "growths", "tunnels", "cover", "seasons"];
    assert_layers_snapshot!("every_deep_stage", &make(DEEP, Request::default().only(names)));
}

#[test]
fn a_wrapping_worlds_underground_repeats() {
    let text = DEEP.replace("Metres(192, 128)", "Metres(192, 128), wrap: Both");
    let [here, there] = [[0.0, 0.0], [-192.0, 256.0]].map(|[x, y]| {
        make(&text, Request::area(Rect::new(x, y, x, y).grow(30.0)).only(["underground", "caverns"]))
    });
    let [a, b] = [&here, &there].map(|it| it.get::<Volume>("underground").unwrap().density().slices());
    let apart =
        a.iter().zip(b).flat_map(|(a, b)| a.values().zip(b.values())).filter(|(a, b)| (a - b).abs() > 0.02);
    assert_eq!(apart.count(), 0);
    let [a, b] =
        [&here, &there].map(|it| it.get::<Stack<BiomeInstances>>("caverns").unwrap().at(-20).present());
    assert!(a.len() > 1 && a == b);
}

#[test]
fn surface_biomes_fade_into_named_deep_ones() {
    let layers = make(DEEP, Request::default().only(["height", "biomes", "depths", "caverns"]));
    let (height, surface): (&Field, &Weights) =
        (layers.get("height").unwrap(), layers.get("biomes").unwrap());
    let (deep, named): (&Stack<Weights>, &Stack<BiomeInstances>) =
        (layers.get("depths").unwrap(), layers.get("caverns").unwrap());
    let (mut seen, mut blended) = (BTreeMap::new(), 0);
    for ([x, y], z) in spots(&layers).step_by(7).flat_map(|spot| (-40..40).map(move |z| (spot, z))) {
        let (depth, mix) = (height.sample(x, y) - z as f32, deep.at(z).sample(x, y));
        let shallow: f32 =
            mix.iter().filter(|(class, _)| usize::from(*class) < surface.legend().len()).map(|it| it.1).sum();
        assert!(depth > 4.0 || mix == surface.sample(x, y));
        assert!(depth < 12.0 || shallow == 0.0);
        assert!(!(7.9..8.1).contains(&depth) || (shallow - 0.5).abs() < 0.03);
        blended += usize::from(depth > 12.0 && mix.iter().count() > 1);
        let instance = named.at(z).at(x, y);
        assert_eq!(instance.map(|it| it.class), Some(mix.dominant()).filter(|class| *class >= 2));
        seen.extend(instance.map(|it| (it.id, it.clone())));
    }
    let biomes: BTreeSet<&str> =
        seen.values().map(|it| deep.legend()[usize::from(it.class)].name.as_str()).collect();
    assert!(biomes.len() == 3 && blended > 1000, "{biomes:?} {blended}");
    for instance in seen.values() {
        let biome = deep.legend()[usize::from(instance.class)].name.as_str();
        assert!(biome != "karst" || instance.name.ends_with(" Halls") && instance.height.unwrap() >= -12.0);
        let mut known = instance.borders.iter().filter_map(|border| seen.get(&border.id));
        assert!(known.all(|other| other.borders.iter().any(|border| border.id == instance.id)));
    }
}

/// The samples of air that can be reached from the sky.
fn open_air(volume: &Volume) -> impl Fn(f64, f64, f64) -> bool + use<> {
    let (grid, levels) = (volume.grid(), volume.levels());
    let index = move |[x, y, z]: [i64; 3]| (z - levels.first) as usize * grid.len() + grid.index(x, y);
    let ends = [(grid.x0, grid.width), (grid.y0, grid.height), (levels.first, levels.count)]
        .map(|(first, count)| first..first + count as i64);
    let (mut reached, mut open) =
        (vec![false; grid.len() * levels.count], vec![[grid.x0, grid.y0, ends[2].end - 1]]);
    while let Some(at @ [x, y, z]) = open.pop() {
        if (0..3).all(|axis| ends[axis].contains(&at[axis]))
            && !reached[index(at)]
            && volume.density().at(z).at(x, y) < 0.0
        {
            reached[index(at)] = true;
            open.extend([-1, 1].into_iter().flat_map(|by| [[x + by, y, z], [x, y + by, z], [x, y, z + by]]));
        }
    }
    move |x, y, z| reached[index([x, y, z].map(|at| at.round() as i64))]
}

#[test]
fn every_tunnel_can_be_reached_from_outside_and_the_ground_is_whole_off_the_holes() {
    for seed in 1..4 {
        // With no natural caves, only the tunnels can join one another.
        let text = reseeded(DEEP, seed).replace(r#"biomes: "depths", tunnels"#, "forms: [], tunnels");
        let layers = make(
            &text,
            Request::default().heights(-50.0, 40.0).only([
                "height",
                "underground",
                "holes",
                "tunnels",
                "trees",
                "grass",
            ]),
        );
        let (volume, tunnels): (&Volume, &Paths) =
            (layers.get("underground").unwrap(), layers.get("tunnels").unwrap());
        let (height, holes): (&Field, &Field) = (layers.get("height").unwrap(), layers.get("holes").unwrap());
        let is_open = open_air(volume);
        assert!(
            tunnels.iter().flat_map(|path| path.vertices.iter()).all(|it| is_open(
                it.x,
                it.y,
                f64::from(it.z) + 1.6
            )),
            "{seed}"
        );
        assert_eq!(tunnels.iter().map(|path| path.kind).collect::<BTreeSet<_>>().len(), 3);
        let moved: Vec<_> = spots(&layers)
            .filter(|[x, y]| (top(volume, *x, *y) - height.sample(*x, *y)).abs() > 0.02)
            .collect();
        assert!(moved.len() > 50 && moved.iter().all(|[x, y]| holes.sample(*x, *y) == 1.0));
        let things =
            ["trees", "grass"].into_iter().flat_map(|name| layers.get::<Instances>(name).unwrap().iter());
        assert!(things.filter(|it| it.x < 191.0 && it.y < 127.0).all(|it| holes.sample(it.x, it.y) == 0.0));
    }
}

#[test]
fn a_way_down_to_deep_tunnels_spirals() {
    let stages = r#""height": Noise(wavelength: 200), "out": Tunnels(ground: "height", depth: 150, gap: 120, entrances: 1)"#;
    let text = pipeline("size: Endless", "", stages);
    let layers = make(&text, Request::area(Rect::new(0.0, 0.0, 300.0, 300.0)));
    let tunnels: &Paths = layers.get("out").unwrap();
    let mut stretches = tunnels.iter().flat_map(|path| path.vertices.windows(2));
    assert!(stretches.all(|it| f64::from((it[0].z - it[1].z).abs()) < 1.2 * it[0].distance(&it[1])));
    assert!(tunnels.iter().any(|path| path.ends[0] == "surface" && path.length() > 230.0));
    conformance(|| from_text(&text), Rect::new(0.0, 0.0, 200.0, 150.0)).unwrap();
}

#[test]
fn cliffs_overhang() {
    let overhung = |overhang: u32| {
        let stages = format!(
            r#""noise": Noise(wavelength: 80, octaves: 2), "height": Remap(input: "noise", from: (-0.2, 0.2), to: (0, 50)),
            "out": Caves(ground: "height", heights: (-4, 54), forms: [], overhang: {overhang})"#
        );
        let layers = make(&pipeline("size: Metres(96, 96)", "", &stages), Request::default());
        let volume: &Volume = layers.get("out").unwrap();
        let is_roofed = |[x, y]: &[f64; 2]| {
            (0..50)
                .map(f64::from)
                .any(|z| volume.sample(*x, *y, z) < 0.0 && volume.sample(*x, *y, z + 1.0) > 0.0)
        };
        spots(&layers).filter(is_roofed).count()
    };
    assert!(overhung(4) > 300 && overhung(0) == 0);
}

#[test]
fn nothing_undercuts_a_river_or_a_road() {
    let undercut = |cover: &str| {
        let tunnels = cover.replace(": 0", ": None");
        let stages = format!(
            r#"stages: {{"cover": Cover(paths: ["rivers", "rivers.lakes", "roads"], thickness: 15),
            "tunnels": Tunnels(ground: "carved", spacing: 40, depth: 0, entrances: 1, {tunnels}),
            "caves": Caves(ground: "carved", heights: (-30, 72), tunnels: ["tunnels"], forms: [Pockets(open: 0.5)], {cover}),"#
        );
        let world = from_text(&ISLE.replace("stages: {", &stages)).unwrap();
        let mut count = [0, 0];
        for (name, count) in ["rivers", "roads"].into_iter().zip(&mut count) {
            let all = world.generate(&Request::default().only([name])).unwrap();
            let longest =
                all.get::<Paths>(name).unwrap().iter().max_by_key(|path| path.vertices.len()).unwrap();
            let middle = longest.vertices[longest.vertices.len() / 2];
            let area = Rect::new(middle.x, middle.y, middle.x, middle.y).grow(50.0);
            let layers = world.generate(&Request::area(area).only(["height", "caves"])).unwrap();
            let (height, volume): (&Field, &Volume) =
                (layers.get("height").unwrap(), layers.get("caves").unwrap());
            for it in longest.vertices.iter().filter(|it| area.grow(-2.0).contains(it.x, it.y)) {
                let ground = f64::from(height.sample(it.x, it.y));
                *count += (1..14)
                    .filter(|depth| volume.sample(it.x, it.y, ground - f64::from(*depth)) < 0.0)
                    .count();
            }
        }
        count
    };
    assert_eq!(undercut(r#"cover: "cover""#), [0, 0]);
    assert_eq!(undercut(""), [0, 0]);
    assert!(undercut("cover: 0").iter().all(|count| *count > 0));
}

#[test]
fn growths_lie_on_floors_and_ceilings_and_keep_their_distance() {
    let layers = make(DEEP, Request::default().only(["underground", "growths"]));
    let (volume, growths): (&Volume, &Instances) =
        (layers.get("underground").unwrap(), layers.get("growths").unwrap());
    let mut kinds = BTreeMap::new();
    for (number, it) in growths.iter().enumerate() {
        let density = |up: f64| volume.sample(it.x, it.y, f64::from(it.z) + up);
        assert!(density(0.0).abs() < 1e-3 && density(if it.hangs { -0.01 } else { 0.01 }) < 0.01);
        assert_eq!(it.up()[2] < 0.0, it.hangs);
        kinds.entry((growths.kind(it).name.as_str(), it.hangs)).and_modify(|count| *count += 1).or_insert(1);
        for other in growths[number + 1..].iter().take_while(|other| other.y < it.y + 3.0) {
            let square: f64 =
                [it.x - other.x, it.y - other.y, (it.z - other.z).into()].map(|by| by * by).iter().sum();
            assert!(square.sqrt() >= f64::from(it.spacing + other.spacing) / 2.0 - 1e-5);
        }
    }
    let expected = [("crystal", false), ("crystal", true), ("mushroom", false), ("stalactite", true)];
    assert!(kinds.keys().eq(&expected) && kinds.values().all(|count| *count > 50), "{kinds:?}");
}

#[test]
fn meshes_are_closed_across_chunk_borders_with_the_same_normals() {
    let world = from_text(DEEP).unwrap();
    let (area, heights) = (Rect::new(-13.0, 20.0, 70.0, 90.0), [-31.0, -7.0, 12.0, 40.0]);
    let meshes = |chunk: f64, heights: &[f64]| {
        let plans = heights
            .windows(2)
            .map(|z| Request::area(area).only(["underground"]).chunk(chunk).heights(z[0], z[1]));
        let chunks = plans.flat_map(|request| world.plan(&request).unwrap().chunks());
        let piece = |window| world.piece(&["underground".to_owned()], window).unwrap();
        chunks.map(|chunk| Mesh::of(piece(chunk.window).get("underground").unwrap())).collect::<Vec<_>>()
    };
    let (mut vertices, mut edges) = (BTreeMap::new(), BTreeMap::new());
    let mut triangles = |meshes: Vec<Mesh>| {
        let mut all = Vec::new();
        for mesh in meshes {
            for vertex in &mesh.vertices {
                assert_eq!(vertices.entry(vertex.position.map(f64::to_bits)).or_insert(*vertex), vertex);
                assert_ne!(vertex.material, Volume::AIR);
            }
            all.extend(
                mesh.triangles
                    .iter()
                    .map(|it| it.map(|at| mesh.vertices[at as usize].position.map(f64::to_bits))),
            );
        }
        all.sort();
        all
    };
    let parts = triangles(meshes(23.0, &heights));
    assert!(parts.len() > 30_000 && parts == triangles(meshes(1024.0, &[-31.0, 40.0])));

    // Away from the box's faces, each edge is run as often one way as the other.
    let mut agreeing = 0;
    for corners in &parts {
        for (from, to) in (0..3).map(|at| (corners[at], corners[(at + 1) % 3])) {
            *edges.entry((from.min(to), from.max(to))).or_insert(0) += if from < to { 1 } else { -1 };
        }
        let [a, b, c] = corners.map(|corner| vertices[&corner]);
        let [u, v] = [b, c].map(|it| [0, 1, 2].map(|axis| it.position[axis] - a.position[axis]));
        let along = |axis: usize| {
            (u[(axis + 1) % 3] * v[(axis + 2) % 3] - u[(axis + 2) % 3] * v[(axis + 1) % 3])
                * f64::from(a.normal[axis])
        };
        agreeing += usize::from((0..3).map(along).sum::<f64>() > 0.0);
    }
    let is_inner = |[x, y, z]: [f64; 3]| area.grow(-1.0).contains(x, y) && z > heights[0];
    assert!(edges.iter().all(|((from, _), balance)| *balance == 0 || !is_inner(from.map(f64::from_bits))));
    assert!(agreeing as f64 > 0.995 * parts.len() as f64);
}

#[test]
fn a_stored_box_gives_its_pipelines_bits_and_refuses_other_heights() {
    let (world, folder) = (from_text(DEEP).unwrap(), tempfile::tempdir().unwrap());
    let plan = world
        .plan(&Request::area(Rect::new(10.0, 10.0, 70.0, 50.0)).heights(-30.0, 20.0).chunk(32.0))
        .unwrap();
    let writer = FolderWriter::create(folder.path(), &world, &plan).unwrap();
    writer.bake(None, &|_| ()).unwrap();
    writer.finish().unwrap();
    let stored = Folder::open(folder.path()).unwrap();
    let part = Request::area(Rect::new(10.0, 20.5, 64.2, 50.0)).heights(-30.0, -3.5).chunk(19.0);
    assert_eq!(describe(&stored.generate(&part).unwrap()), describe(&world.generate(&part).unwrap()));
    assert_eq!(stored.heights("growths"), Some([-30.0, 20.0]));
    assert_mentions(
        &stored.generate(&part.heights(-31.0, 0.0)).unwrap_err().to_string(),
        &["-30,20", "-31,0"],
    );
}

#[test]
fn unsound_boxes_and_settings_are_refused() {
    let world = from_text(DEEP).unwrap();
    let refusal = |request: Request| world.generate(&request).unwrap_err().to_string();
    assert_mentions(&refusal(Request::default().heights(5.0, f64::NAN)), &["from bottom to top"]);
    assert_mentions(&refusal(Request::default().heights(-9e4, 9e4)), &["x 180000 samples", "fewer heights"]);
    assert_refused(&DEEP.replace("heights: (-40, 40))", "heights: 40)"), &["`caves`", "from bottom to top"]);
    assert_refused(&DEEP.replace("\"depths\": (", "\"other\": ("), &["`depths`", "no biome has a section"]);
    assert_refused(
        &DEEP.replace("biomes: \"depths\", tunnels", "biomes: \"surface\", tunnels"),
        &["3D class weights"],
    );
    let between_levels =
        world.generate(&Request::area(Rect::new(0.2, 0.0, 9.0, 9.0)).heights(0.2, 0.7)).unwrap();
    assert!(Mesh::of(between_levels.get("underground").unwrap()).triangles.is_empty());
}

#[test]
fn no_small_rock_floats_even_where_chunks_meet() {
    let stages = r#""flat": Math(a: 0, op: Add, b: 0), "out": Caves(ground: "flat", heights: (-70, 4), roughness: 1,
        forms: [Pockets(size: 7, open: 0.7), Tubes(spacing: 20)])"#;
    let made = |chunk: f64| {
        crate::make(&crate::pipeline("size: Metres(96, 96)", "", stages), Request::default().chunk(chunk))
    };
    let layers = made(96.0);
    assert_eq!(ecotone_testkit::describe(&layers), ecotone_testkit::describe(&made(48.0)));
    let volume: &Volume = layers.get("out").unwrap();
    let samples = (-70..4).flat_map(|z| (0..96).flat_map(move |y| (0..96).map(move |x| [x, y, z])));
    let mut rock: std::collections::BTreeSet<[i32; 3]> =
        samples.filter(|[x, y, z]| volume.sample((*x).into(), (*y).into(), (*z).into()) > 0.0).collect();
    while let Some(first) = rock.pop_first() {
        let (mut body, mut next) = (vec![first], 0);
        while let Some([x, y, z]) = body.get(next).copied() {
            let around =
                [[x - 1, y, z], [x + 1, y, z], [x, y - 1, z], [x, y + 1, z], [x, y, z - 1], [x, y, z + 1]];
            body.extend(around.into_iter().filter(|other| rock.remove(other)));
            next += 1;
        }
        let is_cut = body.iter().any(|[x, y, z]| [0, 95].contains(x) || [0, 95].contains(y) || *z == -70);
        assert!(
            is_cut
                || body
                    .iter()
                    .any(|it| body.iter().any(|other| (0..3).any(|axis| it[axis] - other[axis] >= 16))),
            "{body:?}"
        );
    }
}
