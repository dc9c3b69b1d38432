//! Judges the parts of a pipeline that can be understood only once its stages are built: assertions, models, and names of kinds.

use std::collections::{BTreeMap, BTreeSet};

use ecotone_core::{Error, Feature, Field, Instances, Layer, Legend, Paths, Role, Weights, nearest_name};
use ecotone_pipeline::{Assertion, Measure, Pipeline, Problem, StartNeed, model_keys};
use serde_json::Value;

use super::dag::Graph;

/// Adds warnings about chunks that would be too full, and about art and shapes that nothing uses.
pub(super) fn warn(graph: &mut Graph, pipeline: &Pipeline) {
    // A smaller area can still be made, so this is no error.
    if let Some(bounds) = graph.world().bounds {
        let chunk = graph.about.chunk as f64 * graph.world().step;
        let sides = [bounds.width(), bounds.height()].map(|side| side.min(chunk));
        let crowded: Vec<Problem> =
            graph.nodes().filter_map(|node| node.overcrowding(node.density.as_ref()?.0, sides)).collect();
        graph.warnings.extend(crowded);
    }
    graph.warnings.extend(misspelt_art(graph, pipeline));
    graph.warnings.extend(unused_shapes(graph, pipeline));
}

/// One warning for each drawing that has shapes which no stage takes, as when a kind is misspelt.
fn unused_shapes(graph: &Graph, pipeline: &Pipeline) -> Vec<Problem> {
    const MOST_NAMED: usize = 5;
    let taken = graph.nodes().flat_map(|node| &node.shapes).flat_map(|shapes| shapes.iter());
    let taken: BTreeSet<u64> = taken.map(Feature::id).collect();
    let wanted: BTreeSet<&String> = graph.nodes().flat_map(|node| &node.shape_kinds).collect();

    let mut warnings = Vec::new();
    for (stage, node) in graph.nodes().enumerate() {
        let is_read = || graph.nodes().any(|reader| reader.reads.iter().any(|(port, _)| port.stage == stage));
        let Some(drawing) =
            node.drawing().filter(|_| graph.nodes().any(|it| !it.shapes.is_empty()) && !is_read())
        else {
            continue;
        };
        let mut firsts = BTreeMap::new();
        for feature in drawing.iter().filter(|feature| !taken.contains(&feature.id())) {
            firsts.entry(feature.text("kind")).or_insert((feature, 0)).1 += 1;
        }
        for (kind, (first, count)) in firsts.into_iter().take(MOST_NAMED) {
            let others =
                if count > 1 { format!(", or {} more of its kind", count - 1) } else { String::new() };
            let hint = match &kind {
                None => "; it has no property `kind`".to_owned(),
                Some(kind) => nearest_name(kind, wanted.iter().map(|it| it.as_str()).filter(|it| it != kind))
                    .map_or_else(String::new, |nearest| format!("; did you mean `{nearest}`?")),
            };
            let warning = Error::new(format!("no stage uses {}{others}{hint}", first.title()));
            warnings.extend(pipeline.stages[stage].problem(&warning));
        }
    }
    warnings
}

/// Another seed may have kinds and textures that this one lacks, so only a near miss is worth a word.
fn misspelt_art(graph: &Graph, pipeline: &Pipeline) -> Vec<Problem> {
    let models = pipeline.models.iter().map(|(key, (_, span))| (key, span));
    let textures = pipeline.textures.iter().map(|(key, (_, span))| (key, span));
    let lists: [(Vec<_>, _); 2] = [
        (models.collect(), ["model", "kind", Instances::NAME]),
        (textures.collect(), ["texture", "texture", Weights::NAME]),
    ];
    let mut warnings = Vec::new();
    for (written, [art, subject, layer]) in lists {
        let mut known = Vec::new();
        for node in graph.nodes() {
            for output in (0..node.layers.len()).filter(|output| node.layers[*output].name == layer) {
                known.extend(node.legend(output).iter().flat_map(model_keys));
            }
        }
        for (key, span) in written.into_iter().filter(|(key, _)| !known.contains(key)) {
            warnings.extend(nearest_name(key, known.iter().map(String::as_str)).map(|nearest| {
                span.problem(format!(
                    "{art} `{key}` is not used: there is no such {subject}; did you mean `{nearest}`?"
                ))
            }));
        }
    }
    warnings
}

/// Refuses a mention of a kind that nothing places, if it is a near miss of one that something does. Any other gets a
/// warning, since a biome file may serve several pipelines.
pub(super) fn mentions(graph: &mut Graph, pipeline: &Pipeline) -> Result<(), Vec<Problem>> {
    let mentions: Vec<(String, Problem)> = graph.nodes().flat_map(|node| node.mentions.clone()).collect();
    if mentions.is_empty() {
        return Ok(());
    }
    let mut known = BTreeSet::new();
    for node in graph.nodes() {
        for output in (0..node.layers.len()).filter(|output| node.layers[*output].is::<Instances>()) {
            known.extend(node.legend(output).names().map(str::to_owned));
        }
    }
    // Another seed may pick biomes whose kinds are in no legend now.
    pipeline
        .stages
        .iter()
        .flat_map(|stage| stage.sections.values())
        .for_each(|it| written_kinds(&it.value, &mut known));

    let mut problems = Vec::new();
    for (kind, mut problem) in mentions.into_iter().filter(|(kind, _)| !known.contains(kind)) {
        problem.message += &format!("no stage places a kind `{kind}`");
        match nearest_name(&kind, known.iter().map(String::as_str)) {
            Some(nearest) => {
                problem.message += &format!("; did you mean `{nearest}`?");
                problems.push(problem);
            }
            None => graph.warnings.push(problem),
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}

/// Gathers the text of every field called `kind` in a value.
fn written_kinds(value: &Value, kinds: &mut BTreeSet<String>) {
    kinds.extend(value["kind"].as_str().map(str::to_owned));
    let parts = value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|it| it.values()));
    parts.for_each(|part| written_kinds(part, kinds));
}

/// Gives the graph its assertions, unless one cannot be judged or cannot fail.
pub(super) fn assertions(graph: &mut Graph, pipeline: &Pipeline) -> Result<(), Vec<Problem>> {
    let mut problems = Vec::new();
    for (name, settings) in &pipeline.assertions {
        let checked = settings.parse().and_then(|assertion: Assertion| {
            check_bounds(&assertion)?;
            check_area(graph, &assertion)?;
            Ok((check_measure(graph, &assertion.measure)?, assertion))
        });
        match checked {
            Ok((warning, assertion)) => {
                graph.warnings.extend(warning.map(|warning| settings.problem(&warning)));
                graph.assertions.insert(name.clone(), assertion);
            }
            Err(error) => problems.push(settings.problem(&error)),
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}

fn check_bounds(Assertion { measure, least, most, .. }: &Assertion) -> Result<(), Error> {
    match (least, most) {
        (None, None) => return Err(Error::new("give a `least`, a `most` or both")),
        (Some(least), Some(most)) if least > most => return Err(Error::new("it is over `most`").at("least")),
        _ => {}
    }
    let is_share = matches!(measure, Measure::Land | Measure::Share { .. });
    for (field, bound) in [("least", least), ("most", most)] {
        if is_share && bound.is_some_and(|bound| !(0.0..=1.0).contains(&bound)) {
            return Err(Error::new("a share is from 0 to 1").at(field));
        }
    }
    Ok(())
}

/// Refuses a need of the start that names no field.
pub(super) fn start(graph: &Graph, pipeline: &Pipeline) -> Result<(), Vec<Problem>> {
    let fault = |(number, need): (usize, &StartNeed)| {
        pipeline.start_problem(number, legend(graph, &need.of, Field::NAME).err()?.at("of"))
    };
    let problems: Vec<Problem> = pipeline.start().iter().enumerate().filter_map(fault).collect();
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}

fn check_area(graph: &Graph, assertion: &Assertion) -> Result<(), Error> {
    match assertion.area().or(graph.about.area) {
        None => Err(Error::new("the world is endless, so give an `area`")),
        Some(area) if area.intersect(graph.world().extent()).is_empty() => {
            Err(Error::new("it must run from south-west to north-east, in the world").at("area"))
        }
        Some(_) => Ok(()),
    }
}

/// Returns a warning about a kind that is probably misspelt.
fn check_measure(graph: &Graph, measure: &Measure) -> Result<Option<Error>, Error> {
    let of_role = |role: Role| match graph.roles.sole(role) {
        Ok(Some(output)) => legend(graph, output, role.layer()),
        Ok(None) => Err(Error::new(format!("it needs an output that is the {}", role.name())).at("measure")),
        Err(error) => Err(Error::new(error).at("measure")),
    };
    let (output, layer, kind) = match measure {
        Measure::Land => return of_role(Role::Ground).map(|_| None),
        Measure::Share { biome, .. } => {
            let own = of_role(Role::Biomes)?;
            let known = || own.names().chain(graph.biomes.names());
            return match known().any(|name| name == biome) {
                true => Ok(None),
                false => Err(Error::unknown("biome", biome, known()).at("measure.biome")),
            };
        }
        Measure::Count { of, kind, .. } => (of, Instances::NAME, kind.as_deref()),
        Measure::Length { of, kind, .. } => (of, Paths::NAME, kind.as_deref()),
        Measure::Lowest { of, .. } | Measure::Highest { of, .. } => (of, Field::NAME, None),
        _ => return Ok(None),
    };
    let legend = legend(graph, output, layer).map_err(|error| error.at("measure.of"))?;
    let Some(kind) = kind.filter(|kind| legend.find(kind).is_none()) else { return Ok(None) };
    let unknown = Error::unknown("kind", kind, legend.names());
    match graph.biomes.is_empty() {
        true => Err(unknown.at("measure.kind")),
        // Another seed may pick biomes that have it.
        false => Ok(Some(Error::new(format!("with this seed: {unknown}")).at("measure.kind"))),
    }
}

/// The legend of an output that must have a layer type.
fn legend(graph: &Graph, output: &str, wanted: &str) -> Result<Legend, Error> {
    let port = graph.port(output).map_err(Error::new)?;
    match graph.layer(port).name {
        found if found == wanted => Ok(graph.legend(port)),
        found => {
            Err(Error::new(format!("`{output}` has the layer type `{found}`, but `{wanted}` is needed")))
        }
    }
}
