//! Prints scenarios that were built as trees.

use dtl_grammar::{Action, Clause, Designator, Ending, EndingKind, Expression, ExpressionKind, Field, Step};
use itertools::Itertools;

/// A step that would be wider has its checks on lines of their own.
const WIDTH: usize = 120;

/// Literals are copied from `source`, so that `0x1F` stays `0x1F`.
#[derive(Debug, Clone, Copy)]
pub struct Printer<'a> {
    pub source: &'a str,
}

impl Printer<'_> {
    /// With its indentation, and without a last line end.
    pub fn step(self, step: &Step, remark: &str) -> String {
        let mut line = format!("  {}", self.action(&step.action));
        if !step.tail.given.is_empty() {
            line += &format!(" given {}", self.clauses(&step.tail.given));
        }
        if let Some(outcome) = &step.tail.outcome {
            line += &format!(" => {}", self.outcome(outcome));
        }
        let remark = if remark.is_empty() { String::new() } else { format!("  // {remark}") };
        let checks = self.clauses(&step.tail.then);
        if checks.is_empty() {
            line + &remark
        } else if line.len() + " then ".len() + checks.len() + remark.len() <= WIDTH {
            format!("{line} then {checks}{remark}")
        } else {
            format!("{line}{remark}\n{}", self.wrapped_checks(&step.tail.then))
        }
    }

    fn wrapped_checks(self, checks: &[Clause]) -> String {
        let (mut full_lines, mut line) = (String::new(), "    then".to_owned());
        for (position, check) in checks.iter().enumerate() {
            let text = self.clause(check) + if position + 1 < checks.len() { "," } else { "" };
            if position > 0 && line.len() + 1 + text.len() > WIDTH {
                full_lines += &(std::mem::replace(&mut line, "     ".to_owned()) + "\n");
            }
            line += &format!(" {text}");
        }
        full_lines + &line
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
        clauses.iter().map(|clause| self.clause(clause)).join(", ")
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
        parts.join(" ")
    }

    pub fn expression(self, expression: &Expression) -> String {
        use ExpressionKind::*;
        let text = |inner: &Expression| self.expression(inner);
        let list = |items: &[Expression]| items.iter().map(text).join(", ");
        match &expression.kind {
            Integer(value) if expression.span.range().is_empty() => value.to_string(),
            Any | Pending | Integer(_) | Float(_) | Character(_) | Text(_) | WideText(_) => {
                expression.span.text(self.source).replace('\r', "")
            }
            Name(name) => name.clone(),
            Builtin(name) => format!("${name}"),
            Verbatim(code) => format!("`{code}`"),
            Parenthesized(inner) => format!("({})", text(inner)),
            Array(elements) => format!("[{}]", list(elements)),
            Repeat { value, count } => format!("[{}; {}]", text(value), text(count)),
            Braces(fields) if fields.is_empty() => "{}".to_owned(),
            Braces(fields) => format!("{{ {} }}", fields.iter().map(|field| self.field(field)).join(", ")),
            Unary(operator, operand) => format!("{}{}", operator.symbol(), text(operand)),
            Binary(operator, left, right) => format!("{} {} {}", text(left), operator.symbol(), text(right)),
            Call { callee, arguments } => format!("{}({})", text(callee), list(arguments)),
            Index { base, index } => format!("{}[{}]", text(base), text(index)),
            Member { base, member, through_pointer } => {
                format!("{}{}{}", text(base), if *through_pointer { "->" } else { "." }, member.text)
            }
            Near { value, distance } => format!("{} +/- {}", text(value), text(distance)),
            As { value, ty } => {
                format!("{} as {}", text(value), ty.span.text(self.source).split_whitespace().join(" "))
            }
        }
    }

    fn field(self, field: &Field) -> String {
        let path = field.path.iter().map(|designator| match designator {
            Designator::Member(member) => format!(".{}", member.text),
            Designator::Index(index) => format!("[{}]", self.expression(index)),
        });
        let value = self.expression(&field.value);
        if field.path.is_empty() { value } else { format!("{} = {value}", path.collect::<String>()) }
    }
}
