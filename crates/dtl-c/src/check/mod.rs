//! Gives lang-c's syntax trees their meaning: types, names, conversions and constants. lang-c stops here.

mod attribute;
mod builtin;
mod call;
mod constant;
mod conversion;
mod declaration;
mod declarator;
mod entity;
mod expression;
mod initializer;
mod operator;
mod place;
mod record;
mod specifier;
mod statement;
mod types;
mod weak;
mod wide;

use lang_c::ast;
use lang_c::span::Node;
use rustc_hash::FxHashMap;

use super::ignored::Introduced;
use super::symbols::{Scope, Symbol, Translation, TranslationId};
use super::syntax::Source;
use super::text::token::Name;
use super::text::words::{self, Extent};
use super::tree::{Expression, Kind, LabelId, Local, LocalId, Statement};
use super::{ExpressionError, Unit};
use dtl_ir::{FunctionId, Origin, Span, TypeId, Types};

/// Why a piece of C cannot be checked: it is wrong, or we do not support it.
#[derive(Clone, Debug)]
pub struct CheckError {
    pub cause: ExpressionError,
    pub extent: Extent,
}

pub type Checked<T> = Result<T, CheckError>;

fn invalid<T>(extent: Extent, message: impl Into<String>) -> Checked<T> {
    Err(CheckError { cause: ExpressionError::Invalid(message.into()), extent })
}

fn unsupported<T>(extent: Extent, construct: impl Into<String>) -> Checked<T> {
    Err(CheckError { cause: ExpressionError::Unsupported(construct.into()), extent })
}

/// Checks one declaration at file scope, one function body, or one expression of a table.
pub struct Checker<'a> {
    unit: &'a mut Unit,
    translation: TranslationId,
    source: &'a Source,
    /// The scopes inside file scope, the innermost last.
    blocks: Vec<Scope>,
    /// The function whose body this is, and the type of its result.
    function: Option<(FunctionId, TypeId)>,
    is_in_static_initializer: bool,
    labels: FxHashMap<Name, LabelId>,
    /// How many locals with a cleanup function are in scope here, and at each label.
    cleanups: usize,
    pub label_cleanups: Vec<usize>,
    /// Assignments to the hidden lengths of variable-length arrays, to be run where their types are spelled.
    lengths: Vec<Expression>,
    /// The promoted type of each enclosing `switch`.
    switches: Vec<TypeId>,
    pub locals: Vec<Local>,
    /// In a table: how many of the first locals are bindings, and which of them were used.
    pub bindings: Option<Vec<bool>>,
    /// Errors that end only the paths which reach them.
    pub errors: Vec<CheckError>,
    pub introduced: Introduced,
    /// The empty endless loops.
    pub halts: Vec<Extent>,
    /// The statements and declarations that do something, other than blocks.
    pub statements: Vec<Extent>,
}

impl<'a> Checker<'a> {
    pub fn new(unit: &'a mut Unit, translation: TranslationId, source: &'a Source) -> Self {
        Self {
            unit,
            translation,
            source,
            blocks: Vec::new(),
            function: None,
            is_in_static_initializer: false,
            labels: FxHashMap::default(),
            cleanups: 0,
            label_cleanups: Vec::new(),
            lengths: Vec::new(),
            switches: Vec::new(),
            locals: Vec::new(),
            bindings: None,
            errors: Vec::new(),
            introduced: Introduced::default(),
            halts: Vec::new(),
            statements: Vec::new(),
        }
    }

    /// Checks the text of a table, which declares nothing at file scope.
    pub fn for_table(unit: &'a mut Unit, source: &'a Source, bindings: Vec<Local>) -> Self {
        let checker = Self::new(unit, TranslationId(0), source);
        Self {
            bindings: Some(vec![false; bindings.len()]),
            locals: bindings,
            blocks: vec![Scope::default()],
            ..checker
        }
    }

    pub fn types(&self) -> &Types {
        &self.unit.program.types
    }

    fn file(&mut self) -> &mut Translation {
        &mut self.unit.symbols.translations[self.translation.index()]
    }

    /// Whether a test can name what is declared here.
    fn is_visible_to_tests(&self) -> bool {
        self.blocks.is_empty() && self.unit.symbols.translation(self.translation).origin == Origin::Unit
    }

    fn extent<T>(&self, node: &Node<T>) -> Extent {
        self.source.extent(node.span)
    }

    fn span(&self, extent: Extent) -> Span {
        words::span(&self.source.tokens, extent)
    }

    fn name(&self, identifier: &Node<ast::Identifier>) -> Name {
        self.source.token(identifier.span).text.clone()
    }

    fn scope(&mut self) -> &mut Scope {
        self.blocks.last_mut().unwrap_or(&mut self.unit.symbols.translations[self.translation.index()].scope)
    }

    fn scopes(&self) -> impl Iterator<Item = &Scope> {
        self.blocks.iter().rev().chain([&self.unit.symbols.translation(self.translation).scope])
    }

    fn look_up(&self, name: &str) -> Option<Symbol> {
        self.scopes().find_map(|scope| scope.names.get(name)).copied()
    }

    fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        self.blocks.push(Scope::default());
        let (outer, result) = (self.cleanups, check(self));
        self.cleanups = outer;
        self.blocks.pop();
        result
    }

    fn add_local(&mut self, name: Name, ty: TypeId) -> LocalId {
        self.unit.symbols.fixed_names.insert(name.clone());
        self.locals.push(Local { name, ty, is_address_taken: false, declared_length: None });
        LocalId::new(self.locals.len() - 1)
    }

    fn label(&mut self, identifier: &Node<ast::Identifier>) -> LabelId {
        let (name, next) = (self.name(identifier), LabelId::new(self.labels.len()));
        self.unit.symbols.fixed_names.insert(name.clone());
        let label = *self.labels.entry(name).or_insert(next);
        self.label_cleanups.resize(self.labels.len(), 0);
        label
    }

    /// Records an error, and gives the expression that ends the path in its place.
    fn give_up(&mut self, error: CheckError) -> Expression {
        let expression =
            Expression { kind: Kind::Unsupported(error.cause.to_string()), ty: self.int(), extent: error.extent };
        self.errors.push(error);
        expression
    }

    /// Runs `check`. The result first computes the lengths of any variable-length arrays that `check` met.
    fn with_lengths(&mut self, check: impl FnOnce(&mut Self) -> Checked<Expression>) -> Checked<Expression> {
        let known = self.lengths.len();
        let expression = check(self)?;
        if self.lengths.len() == known {
            return Ok(expression);
        }
        let (ty, extent) = (expression.ty, expression.extent);
        let lengths = self.lengths.drain(known..).map(Statement::Expression).collect();
        Ok(Expression { kind: Kind::Sequence(lengths, Box::new(expression)), ty, extent })
    }
}
