//! Questions to a level, which read the tiles that are shown and never wait.

use std::ffi::c_char;

use crate::border::{EcotoneStatus, bad, place, spot, text};
use crate::level::{EcotoneLevel, with};

/// The ground at a spot.
#[repr(C)]
pub struct EcotoneGround {
    /// In metres.
    pub height: f32,
    /// The unit vector out of it, in the level's axes.
    pub normal: [f32; 3],
    /// The depth of the water over it, which is 0 where it is dry.
    pub water: f32,
    /// Its main biome, which is empty if the world has none.
    pub biome: *const c_char,
    /// Whether it is from one of the nearest tiles, and so the world's own. A further one's is coarser.
    pub is_exact: bool,
}

/// An instance. A text that it lacks is empty.
#[repr(C)]
pub struct EcotoneInstance {
    /// Unique in its layer.
    pub id: u64,
    /// Its output.
    pub layer: *const c_char,
    /// Its kind.
    pub kind: *const c_char,
    /// Its own name, as a place has.
    pub name: *const c_char,
    /// The world's metres east, north and up.
    pub position: [f64; 3],
    /// The metres to it, seen from above.
    pub distance: f64,
}

/// The ground at the world's metres east and north, or `NOTHING` where no tile is shown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_level_ground(
    level: *mut EcotoneLevel,
    x: f64,
    y: f64,
    ground: *mut EcotoneGround,
) -> EcotoneStatus {
    let call = |EcotoneLevel { level, loans }: &mut EcotoneLevel| {
        let (answer, [x, y]) = (unsafe { place(ground, "ground") }?, spot(x, y)?);
        let Some(found) = level.ground(x, y) else { return Ok(EcotoneStatus::Nothing) };
        let biome = loans.text(found.biome.map_or("", |biome| &biome.name));
        answer.write(EcotoneGround {
            height: found.height,
            normal: found.normal,
            water: found.water,
            biome,
            is_exact: found.is_exact,
        });
        Ok(EcotoneStatus::Ok)
    };
    unsafe { with(level, call) }
}

/// The nearest instance within some metres, or `NOTHING`. `what` is an output or a kind; with null, any but undergrowth will do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_level_nearest(
    level: *mut EcotoneLevel,
    x: f64,
    y: f64,
    within: f64,
    what: *const c_char,
    instance: *mut EcotoneInstance,
) -> EcotoneStatus {
    let call = |EcotoneLevel { level, loans }: &mut EcotoneLevel| {
        let (answer, [x, y]) = (unsafe { place(instance, "instance") }?, spot(x, y)?);
        let what = (!what.is_null()).then(|| unsafe { text(what, "what") }).transpose()?;
        if within.is_nan() || within < 0.0 {
            return bad(format!("`within` cannot be {within}"));
        }
        let Some(found) = level.nearest(x, y, within, what) else { return Ok(EcotoneStatus::Nothing) };
        let [layer, kind, name] =
            [found.layer, &found.kind.name, found.name.unwrap_or_default()].map(|text| loans.text(text));
        let it = found.instance;
        answer.write(EcotoneInstance {
            id: it.id,
            layer,
            kind,
            name,
            position: [it.x, it.y, it.z.into()],
            distance: found.distance,
        });
        Ok(EcotoneStatus::Ok)
    };
    unsafe { with(level, call) }
}
