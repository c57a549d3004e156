//! What names mean: the scopes of each translation unit, and the functions and variables that they share.
//!
//! A function or a variable is an *entity* from its first declaration on, and enters the program when it is reached.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Unit;
use super::ignored::Marks;
use super::syntax::Source;
use super::text::token::{Name, Token};
use super::tree::{Expression, Local, LocalId};
use dtl_ir::{CallPolicy, Function, FunctionId, Origin, Span, TypeId, Variable, VariableId, typed_index};

typed_index!(FunctionKey);
typed_index!(VariableKey);
typed_index!(
    /// A translation unit. The first is the unit itself.
    TranslationId
);

/// What a name means. It carries a type, because two translation units may declare one entity differently.
#[derive(Clone, Copy, Debug)]
pub enum Symbol {
    Typedef(TypeId),
    Constant(u64, TypeId),
    Function(FunctionKey, TypeId),
    Variable(VariableKey, TypeId),
    Local(LocalId),
}

#[derive(Default)]
pub struct Scope {
    pub names: FxHashMap<Name, Symbol>,
    pub tags: FxHashMap<Name, TypeId>,
}

pub struct Translation {
    pub origin: Origin,
    pub tokens: Arc<[Token]>,
    pub copy: crate::firmware::Copy,
    pub scope: Scope,
    /// The external names that only blocks declare, or that are called with no declaration.
    pub inner_names: FxHashMap<Name, Symbol>,
    /// The names that an attribute or a pragma has made weak so far.
    pub weak_names: FxHashSet<Name>,
    pub marks: Marks,
}

impl Translation {
    pub fn is_typedef(&self, name: &str) -> bool {
        matches!(self.scope.names.get(name), Some(Symbol::Typedef(_)))
    }
}

/// A function whose head has been checked, and whose body waits until it is reached.
pub struct Definition {
    pub translation: TranslationId,
    pub head: Source,
    pub body: Range<usize>,
    pub result: TypeId,
    pub locals: Vec<Local>,
    pub parameters: Vec<(LocalId, TypeId)>,
    /// Works out the lengths of the variable-length arrays that parameters point to.
    pub lengths: Vec<Expression>,
}

pub struct FunctionEntity {
    /// What its declarations have said. Once `id` is set, the copy in the program is used instead.
    pub declared: Function,
    pub id: Option<FunctionId>,
    pub definition: Option<Box<Definition>>,
    /// The translation unit whose definition the linker takes.
    pub definer: Option<TranslationId>,
    /// Some declaration at file scope makes an inline definition an external one (C17 6.7.4).
    pub is_emitted: bool,
}

pub enum VariableEntity {
    Declared(Box<Variable>),
    Reached(VariableId),
}

#[derive(Default)]
pub struct Symbols {
    pub translations: Vec<Translation>,
    pub functions: Vec<FunctionEntity>,
    pub variables: Vec<VariableEntity>,
    /// For each defined variable, the translation unit whose definition the linker takes.
    pub variable_definers: FxHashMap<VariableKey, TranslationId>,
    pub external: FxHashMap<Name, Symbol>,
    /// The library's own functions and variables, where the user's code defines others of the same name.
    pub displaced: FxHashMap<Name, Symbol>,
    /// Reached, but not yet given a body or a model.
    pub unsettled_functions: VecDeque<FunctionKey>,
    pub unsettled_variables: Vec<VariableId>,
    pub loaded_models: FxHashMap<&'static str, TranslationId>,
    /// The unions with `transparent_union`: a parameter of such a type accepts a value of any member's type.
    pub transparent_unions: FxHashSet<dtl_ir::RecordId>,
    /// The address of each variable that lies inside a linker section's variable.
    pub placements: FxHashMap<VariableId, u64>,
    /// The limits of the sections that we could not lay out, each with its section's name.
    pub unknown_sections: FxHashMap<VariableId, String>,
    /// The names that a macro cannot redirect: those that static initial values use, and those of locals, members,
    /// tags and labels.
    pub fixed_names: FxHashSet<Name>,
    /// The user's functions whose heads we could not read. They have a definition, so they get no stub.
    pub lost_definitions: FxHashSet<Name>,
    literals: FxHashMap<(TypeId, Vec<u8>), VariableId>,
}

impl Symbols {
    pub fn translation(&self, id: TranslationId) -> &Translation {
        &self.translations[id.index()]
    }

    pub fn function(&mut self, key: FunctionKey) -> &mut FunctionEntity {
        &mut self.functions[key.index()]
    }
}

impl Unit {
    pub(super) fn reach_function(&mut self, key: FunctionKey) -> FunctionId {
        let entity = &mut self.symbols.functions[key.index()];
        *entity.id.get_or_insert_with(|| {
            self.symbols.unsettled_functions.push_back(key);
            self.program.functions.push(entity.declared.clone());
            FunctionId::new(self.program.functions.len() - 1)
        })
    }

    pub(super) fn reach_variable(&mut self, key: VariableKey) -> VariableId {
        let entity = &mut self.symbols.variables[key.index()];
        let id = match entity {
            VariableEntity::Reached(id) => return *id,
            VariableEntity::Declared(variable) => {
                self.program.variables.push(Variable::clone(variable));
                VariableId::new(self.program.variables.len() - 1)
            }
        };
        *entity = VariableEntity::Reached(id);
        self.symbols.unsettled_variables.push(id);
        id
    }

    pub(super) fn function_entity(&mut self, key: FunctionKey) -> &mut Function {
        let entity = &mut self.symbols.functions[key.index()];
        match entity.id {
            Some(id) => &mut self.program.functions[id.index()],
            None => &mut entity.declared,
        }
    }

    pub(super) fn variable_entity(&mut self, key: VariableKey) -> &mut Variable {
        match &mut self.symbols.variables[key.index()] {
            VariableEntity::Declared(variable) => variable,
            VariableEntity::Reached(id) => &mut self.program.variables[id.index()],
        }
    }

    /// Read-only bytes. Equal ones share their address, as they do with gcc.
    pub(super) fn constant_data(&mut self, ty: TypeId, bytes: Vec<u8>, origin: Origin, span: Span) -> VariableId {
        let variables = &mut self.program.variables;
        *self.symbols.literals.entry((ty, bytes)).or_insert_with_key(|(_, bytes)| {
            let size = bytes.len() as u64;
            variables.push(Variable { is_read_only: true, size, initial: bytes.clone(), ..literal(ty, origin, span) });
            VariableId::new(variables.len() - 1)
        })
    }
}

/// A variable without a name.
pub fn literal(ty: TypeId, origin: Origin, span: Span) -> Variable {
    Variable::unnamed(ty, origin, span)
}

/// A function of which only the name and the type are known.
pub fn declared_function(name: &str, ty: TypeId, span: Span) -> Function {
    Function {
        name: name.to_owned(),
        symbol: None,
        ty,
        parameter_names: Vec::new(),
        parameter_lengths: Vec::new(),
        origin: Origin::Undefined,
        policy: CallPolicy::Defined,
        is_static: false,
        is_inline_only: false,
        is_gnu_inline: false,
        never_returns: false,
        attributes: Default::default(),
        declared_in_system_header: false,
        is_implicit: false,
        address_taken: false,
        span,
        extent: span,
        body: None,
    }
}
