//! The pipelines in `pipelines/`.

use std::sync::Mutex;

use ecotone::{Field, Instances, Loader, Rect, Request, Source, Weights, World};
use ecotone_testkit::{assert_layers_snapshot, conformance};

use crate::repository;

#[test]
fn each_loads_without_warning_conforms_and_is_pinned() {
    let places = [
        ("hills", 400.0, 400.0),
        ("two-biomes", 800.0, 700.0),
        ("stamped", 1900.0, 2300.0),
        ("endless", -1900.0, 1200.0),
        ("wrapping", -100.0, 3000.0),
        ("painted", 1400.0, 1400.0),
        ("regions", 100.0, 600.0),
        ("ooze", 2000.0, 3700.0),
        ("habitats", 1200.0, 1100.0),
        ("continent", 500_000.0, 700_000.0),
    ];
    for (name, x, y) in places {
        let load = || World::load(repository(&format!("pipelines/{name}.ron")));
        let (world, area) = (load().unwrap(), Rect::new(x, y, x + 200.0, y + 200.0));
        assert_eq!(world.warnings(), []);
        conformance(load, area.grow(-50.0)).unwrap();
        assert_layers_snapshot!(name, &world.generate(&Request::area(area)).unwrap());
    }
}

/// Conformance would erode each six times; a small island goes through that instead.
#[test]
fn the_eroded_worlds_load_without_warning_and_are_pinned() {
    for (name, x, y) in [
        ("island", 1900.0, 2300.0),
        ("canyon", 1400.0, 900.0),
        ("valley", 1100.0, 1100.0),
        ("archipelago", -200.0, -750.0),
        ("caves", 300.0, 200.0),
    ] {
        let world = World::load(repository(&format!("pipelines/{name}.ron"))).unwrap();
        let side = if name == "caves" { 64.0 } else { 300.0 };
        assert_layers_snapshot!(
            name,
            &world.generate(&Request::area(Rect::new(x, y, x + side, y + side))).unwrap()
        );
        assert_eq!((world.warnings(), world.reports()), (&[][..], Vec::new()));
    }
}

#[test]
fn the_stamped_world_is_varied_walkable_and_full() {
    let world = Loader::new().seed("a test").load(repository("pipelines/stamped.ron")).unwrap();
    let coarse = world.generate(&Request::default().step(8.0).only(["height", "biomes"])).unwrap();
    let (height, biomes): (&Field, &Weights) = (coarse.get("height").unwrap(), coarse.get("biomes").unwrap());
    let land = height.values().filter(|height| *height > 0.0).count() as f32;
    let cover = |class: u16| {
        biomes.share(class).zip(height, |share, height| share * f32::from(height > 0.0)).values().sum::<f32>()
    };
    assert!((0..biomes.legend().len() as u16).filter(|class| cover(*class) > 0.02 * land).count() >= 6);
    let inner = height.view(ecotone::Grid { width: 511, height: 639, ..height.grid() });
    let gentle = Field::from_fn(inner.grid(), |x, y| {
        let (height, [east, north]) = height.surface(x, y);
        f32::from(height > 0.0 && east * east + north * north < 0.364 * 0.364)
    });
    assert!(gentle.values().sum::<f32>() > 0.55 * land);

    // Each 128 m square's instances and trees.
    let counts = Mutex::new((0, std::collections::BTreeMap::<(i64, i64), u32>::new()));
    let plan = world.plan(&Request::default().only(["rocks", "trees", "details"])).unwrap();
    let count = |_, layers: ecotone::Layers| {
        let (total, trees) = &mut *counts.lock().unwrap();
        *total += layers.iter().map(|(_, layer)| layer.get::<Instances>().unwrap().len()).sum::<usize>();
        layers
            .get::<Instances>("trees")?
            .iter()
            .for_each(|it| *trees.entry((it.x as i64 / 128, it.y as i64 / 128)).or_default() += 1);
        Ok(())
    };
    world.stream(&plan, &count).unwrap();
    let (total, trees) = counts.into_inner().unwrap();
    assert!(total >= 4_000_000, "{total}");
    assert!(trees.values().filter(|count| f64::from(**count) / (0.128 * 0.128) >= 100_000.0).count() >= 5);
}

#[test]
fn a_world_answers_many_threads_at_once_from_cold() {
    let world = World::load(repository("pipelines/two-biomes.ron")).unwrap();
    let ask = || {
        ecotone_testkit::describe(
            &world.generate(&Request::area(Rect::new(700.0, 700.0, 800.0, 800.0))).unwrap(),
        )
    };
    let answers =
        std::thread::scope(|scope| [(); 3].map(|()| scope.spawn(ask)).map(|thread| thread.join().unwrap()));
    assert_eq!(answers, [(); 3].map(|()| ask()));
}

#[test]
fn the_continent_holds_most_of_its_hundred_biomes_on_any_seed() {
    for seed in 0..8 {
        let world = Loader::new().seed(seed).load(repository("pipelines/continent.ron")).unwrap();
        let layers = world.generate(&Request::default().step(8192.0).only(["biomes"])).unwrap();
        let present = layers.get::<Weights>("biomes").unwrap().present();
        assert_eq!(present.len(), 100);
        assert!(present.iter().filter(|present| **present).count() >= 90, "seed {seed}");
    }
}
