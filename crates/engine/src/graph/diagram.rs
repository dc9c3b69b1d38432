//! A pipeline's graph as text that drawing tools read.

use std::collections::BTreeSet;

use super::dag::Graph;
use super::node::Port;

/// A box's id, its lines of text, and whether it is an output.
type Shape = (String, Vec<String>, bool);
/// An arrow's two ids and its label.
type Arrow = (String, String, &'static str);

impl Graph {
    fn figure(&self) -> (Vec<Shape>, BTreeSet<Arrow>) {
        let arrow = |port: &Port, to: &str| {
            (format!("s{}", port.stage), to.to_owned(), self.node(port.stage).kind.outputs()[port.output].0)
        };
        let (mut shapes, mut arrows) = (Vec::new(), BTreeSet::new());
        for (number, node) in self.in_order() {
            let id = format!("s{number}");
            arrows.extend(node.links.iter().map(|port| arrow(port, &id)));
            shapes.push((id, vec![node.name.clone(), node.kind.name().to_owned()], false));
        }
        for (number, (name, port)) in self.outputs.iter().enumerate() {
            arrows.insert(arrow(port, &format!("o{number}")));
            shapes.push((format!("o{number}"), vec![name.clone()], true));
        }
        (shapes, arrows)
    }

    /// The stages and outputs as a Graphviz DOT graph.
    pub fn to_dot(&self) -> String {
        let (shapes, arrows) = self.figure();
        let escape = |line: &String| {
            line.replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('&', "&amp;")
                .replace(char::is_control, " ")
        };
        let shapes = shapes.iter().map(|(id, lines, is_output)| {
            let label: Vec<String> = lines.iter().map(escape).collect();
            format!(
                "    {id} [label=\"{}\", shape={}];\n",
                label.join("\\n"),
                if *is_output { "ellipse" } else { "box" }
            )
        });
        let arrows = arrows.iter().map(|(from, to, label)| match *label {
            "" => format!("    {from} -> {to};\n"),
            _ => format!("    {from} -> {to} [label=\"{label}\"];\n"),
        });
        format!("digraph pipeline {{\n{}}}\n", shapes.chain(arrows).collect::<String>())
    }

    /// The stages and outputs as a Mermaid flowchart.
    pub fn to_mermaid(&self) -> String {
        let (shapes, arrows) = self.figure();
        let entity = |c: char| {
            if c.is_alphanumeric() || c == ' ' { c.to_string() } else { format!("#{};", u32::from(c)) }
        };
        let shapes = shapes.iter().map(|(id, lines, is_output)| {
            let label: Vec<String> = lines.iter().map(|line| line.chars().map(entity).collect()).collect();
            let (open, close) = if *is_output { ("([", "])") } else { ("[", "]") };
            format!("    {id}{open}\"{}\"{close}\n", label.join("<br>"))
        });
        let arrows = arrows.iter().map(|(from, to, label)| match *label {
            "" => format!("    {from} --> {to}\n"),
            _ => format!("    {from} -->|{label}| {to}\n"),
        });
        format!("flowchart TD\n{}", shapes.chain(arrows).collect::<String>())
    }
}
