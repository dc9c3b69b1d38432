//! A pipeline as an asset. It depends on every file that it names, so a change to any of them reloads it.

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::prelude::*;
use ecotone::{Bundle, Recipe};

/// A pipeline with all its files. Its faults are reported when its world loads.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct Pipeline(pub Recipe);

#[derive(TypePath)]
pub(crate) struct PipelineLoader;

impl AssetLoader for PipelineLoader {
    type Asset = Pipeline;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        context: &mut LoadContext<'_>,
    ) -> std::io::Result<Pipeline> {
        let own = context.path().clone();
        let (mut text, mut files) = (Vec::new(), Bundle::default());
        reader.read_to_end(&mut text).await?;
        files.insert(own.path(), Some(text));
        loop {
            let recipe = Recipe::new(own.path()).with_files(files.clone());
            let missing = recipe.missing();
            if missing.is_empty() {
                return Ok(Pipeline(recipe));
            }
            for path in missing {
                let asset = AssetPath::from_path_buf(path.clone()).with_source(own.source().clone_owned());
                files.insert(path, context.read_asset_bytes(asset).await.ok());
            }
        }
    }

    /// A plain `.ron` loads too, by its type, and is left free for other loaders.
    fn extensions(&self) -> &[&str] {
        &["ecotone.ron"]
    }
}
