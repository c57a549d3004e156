//! Follows each attribute that we do not model to the code that it may affect.
//!
//! A declaration with such an attribute marks the names that it declares. So does a declaration that uses a marked
//! name, and a function whose body uses one is marked too. Scopes are disregarded, which can only mark too much.

use rustc_hash::FxHashMap;

use super::symbols::{Symbol, TranslationId};
use super::text::token::{Kind, Name, Token};
use super::{Unit, Warning};
use dtl_ir::{FunctionId, TypeId};

/// For one translation unit, the attribute behind each marked name.
#[derive(Default)]
pub struct Marks {
    names: FxHashMap<Name, Token>,
    members: FxHashMap<Name, Token>,
}

/// What one declaration at file scope introduces.
#[derive(Default)]
pub struct Introduced {
    /// Tags and enum constants too.
    pub names: Vec<Name>,
    /// The structs, unions and enums that it defines.
    pub types: Vec<TypeId>,
}

impl Marks {
    pub fn add(&mut self, name: Name, attribute: &Token) {
        self.names.entry(name).or_insert_with(|| attribute.clone());
    }

    /// The attribute behind the first marked name among these tokens.
    fn find(&self, tokens: &[Token]) -> Option<Token> {
        if self.names.is_empty() && self.members.is_empty() {
            return None;
        }
        let names = tokens.iter().enumerate().filter(|(_, token)| token.kind == Kind::Name);
        let mut marks = names.filter_map(|(position, token)| {
            let is_member = tokens[..position].last().is_some_and(|before| before.is(".") || before.is("->"));
            if is_member { &self.members } else { &self.names }.get(&token.text)
        });
        marks.next().cloned()
    }
}

impl Unit {
    /// The attribute that these tokens depend on: one of their own, or that of a name which they use. Warns of each,
    /// but of one in a system header only when the user's code depends on it.
    pub(super) fn ignored_attribute(
        &mut self,
        id: TranslationId,
        tokens: &[Token],
        own: Vec<Token>,
        function: Option<FunctionId>,
    ) -> Option<Token> {
        let inherited = self.symbols.translation(id).marks.find(tokens);
        if tokens.first().is_some_and(|first| !first.is_system) {
            for attribute in own.iter().chain(inherited.iter().filter(|attribute| attribute.is_system)) {
                let message = format!(
                    "the attribute `{}` is ignored, so nothing is proved about the code that depends on it",
                    attribute.text
                );
                if !self.warnings.iter().any(|known| known.span == attribute.span && known.message == message) {
                    self.warnings.push(Warning { span: attribute.span, message, function });
                }
            }
        }
        own.into_iter().next().or(inherited)
    }

    pub(super) fn mark(&mut self, id: TranslationId, Introduced { mut names, types: defined }: Introduced, by: &Token) {
        let (translation, types) = (&mut self.symbols.translations[id.index()], &self.program.types);
        // A typedef or a pointer may have been declared before its struct was defined.
        for ty in defined {
            let members = types.record(ty).into_iter().flat_map(|record| &record.members);
            let members = members.filter_map(|member| Some((member.name.as_deref()?.into(), by.clone())));
            translation.marks.members.extend(members);
            let is_of_it = |symbol: &Symbol| matches!(symbol, Symbol::Typedef(own) | Symbol::Variable(_, own) if types.same(*own, ty));
            let earlier = translation.scope.names.iter().filter(|(_, symbol)| is_of_it(symbol));
            names.extend(earlier.map(|(name, _)| name.clone()));
        }
        for name in names {
            if let Some(&symbol) = self.symbols.translation(id).scope.names.get(&name)
                && let Some(attributes) = self.attributes_of(symbol)
            {
                attributes.ignored.get_or_insert_with(|| by.text.to_string());
            }
            self.symbols.translations[id.index()].marks.add(name, by);
        }
    }
}
