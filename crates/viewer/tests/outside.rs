//! A stage and a layer type from outside Ecotone. They have a program of their own, because the other tests
//! expect only the built-in stages.

use std::sync::Arc;

use ecotone::{Diff, Embedded, Loader, Probe, Rect, Request, World};
use ecotone_core::bytes::{Reader, Writer};
use ecotone_core::host::AnyLayer;
use ecotone_core::{Field, Job, Layer, Result, Setup, Stage, Window, register_stage, settings};
use ecotone_pipeline::tuning::{Value, outline};
use ecotone_viewer::model::{MapRequest, SharedWorld, mapper};

#[derive(Clone)]
struct Danger(Field);

impl Layer for Danger {
    const NAME: &'static str = "danger";
    const RASTER: bool = true;

    fn cut(&self, window: Window) -> Self {
        Self(self.0.cut(window))
    }

    fn stitch(parts: &[&Self], window: Window) -> Self {
        Self(Field::stitch(&Vec::from_iter(parts.iter().map(|part| &part.0)), window))
    }

    fn stand_in(&self) -> Option<AnyLayer> {
        Some(AnyLayer::new(self.0.clone()))
    }

    fn encode(&self, writer: &mut Writer) {
        self.0.encode(writer);
    }

    fn decode(reader: &mut Reader<'_>) -> Result<Self> {
        Field::decode(reader).map(Self)
    }
}

/// Grows toward the east.
#[settings]
struct Peril {
    /// Per metre.
    #[setting(default = 1, min = 0, max = 5)]
    rate: f32,
}

impl Stage for Peril {
    type Output = Danger;
    type Section = ();

    fn build(self, _: &mut Setup<'_>) -> Result<Job<Danger>> {
        Ok(Job::area(move |context| Ok(Danger(Field::from_fn(context.grid(), |x, _| self.rate * x as f32)))))
    }
}

register_stage!(Peril);

const TEXT: &str = r#"Pipeline(version: 1, seed: 1, world: (size: Metres(64, 64)), stages: {"peril": Peril}, outputs: {"out": "peril"})"#;

fn load(text: &str) -> World {
    Loader::new().files(&Embedded(&[("p.ron", text.as_bytes())])).load("p.ron").unwrap()
}

#[test]
fn it_has_controls_a_map_a_probe_and_a_diff() {
    let groups = outline(
        &Embedded(&[("p.ron", TEXT.as_bytes())]),
        "p.ron".as_ref(),
        ecotone::Registry::default().kinds(),
    )
    .unwrap();
    let rate = &groups[1].controls[0];
    assert_eq!(
        (rate.doc.as_str(), rate.max, &rate.value),
        ("Per metre.", Some(5.0), &Some(Value::Number(1.0)))
    );
    let steeper = load(&rate.address.rewrite(TEXT, &Value::Number(3.0)).unwrap());

    assert_eq!(Probe::at(&steeper, [10.5, 3.0], None, &[]).unwrap().to_string(), "out: 31.5\n");
    let diff = Diff::between(&load(TEXT), &steeper, &Request::default()).unwrap();
    assert_eq!(diff.outputs["out"].samples.unwrap().largest, 126.0);

    let (maps, mut request) = (
        mapper(Arc::new(|| ())),
        MapRequest::new(SharedWorld::new(steeper), Rect::new(0.0, 0.0, 64.0, 64.0), 1.0),
    );
    request.subject = Some("peril.".to_owned());
    maps.submit(Some(request));
    while maps.status().is_some() {
        std::thread::yield_now();
    }
    let map = maps.take().pop().unwrap().unwrap().map;
    assert_eq!(map.key.span, Some([0.0, 189.0]));
    assert!(map.picture.pixels()[0][1] + 100 < map.picture.pixels()[63][1]);
}
