//! Drawing in the viewer, and adding and removing parts of a pipeline there.

use std::fs;

use ecotone::{Field, Geometry, Rect, Registry, Request, Source};
use ecotone_core::shape::Shape;
use ecotone_pipeline::tuning::{Value, named_starter};
use ecotone_viewer::model::Project;

use crate::tuning::find;
use crate::viewer::{PIPELINE, await_that, opened, set, world};

fn add(project: &mut Project, name: &str, kind: &str, after: Option<&str>) {
    let kind = *Registry::default().kinds().iter().find(|it| it.name() == kind).unwrap();
    project.add_stage(name, kind, after).unwrap();
    await_that(project, |_| true);
}

fn mask_at(project: &mut Project, x: f64, y: f64) -> f32 {
    await_that(project, |_| true);
    assert!(project.load_error().is_none(), "{:?}", project.load_error());
    let layers =
        world(project).generate(&Request::area(Rect::new(x, y, x + 1.0, y + 1.0)).only(["mask"])).unwrap();
    layers.get::<Field>("mask").unwrap().sample(x, y)
}

#[test]
fn shapes_are_drawn_moved_deleted_undone_and_saved() {
    let (scratch, mut project, _) = opened();
    project.start_drawing().unwrap();
    await_that(&mut project, |it| it.drawings().len() == 1);
    add(&mut project, "mask", "Mask", None);
    set(&mut project, "mask/shapes", Value::Ron(r#"(kind: "wood")"#.to_owned()));
    assert_eq!(Vec::from_iter(project.shape_kinds()), ["wood"]);

    let wood = project.draw(0, "wood", Geometry::Polygon, &[[0.0, 0.0], [50.0, 0.0], [0.0, 50.0]]);
    assert_eq!([mask_at(&mut project, 10.0, 10.0), mask_at(&mut project, 40.0, 40.0)], [1.0, 0.0]);
    project.reshape(0, wood, &[vec![[0.0, 0.0], [50.0, 0.0], [50.0, 50.0], [0.0, 50.0]]]);
    project.label(0, wood, "value", " 0.5");
    assert_eq!(mask_at(&mut project, 40.0, 40.0), 0.5);
    project.erase(0, wood);
    assert_eq!(mask_at(&mut project, 10.0, 10.0), 0.0);
    project.undo();
    assert_eq!(mask_at(&mut project, 10.0, 10.0), 0.5);

    assert!(!fs::read_to_string(scratch.path("p.geojson")).unwrap().contains("wood"));
    project.save().unwrap();
    await_that(&mut project, |it| it.unsaved() == 0);
    assert_eq!(
        ecotone::World::load(scratch.path("p.ron")).unwrap().fingerprint(),
        world(&project).fingerprint()
    );
    project.undo();
    assert_eq!((mask_at(&mut project, 10.0, 10.0), project.unsaved()), (1.0, 1));
    project.redo();
    assert_eq!((mask_at(&mut project, 10.0, 10.0), project.unsaved()), (0.5, 0));

    // What another program adds meanwhile is kept too, with all that it wrote.
    project.draw(0, "wood", Geometry::Point, &[[100.0, 100.0]]);
    let theirs = r#""features": [{"type": "Feature", "id": 7, "properties": {"kind": "wood", "tags": [1]}, "geometry": {"type": "Point", "coordinates": [200, 200, 9]}},"#;
    scratch.write(
        "p.geojson",
        &fs::read_to_string(scratch.path("p.geojson")).unwrap().replace(r#""features": ["#, theirs),
    );
    await_that(&mut project, |it| !it.overtaken().is_empty() && it.drawings()[0].shapes.len() == 2);
    project.settle(true);
    assert_eq!([10.0, 100.0, 200.0].map(|at| mask_at(&mut project, at, at)), [0.5, 0.5, 1.0]);
    project.reshape(0, 0, &[vec![[300.0, 300.0]]]);
    project.save().unwrap();
    crate::assert_mentions(
        &fs::read_to_string(scratch.path("p.geojson")).unwrap(),
        &["[300.0,300.0,9]", r#""id":7"#, r#""tags":[1]"#],
    );
}

#[test]
fn stages_and_items_are_added_and_removed_and_the_rest_of_the_file_stays() {
    let (_scratch, mut project, [path, _]) = opened();
    add(&mut project, "soft", "Blur", Some("hills"));
    assert_eq!(project.inputs_for(Some("trees"), "field"), ["hills", "soft"]);
    assert!(project.inputs_for(Some("hills"), "field").is_empty(), "those would make a cycle");
    set(&mut project, "trees/ground", Value::Text("soft".to_owned()));
    for kind in ["ash", "elm", "yew"] {
        let items = project
            .groups()
            .iter()
            .filter(|it| it.stage.as_deref() == Some("trees"))
            .flat_map(|it| it.controls.clone())
            .find(|it| it.label == "items")
            .unwrap();
        project.set(&items, Value::Append(format!("(kind: {kind:?}, spacing: 9)")));
        await_that(&mut project, |_| true);
    }
    set(&mut project, "trees/items/ash/chance", Value::Number(0.25));
    // The second click comes before the controls have followed the first, and must not take the next item too.
    let ash = find(&project.groups(), "trees/items/ash").entry.unwrap();
    (0..2).for_each(|_| project.apply([(ash.clone(), Value::Remove)]));
    await_that(&mut project, |_| true);
    set(&mut project, "trees/items/elm/chance", Value::Number(0.5));
    project.remove_stage("soft");
    await_that(&mut project, |it| it.stages().len() == 3);
    project.undo();
    await_that(&mut project, |it| it.stages().len() == 4);
    project.redo();
    project.save().unwrap();

    let items = r#""zones", items: [(kind: "elm", spacing: 9, chance: 0.5), (kind: "yew", spacing: 9)])}"#;
    assert_eq!(fs::read_to_string(path).unwrap(), PIPELINE.replace(r#""zones")}"#, items));
}

#[test]
fn a_part_on_lines_of_its_own_comes_and_goes_with_them() {
    let text = "Pipeline(version: 1, seed: 1, world: (size: Endless), outputs: {\"a\": \"a\"}, stages: {\r\n    // First.\r\n    \"a\": Noise(wavelength: 9), // Kept.\r\n    \"b\": Noise(\r\n        wavelength: 9,\r\n    ),\r\n})";
    let groups = crate::outline(&ecotone::Embedded(&[("p.ron", text.as_bytes())]), "p.ron".as_ref()).unwrap();
    let removed = groups[2].entry.as_ref().unwrap().rewrite(text, &Value::Remove).unwrap();
    assert!(removed.ends_with("// Kept.\r\n})"), "{removed}");
    let stages = ecotone_pipeline::tuning::Address::stages("p.ron");
    assert_eq!(
        stages
            .rewrite(&removed, &Value::Append("\"b\": Noise(\r\n        wavelength: 9,\r\n    )".to_owned()))
            .unwrap(),
        text
    );
}

#[test]
fn the_least_that_is_written_for_each_kind_of_stage_has_its_shape() {
    for kind in Registry::default().kinds() {
        let Shape::Record(record) = kind.settings() else { continue };
        let stage = named_starter(&record, &|_| Some("input".to_owned()));
        let error =
            ecotone_testkit::from_text(&crate::pipeline("size: Endless", "", &format!("\"out\": {stage}")))
                .err();
        let error = error.map(|error| error.to_string()).unwrap_or_default();
        assert!(!error.contains(", found") && !error.contains("missing"), "{stage}: {error}");
    }
}

#[test]
fn sliders_have_useful_ends_and_pairs_name_their_parts() {
    let text = crate::pipeline(
        "size: Metres(64, 32)",
        "",
        r#""a": Curve(input: "out", points: [(0, 1), (2, 3)]), "out": Erosion(ground: "a", depth: 130)"#,
    );
    let groups = crate::outline(&ecotone::Embedded(&[("p.ron", text.as_bytes())]), "p.ron".as_ref()).unwrap();
    let ends = |path: &str, saved: f64| find(&groups, path).useful_range(saved).unwrap();
    assert_eq!(
        [
            ends("out/strength", 1.0),
            ends("out/depth", 130.0),
            ends("out/creep", 0.25),
            ends("out/steepest", 42.0)
        ],
        [[0.0, 3.0], [0.0, 500.0], [0.0, 1.0], [1.0, 89.0]]
    );
    assert_eq!(
        ["a/points/2/output", "world/size/north"].map(|path| find(&groups, path).value.unwrap()),
        [3.0, 32.0].map(Value::Number)
    );
}
