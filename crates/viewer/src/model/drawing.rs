//! A pipeline's drawings, while they are changed on the map.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use ecotone::{About, Error, Feature, Files, Geometry, Property, Result, WorldInfo};
use ecotone_drawing::Frame;
use ecotone_drawing::geojson::{Document, Part};
use ecotone_pipeline::tuning::{Address, Control, Group, Value};

use super::changes::Undo;
use super::project::Project;

const KIND: &str = "Drawing";

/// The file of one `Drawing` stage.
#[derive(Clone)]
pub struct OpenDrawing {
    /// The stage's name.
    pub stage: String,
    /// The file.
    pub file: PathBuf,
    /// Its shapes, in the world's metres.
    pub shapes: Vec<DrawnShape>,
    document: Document,
    frame: Frame,
    /// The kinds that the stage makes smooth.
    smooth: Vec<String>,
}

/// One shape of an [`OpenDrawing`].
#[derive(Clone)]
pub struct DrawnShape {
    /// What sort of shape it is.
    pub geometry: Geometry,
    /// Its points, ring by ring. A polygon's first point is not repeated.
    pub points: Vec<Vec<[f64; 2]>>,
    /// Its properties, under their names in lower case.
    pub properties: BTreeMap<String, Property>,
    /// It as stages see it. `None` if it is unsound.
    pub feature: Option<Feature>,
    part: Part,
}

impl OpenDrawing {
    /// Each one that has a file which can be read. Its shapes need not be sound, so that they can be mended.
    pub(super) fn all(groups: &[Group], files: &dyn Files, about: Option<&About>) -> Vec<Self> {
        let open = |group: &Group| {
            let path = setting(group, "path")?;
            let Some(Value::Text(name)) = &path.value else { return None };
            let file = path.address.file().parent().unwrap_or(Path::new("")).join(name.replace('\\', "/"));
            let document = Document::parse(&ecotone_pipeline::read_asset(files, &file).ok()?).ok()?;
            let stated = match setting(group, "coordinates")?.value {
                Some(Value::Variant(name)) => Some(name),
                _ => None,
            };
            let surveys = about.map_or(&[][..], |about| about.georeference.as_slice());
            let frame = Frame::of(
                &document,
                stated,
                surveys,
                about.map_or(WorldInfo::new(None, 1.0), |about| about.world),
            )
            .ok()?;
            let smooth = setting(group, "smooth")?.children.iter().filter_map(|kind| match &kind.value {
                Some(Value::Text(kind)) => Some(kind.clone()),
                _ => None,
            });
            let mut drawing = Self {
                stage: group.stage.clone()?,
                file,
                shapes: Vec::new(),
                document,
                frame,
                smooth: smooth.collect(),
            };
            drawing.read_shapes();
            Some(drawing)
        };
        groups.iter().filter(|group| group.kind == Some(KIND)).filter_map(open).collect()
    }

    fn read_shapes(&mut self) {
        let shapes = self.document.parts().unwrap_or_default().into_iter().map(|part| {
            let in_world = |ring: &Vec<[f64; 2]>| {
                ring.iter().map(|point| self.frame.to_world(*point)).collect::<Vec<_>>()
            };
            let mut points: Vec<_> = part.points.iter().map(in_world).collect();
            for ring in points.iter_mut().filter(|ring| {
                part.geometry == Geometry::Polygon && ring.len() > 1 && ring.first() == ring.last()
            }) {
                ring.pop();
            }
            let properties: BTreeMap<_, _> = self
                .document
                .properties(part.feature)
                .into_iter()
                .map(|(name, value)| (name.trim().to_lowercase(), value))
                .collect();
            let mut seen = properties.clone();
            if self.smooth.iter().any(|kind| properties.get("kind").is_some_and(|own| own.is(kind))) {
                seen.entry("smooth".to_owned()).or_insert(Property::Truth(true));
            }
            DrawnShape {
                feature: Feature::new(part.geometry, points.clone(), seen).ok(),
                geometry: part.geometry,
                points,
                properties,
                part,
            }
        });
        self.shapes = shapes.collect();
    }

    /// Some rings as the file holds them. A point that `held` has already keeps its digits.
    fn in_file(
        &self,
        geometry: Geometry,
        points: &[Vec<[f64; 2]>],
        held: &[Vec<[f64; 2]>],
    ) -> Vec<Vec<[f64; 2]>> {
        let known: BTreeMap<_, _> = held
            .iter()
            .flatten()
            .map(|point| (self.frame.to_world(*point).map(f64::to_bits), *point))
            .collect();
        let ring = |ring: &Vec<[f64; 2]>| {
            let closed = ring.iter().chain(ring.first().filter(|_| geometry == Geometry::Polygon));
            closed
                .map(|point| {
                    known.get(&point.map(f64::to_bits)).copied().unwrap_or_else(|| self.frame.to_file(*point))
                })
                .collect()
        };
        points.iter().map(ring).collect()
    }
}

fn setting<'a>(group: &'a Group, label: &str) -> Option<&'a Control> {
    group.controls.iter().find(|control| control.label == label)
}

/// Drawings are numbered as [`Project::drawings`] has them, and shapes as [`OpenDrawing::shapes`] does.
impl Project {
    /// The drawings that have a file, with their unsaved changes.
    pub fn drawings(&self) -> &[OpenDrawing] {
        &self.drawings
    }

    /// The kinds of shape that stages take, or that are drawn.
    pub fn shape_kinds(&self) -> BTreeSet<String> {
        let drawn = self
            .drawings
            .iter()
            .flat_map(|it| &it.shapes)
            .filter_map(|shape| Some(shape.properties.get("kind")?.to_string()));
        self.world()
            .iter()
            .flat_map(|world| world.stages())
            .flat_map(|stage| stage.shape_kinds)
            .chain(drawn)
            .collect()
    }

    /// Gives the pipeline an empty drawing: the file that its `Drawing` stage names, or else one beside it, with that stage
    /// if there is none. A file that exists is never replaced.
    pub fn start_drawing(&mut self) -> Result<()> {
        let pipeline = self.path().ok_or_else(|| {
            Error::Request("the built-in island has no files; open a pipeline to draw".to_owned())
        })?;
        let groups = self.groups();
        let path =
            groups.iter().filter(|group| group.kind == Some(KIND)).find_map(|group| setting(group, "path"));
        let beside = path.map_or(pipeline, |path| path.address.file()).to_owned();
        let name = match path.and_then(|path| path.value.clone()) {
            Some(Value::Text(name)) if !name.is_empty() => name,
            _ => format!("{}.geojson", beside.file_stem().unwrap_or_default().to_string_lossy()),
        };
        let file = beside.with_file_name(&name);
        if !file.exists() {
            let written = std::fs::File::create_new(&file)
                .and_then(|mut new| new.write_all(Document::default().text().as_bytes()));
            written.map_err(|error| Error::file(&file, error))?;
        }
        match path {
            Some(path) if path.value == Some(Value::Text(name.clone())) => self.reload(),
            Some(path) => self.set(path, Value::Text(name)),
            None => self.apply([(
                Address::stages(beside),
                Value::Append(format!("\"drawing\": {KIND}(path: {name:?})")),
            )]),
        }
        Ok(())
    }

    /// Adds a shape of some kind, with the properties of the last one of that kind but for its name. Returns its number.
    pub fn draw(&mut self, drawing: usize, kind: &str, geometry: Geometry, points: &[[f64; 2]]) -> usize {
        self.edit(drawing, |open, document| {
            let like = open
                .shapes
                .iter()
                .rfind(|shape| shape.properties.get("kind").is_some_and(|own| own.is(kind)));
            let mut properties = like.map(|like| like.properties.clone()).unwrap_or_default();
            properties.retain(|name, _| !["name", "id", "fid", "level", "yaw"].contains(&name.as_str()));
            properties.insert("kind".to_owned(), Property::Text(kind.to_owned()));
            document.push(geometry, &open.in_file(geometry, &[points.to_vec()], &[]), &properties);
        });
        self.drawings[drawing].shapes.len().saturating_sub(1)
    }

    /// Gives a shape other points.
    pub fn reshape(&mut self, drawing: usize, shape: usize, points: &[Vec<[f64; 2]>]) {
        self.edit(drawing, |open, document| {
            let mut part = open.shapes[shape].part.clone();
            part.points = open.in_file(part.geometry, points, &part.points);
            document.replace(&part);
        });
    }

    /// Takes a shape out, with any other parts of its feature.
    pub fn erase(&mut self, drawing: usize, shape: usize) {
        self.edit(drawing, |open, document| document.remove(open.shapes[shape].part.feature));
    }

    /// Gives a shape a property as it was typed: a number, `true`, `false` or else a text. Nothing takes the property away.
    pub fn label(&mut self, drawing: usize, shape: usize, name: &str, typed: &str) {
        let typed = typed.trim();
        let plain = typed
            .parse()
            .ok()
            .filter(|it: &f64| it.is_finite())
            .map(Property::Number)
            .or(typed.parse().ok().map(Property::Truth));
        let value = plain
            .filter(|_| !["kind", "name"].contains(&name))
            .unwrap_or_else(|| Property::Text(typed.to_owned()));
        self.edit(drawing, |open, document| {
            document.set(open.shapes[shape].part.feature, name, Some(&value).filter(|_| !typed.is_empty()))
        });
    }

    fn edit(&mut self, drawing: usize, change: impl FnOnce(&OpenDrawing, &mut Document)) {
        let open = &self.drawings[drawing];
        let mut document = open.document.clone();
        change(open, &mut document);
        // Changes that are set aside must be settled first, or this one would take their place.
        if document != open.document && !self.overtaken().contains(open.file.as_path()) {
            if open.frame.is_plain() {
                document.mark_as_metres();
            }
            let file = open.file.clone();
            if let Some(before) = self.replace_drawing(&file, document) {
                self.remember(Undo::Drawing(file, before));
            }
        }
    }

    /// Makes a document the unsaved text of a drawing's file, and returns the text before.
    pub(super) fn replace_drawing(&mut self, file: &Path, document: Document) -> Option<String> {
        let open = self.drawings.iter_mut().find(|open| open.file == file)?;
        let text = document.text();
        let before = std::mem::replace(&mut open.document, document).text();
        open.read_shapes();
        self.change(&Address::whole(file), Value::Text(text), Some(Value::Text(before.clone())));
        Some(before)
    }
}
