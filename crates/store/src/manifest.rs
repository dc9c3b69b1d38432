//! `manifest.json`.

use std::collections::BTreeMap;
use std::path::Path;

use ecotone_core::{Legend, Seed};
use ecotone_engine::{About, Claim, Error, Hasher, ModelFile, Plan, Request, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Origin;
use crate::chunk::Slot;
use crate::layout::{EDITS, Layout, MODEL, Part};

pub(crate) const FILE: &str = "manifest.json";
pub(crate) const FORMAT: &str = "ecotone world";
/// Version 1 has no checksum, `pipeline`, `edits`, `asked_heights`, `contents` or `roles`.
const VERSION: u32 = 2;
const CHECKSUM: &str = "checksum";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: String,
    version: u32,
    /// False until every chunk is on the device.
    pub(crate) complete: bool,
    /// [`Origin::pipeline`].
    pipeline: Option<String>,
    /// [`Origin::fingerprint`]. Hashes are in hexadecimal.
    pub(crate) fingerprint: String,
    /// [`Origin::edits`], of which only a digest is written here.
    pub(crate) edits: Option<ModelFile>,
    #[serde(flatten)]
    pub(crate) about: About,
    /// The bottom and the top that the request named.
    asked_heights: Option<[f64; 2]>,
    /// Each output's layer type.
    pub(crate) layers: BTreeMap<String, String>,
    /// The bottom and the top of each output with depth.
    #[serde(default)]
    pub(crate) heights: BTreeMap<String, [f64; 2]>,
    #[serde(default)]
    contents: BTreeMap<String, Content>,
    /// The claim of each output that has one.
    pub(crate) roles: Option<BTreeMap<String, Claim>>,
}

/// What one output's chunks hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Content {
    /// [`Origin::key_of`].
    key: String,
    /// [`Origin::palette_of`].
    palette: String,
    legend: Legend,
}

fn hexadecimal(hash: u128) -> String {
    format!("{hash:032x}")
}

/// A hash of a manifest's values. Its layout and line ends do not count, since version control may change them.
fn checksum(fields: &Value) -> String {
    hexadecimal(Hasher::default().value(fields).finish())
}

/// Making and comparing.
impl Manifest {
    pub(crate) fn new(world: &dyn Origin, plan: &Plan) -> Result<Self> {
        let layer = |name: &String| Ok((name.clone(), world.layer_type(name)?.name.to_owned()));
        let heights = |name: &String| Some((name.clone(), plan.window.heights_for(world.heights(name))?));
        let content = |name: &String| {
            let (key, palette) = (hexadecimal(world.key_of(name)?), hexadecimal(world.palette_of(name)?));
            Ok((name.clone(), Content { key, palette, legend: world.legend_of(name).unwrap_or_default() }))
        };
        let mut about = world.about().clone();
        (about.area, about.step) = (Some(plan.window.area), plan.window.grid.step);
        (about.chunk, about.outputs) = (plan.chunk, plan.outputs.clone());
        Ok(Self {
            format: FORMAT.to_owned(),
            version: VERSION,
            complete: false,
            pipeline: Some(world.pipeline().to_owned()),
            fingerprint: hexadecimal(world.fingerprint()),
            edits: world.edits().map(|text| ModelFile::new(text.into_bytes())),
            about,
            asked_heights: plan.window.heights,
            layers: plan.outputs.iter().map(layer).collect::<Result<_>>()?,
            heights: plan.outputs.iter().filter_map(heights).collect(),
            contents: plan.outputs.iter().map(content).collect::<Result<_>>()?,
            roles: Some(
                plan.outputs.iter().filter_map(|name| Some((name.clone(), world.claim(name)?))).collect(),
            ),
        })
    }

    /// What this stored world was made with, if that makes it another world than the one wanted, and not an earlier
    /// draft of it.
    pub(crate) fn other_world(&self, wanted: &Self) -> Option<String> {
        let (own, other) = (&self.about, &wanted.about);
        let pipeline = self.pipeline.as_ref().map(|name| format!("the pipeline `{name}`"));
        let heights = self.asked_heights.map(|[bottom, top]| format!("the heights {bottom},{top}"));
        first_difference([
            (self.pipeline != wanted.pipeline, pipeline.unwrap_or("an earlier release".to_owned())),
            (own.seed != other.seed, format!("the seed `{}`", own.seed)),
            (
                own.area != other.area,
                format!("the area {}", own.area.map(|it| it.to_string()).unwrap_or_default()),
            ),
            (own.step != other.step, format!("a step of {} m", own.step)),
            (
                self.asked_heights != wanted.asked_heights,
                heights.unwrap_or("its stages' own heights".to_owned()),
            ),
        ])
    }

    /// The same, for any difference at all.
    pub(crate) fn difference(&self, wanted: &Self) -> Option<String> {
        let (own, other) = (&self.about, &wanted.about);
        self.other_world(wanted).or(first_difference([
            (
                self.fingerprint != wanted.fingerprint || self.edits != wanted.edits,
                "other settings or edits, or another version of a stage".to_owned(),
            ),
            (own.chunk != other.chunk, format!("chunks of {} m", own.chunk as f64 * own.step)),
            (own.outputs != other.outputs, format!("the outputs {}", own.outputs.join(","))),
            (
                Self { complete: wanted.complete, ..self.clone() } != *wanted,
                "other colours, models, textures or roles".to_owned(),
            ),
        ]))
    }
}

fn first_difference(tests: impl IntoIterator<Item = (bool, String)>) -> Option<String> {
    tests.into_iter().find_map(|(differs, what)| differs.then_some(what))
}

/// Reading and writing.
impl Manifest {
    pub(crate) fn read(world: &Path) -> Result<Self> {
        let path = world.join(FILE);
        let damaged =
            |how: &str| Error::file(&path, format!("{how}; the command that generated the world mends it"));
        let text = std::fs::read_to_string(&path)
            .map_err(|error| Error::file(&path, format!("{error}; is this a world folder?")))?;
        let mut fields: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|_| damaged("it is damaged"))?;
        if fields["format"] != FORMAT {
            return Err(Error::file(&path, "this is not the manifest of an Ecotone world"));
        }
        let stated = fields.as_object_mut().and_then(|fields| fields.remove(CHECKSUM));
        match (&fields["version"], stated) {
            (version, None) if version == 1 => {}
            (version, Some(stated)) if version == VERSION && stated == checksum(&fields) => {}
            (version, _) if version.as_u64() > Some(VERSION.into()) => {
                return Err(Error::file(
                    &path,
                    format!("this Ecotone reads up to version {VERSION}, not version {version}"),
                ));
            }
            _ => return Err(damaged("it has been altered, or is damaged")),
        }
        Self::deserialize(fields).map_err(|error| Error::file(&path, error))
    }

    pub(crate) fn text(&self, complete: bool) -> String {
        #[derive(Serialize)]
        struct Signed {
            #[serde(flatten)]
            manifest: Manifest,
            checksum: String,
        }
        const PLAIN: &str = "a manifest's keys are all texts";
        let manifest = Self { complete, ..self.clone() };
        // As a reader will find them: a 32-bit float's digits come back as another 64-bit float than it widens to.
        let fields =
            serde_json::to_string(&manifest).and_then(|text| serde_json::from_str(&text)).expect(PLAIN);
        serde_json::to_string_pretty(&Signed { checksum: checksum(&fields), manifest }).expect(PLAIN) + "\n"
    }

    /// The plan that was stored. It refuses numbers that no world could have had.
    pub(crate) fn plan(&self) -> Result<Plan> {
        self.heights.values().try_for_each(|heights| Request::check_heights(*heights))?;
        Plan::whole(&self.about)
    }
}

/// The files that it stands for.
impl Manifest {
    /// The copies of models and of the edits, each with its extension.
    pub(crate) fn attachments(&mut self) -> impl Iterator<Item = (&mut ModelFile, &'static str)> {
        let models = self.about.models.values_mut().filter_map(|model| model.gltf.as_mut());
        models.map(|file| (file, MODEL)).chain(self.edits.iter_mut().map(|file| (file, EDITS)))
    }

    /// Ties a chunk file to its output's content, its place and its step.
    pub(crate) fn slot(&self, layout: &Layout, part: &Part<'_>, output: &str) -> Slot<'_> {
        let (grid, area) = (part.chunk.window.grid, part.chunk.window.area);
        let stamp = |content: &str| {
            let key = Seed::new(content).key(output).at(grid.x0, grid.y0);
            let key = key.at(grid.width as i64, grid.height as i64).with(grid.step.to_bits());
            let heights = self.heights.get(output).into_iter().flatten().copied();
            let edges = [area.x0, area.y0, area.x1, area.y1].into_iter().chain(heights);
            edges.fold(key, |key, edge| key.with((edge + 0.0).to_bits())).bits()
        };
        let content = self.contents.get(output);
        Slot {
            path: layout.path(part, output),
            grid,
            colourless: content.map(|content| (stamp(&content.key), &content.legend)),
            coloured: stamp(&content.map_or(self.fingerprint.clone(), |it| it.key.clone() + &it.palette)),
        }
    }
}
