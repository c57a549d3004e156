//! What can go wrong in reading C, as callers see it.

use std::path::PathBuf;

use dtl_ir::{FunctionId, Span};

/// Why a unit could not be read at all.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: std::io::Error },
    #[error("cannot run the C compiler `{command}`: {source}; install gcc, or name a compiler in $CC")]
    Compiler { command: String, source: std::io::Error },
    /// `messages` are the compiler's own, with their locations.
    #[error("the C compiler rejects {}:\n{messages}", path.display())]
    Rejected { path: PathBuf, messages: String },
    #[error("{}:{line}: {message}", path.display())]
    Limit { path: PathBuf, line: u32, message: String },
    #[error("the C compiler `{command}` builds for a target that is not supported: {reason}")]
    Target { command: String, reason: String },
    #[error("the region `{name}` cannot be made: {reason}")]
    Region { name: String, reason: String },
}

/// A construct that we cannot handle. It costs one path or one function, never the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub span: Span,
    pub message: String,
    /// The function that is affected, if it is one.
    pub function: Option<FunctionId>,
}

/// Why C text in a table has no meaning in the unit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExpressionError {
    #[error("{0}")]
    Syntax(String),
    #[error("unknown name `{name}`")]
    UnknownName { name: String, nearest: Option<String> },
    #[error("`{record}` has no member `{name}`")]
    UnknownMember { record: String, name: String, nearest: Option<String> },
    /// It breaks a rule of C, such as `*3`.
    #[error("{0}")]
    Invalid(String),
    /// It is valid C that we cannot model.
    #[error("{0} is not supported")]
    Unsupported(String),
}

impl ExpressionError {
    /// The known name that is most like the unknown one.
    pub fn nearest(&self) -> Option<&str> {
        match self {
            Self::UnknownName { nearest, .. } | Self::UnknownMember { nearest, .. } => nearest.as_deref(),
            _ => None,
        }
    }
}
