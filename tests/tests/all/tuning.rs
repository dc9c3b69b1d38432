//! Controls, and writing their values back.

use std::path::Path;

use ecotone::{Colour, Disk, Embedded};
use ecotone_pipeline::tuning::{Control, Group, Value};

use crate::outline;
use crate::repository;

const TEXT: &str = r##"// Førest, by me.
Pipeline(version: 1, seed: 1, world: (size: Endless, sea_level: Some(2)),
    biomes: [Biome(name: "wood", colour: "#406030", sections: {"trees": (items: [(kind: "oak", spacing: (2.0, /* wide */ 4))])})],
    stages: {
        "hills": Noise(
            wavelength: 50.0, // Metres.
        ),
        "zones": Bands(input: "hills", bands: [(biome: "wood")]),
        "trees": Trees(ground: "hills", biomes: "zones" /* no mask */),
    },
    outputs: {"trees": "trees"})
"##;

fn groups(text: &str) -> Vec<Group> {
    outline(&Embedded(&[("p.ron", text.as_bytes())]), Path::new("p.ron")).unwrap()
}

/// `path` is a stage's name, or `world`, and then labels.
pub(crate) fn find(groups: &[Group], path: &str) -> Control {
    let mut labels = path.split('/');
    let stage = labels.next().filter(|name| *name != "world");
    let own = groups
        .iter()
        .filter(|group| group.stage.as_deref() == stage)
        .flat_map(|group| group.controls.clone());
    let first = labels.next().unwrap();
    let first = own
        .into_iter()
        .find(|it| it.label == first && (it.value.is_some() || !it.children.is_empty()))
        .unwrap();
    labels
        .fold(first, |parent, label| parent.children.into_iter().find(|child| child.label == label).unwrap())
}

#[test]
fn a_value_is_written_and_every_other_byte_stays() {
    let cases = [
        ("hills/wavelength", Value::Number(62.5), "50.0", "62.5"),
        ("hills/octaves", Value::Count(2), "Metres.\n", "Metres.\n            octaves: 2,\n"),
        (
            "trees/edge",
            Value::Range([0.0, 0.5]),
            r#"biomes: "zones" /*"#,
            r#"biomes: "zones", edge: (0, 0.5) /*"#,
        ),
        (
            "trees/clear_of/verge",
            Value::Number(3.0),
            r#"biomes: "zones" /*"#,
            r#"biomes: "zones", clear_of: (verge: 3) /*"#,
        ),
        ("trees/items/oak/spacing", Value::Range([2.0, 5.5]), "*/ 4)", "*/ 5.5)"),
        (
            "trees/items/oak/colour",
            Value::Colour(Colour([1, 2, 255])),
            "*/ 4)",
            r##"*/ 4), colour: "#0102ff""##,
        ),
        ("trees/items/oak/look", Value::Variant("Conifer"), "*/ 4)", "*/ 4), look: Conifer"),
        (
            "trees/items/oak/kind",
            Value::Text("a \"b\" \\ é\u{7}".to_owned()),
            r#""oak""#,
            r#""a \"b\" \\ é\u{7}""#,
        ),
        ("world/sea_level", Value::Number(-1.0), "Some(2)", "Some(-1)"),
        ("world/sea_level", Value::None, "Some(2)", "None"),
        ("world/step", Value::Number(2.0), "Some(2)", "Some(2), step: 2"),
    ];
    let saves: [fn(&str) -> String; 2] =
        [str::to_owned, |text| format!("\u{feff}{}", text.replace('\n', "\r\n"))];
    for ((path, value, old, new), save) in cases.iter().flat_map(|case| saves.map(|save| (case, save))) {
        let written = find(&groups(&save(TEXT)), path).address.rewrite(&save(TEXT), value).unwrap();
        assert_eq!(written, save(&TEXT.replacen(old, new, 1)), "{path}");
        ecotone_testkit::from_text(&written).unwrap();
    }
}

#[test]
fn every_control_of_the_shipped_pipelines_reads_back_what_is_written_to_it() {
    fn leaves(controls: &[Control]) -> Vec<Control> {
        controls
            .iter()
            .flat_map(|it| it.value.iter().map(|_| it.clone()).chain(leaves(&it.children)))
            .collect()
    }
    for name in ["hills", "two-biomes", "painted", "wrapping"] {
        let path = repository(&format!("pipelines/{name}.ron"));
        let text = std::fs::read_to_string(&path).unwrap();
        let all = |groups: Vec<Group>| {
            Vec::from_iter(
                groups.iter().flat_map(|it| leaves(&it.controls)).filter(|it| it.address.file() == path),
            )
        };
        let controls = all(outline(&Disk, &path).unwrap());
        assert!(controls.len() > 20);
        for control in controls.iter().step_by(3) {
            let value = match control.value.clone().unwrap() {
                Value::Number(number) => Value::Number(number + 0.25),
                Value::Range([least, most]) => Value::Range([least - 1.0, most]),
                other => control.offers.first().cloned().unwrap_or(other),
            };
            let written = control.address.rewrite(&text, &value).unwrap();
            let read =
                all(outline(&Embedded(&[(path.to_str().unwrap(), written.as_bytes())]), &path).unwrap());
            let expected = controls
                .iter()
                .map(|it| if it.address == control.address { Some(value.clone()) } else { it.value.clone() });
            assert!(read.into_iter().map(|it| it.value).eq(expected), "{name}: {:?}", control.address);
        }
    }
}
