//! The syntax tree. Every node has the byte span of its text, so that a file can be edited in place.

use std::ops::Range;

/// Byte offsets into the text as it was read, a byte order mark included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// The empty span at an offset.
    pub fn at(offset: usize) -> Self {
        Self::new(offset, offset)
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Self {
        Self::new(self.start, last.end)
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn text(self, source: &str) -> &str {
        &source[self.range()]
    }
}

impl From<Span> for Range<usize> {
    fn from(span: Span) -> Self {
        span.range()
    }
}

/// A name, a tag without its `@`, a type, or the contents of a string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct File {
    pub directives: Vec<Directive>,
    /// They hold in every scenario.
    pub invariants: Vec<Condition>,
    pub blocks: Vec<Block>,
    /// All of them, in order, with their `//` or `/* */`.
    pub comments: Vec<Span>,
}

impl File {
    pub fn sections(&self) -> impl Iterator<Item = &Section> {
        self.blocks.iter().filter_map(|block| if let Block::Section(section) = block { Some(section) } else { None })
    }

    pub fn models(&self) -> impl Iterator<Item = &crate::statechart::Model> {
        self.blocks.iter().filter_map(|block| if let Block::Model(model) = block { Some(model) } else { None })
    }

    pub fn scenarios(&self) -> impl Iterator<Item = &Scenario> {
        self.blocks.iter().filter_map(|block| if let Block::Scenario(scenario) = block { Some(scenario) } else { None })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Directive {
    pub kind: DirectiveKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DirectiveKind {
    Unit(Word),
    Compiler(Word),
    Runner { command: Word, flags: Option<Word> },
    Region { name: Word, size: Expression, limits: [Word; 2] },
    Cflags(Word),
    Include(Vec<Word>),
    Link { sources: Vec<Word>, cflags: Option<Word> },
    Use(Word),
    Check(Vec<Word>),
    Criterion(Vec<Word>),
    Type { name: Word, invariant: Condition },
    Real(Vec<Word>),
    Map { address: Expression, size: Expression },
    Setup(Vec<Word>),
    Handlers(Vec<Word>),
    After { earlier: Vec<Word>, allowed: Vec<Word> },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    Section(Section),
    Scenario(Scenario),
    Model(crate::statechart::Model),
}

impl Block {
    pub fn span(&self) -> Span {
        match self {
            Block::Section(section) => section.span,
            Block::Scenario(scenario) => scenario.span,
            Block::Model(model) => model.span,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    pub name: Word,
    /// `name:`.
    pub header: Span,
    /// The comment that follows the header on its line.
    pub comment: Option<Span>,
    pub contracts: Vec<Contract>,
    pub rows: Vec<Row>,
    /// From the header to the end of the last line, without that line's comment.
    pub span: Span,
}

/// A line between a section's header and its first row.
#[derive(Clone, Debug, PartialEq)]
pub enum Contract {
    AlwaysGiven {
        settings: Vec<Clause>,
        span: Span,
    },
    Assume(Condition),
    Ensure(Condition),
    Exclude {
        goal: Option<Word>,
        reason: Word,
        span: Span,
    },
    /// `let` or `do`.
    Step(Box<Step>),
}

/// An `assume`, `ensure` or `invariant` line.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub expression: Expression,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Empty for `()`.
    pub arguments: Vec<Expression>,
    pub arguments_span: Span,
    /// Its `outcome` is never `None`.
    pub tail: Tail,
    /// With the tags, without the comment.
    pub span: Span,
    /// The comment that follows the row on its last line.
    pub comment: Option<Span>,
}

/// What follows the arguments of a row, or the call of a step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tail {
    pub given: Vec<Clause>,
    pub outcome: Option<Ending>,
    pub then: Vec<Clause>,
    pub tags: Vec<Word>,
}

impl Tail {
    pub fn is_empty(&self) -> bool {
        self.given.is_empty() && self.outcome.is_none() && self.then.is_empty() && self.tags.is_empty()
    }
}

/// What follows `=>`.
#[derive(Clone, Debug, PartialEq)]
pub struct Ending {
    pub kind: EndingKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EndingKind {
    Returns(Expression),
    Exits(Expression),
    Aborts,
    Stops,
}

/// A setting or a check: `[only] subject [= value] [times N] [do place = value]... [do call]...`.
///
/// Whether a call in it is a stub's or a real one depends on the C file, so it is not decided here.
#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    pub only: Option<Span>,
    pub subject: Expression,
    pub value: Option<Expression>,
    pub times: Option<Expression>,
    pub effects: Vec<Assignment>,
    pub callbacks: Vec<Expression>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub place: Expression,
    pub value: Expression,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    pub title: Word,
    pub tags: Vec<Word>,
    /// From `scenario` to the colon.
    pub header: Span,
    pub comment: Option<Span>,
    pub invariants: Vec<Condition>,
    pub steps: Vec<Step>,
    /// From the header to the end of the last line, without that line's comment.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub action: Action,
    /// How often a scenario makes the call.
    pub times: Option<Expression>,
    pub tail: Tail,
    pub span: Span,
    pub comment: Option<Span>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// `let name = value`, where the value may be a call.
    Let { name: Word, value: Expression },
    /// A call, with or without `do`.
    Call(Expression),
    /// `place = value`, with or without `do`.
    Assign(Assignment),
}

/// A value, an expectation or a C expression: they share one syntax.
#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
    /// How to print a literal that was built, where that is not the usual way: `0x1F`. A parsed one has its span.
    pub spelling: Option<Box<str>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExpressionKind {
    /// `_`.
    Any,
    /// `?`.
    Pending,
    /// Its base and suffix are in its text.
    Integer(u128),
    /// Rounded to `float` if it has that suffix.
    Float(f64),
    /// `'a'`. A wide character is an `Integer`.
    Character(u8),
    /// Adjacent strings joined, without the NUL.
    Text(Vec<u8>),
    /// `L"..."`, `u"..."` or `U"..."`: code points, without the NUL.
    WideText(Vec<u32>),
    Name(String),
    /// `$name`, without the `$`.
    Builtin(String),
    /// C text, without its backticks.
    Verbatim(String),
    Parenthesized(Box<Expression>),
    /// `[1, 2]`.
    Array(Vec<Expression>),
    /// `[value; count]`.
    Repeat {
        value: Box<Expression>,
        count: Box<Expression>,
    },
    /// `{ .x = 1, 2 }`.
    Braces(Vec<Field>),
    Unary(UnaryOperator, Box<Expression>),
    Binary(BinaryOperator, Box<Expression>, Box<Expression>),
    Call {
        callee: Box<Expression>,
        arguments: Vec<Expression>,
    },
    Index {
        base: Box<Expression>,
        index: Box<Expression>,
    },
    Member {
        base: Box<Expression>,
        member: Word,
        through_pointer: bool,
    },
    /// `value +/- distance`.
    Near {
        value: Box<Expression>,
        distance: Box<Expression>,
    },
    /// `value as type`.
    As {
        value: Box<Expression>,
        ty: Word,
    },
}

/// One entry between braces.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// `.in.items[2]`; empty for a value given by position.
    pub path: Vec<Designator>,
    pub value: Expression,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Designator {
    Member(Word),
    Index(Expression),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Plus,
    Minus,
    Not,
    Complement,
    Dereference,
    AddressOf,
}

impl UnaryOperator {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Plus => "+",
            Self::Minus => "-",
            Self::Not => "!",
            Self::Complement => "~",
            Self::Dereference => "*",
            Self::AddressOf => "&",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
}

impl BinaryOperator {
    pub fn symbol(self) -> &'static str {
        self.spelling().0
    }

    /// C's precedence: the higher binds tighter.
    pub fn precedence(self) -> u8 {
        self.spelling().1
    }

    pub fn is_comparison(self) -> bool {
        matches!(self.precedence(), 6 | 7)
    }

    fn spelling(self) -> (&'static str, u8) {
        match self {
            Self::Multiply => ("*", 10),
            Self::Divide => ("/", 10),
            Self::Remainder => ("%", 10),
            Self::Add => ("+", 9),
            Self::Subtract => ("-", 9),
            Self::ShiftLeft => ("<<", 8),
            Self::ShiftRight => (">>", 8),
            Self::Less => ("<", 7),
            Self::LessOrEqual => ("<=", 7),
            Self::Greater => (">", 7),
            Self::GreaterOrEqual => (">=", 7),
            Self::Equal => ("==", 6),
            Self::NotEqual => ("!=", 6),
            Self::BitAnd => ("&", 5),
            Self::BitXor => ("^", 4),
            Self::BitOr => ("|", 3),
            Self::And => ("&&", 2),
            Self::Or => ("||", 1),
        }
    }
}

impl Expression {
    pub fn new(kind: ExpressionKind, span: Span) -> Self {
        Self { kind, span, spelling: None }
    }

    /// The expression inside any parentheses.
    pub fn bare(&self) -> &Expression {
        if let ExpressionKind::Parenthesized(inner) = &self.kind { inner.bare() } else { self }
    }

    /// The expressions directly inside this one, in the order of the text.
    pub fn children(&self) -> Vec<&Expression> {
        use ExpressionKind::*;
        match &self.kind {
            Any | Pending | Integer(_) | Float(_) | Character(_) | Text(_) | WideText(_) => Vec::new(),
            Name(_) | Builtin(_) | Verbatim(_) => Vec::new(),
            Parenthesized(inner) | Unary(_, inner) | Member { base: inner, .. } | As { value: inner, .. } => {
                vec![inner]
            }
            Binary(_, left, right)
            | Repeat { value: left, count: right }
            | Index { base: left, index: right }
            | Near { value: left, distance: right } => vec![left, right],
            Array(elements) => elements.iter().collect(),
            Braces(fields) => fields.iter().flat_map(Field::expressions).collect(),
            Call { callee, arguments } => std::iter::once(&**callee).chain(arguments).collect(),
        }
    }

    /// The same, to be changed.
    pub fn children_mut(&mut self) -> Vec<&mut Expression> {
        use ExpressionKind::*;
        match &mut self.kind {
            Any | Pending | Integer(_) | Float(_) | Character(_) | Text(_) | WideText(_) => Vec::new(),
            Name(_) | Builtin(_) | Verbatim(_) => Vec::new(),
            Parenthesized(inner) | Unary(_, inner) | Member { base: inner, .. } | As { value: inner, .. } => {
                vec![inner]
            }
            Binary(_, left, right)
            | Repeat { value: left, count: right }
            | Index { base: left, index: right }
            | Near { value: left, distance: right } => vec![left, right],
            Array(elements) => elements.iter_mut().collect(),
            Braces(fields) => fields.iter_mut().flat_map(Field::expressions_mut).collect(),
            Call { callee, arguments } => std::iter::once(&mut **callee).chain(arguments).collect(),
        }
    }

    /// The first expression for which `test` holds: this one, or one at any depth inside it.
    pub fn find(&self, test: &impl Fn(&Expression) -> bool) -> Option<&Expression> {
        if test(self) { Some(self) } else { self.children().into_iter().find_map(|child| child.find(test)) }
    }

    /// Calls `visit` on this expression and then on all those inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expression)) {
        visit(self);
        self.children().into_iter().for_each(|child| child.walk(visit));
    }
}

impl Field {
    fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let indices = self.path.iter().filter_map(|designator| match designator {
            Designator::Index(index) => Some(index),
            Designator::Member(_) => None,
        });
        indices.chain([&self.value])
    }

    fn expressions_mut(&mut self) -> impl Iterator<Item = &mut Expression> {
        let indices = self.path.iter_mut().filter_map(|designator| match designator {
            Designator::Index(index) => Some(index),
            Designator::Member(_) => None,
        });
        indices.chain([&mut self.value])
    }
}

impl Clause {
    /// What follows its first `do`, if it has one.
    pub fn first_effect(&self) -> Option<&Expression> {
        self.effects.first().map(|effect| &effect.place).or(self.callbacks.first())
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let effects = self.effects.iter().flat_map(|effect| [&effect.place, &effect.value]);
        std::iter::once(&self.subject).chain(&self.value).chain(&self.times).chain(effects).chain(&self.callbacks)
    }
}

impl Tail {
    /// The outermost expressions of the settings, the outcome and the checks.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let outcome = self.outcome.iter().filter_map(|outcome| match &outcome.kind {
            EndingKind::Returns(value) | EndingKind::Exits(value) => Some(value),
            EndingKind::Aborts | EndingKind::Stops => None,
        });
        let given = self.given.iter().flat_map(Clause::expressions);
        given.chain(outcome).chain(self.then.iter().flat_map(Clause::expressions))
    }

    /// Whether it holds a `?`.
    pub fn is_pending(&self) -> bool {
        self.expressions().any(|value| value.find(&|inner| inner.kind == ExpressionKind::Pending).is_some())
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own.text == tag)
    }
}
