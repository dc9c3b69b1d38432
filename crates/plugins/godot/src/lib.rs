//! The native part of the Godot addon. It hands a [`Level`](ecotone::Level)'s tiles and answers to GDScript, and the node in
//! `addon/` builds the scene from them.

mod files;
mod level;
mod packing;
mod tile;

pub use level::EcotoneLevel;

// Godot enters the library here, so this is the C border.
#[allow(unsafe_code)]
mod entry {
    use godot::prelude::{ExtensionLibrary, gdextension};

    struct Extension;

    #[gdextension]
    unsafe impl ExtensionLibrary for Extension {}
}
