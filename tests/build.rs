//! Turns each block of Rust in the manual into a module of the tests. One that defines no stage is run as a test's body.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let (root, out) = (Path::new(&env::var("CARGO_MANIFEST_DIR")?).join(".."), env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=../docs\ncargo::rerun-if-changed=../README.md");
    let mut code = String::new();
    // A package of this crate has no manual beside it.
    for folder in
        ["", "docs", "docs/engines", "docs/running"].into_iter().filter(|_| root.join("docs").exists())
    {
        for page in fs::read_dir(root.join(folder))?.collect::<Result<Vec<_>, _>>()? {
            let name = page.file_name().to_string_lossy().to_lowercase();
            let Some(stem) = name.strip_suffix(".md") else { continue };
            let text = fs::read_to_string(page.path())?.replace("\r\n", "\n");
            for (number, rest) in text.split("```rust\n").enumerate().skip(1) {
                let block = placed(rest.split("```").next().unwrap_or_default(), &root, &out);
                let body = match block.contains("register_stage!") {
                    true => block,
                    false => format!("#[test] fn runs() {{ super::run(|| {{\n{block}\nOk(()) }}) }}"),
                };
                code += &format!(
                    "mod {}_{number} {{\n{body}\n}}\n",
                    [folder, stem].concat().replace(['/', '-'], "_")
                );
            }
        }
    }
    Ok(fs::write(Path::new(&out).join("manual.rs"), code)?)
}

/// The manual's paths start at the repository, and what it writes goes to a build folder.
fn placed(block: &str, root: &Path, out: &str) -> String {
    let from = |folder: &str, path: &str| format!("\"{}/{path}", folder.escape_debug());
    let block = block.replace("\"pipelines/", &from(&root.to_string_lossy(), "pipelines/"));
    ["edits.ron\"", "cache\""]
        .into_iter()
        .fold(block, |block, name| block.replace(&format!("\"{name}"), &from(out, name)))
}
