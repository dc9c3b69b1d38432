//! Puts pipelines in an exported game. Godot packs only what it imports, and of a heightmap not the file itself.

use std::collections::BTreeSet;

use godot::classes::{EditorExportPlugin, EditorPlugin, FileAccess, IEditorExportPlugin, IEditorPlugin};
use godot::prelude::*;

use crate::files::{gather, godot_path, real_path};

#[derive(GodotClass)]
#[class(tool, init, base = EditorPlugin, internal)]
struct EcotoneEditor {
    packer: Option<Gd<EditorExportPlugin>>,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for EcotoneEditor {
    fn enter_tree(&mut self) {
        let packer = EcotonePacker::new_gd().upcast();
        self.base_mut().add_export_plugin(&packer);
        self.packer = Some(packer);
    }

    fn exit_tree(&mut self) {
        if let Some(packer) = self.packer.take() {
            self.base_mut().remove_export_plugin(&packer);
        }
    }
}

#[derive(GodotClass)]
#[class(tool, init, base = EditorExportPlugin, internal)]
struct EcotonePacker {
    base: Base<EditorExportPlugin>,
}

#[godot_api]
impl IEditorExportPlugin for EcotonePacker {
    fn get_name(&self) -> GString {
        "Ecotone".into()
    }

    fn export_begin(&mut self, _: PackedStringArray, _: bool, _: GString, _: u32) {
        let mut files = BTreeSet::new();
        for pipeline in ron_files("res://") {
            files.extend(gather(&pipeline).paths().map(|path| godot_path(path).to_string()));
        }
        for file in files.iter().filter(|file| file.starts_with("res://") && FileAccess::file_exists(*file)) {
            self.base_mut().add_file(file, &FileAccess::get_file_as_bytes(file), false);
        }
    }

    // Godot asks for these only of a plugin that says it customises.
    fn get_customization_configuration_hash(&self) -> u64 {
        0
    }

    fn customize_resource(&mut self, _: Gd<Resource>, _: GString) -> Option<Gd<Resource>> {
        None
    }

    fn customize_scene(&mut self, _: Gd<Node>, _: GString) -> Option<Gd<Node>> {
        None
    }
}

/// The project's RON files under a folder, but for those that Godot is told to pass over.
fn ron_files(folder: &str) -> Vec<String> {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(real_path(&folder.into())).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type().is_ok_and(|kind| kind.is_dir())
            && !name.starts_with('.')
            && !entry.path().join(".gdignore").exists()
        {
            found.extend(ron_files(&format!("{folder}{name}/")));
        } else if name.to_lowercase().ends_with(".ron") {
            found.push(format!("{folder}{name}"));
        }
    }
    found
}
