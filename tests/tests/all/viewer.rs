//! The viewer's work, without its window.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ecotone::{Field, Instances, Rect, Request, Source, World};
use ecotone_pipeline::tuning::Value;
use ecotone_testkit::from_text;
use ecotone_viewer::model::{
    ContactSheetRequest, MapPass, MapRequest, ProbeRequest, Project, SceneryStream, SceneryUpdate,
    SharedWorld, Worker, contact_sheet, mapper, prober, viewer_cache,
};

use crate::command::Scratch;
use crate::island::ISLE;
use crate::tuning::find;
use crate::{assert_mentions, repository, square};

const WOOD: &str = "Biome(name: \"wood\", colour: \"#406030\", sections: {\r\n  // Sparse.\r\n  \"trees\": (items: [(kind: \"oak\", spacing: 6)])})";
pub(crate) const PIPELINE: &str = r#"// Mine.
Pipeline(version: 1, seed: 1, world: (size: Endless), biomes: ["wood.ron"], stages: {
    "hills": Noise(wavelength: 50, gain: 0.4), "zones": Bands(input: "hills", bands: [(biome: "wood")]),
    "trees": Trees(ground: "hills", biomes: "zones")}, outputs: {"height": "hills", "biomes": "zones", "trees": "trees"})"#;

/// The limit only keeps a fault from hanging the tests.
#[track_caller]
fn until<T>(mut step: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(done) = step() {
            return done;
        }
        assert!(start.elapsed() < Duration::from_secs(90), "it never came");
        std::thread::sleep(Duration::from_millis(2));
    }
}

#[track_caller]
pub(crate) fn await_that(project: &mut Project, test: impl Fn(&Project) -> bool) {
    until(|| {
        let was_loading = project.is_loading();
        project.update();
        (!was_loading && test(project)).then_some(())
    });
}

fn results<T: Send + 'static, R: Send + 'static>(worker: &Worker<T, R>, request: T) -> Vec<R> {
    worker.submit(request);
    until(|| worker.status().is_none().then(|| worker.take().into_iter().map(Result::unwrap).collect()))
}

pub(crate) fn opened() -> (Scratch, Project, [PathBuf; 2]) {
    let scratch = Scratch::new();
    let paths = ["p.ron", "wood.ron"].map(|name| scratch.path(name));
    paths.iter().zip([PIPELINE, WOOD]).for_each(|(path, text)| fs::write(path, text).unwrap());
    let mut project = Project::open(Some(paths[0].clone()), None, None, viewer_cache(), Arc::new(|| ()));
    await_that(&mut project, |it| it.world().is_some() || it.load_error().is_some());
    assert!(project.load_error().is_none(), "{:?}", project.load_error());
    (scratch, project, paths)
}

pub(crate) fn world(project: &Project) -> SharedWorld {
    project.world().unwrap().clone()
}

pub(crate) fn set(project: &mut Project, path: &str, value: Value) {
    project.set(&find(&project.groups(), path), value);
    await_that(project, |_| true);
}

fn paint(world: &SharedWorld, subject: Option<&str>, view: Rect, pixel: f64) -> Vec<MapPass> {
    let mut request = MapRequest::new(world.clone(), view, pixel);
    request.subject = subject.map(str::to_owned);
    results(&mapper(Arc::new(|| ())), Some(request))
}

#[test]
fn a_saved_file_reloads_and_a_broken_one_leaves_the_last_good_world() {
    let (_scratch, mut project, [_, wood]) = opened();
    let first = world(&project);
    fs::write(&wood, WOOD.replace("spacing: 6", "spacing: 7")).unwrap();
    await_that(&mut project, |it| world(it) != first);
    let changed = project.stages().into_iter().filter(|row| row.is_changed).map(|row| row.stage.name);
    assert_eq!(Vec::from_iter(changed), ["trees"]);

    let good = world(&project);
    fs::write(&wood, WOOD.replace("spacing", "spacng")).unwrap();
    await_that(&mut project, |it| {
        it.load_error().is_some_and(|fault| fault.to_string().contains("wood.ron:3:"))
    });
    fs::remove_file(&wood).unwrap();
    await_that(&mut project, |it| {
        it.load_error().is_some_and(|fault| fault.to_string().contains("cannot read"))
    });
    assert!(world(&project) == good);
    fs::write(&wood, WOOD.replace("spacing: 6", "spacing: 7 /* as before */")).unwrap();
    await_that(&mut project, |it| it.load_error().is_none());
    assert!(world(&project) == good, "a comment made a new world");
}

#[test]
fn a_saved_image_reloads() {
    let (scratch, mut project, [pipeline, _]) = opened();
    let image = |value: u8| {
        let mut encoder = png::Encoder::new(fs::File::create(scratch.path("h.png")).unwrap(), 2, 2);
        encoder.set_depth(png::BitDepth::Sixteen);
        encoder.write_header().unwrap().write_image_data(&[value; 8]).unwrap();
    };
    let is_at = |height: f32| {
        move |it: &Project| {
            let layers = world(it).around(0.0, 0.0, &["height"]).unwrap();
            (layers.get::<Field>("height").unwrap().sample(0.0, 0.0) - height).abs() < 1e-3
        }
    };
    image(51);
    fs::write(
        pipeline,
        PIPELINE.replace("Noise(wavelength: 50, gain: 0.4)", r#"Heightmap(path: "h.png", range: (0, 100))"#),
    )
    .unwrap();
    await_that(&mut project, |it| {
        is_at(20.0)(it) || it.load_error().is_some_and(|fault| fault.to_string().contains("hills"))
    });
    assert!(project.load_error().is_none(), "{:?}", project.load_error());
    image(102);
    await_that(&mut project, is_at(40.0));
}

#[test]
fn moved_controls_change_the_world_at_once_and_the_files_when_saved() {
    let (scratch, mut project, [pipeline, wood]) = opened();
    let before = scratch.tree(".");
    set(&mut project, "trees/items/oak/spacing", Value::Range([6.0, 8.0]));
    set(&mut project, "hills/gain", Value::Number(0.6));
    set(&mut project, "hills/gain", Value::Number(0.4));
    project.try_seed(Some("fjäll".to_owned()));
    project.keep_seed();
    await_that(&mut project, |_| true);
    assert_eq!((project.unsaved(), scratch.tree(".")), (2, before));

    project.save().unwrap();
    assert_eq!(fs::read_to_string(&wood).unwrap(), WOOD.replace("spacing: 6", "spacing: (6, 8)"));
    assert_eq!(fs::read_to_string(&pipeline).unwrap(), PIPELINE.replace("seed: 1", "seed: \"fjäll\""));
    assert_eq!(World::load(&pipeline).unwrap().fingerprint(), world(&project).fingerprint());
    assert_eq!((project.unsaved(), project.overtaken().len(), scratch.tree(".").len()), (0, 0, 2));
}

#[test]
fn a_file_that_changed_on_disk_is_never_overwritten() {
    let (_scratch, mut project, [pipeline, wood]) = opened();
    set(&mut project, "trees/items/oak/spacing", Value::Range([6.0, 8.0]));
    set(&mut project, "hills/gain", Value::Number(0.6));
    let theirs = WOOD.replace("Sparse", "Theirs").replace("spacing: 6", "spacing: 5");
    // Once before the change is noticed, and once after.
    fs::write(&wood, &theirs).unwrap();
    assert_mentions(&project.save().unwrap_err().to_string(), &["wood.ron", "changed on disk"]);
    await_that(&mut project, |it| it.overtaken().contains(wood.as_path()));
    assert_mentions(&project.save().unwrap_err().to_string(), &["wood.ron", "changed on disk"]);
    assert_eq!(fs::read_to_string(&wood).unwrap(), theirs);
    assert_mentions(&fs::read_to_string(&pipeline).unwrap(), &["gain: 0.6"]);

    project.settle(true);
    project.save().unwrap();
    assert_eq!(fs::read_to_string(&wood).unwrap(), theirs.replace("spacing: 5", "spacing: (5, 8)"));

    await_that(&mut project, |_| true);
    set(&mut project, "trees/items/oak/chance", Value::Number(0.5));
    fs::write(&wood, WOOD.replace(r#"(kind: "oak", spacing: 6)"#, "")).unwrap();
    await_that(&mut project, |it| !it.overtaken().is_empty());
    project.settle(true);
    await_that(&mut project, |_| true);
    assert!(project.load_error().is_none() && project.unsaved() == 0);
}

#[test]
fn a_map_goes_from_coarse_to_fine_and_after_a_change_equals_a_fresh_one() {
    let (_scratch, mut project, [pipeline, _]) = opened();
    let view = Rect::new(2e7 - 300.0, -100.0, 2e7 + 400.0, 150.0);
    let passes = paint(&world(&project), None, view, 2.0);
    let widths = Vec::from_iter(passes.iter().map(|it| (it.map.picture.size()[0], it.is_last)));
    assert_eq!(widths, [(96, false), (384, false), (384, true)]);
    let times = |it: &SharedWorld| Vec::from_iter(it.stages().map(|stage| stage.time));
    let before = times(&world(&project));
    assert_eq!(paint(&world(&project), None, view, 2.0).len(), 1);
    assert_eq!(before, times(&world(&project)), "something was made again");

    set(&mut project, "trees/items/oak/spacing", Value::Range([9.0; 2]));
    paint(&world(&project), Some("hills."), view, 2.0);
    assert!(times(&world(&project)).iter().all(Duration::is_zero), "the ground was made again");
    let changed = paint(&world(&project), None, view, 2.0);
    project.save().unwrap();
    let fresh = paint(&SharedWorld::new(World::load(pipeline).unwrap()), None, view, 2.0).pop().unwrap();
    assert!(changed.len() == 1 && changed[0].map.picture.pixels() == fresh.map.picture.pixels());
    assert!(fresh.map.picture.pixels() != passes[2].map.picture.pixels());
}

#[test]
fn a_sketch_comes_before_the_region_stages_and_every_stage_has_a_picture() {
    let world = SharedWorld::new(World::load(repository("pipelines/archipelago.ron")).unwrap());
    let sketch = paint(&world, None, square(20_000.0), 400.0);
    assert!(sketch.len() == 1 && sketch[0].note.is_some_and(|note| note.contains("zoom in")));
    assert!(world.stages().all(|stage| !stage.is_region || stage.time.is_zero()));

    for world in [from_text(ISLE).unwrap(), World::load(repository("pipelines/caves.ron")).unwrap()] {
        let world = SharedWorld::new(world);
        for output in world.stages().flat_map(|stage| stage.outputs) {
            let last =
                paint(&world, Some(&output), Rect::new(200.0, 200.0, 328.0, 328.0), 2.0).pop().unwrap();
            assert!(last.is_last && last.map.picture.size() == [96; 2], "{output}");
            let has_key = !(last.map.key.swatches.is_empty() && last.map.key.ramps.is_empty());
            assert!(has_key || last.note.is_some() || world.layer_type(&output).unwrap().stacked, "{output}");
        }
    }
}

#[test]
fn the_scenery_holds_the_world_and_follows_a_change() {
    let (_scratch, mut project, _) = opened();
    let (mut scenery, mut patches) = (SceneryStream::new(Arc::new(|| ())), std::collections::BTreeMap::new());
    for spacing in [12.0, 20.0] {
        set(&mut project, "trees/items/oak/spacing", Value::Range([spacing; 2]));
        let (world, area) = (world(&project), Rect::new(-256.0, 0.0, 0.0, 256.0));
        scenery.follow(&world, None, [-100.0, 100.0]);
        let layers = world.generate(&Request::area(area)).unwrap();
        let (ground, trees): (&Field, &Instances) =
            (layers.get("height").unwrap(), layers.get("trees").unwrap());
        let tile = until(|| {
            for update in scenery.take() {
                if let SceneryUpdate::Swap(hidden, shown) = update.unwrap() {
                    patches.retain(|tile, _| !hidden.contains(tile));
                    patches.extend(shown);
                }
            }
            let mut own = patches.iter().filter(|(tile, _)| (tile.ring, tile.column, tile.row) == (0, -1, 0));
            own.find(|(_, patch)| patch.instances.len() == trees.len()).map(|(tile, _)| *tile)
        });
        let patch = &patches[&tile];
        assert!(trees.len() > 50 && patch.tops.view(ground.grid()).values().eq(ground.values()));
        assert!(patch.instances.iter().all(|it| {
            (patch.tops.sample(f64::from(it.foot[0]) - 256.0, it.foot[1].into()) - it.foot[2]).abs() < 0.01
        }));
        assert_eq!(patch.batches.iter().map(|batch| batch.instances.len()).sum::<usize>(), trees.len());
    }
}

#[test]
fn probes_and_contact_sheets_see_unsaved_values() {
    let (_scratch, mut project, _) = opened();
    let sheet = |it: &Project| {
        results(
            &contact_sheet(Arc::new(|| ())),
            ContactSheetRequest::new(it, vec!["1".into(), "2".into()], square(100.0)),
        )
    };
    let before = sheet(&project);
    assert!(before[0].1.pixels() != before[1].1.pixels());
    set(&mut project, "trees/items/oak/chance", Value::Number(0.0));
    assert!(sheet(&project)[0].1.pixels() != before[0].1.pixels());
    let request = ProbeRequest {
        world: world(&project),
        position: [3.0, 4.0],
        height: None,
        subject: Some("hills.".to_owned()),
    };
    let (_, probe) = results(&prober(Arc::new(|| ())), request).pop().unwrap();
    assert_mentions(&probe.to_string(), &["oak: its chance is 0", "wood 100%"]);
    assert_eq!(probe.readings.len(), 3);
}
