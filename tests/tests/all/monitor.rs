//! Progress and cancelling, in the built-in stages and in a bake.

use std::sync::{Arc, Mutex};

use ecotone::{Error, Folder, FolderWriter, Monitor, Request, Source};
use ecotone_testkit::{describe, from_text};

use crate::island::ISLE;
use crate::{pipeline, square};

#[test]
fn each_long_stage_stops_inside_its_run_and_the_world_is_none_the_worse() {
    let request = Request::default().step(8.0).only(["rivers", "roads"]);
    let world = from_text(ISLE).unwrap();
    for stage in ["eroded", "rivers", "places", "roads"] {
        let last = Arc::new(Mutex::new(0.0));
        let seen = Arc::clone(&last);
        let monitor = Monitor::with_listener(move |monitor| {
            if let Some((_, share)) =
                monitor.progress().stages.iter().find(|(name, share)| name == stage && *share > 0.0)
            {
                *seen.lock().unwrap() = *share;
                monitor.cancel();
            }
        });
        assert!(matches!(world.monitored(&monitor).generate(&request), Err(Error::Cancelled)), "{stage}");
        assert!(*last.lock().unwrap() < 0.9, "{stage} ran to its end");
        let unmade = world.unmade(&request.only, world.extent()).unwrap();
        assert_eq!(unmade[0], format!("{stage}."), "what was finished is kept, and nothing else");
    }
    assert_eq!(
        describe(&world.generate(&request).unwrap()),
        describe(&from_text(ISLE).unwrap().generate(&request).unwrap())
    );
}

#[test]
fn a_cancelled_bake_resumes() {
    let folder = tempfile::tempdir().unwrap();
    let world = from_text(&pipeline("size: Endless", "", r#""out": Noise(wavelength: 30)"#)).unwrap();
    let plan = world.plan(&Request::area(square(256.0)).chunk(16.0)).unwrap();
    let monitor = Monitor::with_listener(|monitor| {
        if monitor.progress().chunks_done >= 10 {
            monitor.cancel();
        }
    });
    let stopped =
        FolderWriter::create(folder.path(), &world.monitored(&monitor), &plan).unwrap().bake(None, &|_| ());
    assert!(matches!(stopped, Err(Error::Cancelled)) && Folder::open(folder.path()).is_err());

    let monitor = Monitor::new();
    let watched = world.monitored(&monitor);
    let writer = FolderWriter::create(folder.path(), &watched, &plan).unwrap();
    assert!((1..=1014).contains(&writer.bake(None, &|_| ()).unwrap()));
    writer.finish().unwrap();
    assert_eq!(monitor.progress().to_string(), "1024 of 1024 chunks");
    assert_eq!(Folder::open(folder.path()).unwrap().fingerprint(), world.fingerprint());
}
