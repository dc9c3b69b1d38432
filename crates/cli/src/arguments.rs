//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use ecotone::{Rect, Request};

/// Turns a RON pipeline and a seed into a game world.
#[derive(Parser)]
#[command(name = "ecotone", version)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Write a world folder: a manifest, compressed chunks and preview.png
    Generate {
        /// The pipeline [default: the built-in island]
        pipeline: Option<PathBuf>,
        /// The folder to write
        #[arg(long, value_name = "DIR", default_value = "world")]
        out: PathBuf,
        #[command(flatten)]
        choices: Choices,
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
        choices: Choices,
    },
    /// Draw a map without storing the world; with --only and one name, draw that layer alone
    Preview {
        /// A pipeline or a world folder [default: the built-in island]
        source: Option<PathBuf>,
        /// The picture to write
        #[arg(long, value_name = "FILE.png", default_value = "preview.png", value_parser = png_path)]
        out: PathBuf,
        #[command(flatten)]
        choices: Choices,
    },
    /// Validate a pipeline and every file that it names, without generating
    Check {
        /// The pipeline
        pipeline: PathBuf,
        #[command(flatten)]
        seed: SeedChoice,
    },
    /// Print a pipeline's stages as a graph
    Graph {
        /// The pipeline
        pipeline: PathBuf,
        /// The graph's language
        #[arg(long, value_name = "FORMAT", default_value = "dot", alias = "format", ignore_case = true)]
        to: GraphFormat,
    },
    /// List the kinds of stage, or describe one and its parameters
    Stages {
        /// The kind to describe
        kind: Option<String>,
        /// Print the whole reference page
        #[arg(long, conflicts_with = "kind")]
        markdown: bool,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Format {
    /// NumPy arrays for rasters, CSV for instances
    Npy,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum GraphFormat {
    Dot,
    Mermaid,
}

#[derive(Args, Default)]
pub(crate) struct SeedChoice {
    /// Any text or number, in place of the pipeline's seed
    #[arg(long, allow_hyphen_values = true)]
    pub(crate) seed: Option<String>,
}

#[derive(Args)]
pub(crate) struct Choices {
    #[command(flatten)]
    pub(crate) seed: SeedChoice,
    /// The area in metres, from south-west to north-east [default: all of a finite world]
    #[arg(long, value_name = "X0,Y0,X1,Y1", allow_hyphen_values = true, value_parser = area)]
    area: Option<Rect>,
    /// These outputs alone; a stage's name works too
    #[arg(long, value_name = "A,B", value_delimiter = ',', alias = "layer")]
    only: Vec<String>,
    /// Metres between the rasters' samples; instances never depend on it
    #[arg(long, value_name = "METRES", allow_negative_numbers = true, value_parser = length)]
    step: Option<f64>,
    /// The side of a chunk, a whole number of steps; it never changes the world
    #[arg(long, value_name = "METRES", allow_negative_numbers = true, value_parser = length)]
    chunk: Option<f64>,
    /// Threads to work on [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub(crate) threads: Option<u16>,
}

impl Choices {
    pub(crate) fn request(&self) -> Request {
        let mut request = Request::default().only(self.only.iter().map(|name| name.trim()));
        (request.area, request.step, request.chunk) = (self.area, self.step, self.chunk);
        request
    }
}

fn number(text: &str) -> Result<f64, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .ok_or_else(|| format!("`{text}` is not a finite number"))
}

fn length(text: &str) -> Result<f64, String> {
    Some(number(text)?).filter(|length| *length > 0.0).ok_or_else(|| "it must be above 0".to_owned())
}

fn area(text: &str) -> Result<Rect, String> {
    match text.split(',').map(number).collect::<Result<Vec<_>, _>>()?[..] {
        [x0, y0, x1, y1] if x0 < x1 && y0 < y1 => Ok(Rect::new(x0, y0, x1, y1)),
        [_, _, _, _] => Err("X0 must be under X1, and Y0 under Y1".to_owned()),
        _ => Err("expected four numbers, such as 0,0,1024,1024".to_owned()),
    }
}

fn png_path(text: &str) -> Result<PathBuf, String> {
    Some(PathBuf::from(text))
        .filter(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("png")))
        .ok_or_else(|| "the name must end in .png".to_owned())
}
