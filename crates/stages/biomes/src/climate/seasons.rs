//! The `Seasons` stage.

use std::collections::BTreeMap;

use ecotone_core::{Calendar, Error, Job, Result, Setup, Stage, settings};

/// Gives each biome a calendar: when its leaves come, turn and fall, where snow lies, and when its flowers show.
///
/// No stage reads it, so the time of year moves nothing. A game asks the output for a state, and
/// `preview --season` draws one.
#[settings]
pub(crate) struct Seasons {
    /// The calendar of biomes that have no section.
    #[setting(default = "(leaves: (0.3, 0.86))")]
    usual: Calendar,
    /// The most that an instance of a biome runs early or late, in years.
    #[setting(default = 0.03, min = 0, max = 0.5)]
    spread: f64,
}

impl Stage for Seasons {
    type Output = ecotone_core::Seasons;
    type Section = Calendar;

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let biomes = setup.biomes();
        let own = biomes.names().zip(setup.sections::<Self>(&biomes)?);
        let own: BTreeMap<String, Calendar> =
            own.filter_map(|(name, calendar)| Some((name.to_owned(), calendar?))).collect();
        for (biome, flower) in
            own.iter().flat_map(|(biome, calendar)| calendar.flowers().map(move |it| (biome, it)))
        {
            setup.mention_kind(flower, Error::new("").at(format!("flowers.{flower}")).in_biome(biome));
        }
        for flower in self.usual.flowers() {
            setup.mention_kind(flower, Error::new("").at(format!("usual.flowers.{flower}")));
        }
        let seasons = ecotone_core::Seasons::new(own, self.usual, self.spread);
        Ok(Job::area(move |_| Ok(seasons.clone())))
    }
}
