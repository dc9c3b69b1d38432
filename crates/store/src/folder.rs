//! Reads a world folder.

use std::path::{Path, PathBuf};

use ecotone_core::host::LayerType;
use ecotone_core::{Grid, Rect, Window};
use ecotone_engine::{About, Chunk, Error, Layers, Plan, Result, Source};

use crate::chunk;
use crate::manifest::{self, Manifest};

/// A stored world. Through [`Source`], it gives the same bits as the pipeline that made it.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    manifest: Manifest,
    /// How the stored area was divided.
    stored: Plan,
}

impl Folder {
    /// Opens what `ecotone generate` wrote.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let manifest = Manifest::read(path)?;
        if !manifest.complete {
            return Err(Error::file(path, "this world was not finished; generate it again"));
        }
        let stored =
            Plan::whole(&manifest.about).map_err(|error| Error::file(&path.join(manifest::FILE), error))?;
        Ok(Self { path: path.to_owned(), manifest, stored })
    }

    fn check(&self, outputs: &[String], window: Window) -> Result<()> {
        let Window { area, grid, .. } = self.stored.window;
        if window.grid.step != grid.step {
            return Err(Error::file(
                &self.path,
                format!("it was stored at a step of {} m; for another, use its pipeline", grid.step),
            ));
        }
        if area.intersect(window.area) != window.area {
            return Err(Error::file(
                &self.path,
                format!("it holds the area {area}, which does not cover {}", window.area),
            ));
        }
        for (name, [bottom, top]) in outputs.iter().filter_map(|name| Some((name, self.heights(name)?))) {
            if let Some([low, high]) = window.heights.filter(|[low, high]| *low < bottom || *high > top) {
                return Err(Error::file(
                    &self.path,
                    format!(
                        "it holds `{name}` at the heights {bottom},{top}, which do not cover {low},{high}"
                    ),
                ));
            }
        }
        Ok(())
    }

    /// The stored chunks that share ground with an area.
    fn chunks_under(&self, area: Rect) -> impl Iterator<Item = Chunk> {
        let step = self.stored.window.grid.step;
        let near = Grid::cover(area, step).grow(1).area().intersect(self.stored.window.area);
        let squares = Plan::new(Window::new(near, step), Vec::new(), self.stored.chunk).chunks();
        squares
            .map(|square| self.stored.chunk_at(square.column, square.row))
            .filter(move |chunk| !chunk.window.area.intersect(area).is_empty())
    }
}

impl Source for Folder {
    fn about(&self) -> &About {
        &self.manifest.about
    }

    fn layer_type(&self, name: &str) -> Result<LayerType> {
        let unknown =
            || ecotone_core::Error::unknown("output", name, self.manifest.layers.keys().map(String::as_str));
        let stored = self.manifest.layers.get(name).ok_or_else(|| Error::Request(unknown().to_string()))?;
        LayerType::find(stored).ok_or_else(|| {
            Error::file(
                &self.path,
                format!("`{name}` has the layer type `{stored}`, which this program does not link"),
            )
        })
    }

    fn heights(&self, name: &str) -> Option<[f64; 2]> {
        self.manifest.heights.get(name).copied()
    }

    fn prepare(&self, plan: &Plan) -> Result<()> {
        self.check(&plan.outputs, plan.window)
    }

    fn piece(&self, outputs: &[String], window: Window) -> Result<Layers> {
        self.check(outputs, window)?;
        let part = |chunk: Chunk| {
            let shared = window.over(chunk.window.area.intersect(window.area));
            let read = |name: &String| {
                let layer = chunk::read(
                    &chunk::path(&self.path, name, &chunk),
                    self.layer_type(name)?,
                    self.manifest.stamp(name, &chunk),
                )?;
                Ok((name.clone(), layer.cut(shared)))
            };
            Ok(Layers::new(shared, outputs.iter().map(read).collect::<Result<Vec<_>>>()?))
        };
        Ok(Layers::stitch(window, self.chunks_under(window.area).map(part).collect::<Result<_>>()?))
    }
}
