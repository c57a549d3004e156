//! Runs the grammar over one logical line, builds the nodes that take more than a line of Rust, and words its errors.

use lalrpop_util::ParseError;

use crate::lexer::{Kind, Token};
use crate::syntax::*;
use crate::{SyntaxError, grammar, keywords};

/// `CLAUSES [given ...] [=> ...] [then ...] [@tag ...]`: the shape that all kinds of line share.
#[derive(Debug)]
pub struct Phrase {
    pub head: Vec<Clause>,
    pub tail: Tail,
}

pub enum Modifier {
    Times(Expression),
    Effect(Assignment),
}

impl Phrase {
    /// The tokens must have passed `lines::validate`.
    pub fn parse(source: &str, tokens: &[Token]) -> Result<Phrase, SyntaxError> {
        let tokens = keywords::mark(source, tokens);
        let stream = tokens.iter().map(|token| Ok((token.span.start, token.kind, token.span.end)));
        grammar::PhraseParser::new().parse(source, stream).map_err(|error| match error {
            ParseError::User { error } => error,
            ParseError::UnrecognizedToken { token: (start, ..), .. }
            | ParseError::ExtraToken { token: (start, ..) } => {
                unexpected(source, &tokens, tokens.partition_point(|token| token.span.start < start))
            }
            ParseError::UnrecognizedEof { .. } | ParseError::InvalidToken { .. } => {
                unexpected(source, &tokens, tokens.len())
            }
        })
    }

    /// The values of a phrase that is a list of values and nothing else.
    pub fn into_values(self, span: Span, usage: &str) -> Result<Vec<Expression>, SyntaxError> {
        if !self.tail.is_empty() {
            return Err(SyntaxError::new(span, "this line takes no `given`, `=>`, `then` or tag").hint(usage));
        }
        self.head.into_iter().map(|clause| plain_value(clause, usage)).collect()
    }

    pub fn into_value(self, span: Span, usage: &str) -> Result<Expression, SyntaxError> {
        let [value] = exactly(self.into_values(span, usage)?, span, usage)?;
        Ok(value)
    }
}

pub fn exactly<T, const COUNT: usize>(items: Vec<T>, span: Span, usage: &str) -> Result<[T; COUNT], SyntaxError> {
    items.try_into().map_err(|items: Vec<T>| {
        let values = if COUNT == 1 { "value" } else { "values" };
        SyntaxError::new(span, format!("expected {COUNT} {values} here, found {}", items.len())).hint(usage)
    })
}

/// The subject of a clause that has no other part.
pub fn plain_value(clause: Clause, usage: &str) -> Result<Expression, SyntaxError> {
    if clause.span != clause.subject.span {
        return Err(SyntaxError::new(clause.span, "expected a value here, with no `=`, `times` or `do`").hint(usage));
    }
    Ok(clause.subject)
}

pub fn clause(subject: Expression, value: Option<Expression>, modifiers: Vec<Modifier>) -> Result<Clause, SyntaxError> {
    let span = subject.span.to(value.as_ref().unwrap_or(&subject).span);
    let mut clause = Clause { only: None, subject, value, times: None, effects: Vec::new(), span };
    for modifier in modifiers {
        match modifier {
            Modifier::Times(count) if clause.times.is_some() => {
                return Err(SyntaxError::new(count.span, "this entry has `times` twice").hint("keep one of them"));
            }
            Modifier::Times(count) => {
                clause.span.end = count.span.end;
                clause.times = Some(count);
            }
            Modifier::Effect(effect) => {
                clause.span.end = effect.value.span.end;
                clause.effects.push(effect);
            }
        }
    }
    Ok(clause)
}

/// Appends an operator and an operand: `(a + b) * c`, as the grammar meets it, becomes `a + (b * c)`.
pub fn binary(left: Expression, operator: BinaryOperator, right: Expression) -> Expression {
    let span = left.span.to(right.span);
    let kind = match left.kind {
        ExpressionKind::Binary(looser, first, second) if looser.precedence() < operator.precedence() => {
            ExpressionKind::Binary(looser, first, Box::new(binary(*second, operator, right)))
        }
        _ => ExpressionKind::Binary(operator, Box::new(left), Box::new(right)),
    };
    Expression::new(kind, span)
}

/// `&&x` is `&(&x)`.
pub fn address_of_address(operators: Span, operand: Expression) -> ExpressionKind {
    let span = Span::new(operators.start + 1, operand.span.end);
    let inner = Expression::new(ExpressionKind::Unary(UnaryOperator::AddressOf, Box::new(operand)), span);
    ExpressionKind::Unary(UnaryOperator::AddressOf, Box::new(inner))
}

/// The error for the token at `position`, or for the end of the line.
fn unexpected(source: &str, tokens: &[Token], position: usize) -> SyntaxError {
    let (previous, found) = (tokens[..position].last(), tokens.get(position));
    let span = found.map_or(Span::at(previous.map_or(0, |token| token.span.end)), |token| token.span);
    let after = previous.map_or("", |token| token.span.text(source));
    let (previous, kind) = (previous.map(|token| token.kind), found.map(|token| token.kind));
    let missing = match previous {
        Some(Kind::As) => Some("a type"),
        Some(Kind::Dot | Kind::Arrow) => Some("the name of a member"),
        Some(Kind::Given) => Some("a setting"),
        Some(Kind::Then) => Some("a check"),
        Some(Kind::Exits) => Some("an exit status"),
        Some(kind) if !kind.ends_operand() && kind != Kind::Tag => Some("a value"),
        _ => None,
    };
    let message = match missing {
        Some(missing) => format!("expected {missing} after `{after}`"),
        None => format!("unexpected `{}`", span.text(source)),
    };
    let is_increment = position >= 2 && tokens[position - 2].kind == tokens[position - 1].kind;
    let hint = match (previous, kind) {
        (Some(Kind::Yields), None | Some(Kind::Then | Kind::Tag)) => {
            "write the result, `_` for any, or `?` to decide later"
        }
        (Some(Kind::Plus | Kind::Minus), _) if is_increment => "there is no `++` or `--`: write `n = n + 1`",
        (Some(Kind::Dot), _) if position >= 2 && tokens[position - 2].kind == Kind::Number => {
            "a digit follows the point, as in `1.0`"
        }
        (Some(Kind::Star), Some(Kind::CloseParenthesis)) => {
            "there are no casts: write `value as type`, or C in backticks"
        }
        (Some(Kind::Comma), None) => "a line that ends in a comma goes on below it",
        (Some(Kind::Given | Kind::Then | Kind::Exits), Some(_)) => "if a C name is meant, put it in backticks",
        _ if missing.is_some() => return SyntaxError::new(span, message),
        (Some(Kind::Tag), _) => "tags come last",
        (Some(Kind::Type), _) => "`as` ends a value; put that value in parentheses to go on",
        (_, Some(Kind::Question)) => "there is no `?:`: write C in backticks",
        (_, Some(Kind::Semicolon)) => "a line needs no `;`",
        (_, Some(Kind::Colon)) => "a section's header is a function's name and `:` at the start of a line",
        (_, Some(Kind::Assign)) => "a member is set as `.name = value`, and a comparison is `==`",
        (Some(Kind::CloseParenthesis), Some(kind)) if kind.is_atom() => {
            "a comma may be missing; for a cast, write `value as type`, or C in backticks"
        }
        (_, Some(kind)) if kind.starts_operand() => "a comma or `=>` may be missing before it",
        _ => "a row is `ARGUMENTS [given SETTING, ...] => RESULT [then CHECK, ...] [@tag ...]`",
    };
    SyntaxError::new(span, message).hint(hint)
}
