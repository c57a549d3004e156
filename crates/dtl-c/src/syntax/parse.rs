//! Hands tokens to lang-c, and maps the spans of its trees back to them.
//!
//! lang-c only finds the structure. It sees a stand-in for each literal and for each word that it does not know, and the
//! checker reads the real token. Each text starts by declaring the typedef names that it uses.

use lang_c::ast::{BlockItem, Expression, ExternalDeclaration, Statement};
use lang_c::driver::{Config, Flavor, parse_preprocessed};
use lang_c::span::{Node, Span};
use rustc_hash::FxHashSet;

use super::repair::{ADDRESS_OF_LABEL, COMPUTED_GOTO, Context, repair};
use crate::text::token::{Kind, Token, text_at};
use crate::text::words::Extent;

/// The parser's time grows faster than the depth.
const MAX_NESTING: usize = 256;
/// Bounds the recursion that needs no brackets, as in a long sum or a chain of `else if`.
const MAX_CHAIN: usize = 40_000;
/// lang-c also tries `++` as two signs, so each one that is not next to a name doubles the time of a failing parse.
const MAX_INCREMENTS: usize = 12;

pub type TypedefTest<'a> = &'a dyn Fn(&str) -> bool;

#[derive(Debug)]
pub struct SyntaxError {
    pub span: dtl_ir::Span,
    pub message: String,
    /// The text may be valid C, but it exceeds one of the limits above.
    pub is_limit: bool,
}

/// The tokens that a syntax tree was made from.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub tokens: Vec<Token>,
    /// Where each token starts in the parsed text.
    offsets: Vec<usize>,
    /// The names of the attributes that were left out although they may matter.
    pub ignored_attributes: Vec<Token>,
}

impl Source {
    pub fn extent(&self, span: Span) -> Extent {
        let start = self.offsets.partition_point(|&offset| offset < span.start);
        Extent { start, end: start.max(self.offsets.partition_point(|&offset| offset < span.end)) }
    }

    /// The first token of a node.
    pub fn token(&self, span: Span) -> &Token {
        &self.tokens[self.offsets.partition_point(|&offset| offset < span.start).min(self.tokens.len() - 1)]
    }

    /// Parses a declaration, or a definition that lacks its body.
    pub fn declaration(
        tokens: &[Token],
        is_definition: bool,
        is_typedef: TypedefTest,
    ) -> Result<(Self, ExternalDeclaration), SyntaxError> {
        let mut source = Self::default();
        let ending = if is_definition { "{}" } else { "" };
        let tree = source.parse(tokens, Context::Declaration, ("", ending), is_typedef)?;
        Ok((source, tree))
    }

    /// Parses the body that follows these tokens, whose extents stay valid.
    pub fn body(&mut self, tokens: &[Token], is_typedef: TypedefTest) -> Result<Node<Statement>, SyntaxError> {
        self.offsets.fill(0);
        match self.parse(tokens, Context::Body, ("void __dtl(void)", ""), is_typedef)? {
            ExternalDeclaration::FunctionDefinition(definition) => Ok(definition.node.statement),
            _ => Err(self.unexpected(0)),
        }
    }

    /// Parses an expression, which stands in parentheses behind `operator`.
    pub fn expression(
        operator: &str,
        tokens: &[Token],
        is_typedef: TypedefTest,
    ) -> Result<(Self, Node<Expression>), SyntaxError> {
        let mut source = Self::default();
        let opening = format!("void __dtl(void) {{ {operator}(");
        if let ExternalDeclaration::FunctionDefinition(definition) =
            source.parse(tokens, Context::Expression, (&opening, ");}"), is_typedef)?
            && let Statement::Compound(mut items) = definition.node.statement.node
            && let Some(BlockItem::Statement(statement)) = items.pop().map(|item| item.node)
            && let Statement::Expression(Some(expression)) = statement.node
        {
            return Ok((source, *expression));
        }
        Err(source.unexpected(0))
    }

    fn parse(
        &mut self,
        tokens: &[Token],
        context: Context,
        (opening, ending): (&str, &str),
        is_typedef: TypedefTest,
    ) -> Result<ExternalDeclaration, SyntaxError> {
        check_limits(tokens)?;
        let tokens = repair(tokens, context, is_typedef, &mut self.ignored_attributes);
        let mut text = String::new();
        let mut declared = FxHashSet::default();
        for token in &tokens {
            if token.kind == Kind::Name && is_typedef(&token.text) && declared.insert(&*token.text) {
                text.push_str(if text.is_empty() { "typedef int " } else { "," });
                spell(token, &mut text);
            }
        }
        let expected_count = 1 + usize::from(!text.is_empty());
        text.push_str(if text.is_empty() { "" } else { ";" });
        text.push_str(opening);
        for token in &tokens {
            // lang-c reads the `((` and `))` of an attribute as single tokens.
            text.push_str(if token.is("(") || token.is(")") { "" } else { " " });
            self.offsets.push(text.len());
            spell(token, &mut text);
        }
        text.push_str(ending);
        self.tokens.extend(tokens);
        let config = Config { cpp_command: String::new(), cpp_options: Vec::new(), flavor: Flavor::GnuC11 };
        let mut items = parse_preprocessed(&config, text).map_err(|error| self.unexpected(error.offset))?.unit.0;
        let is_one = items.len() == expected_count && !self.tokens.is_empty();
        items.pop().filter(|_| is_one).map(|item| item.node).ok_or_else(|| self.unexpected(0))
    }

    fn unexpected(&self, offset: usize) -> SyntaxError {
        let position = self.offsets.partition_point(|&start| start < offset);
        match self.tokens.get(position) {
            Some(token) => unexpected(token),
            None => SyntaxError {
                span: self.tokens.last().map(|token| token.span).unwrap_or_default(),
                message: "the text ends too early".to_owned(),
                is_limit: false,
            },
        }
    }
}

fn unexpected(token: &Token) -> SyntaxError {
    SyntaxError { span: token.span, message: format!("unexpected `{}`", token.text), is_limit: false }
}

fn spell(token: &Token, text: &mut String) {
    text.push_str(match (token.kind, &*token.text) {
        (Kind::Number | Kind::Character, _) => "0",
        (Kind::String, _) => "\"\"",
        (_, "_Alignof") => "sizeof",
        (_, "__int128" | "_Float16" | "__bf16" | "__auto_type") => "long",
        (_, "__real__" | "__imag__") => "+",
        (_, "__func__") => "__dtl_function",
        (_, "#") => "@",
        (_, ADDRESS_OF_LABEL) => "&",
        (_, COMPUTED_GOTO) => "return",
        (Kind::Name, name) if !name.is_ascii() || name.contains('$') => {
            text.push_str("__dtl_");
            return text.extend(name.bytes().map(|byte| format!("{byte:02x}")));
        }
        (_, other) => other,
    });
}

fn check_limits(tokens: &[Token]) -> Result<(), SyntaxError> {
    // The chain so far, and its length where each open bracket started.
    let (mut chain, mut outer, mut increments) = (0, Vec::new(), 0);
    for (position, token) in tokens.iter().enumerate() {
        chain += 1;
        match token.nesting() {
            1 => outer.push(chain),
            -1 => chain = outer.pop().ok_or_else(|| unexpected(token))?,
            _ => {}
        }
        if token.is(",") || (token.is(";") || token.is("}")) && text_at(tokens, position + 1) != "else" {
            chain = outer.last().copied().unwrap_or(0);
            increments = 0;
        }
        let is_name = |other: &Token| other.is("]") || other.kind == Kind::Name && !other.is("sizeof");
        let mut neighbours = tokens[position.saturating_sub(1)..].iter().take(3);
        increments += usize::from((token.is("++") || token.is("--")) && !neighbours.any(is_name));
        let message = match (outer.len() > MAX_NESTING, chain > MAX_CHAIN) {
            (true, _) => format!("nesting deeper than {MAX_NESTING} brackets"),
            (_, true) => format!("a chain of more than {MAX_CHAIN} tokens"),
            _ if increments > MAX_INCREMENTS => {
                format!("a chain of more than {MAX_INCREMENTS} `++` or `--` that touch no name")
            }
            _ => continue,
        };
        return Err(SyntaxError { span: token.span, message, is_limit: true });
    }
    Ok(())
}
