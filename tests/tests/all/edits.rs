//! A world that changes after it is made.

use ecotone::{
    Edit, Embedded, Field, Instance, Instances, Layers, Loader, Rect, Request, Source, Volume, Weights, World,
};
use ecotone_testkit::{conformance, describe, from_text};

use crate::underground::{DEEP, top};
use crate::{assert_mentions, reseeded};

const AREA: Rect = Rect::new(60.0, 30.0, 140.0, 100.0);

/// The same world with no volume.
fn flat() -> String {
    DEEP.replace(r#""underground": "caves", "holes": "caves.holes", "caverns": "depths.instances", "growths": "growths","#, "")
}

fn load(pipeline: &str, edits: &str) -> ecotone::Result<World> {
    let files = [("p.ron", pipeline.as_bytes()), ("e.ron", edits.as_bytes())];
    Loader::new().files(&Embedded(&files)).edits("e.ron").load("p.ron")
}

fn made(world: &World) -> Layers {
    world.generate(&Request::area(AREA)).unwrap()
}

fn things<'a>(layers: &'a Layers, name: &str) -> &'a Instances {
    layers.get(name).unwrap()
}

fn ground(layers: &Layers, (x, y): (f64, f64)) -> f64 {
    layers.get::<Field>("height").unwrap().sample(x, y).into()
}

fn away(it: &Instance, (x, y): (f64, f64)) -> f64 {
    ecotone_core::math::libm::hypot(it.x - x, it.y - y)
}

fn add(layer: &str, id: u64, kind: &str, at: (f64, f64), z: Option<f64>) -> Edit {
    Edit::Add { layer: layer.into(), id, kind: kind.into(), variant: None, at, z, yaw: 33.3, scale: 1.5 }
}

fn remove(layer: &str, it: &Instance) -> Edit {
    Edit::Remove { layer: layer.into(), id: it.id, at: (it.x.round(), it.y.round()) }
}

/// One of each kind, overlapping, about the middle of the area.
fn every_kind(before: &Layers) -> Vec<Edit> {
    let nearest = |name| {
        things(before, name)
            .iter()
            .min_by(|a, b| away(a, (98.0, 60.0)).total_cmp(&away(b, (98.0, 60.0))))
            .unwrap()
    };
    vec![
        remove("trees", nearest("trees")),
        add("trees", u32::MAX.into(), "pine", (101.25, 66.1), None),
        Edit::Raise { at: (100.1, 64.0), radius: 7.0, by: 1.0 / 3.0 },
        Edit::Paint { at: (92.0, 70.0), radius: 11.0, biome: "fell".into() },
        Edit::Lower { at: (106.0, 58.0), radius: 9.0, by: 24.0 },
        Edit::Paint { at: (99.0, 74.0), radius: 8.0, biome: "lea".into() },
        Edit::Flatten { at: (90.0, 61.0), radius: 6.5, height: 31.0 },
        Edit::Dig { at: (96.0, 72.0), z: ground(before, (96.0, 72.0)) - 1.0, radius: 4.0 },
        Edit::Dig { at: (94.0, 66.0), z: -20.0, radius: 9.0 },
        Edit::Lower { at: (97.0, 71.0), radius: 3.0, by: 0.5 },
    ]
}

#[test]
fn edits_survive_a_save_and_a_load() {
    let (world, folder) = (from_text(DEEP).unwrap(), tempfile::tempdir().unwrap());
    let before = made(&world);
    let edits = [every_kind(&before), vec![add("growths", 7, "crystal", (94.0, 66.0), Some(-28.9))]].concat();
    edits.iter().for_each(|edit| drop(world.apply(edit.clone()).unwrap()));
    ecotone::save_edits(&world, folder.path().join("e.ron")).unwrap();
    let text = std::fs::read_to_string(folder.path().join("e.ron")).unwrap();
    assert_eq!(text.lines().count(), edits.len() + 6);
    let after = describe(&made(&world));
    for text in
        [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n").replace("id: 7,", "id: \"007\","))]
    {
        let again = load(DEEP, &text).unwrap();
        assert_eq!((again.edits(), describe(&made(&again))), (edits.clone(), after.clone()));
    }
    assert_ne!(after, describe(&before));
}

#[test]
fn an_edited_world_conforms() {
    for text in [DEEP.replace("heights: (-40, 40)", "heights: (-14, 34)"), flat()] {
        let edits = every_kind(&made(&from_text(&text).unwrap()));
        let edited = || {
            let world = from_text(&text)?;
            edits.iter().try_for_each(|edit| world.apply(edit.clone()).map(drop)).map(|()| world)
        };
        conformance(edited, Rect::new(85.5, 52.0, 113.0, 77.25)).unwrap();
    }
}

#[test]
fn refreshing_the_changed_areas_gives_the_whole_again_and_undoing_gives_it_back() {
    for (text, step) in [(DEEP.to_owned(), 1.0), (DEEP.to_owned(), 3.0), (flat(), 1.0)] {
        let (world, request) = (from_text(&text).unwrap(), Request::area(AREA.grow(-8.0)).step(step));
        let mut layers = world.generate(&request).unwrap();
        let mut states = vec![describe(&layers)];
        for edit in every_kind(&made(&world)) {
            let (old, changes) = (layers.clone(), world.apply(edit.clone()).unwrap());
            assert!(world.refresh(&mut layers, &changes).unwrap());
            assert_eq!(Some(&describe(&old)), states.last(), "{edit} changed a clone");
            states.push(describe(&world.generate(&request).unwrap()));
            assert_eq!(Some(&describe(&layers)), states.last(), "{edit}");
            assert!(changes.areas().all(|(_, area)| area.width() < 50.0), "{changes:?}");
        }
        while let Some((edit, changes)) = world.undo() {
            states.pop();
            world.refresh(&mut layers, &changes).unwrap();
            assert_eq!(Some(&describe(&layers)), states.last(), "undoing {edit}");
        }
    }
}

#[test]
fn an_edit_elsewhere_recomputes_nothing() {
    let world = from_text(&flat()).unwrap();
    let (mut layers, timings) = (made(&world), || world.stages().map(|stage| stage.time).collect::<Vec<_>>());
    let (before, spent) = (describe(&layers), timings());
    let changes = world.apply(Edit::Raise { at: (20.0, 20.0), radius: 5.0, by: 3.0 }).unwrap();
    assert!(!world.refresh(&mut layers, &changes).unwrap() && timings() == spent);
    assert_eq!(
        changes.areas().map(|(name, _)| name).collect::<Vec<_>>(),
        ["grass", "height", "soft", "trees", "water"]
    );
    assert_eq!(describe(&made(&world)), before);
}

#[test]
fn grass_goes_and_the_rest_follows_the_ground() {
    let (world, at) = (from_text(DEEP).unwrap(), (100.0, 64.0));
    let before = made(&world);
    world.apply(Edit::Raise { at, radius: 20.0, by: 5.0 }).unwrap();
    let after = made(&world);
    assert!((ground(&after, at) - ground(&before, at) - 5.0).abs() < 1e-4);
    assert_eq!(ground(&after, (120.0, 64.0)), ground(&before, (120.0, 64.0)));
    assert!(
        after.get::<Field>("soft").unwrap().sample(at.0, at.1)
            > before.get::<Field>("soft").unwrap().sample(at.0, at.1) + 3.0
    );
    for name in ["trees", "grass"] {
        let (old, new) = (things(&before, name), things(&after, name));
        let stays = |it: &&Instance| away(it, at) >= 20.0 || name == "trees";
        assert!(
            old.iter()
                .filter(stays)
                .map(|it| (it.id, it.x, it.y))
                .eq(new.iter().map(|it| (it.id, it.x, it.y)))
        );
        assert!(
            new.iter()
                .filter(|it| away(it, at) < 25.0)
                .all(|it| f64::from(it.z) == ground(&after, (it.x, it.y)))
        );
        assert!(old.iter().filter(|it| away(it, at) < 20.0).count() > 5);
    }
    let (volume, holes): (&Volume, &Field) = (after.get("underground").unwrap(), after.get("holes").unwrap());
    for x in (82..118).map(f64::from).filter(|x| holes.sample(*x, 64.0) == 0.0) {
        assert!((f64::from(top(volume, x, 64.0)) - ground(&after, (x, 64.0))).abs() < 0.1, "{x}");
    }
}

#[test]
fn flattening_levels_and_the_sea_fills_a_hollow() {
    let (world, at) = (from_text(&flat()).unwrap(), (100.0, 64.0));
    world.apply(Edit::Flatten { at, radius: 10.0, height: 9.0 }).unwrap();
    assert_eq!([at, (105.0, 61.0)].map(|at| ground(&made(&world), at)), [9.0; 2]);
    world.apply(Edit::Lower { at, radius: 5.0, by: 7.5 }).unwrap();
    assert_eq!(made(&world).get::<Field>("water").unwrap().sample(at.0, at.1), 2.5);
    world.apply(Edit::Dig { at, z: 1.0, radius: 3.0 }).unwrap();
    assert_eq!(ground(&made(&world), at), -2.0);
}

#[test]
fn digging_hollows_the_volume_opens_a_hole_and_leaves_nothing_floating() {
    let world = from_text(DEEP).unwrap();
    let before = made(&world);
    let inner =
        |name| *things(&before, name).iter().find(|it| AREA.grow(-15.0).contains(it.x, it.y)).unwrap();
    for (name, it) in ["trees", "growths"].map(|name| (name, inner(name))) {
        world.apply(Edit::Dig { at: (it.x, it.y), z: it.z.into(), radius: 4.0 }).unwrap();
        let after = made(&world);
        let (volume, z): (&Volume, _) = (after.get("underground").unwrap(), f64::from(it.z));
        assert!([-3.5, 0.0, 3.5].iter().all(|up| volume.sample(it.x, it.y, z + up) < 0.0));
        assert!(things(&after, name).iter().all(|other| other.id != it.id));
        assert!(name != "trees" || after.get::<Field>("holes").unwrap().sample(it.x, it.y) == 1.0);
        assert!(
            things(&after, "growths").iter().all(|it| volume.sample(it.x, it.y, it.z.into()).abs() < 0.2)
        );
    }
}

#[test]
fn the_holes_cover_all_that_edits_open_and_raising_fills_a_pit_from_its_floor() {
    let world = from_text(DEEP).unwrap();
    let (before, at) = (made(&world), (120.0, 85.0));
    let pit =
        [Edit::Dig { at, z: ground(&before, at), radius: 4.0 }, Edit::Raise { at, radius: 9.0, by: 1.0 }];
    let skin = Edit::Dig { at: (75.0, 45.0), z: ground(&before, (75.0, 45.0)) - 6.5, radius: 6.0 };
    for edit in [add("trees", 1, "oak", at, None), skin].into_iter().chain(every_kind(&before)).chain(pit) {
        world.apply(edit).unwrap();
    }
    let after = made(&world);
    let (volume, holes): (&Volume, &Field) = (after.get("underground").unwrap(), after.get("holes").unwrap());
    for [x, y] in (0..holes.grid().len()).map(|at| holes.grid().point(at)) {
        assert!(
            holes.sample(x, y) == 1.0 || (f64::from(top(volume, x, y)) - ground(&after, (x, y))).abs() < 0.3,
            "{x},{y}"
        );
    }
    assert!((f64::from(top(volume, at.0, at.1)) - (ground(&before, at) - 3.0)).abs() < 0.2);
    assert!(things(&after, "trees").iter().all(|it| it.id != 1));
    assert_eq!(world.stale_edits(None).unwrap(), [0_usize; 0]);
}

#[test]
fn paint_spares_what_was_added_and_does_not_bring_back_what_was_removed() {
    let (world, at) = (from_text(&flat()).unwrap(), (100.0, 64.0));
    let paint = Edit::Paint { at, radius: 25.0, biome: "lea".into() };
    world.apply(paint.clone()).unwrap();
    let tree = *things(&made(&world), "trees").iter().find(|it| away(it, at) < 15.0).unwrap();
    for edit in [remove("trees", &tree), add("trees", 1, "pine", at, None)] {
        world.apply(edit).unwrap();
    }
    let once = things(&made(&world), "trees").to_vec();
    world.apply(paint).unwrap();
    assert!(once.iter().any(|it| it.id == 1) && once[..] == things(&made(&world), "trees")[..]);
}

#[test]
fn a_painted_biome_grows_its_own_things() {
    let (world, at) = (from_text(&flat()).unwrap(), (100.0, 64.0));
    let before = made(&world);
    for (biome, tree) in [("fell", "pine"), ("lea", "oak")] {
        world.apply(Edit::Paint { at, radius: 30.0, biome: biome.into() }).unwrap();
        let after = made(&world);
        let (biomes, trees): (&Weights, _) = (after.get("biomes").unwrap(), things(&after, "trees"));
        assert_eq!(biomes.sample(at.0 + 20.0, at.1).share(biomes.legend().find(biome).unwrap()), 1.0);
        let inner: Vec<_> = trees.iter().filter(|it| away(it, at) < 25.0).collect();
        assert!(inner.len() > 8 && inner.iter().all(|it| trees.kind(it).name == tree));
        let is_outer = |it: &&Instance| away(it, at) > 26.0;
        assert!(trees.iter().filter(is_outer).eq(things(&before, "trees").iter().filter(is_outer)));
    }
}

#[test]
fn an_edit_repeats_with_a_wrapping_world() {
    let world = from_text(&flat().replace("Metres(192, 128)", "Metres(192, 128), wrap: X")).unwrap();
    let request = Request::area(Rect::new(-20.0, 50.0, 210.0, 70.0));
    let before = world.generate(&request).unwrap();
    let mut layers = before.clone();
    world
        .refresh(&mut layers, &world.apply(Edit::Raise { at: (190.0, 60.0), radius: 6.0, by: 2.0 }).unwrap())
        .unwrap();
    assert!(
        [-2.0, 190.0]
            .iter()
            .all(|x| (ground(&layers, (*x, 60.0)) - ground(&before, (*x, 60.0)) - 2.0).abs() < 1e-4)
    );
    assert_eq!(describe(&layers), describe(&world.generate(&request).unwrap()));
    assert!(world.apply(Edit::Raise { at: (0.0, 0.0), radius: 97.0, by: 1.0 }).is_err());
}

#[test]
fn a_removal_whose_instance_is_gone_is_reported_and_kept() {
    let world = from_text(&flat()).unwrap();
    let tree = things(&made(&world), "trees")[9];
    let edits =
        [remove("trees", &tree), add("trees", tree.id, "oak", (70.0, 40.0), None), remove("trees", &tree)];
    edits.iter().for_each(|edit| drop(world.apply(edit.clone()).unwrap()));
    let after = made(&world);
    let moved: Vec<_> = things(&after, "trees").iter().filter(|it| it.id == tree.id).collect();
    assert!(
        matches!(moved[..], [it] if (it.x, it.z.into(), it.yaw) == (70.0, ground(&after, (70.0, 40.0)), 33.3))
    );
    assert_eq!(world.stale_edits(None).unwrap(), [2]);
    assert_eq!(world.stale_edits(Some(Rect::new(0.0, 0.0, 9.0, 9.0))).unwrap(), [0_usize; 0]);
    let reseeded = load(&reseeded(&flat(), 2), &world.edits_to_ron()).unwrap();
    assert_eq!((reseeded.stale_edits(None).unwrap(), reseeded.edits()), (vec![0, 2], edits.to_vec()));
}

#[test]
fn faulty_edits_are_refused_with_their_place() {
    let refusal = |edits: &str| {
        load(DEEP, &format!("Edits(version: 1, edits: [\n{edits}])")).err().unwrap().to_string()
    };
    let twice = r#"Add(layer: "trees", id: 1, kind: "oak", at: (0, 0)),"#.repeat(2);
    for (edits, words) in [
        ("Rase(at: (0, 0), radius: 1, by: 1)", &["e.ron:2:1", "`Raise`"][..]),
        ("Raise(at: (0, 0), radius: -1, by: 1)", &["e.ron:2:27", "edit 1", "`radius`"]),
        (r#"Paint(at: (0, 0), radius: 1, biome: "Fell")"#, &["`fell`"]),
        (r#"Remove(layer: "tres", id: 1, at: (0, 0))"#, &["`trees`"]),
        (r#"Remove(layer: "trees", id: 6.7e18, at: (0, 0))"#, &["all its digits"]),
        (r#"Add(layer: "trees", id: 1, kind: "oak", variant: "tal", at: (0, 0))"#, &["`tall`"]),
        (r#"Add(layer: "growths", id: 1, kind: "crystal", at: (0, 0))"#, &["needs a `z`"]),
        (r#"Add(layer: "trees", id: 6722541295599152375, kind: "oak", at: (0, 0))"#, &["generated instance"]),
        (&twice, &["edit 2", "an earlier edit"]),
    ] {
        assert_mentions(&refusal(edits), words);
    }
    assert_mentions(
        &load(DEEP, "Edits(version: 2, strokes: [])").err().unwrap().to_string(),
        &["not version `2`"],
    );
    let world = from_text(DEEP).unwrap();
    let error = world.apply(Edit::Dig { at: (f64::NAN, 0.0), z: 0.0, radius: 1.0 }).unwrap_err();
    assert_mentions(&error.to_string(), &["`at`"]);
    assert_eq!(world.edits(), []);
}
