//! Gathers a world for an engine or for glTF, from chunks in any order. What grows with the area waits on disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ecotone_core::host::AnyLayer;
use ecotone_core::{BiomeInstances, Field, Grid, Instances, Layer, Legend, Paths, Slice, Volume, Window};
use ecotone_engine::{Chunk, Error, Layers, Plan, Request, Result, Role, Source};
use ecotone_runtime::Mesh;
use ecotone_runtime::scenery::ground::TerrainOutputs;
use ecotone_store::file_stem;

use crate::instances::{Identifiers, InstanceLayer};
use crate::note::{self, Note};
use crate::npy::slices;
use crate::options::{Options, Target};
use crate::out::{OutputFolder, warning};
use crate::records::{BiomeInstanceTable, is_record, places, record};
use crate::scene::Scene;
use crate::spill::{Spill, locked};
use crate::surface::{SurfaceTile, VolumeMesh};
use crate::terrain::Terrain;
use crate::{gltf, godot, paint, unity, unreal};

/// The most samples of ground: 65,536 a side, whose files would take some hundred gigabytes.
const MAX_SAMPLES: u64 = 1 << 32;

/// What an export wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exported {
    /// Every file, the note included.
    pub files: Vec<PathBuf>,
    /// The note that says how to import them.
    pub note: PathBuf,
    /// What the target cannot take as it is. The note says these too, but for one of stray files.
    pub warnings: Vec<String>,
}

/// What is small enough to stay in memory, by output.
#[derive(Default)]
struct Gathered {
    /// The chunks of places and of other records.
    parts: BTreeMap<String, Vec<AnyLayer>>,
    /// Each path once, by its id, however many chunks it crosses.
    paths: BTreeMap<String, (Legend, BTreeMap<u64, ecotone_core::Path>)>,
    biome_instances: BTreeMap<String, BiomeInstanceTable>,
    volumes: BTreeMap<String, VolumeMesh>,
}

/// The outputs, by what an export does with them. One may be in several lists.
#[derive(Default)]
struct Sorted {
    flat: Vec<String>,
    deep: Vec<String>,
    instances: Vec<String>,
    masks: Vec<String>,
    unused: Vec<String>,
}

/// An export for an engine or for glTF. Give it every chunk of its [plans](Export::plans), in any order.
pub struct Export {
    scene: Scene,
    roles: TerrainOutputs,
    outputs: Sorted,
    plans: Vec<Plan>,
    gathered: Mutex<Gathered>,
    /// Last, so that the spill is closed before its folder goes.
    out: OutputFolder,
}

impl Sorted {
    fn new(source: &dyn Source, asked: &Plan, roles: &TerrainOutputs) -> Result<Self> {
        let mut sorted = Self::default();
        let listed = [Volume::NAME, Instances::NAME, BiomeInstances::NAME, BiomeInstances::STACK];
        for name in &asked.outputs {
            let layer = source.layer_type(name)?;
            let is_mask = layer.is::<Field>() && !roles.uses(name) && roles.has_ground();
            sorted.masks.extend(is_mask.then(|| name.clone()));
            sorted.instances.extend(layer.is::<Instances>().then(|| name.clone()));
            let list = match roles.uses(name) || is_mask || listed.contains(&layer.name) || is_record(layer) {
                true if source.heights(name).is_some() => &mut sorted.deep,
                true => &mut sorted.flat,
                false => &mut sorted.unused,
            };
            list.push(name.clone());
            if layer.is::<Volume>() {
                VolumeMesh::check(asked.window.grid)?;
            }
        }
        Ok(sorted)
    }
}

/// Refuses what would otherwise fail only after the world is made.
fn check(
    source: &dyn Source,
    window: Window,
    roles: &TerrainOutputs,
    outputs: &Sorted,
    options: &Options,
) -> Result<()> {
    let refuse = |message: String| Err(Error::Request(message));
    let Grid { width, height, step, .. } = window.grid;
    if window.grid.is_empty() {
        return refuse(format!("the area {} holds no sample at a step of {step} m", window.area));
    }
    if !roles.has_ground() && (options.target != Target::Gltf || outputs.flat.len() + outputs.deep.len() == 0)
    {
        return refuse(
            "a terrain needs a ground among the outputs, such as a field called `height`".to_owned(),
        );
    }
    if roles.has_ground() && window.grid.len() as u64 > MAX_SAMPLES {
        return refuse(format!(
            "{width} x {height} samples are over the 65536 x 65536 of one export; use --step, or export it by --area, whose edges meet"
        ));
    }
    paint::layer_limit(options.layers)?;
    match options.target {
        Target::Gltf => gltf::check(options, source.about()),
        Target::Unity => unity::side(window.grid, options.tile).map(drop),
        Target::Unreal => unreal::max_side(options.tile).map(drop),
        Target::Godot => godot::check(window.grid, options.tile),
    }
}

impl Export {
    /// Checks a request, and starts its export into a folder.
    pub fn new(folder: &Path, source: &dyn Source, request: &Request, options: Options) -> Result<Self> {
        let asked = source.plan(request)?;
        let chosen = !request.only.is_empty();
        let roles = TerrainOutputs::new(source, &asked, chosen)?;
        let outputs = Sorted::new(source, &asked, &roles)?;
        check(source, asked.window, &roles, &outputs, &options)?;

        let mut plans = Vec::new();
        if !outputs.flat.is_empty() {
            let plan = source.plan(&request.clone().only(&outputs.flat))?;
            plans.extend(
                plan.rim(|name| source.has_rim(name)).into_iter().filter(|rim| !rim.outputs.is_empty()),
            );
            plans.insert(0, plan);
        }
        if !outputs.deep.is_empty() {
            let tile = VolumeMesh::TILE * asked.window.grid.step;
            plans.push(source.plan(&request.clone().only(&outputs.deep).chunk(tile))?);
        }
        let out = OutputFolder::new(folder)?;
        let scene = Scene {
            about: source.about().clone(),
            options,
            window: asked.window,
            chosen,
            spill: Arc::new(Spill::new(&out, source.about().world.step)?),
            terrain: None,
            instance_layers: Vec::new(),
            masks: outputs.masks.clone(),
            paths: BTreeMap::new(),
            volumes: BTreeMap::new(),
        };
        Ok(Self { scene, roles, outputs, plans, gathered: Mutex::default(), out })
    }

    /// What it needs made.
    pub fn plans(&self) -> &[Plan] {
        &self.plans
    }

    /// Takes one chunk. Any thread may call this.
    pub fn add(&self, chunk: Chunk, layers: &Layers) -> Result<()> {
        let spill = &self.scene.spill;
        for (name, layer) in layers.iter().map(|(name, layer)| (name.to_owned(), layer)) {
            if let Some(mesh) = layer.get().map(Mesh::of) {
                let tile = SurfaceTile::new(chunk, mesh, spill)?;
                locked(&self.gathered).volumes.entry(name).or_default().add(chunk, tile)?;
            } else if let Some((all, _)) = slices::<BiomeInstances>(layer) {
                locked(&self.gathered).biome_instances.entry(name).or_default().add(all);
            } else if let Some(paths) = layer.get::<Paths>() {
                let mut gathered = locked(&self.gathered);
                let (_, all) =
                    gathered.paths.entry(name).or_insert((paths.legend().clone(), BTreeMap::new()));
                all.extend(paths.iter().map(|path| (path.id, path.clone())));
            } else {
                if !is_record(layer.layer_type()) {
                    spill.add(&name, layers.window(), layer)?;
                }
                if is_record(layer.layer_type()) || self.roles.plays(&name, Role::Places) {
                    locked(&self.gathered).parts.entry(name).or_default().push(layer.clone());
                }
            }
        }
        Ok(())
    }

    /// Writes the files.
    pub fn finish(self) -> Result<Exported> {
        let Self { out, mut scene, roles, outputs, gathered, .. } = self;
        let Gathered { parts, paths, biome_instances, volumes } =
            gathered.into_inner().unwrap_or_else(PoisonError::into_inner);
        scene.terrain = Terrain::new(&scene.spill, &roles, &scene.about, scene.window.closed().grid);
        scene.volumes = volumes;
        for (name, (legend, all)) in paths {
            scene.paths.insert(name, Paths::new(legend, all.into_values().collect()));
        }
        let mut identifiers = Identifiers::default();
        for name in &outputs.instances {
            let layer =
                InstanceLayer::new(name, scene.spill.census(name), &roles, &scene.about, &mut identifiers);
            scene.instance_layers.extend((!layer.kinds.is_empty()).then_some(layer));
        }

        let mut note = Note::new(&scene, outputs.unused);
        if let Some((terrain, name)) = scene.terrain.as_ref().zip(roles.heights) {
            note.say(format!(
                "The terrain is the output {}, over {}.",
                note::code(name),
                note::corners(terrain.grid.area())
            ));
        }
        if scene.resampled_terrain().is_some() && !scene.instance_layers.is_empty() {
            note.say(
                "This is not the world's own step, so instances have been moved up or down onto this ground.",
            );
        }
        note.records = write_records(&scene, parts, biome_instances, &out)?;
        match scene.options.target {
            Target::Gltf => gltf::write(&scene, &out, &mut note)?,
            Target::Unity => unity::write(&scene, &out, &mut note)?,
            Target::Unreal => unreal::write(&scene, &out, &mut note)?,
            Target::Godot => godot::write(&scene, &out, &mut note)?,
        }
        drop(scene);
        out.write(note::FILE, note.text().as_bytes())?;
        let folder = out.path().to_owned();
        let files = out.finish()?;
        note.warnings.extend(warning(&folder, &files));
        Ok(Exported { files, note: folder.join(note::FILE), warnings: note.warnings })
    }
}

/// Writes the JSON in `data`, and returns its files.
fn write_records(
    scene: &Scene,
    parts: BTreeMap<String, Vec<AnyLayer>>,
    biome_instances: BTreeMap<String, BiomeInstanceTable>,
    out: &OutputFolder,
) -> Result<Vec<String>> {
    let tables = biome_instances.into_iter().map(|(name, all)| (name, ("json", all.text())));
    let stitched =
        parts.into_iter().filter_map(|(name, parts)| Some((name, AnyLayer::stitch(&parts, scene.window)?)));
    let paths = scene.paths.iter().map(|(name, paths)| (name.clone(), AnyLayer::new(paths.clone())));
    let others = stitched.chain(paths).filter_map(|(name, whole)| {
        Some((name, whole.get().map(|all| ("json", places(all))).or_else(|| record(&whole))?))
    });
    let write = |(name, (extension, text)): (String, (&str, String))| {
        let file = format!("data/{}.{extension}", file_stem(&name));
        out.write(&file, text.as_bytes()).map(|()| file)
    };
    tables.chain(others).map(write).collect()
}
