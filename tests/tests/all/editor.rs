//! The language server, as an editor drives it.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::command::Scratch;
use crate::{assert_mentions, repository};

const BIOME: &str =
    r##"Biome(name: "lea", colour: "#9a6", sections: {"trees": (items: [(kind: "oak", spacing: gap)])})"##;
const TEXT: &str = r#"Pipeline(version: 1, seed: "🌲", world: (size: Metres(99, 99)), biomes: ["b/lea.ron"], constants: {"gap": 4},
    stages: {
        "hills": Noise(wavelength: 30),
        "land": Drained(ground: "hills"),
        "zones": Bands(input: "hills", bands: [(biome: "lea")]),
        "trees": Trees(ground: "land", biomes: "zones"),
    },
    outputs: {"height": "land"},
)"#;

struct Editor {
    scratch: Scratch,
    server: Child,
    answers: BufReader<ChildStdout>,
}

impl Editor {
    fn start() -> Self {
        let scratch = Scratch::new();
        fs::create_dir(scratch.path("b")).unwrap();
        fs::write(scratch.path("b/lea.ron"), BIOME).unwrap();
        fs::write(scratch.path("p.ron"), TEXT).unwrap();
        let mut server = scratch.command("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut editor = Self { answers: BufReader::new(server.stdout.take().unwrap()), scratch, server };
        editor.request("initialize", json!({"capabilities": {}}));
        editor.send(json!({"method": "initialized", "params": {}}));
        editor
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        let body = message.to_string();
        write!(self.server.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    fn wait(&mut self, is_it: impl Fn(&Value) -> bool) -> Value {
        loop {
            let header = (&mut self.answers).lines().map(Result::unwrap).take(2).collect::<String>();
            let mut body = vec![0; header.trim_start_matches("Content-Length: ").parse().unwrap()];
            self.answers.read_exact(&mut body).unwrap();
            let message = serde_json::from_slice(&body).unwrap();
            if is_it(&message) {
                return message;
            }
        }
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"id": 1, "method": method, "params": params}));
        self.wait(|message| message["id"] == 1)
    }

    fn uri(&self, file: &str) -> String {
        format!(
            "file:///{}",
            self.scratch.path(file).to_string_lossy().replace('\\', "/").trim_start_matches('/')
        )
    }

    fn open(&mut self, file: &str, text: &str) {
        self.send(json!({"method": "textDocument/didOpen", "params": {"textDocument": {"uri": self.uri(file), "text": text}}}));
    }

    fn diagnostics(&mut self, file: &str, text: &str) -> Value {
        self.open(file, text);
        let uri = self.uri(file);
        self.wait(|message| message["params"]["uri"] == uri)["params"]["diagnostics"].take()
    }

    /// Asks about the place of the `|` in a text.
    fn ask(&mut self, method: &str, file: &str, text: &str) -> Value {
        self.open(file, &text.replacen('|', "", 1));
        let params = json!({"textDocument": {"uri": self.uri(file)}, "position": position(text, "|"), "newName": "downs"});
        let mut answer = self.request(&format!("textDocument/{method}"), params);
        assert!(answer["error"].is_null(), "{answer}");
        answer["result"].take()
    }

    fn completions(&mut self, file: &str, text: &str) -> Vec<String> {
        let items = self.ask("completion", file, text);
        items
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["textEdit"]["newText"].as_str().unwrap().to_owned())
            .collect()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}

fn position(text: &str, of: &str) -> Value {
    let before = &text[..text.find(of).unwrap()];
    json!({"line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count()})
}

#[test]
fn faults_are_marked_where_they_are_and_cleared_when_mended() {
    let mut editor = Editor::start();
    let text = TEXT.replace("size:", "sise:").replace('\n', "\r\n");
    let found = editor.diagnostics("p.ron", &text);
    assert_eq!(
        found[0]["range"],
        json!({"start": position(&text, "sise"), "end": position(&text, ": Metres")})
    );
    // One within a built-in group is shown at its use.
    let text = TEXT.replace("Metres(99, 99)", "Endless");
    assert_eq!(editor.diagnostics("p.ron", &text)[0]["range"]["start"], position(&text, "Drained"));
    assert_eq!(editor.diagnostics("p.ron", TEXT), json!([]));
    assert_eq!(editor.diagnostics("scene.ron", "Scene(half: ["), json!([]));

    // A biome's file is judged by the pipeline that lists it, which is not open.
    let mut editor = Editor::start();
    let found = editor.diagnostics("b/lea.ron", &BIOME.replace("spacing", "spaceing"));
    assert_mentions(&found.to_string(), &["did you mean `spacing`"]);
    assert_eq!(editor.request("shutdown", Value::Null)["result"], Value::Null);
    editor.send(json!({"method": "exit"}));
    assert!(editor.server.wait().unwrap().success());
}

#[test]
fn half_typed_files_are_completed() {
    let mut editor = Editor::start();
    let trees = r#""trees": Trees(ground: "land", biomes: "zones"),"#;
    let cases: [(&str, &[&str], &[&str]); 10] = [
        (r#""new": No|"#, &["Noise", "Forest"], &["gap"]),
        (r#""new": Noise(wavelength: 3, oc|"#, &["octaves: ", "known_as: "], &["wavelength: "]),
        (r#""new": Noise(fractal: |, gain: 1),"#, &["Ridged", "gap"], &["octaves: "]),
        (
            r#""new": Slope(input: "|"#,
            &["\"hills\"", "\"land.water\""],
            &["\"zones\"", "\"land.rivers\"", "gap"],
        ),
        (r#""new": Trees(biomes: |)"#, &["\"zones\"", "\"land.biomes\""], &["\"hills\""]),
        (r#""new": Bands(bands: [(biome: "l|"), "#, &["\"lea\""], &[]),
        (r#""new": Forest(items: [(kind: "a", needs: [Slope(|"#, &["within: ", "soft: "], &["kind: "]),
        (r#""new": Drained(|),"#, &["ground: ", "source: "], &[]),
        (
            r#""new": Formula(inputs: {"h": "hills"}, formula: "2 * sm|"),"#,
            &["smoothstep", "h", "gap", "x"],
            &["hills"],
        ),
        (r#"// "new": Noise(|"#, &[], &["octaves: "]),
    ];
    for (typed, offered, withheld) in cases {
        // What follows it must still be known.
        let found = editor.completions(
            "p.ron",
            &TEXT.replace(trees, "").replace("stages: {", &format!("stages: {{{typed}")),
        );
        assert!(offered.iter().all(|it| found.contains(&(*it).to_owned())), "{typed}: {found:?}");
        assert!(!withheld.iter().any(|it| found.contains(&(*it).to_owned())), "{typed}: {found:?}");
    }
    let shared = TEXT
        .replace("\"gap\": 4", "\"oak\": (|), \"wood\": [oak]")
        .replace("biomes: \"zones\"", "items: wood");
    assert_mentions(&editor.completions("p.ron", &shared).concat(), &["spacing: "]);
    assert_mentions(
        &editor.completions("p.ron", &TEXT.replace("outputs:", "set: {\"|\n}, outputs:")).concat(),
        &["\"hills.gain\": "],
    );
    editor.open("p.ron", TEXT);
    assert_mentions(
        &editor.completions("b/lea.ron", &BIOME.replace("{", "{|, ")).concat(),
        &["\"land/eroded\": "],
    );
    assert_mentions(
        &editor.completions("b/lea.ron", &BIOME.replace("(items", "(|, items")).concat(),
        &["strays: "],
    );
}

#[test]
fn a_name_has_its_documentation_and_its_definition_and_can_be_changed() {
    let mut editor = Editor::start();
    for (from, to, words) in [
        ("Noise", "No|ise", "Fractal noise"),
        ("wavelength", "wave|length", "largest features"),
        ("Drained", "|Drained", "`rain`"),
    ] {
        assert_mentions(
            editor.ask("hover", "p.ron", &TEXT.replace(from, to))["contents"]["value"].as_str().unwrap(),
            &[words],
        );
    }
    let cases = [
        (
            "p.ron",
            TEXT.replace("ground: \"land\"", "ground: \"la|nd.height\""),
            "p.ron",
            position(TEXT, "\"land\""),
        ),
        ("p.ron", TEXT.replace("biome: \"lea", "biome: \"l|ea"), "b/lea.ron", position(BIOME, "\"lea\"")),
        ("p.ron", TEXT.replace("b/lea", "b/|lea"), "b/lea.ron", position(BIOME, "Biome")),
        ("b/lea.ron", BIOME.replace("gap", "g|ap"), "p.ron", position(TEXT, "\"gap\"")),
        ("b/lea.ron", BIOME.replace("trees", "tr|ees"), "p.ron", position(TEXT, "\"trees\"")),
    ];
    for (file, text, target, start) in cases {
        let found = editor.ask("definition", file, &text);
        assert_eq!((&found["uri"], &found["range"]["start"]), (&json!(editor.uri(target)), &start), "{text}");
    }
    let edit = editor.ask("rename", "p.ron", &TEXT.replace("input: \"hills", "input: \"hil|ls"))["changes"]
        [editor.uri("p.ron")][0]
        .take();
    let lines: String = TEXT.split_inclusive('\n').skip(2).take(3).collect();
    assert_eq!(edit["newText"], lines.replace("hills", "downs").replace("30", "30, known_as: \"hills\""));
    assert_eq!([&edit["range"]["start"]["line"], &edit["range"]["end"]["line"]], [2, 5]);
}

#[test]
fn any_start_of_a_file_can_be_asked_about() {
    let text = fs::read(repository("pipelines/canyon.ron")).unwrap();
    let helped = (0..text.len()).step_by(23).filter(|end| ecotone_fuzz::editor(&text[..*end])).count();
    assert!(helped > 100, "{helped}");
}
