//! `--to unreal`: landscapes and DataTables. Unreal's X, Y and Z are centimetres east, south and up.

mod landscape;
mod tables;

use ecotone_engine::{Error, Result};
use landscape::{Landscape, Layout};
use serde_json::json;

use crate::ground::HeightEncoding;
use crate::instances::Identifiers;
use crate::note::{Note, code, list, numbers, tidy};
use crate::out::{INDEX, OutputFolder, cells};
use crate::paint::layer_limit;
use crate::records::line;
use crate::scene::Scene;
use crate::{gltf, masks, paint, splines};

const SCRIPT: &str = "ecotone_import.py";
/// The quads along a component of 2 x 2 sections, in the sizes that Epic recommends. Being even, they put the
/// landscape's middle, which is what the import dialog asks for, on a vertex.
const COMPONENTS: [usize; 2] = [126, 254];
/// The most components along a landscape that every version imports.
const MAX_COMPONENTS: usize = 32;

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

pub(crate) fn write(scene: &Scene, out: &OutputFolder, note: &mut Note) -> Result<()> {
    let (terrain, most) = (scene.terrain(), max_side(scene.options.tile)?);
    let (grid, quads) = (terrain.grid, terrain.cells());
    let component =
        COMPONENTS[usize::from(quads[0].max(quads[1]).min(most) > COMPONENTS[0] * MAX_COMPONENTS)];
    let (each, all) = (most / component, quads.map(|quads| quads.div_ceil(component)));
    let [across, down] = all.map(|all| all.div_ceil(each));
    let landscape = |[column, row]: [usize; 2]| Landscape {
        folder: if across * down == 1 { "landscape".to_owned() } else { format!("landscape_{column}_{row}") },
        first: [column, row].map(|at| at * each),
        components: [each.min(all[0] - column * each), each.min(all[1] - row * each)],
    };
    let landscapes: Vec<Landscape> = cells(across, down).map(landscape).collect();

    // A sample is 1/128 cm at a scale of 1. The scale is rounded up to a quarter, to be typed exactly.
    let bottom = f64::from(terrain.range[0]).floor();
    let z_scale = ((f64::from(terrain.range[1]) - bottom) * 12800.0 / 65535.0 * 4.0).ceil().max(1.0) / 4.0;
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
    landscape::OWN_PICTURES.iter().for_each(|name| drop(identifiers.of(name)));
    let paints = paint::index(&terrain.palette, &scene.about, &mut identifiers, |art| &art.unreal);
    let layers: Vec<&str> = paints.iter().map(|paint| paint.name.as_str()).collect();
    let layout = Layout::new(terrain, component, encoding, layer_limit(scene.options.layers)?, note)?;
    let (mut rows, mut index) = (Vec::new(), Vec::new());
    for it in &landscapes {
        let sample = it.write(&layout, out, &layers)?;
        let (first, size) =
            (it.first.map(|at| at * component), it.components.map(|count| count * component + 1));
        let (corner, middle) = (place(first), place([0, 1].map(|axis| first[axis] + size[axis] / 2)));
        let by = |[across, down]: [usize; 2]| format!("{across} x {down}");
        rows.push([code(&it.folder), by(size), by(it.components), numbers(middle), numbers(corner)]);
        index.push(json!({"folder": it.folder, "resolution": size, "components": it.components, "location": middle, "corner": corner, "first_sample": sample}));
    }

    note.say(format!(
        "## Import\n\n1. With the level open, choose **Tools > Execute Python Script**, and pick `{SCRIPT}` in this folder.\n\
         2. Only the first time, it makes a material and asks for the landscape, which no script can make. In **Landscape** mode, \
         choose **Manage > New > Import from File**, pick `heightmap.png` and that material, give each layer a layer info, and press **Import**. \
         Then run the script again.\n\nAfter each later export, run the script."
    ));
    let section = component / 2;
    note.say(format!(
        "## By hand\n\nIn that dialog, leave **Flip Y Axis** off. \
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
         `holes.png`, as the Visibility layer, hides that{}.",
        1000.0 * encoding.step,
        if landscapes.len() > 1 { " The landscapes share their scale and their edges." } else { "" },
        spare[0],
        spare[1],
        if terrain.has_holes { " and opens the caves" } else { "" },
    ));
    note.say(format!(
        "Give the landscape a material with these weight-blended layers, and each layer the picture of its name: {}.",
        list(&layers)
    ));
    let (tables, kinds) = tables::write(scene, out, note)?;
    let index = json!({
        "format": "ecotone unreal",
        "version": 1,
        "scale": scale,
        "section": section,
        "landscapes": index,
        "layers": layers,
        "paints": paints,
        "tables": tables,
        "kinds": kinds,
        "meshes": gltf::write_beside(scene, out, note, [0.0; 2])?,
        "masks": masks::write(scene, out, note, [0.0; 2])?,
        "splines": splines::write(scene, out, centimetres)?,
    });
    out.write(SCRIPT, include_bytes!("../../scripts/unreal/ecotone_import.py"))?;
    out.write(INDEX, line(&index).as_bytes())
}
