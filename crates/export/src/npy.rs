//! `--to npy`: arrays for NumPy, with CSV and JSON beside them.

use std::collections::BTreeMap;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ecotone_core::host::AnyLayer;
use ecotone_core::{Cells, Field, Grid, Instances, Layer, Pool, Sites, Weights, Window};
use ecotone_engine::{Error, Layers, Plan, Result, Source};
use ecotone_store::{Pending, file_stem, write_whole};
use serde::Serialize;

use crate::instances::write_csv;

/// The most samples in one exported raster: 65536 a side.
const MOST_SAMPLES: u64 = 1 << 32;

/// An export that takes chunks in any order. Rasters go straight to disk; points wait to be sorted.
#[derive(Debug)]
pub struct NpyExport {
    folder: PathBuf,
    window: Window,
    outputs: BTreeMap<String, Mutex<Output>>,
}

#[derive(Debug, Default)]
struct Output {
    array: Option<Array>,
    /// Every part of a layer of points; of class weights, an empty part for its legend.
    parts: Vec<AnyLayer>,
}

impl NpyExport {
    /// Starts an export of a plan into a folder, which is made if it is missing.
    pub fn create(folder: &Path, source: &dyn Source, plan: &Plan) -> Result<Self> {
        for name in &plan.outputs {
            let (layer, grid) = (source.layer_type(name)?, plan.window.grid);
            if ![Field::NAME, Weights::NAME, Instances::NAME, Sites::NAME, Cells::NAME, Pool::NAME]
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
        Ok(Self { folder: folder.to_owned(), window: plan.window, outputs })
    }

    fn path(&self, name: &str, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", file_stem(name)))
    }

    /// Takes one chunk of the plan. Any thread may call this.
    pub fn add(&self, layers: &Layers) -> Result<()> {
        for ((name, layer), output) in layers.iter().zip(self.outputs.values()) {
            let Output { array, parts } = &mut *output.lock().unwrap_or_else(PoisonError::into_inner);
            let mut write = |planes: Option<usize>, plane: usize, field: &Field| match array {
                Some(array) => array.write(plane, field),
                None => array
                    .insert(Array::create(&self.path(name, "npy"), planes, self.window.grid)?)
                    .write(plane, field),
            };
            if let Some(field) = layer.get::<Field>() {
                write(None, 0, field)?;
            } else if let Some(weights) = layer.get::<Weights>() {
                let classes = weights.legend().len();
                (0..classes)
                    .try_for_each(|class| write(Some(classes), class, &weights.share(class as u16)))?;
                *parts = vec![layer.cut(Grid { width: 0, ..self.window.grid }.into())];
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
            let Output { array, parts } = output.into_inner().unwrap_or_else(PoisonError::into_inner);
            files.extend(array.map(|array| array.file.finish()).transpose()?);
            let instances: Vec<Instances> = parts.iter().filter_map(AnyLayer::get).cloned().collect();
            if !instances.is_empty() {
                let mut file = Pending::create(&self.path(&name, "csv"))?;
                file.write(|file| write_csv(&instances, file))?;
                files.push(file.finish()?);
            } else if let Some(whole) = AnyLayer::stitch(&parts, self.window) {
                let (path, names) = (
                    self.path(&name, "json"),
                    whole.get::<Weights>().map(Weights::legend).or(whole.get::<Pool>().map(|pool| &pool.0)),
                );
                files.push(match (names, whole.get::<Sites>()) {
                    (Some(legend), _) => write_json(&path, &legend.names().collect::<Vec<_>>())?,
                    (None, Some(sites)) => write_json(&path, sites)?,
                    (None, None) => write_json(&path, &whole.get::<Cells>())?,
                });
            }
        }
        Ok(files)
    }
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<PathBuf> {
    write_whole(
        path,
        (serde_json::to_string(value).map_err(|error| Error::file(path, error))? + "\n").as_bytes(),
    )
}

/// An NPY 1.0 file of float32, filled a row at a time in any order, which NPY libraries do not offer.
#[derive(Debug)]
struct Array {
    file: Pending,
    grid: Grid,
}

/// The format pads its header to a multiple of 64 bytes. Three dimensions fit in this one.
const HEADER: usize = 128;

impl Array {
    fn create(path: &Path, planes: Option<usize>, grid: Grid) -> Result<Self> {
        let planes = planes.map(|planes| format!("{planes}, ")).unwrap_or_default();
        let dictionary = format!(
            "{{'descr': '<f4', 'fortran_order': False, 'shape': ({planes}{}, {}), }}",
            grid.height, grid.width
        );
        let text = format!("{dictionary:<0$}\n", HEADER - 11);
        let mut file = Pending::create(path)?;
        file.write(|file| {
            file.write_all(
                &[b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes()].concat(),
            )
        })?;
        Ok(Self { file, grid })
    }

    fn write(&mut self, plane: usize, field: &Field) -> Result<()> {
        let (whole, part) = (self.grid, field.grid());
        self.file.write(|file| {
            for row in 0..part.height {
                let line = (plane * whole.height + row) as i64 + part.y0 - whole.y0;
                file.seek(SeekFrom::Start(
                    HEADER as u64 + 4 * (line * whole.width as i64 + part.x0 - whole.x0) as u64,
                ))?;
                file.write_all(
                    &field.row(row).iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>(),
                )?;
            }
            io::Result::Ok(())
        })
    }
}
