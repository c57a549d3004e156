//! The one printer: it turns the trees that the generator, the recorder and the statecharts build into a table's text.
//!
//! It prints a tree as it stands and adds no parentheses. The constructors in `construct` add those that are needed.

use crate::{Action, Clause, Designator, Ending, EndingKind, Expression, ExpressionKind, Field, Row, Span, Step, Tail};
use crate::{literal, quote};

const INDENT: &str = "  ";

/// A step of a new scenario.
#[derive(Debug, Clone, PartialEq)]
pub struct Line {
    pub step: Step,
    /// The words of its comment, or nothing.
    pub remark: String,
}

/// How a row or a step that is too wide for one line is broken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wrap {
    /// Past 100 columns, `given`, `=>` and `then` each start a line. The comment ends the last line.
    EveryPart,
    /// Past 120 columns, only `then` starts a line. The comment stays beside the call.
    ChecksOnly,
}

impl Wrap {
    fn width(self) -> usize {
        match self {
            Wrap::EveryPart => 100,
            Wrap::ChecksOnly => 120,
        }
    }
}

/// The default printer serves trees that hold no parsed node.
#[derive(Debug, Clone, Copy, Default)]
pub struct Printer<'a> {
    /// The text that parsed nodes came from. Their literals are copied from it, so that `0x1F` stays `0x1F`.
    pub source: &'a str,
}

/// `given`, `=>` or `then`, with the items that follow it.
type Part = (&'static str, Vec<String>);

impl<'a> Printer<'a> {
    /// A row and its comment, not indented and without a last line end.
    pub fn row(self, row: &Row, remark: &str) -> String {
        wrap_every_part(self.arguments(row), &self.parts(&row.tail), "") + &tags(&row.tail) + &comment(remark)
    }

    /// A row on one line, however long. Rows that differ only in layout and comments give the same text.
    pub fn row_on_one_line(self, row: &Row) -> String {
        one_line(self.arguments(row), &self.parts(&row.tail)) + &tags(&row.tail)
    }

    pub fn scenario_header<'t>(self, title: &str, tags: impl IntoIterator<Item = &'t str>) -> String {
        format!("scenario {}{}:", quote(title), tags.into_iter().map(|tag| format!(" @{tag}")).collect::<String>())
    }

    /// What follows a scenario's header: each step indented, after a line end of its own.
    pub fn scenario_body(self, lines: &[Line], wrap: Wrap) -> String {
        lines.iter().map(|line| format!("\n{INDENT}{}", self.line(line, wrap))).collect()
    }

    fn line(self, Line { step, remark }: &Line, wrap: Wrap) -> String {
        let times = step.times.as_ref().map(|count| format!(" times {}", self.expression(count)));
        let (head, parts) = (self.action(&step.action) + &times.unwrap_or_default(), self.parts(&step.tail));
        let (tags, comment) = (tags(&step.tail), comment(remark));
        if wrap == Wrap::EveryPart {
            return wrap_every_part(head, &parts, INDENT) + &tags + &comment;
        }
        let whole = one_line(head.clone(), &parts) + &tags + &comment;
        match parts.split_last() {
            Some((checks, before)) if !step.tail.then.is_empty() && INDENT.len() + whole.len() > wrap.width() => {
                // The comma at the end of a line counts too.
                let fits = |line: &str, item: &str, is_last: bool| {
                    line.len() + ", ".len() + item.len() + usize::from(!is_last) <= wrap.width()
                };
                one_line(head, before) + &comment + &own_lines(checks, INDENT, fits) + &tags
            }
            _ => whole,
        }
    }

    fn arguments(self, row: &Row) -> String {
        if row.arguments.is_empty() { "()".to_owned() } else { self.list(&row.arguments) }
    }

    fn parts(self, tail: &Tail) -> Vec<Part> {
        let each = |clauses: &[Clause]| clauses.iter().map(|clause| self.clause(clause)).collect();
        let outcome = tail.outcome.iter().map(|outcome| self.outcome(outcome)).collect();
        let mut parts: Vec<Part> = vec![("given", each(&tail.given)), ("=>", outcome), ("then", each(&tail.then))];
        parts.retain(|(_, items)| !items.is_empty());
        parts
    }

    pub fn action(self, action: &Action) -> String {
        match action {
            Action::Let { name, value } => format!("let {} = {}", name.text, self.expression(value)),
            Action::Call(call) => self.expression(call),
            Action::Assign(assignment) => {
                format!("do {} = {}", self.expression(&assignment.place), self.expression(&assignment.value))
            }
        }
    }

    pub fn outcome(self, outcome: &Ending) -> String {
        match &outcome.kind {
            EndingKind::Returns(value) => self.expression(value),
            EndingKind::Exits(status) => format!("exits {}", self.expression(status)),
            EndingKind::Aborts => "aborts".to_owned(),
            EndingKind::Stops => "stops".to_owned(),
        }
    }

    pub fn clauses(self, clauses: &[Clause]) -> String {
        joined(clauses.iter().map(|clause| self.clause(clause)))
    }

    pub fn clause(self, clause: &Clause) -> String {
        let mut parts: Vec<String> = clause.only.iter().map(|_| "only".to_owned()).collect();
        parts.push(self.expression(&clause.subject));
        parts.extend(clause.value.iter().map(|value| format!("= {}", self.expression(value))));
        parts.extend(clause.times.iter().map(|count| format!("times {}", self.expression(count))));
        let effects = clause.effects.iter();
        parts.extend(
            effects.map(|effect| format!("do {} = {}", self.expression(&effect.place), self.expression(&effect.value))),
        );
        parts.extend(clause.callbacks.iter().map(|call| format!("do {}", self.expression(call))));
        parts.join(" ")
    }

    pub fn expression(self, expression: &Expression) -> String {
        use ExpressionKind::*;
        let text = |inner: &Expression| self.expression(inner);
        let literal = |usual: &dyn Fn() -> String| match (&expression.spelling, self.written(expression.span)) {
            (Some(spelling), _) => spelling.to_string(),
            (None, Some(written)) => written.replace('\r', ""),
            (None, None) => usual(),
        };
        match &expression.kind {
            Any => "_".to_owned(),
            Pending => "?".to_owned(),
            Integer(value) => literal(&|| value.to_string()),
            Float(value) => literal(&|| format!("{value:?}")),
            Character(byte) => literal(&|| literal::quote_bytes(&[*byte], '\'')),
            Text(bytes) => literal(&|| literal::quote_bytes(bytes, '"')),
            WideText(units) => literal(&|| literal::quote_wide(units)),
            Name(name) => name.clone(),
            Builtin(name) => format!("${name}"),
            Verbatim(code) => format!("`{code}`"),
            Parenthesized(inner) => format!("({})", text(inner)),
            Array(elements) => format!("[{}]", self.list(elements)),
            Repeat { value, count } => format!("[{}; {}]", text(value), text(count)),
            Braces(fields) if fields.is_empty() => "{}".to_owned(),
            Braces(fields) => format!("{{ {} }}", joined(fields.iter().map(|field| self.field(field)))),
            Unary(operator, operand) => format!("{}{}", operator.symbol(), text(operand)),
            Binary(operator, left, right) => format!("{} {} {}", text(left), operator.symbol(), text(right)),
            Call { callee, arguments } => format!("{}({})", text(callee), self.list(arguments)),
            Index { base, index } => format!("{}[{}]", text(base), text(index)),
            Member { base, member, through_pointer } => {
                format!("{}{}{}", text(base), if *through_pointer { "->" } else { "." }, member.text)
            }
            Near { value, distance } => format!("{} +/- {}", text(value), text(distance)),
            As { value, ty } => {
                let words: Vec<&str> = self.written(ty.span).unwrap_or(&ty.text).split_whitespace().collect();
                format!("{} as {}", text(value), words.join(" "))
            }
        }
    }

    fn list(self, items: &[Expression]) -> String {
        joined(items.iter().map(|item| self.expression(item)))
    }

    fn field(self, field: &Field) -> String {
        let path = field.path.iter().map(|designator| match designator {
            Designator::Member(member) => format!(".{}", member.text),
            Designator::Index(index) => format!("[{}]", self.expression(index)),
        });
        let value = self.expression(&field.value);
        if field.path.is_empty() { value } else { format!("{} = {value}", path.collect::<String>()) }
    }

    /// `None` for a node that was built, whose span is empty.
    fn written(self, span: Span) -> Option<&'a str> {
        self.source.get(span.range()).filter(|text| !text.is_empty())
    }
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn tags(tail: &Tail) -> String {
    tail.tags.iter().map(|tag| format!(" @{}", tag.text)).collect()
}

/// A line end in a remark would end the comment, and make code of the rest.
fn comment(remark: &str) -> String {
    if remark.is_empty() { String::new() } else { format!("  // {}", remark.replace(['\r', '\n'], " ")) }
}

fn one_line(head: String, parts: &[Part]) -> String {
    parts.iter().fold(head, |line, (keyword, items)| format!("{line} {keyword} {}", items.join(", ")))
}

/// `indent` is that of the first line, which the caller writes.
fn wrap_every_part(head: String, parts: &[Part], indent: &str) -> String {
    let (whole, width) = (one_line(head.clone(), parts), Wrap::EveryPart.width());
    if whole.len() <= width || parts.len() == 1 {
        return whole;
    }
    let fits = |line: &str, item: &str, _| line.len() + item.len() <= width;
    parts.iter().fold(head, |text, part| text + &own_lines(part, indent, fits))
}

/// A part on lines of its own, each after a line end. `fits` is given a line, the next item, and whether that is last.
fn own_lines((keyword, items): &Part, indent: &str, fits: impl Fn(&str, &str, bool) -> bool) -> String {
    let (mut full_lines, mut line) = (String::new(), format!("{indent}{INDENT}{keyword} {}", items[0]));
    for (position, item) in items.iter().enumerate().skip(1) {
        if fits(&line, item, position + 1 == items.len()) {
            line += &format!(", {item}");
        } else {
            full_lines += &format!("\n{line},");
            line = format!("{indent}{INDENT}{INDENT}{item}");
        }
    }
    format!("{full_lines}\n{line}")
}
