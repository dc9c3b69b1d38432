//! A world in a running game.

use std::ffi::c_char;
use std::ptr::null;

use ecotone::{Axes, Detail, Level, LevelEvent};

use crate::border::{
    EcotoneStatus, Outcome, bad, borrow, borrow_mut, free, give, guard, list, place, spot, text,
};
use crate::recipe::EcotoneRecipe;
use crate::views::{EcotoneKind, EcotonePaint, EcotoneTile, EcotoneTileKey, Loans, key};

/// East, north and up, with front faces counter-clockwise.
pub const ECOTONE_AXES_WORLD: u32 = 0;
/// East, up and south, with front faces counter-clockwise.
pub const ECOTONE_AXES_GLTF: u32 = 1;
/// East, up and south, with front faces clockwise.
pub const ECOTONE_AXES_GODOT: u32 = 2;
/// East, up and north, with front faces clockwise.
pub const ECOTONE_AXES_UNITY: u32 = 3;

/// Tiles around some foci, with queries and edits. One thread at a time may use it.
///
/// All that its calls point to is its own, and lasts until its next `ecotone_level_update`. Copy what you keep.
pub struct EcotoneLevel {
    pub(crate) level: Level,
    pub(crate) loans: Loans,
}

/// The choices of a level. Start from `ecotone_default_settings`. Distances are in metres.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct EcotoneSettings {
    /// What x, y and z mean in meshes, matrices, positions and normals: one of `ECOTONE_AXES_`.
    pub axes: u32,
    /// How many threads make tiles. 0 is all cores but one.
    pub threads: u32,
    /// How far there is ground.
    pub view: f64,
    /// How far there are instances.
    pub things: f64,
    /// All of a kind are there out to this many times their width away, and beyond that ever fewer.
    pub sight: f64,
    /// The most megabytes of tiles to hold.
    pub megabytes: u32,
    /// The world's point, east and north, that the engine's origin is at first.
    pub origin: [f64; 2],
    /// The origin moves whenever the first focus is this far from it. With 0 it stays.
    pub drift: f64,
}

/// What an event is.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum EcotoneEventKind {
    /// A world has loaded, with new kinds and paints. All tiles of the one before have been hidden.
    Loaded = 0,
    /// The origin has moved. Add `shift` to the position of everything in the scene.
    Shift = 1,
    /// Remove the tile with this `key`.
    Hide = 2,
    /// Add this `tile`.
    Show = 3,
    /// The edit in `text` has been applied. Its tiles follow.
    Edited = 4,
    /// The edit in `text` has been taken back.
    Undone = 5,
    /// A load, an edit or a tile failed, and `text` says why. All else goes on as it was.
    Failed = 6,
}

/// What a game should do, or know. A field that its kind does not use is zero or null.
#[repr(C)]
pub struct EcotoneEvent {
    /// What it is.
    pub kind: EcotoneEventKind,
    /// For `SHIFT`.
    pub shift: [f32; 3],
    /// For `HIDE` and `SHOW`.
    pub key: EcotoneTileKey,
    /// For `SHOW`.
    pub tile: *const EcotoneTile,
    /// For `EDITED`, `UNDONE` and `FAILED`.
    pub text: *const c_char,
}

/// What one update gives.
#[repr(C)]
pub struct EcotoneUpdate {
    /// How many events there are.
    pub event_count: usize,
    /// In the order to act on them.
    pub events: *const EcotoneEvent,
    /// How many tiles, loads and edits are still to come. A loading screen ends at 0.
    pub pending: usize,
    /// The world's point, east and north, that the engine's origin now is.
    pub origin: [f64; 2],
}

/// The kinds and the paints that tiles name by their places.
#[repr(C)]
pub struct EcotoneCatalogue {
    /// How many kinds there are.
    pub kind_count: usize,
    /// The kinds.
    pub kinds: *const EcotoneKind,
    /// How many paints there are.
    pub paint_count: usize,
    /// The paints.
    pub paints: *const EcotonePaint,
}

pub(crate) unsafe fn with(
    level: *mut EcotoneLevel,
    call: impl FnOnce(&mut EcotoneLevel) -> Outcome,
) -> EcotoneStatus {
    guard(|| call(unsafe { borrow_mut(level, "level") }?))
}

/// The usual settings, in the world's own axes.
#[unsafe(no_mangle)]
pub extern "C" fn ecotone_default_settings() -> EcotoneSettings {
    let Detail { view, things, sight, budget, .. } = Detail::default();
    let megabytes = (budget >> 20) as u32;
    EcotoneSettings {
        axes: ECOTONE_AXES_WORLD,
        threads: 0,
        view,
        things,
        sight,
        megabytes,
        origin: [0.0; 2],
        drift: Level::USUAL_DRIFT,
    }
}

/// Starts to load a recipe's world, and returns at once. A fault in it comes as a `FAILED` event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_level_open(
    recipe: *const EcotoneRecipe,
    settings: *const EcotoneSettings,
    level: *mut *mut EcotoneLevel,
) -> EcotoneStatus {
    let open = || {
        let (recipe, settings) = unsafe { (borrow(recipe, "recipe")?, borrow(settings, "settings")?) };
        let mut detail = Detail::default();
        detail.axes = match [Axes::World, Axes::Gltf, Axes::Godot, Axes::Unity].get(settings.axes as usize) {
            Some(axes) => *axes,
            None => return bad(format!("there are no axes {}", settings.axes)),
        };
        detail.view = settings.view;
        detail.things = settings.things;
        detail.sight = settings.sight;
        detail.threads = settings.threads as usize;
        detail.budget = (settings.megabytes as usize).saturating_mul(1 << 20);
        detail.check().or_else(bad)?;
        let origin = spot(settings.origin[0], settings.origin[1])?;
        let mut level = Level::open(recipe.0.clone(), detail)?;
        level.set_origin(origin, Some(settings.drift).filter(|metres| *metres > 0.0));
        Ok(EcotoneLevel { level, loans: Loans::default() })
    };
    unsafe { give(level, "level", open) }
}

/// Loads another world in this one's place, which stays until then. It gets this one's edits, unless the recipe has its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_level_reload(
    level: *mut EcotoneLevel,
    recipe: *const EcotoneRecipe,
) -> EcotoneStatus {
    let reload = |own: &mut EcotoneLevel| {
        own.level.reload(unsafe { borrow(recipe, "recipe") }?.0.clone());
        Ok(EcotoneStatus::Ok)
    };
    unsafe { with(level, reload) }
}

/// Call this each frame. `foci` has two numbers for each of `focus_count` foci: the world's metres east and north. It never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_level_update(
    level: *mut EcotoneLevel,
    foci: *const f64,
    focus_count: usize,
    update: *mut EcotoneUpdate,
) -> EcotoneStatus {
    let call = |own: &mut EcotoneLevel| {
        let (foci, update) =
            unsafe { (list::<[f64; 2]>(foci.cast(), focus_count, "foci")?, place(update, "update")?) };
        foci.iter().try_for_each(|[x, y]| spot(*x, *y).map(drop))?;
        own.loans = Loans::default();
        let events: Vec<EcotoneEvent> =
            own.level.update(foci).into_iter().filter_map(|event| own.event(event)).collect();
        let (pending, origin) = (own.level.pending(), own.level.origin());
        update.write(EcotoneUpdate {
            event_count: events.len(),
            events: own.loans.list(events),
            pending,
            origin,
        });
        Ok(EcotoneStatus::Ok)
    };
    unsafe { with(level, call) }
}

impl EcotoneLevel {
    fn event(&mut self, event: LevelEvent) -> Option<EcotoneEvent> {
        use EcotoneEventKind::{Edited, Failed, Hide, Loaded, Shift, Show, Undone};
        let bare = |kind| EcotoneEvent {
            kind,
            shift: [0.0; 3],
            key: EcotoneTileKey::default(),
            tile: null(),
            text: null(),
        };
        Some(match event {
            LevelEvent::Lacks(paths) => {
                // The recipe has all the files that there are, and the load's own error then names the first of these.
                self.level.supply(paths.into_iter().map(|path| (path, None)).collect());
                return None;
            }
            LevelEvent::Loaded => bare(Loaded),
            LevelEvent::Shift(shift) => EcotoneEvent { shift, ..bare(Shift) },
            LevelEvent::Hide(tile) => EcotoneEvent { key: key(tile), ..bare(Hide) },
            LevelEvent::Show(tile, ready) => {
                let position = self.level.to_engine([ready.corner[0], ready.corner[1], 0.0]);
                EcotoneEvent { key: key(tile), tile: self.loans.tile(ready, position), ..bare(Show) }
            }
            LevelEvent::Edited(edit) => {
                EcotoneEvent { text: self.loans.text(&edit.to_string()), ..bare(Edited) }
            }
            LevelEvent::Undone(edit) => {
                EcotoneEvent { text: self.loans.text(&edit.to_string()), ..bare(Undone) }
            }
            LevelEvent::Failed(error) => {
                EcotoneEvent { text: self.loans.text(&error.to_string()), ..bare(Failed) }
            }
            _ => return None,
        })
    }
}

/// The kinds and the paints of the world that has loaded, or `NOTHING` until one has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_level_catalogue(
    level: *mut EcotoneLevel,
    catalogue: *mut EcotoneCatalogue,
) -> EcotoneStatus {
    let call = |EcotoneLevel { level, loans }: &mut EcotoneLevel| {
        let answer = unsafe { place(catalogue, "catalogue") }?;
        let Some(all) = level.catalogue() else { return Ok(EcotoneStatus::Nothing) };
        let kinds = all.kinds.iter().map(|kind| loans.kind(kind)).collect();
        let paints = all.paints.iter().map(|paint| loans.paint(paint)).collect();
        answer.write(EcotoneCatalogue {
            kind_count: all.kinds.len(),
            kinds: loans.list(kinds),
            paint_count: all.paints.len(),
            paints: loans.list(paints),
        });
        Ok(EcotoneStatus::Ok)
    };
    unsafe { with(level, call) }
}

/// Adds an edit, written as in a file of them, such as `Dig(at: (3, 4), z: 20, radius: 2)`. An event says how it went.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_level_edit(level: *mut EcotoneLevel, edit: *const c_char) -> EcotoneStatus {
    let call = |own: &mut EcotoneLevel| {
        own.level.edit(unsafe { text(edit, "edit") }?.parse()?);
        Ok(EcotoneStatus::Ok)
    };
    unsafe { with(level, call) }
}

/// Takes the last edit back, if there is one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_level_undo(level: *mut EcotoneLevel) -> EcotoneStatus {
    let call = |own: &mut EcotoneLevel| {
        own.level.undo();
        Ok(EcotoneStatus::Ok)
    };
    unsafe { with(level, call) }
}

/// The edits, as text for a saved game. So that none is lost, it waits for those that are still being applied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_level_saved_edits(
    level: *mut EcotoneLevel,
    edits: *mut *const c_char,
) -> EcotoneStatus {
    let call = |own: &mut EcotoneLevel| {
        unsafe { place(edits, "edits") }?.write(own.loans.text(&own.level.saved_edits()));
        Ok(EcotoneStatus::Ok)
    };
    unsafe { with(level, call) }
}

/// Frees a level, and cancels its work. Its threads end soon after, so do not unload the library. Null is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_level_free(level: *mut EcotoneLevel) {
    unsafe { free(level) }
}
