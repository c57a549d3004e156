//! Refuses an answer, or a check of calls, that the compiled program would never see.

use dtl_grammar as syntax;

use super::Checker;
use super::expression::identifiers;
use crate::table::Callee;
use dtl_ir::{FunctionId, FunctionType, Operand, Operation, Origin, address};

impl Checker<'_> {
    /// Like [`Self::callee`], for a function whose calls have to reach a stub.
    pub(super) fn stubbed_callee(&mut self, name: &syntax::Expression) -> Option<(Callee, FunctionType)> {
        let (callee, signature) = self.callee(name)?;
        let Callee::Function(id) = callee else { return Some((callee, signature)) };
        if !self.is_hidden_by_macro(id) {
            return Some((callee, signature));
        }
        let function = &self.unit.program.function(id).name;
        let message = format!(
            "`{function}` is a macro here, so the code never calls the function, and no stub can take its place"
        );
        let hint = format!("check what the code does with the result, or write `({function})(...)` in the code");
        self.fail(name.span, message, hint)
    }

    /// Whether the source seems to call the function, but a macro of the same name replaces each use, as glibc's
    /// `isdigit` does.
    fn is_hidden_by_macro(&self, id: FunctionId) -> bool {
        let program = &self.unit.program;
        let function = program.function(id);
        if !self.unit.is_macro(&function.name) || function.address_taken {
            return false;
        }
        let own = program.functions.iter().filter(|other| !matches!(other.origin, Origin::Model | Origin::Table));
        let blocks = own.clone().filter_map(|other| other.body.as_ref()).flat_map(|body| &body.blocks);
        let callee = Operand::Constant(address::of_function(id));
        let is_called = blocks
            .flat_map(|block| &block.instructions)
            .any(|instruction| matches!(&instruction.operation, Operation::Call(call) if call.callee == callee));
        // A function that we could not read may call it.
        let is_all_read = self.unit.warnings.iter().all(|warning| warning.function.is_none());
        let mut users = own.filter(|other| other.name != function.name);
        !is_called
            && is_all_read
            && users.any(|other| identifiers(&program.words(other.extent)).any(|word| word == function.name))
    }
}
