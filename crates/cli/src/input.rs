//! Opens what a command is given: a pipeline, a world folder, or nothing.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use anyhow::{Context, Result, bail};
use ecotone::{Cache, Disk, Embedded, Files, Folder, Loader, Rect, Source, World};
use ecotone_store::with_usual_folder;
use rayon::prelude::*;

use crate::console::say;
use crate::flags::Overrides;

pub(crate) fn load(pipeline: Option<&Path>, overrides: &Overrides) -> Result<World> {
    let world = load_quietly(pipeline, overrides)?;
    world.warnings().iter().for_each(|warning| say(format!("warning: {warning}")));
    Ok(world)
}

/// Works on the world of each seed, as many at once as there are threads, because region stages use few. The results
/// come in order. A warning that several seeds' worlds have is said once.
pub(crate) fn each_seed<T: Send>(
    pipeline: Option<&Path>,
    overrides: &Overrides,
    seeds: &[String],
    work: impl Fn(&World) -> Result<T> + Sync,
) -> impl Iterator<Item = Result<T>> {
    let one = move |seed: &String| {
        if let Some(folder) = pipeline.filter(|path| path.is_dir()) {
            bail!("{} is stored with one seed; for others, use its pipeline", folder.display());
        }
        let overrides = Overrides { seed: Some(seed.clone()), ..overrides.clone() };
        let done = load_quietly(pipeline, &overrides).and_then(|world| {
            let warnings: Vec<String> = world.warnings().iter().map(ToString::to_string).collect();
            Ok((work(&world)?, warnings))
        });
        done.with_context(|| format!("with the seed `{seed}`"))
    };
    let batches = seeds.chunks(rayon::current_num_threads());
    let mut said = BTreeSet::new();
    batches.flat_map(move |some| some.par_iter().map(&one).collect::<Vec<_>>()).map(move |done| {
        let (result, warnings) = done?;
        let new = warnings.iter().filter(|warning| said.insert((*warning).clone()));
        new.for_each(|warning| say(format!("warning: {warning}")));
        Ok(result)
    })
}

/// Whether a file is one that a world's stages read.
pub(crate) fn is_asset(world: &World, file: &Path) -> bool {
    file.canonicalize()
        .is_ok_and(|file| world.assets().any(|asset| asset.canonicalize().is_ok_and(|it| it == file)))
}

fn load_quietly(pipeline: Option<&Path>, Overrides { seed, set, edits }: &Overrides) -> Result<World> {
    let loader = seed.iter().fold(Loader::new().cache(with_usual_folder(Cache::default())), Loader::seed);
    let loader = set.iter().fold(loader, |loader, (path, value)| loader.set(path, value));
    let loader = edits.iter().fold(loader, Loader::edits);
    Ok(match pipeline {
        Some(path) => loader.load(path)?,
        None => loader
            .name("built-in island")
            .files(&BuiltIn(edits.as_deref()))
            .load(ecotone_pipelines::DEFAULT)?,
    })
}

/// The built-in pipeline's files, and the user's edits.
struct BuiltIn<'a>(Option<&'a Path>);

impl Files for BuiltIn<'_> {
    fn read(&self, path: &Path, most: u64) -> io::Result<Vec<u8>> {
        if self.0 == Some(path) {
            Disk.read(path, most)
        } else {
            Embedded(ecotone_pipelines::FILES).read(path, most)
        }
    }
}

/// Warns of the removals in an area that find nothing to remove.
pub(crate) fn report_stale(world: &World, area: Option<Rect>) -> Result<()> {
    let edits = world.edits();
    for number in world.stale_edits(area)? {
        say(format!(
            "warning: edit {}, `{}`, does nothing: no such instance stands there",
            number + 1,
            edits[number]
        ));
    }
    Ok(())
}

pub(crate) enum Input {
    Pipeline(Box<World>),
    Folder(Box<Folder>),
}

impl Input {
    pub(crate) fn new(path: Option<&Path>, overrides: &Overrides) -> Result<Self> {
        let Some(path) = path.filter(|path| path.is_dir()) else {
            return load(path, overrides).map(|world| Self::Pipeline(world.into()));
        };
        let folder = Folder::open(path)?;
        if overrides.seed.as_ref().is_some_and(|seed| *seed != folder.about().seed) {
            bail!(
                "{} was made with the seed `{}`; for another, use its pipeline",
                path.display(),
                folder.about().seed
            );
        }
        if overrides.edits.is_some() || !overrides.set.is_empty() {
            bail!(
                "{} is stored as it was made; to apply edits or set values, use its pipeline",
                path.display()
            );
        }
        Ok(Self::Folder(folder.into()))
    }

    pub(crate) fn source(&self) -> &dyn Source {
        match self {
            Self::Pipeline(world) => &**world,
            Self::Folder(folder) => &**folder,
        }
    }

    pub(crate) fn world(&self) -> Option<&World> {
        if let Self::Pipeline(world) = self { Some(world) } else { None }
    }
}
