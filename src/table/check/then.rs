//! What follows `=>`: how the call ends, and the checks after it.

use dtl_grammar::{self as syntax, BinaryOperator, Clause, EndingKind, ExpressionKind as Kind, UnaryOperator};

use super::expression::{builtin_operand, is_builtin, name_of};
use super::{Checker, Role, all};
use crate::table::{CallCheck, CallChecks, Check, CheckKind, Ending, Expectation, Input, Pattern, Stream, Value};
use dtl_ir::{Comparison, TypeId};

const BY_VALUE: &str = "it was passed by value, so the call cannot change it";

fn comparison(operator: BinaryOperator) -> Option<Comparison> {
    Some(match operator {
        BinaryOperator::Equal => Comparison::Equal,
        BinaryOperator::NotEqual => Comparison::NotEqual,
        BinaryOperator::Less => Comparison::Less,
        BinaryOperator::LessOrEqual => Comparison::LessOrEqual,
        BinaryOperator::Greater => Comparison::Greater,
        BinaryOperator::GreaterOrEqual => Comparison::GreaterOrEqual,
        _ => return None,
    })
}

impl Checker<'_> {
    /// `result` is `None` where nothing is returned.
    pub(super) fn ending(&mut self, outcome: Option<&syntax::Ending>, result: Option<TypeId>) -> Option<Ending> {
        let Some(outcome) = outcome else { return Some(Ending::Returns(None)) };
        Some(match (&outcome.kind, result) {
            (EndingKind::Aborts, _) => Ending::Aborts,
            (EndingKind::Stops, _) => Ending::Stops,
            (EndingKind::Exits(status), _) => {
                let int = self.int();
                Ending::Exits(self.expectation(status, int)?)
            }
            (EndingKind::Returns(value), _) if value.bare().kind == Kind::Pending => Ending::Unknown,
            (EndingKind::Returns(value), _) if value.bare().kind == Kind::Any => Ending::Returns(None),
            (EndingKind::Returns(value), Some(_)) if is_builtin(value, "result") => {
                return self.cannot_fail(value.span, "the result always equals itself");
            }
            (EndingKind::Returns(value), Some(ty)) => Ending::Returns(Some(self.expectation(value, ty)?)),
            (EndingKind::Returns(value), None) => {
                let hint = "write `=> _`, and check what it changes after `then`";
                return self.fail(value.span, "this call returns nothing", hint);
            }
        })
    }

    pub(super) fn then(&mut self, clauses: &[Clause]) -> Option<(Vec<Check>, CallChecks)> {
        let (mut checks, mut calls) = (Vec::new(), CallChecks::default());
        all(clauses.iter().map(|clause| {
            if let Some(effect) = clause.first_effect() {
                return self.fail(effect.span, "`do` belongs after `given`", "it is a side effect of a stub");
            }
            if let Kind::Call { callee, arguments } = &clause.subject.kind
                && is_builtin(callee, "any_order")
            {
                calls.only |= clause.only.is_some();
                calls.expected.extend(self.group_of_calls(clause, arguments)?);
                return Some(());
            }
            match self.as_call(&clause.subject).filter(|_| clause.value.is_none()) {
                Some((callee, arguments)) => {
                    calls.only |= clause.only.is_some();
                    calls.expected.push(self.call_check(clause, callee, arguments)?);
                }
                None => {
                    self.refuse_modifiers(clause)?;
                    checks.push(Check { kind: self.check(clause)?, location: self.location(clause.span) });
                }
            }
            Some(())
        }))?;
        Some((checks, calls))
    }

    /// `$any_order(...)`.
    fn group_of_calls(&mut self, clause: &Clause, members: &[syntax::Expression]) -> Option<Vec<CallCheck>> {
        const USAGE: &str = "write `$any_order(first(1), second(2))`, with each call as often as it is made";
        if clause.value.is_some() || clause.times.is_some() || members.is_empty() {
            return self.fail(clause.span, "`$any_order` takes calls, and nothing after them", USAGE);
        }
        let location = self.location(clause.subject.span);
        all(members.iter().enumerate().map(|(position, member)| {
            let Some((callee, arguments)) = self.as_call(member) else {
                return self.fail(member.span, format!("{} is not a stub's call", self.quote(member.span)), USAGE);
            };
            let call = self.call_check(&Clause::of(member.clone()), callee, arguments)?;
            Some(CallCheck { joins_group: position > 0, location, ..call })
        }))
    }

    fn call_check(
        &mut self,
        clause: &Clause,
        callee: &syntax::Expression,
        arguments: &[syntax::Expression],
    ) -> Option<CallCheck> {
        let (callee, signature) = self.stubbed_callee(callee)?;
        let parameters = self.stub_parameters(&signature, arguments, clause.subject.span)?;
        let arguments = all(arguments.iter().zip(parameters).map(|(value, ty)| self.expectation(value, ty)));
        let times = clause.times.as_ref().map_or(Some(1), |times| self.count(times, "a number of calls", 0));
        let location = self.location(clause.subject.span.to(clause.span));
        Some(CallCheck { callee, arguments: arguments?, times: times?, joins_group: false, location })
    }

    fn check(&mut self, clause: &Clause) -> Option<CheckKind> {
        let subject = &clause.subject;
        let Some(value) = &clause.value else { return self.comparison(subject) };
        let streams = [("stdout", Stream::Output), ("stderr", Stream::Error)];
        if let Some(&(_, stream)) = streams.iter().find(|(name, _)| is_builtin(subject, name)) {
            if !matches!(value.kind, Kind::Text(_) | Kind::Any | Kind::Pending) {
                return self.fail(value.span, "what is printed is a string", "write all of it, as in `\"done\\n\"`");
            }
            let char = self.char();
            let text = self.pointer_to(char);
            if self.unit.target.is_bare {
                let hint = "check the calls of the function that prints, as in `then puts(\"ready\")`";
                return self.fail(
                    clause.subject.span,
                    "this target has no operating system, and so no such stream",
                    hint,
                );
            }
            return Some(CheckKind::Prints { stream, expected: self.expectation(value, text)? });
        }
        if let Some(register) = builtin_operand(subject, "writes") {
            let (place, element) = self.register(register)?;
            let pattern = match value.kind {
                Kind::Any => Pattern::Anything,
                Kind::Pending => Pattern::Unknown,
                _ => Pattern::Elements(self.expected_runs(value, element)?),
            };
            let expected =
                Expectation { ty: self.array_of(element, None), pattern, location: self.location(value.span) };
            return Some(CheckKind::Writes { place, expected });
        }
        self.matches(clause, value)
    }

    fn matches(&mut self, clause: &Clause, value: &syntax::Expression) -> Option<CheckKind> {
        let subject = self.compile(&clause.subject, None)?;
        self.require_mapped(&subject, clause.subject.span)?;
        if self.types().is_void(subject.compiled.ty) || self.types().function(subject.compiled.ty).is_some() {
            let message = format!("{} has no value to compare", self.quote(clause.subject.span));
            return self.fail(clause.subject.span, message, "to check a stub's call, write `name(...)` with no `=`");
        }
        let field = subject.compiled.place.as_ref().and_then(|place| place.field);
        let expected = self.field_expectation(value, subject.compiled.ty, field)?;
        let is_number = self.is_arithmetic(subject.compiled.ty);
        let is_settled = match &expected.pattern {
            Pattern::Equal(Value { input: Input::Expression(other), .. }) if other.text == subject.text => {
                // Two calls of one function may well differ.
                if clause.subject.find(&|part| matches!(part.kind, Kind::Call { .. })).is_none() {
                    return self
                        .cannot_fail(clause.span, "both sides are read after the call; `$old(...)` is read before it");
                }
                false
            }
            Pattern::Equal(Value { input: Input::Expression(other), .. }) => other.compiled.constant.is_some(),
            Pattern::Equal(_) | Pattern::Near { .. } | Pattern::Unknown => true,
            _ => false,
        };
        if is_number && is_settled && self.is_passed_by_value(&clause.subject) {
            return self.cannot_fail(clause.span, BY_VALUE);
        }
        Some(CheckKind::Matches { subject, expected })
    }

    /// A check with no `=`.
    fn comparison(&mut self, check: &syntax::Expression) -> Option<CheckKind> {
        let sides = match &check.bare().kind {
            Kind::Binary(operator, left, right) => comparison(*operator).map(|comparison| (left, comparison, right)),
            _ => None,
        };
        let is_logical = matches!(
            check.bare().kind,
            Kind::Binary(BinaryOperator::And | BinaryOperator::Or, ..)
                | Kind::Unary(UnaryOperator::Not, _)
                | Kind::Verbatim(_)
                | Kind::Call { .. }
        );
        if sides.is_none() && !is_logical {
            let hint = "a check is `place = value`, a comparison such as `n <= 8`, or a stub's call such as `send()`";
            return self.fail(check.span, format!("{} is not a check", self.quote(check.span)), hint);
        }
        if sides.is_some_and(|(_, _, right)| self.is_fresh(right)) {
            return self.fail(check.span, "this would compare addresses", "compare the contents with `=`");
        }
        let whole = self.test(check)?;
        let Some((left, comparison, right)) = sides else {
            return Some(CheckKind::Compares { left: whole.clone(), comparison: Comparison::NotEqual, whole });
        };
        if self.is_passed_by_value(left) && self.probe(right).is_some_and(|right| right.compiled.constant.is_some()) {
            return self.cannot_fail(check.span, BY_VALUE);
        }
        let context = self.probe(right).map(|right| right.compiled.ty);
        let left = self.compile(left, context)?;
        self.require_mapped(&left, check.span)?;
        // An array is compared as a pointer, and shown as one.
        let left = match self.types().scalar(left.compiled.ty) {
            None if self.element_of(left.compiled.ty).is_some() => {
                self.compile_text(format!("{} + 0", left.text), check.span)?
            }
            None => return Some(CheckKind::Compares { left: whole.clone(), comparison: Comparison::NotEqual, whole }),
            Some(_) => left,
        };
        Some(CheckKind::Compares { left, comparison, whole })
    }

    /// Whether it is a parameter, or a member of one.
    fn is_passed_by_value(&self, expression: &syntax::Expression) -> bool {
        match &expression.bare().kind {
            Kind::Member { base, through_pointer: false, .. } => self.is_passed_by_value(base),
            _ => name_of(expression)
                .and_then(|name| self.scope.find(name))
                .is_some_and(|name| name.role == Role::Argument),
        }
    }
}
