//! The window: its panels, its views and their GPU.

mod app;
mod controls;
mod draw;
mod fly;
mod graph;
mod map;
mod notices;
mod readout;
mod seeds;
mod selection;
mod stage_menu;
mod widgets;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use eframe::egui;

use crate::model::{Project, Wake};

/// Shows a pipeline's world, and follows changes to its files.
#[derive(Parser)]
#[command(name = "ecotone-viewer", version)]
struct Arguments {
    /// The pipeline [default: the built-in island, which cannot be saved]
    pipeline: Option<PathBuf>,
    /// Any text or number, in place of the pipeline's seed
    #[arg(long, allow_hyphen_values = true)]
    seed: Option<String>,
    /// A file of edits to apply, in order
    #[arg(long, value_name = "FILE", requires = "pipeline")]
    edits: Option<PathBuf>,
}

/// Runs the viewer until its window closes. The status is 1 if it could not start, and 2 for bad usage.
pub fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}

fn run(Arguments { pipeline, seed, edits }: Arguments) -> Result<(), String> {
    if let Some(path) = &pipeline
        && path.metadata().map_err(|error| format!("{}: {error}", path.display()))?.is_dir()
    {
        return Err(format!("{} is a folder; the viewer opens a pipeline", path.display()));
    }
    let name = pipeline.as_ref().map_or("the built-in island".to_owned(), |path| path.display().to_string());
    let viewport = egui::ViewportBuilder::default()
        .with_title(format!("Ecotone: {name}"))
        .with_inner_size([1500.0, 900.0])
        .with_min_inner_size([900.0, 500.0]);
    let start = |creation: &eframe::CreationContext<'_>| {
        let context = creation.egui_ctx.clone();
        context.set_theme(egui::Theme::Dark);
        let wake: Wake = Arc::new(move || context.request_repaint());
        let cache = ecotone_store::with_usual_folder(crate::model::viewer_cache());
        let project = Project::open(pipeline, seed, edits, cache, Arc::clone(&wake));
        Ok(Box::new(app::App::new(project, creation.wgpu_render_state.clone(), &wake)) as _)
    };
    eframe::run_native(
        "ecotone-viewer",
        eframe::NativeOptions { viewport, ..Default::default() },
        Box::new(start),
    )
    .map_err(|error| format!("cannot open a window: {error}"))
}
