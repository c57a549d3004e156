//! Gives a number to each path through a handler, and reads off a run's trail which of them its steps took.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::shortest::{Path, ways};
use crate::goals::proof::{Callbacks, Ground, Shared, Walk, is_included};
use dtl_ir::{FunctionId, GoalId, Program, typed_index};

typed_index!(RouteId);

/// One path from a handler's entry to its end.
#[derive(Clone, Debug)]
pub struct Route {
    pub handler: FunctionId,
    pub goals: Path,
    /// The cells that it reads before it writes them.
    pub reads: Vec<usize>,
    pub writes: Vec<usize>,
}

/// A value's way from the path that writes a cell to a path that reads it, with no write in between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Flow {
    pub reader: RouteId,
    pub cell: usize,
    pub writer: RouteId,
}

pub struct Routes<'a> {
    pub ground: Ground<'a>,
    all: Vec<Route>,
    numbers: FxHashMap<Path, RouteId>,
    /// By goal: whether it is part of a path, as a probe or a branch of the C library is not.
    is_on_paths: Arc<[bool]>,
    scratch: Path,
}

impl<'a> Routes<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut is_on_paths = vec![false; program.goals.len()];
        let included = (0..program.functions.len()).map(FunctionId::new).filter(|&id| is_included(program, id));
        for body in included.flat_map(|id| &program.function(id).body) {
            let edges = body.blocks.iter().flat_map(|block| ways(program, block)).filter_map(|(goal, _)| goal);
            edges.chain([body.entry_goal]).for_each(|goal| is_on_paths[goal.index()] = true);
        }
        let ground = Ground::new(program, Arc::new(Shared::new(program)), Callbacks::ByAddress);
        Self {
            ground,
            all: Vec::new(),
            numbers: FxHashMap::default(),
            is_on_paths: is_on_paths.into(),
            scratch: Vec::new(),
        }
    }

    pub fn get(&self, route: RouteId) -> &Route {
        &self.all[route.index()]
    }

    pub fn is_on_paths(&self) -> Arc<[bool]> {
        self.is_on_paths.clone()
    }

    /// The route of one call, from the goals that it took. `None` for a call of a function that is not the unit's.
    pub fn number(&mut self, trail: &[GoalId]) -> Option<RouteId> {
        self.scratch.clear();
        self.scratch.extend(trail.iter().filter(|goal| self.is_on_paths.get(goal.index()) == Some(&true)));
        if let Some(&route) = self.numbers.get(&self.scratch) {
            return Some(route);
        }
        let (goals, route) = (self.scratch.clone(), RouteId::new(self.all.len()));
        let handler = self.ground.program.goal(*goals.first()?).function;
        let mut walk = Walk::anywhere(&mut self.ground);
        walk.follow(&mut self.ground, handler, &goals);
        self.numbers.insert(goals.clone(), route);
        self.all.push(Route { handler, goals, reads: Vec::from_iter(walk.reads), writes: Vec::from_iter(walk.writes) });
        Some(route)
    }

    /// The route of each step of a test.
    pub fn of_steps(&mut self, trail: &[GoalId], starts: &[usize]) -> Vec<RouteId> {
        let ends = starts.iter().copied().skip(1).chain([trail.len()]);
        starts.iter().zip(ends).filter_map(|(&start, end)| self.number(&trail[start..end])).collect()
    }

    /// Shows each flow among these steps with the position of its reader. Gives each cell's last writer.
    pub fn visit_flows(&self, steps: &[RouteId], mut visit: impl FnMut(usize, Flow)) -> Vec<Option<RouteId>> {
        let mut writers = vec![None; self.ground.shared.cells.len()];
        for (position, &reader) in steps.iter().enumerate() {
            for &cell in &self.get(reader).reads {
                writers[cell].into_iter().for_each(|writer| visit(position, Flow { reader, cell, writer }));
            }
            self.get(reader).writes.iter().for_each(|&cell| writers[cell] = Some(reader));
        }
        writers
    }

    pub fn handler_name(&self, route: RouteId) -> &'a str {
        &self.ground.program.function(self.get(route).handler).name
    }

    pub fn cell_name(&self, cell: usize) -> &str {
        &self.ground.shared.cells[cell].name
    }

    /// The outcomes along a route, in the source's words.
    pub fn outcomes(&self, route: RouteId) -> Vec<String> {
        use dtl_ir::GoalKind::{Entry, Hidden};
        let goals = self.get(route).goals.iter().map(|&goal| self.ground.program.goal(goal));
        goals.filter(|goal| !matches!(goal.kind, Entry | Hidden)).map(|goal| goal.text.clone()).collect()
    }
}
