//! The widget for one value.

use std::ops::RangeInclusive;

use ecotone::Colour;
use ecotone_pipeline::tuning::{Control, Value};
use eframe::egui::{ComboBox, DragValue, Response, Slider, SliderClamping, TextEdit, Ui, vec2};

/// Every digit, because a box that is clicked and left takes its own text as typed.
fn exact(number: f64, _: RangeInclusive<usize>) -> String {
    number.to_string()
}

fn finite(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

/// A box for a text, which gives what was typed once it is entered or left, since half a name would not load. Until
/// something is typed, it follows `text`.
pub(crate) fn text_box(ui: &mut Ui, text: &str, width: f32) -> (Response, Option<String>) {
    let id = ui.scope_id().with("typed");
    let mut typed: String = ui.data(|data| data.get_temp(id)).unwrap_or_else(|| text.to_owned());
    let response = ui.add(TextEdit::singleline(&mut typed).desired_width(width).min_size(vec2(width, 0.0)));
    if response.changed() {
        ui.data_mut(|data| _ = data.insert_temp(id, typed));
    }
    let entered = (!response.has_focus()).then(|| ui.data_mut(|data| data.remove_temp(id))).flatten();
    (response, entered)
}

/// Returns the value, moved or not. A number gets a slider if it has `ends`; one that is typed may lie beyond them.
pub(crate) fn widget(ui: &mut Ui, control: &Control, ends: Option<[f64; 2]>, mut value: Value) -> Value {
    let (least, most) = (control.min.unwrap_or(f64::MIN), control.max.unwrap_or(f64::MAX));
    let pace = |number: f64| (number.abs() / 200.0).max(if most - least <= 2.0 { 0.002 } else { 0.01 });
    let dragged = |ui: &mut Ui, drag: DragValue<'_>| {
        let drag = drag.custom_formatter(exact).custom_parser(finite).update_while_editing(false);
        ui.add(drag.clamp_existing_to_range(false)).changed()
    };
    let drag = |number: &mut f64, ui: &mut Ui| {
        let speed = pace(*number);
        dragged(ui, DragValue::new(number).speed(speed).range(least..=most))
    };
    match &mut value {
        Value::Bool(is_on) => drop(ui.checkbox(is_on, "")),
        Value::Count(count) => {
            _ = dragged(ui, DragValue::new(count).speed(0.05).range(least.max(0.0)..=most))
        }
        Value::Number(number) => match ends {
            Some([from, to]) => {
                let slider = Slider::new(number, from..=to).custom_formatter(exact).custom_parser(finite);
                if ui.add(slider.clamping(SliderClamping::Never).update_while_editing(false)).changed() {
                    *number = number.clamp(least, most);
                }
            }
            None => _ = drag(number, ui),
        },
        Value::Range([low, high]) => {
            // An end that is moved pushes the other.
            if drag(low, ui) {
                *high = high.max(*low);
            }
            ui.label("to");
            if drag(high, ui) {
                *low = low.min(*high);
            }
        }
        Value::Colour(Colour(channels)) => drop(ui.color_edit_button_srgb(channels)),
        Value::Text(text) => *text = text_box(ui, text, 140.0).1.unwrap_or(text.clone()),
        Value::Variant(name) if control.offers.is_empty() => drop(ui.label(*name)),
        _ => {}
    }
    offer(ui, control, value)
}

/// A menu of a choice's variants, or a button that sets or unsets an option.
fn offer(ui: &mut Ui, control: &Control, mut value: Value) -> Value {
    let words = |value: &Value| if let Value::Variant(name) = value { *name } else { "not set" };
    match (&value, &control.offers[..]) {
        (_, [Value::Variant(_), ..]) => {
            ComboBox::from_id_salt("choice").selected_text(words(&value)).show_ui(ui, |ui| {
                control
                    .offers
                    .iter()
                    .for_each(|offer| drop(ui.selectable_value(&mut value, offer.clone(), words(offer))));
            });
        }
        (Value::None, [start]) if *start != Value::None && ui.small_button("set").clicked() => {
            value = start.clone()
        }
        (Value::None, _) => {}
        (_, [Value::None]) if ui.small_button("unset").clicked() => value = Value::None,
        _ => {}
    }
    value
}

#[cfg(test)]
mod tests {
    use ecotone::Embedded;
    use ecotone_pipeline::tuning::{Control, Value, outline};
    use eframe::egui::{Context, Event, Key, Modifiers, RawInput};

    const TEXT: &str = r#"Pipeline(version: 1, seed: 1, world: (size: Endless), outputs: {}, stages: {"s": Scatter(items: [
        (kind: "oak", spacing: (12, 8), weight: 1e9, chance: 0.123456789, collision: 2.000000123)])})"#;

    fn key(key: Key) -> Event {
        Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers: Modifiers::NONE }
    }

    /// Shows a control for a frame with each event, and a quiet one after each. Returns the value that it ends at.
    fn after(control: &Control, events: impl IntoIterator<Item = Event>) -> Value {
        let (context, mut value) = (Context::default(), control.value.clone().unwrap());
        for events in [vec![]].into_iter().chain(events.into_iter().flat_map(|event| [vec![event], vec![]])) {
            let mut output = context.run_ui(RawInput { events, ..RawInput::default() }, |ui| {
                value = super::widget(ui, control, control.useful_range(1.0), value.clone());
                drop(ui.button("the next widget"));
            });
            output.textures_delta.clear();
        }
        value
    }

    #[test]
    fn a_value_moves_only_if_the_user_moves_it() {
        let groups = outline(
            &Embedded(&[("p.ron", TEXT.as_bytes())]),
            "p.ron".as_ref(),
            ecotone::Registry::default().kinds(),
        )
        .unwrap();
        let item = &groups[1].controls.iter().find(|it| it.label == "items").unwrap().children[0];
        let named = |label: &str| item.children.iter().find(|it| it.label == label).unwrap();
        for control in ["kind", "spacing", "chance", "collision"].map(named) {
            assert_eq!(Some(after(control, vec![key(Key::Tab); 4])), control.value, "{}", control.label);
        }
        let typed = |label: &str, text: &str| {
            // A slider takes the focus before its box does.
            let control = named(label);
            let has_slider =
                matches!(control.value, Some(Value::Number(_))) && control.useful_range(1.0).is_some();
            let tabs = vec![key(Key::Tab); 1 + usize::from(has_slider)];
            after(control, tabs.into_iter().chain([Event::Text(text.to_owned()), key(Key::Enter)]))
        };
        assert_eq!(after(named("weight"), []), Value::Number(1e9));
        assert_eq!(typed("collision", "nan"), Value::Number(2.000000123));
        assert_eq!(typed("collision", "0.125"), Value::Number(0.125));
        assert_eq!(typed("spacing", "20"), Value::Range([20.0, 20.0]));
        assert_ne!(typed("kind", "elm"), Value::Text("oak".to_owned()));
    }
}
