//! From tokens to lang-c's syntax trees, one declaration or function body at a time.

mod attribute;
mod parse;
mod repair;
mod split;

use std::sync::LazyLock;

pub use parse::{Source, SyntaxError, TypedefTest};
pub use repair::{ADDRESS_OF_LABEL, COMPUTED_GOTO, OMITTED};
pub use split::{Item, defined_name, next_item};

use super::text::macros::Macros;
use super::text::token::{Kind, Token};

const EXTENSIONS: &str = include_str!("extensions.h");
static C17: LazyLock<Macros> = LazyLock::new(|| definitions(&[EXTENSIONS]));
static C23: LazyLock<Macros> = LazyLock::new(|| definitions(&[EXTENSIONS, include_str!("c23.h")]));

fn definitions(files: &[&str]) -> Macros {
    let mut macros = Macros::default();
    files.concat().replace("\\\n", "").lines().for_each(|line| macros.apply(line));
    macros
}

/// Rewrites the compiler's extra keywords and type-generic builtins in terms of fewer, and drops the pragmas.
pub fn expand_extensions(tokens: &[Token], has_c23_keywords: bool) -> Vec<Token> {
    let macros = if has_c23_keywords { &*C23 } else { &*C17 };
    let mut output = Vec::with_capacity(tokens.len());
    let mut rest = tokens;
    while let Some((first, others)) = rest.split_first() {
        let length = output.len();
        let expanded = macros.contains(&first.text).then(|| macros.expand_first(rest, &mut output));
        // What does not expand is left for the parser or the checker to report.
        rest = expanded.and_then(Result::ok).unwrap_or_else(|| {
            output.truncate(length);
            output.extend((first.kind != Kind::Pragma).then(|| first.clone()));
            others
        });
    }
    output
}
