//! Changes a table's text in place. Every byte outside an edit stays, and new lines end as the file's own do.

use std::ops::Range;

use dtl_grammar::{Block, Span, line_end};
use rustc_hash::FxHashSet;

use super::Table;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub range: Range<usize>,
    /// Its lines end in `\n`.
    pub text: String,
}

impl Edit {
    pub fn replace(range: impl Into<Range<usize>>, text: impl Into<String>) -> Self {
        Self { range: range.into(), text: text.into() }
    }

    pub fn insert(offset: usize, text: impl Into<String>) -> Self {
        Self::replace(offset..offset, text)
    }

    pub fn delete(range: impl Into<Range<usize>>) -> Self {
        Self::replace(range, "")
    }
}

/// Insertions at one offset keep their order. Text that two edits cover is removed once.
pub fn apply_edits(text: &str, edits: Vec<Edit>) -> String {
    apply_labelled_edits(text, edits.into_iter().map(|edit| (edit, None::<()>)).collect()).0
}

/// Also tells, for each edit with a label, which bytes of the result it wrote. They come in the order of the text.
pub(super) fn apply_labelled_edits<Label>(
    text: &str,
    mut edits: Vec<(Edit, Option<Label>)>,
) -> (String, Vec<(Label, Range<usize>)>) {
    edits.sort_by_key(|(edit, _)| (edit.range.start, edit.range.end));
    let (mut result, mut copied, line_end) = (String::with_capacity(text.len()), 0, line_end(text));
    let mut places = Vec::new();
    for (edit, label) in edits {
        result += &text[copied..edit.range.start.max(copied)];
        let start = result.len();
        result += &edit.text.replace("\r\n", "\n").replace('\n', line_end);
        places.extend(label.map(|label| (label, start..result.len())));
        copied = copied.max(edit.range.end);
    }
    (result + &text[copied..], places)
}

impl Table {
    /// The end of the line on which a span ends, after any comments there and before its line end.
    pub(super) fn end_of_line(&self, span: Span) -> usize {
        let comments = &self.syntax.comments;
        let mut end = self.source.line_span(self.source.line(span.end)).end;
        for comment in &comments[comments.partition_point(|comment| comment.start < span.end)..] {
            if comment.start >= end {
                break;
            }
            let after = &self.text()[comment.end..self.source.line_span(self.source.line(comment.end)).end];
            // The next row may start on the line where a long comment ends.
            if comment.end > end && !after.trim().is_empty() && !after.trim().starts_with('/') {
                return span.end;
            }
            end = comment.end + after.len();
        }
        end
    }

    /// The comments that would go with this row or scenario.
    pub fn comments_of(&self, test: Range<usize>) -> impl Iterator<Item = &str> {
        let (comments, end) = (&self.syntax.comments, self.end_of_line(Span::new(test.start, test.end)));
        let own = &comments[comments.partition_point(|comment| comment.start < test.start)..];
        own.iter().take_while(move |comment| comment.start < end).map(|comment| comment.text(self.text()))
    }

    /// Whether a comment outside the lines of this row or scenario belongs to it: one just above it, or one just below it
    /// that nothing else follows directly. Without the row, such a comment would seem to be about another.
    pub fn has_comment_beside(&self, test: Range<usize>) -> bool {
        let (text, comments) = (self.text(), &self.syntax.comments);
        // Nothing but white space, and no blank line.
        let is_close = |gap: &str| gap.trim().is_empty() && gap.matches('\n').count() <= 1;
        let above = comments[..comments.partition_point(|comment| comment.start < test.start)].last();
        let is_above = above.is_some_and(|comment| {
            let line_start = self.source.line_span(self.source.line(comment.start)).start;
            let (before, gap) = (text[line_start..comment.start].trim(), &text[comment.end..test.start]);
            is_close(gap) && (before.is_empty() || before.starts_with("/*") || !gap.contains('\n'))
        });
        let own_end = self.end_of_line(Span::new(test.start, test.end));
        let mut end = own_end;
        for comment in &comments[comments.partition_point(|comment| comment.start < own_end)..] {
            if !is_close(&text[end..comment.start]) {
                break;
            }
            end = comment.end;
        }
        let next = text.len() - text[end..].trim_start().len();
        is_above || (end > own_end && (next == text.len() || !is_close(&text[end..next])))
    }

    /// The text without the rows and scenarios that start at these offsets, as a test's location gives them. A comment
    /// goes only if it is on a line of theirs. A section stays, even with no rows left.
    pub fn without_tests(&self, starts: impl IntoIterator<Item = usize>) -> String {
        let starts: FxHashSet<usize> = starts.into_iter().collect();
        let mut edits = Vec::new();
        for block in &self.syntax.blocks {
            if let Block::Section(section) = block {
                let rows = section.rows.iter().filter(|row| starts.contains(&row.span.start));
                edits.extend(rows.map(|row| self.line_removal(row.span, false)));
            } else if starts.contains(&block.span().start) {
                edits.push(self.line_removal(block.span(), true));
            }
        }
        apply_edits(self.text(), edits)
    }

    fn line_removal(&self, span: Span, takes_blank_line: bool) -> Edit {
        let (text, line) = (self.text(), self.source.line(span.start));
        let (line_start, end) = (self.source.line_span(line).start, self.end_of_line(span));
        let next_line = self.source.line_span(self.source.line(end) + 1).start;
        if !text[line_start..span.start].trim().is_empty() || !text[end..next_line].trim().is_empty() {
            return Edit::delete(text[..span.start].trim_end_matches([' ', '\t']).len()..end);
        }
        let above = self.source.line_span(line - 1);
        let is_blank_above = line > 1 && text[above.clone()].trim().is_empty();
        Edit::delete(if takes_blank_line && is_blank_above { above.start } else { line_start }..next_line)
    }
}
