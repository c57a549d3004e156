//! From tokens to lang-c's syntax trees, one declaration or function body at a time.

mod parse;
mod repair;
mod split;

use std::sync::LazyLock;

pub use parse::{Source, SyntaxError, TypedefTest};
pub use repair::{ADDRESS_OF_LABEL, COMPUTED_GOTO, OMITTED};
pub use split::{Item, next_item};

use super::text::macros::Macros;
use super::text::token::Token;

static EXTENSIONS: LazyLock<Macros> = LazyLock::new(|| {
    let mut macros = Macros::default();
    include_str!("extensions.h").replace("\\\n", "").lines().for_each(|line| macros.obey(line));
    macros
});

/// Rewrites the compiler's extra keywords and type-generic builtins in terms of fewer.
pub fn expand_extensions(tokens: &[Token]) -> Vec<Token> {
    let mut output = Vec::with_capacity(tokens.len());
    let mut rest = tokens;
    while let Some((first, others)) = rest.split_first() {
        let length = output.len();
        let expanded = first.text.starts_with('_').then(|| EXTENSIONS.expand_first(rest, &mut output));
        // What does not expand is left for the parser or the checker to report.
        rest = expanded.and_then(Result::ok).unwrap_or_else(|| {
            output.truncate(length);
            output.push(first.clone());
            others
        });
    }
    output
}
