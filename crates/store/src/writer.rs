//! Writes a world folder a chunk at a time.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fs, io};

use ecotone_engine::{Chunk, Error, Layers, Plan, Result, Source};

use crate::files::PARTIAL;
use crate::manifest::{self, Manifest};
use crate::{chunk, write_whole};

const PREVIEW: &str = "preview.png";

/// A world folder that is being written. It reads as whole only after [`FolderWriter::finish`].
#[derive(Debug)]
pub struct FolderWriter {
    path: PathBuf,
    manifest: Manifest,
    bytes: AtomicU64,
}

impl FolderWriter {
    /// Starts a folder for a plan. An Ecotone world that is there is replaced; no other file ever is.
    pub fn create(path: impl AsRef<Path>, source: &dyn Source, plan: &Plan) -> Result<Self> {
        let path = path.as_ref();
        let taken =
            [manifest::FILE, chunk::FOLDER, PREVIEW].into_iter().find(|name| path.join(name).exists());
        if let (Some(name), Err(reason)) = (taken, Manifest::read(path)) {
            return Err(Error::file(
                path,
                format!(
                    "it holds `{name}` but no Ecotone world, so nothing was written; choose another folder ({reason})"
                ),
            ));
        }
        // Whatever can fail without a chunk does so before the old world is touched.
        source.prepare(plan)?;
        let layers =
            plan.outputs.iter().map(|name| Ok((name.clone(), source.layer_type(name)?.name.to_owned())));
        let mut about = source.about().clone();
        (about.area, about.step) = (Some(plan.window.area), plan.window.grid.step);
        (about.chunk, about.outputs) = (plan.chunk, plan.outputs.clone());
        let mut manifest = Manifest::new(about, layers.collect::<Result<_>>()?);
        let heights = |name: &String| plan.window.heights_for(source.heights(name));
        manifest.heights.extend(plan.outputs.iter().filter_map(|name| Some((name.clone(), heights(name)?))));

        fs::create_dir_all(path).map_err(|error| Error::file(path, error))?;
        manifest.write(path)?;
        clear(path).map_err(|error| Error::file(path, error))?;
        Ok(Self { path: path.to_owned(), manifest, bytes: AtomicU64::new(0) })
    }

    /// Stores one chunk of the plan. Any thread may call this.
    pub fn write(&self, chunk: Chunk, layers: &Layers) -> Result<()> {
        for (name, layer) in layers.iter() {
            let bytes = chunk::write(
                &chunk::path(&self.path, name, &chunk),
                layer,
                self.manifest.stamp(name, &chunk),
            )?;
            self.bytes.fetch_add(bytes, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Stores the world's picture, and returns its path.
    pub fn write_preview(&self, png: &[u8]) -> Result<PathBuf> {
        write_whole(&self.path.join(PREVIEW), png)
    }

    /// Marks the folder whole, once every chunk is written. Returns the chunks' size in bytes.
    pub fn finish(mut self) -> Result<u64> {
        self.manifest.complete = true;
        self.manifest.write(&self.path)?;
        Ok(self.bytes.into_inner())
    }
}

/// Removes an earlier world's chunks and picture.
fn clear(world: &Path) -> io::Result<()> {
    fs::create_dir_all(world.join(chunk::FOLDER))?;
    for entry in fs::read_dir(world.join(chunk::FOLDER))? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == chunk::EXTENSION || extension == PARTIAL) {
            fs::remove_file(path)?;
        }
    }
    if world.join(PREVIEW).exists() { fs::remove_file(world.join(PREVIEW)) } else { Ok(()) }
}
