//! Proves that no sequence of handlers takes a path, or carries a value from one path to another.
//!
//! The proofs lean on invariants of the shared state. These are guessed from runs, and a guess is kept only if the
//! set-up establishes it and every path of every handler preserves it.

use std::collections::BTreeSet;

use super::guess::{Clause, guesses};
use super::routes::{Flow, RouteId, Routes};
use crate::goals::proof::{Ground, Walk, conjunction, transitions};
use crate::table::HandlerGraph;
use dtl_smt::{Answer, Path, Reach, Solver, Term};

const SOLVER_EFFORT: u32 = 20;

pub struct Prover<'g> {
    graph: &'g HandlerGraph,
    pub solver: Solver,
    /// The solver's count of work at which it is no longer asked.
    work_limit: u64,
    invariants: Vec<Clause>,
    /// What each path of each handler does, from any state. `None` where that is not known.
    transitions: Option<Vec<Walk>>,
}

impl<'g> Prover<'g> {
    pub fn new(graph: &'g HandlerGraph, solver: Solver, work_limit: u64) -> Self {
        Self { graph, solver, work_limit, invariants: Vec::new(), transitions: None }
    }

    /// `states` are values of the cells that runs have had after the set-up.
    pub fn learn_invariants(&mut self, ground: &mut Ground, states: &BTreeSet<Vec<u64>>) -> Option<()> {
        let anywhere = Walk::anywhere(ground);
        let all = self.graph.handlers.iter().map(|&handler| transitions(ground, &anywhere, handler));
        let mut all: Vec<Walk> = all.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect();
        all.retain(|walk| !walk.changes.is_empty());
        self.invariants = guesses(&ground.shared, states);
        let starts = self.starts(ground).unwrap_or_else(|| vec![anywhere.clone()]);
        for start in starts {
            let start = Walk::changing_everything(start);
            while self.drop_broken(ground, &start, None) {}
        }
        let mut is_changing = true;
        while std::mem::take(&mut is_changing) {
            for walk in &all {
                while self.drop_broken(ground, walk, Some(&anywhere)) {
                    is_changing = true;
                }
            }
        }
        let before = self.invariant(ground, &anywhere);
        all.retain(|walk| !self.is_impossible(ground, walk, &[before]));
        self.transitions = Some(all);
        Some(())
    }

    /// The states in which the set-up can leave the module.
    fn starts(&self, ground: &mut Ground) -> Option<Vec<Walk>> {
        let mut walks = vec![initial(ground)];
        for &function in &self.graph.setup {
            let next = walks.iter().map(|walk| transitions(ground, walk, function)).collect::<Option<Vec<_>>>()?;
            walks = next.into_iter().flatten().collect();
        }
        Some(walks)
    }

    /// Drops some of the guesses that a walk may break, if there are any.
    fn drop_broken(&mut self, ground: &mut Ground, walk: &Walk, start: Option<&Walk>) -> bool {
        let before = start.map(|start| self.invariant(ground, start));
        let at_stake = |clause: &Clause| clause.cells().any(|cell| walk.changes.contains(&cell));
        let after: Vec<Option<Term>> = (self.invariants.iter())
            .map(|clause| at_stake(clause).then(|| clause.term(&mut ground.terms, &walk.values)))
            .collect();
        let all_hold = conjunction(ground, after.iter().flatten().copied());
        let some_fail = ground.terms.not(all_hold);
        let mut values = vec![0; walk.unknown_count as usize];
        let is_kept: Vec<bool> = match self.ask(ground, walk, &Vec::from_iter(before.into_iter().chain([some_fail]))) {
            Answer::Impossible => return false,
            Answer::Found(changes) => {
                changes.into_iter().for_each(|(variable, bits)| values[variable.0 as usize] = bits);
                after.iter().map(|term| term.is_none_or(|term| ground.terms.evaluate(term, &values) == 1)).collect()
            }
            // One at a time they are easier, and the one that is too hard costs only itself.
            Answer::Unknown => {
                let mut is_preserved = |term: Term| {
                    let fails = ground.terms.not(term);
                    self.is_impossible(ground, walk, &Vec::from_iter(before.into_iter().chain([fails])))
                };
                after.iter().map(|term| term.is_none_or(&mut is_preserved)).collect()
            }
        };
        let mut kept = is_kept.iter();
        self.invariants.retain(|_| kept.next() == Some(&true));
        is_kept.contains(&false)
    }

    pub fn refutes_path(&mut self, routes: &mut Routes, route: RouteId) -> bool {
        let (walk, invariant) = self.walk_along(routes, route);
        self.is_impossible(&mut routes.ground, &walk, &[]) || self.is_impossible(&mut routes.ground, &walk, &invariant)
    }

    /// With `is_thorough` the invariants and the solver's process are used, which takes milliseconds.
    pub fn refutes_flow(&mut self, routes: &mut Routes, flow: Flow, is_thorough: bool) -> bool {
        let (mut walk, mut invariants) = self.walk_along(routes, flow.writer);
        let reader = routes.get(flow.reader).clone();
        let ground = &mut routes.ground;
        // Between the two, any calls may come that do not write the cell.
        let changes_in_between = |cell: &usize| match &self.transitions {
            Some(all) => all.iter().any(|walk| walk.changes.contains(cell) && !walk.writes.contains(&flow.cell)),
            None => true,
        };
        let is_in_setup = self.graph.setup.len() > 1 && invariants.is_empty();
        let is_loose = |cell: &usize| (is_in_setup && *cell != flow.cell) || changes_in_between(cell);
        let is_known = self.transitions.is_some();
        for cell in (0..walk.values.len()).filter(is_loose) {
            if is_known || cell != flow.cell || ground.shared.cells[cell].is_exposed {
                walk.forget(ground, cell);
            }
        }
        if !self.graph.setup.contains(&reader.handler) {
            invariants.push(self.invariant(ground, &walk));
        }
        walk.follow(ground, reader.handler, &reader.goals);
        match is_thorough {
            true => self.is_impossible(ground, &walk, &invariants),
            false => matches!(self.ask_within(ground, &walk, &[], Reach::InProcess), Answer::Impossible),
        }
    }

    /// A walk along a route, and what is known of the state in which it starts.
    fn walk_along(&self, routes: &mut Routes, route: RouteId) -> (Walk, Vec<Term>) {
        let route = routes.get(route).clone();
        let ground = &mut routes.ground;
        let is_first = self.graph.setup == [route.handler] && !self.graph.handlers.contains(&route.handler);
        let mut walk = if is_first { initial(ground) } else { Walk::anywhere(ground) };
        let invariant = (!self.graph.setup.contains(&route.handler)).then(|| self.invariant(ground, &walk));
        walk.follow(ground, route.handler, &route.goals);
        (walk, Vec::from_iter(invariant))
    }

    fn invariant(&self, ground: &mut Ground, walk: &Walk) -> Term {
        let clauses = self.invariants.iter().map(|clause| clause.term(&mut ground.terms, &walk.values));
        let clauses: Vec<_> = clauses.collect();
        conjunction(ground, clauses)
    }

    fn is_impossible(&mut self, ground: &mut Ground, walk: &Walk, also: &[Term]) -> bool {
        matches!(self.ask(ground, walk, also), Answer::Impossible)
    }

    fn ask(&mut self, ground: &mut Ground, walk: &Walk, also: &[Term]) -> Answer {
        let has_budget = self.solver.work() < self.work_limit;
        self.ask_within(
            ground,
            walk,
            also,
            if has_budget { Reach::Solver { effort: SOLVER_EFFORT } } else { Reach::InProcess },
        )
    }

    fn ask_within(&mut self, ground: &mut Ground, walk: &Walk, also: &[Term], reach: Reach) -> Answer {
        let target = conjunction(ground, walk.constraints.iter().chain(also).copied());
        let values = vec![0; walk.unknown_count as usize];
        self.solver.solve(&mut ground.terms, &mut Path::default(), 0, target, &values, reach)
    }
}

impl Walk {
    fn changing_everything(mut self) -> Self {
        self.changes.extend(0..self.values.len());
        self
    }
}

/// The state in which the program starts.
fn initial(ground: &mut Ground) -> Walk {
    let (mut walk, program) = (Walk::anywhere(ground), ground.program);
    let values = ground.shared.values(&program.types.layout, |variable| &program.variable(variable).initial);
    for ((value, bits), cell) in walk.values.iter_mut().zip(values).zip(&ground.shared.cells) {
        *value = cell.scalar.map(|scalar| ground.terms.constant(scalar.width, bits));
    }
    walk
}
