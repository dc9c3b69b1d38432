//! Seeded fuzzing of what is read from files. `ECOTONE_CASES=0..100000` runs it for longer.

use std::fs;

use ecotone::{Embedded, Folder, Loader, Probe, Request, Seed, Source};
use ecotone_core::Key;

use crate::command::Scratch;
use crate::compatibility::stored;
use crate::random::{cases, pick};

const WORDS: &str = r#"( ) [ ] { } , : " \ - 0 -1 1e12 1e-12 1e999 NaN 4294967296 18446744073709551615 None Some( null true é // /* r#" ' ."#;

/// The bytes with a few cuts, copies, flipped bits and awkward words.
fn damaged(bytes: &[u8], key: Key) -> Vec<u8> {
    let (mut bytes, words) = (bytes.to_vec(), Vec::from_iter(WORDS.split(' ')));
    for key in (0..=key.bits() % 3).map(|turn| key.with(turn)) {
        let below = |purpose: u64, end: usize| (key.with(purpose).bits() % end.max(1) as u64) as usize;
        // A layer's counts and sizes come first.
        let at = below(0, *pick(key.with(1), &[bytes.len(), bytes.len(), bytes.len().min(600)]));
        let (end, word) = ((at + below(2, 24)).min(bytes.len()), pick(key.with(3), &words).bytes());
        let is_number = |byte: &&u8| byte.is_ascii_digit() || b".-".contains(byte);
        let number = at + bytes[at..].iter().take_while(|it| !is_number(it)).count();
        match below(4, 8) {
            0 => drop(bytes.drain(at..end)),
            1 => drop(bytes.splice(at..at, word)),
            2 => drop(bytes.splice(below(5, bytes.len())..below(5, bytes.len()), bytes[at..end].to_vec())),
            3 | 4 => bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= 1 << below(5, 8)),
            _ => drop(
                bytes.splice(number..number + bytes[number..].iter().take_while(is_number).count(), word),
            ),
        }
    }
    bytes
}

#[test]
fn a_damaged_pipeline_biome_or_list_of_edits_loads_or_is_refused() {
    let names = ["world.ron", "base.ron", "down.ron", "edits.ron"];
    let whole = names.map(|name| fs::read(stored(name)).unwrap());
    let mut refused = 0;
    for case in cases(0..400) {
        println!("case {case}");
        let (key, mut texts) = (Seed::new("damage").key("text").with(case), whole.clone());
        let at = *pick(key.with(9), &[0, 0, 1, 1, 1, 2, 3]);
        texts[at] = damaged(&texts[at], key);
        let files: Vec<_> = names.into_iter().zip(texts.iter().map(Vec::as_slice)).collect();
        if let Err(error) = Loader::new().files(&Embedded(&files)).edits("edits.ron").load("world.ron") {
            assert!(!error.to_string().contains("panicked"), "case {case}: {error}");
            refused += 1;
        }
    }
    assert!(refused > 0);
}

#[test]
fn a_damaged_manifest_opens_or_is_refused() {
    let scratch = Scratch::new();
    fs::create_dir_all(scratch.path("world/chunks")).unwrap();
    for file in fs::read_dir(stored("world/chunks")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), scratch.path("world/chunks").join(file.file_name())).unwrap();
    }
    let (whole, mut opened) = (fs::read(stored("world/manifest.json")).unwrap(), 0);
    for case in cases(0..300) {
        println!("case {case}");
        let key = Seed::new("damage").key("manifest").with(case);
        fs::write(scratch.path("world/manifest.json"), damaged(&whole, key)).unwrap();
        let Ok(folder) = Folder::open(scratch.path("world")) else { continue };
        let middle = folder.extent().middle();
        opened += usize::from(
            folder.generate(&Request::default()).is_ok() & Probe::at(&folder, middle, None, &[]).is_ok(),
        );
    }
    assert!(opened > 0);
}

/// A checksum stops damage by accident, so this goes behind it. The cases after the usual ones once panicked.
#[test]
fn a_damaged_layer_is_refused_or_can_be_used() {
    let layers = Folder::open(stored("world")).unwrap().generate(&Request::default()).unwrap();
    let all: Vec<_> = layers.iter().map(|(_, layer)| (layer.layer_type(), layer.encode())).collect();
    let (window, mut read) = (layers.window(), 0);
    for case in cases(0..1500).chain([3377, 13_679, 1_204_509]) {
        println!("case {case}");
        let key = Seed::new("damage").key("layer").with(case);
        let (layer_type, bytes) = pick(key.with(9), &all);
        if let Ok(layer) =
            layer_type.decode(&damaged(bytes, key)).and_then(|it| it.verify(window.grid).map(|()| it))
        {
            read += usize::from(!layer.cut(window).encode().is_empty());
        }
    }
    assert!(read > 0);
}
