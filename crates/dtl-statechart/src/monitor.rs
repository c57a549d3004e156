//! Watches one activation of a property along a scenario: has its premise come true, and is its conclusion settled?

use std::collections::BTreeSet;

use dtl_grammar::statechart::Interval;
use rustc_hash::FxHashMap;

use super::flat::{Flat, FlatId};
use super::logic::{Demand, Formula, System, Tableau};
use super::machine::{Input, Machine, Snapshot};
use super::numbering::Numbering;
use super::property::Property;

/// A set of threads, by its number in a [`Monitor`].
pub type Watch = usize;

/// A state that the machine may be in, with what the premise and the claim still demand there. A thread is dropped
/// once its premise is false.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Thread {
    state: FlatId,
    premise: Demand,
    claim: Demand,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    /// The premise is false.
    Void,
    Pending,
    /// The premise is true, and the conclusion is still open.
    Triggered,
    Settled,
}

#[derive(Debug)]
pub struct Monitor<'a> {
    machine: &'a Machine,
    flat: &'a Flat,
    system: &'a System,
    tableau: Tableau,
    premise: Demand,
    claim: Demand,
    watches: Numbering<BTreeSet<Thread>>,
    successors: FxHashMap<(Watch, Input), Watch>,
    /// Whether every position of a run is an activation, as under `always`, or only the first.
    pub is_recurring: bool,
}

impl<'a> Monitor<'a> {
    pub fn new(property: &Property, machine: &'a Machine, flat: &'a Flat, system: &'a System) -> Self {
        let (body, is_recurring) = match &property.formula {
            Formula::Always(Interval::ANY, body) => (&**body, true),
            whole => (whole, false),
        };
        let mut tableau = Tableau::default();
        let (premise, claim) = (tableau.demand(&body.premise()), tableau.demand(body));
        let (watches, successors) = Default::default();
        Self { machine, flat, system, tableau, premise, claim, watches, successors, is_recurring }
    }

    pub fn progress(&self, watch: Watch) -> Progress {
        let threads = &self.watches[watch];
        let is_triggered = |thread: &Thread| thread.premise.verdict() == Some(true);
        if threads.is_empty() {
            Progress::Void
        } else if threads.iter().all(|thread| is_triggered(thread) && thread.claim.verdict().is_some()) {
            Progress::Settled
        } else if threads.iter().any(is_triggered) {
            Progress::Triggered
        } else {
            Progress::Pending
        }
    }

    pub fn begin(&mut self, members: &[Snapshot]) -> Watch {
        let states = members.iter().filter_map(|member| self.flat.snapshots.find(member));
        let threads = states.filter_map(|state| self.thread(state, self.premise.clone(), self.claim.clone())).collect();
        self.watches.number(threads)
    }

    fn thread(&self, state: FlatId, premise: Demand, claim: Demand) -> Option<Thread> {
        let settle = |demand| self.tableau.settle(demand, self.system.letters[state], self.system.state_atoms);
        let thread = Thread { state, premise: settle(premise), claim: settle(claim) };
        (thread.premise.verdict() != Some(false)).then_some(thread)
    }

    /// A wait is a whole number of ticks, each of them a step of the flat machine.
    pub fn advance(&mut self, watch: Watch, input: &Input) -> Watch {
        let tick = Input::Wait(self.machine.tick);
        let (input, count) =
            if let Input::Wait(delay) = input { (&tick, delay / self.machine.tick) } else { (input, 1) };
        (0..count).fold(watch, |watch, _| self.step(watch, input))
    }

    fn step(&mut self, watch: Watch, input: &Input) -> Watch {
        let key = (watch, input.clone());
        if let Some(&known) = self.successors.get(&key) {
            return known;
        }
        let mut threads = BTreeSet::new();
        for thread in &self.watches[watch] {
            let steps = self.flat.edges[thread.state].iter().zip(&self.system.steps[thread.state]);
            for (_, step) in steps.filter(|(edge, _)| self.flat.inputs[edge.input] == *input) {
                let letter = self.system.letters[thread.state] | step.letter;
                let premise = self.tableau.advance(&thread.premise, letter, step.delay);
                let claim = self.tableau.advance(&thread.claim, letter, step.delay);
                threads.extend(self.thread(step.target, premise, claim));
            }
        }
        let next = self.watches.number(threads);
        self.successors.insert(key, next);
        next
    }

    /// The time until the next grid point of an interval that `watch` waits on, or one tick past its end.
    pub fn next_delay(&self, watch: Watch) -> Option<u64> {
        let demands = self.watches[watch].iter().flat_map(|thread| [&thread.premise, &thread.claim]);
        let intervals = demands.flat_map(|demand| self.tableau.intervals(demand)).filter(|own| *own != Interval::ANY);
        intervals.map(|interval| self.machine.next_grid_point(interval, 0).unwrap_or(self.machine.tick)).min()
    }
}
