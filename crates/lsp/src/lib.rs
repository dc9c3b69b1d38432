//! A language server for pipelines, biome files and groups.
//!
//! `ecotone_pipeline::assist` knows the language, and this crate the protocol. `workspace` holds the editor's unsaved files,
//! and finds the pipeline that each belongs to. `diagnostics` loads that as `ecotone check` would, `requests` answers
//! questions, and `positions` counts columns as editors do.

mod diagnostics;
mod positions;
mod requests;
mod workspace;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
pub use lsp_server::Connection;
use lsp_server::{ErrorCode, Message, Notification, Response};
use serde_json::{Value, json};

use crate::workspace::Workspace;

/// Files are judged once typing has paused for this long.
const PAUSE: Duration = Duration::from_millis(120);

/// Serves an editor on standard input and output, until it says to stop.
pub fn serve_standard_streams() -> Result<()> {
    let (connection, threads) = Connection::stdio();
    serve(connection)?;
    Ok(threads.join()?)
}

/// Serves an editor until it says to stop, or hangs up.
pub fn serve(connection: Connection) -> Result<()> {
    connection.initialize(json!({
        // The whole text at each change.
        "textDocumentSync": {"openClose": true, "change": 1, "save": true},
        "completionProvider": {"triggerCharacters": ["\"", "(", "."]},
        "hoverProvider": true,
        "definitionProvider": true,
        "renameProvider": {"prepareProvider": true},
    }))?;
    let mut workspace = Workspace::default();
    let mut published = BTreeMap::new();
    let mut is_stale = false;
    loop {
        let message = match connection.receiver.recv_timeout(if is_stale { PAUSE } else { Duration::MAX }) {
            Ok(message) => message,
            Err(error) if error.is_disconnected() => return Ok(()),
            Err(_) => {
                publish(&connection, &workspace, &mut published)?;
                is_stale = false;
                continue;
            }
        };
        match message {
            Message::Request(request) if connection.handle_shutdown(&request)? => return Ok(()),
            Message::Request(request) => {
                let response = match requests::answer(&workspace, &request.method, &request.params) {
                    Some(Ok(result)) => Response::new_ok(request.id, result),
                    Some(Err(error)) => {
                        Response::new_err(request.id, ErrorCode::RequestFailed as i32, format!("{error:#}"))
                    }
                    None => Response::new_err(request.id, ErrorCode::MethodNotFound as i32, request.method),
                };
                connection.sender.send(response.into())?;
            }
            Message::Notification(notification) if notification.method == "exit" => return Ok(()),
            Message::Notification(notification) => {
                is_stale |= workspace.update(&notification.method, &notification.params)
            }
            Message::Response(_) => {}
        }
    }
}

/// Sends each open file's diagnostics, since a change to one can mend or break another, and clears those of closed files.
fn publish(
    connection: &Connection,
    workspace: &Workspace,
    published: &mut BTreeMap<String, Vec<Value>>,
) -> Result<()> {
    let found = diagnostics::of_open_files(workspace);
    let closed = published.keys().filter(|uri| !found.contains_key(*uri)).map(|uri| (uri, &[][..]));
    for (uri, diagnostics) in found.iter().map(|(uri, all)| (uri, &all[..])).chain(closed) {
        let params = json!({"uri": uri, "diagnostics": diagnostics});
        connection
            .sender
            .send(Notification::new("textDocument/publishDiagnostics".to_owned(), params).into())?;
    }
    *published = found;
    Ok(())
}
