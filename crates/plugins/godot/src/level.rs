//! A level as GDScript sees it. Points are in Godot's axes, from the floating origin, unless they are called east and north.

use std::path::PathBuf;

use ecotone::{Axes, Bundle, Colour, Detail, Edit, Level, LevelEvent, Recipe, Source, Tile};
use godot::prelude::*;

use crate::files::{Stamp, read, stamp};
use crate::tile::{EcotoneTile, arrays};

/// What the node `EcotoneWorld` streams from. Until it is opened, it answers nothing.
#[derive(GodotClass)]
#[class(init, tool)]
pub struct EcotoneLevel {
    level: Option<Level>,
    /// The files that the last load has read, each with its stamp then.
    files: Vec<(PathBuf, Stamp)>,
}

fn recipe(pipeline: &GString, seed: &GString, edits: &GString) -> Recipe {
    let mut recipe = Recipe::new(pipeline.to_string()).with_files(Bundle::default());
    [recipe.seed, recipe.edits] = [seed, edits].map(|text| (!text.is_empty()).then(|| text.to_string()));
    recipe
}

fn colour(Colour([red, green, blue]): Colour) -> Color {
    Color::from_rgba8(red, green, blue, u8::MAX)
}

fn key(tile: Tile) -> Vector3i {
    Vector3i::new(tile.column as i32, tile.row as i32, tile.ring as i32)
}

#[godot_api]
impl EcotoneLevel {
    /// `settings` has `view`, `things`, `sight`, `east`, `north` and `drift`. It returns what is wrong with them, if anything.
    #[func]
    fn open(&mut self, pipeline: GString, seed: GString, edits: GString, settings: VarDictionary) -> GString {
        let number =
            |name: &str| settings.get(name).and_then(|value| value.try_to::<f64>().ok()).unwrap_or(f64::NAN);
        let mut detail = Detail::default();
        detail.axes = Axes::Godot;
        [detail.view, detail.things, detail.sight] = ["view", "things", "sight"].map(number);
        match Level::open(recipe(&pipeline, &seed, &edits), detail) {
            Ok(mut level) => {
                level.set_origin(
                    ["east", "north"].map(number),
                    Some(number("drift")).filter(|metres| *metres > 0.0),
                );
                self.level = Some(level);
                GString::new()
            }
            Err(error) => GString::from(&error.to_string()),
        }
    }

    /// With no `edits`, it keeps those that it has.
    #[func]
    fn reload(&mut self, pipeline: GString, seed: GString, edits: GString) {
        self.files.clear();
        self.level.iter_mut().for_each(|level| level.reload(recipe(&pipeline, &seed, &edits)));
    }

    #[func]
    fn has_changed_files(&self) -> bool {
        self.files.iter().any(|(path, before)| stamp(path) != *before)
    }

    /// Each event has a `type`: `loaded`, `shift`, `hide`, `show`, `edited`, `undone` or `failed`.
    #[func]
    fn update(&mut self, foci: PackedVector3Array) -> Array<VarDictionary> {
        let mut events = Array::new();
        let Some(level) = &mut self.level else { return events };
        let foci = Vec::from_iter(
            foci.as_slice().iter().map(|point| level.to_world(point.to_array())).map(|[x, y, _]| [x, y]),
        );
        for event in level.update(&foci) {
            events.push(&match event {
                LevelEvent::Lacks(paths) => {
                    self.files.extend(paths.iter().map(|path| (path.clone(), stamp(path))));
                    level.supply(paths.into_iter().map(|path| (path.clone(), read(&path))).collect());
                    continue;
                }
                LevelEvent::Loaded => vdict! {"type" => "loaded"},
                LevelEvent::Shift(by) => vdict! {"type" => "shift", "by" => Vector3::from_array(by)},
                LevelEvent::Hide(tile) => vdict! {"type" => "hide", "key" => key(tile)},
                LevelEvent::Show(tile, ready) => vdict! {"type" => "show", "key" => key(tile), "tile" => &Gd::from_object(EcotoneTile { ready })},
                LevelEvent::Edited(edit) => vdict! {"type" => "edited", "text" => edit.to_string()},
                LevelEvent::Undone(edit) => vdict! {"type" => "undone", "text" => edit.to_string()},
                LevelEvent::Failed(error) => vdict! {"type" => "failed", "text" => error.to_string()},
                _ => continue,
            });
        }
        events
    }

    #[func]
    fn pending(&self) -> i64 {
        self.level.as_ref().map_or(0, |level| level.pending() as i64)
    }

    #[func]
    fn warnings(&self) -> PackedStringArray {
        let world = self.level.as_ref().and_then(Level::world);
        world
            .iter()
            .flat_map(|world| world.warnings())
            .map(|warning| GString::from(&warning.to_string()))
            .collect()
    }

    #[func]
    fn fingerprint(&self) -> GString {
        let world = self.level.as_ref().and_then(Level::world);
        GString::from(&world.map(|world| format!("{:032x}", world.fingerprint())).unwrap_or_default())
    }

    /// A finite world's west, south, east and north. It is empty for an endless one.
    #[func]
    fn bounds(&self) -> PackedFloat64Array {
        let bounds = self.level.as_ref().and_then(|level| level.world()?.about().world.bounds);
        bounds.iter().flat_map(|it| [it.x0, it.y0, it.x1, it.y1]).collect()
    }

    #[func]
    fn kinds(&self) -> Array<VarDictionary> {
        let Some(catalogue) = self.level.as_ref().and_then(Level::catalogue) else { return Array::new() };
        let describe = |kind: &ecotone::Kind| {
            vdict! {
                "layer" => kind.layer.as_str(),
                "name" => kind.entry.name.as_str(),
                "title" => kind.entry.title(),
                "model" => kind.model.godot.as_deref().unwrap_or_default(),
                "is_undergrowth" => catalogue.is_undergrowth(&kind.layer),
            }
        };
        catalogue.kinds.iter().map(describe).collect()
    }

    #[func]
    fn stand_in(&self, kind: u32, is_far: bool) -> VarArray {
        let kind = self.level.as_ref().and_then(|level| level.catalogue()?.kinds.get(kind as usize));
        kind.map(|kind| arrays(&kind.stand_ins[usize::from(is_far)], true)).unwrap_or_default()
    }

    #[func]
    fn paints(&self) -> Array<VarDictionary> {
        let describe = |paint: &ecotone::Paint| {
            let paths = paint.art.as_ref().and_then(|art| art.godot.as_ref());
            vdict! {
                "name" => paint.entry.name.as_str(),
                "colour" => colour(paint.entry.colour),
                "albedo" => paths.map_or("", |it| &it.albedo),
                "normal" => paths.and_then(|it| it.normal.as_deref()).unwrap_or_default(),
                "size" => paint.art.as_ref().map_or(4.0, |art| art.size),
            }
        };
        self.level
            .as_ref()
            .and_then(Level::catalogue)
            .iter()
            .flat_map(|all| &all.paints)
            .map(describe)
            .collect()
    }

    #[func]
    fn to_engine(&self, east: f64, north: f64, up: f64) -> Vector3 {
        self.level
            .as_ref()
            .map_or(Vector3::ZERO, |level| Vector3::from_array(level.to_engine([east, north, up])))
    }

    #[func]
    fn to_world(&self, point: Vector3) -> PackedFloat64Array {
        self.level.as_ref().map_or([0.0; 3], |level| level.to_world(point.to_array())).into()
    }

    #[func]
    fn ground(&self, point: Vector3) -> VarDictionary {
        let found = self.level.as_ref().and_then(|level| {
            let [x, y, _] = level.to_world(point.to_array());
            level.ground(x, y)
        });
        found.map_or_else(VarDictionary::new, |it| {
            vdict! {
                "height" => it.height,
                "normal" => Vector3::from_array(it.normal),
                "water" => it.water,
                "biome" => it.biome.map_or("", |biome| &biome.name),
                "is_exact" => it.is_exact,
            }
        })
    }

    #[func]
    fn nearest(&self, point: Vector3, within: f64, what: GString) -> VarDictionary {
        let Some(level) = &self.level else { return VarDictionary::new() };
        let ([x, y, _], what) = (level.to_world(point.to_array()), what.to_string());
        level.nearest(x, y, within, Some(what.as_str()).filter(|what| !what.is_empty())).map_or_else(
            VarDictionary::new,
            |found| {
                let it = found.instance;
                vdict! {
                    "layer" => found.layer,
                    "kind" => found.kind.name.as_str(),
                    "name" => found.name.unwrap_or_default(),
                    "id" => it.id.cast_signed(),
                    "position" => Vector3::from_array(level.to_engine([it.x, it.y, it.z.into()])),
                    "distance" => found.distance,
                }
            },
        )
    }

    /// An edit as a file of them has it. It returns what is wrong with its form, if anything.
    #[func]
    fn edit(&mut self, text: GString) -> GString {
        let edit = text.to_string().parse::<Edit>();
        let applied = edit.map(|edit| self.level.as_mut().map(|level| level.edit(edit)));
        GString::from(&applied.err().map(|error| error.to_string()).unwrap_or_default())
    }

    #[func]
    fn undo(&mut self) {
        self.level.iter_mut().for_each(Level::undo);
    }

    #[func]
    fn saved_edits(&self) -> GString {
        GString::from(&self.level.as_ref().map(Level::saved_edits).unwrap_or_default())
    }
}
