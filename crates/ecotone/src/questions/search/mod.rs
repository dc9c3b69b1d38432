//! The nearest biome, kind or name.

mod scan;

use ecotone_core::math::libm;
use ecotone_core::{BiomeInstances, Instances, Legend, Stack, Weights, nearest_name};
use ecotone_engine::{Error, Request, Result, Role, Source};
use scan::Scan;

use super::found::Found;
use super::lookup::{check_spot, is, shore, square};

/// The steps to the edge of the search in an endless world, unless it says otherwise.
const USUAL_REACH: f64 = 8192.0;
/// The most regions that a search may make.
const MOST_REGIONS: usize = 256;

/// A search for the nearest thing that has a name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Search {
    /// A biome, a kind of instance, or all or the words of a place's or a biome instance's name. Letter case does not count.
    pub name: String,
    /// Where to start. Without this, the middle of a finite world, or the origin.
    pub from: Option<[f64; 2]>,
    /// The most metres to look. Without this, all of a finite world, or 8192 steps.
    pub within: Option<f64>,
    /// The outputs to look in; all when empty. Flat rasters count only on land, if `height` is among them.
    pub only: Vec<String>,
}

fn has_names(source: &dyn Source, output: &str) -> bool {
    is::<BiomeInstances>(source, output) || is::<Stack<BiomeInstances>>(source, output)
}

impl Search {
    /// A search with no other choice made.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The nearest match seen from above, or an error that says how far it looked.
    ///
    /// Far biomes are found at a coarse step and then checked at the full one, so a patch narrower than about a
    /// fiftieth of its distance can be missed.
    pub fn run(&self, source: &dyn Source) -> Result<Found> {
        let (from @ [x, y], within) = self.bounds(source)?;
        let (legends, name) = (self.legends(source, from)?, self.name.trim().to_lowercase());
        let having = |test: &dyn Fn(&String, &Legend) -> bool| -> Vec<String> {
            legends.iter().filter(|(output, legend)| test(output, legend)).map(|it| it.0.clone()).collect()
        };
        let mut outputs = having(&|_, legend| legend.names().any(|known| known.to_lowercase() == name));
        let is_class = !outputs.is_empty();
        if !is_class {
            let roles = source.roles();
            let is_place = |output: &str| !self.only.is_empty() || roles.of(output) == Some(Role::Places);
            outputs = having(&|output, _| {
                has_names(source, output) || is::<Instances>(source, output) && is_place(output)
            });
        }
        let (things, rasters): (Vec<String>, Vec<String>) =
            outputs.into_iter().partition(|it| is::<Instances>(source, it));
        let (mut deep, flat): (Vec<String>, Vec<String>) =
            rasters.into_iter().partition(|it| source.heights(it).is_some());
        // The underground's biomes take in those of the surface over it.
        deep.retain(|_| !is_class || flat.is_empty());
        let shore = shore(source)
            .filter(|(ground, _)| !flat.is_empty() && (self.only.is_empty() || self.only.contains(ground)));

        let mut best: Option<Found> = None;
        for [east, north] in copies(source) {
            for (outputs, shore) in [(&flat, shore.as_ref()), (&deep, None), (&things, None)] {
                let scan =
                    Scan { source, name: &name, from: [x - east, y - north], outputs, is_class, shore };
                let found = scan.widen(best.as_ref().map_or(within, |best| best.distance))?;
                let moved = found.map(|found| Found { x: found.x + east, y: found.y + north, ..found });
                best = best.into_iter().chain(moved).min_by(Found::order);
            }
        }
        best.ok_or_else(|| {
            let (asked, place) = (self.name.trim(), format!("within {within} m of {x},{y}"));
            let nearest = nearest_name(&name, legends.iter().flat_map(|(_, legend)| legend.names()));
            let hint = nearest.map(|nearest| format!("; did you mean `{nearest}`?")).unwrap_or_default();
            Error::Request(match is_class {
                true => format!("no {asked} is {}{place}", if shore.is_some() { "on land " } else { "" }),
                false => format!("with this seed no output has a biome or kind `{asked}`, and nothing {place} has that name{hint}"),
            })
        })
    }

    /// Where it starts, and how far it looks.
    fn bounds(&self, source: &dyn Source) -> Result<([f64; 2], f64)> {
        let (about, refuse) = (source.about(), |message: String| Err(Error::Request(message)));
        let middle = about.area.map(|area| area.middle());
        let from @ [x, y] = self.from.or(middle).unwrap_or_default();
        check_spot(source, from)?;
        let farthest =
            about.area.map(|it| libm::hypot((x - it.x0).max(it.x1 - x), (y - it.y0).max(it.y1 - y)));
        let within = self.within.or(farthest.map(f64::ceil)).unwrap_or(USUAL_REACH * about.world.step);
        if !(within > 0.0 && within <= Request::FARTHEST) {
            return refuse(format!("a search reaches up to {} m, not {within}", Request::FARTHEST));
        }
        if about.world.regions_over(square(source, from, within)).nth(MOST_REGIONS).is_some() {
            return refuse(format!("over {MOST_REGIONS} regions lie within {within} m; look less far"));
        }
        Ok((from, within))
    }

    /// The outputs that can be searched, and what each can hold.
    fn legends(&self, source: &dyn Source, from: [f64; 2]) -> Result<Vec<(String, Legend)>> {
        let speck = Request::area(square(source, from, source.about().step));
        let mut outputs = source.plan(&speck.clone().only(&self.only))?.outputs;
        outputs.retain(|name| {
            is::<Weights>(source, name)
                || is::<Stack<Weights>>(source, name)
                || has_names(source, name)
                || is::<Instances>(source, name)
        });
        if outputs.is_empty() {
            return Err(Error::Request("there is no output of biomes or instances to look in".to_owned()));
        }
        let layers = source.generate(&speck.only(outputs))?;
        let legends = layers.iter().filter_map(|(name, layer)| {
            let flat = layer.get().map(Weights::legend).or(layer.get().map(BiomeInstances::legend));
            let deep = layer
                .get()
                .map(Stack::<Weights>::legend)
                .or(layer.get().map(Stack::<BiomeInstances>::legend));
            Some((name.to_owned(), flat.or(deep).or(layer.get().map(Instances::legend))?.clone()))
        });
        Ok(legends.collect())
    }
}

/// How far each copy of what a source holds lies from it. A folder of a wrapping world stores only one.
fn copies(source: &dyn Source) -> Vec<[f64; 2]> {
    let (wrap, extent) = (source.about().world.wrap, source.extent());
    let shifts = |period: Option<f64>, held: f64| {
        period.filter(|_| held.is_finite()).map_or(vec![0.0], |it| vec![0.0, -it, it])
    };
    let (east, north) = (shifts(wrap.x, extent.width()), shifts(wrap.y, extent.height()));
    north.iter().flat_map(|north| east.iter().map(move |east| [*east, *north])).collect()
}
