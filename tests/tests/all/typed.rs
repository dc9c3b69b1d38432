//! Pipelines as people type and save them.

use std::path::Path;

use ecotone::{Colour, Embedded, Loader, Source};
use ecotone_pipeline::tuning::Value;
use ecotone_testkit::from_text;

use crate::command::Scratch;
use crate::tuning::find;
use crate::{assert_mentions, assert_refused, outline, pipeline};

fn text(item: &str) -> String {
    let stages = format!(
        "\"hills\": Noise(wavelength: 50), // Höhe\n\"out\": Scatter(ground: \"hills\", items: [(kind: \"pole\", {item})])"
    );
    pipeline("size: Metres(64, 64)", "", &stages)
}

#[test]
fn utf_16_is_the_same_world_and_stays_utf_16_when_a_value_is_saved() {
    let plain = text("spacing: 3");
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let encoded =
            |text: &str| -> Vec<u8> { format!("\u{feff}{text}").encode_utf16().flat_map(order).collect() };
        let bytes = encoded(&plain);
        let files = Embedded(&[("p.ron", &bytes)]);
        let world = Loader::new().files(&files).load("p.ron").unwrap();
        assert_eq!(world.fingerprint(), from_text(&plain).unwrap().fingerprint());
        let control = find(&outline(&files, Path::new("p.ron")).unwrap(), "hills/wavelength");
        let saved = control.address.rewrite_bytes(&bytes, &Value::Number(75.0)).unwrap();
        assert!(saved == encoded(&plain.replace("wavelength: 50", "wavelength: 75")));
    }
    let latin: Vec<u8> = plain.chars().map(|c| c as u8).collect();
    let refusal = Loader::new().files(&Embedded(&[("p.ron", &latin)])).load("p.ron").err().unwrap();
    assert_mentions(&refusal.to_string(), &["UTF-8", "line 3"]);
}

#[test]
fn a_colour_may_have_three_digits() {
    let world = from_text(&text("spacing: 3, colour: \"#F80\"")).unwrap();
    assert_eq!(world.legend_of("out").unwrap()[0].colour, Colour([0xff, 0x88, 0]));
}

#[test]
fn a_slip_is_answered_with_its_cure() {
    assert_refused(&format!("# hills\n{}", text("spacing: 3")), &["`//`"]);
    assert_refused(&text("spacing: 3 # metres\n"), &["`//`"]);
    assert_refused(&text("spacing: 3, colour: #ff8800"), &["quotes"]);
    assert_refused(&text("spacing: 3, collision: 0,2"), &["`0.2`"]);
    assert_refused(&text("spacing: (2,5, 4)"), &["`2.5`"]);
    assert_refused(&text("spacing: 3, variants: {\"a\": 0,25}"), &["`0.25`"]);
    assert!(!from_text(&text("spacing: (2,5) collision: 1")).err().unwrap().to_string().contains("2.5"));
}

#[test]
fn an_item_with_no_width_shows_on_a_map_of_kilometres() {
    let scratch = Scratch::new();
    for (name, outputs) in [("bare", r#""more": "hills""#), ("full", r#""out": "out""#)] {
        let text = text("spacing: 30, colour: \"#f0f\"").replace("64, 64", "6000, 300");
        scratch.write("q.ron", &text.replace(r#""out": "out""#, &format!(r#""height": "hills", {outputs}"#)));
        scratch.run(&format!("preview q.ron --out {name}.png"), 0);
    }
    let magenta = |name: &str| {
        let mut reader = png::Decoder::new(std::io::Cursor::new(scratch.read(name))).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut pixels).unwrap();
        pixels.chunks(3).filter(|it| it[0].min(it[2]) / 2 > it[1]).count()
    };
    assert!(magenta("full.png") > magenta("bare.png") + 200);
}

#[test]
fn a_contact_sheet_tells_what_each_seed_reports() {
    let scratch = Scratch::new();
    let stages = r#""height": Noise(wavelength: 50), "out": Places(ground: "height", kinds: [(kind: "town", count: 90, radius: 20, spacing: 200)])"#;
    scratch.write("q.ron", &pipeline("size: Metres(256, 256)", "", stages));
    assert_mentions(&scratch.run("preview q.ron --seeds a,b", 0).1, &["seed `a`", "seed `b`", "town"]);
}
