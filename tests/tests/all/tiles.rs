//! A tiled stage with levels, written as a user would write it.

use ecotone::{Embedded, Field, Instance, Instances, Legend, Loader, Rect, Registry, Request, Source, World};
use ecotone_core::{Colour, Entry, Input, Job, Reach, Result, Setup, Stage, Tiles, settings};
use ecotone_testkit::conformance;

use crate::{pipeline, square, values};

/// Refines a ground from coarse to fine, and marks each tile's middle with a cairn.
#[settings]
struct Refine {
    /// The ground.
    ground: Input<Field>,
}

impl Stage for Refine {
    type Output = (Field, Instances);
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["height", "cairns"];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let ground = setup.read(&self.ground, Reach::NONE);
        let key = setup.seed().key("cairns");
        let legend = Legend::new(vec![Entry::new("cairn", Colour([128; 3]))])?;
        let tiles = Tiles::new(setup.world().fit(2.0), 16).with_halo(2).with_levels(3);
        Ok(Job::tiled(tiles, move |context| {
            let tile = context.tile().unwrap();
            let own = context.get(ground).view(context.grid());
            let height = match context.coarser::<Field>(0) {
                Some(coarser) => {
                    coarser.resample(context.grid()).zip(&own, |coarse, own| (coarse + own) / 2.0)
                }
                None => own.clone(),
            };
            let [x, y] = [(tile.area.x0 + tile.area.x1) / 2.0, (tile.area.y0 + tile.area.y1) / 2.0];
            let cairn = Instance::new(tile.key(key).bits(), 0, x, y, height.sample(x, y));
            Ok((height, Instances::new(legend.clone(), vec![cairn])))
        }))
    }
}

fn load(world: &str, stages: &str) -> ecotone::Result<World> {
    let text = pipeline(world, "", &format!(r#""hills": Noise(wavelength: 40), {stages}"#));
    let loader = Loader::new().registry(Registry::default().with::<Refine>());
    loader.files(&Embedded(&[("p.ron", text.as_bytes())])).load("p.ron")
}

const CHAIN: &str = r#""first": Refine(ground: "hills"), "soft": Blur(input: "first", radius: 5), "second": Refine(ground: "soft"),
    "out": Scatter(ground: "second", avoid: ["first.cairns"], items: [(kind: "oak", spacing: 5)])"#;

#[test]
fn tiled_stages_conform_in_endless_finite_and_wrapping_worlds() {
    for size in ["Endless", "Metres(100, 90)", "Metres(256, 192), wrap: Both", "Endless, step: 0.3"] {
        conformance(|| load(&format!("size: {size}"), CHAIN), Rect::new(-40.0, -30.5, 50.25, 45.0))
            .unwrap_or_else(|fault| panic!("{size}: {fault}"));
    }
}

#[test]
fn tiled_and_region_stages_read_one_another() {
    let stages = r#""first": Refine(ground: "hills"), "centred": Centred(input: "first"), "out": Refine(ground: "centred")"#;
    let load = || load("size: Endless, regions: 256", stages);
    let region = load().unwrap().about().world.regions_over(square(0.0)).next().unwrap();
    conformance(load, Rect::new(region.x0, region.y0, region.x0, region.y0).grow(40.0)).unwrap();
}

#[test]
fn a_coarse_request_gets_a_coarse_level_and_each_tile_gives_its_instance_once() {
    let world = load("size: Endless", r#""out": Refine(ground: "hills")"#).unwrap();
    let make = |step: f64| {
        world.generate(&Request::area(square(128.0)).step(step).only(["out", "hills", "out.cairns"])).unwrap()
    };
    let (fine, coarsest) = (make(2.0), make(8.0));
    assert_eq!(values(&coarsest, "out"), values(&coarsest, "hills"));
    assert_ne!(values(&fine, "out"), values(&fine, "hills"));
    for layers in [fine, coarsest] {
        assert_eq!(layers.get::<Instances>("out.cairns").unwrap().len(), 8 * 8);
    }
}
