//! What follows `given`: settings, the answers of stubs, and the values of registers.

use dtl_grammar::{self as syntax, Clause, ExpressionKind as Kind, Span};

use super::expression::{builtin_operand, is_builtin, name_of};
use super::{Checker, all, plural};
use crate::table::{Callee, Expression, Given, Input, Reads, Run, Setting, Stubbing};
use dtl_ir::{FunctionType, TypeId, address};

pub(super) fn same_callee(left: &Callee, right: &Callee) -> bool {
    match (left, right) {
        (Callee::Function(left), Callee::Function(right)) => left == right,
        (Callee::Pointer(left), Callee::Pointer(right)) => left.text == right.text,
        _ => false,
    }
}

/// A row's own `given`, with what `always given` adds to it.
pub(super) fn combine(always: &Given, mut own: Given) -> Given {
    own.settings.splice(0..0, always.settings.iter().cloned());
    for stub in &always.stubs {
        if !own.stubs.iter().any(|other| same_callee(&other.callee, &stub.callee)) {
            own.stubs.push(stub.clone());
        }
    }
    for reads in &always.reads {
        let is_same = |place: &Expression| place.text == reads.place.text;
        let is_set = own.settings[always.settings.len()..].iter().any(|setting| is_same(&setting.place));
        if !is_set && !own.reads.iter().any(|other| is_same(&other.place)) {
            own.reads.push(reads.clone());
        }
    }
    own
}

impl Checker<'_> {
    pub(super) fn given<'c>(&mut self, clauses: impl IntoIterator<Item = &'c Clause>) -> Option<Given> {
        let mut given = Given::default();
        all(clauses.into_iter().map(|clause| self.given_clause(clause, &mut given)))?;
        Some(given)
    }

    fn given_clause(&mut self, clause: &Clause, given: &mut Given) -> Option<()> {
        if let Some(only) = clause.only {
            return self.fail(only, "`only` belongs after `then`", "it says that no other stub was called");
        }
        if let Some((callee, arguments)) = self.as_call(&clause.subject) {
            let (callee, signature) = self.stubbed_callee(callee)?;
            let answer = self.answer(clause, &callee, &signature, arguments)?;
            match given.stubs.iter_mut().find(|stub| same_callee(&stub.callee, &callee)) {
                Some(stub) => stub.answers.push(answer),
                None => given.stubs.push(Stubbing { callee, answers: vec![answer] }),
            }
            return Some(());
        }
        self.refuse_modifiers(clause)?;
        let Some(value) = &clause.value else {
            let message = format!("{} sets nothing", self.quote(clause.span));
            return self.fail(clause.span, message, "a setting is `place = value`, or `function() = result`");
        };
        match builtin_operand(&clause.subject, "reads") {
            Some(register) => {
                let reads = self.reads(register, value)?;
                if given.reads.iter().any(|other| other.place.text == reads.place.text) {
                    return self.fail(clause.span, "this register has its `$reads` already", "join the two lists");
                }
                given.reads.push(reads);
            }
            None if is_builtin(&clause.subject, "locale") => {
                given.settings.push(self.locale(clause.subject.span, value)?)
            }
            None => given.settings.push(match self.presence_flag(&clause.subject) {
                Some(flag) => self.absence(flag, &clause.subject, value)?,
                None => self.setting(&clause.subject, value)?,
            }),
        }
        Some(())
    }

    pub(super) fn refuse_modifiers(&mut self, clause: &Clause) -> Option<()> {
        if clause.times.is_some() || clause.first_effect().is_some() || clause.only.is_some() {
            let hint = "`times`, `do` and `only` go with the calls of a stub, as in `given read() = 0 times 2`";
            return self.fail(clause.span, format!("{} is not a stub's call", self.quote(clause.subject.span)), hint);
        }
        Some(())
    }

    /// The callee and the arguments, unless this only looks like a call: `$reads(x)`, or a macro that hides no function.
    pub(super) fn as_call<'e>(
        &mut self,
        expression: &'e syntax::Expression,
    ) -> Option<(&'e syntax::Expression, &'e [syntax::Expression])> {
        let Kind::Call { callee, arguments } = &expression.kind else { return None };
        let is_call = match name_of(callee).filter(|name| self.scope.find(name).is_none()) {
            Some(name) if self.unit.function(name).is_some() => true,
            Some(name) if self.is_called_otherwise(name) => self.probe(callee).is_some(),
            _ => !matches!(callee.kind, Kind::Builtin(_)),
        };
        is_call.then_some((callee, arguments))
    }

    pub(super) fn callee(&mut self, callee: &syntax::Expression) -> Option<(Callee, FunctionType)> {
        let is_local = |name: &str| self.scope.find(name).is_some() || self.scope.broken.iter().any(|own| own == name);
        if let Some(name) = name_of(callee).filter(|name| !is_local(name))
            && (self.unit.function(name).is_some() || !self.is_called_otherwise(name))
        {
            let function = self.function_named(name, callee.span, "name a function that the unit declares or calls")?;
            return Some((Callee::Function(function), self.unit.program.signature(function).clone()));
        }
        let mut pointer = self.compile(callee, None)?;
        if self.types().function(pointer.compiled.ty).is_some() {
            pointer = self.compile_text(format!("&{}", pointer.text), callee.span)?;
        }
        match self.types().pointee(pointer.compiled.ty).and_then(|target| self.types().function(target)) {
            Some(signature) => Some((Callee::Pointer(Box::new(pointer)), signature.clone())),
            None => {
                let message = format!("{} is not a function", self.quote(callee.span));
                self.fail(callee.span, message, format!("it is {}", self.type_name(pointer.compiled.ty)))
            }
        }
    }

    /// The type of each argument that is written in a stub's call. The last ones may be left out.
    pub(super) fn stub_parameters(
        &mut self,
        signature: &FunctionType,
        arguments: &[syntax::Expression],
        call: Span,
    ) -> Option<Vec<TypeId>> {
        if arguments.len() > signature.parameters.len() && !signature.is_variadic && signature.has_prototype {
            let takes = plural(signature.parameters.len(), "argument");
            let message = format!("this function takes {takes}, not {}", arguments.len());
            return self.fail(call, message, "with none, as in `name()`, any arguments will do");
        }
        all(arguments.iter().enumerate().map(|(position, argument)| match signature.parameters.get(position) {
            Some(&ty) => Some(ty),
            None if builtin_operand(argument, "is").is_some() => {
                self.fail(argument.span, "`$is` cannot stand for an argument of `...`", "choose by a named argument")
            }
            None => self.variadic_type(argument),
        }))
    }

    pub(super) fn setting(&mut self, place: &syntax::Expression, value: &syntax::Expression) -> Option<Setting> {
        let place = self.place(place)?;
        let field = place.compiled.place.as_ref().and_then(|place| place.field);
        let ty = self.unqualified(place.compiled.ty);
        Some(Setting { value: self.field_value(value, ty, field)?, place })
    }

    /// The operand of `$reads` or `$writes`, and the type of its values.
    pub(super) fn register(&mut self, register: &syntax::Expression) -> Option<(Expression, TypeId)> {
        let place = self.place(register)?;
        let target = place.compiled.place.as_ref()?;
        let is_variable = target.constant_address.is_some_and(|at| !self.is_mapped(at));
        let variable = target.constant_address.and_then(|at| address::object(at).checked_sub(1));
        let variable = variable.and_then(|index| self.unit.program.variables.get(index as usize));
        let is_volatile = self.types().changes_by_itself(place.compiled.ty);
        let reason = match self.types().scalar(place.compiled.ty) {
            _ if !is_volatile && (is_variable || self.maps.is_empty()) => {
                "only a place inside a `map`, or one that is `volatile` or `_Atomic`, is watched"
            }
            _ if variable.is_some_and(|variable| variable.is_thread_local) => {
                "a thread's own variable cannot be watched"
            }
            Some(_) if self.types().size(place.compiled.ty) > Some(8) => "only a place of up to 8 bytes is watched",
            _ if target.field.is_some() => "name the whole register that holds this bit-field",
            None => "name one register, not a group of them",
            Some(_) => {
                let ty = self.unqualified(place.compiled.ty);
                return Some((place, ty));
            }
        };
        self.fail(register.span, format!("{} is not a register", self.quote(register.span)), reason)
    }

    fn reads(&mut self, register: &syntax::Expression, list: &syntax::Expression) -> Option<Reads> {
        let (place, ty) = self.register(register)?;
        let values = match list.kind {
            Kind::Array(_) | Kind::Repeat { .. } | Kind::Braces(_) => self.runs(list, ty)?,
            _ => vec![Run { element: self.value(list, ty)?, count: 1 }],
        };
        if values.is_empty() {
            return self.fail(list.span, "`$reads` needs at least one value", "the last one answers all later reads");
        }
        if values.iter().any(|run| matches!(run.element.input, Input::Object(_) | Input::Stub(_))) {
            return self.fail(list.span, "`$reads` cannot make an object", "make it with `let`, and use its name here");
        }
        Some(Reads { place, values })
    }
}
