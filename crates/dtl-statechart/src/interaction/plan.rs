//! Chooses where the objects of an interaction start: every combination that works, and each state that forbids.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Interaction, OperationId};
use crate::error::ModelError;
use crate::limits;
use crate::machine::Input;
use crate::tracker::{Position, States, Survey, Tracker};

/// A machine with the positions that it can reach.
#[derive(Debug)]
pub struct Subject<'a> {
    pub tracker: Tracker<'a>,
    pub survey: Survey,
}

/// One scenario.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Case {
    /// For each object.
    pub starts: Vec<Position>,
    pub operations: Vec<OperationId>,
    /// The object that refuses the last operation, if one does.
    pub refuser: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Plan {
    pub allowed: Vec<Case>,
    pub forbidden: Vec<Case>,
    /// Runs through a `neg` that the machines accept to the end.
    pub contradictions: Vec<Case>,
    /// Operations that no combination of states gets to.
    pub unreached: Vec<OperationId>,
}

/// Whether an object accepts the messages of a run, from one starting position.
enum Fate {
    Accepts,
    /// It accepts all before the last operation, and surely refuses a message of that.
    RefusesLast {
        states: States,
        excuses: usize,
    },
    Other,
}

/// The positions in which one object can start. Of equivalent ones, only the nearest is kept.
#[derive(Default)]
struct Starts {
    accepting: Vec<Position>,
    /// With the states that it is in when it refuses.
    refusing: Vec<(Position, States)>,
}

struct Planner<'p, 'a> {
    interaction: &'p Interaction,
    /// One for each machine of the table.
    subjects: &'p mut [Subject<'a>],
}

pub fn plan(interaction: &Interaction, subjects: &mut [Subject]) -> Result<Plan, ModelError> {
    let mut planner = Planner { interaction, subjects };
    let mut plan = Plan::default();
    let mut prefixes = Vec::new();
    for run in interaction.runs()? {
        let starts = planner.starts(&run.operations)?;
        let case = |starts, refuser| Case { starts, operations: run.operations.clone(), refuser };
        let mut accepted = starts.iter().map(|own| own.accepting.iter().copied()).multi_cartesian_product().peekable();
        if !run.is_forbidden {
            if accepted.peek().is_some() {
                prefixes.extend((1..=run.operations.len()).map(|length| run.operations[..length].to_vec()));
            }
            plan.allowed.extend(accepted.take(limits::SCENARIOS + 1).map(|starts| case(starts, None)));
        } else if let Some(starts) = accepted.next() {
            plan.contradictions.push(case(starts, None));
        } else {
            let refuser = starts.iter().position(|own| own.accepting.is_empty());
            let refusing = |own: &Starts| own.refusing.iter().map(|(start, _)| *start).collect();
            let choices =
                starts.iter().map(|own| if own.accepting.is_empty() { refusing(own) } else { own.accepting.clone() });
            let combinations = choices.multi_cartesian_product().take(limits::SCENARIOS + 1);
            plan.forbidden.extend(combinations.map(|starts| case(starts, refuser)));
        }
        if plan.allowed.len() + plan.forbidden.len() > limits::SCENARIOS {
            return Err(ModelError::TooManyScenarios(interaction.span));
        }
    }
    plan.forbidden.extend(planner.refusals(prefixes)?);
    plan.forbidden = plan.forbidden.into_iter().unique().collect();

    let cases = plan.allowed.iter().chain(&plan.forbidden).chain(&plan.contradictions);
    let reached: BTreeSet<OperationId> = cases.flat_map(|case| &case.operations).copied().collect();
    plan.unreached = (0..interaction.operations.len()).filter(|operation| !reached.contains(operation)).collect();
    Ok(plan)
}

impl Planner<'_, '_> {
    /// The cases in which an operation is refused: for each object and each state in which it refuses its message, the
    /// shortest run that gets there.
    fn refusals(&mut self, prefixes: Vec<Vec<OperationId>>) -> Result<Vec<Case>, ModelError> {
        let mut seen = BTreeSet::new();
        let mut cases = Vec::new();
        for operations in prefixes.into_iter().unique().sorted_by_key(Vec::len) {
            let starts = self.starts(&operations)?;
            let willing: Vec<Position> = starts.iter().filter_map(|own| own.accepting.first()).copied().collect();
            for (object, own) in starts.into_iter().enumerate() {
                for (start, states) in own.refusing {
                    if seen.insert((operations.last().copied(), object, states)) {
                        let mut starts = willing.clone();
                        starts[object] = start;
                        cases.push(Case { starts, operations: operations.clone(), refuser: Some(object) });
                    }
                }
            }
        }
        Ok(cases)
    }

    fn starts(&mut self, operations: &[OperationId]) -> Result<Vec<Starts>, ModelError> {
        (0..self.interaction.objects.len()).map(|object| self.starts_of(object, operations)).collect()
    }

    fn starts_of(&mut self, object: usize, operations: &[OperationId]) -> Result<Starts, ModelError> {
        let own = |&operation: &OperationId| -> Vec<&Input> {
            let messages = self.interaction.operations[operation].messages.iter();
            messages.filter(|(receiver, _)| *receiver == object).map(|(_, input)| input).collect()
        };
        let messages: Vec<Vec<&Input>> = operations.iter().map(own).collect();
        let Subject { tracker, survey } = &mut self.subjects[self.interaction.objects[object].machine];
        let (mut accepting, mut refusing) = (Vec::new(), Vec::new());
        for &start in &survey.order {
            let states = tracker.states(start);
            // An object cannot be put into a state that is left to the code's choice.
            match if states.len() == 1 { fate(tracker, start, &messages)? } else { Fate::Other } {
                Fate::Accepts => accepting.push((start, states)),
                Fate::RefusesLast { states: at_refusal, excuses } => {
                    refusing.push((excuses, start, states, at_refusal))
                }
                Fate::Other => {}
            }
        }
        refusing.sort_by_key(|(excuses, ..)| *excuses);
        let refusing = refusing.into_iter().unique_by(|(_, _, states, _)| states.clone());
        Ok(Starts {
            accepting: accepting.into_iter().unique_by(|(_, states)| states.clone()).map(|(start, _)| start).collect(),
            refusing: refusing.sorted_by(|a, b| a.2.cmp(&b.2)).map(|(_, start, _, states)| (start, states)).collect(),
        })
    }
}

/// `messages` has the object's messages for each operation.
fn fate(tracker: &mut Tracker, mut position: Position, messages: &[Vec<&Input>]) -> Result<Fate, ModelError> {
    for (index, inputs) in messages.iter().enumerate() {
        let before = position;
        for input in inputs {
            match tracker.follow(position, input)? {
                Some(step) if input.is_wait() || step.surely_fires() => position = step.target,
                Some(step) if step.is_quiet() && index + 1 == messages.len() => {
                    let excuses = step.branches.iter().map(|branch| tracker.machine.excuses(&branch.from, input)).sum();
                    return Ok(Fate::RefusesLast { states: tracker.states(before), excuses });
                }
                _ => return Ok(Fate::Other),
            }
        }
    }
    Ok(Fate::Accepts)
}
