//! Instances as DataTables, which the script reads and PCG can.

use ecotone_core::Instance;
use ecotone_engine::Result;
use ecotone_runtime::scenery::Collider;
use serde::Serialize;

use super::centimetres;
use crate::gltf;
use crate::instance_csv::as_text;
use crate::instances::{Identifiers, InstanceLayer, Kind, foot};
use crate::note::{Note, list};
use crate::out::OutputFolder;
use crate::scene::Scene;

/// The editor grows slow on a longer table.
const MAX_ROWS: usize = 100_000;
/// Where the script puts the stand-ins.
const CONTENT: &str = "/Game/Ecotone";
const HEADER: [&str; 7] = ["Name", "Transform", "Mesh", "Kind", "Variant", "Id", "Label"];

/// What the script needs to know of a kind beyond its rows.
#[derive(Serialize)]
pub(super) struct KindIndex {
    name: String,
    /// Its tables, and the `Kind` and `Variant` of its rows there.
    tables: Vec<String>,
    key: [String; 2],
    mesh: String,
    /// It also serves where the user's mesh is missing, or has no collision.
    stand_in: String,
    width: f32,
    collider: Collider,
}

type Row<'a> = (&'a Kind, Instance, Option<String>);

fn mesh(kind: &Kind) -> String {
    kind.model.unreal.clone().unwrap_or_else(|| format!("{CONTENT}/SM_{0}.SM_{0}", kind.identifier))
}

/// Returns the tables' files, and their kinds.
pub(super) fn write(
    scene: &Scene,
    out: &OutputFolder,
    note: &mut Note,
) -> Result<(Vec<String>, Vec<KindIndex>)> {
    let layers = note.uncrowded(scene);
    let (mut identifiers, mut files, mut kinds) = (Identifiers::default(), Vec::new(), Vec::new());
    for layer in &layers {
        let tables = write_layer(scene, layer, out, &mut identifiers)?;
        for kind in &layer.kinds {
            let stand_in = format!("meshes/SM_{}.glb", kind.identifier);
            gltf::write_stand_in(kind, out, &stand_in)?;
            kinds.push(KindIndex {
                name: kind.identifier.clone(),
                tables: tables.clone(),
                key: [&kind.entry.name, &kind.entry.variant].map(|text| as_text(text)),
                mesh: mesh(kind),
                stand_in,
                width: kind.entry.width,
                collider: kind.collider,
            });
        }
        files.extend(tables);
    }
    if !files.is_empty() {
        out.write("EcotoneInstance.h", include_bytes!("../../scripts/unreal/EcotoneInstance.h"))?;
        note.say(format!(
            "## Instances\n\nThe script places these tables' rows: {}. For PCG, import them as DataTables of the row type in `EcotoneInstance.h`.",
            list(&files)
        ));
        note.stand_ins(
            "unreal",
            layers.iter().flat_map(|layer| &layer.kinds).filter(|kind| kind.model.unreal.is_none()),
        );
    }
    Ok((files, kinds))
}

fn write_layer(
    scene: &Scene,
    layer: &InstanceLayer,
    out: &OutputFolder,
    identifiers: &mut Identifiers,
) -> Result<Vec<String>> {
    let (mut files, mut rows) = (Vec::new(), Vec::new());
    let mut flush = |rows: &mut Vec<Row<'_>>| {
        files.push(format!("tables/DT_{}.csv", identifiers.of(&layer.name)));
        out.write_with(&files[files.len() - 1], |file| write_table(rows.drain(..), file))
    };
    for read in scene.batches(layer) {
        let (_, batch) = read?;
        for (kind, it) in layer
            .kinds
            .iter()
            .zip(&batch.items)
            .flat_map(|(kind, items)| items.iter().map(move |it| (kind, it)))
        {
            if rows.len() == MAX_ROWS {
                flush(&mut rows)?;
            }
            rows.push((kind, *it, batch.names.get(&it.id).cloned()));
        }
    }
    flush(&mut rows)?;
    Ok(files)
}

fn write_table<'a>(rows: impl Iterator<Item = Row<'a>>, file: impl std::io::Write) -> std::io::Result<()> {
    let mut csv = csv::WriterBuilder::new().buffer_capacity(1 << 20).from_writer(file);
    csv.write_record(HEADER)?;
    for (number, (kind, it, label)) in rows.enumerate() {
        let ([x, y, z], scale) = (centimetres(foot(&it).into()), it.scale);
        // Unreal's axes are the world's in a mirror, which reverses the turns about X and Z.
        let [a, b, c, w] = it.rotation();
        let [a, c] = [a, c].map(|part| 0.0 - part);
        let transform = format!(
            "(Rotation=(X={a:.6},Y={b:.6},Z={c:.6},W={w:.6}),Translation=(X={x:.2},Y={y:.2},Z={z:.2}),Scale3D=(X={scale},Y={scale},Z={scale}))"
        );
        let [mesh, name, variant] =
            [&mesh(kind), &kind.entry.name, &kind.entry.variant].map(|text| as_text(text));
        csv.serialize((number, transform, mesh, name, variant, it.id, label.as_deref().map(as_text)))?;
    }
    csv.flush()
}
