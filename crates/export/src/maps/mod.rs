//! `--to png`, `tiff` and `exr`: fields and class weights as images for artists, with north at the top.
//!
//! A PNG's range must be known before any of it is written, so chunks wait in a `spill` file. `pictures` lists the images and
//! gives each one's channels for a block of tiles, and `encode` writes a tile; `geotiff` places it on a map.

mod encode;
mod geotiff;
mod options;
mod pictures;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ecotone_core::{Field, Grid, Weights, Window};
use ecotone_engine::{About, Error, Layers, Plan, Request, Result, Role, Source};
use ecotone_store::file_stem;
use encode::Image;
pub use options::{Green, MapFormat, MapOptions};
use pictures::{Catalogue, Picture};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::out::{ABOUT, OutputFolder, cells};
use crate::records::line;
use crate::spill::Spill;

/// The most samples in one image: 16,385 a side.
const MAX_SAMPLES: usize = 16_385 * 16_385;
/// The most tiles in one image.
const MAX_TILES: usize = 16_384;
/// Small tiles are read back together, in blocks of about this many samples a side.
const BLOCK: usize = 2048;

/// An export of images. Give it every chunk of its [plans](MapExport::plans), in any order.
pub struct MapExport {
    out: OutputFolder,
    about: About,
    options: MapOptions,
    window: Window,
    catalogue: Catalogue,
    plans: Vec<Plan>,
    left_out: Vec<String>,
    /// The outputs that are heights.
    grounds: Vec<String>,
    spill: Spill,
}

impl MapExport {
    /// Checks a request, and starts its export into a folder.
    pub fn new(folder: &Path, source: &dyn Source, request: &Request, options: MapOptions) -> Result<Self> {
        let asked = source.plan(request)?;
        let is_flat = |name: &String| {
            source.layer_type(name).is_ok_and(|layer| layer.is::<Field>() || layer.is::<Weights>())
        };
        let (wanted, left_out): (Vec<String>, Vec<String>) = asked.outputs.iter().cloned().partition(is_flat);
        let is_ground = |name: &&String| source.claim(name).is_some_and(|claim| claim.role() == Role::Ground);
        let grounds = wanted.iter().filter(is_ground).cloned().collect();
        let catalogue = Catalogue::new(source, &asked, wanted, &options)?;
        let needed = catalogue.outputs();
        if let Some(name) = left_out.first().filter(|_| needed.is_empty() || !request.only.is_empty()) {
            let layer = source.layer_type(name)?.name;
            return Err(Error::Request(format!(
                "`{name}` has the layer type `{layer}`, and only a field or class weights make an image"
            )));
        }
        let window = if options.shared_edges { asked.window.closed() } else { asked.window };
        Tiling::new(window, &options).check()?;

        let plan = source.plan(&request.clone().only(needed))?;
        let rims = plan.rim(|_| true).into_iter().filter(|_| options.shared_edges);
        let plans = [plan.clone()].into_iter().chain(rims).collect();
        let out = OutputFolder::new(folder)?;
        Ok(Self {
            spill: Spill::new(&out, source.about().world.step)?,
            out,
            about: source.about().clone(),
            options,
            window,
            catalogue,
            plans,
            left_out,
            grounds,
        })
    }

    /// What it needs made.
    pub fn plans(&self) -> &[Plan] {
        &self.plans
    }

    /// The outputs that no image can hold.
    pub fn left_out(&self) -> &[String] {
        &self.left_out
    }

    /// Takes one chunk. Any thread may call this.
    pub fn add(&self, layers: &Layers) -> Result<()> {
        layers.iter().try_for_each(|(name, layer)| self.spill.add(name, layers.window(), layer))
    }

    /// Writes the files, and returns their paths.
    pub fn finish(self) -> Result<Vec<PathBuf>> {
        let tiling = Tiling::new(self.window, &self.options);
        let pictures = self.catalogue.pictures(&self.spill, &self.options)?;
        // Those of one output share what is read back.
        for alike in pictures.chunk_by(|a, b| a.outputs() == b.outputs()) {
            for tiles in tiling.blocks() {
                let block =
                    tiles.iter().map(|(_, grid)| *grid).reduce(|a, b| a.union(b)).unwrap_or(self.window.grid);
                // Slopes need a sample more on each side.
                let block = block.grow(1).intersect(self.window.grid);
                let read = |name: &str| Ok((name.to_owned(), self.spill.read(name, block)?));
                let layers = alike[0].outputs().into_iter().map(read).collect::<Result<BTreeMap<_, _>>>()?;
                alike.par_iter().try_for_each(|picture| {
                    let channels = picture.channels(&layers, block, &self.about);
                    tiles
                        .par_iter()
                        .try_for_each(|(suffix, grid)| self.write(picture, &channels, suffix, *grid))
                })?;
            }
        }
        self.out.write(ABOUT, line(&self.describe(&pictures, &tiling)).as_bytes())?;
        self.out.finish()
    }

    fn write(&self, picture: &Picture<'_>, channels: &[Field], suffix: &str, grid: Grid) -> Result<()> {
        let channels = channels.iter().map(|channel| channel.view(grid)).collect();
        let image = Image {
            channels,
            ranges: picture.ranges.clone(),
            is_colour: picture.is_colour(),
            is_height: self.grounds.contains(&picture.name),
        };
        let name = format!("{}{suffix}.{}", file_stem(&picture.name), self.options.format.extension());
        self.out.write_with(&name, |file| {
            image.encode(self.options.format, self.about.georeference.as_ref(), file)
        })
    }

    fn describe(&self, pictures: &[Picture<'_>], tiling: &Tiling) -> Value {
        let Window { area, grid, .. } = self.window;
        let mut about = json!({
            "seed": self.about.seed,
            "area": area,
            "first_sample": [grid.x(0), grid.y(0)],
            "step": grid.step,
            "columns": grid.width,
            "rows": grid.height,
            "sea_level": self.about.world.sea_level,
            "tiles": self.options.tile.map(|steps| json!({"steps": steps, "columns": tiling.counts[0], "rows": tiling.counts[1]})),
            "shared_edges": self.options.shared_edges,
            "packed": BTreeMap::from_iter(self.options.packed.iter().cloned()),
        });
        if self.options.format == MapFormat::Png {
            let ranges = pictures.iter().filter(|picture| !picture.is_colour()).map(|picture| match &picture
                .ranges[..]
            {
                [grey] => (picture.name.clone(), json!(grey)),
                channels => (picture.name.clone(), json!(channels)),
            });
            about["ranges"] = ranges.collect();
        }
        about
    }
}

/// An image cut into tiles, from its north-west corner.
struct Tiling {
    window: Window,
    /// `None` for one image of it all.
    steps: Option<usize>,
    /// The samples that a tile shares with the next.
    overlap: usize,
    counts: [usize; 2],
}

impl Tiling {
    fn new(window: Window, options: &MapOptions) -> Self {
        let overlap = usize::from(options.shared_edges);
        let count = |samples: usize| {
            options.tile.map_or(1, |steps| samples.saturating_sub(overlap).div_ceil(steps.max(1)).max(1))
        };
        Self {
            window,
            steps: options.tile,
            overlap,
            counts: [window.grid.width, window.grid.height].map(count),
        }
    }

    fn check(&self) -> Result<()> {
        let Window { area, grid, .. } = self.window;
        let Grid { width, height, .. } = self.tile([0, 0]).1;
        Err(Error::Request(if grid.is_empty() {
            format!("the area {area} holds no sample at a step of {} m", grid.step)
        } else if self.steps == Some(0) {
            "a tile is at least 1 step across".to_owned()
        } else if width.saturating_mul(height) > MAX_SAMPLES {
            format!(
                "{width} x {height} samples are over the 16385 x 16385 of one image; use --tile, --area or --step"
            )
        } else if self.counts[0].saturating_mul(self.counts[1]) > MAX_TILES {
            format!(
                "{} x {} tiles are over the limit of {MAX_TILES}; use a larger --tile",
                self.counts[0], self.counts[1]
            )
        } else {
            return Ok(());
        }))
    }

    /// What a tile adds to its image's name, and its samples.
    fn tile(&self, [column, row]: [usize; 2]) -> (String, Grid) {
        let whole = self.window.grid;
        let Some(steps) = self.steps.map(|steps| steps.min(whole.width.max(whole.height))) else {
            return (String::new(), whole);
        };
        let side = steps + self.overlap;
        let (x0, top) = (whole.x0 + (column * steps) as i64, whole.y0 + (whole.height - row * steps) as i64);
        (
            format!("_x{column}_y{row}"),
            Grid { x0, y0: top - side as i64, width: side, height: side, ..whole }.intersect(whole),
        )
    }

    fn blocks(&self) -> impl Iterator<Item = Vec<(String, Grid)>> {
        let side = self.steps.map_or(1, |steps| BLOCK.div_ceil(steps));
        let [columns, rows] = self.counts;
        cells(columns.div_ceil(side), rows.div_ceil(side)).map(move |block| {
            let [west, north] = block.map(|number| number * side);
            cells(side.min(columns - west), side.min(rows - north))
                .map(|[column, row]| self.tile([west + column, north + row]))
                .collect()
        })
    }
}
