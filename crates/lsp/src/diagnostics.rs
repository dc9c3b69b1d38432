//! The errors and warnings of the open files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ecotone::{Error, Loader, Problem};
use ecotone_pipeline::assist::FileKind;
use ecotone_pipeline::{Overlaid, path_identity};
use serde_json::{Value, json};

use crate::workspace::{Workspace, lines};

/// The protocol's severities.
const ERROR: u8 = 1;
const WARNING: u8 = 2;

/// How a pipeline loaded: its problems with their severity, or a message that points at no text.
type Outcome = Result<(Vec<Problem>, u8), String>;

/// By each file's URI. Another program's RON has none.
pub(crate) fn of_open_files(workspace: &Workspace) -> BTreeMap<String, Vec<Value>> {
    let files = workspace.files();
    let mut outcomes: BTreeMap<PathBuf, Outcome> = BTreeMap::new();
    let mut found = BTreeMap::new();
    for (path, (uri, _)) in &workspace.open {
        let pipelines = workspace.pipelines_of(&files, path);
        let mut loaded = |pipeline: &PathBuf| {
            outcomes.entry(pipeline.clone()).or_insert_with(|| load(&files, pipeline)).clone()
        };
        let mut own: Vec<Outcome> = pipelines.iter().map(&mut loaded).collect();
        own.extend(
            FileKind::of(&files, path)
                .filter(|_| pipelines.is_empty())
                .map(|kind| load_alone(&files, path, kind)),
        );

        let mut diagnostics = Vec::new();
        for diagnostic in own.into_iter().flat_map(|outcome| {
            shown(workspace, &files, path, outcome, pipelines.iter().any(|it| it == path))
        }) {
            if !diagnostics.contains(&diagnostic) {
                diagnostics.push(diagnostic);
            }
        }
        found.insert(uri.clone(), diagnostics);
    }
    found
}

/// What a file shows of an outcome. The pipeline itself also shows, at its top, the problems of the files that it names.
fn shown(
    workspace: &Workspace,
    files: &Overlaid<'_>,
    path: &Path,
    outcome: Outcome,
    is_pipeline: bool,
) -> Vec<Value> {
    let at_the_top = |message: &str, severity: u8| json!({"range": lines(files, path).range(0..0), "severity": severity, "source": "ecotone", "message": message});
    match outcome {
        Ok((problems, severity)) => {
            let one = |problem: &Problem| {
                let elsewhere =
                    || at_the_top(problem.to_string().lines().next().unwrap_or_default(), severity);
                diagnostic(workspace, files, path, problem, severity).or(is_pipeline.then(elsewhere))
            };
            problems.iter().filter_map(one).collect()
        }
        Err(message) => vec![at_the_top(&message, ERROR)],
    }
}

fn load(files: &Overlaid<'_>, pipeline: &Path) -> Outcome {
    match Loader::new().files(files).without_start().load(pipeline) {
        Ok(world) => Ok((world.warnings().to_vec(), WARNING)),
        Err(Error::Load(problems)) => Ok((problems, ERROR)),
        Err(error) => Err(error.to_string()),
    }
}

/// Judges a file that no pipeline names, as part of the least one that would.
fn load_alone(files: &Overlaid<'_>, path: &Path, kind: FileKind) -> Outcome {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let field = match kind {
        FileKind::Biome => format!("biomes: [{name:?}]"),
        FileKind::Group => format!("groups: {{\"ThisGroup\": {name:?}}}"),
        _ => format!("include: [{name:?}]"),
    };
    let least = r#"version: 1, seed: 1, world: (size: Metres(1024, 1024), sea_level: 0), stages: {"_": Noise(wavelength: 1)}, outputs: {"_": "_"}"#;
    let pipeline = path.with_added_extension("pipeline");
    load(&files.clone().with(&pipeline, format!("Pipeline({least}, {field})").into_bytes()), &pipeline)
}

/// A problem at the first of its places that is in a file, with the others as related ones. `None` if none is.
fn diagnostic(
    workspace: &Workspace,
    files: &Overlaid<'_>,
    path: &Path,
    problem: &Problem,
    severity: u8,
) -> Option<Value> {
    let mut places: Vec<&Problem> = [problem].into_iter().chain(&problem.notes).collect();
    let own =
        places.remove(places.iter().position(|place| path_identity(&place.path) == path_identity(path))?);
    let related = places.iter().filter_map(|place| {
        let location = workspace.location(files, &place.path, |lines| lines.bytes(place))?;
        Some(json!({"location": location, "message": place.message}))
    });
    let lines = lines(files, path);
    Some(json!({
        "range": lines.range(lines.bytes(own)),
        "severity": severity,
        "source": "ecotone",
        "message": problem.message,
        "relatedInformation": related.collect::<Vec<_>>(),
    }))
}
