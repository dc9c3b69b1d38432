//! What each command does.

use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::CommandFactory;
use clap::error::ErrorKind;
use ecotone::{FolderWriter, Shard, Source, World};
use ecotone_core::host::StageKind;
use ecotone_engine::reference;
use ecotone_export::{Export, NpyExport, Options};
use ecotone_render::Canvas;
use indicatif::DecimalBytes;

use crate::arguments::{Arguments, Command};
use crate::console::{print, say, wrote};
use crate::flags::{Choices, GraphFormat};
use crate::opened::{Opened, load, report_stale};
use crate::progress::Progress;
use crate::setup::{begin, start_threads};
use crate::{preview, questions, start};

pub(crate) fn run(command: Command) -> Result<()> {
    match command {
        Command::New { path, template } => start::pipeline(&path, &template),
        Command::NewStage { folder, git, path } => start::stage(&folder, git, path),
        Command::Generate { pipeline, out, shard, choices } => {
            generate(&load(pipeline.as_deref(), &choices.variation)?, &out, shard, &choices)
        }
        Command::Export { source, to, out, fit, choices } => {
            let options = fit.options(to).unwrap_or_else(|conflict| {
                Arguments::command().error(ErrorKind::ArgumentConflict, conflict).exit()
            });
            export(&Opened::new(Some(&source), &choices.variation)?, options, &out, &choices)
        }
        Command::Preview { source, out, seeds: Some(seeds), view, choices } => {
            preview::several(source.as_deref(), &seeds.0, &out, &view, &choices)
        }
        Command::Preview { source, out, view, choices, .. } => {
            preview::one(&Opened::new(source.as_deref(), &choices.variation)?, &out, &view, &choices)
        }
        Command::Probe { source, at, question } => questions::probe(source.as_deref(), at, &question),
        Command::Locate { source, nearest, trial, question } => {
            questions::locate(source.as_deref(), nearest, &trial, &question)
        }
        Command::Diff { before, after, out, json, choices } => {
            questions::diff([&before, &after], &out, json, &choices)
        }
        Command::Check { pipeline, variation } => {
            let world = load(Some(&pipeline), &variation)?;
            report_stale(&world, None)?;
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
            Ok(())
        }
        Command::Test { pipeline, seeds, variation, json, threads } => {
            start_threads(threads)?;
            questions::test(&pipeline, seeds.as_ref().map(|seeds| &seeds.0[..]), &variation, json)
        }
        Command::Graph { pipeline, to, variation } => {
            let world = load(Some(&pipeline), &variation)?;
            print(&match to {
                GraphFormat::Dot => world.to_dot(),
                GraphFormat::Mermaid => world.to_mermaid(),
            })
        }
        Command::Stages { markdown: true, .. } => print(&reference::page()),
        Command::Stages { kind, .. } => print(&stages(kind.as_deref())?),
        Command::Completions { shell } => {
            // A program with stages of its own has another name.
            let own = std::env::current_exe().context("cannot tell this program's name")?;
            let (name, mut script) = (own.file_stem().unwrap_or_default().to_string_lossy(), Vec::new());
            clap_complete::generate(shell, &mut Arguments::command(), name, &mut script);
            print(&String::from_utf8_lossy(&script))
        }
    }
}

fn generate(world: &World, out: &Path, shard: Option<Shard>, choices: &Choices) -> Result<()> {
    let plan = begin(world, choices)?;
    preview::check_out(Some(world), &out.join(ecotone_store::PREVIEW))?;
    let (progress, total, mut said) = (Progress::start([&plan]), plan.chunks().len(), Vec::new());
    let folder = match shard {
        Some(_) => FolderWriter::join(out, world, &plan)?,
        None => FolderWriter::create(out, world, &plan)?,
    };
    said.extend(folder.replaced().map(|difference| format!("Replaced a world made with {difference}")));
    if let Some(own) = shard {
        let count = folder.count(shard);
        progress.restart(count);
        let made = folder.bake(shard, &|layers| progress.count(layers))?;
        said.push(format!(
            "Shard {own} made {made} of its {count} chunks, and found {} stored",
            count - made
        ));
        if let missing @ 1.. = folder.missing()? {
            said.push(format!(
                "{} is incomplete: other shards have yet to make {missing} of its {total} chunks",
                out.display()
            ));
            progress.summarise(Some(world), &plan, &said);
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
    if made < total && shard.is_none() {
        said.push(format!("Made {made} of the {total} chunks, and found {} stored", total - made));
    }
    let picture = folder.write_preview(&canvas.finish().framed().png()?)?;
    let size = DecimalBytes(folder.finish()?);
    report_stale(world, choices.request().area)?;
    said.extend([format!("Wrote {} ({size} of chunks)", out.display()), wrote(&picture)]);
    progress.summarise(Some(world), &plan, &said);
    Ok(())
}

fn export(opened: &Opened, options: Option<Options>, out: &Path, choices: &Choices) -> Result<()> {
    let (source, plan) = (opened.source(), begin(opened.source(), choices)?);
    let (progress, files) = if let Some(options) = options {
        let export = Export::new(out, source, &choices.request(), options)?;
        let progress = Progress::start(export.plans());
        for plan in export.plans() {
            progress.stream(source, plan, |chunk, layers| export.add(chunk, layers))?;
        }
        let done = export.finish()?;
        let warnings = done.warnings.iter().map(|warning| format!("warning: {warning}"));
        let written =
            format!("Wrote {} files; {} says how to import them", done.files.len(), done.note.display());
        (progress, warnings.chain([written]).collect())
    } else {
        let (progress, export) = (Progress::start([&plan]), NpyExport::create(out, source, &plan)?);
        progress.stream(source, &plan, |_, layers| export.add(layers))?;
        let (files, warning) = export.finish()?;
        let warning = warning.map(|warning| format!("warning: {warning}"));
        (progress, warning.into_iter().chain(files.iter().map(|file| wrote(file))).collect::<Vec<_>>())
    };
    opened.world().iter().try_for_each(|world| report_stale(world, choices.request().area))?;
    progress.summarise(opened.world(), &plan, &files);
    Ok(())
}

fn stages(name: Option<&str>) -> Result<String> {
    let kinds = StageKind::all();
    let Some(name) = name else {
        let lines: String =
            kinds.iter().map(|kind| format!("{:<14}{}\n", kind.name(), reference::summary(kind))).collect();
        return Ok(lines + "\n`ecotone stages KIND` lists a kind's parameters.\n");
    };
    match kinds.iter().find(|kind| kind.name().eq_ignore_ascii_case(name)) {
        Some(kind) => Ok(reference::stage(kind)),
        None => bail!(ecotone_core::Error::unknown("kind", name, kinds.iter().map(|kind| kind.name()))),
    }
}
