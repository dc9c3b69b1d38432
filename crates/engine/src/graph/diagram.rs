//! A pipeline's graph as text that drawing tools read.

use std::collections::BTreeSet;

use super::dag::Graph;
use super::node::Port;

/// A box's id, its lines of text, and whether it is an output.
type Shape = (String, Vec<String>, bool);
/// An arrow's two ids, its label, and whether it is a default.
type Arrow = (String, String, String, bool);

impl Graph {
    fn figure(&self) -> (Vec<Shape>, BTreeSet<Arrow>) {
        let arrow = |port: &Port, to: &str, is_default: bool| {
            let label = match self.role_of(*port).filter(|_| is_default) {
                Some(role) => format!("{} by default", role.name()),
                None => self.node(port.stage).kind.outputs()[port.output].0.to_owned(),
            };
            (format!("s{}", port.stage), to.to_owned(), label, is_default)
        };
        let (mut shapes, mut arrows) = (Vec::new(), BTreeSet::new());
        for (number, node) in self.in_order() {
            let id = format!("s{number}");
            arrows.extend(node.links.iter().map(|port| arrow(port, &id, node.defaults.contains(port))));
            shapes.push((id, vec![node.name.clone(), node.kind.name().to_owned()], false));
        }
        for (number, (name, port)) in self.outputs.iter().enumerate() {
            arrows.insert(arrow(port, &format!("o{number}"), false));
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
        let arrows = arrows.iter().map(|(from, to, label, is_default)| match label.as_str() {
            "" => format!("    {from} -> {to};\n"),
            _ if *is_default => format!("    {from} -> {to} [label=\"{label}\", style=dashed];\n"),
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
        let arrows = arrows.iter().map(|(from, to, label, is_default)| match label.as_str() {
            "" => format!("    {from} --> {to}\n"),
            _ if *is_default => format!("    {from} -.->|{label}| {to}\n"),
            _ => format!("    {from} -->|{label}| {to}\n"),
        });
        format!("flowchart TD\n{}", shapes.chain(arrows).collect::<String>())
    }
}
