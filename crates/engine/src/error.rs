//! What can go wrong with a world.

use std::fmt;
use std::path::{Path, PathBuf};

use ecotone_pipeline::Problem;

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a world could not be loaded, made, read or written.
#[derive(Clone)]
#[non_exhaustive]
pub enum Error {
    /// Faults in a pipeline or in a file that it names.
    Load(Vec<Problem>),
    /// A request that this world cannot answer.
    Request(String),
    /// A stage failed or panicked while it ran.
    Stage {
        /// Its name in the pipeline.
        stage: String,
        /// What happened.
        message: String,
    },
    /// A file could not be read or written, or is damaged.
    File {
        /// The file.
        path: PathBuf,
        /// What happened.
        message: String,
    },
    /// The work was stopped through its [`Monitor`](crate::Monitor).
    Cancelled,
}

impl Error {
    /// An [`Error::File`].
    pub fn file(path: &Path, message: impl fmt::Display) -> Self {
        Self::File { path: path.to_owned(), message: message.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Load(problems) => {
                f.write_str(&problems.iter().map(Problem::to_string).collect::<Vec<_>>().join("\n"))
            }
            Self::Request(message) => f.write_str(message),
            Self::Stage { stage, message } => write!(f, "stage `{stage}`: {message}"),
            Self::File { path, message } => write!(f, "{}: {message}", path.display()),
            Self::Cancelled => f.write_str("the work was cancelled"),
        }
    }
}

/// The same as `Display`, so that `unwrap` and `main() -> Result` show the source lines.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<ecotone_pipeline::Error> for Error {
    fn from(error: ecotone_pipeline::Error) -> Self {
        match error {
            ecotone_pipeline::Error::Invalid(problems) => Self::Load(problems),
            ecotone_pipeline::Error::File { path, message } => Self::File { path, message },
        }
    }
}
