//! Readers of each export that follow the engine's rules, and share no code with the writers.
//! They give back the world's own axes: metres east, north and up.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

use serde_json::Value;

pub(super) type Files = BTreeMap<String, Vec<u8>>;
type V = [f64; 3];

#[derive(Default)]
pub(super) struct Found {
    /// By whole metres east and north. Where tiles overlap they must agree.
    pub(super) heights: BTreeMap<[i64; 2], f64>,
    pub(super) height_step: f64,
    /// Points, and the share of the paint `summit` there.
    pub(super) mask: Vec<([f64; 2], f64)>,
    /// The cells that are drawn, by their south-west corners.
    pub(super) solid: BTreeSet<[i64; 2]>,
    pub(super) things: Vec<Thing>,
    /// The count of details in each cell, where that is all that is kept of them.
    pub(super) details: BTreeMap<[i64; 2], usize>,
}

#[derive(Debug)]
pub(super) struct Thing {
    pub(super) model: String,
    pub(super) foot: V,
    /// Where the model's forward and up axes point, times its scale.
    pub(super) forward: V,
    pub(super) up: V,
}

impl Found {
    fn height(&mut self, [x, y, z]: V) {
        let earlier = self.heights.insert([x, y].map(|at| at.round() as i64), z);
        assert!(earlier.is_none_or(|earlier| (earlier - z).abs() < 1e-9), "a seam at {x}, {y}");
    }

    /// For engines in which a hidden vertex takes the cells around it.
    fn solid_between(&mut self, shown: &BTreeSet<[i64; 2]>) {
        let whole = |[x, y]: &&[i64; 2]| {
            [[x + 1, *y], [*x, y + 1], [x + 1, y + 1]].iter().all(|it| shown.contains(it))
        };
        self.solid.extend(shown.iter().filter(whole));
    }

    /// `up` is the engine's up axis, and `to_world` turns its vectors into the world's.
    fn thing(&mut self, model: &str, foot: V, rotation: [f64; 4], scale: f64, up: V, to_world: fn(V) -> V) {
        let [forward, up] =
            [[1.0, 0.0, 0.0], up].map(|axis| to_world(rotate(rotation, axis.map(|it| it * scale))));
        self.things.push(Thing { model: model.to_owned(), foot, forward, up });
    }
}

fn rotate([x, y, z, w]: [f64; 4], vector: V) -> V {
    let cross = |[a, b, c]: V| [y * c - z * b, z * a - x * c, x * b - y * a];
    let once = cross(vector);
    [0, 1, 2].map(|axis| vector[axis] + 2.0 * (w * once[axis] + cross(once)[axis]))
}

fn add(a: V, b: V) -> V {
    [0, 1, 2].map(|axis| a[axis] + b[axis])
}

fn numbers<const N: usize>(value: &Value) -> [f64; N] {
    std::array::from_fn(|at| value[at].as_f64().unwrap_or_default())
}

fn each(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn cells(width: usize, height: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..height).flat_map(move |row| (0..width).map(move |column| (column, row)))
}

/// Its width, its height, and its bytes.
pub(super) fn png(bytes: &[u8]) -> (usize, usize, Vec<u8>) {
    let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    (frame.width as usize, frame.height as usize, pixels)
}

pub(super) fn index(files: &Files) -> Value {
    serde_json::from_slice(&files["ecotone.json"]).unwrap()
}

pub(super) fn unity(files: &Files) -> Found {
    let (index, to_world): (_, fn(V) -> V) = (index(files), |[x, y, z]| [x, z, y]);
    let ([size, tall, _], [east, north]) = (numbers(&index["size"]), numbers(&index["origin"]));
    let mut found = Found { height_step: tall / 65536.0, ..Found::default() };
    let summit = each(&index["paints"]).position(|paint| paint["name"] == "summit");
    for tile in each(&index["tiles"]) {
        let (name, corner) =
            (text(&tile["name"]), add(to_world(numbers(&tile["position"])), [east, north, 0.0]));
        let raw = &files[&format!("heights/height_{name}.raw")];
        let side = (raw.len() / 2).isqrt() - 1;
        assert!(raw.len() == 2 * (side + 1) * (side + 1) && side.is_power_of_two() && side >= 32);
        for ((x, z), sample) in cells(side + 1, side + 1).zip(raw.as_chunks().0) {
            let [x, z] = [x, z].map(|at| at as f64 / side as f64 * size);
            found.height(add(corner, [x, z, f64::from(u16::from_le_bytes(*sample)) / 65536.0 * tall]));
        }
        let picture = |path: String| {
            files.get(&path).map(|bytes| png(bytes)).inspect(|it| assert_eq!((it.0, it.1), (side, side)))
        };
        let splats: Vec<_> =
            (0..4).map(|number| picture(format!("splats/splat{number}_{name}.png"))).collect();
        let holes = picture(format!("holes/holes_{name}.png"));
        let kind = |number: &Value| text(&index["kinds"][number.as_u64().unwrap() as usize]["name"]);
        let details: Vec<_> = each(&tile["details"])
            .map(|it| picture(format!("details/{}_{name}.png", kind(it))).unwrap())
            .collect();
        for (at, (x, down)) in cells(side, side).enumerate() {
            let share = |paint: usize| {
                splats[paint / 4].as_ref().map_or(0.0, |it| f64::from(it.2[4 * at + paint % 4]))
            };
            assert_eq!(
                each(&tile["paints"]).map(|paint| share(paint.as_u64().unwrap() as usize)).sum::<f64>(),
                255.0
            );
            let local = [x, side - 1 - down];
            let cell = [0, 1].map(|axis| corner[axis] as i64 + local[axis] as i64);
            let point = [0, 1].map(|axis| corner[axis] + local[axis] as f64 / (side - 1) as f64 * size);
            found.mask.push((point, summit.map_or(0.0, share) / 255.0));
            found.solid.extend(holes.as_ref().is_none_or(|it| it.2[at] > 127).then_some(cell));
            details
                .iter()
                .filter(|it| it.2[at] > 0)
                .for_each(|it| *found.details.entry(cell).or_default() += usize::from(it.2[at]));
        }
        let mut table = csv::Reader::from_reader(&files[&format!("instances/instances_{name}.csv")][..]);
        for (kind, _, place, rotation, scale) in
            table.deserialize::<(usize, u64, V, [f64; 4], f64)>().map(Result::unwrap)
        {
            found.thing(
                text(&index["kinds"][kind]["prefab"]),
                add(corner, to_world(place)),
                rotation,
                scale,
                [0.0, 1.0, 0.0],
                to_world,
            );
        }
    }
    found
}

/// It takes the numbers that a user would type from the note.
pub(super) fn unreal(files: &Files) -> Found {
    let (note, to_world): (_, fn(V) -> V) =
        (str::from_utf8(&files["IMPORT.md"]).unwrap(), |[x, y, z]| [x, -y, z]);
    let typed =
        |text: &str| -> Vec<f64> { text.split([',', 'x']).map(|it| it.trim().parse().unwrap()).collect() };
    let after = |start: &str, end: &str| typed(note.split_once(start).unwrap().1.split_once(end).unwrap().0);
    let (scale, section) = (after("the scale to **", "**"), after("section size to", "quads")[0]);
    assert!([7.0, 15.0, 31.0, 63.0, 127.0, 255.0].contains(&section));
    let (mut found, mut shown) =
        (Found { height_step: scale[2] / 12800.0, ..Found::default() }, BTreeSet::new());
    for row in note.lines().filter(|line| line.starts_with("| `landscape")) {
        let row: Vec<&str> = row.split('|').skip(1).map(|cell| cell.trim_matches([' ', '`'])).collect();
        let (quads, middle) =
            (typed(row[2]).iter().map(|count| count * 2.0 * section).collect::<Vec<_>>(), typed(row[3]));
        let picture = |name: &str| png(&files[&format!("{}/{name}.png", row[0])]);
        let ((width, height, samples), holes) = (picture("heightmap"), picture("holes").2);
        assert_eq!([width as f64, height as f64], [quads[0] + 1.0, quads[1] + 1.0]);
        let layers: BTreeMap<_, _> =
            each(&index(files)["layers"]).map(|it| (text(it).to_owned(), picture(text(it)).2)).collect();
        for (at, (column, down)) in cells(width, height).enumerate() {
            let sample = f64::from(u16::from_be_bytes(samples.as_chunks().0[at]));
            let local =
                [column as f64 - quads[0] / 2.0, down as f64 - quads[1] / 2.0, (sample - 32768.0) / 128.0];
            let point @ [x, y, _] =
                to_world([0, 1, 2].map(|axis| (middle[axis] + local[axis] * scale[axis]) / 100.0));
            found.height(point);
            assert_eq!(layers.values().map(|layer| u32::from(layer[at])).sum::<u32>(), 255);
            found.mask.push(([x, y], layers.get("summit").map_or(0.0, |layer| f64::from(layer[at]) / 255.0)));
            shown.extend((holes[at] == 0).then_some([x as i64, y as i64]));
        }
    }
    found.solid_between(&shown);
    for (_, table) in files.iter().filter(|(name, _)| name.starts_with("tables/")) {
        let mut names = BTreeSet::new();
        for row in csv::Reader::from_reader(&table[..]).records().map(Result::unwrap) {
            assert!(names.insert(row[0].to_owned()));
            let part = |name: &str| {
                let inside = row[1].split_once(&format!("{name}=(")).unwrap().1.split_once(')').unwrap().0;
                let value = |key| {
                    inside
                        .split(',')
                        .find_map(|it| it.strip_prefix(key))
                        .map_or(0.0, |it| it.parse().unwrap())
                };
                ["X=", "Y=", "Z=", "W="].map(value)
            };
            let [x, y, z, _] = part("Translation").map(|it| it / 100.0);
            found.thing(
                &row[2],
                to_world([x, y, z]),
                part("Rotation"),
                part("Scale3D")[0],
                [0.0, 0.0, 1.0],
                to_world,
            );
        }
    }
    found
}

fn from_y_up([x, y, z]: V) -> V {
    [x, -z, y]
}

pub(super) fn godot(files: &Files) -> Found {
    let (index, mut found, mut shown) = (index(files), Found::default(), BTreeSet::new());
    let ([east, north], region) = (numbers(&index["origin"]), index["region_size"].as_f64().unwrap());
    let summit = each(&index["textures"]).position(|texture| texture["name"] == "summit").map(|id| id as u32);
    let red = |path: &Value| {
        use exr::prelude::{ReadChannels, ReadLayers};
        let reader =
            exr::prelude::read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer();
        let layer =
            reader.all_attributes().from_buffered(Cursor::new(&files[text(path)])).unwrap().layer_data;
        assert_eq!(
            Vec::from_iter(layer.channel_data.list.iter().map(|it| it.name.to_string())),
            ["B", "G", "R"]
        );
        (
            layer.size.0,
            layer.size.1,
            layer.channel_data.list[2].sample_data.values_as_f32().collect::<Vec<f32>>(),
        )
    };
    for map in each(&index["maps"]) {
        let ((width, height, heights), controls, [x0, _, z0]) =
            (red(&map["height"]), red(&map["control"]).2, numbers(&map["position"]));
        assert!(
            [x0, z0, x0 + width as f64, z0 + height as f64]
                .iter()
                .all(|it| it % region == 0.0 && it.abs() <= 16.0 * region)
        );
        for (at, (x, z)) in cells(width, height).enumerate() {
            let point @ [x, y, _] =
                add(from_y_up([x0 + x as f64, heights[at].into(), z0 + z as f64]), [east, north, 0.0]);
            let bits = controls[at].to_bits();
            let (blend, is) =
                (f64::from(bits >> 14 & 255) / 255.0, |id: u32| f64::from(Some(id & 31) == summit));
            found.height(point);
            found.mask.push(([x, y], is(bits >> 27) * (1.0 - blend) + is(bits >> 22) * blend));
            shown.extend((bits & 4 == 0).then_some([x as i64, y as i64]));
        }
    }
    found.solid_between(&shown);
    for kind in each(&index["kinds"]) {
        let floats: Vec<f64> = files[text(&kind["buffer"])]
            .as_chunks()
            .0
            .iter()
            .map(|it| f32::from_le_bytes(*it).into())
            .collect();
        let mut matrices = floats.chunks(12);
        for batch in each(&kind["batches"]) {
            for matrix in matrices.by_ref().take(batch["count"].as_u64().unwrap() as usize) {
                let [forward, up, back, place] =
                    [0, 1, 2, 3].map(|at| from_y_up([0, 4, 8].map(|row| matrix[row + at])));
                let cross = |[a, b]: [usize; 2]| forward[a] * up[b] - forward[b] * up[a];
                assert!(
                    cross([1, 2]) * back[0] + cross([2, 0]) * back[1] + cross([0, 1]) * back[2] > 0.0,
                    "a mirror"
                );
                let foot = add(add(place, from_y_up(numbers(&batch["position"]))), [east, north, 0.0]);
                found.things.push(Thing { model: text(&kind["model"]).to_owned(), foot, forward, up });
            }
        }
        assert!(matrices.next().is_none());
    }
    found
}

/// With the heights and the paint of its plain meshes, in place of Terrain3D's. Each LOD must cover the same cells, and keep
/// within its error of the collider.
pub(super) fn godot_meshes(files: &Files) -> Found {
    let (index, mut found) = (index(files), Found { things: godot(files).things, ..Found::default() });
    let [east, north] = numbers(&index["origin"]);
    for tile in each(&index["ground"]) {
        let corner = add(from_y_up(numbers(&tile["position"])), [east, north, 0.0]);
        let [width, height] = numbers(&tile["cells"]).map(|cells| cells as usize + 1);
        let words: &[[u8; 4]] = files[text(&tile["file"])].as_chunks().0;
        let float = |at: usize| f64::from(f32::from_le_bytes(words[at]));
        let splat = png(&files[text(&tile["splats"][0])]).2;
        let summit = each(&tile["paints"])
            .position(|paint| index["paints"][paint.as_u64().unwrap() as usize]["name"] == "summit");
        for (at, (x, z)) in cells(width, height).enumerate() {
            let point @ [x, y, z] =
                add(corner, from_y_up([x as f64, float(words.len() - width * height + at), z as f64]));
            if !z.is_nan() {
                found.height(point);
            }
            found.mask.push(([x, y], summit.map_or(0.0, |layer| f64::from(splat[4 * at + layer]) / 255.0)));
        }
        let mut start = 6 * tile["vertices"].as_u64().unwrap() as usize;
        let mut covered = Vec::new();
        for lod in each(&tile["lods"]) {
            let (count, mut drawn) = (lod["indices"].as_u64().unwrap() as usize, Found::default());
            for [a, b, c] in words[start..][..count].as_chunks().0 {
                let point = |word: &[u8; 4]| {
                    from_y_up([0, 1, 2].map(|axis| float(3 * u32::from_le_bytes(*word) as usize + axis)))
                };
                fill(&mut drawn, [c, b, a].map(|word| add(corner, point(word))));
            }
            let error = lod["error"].as_f64().unwrap();
            assert!(drawn.heights.iter().all(|(spot, z)| (z - found.heights[spot]).abs() <= error + 1e-5));
            covered.push(drawn.solid);
            start += count;
        }
        assert!(covered.len() > 1 && covered.iter().all(|cells| *cells == covered[0]));
        found.solid.extend(&covered[0]);
    }
    found
}

/// The mask is where the ground's texture is white.
pub(super) fn gltf(files: &Files) -> Found {
    let (file, mut found) = (gltf::Gltf::from_slice(&files["world.glb"]).unwrap(), Found::default());
    let json: Value =
        serde_json::from_slice(&gltf::Glb::from_slice(&files["world.glb"]).unwrap().json).unwrap();
    let bytes = |view: gltf::buffer::View| &file.blob.as_ref().unwrap()[view.offset()..][..view.length()];
    for (node, mesh) in file.nodes().filter_map(|node| Some((node.clone(), node.mesh()?))) {
        let (own, name) = (&json["nodes"][node.index()], mesh.name().unwrap());
        let (place, many) =
            (numbers(&own["translation"]), &own["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]);
        if name.starts_with("ground") {
            let primitive = mesh.primitives().next().unwrap();
            let reader = primitive.reader(|_| file.blob.as_deref());
            let texture =
                primitive.material().pbr_metallic_roughness().base_color_texture().unwrap().texture();
            let gltf::image::Source::View { view, .. } = texture.source().source() else {
                panic!("no image")
            };
            let (width, height, texels) = png(bytes(view));
            let points: Vec<V> =
                reader.read_positions().unwrap().map(|it| from_y_up(add(place, it.map(f64::from)))).collect();
            for (point, [u, v]) in points.iter().zip(reader.read_tex_coords(0).unwrap().into_f32()) {
                let texel = (v * height as f32) as usize * width + (u * width as f32) as usize;
                let light = f64::from(texels[3 * texel]) / 255.0;
                found.mask.push(([point[0], point[1]], light * light));
            }
            for corners in reader.read_indices().unwrap().into_u32().collect::<Vec<_>>().chunks(3) {
                fill(&mut found, [0, 1, 2].map(|at| points[corners[at] as usize]));
            }
        } else if many.is_object() {
            let [places, rotations, scales] = ["TRANSLATION", "ROTATION", "SCALE"].map(|key| {
                let view =
                    file.accessors().nth(many[key].as_u64().unwrap() as usize).unwrap().view().unwrap();
                bytes(view)
                    .as_chunks()
                    .0
                    .iter()
                    .map(|it| f64::from(f32::from_le_bytes(*it)))
                    .collect::<Vec<_>>()
            });
            for ((at, rotation), scale) in
                places.as_chunks().0.iter().zip(rotations.as_chunks().0).zip(scales.chunks(3))
            {
                found.thing(
                    name,
                    from_y_up(add(place, *at)),
                    *rotation,
                    scale[0],
                    [0.0, 1.0, 0.0],
                    from_y_up,
                );
            }
        } else if own["rotation"].is_array() {
            found.thing(
                name,
                from_y_up(place),
                numbers(&own["rotation"]),
                numbers::<3>(&own["scale"])[0],
                [0.0, 1.0, 0.0],
                from_y_up,
            );
        }
    }
    found.height_step = 1e-5;
    found
}

/// Notes the heights and the cells under a triangle, which must face up.
fn fill(found: &mut Found, corners @ [a, b, c]: [V; 3]) {
    let twice = |[a, b, c]: [V; 3]| (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
    assert!(twice(corners) > 0.0);
    let height = |x: f64, y: f64| {
        let shares = [[[x, y, 0.0], b, c], [a, [x, y, 0.0], c], [a, b, [x, y, 0.0]]]
            .map(|it| twice(it) / twice(corners));
        shares
            .iter()
            .all(|share| *share >= 0.0)
            .then(|| shares[0] * a[2] + shares[1] * b[2] + shares[2] * c[2])
    };
    let span =
        |axis: usize| a[axis].min(b[axis]).min(c[axis]) as i64..=a[axis].max(b[axis]).max(c[axis]) as i64;
    for [x, y] in span(0).flat_map(|x| span(1).map(move |y| [x, y])) {
        height(x as f64, y as f64).into_iter().for_each(|z| found.height([x as f64, y as f64, z]));
        found.solid.extend(height(x as f64 + 0.5, y as f64 + 0.5).map(|_| [x, y]));
    }
}
