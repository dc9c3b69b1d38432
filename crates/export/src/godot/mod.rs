//! `--to godot`: the ground as meshes and as Terrain3D's maps, and MultiMesh buffers. Godot's x, y and z are metres east, up and south.

mod instances;
mod meshes;
mod regions;

use ecotone_core::Grid;
use ecotone_engine::{Error, Result};
use instances::KindIndex;
use regions::Regions;
use serde::Serialize;
use serde_json::{Value, json};

use crate::gltf::{self, to_y_up};
use crate::ground::is_far;
use crate::instances::Identifiers;
use crate::note::{Note, numbers, tidy};
use crate::out::{INDEX, OutputFolder};
use crate::paint::PaintIndex;
use crate::records::line;
use crate::scene::Scene;
use crate::{masks, paint, splines};

const SCRIPT: &str = "ecotone_import.gd";
/// The script and its inner classes, which the user gets as one file.
const SOURCE: &str = concat!(
    include_str!("../../scripts/godot/import.gd"),
    "\n\n",
    include_str!("../../scripts/godot/job.gd"),
    "\n\n",
    include_str!("../../scripts/godot/ground.gd"),
    "\n\n",
    include_str!("../../scripts/godot/regions.gd"),
    "\n\n",
    include_str!("../../scripts/godot/things.gd"),
    "\n\n",
    include_str!("../../scripts/godot/extras.gd"),
);

#[derive(Serialize)]
struct Index<'a> {
    #[serde(flatten)]
    head: Value,
    paints: &'a [PaintIndex],
    textures: Vec<&'a PaintIndex>,
    kinds: Vec<KindIndex<'a>>,
}

/// One who asks for a region size means to use Terrain3D, so that must then hold the area.
pub(crate) fn check(grid: Grid, asked: Option<usize>) -> Result<()> {
    match asked {
        Some(size) if !size.is_power_of_two() || !(64..=2048).contains(&size) => {
            Err(Error::Request(format!("--tile for Godot is a power of two from 64 to 2048, not {size}")))
        }
        Some(_) => Regions::new(grid, asked).map(drop),
        None => Ok(()),
    }
}

pub(crate) fn write(scene: &Scene, out: &OutputFolder, note: &mut Note) -> Result<()> {
    let terrain = scene.terrain();
    let (area, step) = (terrain.grid.area(), terrain.grid.step);
    let regions = Regions::new(scene.window.grid, scene.options.tile);
    let origin = match &regions {
        Ok(Regions { origin: [east, south], .. }) => [*east, -south].map(|steps| tidy(steps as f64 * step)),
        Err(_) if is_far(area) => area.middle().map(f64::round),
        Err(_) => [0.0; 2],
    };
    note.say(format!(
        "## Import\n\n1. Keep this folder outside the project, and copy `{SCRIPT}` into the project.\n\
         2. Attach the script to an empty `Node3D`, and save and reload the scene.\n\
         3. Set its **Folder** to this folder, and tick **Run**. Tick it again after each later export.\n\n\
         The ground is a Terrain3D if the project has that, and plain meshes otherwise. \
         Godot's x, y and z are metres east, up and south. Its origin is the world's {}.",
        numbers(origin)
    ));
    let (maps, textures) = match &regions {
        Ok(regions) => regions.write(terrain, out, note)?,
        Err(reason) => {
            note.warnings.push(format!("the ground comes only as meshes: {reason}"));
            Default::default()
        }
    };
    let kinds = instances::write(scene, out, note, origin)?;
    let head = json!({
        "format": "ecotone godot",
        "version": 1,
        "origin": origin,
        "region_size": regions.map_or(0, |regions| regions.size),
        "vertex_spacing": step,
        "maps": maps,
        "ground": meshes::write(terrain, out, note, origin)?,
        "shader": meshes::SHADER,
        "meshes": gltf::write_beside(scene, out, note, origin)?,
        "masks": masks::write(scene, out, note, origin)?,
        "splines": splines::write(scene, out, |[x, y, z]| to_y_up([x - origin[0], y - origin[1], z]))?,
    });
    let paints = paint::index(&terrain.palette, &scene.about, &mut Identifiers::default(), |art| &art.godot);
    let textures = textures.into_iter().map(|paint| &paints[paint]).collect();
    out.write(SCRIPT, SOURCE.as_bytes())?;
    out.write(INDEX, line(&Index { head, paints: &paints, textures, kinds }).as_bytes())
}
