//! The `freeze` command: from what a world has found to the shapes that would give it again.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path as FilePath;

use anyhow::{Context, Result, bail, ensure};
use ecotone::{Geometry, Instances, Layers, Path, Paths, Property, Role, Vertex};
use ecotone_drawing::Frame;
use ecotone_drawing::geojson::Document;

use crate::console::say;
use crate::flags::RequestFlags;
use crate::input::Input;

const ROLES: [Role; 3] = [Role::Places, Role::Roads, Role::Rivers];
/// The most metres by which a line is changed to leave it fewer points.
const TOLERANCE: f64 = 0.2;
/// A shape is drawn already if one of its kind has its ends within the first of these metres of it, and its other points
/// within the second. A routed road starts at the gate of a place, and its line in the middle.
const SAME_ENDS: f64 = 40.0;
const SAME_POINTS: f64 = 12.0;

struct Shape {
    geometry: Geometry,
    points: Vec<Vec<[f64; 2]>>,
    properties: BTreeMap<String, Property>,
}

impl Shape {
    /// Its points are rounded to the centimetre.
    fn new(geometry: Geometry, mut points: Vec<Vec<[f64; 2]>>, kind: &str) -> Self {
        points.iter_mut().flatten().flatten().for_each(|metres| *metres = hundredths(*metres));
        Self { geometry, points, properties: BTreeMap::new() }.with("kind", Property::Text(kind.to_owned()))
    }

    fn with(mut self, name: &str, value: Property) -> Self {
        self.properties.insert(name.to_owned(), value);
        self
    }

    /// Whether it follows all of a line or a point that is drawn.
    fn follows(&self, drawn: &[[f64; 2]]) -> bool {
        let own = &self.points[0];
        let path = Path::new(
            0,
            0,
            own.iter().chain(own.last()).map(|[x, y]| Vertex::new(*x, *y, 0.0, 0.0)).collect(),
        );
        (own.len() == 1) == (drawn.len() == 1)
            && drawn.iter().enumerate().all(|(at, [x, y])| {
                let is_end = drawn.len() > 1 && (at == 0 || at + 1 == drawn.len());
                distance([*x, *y], path.nearest(*x, *y)) < if is_end { SAME_ENDS } else { SAME_POINTS }
            })
            && (drawn.len() > 2 || distance(drawn[0], own[0]) < SAME_ENDS)
    }
}

pub(crate) fn run(input: &Input, out: &FilePath, names: &[String], flags: &RequestFlags) -> Result<()> {
    let source = input.source();
    let mut request = flags.request();
    if request.only.is_empty() {
        let has_role = |name: &&String| source.claim(name).is_some_and(|claim| ROLES.contains(&claim.role()));
        request.only = source.about().outputs.iter().filter(has_role).cloned().collect();
        ensure!(
            !request.only.is_empty(),
            "the world has no output of places, roads or rivers; name a stage with --only"
        );
    }
    let shapes = shapes_of(&source.generate(&request)?, names)?;
    ensure!(
        !shapes.is_empty(),
        "there is nothing to freeze{}",
        if names.is_empty() { "" } else { " under those names" }
    );

    let mut added = 0;
    let mut add_to = |bytes: &[u8]| -> ecotone_core::Result<Vec<u8>> {
        let mut document = Document::parse(bytes)?;
        let frame = Frame::of(&document, None, source.about().georeference.as_slice(), source.about().world)?;
        added = add(&shapes, &frame, &mut document)?;
        Ok(document.text().into_bytes())
    };
    if out.exists() {
        ecotone_store::rewrite(out, |bytes| add_to(bytes).map_err(|error| ecotone::Error::file(out, error)))?;
    } else {
        let bytes = add_to(&[])?;
        let written = std::fs::File::create_new(out).and_then(|mut file| file.write_all(&bytes));
        written.with_context(|| format!("cannot write {}", out.display()))?;
    }
    let known = if added < shapes.len() {
        format!("; it had the other {} already", shapes.len() - added)
    } else {
        String::new()
    };
    say(format!("Added {added} shapes to {}{known}", out.display()));
    say(
        "A `Drawing` stage reads them; give `Places` and `Roads` `drawn: ()`, and `Rivers` `drawn: (kind: \"river\"), lakes: (kind: \"lake\")`",
    );
    Ok(())
}

/// Adds the shapes that a document does not have yet, and returns their number.
fn add(shapes: &[Shape], frame: &Frame, document: &mut Document) -> ecotone_core::Result<usize> {
    let drawn = document.parts()?.into_iter().map(|part| {
        let kind =
            document.properties(part.feature).into_iter().find(|(name, _)| name.eq_ignore_ascii_case("kind"));
        (
            kind.map(|(_, kind)| kind.to_string()).unwrap_or_default(),
            part.points[0].iter().map(|it| frame.to_world(*it)).collect(),
        )
    });
    let drawn: Vec<(String, Vec<[f64; 2]>)> = drawn.collect();
    let is_new = |shape: &&Shape| {
        !drawn.iter().any(|(kind, points)| shape.properties["kind"].is(kind) && shape.follows(points))
    };
    let new: Vec<&Shape> = shapes.iter().filter(is_new).collect();
    for shape in &new {
        let points: Vec<Vec<_>> =
            shape.points.iter().map(|ring| ring.iter().map(|it| frame.to_file(*it)).collect()).collect();
        document.push(shape.geometry, &points, &shape.properties);
    }
    Ok(new.len())
}

fn shapes_of(layers: &Layers, names: &[String]) -> Result<Vec<Shape>> {
    let is_wanted = |name: &str| {
        names.is_empty() || names.iter().any(|wanted| wanted.to_lowercase() == name.to_lowercase())
    };
    let mut shapes = Vec::new();
    for (output, layer) in layers.iter() {
        if let Some(places) = layer.get::<Instances>() {
            shapes.extend(points(places, is_wanted));
        } else if let Some(paths) = layer.get::<Paths>() {
            shapes.extend(lines(paths, is_wanted));
            shapes.extend(outlines(paths).filter(|_| names.is_empty()));
        } else {
            bail!(
                "`{output}` has the layer type `{}`; only instances and paths can be frozen",
                layer.layer_type().name
            );
        }
    }
    Ok(shapes)
}

fn points(places: &Instances, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Shape> {
    places.iter().filter(move |it| is_wanted(places.name(it).unwrap_or_default())).map(|place| {
        let kind = places.kind(place);
        let mut shape = Shape::new(Geometry::Point, vec![vec![[place.x, place.y]]], &kind.name);
        let radius = ("radius", place.collision, kind.footprint.is_none() && place.collision >= 1.0);
        for (name, number, _) in
            [radius, ("yaw", place.yaw, true), ("scale", place.scale, place.scale != 1.0)]
                .into_iter()
                .filter(|it| it.2)
        {
            shape = shape.with(name, Property::Number(hundredths(number.into())));
        }
        let texts = [("name", places.name(place).unwrap_or_default()), ("variant", &kind.variant)];
        texts
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .fold(shape, |shape, (name, text)| shape.with(name, Property::Text(text.to_owned())))
    })
}

/// Each river, and each road with its bridges and fords. Streets are left out, since they grow again from their place.
fn lines(paths: &Paths, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Shape> {
    let is_way = |path: &&Path| !["bridge", "ford"].contains(&paths.kind(path).name.as_str());
    let start = |path: &Path| path.vertices[0].point().map(f64::to_bits);
    let end = |path: &Path| path.vertices[path.vertices.len() - 1].point().map(f64::to_bits);
    let onward: BTreeMap<_, &Path> =
        paths.iter().filter(|path| path.ends[0] == "crossing").map(|path| (start(path), path)).collect();
    let ends: Vec<_> = paths.iter().filter(|path| path.ends[1] == "crossing").map(end).collect();
    let firsts = paths.iter().filter(move |path| {
        !path.encloses
            && paths.kind(path).name != "street"
            && !(path.ends[0] == "crossing" && ends.contains(&start(path)))
    });
    firsts.filter_map(move |first| {
        let next = |path: &&Path| onward.get(&end(path)).copied().filter(|_| path.ends[1] == "crossing");
        let pieces: Vec<&Path> = std::iter::successors(Some(first), next).take(paths.len()).collect();
        let kind = paths.kind(pieces.iter().copied().find(is_way)?);
        let mut points: Vec<[f64; 2]> = pieces.iter().flat_map(|piece| piece.points()).collect();
        points.dedup();
        let shape = Shape::new(Geometry::Line, vec![simplified(&points)], &kind.name)
            .with("smooth", Property::Truth(false));
        let shape = shape.with("exact", Property::Truth(true));
        (is_wanted(&first.ends[0]) || is_wanted(&pieces[pieces.len() - 1].ends[1])).then_some(shape)
    })
}

/// Each lake, as a closed line: a found shore may pinch itself, which a polygon's must not.
fn outlines(paths: &Paths) -> impl Iterator<Item = Shape> {
    paths.iter().filter(|path| path.encloses && !path.dug).map(|lake| {
        let shape = Shape::new(Geometry::Line, vec![simplified(&lake.points())], &paths.kind(lake).name)
            .with("smooth", Property::Truth(false));
        shape.with("depth", Property::Number(hundredths(lake.vertices[0].depth.max(0.1).into())))
    })
}

/// A line without the points that lie within [`TOLERANCE`] of what is left, as Douglas and Peucker find them.
fn simplified(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let mut kept = vec![points[0]];
    let mut open = vec![points];
    while let Some(stretch) = open.pop() {
        let chord = Path::new(
            0,
            0,
            [stretch[0], stretch[stretch.len() - 1]].map(|[x, y]| Vertex::new(x, y, 0.0, 0.0)).into(),
        );
        let strays =
            stretch.iter().enumerate().map(|(at, [x, y])| (distance([*x, *y], chord.nearest(*x, *y)), at));
        match strays.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((stray, at)) if stray > TOLERANCE => open.extend([&stretch[at..], &stretch[..=at]]),
            _ => kept.extend(stretch.last()),
        }
    }
    kept
}

fn distance(a: [f64; 2], b: [f64; 2]) -> f64 {
    ecotone_core::math::libm::hypot(b[0] - a[0], b[1] - a[1])
}

fn hundredths(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}
