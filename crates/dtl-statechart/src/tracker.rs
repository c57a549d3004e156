//! Follows a machine from outside, where a test knows only the set of states it may be in.
//!
//! A scenario is a fixed list of calls, so it cannot branch on what a nondeterministic machine
//! chose. Sets of states make the machine deterministic again; for most they have one member.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dependence::Footprint;
use super::error::ModelError;
use super::limits;
use super::machine::{Input, Machine, Snapshot, StateId, TransitionId};
use super::numbering::Numbering;
use super::step::Reaction;

/// A set of snapshots, by its number in a [`Tracker`].
pub type Position = usize;

/// The active states of each member of a position, whatever the variables are.
pub type States = BTreeSet<Vec<Option<StateId>>>;

/// Where every scenario begins.
pub const START: Position = 0;

/// The cache of moves is emptied when it holds this many branches.
const MOST_REMEMBERED: usize = 20_000;

/// All that one input may do at one position.
#[derive(Debug)]
pub struct Move {
    pub input: Input,
    pub target: Position,
    /// Never empty.
    pub branches: Vec<Branch>,
    pub footprint: Footprint,
}

#[derive(Debug, Clone)]
pub struct Branch {
    pub from: Snapshot,
    pub outcome: Reaction,
}

impl Move {
    /// Whether no transition can fire: a refused event, or a wait in which nothing happens.
    pub fn is_quiet(&self) -> bool {
        self.branches.iter().all(|branch| branch.outcome.fired.is_empty())
    }

    pub fn surely_fires(&self) -> bool {
        self.branches.iter().all(|branch| !branch.outcome.fired.is_empty())
    }

    /// Whether it is an event that only some of the possible states accept. After it, a test knows even less about
    /// the machine's state.
    pub fn is_gamble(&self) -> bool {
        !self.input.is_wait() && !self.is_quiet() && !self.surely_fires()
    }

    pub fn may_fire(&self) -> BTreeSet<TransitionId> {
        self.branches.iter().flat_map(|branch| &branch.outcome.fired).copied().collect()
    }
}

/// A list of moves from [`START`], and what it is for.
#[derive(Debug, Clone)]
pub struct Sequence {
    pub title: String,
    pub moves: Vec<Rc<Move>>,
}

#[derive(Debug)]
pub struct Tracker<'a> {
    pub machine: &'a Machine,
    /// Every event with every choice of arguments.
    pub events: Rc<[Input]>,
    positions: Numbering<Vec<Snapshot>>,
    moves: FxHashMap<(Position, Input), Option<Rc<Move>>>,
    /// How many branches `moves` holds.
    remembered: usize,
}

impl<'a> Tracker<'a> {
    pub fn new(machine: &'a Machine) -> Result<Self, ModelError> {
        let events = machine.event_inputs().into();
        let mut tracker =
            Self { machine, events, positions: Numbering::default(), moves: FxHashMap::default(), remembered: 0 };
        tracker.position_of(machine.start()?.iter());
        Ok(tracker)
    }

    fn position_of<'o>(&mut self, outcomes: impl Iterator<Item = &'o Reaction>) -> Position {
        let members: BTreeSet<&Snapshot> = outcomes.map(|outcome| &outcome.next).collect();
        self.positions.number(members.into_iter().cloned().collect())
    }

    pub fn members(&self, position: Position) -> &[Snapshot] {
        &self.positions[position]
    }

    pub fn states(&self, position: Position) -> States {
        self.members(position).iter().map(|member| member.active.clone()).collect()
    }

    /// `None` if the step may take a variable out of its range, or has too many outcomes to check.
    pub fn follow(&mut self, from: Position, input: &Input) -> Result<Option<Rc<Move>>, ModelError> {
        let key = (from, input.clone());
        if let Some(known) = self.moves.get(&key) {
            return Ok(known.clone());
        }
        let found = self.branches(from, input)?.map(|branches| {
            let target = self.position_of(branches.iter().map(|branch| &branch.outcome));
            let mut step = Move { input: input.clone(), target, branches, footprint: Footprint::default() };
            step.footprint = Footprint::of(self.machine, &step);
            Rc::new(step)
        });
        self.remembered += found.as_ref().map_or(1, |step| step.branches.len());
        if self.remembered > MOST_REMEMBERED {
            (self.moves, self.remembered) = Default::default();
        }
        self.moves.insert(key, found.clone());
        Ok(found)
    }

    fn branches(&self, from: Position, input: &Input) -> Result<Option<Vec<Branch>>, ModelError> {
        let mut branches = Vec::new();
        for member in self.members(from) {
            let outcomes = match self.machine.step(member, input) {
                Err(ModelError::TooManyOutcomes(_)) => return Ok(None),
                other => other?,
            };
            if outcomes.is_empty() || branches.len() + outcomes.len() > limits::OUTCOMES {
                return Ok(None);
            }
            let branch = |outcome| Branch { from: member.clone(), outcome };
            branches.extend(outcomes.into_iter().map(branch));
        }
        Ok(Some(branches))
    }

    /// The time until the next instant of interest, if the passing of time matters here.
    pub fn next_delay(&self, position: Position) -> Option<u64> {
        // Members with the same active states differ in when the code timed out. Only the earliest and the latest of
        // them are asked, or every possible moment would get a wait of its own.
        let alike = self.members(position).chunk_by(|first, second| first.active == second.active);
        let extremes = alike.flat_map(|members| members.iter().minmax_by_key(|member| &member.clocks).into_option());
        let members = extremes.flat_map(|(latest, earliest)| [latest, earliest]);
        members.filter_map(|member| self.machine.time_to_next_point(member)).min()
    }

    /// The waits worth trying: to the next instant of interest, and straight to a deadline. A wait that ends inside an
    /// interval leaves it unknown whether the code has timed out.
    pub fn delays(&self, position: Position) -> Vec<u64> {
        let deadline = self.members(position).iter().filter_map(|member| self.machine.time_to_deadline(member)).max();
        self.next_delay(position).into_iter().chain(deadline).dedup().collect()
    }

    /// The moves for every event, and for a wait of each of `delays`.
    pub fn moves(
        &mut self,
        from: Position,
        delays: impl IntoIterator<Item = u64>,
    ) -> Result<Vec<Rc<Move>>, ModelError> {
        let events = Rc::clone(&self.events);
        let waits: Vec<Input> = delays.into_iter().map(Input::Wait).collect();
        events.iter().chain(&waits).filter_map(|input| self.follow(from, input).transpose()).collect()
    }

    /// The same path with consecutive waits added up. A wait that surely fires a transition is not extended.
    pub fn join_waits(&mut self, moves: &[Rc<Move>]) -> Result<Vec<Rc<Move>>, ModelError> {
        let mut joined: Vec<Rc<Move>> = Vec::new();
        for next in moves {
            if let Input::Wait(more) = next.input
                && let Some((last, earlier)) = joined.split_last()
                && let Input::Wait(delay) = last.input
                && !last.surely_fires()
                && let Some(both) = self.follow(end_of(earlier), &Input::Wait(delay + more))?
            {
                joined.pop();
                joined.push(both);
            } else {
                joined.push(Rc::clone(next));
            }
        }
        Ok(joined)
    }
}

pub fn end_of(moves: &[Rc<Move>]) -> Position {
    moves.last().map_or(START, |last| last.target)
}

/// The positions of a machine in breadth-first order, with a shortest way to each.
#[derive(Debug)]
pub struct Survey {
    pub order: Vec<Position>,
    arrivals: FxHashMap<Position, (Position, Rc<Move>)>,
}

impl Survey {
    /// There can be exponentially many sets of states, so it stops once they have `limit` members in all. A position
    /// that can be reached only through a [`Move::is_gamble`] comes last, and only if it holds a new state.
    pub fn of(tracker: &mut Tracker, limit: usize) -> Result<Self, ModelError> {
        let mut survey = Self { order: vec![START], arrivals: FxHashMap::default() };
        let (mut sure, mut gambles) = (VecDeque::new(), VecDeque::new());
        let (mut latest, mut member_count, mut has_gambled) = (START, 0, false);
        let mut seen = FxHashSet::default();
        while member_count < limit {
            member_count += tracker.members(latest).len();
            seen.extend(tracker.members(latest).iter().cloned());
            for step in tracker.moves(latest, tracker.delays(latest))? {
                if survey.is_new(step.target) {
                    if has_gambled || step.is_gamble() { &mut gambles } else { &mut sure }.push_back((latest, step));
                }
            }
            let mut next = std::iter::from_fn(|| sure.pop_front()).find(|(_, step)| survey.is_new(step.target));
            if next.is_none() {
                let is_news = |step: &Move| tracker.members(step.target).iter().any(|member| !seen.contains(member));
                next = std::iter::from_fn(|| gambles.pop_front()).find(|(_, step)| is_news(step));
                has_gambled = true;
            }
            let Some((from, step)) = next else { break };
            latest = step.target;
            survey.order.push(latest);
            survey.arrivals.insert(latest, (from, step));
        }
        Ok(survey)
    }

    fn is_new(&self, position: Position) -> bool {
        position != START && !self.arrivals.contains_key(&position)
    }

    pub fn path_to(&self, mut position: Position) -> Vec<Rc<Move>> {
        let mut path = Vec::new();
        while let Some((from, step)) = self.arrivals.get(&position) {
            path.push(Rc::clone(step));
            position = *from;
        }
        path.reverse();
        path
    }
}
