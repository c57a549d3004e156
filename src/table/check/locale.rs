//! `given $locale = "C.UTF-8"`: how the C library reads bytes as characters.

use dtl_grammar::{self as syntax, ExpressionKind as Kind, Span};

use super::Checker;
use crate::table::{Input, Setting, Value};
use dtl_c::library::LOCALE_PLACE;

/// The name of the locale that a row can choose instead of `"C"`.
pub const UTF8_LOCALE: &str = "C.UTF-8";

impl Setting {
    /// The locale that it chooses, if that is what it sets.
    pub fn locale(&self) -> Option<&'static str> {
        (self.place.text == LOCALE_PLACE).then_some(if matches!(self.value.input, Input::Zero) {
            "C"
        } else {
            UTF8_LOCALE
        })
    }
}

impl Checker<'_> {
    pub(super) fn locale(&mut self, subject: Span, value: &syntax::Expression) -> Option<Setting> {
        if !self.unit.target.is_host() {
            return self.fail(subject, "`$locale` is not for this target", "it needs tests that run on this machine");
        }
        let input = match &value.bare().kind {
            Kind::Text(name) if name == b"C" => Input::Zero,
            Kind::Text(name) if name == UTF8_LOCALE.as_bytes() => Input::Bits(1),
            _ => return self.fail(value.span, "DTL does not know this locale", "write \"C\" or \"C.UTF-8\""),
        };
        let place = self.compile_text(LOCALE_PLACE.to_owned(), subject)?;
        Some(Setting { value: Value { ty: place.compiled.ty, input }, place })
    }
}
