//! `generate` into a folder that holds a world already.

use std::collections::BTreeMap;
use std::fs;
use std::time::SystemTime;

use ecotone::Folder;

use crate::assert_mentions;
use crate::command::Scratch;
use crate::underground::DEEP;

const GENERATE: &str = "generate p.ron --area 0,0,64,32";

/// The outputs whose chunks a command writes.
fn rewritten(scratch: &Scratch, line: &str) -> Vec<String> {
    let files = || fs::read_dir(scratch.path("world/chunks")).unwrap().map(|entry| entry.unwrap().path());
    files().for_each(|path| {
        fs::File::options().write(true).open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap()
    });
    scratch.run(line, 0);
    let new = files().filter(|path| path.metadata().unwrap().modified().unwrap() > SystemTime::UNIX_EPOCH);
    let new = new.filter(|path| path.extension().unwrap() == "chunk");
    let mut outputs: Vec<String> = new
        .map(|path| {
            path.file_name()
                .unwrap()
                .to_str()
                .unwrap()
                .rsplit('F')
                .next()
                .unwrap()
                .split('.')
                .next()
                .unwrap()
                .to_owned()
        })
        .collect();
    outputs.sort();
    outputs.dedup();
    outputs
}

fn change(scratch: &Scratch, file: &str, from: &str, to: &str) {
    let text = String::from_utf8(scratch.read(file)).unwrap();
    assert!(text.contains(from));
    scratch.write(file, &text.replace(from, to));
}

#[track_caller]
fn assert_as_if_fresh(scratch: &Scratch, line: &str) {
    fs::remove_dir_all(scratch.path("fresh")).ok();
    scratch.run(&format!("{line} --out fresh"), 0);
    scratch.assert_same("world", "fresh");
}

#[test]
fn another_world_is_refused_until_it_is_replaced() {
    let scratch = Scratch::new();
    scratch.run(GENERATE, 0);
    let before = scratch.tree("world");
    fs::copy(scratch.path("p.ron"), scratch.path("q.ron")).unwrap();
    for (line, reason) in [
        (format!("{GENERATE} --seed 2"), "the seed `1`"),
        (format!("{GENERATE} --set world.step=2"), "a step of 1 m"),
        (format!("{GENERATE} --heights 0,9"), "own heights"),
        (GENERATE.replace("64", "32"), "the area 0,0,64,32"),
        (GENERATE.replace("p.ron", "q.ron"), "the pipeline `p.ron`"),
        (GENERATE.replace("p.ron ", ""), "the pipeline `p.ron`"),
    ] {
        assert_mentions(&scratch.run(&line, 1).1, &[reason, "--replace"]);
        assert!(scratch.tree("world") == before);
    }
    let smaller = "generate q.ron --area 0,0,9,9 --only height";
    assert_mentions(&scratch.run(&format!("{smaller} --replace"), 0).1, &["Replaced"]);
    assert_as_if_fresh(&scratch, smaller);
}

#[test]
fn a_change_rewrites_only_the_outputs_that_it_reaches() {
    let scratch = Scratch::new();
    scratch.run(GENERATE, 0);
    change(&scratch, "p.ron", "wobble: 9", "wobble: 8");
    assert_eq!(rewritten(&scratch, GENERATE), ["things"]);
    change(&scratch, "p.ron", "#80", "#10");
    assert!(rewritten(&scratch, GENERATE).is_empty());
    assert_as_if_fresh(&scratch, GENERATE);

    // Naming one output neither drops the others nor leaves them stale.
    change(&scratch, "p.ron", "wavelength: 50", "wavelength: 51");
    assert_eq!(rewritten(&scratch, &format!("{GENERATE} --only height")), ["height", "things"]);
    assert_as_if_fresh(&scratch, GENERATE);

    let edits = "Edits(version: 1, edits: [Raise(at: (9, 9), radius: 9, by: 2)])";
    scratch.write("e.ron", edits);
    let edited = format!("{GENERATE} --edits e.ron");
    assert_eq!(rewritten(&scratch, &edited), ["height", "things"]);
    scratch.write("e.ron", Folder::open(scratch.path("world")).unwrap().edits_to_ron().unwrap());
    assert_as_if_fresh(&scratch, &edited);

    change(&scratch, "p.ron", r#""names": "names", "#, "");
    scratch.run(&format!("{GENERATE} --chunk 16"), 0);
    assert_as_if_fresh(&scratch, &format!("{GENERATE} --chunk 16"));
}

#[test]
fn colours_rewrite_no_chunk_of_the_underground_either() {
    let (scratch, line) = (Scratch::new(), "generate d.ron --area 100,20,120,40 --heights -20,0");
    scratch.write("d.ron", DEEP);
    scratch.run(line, 0);
    let digits = BTreeMap::from_iter(DEEP.match_indices("\"#").map(|(at, _)| (&DEEP[at..at + 4], "\"#12")));
    scratch
        .write("d.ron", &digits.into_iter().fold(DEEP.to_owned(), |text, (from, to)| text.replace(from, to)));
    assert_eq!(rewritten(&scratch, line), [""; 0]);
    assert_as_if_fresh(&scratch, line);
}

#[test]
fn a_damaged_manifest_is_never_believed_and_the_same_command_mends_it() {
    let scratch = Scratch::new();
    scratch.run(GENERATE, 0);
    let (before, path) = (scratch.tree("world"), scratch.path("world/manifest.json"));
    let text = fs::read_to_string(&path).unwrap();
    fs::write(&path, text.replace('\n', "\r\n")).unwrap();
    scratch.run("probe world --at 1,1", 0);

    let altered = text.replace("\"sea_level\": null", "\"sea_level\": 55");
    for damaged in [Some(&altered[..]), Some(&text[..200]), Some(""), Some("{}"), Some("\0\0\0\0"), None] {
        damaged.map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text)).unwrap();
        assert_mentions(&scratch.run("probe world --at 1,1", 1).1, &["manifest.json"]);
        for other in [format!("{GENERATE} --seed 2"), GENERATE.replace("64", "32")] {
            assert_mentions(&scratch.run(&other, 1).1, &["--replace"]);
        }
        scratch.write("world/chunks/names.0_0.chunk", "");
        assert_eq!(rewritten(&scratch, GENERATE), ["names"]);
        assert!(scratch.tree("world") == before);
    }
}

#[cfg(unix)]
#[test]
fn cache_entries_have_the_permissions_of_any_other_file() {
    use ecotone::{Archive, CacheFolder};

    let scratch = Scratch::new();
    CacheFolder::new(scratch.path("cache")).write(7, b"bytes").unwrap();
    let entry = fs::read_dir(scratch.path("cache")).unwrap().next().unwrap().unwrap();
    assert_eq!(
        entry.metadata().unwrap().permissions(),
        scratch.path("p.ron").metadata().unwrap().permissions()
    );
}
