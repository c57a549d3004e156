//! A mutant as an edit of the unit's text.

use std::ops::Range;

use super::{Kind, Mutant};
use dtl_ir::{Program, Span};

/// The most characters of an expression that a description quotes.
const MOST_QUOTED: usize = 48;

/// Replacements in the order of the text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct TextEdit(Vec<(Range<usize>, String)>);

pub(super) fn range(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

impl TextEdit {
    pub fn replace(span: Span, new: impl Into<String>) -> Self {
        Self(vec![(range(span), new.into())])
    }

    /// A space keeps the new operator from joining its neighbour, as in `a/*p`.
    pub fn operator(text: &str, symbol: Span, new: &str, loose: &[Span]) -> Self {
        let joins = |character: char| "+-*/&|".contains(character);
        let before = if text[..symbol.start as usize].ends_with(joins) { " " } else { "" };
        let after = if text[symbol.end as usize..].starts_with(joins) { " " } else { "" };
        let mut parts = vec![(range(symbol), format!("{before}{new}{after}"))];
        for Range { start, end } in loose.iter().copied().map(range) {
            parts.extend([(start..start, "(".to_owned()), (end..end, ")".to_owned())]);
        }
        parts.sort_by_key(|(range, _)| (range.start, range.end));
        Self(parts)
    }

    pub fn negation(text: &str, span: Span) -> Self {
        let (old, is_operator) = (&text[range(span)], |character| "+-*/%&|^=<>?,".contains(character));
        let needs_parentheses = old.replace("->", "").trim_start_matches('*').contains(is_operator);
        Self::replace(span, if needs_parentheses { format!("!({old})") } else { format!("!{old}") })
    }

    /// Changes a constant by one. A literal keeps its base and its suffix.
    pub fn step(text: &str, span: Span, is_up: bool) -> Self {
        let old = &text[range(span)];
        let digits = old.trim_end_matches(['u', 'U', 'l', 'L']);
        let stepped = |number: i64| Some(number + if is_up { 1 } else { -1 });
        // From 2^31 on, changing a literal by one may change its type.
        let is_int = |number: &i64| number.abs() < i32::MAX.into();
        let literal = match digits.strip_prefix("0x") {
            Some(hex) => {
                i64::from_str_radix(hex, 16).ok().filter(is_int).and_then(stepped).filter(|&new| new >= 0).map(|new| {
                    let (width, is_lower) = (hex.len(), hex.contains(char::is_lowercase));
                    if is_lower { format!("0x{new:0width$x}") } else { format!("0x{new:0width$X}") }
                })
            }
            None => {
                let number = digits.parse().ok().filter(|number: &i64| number.to_string() == digits && is_int(number));
                let follows_minus = text[..span.start as usize].ends_with('-');
                number.and_then(stepped).filter(|&new| new >= 0 || !follows_minus).map(|new| new.to_string())
            }
        };
        let is_word = old.chars().all(|character| character.is_alphanumeric() || "_'\\".contains(character));
        let sign = if is_up { '+' } else { '-' };
        Self::replace(
            span,
            match (literal, old) {
                (Some(literal), _) => literal + &old[digits.len()..],
                (_, "true") if !is_up => "false".to_owned(),
                (_, "false") if is_up => "true".to_owned(),
                _ if is_word => format!("({old} {sign} 1)"),
                _ => format!("(({old}) {sign} 1)"),
            },
        )
    }

    fn extent(&self) -> Range<usize> {
        self.0[0].0.start..self.0[self.0.len() - 1].0.end
    }

    /// This stretch of the text, which holds all replacements, after the edit.
    fn applied_within(&self, text: &str, within: Range<usize>) -> String {
        let (mut new, mut done) = (String::new(), within.start);
        for (range, replacement) in &self.0 {
            new.extend([&text[done..range.start], replacement]);
            done = range.end;
        }
        new + &text[done..within.end]
    }
}

impl Mutant {
    /// The whole lines that the mutant changes: where they are in the unit's text, and what they become.
    pub fn lines(&self, program: &Program) -> (Range<usize>, String) {
        let (text, extent) = (&program.files[0].text, self.edit.extent());
        let start = text[..extent.start].rfind('\n').map_or(0, |offset| offset + 1);
        let end = text[extent.end..].find('\n').map_or(text.len(), |offset| extent.end + offset + 1);
        (start..end, self.edit.applied_within(text, start..end))
    }

    /// A hunk of a unified diff, with no lines of context.
    pub fn hunk(&self, program: &Program) -> String {
        let (text, (lines, new)) = (&program.files[0].text, self.lines(program));
        let (old, start) = (&text[lines.clone()], self.span.start as usize);
        let breaks = |range: Range<usize>| text.get(range).map_or(0, |part| part.matches('\n').count());
        let first = self.span.line as usize + breaks(start..lines.start) - breaks(lines.start..start);
        let marked = |sign: char, part: &str| -> String {
            let end = if part.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            part.split_inclusive('\n').map(|line| format!("{sign}{line}")).chain([end.to_owned()]).collect()
        };
        let (removed, added) = (old.lines().count(), new.lines().count());
        format!("@@ -{first},{removed} +{first},{added} @@\n{}{}", marked('-', old), marked('+', &new))
    }

    /// On one line, as a row's comment spells it: `x <= lo for x < lo`.
    pub fn description(&self, program: &Program) -> String {
        let (text, extent, own) = (&program.files[0].text, self.edit.extent(), range(self.span));
        let within = own.start.min(extent.start)..own.end.max(extent.end);
        let (old, new) = (quoted(&text[within.clone()]), quoted(&self.edit.applied_within(text, within)));
        match self.kind {
            Kind::Statement => format!("no {old}"),
            _ if old == new => {
                format!(
                    "{} for {} in {old}",
                    quoted(&self.edit.applied_within(text, extent.clone())),
                    quoted(&text[extent])
                )
            }
            _ => format!("{new} for {old}"),
        }
    }
}

fn quoted(text: &str) -> String {
    let words =
        text.trim_end_matches(';').split_whitespace().filter(|&word| word != "\\").collect::<Vec<_>>().join(" ");
    match words.char_indices().nth(MOST_QUOTED) {
        Some((cut, _)) => format!("{}...", &words[..cut]),
        None => words,
    }
}
