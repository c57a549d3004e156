//! Chains of data and control dependences, which tell redundant scenarios from distinct ones.
//!
//! A step depends for its data on the steps that last assigned the variables it reads, and for
//! its control on those that last moved the regions it looks at. Its chain is what it did together
//! with the chains of those steps. Steps that have no bearing on it are not part of the chain.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::expression::Expression;
use super::machine::{Input, Machine, RegionId, TransitionId, VariableId};
use super::numbering::Numbering;
use super::step::Boundary;
use super::tracker::Move;

/// Equal numbers from one [`Chains`] mean equal chains.
pub type Chain = usize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Resource {
    Region(RegionId),
    Variable(VariableId),
}

/// What a step reads and what it changes.
#[derive(Debug, Default)]
pub struct Footprint {
    pub reads: BTreeSet<Resource>,
    pub writes: BTreeSet<Resource>,
}

impl Footprint {
    pub fn of(machine: &Machine, step: &Move) -> Self {
        let mut footprint = Self::default();
        for outcome in step.branches.iter().map(|branch| &branch.outcome) {
            for transition in outcome.considered.iter().map(|&id| &machine.transitions[id]) {
                // A timer that merely runs on has no bearing on what another region does.
                if !step.input.is_wait() || step.is_quiet() {
                    footprint.reads.insert(Resource::Region(machine.states[transition.source].region));
                }
                transition.guard.iter().for_each(|guard| footprint.read(guard));
            }
            for transition in outcome.fired.iter().map(|&id| &machine.transitions[id]) {
                let own = machine.states[transition.source].region;
                footprint.reads.insert(Resource::Region(own));
                let inner = machine.states[transition.source].regions.iter();
                let below = inner.flat_map(|&region| machine.regions_within(region));
                footprint.reads.extend(below.map(Resource::Region));
                for region in transition.target.iter().flat_map(|t| machine.regions_within(t.scope)) {
                    footprint.reads.insert(Resource::Region(region));
                    footprint.writes.insert(Resource::Region(region));
                }
            }
            for action in outcome.performed.iter().map(|performed| &machine.actions[performed.action]) {
                footprint.reads.extend(action.mentions.iter().copied().map(Resource::Variable));
                for (variable, expression) in &action.assignments {
                    footprint.read(expression);
                    footprint.writes.insert(Resource::Variable(*variable));
                }
            }
        }
        if step.branches.len() > 1 {
            // What only some branches overwrite may keep its old value.
            footprint.reads.extend(&footprint.writes);
        }
        if step.is_quiet() && !step.input.is_wait() {
            // A refusal depends on the active state of every region that has a transition for the event.
            let takers = machine.transitions.iter().filter(|t| t.takes(&step.input));
            let regions = takers.map(|transition| machine.states[transition.source].region);
            footprint.reads.extend(regions.map(Resource::Region));
        }
        footprint
    }

    pub fn read(&mut self, expression: &Expression) {
        expression.for_each_leaf(&mut |leaf| match leaf {
            Expression::Variable(variable) => {
                self.reads.insert(Resource::Variable(*variable));
            }
            Expression::In(region, _) => {
                self.reads.insert(Resource::Region(*region));
            }
            _ => {}
        });
    }
}

/// The chain of the step that last wrote each resource, at some point of a scenario.
pub type Writers = std::collections::BTreeMap<Resource, Chain>;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Link {
    /// `None` for a wait: its length matters only through what it fires and the bounds it meets.
    event: Option<Input>,
    fired: BTreeSet<TransitionId>,
    boundaries: BTreeSet<Boundary>,
    depends_on: BTreeSet<Chain>,
}

#[derive(Debug, Default)]
pub struct Chains {
    links: Numbering<Link>,
}

impl Chains {
    /// The chain of `step`, which is also noted as the writer of what it changes.
    pub fn extend(&mut self, writers: &mut Writers, step: &Move) -> Chain {
        let footprint = &step.footprint;
        let boundaries = step.branches.iter().flat_map(|branch| &branch.outcome.boundaries);
        let chain = self.links.number(Link {
            event: Some(step.input.clone()).filter(|input| !input.is_wait()),
            fired: step.may_fire(),
            boundaries: boundaries.copied().collect(),
            depends_on: footprint.reads.iter().filter_map(|read| writers.get(read)).copied().collect(),
        });
        writers.extend(footprint.writes.iter().map(|&written| (written, chain)));
        chain
    }

    /// The chain of each step of a scenario.
    pub fn along(&mut self, moves: &[Rc<Move>]) -> Vec<Chain> {
        let mut writers = Writers::new();
        moves.iter().map(|step| self.extend(&mut writers, step)).collect()
    }
}

/// A scenario, what it is there to exercise, and all that it does exercise.
#[derive(Debug)]
pub struct Candidate<T> {
    pub scenario: T,
    pub length: usize,
    pub purpose: Vec<usize>,
    pub exercised: Vec<usize>,
}

/// Keeps the shortest scenario for each purpose, and then drops those whose purpose a longer one exercises in passing.
pub fn without_redundant<T>(candidates: Vec<Candidate<T>>) -> Vec<T> {
    let mut kept: Vec<_> = candidates.into_iter().enumerate().collect();
    kept.sort_by_key(|(_, candidate)| candidate.length);
    keep_needed(&mut kept, |candidate| &candidate.purpose);
    kept.sort_by_key(|(_, candidate)| std::cmp::Reverse(candidate.length));
    keep_needed(&mut kept, |candidate| &candidate.exercised);
    kept.sort_by_key(|(position, _)| *position);
    kept.into_iter().map(|(_, candidate)| candidate.scenario).collect()
}

/// Drops each candidate whose purpose the earlier ones already cover. `serves` gives what a candidate covers.
fn keep_needed<T>(candidates: &mut Vec<(usize, Candidate<T>)>, serves: fn(&Candidate<T>) -> &[usize]) {
    let mut served = FxHashSet::default();
    candidates.retain(|(_, candidate)| {
        let is_needed = candidate.purpose.iter().any(|chain| !served.contains(chain));
        if is_needed {
            served.extend(serves(candidate).iter().copied());
        }
        is_needed
    });
}
