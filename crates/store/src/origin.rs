//! What a folder is made from.

use ecotone_engine::{Result, Source};

/// A world that can be stored.
pub trait Origin: Source {
    /// The name of its pipeline's file.
    fn pipeline(&self) -> &str;

    /// A hash of all that its bits follow from, but for colours.
    fn fingerprint(&self) -> u128;

    /// The same for one output.
    fn key_of(&self, output: &str) -> Result<u128>;

    /// A hash of the colours that an output may hold.
    fn palette_of(&self, output: &str) -> Result<u128>;

    /// Its edits as the text of a file, if it has any.
    fn edits(&self) -> Option<String>;
}
