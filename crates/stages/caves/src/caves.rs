//! The `Caves` stage's settings and inputs. [`carver`](crate::carver) does the work.

use ecotone_core::{
    Colour, Entry, Field, Input, Instances, Job, Param, ParamHandle, Paths, Range, Reach, Result, Role,
    Setup, Stack, Stage, Volume, Weights, settings,
};

use crate::bore::MARGIN;
use crate::carver::Carver;
use crate::cover::Cover;
use crate::forms::Form;
use crate::loose;
use crate::noises::RockNoise;
use crate::rock::{CavesSection, Material, geologies};

/// Makes the ground a volume, with each biome's caves and rock, tunnels, and overhangs on its cliffs.
///
/// `holes` is 1 where the volume's top may differ from the ground, at entrances and overhangs, and 0 elsewhere.
/// Scatter keeps out of it. Natural caves never break the surface, and some are sealed.
#[settings]
pub(crate) struct Caves {
    /// The heights.
    ground: Input<Field>,
    /// The bottom and the top of what is made when a request names no heights, in metres. Natural caves end above the bottom.
    pub(crate) heights: Range,
    /// The biomes underground, whose sections give their caves and materials.
    biomes: Option<Input<Stack<Weights>>>,
    /// The shapes of the caves, where there are no `biomes`.
    #[setting(default = [Halls(), Tubes()])]
    forms: Vec<Form>,
    /// The rock of biomes that name none.
    #[setting(default = "(name: \"rock\", colour: \"#8a867f\")")]
    rock: Material,
    /// The tunnels to bore. Any paths will do: `z` is the floor.
    #[setting(default = [])]
    tunnels: Vec<Input<Paths>>,
    /// The metres of rock that nothing cuts into, from the ground down, such as `Cover` gives.
    #[setting(default = 0, min = 0)]
    cover: Param,
    /// The rivers, lakes and roads that keep the default `Cover` under them.
    #[setting(default = [], default_to = [Rivers, Roads], unless = "cover")]
    paths: Vec<Input<Paths>>,
    /// The places that do.
    #[setting(default = [], default_to = [Places], unless = "cover")]
    places: Vec<Input<Instances>>,
    /// The metres of rock that natural caves leave under the surface.
    #[setting(default = 6, min = 4, max = 1000)]
    pub(crate) roof: f32,
    /// The beds of the rock. Those with a hardness under 1 are the soft ones. Without this, it has beds of its own.
    geology: Option<ecotone_sampling::Geology>,
    /// How far soft beds are cut back into slopes of over 40 degrees, in metres.
    #[setting(default = 4, min = 0, max = 30)]
    pub(crate) overhang: f32,
    /// How uneven the walls are, in metres.
    #[setting(default = 0.7, min = 0, max = 1)]
    pub(crate) roughness: f32,
    /// Metres between the spots at which natural caves are worked out. Finer samples are interpolated.
    #[setting(default = 4, min = 0.001, max = 1000)]
    pub(crate) resolution: f64,
}

impl Stage for Caves {
    type Output = (Volume, Field);
    type Section = CavesSection;

    const VERSION: Option<u32> = Some(2);
    const OUTPUTS: &'static [&'static str] = &["volume", "holes"];
    const ROLES: &'static [Option<Role>] = &[Some(Role::Volume), Some(Role::Holes)];

    fn build(mut self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let (biomes, sections) = match self.biomes.as_ref().map(|biomes| setup.legend(biomes)) {
            Some(biomes) => (biomes.to_vec(), setup.sections::<Self>(&biomes)?),
            None => {
                let soil = Entry::new("soil", Colour([0x8f, 0x9a, 0x5e]));
                (vec![soil], vec![Some(CavesSection::plain(self.forms.clone()))])
            }
        };
        let (legend, geologies) = geologies(&biomes, sections, &self.rock)?;
        self.resolution = setup.world().fit(self.resolution);
        let heights = [self.heights.min, self.heights.max];
        let crumb = loose::MAX_STEPS as f64 * setup.world().step;
        let reach = Reach::metres(crumb);
        let near = reach.plus_metres(MARGIN.into()).plus_samples(1);
        let carver = Carver {
            keys: biomes.iter().map(|biome| setup.seed().child("forms").key(&biome.name)).collect(),
            noise: RockNoise { key: setup.seed().key("rock"), wrap: setup.world().wrap },
            ground: setup.read(&self.ground, reach.plus_samples(2)),
            biomes: self
                .biomes
                .as_ref()
                .map(|input| setup.read(input, reach.plus_samples(2).coarse(self.resolution))),
            tunnels: self.tunnels.iter().map(|input| setup.read(input, near)).collect(),
            beds: self.geology.as_ref().map(|geology| geology.declare(setup, reach)).transpose()?,
            cover: match &self.cover {
                Param::Constant(metres) => ParamHandle::Constant(*metres),
                Param::Field(input) => ParamHandle::Field(setup.read(input, reach)),
            },
            crumb,
            covering: Cover::usual(&self.paths, &self.places).map(|cover| cover.declare(setup, reach)),
            legend: legend.clone(),
            settings: self,
            geologies,
        };
        Ok(Job::area(move |context| carver.make(context)).with_legend(legend).with_heights(heights))
    }
}
