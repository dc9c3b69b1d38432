//! A pipeline's graph as text that drawing tools read.

use std::collections::BTreeSet;

use super::dag::Graph;
use super::node::Port;

/// What is drawn, in order.
enum Shape {
    /// An id, and lines of text.
    Stage(String, Vec<String>),
    Output(String, Vec<String>),
    /// The start of a frame around one use of a group, and its end.
    Group(String, Vec<String>),
    End,
}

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
        let mut stages: Vec<_> = self
            .in_order()
            .map(|(number, node)| (number, node, &self.pipeline.stages[number].within[..]))
            .collect();
        stages.sort_by_key(|(.., within)| *within);
        let mut open: &[[String; 2]] = &[];
        for (number, node, within) in stages {
            let shared = open.iter().zip(within).take_while(|(a, b)| a == b).count();
            shapes.extend(open[shared..].iter().map(|_| Shape::End));
            shapes.extend(
                (shared..within.len())
                    .map(|depth| Shape::Group(format!("cluster_{number}_{depth}"), within[depth].to_vec())),
            );
            open = within;

            let id = format!("s{number}");
            arrows.extend(node.links.iter().map(|port| arrow(port, &id, node.defaults.contains(port))));
            shapes.push(Shape::Stage(id, vec![node.name.clone(), node.kind.name().to_owned()]));
        }
        shapes.extend(open.iter().map(|_| Shape::End));
        for (number, (name, port)) in self.outputs.iter().enumerate() {
            arrows.insert(arrow(port, &format!("o{number}"), false));
            shapes.push(Shape::Output(format!("o{number}"), vec![name.clone()]));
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
        let label = |lines: &[String]| lines.iter().map(escape).collect::<Vec<_>>().join("\\n");
        let shapes = shapes.iter().map(|shape| match shape {
            Shape::Stage(id, lines) => format!("    {id} [label=\"{}\", shape=box];\n", label(lines)),
            Shape::Output(id, lines) => format!("    {id} [label=\"{}\", shape=ellipse];\n", label(lines)),
            Shape::Group(id, lines) => format!("    subgraph {id} {{ label=\"{}\";\n", label(lines)),
            Shape::End => "    }\n".to_owned(),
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
        let label = |lines: &[String]| {
            lines.iter().map(|line| line.chars().map(entity).collect()).collect::<Vec<String>>().join("<br>")
        };
        let shapes = shapes.iter().map(|shape| match shape {
            Shape::Stage(id, lines) => format!("    {id}[\"{}\"]\n", label(lines)),
            Shape::Output(id, lines) => format!("    {id}([\"{}\"])\n", label(lines)),
            Shape::Group(id, lines) => format!("    subgraph {id}[\"{}\"]\n", label(lines)),
            Shape::End => "    end\n".to_owned(),
        });
        let arrows = arrows.iter().map(|(from, to, label, is_default)| match label.as_str() {
            "" => format!("    {from} --> {to}\n"),
            _ if *is_default => format!("    {from} -.->|{label}| {to}\n"),
            _ => format!("    {from} -->|{label}| {to}\n"),
        });
        format!("flowchart TD\n{}", shapes.chain(arrows).collect::<String>())
    }
}
