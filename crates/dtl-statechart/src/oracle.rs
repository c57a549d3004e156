//! Says what the code must show after a step of a machine: its result, its state and its calls.

use std::collections::{BTreeMap, BTreeSet};

use dtl_grammar::{
    Action, BinaryOperator, Clause, Ending, EndingKind, Expression, ExpressionKind, Printer, Step, Tail,
};
use itertools::Itertools;

use super::error::ModelError;
use super::machine::{Event, Input, Machine, Snapshot};
use super::rewrite::{
    Meaning, Moment, Rewrite, binary, checks_of, is_constant, is_scalar, let_names, number, old, stub_of, uses_builtin,
};
use super::tracker::Branch;

/// One object that follows a machine.
#[derive(Debug, Clone)]
pub struct Oracle<'a> {
    pub machine: &'a Machine,
    /// What a scenario calls each of the machine's `let`s, where that differs.
    pub names: BTreeMap<String, String>,
    pub printer: Printer<'a>,
}

#[derive(Debug, Clone, Default)]
pub struct Expected {
    pub outcome: Option<Ending>,
    pub facts: Vec<Clause>,
    pub calls: Vec<Clause>,
}

/// The numbers that the names of a model stand for at one point.
#[derive(Clone, Copy)]
struct Values<'v> {
    before: &'v [i64],
    after: &'v [i64],
    event: Option<&'v Event>,
    arguments: &'v [i64],
}

impl<'v> Values<'v> {
    fn at(values: &'v [i64]) -> Self {
        Self { before: values, after: values, event: None, arguments: &[] }
    }
}

impl<'a> Oracle<'a> {
    pub fn new(machine: &'a Machine, printer: Printer<'a>) -> Self {
        Self { machine, names: BTreeMap::new(), printer }
    }

    /// One of several objects, whose `let a` becomes `let OBJECT_a`.
    pub fn for_object(machine: &'a Machine, object: &str, printer: Printer<'a>) -> Self {
        let names = let_names(&machine.setup).map(|name| (name.text.clone(), format!("{object}_{}", name.text)));
        Self { machine, names: names.collect(), printer }
    }

    fn meaning(&self, values: Values) -> impl Meaning {
        move |expression: &Expression, moment| {
            let ExpressionKind::Name(name) = &expression.kind else { return None };
            let variables = if moment == Moment::Before { values.before } else { values.after };
            let parameters = values.event.into_iter().flat_map(|event| &event.parameters).zip(values.arguments);
            match self.machine.variables.iter().zip(variables).chain(parameters).find(|(known, _)| known.name == *name)
            {
                Some((_, &value)) => Some(number(value, expression.span)),
                None => {
                    self.names.get(name).map(|own| Expression::new(ExpressionKind::Name(own.clone()), expression.span))
                }
            }
        }
    }

    /// The machine's `let` and `do` lines. If the last is a call, it also checks the initial state.
    pub fn setup(&self) -> Result<Vec<Step>, ModelError> {
        let initial: Vec<i64> = self.machine.variables.iter().map(|variable| variable.initial).collect();
        let meaning = self.meaning(Values::at(&initial));
        let mut steps: Vec<Step> = self.machine.setup.iter().map(|step| step.rewritten(&meaning)).collect();
        for step in &mut steps {
            if let Action::Let { name, .. } = &mut step.action {
                name.text = self.names.get(&name.text).unwrap_or(&name.text).clone();
            }
        }
        if let Some(last) = steps.last_mut().filter(|last| is_call(last)) {
            last.tail.then.extend(self.initial_facts()?);
        }
        Ok(steps)
    }

    pub fn initial_facts(&self) -> Result<Vec<Clause>, ModelError> {
        let start = |outcome: &super::step::Reaction| Expected {
            facts: self.observations(&outcome.next),
            ..Expected::default()
        };
        Ok(self.any_of(self.machine.start()?.iter().map(|outcome| (Vec::new(), start(outcome))).collect()).facts)
    }

    /// The call that sends `input`, with its `given`.
    pub fn call(&self, input: &Input, from: &Snapshot) -> Option<Step> {
        let event = self.machine.event_of(input)?;
        let arguments = input.arguments();
        let values = Values { event: Some(event), arguments: &arguments, ..Values::at(&from.values) };
        let step = event.call.as_ref()?.rewritten(&self.meaning(values));
        Some(Step { tail: Tail { given: step.tail.given, ..Tail::default() }, comment: None, ..step })
    }

    /// What all of `branches` allow. `input` is `None` when the call is not the machine's own.
    pub fn expect(&self, input: Option<&Input>, branches: &[Branch]) -> Result<Expected, ModelError> {
        let alternative = |branch: &Branch| Ok((self.observations(&branch.from), self.of_branch(input, branch)?));
        Ok(self.any_of(branches.iter().map(alternative).collect::<Result<_, ModelError>>()?))
    }

    /// The checks that show that the code is at `snapshot`, whatever step led there.
    fn observations(&self, snapshot: &Snapshot) -> Vec<Clause> {
        let is_timeless =
            |condition: &&Expression| !uses_builtin(condition, "old") && !uses_builtin(condition, "result");
        let conditions = self.state_conditions(snapshot).chain(self.machine.conditions.iter().filter(is_timeless));
        let meaning = self.meaning(Values::at(&snapshot.values));
        conditions.flat_map(|condition| checks_of(&condition.rewritten(&meaning))).collect()
    }

    fn state_conditions(&self, snapshot: &Snapshot) -> impl Iterator<Item = &Expression> {
        snapshot.active.iter().flatten().filter_map(|&state| self.machine.states[state].when.as_ref())
    }

    fn of_branch(&self, input: Option<&Input>, Branch { from, outcome }: &Branch) -> Result<Expected, ModelError> {
        let machine = self.machine;
        let arguments = input.map(Input::arguments).unwrap_or_default();
        let event = input.and_then(|input| machine.event_of(input));
        let values = Values { before: &from.values, after: &outcome.next.values, event, arguments: &arguments };
        let conditions = self.state_conditions(&outcome.next).chain(&machine.conditions);
        let conditions = conditions.filter(|condition| input.is_some() || !uses_builtin(condition, "result"));
        let facts = conditions.flat_map(|condition| checks_of(&condition.rewritten(&self.meaning(values)))).collect();
        let mut expected = Expected { facts, ..Expected::default() };

        for performed in &outcome.performed {
            let action = &machine.actions[performed.action];
            let event = action.event.map(|event| &machine.events[event]);
            let at_the_end = Values { event, arguments: &performed.arguments, ..values };
            // A stub sees the variables as they are at its call; all else is checked when the step is over.
            let at_the_time = Values { after: &performed.values, ..at_the_end };
            for check in &action.tail.then {
                expected.add(check.rewritten(&self.meaning(if stub_of(check).is_some() {
                    at_the_time
                } else {
                    at_the_end
                })));
            }
        }
        let Some(input) = input else { return Ok(expected) };
        let own = event.and_then(|event| event.call.as_ref()).map(|call| &call.tail);
        let defaults = match input {
            Input::Wait(_) => vec![own],
            _ if !outcome.fired.is_empty() => vec![own, Some(&machine.accepted)],
            _ => vec![machine.refusal_rule(from, input)?.map(|rule| &machine.refusals[rule].tail)],
        };
        let stated = machine.result_of(input, outcome)?.map(|action| &machine.actions[action].tail);
        let result = stated.iter().chain(defaults.iter().flatten()).find_map(|tail| tail.outcome.as_ref());
        expected.outcome = result.map(|result| result.rewritten(&self.meaning(values)));
        for check in defaults.iter().flatten().flat_map(|tail| &tail.then) {
            expected.add(check.rewritten(&self.meaning(values)));
        }
        Ok(expected)
    }

    /// For a step with several possible outcomes: the checks that all of them share, and one `||` over the rest.
    ///
    /// Each alternative comes with the checks that describe the state in which it starts.
    fn any_of(&self, alternatives: Vec<(Vec<Clause>, Expected)>) -> Expected {
        let text = |check: &Clause| self.printer.clause(check);
        let key = |(before, own): &(Vec<Clause>, Expected)| {
            let lists = [before, &own.facts, &own.calls].map(|checks| self.printer.clauses(checks));
            (lists, own.outcome.as_ref().map(|outcome| self.printer.outcome(outcome)))
        };
        let alternatives: Vec<_> = alternatives.into_iter().unique_by(key).collect();
        let all = || alternatives.iter().map(|(_, expected)| expected);
        let Some(first) = all().next() else { return Expected::default() };
        let has_one_result =
            all().map(|own| own.outcome.as_ref().map(|outcome| self.printer.outcome(outcome))).all_equal();
        let is_common = |fact: &Clause| all().all(|own| own.facts.iter().any(|other| text(other) == text(fact)));
        let mut facts: Vec<Clause> = first.facts.iter().filter(|fact| is_common(fact)).cloned().collect();

        let own_part = |own: &Expected| -> Vec<Expression> {
            let result = own.outcome.as_ref().filter(|_| !has_one_result).and_then(result_condition);
            result
                .into_iter()
                .chain(own.facts.iter().filter(|fact| !is_common(fact)).filter_map(condition_of))
                .collect()
        };
        let was_known =
            |fact: &Clause| alternatives.iter().all(|(before, _)| before.iter().any(|b| text(b) == text(fact)));
        let parts: Vec<(Vec<Expression>, Vec<Expression>)> = (alternatives.iter())
            .map(|(before, own)| {
                (before.iter().filter(|b| !was_known(b)).filter_map(condition_of).collect(), own_part(own))
            })
            .collect();
        facts.extend(self.disjunction(parts).iter().flat_map(checks_of));
        facts.retain(|fact| !is_constant(&fact.subject));
        Expected {
            outcome: first.outcome.clone().filter(|_| has_one_result),
            facts: facts.into_iter().unique_by(text).collect(),
            calls: self.sure_calls(&all().map(|own| &own.calls[..]).collect::<Vec<_>>()),
        }
    }

    /// `($old(before) && after) || ...`, without the old state if it makes no difference.
    fn disjunction(&self, parts: Vec<(Vec<Expression>, Vec<Expression>)>) -> Option<Expression> {
        let key = |conditions: &[Expression]| conditions.iter().map(|own| self.printer.expression(own)).join(" ");
        let mut allowed: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for (before, after) in &parts {
            allowed.entry(key(before)).or_default().insert(key(after));
        }
        let depends_on_before = !allowed.values().all_equal();
        let all_of =
            |conditions: Vec<Expression>| conditions.into_iter().reduce(|a, b| binary(a, BinaryOperator::And, b));
        let cases = parts.into_iter().map(|(before, after)| {
            all_of(all_of(before).filter(|_| depends_on_before).map(old).into_iter().chain(after).collect())
        });
        // A case that asks for nothing allows everything.
        let cases = cases.collect::<Option<Vec<Expression>>>()?;
        cases
            .into_iter()
            .unique_by(|case| self.printer.expression(case))
            .reduce(|a, b| binary(a, BinaryOperator::Or, b))
    }

    /// The calls of the stubs on which all alternatives agree, and `times 0` for the other stubs of the machine.
    fn sure_calls(&self, alternatives: &[&[Clause]]) -> Vec<Clause> {
        let stub = |call: &Clause| stub_of(call).map(|callee| self.printer.expression(callee));
        let of_stub = |calls: &[Clause], like: &Clause| -> Vec<String> {
            calls.iter().filter(|call| stub(call) == stub(like)).map(|call| self.printer.clause(call)).collect()
        };
        let is_agreed = |call: &&Clause| alternatives.iter().map(|calls| of_stub(calls, call)).all_equal();
        let orders: Vec<Vec<Clause>> =
            alternatives.iter().map(|calls| calls.iter().filter(is_agreed).cloned().collect()).collect();
        let mut calls = orders.first().cloned().unwrap_or_default();
        if !orders.iter().map(|order| self.printer.clauses(order)).all_equal() {
            calls.clear();
        }
        if alternatives.iter().any(|own| own.len() != calls.len()) {
            calls.iter_mut().for_each(|call| call.only = None);
        }
        let is_never_called = |silence: &Clause| alternatives.iter().all(|calls| of_stub(calls, silence).is_empty());
        calls.extend(self.silences().into_iter().filter(is_never_called));
        calls
    }

    /// `stub() times 0` for every stub that the machine lists anywhere.
    fn silences(&self) -> Vec<Clause> {
        let silence = |callee: &Expression| {
            let call = ExpressionKind::Call { callee: Box::new(callee.clone()), arguments: Vec::new() };
            let silence =
                Clause { times: Some(number(0, callee.span)), ..Clause::of(Expression::new(call, callee.span)) };
            silence.rewritten(&self.meaning(Values::at(&[])))
        };
        let stubs = self.machine.tails().flat_map(|tail| &tail.then).filter_map(stub_of);
        stubs.map(silence).unique_by(|silence| self.printer.clause(silence)).collect()
    }
}

impl Expected {
    pub fn add(&mut self, check: Clause) {
        if stub_of(&check).is_some() { self.calls.push(check) } else { self.facts.push(check) }
    }

    /// Adds all this to the tail of a step.
    pub fn fill(self, tail: &mut Tail) {
        tail.outcome = tail.outcome.take().or(self.outcome);
        tail.then.extend(self.facts.into_iter().chain(self.calls));
    }
}

pub fn is_call(step: &Step) -> bool {
    match &step.action {
        Action::Call(_) => true,
        Action::Let { value, .. } => matches!(value.kind, ExpressionKind::Call { .. }),
        Action::Assign(_) => false,
    }
}

/// `$result == value`, if C can say that.
fn result_condition(outcome: &Ending) -> Option<Expression> {
    let EndingKind::Returns(value) = &outcome.kind else { return None };
    let result = Expression::new(ExpressionKind::Builtin("result".to_owned()), outcome.span);
    is_scalar(value).then(|| binary(result, BinaryOperator::Equal, value.clone()))
}

/// A check as a condition of C, if C can say it.
fn condition_of(check: &Clause) -> Option<Expression> {
    match &check.value {
        None => Some(check.subject.clone()),
        Some(value) => (is_scalar(value) && is_scalar(&check.subject))
            .then(|| binary(check.subject.clone(), BinaryOperator::Equal, value.clone())),
    }
}
