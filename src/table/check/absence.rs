//! `given hook = NULL` and `given &limit = NULL`: the linker found no definition for a weak symbol.

use dtl_grammar::{self as syntax, ExpressionKind as Kind, UnaryOperator};

use super::Checker;
use super::expression::name_of;
use crate::table::{Input, Setting, Value};
use dtl_c::WEAK_PREFIX;
use dtl_ir::VariableId;

impl Checker<'_> {
    /// If this is the address of a weak symbol that the code uses and nobody defines: the flag that says it is there.
    pub(super) fn presence_flag(&mut self, address: &syntax::Expression) -> Option<VariableId> {
        let (name, has_operator) = match &address.bare().kind {
            Kind::Unary(UnaryOperator::AddressOf, operand) => (name_of(operand)?, true),
            _ => (name_of(address)?, false),
        };
        if self.scope.find(name).is_some() {
            return None;
        }
        if let Some(function) = self.unit.function(name) {
            return self.unit.program.function(function).attributes.presence;
        }
        let variable = self.unit.variable(name).filter(|_| has_operator)?;
        self.unit.program.variable(variable).attributes.presence
    }

    pub(super) fn absence(
        &mut self,
        flag: VariableId,
        address: &syntax::Expression,
        value: &syntax::Expression,
    ) -> Option<Setting> {
        let flag = self.unit.program.variable(flag);
        let (name, ty) = (flag.name.trim_start_matches('&').to_owned(), flag.ty);
        if flag.is_read_only {
            let hint = "the test program cannot redirect this name; `dtlgen` says why in a warning";
            return self.fail(address.span, format!("the weak symbol `{name}` cannot be taken away"), hint);
        }
        if name_of(value) != Some("NULL") && value.bare().kind != Kind::Integer(0) {
            let hint = "it is there unless a row says `= NULL`";
            return self.fail(value.span, format!("the address of the weak symbol `{name}` can only be NULL"), hint);
        }
        let place = self.compile_text(format!("{WEAK_PREFIX}{name}"), address.span)?;
        Some(Setting { place, value: Value { ty, input: Input::Zero } })
    }
}
