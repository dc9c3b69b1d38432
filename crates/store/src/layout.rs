//! Which file holds which part of a stored world.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::Origin;
use ecotone_core::{Grid, Rect, Window};
use ecotone_engine::{Batch, Chunk, Error, ModelFile, Plan, Result};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use crate::file_stem;
use crate::files::{flush, flush_folder};

pub(crate) const FOLDER: &str = "chunks";
pub(crate) const CHUNK: &str = "chunk";
pub(crate) const MODEL: &str = "model";
pub(crate) const EDITS: &str = "edits";

/// A flush only waits, and a device serves many in about the time of one, so this does not go by the cores.
const FLUSHES_AT_ONCE: usize = 16;

/// What the file names of the area's chunks, and of its rim's, have before their extension.
const TAGS: [&str; 3] = ["", ".east", ".north"];

/// How a stored area and its rim are divided.
#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) folder: PathBuf,
    plans: [Plan; 3],
}

/// One chunk of the area or of its rim. It has a file for each of its outputs.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub(crate) chunk: Chunk,
    pub(crate) outputs: &'a [String],
    tag: &'static str,
}

impl Part<'_> {
    pub(crate) fn is_rim(&self) -> bool {
        !self.tag.is_empty()
    }

    fn file_name(&self, output: &str) -> String {
        format!("{}.{}_{}{}.{CHUNK}", file_stem(output), self.chunk.column, self.chunk.row, self.tag)
    }
}

pub(crate) fn attachment_path(world: &Path, file: &ModelFile, extension: &str) -> PathBuf {
    world.join(FOLDER).join(format!("{}.{extension}", file_stem(file.digest())))
}

impl Layout {
    pub(crate) fn new(world: &Path, plan: Plan, rim: [Plan; 2]) -> Self {
        let [east, north] = rim;
        Self { folder: world.join(FOLDER), plans: [plan, east, north] }
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.plans[0]
    }

    pub(crate) fn path(&self, part: &Part, output: &str) -> PathBuf {
        self.folder.join(part.file_name(output))
    }

    /// The parts whose squares of the lattice pass a test.
    pub(crate) fn parts(
        &self,
        test: impl Fn(&Chunk) -> bool + Copy + Send,
    ) -> impl Iterator<Item = Part<'_>> + Send {
        let plans = self.plans.iter().zip(TAGS).filter(|(plan, _)| !plan.outputs.is_empty());
        plans.flat_map(move |(plan, tag)| {
            plan.chunks().filter(test).map(move |chunk| Part { chunk, outputs: &plan.outputs, tag })
        })
    }

    /// The same, in groups that are best made together.
    pub(crate) fn groups<'a>(
        &'a self,
        world: &'a dyn Origin,
        test: impl Fn(&Chunk) -> bool + Copy + Send,
    ) -> impl Iterator<Item = Vec<Part<'a>>> + Send {
        let plans = self.plans.iter().zip(TAGS).filter(|(plan, _)| !plan.outputs.is_empty());
        plans.flat_map(move |(plan, tag)| {
            let part = move |chunk: Chunk| Part { chunk, outputs: &plan.outputs, tag };
            Batch::groups(world, plan).map(move |group| group.into_iter().filter(test).map(part).collect())
        })
    }

    /// The parts that share ground with an area.
    pub(crate) fn under(&self, area: Rect) -> impl Iterator<Item = Part<'_>> {
        let touched =
            self.plans.iter().zip(TAGS).filter(move |(plan, _)| !plan.window.area.intersect(area).is_empty());
        touched.flat_map(move |(plan, tag)| {
            let step = plan.window.grid.step;
            let near = Grid::cover(area, step).grow(1).area().intersect(plan.window.area);
            (Plan::new(Window::new(near, step), Vec::new(), plan.chunk).chunks())
                .map(|square| plan.chunk_at(square.column, square.row))
                .filter(move |chunk| !chunk.window.area.intersect(area).is_empty())
                .map(move |chunk| Part { chunk, outputs: &plan.outputs, tag })
        })
    }

    /// How many of the area's chunks lack a file, their rim's included.
    pub(crate) fn missing(&self) -> Result<usize> {
        let names: BTreeSet<OsString> = self.entries()?.iter().map(fs::DirEntry::file_name).collect();
        let lacks = |part: &Part| {
            part.outputs.iter().any(|name| !names.contains(&OsString::from(part.file_name(name))))
        };
        let numbers = self.parts(|_| true).filter(lacks).map(|part| self.number(&part.chunk));
        Ok(numbers.collect::<BTreeSet<_>>().len())
    }

    /// Refuses a world that lacks a chunk.
    pub(crate) fn check_whole(&self, world: &Path) -> Result<()> {
        match (self.missing()?, self.plan().chunks().len()) {
            (0, _) => Ok(()),
            (missing, total) => Err(Error::file(
                world,
                format!(
                    "this world is incomplete: it lacks {missing} of its {total} chunks; generate it again to make just those"
                ),
            )),
        }
    }

    /// A chunk's place among the area's, from 0. A chunk of the rim goes with the one beside it.
    pub(crate) fn number(&self, chunk: &Chunk) -> usize {
        let squares = self.plan().squares();
        let last = [squares.x0 + squares.width as i64 - 1, squares.y0 + squares.height as i64 - 1];
        squares.index(chunk.column.clamp(squares.x0, last[0]), chunk.row.clamp(squares.y0, last[1]))
    }

    /// The files that are there, and have one of these extensions.
    pub(crate) fn files(&self, extensions: &[&str]) -> Result<BTreeSet<PathBuf>> {
        let paths = self.entries()?.into_iter().map(|entry| entry.path());
        Ok(paths
            .filter(|path| path.extension().is_some_and(|end| extensions.iter().any(|it| end == *it)))
            .collect())
    }

    /// Waits until every whole file is on the device.
    pub(crate) fn flush(&self) -> Result<()> {
        let files = self.files(&[CHUNK, MODEL, EDITS])?;
        let pool = ThreadPoolBuilder::new().num_threads(FLUSHES_AT_ONCE).build();
        pool.map_err(|error| Error::file(&self.folder, error))?.install(|| {
            files.par_iter().try_for_each(|path| flush(path).map_err(|error| Error::file(path, error)))
        })?;
        flush_folder(&self.folder);
        Ok(())
    }

    /// The size of all the files.
    pub(crate) fn bytes(&self) -> Result<u64> {
        Ok(self.entries()?.iter().filter_map(|entry| entry.metadata().ok()).map(|file| file.len()).sum())
    }

    fn entries(&self) -> Result<Vec<fs::DirEntry>> {
        match fs::read_dir(&self.folder).and_then(Iterator::collect) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            listed => listed.map_err(|error| Error::file(&self.folder, error)),
        }
    }
}
