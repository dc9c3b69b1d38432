//! How soon the viewer has something to show, as shares of the island's cold time.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ecotone::{Archive, Instances, Rect, Request, Simd, Source};
use ecotone_viewer::model::{MapPass, MapRequest, Project, Worker, mapper, viewer_cache};

use crate::measure::{SEEDS, load, write_only};

/// The pixels along a side of the view.
const VIEW: f64 = 1024.0;

/// Keeps nothing, and counts the region stages that run.
struct Runs(Arc<AtomicUsize>);

impl Archive for Runs {
    fn read(&self, _: u128) -> ecotone::Result<Option<Vec<u8>>> {
        Ok(None)
    }

    fn write(&self, _: u128, _: &[u8]) -> ecotone::Result<()> {
        self.0.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }
}

fn await_load(project: &mut Project) -> Result<()> {
    while !project.update() {
        std::thread::sleep(Duration::from_millis(1));
    }
    project.load_error().map_or(Ok(()), |fault| Err(fault.clone().into()))
}

/// When each pass over a view arrived, and the last.
fn draw(
    project: &Project,
    maps: &Worker<Option<MapRequest>, MapPass>,
    view: Rect,
) -> Result<(Vec<Instant>, MapPass)> {
    maps.submit(Some(MapRequest::new(
        project.world().context("no world")?.clone(),
        view,
        view.height() / VIEW,
    )));
    let mut arrivals = Vec::new();
    loop {
        for pass in maps.take() {
            arrivals.push(Instant::now());
            if pass.as_ref().map_or(true, |pass| pass.is_last) {
                return Ok((arrivals, pass?));
            }
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// The cold time in seconds; the first picture, the first with every region stage, and the redrawing as shares of that; and the region stages rerun.
fn measure(seed: &str) -> Result<([f64; 4], usize)> {
    let (folder, runs) = (tempfile::tempdir()?, Arc::new(AtomicUsize::new(0)));
    for (name, bytes) in ecotone_pipelines::FILES {
        let path = folder.path().join(name);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, bytes)?;
    }
    let (cache, start) = (viewer_cache().with_archive(Runs(Arc::clone(&runs))), Instant::now());
    let path = folder.path().join(ecotone_pipelines::DEFAULT);
    let (mut project, maps) = (
        Project::open(Some(path), Some(seed.to_owned()), None, cache, Arc::new(|| ())),
        mapper(Arc::new(|| ())),
    );
    await_load(&mut project)?;
    let world = project.world().context("no world")?.clone();
    let (arrivals, _) = draw(&project, &maps, world.about().area.context("the world is endless")?)?;

    // The view goes to the 512 m with the most spruces.
    let all = world.generate(&Request::default().only(["trees"]).chunk(512.0))?;
    let (trees, plan) = (all.get::<Instances>("trees")?, world.plan(&Request::default().chunk(512.0))?);
    let spruces = |area: &Rect| {
        trees.iter().filter(|it| area.contains(it.x, it.y) && trees.kind(it).name == "spruce").count()
    };
    let Rect { x0, y0, x1, y1 } =
        plan.chunks().map(|chunk| chunk.window.area).max_by_key(spruces).context("no chunk")?;
    // Off the chunks' lattice, as a view usually is.
    let view = Rect::new(x0 + 37.0, y0 + 37.0, x1 + 37.0, y1 + 37.0);
    let (before, biome) = (draw(&project, &maps, view)?.1, folder.path().join("biomes/pinewood.ron"));
    let text = fs::read_to_string(&biome)?.replace("spacing: (2, 2.3)", "spacing: (2.1, 2.5)");
    let (made, saved) = (runs.load(Ordering::Relaxed), Instant::now());
    fs::write(&biome, text)?;
    await_load(&mut project)?;
    let (redrawn, after) = draw(&project, &maps, view)?;
    ensure!(made > 0 && before.map.picture.pixels() != after.map.picture.pixels(), "the change did not show");

    let scratch = tempfile::tempdir()?;
    let fresh = load(ecotone_pipelines::DEFAULT, seed, Simd::best(), scratch.path())?;
    let cold = write_only(&fresh, &fresh.plan(&Request::default())?, &scratch.path().join("world"))?;
    let times = [arrivals[0] - start, arrivals[1] - start, redrawn[redrawn.len() - 1] - saved];
    let [first, eroded, again] = times.map(|time| time.as_secs_f64() / cold);
    Ok(([cold, first, eroded, again], runs.load(Ordering::Relaxed) - made))
}

/// Whether the targets are met.
pub(crate) fn run() -> Result<bool> {
    println!(
        "\n| Seed | Cold time | First picture (under 0.33) | With erosion, rivers and roads | Redrawing (under 0.1) | Region stages rerun (0) |"
    );
    println!("| --- | --- | --- | --- | --- | --- |");
    let mut met = true;
    for seed in SEEDS {
        let ([cold, first, eroded, again], reruns) = measure(seed)?;
        println!("| {seed} | {cold:.1} s | {first:.2} | {eroded:.2} | {again:.3} | {reruns} |");
        met &= first < 1.0 / 3.0 && again < 0.1 && reruns == 0;
    }
    Ok(met)
}
