//! Follows a machine through the times between two ticks, without visiting each of them.
//!
//! All bounds are whole ticks. So what can happen next depends only on how many whole ticks each clock has counted,
//! and on the order in which the clocks will reach their next one: the regions of Alur and Dill's timed automata. The
//! intervals that a formula is waiting on count as clocks too.
//!
//! Every run with whole delays is a run here. The reverse is false, since here there is always room for one more
//! instant between two others. So this can rule a run out, but it cannot show one.

use std::collections::{BTreeMap, BTreeSet};

use dtl_grammar::statechart::Interval;

use super::error::ModelError;
use super::limits;
use super::logic::{Behaviour, Formula, Obligations, Step, Tableau, TooLarge, find_run};
use super::machine::{Input, Machine, Snapshot, StateId, TransitionId};
use super::numbering::Numbering;
use super::property::Property;
use super::step::Reaction;

/// One tick, in the units of this module. It has room for far more clocks than the limits allow.
const TICK: u64 = 1 << 16;

/// The clocks that are between two ticks are kept this far apart: the first reaches its tick in 2, the next in 4.
const GAP: u64 = 2;

/// Whether no run of the machine, with any whole delays, gives `formula` the value `truth`. If in doubt, false.
pub fn rules_out(machine: &Machine, property: &Property, formula: &Formula, truth: bool) -> bool {
    let formula = formula.with_bounds(&|bound| bound / machine.tick * TICK);
    Regions::new(machine, Some(property)).is_ok_and(|mut own| matches!(find_run(&mut own, &formula, truth), Ok(None)))
}

/// The states that may be entered and the transitions that may fire, with any delays. `None` past the limits.
pub fn possible_parts(machine: &Machine) -> Option<(BTreeSet<StateId>, BTreeSet<TransitionId>)> {
    let mut regions = Regions::new(machine, None).ok()?;
    // No finite run settles this formula, so the checker visits everything.
    find_run(&mut regions, &Formula::Always(Interval::ANY, Box::new(Formula::Constant(true))), true).ok()?;
    Some((regions.entered, regions.fired))
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Moment {
    /// Its clocks are in this module's units.
    snapshot: Snapshot,
    /// The time since the last whole tick from the start. A run must pass such ticks for ever, or time would stall.
    phase: u64,
}

struct Regions<'a> {
    machine: &'a Machine,
    property: Option<&'a Property>,
    inputs: Vec<Input>,
    moments: Numbering<Moment>,
    initial_count: usize,
    /// The letter and the steps of each moment that was visited.
    visited: BTreeMap<usize, (u64, Vec<Step>)>,
    entered: BTreeSet<StateId>,
    fired: BTreeSet<TransitionId>,
}

impl<'a> Regions<'a> {
    fn new(machine: &'a Machine, property: Option<&'a Property>) -> Result<Self, ModelError> {
        let (moments, visited, entered, fired) = Default::default();
        let inputs = machine.event_inputs();
        let mut regions = Self { machine, property, inputs, moments, initial_count: 0, visited, entered, fired };
        for reaction in machine.start()? {
            let clocks = reaction.next.clocks.clone();
            regions.reach(reaction, &clocks, 0);
        }
        regions.initial_count = regions.moments.count();
        Ok(regions)
    }

    fn explore(&mut self, state: usize) -> Result<(u64, Vec<Step>), ModelError> {
        let Moment { snapshot, phase } = self.moments[state].clone();
        let (machine, property) = (self.machine, self.property);
        let events = self.inputs.iter().map(|event| (event.clone(), 0));
        // A wait ends before any clock reaches a tick, or as the first does.
        let moves: Vec<_> = events.chain([GAP / 2, GAP].map(|delay| (Input::Wait(1), delay))).collect();
        let mut steps = Vec::new();
        for (input, delay) in moves {
            let clocks: Vec<u64> = snapshot.clocks.iter().map(|clock| clock + delay).collect();
            // The machine gets a reading of each clock that lies in the same tick, less the one unit that it waits.
            let reading = |&clock: &u64| {
                clock / TICK * machine.tick + u64::from(!clock.is_multiple_of(TICK)) - u64::from(delay > 0)
            };
            let from = Snapshot { clocks: clocks.iter().map(reading).collect(), ..snapshot.clone() };
            let phase = (phase + delay) % TICK;
            for reaction in machine.step(&from, &input)? {
                let is_refusal = reaction.fired.is_empty() && delay == 0;
                let letter = property.map_or(0, |own| own.step_letter(&input, is_refusal, &reaction.emitted));
                let target = self.reach(reaction, &clocks, phase);
                steps.push(Step { target, letter, delay, is_progress: delay > 0 && phase == 0 });
            }
        }
        Ok((property.map_or(Ok(0), |own| own.state_letter(&snapshot))?, steps))
    }

    /// The moment after a step. `clocks` are what the clocks show unless the step has reset them.
    fn reach(&mut self, reaction: Reaction, clocks: &[u64], phase: u64) -> usize {
        self.entered.extend(reaction.entered);
        self.fired.extend(reaction.fired);
        let mut snapshot = reaction.next;
        for ((reading, state), &clock) in snapshot.clocks.iter_mut().zip(&snapshot.active).zip(clocks) {
            *reading = match state.and_then(|state| self.machine.last_bound(state)) {
                Some(last) if *reading > last => (last / self.machine.tick + 1) * TICK,
                Some(_) if *reading > 0 => clock,
                _ => 0,
            };
        }
        self.moments.number(Moment { snapshot, phase })
    }
}

impl Behaviour for &mut Regions<'_> {
    fn initial_count(&self) -> usize {
        self.initial_count
    }

    fn state_atoms(&self) -> u64 {
        self.property.map_or(0, Property::state_atoms)
    }

    fn visit(&mut self, state: usize) -> Result<(u64, &[Step]), TooLarge> {
        if !self.visited.contains_key(&state) {
            // An error may lie on a run that whole delays cannot make, so it only ends the proof.
            let found = self.explore(state).ok().filter(|_| self.visited.len() < limits::REGIONS).ok_or(TooLarge)?;
            self.visited.insert(state, found);
        }
        let (letter, steps) = &self.visited[&state];
        Ok((*letter, steps))
    }

    /// Spaces the clocks `GAP` apart, in the order in which they will reach a tick.
    fn representative(
        &mut self,
        state: usize,
        obligations: Obligations,
        tableau: &mut Tableau,
    ) -> (usize, Obligations) {
        let (mut obligations, timed) = split_timed(obligations, tableau);
        let mut moment = self.moments[state].clone();
        // A machine's clock counts up, and an interval counts down.
        let clocks =
            moment.snapshot.clocks.iter().chain([&moment.phase]).map(|clock| clock.next_multiple_of(TICK) - clock);
        let bounds = timed.iter().flat_map(|(_, interval)| interval.bounds()).map(|bound| bound % TICK);
        let distances: BTreeSet<u64> = clocks.chain(bounds).filter(|&distance| distance > 0).collect();
        let spaced = |distance: u64| GAP * distances.iter().take_while(|&&other| other <= distance).count() as u64;

        for clock in moment.snapshot.clocks.iter_mut().chain([&mut moment.phase]) {
            let tick = clock.next_multiple_of(TICK);
            *clock = tick - spaced(tick - *clock);
        }
        let bound = |bound: u64| bound / TICK * TICK + spaced(bound % TICK);
        for (term, interval) in timed {
            let interval = Interval { low: bound(interval.low), high: interval.high.map(bound) };
            obligations.insert(tableau.with_interval(term, interval));
        }
        (self.moments.number(moment), obligations)
    }
}

/// The obligations that do not depend on time, and those that do, each as an operator and its interval.
///
/// An operator can start anew at every position, which would give clocks without end. Only its first and its last
/// interval are kept. That loses nothing if an interval starts at 0 or has no end, and else only allows more runs.
fn split_timed(all: Obligations, tableau: &mut Tableau) -> (Obligations, Vec<(usize, Interval)>) {
    let (mut untimed, mut operators) = (Obligations::new(), BTreeMap::<usize, Vec<Interval>>::new());
    for term in all {
        match tableau.interval_of(term) {
            Some(interval) => operators.entry(tableau.with_interval(term, Interval::ANY)).or_default().push(interval),
            None => untimed.extend([term]),
        }
    }
    let ends = operators.into_iter().flat_map(|(operator, mut intervals)| {
        intervals.sort_by_key(|interval| (interval.high, interval.low));
        [(operator, intervals[0]), (operator, intervals[intervals.len() - 1])]
    });
    (untimed, ends.collect())
}
