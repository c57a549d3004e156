//! Joins the declarations of one function or variable, within a translation unit and across them (C17 6.2.2).

use super::Checker;
use super::attribute::Attributes;
use super::declarator::{Declared, Parameters};
use super::specifier::{Specified, Storage};
use crate::library::model;
use crate::symbols::{FunctionEntity, FunctionKey, Symbol, VariableEntity, VariableKey, declared_function, literal};
use crate::text::token::Name;
use dtl_ir::{CallPolicy, Origin, TypeId, TypeKind, Variable, VariableScope};

impl Checker<'_> {
    /// The entity that an earlier declaration gave this name, and whether that was in this translation unit.
    fn earlier(&mut self, name: &str, storage: Storage, is_function: bool) -> Option<(Symbol, bool)> {
        let fits = |symbol: &Symbol| match symbol {
            Symbol::Function(..) => is_function,
            Symbol::Variable(..) => !is_function,
            _ => false,
        };
        let file = self.file();
        let is_library = file.origin == Origin::Model;
        if let Some(symbol) = file.scope.names.get(name).or(file.inner_names.get(name)).copied().filter(fits) {
            return Some((symbol, true));
        }
        let symbol = self.unit.symbols.external.get(name).copied().filter(|_| storage != Storage::Static)?;
        let origin = match symbol {
            Symbol::Function(key, _) => self.unit.function_entity(key).origin,
            Symbol::Variable(key, _) => self.unit.variable_entity(key).origin,
            _ => Origin::Undefined,
        };
        // The C library's calls of its own functions never reach the user's functions of the same names.
        let is_stub = matches!(symbol, Symbol::Function(key, _) if self.unit.policy_of(key) == CallPolicy::Stub);
        let is_users =
            !fits(&symbol) || !matches!(origin, Origin::Undefined | Origin::Model) || is_stub && model(name).is_some();
        let is_displaced = is_library && is_users;
        let symbol = if is_displaced { self.unit.symbols.displaced.get(name).copied() } else { Some(symbol) };
        symbol.filter(fits).map(|symbol| (symbol, false))
    }

    fn publish(&mut self, name: &Name, symbol: Symbol, storage: Storage) {
        let symbols = &mut self.unit.symbols;
        if storage != Storage::Static {
            let names =
                if symbols.external.contains_key(name) { &mut symbols.displaced } else { &mut symbols.external };
            names.insert(name.clone(), symbol);
        }
    }

    fn bind(&mut self, name: &Name, symbol: Symbol, attributes: &Attributes) {
        self.scope().names.insert(name.clone(), symbol);
        if !self.blocks.is_empty() {
            self.file().inner_names.insert(name.clone(), symbol);
        }
        self.unit.attributes_of(symbol).into_iter().for_each(|known| attributes.add_to(known));
        self.file().weak_names.extend(attributes.is_weak.then(|| name.clone()));
        self.unit.note_weakness(self.translation, name, symbol);
    }

    /// `name` is another name for `target`, which may be declared further down.
    pub(super) fn declare_alias(&mut self, name: &Name, target: &Name, declared: &Declared, specified: &Specified) {
        let (ty, extent) = (declared.ty, declared.extent);
        if self.look_up(target).is_none() {
            let plain = Declared {
                name: None,
                extent,
                ty,
                attributes: Attributes::default(),
                parameters: Parameters::default(),
            };
            let specified = Specified { storage: Storage::Extern, attributes: Attributes::default(), ..*specified };
            match self.types().function(ty) {
                Some(_) => drop(self.declare_function(target, &plain, &specified)),
                None => drop(self.declare_variable(target, &plain, &specified)),
            }
        }
        let symbol = match self.look_up(target) {
            Some(Symbol::Function(key, _)) if self.types().function(ty).is_some() => Symbol::Function(key, ty),
            Some(Symbol::Variable(key, _)) if self.types().size(ty).is_some() => Symbol::Variable(key, ty),
            Some(symbol) => symbol,
            None => return,
        };
        self.file().weak_names.extend(declared.attributes.is_weak.then(|| name.clone()));
        self.unit.add_alias(self.translation, name, symbol, specified.storage == Storage::Static);
    }

    pub(super) fn declare_function(&mut self, name: &Name, declared: &Declared, specified: &Specified) -> FunctionKey {
        let span = self.span(declared.extent);
        let is_system = self.source.tokens[declared.extent.start].is_system;
        let (key, ty, is_own) = match self.earlier(name, specified.storage, true) {
            Some((Symbol::Function(key, earlier), true)) => (key, self.composite(earlier, declared.ty), true),
            Some((Symbol::Function(key, _), false)) => (key, declared.ty, false),
            _ => {
                let key = FunctionKey::new(self.unit.symbols.functions.len());
                let function = declared_function(name, declared.ty, span);
                let entity =
                    FunctionEntity { declared: function, id: None, definition: None, definer: None, is_emitted: false };
                self.unit.symbols.functions.push(entity);
                self.publish(name, Symbol::Function(key, declared.ty), specified.storage);
                (key, declared.ty, true)
            }
        };
        self.bind(name, Symbol::Function(key, ty), &declared.attributes);
        if self.blocks.is_empty() && (!specified.is_inline || specified.storage == Storage::Extern) {
            self.unit.symbols.function(key).is_emitted |= specified.storage != Storage::Static;
        }
        // The first translation unit to declare a function gives its type, so that the unit's tests can spell it.
        let known = self.unit.function_entity(key).ty;
        let is_first =
            self.translation.0 == 0 || is_own && !self.unit.symbols.translations[0].scope.names.contains_key(name);
        let is_open =
            self.types().function(known).is_some_and(|known| !known.has_prototype && known.parameters.is_empty());
        let names: Vec<_> =
            declared.parameters.locals.iter().map(|local| self.locals[local.index()].name.to_string()).collect();
        let lengths = self.declared_lengths(&declared.parameters);
        let count = self.types().function(ty).map_or(0, |function| function.parameters.len());
        let function = self.unit.function_entity(key);
        if function.origin == Origin::Undefined && (is_first || is_open) {
            function.ty = ty;
            if names.len() == count && function.parameter_names.iter().all(String::is_empty) {
                (function.parameter_names, function.parameter_lengths) = (names, lengths);
            }
            function.parameter_names.resize(count, String::new());
        }
        function.is_static |= specified.storage == Storage::Static;
        function.never_returns |= declared.attributes.never_returns;
        function.declared_in_system_header |= is_system && is_first;
        function.symbol = declared.attributes.symbol.clone().or(function.symbol.take());
        key
    }

    pub(super) fn declare_variable(&mut self, name: &Name, declared: &Declared, specified: &Specified) -> VariableKey {
        let (key, ty, is_own) = match self.earlier(name, specified.storage, false) {
            Some((Symbol::Variable(key, earlier), true)) => (key, self.composite(earlier, declared.ty), true),
            Some((Symbol::Variable(key, _), false)) => (key, declared.ty, false),
            _ => {
                let key = self.add_variable(name, declared, specified);
                self.publish(name, Symbol::Variable(key, declared.ty), specified.storage);
                (key, declared.ty, true)
            }
        };
        self.bind(name, Symbol::Variable(key, ty), &declared.attributes);
        self.complete_variable(key, ty, is_own);
        let variable = self.unit.variable_entity(key);
        variable.is_static |= specified.storage == Storage::Static;
        variable.symbol = declared.attributes.symbol.clone().or(variable.symbol.take());
        key
    }

    pub(super) fn add_variable(&mut self, name: &Name, declared: &Declared, specified: &Specified) -> VariableKey {
        let mut variable = Variable {
            name: name.to_string(),
            scope: self.function.map_or(VariableScope::File, |(function, _)| VariableScope::Function(function)),
            is_static: specified.storage == Storage::Static,
            is_thread_local: specified.is_thread_local,
            declared_in_system_header: self.source.tokens[declared.extent.start].is_system,
            ..literal(declared.ty, Origin::Undefined, self.span(declared.extent))
        };
        declared.attributes.add_to(&mut variable.attributes);
        self.unit.symbols.variables.push(VariableEntity::Declared(Box::new(variable)));
        VariableKey::new(self.unit.symbols.variables.len() - 1)
    }

    /// Updates a variable's type from a declaration. One in another translation unit can only add a missing length.
    pub(super) fn complete_variable(&mut self, key: VariableKey, ty: TypeId, is_own: bool) {
        let known = self.unit.variable_entity(key).ty;
        let is_first = is_own && (self.translation.0 == 0 || self.types().size(known).is_none());
        let ty = match (self.kind(known), self.kind(ty)) {
            _ if is_first => ty,
            (&TypeKind::Array { element, length: None }, &TypeKind::Array { length: Some(length), .. }) => {
                self.array_of(element, length)
            }
            _ => known,
        };
        let size = self.types().size(ty).unwrap_or(0);
        let variable = self.unit.variable_entity(key);
        (variable.ty, variable.size) = (ty, variable.size.max(size));
    }
}
