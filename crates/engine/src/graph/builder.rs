//! Builds one stage: answers what it asks of the pipeline, checks what it declares, and derives its key.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ecotone_core::host::{AnyJob, Declarations, Domain, Host, KERNEL_VERSION, Read, StageKind};
use ecotone_core::{
    Error, Georeference, Instances, Legend, Paths, Reach, Result, Seasons, Seed, Shapes, WorldInfo,
};
use ecotone_pipeline::{Files, Settings, StageSpec, read_asset};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128;

use super::key::{BUILD, Hasher, SettingsHasher};
use super::node::{Node, Port, catch_panic};
use crate::request::Request;

/// What every stage of a pipeline is built against.
pub(super) struct Environment<'a> {
    pub(super) seed: &'a str,
    pub(super) world: WorldInfo,
    pub(super) biomes: &'a Legend,
    pub(super) ports: &'a BTreeMap<String, Port>,
    pub(super) files: &'a dyn Files,
}

/// What a stage has asked for beyond its own settings. Only this goes into its key; whole files would not do, because
/// trees share a biome's file with the ground.
#[derive(Default)]
struct Consulted {
    biome_list: bool,
    georeferences: bool,
    /// Whether it looked for any section.
    reads_sections: bool,
    /// The biomes whose sections it was given.
    sections: BTreeSet<String>,
    /// A hash of each file's bytes.
    assets: BTreeMap<PathBuf, u128>,
}

struct Builder<'a> {
    environment: &'a Environment<'a>,
    /// The stages that are built so far, by number.
    nodes: &'a [Option<Node>],
    spec: &'a StageSpec,
    kind: &'static StageKind,
    consulted: RefCell<Consulted>,
}

/// A stage's node, and its warnings. All that it names must be among `nodes`.
pub(super) fn build(
    spec: &StageSpec,
    environment: &Environment<'_>,
    nodes: &[Option<Node>],
) -> Result<(Node, Vec<Error>)> {
    let (Some(kind), Some(settings)) = (spec.kind, &spec.settings) else {
        return Err(Error::new("it was not read"));
    };
    let builder = Builder { environment, nodes, spec, kind, consulted: RefCell::default() };
    check_roles(kind)?;
    let built = catch_panic(|| kind.build(&settings.value, &builder));
    if let Some(error) = spec.stray_sections.clone().filter(|_| builder.consulted.borrow().reads_sections) {
        return Err(error);
    }
    let (mut job, declared) = built?;
    job.domain = builder.fit_domain(job.domain)?;
    builder.check_depth(&job)?;
    let reads = declared.reads.iter().map(|read| builder.resolve(read, job.domain)).collect::<Result<_>>()?;
    let (key, palette) = builder.key_and_palette(settings, &declared);
    let node = Node {
        name: spec.name.clone(),
        kind,
        layers: kind.outputs().into_iter().map(|(_, layer)| layer).collect(),
        reads,
        links: spec.links().map(|link| environment.ports[&link.name]).collect(),
        defaults: spec
            .links()
            .filter(|link| link.is_default)
            .map(|link| environment.ports[&link.name])
            .collect(),
        files: spec
            .all_settings()
            .flat_map(|settings| &settings.files)
            .map(|(_, path)| path.clone())
            .collect(),
        key,
        palette,
        job,
        georeference: declared.georeference,
        shape_kinds: declared.shape_kinds,
        shapes: declared.shapes.into_iter().map(|(_, shapes)| shapes).collect(),
        mentions: declared
            .kinds
            .into_iter()
            .filter_map(|(kind, place)| Some((kind, spec.problem(&place)?)))
            .collect(),
        density: declared.density.and_then(|(density, cause)| Some((density, spec.problem(&cause)?))),
    };
    Ok((node, declared.warnings))
}

fn check_roles(kind: &StageKind) -> Result<()> {
    let outputs = kind.outputs();
    for (number, role) in
        kind.roles().iter().enumerate().filter_map(|(number, role)| Some((number, (*role)?)))
    {
        if outputs.get(number).is_none_or(|(_, layer)| layer.name != role.layer()) {
            return Err(Error::new(format!(
                "its `ROLES` give `{}` to output {number}, which does not have the layer type `{}`",
                role.name(),
                role.layer()
            )));
        }
    }
    Ok(())
}

impl Builder<'_> {
    /// The stage that makes an input, and the output's number.
    fn source(&self, input: &str) -> Option<(&Node, usize)> {
        let port = self.environment.ports.get(input)?;
        Some((self.nodes[port.stage].as_ref()?, port.output))
    }

    /// Where the stages that name no other put the world. Those are built before any drawing.
    fn surveys(&self) -> Vec<Georeference> {
        let sources = self.nodes.iter().flatten().filter(|node| node.links.is_empty());
        sources.filter_map(|node| node.georeference.clone()).collect()
    }

    /// The domain as it is in this world, or why this world cannot have it.
    fn fit_domain(&self, domain: Domain) -> Result<Domain> {
        let world = self.environment.world;
        match domain {
            Domain::Region(_) if world.wrap.any() => {
                Err(Error::new("it needs the whole world at once, so the world cannot wrap"))
            }
            Domain::Region(_) if world.bounds.is_none() && world.regions.is_none() => {
                Err(Error::new("it needs everything at once, so an endless `world` needs `regions`"))
            }
            Domain::Region(step) if !(1e-4..=1e9).contains(&step) => {
                Err(Error::new(format!("it would run at a step of {step} m")))
            }
            Domain::Tiles(_) if self.kind.outputs().iter().any(|(_, layer)| layer.apron > 0) => {
                Err(Error::new("a tiled stage cannot make a layer with an apron"))
            }
            Domain::Tiles(tiles)
                if tiles.coarsest_reader().is_finite()
                    && !self
                        .kind
                        .outputs()
                        .iter()
                        .all(|(_, it)| it.is::<Paths>() || it.is::<Instances>()) =>
            {
                Err(Error::new("only paths and instances can be left out at a coarse step"))
            }
            Domain::Tiles(tiles) => tiles.fitted(world.wrap).map(Domain::Tiles),
            Domain::Area | Domain::Region(_) => Ok(domain),
        }
    }

    fn check_depth(&self, job: &AnyJob) -> Result<()> {
        match (job.heights, job.domain) {
            (Some(_), Domain::Region(_)) => Err(Error::new("a region stage cannot have depth")),
            (Some(_), Domain::Tiles(_)) => Err(Error::new("a tiled stage cannot have depth")),
            (Some(heights), Domain::Area) => Request::check_heights(heights).map_err(Error::new),
            (None, _) if self.kind.outputs().iter().any(|(_, layer)| layer.stacked) => {
                Err(Error::new("it makes a layer with levels, but its job has no heights"))
            }
            (None, _) => Ok(()),
        }
    }

    fn resolve(&self, Read { input, reach }: &Read, domain: Domain) -> Result<(Port, Reach)> {
        if !self.spec.links().any(|link| link.name == *input) {
            return Err(Error::new(format!("it reads `{input}`, which its settings do not name")));
        }
        if *reach == Reach::WHOLE && !self.is_region(input) {
            return Err(Error::new(format!("it reads all of `{input}`, which is not a region stage")));
        }
        if *reach == Reach::WHOLE
            && self.environment.world.bounds.is_none()
            && !matches!(domain, Domain::Region(_))
        {
            return Err(Error::new(format!("it reads all of `{input}`, which has no end")));
        }
        Ok((self.environment.ports[input], *reach))
    }

    /// See [`Node::key`] and [`Node::palette`].
    fn key_and_palette(&self, settings: &Settings, declared: &Declarations) -> (u128, u128) {
        // Of a drawing that it does not read, only the shapes that it took count.
        let is_only_selected = |name: &str| {
            declared.shapes.iter().any(|(input, _)| input == name)
                && declared.reads.iter().all(|read| read.input != name)
        };
        let consulted = self.consulted.borrow();
        let mut hasher = SettingsHasher {
            key: Hasher::default(),
            palette: Hasher::default(),
            input: &|name| {
                self.source(name).filter(|_| !is_only_selected(name)).map(|(node, output)| (node.key, output))
            },
            assets: &consulted.assets,
        };

        // The code that runs, and the world that it runs in. The name that it is known as is part of its seed.
        hasher.key.number(KERNEL_VERSION).text(self.kind.package()).text(self.kind.name());
        hasher.key.number(self.kind.version().map_or_else(|| *BUILD, u128::from));
        hasher.key.text(self.environment.seed).text(&self.spec.known_as).value(&self.environment.world);

        // What it was given.
        hasher.add(&self.kind.settings(), &settings.value);
        let section = self.kind.section();
        hasher.key.count(consulted.sections.len());
        for biome in &consulted.sections {
            hasher.key.text(biome);
            hasher.add(&section, &self.spec.sections[biome].value);
        }
        for digest in consulted.assets.values().collect::<BTreeSet<_>>() {
            hasher.key.number(*digest);
        }
        for (_, shapes) in &declared.shapes {
            hasher.key.count(shapes.iter().len());
            shapes.iter().for_each(|feature| _ = hasher.key.number(feature.id()));
        }
        if consulted.georeferences {
            hasher.key.value(&self.surveys());
        }
        let biomes = || self.environment.biomes.iter().filter(|_| consulted.biome_list);
        biomes().for_each(|biome| _ = hasher.key.text(&biome.name));

        // A stage with no version has made no promise about colours either. Seasons hold only their own.
        let goes_by_colours = declared.depends_on_colours || self.kind.version().is_none();
        if goes_by_colours || !self.kind.outputs().iter().all(|(_, layer)| layer.is::<Seasons>()) {
            biomes().for_each(|biome| _ = hasher.palette.value(&biome.colour));
            for (input, _) in self.spec.links().filter_map(|link| self.source(&link.name)) {
                hasher.palette.number(input.palette);
            }
        }
        let palette = hasher.palette.finish();
        if goes_by_colours {
            hasher.key.number(palette);
        }
        (hasher.key.finish(), palette)
    }
}

impl Host for Builder<'_> {
    fn world(&self) -> WorldInfo {
        self.environment.world
    }

    fn seed(&self) -> Seed {
        Seed::new(self.environment.seed).child("stages").child(&self.spec.known_as)
    }

    fn legend(&self, input: &str) -> Legend {
        self.source(input).map(|(node, output)| node.legend(output)).unwrap_or_default()
    }

    fn is_region(&self, input: &str) -> bool {
        self.source(input).is_some_and(|(node, _)| matches!(node.domain(), Domain::Region(_)))
    }

    fn heights(&self, input: &str) -> Option<[f64; 2]> {
        self.source(input).and_then(|(node, output)| node.heights(output))
    }

    fn drawing(&self, input: &str) -> Option<Shapes> {
        self.source(input)?.0.job.drawing.clone()
    }

    fn georeferences(&self) -> Vec<Georeference> {
        self.consulted.borrow_mut().georeferences = true;
        self.surveys()
    }

    fn biomes(&self) -> Legend {
        self.consulted.borrow_mut().biome_list = true;
        self.environment.biomes.clone()
    }

    fn section(&self, biome: &str) -> Option<&Value> {
        self.consulted.borrow_mut().reads_sections = true;
        let section = self.spec.sections.get(biome)?;
        self.consulted.borrow_mut().sections.insert(biome.to_owned());
        Some(&section.value)
    }

    fn empty_section(&self) -> Result<Value> {
        Settings::defaults(&self.kind.section()).map(|settings| settings.value)
    }

    fn load(&self, path: &Path) -> Result<Vec<u8>> {
        let bytes = read_asset(self.environment.files, path)?;
        self.consulted.borrow_mut().assets.insert(path.to_owned(), xxh3_128(&bytes));
        Ok(bytes)
    }
}
