//! Gathers a world for an engine or for glTF, from chunks in any order.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ecotone_core::host::AnyLayer;
use ecotone_core::{BiomeInstances, Grid, Instances, Layer, Paths, Slice, Volume};
use ecotone_engine::{Chunk, Error, Layers, Model, Plan, Request, Result, Source};
use ecotone_runtime::Mesh;
use ecotone_store::file_stem;

use crate::ground::{Ground, TerrainOutputs};
use crate::instances::{Identifiers, InstanceLayer};
use crate::note::{self, Note};
use crate::npy::slices;
use crate::options::{Options, Target};
use crate::out::{OutputFolder, warning};
use crate::records::{BiomeInstanceTable, is_record, places, record};
use crate::scene::Scene;
use crate::surface::VolumeMesh;
use crate::{gltf, godot, unity, unreal};

/// The most squares of 1024 samples a side that the ground may touch, since all of it is held: 16,384 samples a side.
const MAX_SQUARES: usize = 256;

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

#[derive(Default)]
struct Gathered {
    parts: BTreeMap<String, Vec<AnyLayer>>,
    biome_instances: BTreeMap<String, BiomeInstanceTable>,
    volumes: BTreeMap<String, VolumeMesh>,
}

/// An export for an engine or for glTF. Give it every chunk of its [plans](Export::plans), in any order.
pub struct Export {
    folder: PathBuf,
    scene: Scene,
    roles: TerrainOutputs,
    plans: Vec<Plan>,
    unused: Vec<String>,
    gathered: Mutex<Gathered>,
}

impl Export {
    /// Checks a request, and starts its export into a folder.
    pub fn new(folder: &Path, source: &dyn Source, request: &Request, options: Options) -> Result<Self> {
        let (asked, refuse) = (source.plan(request)?, |message: String| Err(Error::Request(message)));
        let (roles, window) = (TerrainOutputs::new(source, &asked, !request.only.is_empty())?, asked.window);
        let (mut flat, mut deep, mut unused) = (Vec::new(), Vec::new(), Vec::new());
        let listed = [Volume::NAME, Instances::NAME, BiomeInstances::NAME, BiomeInstances::STACK];
        for name in &asked.outputs {
            let layer = source.layer_type(name)?.name;
            match roles.uses(name) || listed.contains(&layer) || is_record(source.layer_type(name)?) {
                true if source.heights(name).is_some() => deep.push(name),
                true => flat.push(name),
                false => unused.push(name.clone()),
            }
            if layer == Volume::NAME {
                VolumeMesh::check(window.grid)?;
            }
        }
        let Grid { width, height, step, .. } = window.grid;
        if window.grid.is_empty() {
            return refuse(format!("the area {} holds no sample at a step of {step} m", window.area));
        }
        if !roles.has_ground() && (options.target != Target::Gltf || flat.len() + deep.len() == 0) {
            return refuse(
                "a terrain needs a ground among the outputs, such as a field called `height`".to_owned(),
            );
        }
        if roles.has_ground() && width.div_ceil(1024) * height.div_ceil(1024) > MAX_SQUARES {
            return refuse(format!(
                "{width} x {height} samples are over the 16384 x 16384 of one export; use --step, or export it by --area, whose edges meet"
            ));
        }
        match options.target {
            Target::Gltf => gltf::check(&options, source.about())?,
            Target::Unity => _ = unity::side(window.grid, options.tile)?,
            Target::Unreal => _ = unreal::max_side(options.tile)?,
            Target::Godot => _ = godot::Regions::new(window.grid, options.tile)?,
        }
        let mut plans = Vec::new();
        if !flat.is_empty() {
            let plan = source.plan(&request.clone().only(flat))?;
            plans.extend(
                plan.rim(|name| source.has_rim(name)).into_iter().filter(|rim| !rim.outputs.is_empty()),
            );
            source.prepare(&plan.in_one_piece())?;
            plans.insert(0, plan);
        }
        if !deep.is_empty() {
            plans.push(source.plan(&request.clone().only(deep).chunk(VolumeMesh::TILE * step))?);
        }
        let scene = Scene {
            about: source.about().clone(),
            options,
            window,
            chosen: !request.only.is_empty(),
            ground: None,
            instance_layers: Vec::new(),
            paths: Vec::new(),
            volumes: BTreeMap::new(),
        };
        Ok(Self { folder: folder.to_owned(), scene, roles, plans, unused, gathered: Mutex::default() })
    }

    /// What it needs made.
    pub fn plans(&self) -> &[Plan] {
        &self.plans
    }

    /// Takes one chunk. Any thread may call this.
    pub fn add(&self, chunk: Chunk, layers: &Layers) -> Result<()> {
        let gathered = || self.gathered.lock().unwrap_or_else(PoisonError::into_inner);
        for (name, layer) in layers.iter().map(|(name, layer)| (name.to_owned(), layer)) {
            if let Some(mesh) = layer.get().map(Mesh::of) {
                gathered().volumes.entry(name).or_default().add(chunk, mesh)?;
            } else if let Some((all, _)) = slices::<BiomeInstances>(layer) {
                gathered().biome_instances.entry(name).or_default().add(all);
            } else {
                gathered().parts.entry(name).or_default().push(layer.clone());
            }
        }
        Ok(())
    }

    /// Writes the files.
    pub fn finish(self) -> Result<Exported> {
        let Self { mut scene, roles, .. } = self;
        let Gathered { mut parts, biome_instances, volumes } =
            self.gathered.into_inner().unwrap_or_else(PoisonError::into_inner);
        let window = scene.window;
        let closed = |name: &str| AnyLayer::stitch(&parts.remove(name)?, window.closed());
        (scene.ground, scene.volumes) = (Ground::new(&roles, scene.about.world.sea_level, closed), volumes);

        let mut records: Vec<_> =
            biome_instances.into_iter().map(|(name, all)| (name, ("json", all.text()))).collect();
        let mut identifiers = Identifiers::default();
        for (name, parts) in parts {
            let instances: Vec<Instances> = parts.iter().filter_map(AnyLayer::get).cloned().collect();
            if !instances.is_empty() {
                drop(parts);
                let is_places = roles.holds_places(&name);
                records.extend(is_places.then(|| (name.clone(), ("json", places(&instances, window)))));
                let mut layer = InstanceLayer::new(&name, instances, &scene.about, &mut identifiers);
                // A place is no object, unless the pipeline gives it a model.
                layer.kinds.retain(|kind| !is_places || kind.model != Model::default());
                scene.instance_layers.push(layer);
            } else if let Some(whole) = AnyLayer::stitch(&parts, window) {
                scene.paths.extend(whole.get::<Paths>().cloned());
                records.extend(record(&whole).map(|text| (name, text)));
            }
        }
        scene.instance_layers.retain(|layer| !layer.kinds.is_empty());

        let (out, mut note) = (OutputFolder::new(&self.folder)?, Note::new(&scene, self.unused));
        if let Some(ground) = &scene.ground {
            note.say(format!(
                "The terrain is the output {}, over {}.",
                note::code(roles.heights.unwrap_or_default()),
                note::corners(ground.grid().area())
            ));
            if window.grid.step != scene.about.world.step && !scene.instance_layers.is_empty() {
                scene.instance_layers.iter_mut().for_each(|layer| layer.seat(&ground.heights));
                note.say("This is not the world's own step, so instances have been moved up or down onto this ground.");
            }
        }
        for (name, (extension, text)) in records {
            let file = format!("data/{}.{extension}", file_stem(&name));
            out.write(&file, text.as_bytes())?;
            note.records.push(file);
        }
        match scene.options.target {
            Target::Gltf => gltf::write(&scene, &out, &mut note)?,
            Target::Unity => unity::write(&scene, &out, &mut note)?,
            Target::Unreal => unreal::write(&scene, &out, &mut note)?,
            Target::Godot => godot::write(&scene, &out, &mut note)?,
        }
        out.write(note::FILE, note.text().as_bytes())?;
        let files = out.finish()?;
        note.warnings.extend(warning(&self.folder, &files));
        Ok(Exported { files, note: self.folder.join(note::FILE), warnings: note.warnings })
    }
}
