//! Compiles the C text of a table, as if it stood at the end of the unit.

use lang_c::ast;
use lang_c::span::Node;

use super::check::Checker;
use super::firmware::{Copy, hooks};
use super::symbols::{Symbol, TranslationId, declared_function};
use super::syntax::{Source, expand_extensions};
use super::text::token::{Kind, Token, tokenize};
use super::tree::{self, Local, LocalId, Routine, Statement};
use super::{ExpressionError, Unit, lower};
use dtl_ir::{BitField, Function, FunctionId, FunctionType, Origin, Span, TypeId, TypeKind};

/// A name that an expression may use beside those of the unit, which it hides.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    pub name: String,
    pub ty: TypeId,
}

/// C text, compiled into functions whose parameters are the bindings. A struct, a union or an array is passed by
/// address, and is not copied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expression {
    /// Arrays and functions have not decayed.
    pub ty: TypeId,
    /// The bits of the value, if it is a scalar known without running anything. Addresses count.
    pub constant: Option<u64>,
    /// Returns the value, with arrays and functions decayed.
    pub value: FunctionId,
    /// For an lvalue, unless it is a scalar binding itself.
    pub place: Option<Place>,
    /// The positions of the bindings that the text uses, in ascending order.
    pub used_bindings: Vec<usize>,
    /// Its text beside a rewritten copy that hooks accesses, if it has one that may be to a register.
    pub hooked: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// Returns the address; for a bit-field, that of the byte in which it starts.
    pub address: FunctionId,
    pub constant_address: Option<u64>,
    pub field: Option<BitField>,
}

impl Unit {
    /// The function or variable that a name means, through macros such as `-Dfoo=bar`.
    pub(super) fn symbol_named(&self, name: &str) -> Option<Symbol> {
        let expanded = self.macros.expand(&tokenize(name)).unwrap_or_default();
        let name = if let [only] = &expanded[..] { &only.text } else { name };
        let own = self.symbols.translation(TranslationId(0));
        own.scope.names.get(name).or(own.inner_names.get(name)).copied().or_else(|| {
            // What only a linked source declares counts too, but not what only the library's models do.
            let mut linked =
                self.symbols.translations.iter().filter(|translation| translation.origin == Origin::Linked);
            let is_declared =
                linked.any(|linked| linked.scope.names.contains_key(name) || linked.inner_names.contains_key(name));
            self.symbols.external.get(name).copied().filter(|_| is_declared)
        })
    }

    pub(super) fn compile_type(&mut self, text: &str, tokens: &[Token]) -> Result<TypeId, ExpressionError> {
        let (source, syntax) =
            self.parse("sizeof", tokens, &[]).map_err(|error| self.unknown_type(tokens).unwrap_or(error))?;
        let ast::Expression::SizeOfTy(size) = syntax.node else {
            return Err(self
                .unknown_type(tokens)
                .unwrap_or_else(|| ExpressionError::Invalid(format!("`{text}` is not a type"))));
        };
        let mut checker = Checker::for_table(self, &source, Vec::new());
        let ty = checker.type_name(&size.node.0).map_err(|error| error.cause)?;
        match checker.without_lengths(ty) {
            fixed if fixed == ty => Ok(ty),
            _ => Err(ExpressionError::Invalid(format!("a length in `{text}` is not a constant"))),
        }
    }

    /// A type name that does not parse most often starts with a misspelt typedef name.
    fn unknown_type(&self, tokens: &[Token]) -> Option<ExpressionError> {
        let first = tokens.iter().find(|token| !token.is("const") && !token.is("volatile"))?;
        let own = self.symbols.translation(TranslationId(0));
        let is_keyword = Source::expression("sizeof", std::slice::from_ref(first), &|_| false)
            .map_or(true, |(_, syntax)| matches!(syntax.node, ast::Expression::SizeOfTy(_)));
        if first.kind != Kind::Name || is_keyword || own.scope.names.contains_key(&first.text) {
            return None;
        }
        let typedefs = own.scope.names.keys().map(|name| &**name).filter(|name| own.is_typedef(name));
        let nearest = dtl_diagnostic::nearest(&first.text, typedefs).map(str::to_owned);
        Some(ExpressionError::UnknownName { name: first.text.to_string(), nearest })
    }

    pub(super) fn compile_expression(
        &mut self,
        text: &str,
        (mut copy, tokens): (Copy, &[Token]),
        bindings: &[Binding],
    ) -> Result<Expression, ExpressionError> {
        let (source, syntax) = self.parse("", tokens, bindings)?;
        let local = |binding: &Binding| Local {
            name: binding.name.as_str().into(),
            ty: binding.ty,
            is_address_taken: false,
            declared_length: None,
        };
        let mut checker = Checker::for_table(self, &source, bindings.iter().map(local).collect());
        let checked = checker.expression(&syntax).map_err(|error| error.cause)?;
        if let Some(error) = checker.errors.first() {
            return Err(error.cause.clone());
        }
        let (ty, field) = (checked.ty, checked.field());
        // An array is never loaded, and yet the test program reads and writes it.
        if hooks::is_hooked(checker.types(), &checked) {
            let edit = hooks::access(checker.types(), &source.tokens, &checked, hooks::Access::Reach, "");
            edit.into_iter().for_each(|edit| copy.add(edit));
        }
        let is_temporary = match checked.kind {
            tree::Kind::Local(_) => checker.types().scalar(ty).is_some(),
            _ => matches!(checked.kind, tree::Kind::Literal(..)) || checker.types().function(ty).is_some(),
        };
        let address = (checked.is_lvalue() && !is_temporary).then(|| checker.location(checked.clone(), checked.extent));
        // An incomplete struct has a place, as `*handle` does, but no value.
        let is_opaque = checker.types().is_incomplete_record(ty);
        let value = match address.as_ref().filter(|_| is_opaque) {
            Some(address) => address.clone(),
            None => checker.rvalue(checked).map_err(|error| error.cause)?,
        };
        let used_bindings = checker.bindings.iter().flatten().enumerate().filter(|(_, is_used)| **is_used);
        let used_bindings = used_bindings.map(|(position, _)| position).collect();
        let parameters =
            bindings.iter().zip(0..).map(|(binding, local)| (LocalId(local), checker.decayed(binding.ty))).collect();
        let (labels, body) = (checker.label_cleanups, Statement::Block(Vec::new()));
        let mut routine = Routine { locals: checker.locals, parameters, result: ty, labels, body };
        let constant = value.constant().filter(|_| !is_opaque && self.program.types.scalar(value.ty).is_some());
        let value = self.add_table_function(text, value, &mut routine, (&source, &mut copy));
        let place = address.map(|address| {
            let constant_address = address.constant();
            Place {
                address: self.add_table_function(&format!("&({text})"), address, &mut routine, (&source, &mut copy)),
                constant_address,
                field,
            }
        });
        Ok(Expression { ty, constant, value, place, used_bindings, hooked: copy.as_expression() })
    }

    /// The text after the preprocessor, and its tokens as the checker wants them.
    pub(super) fn expanded(&self, text: &str, bindings: &[Binding]) -> Result<(Copy, Vec<Token>), ExpressionError> {
        let mut tokens = tokenize(text);
        let mut follows_selector = false;
        for token in &mut tokens {
            token.is_painted = is_binding(bindings, &token.text) && !follows_selector;
            follows_selector = token.is(".") || token.is("->");
        }
        let tokens = self.macros.expand(&tokens).map_err(|error| ExpressionError::Syntax(error.to_string()))?;
        // The text is in no file, so its spans must not point into one.
        let copy = Copy::new(tokens, false, false);
        let tokens = expand_extensions(copy.tokens(), self.dialect.has_c23_keywords);
        Ok((copy, tokens.into_iter().map(|token| Token { span: Span::default(), ..token }).collect()))
    }

    fn parse(
        &self,
        operator: &str,
        tokens: &[Token],
        bindings: &[Binding],
    ) -> Result<(Source, Node<ast::Expression>), ExpressionError> {
        let is_typedef =
            |name: &str| self.symbols.translation(TranslationId(0)).is_typedef(name) && !is_binding(bindings, name);
        Source::expression(operator, tokens, &is_typedef).map_err(|error| match error.is_limit {
            true => ExpressionError::Unsupported(error.message),
            false => ExpressionError::Syntax(error.message),
        })
    }

    fn add_table_function(
        &mut self,
        name: &str,
        result: tree::Expression,
        routine: &mut Routine,
        (source, copy): (&Source, &mut Copy),
    ) -> FunctionId {
        let (extent, parameters) = (result.extent, routine.parameters.iter().map(|&(_, ty)| ty).collect());
        let signature = FunctionType { result: result.ty, parameters, is_variadic: false, has_prototype: true };
        (routine.result, routine.body) = (result.ty, Statement::Return(Some(result), extent));
        let function =
            declared_function(name, self.program.types.intern(TypeKind::Function(signature)), Span::default());
        let parameter_names =
            routine.parameters.iter().map(|(local, _)| routine.locals[local.index()].name.to_string()).collect();
        self.program.functions.push(Function { origin: Origin::Table, is_static: true, parameter_names, ..function });
        let id = FunctionId::new(self.program.functions.len() - 1);
        lower::lower(self, id, routine, &source.tokens).into_iter().for_each(|edit| copy.add(edit));
        id
    }
}

fn is_binding(bindings: &[Binding], name: &str) -> bool {
    bindings.iter().any(|binding| binding.name == name)
}
