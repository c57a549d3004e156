//! The model checker: finds a run of a system on which a formula has a given value.
//!
//! It explores pairs of a state and the obligations left there. A run is found either where
//! nothing is left, or in a strongly connected set of pairs that makes progress and that puts no
//! `until` off for ever.

use std::collections::{BTreeSet, VecDeque};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::formula::Formula;
use super::tableau::{Obligations, Tableau, Term};
use crate::limits;
use crate::numbering::Numbering;

/// What the checker explores. Its states may be made as they are asked for.
pub trait Behaviour {
    /// Runs begin in the first so many states.
    fn initial_count(&self) -> usize;

    /// The atoms that speak of a state; the others speak of a step.
    fn state_atoms(&self) -> u64;

    /// The atoms that hold in a state, and the steps from it.
    fn visit(&mut self, state: usize) -> Result<(u64, &[Step]), TooLarge>;

    /// The pair that stands for all those with the same future as this one.
    fn representative(&mut self, state: usize, obligations: Obligations, _: &mut Tableau) -> (usize, Obligations) {
        (state, obligations)
    }
}

impl Behaviour for &System {
    fn initial_count(&self) -> usize {
        self.initial_count
    }

    fn state_atoms(&self) -> u64 {
        self.state_atoms
    }

    fn visit(&mut self, state: usize) -> Result<(u64, &[Step]), TooLarge> {
        Ok((self.letters[state], &self.steps[state]))
    }
}

/// States and steps, labelled with the atoms that hold, one bit each.
#[derive(Debug, Clone)]
pub struct System {
    pub initial_count: usize,
    pub state_atoms: u64,
    pub letters: Vec<u64>,
    pub steps: Vec<Vec<Step>>,
}

#[derive(Debug, Clone, Copy)]
pub struct Step {
    pub target: usize,
    pub letter: u64,
    pub delay: u64,
    /// Only runs with endlessly many such steps count.
    pub is_progress: bool,
}

/// Each step is given as a state and a position among the steps from it.
#[derive(Debug)]
pub struct Run {
    pub start: usize,
    pub stem: Vec<(usize, usize)>,
    /// Repeats for ever. Empty if the stem settles the matter, however the run goes on.
    pub cycle: Vec<(usize, usize)>,
}

#[derive(Debug)]
pub struct TooLarge;

#[derive(Debug)]
struct Link {
    step: (usize, usize),
    is_progress: bool,
    postponed: BTreeSet<Term>,
}

#[derive(Debug, Default)]
struct Product {
    /// Each node holds its state. Nodes are numbered breadth first.
    graph: DiGraph<usize, Link>,
    arrivals: FxHashMap<NodeIndex, (NodeIndex, EdgeIndex)>,
}

pub fn find_run(mut system: impl Behaviour, formula: &Formula, truth: bool) -> Result<Option<Run>, TooLarge> {
    let mut tableau = Tableau::default();
    let whole = Obligations::from([tableau.term(formula, truth)]);
    let mut pairs = Numbering::default();
    let mut product = Product::default();
    for state in 0..system.initial_count() {
        pairs.number((state, whole.clone()));
        product.graph.add_node(state);
    }
    let mut visited = 0;
    while visited < pairs.count() {
        let (state, obligations) = pairs[visited].clone();
        let from = NodeIndex::new(visited);
        visited += 1;
        let (letter, steps) = system.visit(state).map(|(letter, steps)| (letter, steps.to_vec()))?;
        if tableau.verdict_of_all(&obligations, letter, system.state_atoms()) == Some(true) {
            return Ok(Some(product.run_to(from, Vec::new())));
        }
        for (position, step) in steps.iter().enumerate() {
            for way in tableau.unfold_all(&obligations, letter | step.letter, step.delay) {
                let (target, next) = system.representative(step.target, way.next, &mut tableau);
                let to = NodeIndex::new(pairs.number((target, next)));
                let is_progress = step.is_progress;
                let link = Link { step: (state, position), is_progress, postponed: way.postponed };
                product.connect(from, to, target, link);
            }
        }
        if pairs.count() > limits::PROPERTY_STATES {
            return Err(TooLarge);
        }
    }
    Ok(product.endless_run())
}

impl Product {
    fn connect(&mut self, from: NodeIndex, to: NodeIndex, state: usize, link: Link) {
        let is_new = to.index() == self.graph.node_count();
        if is_new {
            self.graph.add_node(state);
        }
        let edge = self.graph.add_edge(from, to, link);
        if is_new {
            self.arrivals.insert(to, (from, edge));
        }
    }

    fn run_to(&self, end: NodeIndex, cycle: Vec<EdgeIndex>) -> Run {
        let (start, stem) = trace_back(&self.arrivals, end);
        let steps = |edges: Vec<EdgeIndex>| edges.iter().map(|&edge| self.graph[edge].step).collect();
        Run { start: self.graph[start], stem: steps(stem), cycle: steps(cycle) }
    }

    fn endless_run(&self) -> Option<Run> {
        let mut components = kosaraju_scc(&self.graph);
        components.iter_mut().for_each(|component| component.sort());
        components.sort();
        components.iter().find_map(|component| {
            let cycle = self.fair_cycle(component)?;
            Some(self.run_to(component[0], cycle))
        })
    }

    /// A cycle from the component's first node that makes progress and fulfils every `until`.
    fn fair_cycle(&self, component: &[NodeIndex]) -> Option<Vec<EdgeIndex>> {
        let inside: FxHashSet<NodeIndex> = component.iter().copied().collect();
        let home = component[0];
        let end = |cycle: &[EdgeIndex]| Some(self.graph.edge_endpoints(*cycle.last()?)?.1);
        let mut cycle = self.path_within(&inside, home, |link, _| link.is_progress)?;
        loop {
            if end(&cycle)? != home {
                cycle.extend(self.path_within(&inside, end(&cycle)?, |_, to| to == home)?);
            }
            let is_never_met = |term: &&Term| cycle.iter().all(|&edge| self.graph[edge].postponed.contains(term));
            let Some(&term) = self.graph[cycle[0]].postponed.iter().find(is_never_met) else {
                return Some(cycle);
            };
            cycle.extend(self.path_within(&inside, home, |link, _| !link.postponed.contains(&term))?);
        }
    }

    /// A shortest path that stays `inside` and whose last edge is wanted.
    fn path_within(
        &self,
        inside: &FxHashSet<NodeIndex>,
        start: NodeIndex,
        is_wanted: impl Fn(&Link, NodeIndex) -> bool,
    ) -> Option<Vec<EdgeIndex>> {
        let mut arrivals = FxHashMap::default();
        let mut queue = VecDeque::from([start]);
        while let Some(from) = queue.pop_front() {
            for edge in self.graph.edges(from).filter(|edge| inside.contains(&edge.target())) {
                if is_wanted(edge.weight(), edge.target()) {
                    let (_, mut path) = trace_back(&arrivals, from);
                    path.push(edge.id());
                    return Some(path);
                }
                if edge.target() != start && !arrivals.contains_key(&edge.target()) {
                    arrivals.insert(edge.target(), (from, edge.id()));
                    queue.push_back(edge.target());
                }
            }
        }
        None
    }
}

/// The root of the search tree that holds `node`, and the edges from there.
fn trace_back(
    arrivals: &FxHashMap<NodeIndex, (NodeIndex, EdgeIndex)>,
    mut node: NodeIndex,
) -> (NodeIndex, Vec<EdgeIndex>) {
    let mut path = Vec::new();
    while let Some(&(from, edge)) = arrivals.get(&node) {
        path.push(edge);
        node = from;
    }
    path.reverse();
    (node, path)
}
