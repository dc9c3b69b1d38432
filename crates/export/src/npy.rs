//! `--to npy`: arrays for NumPy, with CSV and JSON beside them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ecotone_core::host::AnyLayer;
use ecotone_core::{BiomeInstances, Field, Instances, Legend, Levels, Slice, Stack, Volume, Weights, Window};
use ecotone_engine::{About, Error, Layers, Plan, Result, Source};
use ecotone_store::file_stem;
use serde_json::json;

use crate::array::Array;
use crate::instance_csv::write_csv;
use crate::out::{ABOUT, OutputFolder};
use crate::records::{BiomeInstanceTable, is_record, line, names, record};

/// The most samples in one exported raster: 65536 a side.
const MAX_SAMPLES: u64 = 1 << 32;

/// An export that takes chunks in any order. Rasters go straight to disk; points wait to be sorted.
#[derive(Debug)]
pub struct NpyExport {
    out: OutputFolder,
    window: Window,
    about: About,
    outputs: BTreeMap<String, Mutex<Output>>,
}

#[derive(Debug)]
struct Output {
    name: String,
    window: Window,
    levels: Option<Levels>,
    /// By extension.
    arrays: BTreeMap<&'static str, Array>,
    /// Every part of a layer that is not a raster.
    parts: Vec<AnyLayer>,
    /// What the numbers of class weights or materials stand for.
    legend: Option<Legend>,
    biome_instances: Option<BiomeInstanceTable>,
}

impl NpyExport {
    /// Starts an export of a plan into a folder, which is made if it is missing.
    pub fn create(folder: &Path, source: &dyn Source, plan: &Plan) -> Result<Self> {
        let (mut outputs, window) = (BTreeMap::new(), plan.window);
        for name in &plan.outputs {
            let (layer, levels) = (source.layer_type(name)?, source.levels(name, window));
            let (refuse, count) = (|message| Err(Error::Request(message)), levels.map_or(1, |it| it.count));
            if layer.raster && (window.grid.len() as u64).saturating_mul(count as u64) > MAX_SAMPLES {
                let levels = levels.map(|_| format!(" x {count}")).unwrap_or_default();
                return refuse(format!(
                    "{} x {}{levels} samples are over the {MAX_SAMPLES} of one array; use --area or --step",
                    window.grid.width, window.grid.height
                ));
            }
            let taken = |other: &&String| other.to_lowercase() == format!("{name}.material").to_lowercase();
            if let Some(other) = plan.outputs.iter().find(taken).filter(|_| layer.is::<Volume>()) {
                return refuse(format!("the materials of `{name}` would overwrite `{other}`; rename one"));
            }
            let (arrays, parts) = (BTreeMap::new(), Vec::new());
            let output = Output {
                name: name.clone(),
                window,
                levels,
                arrays,
                parts,
                legend: None,
                biome_instances: None,
            };
            outputs.insert(name.clone(), Mutex::new(output));
        }
        source.prepare(&plan.in_one_piece())?;
        Ok(Self { out: OutputFolder::new(folder)?, window, about: source.about().clone(), outputs })
    }

    /// Takes one chunk of the plan. Any thread may call this.
    pub fn add(&self, layers: &Layers) -> Result<()> {
        let mut outputs = layers.iter().zip(self.outputs.values());
        outputs.try_for_each(|((_, layer), output)| {
            output.lock().unwrap_or_else(PoisonError::into_inner).add(layer, &self.out)
        })
    }

    /// Writes what is left, and returns every file's path.
    pub fn finish(self) -> Result<Vec<PathBuf>> {
        let mut boxes = BTreeMap::new();
        for (name, output) in self.outputs {
            let output = output.into_inner().unwrap_or_else(PoisonError::into_inner);
            boxes.extend(
                output.levels.map(|levels| (name, json!({"first": levels.z(0), "count": levels.count}))),
            );
            output.finish(&self.out)?;
        }
        let Window { area, grid, .. } = self.window;
        let place = json!({"seed": self.about.seed, "area": area, "first_sample": [grid.x(0), grid.y(0)], "step": grid.step, "columns": grid.width, "rows": grid.height, "levels": boxes, "sea_level": self.about.world.sea_level});
        self.out.write(ABOUT, line(&place).as_bytes())?;
        self.out.finish()
    }
}

/// A raster as its one slice, or a stack as its slices and its legend.
pub(crate) fn slices<S: Slice>(layer: &AnyLayer) -> Option<(&[S], Option<&Legend>)> {
    let stack = layer.get::<Stack<S>>().map(|stack| (stack.slices(), Some(stack.legend())));
    stack.or(layer.get::<S>().map(|flat| (std::slice::from_ref(flat), None)))
}

impl Output {
    fn path(&self, extension: &str) -> String {
        format!("{}.{extension}", file_stem(&self.name))
    }

    fn array(
        &mut self,
        out: &OutputFolder,
        extension: &'static str,
        number: &str,
        classes: Option<usize>,
    ) -> Result<&mut Array> {
        let (path, grid) = (self.path(extension), self.window.grid);
        let outer: Vec<usize> = classes.into_iter().chain(self.levels.map(|levels| levels.count)).collect();
        Ok(match self.arrays.entry(extension) {
            Entry::Occupied(made) => made.into_mut(),
            Entry::Vacant(slot) => slot.insert(Array::create(out.create(&path)?, number, &outer, grid)?),
        })
    }

    fn add(&mut self, layer: &AnyLayer, out: &OutputFolder) -> Result<()> {
        let layer = &if is_record(layer.layer_type()) { layer.clone() } else { layer.shown() };
        if let Some((fields, _)) = slices::<Field>(layer) {
            let array = self.array(out, "npy", "f4", None)?;
            (0..).zip(fields).try_for_each(|(level, field)| array.write(level, field, f32::to_le_bytes))?;
        } else if let Some((all, legend)) = slices::<Weights>(layer) {
            let legend = legend.unwrap_or_else(|| all[0].legend());
            let array = self.array(out, "npy", "f4", Some(legend.len()))?;
            for (class, (level, weights)) in
                (0..legend.len()).flat_map(|class| std::iter::repeat(class).zip((0..).zip(all)))
            {
                array.write(class * all.len() + level, &weights.share(class as u16), f32::to_le_bytes)?;
            }
            self.legend = Some(legend.clone());
        } else if let Some((all, _)) = slices::<BiomeInstances>(layer) {
            let array = self.array(out, "npy", "u8", None)?;
            (0..)
                .zip(all)
                .try_for_each(|(level, slice)| array.write(level, slice.ids(), u64::to_le_bytes))?;
            self.biome_instances.get_or_insert_default().add(all);
        } else if let Some(volume) = layer.get::<Volume>() {
            let (grid, levels) = (volume.grid(), volume.levels());
            let levels = || (0..).zip(levels.first..).take(if grid.is_empty() { 0 } else { levels.count });
            let array = self.array(out, "npy", "f4", None)?;
            levels().try_for_each(|(plane, z)| {
                array.write(plane, &volume.density().at(z).view(grid), f32::to_le_bytes)
            })?;
            let array = self.array(out, "material.npy", "u2", None)?;
            levels().try_for_each(|(plane, z)| {
                array.write(plane, &volume.materials().at(z).view(grid), u16::to_le_bytes)
            })?;
            self.legend = Some(volume.legend().clone());
        } else if layer.get::<Instances>().is_some() || is_record(layer.layer_type()) {
            self.parts.push(layer.clone());
        } else {
            return Err(Error::Request(format!(
                "`{}` has the layer type `{}`, which npy cannot hold; give that type a stand-in, or leave it out with --only",
                self.name,
                layer.layer_type().name
            )));
        }
        Ok(())
    }

    fn finish(self, out: &OutputFolder) -> Result<()> {
        let json = self.path("json");
        let instances: Vec<Instances> = self.parts.iter().filter_map(AnyLayer::get).cloned().collect();
        if !instances.is_empty() {
            out.write_with(&self.path("csv"), |file| write_csv(&instances, file))?;
        } else if let Some((extension, text)) =
            AnyLayer::stitch(&self.parts, self.window).as_ref().and_then(record)
        {
            out.write(&self.path(extension), text.as_bytes())?;
        }
        self.arrays.into_values().for_each(|array| out.keep(array.file));
        let mut texts =
            self.legend.iter().map(names).chain(self.biome_instances.iter().map(BiomeInstanceTable::text));
        texts.try_for_each(|text| out.write(&json, text.as_bytes()))
    }
}
