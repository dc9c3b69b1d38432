//! What a stage can ask for while its pipeline loads.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use crate::host::{Declarations, Host, Read};
use crate::{
    Asset, Error, Field, Georeference, Grid, Input, Layer, Legend, Param, Reach, Rect, Regions, Result, Seed,
    Selection, Shapes, Stage, Wrap,
};

/// The facts of a world that every stage shares.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WorldInfo {
    /// A finite world's area, which starts at the origin. `None` for an endless world.
    pub bounds: Option<Rect>,
    /// Metres between samples at full detail.
    pub step: f64,
    /// The sea's height in metres, if there is a sea.
    pub sea_level: Option<f32>,
    /// Which axes repeat. Pass it to all noise and every lattice.
    pub wrap: Wrap,
    /// How an endless world is divided for region stages, if it is.
    pub regions: Option<Regions>,
}

impl WorldInfo {
    /// A world with no sea.
    pub fn new(bounds: Option<Rect>, step: f64) -> Self {
        Self { bounds, step, sea_level: None, wrap: Wrap::default(), regions: None }
    }

    /// The regions that touch `area`. A finite world is one region, wherever the area is.
    pub fn regions_over(&self, area: Rect) -> impl Iterator<Item = Rect> + use<> {
        self.bounds.into_iter().chain(self.regions.into_iter().flat_map(move |regions| regions.over(area)))
    }

    /// Whether a [region](crate::Job::region) job of up to `most` samples can run here at a step. One cannot in a world that
    /// wraps, one that is endless and has no regions, or one that is too large.
    pub fn has_regions_of(&self, step: f64, most: usize) -> bool {
        self.regions.is_some()
            || (self.bounds.is_some() && !self.wrap.any() && self.check_region(step, most).is_ok())
    }

    /// Refuses a step at which a region could hold over `most` samples.
    pub fn check_region(&self, step: f64, most: usize) -> Result<()> {
        let largest = self.bounds.or(self.regions.map(|regions| regions.largest()));
        match largest.filter(|region| Grid::cover(*region, step).len() > most) {
            Some(region) => Err(Error::new(format!(
                "{} x {} m at once are over {most} samples at {step} m; use {:.0} m or more",
                region.width(),
                region.height(),
                (1.05 * (region.width() * region.height() / most as f64).sqrt().max(step)).ceil()
            ))),
            None => Ok(()),
        }
    }

    /// Where things may be placed: the bounds, without end along an axis that wraps.
    pub fn extent(&self) -> Rect {
        let ends = |period: Option<f64>, end: Option<f64>| {
            end.filter(|_| period.is_none()).map_or((f64::MIN, f64::MAX), |end| (0.0, end))
        };
        let (x0, x1) = ends(self.wrap.x, self.bounds.map(|bounds| bounds.x1));
        let (y0, y1) = ends(self.wrap.y, self.bounds.map(|bounds| bounds.y1));
        Rect::new(x0, y0, x1, y1)
    }

    /// A coarse step to work at. In a wrapping world, that is the largest up to `step` that doubling
    /// the world's own gives and that divides the world; any other would leave a seam at the join.
    pub fn fit(&self, step: f64) -> f64 {
        let mut fitted = self.step;
        while self.wrap.any() && 2.0 * fitted <= step && self.wrap.is_divided_by(2.0 * fitted) {
            fitted *= 2.0;
        }
        if self.wrap.any() { fitted } else { step }
    }
}

/// A declared input. [`Context::get`](crate::Context::get) exchanges it for the layer.
#[derive(Debug)]
pub struct Handle<L> {
    pub(crate) index: usize,
    layer: PhantomData<fn() -> L>,
}

impl<L> Clone for Handle<L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L> Copy for Handle<L> {}

/// A declared [`Param`]. [`Context::field`](crate::Context::field) exchanges it for its values.
#[derive(Clone, Copy, Debug)]
pub enum ParamHandle {
    /// The same everywhere.
    Constant(f32),
    /// A field, read on the stage's own grid.
    Field(Handle<Field>),
}

/// The pipeline around a stage that is being built.
pub struct Setup<'a> {
    pub(crate) host: &'a dyn Host,
    pub(crate) declared: Declarations,
}

impl Setup<'_> {
    /// The world's size, step and sea level.
    pub fn world(&self) -> WorldInfo {
        self.host.world()
    }

    /// This stage's own seed, which follows from the world's and the stage's name.
    pub fn seed(&self) -> Seed {
        self.host.seed()
    }

    /// Declares that the stage reads `input` out to `reach`. One input may be read in several ways.
    pub fn read<L: Layer>(&mut self, input: &Input<L>, reach: Reach) -> Handle<L> {
        self.declared.reads.push(Read { input: input.name().to_owned(), reach });
        Handle { index: self.declared.reads.len() - 1, layer: PhantomData }
    }

    /// Declares that the stage reads a number or a field on its own grid.
    pub fn param(&mut self, param: &Param) -> ParamHandle {
        match param {
            Param::Constant(value) => ParamHandle::Constant(*value),
            Param::Field(input) => ParamHandle::Field(self.read(input, Reach::NONE)),
        }
    }

    /// The classes or kinds that an input can hold.
    pub fn legend<L: Layer>(&self, input: &Input<L>) -> Legend {
        self.host.legend(input.name())
    }

    /// The shapes that a selection takes. They are known at once, so a stage can refuse one by name, and set its reach by
    /// their sizes. Its results go by these alone: a change to any other shape of the drawing does not make it run again.
    pub fn shapes(&mut self, selection: &Selection) -> Result<Shapes> {
        let none = || Error::new("name the `Drawing` stage that has these shapes, as in `of: \"drawing\"`");
        let input = selection.of.as_ref().ok_or_else(none)?.name();
        let drawing = self.host.drawing(input).ok_or_else(none)?;
        let taken = drawing.filter(|feature| selection.takes(feature));
        self.declared.shapes.push((input.to_owned(), taken.clone()));
        self.declared.shape_kinds.extend(selection.kinds().map(str::to_owned));
        Ok(taken)
    }

    /// [`Setup::shapes`] for an optional setting with this name. There are none where that is left out.
    pub fn optional_shapes(&mut self, selection: Option<&Selection>, setting: &str) -> Result<Shapes> {
        selection.map_or(Ok(Shapes::default()), |selection| {
            self.shapes(selection).map_err(|error| error.at(setting))
        })
    }

    /// For a stage that makes a drawing: where each of the pipeline's surveys puts the world.
    pub fn georeferences(&self) -> Vec<Georeference> {
        self.host.georeferences()
    }

    /// Whether an input comes from a region stage, and so can be read with [`Reach::WHOLE`].
    pub fn is_region<L: Layer>(&self, input: &Input<L>) -> bool {
        self.host.is_region(input.name())
    }

    /// The bottom and the top of an input with depth. A stage with no depth of its own reads all of that.
    pub fn heights<L: Layer>(&self, input: &Input<L>) -> Option<[f64; 2]> {
        self.host.heights(input.name())
    }

    /// Every biome that the pipeline lists, in order of name.
    pub fn biomes(&self) -> Legend {
        self.host.biomes()
    }

    /// This stage's section from each biome in `legend`, or `None` where the biome has none.
    pub fn sections<S: Stage>(&self, legend: &Legend) -> Result<Vec<Option<S::Section>>> {
        let read = |biome: &str| {
            let section = self.host.section(biome).map(S::Section::deserialize).transpose();
            section.map_err(|error| Error::new(error).in_biome(biome))
        };
        legend.names().map(read).collect()
    }

    /// This stage's section for each class of an input, by number. A biome that has none gets the section's defaults.
    pub fn per_biome<S: Stage>(&self, biomes: &Input<impl Layer>) -> Result<Vec<S::Section>> {
        let legend = self.legend(biomes);
        let usual = |biome: &str| {
            let lack =
                |error: Error| Error::new(format!("the biome `{biome}` needs a section for it: {error}"));
            S::Section::deserialize(self.host.empty_section().map_err(lack)?).map_err(Error::new)
        };
        let own = legend.names().zip(self.sections::<S>(&legend)?);
        own.map(|(biome, section)| section.map_or_else(|| usual(biome), Ok)).collect()
    }

    /// A file's bytes. Stages read files in no other way, so that a game can embed them.
    pub fn load(&self, asset: &Asset) -> Result<Vec<u8>> {
        self.host.load(asset.path())
    }

    /// Says about how many instances or sites the stage makes on a square metre where it is densest, so that a request for too
    /// many is refused before it starts. `cause` names the setting, such as `Error::new("a spacing of 2 m").at("spacing")`.
    pub fn estimate(&mut self, per_square_metre: f64, cause: Error) {
        self.declared.density = Some((per_square_metre, cause));
    }

    /// Says that a setting names a kind of instance that other stages place, without reading any of them. A name that is a
    /// near miss of theirs is then refused. `place` says where it is, such as `Error::new("").at("flowers")`.
    pub fn mention_kind(&mut self, kind: &str, place: Error) {
        self.declared.kinds.push((kind.to_owned(), place));
    }

    /// Says that colours decide more than the outputs' legends, as they do when a painted map is matched against the biomes.
    ///
    /// Without this, a stage that has a [version](Stage::VERSION) keeps its key when a colour changes.
    pub fn depend_on_colours(&mut self) {
        self.declared.depends_on_colours = true;
    }

    /// Says where a survey that the stage reads puts the world. Maps that are exported as TIFF then lie there.
    pub fn place_on_earth(&mut self, georeference: Georeference) {
        self.declared.georeference = Some(georeference);
    }

    /// Refuses a wrapping world, for a stage that would leave a seam where its edges join.
    pub fn refuse_wrapping(&self) -> Result<()> {
        match self.world().wrap.any() {
            true => Err(Error::new("it would leave a seam where the edges join, so the world cannot wrap")),
            false => Ok(()),
        }
    }

    /// Reports something that is allowed but is probably not what the user meant.
    pub fn warn(&mut self, warning: Error) {
        self.declared.warnings.push(warning);
    }
}
