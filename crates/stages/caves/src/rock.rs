//! What each biome's ground is made of.

use ecotone_core::{Colour, Entry, Legend, Result, Volume, settings};

use crate::forms::Form;

/// What a sample of solid ground is made of. Those of one name are one material.
#[settings]
pub(crate) struct Material {
    /// Its name in the output.
    name: String,
    /// Its colour in pictures.
    colour: Colour,
}

/// A biome's caves and ground.
#[settings]
#[derive(Default)]
pub(crate) struct CavesSection {
    /// The shapes of its caves, which join where they cross. Across a border, one biome's give way to the next's.
    #[setting(default = [])]
    forms: Vec<Form>,
    /// Its rock. Without this, the stage's.
    rock: Option<Material>,
    /// A second rock, which lies in beds through the first.
    beds: Option<Material>,
    /// What lies on its caves' floors.
    floor: Option<Material>,
    /// What covers gentle ground, if it is a surface biome. Without this, a material of its own name and colour.
    soil: Option<Material>,
}

/// A biome's forms and materials.
pub(crate) struct Geology {
    pub(crate) forms: Vec<Form>,
    /// The number of the material of each part of the ground.
    pub(crate) materials: [u16; Self::PARTS],
}

impl Geology {
    pub(crate) const AIR: u32 = 0;
    pub(crate) const SOIL: u32 = 1;
    /// The next part is the soft beds.
    pub(crate) const ROCK: u32 = 2;
    /// Added to another part, where that is a cave's floor.
    pub(crate) const FLOOR: u32 = 4;
    /// Air, soil, rock and beds, each as it is and as a floor.
    pub(crate) const PARTS: usize = 8;
}

/// The materials, with air first, and each biome's geology.
pub(crate) fn geologies(
    biomes: &[Entry],
    sections: Vec<Option<CavesSection>>,
    usual: &Material,
) -> Result<(Legend, Vec<Geology>)> {
    let mut entries = vec![Entry::new("air", Colour([0; 3]))];
    let mut number = |Material { name, colour }: &Material| {
        let known = entries.iter().skip(1).position(|entry| entry.name == *name);
        entries.extend(known.is_none().then(|| Entry::new(name, *colour)));
        known.map_or(entries.len() - 1, |at| at + 1) as u16
    };
    let geology = |(biome, section): (&Entry, Option<CavesSection>)| {
        let CavesSection { forms, rock, beds, floor, soil } = section.unwrap_or_default();
        let rock = number(rock.as_ref().unwrap_or(usual));
        let beds = beds.as_ref().map_or(rock, &mut number);
        let floor = floor.as_ref().map(&mut number);
        let soil = number(&soil.unwrap_or(Material { name: biome.name.clone(), colour: biome.colour }));
        let parts = [Volume::AIR, soil, rock, beds];
        Geology {
            forms,
            materials: std::array::from_fn(|part| floor.filter(|_| part > 4).unwrap_or(parts[part % 4])),
        }
    };
    let geologies = biomes.iter().zip(sections).map(geology).collect();
    Ok((Legend::new(entries)?, geologies))
}

impl CavesSection {
    /// What serves for every biome where the stage has none.
    pub(crate) fn plain(forms: Vec<Form>) -> Self {
        Self { forms, ..Self::default() }
    }
}
