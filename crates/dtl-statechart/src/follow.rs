//! Checks the scenarios that a person wrote against the machines whose events they call.
//!
//! An object is followed from the steps that repeat its machine's `let` and `do` lines, under any names, until a step
//! does something to it that the machine does not know. Each step gets the machine's checks on top of its own.

use std::collections::BTreeMap;
use std::rc::Rc;

use dtl_grammar::{
    Action, BinaryOperator, Block, Clause, EndingKind, Expression, ExpressionKind, Printer, Scenario, Span, Step,
    UnaryOperator,
};

use super::dependence::{Candidate, Chains, without_redundant};
use super::error::ModelError;
use super::machine::{Event, Input, Machine};
use super::oracle::{Expected, Oracle, is_call};
use super::rewrite::{action_expressions, let_names, literal, names_in, step_expressions, stub_of};
use super::script::remark;
use super::splice::{is_edited, is_tagged};
use super::tracker::{Move, Tracker, end_of};
use dtl_diagnostic::{Diagnostic, Source};

struct Follower<'a> {
    /// Its machine's position among those of the table.
    machine: usize,
    oracle: Oracle<'a>,
    /// How many of the machine's `let` and `do` lines the scenario has repeated.
    prepared: usize,
    moves: Vec<Rc<Move>>,
    /// The step after which the machine no longer says where the object is.
    lost_at: Option<Span>,
    has_warned: bool,
}

pub struct Followers<'a> {
    source: &'a Source,
    trackers: Vec<Tracker<'a>>,
    /// For each machine, the scenarios that do nothing but send its events.
    pure: Vec<Vec<(Span, Vec<Rc<Move>>)>>,
    pub warnings: Vec<Diagnostic>,
    /// How many scenarios had a step checked.
    pub count: usize,
}

impl<'a> Followers<'a> {
    pub fn new(source: &'a Source, machines: &'a [Machine]) -> Result<Self, ModelError> {
        let trackers = machines.iter().map(Tracker::new).collect::<Result<_, _>>()?;
        Ok(Self { source, trackers, pure: vec![Vec::new(); machines.len()], warnings: Vec::new(), count: 0 })
    }

    pub fn hold_all(&mut self, blocks: &mut [Block]) -> Result<(), ModelError> {
        blocks.iter_mut().try_for_each(|block| match block {
            Block::Scenario(scenario) if !is_tagged(scenario) || is_edited(self.source, scenario) => {
                self.hold(scenario)
            }
            _ => Ok(()),
        })
    }

    fn hold(&mut self, scenario: &mut Scenario) -> Result<(), ModelError> {
        // A machine without set-up lines describes the unit's own variables, which exist from the start.
        let given = (0..self.trackers.len()).filter(|&machine| self.trackers[machine].machine.setup.is_empty());
        let mut objects: Vec<Follower> = given.map(|machine| self.follower(machine)).collect();
        for step in &mut scenario.steps {
            let written = step.clone();
            let mut is_setup = false;
            for object in &mut objects {
                if !object.is_ready() && !is_setup && object.prepare(&written, step)? {
                    is_setup = true;
                } else {
                    self.follow(object, &written, step)?;
                }
            }
            for machine in (0..self.trackers.len()).filter(|_| !is_setup) {
                let mut object = self.follower(machine);
                if object.prepare(&written, step)? {
                    // Without a `let`, setting up again starts the same object afresh.
                    objects.retain(|other| other.machine != machine || object.has_lets());
                    objects.push(object);
                }
            }
        }
        objects.retain(|object| !object.moves.is_empty());
        self.count += usize::from(!objects.is_empty());
        if let [only] = &objects[..]
            && only.prepared + only.moves.len() == scenario.steps.len()
        {
            self.pure[only.machine].push((scenario.title.span, only.moves.clone()));
        }
        Ok(())
    }

    fn follower(&self, machine: usize) -> Follower<'a> {
        let oracle = Oracle::new(self.trackers[machine].machine, Printer { source: self.source.text() });
        Follower { machine, oracle, prepared: 0, moves: Vec::new(), lost_at: None, has_warned: false }
    }

    fn follow(&mut self, object: &mut Follower, written: &Step, step: &mut Step) -> Result<(), ModelError> {
        let machine = object.oracle.machine;
        let input = object.input_of(written).filter(|_| object.is_ready());
        if let Some(span) = object.lost_at {
            if input.is_some() && !std::mem::replace(&mut object.has_warned, true) {
                let message = format!("from here on, this scenario is not checked against machine `{}`", machine.name);
                let hint = "this step is none of the machine's events, or it takes a variable out of its range";
                self.warnings.push(Diagnostic::warning(message).at(self.source, span).hint(hint));
            }
            return Ok(());
        }
        let position = end_of(&object.moves);
        match input.map(|input| self.trackers[object.machine].follow(position, &input)).transpose()?.flatten() {
            Some(taken) => {
                let expected = object.oracle.expect(Some(&taken.input), &taken.branches)?;
                self.compare_results(object, step, &expected, &taken);
                add_checks(step, expected);
                object.moves.push(taken);
            }
            None if object.may_be_changed_by(written) => object.lost_at = Some(written.span),
            None => {}
        }
        Ok(())
    }

    /// Warns if the step states another result than the machine does. No code could pass such a step.
    fn compare_results(&mut self, object: &Follower, step: &Step, expected: &Expected, taken: &Move) {
        let number = |outcome: &dtl_grammar::Ending| match &outcome.kind {
            EndingKind::Returns(value) => literal(value),
            _ => None,
        };
        if let (Some(stated), Some(modelled)) = (&step.tail.outcome, expected.outcome.as_ref().and_then(number))
            && number(stated).is_some_and(|stated| stated != modelled)
        {
            let machine = object.oracle.machine;
            let message = format!("machine `{}` gives {modelled} here: {}", machine.name, remark(machine, taken));
            let hint = "the scenario fails until it and the machine agree";
            self.warnings.push(Diagnostic::warning(message).at(self.source, stated.span).hint(hint));
        }
    }

    /// Warns of each scenario in which every chain of dependences is also in one of the others.
    pub fn warn_of_redundancy(&mut self) {
        for scenarios in &self.pure {
            let mut chains = Chains::default();
            let candidates = scenarios.iter().map(|(title, moves)| {
                let exercised = chains.along(moves);
                Candidate { scenario: *title, length: moves.len(), purpose: exercised.clone(), exercised }
            });
            let needed = without_redundant(candidates.collect());
            for (title, _) in scenarios.iter().filter(|(title, _)| !needed.contains(title)) {
                let hint = "others of yours take each of its transitions through the same chain of dependences";
                self.warnings
                    .push(Diagnostic::warning("this scenario is redundant").at(self.source, *title).hint(hint));
            }
        }
    }
}

fn add_checks(step: &mut Step, mut expected: Expected) {
    expected.facts.iter_mut().for_each(reword);
    match (step.tail.outcome.as_ref().map(|stated| &stated.kind), expected.outcome.as_ref().map(|own| &own.kind)) {
        (Some(EndingKind::Returns(_)), Some(EndingKind::Returns(value))) if value.kind != ExpressionKind::Any => {
            // A failure names the result by the text of the call.
            let call = action_expressions(&step.action)[0].span;
            let result = Expression::new(ExpressionKind::Builtin("result".to_owned()), call);
            expected.facts.insert(0, Clause::equal(result, value.clone()));
        }
        (None | Some(EndingKind::Returns(_)), _) => {}
        (Some(_), _) => return,
    }
    // All the calls of a step are in one order, so two lists of them cannot be merged.
    if step.tail.then.iter().any(|check| stub_of(check).is_some()) {
        expected.calls.clear();
    }
    expected.fill(&mut step.tail);
}

/// Rewrites a comparison into which a number was substituted, so that a failure shows that number. A failed comparison
/// is otherwise quoted from the machine's line, which has only the variable's name.
fn reword(check: &mut Clause) {
    let ExpressionKind::Binary(operator, left, right) = check.subject.kind.clone() else { return };
    let not =
        |inner: Expression| Expression::new(ExpressionKind::Unary(UnaryOperator::Not, Box::new(inner)), check.span);
    if !right.span.range().is_empty() {
        return;
    }
    if operator == BinaryOperator::Equal && right.span.start >= left.span.end {
        // `balance = 2` shows both values.
        (check.subject, check.value) = (*left, Some(*right));
    } else {
        check.subject =
            not(not(Expression::new(ExpressionKind::Parenthesized(Box::new(check.subject.clone())), check.span)));
    }
}

/// What the names of a model's line stand for in a person's step.
struct Match<'m> {
    machine: &'m Machine,
    names: BTreeMap<String, String>,
    event: Option<&'m Event>,
    arguments: BTreeMap<usize, i64>,
    printer: Printer<'m>,
}

impl Match<'_> {
    fn steps(&mut self, pattern: &Step, step: &Step) -> bool {
        let sides = |step: &'_ Step| -> Vec<Expression> {
            let given = step.tail.given.iter().flat_map(|setting| setting.expressions());
            action_expressions(&step.action).into_iter().chain(given).cloned().collect()
        };
        let (patterns, expressions) = (sides(pattern), sides(step));
        patterns.len() == expressions.len() && patterns.iter().zip(&expressions).all(|(a, b)| self.expressions(a, b))
    }

    fn expressions(&mut self, pattern: &Expression, expression: &Expression) -> bool {
        use ExpressionKind::*;
        let (pattern, expression) = (pattern.bare(), expression.bare());
        let parameters = self.event.map_or(&[][..], |event| &event.parameters);
        let is_alike = match (&pattern.kind, &expression.kind) {
            (Name(name), _) if let Some(position) = parameters.iter().position(|own| own.name == *name) => {
                let value = literal(expression).filter(|value| parameters[position].range.contains(value));
                return value.is_some_and(|value| *self.arguments.entry(position).or_insert(value) == value);
            }
            (Name(name), Name(other)) if let_names(&self.machine.setup).any(|own| own.text == *name) => {
                self.names.get(name) == Some(other)
            }
            (Unary(a, _), Unary(b, _)) => a == b,
            (Binary(a, ..), Binary(b, ..)) => a == b,
            (Member { member: a, .. }, Member { member: b, .. }) => a.text == b.text,
            (As { ty: a, .. }, As { ty: b, .. }) => a.text.replace(' ', "") == b.text.replace(' ', ""),
            (Call { .. }, Call { .. }) | (Index { .. }, Index { .. }) | (Array(_), Array(_)) => true,
            (Integer(a), Integer(b)) => a == b,
            _ => return self.printer.expression(pattern) == self.printer.expression(expression),
        };
        let (patterns, children) = (pattern.children(), expression.children());
        is_alike
            && patterns.len() == children.len()
            && patterns.into_iter().zip(children).all(|(a, b)| self.expressions(a, b))
    }
}

impl<'a> Follower<'a> {
    fn is_ready(&self) -> bool {
        self.prepared == self.oracle.machine.setup.len()
    }

    fn has_lets(&self) -> bool {
        let_names(&self.oracle.machine.setup).next().is_some()
    }

    fn matcher(&self, event: Option<&'a Event>) -> Match<'a> {
        let Oracle { machine, names, printer } = self.oracle.clone();
        Match { machine, names, event, arguments: BTreeMap::new(), printer }
    }

    /// Whether `written` is the next of the machine's set-up lines. The last of them checks the initial state.
    fn prepare(&mut self, written: &Step, step: &mut Step) -> Result<bool, ModelError> {
        let Some(line) = self.oracle.machine.setup.get(self.prepared) else { return Ok(false) };
        if std::mem::discriminant(&line.action) != std::mem::discriminant(&written.action)
            || written.times.is_some()
            || !self.matcher(None).steps(line, written)
        {
            return Ok(false);
        }
        if let (Action::Let { name, .. }, Action::Let { name: own, .. }) = (&line.action, &written.action) {
            self.oracle.names.insert(name.text.clone(), own.text.clone());
        }
        self.prepared += 1;
        if self.is_ready() && is_call(step) && self.lost_at.is_none() {
            step.tail.then.extend(self.oracle.initial_facts()?);
        }
        Ok(true)
    }

    fn input_of(&self, step: &Step) -> Option<Input> {
        let machine = self.oracle.machine;
        let arguments = |event: &'a Event| -> Option<Vec<i64>> {
            let mut matcher = self.matcher(Some(event));
            let is_match = step.times.is_none()
                && !matches!(step.action, Action::Assign(_))
                && matcher.steps(event.call.as_ref()?, step);
            (is_match && matcher.arguments.len() == event.parameters.len())
                .then(|| matcher.arguments.into_values().collect())
        };
        let mut events = machine.events.iter().enumerate();
        let event = events.find_map(|(id, event)| Some(Input::Event(id, arguments(event)?)));
        event.or_else(|| Some(Input::Wait(arguments(&machine.clock.as_ref()?.event)?.first()?.unsigned_abs())))
    }

    /// Whether a step that is no event could change the object. It cannot if it only calls what the machine's own
    /// checks call, or if it does not name the object.
    fn may_be_changed_by(&self, step: &Step) -> bool {
        let machine = self.oracle.machine;
        if let Action::Call(call) | Action::Let { value: call, .. } = &step.action
            && step.tail.given.is_empty()
        {
            let checks = || machine.states.iter().filter_map(|state| state.when.as_ref()).chain(&machine.conditions);
            let is_harmless = match &call.kind {
                ExpressionKind::Call { callee, .. } => {
                    matches!(&callee.kind, ExpressionKind::Name(name) if checks().flat_map(names_in).any(|own| own == name))
                }
                _ => names_in(call).is_empty(),
            };
            if is_harmless {
                return false;
            }
        }
        !self.has_lets()
            || step_expressions(step).flat_map(names_in).any(|name| self.oracle.names.values().any(|own| own == name))
    }
}
