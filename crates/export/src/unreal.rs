//! `--to unreal`: landscapes and DataTables. Unreal's X, Y and Z are centimetres east, south and up.

use ecotone_core::Instance;
use ecotone_engine::{Error, Result};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::gltf;
use crate::ground::{Ground, HeightEncoding, share_of};
use crate::instance_csv::as_text;
use crate::instances::{Identifiers, InstanceLayer, Kind, foot};
use crate::note::{Note, code, list, numbers, tidy};
use crate::out::{INDEX, OutputFolder, cells, png};
use crate::records::line;
use crate::scene::Scene;

/// The quads along a component of 2 x 2 sections, in the sizes that Epic recommends. Being even, they put the
/// landscape's middle, which is what the import dialog asks for, on a vertex.
const COMPONENTS: [usize; 2] = [126, 254];
/// The most components along a landscape that every version imports.
const MAX_COMPONENTS: usize = 32;
/// The editor grows slow on a longer table.
const MAX_ROWS: usize = 100_000;
/// Where the note has the user put the stand-ins.
const CONTENT: &str = "/Game/Ecotone";

/// The most quads along one landscape.
pub(crate) fn max_side(asked: Option<usize>) -> Result<usize> {
    let (least, most) = (COMPONENTS[0], COMPONENTS[1] * MAX_COMPONENTS);
    match asked.unwrap_or(most) {
        side if (least..=most).contains(&side) => Ok(side),
        side => Err(Error::Request(format!("--tile for Unreal is from {least} to {most}, not {side}"))),
    }
}

fn centimetres([east, north, up]: [f64; 3]) -> [f64; 3] {
    [east, -north, up].map(|metres| tidy(100.0 * metres))
}

struct Landscape {
    folder: String,
    /// Its first pixel, in samples east and south of the ground's north-west one.
    first: [usize; 2],
    /// Its components, across and down.
    components: [usize; 2],
}

pub(crate) fn write(scene: &Scene, out: &OutputFolder, note: &mut Note) -> Result<()> {
    let (ground, most) = (scene.ground(), max_side(scene.options.tile)?);
    let (grid, quads) = (ground.grid(), ground.cells());
    let component =
        COMPONENTS[usize::from(quads[0].max(quads[1]).min(most) > COMPONENTS[0] * MAX_COMPONENTS)];
    let (each, all) = (most / component, quads.map(|quads| quads.div_ceil(component)));
    let [across, down] = all.map(|all| all.div_ceil(each));
    let landscape = |[column, row]: [usize; 2]| Landscape {
        folder: if across * down == 1 { "landscape".to_owned() } else { format!("landscape_{column}_{row}") },
        first: [column, row].map(|at| at * each * component),
        components: [each.min(all[0] - column * each), each.min(all[1] - row * each)],
    };
    let landscapes: Vec<Landscape> = cells(across, down).map(landscape).collect();

    // A sample is 1/128 cm at a scale of 1. The scale is rounded up to a quarter, to be typed exactly.
    let bottom = f64::from(ground.range[0]).floor();
    let z_scale = ((f64::from(ground.range[1]) - bottom) * 12800.0 / 65535.0 * 4.0).ceil().max(1.0) / 4.0;
    let encoding = HeightEncoding { bottom, step: z_scale / 12800.0 };
    let scale = [tidy(100.0 * grid.step), tidy(100.0 * grid.step), z_scale];
    let place = |[column, row]: [usize; 2]| {
        centimetres([
            grid.x(column),
            grid.y(quads[1]) - row as f64 * grid.step,
            bottom + 32768.0 * encoding.step,
        ])
    };

    let mut identifiers = Identifiers::default();
    let [heights, holes] = ["heightmap", "holes"].map(|name| identifiers.of(name));
    let layers: Vec<String> = ground.paints.iter().map(|paint| identifiers.of(&paint.name)).collect();
    let (mut rows, mut index) = (Vec::new(), Vec::new());
    for it in &landscapes {
        let size = it.components.map(|count| count * component + 1);
        it.write(ground, out, size, encoding, [&heights, &holes], &layers)?;
        let (corner, middle) = (place(it.first), place([0, 1].map(|axis| it.first[axis] + size[axis] / 2)));
        let by = |[across, down]: [usize; 2]| format!("{across} x {down}");
        rows.push([code(&it.folder), by(size), by(it.components), numbers(middle), numbers(corner)]);
        index.push(json!({"folder": it.folder, "resolution": size, "components": it.components, "location": middle, "corner": corner}));
    }

    let section = component / 2;
    note.say(format!(
        "## Landscape\n\nIn **Landscape** mode, choose **Manage > New > Import from File**, and pick `{heights}.png`. Leave **Flip Y Axis** off. \
         Set the section size to {section} x {section} quads, the sections per component to 2 x 2, and the scale to **{}**.",
        numbers(scale)
    ));
    note.table(
        ["Folder", "Resolution", "Components", "Location to type", "The actor's location afterwards"],
        rows,
    );
    let spare = [0, 1].map(|axis| tidy((all[axis] * component - quads[axis]) as f64 * grid.step));
    note.say(format!(
        "X, Y and Z are centimetres east, south and up, from the world's own origin. Heights are in steps of {:.2} mm.{} \
         The ground is padded by {} m to the east and {} m to the south, where it repeats its edge. \
         `{holes}.png`, as the Visibility layer, hides that{}.",
        1000.0 * encoding.step,
        if landscapes.len() > 1 { " The landscapes share their scale and their edges." } else { "" },
        spare[0],
        spare[1],
        if ground.has_holes() { " and opens the caves" } else { "" },
    ));
    note.say(format!(
        "Give the landscape a material with these weight-blended layers, and each layer the picture of its name: {}.",
        list(&layers)
    ));
    let tables = write_instances(scene, out, note)?;
    gltf::write_beside(scene, out, note, [0.0; 2], "Import each into the level, at the origin.")?;
    let index = json!({"format": "ecotone unreal", "version": 1, "scale": scale, "section": section, "landscapes": index, "layers": layers, "tables": tables});
    out.write(INDEX, line(&index).as_bytes())
}

impl Landscape {
    fn write(
        &self,
        ground: &Ground,
        out: &OutputFolder,
        [width, height]: [usize; 2],
        encoding: HeightEncoding,
        [heights, holes]: [&str; 2],
        layers: &[String],
    ) -> Result<()> {
        let (north, path) = (ground.cells()[1], |name: &str| format!("{}/{name}.png", self.folder));
        let pixels = || cells(width, height).map(|[x, y]| [self.first[0] + x, self.first[1] + y]);
        let points = || pixels().map(|[column, down]| [column, north.saturating_sub(down)]);
        let samples: Vec<_> =
            points().map(|point| encoding.sample(ground.height(point)).to_be_bytes()).collect();
        out.write(&path(heights), &png(width, &samples))?;
        let hidden = pixels()
            .zip(points())
            .map(|([_, down], point)| [u8::MAX * u8::from(down > north || ground.is_hole(point))]);
        out.write(&path(holes), &png(width, &hidden.collect::<Vec<_>>()))?;
        layers.par_iter().enumerate().try_for_each(|(paint, name)| {
            let weight = |point| {
                let mix = ground.mix(point);
                let is_here = mix.iter().any(|(class, _)| ground.paint(class) == paint);
                [if is_here { share_of(&ground.shares(mix), paint) } else { 0 }]
            };
            out.write(&path(name), &png(width, &points().map(weight).collect::<Vec<_>>()))
        })
    }
}

/// Returns the tables' files.
fn write_instances(scene: &Scene, out: &OutputFolder, note: &mut Note) -> Result<Value> {
    let (layers, mut identifiers, mut files) = (note.uncrowded(scene), Identifiers::default(), Vec::new());
    for layer in &layers {
        let rows: Vec<_> =
            layer.kinds.iter().flat_map(|kind| kind.items.iter().map(move |it| (kind, it))).collect();
        for part in rows.chunks(MAX_ROWS) {
            files.push(format!("tables/DT_{}.csv", identifiers.of(&layer.name)));
            out.write_with(&files[files.len() - 1], |file| write_table(layer, part, file))?;
        }
    }
    if !files.is_empty() {
        let plain =
            || layers.iter().flat_map(|layer| &layer.kinds).filter(|kind| kind.model.unreal.is_none());
        plain().try_for_each(|kind| {
            gltf::write_stand_in(kind, out, &format!("meshes/SM_{}.glb", kind.identifier))
        })?;
        out.write("EcotoneInstance.h", include_bytes!("../scripts/EcotoneInstance.h"))?;
        note.say(format!(
            "## Instances\n\n1. Add `EcotoneInstance.h` to your game's module, or make a Blueprint structure with its fields.\n\
             2. Import what `meshes` holds into `{CONTENT}`.\n\
             3. Import each of these as a DataTable of that row type: {}.\n\
             4. In a PCG graph, give each to a **Load Data Table** node that maps `Transform` to `$Transform`. \
             Feed a **Static Mesh Spawner** that selects by the attribute `Mesh`.",
            list(&files)
        ));
        note.stand_ins("unreal", plain());
    }
    Ok(files.into())
}

fn write_table(
    layer: &InstanceLayer,
    rows: &[(&Kind, &Instance)],
    file: impl std::io::Write,
) -> std::io::Result<()> {
    let mut csv = csv::WriterBuilder::new().buffer_capacity(1 << 20).from_writer(file);
    csv.write_record(["Name", "Transform", "Mesh", "Kind", "Variant", "Id", "Label"])?;
    for (number, (kind, it)) in rows.iter().enumerate() {
        // Unreal's axes are the world's in a mirror, which reverses the turns about X and Z.
        let ([x, y, z], [a, b, c, w], scale) = (centimetres(foot(it).into()), it.rotation(), it.scale);
        let (a, c) = (0.0 - a, 0.0 - c);
        let transform = format!(
            "(Rotation=(X={a:.6},Y={b:.6},Z={c:.6},W={w:.6}),Translation=(X={x:.2},Y={y:.2},Z={z:.2}),Scale3D=(X={scale},Y={scale},Z={scale}))"
        );
        let stand_in = || format!("{CONTENT}/SM_{0}.SM_{0}", kind.identifier);
        let (mesh, label) = (kind.model.unreal.clone().unwrap_or_else(stand_in), layer.names.get(&it.id));
        let [mesh, name, variant] = [&mesh, &kind.entry.name, &kind.entry.variant].map(|text| as_text(text));
        csv.serialize((number, transform, mesh, name, variant, it.id, label.map(|text| as_text(text))))?;
    }
    csv.flush()
}
