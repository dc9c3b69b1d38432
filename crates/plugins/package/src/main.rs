//! Builds Ecotone's packages for engines, and writes its C and C# bindings.
//!
//! ```text
//! cargo plugin godot PROJECT    puts the addon in a Godot project
//! cargo plugin demo FOLDER      makes the Godot demo there
//! cargo plugin unity PROJECT    puts the package in a Unity project
//! cargo plugin bindings         writes the C header and the C# declarations
//! ```
//!
//! `--debug` builds the library with the quicker profile that the tests use.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};

const USAGE: &str = "usage: cargo plugin godot PROJECT | demo FOLDER | unity PROJECT | bindings  [--debug]";

fn main() -> Result<()> {
    let (flags, words): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|word| word == "--debug");
    let is_debug = !flags.is_empty();
    match &Vec::from_iter(words.iter().map(String::as_str))[..] {
        ["godot", project] => godot(Path::new(project), is_debug),
        ["demo", folder] => demo(Path::new(folder), is_debug),
        ["unity", project] => unity(Path::new(project), is_debug),
        ["bindings"] => bindings(),
        _ => bail!(USAGE),
    }
}

/// A path from the repository's root.
fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..").join(path)
}

fn godot(project: &Path, is_debug: bool) -> Result<()> {
    ensure!(
        project.join("project.godot").exists(),
        "{} has no project.godot, so it is not a Godot project",
        project.display()
    );
    let library = build("crates/plugins", "ecotone-godot", is_debug)?;
    let addon = project.join("addons/ecotone");
    copy(&source("crates/plugins/godot/addon"), &addon)?;
    copy(&source("crates/export/scripts/godot/ground.gdshader"), &addon.join("ground.gdshader"))?;
    copy(&library, &addon.join("bin").join(library.file_name().unwrap_or_default()))?;
    eprintln!("Wrote {}", addon.display());
    Ok(())
}

fn demo(folder: &Path, is_debug: bool) -> Result<()> {
    let is_empty = fs::read_dir(folder).map_or(true, |mut entries| entries.next().is_none());
    ensure!(is_empty, "{} is not empty, and the demo would overwrite its files", folder.display());
    copy(&source("crates/plugins/godot/demo"), folder)?;
    for path in ["endless.ron", "climates", "biomes/geology.ron"] {
        copy(&source("pipelines").join(path), &folder.join("pipelines").join(path))?;
    }
    godot(folder, is_debug)
}

fn unity(project: &Path, is_debug: bool) -> Result<()> {
    ensure!(
        project.join("Assets").is_dir(),
        "{} has no Assets, so it is not a Unity project",
        project.display()
    );
    let library = build("", "ecotone-ffi", is_debug)?;
    let package = project.join("Packages/com.ecotone.runtime");
    copy(&source("crates/plugins/unity"), &package)?;
    copy(&source("crates/plugins/csharp/Ecotone"), &package.join("Runtime/Bindings"))?;
    copy(&library, &package.join("Plugins").join(library.file_name().unwrap_or_default()))?;
    eprintln!("Wrote {}", package.display());
    Ok(())
}

/// Builds a shared library in a workspace, and returns its path.
fn build(workspace: &str, package: &str, is_debug: bool) -> Result<PathBuf> {
    let target = source(workspace).join("target");
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo
        .current_dir(source(workspace))
        .args(["build", "--locked", "--package", package, "--target-dir"])
        .arg(&target);
    ensure!(cargo.args((!is_debug).then_some("--release")).status()?.success(), "{package} did not build");
    let file = format!("{DLL_PREFIX}{}{DLL_SUFFIX}", package.replace('-', "_"));
    Ok(target.join(if is_debug { "debug" } else { "release" }).join(file))
}

/// A file or a whole folder. An old file is removed first, since an editor that has it loaded would crash if it changed in place.
fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(name))
        });
    }
    to.parent().map(fs::create_dir_all).transpose()?;
    fs::remove_file(to).ok();
    fs::copy(from, to)
        .map(drop)
        .with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

fn bindings() -> Result<()> {
    let config =
        cbindgen::Config::from_file(source("crates/ffi/cbindgen.toml")).map_err(|error| anyhow!(error))?;
    let header =
        cbindgen::Builder::new().with_config(config).with_src(source("crates/ffi/src/lib.rs")).generate()?;
    header.write_to_file(source("crates/ffi/include/ecotone.h"));

    let modules = ["border", "recipe", "world", "views", "level", "queries"];
    let files = modules.map(|module| source(&format!("crates/ffi/src/{module}.rs")));
    files
        .iter()
        .fold(csbindgen::Builder::default(), |builder, file| builder.input_extern_file(file))
        .csharp_dll_name("ecotone_ffi")
        .csharp_namespace("Ecotone.Native")
        .csharp_use_nint_types(false)
        .csharp_generate_const_filter(|name| name.starts_with("ECOTONE_"))
        .generate_csharp_file(source("crates/plugins/csharp/Ecotone/NativeMethods.g.cs"))
        .map_err(|error| anyhow!("{error}"))
}
