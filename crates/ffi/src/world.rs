//! A world that answers on the calling thread, for a server or a tool.

use std::ffi::{CString, c_char};

use ecotone::{Error, Field, Role, Source, World};

use crate::border::{EcotoneStatus, borrow, c_text, free, give, guard, place, spot};
use crate::recipe::EcotoneRecipe;

/// A loaded world. Its calls wait for their answers, and any number of threads may make them at once.
pub struct EcotoneWorld {
    world: World,
    fingerprint: CString,
}

/// Loads a recipe's world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_world_load(
    recipe: *const EcotoneRecipe,
    world: *mut *mut EcotoneWorld,
) -> EcotoneStatus {
    let load = || {
        let world = unsafe { borrow(recipe, "recipe") }?.0.load()?;
        Ok(EcotoneWorld { fingerprint: c_text(&format!("{:032x}", world.fingerprint())), world })
    };
    unsafe { give(world, "world", load) }
}

/// The ground's height at some metres east and north.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_world_height(
    world: *const EcotoneWorld,
    x: f64,
    y: f64,
    height: *mut f32,
) -> EcotoneStatus {
    guard(|| {
        let (world, height) = unsafe { (&borrow(world, "world")?.world, place(height, "height")?) };
        let ([x, y], roles) = (spot(x, y)?, world.roles());
        let none = || {
            Error::Request(
                "the world has no ground among its outputs, such as a field called `height`".to_owned(),
            )
        };
        let ground = roles.sole(Role::Ground)?.or(roles.lone_field()).ok_or_else(none)?;
        height.write(world.around(x, y, &[ground])?.get::<Field>(ground)?.sample(x, y));
        Ok(EcotoneStatus::Ok)
    })
}

/// 32 hexadecimal digits, which last as long as the world. Two programs that agree on them make the same world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_world_fingerprint(
    world: *const EcotoneWorld,
    fingerprint: *mut *const c_char,
) -> EcotoneStatus {
    guard(|| {
        unsafe { place(fingerprint, "fingerprint")?.write(borrow(world, "world")?.fingerprint.as_ptr()) };
        Ok(EcotoneStatus::Ok)
    })
}

/// Frees a world. Null is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_world_free(world: *mut EcotoneWorld) {
    unsafe { free(world) }
}
