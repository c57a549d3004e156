//! `type T invariant ...`: what holds for every `T` that an exported function is given, or returns.

use dtl_grammar::{self as syntax, Span, Word};

use super::expression::IS_FREED;
use super::{Checker, Name, Role, Scope};
use crate::table::{BindingId, Condition, Contract, Location, Named, Section, Table, roles};
use dtl_ir::{FunctionId, TypeId};

#[derive(Clone, Copy)]
pub(super) struct TypeRule<'a> {
    ty: TypeId,
    invariant: &'a syntax::Condition,
    /// The file that it stands in, and its line there.
    file: &'a Table,
    line: Span,
    /// Where the table has it, or uses its file.
    location: Location,
}

impl<'a> Checker<'a> {
    pub(super) fn add_type_rule(
        &mut self,
        name: &Word,
        invariant: &'a syntax::Condition,
        line: Span,
        used_at: Option<Location>,
    ) {
        let has_members = |checker: &Self, ty| checker.types().record(ty).is_some_and(|record| record.is_complete);
        if used_at.is_some() && !self.unit.type_named(&name.text).is_ok_and(|ty| has_members(self, ty)) {
            return;
        }
        let Some(ty) = self.named_type(name) else { return };
        if !has_members(self, ty) {
            self.fail::<()>(
                name.span,
                "this is no struct whose members are known",
                "name the struct itself, without a `*`",
            );
            return;
        }
        let rule = TypeRule { ty, invariant, file: self.table, line, location: used_at.unwrap_or(self.location(line)) };
        // A mistake shows here once, and also if no function takes the type.
        let pointer = self.pointer_to(ty);
        let it = self.scope.allocate("it", pointer);
        if self.type_condition(rule, it).is_some() {
            self.type_rules.push(rule);
        }
        self.scope = Scope::default();
    }

    /// What the rules say about the objects that these bindings of a call point to.
    pub(super) fn type_conditions(&mut self, function: FunctionId, bindings: &[BindingId]) -> Vec<Condition> {
        let rules = if self.unit.program.function(function).is_static { Vec::new() } else { self.type_rules.clone() };
        let mut conditions = Vec::new();
        for (rule, &binding) in itertools::iproduct!(rules, bindings) {
            if self
                .types()
                .pointee(self.scope.type_of(binding))
                .is_some_and(|target| self.types().same(target, rule.ty))
            {
                conditions.extend(self.type_condition(rule, binding));
            }
        }
        conditions
    }

    /// Adds the rules to a function's contract. What is still to be set up need not obey them.
    pub(super) fn add_type_conditions(&mut self, function: FunctionId, contract: &mut Contract) {
        let of_parameters = self.type_conditions(function, &contract.parameters);
        if !roles::initialises(&self.unit.program.function(function).name) {
            contract.assumptions.extend(of_parameters.clone());
        }
        contract.conditions.extend(of_parameters);
        contract.conditions.extend(self.type_conditions(function, contract.result.as_slice()));
    }

    pub(super) fn implied_contracts(&mut self, sections: &[Section]) -> Vec<(FunctionId, Contract)> {
        let mut functions = if self.type_rules.is_empty() { Vec::new() } else { self.unit.program.own_functions() };
        functions.retain(|&function| sections.iter().all(|section| section.function != Some(function)));
        let (name, header) = (Word::built(""), Span::default());
        let empty =
            syntax::Section { name, header, comment: None, contracts: Vec::new(), rows: Vec::new(), span: header };
        let contract = |function| {
            self.scope = Scope::default();
            (function, self.contract(&empty, function))
        };
        functions.into_iter().map(contract).collect()
    }

    fn type_condition(&mut self, rule: TypeRule<'a>, binding: BindingId) -> Option<Condition> {
        let it = Name { named: Named { name: "it".to_owned(), binding }, role: Role::Value };
        let (table, names) =
            (std::mem::replace(&mut self.table, rule.file), std::mem::replace(&mut self.scope.names, vec![it]));
        let stated = self.test(&rule.invariant.expression);
        let test =
            stated.and_then(|own| self.compile_text(format!("!it || {IS_FREED}(it) || ({})", own.text), rule.line));
        (self.table, self.scope.names, self.watches_heap) = (table, names, true);
        let words = dtl_grammar::one_line(rule.line.text(rule.file.text()));
        Some(Condition { test: test?, words, location: rule.location })
    }
}
