//! The `probe`, `locate`, `test` and `diff` commands.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use ecotone::{Census, Conditions, Diff, Finding, Probe, Rect, Request, Search, Source, Status, World};
use ecotone_render::{Picture, sheet, thumbnail};

use crate::console::{print, say, wrote};
use crate::flags::{Nearest, Overrides, QueryFlags, RequestFlags, SeedSearch};
use crate::input::{Input, each_seed, load};
use crate::preview;
use crate::progress::Progress;
use crate::values::Point;

/// Pixels along the longer side of each of a diff's maps.
const PANEL: usize = 640;

fn answer(json: bool, value: &impl serde::Serialize, text: impl std::fmt::Display) -> Result<()> {
    print(&if json { serde_json::to_string_pretty(value)? + "\n" } else { text.to_string() })
}

pub(crate) fn probe(source: Option<&Path>, Point(position, height): Point, query: &QueryFlags) -> Result<()> {
    let input = Input::new(source, &query.overrides)?;
    let probe = Probe::at(input.source(), position, height, &query.only)?;
    answer(query.json, &probe, &probe)?;
    match input.world() {
        None => {
            say("A world folder stores no rules; its pipeline can say why each kind can or cannot stand here")
        }
        Some(world) if !world.edits().is_empty() => {
            say("The reasons are those of the world before its edits")
        }
        Some(_) => {}
    }
    Ok(())
}

pub(crate) fn locate(
    source: Option<&Path>,
    nearest: Nearest,
    seed_search: &SeedSearch,
    query: &QueryFlags,
) -> Result<()> {
    let Some(name) = nearest.nearest else { return try_seeds(source, seed_search, query) };
    let mut search = Search::new(name);
    (search.from, search.within, search.only) = (nearest.from, nearest.within, query.only.clone());
    let found = search.run(Input::new(source, &query.overrides)?.source())?;
    answer(query.json, &found, format!("{}: {found}\n", found.output))
}

fn try_seeds(pipeline: Option<&Path>, seed_search: &SeedSearch, query: &QueryFlags) -> Result<()> {
    let (seeds, mut found) = (seed_search.seeds.as_ref().map_or(&[][..], |seeds| &seeds.0), Vec::new());
    let progress = Progress::of_seeds(seeds.len());
    let count = |world: &World| Ok((conditions(world, seed_search)?, Census::of(world, seed_search.area)?));
    for counted in each_seed(pipeline, &query.overrides, seeds, count) {
        let (conditions, census) = counted?;
        if conditions.are_met(&census) {
            if !query.json {
                progress.aside(|| print(&format!("{}\t{census}\n", census.seed)))?;
            }
            found.push(census);
        }
        progress.step();
        if seed_search.count.is_some_and(|count| found.len() == count.get()) {
            break;
        }
    }
    drop(progress);
    if found.is_empty() {
        bail!("none of the {} seeds meets the conditions", seeds.len());
    }
    answer(query.json, &found, "")
}

fn conditions(world: &World, seed_search: &SeedSearch) -> Result<Conditions> {
    let spelt = |name: &String| {
        let found = world.biomes().names().find(|known| known.to_lowercase() == name.to_lowercase());
        found
            .map(str::to_owned)
            .ok_or_else(|| ecotone_core::Error::unknown("biome", name, world.biomes().names()))
    };
    let mut conditions = Conditions::default();
    (conditions.land, conditions.biomes) =
        (seed_search.land, seed_search.biomes.iter().map(spelt).collect::<Result<_, _>>()?);
    Ok(conditions)
}

pub(crate) fn test(
    pipeline: &Path,
    seeds: Option<&[String]>,
    overrides: &Overrides,
    json: bool,
) -> Result<()> {
    let judge = |world: &World| {
        ensure!(
            !world.assertions().is_empty(),
            "{} has no `asserts`, so nothing was judged",
            pipeline.display()
        );
        Ok((Finding::all(world)?, world.reports()))
    };
    let (progress, mut all) = (Progress::of_seeds(seeds.map_or(1, <[_]>::len)), Vec::new());
    let own = seeds.is_none().then(|| judge(&load(Some(pipeline), overrides)?));
    for judged in
        own.into_iter().chain(each_seed(Some(pipeline), overrides, seeds.unwrap_or_default(), &judge))
    {
        let (findings, reports) = judged?;
        // Of many seeds, only what fails is worth a line.
        for it in findings.iter().filter(|it| !json && (seeds.is_none() || !it.holds)) {
            let seed = seeds.map(|_| format!("seed {}: ", it.seed)).unwrap_or_default();
            progress
                .aside(|| print(&format!("{:<8}{seed}{it}\n", if it.holds { "ok" } else { "FAILED" })))?;
        }
        if findings.iter().any(|it| !it.holds) {
            progress.aside(|| reports.iter().for_each(|report| say(format!("warning: {report}"))));
        }
        all.extend(findings);
        progress.step();
    }
    drop(progress);
    answer(json, &all, "")?;
    let known: BTreeSet<&String> =
        all.iter().filter(|it| it.unknown_kind.is_none()).map(|it| &it.name).collect();
    if let Some(Finding { name, unknown_kind: Some(kind), .. }) =
        all.iter().find(|it| !known.contains(&it.name))
    {
        bail!(
            "the assertion `{name}` measured nothing: no seed that was judged has the kind `{kind}`; check its spelling, or add a seed whose biomes have it"
        );
    }
    let failed = all.iter().filter(|it| !it.holds).count();
    ensure!(failed == 0, "{failed} of {} assertions failed", all.len());
    say(format!("Assertions that hold: all {}", all.len()));
    Ok(())
}

pub(crate) fn diff(paths: [&Path; 2], out: &Path, json: bool, flags: &RequestFlags) -> Result<()> {
    // Edits and set values are a change to show, so only the second world has them.
    let unedited = Overrides { seed: flags.overrides.seed.clone(), ..Overrides::default() };
    let both = [Input::new(Some(paths[0]), &unedited)?, Input::new(Some(paths[1]), &flags.overrides)?];
    both.iter().try_for_each(|input| preview::check_out(input.world(), out))?;
    let [before, after] = both.each_ref().map(Input::source);
    let diff = Diff::between(before, after, &flags.request())?;
    answer(json, &diff, &diff)?;
    preview::write(out, &picture(&diff, before, after)?)?;
    say(wrote(out));
    Ok(())
}

/// Both worlds around what changed, and then where each output did.
fn picture(diff: &Diff, before: &dyn Source, after: &dyn Source) -> Result<Picture> {
    let changed = diff.outputs.values().filter_map(|it| it.bounds).reduce(|a, b| a.union(b));
    let around = |it: Rect| {
        let ([x, y], half) = (it.middle(), 1.3 * it.width().max(it.height()) / 2.0);
        let least = (diff.area.width().max(diff.area.height()) / 32.0).max(16.0 * diff.step);
        Rect::new(x, y, x, y).grow(half.max(least)).intersect(diff.area)
    };
    let area = changed.map_or(diff.area, around);
    let [old, new] = [before, after].map(|source| thumbnail(source, &Request::area(area), PANEL));
    let (old, new) = (old?, new?);
    let corners = format!("{:.0},{:.0} to {:.0},{:.0}", area.x0, area.y0, area.x1, area.y1);
    let mut panels =
        vec![(format!("before, from {corners}"), old.picture), ("after".to_owned(), new.picture.clone())];
    for (name, difference) in diff.outputs.iter().filter(|(_, it)| it.status == Status::Changed) {
        panels.extend(difference.map.as_ref().map(|map| (format!("{name}: {difference}"), new.marked(map))));
    }
    Ok(sheet(&panels))
}
