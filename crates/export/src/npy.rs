//! `--to npy`: arrays for NumPy, with CSV and JSON beside them.

use std::collections::BTreeMap;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ecotone_core::host::AnyLayer;
use ecotone_core::{
    BiomeInstance, BiomeInstances, BiomeTable, Cells, Field, Grid, Instances, Layer, Paths, Pool, Raster,
    Sites, Weights, Window,
};
use ecotone_engine::{About, Error, Layers, Plan, Result, Source};
use ecotone_store::{Pending, file_stem, write_whole};
use serde::Serialize;
use serde_json::json;

use crate::instances::write_csv;
use crate::paths::geojson;

/// The most samples in one exported raster: 65536 a side.
const MOST_SAMPLES: u64 = 1 << 32;

/// An export that takes chunks in any order. Rasters go straight to disk; points wait to be sorted.
#[derive(Debug)]
pub struct NpyExport {
    folder: PathBuf,
    window: Window,
    about: About,
    outputs: BTreeMap<String, Mutex<Output>>,
}

#[derive(Debug, Default)]
struct Output {
    array: Option<Array>,
    /// Every part of a layer of points; of class weights, an empty part for its legend.
    parts: Vec<AnyLayer>,
    named: BTreeMap<u64, serde_json::Value>,
}

impl NpyExport {
    /// Starts an export of a plan into a folder, which is made if it is missing.
    pub fn create(folder: &Path, source: &dyn Source, plan: &Plan) -> Result<Self> {
        for name in &plan.outputs {
            let (layer, grid) = (source.layer_type(name)?, plan.window.grid);
            if ![
                Field::NAME,
                Weights::NAME,
                Instances::NAME,
                Paths::NAME,
                Sites::NAME,
                Cells::NAME,
                Pool::NAME,
                BiomeTable::NAME,
                BiomeInstances::NAME,
            ]
            .contains(&layer.name)
            {
                return Err(Error::Request(format!(
                    "`{name}` has the layer type `{}`, which npy cannot hold; leave it out with --only",
                    layer.name
                )));
            }
            if layer.raster && grid.len() as u64 > MOST_SAMPLES {
                return Err(Error::Request(format!(
                    "{} x {} samples are over the {MOST_SAMPLES} of one array; use --area or --step",
                    grid.width, grid.height
                )));
            }
        }
        source.prepare(plan)?;
        std::fs::create_dir_all(folder).map_err(|error| Error::file(folder, error))?;
        let outputs = plan.outputs.iter().map(|name| (name.clone(), Mutex::default())).collect();
        Ok(Self { folder: folder.to_owned(), window: plan.window, about: source.about().clone(), outputs })
    }

    fn path(&self, name: &str, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", file_stem(name)))
    }

    /// Takes one chunk of the plan. Any thread may call this.
    pub fn add(&self, layers: &Layers) -> Result<()> {
        for ((name, layer), output) in layers.iter().zip(self.outputs.values()) {
            let Output { array, parts, named } = &mut *output.lock().unwrap_or_else(PoisonError::into_inner);
            let classes = layer.get::<Weights>().map(|weights| weights.legend().len());
            if layer.layer_type().raster && array.is_none() {
                let number = if layer.get::<BiomeInstances>().is_some() { "u8" } else { "f4" };
                *array = Some(Array::create(&self.path(name, "npy"), number, classes, self.window.grid)?);
            }
            if let Some((field, array)) = layer.get::<Field>().zip(array.as_mut()) {
                array.write(0, field, f32::to_le_bytes)?;
            } else if let Some((weights, array)) = layer.get::<Weights>().zip(array.as_mut()) {
                (0..weights.legend().len()).try_for_each(|class| {
                    array.write(class, &weights.share(class as u16), f32::to_le_bytes)
                })?;
                *parts = vec![layer.cut(Grid { width: 0, ..self.window.grid }.into())];
            } else if let Some((instances, array)) = layer.get::<BiomeInstances>().zip(array.as_mut()) {
                array.write(0, instances.ids(), u64::to_le_bytes)?;
                named.extend(
                    instances
                        .present()
                        .into_iter()
                        .map(|instance| (instance.id, describe(instance, instances))),
                );
            } else {
                parts.push(layer.clone());
            }
        }
        Ok(())
    }

    /// Writes what is left, and returns every file's path.
    pub fn finish(mut self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for (name, output) in std::mem::take(&mut self.outputs) {
            let Output { array, parts, named } = output.into_inner().unwrap_or_else(PoisonError::into_inner);
            if array.as_ref().is_some_and(|array| array.number == "u8") {
                files.push(write_json(&self.path(&name, "json"), &named.values().collect::<Vec<_>>())?);
            }
            files.extend(array.map(|array| array.file.finish()).transpose()?);
            let instances: Vec<Instances> = parts.iter().filter_map(AnyLayer::get).cloned().collect();
            let whole = || AnyLayer::stitch(&parts, self.window);
            if !instances.is_empty() {
                let mut file = Pending::create(&self.path(&name, "csv"))?;
                file.write(|file| write_csv(&instances, file))?;
                files.push(file.finish()?);
            } else if let Some(paths) = whole().as_ref().and_then(AnyLayer::get) {
                files.push(write_json(&self.path(&name, "geojson"), &geojson(paths))?);
            } else if let Some(whole) = whole() {
                let (path, names) = (
                    self.path(&name, "json"),
                    whole.get::<Weights>().map(Weights::legend).or(whole.get::<Pool>().map(|pool| &pool.0)),
                );
                files.push(match (names, whole.get::<Sites>()) {
                    (Some(legend), _) => write_json(&path, &legend.names().collect::<Vec<_>>())?,
                    (None, Some(sites)) => write_json(&path, sites)?,
                    (None, None) if whole.get::<BiomeTable>().is_some() => {
                        write_json(&path, &whole.get::<BiomeTable>())?
                    }
                    (None, None) => write_json(&path, &whole.get::<Cells>())?,
                });
            }
        }
        let Window { area, grid, .. } = self.window;
        let place = json!({"seed": self.about.seed, "area": area, "first_sample": [grid.x(0), grid.y(0)], "step": grid.step, "columns": grid.width, "rows": grid.height, "sea_level": self.about.world.sea_level});
        files.push(write_json(&self.folder.join("about.export.json"), &place)?);
        Ok(files)
    }
}

/// Ids are text, because many JSON readers round large numbers.
fn describe(instance: &BiomeInstance, layer: &BiomeInstances) -> serde_json::Value {
    let biome = |class: u16| &layer.legend()[usize::from(class)].name;
    let borders: Vec<_> = instance
        .borders
        .iter()
        .map(|other| json!({"id": other.id.to_string(), "biome": biome(other.class), "name": other.name}))
        .collect();
    json!({"id": instance.id.to_string(), "biome": biome(instance.class), "name": instance.name, "centroid": instance.centroid, "choices": instance.choices, "density": instance.density, "borders": borders})
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<PathBuf> {
    write_whole(
        path,
        (serde_json::to_string(value).map_err(|error| Error::file(path, error))? + "\n").as_bytes(),
    )
}

/// An NPY 1.0 file, filled a row at a time in any order, which NPY libraries do not offer.
#[derive(Debug)]
struct Array {
    file: Pending,
    /// NumPy's code for the type of its numbers.
    number: &'static str,
    grid: Grid,
}

/// The format pads its header to a multiple of 64 bytes. Three dimensions fit in this one.
const HEADER: usize = 128;

impl Array {
    fn create(path: &Path, number: &'static str, planes: Option<usize>, grid: Grid) -> Result<Self> {
        let planes = planes.map(|planes| format!("{planes}, ")).unwrap_or_default();
        let dictionary = format!(
            "{{'descr': '<{number}', 'fortran_order': False, 'shape': ({planes}{}, {}), }}",
            grid.height, grid.width
        );
        let text = format!("{dictionary:<0$}\n", HEADER - 11);
        let mut file = Pending::create(path)?;
        file.write(|file| {
            file.write_all(
                &[b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes()].concat(),
            )
        })?;
        Ok(Self { file, number, grid })
    }

    fn write<T: Copy + Default, const N: usize>(
        &mut self,
        plane: usize,
        field: &Raster<T>,
        bytes: fn(T) -> [u8; N],
    ) -> Result<()> {
        let (whole, part) = (self.grid, field.grid());
        self.file.write(|file| {
            for row in 0..part.height {
                let line = (plane * whole.height + row) as i64 + part.y0 - whole.y0;
                file.seek(SeekFrom::Start(
                    HEADER as u64 + N as u64 * (line * whole.width as i64 + part.x0 - whole.x0) as u64,
                ))?;
                file.write_all(&field.row(row).iter().flat_map(|value| bytes(*value)).collect::<Vec<u8>>())?;
            }
            io::Result::Ok(())
        })
    }
}
