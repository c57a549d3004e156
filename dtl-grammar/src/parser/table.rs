//! Builds directives, sections and scenarios from the lines that the grammar has read.

use super::Reader;
use crate::SyntaxError;
use crate::phrase::{Parsed, Phrase, exactly, plain_value};
use crate::syntax::*;

/// The lines of a block with their spans. One that the grammar refused is `None`.
pub type Lines<T> = Vec<Option<(Span, Parsed<T>)>>;

/// What the headers of scenarios and statecharts share.
pub struct Header {
    pub tags: Vec<Word>,
    /// From the keyword to the colon.
    pub span: Span,
}

pub enum TopLine {
    Directive(DirectiveKind),
    Invariant(Condition),
}

pub enum SectionLine {
    Contract(Box<Contract>),
    Row(Box<Row>),
}

pub enum ScenarioLine {
    Invariant(Condition),
    Step(Box<Step>),
}

impl Reader<'_> {
    /// The lines that have no mistake. The others are reported.
    pub fn sound<T>(&mut self, lines: Lines<T>) -> Vec<(Span, T)> {
        lines.into_iter().flatten().filter_map(|(span, line)| Some((span, self.accept(line)?))).collect()
    }

    pub fn file(&mut self, lines: Lines<TopLine>, blocks: Vec<Option<Box<Block>>>) -> File {
        let mut file = File { blocks: blocks.into_iter().flatten().map(|block| *block).collect(), ..File::default() };
        for (span, line) in self.sound(lines) {
            match line {
                TopLine::Directive(kind) => file.directives.push(Directive { kind, span }),
                TopLine::Invariant(invariant) => file.invariants.push(invariant),
            }
        }
        file
    }

    pub fn map(&self, values: Vec<Expression>, span: Span) -> Parsed<DirectiveKind> {
        let [address, size] = exactly(values, span, self.usage(span))?;
        Ok(DirectiveKind::Map { address, size })
    }

    pub fn section(&mut self, name: Word, colon: Span, lines: Lines<SectionLine>, end: usize) -> Section {
        let (header, mut contracts, mut rows) = (name.span.to(colon), Vec::new(), Vec::new());
        for (span, line) in self.sound(lines) {
            match line {
                SectionLine::Row(row) => rows.push(*row),
                SectionLine::Contract(contract) if rows.is_empty() => contracts.push(*contract),
                SectionLine::Contract(_) => self.report(
                    SyntaxError::new(self.first_token(span), "this line holds for all the rows of its section")
                        .hint("move it above the first row"),
                ),
            }
        }
        Section {
            name,
            header,
            comment: self.comment_after(header),
            contracts,
            rows,
            span: self.span(header.start, end),
        }
    }

    pub fn row(&self, Phrase { head, head_span, tail, span }: Phrase) -> Parsed<Row> {
        let arguments_span = head_span.ok_or_else(|| {
            SyntaxError::new(self.first_token(span), "a row starts with its arguments").hint("no arguments is `()`")
        })?;
        let usage = "arguments go by position, the result after `=>`, and settings after `given`";
        let arguments = head.into_iter().map(|clause| plain_value(clause, usage)).collect::<Parsed<_>>()?;
        if tail.outcome.is_none() {
            return Err(SyntaxError::new(span, "this row has no result")
                .hint("add `=> RESULT`: a value, `_` for any, or `?` to decide later"));
        }
        Ok(Row { arguments, arguments_span, tail, span, comment: self.comment_after(span) })
    }

    pub fn scenario(
        &mut self,
        header: Option<(Header, Word)>,
        lines: Lines<ScenarioLine>,
        end: usize,
    ) -> Option<Scenario> {
        let (mut invariants, mut steps) = (Vec::new(), Vec::new());
        for (_, line) in self.sound(lines) {
            match line {
                ScenarioLine::Invariant(invariant) => invariants.push(invariant),
                ScenarioLine::Step(step) => steps.push(*step),
            }
        }
        let (Header { tags, span: header }, title) = header?;
        let (comment, span) = (self.comment_after(header), self.span(header.start, end));
        Some(Scenario { title, tags, header, comment, invariants, steps, span })
    }

    /// `keyword` is the `let` or `do` before the phrase.
    pub fn step(&self, keyword: Option<Span>, Phrase { head, tail, span, .. }: Phrase) -> Parsed<Box<Step>> {
        let span = keyword.unwrap_or(span).to(span);
        let usage = "a step is a call such as `push(s, 7) => 0`, a `let name = value`, or a `place = value`";
        let [clause] = exactly(head, span, usage)?;
        if clause.times.is_some() && clause.value.is_some() || clause.first_effect().is_some() {
            return Err(SyntaxError::new(clause.span, "`times` and `do` belong after `given` or `then`").hint(usage));
        }
        let is_let = keyword.is_some_and(|keyword| keyword.text(self.source) == "let");
        let bad_let = |span, message| Err(SyntaxError::new(span, message).hint("write `let name = value`"));
        let action = match (clause.subject, clause.value) {
            (Expression { kind: ExpressionKind::Name(text), span, .. }, Some(value)) if is_let => {
                Action::Let { name: Word { text, span }, value }
            }
            (other, Some(_)) if is_let => return bad_let(other.span, "expected a name"),
            (_, None) if is_let => return bad_let(span, "this `let` has no value"),
            (place, Some(value)) => Action::Assign(Assignment { place, value }),
            (call @ Expression { kind: ExpressionKind::Call { .. } | ExpressionKind::Verbatim(_), .. }, None) => {
                Action::Call(call)
            }
            (other, None) => return Err(SyntaxError::new(other.span, "expected a call").hint(usage)),
        };
        Ok(Box::new(Step { action, times: clause.times, tail, span, comment: self.comment_after(span) }))
    }

    /// A step of a contract or a statechart.
    pub fn made_once(&self, step: Parsed<Box<Step>>) -> Parsed<Box<Step>> {
        let step = step?;
        match &step.times {
            Some(times) => Err(SyntaxError::new(times.span, "only a scenario can repeat a call")
                .hint("write the call as often as it is made")),
            None => Ok(step),
        }
    }
}
