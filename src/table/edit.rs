//! Changes a table's text in place. Every byte outside an edit stays, and new lines end as the file's own do.

use std::ops::Range;

use dtl_grammar::{Section, Span, line_end};
use itertools::Itertools;

use super::Table;
use super::signature::OldSignature;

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
pub fn apply_labelled_edits<Label>(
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
    pub fn end_of_line(&self, span: Span) -> usize {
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
        apply_edits(self.text(), starts.into_iter().map(|start| self.test_removal(start)).collect())
    }

    /// The same for one test, as an edit. It changes nothing if no test starts there.
    pub fn test_removal(&self, start: usize) -> Edit {
        let row = self.syntax.sections().flat_map(|section| &section.rows).find(|row| row.span.start == start);
        match (row, self.syntax.scenarios().find(|scenario| scenario.span.start == start)) {
            (Some(row), _) => self.line_removal(row.span, false),
            (_, Some(scenario)) => self.line_removal(scenario.span, true),
            _ => Edit::insert(start, ""),
        }
    }

    pub fn header_removal(&self, section: &Section) -> Edit {
        self.line_removal(section.header, true)
    }

    /// Whether the header has no comment but the prototype that `dtlgen` wrote.
    pub fn has_plain_header(&self, section: &Section) -> bool {
        let length = OldSignature::of(self.text(), section).map_or(0, |prototype| prototype.length);
        self.comments_of(section.header.range()).map(|comment| comment.trim_end().len()).sum::<usize>() == length
    }

    /// Turns a row or a scenario, with its comments, into comments.
    pub fn commenting_out(&self, test: Span) -> Edit {
        let end = self.end_of_line(test);
        let lines = self.text()[test.start..end].lines().map(|line| {
            let words = line.trim_start();
            format!("{}// {words}", &line[..line.len() - words.len()]).trim_end().to_owned()
        });
        let is_followed = !self.text()[end..].lines().next().unwrap_or_default().trim().is_empty();
        Edit::replace(test.start..end, lines.chain(is_followed.then(String::new)).join("\n"))
    }

    /// A row or a scenario on one line, with its comments.
    pub fn quote(&self, test: Range<usize>) -> String {
        let comments = self.comments_of(test.clone()).map(|comment| comment.lines().map(str::trim).join(" "));
        [dtl_grammar::one_line(&self.text()[test])].into_iter().chain(comments).join("  ")
    }

    pub(super) fn line_removal(&self, span: Span, takes_blank_line: bool) -> Edit {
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
