//! The `preview` command.

use std::fs::File;
use std::path::Path;

use anyhow::{Result, bail};
use ecotone::{Request, Source, World};
use ecotone_render::{Canvas, Cut, Picture, Scene, Seasonal, Section, preview_plan, sheet, thumbnail};

use crate::console::{say, wrote};
use crate::flags::{RequestFlags, View};
use crate::input::{Input, each_seed, is_asset, report_stale};
use crate::progress::Progress;
use crate::setup::begin;

const MAX_SEEDS: usize = 256;
/// The most pixels of all the views in a contact sheet.
const MAX_PIXELS: usize = 1 << 27;

pub(crate) fn one(input: &Input, out: &Path, view: &View, flags: &RequestFlags) -> Result<()> {
    check_out(input.world(), out)?;
    let seasonal = view.season.map(|time| Seasonal::new(input.source(), time)).transpose()?;
    let (source, request) = (seasonal.as_ref().map_or(input.source(), |seasonal| seasonal), flags.request());
    let (plan, progress, picture) = if let Some(camera) = view.camera(request.area.or(source.about().area)) {
        let mut plans = camera.plans(source, &request)?;
        let (progress, scene) = (Progress::start(&plans), Scene::new(source, &request, &plans[0], &camera));
        plans.iter().try_for_each(|plan| progress.show(source, plan, |layers| scene.add(layers)))?;
        (plans.swap_remove(0), progress, scene.finish())
    } else if let Some(cut) = view.cut().or_else(|| usual_cut(source, &request)) {
        let (progress, section) = (Progress::start([]), Section::new(source, &request, cut)?);
        (section.plan().clone(), progress, section.draw(source)?.framed())
    } else {
        begin(source, flags)?;
        let plan = preview_plan(source, &request, None)?;
        let (progress, canvas) = (Progress::start([&plan]), Canvas::new(source, &plan));
        progress.show(source, &plan, |layers| canvas.add(layers))?;
        (plan, progress, canvas.finish().framed())
    };
    write(out, &picture)?;
    input.world().iter().try_for_each(|world| report_stale(world, request.area))?;
    progress.summarise(input.world(), &plan, &[wrote(out)]);
    Ok(())
}

pub(crate) fn several(
    pipeline: Option<&Path>,
    seeds: &[String],
    out: &Path,
    view: &View,
    flags: &RequestFlags,
) -> Result<()> {
    let size @ [width, height] = view.size.unwrap_or([640, 360]);
    if seeds.len() > MAX_SEEDS.min(MAX_PIXELS / (width * height)) {
        bail!("a contact sheet holds at most {MAX_SEEDS} seeds and {MAX_PIXELS} pixels");
    }
    let (request, progress) = (flags.request(), Progress::of_seeds(seeds.len()));
    let panel = |world: &World| {
        check_out(Some(world), out)?;
        let seasonal = view.season.map(|time| Seasonal::new(world, time)).transpose()?;
        let source = seasonal.as_ref().map_or(world as &dyn Source, |seasonal| seasonal);
        let picture = if let Some(mut camera) = view.camera(request.area.or(source.about().area)) {
            camera.size = size;
            let plans = camera.plans(source, &request)?;
            let scene = Scene::new(source, &request, &plans[0], &camera);
            for plan in &plans {
                source.stream(plan, &|_, layers| {
                    scene.add(&layers);
                    Ok(())
                })?;
            }
            scene.finish()
        } else if let Some(cut) = usual_cut(source, &request) {
            Section::sized(source, &request, cut, width)?.draw(source)?.picture
        } else {
            thumbnail(source, &request, if seeds.len() > 4 { 420 } else { 800 })?.picture
        };
        progress.step();
        let seed = &world.about().seed;
        let reports =
            world.reports().into_iter().map(|report| format!("warning: with the seed `{seed}`: {report}"));
        Ok(((format!("seed {seed}"), picture), reports.collect()))
    };
    let (panels, reports): (Vec<_>, Vec<Vec<String>>) =
        each_seed(pipeline, &flags.overrides, seeds, panel).collect::<Result<_>>()?;
    drop(progress);
    reports.into_iter().flatten().for_each(say);
    write(out, &sheet(&panels))?;
    say(wrote(out));
    Ok(())
}

/// Refuses a picture's path that is one of a pipeline's inputs, or any file but an earlier picture.
pub(crate) fn check_out(world: Option<&World>, out: &Path) -> Result<()> {
    if world.is_some_and(|world| is_asset(world, out)) {
        bail!("{} is one of the pipeline's own images; choose another name for the picture", out.display());
    }
    if out.symlink_metadata().is_ok_and(|file| file.len() > 0) && !File::open(out).is_ok_and(Picture::is_own)
    {
        bail!(
            "{} is not a picture that Ecotone made, so it was not replaced; move it, or choose another name",
            out.display()
        );
    }
    Ok(())
}

pub(crate) fn write(out: &Path, picture: &Picture) -> Result<()> {
    out.parent().into_iter().try_for_each(ecotone_store::make_folder)?;
    ecotone_store::write_whole(out, &picture.png()?)?;
    Ok(())
}

/// No map can show a request for the underground alone, so that is cut from west to east through its middle.
fn usual_cut(source: &dyn Source, request: &Request) -> Option<Cut> {
    let plan = source.plan(request).ok()?;
    let (area, mut outputs) = (plan.window.area, plan.outputs.iter());
    let [_, y] = area.middle();
    let is_deep = outputs.clone().all(|name| source.heights(name).is_some());
    (is_deep && outputs.any(|name| source.levels(name, plan.window).is_some()))
        .then_some(Cut::Upright([area.x0, y, area.x1, y]))
}
