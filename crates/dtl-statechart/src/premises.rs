//! Finds the sequences that make a property's premise true, and extends each until the conclusion is settled.
//!
//! An activation is a point of a path from which the premise may come true. The depth bounds the paths that are walked.
//! Two things may go beyond it: a step that the property names, and the shortest continuation that settles the
//! conclusion.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dependence::{Candidate, Chain, Chains, Resource, without_redundant};
use super::error::ModelError;
use super::monitor::{Monitor, Progress, Watch};
use super::numbering::Numbering;
use super::paths::{Bound, Extension, Trail};
use super::property::Property;
use super::tracker::{Move, Position, Tracker};

/// How many positions the search for such a continuation visits. It needs a limit, since an `always` is never settled.
const COMPLETION_EFFORT: usize = 2_000;

type Moves = Vec<Rc<Move>>;

/// A position of a path at which the premise may be true.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Activation {
    watch: Watch,
    /// The chains of dependences that led to it, and those of later steps that matter to the property. Activations with
    /// equal evidence test the same thing.
    evidence: Vec<Chain>,
}

#[derive(Debug, Clone)]
struct Visit {
    trail: Trail,
    open: Vec<Activation>,
    /// For each activation that the path has settled, the number of its evidence.
    settled: Vec<usize>,
}

struct Search<'s, 'a> {
    property: &'s Property,
    resources: BTreeSet<Resource>,
    tracker: &'s mut Tracker<'a>,
    monitor: Monitor<'s>,
    chains: Chains,
    evidence: Numbering<Vec<Chain>>,
    completions: FxHashMap<(Position, Watch), Option<Moves>>,
    /// For each piece of evidence, by its number, the shortest sequence that gives it.
    found: Vec<Candidate<Moves>>,
}

pub fn sequences<'s>(
    property: &'s Property,
    tracker: &'s mut Tracker,
    monitor: Monitor<'s>,
    bound: &Bound,
) -> Result<Vec<Moves>, ModelError> {
    let mut pending = vec![Visit { trail: Trail::start(tracker), open: vec![], settled: vec![] }];
    let mut search = Search {
        property,
        resources: property.resources(),
        tracker,
        monitor,
        chains: Chains::default(),
        evidence: Numbering::default(),
        completions: FxHashMap::default(),
        found: Vec::new(),
    };
    let mut seen = FxHashSet::default();
    while let Some(visit) = pending.pop() {
        if seen.insert((visit.trail.outlook.clone(), visit.open.clone())) {
            bound.admit(seen.len(), &visit.trail)?;
            pending.extend(search.visit(visit, bound)?.into_iter().rev());
        }
    }
    Ok(without_redundant(search.found))
}

impl Search<'_, '_> {
    /// Notes what is settled at the end of a path, and gives the longer paths.
    fn visit(&mut self, mut visit: Visit, bound: &Bound) -> Result<Vec<Visit>, ModelError> {
        let position = visit.trail.outlook.position;
        if self.monitor.is_recurring || visit.trail.moves.is_empty() {
            let evidence = self
                .resources
                .iter()
                .filter_map(|resource| visit.trail.outlook.writers.get(resource))
                .copied()
                .collect();
            visit.open.push(Activation { watch: self.monitor.begin(self.tracker.members(position)), evidence });
        }
        for activation in std::mem::take(&mut visit.open).into_iter().unique_by(|activation| activation.watch) {
            match self.monitor.progress(activation.watch) {
                Progress::Void => {}
                Progress::Settled => {
                    visit.settled.push(self.note(&visit.trail.moves, activation.evidence, &visit.settled))
                }
                Progress::Pending | Progress::Triggered => visit.open.push(activation),
            }
        }

        // Only the oldest activation chooses the delay. If all did, each new one would add instants to stop at.
        let own_delay = visit.open.first().and_then(|oldest| self.monitor.next_delay(oldest.watch));
        let delay = self.tracker.next_delay(position).map(|delay| own_delay.map_or(delay, |own| own.min(delay)));
        let rest = self.tracker.machine.clock.as_ref().map(|_| own_delay.unwrap_or(self.tracker.machine.tick));
        let mut longer = Vec::new();
        for step in self.tracker.moves(position, delay.or(rest))? {
            match visit.trail.extended(&step, self.tracker, bound, &mut self.chains) {
                Extension::Within(trail, chain) => {
                    let open = visit.open.iter().map(|activation| self.advance(activation, &step, chain)).collect();
                    longer.push(Visit { trail, open, settled: visit.settled.clone() });
                }
                Extension::Beyond => self.try_beyond_depth(&visit, &step)?,
                Extension::Unwanted => {}
            }
        }
        if longer.is_empty() {
            visit.open.retain(|activation| self.monitor.progress(activation.watch) == Progress::Triggered);
            for activation in &visit.open {
                let rest = self.completion(position, activation.watch)?;
                self.finish(&visit, activation, &rest.unwrap_or_default());
            }
        }
        Ok(longer)
    }

    /// Takes a step that the depth forbids if the property names it, makes its premise true or settles its conclusion.
    fn try_beyond_depth(&mut self, visit: &Visit, step: &Rc<Move>) -> Result<(), ModelError> {
        for activation in &visit.open {
            let watch = self.monitor.advance(activation.watch, &step.input);
            let (before, after) = (self.monitor.progress(activation.watch), self.monitor.progress(watch));
            let is_timely = step.input.is_wait() && self.monitor.next_delay(activation.watch).is_some();
            // Any refused event settles a `next` without testing much, so it counts only if it advances the premise.
            let decides = after > before && (before == Progress::Pending || !step.is_quiet());
            if after == Progress::Void || !(decides || is_timely || self.is_named(step, before)) {
                continue;
            }
            let rest = self.completion(step.target, watch)?;
            if rest.is_some() || after >= Progress::Triggered {
                self.finish(visit, activation, &[vec![Rc::clone(step)], rest.unwrap_or_default()].concat());
            }
        }
        Ok(())
    }

    /// Whether the part of the property that is still open speaks of the step's event.
    fn is_named(&self, step: &Move, progress: Progress) -> bool {
        let open = if progress == Progress::Pending { u64::MAX } else { self.property.formula.concluded_atoms() };
        self.property.atoms.iter().enumerate().any(|(bit, atom)| open >> bit & 1 == 1 && atom.names(&step.input))
    }

    fn advance(&mut self, activation: &Activation, step: &Move, chain: Chain) -> Activation {
        let watch = self.monitor.advance(activation.watch, &step.input);
        let touched = || step.footprint.reads.iter().chain(&step.footprint.writes);
        let before = self.monitor.progress(activation.watch);
        let is_trigger = before == Progress::Pending && self.monitor.progress(watch) != Progress::Pending;
        let touches = !step.is_quiet() && touched().any(|resource| self.resources.contains(resource));
        let bears = is_trigger || touches || self.is_named(step, before);
        Activation { watch, evidence: activation.evidence.iter().copied().chain(bears.then_some(chain)).collect() }
    }

    /// Notes the path of `visit`, followed by `rest`, as a candidate scenario for one activation.
    fn finish(&mut self, visit: &Visit, activation: &Activation, rest: &[Rc<Move>]) {
        let mut writers = visit.trail.outlook.writers.clone();
        let mut activation = activation.clone();
        for step in rest {
            let chain = self.chains.extend(&mut writers, step);
            activation = self.advance(&activation, step, chain);
        }
        self.note(&[&visit.trail.moves, rest].concat(), activation.evidence, &visit.settled);
    }

    fn note(&mut self, moves: &[Rc<Move>], evidence: Vec<Chain>, settled: &[usize]) -> usize {
        let number = self.evidence.number(evidence);
        let candidate = || {
            let exercised = [settled, &[number]].concat();
            Candidate { scenario: moves.to_vec(), length: moves.len(), purpose: vec![number], exercised }
        };
        match self.found.get_mut(number) {
            Some(known) if known.length > moves.len() => *known = candidate(),
            Some(_) => {}
            None => self.found.push(candidate()),
        }
        number
    }

    /// The fewest moves after which `watch` is settled.
    fn completion(&mut self, position: Position, watch: Watch) -> Result<Option<Moves>, ModelError> {
        let key = (position, watch);
        if let Some(known) = self.completions.get(&key) {
            return Ok(known.clone());
        }
        let mut seen = FxHashSet::from_iter([key]);
        let mut queue = VecDeque::from([(key, Moves::new())]);
        let mut found = None;
        while let Some(((position, watch), moves)) = queue.pop_front().filter(|_| seen.len() < COMPLETION_EFFORT) {
            if self.monitor.progress(watch) == Progress::Settled {
                found = Some(moves);
                break;
            }
            let delay = [self.tracker.next_delay(position), self.monitor.next_delay(watch)].into_iter().flatten().min();
            for step in self.tracker.moves(position, delay)? {
                let next = (step.target, self.monitor.advance(watch, &step.input));
                if self.monitor.progress(next.1) != Progress::Void && seen.insert(next) {
                    queue.push_back((next, [&moves[..], &[step]].concat()));
                }
            }
        }
        self.completions.insert(key, found.clone());
        Ok(found)
    }
}
