//! The commands and their arguments.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Parser, Subcommand};
use ecotone::Shard;

use crate::flags::{GraphFormat, Nearest, Overrides, QueryFlags, RequestFlags, SeedSearch, View};
use crate::formats::{Format, FormatFlags};
use crate::values::{Point, Seeds, png_path, point, seeds};

/// Turns a RON pipeline and a seed into a game world.
#[derive(Parser)]
#[command(name = "ecotone", version)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Start a commented pipeline from a template, with the files that it needs
    New {
        /// The pipeline to write
        #[arg(default_value = "world.ron")]
        path: PathBuf,
        /// The shipped pipeline to start from
        #[arg(long, visible_alias = "from", value_name = "NAME", default_value = "hills", ignore_case = true, value_parser = PossibleValuesParser::new(ecotone_pipelines::names()))]
        template: String,
    },
    /// Start a crate with a stage of your own, its tests, and a program that is this command plus that stage
    NewStage {
        /// The folder to make; its name is the crate's and the stage's, such as sand-ripples for SandRipples
        folder: PathBuf,
        /// Depend on Ecotone by this git URL [default: the URL and the commit of `cargo install --git`, if that built this program]
        #[arg(long, value_name = "URL", conflicts_with = "path")]
        git: Option<String>,
        /// Depend on this checkout of Ecotone [default: the one that this program was built from, if it is there]
        #[arg(long, value_name = "DIR")]
        path: Option<PathBuf>,
    },
    /// Write a world folder: a manifest, compressed chunks and preview.png; a run that was cut short goes on
    Generate {
        /// The pipeline [default: the built-in island]
        pipeline: Option<PathBuf>,
        /// The folder to write
        #[arg(long, value_name = "DIR", default_value = "world")]
        out: PathBuf,
        /// Make only the Ith of N shares, counted from 1; shards may run at once, and the last finishes the folder
        #[arg(long, value_name = "I/N")]
        shard: Option<Shard>,
        /// Delete another world that the folder holds; without this, only the same pipeline file name, seed, area and step update it
        #[arg(long)]
        replace: bool,
        #[command(flatten)]
        flags: RequestFlags,
    },
    /// Write a world in another program's format
    Export {
        /// A pipeline or a world folder
        source: PathBuf,
        /// The format
        #[arg(long, value_name = "FORMAT", ignore_case = true)]
        to: Format,
        /// The folder to write
        #[arg(long, value_name = "DIR", default_value = "export")]
        out: PathBuf,
        #[command(flatten)]
        format_flags: FormatFlags,
        #[command(flatten)]
        flags: RequestFlags,
    },
    /// Draw a map, a view from --camera, or a --section, without storing the world; with --only and one name, map that layer alone
    Preview {
        /// A pipeline or a world folder [default: the built-in island]
        source: Option<PathBuf>,
        /// The picture to write
        #[arg(long, value_name = "FILE.png", default_value = "preview.png", value_parser = png_path)]
        out: PathBuf,
        /// Draw a contact sheet of these seeds, such as 1..12 or oak,ash,7
        #[arg(long, value_name = "LIST", allow_hyphen_values = true, value_parser = seeds, conflicts_with_all = ["seed", "section", "level"])]
        seeds: Option<Seeds>,
        #[command(flatten)]
        view: View,
        #[command(flatten)]
        flags: RequestFlags,
    },
    /// Say what each output has at a spot, and why each kind can or cannot stand there
    Probe {
        /// A pipeline or a world folder [default: the built-in island]
        source: Option<PathBuf>,
        /// The spot in metres; with a height, outputs with depth are read there, and not all the way down
        #[arg(long, value_name = "X,Y[,Z]", allow_hyphen_values = true, value_parser = point)]
        at: Point,
        #[command(flatten)]
        query: QueryFlags,
    },
    /// Find the nearest biome, kind or name; or with --seeds, the seeds whose worlds meet conditions
    Locate {
        /// A pipeline or a world folder [default: the built-in island]
        source: Option<PathBuf>,
        #[command(flatten)]
        nearest: Nearest,
        #[command(flatten)]
        seed_search: SeedSearch,
        #[command(flatten)]
        query: QueryFlags,
    },
    /// Compare two worlds: a Markdown table of what changed, where and by how much, and a picture
    Diff {
        /// A pipeline or a world folder
        before: PathBuf,
        /// Another
        after: PathBuf,
        /// The picture to write
        #[arg(long, value_name = "FILE.png", default_value = "diff.png", value_parser = png_path)]
        out: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        flags: RequestFlags,
    },
    /// Write found places, roads, rivers and lakes out as a drawing, to keep them while the rest changes; --only, --area and --name pick some
    Freeze {
        /// A pipeline or a world folder
        source: PathBuf,
        /// The GeoJSON file; what it holds already is kept
        #[arg(long, value_name = "FILE", default_value = "frozen.geojson")]
        out: PathBuf,
        /// Only the places with these names, and the roads that end at them
        #[arg(long, value_name = "NAME")]
        name: Vec<String>,
        #[command(flatten)]
        flags: RequestFlags,
    },
    /// Validate a pipeline and every file that it names, without generating
    Check {
        /// The pipeline
        pipeline: PathBuf,
        #[command(flatten)]
        overrides: Overrides,
    },
    /// Judge a pipeline's `asserts`; the status is 1 if one fails
    Test {
        /// The pipeline
        pipeline: PathBuf,
        /// Judge each of these seeds, such as 1..20 or oak,ash,7
        #[arg(long, value_name = "LIST", allow_hyphen_values = true, value_parser = seeds, conflicts_with = "seed")]
        seeds: Option<Seeds>,
        #[command(flatten)]
        overrides: Overrides,
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Threads to work on [default: one for each core]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
        threads: Option<u16>,
    },
    /// Print a pipeline's stages as a graph
    Graph {
        /// The pipeline
        pipeline: PathBuf,
        /// The graph's language
        #[arg(long, value_name = "FORMAT", default_value = "dot", alias = "format", ignore_case = true)]
        to: GraphFormat,
        #[command(flatten)]
        overrides: Overrides,
    },
    /// Rename a stage and keep the world; comments stay, and no other file changes
    Rename {
        /// The pipeline
        pipeline: PathBuf,
        /// The stage's name
        old: String,
        /// Its new name
        new: String,
        /// Change this file in place of the pipeline: the included one, or the group's, that defines the stage
        #[arg(long, value_name = "FILE")]
        file: Option<PathBuf>,
    },
    /// List the kinds of stage and the groups, or describe one and its parameters
    Stages {
        /// The kind or the group to describe
        kind: Option<String>,
        /// Know this pipeline's own groups too
        #[arg(long = "in", value_name = "PIPELINE", conflicts_with = "markdown")]
        pipeline: Option<PathBuf>,
        /// Print the whole reference page
        #[arg(long, conflicts_with = "kind")]
        markdown: bool,
    },
    /// Serve an editor as a language server, on standard input and output
    Lsp {
        /// Does nothing; some editors pass it to every server
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print a script that completes this command in a shell
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}
