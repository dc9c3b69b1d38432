//! Edits as users write them.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use ecotone_core::settings;
use ecotone_engine::Error;
use ecotone_pipeline::{Embedded, read_edits};
use serde::Serialize;

/// One change to a finished world. `at` is metres east and north, and other lengths are metres too.
#[settings]
#[derive(PartialEq, Serialize)]
#[non_exhaustive]
pub enum Edit {
    /// Heaps up a smooth mound.
    Raise {
        /// Its middle.
        at: (f64, f64),
        /// Where it ends.
        radius: f64,
        /// Its height in the middle.
        by: f64,
    },
    /// Scoops out a smooth hollow.
    Lower {
        /// Its middle.
        at: (f64, f64),
        /// Where it ends.
        radius: f64,
        /// Its depth in the middle.
        by: f64,
    },
    /// Levels the ground out to 0.6 of the radius, and eases it back over the rest.
    Flatten {
        /// Its middle.
        at: (f64, f64),
        /// Where it ends.
        radius: f64,
        /// The height to level it at.
        height: f64,
    },
    /// Takes a ball out of the volume. In a world with none, the ground sinks where the ball cuts it.
    Dig {
        /// The ball's middle, seen from above.
        at: (f64, f64),
        /// The height of its middle.
        z: f64,
        /// Its radius.
        radius: f64,
    },
    /// Paints a biome, with a soft rim. What grew there gives way to what that biome grows.
    Paint {
        /// Its middle.
        at: (f64, f64),
        /// Where it ends.
        radius: f64,
        /// The biome's name.
        biome: String,
    },
    /// Adds an instance.
    Add {
        /// The output to add it to.
        layer: String,
        /// Its id: any under 2³², which generated ids are not, or one that an earlier edit removes.
        id: u64,
        /// One of that output's kinds.
        kind: String,
        /// One of the kind's variants. Without this, its first.
        #[serde(skip_serializing_if = "Option::is_none")]
        variant: Option<String>,
        /// Where it stands.
        at: (f64, f64),
        /// Its height. Without this, it stands on the ground and follows it.
        #[serde(skip_serializing_if = "Option::is_none")]
        z: Option<f64>,
        /// Its turn in degrees, counter-clockwise seen from above.
        #[setting(default = 0)]
        yaw: f64,
        /// Its size, as a multiple of its model's.
        #[setting(default = 1)]
        scale: f64,
    },
    /// Removes an instance.
    Remove {
        /// The output that holds it.
        layer: String,
        /// Its id.
        id: u64,
        /// Where it stands, to within two metres. An id alone would have to be looked for everywhere.
        at: (f64, f64),
    },
}

/// One line of RON, as a file holds it.
impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let style = ron::ser::PrettyConfig::new().compact_structs(true).separator(" ");
        f.write_str(&ron::ser::to_string_pretty(self, style).map_err(|_| fmt::Error)?)
    }
}

/// One edit as a file of them has it, such as `Dig(at: (3, 4), z: 20, radius: 2)`.
impl FromStr for Edit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let file = format!("Edits(version: 1, edits: [\n{text}\n])");
        let mut edits = Vec::new();
        let take = |edit: Self| {
            edits.push(edit);
            Ok(())
        };
        read_edits(&Embedded(&[("edit", file.as_bytes())]), Path::new("edit"), take)?;
        let [edit] = edits
            .try_into()
            .map_err(|all: Vec<Self>| Error::Request(format!("expected one edit, not {}", all.len())))?;
        Ok(edit)
    }
}
