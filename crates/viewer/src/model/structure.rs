//! Adding and removing stages, and choosing their inputs.

use ecotone::{Error, Result};
use ecotone_core::host::StageKind;
use ecotone_core::shape::Shape;
use ecotone_pipeline::tuning::{Address, Control, Value, named_starter, starter};

use super::project::{Project, StageRow};

impl Project {
    /// The outputs that a stage could read as a layer type, in running order: all that are not made from it. An empty type
    /// stands for any.
    pub fn inputs_for(&self, reader: Option<&str>, layer: &str) -> Vec<String> {
        let mut is_after: Vec<bool> = Vec::new();
        let mut inputs = Vec::new();
        for StageRow { stage, .. } in self.stages() {
            // An input that is only a default gives way if it would make a cycle, so only those that are written count.
            let written = self.inputs_of(&stage.name).into_iter().filter_map(|control| self.row_of(&control));
            is_after.push(
                Some(stage.name.as_str()) == reader
                    || written.into_iter().any(|row| is_after.get(row) == Some(&true)),
            );
            let outputs =
                stage.kind.outputs().into_iter().enumerate().filter(|_| is_after.last() == Some(&false));
            inputs.extend(outputs.filter(|(_, (_, own))| layer.is_empty() || own.name == layer).map(
                |(number, (name, _))| match number {
                    0 => stage.name.clone(),
                    _ => format!("{}.{name}", stage.name),
                },
            ));
        }
        inputs
    }

    /// The controls of a stage that name another.
    fn inputs_of(&self, stage: &str) -> Vec<Control> {
        let own = self.groups.iter().filter(|group| group.stage.as_deref() == Some(stage));
        own.flat_map(|group| &group.controls)
            .flat_map(Control::all)
            .filter(|control| input_of(control).is_some())
            .cloned()
            .collect()
    }

    fn row_of(&self, control: &Control) -> Option<usize> {
        let name = input_of(control)?;
        self.world()?
            .stages()
            .position(|stage| name == stage.name || stage.outputs.iter().any(|output| output == name))
    }

    /// The input of a layer type that something new starts with: the `chosen` stage if it has one, or else the last.
    pub fn usual_input(&self, reader: Option<&str>, chosen: Option<&str>, layer: &str) -> Option<String> {
        let inputs = self.inputs_for(reader, layer);
        let own =
            inputs.iter().find(|input| chosen.is_some_and(|chosen| input.split('.').next() == Some(chosen)));
        own.or(inputs.iter().rfind(|input| !input.contains('.'))).or(inputs.last()).cloned()
    }

    /// Adds a stage at the end of the pipeline's own file, with only the settings that it needs. It reads the stage `after`,
    /// if it can.
    pub fn add_stage(&mut self, name: &str, kind: &StageKind, after: Option<&str>) -> Result<()> {
        if name.trim().is_empty()
            || self
                .groups
                .iter()
                .any(|group| [&group.stage, &group.group].iter().any(|it| it.as_deref() == Some(name)))
        {
            return Err(Error::Request("a stage needs a name of its own".to_owned()));
        }
        let input = |layer: &str| self.usual_input(None, after, layer);
        let settings = match kind.settings() {
            Shape::Record(record) => named_starter(&record, &input),
            other => starter(&other, &input),
        };
        self.apply([(Address::stages(self.request.path()), Value::Append(format!("{name:?}: {settings}")))]);
        Ok(())
    }

    /// Takes a stage out, or the use of the group that it lies in. What read its first output then reads its own input of
    /// that type, so a chain closes up.
    pub fn remove_stage(&mut self, name: &str) {
        let groups = self.groups();
        let Some(group) =
            groups.iter().find(|group| group.stage.as_deref() == Some(name) && group.biome.is_none())
        else {
            return;
        };
        let stage = self
            .stages()
            .into_iter()
            .map(|row| row.stage)
            .find(|stage| stage.name == name && group.kind.is_some());
        let mut changes = Vec::new();
        if let Some(stage) = stage {
            let layer = stage.kind.outputs()[0].1.name;
            let before = group
                .controls
                .iter()
                .filter(|control| control.shape == Shape::Input(layer))
                .find_map(input_of);
            let all = groups.iter().flat_map(|group| &group.controls).flat_map(Control::all);
            let readers = all.filter(|control| {
                input_of(control).is_some_and(|input| input == name || input == stage.outputs[0])
            });
            changes.extend(
                readers.filter_map(|reader| Some((reader.address.clone(), Value::Text(before?.to_owned())))),
            );
        }
        self.apply(changes.into_iter().chain(group.entry.clone().map(|entry| (entry, Value::Remove))));
    }
}

/// The layer type of a setting that can name a stage. It is empty for one that takes any.
pub fn layer_of(shape: &Shape) -> Option<&'static str> {
    match shape {
        Shape::Input(layer) => Some(layer),
        Shape::Param => Some(<ecotone::Field as ecotone::Layer>::NAME),
        Shape::Optional(inner) => layer_of(inner),
        _ => None,
    }
}

/// The output that a control names, if it names one.
fn input_of(control: &Control) -> Option<&str> {
    match &control.value {
        Some(Value::Text(name)) if layer_of(&control.shape).is_some() => Some(name),
        _ => None,
    }
}
