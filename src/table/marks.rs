//! The comments at the end of a table that say which functions `dtlgen` has given up on.

use itertools::Itertools;

use super::merge::append_blocks;
use super::{Table, apply_edits};

const HEADING: &str =
    "// dtlgen gave up on some goals of these functions. It tries again when their code or rows change.";
const START: &str = "// gave up: ";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mark {
    pub function: String,
    /// Of all that the search depended on.
    pub hash: u32,
}

impl Mark {
    fn comment(&self) -> String {
        format!("{START}{} {:08x}", self.function, self.hash)
    }

    /// A comment with anything more in it is a person's.
    fn of_comment(comment: &str) -> Option<Self> {
        let (function, hash) = comment.strip_prefix(START)?.split_once(' ')?;
        let mark = Self { function: function.to_owned(), hash: u32::from_str_radix(hash, 16).ok()? };
        (mark.comment() == comment).then_some(mark)
    }
}

impl Table {
    pub fn marks(&self) -> impl Iterator<Item = Mark> {
        self.syntax.comments.iter().filter_map(|comment| Mark::of_comment(comment.text(self.text()).trim_end()))
    }

    /// The text with these in place of the marks that it has.
    pub fn with_marks(&self, marks: &[Mark]) -> String {
        let removals = self.syntax.comments.iter().filter_map(|&span| {
            let comment = span.text(self.text()).trim_end();
            (comment == HEADING || Mark::of_comment(comment).is_some())
                .then(|| self.line_removal(span, comment == HEADING))
        });
        let text = apply_edits(self.text(), removals.collect());
        let block = (!marks.is_empty()).then(|| format!("{HEADING}\n{}", marks.iter().map(Mark::comment).join("\n")));
        let edits = append_blocks(&text, Vec::from_iter(block.map(|block| vec![(block, None)])));
        apply_edits(&text, edits.map(|(edit, _)| edit).collect())
    }
}
