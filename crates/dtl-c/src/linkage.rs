//! Weak names and aliases, which attributes and `#pragma weak` may declare before or after the definitions.

use super::Unit;
use super::symbols::{Symbol, TranslationId};
use super::text::token::Name;
use dtl_ir::{Alias, Attributes, Origin};

/// `#pragma weak name`, or `#pragma weak name = target`.
pub struct WeakPragma {
    pub name: Name,
    pub target: Option<Name>,
}

impl Unit {
    pub(super) fn attributes_of(&mut self, symbol: Symbol) -> Option<&mut Attributes> {
        match symbol {
            Symbol::Function(key, _) => Some(&mut self.function_entity(key).attributes),
            Symbol::Variable(key, _) => Some(&mut self.variable_entity(key).attributes),
            _ => None,
        }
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
}
