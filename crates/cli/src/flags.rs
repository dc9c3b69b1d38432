//! Groups of flags, and what they choose.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use ecotone::{Rect, Request};
use ecotone_render::{Camera, Cut};

use crate::values::{
    Seeds, area, assignment, height, heights, length, line, name, pair, seeds, shares, size, sun, time,
    viewpoint,
};

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum GraphFormat {
    Dot,
    Mermaid,
}

// Which of a pipeline's worlds is meant.
#[derive(Args, Clone, Default)]
pub(crate) struct Overrides {
    /// Any text or number, in place of the pipeline's seed
    #[arg(long, allow_hyphen_values = true)]
    pub(crate) seed: Option<String>,
    /// A value in place of the pipeline's, such as hills.wavelength=200, or meadow:trees.strays=0 in a biome; may be repeated
    #[arg(long, value_name = "STAGE.FIELD=VALUE", value_parser = assignment)]
    pub(crate) set: Vec<(String, String)>,
    /// A file of edits to apply, in order
    #[arg(long, value_name = "FILE")]
    pub(crate) edits: Option<PathBuf>,
}

// What probe and locate share.
#[derive(Args)]
pub(crate) struct QueryFlags {
    #[command(flatten)]
    pub(crate) overrides: Overrides,
    /// These outputs alone; a stage's name works too
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = name)]
    pub(crate) only: Vec<String>,
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
    /// Threads to work on [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub(crate) threads: Option<u16>,
}

#[derive(Args)]
pub(crate) struct Nearest {
    /// A biome, a kind of instance, or the name of a place or a biome instance
    #[arg(long, value_name = "NAME", required_unless_present = "seeds", conflicts_with = "seeds")]
    pub(crate) nearest: Option<String>,
    /// Where to start [default: the middle of a finite world, or the origin]
    #[arg(long, value_name = "X,Y", alias = "at", allow_hyphen_values = true, value_parser = pair, conflicts_with = "seeds")]
    pub(crate) from: Option<[f64; 2]>,
    /// How far to look [default: all of a finite world, or 8192 steps]
    #[arg(long, value_name = "METRES", allow_negative_numbers = true, value_parser = length, conflicts_with = "seeds")]
    pub(crate) within: Option<f64>,
}

#[derive(Args)]
pub(crate) struct SeedSearch {
    /// The seeds to try, in order, such as 1..200 or oak,ash,7
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, value_parser = seeds, conflicts_with_all = ["seed", "only"])]
    pub(crate) seeds: Option<Seeds>,
    /// The share of land that a world must have, from 0 to 1
    #[arg(long, value_name = "LEAST[,MOST]", value_parser = shares, conflicts_with = "nearest")]
    pub(crate) land: Option<[f32; 2]>,
    /// The biomes that must be on its land
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = name, conflicts_with = "nearest")]
    pub(crate) biomes: Vec<String>,
    /// The area to judge [default: all of a finite world]
    #[arg(long, value_name = "X0,Y0,X1,Y1", allow_hyphen_values = true, value_parser = area, conflicts_with = "nearest")]
    pub(crate) area: Option<Rect>,
    /// Stop after this many are found [default: try all]
    #[arg(long, value_name = "N", conflicts_with = "nearest")]
    pub(crate) count: Option<std::num::NonZero<usize>>,
}

#[derive(Args)]
pub(crate) struct RequestFlags {
    #[command(flatten)]
    pub(crate) overrides: Overrides,
    /// The area in metres, from south-west to north-east [default: all of a finite world]
    #[arg(long, value_name = "X0,Y0,X1,Y1", allow_hyphen_values = true, value_parser = area)]
    area: Option<Rect>,
    /// The bottom and the top of volumes, in metres [default: their stages' own]
    #[arg(long, value_name = "Z0,Z1", allow_hyphen_values = true, value_parser = heights)]
    heights: Option<[f64; 2]>,
    /// These outputs alone; a stage's name works too
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = name, alias = "layer")]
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

impl RequestFlags {
    pub(crate) fn request(&self) -> Request {
        let mut request = Request::default().only(&self.only);
        (request.area, request.step, request.chunk) = (self.area, self.step, self.chunk);
        request.heights = self.heights;
        request
    }
}

#[derive(Args)]
pub(crate) struct View {
    /// Draw a perspective view from here; the height is metres above the ground or the water
    #[arg(long, value_name = "X,Y,HEIGHT", allow_hyphen_values = true, value_parser = viewpoint)]
    camera: Option<[f64; 3]>,
    /// The spot that the camera faces [default: the middle of the area, or due north]
    #[arg(long, value_name = "X,Y[,HEIGHT]", allow_hyphen_values = true, value_parser = viewpoint, requires = "camera")]
    look: Option<[f64; 3]>,
    /// Degrees from the view's left edge to its right
    #[arg(long, value_name = "DEGREES", default_value_t = 60, value_parser = clap::value_parser!(u8).range(1..=150), requires = "camera")]
    fov: u8,
    /// The view's pixels, up to 4096 a side [default: 1920,1080, or 640,360 in a contact sheet]
    #[arg(long, value_name = "WIDTH,HEIGHT", value_parser = size, requires = "camera")]
    pub(crate) size: Option<[usize; 2]>,
    /// The sun's compass bearing and height in degrees [default: low on the camera's left]
    #[arg(long, value_name = "BEARING,HEIGHT", allow_hyphen_values = true, value_parser = sun, requires = "camera")]
    sun: Option<[f32; 2]>,
    /// Draw a cut down through the underground, along a line from the picture's left to its right
    #[arg(long, value_name = "X0,Y0,X1,Y1", allow_hyphen_values = true, value_parser = line, conflicts_with_all = ["camera", "area"])]
    section: Option<[f64; 4]>,
    /// Draw a cut across the underground at this height
    #[arg(long, value_name = "Z", allow_negative_numbers = true, value_parser = height, conflicts_with_all = ["camera", "section", "heights"])]
    level: Option<f64>,
    /// The time of year: spring, summer, autumn, winter, or a number from 0 (midwinter) to 1
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub(crate) season: Option<f64>,
}

impl View {
    pub(crate) fn cut(&self) -> Option<Cut> {
        self.section.map(Cut::Upright).or(self.level.map(Cut::Level))
    }

    /// The camera, if there is one, given the area that it is to show.
    pub(crate) fn camera(&self, area: Option<Rect>) -> Option<Camera> {
        let eye @ [x, y, above] = self.camera?;
        let middle = area.map(|area| area.middle()).map(|[x, y]| [x, y, 0.0]);
        let middle = middle.filter(|middle| (middle[0] - x).abs() + (middle[1] - y).abs() > 10.0);
        let mut camera = Camera::new(eye, self.look.or(middle).unwrap_or([x, y + 500.0 + 3.0 * above, 0.0]));
        (camera.field_of_view, camera.size, camera.sun) =
            (self.fov.into(), self.size.unwrap_or(camera.size), self.sun);
        Some(camera)
    }
}
