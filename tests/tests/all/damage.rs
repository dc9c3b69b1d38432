//! Seeded fuzzing of what is read from files. `ECOTONE_CASES=0..100000` runs it for longer.

use std::fs;

use ecotone::Seed;
use ecotone_core::Key;
use ecotone_fuzz::TARGETS;

use crate::random::{cases, pick};
use crate::repository;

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
fn each_parser_refuses_a_damaged_file_or_gives_something_that_can_be_used() {
    for target in TARGETS {
        let samples = (target.samples)();
        assert!(samples.iter().all(|sample| (target.run)(sample)), "{}", target.name);
        let mut refused = 0;
        for case in cases(0..400) {
            println!("{} case {case}", target.name);
            let key = Seed::new("damage").key(target.name).with(case);
            refused += usize::from(!(target.run)(&damaged(pick::<Vec<u8>>(key.with(9), &samples), key)));
        }
        assert!(refused > 0, "{}", target.name);
    }
}

#[test]
fn what_fuzzing_found_stays_mended() {
    let mut count = 0;
    for target in TARGETS {
        for file in fs::read_dir(repository("tests/fuzz/findings").join(target.name)).into_iter().flatten() {
            let path = file.unwrap().path();
            println!("{}", path.display());
            (target.run)(&fs::read(path).unwrap());
            count += 1;
        }
    }
    assert!(count > 0);
}
