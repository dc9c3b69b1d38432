//! Some kinds of path, out of several layers.

use ecotone_core::{Context, Error, Handle, Input, Path, Paths, Reach, Result, Setup};

/// A stage's settings `paths` and `kinds`, with their inputs declared.
pub struct PathsOfKinds {
    /// Each layer, and whether each of its kinds is wanted.
    layers: Vec<(Handle<Paths>, Vec<bool>)>,
}

impl PathsOfKinds {
    /// With no `kinds`, all are wanted. One that no layer has is refused.
    pub fn new(
        setup: &mut Setup<'_>,
        inputs: &[Input<Paths>],
        kinds: &[String],
        reach: Reach,
    ) -> Result<Self> {
        let legends: Vec<_> = inputs.iter().map(|input| setup.legend(input)).collect();
        let known = || legends.iter().flat_map(|legend| legend.names());
        if let Some(stranger) = kinds.iter().find(|kind| known().all(|known| known != *kind)) {
            return Err(Error::unknown("kind of path", stranger, known()).at("kinds"));
        }
        let layers = inputs.iter().zip(&legends).map(|(input, legend)| {
            (
                setup.read(input, reach),
                legend.names().map(|name| kinds.is_empty() || kinds.iter().any(|it| it == name)).collect(),
            )
        });
        Ok(Self { layers: layers.collect() })
    }

    /// Each path, with the number of its layer.
    pub fn get<'a>(&'a self, context: &'a Context<'_>) -> impl Iterator<Item = (usize, &'a Path)> {
        self.layers.iter().enumerate().flat_map(move |(layer, (handle, is_wanted))| {
            let wanted = context
                .get(*handle)
                .iter()
                .filter(|path| is_wanted.get(usize::from(path.kind)) != Some(&false));
            wanted.map(move |path| (layer, path))
        })
    }
}
