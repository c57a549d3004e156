//! One answer of a stub: the calls that it fits, what it does meanwhile, and its reply.

use dtl_grammar::{self as syntax, Clause, ExpressionKind as Kind};

use super::expression::{builtin_operand, is_builtin};
use super::{Checker, Name, Role, all};
use crate::table::{Allocator, AllocatorKind, Answer, BindingId, Callee, Expression, Named, Reply};
use dtl_ir::{FunctionType, Origin, TypeId};

/// The name of a stub's argument in C text.
pub(super) fn argument_name(position: usize) -> String {
    format!("dtl_argument_{position}")
}

impl Checker<'_> {
    pub(super) fn answer(
        &mut self,
        clause: &Clause,
        callee: &Callee,
        signature: &FunctionType,
        arguments: &[syntax::Expression],
    ) -> Option<Answer> {
        let types = self.stub_parameters(signature, arguments, clause.subject.span)?;
        let stored = |argument: &syntax::Expression| match builtin_operand(argument, "is") {
            Some(_) => syntax::Expression::new(Kind::Any, argument.span),
            None => argument.clone(),
        };
        let writes = self.writes(&arguments.iter().map(stored).collect::<Vec<_>>(), &types, signature.parameters.len());
        let times = clause.times.as_ref().map_or(Some(1), |times| self.count(times, "a number of calls", 1));
        let effects = all(clause.effects.iter().map(|effect| self.setting(&effect.place, &effect.value)));
        let reply = clause.value.as_ref().map_or(Some(Reply::Default), |value| self.reply(value, callee, signature));

        let wanted = arguments.iter().enumerate().filter_map(|(at, own)| Some((at, builtin_operand(own, "is")?)));
        let (wanted, outer_count): (Vec<_>, _) = (wanted.collect(), self.scope.names.len());
        let uses_arguments = !wanted.is_empty() || !clause.callbacks.is_empty();
        let bindings = if uses_arguments { self.bind_parameters(signature) } else { Vec::new() };
        let guard = self.guard(&wanted, &types, clause);
        let callbacks = self.callbacks(clause, callee, &bindings);
        self.scope.names.truncate(outer_count);
        Some(Answer {
            times: times?,
            parameters: bindings.into_iter().enumerate().filter_map(|(at, binding)| Some((at, binding?))).collect(),
            guard: guard?,
            writes: writes?,
            effects: effects?,
            callbacks: callbacks?,
            ..Answer::plain(reply?, self.location(clause.span))
        })
    }

    fn bind_parameters(&mut self, signature: &FunctionType) -> Vec<Option<BindingId>> {
        let bind = |(position, &ty): (usize, &TypeId)| {
            self.types().scalar(ty)?;
            let ty = self.unqualified(ty);
            let binding = self.scope.allocate("", ty);
            self.scope.names.push(Name { named: Named { name: argument_name(position), binding }, role: Role::Value });
            Some(binding)
        };
        signature.parameters.iter().enumerate().map(bind).collect()
    }

    /// The condition that all the `$is` of an answer make. A string is compared by its text.
    fn guard(
        &mut self,
        wanted: &[(usize, &syntax::Expression)],
        types: &[TypeId],
        clause: &Clause,
    ) -> Option<Option<Expression>> {
        let tests = all(wanted.iter().map(|&(position, value)| {
            if self.types().scalar(types[position]).is_none() {
                return self.fail(value.span, "`$is` compares numbers, pointers and strings", "write `_` for a struct");
            }
            let (name, text) = (argument_name(position), self.compile(value, Some(types[position]))?.text);
            let is_cast = self.is_arithmetic(types[position]) && self.types().can_be_named(types[position]);
            Some(match value.bare().kind {
                Kind::Text(_) => format!("{name} && !__builtin_strcmp((const char *){name}, {text})"),
                _ if is_cast => format!("{name} == ({})({text})", self.types().name(types[position])),
                _ => format!("{name} == ({text})"),
            })
        }))?;
        if tests.is_empty() { Some(None) } else { self.compile_text(tests.join(" && "), clause.subject.span).map(Some) }
    }

    /// In a callback, the stub's parameters hide all other names.
    fn callbacks(
        &mut self,
        clause: &Clause,
        callee: &Callee,
        bindings: &[Option<BindingId>],
    ) -> Option<Vec<Expression>> {
        if let Callee::Function(id) = callee {
            let names = self.unit.program.function(*id).parameter_names.iter().zip(bindings);
            let named = names.filter_map(|(name, binding)| Some(Named { name: name.clone(), binding: (*binding)? }));
            self.scope.names.extend(named.map(|named| Name { named, role: Role::Value }));
        }
        self.scope.stub_parameters = bindings.to_vec();
        let callbacks = all(clause.callbacks.iter().map(|call| self.compile(call, None)));
        self.scope.stub_parameters.clear();
        callbacks
    }

    fn reply(&mut self, value: &syntax::Expression, callee: &Callee, signature: &FunctionType) -> Option<Reply> {
        if is_builtin(value, "stop") {
            return Some(Reply::Stop);
        }
        if let Some(kind) = AllocatorKind::ALL.into_iter().find(|kind| is_builtin(value, kind.name())) {
            self.watches_heap = true;
            return Allocator::new(kind, self.types(), signature).map(Reply::Block).or_else(|| {
                let hint = "an allocator takes a size and returns a pointer; for `$realloc`, it takes that pointer too";
                self.fail(value.span, format!("this function is not like `{}`", kind.name()), hint)
            });
        }
        if is_builtin(value, "real") {
            let exists = matches!(callee, Callee::Function(id) if {
                let function = self.unit.program.function(*id);
                function.origin != Origin::Undefined || function.declared_in_system_header || !self.is_stub(*id) || function.is_implicit
            });
            let hint = "name the source that defines it with `link`, or give a result";
            return if exists {
                Some(Reply::Real)
            } else {
                self.fail(value.span, "there is no real function to call", hint)
            };
        }
        match self.types().is_void(signature.result) {
            true if value.kind == Kind::Any => Some(Reply::Default),
            true => self.fail(value.span, "this function returns nothing", "leave out the `=` and the value"),
            false => self.value(value, signature.result).map(Reply::Value),
        }
    }
}
