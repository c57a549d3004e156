//! The error that every stage of parsing reports.

use dtl_diagnostic::{Diagnostic, Source};

use crate::Span;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub span: Span,
    pub message: String,
    /// What to do next.
    pub hint: Option<String>,
}

impl SyntaxError {
    pub fn locate(self, source: &Source) -> Diagnostic {
        Diagnostic { hint: self.hint, ..Diagnostic::error(self.message).at(source, self.span) }
    }

    pub(crate) fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), hint: None }
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}
