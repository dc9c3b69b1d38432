//! Every registered stage keeps the promise, and the check finds stages that do not.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering};

use ecotone::{Embedded, Field, Loader, Paths, Rect, Request, Source, World};
use ecotone_core::host::StageKind;
use ecotone_core::{Input, Job, Reach, Result, Setup, Stage, register_stage, settings};
use ecotone_testkit::{Trial, assert_layers_snapshot, conformance, from_text};

use crate::drawn::DRAWN;
use crate::island::ISLE;
use crate::underground::DEEP;
use crate::{assert_mentions, assert_refused, make, pipeline, square, values};

/// A deliberately faulty stage.
#[settings]
struct Faulty {
    /// What it reads.
    input: Input<Field>,
    /// What it gets wrong.
    fault: Mistake,
}

/// The usual mistakes.
#[settings]
enum Mistake {
    /// Takes a difference that stops at the chunk's edge.
    Seam,
    /// Scales by the chunk's own range.
    OwnRange,
    /// Keeps state between calls.
    State,
    /// Depends on the instruction set.
    Simd,
    /// Depends on the number of threads.
    Threads,
    /// Uses all of the input that it is given.
    Greedy,
    /// Reads further than it declared.
    Overreach,
    /// Makes NaN.
    NotFinite,
    /// Neither repeats in a wrapping world nor refuses one.
    NoWrap,
}

impl Stage for Faulty {
    type Output = Field;
    type Section = ();

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let reach = Reach::samples(usize::from(matches!(self.fault, Mistake::Greedy)));
        let (input, calls) = (setup.read(&self.input, reach), AtomicU32::new(0));
        let threads = rayon::current_num_threads();
        Ok(Job::area(move |context| {
            let (input, grid) = (context.get(input), context.grid());
            let constant = |value: f32| Field::from_fn(grid, |_, _| value);
            Ok(match self.fault {
                Mistake::Seam => Field::from_fn(grid, |x, y| {
                    input.sample((x + 3.0).min(grid.area().x1), y) - input.sample(x, y)
                }),
                Mistake::OwnRange => {
                    constant(input.values().fold(f32::MIN, f32::max)).zip(input, |most, value| value / most)
                }
                Mistake::State => constant(calls.fetch_add(1, Ordering::Relaxed) as f32),
                Mistake::Simd => constant(context.simd().name().len() as f32),
                Mistake::Threads => constant(threads as f32),
                Mistake::Greedy => constant((input.grid().width - grid.width) as f32),
                Mistake::Overreach => Field::from_fn(grid, |x, y| input.sample(x + 1.0, y)),
                Mistake::NotFinite => constant(f32::NAN),
                Mistake::NoWrap => Field::from_fn(grid, |x, y| input.sample(x, y) + 0.01 * x as f32),
            })
        }))
    }
}

/// A region stage: a field less its mean over the whole world.
#[settings]
struct Centred {
    /// The field.
    input: Input<Field>,
}

impl Stage for Centred {
    type Output = Field;
    type Section = ();

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let input = setup.read(&self.input, Reach::NONE);
        Ok(Job::region(8.0, move |context| {
            let input = context.get(input).view(context.grid());
            let mean = input.values().sum::<f32>() / context.grid().len() as f32;
            Ok(input.map(|value| value - mean))
        }))
    }
}

register_stage!(Faulty, Centred);

pub(crate) const EVERYTHING: &str = include_str!("everything.ron");

/// The height image of `layouts.ron`.
pub(crate) fn bumps() -> Vec<u8> {
    (0..16_u16).flat_map(|at| (at * at % 11 * 5000).to_le_bytes()).collect()
}

/// Its painted map.
pub(crate) fn map() -> Vec<u8> {
    let colours = [[0x99, 0x88, 0x66], [0xdd, 0xcc, 0x99], [0x66, 0x88, 0x66]];
    crate::painted::paint(4, &[0, 0, 1, 2, 0, 1, 1, 2, 2, 2, 1, 0].map(|class| colours[class]))
}

/// Every kind of stage, in a world of the given size.
pub(crate) fn everything(size: &str) -> ecotone::Result<World> {
    let finite = r#""centred": Centred(input: "warped"), "isle": Stamps(biomes: "cells.biomes", coast: ()),"#;
    let text =
        EVERYTHING.replace("Endless", size).replace("// finite", if size == "Endless" { "" } else { finite });
    let image: Vec<u8> = (0..81_u16).flat_map(|at| (at * at % 61 * 1000).to_le_bytes()).collect();
    Loader::new()
        .files(&Embedded(&[("everything.ron", text.as_bytes()), ("bumps.r16", &image)]))
        .load("everything.ron")
}

#[test]
fn every_stage_conforms_in_an_endless_world() {
    conformance(|| everything("Endless"), Rect::new(-90.0, -70.5, 80.25, 75.0)).unwrap();
}

#[test]
fn every_stage_conforms_in_a_finite_world_and_over_its_edge() {
    conformance(|| everything("Metres(400, 300)"), Rect::new(230.0, -20.0, 420.0, 170.0)).unwrap();
}

#[test]
fn erosion_and_all_after_it_conform_on_an_island_and_where_regions_meet() {
    let world = from_text(ISLE).unwrap();
    let roads = world.generate(&Request::default().only(["roads"])).unwrap();
    let road =
        roads.get::<Paths>("roads").unwrap().iter().find(|path| path.ends[1] == "junction").unwrap().vertices
            [0];
    let area = Rect::new(road.x, road.y, road.x, road.y).grow(70.0);
    conformance(|| from_text(ISLE), area).unwrap();
    assert_layers_snapshot!("every_water_stage", &world.generate(&Request::area(area)).unwrap());

    // With no coast, land and rivers run up to the regions' edges.
    let endless = ISLE
        .replace("Metres(1280, 1280)", "Endless, regions: 400")
        .replace("coast: (land: 0.6, ragged: 0.5, depth: 20)", "");
    let region = from_text(&endless).unwrap().about().world.regions_over(square(0.0)).next().unwrap();
    conformance(|| from_text(&endless), Rect::new(region.x0, region.y0, region.x0, region.y0).grow(50.0))
        .unwrap();
}

#[test]
fn no_registered_stage_is_left_out() {
    let worlds = [
        everything("Metres(400, 300)"),
        layouts("Endless"),
        from_text(ISLE),
        from_text(DEEP),
        from_text(DRAWN),
        from_text(&pipeline("size: Endless, sea_level: 0", "", crate::drainage::SETTLED)),
    ]
    .map(Result::unwrap);
    let checked: BTreeSet<&str> =
        worlds.iter().flat_map(World::stages).map(|stage| stage.kind.name()).collect();
    let registered: BTreeSet<&str> = StageKind::all()
        .iter()
        .map(|kind| kind.name())
        .filter(|name| !["Chests", "Faulty", "MyStage", "Numbered", "SandRipples"].contains(name))
        .collect();
    assert_eq!(checked, registered);
}

#[test]
fn every_stage_is_pinned() {
    for (name, world) in [("every_stage", everything("Endless")), ("every_layout", layouts("Endless"))] {
        let world = world.unwrap();
        let request = Request::area(square(100.0)).only(world.stages().map(|stage| stage.name));
        assert_layers_snapshot!(name, &world.generate(&request).unwrap());
    }
}

/// Every way of laying out biomes, mixed with one another, in a world of the given size.
pub(crate) fn layouts(size: &str) -> ecotone::Result<World> {
    let text = include_str!("layouts.ron").replace("Endless", size);
    Loader::new()
        .files(&Embedded(&[("layouts.ron", text.as_bytes()), ("map.png", &map()), ("bumps.r16", &bumps())]))
        .load("layouts.ron")
}

#[test]
fn every_layout_conforms_in_endless_finite_and_wrapping_worlds() {
    for size in ["Endless", "Metres(256, 192)", "Metres(256, 192), wrap: Both"] {
        conformance(|| layouts(size), Rect::new(-40.0, -30.5, 50.25, 45.0))
            .unwrap_or_else(|fault| panic!("{size}: {fault}"));
    }
}

#[test]
fn an_awkward_step_conforms_far_from_the_origin() {
    let stages = r#""hills": Noise(wavelength: 9, resolution: 0.7), "soft": Blur(input: "hills", radius: 0.9),
        "out": Scatter(ground: "soft", items: [(kind: "moss", spacing: (0.2, 0.5), slope: (0, 9))])"#;
    let area = Rect::new(-1e8, 99_999_980.3, -99_999_984.9, 99_999_999.0);
    conformance(|| from_text(&pipeline("size: Endless, step: 0.1", "", stages)), area).unwrap();
}

fn faulty(mistake: &str) -> String {
    let stages = format!(
        r#""hills": Noise(wavelength: 30), "bad": Faulty(input: "hills", fault: {mistake}), "out": Math(a: "bad", op: Add, b: 1)"#
    );
    pipeline("size: Endless", "", &stages)
}

#[test]
fn faulty_stages_are_caught_and_named() {
    let mut mistakes = vec![
        ("Seam", Trial::Tiles),
        ("OwnRange", Trial::Tiles),
        ("State", Trial::Repeat),
        ("Threads", Trial::Threads),
        ("Greedy", Trial::Padding),
        ("Overreach", Trial::Whole),
        ("NotFinite", Trial::Whole),
        ("NoWrap", Trial::Wrapping),
    ];
    mistakes.extend((ecotone::Simd::available().len() > 1).then_some(("Simd", Trial::Simd)));
    for (mistake, trial) in mistakes {
        let fault = conformance(|| from_text(&faulty(mistake)), square(40.0)).unwrap_err();
        assert_eq!(fault.trial, trial, "{mistake}");
        assert_mentions(&fault.message, &["`bad`"]);
    }
}

#[test]
fn reading_beyond_the_reach_fails_even_when_more_was_made() {
    let text = faulty("Overreach")
        .replace(r#""out": Math"#, r#""wide": Blur(input: "hills", radius: 20), "out": Math"#);
    let error =
        from_text(&text).unwrap().generate(&Request::area(square(8.0)).only(["wide", "bad"])).unwrap_err();
    assert_mentions(&error.to_string(), &["`bad`", "beyond the declared reach"]);
}

#[test]
fn a_region_stage_sees_a_whole_finite_world_and_refuses_an_endless_one() {
    let stages = r#""hills": Noise(wavelength: 200), "high": Math(a: "hills", op: Add, b: 50), "out": Centred(input: "high")"#;
    let heights =
        values(&make(&pipeline("size: Metres(256, 256)", "", stages), Request::default().chunk(50.0)), "out");
    assert!((heights.iter().sum::<f32>() / heights.len() as f32).abs() < 0.02);
    assert_refused(&pipeline("size: Endless", "", stages), &["`out`", "endless"]);
}
