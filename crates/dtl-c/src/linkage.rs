//! What the linker and the loader decide: aliases, weak symbols, and the order of constructors.

use std::collections::BTreeSet;

use super::symbols::{FunctionKey, Symbol, TranslationId, VariableEntity, VariableKey};
use super::text::token::Name;
use super::{Unit, Warning};
use dtl_ir::{Alias, Attributes, CallPolicy, FunctionId, Origin, TypeId, Variable, VariableId, VariableScope, address};

/// With a weak symbol's name behind it, C text for a place that a test sets to zero to make the symbol absent.
pub const WEAK_PREFIX: &str = "dtl_weak_";

/// `#pragma weak name`, or `#pragma weak name = target`.
pub struct WeakPragma {
    pub name: Name,
    pub target: Option<Name>,
}

/// The functions and variables of one source that the linker sees.
#[derive(Clone, Debug, Default)]
pub struct ExternalNames {
    pub defined: BTreeSet<String>,
    /// Defined, unless another source defines them too.
    pub weak: BTreeSet<String>,
    /// Only declared.
    pub declared: BTreeSet<String>,
}

impl Unit {
    pub(super) fn attributes_of(&mut self, symbol: Symbol) -> Option<&mut Attributes> {
        match symbol {
            Symbol::Function(key, _) => Some(&mut self.function_entity(key).attributes),
            Symbol::Variable(key, _) => Some(&mut self.variable_entity(key).attributes),
            _ => None,
        }
    }

    pub(super) fn sort_external_names(&mut self) -> ExternalNames {
        let mut names = ExternalNames::default();
        for (name, symbol) in self.symbols.external.clone() {
            let (origin, is_emitted) = match symbol {
                Symbol::Function(key, _) => (self.function_entity(key).origin, self.symbols.function(key).is_emitted),
                Symbol::Variable(key, _) => (self.variable_entity(key).origin, true),
                _ => continue,
            };
            let is_weak = self.attributes_of(symbol).is_some_and(|attributes| attributes.is_weak);
            let is_defined = origin.is_in_translation_unit() && is_emitted;
            let list = if is_defined && is_weak {
                &mut names.weak
            } else if is_defined {
                &mut names.defined
            } else {
                &mut names.declared
            };
            list.insert(name.to_string());
        }
        names
    }

    /// Makes a name at file scope mean another function or variable, with the type that it was declared with.
    pub(super) fn add_alias(&mut self, id: TranslationId, name: &Name, target: Symbol, is_static: bool) {
        let translation = &mut self.symbols.translations[id.index()];
        let alias = Alias { name: name.to_string(), is_weak: translation.weak_names.contains(name) };
        translation.scope.names.insert(name.clone(), target);
        if !is_static {
            self.symbols.external.entry(name.clone()).or_insert(target);
        }
        self.attributes_of(target).into_iter().for_each(|attributes| attributes.aliases.push(alias.clone()));
    }

    /// Notes whether a declaration in this translation unit makes its entity weak. One that another translation unit
    /// defines is weak only if that one says so.
    pub(super) fn note_weakness(&mut self, id: TranslationId, name: &Name, symbol: Symbol) {
        if !self.symbols.translation(id).weak_names.contains(name) {
            return;
        }
        let (origin, is_defined_here) = match symbol {
            Symbol::Function(key, _) => {
                (self.function_entity(key).origin, self.symbols.function(key).definer == Some(id))
            }
            Symbol::Variable(key, _) => {
                (self.variable_entity(key).origin, self.symbols.variable_definers.get(&key) == Some(&id))
            }
            _ => return,
        };
        let Some(attributes) = self.attributes_of(symbol) else { return };
        match attributes.aliases.iter_mut().find(|alias| alias.name == **name) {
            Some(alias) => alias.is_weak = true,
            None => attributes.is_weak |= origin == Origin::Undefined || is_defined_here,
        }
    }

    /// Follows each `#pragma weak name = target`, once the translation unit has declared everything.
    pub(super) fn add_pragma_aliases(&mut self, id: TranslationId, pragmas: &[WeakPragma]) {
        for WeakPragma { name, target } in pragmas {
            let names = &self.symbols.translation(id).scope.names;
            if let Some(&target) = target.as_ref().and_then(|target| names.get(target)) {
                self.add_alias(id, name, target, false);
            }
        }
    }

    /// The flag that says whether a symbol is there, if it is weak and nobody defines it.
    pub(super) fn presence_flag(&mut self, symbol: Symbol, ty: TypeId) -> Option<VariableId> {
        let attributes = self.attributes_of(symbol).filter(|attributes| attributes.is_weak)?;
        if attributes.presence.is_some() {
            return attributes.presence;
        }
        let (name, origin, span) = match symbol {
            Symbol::Function(key, _) => {
                let function = (self.policy_of(key) == CallPolicy::Stub).then(|| self.function_entity(key))?;
                (function.name.clone(), function.origin, function.span)
            }
            Symbol::Variable(key, _) => {
                let variable = self.variable_entity(key);
                (format!("&{}", variable.name), variable.origin, variable.span)
            }
            _ => return None,
        };
        if origin != Origin::Undefined {
            return None;
        }
        let flag = VariableId::new(self.program.variables.len());
        self.program.variables.push(Variable {
            name,
            scope: VariableScope::Presence,
            attributes: Attributes { is_weak: true, ..Attributes::default() },
            is_read_only: true,
            size: 1,
            initial: vec![1],
            ..Variable::unnamed(ty, Origin::Table, span)
        });
        self.attributes_of(symbol)?.presence = Some(flag);
        Some(flag)
    }

    /// Lets tests set the presence flags. The test program takes a symbol away through a macro of its name, which
    /// works only if every use of that name is in a function of the unit and means this symbol.
    pub(super) fn release_presence_flags(&mut self) {
        for id in (0..self.program.variables.len()).map(VariableId::new) {
            let flag = self.program.variable(id);
            if flag.scope != VariableScope::Presence {
                continue;
            }
            let (name, ty, span) = (Name::from(flag.name.trim_start_matches('&')), flag.ty, flag.span);
            if let Some(obstacle) = self.obstacle_to_absence(&name) {
                let message = format!("the weak symbol `{name}` is present in every test, because {obstacle}");
                self.warnings.push(Warning { span, message, function: None });
                continue;
            }
            self.program.variables[id.index()].is_read_only = false;
            let symbol = Symbol::Variable(VariableKey::new(self.symbols.variables.len()), ty);
            self.symbols.variables.push(VariableEntity::Reached(id));
            self.symbols.translations[0].inner_names.insert(format!("{WEAK_PREFIX}{name}").into(), symbol);
        }
    }

    fn obstacle_to_absence(&mut self, name: &Name) -> Option<&'static str> {
        let mut linked = self.symbols.translations.iter().filter(|other| other.origin == Origin::Linked);
        if linked.any(|other| other.tokens.iter().any(|token| token.text == *name)) {
            return Some("a linked file uses it");
        }
        let is_special = match self.symbols.translations[0].scope.names.get(name) {
            Some(&Symbol::Function(key, _)) => self.function_entity(key).symbol.is_some(),
            Some(&Symbol::Variable(key, _)) => {
                let variable = self.variable_entity(key);
                variable.symbol.is_some() || variable.is_thread_local
            }
            _ => return Some("it is not declared at file scope"),
        };
        if is_special || self.macros.contains(name) {
            return Some("it has an asm label, is thread-local, or is also a macro");
        }
        self.symbols.fixed_names.contains(name).then_some("an initial value uses it, or something else has its name")
    }

    /// Lists the functions that run before `main`: by priority, and then in the order of their definitions.
    pub(super) fn find_constructors(&mut self) {
        let mut found: Vec<((u32, TranslationId, usize), FunctionId)> = Vec::new();
        for key in (0..self.symbols.functions.len()).map(FunctionKey::new) {
            let priority = self.function_entity(key).attributes.constructor_priority;
            let place = self.symbols.function(key).definition.as_ref().map(|own| (own.translation, own.body.start));
            if let Some((priority, (translation, position))) = priority.zip(place) {
                found.push(((priority, translation, position), self.reach_function(key)));
            }
        }
        // A pointer in one of these sections is a constructor too. The compiler emits variables before functions.
        for key in (0..self.symbols.variables.len()).map(VariableKey::new) {
            let definer = self.symbols.variable_definers.get(&key).copied().unwrap_or_default();
            let variable = self.variable_entity(key);
            let priority = match variable.attributes.section.as_deref() {
                Some(".preinit_array") => Some(0),
                Some(".init_array") => Some(Attributes::DEFAULT_PRIORITY),
                section => section.and_then(|name| name.strip_prefix(".init_array.")?.parse().ok()),
            };
            let Some(priority) = priority else { continue };
            let initial = variable.initial.clone();
            let functions = self.program.pointers_in(&initial).filter_map(address::function);
            found.extend(functions.map(|function| ((priority, definer, 0), function)));
        }
        found.retain(|(_, function)| function.index() < self.program.functions.len());
        found.sort_by_key(|&(order, _)| order);
        // The AVR's start-up code walks the list from its end.
        if self.target.is_avr() {
            found.reverse();
        }
        self.program.start_up.constructors = found.into_iter().map(|(_, function)| function).collect();
    }
}
