//! Answers to the editor's questions about a place in a file.

use std::path::Path;

use anyhow::{Context, Result};
use ecotone::{Loader, Registry};
use ecotone_pipeline::Overlaid;
use ecotone_pipeline::assist::{Assistant, Suggestion, SuggestionKind};
use serde_json::{Value, json};

use crate::positions::Lines;
use crate::workspace::{Workspace, lines, path_of};

struct Question<'a> {
    workspace: &'a Workspace,
    files: &'a Overlaid<'static>,
    pipeline: &'a Path,
    assistant: Assistant<'a>,
    lines: Lines,
    /// The byte that it is about.
    at: usize,
    params: &'a Value,
}

type Answer = fn(&Question<'_>) -> Result<Value>;

/// `None` for a method that is not served.
pub(crate) fn answer(workspace: &Workspace, method: &str, params: &Value) -> Option<Result<Value>> {
    let answer: Answer = match method.strip_prefix("textDocument/")? {
        "completion" => complete,
        "hover" => hover,
        "definition" => definition,
        "prepareRename" => prepare_rename,
        "rename" => rename,
        _ => return None,
    };
    Some(ask(workspace, params, answer))
}

fn ask(workspace: &Workspace, params: &Value, answer: Answer) -> Result<Value> {
    let path = path_of(params).context("the request names no file")?;
    let files = &workspace.files();
    let pipelines = Some(workspace.pipelines_of(files, &path))
        .filter(|all| !all.is_empty())
        .unwrap_or(vec![path.clone()]);
    let Some(assistant) = Assistant::new(files, Registry::default().kinds(), &pipelines, &path) else {
        return Ok(Value::Null);
    };
    let lines = lines(files, &path);
    let at = lines.byte(serde_json::from_value(params["position"].clone())?);
    answer(&Question { workspace, files, pipeline: &pipelines[0], assistant, lines, at, params })
}

fn markdown(text: &str) -> Value {
    json!({"kind": "markdown", "value": text})
}

fn complete(question: &Question<'_>) -> Result<Value> {
    let (suggestions, bytes) = question.assistant.complete(question.at);
    let is_quoted = question.lines.text()[bytes.clone()].starts_with('"');
    let range = question.lines.range(bytes);
    let item = |(number, suggestion): (usize, &Suggestion)| {
        // The protocol's `CompletionItemKind`s: class, field, reference, enum, constant and enum member.
        let kind = match suggestion.kind {
            SuggestionKind::Kind => 7,
            SuggestionKind::Field => 5,
            SuggestionKind::Stage => 18,
            SuggestionKind::Biome => 13,
            SuggestionKind::Constant => 21,
            _ => 20,
        };
        json!({
            "label": suggestion.label,
            "kind": kind,
            "documentation": markdown(&suggestion.doc),
            "filterText": if is_quoted { &suggestion.text } else { &suggestion.label },
            "sortText": format!("{number:05}"),
            "textEdit": {"range": range, "newText": suggestion.text},
        })
    };
    Ok(suggestions.iter().enumerate().map(item).collect())
}

fn hover(question: &Question<'_>) -> Result<Value> {
    let found = question.assistant.hover(question.at);
    Ok(found
        .map(|(doc, bytes)| json!({"contents": markdown(&doc), "range": question.lines.range(bytes)}))
        .into())
}

fn definition(Question { workspace, files, assistant, at, .. }: &Question<'_>) -> Result<Value> {
    Ok(assistant
        .definition(*at)
        .and_then(|place| workspace.location(*files, &place.path, |_| place.bytes))
        .into())
}

fn prepare_rename(question: &Question<'_>) -> Result<Value> {
    let found = question.assistant.stage(question.at).zip(question.assistant.hover(question.at));
    Ok(found
        .map(|((name, _), (_, bytes))| json!({"range": question.lines.range(bytes), "placeholder": name}))
        .into())
}

/// As `ecotone rename`, in the file that defines the stage.
fn rename(question: &Question<'_>) -> Result<Value> {
    let (old, place) =
        question.assistant.stage(question.at).context("only a pipeline's stages can be renamed")?;
    let new = question.params["newName"].as_str().context("the request has no new name")?;
    let renaming =
        Loader::new().files(question.files).rename_in(question.pipeline, &place.path, &old, new)?;
    let uri = question.workspace.uri(&place.path).context("its file has no URI")?;
    Ok(
        json!({"changes": {uri: edits(question.files, &place.path, renaming.text.trim_start_matches('\u{feff}'))}}),
    )
}

/// One edit of all from the first difference to the last, so that the cursor and folds outside that stay.
fn edits(files: &Overlaid<'_>, path: &Path, new: &str) -> Value {
    let lines = lines(files, path);
    let old = lines.text();
    let alike = |(a, b): (&str, &str)| (a == b).then_some(a.len());
    let before: usize = old.split_inclusive('\n').zip(new.split_inclusive('\n')).map_while(alike).sum();
    let after: usize = old[before..]
        .split_inclusive('\n')
        .rev()
        .zip(new[before..].split_inclusive('\n').rev())
        .map_while(alike)
        .sum();
    json!([{"range": lines.range(before..old.len() - after), "newText": new[before..new.len() - after]}])
}
