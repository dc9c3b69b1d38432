//! What a fingerprint and a cached result follow from, and whose stage a name means.

use ecotone::{Cache, Edit, Embedded, Field, Loader, Registry, Request, Source, World};
use ecotone_core::{Job, Result, Setup, Stage, settings};
use ecotone_testkit::{describe, from_text};

use crate::command::Scratch;
use crate::island::ISLE;
use crate::{assert_mentions, pipeline, square, values};

fn load(loader: Loader<'_>, text: &str) -> World {
    loader.files(&Embedded(&[("p.ron", text.as_bytes())])).load("p.ron").unwrap()
}

/// A user's own stage, with a built-in's name.
#[settings]
struct Blur {
    /// The value everywhere.
    level: f64,
}

impl Stage for Blur {
    type Output = Field;
    type Section = ();

    fn build(self, _: &mut Setup<'_>) -> Result<Job<Field>> {
        Ok(Job::area(move |context| Ok(Field::from_fn(context.grid(), |_, _| self.level as f32))))
    }
}

#[test]
fn a_users_stage_takes_the_place_of_a_built_in_one_and_ties_the_fingerprint_to_the_build() {
    let text = pipeline("size: Endless", "", r#""out": Blur(level: 7)"#);
    assert!(from_text(&text).is_err());
    let world = load(Loader::new().registry(Registry::default().with::<Blur>()), &text);
    assert_eq!(values(&world.generate(&Request::area(square(1.0))).unwrap(), "out"), [7.0; 4]);
    assert_eq!(world.unversioned_kinds(), ["Blur"]);
    assert!(from_text(ISLE).unwrap().unversioned_kinds().is_empty());
}

#[test]
fn another_colour_keeps_the_fingerprint_and_the_erosion_but_shows() {
    let (cache, recoloured) = (Cache::default(), ISLE.replace("#99aa66", "#102030"));
    let request = Request::default().step(8.0).only(["eroded.biomes", "rivers"]);
    let first = load(Loader::new().cache(cache.clone()), ISLE);
    first.generate(&request).unwrap();

    let second = load(Loader::new().cache(cache), &recoloured);
    assert_eq!(second.fingerprint(), first.fingerprint());
    assert!(second.unmade(&request.only, second.extent()).unwrap().is_empty());
    let bytes = |world: &World| {
        Vec::from_iter(world.generate(&request).unwrap().iter().map(|(_, layer)| layer.encode()))
    };
    assert!(bytes(&second) == bytes(&from_text(&recoloured).unwrap()) && bytes(&second) != bytes(&first));
}

#[test]
fn edits_move_the_fingerprint_and_are_never_hidden_by_kept_outputs() {
    let text = pipeline("size: Endless", "", r#""out": Noise(wavelength: 30)"#)
        .replace(r#"{"out": "out"}"#, r#"{"height": "out"}"#);
    let world = load(Loader::new().cache(Cache::default().with_outputs()), &text);
    let request = Request::area(square(20.0));
    let state = |world: &World| (world.fingerprint(), describe(&world.generate(&request).unwrap()));
    let before = state(&world);
    assert!(world.is_cached(&world.plan(&request).unwrap()));

    let (plain, edit) = (from_text(&text).unwrap(), Edit::Raise { at: (0.0, 0.0), radius: 9.0, by: 3.0 });
    for world in [&world, &plain] {
        world.apply(edit.clone()).unwrap();
    }
    assert!(state(&world) == state(&plain) && state(&world).0 != before.0 && state(&world).1 != before.1);
    world.undo();
    assert_eq!(state(&world), before);
}

#[test]
fn check_prints_the_librarys_fingerprint() {
    let scratch = Scratch::new();
    let fingerprint = World::load(scratch.path("p.ron")).unwrap().fingerprint();
    assert_eq!(scratch.run("check p.ron", 0).0, format!("fingerprint {fingerprint:032x}\n"));
}

/// Bytes after its end make another build of a program, on Linux.
#[cfg(target_os = "linux")]
#[test]
fn a_rebuilt_program_resumes_a_folder_and_keeps_its_cache() {
    use std::process::Command;

    let scratch = Scratch::new();
    scratch.write("isle.ron", ISLE);
    let line = "generate isle.ron --step 8 --chunk 640 --only height";
    scratch.run(&format!("{line} --shard 1/2"), 0);
    let cached = scratch.tree("cache");

    let script = format!(r#"cp "$0" rebuilt && echo more >> rebuilt && ./rebuilt {line}"#);
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_ecotone-tests")]).current_dir(scratch.path(""));
    let said = String::from_utf8(shell.env("ECOTONE_CACHE", "cache").output().unwrap().stderr).unwrap();
    assert_mentions(&said, &["Made 2 of the 4 chunks, and found 2 stored"]);
    assert!(!cached.is_empty() && scratch.tree("cache") == cached);
}
