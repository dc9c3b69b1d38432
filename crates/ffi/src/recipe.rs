//! Which world to load.

use std::ffi::c_char;

use ecotone::{Error, Recipe, Registry};

use crate::border::{EcotoneStatus, Outcome, borrow_mut, free, give, guard, list, text};

/// A pipeline, with what a game puts in place of its own choices. Each call copies what it is given.
pub struct EcotoneRecipe(pub(crate) Recipe);

unsafe fn change(
    recipe: *mut EcotoneRecipe,
    change: impl FnOnce(&mut Recipe) -> Outcome<()>,
) -> EcotoneStatus {
    guard(|| change(&mut unsafe { borrow_mut(recipe, "recipe") }?.0).map(|()| EcotoneStatus::Ok))
}

/// Starts a recipe for the pipeline at a path. Nothing is read yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_recipe_new(
    path: *const c_char,
    recipe: *mut *mut EcotoneRecipe,
) -> EcotoneStatus {
    unsafe {
        give(recipe, "recipe", || check_linked().and(Ok(EcotoneRecipe(Recipe::new(text(path, "path")?)))))
    }
}

/// Stages register themselves and nothing calls them by name, so a linker may leave them in the archive.
fn check_linked() -> Outcome<()> {
    if Registry::default().kinds().iter().any(|kind| kind.name() == "Noise") {
        return Ok(());
    }
    let advice = "the linker has left the stages out: link the whole static library, with --whole-archive, -force_load or /WHOLEARCHIVE";
    Err(Error::Request(advice.to_owned()).into())
}

/// Replaces the pipeline's seed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_recipe_set_seed(
    recipe: *mut EcotoneRecipe,
    seed: *const c_char,
) -> EcotoneStatus {
    unsafe { change(recipe, |recipe| text(seed, "seed").map(|seed| recipe.seed = Some(seed.to_owned()))) }
}

/// Replaces one of its values, as the command's `--set` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_recipe_set_value(
    recipe: *mut EcotoneRecipe,
    path: *const c_char,
    value: *const c_char,
) -> EcotoneStatus {
    let add = |recipe: &mut Recipe| {
        recipe.values.push(unsafe { (text(path, "path")?.to_owned(), text(value, "value")?.to_owned()) });
        Ok(())
    };
    unsafe { change(recipe, add) }
}

/// Gives it the edits that `ecotone_level_saved_edits` gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_recipe_set_edits(
    recipe: *mut EcotoneRecipe,
    edits: *const c_char,
) -> EcotoneStatus {
    unsafe {
        change(recipe, |recipe| text(edits, "edits").map(|edits| recipe.edits = Some(edits.to_owned())))
    }
}

/// Gives it a file from memory. Once it has one, the file system is never read, so give it the pipeline and all that it names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_recipe_add_file(
    recipe: *mut EcotoneRecipe,
    path: *const c_char,
    bytes: *const u8,
    length: usize,
) -> EcotoneStatus {
    let add = |recipe: &mut Recipe| {
        let (path, bytes) = unsafe { (text(path, "path")?, list(bytes, length, "bytes")?) };
        recipe.files.get_or_insert_default().insert(path, Some(bytes.to_vec()));
        Ok(())
    };
    unsafe { change(recipe, add) }
}

/// Frees a recipe. What was made from it lives on. Null is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ecotone_recipe_free(recipe: *mut EcotoneRecipe) {
    unsafe { free(recipe) }
}
