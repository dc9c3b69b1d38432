//! One world folder from many programs, and from runs that were cut short.

use std::fs;
use std::process::Stdio;

use crate::assert_mentions;
use crate::command::Scratch;

/// Twelve chunks.
const GENERATE: &str = "generate p.ron --area -40,-21,50,64";

#[test]
fn shards_at_once_equal_one_run() {
    let scratch = Scratch::new();
    scratch.run(&format!("{GENERATE} --out whole"), 0);
    for count in [3, 14] {
        let start = |shard| {
            let line = format!("{GENERATE} --out {count} --shard {shard}/{count}");
            scratch.command(&line).stderr(Stdio::piped()).spawn().unwrap()
        };
        // One shard runs twice, as it may when a batch system retries it.
        for shard in (1..=count).chain([2]).map(start).collect::<Vec<_>>() {
            let output = shard.wait_with_output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
        scratch.assert_same("whole", &count.to_string());
    }
}

#[test]
fn an_incomplete_folder_says_so_and_only_what_it_lacks_is_made() {
    let scratch = Scratch::new();
    scratch.run(&format!("{GENERATE} --out whole"), 0);
    let (_, said) = scratch.run(&format!("{GENERATE} --shard 2/3"), 0);
    assert_mentions(&said, &["made 4 of its 4", "incomplete", "make 8 of its 12"]);
    assert_mentions(&scratch.run("export world --to npy", 1).1, &["incomplete", "8 of its 12"]);
    assert_mentions(&scratch.run(&format!("{GENERATE} --shard 2/3"), 0).1, &["made 0 of its 4"]);

    // What a kill leaves, and what a lost write does.
    let kept = scratch.path("world/chunks/height.-1_-1.chunk");
    let time = kept.metadata().unwrap().modified().unwrap();
    scratch.write("world/chunks/height.0_0.chunk.00ff.ecotone-partial", "half");
    scratch.write("world/chunks/biomes.-1_-1.chunk", "");
    assert_mentions(&scratch.run(GENERATE, 0).1, &["Made 9 of the 12"]);
    assert_eq!(kept.metadata().unwrap().modified().unwrap(), time);
    scratch.assert_same("whole", "world");

    fs::remove_file(scratch.path("world/chunks/height.1_0.east.chunk")).unwrap();
    scratch.run(&format!("{GENERATE} --shard 1/1"), 0);
    scratch.assert_same("whole", "world");
}

#[test]
fn another_world_is_never_mixed_in() {
    let scratch = Scratch::new();
    let text = String::from_utf8(scratch.read("p.ron")).unwrap();
    scratch.write("q.ron", &text.replace("wavelength: 50", "wavelength: 51"));
    scratch.write("e.ron", "Edits(version: 1, edits: [Raise(at: (0, 0), radius: 9, by: 2)])");
    scratch.run(&format!("{GENERATE} --shard 1/2"), 0);
    let before = scratch.tree("world");
    for (line, reason) in [
        (format!("{GENERATE} --seed 2"), "the seed `1`"),
        (GENERATE.replace("p.ron", "q.ron"), "the pipeline `p.ron`"),
        (format!("{GENERATE} --set out.wavelength=9"), "other settings"),
        (format!("{GENERATE} --edits e.ron"), "or edits"),
        (GENERATE.replace("64", "65"), "the area -40,-21,50,64"),
        (format!("{GENERATE} --chunk 16"), "chunks of 32 m"),
        (format!("{GENERATE} --only height"), "the outputs"),
    ] {
        assert_mentions(&scratch.run(&format!("{line} --shard 2/2"), 1).1, &[reason, "never mixed"]);
    }
    assert!(scratch.tree("world") == before);
    for shard in ["0/2", "3/2", "2", "1/0"] {
        scratch.run(&format!("{GENERATE} --shard {shard}"), 2);
    }

    // A chunk that strays in from another pipeline is made again. Comments make no other pipeline.
    scratch.run(&format!("{} --out other", GENERATE.replace("p.ron", "q.ron")), 0);
    let chunk = "chunks/height.-2_-1.chunk";
    fs::copy(scratch.path(&format!("other/{chunk}")), scratch.path(&format!("world/{chunk}"))).unwrap();
    scratch.write("p.ron", &format!("// The same.\r\n{text}"));
    scratch.run(&format!("{GENERATE} --shard 2/2"), 0);
    assert_mentions(
        &scratch.run(&format!("{GENERATE} --out other --replace"), 0).1,
        &["Replaced", "`q.ron`"],
    );
    scratch.assert_same("other", "world");
}

#[test]
fn a_pipeline_with_images_is_the_same_one_wherever_it_lies() {
    let scratch = Scratch::new();
    let text = crate::pipeline("size: Metres(4, 4)", "", r#""out": Heightmap(path: "h.r16", range: (0, 9))"#);
    let fingerprint = |folder: &str, bytes: &str| {
        fs::create_dir_all(scratch.path(folder)).unwrap();
        scratch.write(&format!("{folder}/p.ron"), &text);
        scratch.write(&format!("{folder}/h.r16"), bytes);
        ecotone::World::load(scratch.path(&format!("{folder}/p.ron"))).unwrap().fingerprint()
    };
    assert_eq!(fingerprint("a", "12345678"), fingerprint("b \u{e9}", "12345678"));
    assert_ne!(fingerprint("a", "12345678"), fingerprint("a", "12345679"));
}
