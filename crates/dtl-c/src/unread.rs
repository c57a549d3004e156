//! Notes the unit's functions that we could not read, so that no report takes their missing goals for none.

use super::Unit;
use super::symbols::{Symbol, TranslationId};
use super::syntax::defined_name;
use super::text::token::Token;
use dtl_ir::{FunctionId, Origin, Span};

/// The operators that make a decision of a controlling expression, or put one inside it.
const JOINING: [&str; 8] = ["&&", "||", "?", "if", "while", "for", "switch", "case"];
/// Those that are conditions where they are used as values.
const TESTING: [&str; 7] = ["<", ">", "<=", ">=", "==", "!=", "!"];

/// A function of the file under test that has goals which the program lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unread {
    pub name: String,
    /// `None` if not even the head of its definition could be read.
    pub function: Option<FunctionId>,
    /// Its name, or the first of its statements that took goals with it.
    pub span: Span,
    /// Whether all of its body is lost.
    pub is_whole: bool,
    pub reason: String,
}

impl Unit {
    /// For a definition whose head has an error.
    pub(super) fn lose_head(&mut self, id: TranslationId, head: &[Token], reason: &str) {
        let translation = self.symbols.translation(id);
        let Some(token) = defined_name(head, &|name| translation.is_typedef(name)).or(head.first()) else { return };
        // The error may be about an attribute of a definition that was read all the same.
        let is_read = match translation.scope.names.get(&token.text) {
            Some(&Symbol::Function(key, _)) => self.function_entity(key).origin == Origin::Unit,
            _ => false,
        };
        if !token.is_system && !is_read {
            self.symbols.lost_definitions.insert(token.text.clone());
        }
        if token.origin == Origin::Unit && !is_read {
            let (name, reason) = (token.text.to_string(), reason.to_owned());
            self.unread.push(Unread { name, function: None, span: token.span, is_whole: true, reason });
        }
    }

    pub(super) fn lose_body(&mut self, function: FunctionId, reason: &str) {
        self.lose(function, self.program.function(function).span, true, reason);
    }

    /// For a statement or an expression with an error. The paths that reach it end there, and the goals around it stay.
    /// Only the conditions inside it are lost, of which a controlling expression keeps one.
    pub(super) fn lose_part(&mut self, function: FunctionId, tokens: &[Token], is_controlling: bool, reason: &str) {
        let is_lost = |text: &str| JOINING.contains(&text) || !is_controlling && TESTING.contains(&text);
        if let Some(token) = tokens.iter().find(|token| is_lost(&token.text)) {
            let name = self.program.function(function).span;
            self.lose(function, if token.span.file == name.file { token.span } else { name }, false, reason);
        }
    }

    fn lose(&mut self, id: FunctionId, span: Span, is_whole: bool, reason: &str) {
        let function = self.program.function(id);
        if function.origin == Origin::Unit && self.unread.iter().all(|known| known.function != Some(id)) {
            let (name, reason) = (function.name.clone(), reason.to_owned());
            self.unread.push(Unread { name, function: Some(id), span, is_whole, reason });
        }
    }
}
