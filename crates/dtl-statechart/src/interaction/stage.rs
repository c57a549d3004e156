//! Writes out one case of an interaction: the objects, the calls that bring each to its start, and the operations.

use std::rc::Rc;

use dtl_grammar::{Action, Clause, Expression, ExpressionKind, Line, Printer, Step, Tail};
use itertools::Itertools;

use super::plan::{Case, Subject};
use super::{Interaction, Operation};
use crate::error::ModelError;
use crate::machine::Snapshot;
use crate::oracle::{Expected, Oracle};
use crate::rewrite::{Meaning, Moment, Rewrite, checks_of, is_constant, literal, names_in, number, stub_of};
use crate::script::{Script, line_of, remark, setup_lines};
use crate::step::Reaction;
use crate::tracker::{Branch, Move, Position};

struct Stage<'s, 'a> {
    interaction: &'s Interaction,
    subjects: &'s mut [Subject<'a>],
    printer: Printer<'a>,
    /// For each object.
    oracles: Vec<Oracle<'a>>,
    positions: Vec<Position>,
}

pub fn script<'a>(
    interaction: &Interaction,
    case: &Case,
    subjects: &mut [Subject<'a>],
    printer: Printer<'a>,
) -> Result<Script, ModelError> {
    let objects = &interaction.objects;
    let oracles =
        objects.iter().map(|own| Oracle::for_object(subjects[own.machine].tracker.machine, &own.name, printer));
    let mut stage =
        Stage { interaction, printer, oracles: oracles.collect(), subjects, positions: case.starts.clone() };
    let mut title = stage.title(case);
    let mut lines = stage.lead_in()?;
    for (index, &operation) in case.operations.iter().enumerate() {
        let (operation, refuser) =
            (&interaction.operations[operation], case.refuser.filter(|_| index + 1 == case.operations.len()));
        let before = stage.positions.clone();
        let moves = stage.deliver(operation, refuser)?;
        if let (Some(_), [(object, step)]) = (refuser, &moves[..]) {
            title += &format!(
                "; {} refuses {}",
                objects[*object].name,
                stage.oracles[*object].machine.describe_input(&step.input)
            );
        }
        lines.extend(stage.line(operation, &moves, &before, refuser.is_some())?);
    }
    Ok(Script { title, tags: interaction.tags.clone(), origin: interaction.span, lines })
}

impl Stage<'_, '_> {
    fn members(&self, object: usize, position: Position) -> &[Snapshot] {
        self.subjects[self.interaction.objects[object].machine].tracker.members(position)
    }

    /// `transfer: from Active, to Blocked`.
    fn title(&self, case: &Case) -> String {
        let objects = &self.interaction.objects;
        let start = |(object, &position): (usize, &Position)| {
            format!(
                "{} {}",
                objects[object].name,
                self.oracles[object].machine.describe_set(self.members(object, position))
            )
        };
        format!("{}: {}", self.interaction.title, case.starts.iter().enumerate().map(start).join(", "))
    }

    fn lead_in(&mut self) -> Result<Vec<Line>, ModelError> {
        let mut lines = Vec::new();
        for ((object, oracle), &start) in self.interaction.objects.iter().zip(&self.oracles).zip(&self.positions) {
            let Subject { tracker, survey } = &mut self.subjects[object.machine];
            lines.extend(setup_lines(oracle)?);
            for step in tracker.join_waits(&survey.path_to(start))? {
                lines.extend(line_of(oracle, &step)?);
            }
        }
        let meaning = self.meaning(&self.positions);
        lines.extend(
            self.interaction.setup.iter().map(|step| Line { step: step.rewritten(&meaning), remark: String::new() }),
        );
        Ok(lines)
    }

    /// What `object.name` stands for, given where the objects were before the operation.
    fn meaning(&self, before: &[Position]) -> impl Meaning {
        move |expression: &Expression, moment| {
            let ExpressionKind::Member { base, member, through_pointer: false } = &expression.kind else { return None };
            let ExpressionKind::Name(name) = &base.kind else { return None };
            let object = self.interaction.objects.iter().position(|object| object.name == *name)?;
            let oracle = &self.oracles[object];
            if let Some(own) = oracle.names.get(&member.text) {
                return Some(Expression::new(ExpressionKind::Name(own.clone()), expression.span));
            }
            let variable = oracle.machine.variables.iter().position(|variable| variable.name == member.text)?;
            let position = if moment == Moment::Before { before[object] } else { self.positions[object] };
            let value = self.members(object, position).iter().map(|member| member.values[variable]).all_equal_value();
            value.ok().map(|value| number(value, expression.span))
        }
    }

    /// Sends an operation's messages. A refused operation changes no object, so only the refuser's are sent.
    fn deliver(&mut self, operation: &Operation, refuser: Option<usize>) -> Result<Vec<(usize, Rc<Move>)>, ModelError> {
        let mut positions = self.positions.clone();
        let mut moves = Vec::new();
        for (object, input) in operation.messages.iter().filter(|(object, _)| refuser.is_none_or(|own| own == *object))
        {
            let tracker = &mut self.subjects[self.interaction.objects[*object].machine].tracker;
            let Some(step) = tracker.follow(positions[*object], input)? else { continue };
            if refuser.is_some() && step.is_quiet() && !input.is_wait() {
                return Ok(vec![(*object, step)]);
            }
            positions[*object] = step.target;
            moves.push((*object, step));
        }
        self.positions = positions;
        Ok(moves)
    }

    /// The step for an operation that has made `moves`, from where the objects were `before`.
    fn line(
        &self,
        operation: &Operation,
        moves: &[(usize, Rc<Move>)],
        before: &[Position],
        is_refused: bool,
    ) -> Result<Option<Line>, ModelError> {
        let Some((receiver, first)) = moves.first() else { return Ok(None) };
        let own = self.oracles[*receiver].expect(Some(&first.input), &first.branches)?;
        let mut step = match &operation.call {
            Some(call) => {
                let tail = Tail { given: operation.tail.given.clone(), ..Tail::default() };
                let step =
                    Step { action: Action::Call(call.clone()), times: None, tail, span: operation.span, comment: None };
                step.rewritten(&self.meaning(before))
            }
            None => match self.oracles[*receiver].call(&first.input, &first.branches[0].from) {
                Some(step) => step,
                None => return Ok(None),
            },
        };

        let is_direct = operation.call.is_none();
        let mut expected = if is_direct {
            own
        } else {
            Expected { outcome: own.outcome.filter(|_| is_refused), ..Expected::default() }
        };
        let sent = if is_refused { &[] } else { moves };
        for object in (0..before.len()).filter(|object| !is_direct || object != receiver) {
            expected
                .facts
                .extend(self.oracles[object].expect(None, &self.net_effect(object, before[object], sent))?.facts);
        }
        // A refused operation may have to undo a first message, so its stub calls are left open.
        for (object, message) in sent.iter().filter(|_| !is_direct) {
            expected.calls.extend(self.oracles[*object].expect(None, &message.branches)?.calls);
        }
        let stated =
            if is_refused { self.interaction.refused.as_ref().filter(|_| !is_direct) } else { Some(&operation.tail) };
        self.add_own_checks(&mut expected, stated, before);
        expected.fill(&mut step.tail);

        let name = |object: usize| &self.interaction.objects[object].name;
        let remarks = moves
            .iter()
            .map(|(object, step)| format!("{}: {}", name(*object), remark(self.oracles[*object].machine, step)));
        Ok(Some(Line { step, remark: remarks.collect::<Vec<_>>().join("; ") }))
    }

    /// The combined effect on one object of those `moves` that go to it.
    fn net_effect(&self, object: usize, start: Position, moves: &[(usize, Rc<Move>)]) -> Vec<Branch> {
        let unchanged =
            |member: &Snapshot| Branch { from: member.clone(), outcome: Reaction::starting_at(member.clone()) };
        let mut branches: Vec<Branch> = self.members(object, start).iter().map(unchanged).collect();
        for (_, step) in moves.iter().filter(|(receiver, _)| *receiver == object) {
            let pairs = branches.iter().cartesian_product(&step.branches);
            let joined = pairs.filter(|(earlier, later)| earlier.outcome.next == later.from);
            branches = joined.map(|(earlier, later)| Branch { from: earlier.from.clone(), ..later.clone() }).collect();
        }
        branches
    }

    /// Adds the interaction's own checks. Drops duplicates, and checks on a variable whose value is not known.
    fn add_own_checks(&self, expected: &mut Expected, stated: Option<&Tail>, before: &[Position]) {
        let meaning = self.meaning(before);
        let stated = stated.map(|tail| tail.rewritten(&meaning)).unwrap_or_default();
        let conditions =
            self.interaction.conditions.iter().flat_map(|condition| checks_of(&condition.rewritten(&meaning)));
        // `object.variable` has been replaced by a number, unless the variable has several possible values.
        let is_object = |name: &&str| self.interaction.objects.iter().any(|object| object.name == *name);
        let is_known = |check: &Clause| !check.expressions().flat_map(names_in).any(|name| is_object(&name));
        conditions.chain(stated.then).filter(is_known).for_each(|check| expected.add(check));
        expected.outcome = stated.outcome.or(expected.outcome.take());

        expected.facts.retain(|fact| !is_constant(&fact.subject));
        expected.facts = expected.facts.drain(..).unique_by(|fact| self.printer.clause(fact)).collect();
        let stub = |call: &Clause| stub_of(call).map(|callee| self.printer.expression(callee));
        let (silences, calls): (Vec<_>, Vec<_>) =
            expected.calls.drain(..).partition(|call| call.times.as_ref().and_then(literal) == Some(0));
        let silences = silences.into_iter().filter(|silence| calls.iter().all(|call| stub(call) != stub(silence)));
        let silences: Vec<Clause> = silences.unique_by(stub).collect();
        expected.calls = [calls, silences].concat();
    }
}
