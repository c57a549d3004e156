//! Walks every path of a machine that a depth allows.
//!
//! A loop is a stretch of a path that comes back to the same active states, whatever the variables do. Two loops are
//! the same if they take the same transitions. A path may end with the step that closes a loop which the depth leaves
//! out, or no scenario would ever come back to a state.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use dtl_grammar::Span;
use dtl_grammar::statechart::Depth;
use rustc_hash::FxHashSet;

use super::dependence::{Candidate, Chain, Chains, Writers, without_redundant};
use super::error::ModelError;
use super::limits;
use super::machine::{TransitionId, VariableId};
use super::tracker::{Move, Position, START, States, Tracker};

/// How far paths may go.
#[derive(Debug, Clone)]
pub struct Bound {
    pub depth: Depth,
    /// The variables that a loop must change to count as a data loop.
    pub variables: Vec<VariableId>,
    /// What to blame if there are too many paths.
    pub span: Span,
}

/// A path, with what decides which steps may follow it.
#[derive(Debug, Clone)]
pub struct Trail {
    pub moves: Vec<Rc<Move>>,
    pub outlook: Outlook,
}

/// All that decides how a path can continue. Two paths with the same outlook have the same continuations, with the same
/// chains of dependences.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Outlook {
    pub position: Position,
    pub writers: Writers,
    /// The path with its loops cut out.
    stops: Vec<Stop>,
    /// Where the path has been since the last stop, while it only let time pass.
    lingered: Vec<Position>,
    loops: BTreeMap<BTreeSet<TransitionId>, u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Stop {
    states: Rc<States>,
    /// The transitions that led here from the stop before.
    arrival: Rc<BTreeSet<TransitionId>>,
    /// Whether they changed one of the bound's variables.
    changes_data: bool,
}

#[derive(Debug)]
pub enum Extension {
    /// With the chain of the new step.
    Within(Trail, Chain),
    /// A step that changes nothing, or one that closes for the first time a loop that the depth leaves out.
    Beyond,
    /// A step that is not worth taking, such as one that closes a loop which the path has taken as often as it may.
    Unwanted,
}

impl Trail {
    pub fn start(tracker: &Tracker) -> Self {
        let stop = Stop { states: Rc::new(tracker.states(START)), arrival: Rc::default(), changes_data: false };
        let (writers, loops) = (Writers::new(), BTreeMap::new());
        Self {
            moves: Vec::new(),
            outlook: Outlook { position: START, writers, stops: vec![stop], lingered: vec![], loops },
        }
    }

    pub fn extended(&self, step: &Rc<Move>, tracker: &Tracker, bound: &Bound, chains: &mut Chains) -> Extension {
        let old = &self.outlook;
        if step.is_quiet() && step.target == old.position {
            return Extension::Beyond;
        }
        // While it is unknown whether the code has timed out, waiting tells more than an event that may be refused.
        if step.is_gamble() && tracker.next_delay(old.position).is_some() {
            return Extension::Unwanted;
        }
        let changes = |variable: &VariableId| {
            step.branches.iter().any(|branch| branch.from.values[*variable] != branch.outcome.next.values[*variable])
        };
        let (states, arrival) = (Rc::new(tracker.states(step.target)), Rc::new(step.may_fire()));
        let stop = Stop { states, arrival, changes_data: bound.variables.iter().any(changes) };
        let mut new = Outlook { position: step.target, lingered: Vec::new(), ..old.clone() };
        match old.stops.iter().position(|earlier| earlier.states == stop.states) {
            None => new.stops.push(stop),
            Some(earlier) if earlier + 1 == old.stops.len() && step.input.is_wait() && !step.surely_fires() => {
                if old.lingered.contains(&step.target) || step.target == old.position {
                    return Extension::Unwanted;
                }
                new.lingered = [&old.lingered[..], &[old.position]].concat();
            }
            Some(earlier) => {
                let round: Vec<Stop> = new.stops.drain(earlier + 1..).chain([stop]).collect();
                let most = match bound.depth {
                    Depth::AllLoops(most) => most,
                    Depth::DataLoops(most) if round.iter().any(|stop| stop.changes_data) => most,
                    _ => 0,
                };
                let taken =
                    new.loops.entry(round.iter().flat_map(|stop| &*stop.arrival).copied().collect()).or_default();
                if *taken >= most {
                    return if *taken == 0 { Extension::Beyond } else { Extension::Unwanted };
                }
                *taken += 1;
            }
        }
        let chain = chains.extend(&mut new.writers, step);
        Extension::Within(Self { moves: [&self.moves[..], &[Rc::clone(step)]].concat(), outlook: new }, chain)
    }
}

impl Bound {
    /// Refuses a walk that has tried too many `steps`, or whose `trail` is too long.
    pub fn admit(&self, steps: usize, trail: &Trail) -> Result<(), ModelError> {
        let is_within = steps <= limits::PATH_STEPS && trail.moves.len() <= limits::PATH_LENGTH;
        if is_within { Ok(()) } else { Err(ModelError::TooManyPaths(self.span)) }
    }
}

/// Every path that cannot go further at this depth, except those whose chains of dependences are all in other paths.
pub fn whole_paths(tracker: &mut Tracker, bound: &Bound) -> Result<Vec<Vec<Rc<Move>>>, ModelError> {
    let mut pending = vec![Trail::start(tracker)];
    let (mut chains, mut seen, mut ends) = (Chains::default(), FxHashSet::default(), Vec::new());
    while let Some(trail) = pending.pop() {
        if !seen.insert(trail.outlook.clone()) {
            continue;
        }
        bound.admit(seen.len(), &trail)?;
        let position = trail.outlook.position;
        let count_before = pending.len();
        for step in tracker.moves(position, tracker.next_delay(position))?.iter().rev() {
            match trail.extended(step, tracker, bound, &mut chains) {
                Extension::Within(longer, _) => pending.push(longer),
                Extension::Beyond if !step.is_quiet() => ends.push([&trail.moves[..], &[Rc::clone(step)]].concat()),
                Extension::Beyond | Extension::Unwanted => {}
            }
        }
        if pending.len() == count_before {
            ends.push(trail.moves);
        }
    }
    let candidates = ends.into_iter().map(|moves| {
        let exercised = chains.along(&moves);
        Candidate { length: moves.len(), scenario: moves, purpose: exercised.clone(), exercised }
    });
    Ok(without_redundant(candidates.collect()))
}
