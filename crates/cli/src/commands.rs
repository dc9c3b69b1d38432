//! What each command does.

use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::CommandFactory;
use clap::error::ErrorKind;
use ecotone::{Disk, Files, FolderWriter, Loader, Registry, Shard, Source, World};
use ecotone_export::{Export, MapExport, NpyExport, exported_files};
use ecotone_pipeline::reference;
use ecotone_render::Canvas;
use indicatif::DecimalBytes;

use crate::arguments::{Arguments, Command};
use crate::console::{print, say, wrote};
use crate::flags::{GraphFormat, RequestFlags};
use crate::formats::Exporter;
use crate::input::{Input, is_asset, load, report_stale};
use crate::progress::Progress;
use crate::setup::begin;
use crate::{freeze, preview, queries, start};

pub(crate) fn run(command: Command) -> Result<()> {
    match command {
        Command::New { path, template } => start::pipeline(&path, &template),
        Command::NewStage { folder, git, path } => start::stage(&folder, git, path),
        Command::Generate { pipeline, out, shard, replace, flags } => {
            generate(&load(pipeline.as_deref(), &flags.overrides)?, &out, shard, replace, &flags)
        }
        Command::Export { source, to, out, format_flags, flags } => {
            let exporter = format_flags.exporter(to).unwrap_or_else(|conflict| {
                Arguments::command().error(ErrorKind::ArgumentConflict, conflict).exit()
            });
            export(&Input::new(Some(&source), &flags.overrides)?, exporter, &out, &flags)
        }
        Command::Preview { source, out, seeds: Some(seeds), view, flags } => {
            preview::several(source.as_deref(), &seeds.0, &out, &view, &flags)
        }
        Command::Preview { source, out, view, flags, .. } => {
            preview::one(&Input::new(source.as_deref(), &flags.overrides)?, &out, &view, &flags)
        }
        Command::Probe { source, at, query } => queries::probe(source.as_deref(), at, &query),
        Command::Locate { source, nearest, seed_search, query } => {
            queries::locate(source.as_deref(), nearest, &seed_search, &query)
        }
        Command::Diff { before, after, out, json, flags } => {
            queries::diff([&before, &after], &out, json, &flags)
        }
        Command::Freeze { source, out, name, flags } => {
            freeze::run(&Input::new(Some(&source), &flags.overrides)?, &out, &name, &flags)
        }
        Command::Check { pipeline, overrides } => check(&load(Some(&pipeline), &overrides)?, &pipeline),
        Command::Test { pipeline, seeds, overrides, json, .. } => {
            queries::test(&pipeline, seeds.as_ref().map(|seeds| &seeds.0[..]), &overrides, json)
        }
        Command::Graph { pipeline, to, overrides } => {
            let world = load(Some(&pipeline), &overrides)?;
            print(&match to {
                GraphFormat::Dot => world.to_dot(),
                GraphFormat::Mermaid => world.to_mermaid(),
            })
        }
        Command::Stages { markdown: true, .. } => print(&reference::page(Registry::default().kinds())),
        Command::Stages { kind, pipeline, .. } => print(&stages(kind.as_deref(), pipeline.as_deref())?),
        Command::Rename { pipeline, old, new, file } => {
            rename(&pipeline, file.as_ref().unwrap_or(&pipeline), &old, &new)
        }
        Command::Lsp { .. } => ecotone_lsp::serve_standard_streams(),
        Command::Completions { shell } => {
            // A program with stages of its own has another name.
            let own = std::env::current_exe().context("cannot tell this program's name")?;
            let (name, mut script) = (own.file_stem().unwrap_or_default().to_string_lossy(), Vec::new());
            clap_complete::generate(shell, &mut Arguments::command(), name, &mut script);
            print(&String::from_utf8_lossy(&script))
        }
    }
}

fn check(world: &World, pipeline: &Path) -> Result<()> {
    report_stale(world, None)?;
    let size = world
        .about()
        .area
        .map_or("endless".to_owned(), |area| format!("{} x {} m", area.width(), area.height()));
    say(format!(
        "{} is sound: {size}; stages: {}; outputs: {}",
        pipeline.display(),
        world.stages().count(),
        world.about().outputs.join(", ")
    ));
    if !world.assertions().is_empty() {
        say("Its `asserts` need the world to be made; `ecotone test` judges them");
    }
    if let kinds @ [_, ..] = &world.unversioned_kinds()[..] {
        say(format!(
            "Its fingerprint holds for this build alone, because these stages declare no `VERSION`: {}",
            kinds.join(", ")
        ));
    }
    print(&format!("fingerprint {:032x}\n", world.fingerprint()))
}

/// At this many of the world's steps or more, a chunk holds hundreds of tiles and few of them serve another, so the cache
/// needs only this many bytes.
const COARSE_STEPS: f64 = 64.0;
const COARSE_BUDGET: usize = 32 << 20;

fn generate(
    world: &World,
    out: &Path,
    shard: Option<Shard>,
    replace: bool,
    flags: &RequestFlags,
) -> Result<()> {
    let asked = begin(world, flags)?;
    if world.about().world.regions.is_none()
        && asked.window.grid.step >= COARSE_STEPS * world.about().world.step
    {
        world.cache().set_budget(COARSE_BUDGET);
    }
    preview::check_out(Some(world), &out.join(ecotone_store::PREVIEW))?;
    let (progress, mut summary) = (Progress::start([&asked]), Vec::new());
    let folder = match shard {
        _ if replace => FolderWriter::replace(out, world, &asked)?,
        Some(_) => FolderWriter::join(out, world, &asked)?,
        None => FolderWriter::create(out, world, &asked)?,
    };
    let plan = folder.plan().clone();
    let total = plan.chunks().len();
    progress.restart(total);
    summary.extend(folder.replaced().map(|difference| format!("Replaced a world made with {difference}")));
    summary.extend(folder.updated().map(|outputs| match outputs {
        [] => "Updated the stored world; no output changed".to_owned(),
        _ => format!("Updated the stored world; these outputs changed: {}", outputs.join(", ")),
    }));
    if let Some(own) = shard {
        let count = folder.count(shard);
        progress.restart(count);
        let made = folder.bake(shard, &|layers| progress.count(layers))?;
        summary.push(format!(
            "Shard {own} made {made} of its {count} chunks, and found {} stored",
            count - made
        ));
        if let missing @ 1.. = folder.missing()? {
            summary.push(format!(
                "{} is incomplete: other shards have yet to make {missing} of its {total} chunks",
                out.display()
            ));
            progress.summarise(Some(world), &plan, &summary);
            return Ok(());
        }
        progress.restart(total);
    }
    // After shards, this reads every chunk back, which checks it.
    let canvas = Canvas::new(world, &plan);
    let made = folder.bake(None, &|layers| {
        canvas.add(layers);
        progress.count(layers);
    })?;
    if made < total && shard.is_none() && folder.updated().is_none() {
        summary.push(format!("Made {made} of the {total} chunks, and found {} stored", total - made));
    }
    let picture = folder.write_preview(&canvas.finish().framed().png()?)?;
    let size = DecimalBytes(folder.finish()?);
    report_stale(world, flags.request().area)?;
    summary.extend([format!("Wrote {} ({size} of chunks)", out.display()), wrote(&picture)]);
    progress.summarise(Some(world), &plan, &summary);
    Ok(())
}

fn export(input: &Input, exporter: Exporter, out: &Path, flags: &RequestFlags) -> Result<()> {
    let (source, plan) = (input.source(), begin(input.source(), flags)?);
    let earlier = exported_files(out);
    if let Some(own) = earlier.iter().find(|file| input.world().is_some_and(|world| is_asset(world, file))) {
        bail!("the pipeline reads {}, which this export would replace; choose another folder", own.display());
    }
    let (progress, mut files): (_, Vec<String>) = match exporter {
        Exporter::Engine(options) => {
            let export = Export::new(out, source, &flags.request(), options)?;
            let progress = Progress::start(export.plans());
            for plan in export.plans() {
                progress.stream(source, plan, |chunk, layers| export.add(chunk, layers))?;
            }
            let done = export.finish()?;
            let warnings = done.warnings.iter().map(|warning| format!("warning: {warning}"));
            let written =
                format!("Wrote {} files; {} says how to import them", done.files.len(), done.note.display());
            (progress, warnings.chain([written]).collect())
        }
        Exporter::Maps(options) => {
            let export = MapExport::new(out, source, &flags.request(), options)?;
            let progress = Progress::start(export.plans());
            for plan in export.plans() {
                progress.stream(source, plan, |_, layers| export.add(layers))?;
            }
            let left_out = export.left_out().join(", ");
            let left_out =
                (!left_out.is_empty()).then(|| format!("No image can hold {left_out}; `--to npy` can"));
            let written = format!("Wrote {} images to {}", export.finish()?.len() - 1, out.display());
            (progress, left_out.into_iter().chain([written]).collect())
        }
        Exporter::Npy => {
            let (progress, export) = (Progress::start([&plan]), NpyExport::create(out, source, &plan)?);
            progress.stream(source, &plan, |_, layers| export.add(layers))?;
            (progress, export.finish()?.iter().map(|file| wrote(file)).collect())
        }
    };
    if let removed @ 1.. = earlier.iter().filter(|file| !file.exists()).count() {
        files.insert(
            0,
            format!("Replaced the earlier export, and with it {removed} files that this one lacks"),
        );
    }
    input.world().iter().try_for_each(|world| report_stale(world, flags.request().area))?;
    progress.summarise(input.world(), &plan, &files);
    Ok(())
}

fn rename(pipeline: &Path, file: &Path, old: &str, new: &str) -> Result<()> {
    ecotone_store::rewrite(file, |_| Ok(Loader::new().rename_in(pipeline, file, old, new)?.bytes))?;
    say(format!("Renamed `{old}` to `{new}` in {}; the world is the same", file.display()));
    Ok(())
}

fn stages(name: Option<&str>, pipeline: Option<&Path>) -> Result<String> {
    let pipeline = pipeline.map(|path| (&Disk as &dyn Files, path));
    let articles =
        reference::articles(Registry::default().kinds(), pipeline).map_err(ecotone::Error::from)?;
    let Some(name) = name else {
        let [kinds, groups] = [false, true].map(|is_group| {
            let own = articles.iter().filter(|article| article.is_group == is_group);
            own.map(|article| format!("{:<16} {}\n", article.name, article.summary)).collect::<String>()
        });
        return Ok(format!(
            "{kinds}\nGroups of those:\n{groups}\n`ecotone stages KIND` lists a kind's parameters.\n"
        ));
    };
    let exact = articles.iter().find(|article| article.name == name);
    match exact.or(articles.iter().find(|article| article.name.eq_ignore_ascii_case(name))) {
        Some(article) => Ok(article.text.clone()),
        None => bail!(ecotone_core::Error::unknown("kind", name, articles.iter().map(|it| it.name.as_str()))),
    }
}
