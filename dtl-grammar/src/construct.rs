//! Builds syntax that no text spells yet, for the [`Printer`](crate::Printer). A built node has an empty span.
//!
//! Each constructor puts its operands in parentheses where they need them, so that the text parses as the same tree.

use crate::syntax::*;
use crate::{is_reserved, parse_value};

impl Word {
    pub fn built(text: impl Into<String>) -> Self {
        Self { text: text.into(), span: Span::default() }
    }
}

impl From<ExpressionKind> for Expression {
    fn from(kind: ExpressionKind) -> Self {
        Self::new(kind, Span::default())
    }
}

/// `_`.
impl Default for Expression {
    fn default() -> Self {
        Self::any()
    }
}

impl Expression {
    /// `_`.
    pub fn any() -> Self {
        ExpressionKind::Any.into()
    }

    /// `?`.
    pub fn pending() -> Self {
        ExpressionKind::Pending.into()
    }

    /// A C name, in backticks if the table language reserves it.
    pub fn name(name: &str) -> Self {
        if is_reserved(name) { Self::verbatim(name) } else { ExpressionKind::Name(name.to_owned()).into() }
    }

    /// `$name`.
    pub fn builtin(name: &str) -> Self {
        ExpressionKind::Builtin(name.to_owned()).into()
    }

    /// C text in backticks.
    pub fn verbatim(code: impl Into<String>) -> Self {
        ExpressionKind::Verbatim(code.into()).into()
    }

    /// C text such as `port->data[0x10]` as a tree, or in backticks if the table language cannot say it.
    pub fn from_c(code: &str) -> Self {
        fn detach(expression: &mut Expression, source: &str) {
            use ExpressionKind::*;
            let span = std::mem::take(&mut expression.span);
            match &mut expression.kind {
                Integer(_) | Float(_) | Character(_) | Text(_) | WideText(_) => {
                    expression.spelling = Some(span.text(source).into());
                }
                Member { member: word, .. } | As { ty: word, .. } => word.span = Span::default(),
                _ => {}
            }
            expression.children_mut().into_iter().for_each(|child| detach(child, source));
        }
        match parse_value(code) {
            Ok(mut expression) if !is_reserved(code) => {
                detach(&mut expression, code);
                expression
            }
            _ => Self::verbatim(code),
        }
    }

    pub fn decimal(value: impl Into<i128>) -> Self {
        let value = value.into();
        let magnitude = Self::from(ExpressionKind::Integer(value.unsigned_abs()));
        if value < 0 { magnitude.negated() } else { magnitude }
    }

    /// `0x1F`, with at least two digits.
    pub fn hexadecimal(value: u64) -> Self {
        Self { spelling: Some(format!("0x{value:02X}").into()), ..Self::decimal(value) }
    }

    /// The shortest text that reads as this number, which must be finite.
    pub fn float(value: f64) -> Self {
        let magnitude = Self::from(ExpressionKind::Float(value.abs()));
        if value.is_sign_negative() { magnitude.negated() } else { magnitude }
    }

    pub fn character(byte: u8) -> Self {
        ExpressionKind::Character(byte).into()
    }

    /// `bytes` are without the NUL that ends a string.
    pub fn string(bytes: impl Into<Vec<u8>>) -> Self {
        ExpressionKind::Text(bytes.into()).into()
    }

    /// `[1, 2]`.
    pub fn array(elements: Vec<Self>) -> Self {
        ExpressionKind::Array(elements).into()
    }

    /// `[self; count]`.
    pub fn repeated(self, count: impl Into<i128>) -> Self {
        ExpressionKind::Repeat { value: Box::new(self), count: Box::new(Self::decimal(count)) }.into()
    }

    /// `{ .x = 1 }`.
    pub fn braces(fields: Vec<Field>) -> Self {
        ExpressionKind::Braces(fields).into()
    }

    /// `(self)`.
    pub fn parenthesized(self) -> Self {
        let span = self.span;
        Self::new(ExpressionKind::Parenthesized(Box::new(self)), span)
    }

    /// `-self`.
    pub fn negated(self) -> Self {
        self.prefixed(UnaryOperator::Minus)
    }

    /// `&self`.
    pub fn address(self) -> Self {
        self.prefixed(UnaryOperator::AddressOf)
    }

    /// `*self`.
    pub fn dereferenced(self) -> Self {
        self.prefixed(UnaryOperator::Dereference)
    }

    fn prefixed(self, operator: UnaryOperator) -> Self {
        ExpressionKind::Unary(operator, self.binding_at_least(PREFIX)).into()
    }

    /// `self operator right`.
    pub fn operation(self, operator: BinaryOperator, right: Self) -> Self {
        let level = NEAR + operator.precedence();
        ExpressionKind::Binary(operator, self.binding_at_least(level), right.binding_at_least(level + 1)).into()
    }

    /// `self + distance` or `self - distance`, and `self` alone for 0.
    pub fn moved_by(self, distance: i64) -> Self {
        let operator = if distance < 0 { BinaryOperator::Subtract } else { BinaryOperator::Add };
        if distance == 0 { self } else { self.operation(operator, Self::decimal(distance.unsigned_abs())) }
    }

    /// `self(arguments)`.
    pub fn call(self, arguments: Vec<Self>) -> Self {
        ExpressionKind::Call { callee: self.binding_at_least(OPERAND), arguments }.into()
    }

    /// `self[index]`.
    pub fn element(self, index: impl Into<i128>) -> Self {
        ExpressionKind::Index { base: self.binding_at_least(OPERAND), index: Box::new(Self::decimal(index)) }.into()
    }

    /// `self.name`, or `pointer->name` if this is `*pointer`.
    pub fn member(self, name: &str) -> Self {
        let (base, through_pointer) = match self.kind {
            ExpressionKind::Unary(UnaryOperator::Dereference, pointer) => (*pointer, true),
            _ => (self, false),
        };
        let (base, member) = (base.binding_at_least(OPERAND), Word::built(name));
        ExpressionKind::Member { base, member, through_pointer }.into()
    }

    /// `self as ty`.
    pub fn cast(self, ty: impl Into<String>) -> Self {
        ExpressionKind::As { value: self.binding_at_least(NEAR), ty: Word::built(ty) }.into()
    }

    /// In parentheses, unless it binds as tightly as this level of the grammar.
    fn binding_at_least(self, level: u8) -> Box<Self> {
        let own = match &self.kind {
            ExpressionKind::As { .. } => NEAR - 1,
            ExpressionKind::Near { .. } => NEAR,
            ExpressionKind::Binary(operator, ..) => NEAR + operator.precedence(),
            ExpressionKind::Unary(..) => PREFIX,
            // `1.x` would read as one number.
            ExpressionKind::Integer(_) | ExpressionKind::Float(_) => PREFIX,
            _ => OPERAND,
        };
        Box::new(if own < level { self.parenthesized() } else { self })
    }
}

// The levels of the grammar, from the loosest. C's binary operators lie between the first two.
const NEAR: u8 = 1;
const PREFIX: u8 = 20;
const OPERAND: u8 = 21;

impl Field {
    /// `.name = value`.
    pub fn named(name: &str, value: Expression) -> Self {
        Self { path: vec![Designator::Member(Word::built(name))], value }
    }

    /// `.name[index] = value`.
    pub fn element(name: &str, index: u32, value: Expression) -> Self {
        Self { path: vec![Designator::Member(Word::built(name)), Designator::Index(Expression::decimal(index))], value }
    }
}

impl Clause {
    /// A subject and no more, such as the call of a stub. It is located at the subject.
    pub fn of(subject: Expression) -> Self {
        Self {
            only: None,
            span: subject.span,
            subject,
            value: None,
            times: None,
            effects: Vec::new(),
            callbacks: Vec::new(),
        }
    }

    /// `subject = value`.
    pub fn equal(subject: Expression, value: Expression) -> Self {
        Self { value: Some(value), ..Self::of(subject) }
    }

    /// With `times count`, which is left out for 1.
    pub fn repeated(self, count: usize) -> Self {
        Self { times: (count != 1).then(|| Expression::decimal(count as u64)), ..self }
    }
}

impl From<EndingKind> for Ending {
    fn from(kind: EndingKind) -> Self {
        Self { kind, span: Span::default() }
    }
}

impl Row {
    pub fn built(arguments: Vec<Expression>, tail: Tail) -> Self {
        Self { arguments, arguments_span: Span::default(), tail, span: Span::default(), comment: None }
    }
}

impl Step {
    pub fn built(action: Action, tail: Tail) -> Self {
        Self { action, times: None, tail, span: Span::default(), comment: None }
    }
}
