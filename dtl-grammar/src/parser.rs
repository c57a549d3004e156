//! Groups logical lines into directives and blocks. A line with a mistake is reported and left out.
//!
//! A new kind of block takes a case of `Block`, a branch in `Parser::block`, and a method that reads its lines.

use crate::lexer::{Kind, Token, tokenize};
use crate::phrase::{Phrase, exactly, plain_value};
use crate::syntax::*;
use crate::{SyntaxError, keywords, lines, literal};

/// The size of the largest table.
pub const MAX_BYTES: usize = 64 << 20;

const DIRECTIVES: [&str; 9] = ["unit", "cflags", "include", "link", "real", "map", "setup", "handlers", "after"];

/// Parses a table. The tree holds all the lines that have no error.
pub fn parse(source: &str) -> (File, Vec<SyntaxError>) {
    if source.len() > MAX_BYTES {
        let error = SyntaxError::new(Span::at(0), format!("this table is larger than {} MiB", MAX_BYTES >> 20));
        return (File::default(), vec![error.hint("split it into several files")]);
    }
    if let Some(offset) = lone_carriage_return(source) {
        let error = SyntaxError::new(Span::at(offset), "this line ends in a carriage return with no line feed");
        return (File::default(), vec![error.hint("save the table with LF or CRLF line ends")]);
    }
    let (tokens, comments) = tokenize(source);
    let mut parser = Parser { source, rest: &tokens, file: File { comments, ..File::default() }, errors: Vec::new() };
    parser.body(Parser::top_line);
    while !parser.rest.is_empty() {
        let block = parser.block();
        parser.file.blocks.extend(block);
    }
    (parser.file, parser.errors)
}

/// An editor may show what follows one as a new line, while a comment before it would swallow that.
fn lone_carriage_return(source: &str) -> Option<usize> {
    source.split_inclusive('\n').find_map(|line| {
        let has_end = line.ends_with('\n') || !line.trim().is_empty();
        let position = if has_end { line.trim_end_matches(['\r', '\n']) } else { line }.find('\r')?;
        Some(line.as_ptr().addr() - source.as_ptr().addr() + position)
    })
}

/// Parses one value that stands alone, such as a result that a person typed.
pub fn parse_value(source: &str) -> Result<Expression, SyntaxError> {
    let (tokens, _) = tokenize(source);
    lines::validate(source, &tokens)?;
    Phrase::parse(source, &tokens)?.into_value(Span::new(0, source.len()), "write one value")
}

pub(crate) struct Parser<'a> {
    pub source: &'a str,
    /// The tokens not yet read.
    pub rest: &'a [Token],
    pub file: File,
    pub errors: Vec<SyntaxError>,
}

/// The span of some tokens, of which there is at least one.
pub(crate) fn span_of(tokens: &[Token]) -> Span {
    tokens[0].span.to(tokens[tokens.len() - 1].span)
}

impl<'a> Parser<'a> {
    pub fn take(&mut self, count: usize) -> &'a [Token] {
        let (taken, rest) = self.rest.split_at(count);
        self.rest = rest;
        taken
    }

    pub fn report<T>(&mut self, result: Result<T, SyntaxError>) -> Option<T> {
        result.map_err(|error| self.errors.push(error)).ok()
    }

    /// Hands each logical line up to the next block to `read`. Gives the end of the last one.
    pub fn body(&mut self, mut read: impl FnMut(&mut Self, &'a [Token]) -> Result<(), SyntaxError>) -> Option<usize> {
        let mut end = None;
        while !self.rest.is_empty() && !lines::starts_block(self.source, self.rest) {
            let line = self.take(lines::logical_line_length(self.source, self.rest));
            let result = lines::validate(self.source, line).and_then(|()| read(self, line));
            self.report(result);
            end = Some(span_of(line).end);
        }
        end
    }

    /// The comment that follows a span on its line, with no token between them.
    pub fn comment_after(&self, span: Span) -> Option<Span> {
        let comments = &self.file.comments;
        let next = *comments.get(comments.partition_point(|comment| comment.start < span.end))?;
        self.source[span.end..next.start].bytes().all(|byte| byte == b' ' || byte == b'\t').then_some(next)
    }

    /// The first word of a line if it can be a keyword there, or nothing.
    pub fn keyword(&self, line: &[Token]) -> &'a str {
        keywords::line_keyword(self.source, line).unwrap_or_default()
    }

    pub fn word(&self, token: &Token) -> Word {
        Word { text: token.span.text(self.source).trim_start_matches('@').to_owned(), span: token.span }
    }

    /// The contents of a string that names or describes something.
    pub fn string(&self, token: &Token) -> Result<Word, SyntaxError> {
        string_of(Expression::new(literal::text(self.source, &[token.span])?, token.span), "write a plain string")
    }

    fn block(&mut self) -> Option<Block> {
        match self.rest[1].kind {
            Kind::Colon => Some(Block::Section(self.section())),
            _ if crate::model::starts_model(self.source, &self.rest[0], &self.rest[1]) => {
                self.model().map(Block::Model)
            }
            _ => self.scenario().map(Block::Scenario),
        }
    }

    fn top_line(&mut self, line: &[Token]) -> Result<(), SyntaxError> {
        match line[0].span.text(self.source) {
            "invariant" => {
                let invariant = self.condition(line)?;
                self.file.invariants.push(invariant);
                Ok(())
            }
            word if DIRECTIVES.contains(&word) => self.directive(line),
            _ if line.iter().any(|token| token.kind == Kind::Yields) => {
                Err(SyntaxError::new(span_of(line), "this row is in no section")
                    .hint("put the function's name and `:` on a line above it"))
            }
            _ => Err(SyntaxError::new(line[0].span, "expected a directive, a section or a scenario").hint(format!(
                "the directives are `{}`; a section starts with `name:`, a scenario with `scenario \"title\":`",
                DIRECTIVES.join("`, `")
            ))),
        }
    }

    fn directive(&mut self, line: &[Token]) -> Result<(), SyntaxError> {
        let (word, span) = (line[0].span.text(self.source), span_of(line));
        let usage = match word {
            "unit" => "write `unit \"path.c\"`",
            "cflags" => "write `cflags \"-Iinclude -DNDEBUG\"`",
            "include" => "write `include \"helpers.c\"`",
            "link" => "write `link \"crc.c\", \"util.c\"`",
            "real" => "write `real getenv, time`",
            "setup" => "write `setup editor_init`",
            "handlers" => "write `handlers on_open, on_close`",
            "after" => return self.order(line),
            _ => "write `map ADDRESS, SIZE`",
        };
        let values =
            Phrase::parse(self.source, &line[1..]).map_err(|error| error.hint(usage))?.into_values(span, usage)?;
        if values.is_empty() {
            return Err(SyntaxError::new(span, format!("`{word}` needs a value")).hint(usage));
        }
        let all = |values: Vec<Expression>, read: fn(Expression, &str) -> Result<Word, SyntaxError>| {
            values.into_iter().map(|value| read(value, usage)).collect::<Result<Vec<_>, _>>()
        };
        let kind = match word {
            "unit" | "cflags" => {
                let [text] = exactly(all(values, string_of)?, span, usage)?;
                if word == "unit" { DirectiveKind::Unit(text) } else { DirectiveKind::Cflags(text) }
            }
            "include" => DirectiveKind::Include(all(values, string_of)?),
            "link" => DirectiveKind::Link(all(values, string_of)?),
            "real" => DirectiveKind::Real(all(values, name_of)?),
            "setup" => DirectiveKind::Setup(all(values, name_of)?),
            "handlers" => DirectiveKind::Handlers(all(values, name_of)?),
            _ => {
                let [address, size] = exactly(values, span, usage)?;
                DirectiveKind::Map { address, size }
            }
        };
        self.file.directives.push(Directive { kind, span });
        Ok(())
    }

    /// `after NAME, ... allow NAME, ...`.
    fn order(&mut self, line: &[Token]) -> Result<(), SyntaxError> {
        let (span, usage) = (span_of(line), "write `after on_open allow on_read, on_close`, or `allow ()` for none");
        let is_keyword = |&at: &usize| line[at].span.text(self.source) == "allow" && line[at - 1].kind != Kind::Comma;
        let Some(keyword) = (2..line.len() - 1).find(is_keyword) else {
            return Err(SyntaxError::new(span, "`after` needs handlers on both sides of `allow`").hint(usage));
        };
        let names = |tokens: &[Token]| -> Result<Vec<Word>, SyntaxError> {
            let phrase = Phrase::parse(self.source, tokens).map_err(|error| error.hint(usage))?;
            phrase.into_values(span, usage)?.into_iter().map(|value| name_of(value, usage)).collect()
        };
        let kind = DirectiveKind::After { earlier: names(&line[1..keyword])?, allowed: names(&line[keyword + 1..])? };
        self.file.directives.push(Directive { kind, span });
        Ok(())
    }

    fn section(&mut self) -> Section {
        let tokens = self.take(2);
        let (name, header) = (self.word(&tokens[0]), span_of(tokens));
        let (mut contracts, mut rows) = (Vec::new(), Vec::new());
        let end = self.body(|parser, line| {
            match parser.contract(line)? {
                None => rows.push(parser.row(line)?),
                Some(contract) if rows.is_empty() => contracts.push(contract),
                Some(_) => {
                    return Err(SyntaxError::new(line[0].span, "this line holds for all the rows of its section")
                        .hint("move it above the first row"));
                }
            }
            Ok(())
        });
        let span = Span::new(header.start, end.unwrap_or(header.end));
        Section { name, header, comment: self.comment_after(header), contracts, rows, span }
    }

    /// `None` for a row.
    fn contract(&self, line: &[Token]) -> Result<Option<Contract>, SyntaxError> {
        let span = span_of(line);
        Ok(Some(match self.keyword(line) {
            "assume" => Contract::Assume(self.condition(line)?),
            "ensure" => Contract::Ensure(self.condition(line)?),
            "let" | "do" => Contract::Step(Box::new(self.step(line)?)),
            "exclude" => self.exclusion(line)?,
            "always" => match Phrase::parse(self.source, &line[1..])? {
                Phrase { head, tail: Tail { given, outcome: None, then, tags } }
                    if head.is_empty() && then.is_empty() && tags.is_empty() =>
                {
                    Contract::AlwaysGiven { settings: given, span }
                }
                _ => return Err(SyntaxError::new(span, "expected `always given SETTING, ...`")),
            },
            "invariant" => {
                return Err(SyntaxError::new(
                    line[0].span,
                    "an `invariant` belongs to a scenario or to the top of the file",
                )
                .hint("what holds after each row of a section is an `ensure`"));
            }
            word if DIRECTIVES.contains(&word) => return Err(misplaced_directive(line)),
            _ => return Ok(None),
        }))
    }

    fn exclusion(&self, line: &[Token]) -> Result<Contract, SyntaxError> {
        let span = span_of(line);
        match &line[1..] {
            [goal @ .., because, reason]
                if because.span.text(self.source) == "because"
                    && goal.len() <= 1
                    && goal.iter().chain([reason]).all(|token| token.kind == Kind::Text) =>
            {
                let goal = goal.first().map(|goal| self.string(goal)).transpose()?;
                Ok(Contract::Exclude { goal, reason: self.string(reason)?, span })
            }
            _ => Err(SyntaxError::new(span, "an exclusion needs its reason")
                .hint("write `exclude \"goal\" because \"reason\"`, or `exclude because \"reason\"` for the function")),
        }
    }

    /// A keyword and one expression.
    pub fn condition(&self, line: &[Token]) -> Result<Condition, SyntaxError> {
        let (span, usage) = (span_of(line), "a condition is one C expression, with `==` to compare and `&&` to join");
        Ok(Condition { expression: Phrase::parse(self.source, &line[1..])?.into_value(span, usage)?, span })
    }

    fn row(&self, line: &[Token]) -> Result<Row, SyntaxError> {
        let (Phrase { head, tail }, span) = (Phrase::parse(self.source, line)?, span_of(line));
        let arguments_span = match (head.first(), head.last()) {
            (Some(first), Some(last)) => first.span.to(last.span),
            _ if line[0].kind == Kind::OpenParenthesis => span_of(&line[..2]),
            _ => {
                return Err(
                    SyntaxError::new(line[0].span, "a row starts with its arguments").hint("no arguments is `()`")
                );
            }
        };
        let usage = "arguments go by position, the result after `=>`, and settings after `given`";
        let arguments = head.into_iter().map(|clause| plain_value(clause, usage)).collect::<Result<_, _>>()?;
        if tail.outcome.is_none() {
            return Err(SyntaxError::new(span, "this row has no result")
                .hint("add `=> RESULT`: a value, `_` for any, or `?` to decide later"));
        }
        Ok(Row { arguments, arguments_span, tail, span, comment: self.comment_after(span) })
    }

    fn scenario(&mut self) -> Option<Scenario> {
        let length = 1 + self.rest[1..].iter().take_while(|token| !token.starts_line).count();
        let tokens = self.take(length);
        let header = span_of(tokens);
        let title = match &tokens[2..] {
            [tags @ .., last] if last.kind == Kind::Colon && tags.iter().all(|tag| tag.kind == Kind::Tag) => {
                self.string(&tokens[1])
            }
            _ => Err(SyntaxError::new(header, "a scenario's header ends with `:`")
                .hint("write `scenario \"title\" [@tag ...]:`, and the steps below it")),
        };
        let title = self.report(title);
        let tags = tokens.iter().filter(|token| token.kind == Kind::Tag).map(|tag| self.word(tag)).collect();
        let (mut invariants, mut steps) = (Vec::new(), Vec::new());
        let end = self.body(|parser, line| {
            match parser.keyword(line) {
                "invariant" => invariants.push(parser.condition(line)?),
                word @ ("assume" | "ensure" | "exclude" | "always") => {
                    return Err(SyntaxError::new(line[0].span, format!("`{word}` belongs to a section"))
                        .hint("a scenario has steps, `let` and `invariant`"));
                }
                word if DIRECTIVES.contains(&word) => return Err(misplaced_directive(line)),
                _ => steps.push(parser.scenario_step(line)?),
            }
            Ok(())
        });
        let span = Span::new(header.start, end.unwrap_or(header.end));
        Some(Scenario { title: title?, tags, header, comment: self.comment_after(header), invariants, steps, span })
    }

    /// A step of a contract or a model.
    pub fn step(&self, line: &[Token]) -> Result<Step, SyntaxError> {
        let step = self.scenario_step(line)?;
        match step.times {
            Some(times) => Err(SyntaxError::new(times.span, "only a scenario can repeat a call")
                .hint("write the call as often as it is made")),
            None => Ok(step),
        }
    }

    fn scenario_step(&self, line: &[Token]) -> Result<Step, SyntaxError> {
        let (keyword, span) = (self.keyword(line), span_of(line));
        let Phrase { head, tail } = Phrase::parse(self.source, &line[usize::from(matches!(keyword, "let" | "do"))..])?;
        let usage = "a step is a call such as `push(s, 7) => 0`, a `let name = value`, or a `place = value`";
        let [clause] = exactly(head, span, usage)?;
        if clause.times.is_some() && clause.value.is_some() || !clause.effects.is_empty() {
            return Err(SyntaxError::new(clause.span, "`times` and `do` belong after `given` or `then`").hint(usage));
        }
        let action = match (keyword, clause.subject, clause.value) {
            ("let", name, Some(value)) => Action::Let { name: name_of(name, "write `let name = value`")?, value },
            ("let", ..) => {
                return Err(SyntaxError::new(span, "this `let` has no value").hint("write `let name = value`"));
            }
            (_, place, Some(value)) => Action::Assign(Assignment { place, value }),
            (_, call @ Expression { kind: ExpressionKind::Call { .. } | ExpressionKind::Verbatim(_), .. }, None) => {
                Action::Call(call)
            }
            (_, other, None) => return Err(SyntaxError::new(other.span, "expected a call").hint(usage)),
        };
        Ok(Step { action, times: clause.times, tail, span, comment: self.comment_after(span) })
    }
}

fn misplaced_directive(line: &[Token]) -> SyntaxError {
    SyntaxError::new(line[0].span, "a directive holds for the whole file").hint("move it above the first section")
}

fn string_of(value: Expression, usage: &str) -> Result<Word, SyntaxError> {
    let error = |message| SyntaxError::new(value.span, message).hint(usage);
    let ExpressionKind::Text(bytes) = value.kind else { return Err(error("expected a string")) };
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    Ok(Word { text: text.ok_or_else(|| error("this string must be UTF-8 text with no NUL"))?, span: value.span })
}

fn name_of(value: Expression, usage: &str) -> Result<Word, SyntaxError> {
    match value.kind {
        ExpressionKind::Name(text) => Ok(Word { text, span: value.span }),
        _ => Err(SyntaxError::new(value.span, "expected a name").hint(usage)),
    }
}
