//! The stage graph: a row for each stage in running order, with arcs to what it reads and a bar for its time.

use eframe::egui::epaint::CubicBezierShape;
use eframe::egui::{Align2, Color32, FontId, Rect, ScrollArea, Sense, Stroke, Ui, pos2, vec2};

use super::selection::Selection;
use crate::model::StageRow;

const ROW: f32 = 21.0;
/// The room for arcs, left of the rows.
const GUTTER: f32 = 62.0;
const INPUT: Color32 = Color32::from_rgb(0x6f, 0xb7, 0xff);
const READER: Color32 = Color32::from_rgb(0x8f, 0xd6, 0x7a);
pub(crate) const CHANGED: Color32 = Color32::from_rgb(0xff, 0xb4, 0x4d);

/// Returns whether a row was clicked.
pub(crate) fn show(ui: &mut Ui, rows: &[StageRow], selection: &mut Selection) -> bool {
    ui.add_space(4.0);
    let mut clicked = ui.selectable_label(selection.stage.is_none(), "The whole world").clicked();
    selection.stage.take_if(|_| clicked);
    ui.separator();
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let (all, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), ROW * rows.len() as f32), Sense::click());
        let hovered = response
            .hover_pos()
            .map(|at| ((at.y - all.top()) / ROW) as usize)
            .filter(|row| *row < rows.len());
        if let Some(row) = hovered.filter(|_| response.clicked()) {
            (selection.stage, clicked) = (Some((rows[row].stage.name.clone(), Some(0))), true);
        }
        let chosen = rows
            .iter()
            .position(|row| selection.stage.as_ref().is_some_and(|(name, _)| *name == row.stage.name));
        draw(ui, all, rows, chosen, hovered.or(chosen));
        if let Some(StageRow { stage, .. }) = hovered.map(|row| &rows[row]) {
            let region = if stage.is_region { " It runs once over a whole region." } else { "" };
            response.on_hover_text_at_pointer(format!(
                "{}{region}",
                ecotone_pipeline::reference::summary(stage.kind)
            ));
        }
    });
    clicked
}

/// The arcs of the row in `focus` stand out.
fn draw(ui: &Ui, all: Rect, rows: &[StageRow], chosen: Option<usize>, focus: Option<usize>) {
    let (painter, visuals) = (ui.painter_at(all), ui.visuals());
    let dot = |row: usize| pos2(all.left() + GUTTER, all.top() + ROW * (row as f32 + 0.5));
    let mut arcs: Vec<_> =
        (0..).zip(rows).flat_map(|(to, row)| row.inputs.iter().map(move |from| (*from, to))).collect();
    arcs.sort_by_key(|(from, to)| focus == Some(*from) || focus == Some(*to));
    for (from, to) in arcs {
        let stroke = match focus {
            Some(row) if row == to => Stroke::new(1.6, INPUT),
            Some(row) if row == from => Stroke::new(1.6, READER),
            _ => Stroke::new(1.0, Color32::from_gray(if focus.is_some() { 58 } else { 90 })),
        };
        let bulge = vec2(-1.3 * GUTTER * ((to - from) as f32 / rows.len() as f32).sqrt(), 0.0);
        let points = [dot(from), dot(from) + bulge, dot(to) + bulge, dot(to)];
        painter.add(CubicBezierShape::from_points_stroke(points, false, Color32::TRANSPARENT, stroke));
    }
    let longest = rows.iter().map(|row| row.stage.time.as_secs_f32()).fold(1e-3, f32::max);
    for (number, StageRow { stage, is_changed, .. }) in rows.iter().enumerate() {
        let (at, seconds) = (dot(number), stage.time.as_secs_f32());
        let line =
            Rect::from_min_max(at + vec2(8.0, 1.0 - ROW / 2.0), pos2(all.right(), at.y + ROW / 2.0 - 1.0));
        painter.rect_filled(
            line.with_max_x(line.left() + line.width() * seconds / longest),
            2.0,
            Color32::from_gray(52),
        );
        if chosen == Some(number) {
            painter.rect_filled(line, 2.0, visuals.selection.bg_fill.gamma_multiply(0.8));
        }
        let ink = if *is_changed { CHANGED } else { Color32::from_gray(220) };
        painter.rect_filled(
            Rect::from_center_size(at, vec2(8.0, 8.0)),
            if stage.is_region { 0.0 } else { 4.0 },
            ink,
        );
        let time = match seconds {
            0.0 => String::new(),
            ..1.0 => format!("{:.0} ms", 1000.0 * seconds),
            _ => format!("{seconds:.1} s"),
        };
        let small = FontId::proportional(11.0);
        let time = painter.text(
            line.right_center() - vec2(3.0, 0.0),
            Align2::RIGHT_CENTER,
            time,
            small.clone(),
            visuals.text_color(),
        );
        let words = painter.with_clip_rect(line.with_max_x(time.left() - 4.0));
        let name = words.text(
            at + vec2(12.0, 0.0),
            Align2::LEFT_CENTER,
            &stage.name,
            FontId::proportional(13.0),
            ink,
        );
        words.text(
            name.right_center() + vec2(6.0, 0.5),
            Align2::LEFT_CENTER,
            stage.kind.name(),
            small,
            visuals.text_color(),
        );
    }
}
