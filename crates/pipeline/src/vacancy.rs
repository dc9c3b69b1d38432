//! Inputs that were left out, and that default to the layers which have a role. The engine chooses those.

use ecotone_core::Role;
use ecotone_core::shape::{Member, Shape};
use serde_json::Value;

/// One input that was left out.
#[derive(Clone, Debug)]
pub struct Vacancy {
    /// Its path in the settings, such as `clear_of.water`.
    pub field: String,
    /// The roles whose layers it takes.
    pub roles: &'static [Role],
    /// Whether it takes any number of layers, or one at most.
    pub is_list: bool,
    /// The path of the field beside it that must stay empty for it to take any.
    pub unless: Option<String>,
    name: &'static str,
}

impl Vacancy {
    pub(crate) fn new(field: String, member: &Member) -> Self {
        let record = field.strip_suffix(member.name).unwrap_or_default();
        Self {
            unless: member.unless.map(|other| format!("{record}{other}")),
            roles: member.default_to,
            is_list: matches!(member.shape, Shape::List(_)),
            name: member.name,
            field,
        }
    }

    /// Writes some outputs' names in its place in a checked value.
    pub(crate) fn fill(&self, settings: &mut Value, names: &[String]) {
        let mut steps: Vec<&str> =
            self.field.split(['.', '[', ']']).filter(|step| !step.is_empty()).collect();
        steps.pop();
        let pointer: String = steps.iter().map(|step| format!("/{step}")).collect();
        if let Some(Value::Object(record)) = settings.pointer_mut(&pointer) {
            let value = if self.is_list { Value::from(names) } else { Value::from(names.first().cloned()) };
            record.insert(self.name.to_owned(), value);
        }
    }
}
