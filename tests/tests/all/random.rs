//! Seeded property tests over every parameter of every stage.
//!
//! `ECOTONE_CASES=100..2000` runs other cases, and more of them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use ecotone::{Embedded, Loader, Rect, Request, Seed, Source, World};
use ecotone_core::Key;
use ecotone_pipeline::tuning::{Control, Value};
use ecotone_testkit::conformance;

use crate::conformance::{EVERYTHING, bumps, map};
use crate::island::ISLE;
use crate::outline;
use crate::underground::DEEP;

/// Between them they have every stage. Each comes with an area that is quick to make.
const PIPELINES: [(&str, Rect); 4] = [
    (EVERYTHING, Rect::new(-20.0, -15.0, 25.0, 22.0)),
    (include_str!("layouts.ron"), Rect::new(-20.0, -15.0, 25.0, 22.0)),
    (DEEP, Rect::new(80.0, 50.0, 100.0, 68.0)),
    (ISLE, Rect::new(600.0, 610.0, 660.0, 660.0)),
];

pub(crate) fn cases(usual: Range<u64>) -> Range<u64> {
    let Ok(asked) = std::env::var("ECOTONE_CASES") else { return usual };
    let (first, end) = asked.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

pub(crate) fn pick<T>(key: Key, items: &[T]) -> &T {
    &items[(key.bits() % items.len() as u64) as usize]
}

fn with_files<T>(text: &str, work: impl FnOnce(&Embedded<'_>) -> T) -> T {
    work(&Embedded(&[("p.ron", text.as_bytes()), ("bumps.r16", &bumps()), ("map.png", &map())]))
}

fn load(text: &str, seed: u64) -> ecotone::Result<World> {
    with_files(text, |files| Loader::new().files(files).seed(seed).load("p.ron"))
}

/// Each control with a value, under its stage's name and its own path.
fn controls(text: &str) -> Vec<(String, Control)> {
    fn add(path: &str, controls: Vec<Control>, all: &mut Vec<(String, Control)>) {
        for mut control in controls {
            let path = format!("{path}.{}", control.label);
            add(&path, std::mem::take(&mut control.children), all);
            all.extend(control.value.is_some().then_some((path, control)));
        }
    }
    let mut all = Vec::new();
    for group in with_files(text, |files| outline(files, "p.ron".as_ref())).unwrap() {
        add(group.stage.as_deref().unwrap_or("world"), group.controls, &mut all);
    }
    all
}

/// What a control can be given, where `number` makes another number of one.
fn changed(control: &Control, key: Key, number: impl Fn(f64) -> f64) -> Option<Value> {
    let own = control.value.iter().filter(|it| !matches!(it, Value::None | Value::Text(_)));
    let values: Vec<&Value> = own.chain(control.offers.iter().filter(|it| **it != Value::None)).collect();
    Some(match *pick(key, Some(&values).filter(|it| !it.is_empty())?) {
        Value::Bool(value) => Value::Bool(!value),
        Value::Count(value) => Value::Count(number(f64::from(*value)) as u32),
        Value::Number(value) => Value::Number(number(*value)),
        Value::Range([least, most]) => {
            let [a, b] = *pick(key.with(0), &[[number(*least), number(*most)], [number(*least), *most]]);
            Value::Range([a.min(b), a.max(b)])
        }
        other => other.clone(),
    })
}

#[test]
fn random_valid_pipelines_keep_the_promise() {
    for case in cases(0..4) {
        println!("case {case}");
        let (key, (start, area)) = (Seed::new("valid").key("case").with(case), PIPELINES[case as usize % 4]);
        let (all, mut text, mut changes) = (controls(start), start.to_owned(), 0);
        for key in (0..60).map(|turn| key.with(turn)) {
            let (path, control) = pick(key, &all);
            let value = changed(control, key.with(1), |own| own * (0.6 + f64::from(key.with(2).unit())));
            let next = value.and_then(|value| control.address.rewrite(&text, &value).ok());
            if let Some(next) = next.filter(|next| !path.starts_with("world") && load(next, case).is_ok()) {
                (text, changes) = (next, changes + 1);
            }
        }
        assert!(changes > 15, "case {case} has only {changes} changes");
        conformance(|| load(&text, case), area)
            .unwrap_or_else(|fault| panic!("case {case}: {fault}\n{text}"));
    }
}

/// Fails unless the work ends without a panic.
fn assert_ends(name: &str, work: impl FnOnce() -> ecotone::Result<()> + Send + 'static) {
    let (sender, receiver) = channel();
    std::thread::spawn(move || sender.send(work()));
    match receiver.recv_timeout(Duration::from_secs(600)) {
        Ok(Err(error)) => assert!(!error.to_string().contains("panicked"), "{name}: {error}"),
        Ok(Ok(())) => {}
        Err(RecvTimeoutError::Timeout) => panic!("{name} hangs"),
        Err(RecvTimeoutError::Disconnected) => panic!("{name} panicked"),
    }
}

/// Loads a pipeline and makes what one stage makes, or with no such stage, its outputs.
fn make(text: &str, stage: &str, seed: u64, area: Rect) -> ecotone::Result<()> {
    let world = load(text, seed)?;
    let step = world.about().step.min(1.0);
    let area = Rect { x1: area.x0 + step * area.width(), y1: area.y0 + step * area.height(), ..area };
    let outputs = world.stages().filter(|it| it.name == stage).flat_map(|it| it.outputs);
    world.generate(&Request::area(area).only(outputs)).map(drop)
}

#[test]
fn any_value_gives_a_world_or_an_error() {
    // One of each parameter, by the kind of its stage and its doc comment.
    let mut all = BTreeMap::new();
    for (text, area) in PIPELINES {
        let kinds: BTreeMap<_, _> =
            load(text, 0).unwrap().stages().map(|it| (it.name, it.kind.name())).collect();
        for (path, control) in
            controls(text).into_iter().filter(|(_, it)| changed(it, Key::default(), f64::abs).is_some())
        {
            let stage = path.split('.').next().unwrap().to_owned();
            all.entry((kinds.get(&stage).copied(), control.doc.clone(), control.label.clone()))
                .or_insert((text, area, stage, path, control));
        }
    }
    let mut all: Vec<_> = all.into_values().collect();
    all.sort_by_key(|(.., path, _)| Seed::new("order").key(path));
    for case in cases(0..60) {
        let (key, round) = (Seed::new("any").key("case").with(case), case as usize / all.len());
        let (text, area, stage, path, control) = all[case as usize % all.len()].clone();
        // Every parameter meets its least and its most before any meets a number between.
        let [least, most] = [control.min.unwrap_or(-1e12), control.max.unwrap_or(1e12)];
        let between =
            f64::from(1 << (key.bits() % 30)) / 2048.0 * if key.with(0).unit() < 0.1 { -1.0 } else { 1.0 };
        let number = if round < 2 {
            [least, most][(round + case as usize % all.len()) % 2]
        } else {
            between.clamp(least, most)
        };
        let value = changed(&control, key.with(1), |_| number).unwrap();
        let name = format!("case {case}: {path} = {value:?}");
        println!("{name}");
        let text = control.address.rewrite(text, &value).unwrap();
        assert_ends(&name, move || make(&text, &stage, case, area));
    }
}
