//! For each edge of a function and of its callees, the shortest path from the function's entry to its exit through it.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::goals::proof::{body_of, included_callee};
use dtl_ir::{Block, BlockId, Exit, FunctionId, GoalId, Operation, Program};

/// The most goals on one path. Calls that each make several calls could make one exponentially long.
const LENGTH_LIMIT: usize = 2000;

/// The goals that a path takes, in order: entries of functions, and outcomes of branches.
pub type Path = Vec<GoalId>;

/// By edge. The one for a function's entry is its shortest path of all.
type Paths = BTreeMap<GoalId, Path>;

pub struct Planner<'a> {
    program: &'a Program,
    /// A function that is being planned has no paths, so that a recursive call is a dead end.
    known: BTreeMap<FunctionId, Rc<Paths>>,
}

impl<'a> Planner<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { program, known: BTreeMap::new() }
    }

    /// An edge from which no path returns has none.
    pub fn paths(&mut self, function: FunctionId) -> Rc<Paths> {
        if let Some(paths) = self.known.get(&function) {
            return paths.clone();
        }
        self.known.insert(function, Rc::default());
        let paths = Rc::new(self.plan(function));
        self.known.insert(function, paths.clone());
        paths
    }

    fn plan(&mut self, function: FunctionId) -> Paths {
        let (program, body) = (self.program, body_of(self.program, function));
        let calls: Vec<Vec<(GoalId, Rc<Paths>)>> = (body.blocks.iter())
            .map(|block| callees(program, block).map(|id| (body_of(program, id).entry_goal, self.paths(id))).collect())
            .collect();
        // By block: the shortest path of each of its calls.
        let inside: Vec<Option<Vec<&Path>>> =
            calls.iter().map(|calls| calls.iter().map(|(entry, paths)| paths.get(entry)).collect()).collect();
        let through = |block: usize| inside[block].iter().flatten().flat_map(|path| path.iter().copied());

        // By block: the way to its start, and the way on from its exit.
        let mut to: Vec<Option<Path>> = vec![None; body.blocks.len()];
        to[0] = Some(vec![body.entry_goal]);
        let ends = body.blocks.iter().map(|block| matches!(block.exit, Exit::Return(_)).then(Vec::new));
        let mut from: Vec<Option<Path>> = ends.collect();
        let edges: Vec<(usize, Option<GoalId>, usize)> = (body.blocks.iter().enumerate())
            .flat_map(|(start, block)| {
                ways(program, block).into_iter().map(move |(goal, end)| (start, goal, end.index()))
            })
            .filter(|&(start, _, end)| inside[start].is_some() && inside[end].is_some())
            .collect();
        let mut is_changing = true;
        while std::mem::take(&mut is_changing) {
            for &(start, goal, end) in &edges {
                let way = to[start].as_ref().map(|way| way.iter().copied().chain(through(start)).chain(goal).collect());
                is_changing |= improve(&mut to[end], way);
            }
            for &(start, goal, end) in edges.iter().rev() {
                let rest = from[end].as_ref().map(|rest| rest.iter().copied());
                let way = rest.map(|rest| goal.into_iter().chain(through(end)).chain(rest).collect());
                is_changing |= improve(&mut from[start], way);
            }
        }

        let mut paths: BTreeMap<GoalId, Option<Path>> = BTreeMap::new();
        let mut offer = |edge: GoalId, path: Path| improve(paths.entry(edge).or_default(), Some(path));
        for &(start, goal, end) in &edges {
            if let (Some(way), Some(edge), Some(rest)) = (&to[start], goal, &from[end]) {
                let middle = through(start).chain([edge]).chain(through(end));
                offer(edge, way.iter().copied().chain(middle).chain(rest.iter().copied()).collect());
            }
        }
        for block in 0..body.blocks.len() {
            let (Some(way), Some(shortest), Some(rest)) = (&to[block], &inside[block], &from[block]) else { continue };
            offer(body.entry_goal, way.iter().copied().chain(through(block)).chain(rest.iter().copied()).collect());
            for (position, (_, own)) in calls[block].iter().enumerate() {
                for (edge, path) in own.iter() {
                    let parts =
                        shortest.iter().enumerate().map(|(at, other)| if at == position { path } else { other });
                    offer(*edge, way.iter().chain(parts.flatten()).chain(rest).copied().collect());
                }
            }
        }
        paths.into_iter().filter_map(|(edge, path)| Some((edge, path?))).collect()
    }
}

fn improve(best: &mut Option<Path>, other: Option<Path>) -> bool {
    let is_shorter = |other: &Path| other.len() < best.as_ref().map_or(LENGTH_LIMIT, Vec::len);
    other.filter(is_shorter).map(|other| *best = Some(other)).is_some()
}

fn callees<'a>(program: &'a Program, block: &'a Block) -> impl Iterator<Item = FunctionId> {
    block.instructions.iter().filter_map(|instruction| match &instruction.operation {
        Operation::Call(call) => included_callee(program, call),
        _ => None,
    })
}

/// The ways out of a block, each with the goal that taking it reaches.
pub fn ways(program: &Program, block: &Block) -> Vec<(Option<GoalId>, BlockId)> {
    match &block.exit {
        Exit::Branch { condition, if_true, if_false, .. } => {
            let condition = program.condition(*condition);
            vec![(Some(condition.goal(false)), *if_false), (Some(condition.goal(true)), *if_true)]
        }
        Exit::Switch(switch) => {
            let edges = switch.cases.iter().map(|case| case.edge).chain([switch.default]);
            edges.map(|edge| (Some(edge.goal), edge.target)).collect()
        }
        exit => exit.successors().into_iter().map(|target| (None, target)).collect(),
    }
}
