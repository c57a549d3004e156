//! Follows a machine from outside, where a test knows only the set of states it may be in.
//!
//! A scenario is a fixed list of calls, so it cannot branch on what a nondeterministic machine
//! chose. Sets of states make the machine deterministic again; for most they have one member.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::dependence::Footprint;
use super::error::ModelError;
use super::machine::{Input, Machine, Snapshot, StateId, TransitionId};
use super::numbering::Numbering;
use super::step::Outcome;

/// A set of snapshots, by its number in a [`Tracker`].
pub type Position = usize;

/// The active states of each member of a position, whatever the variables are.
pub type States = BTreeSet<Vec<Option<StateId>>>;

/// Where every scenario begins.
pub const START: Position = 0;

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
    pub outcome: Outcome,
}

impl Move {
    /// Whether no transition can fire: a refused event, or a wait in which nothing happens.
    pub fn is_quiet(&self) -> bool {
        self.branches.iter().all(|branch| branch.outcome.fired.is_empty())
    }

    pub fn surely_fires(&self) -> bool {
        self.branches.iter().all(|branch| !branch.outcome.fired.is_empty())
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
}

impl<'a> Tracker<'a> {
    pub fn new(machine: &'a Machine) -> Result<Self, ModelError> {
        let events = machine.event_inputs().into();
        let mut tracker = Self { machine, events, positions: Numbering::default(), moves: FxHashMap::default() };
        tracker.position_of(machine.start()?.iter());
        Ok(tracker)
    }

    fn position_of<'o>(&mut self, outcomes: impl Iterator<Item = &'o Outcome>) -> Position {
        let members: BTreeSet<&Snapshot> = outcomes.map(|outcome| &outcome.next).collect();
        self.positions.number(members.into_iter().cloned().collect())
    }

    pub fn members(&self, position: Position) -> &[Snapshot] {
        &self.positions[position]
    }

    pub fn states(&self, position: Position) -> States {
        self.members(position).iter().map(|member| member.active.clone()).collect()
    }

    /// `None` if the step may take a variable out of its range.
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
        self.moves.insert(key, found.clone());
        Ok(found)
    }

    fn branches(&self, from: Position, input: &Input) -> Result<Option<Vec<Branch>>, ModelError> {
        let mut branches = Vec::new();
        for member in self.members(from) {
            let outcomes = self.machine.step(member, input)?;
            if outcomes.is_empty() {
                return Ok(None);
            }
            let branch = |outcome| Branch { from: member.clone(), outcome };
            branches.extend(outcomes.into_iter().map(branch));
        }
        Ok(Some(branches))
    }

    /// The time until the next instant of interest, if the passing of time matters here.
    pub fn next_delay(&self, position: Position) -> Option<u64> {
        let members = self.members(position).iter();
        members.filter_map(|member| self.machine.time_to_next_point(member)).min()
    }

    /// The moves for every event, and for a wait of `delay`.
    pub fn moves(&mut self, from: Position, delay: Option<u64>) -> Result<Vec<Rc<Move>>, ModelError> {
        let events = Rc::clone(&self.events);
        let wait = delay.map(Input::Wait);
        events.iter().chain(&wait).filter_map(|input| self.follow(from, input).transpose()).collect()
    }

    /// The same path with each run of waits joined, up to the point where a transition is sure.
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
    /// There can be exponentially many sets of states, so only the nearest `limit` are listed.
    pub fn of(tracker: &mut Tracker, limit: usize) -> Result<Self, ModelError> {
        let mut survey = Self { order: vec![START], arrivals: FxHashMap::default() };
        let mut visited = 0;
        while visited < survey.order.len() && survey.order.len() < limit {
            let from = survey.order[visited];
            visited += 1;
            for step in tracker.moves(from, tracker.next_delay(from))? {
                if step.target != START && !survey.arrivals.contains_key(&step.target) {
                    survey.order.push(step.target);
                    survey.arrivals.insert(step.target, (from, step));
                }
            }
        }
        Ok(survey)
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
