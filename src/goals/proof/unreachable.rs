//! Proves that no call of a function reaches a goal, whatever its arguments, the variables and the world outside.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashSet;

use super::shared::Shared;
use super::transitions::{Rounds, Visitor, leading_to, visit_all, visit_from};
use super::walk::{Callbacks, Ground, Walk, conjunction, is_included};
use dtl_ir::{Block, BlockId, Body, Exit, FunctionId, GoalId, Operation, Origin, Program};
use dtl_smt::{Answer, Path, Reach, Solver, Term};

/// Each attempt proves by itself. The coarse ones get through large functions, and the fine ones prove more.
const ATTEMPTS: [Attempt; 3] = [
    Attempt { enters_calls: false, rounds: Rounds { decided: 1, undecided: 1 } },
    Attempt { enters_calls: true, rounds: Rounds { decided: 40, undecided: 1 } },
    Attempt { enters_calls: true, rounds: Rounds { decided: 300, undecided: 20 } },
];
const ONE_BLOCK_ROUNDS: Rounds = Rounds { decided: 1, undecided: 1 };
/// The solver's work after which an attempt is given up.
const WORK_LIMIT: u64 = 16_000_000;
const SOLVER_EFFORT: u32 = 2;
/// The library models that compute what the standard defines. The others only follow one library in one locale.
const EXACT_MODELS: [&str; 4] = ["abs", "labs", "llabs", "imaxabs"];

#[derive(Clone, Copy)]
struct Attempt {
    enters_calls: bool,
    rounds: Rounds,
}

/// Those of these goals of one function that no call reaches, unless through undefined behaviour.
pub fn unreachable_goals(
    program: &Program,
    shared: &Arc<Shared>,
    solver: &mut Solver,
    function: FunctionId,
    goals: &[GoalId],
    deadline: Option<Instant>,
) -> Vec<GoalId> {
    let Some(body) = program.function(function).body.as_ref().filter(|body| is_readable(body)) else {
        return Vec::new();
    };
    // A goal that we cannot find in the code is one that we know nothing about.
    let placed: FxHashSet<GoalId> = body.blocks.iter().flat_map(|block| goals_of(program, block)).collect();
    let mut open: BTreeSet<GoalId> = goals.iter().copied().filter(|goal| placed.contains(goal)).collect();
    let mut ground = Ground::new(program, shared.clone(), Callbacks::Any);
    let (start, mut proved) = (Walk::anywhere(&mut ground), Vec::new());
    solver.reset();
    for Attempt { enters_calls, rounds } in ATTEMPTS {
        let (work_limit, unmet) = (solver.work() + WORK_LIMIT, open.clone());
        let mut visitor =
            Refuter { body, solver, work_limit, deadline, enters_calls, unmet, leads_on: Some(Vec::new()) };
        visitor.find_ways(program);
        if visit_all(&mut ground, &start, function, rounds, &mut visitor).is_some() {
            open.retain(|goal| !visitor.unmet.contains(goal));
            proved.extend(visitor.unmet);
        }
    }
    proved.extend(ruled_out_by_own_block((&mut ground, &start), solver, (function, body), &open, deadline));
    solver.reset();
    proved
}

/// A function may have too many ways to follow, and yet one block may rule a goal out by itself.
fn ruled_out_by_own_block(
    (ground, start): (&mut Ground, &Walk),
    solver: &mut Solver,
    (function, body): (FunctionId, &Body),
    open: &BTreeSet<GoalId>,
    deadline: Option<Instant>,
) -> Vec<GoalId> {
    let (work_limit, mut met) = (solver.work() + WORK_LIMIT, BTreeSet::new());
    for (number, block) in body.blocks.iter().enumerate() {
        let own: BTreeSet<GoalId> =
            goals_of(ground.program, block).into_iter().filter(|goal| open.contains(goal)).collect();
        if own.is_empty() {
            continue;
        }
        let unmet = own.clone();
        let mut visitor = Refuter { body, solver, work_limit, deadline, enters_calls: true, unmet, leads_on: None };
        let mut walk = start.clone();
        walk.start_at(ground, function, BlockId::new(number));
        let is_complete = visit_from(ground, walk, ONE_BLOCK_ROUNDS, &mut visitor).is_some();
        met.extend(own.into_iter().filter(|goal| !is_complete || !visitor.unmet.contains(goal)));
    }
    open.difference(&met).copied().collect()
}

fn is_readable(body: &Body) -> bool {
    !body.blocks.iter().any(|block| matches!(block.exit, Exit::Unsupported(_)))
}

/// The goals of a block's probes and of its exit.
fn goals_of(program: &Program, block: &Block) -> Vec<GoalId> {
    let outcomes = |condition| [false, true].map(|value| program.condition(condition).goal(value));
    let mut goals = match &block.exit {
        Exit::Branch { condition, .. } => outcomes(*condition).to_vec(),
        Exit::Switch(switch) => switch.cases.iter().map(|case| case.edge.goal).chain([switch.default.goal]).collect(),
        _ => Vec::new(),
    };
    for instruction in &block.instructions {
        if let Operation::Probe { condition, .. } = instruction.operation {
            goals.extend(outcomes(condition));
        }
    }
    goals
}

struct Refuter<'a> {
    body: &'a Body,
    solver: &'a mut Solver,
    work_limit: u64,
    deadline: Option<Instant>,
    enters_calls: bool,
    /// The goals that no walk so far could have reached.
    unmet: BTreeSet<GoalId>,
    /// By block: whether one of those lies ahead. `None` if the walk is to end with the block that it starts in.
    leads_on: Option<Vec<bool>>,
}

impl Refuter<'_> {
    fn find_ways(&mut self, program: &Program) {
        let has_goal = |block: &Block| goals_of(program, block).iter().any(|goal| self.unmet.contains(goal));
        let blocks = self.body.blocks.iter().enumerate().filter(|(_, block)| has_goal(block));
        if let Some(leads_on) = &mut self.leads_on {
            *leads_on = leading_to(self.body, blocks.map(|(number, _)| BlockId::new(number)).collect());
        }
    }

    fn is_impossible(&mut self, ground: &mut Ground, walk: &Walk, parts: &[Term], reach: Reach) -> bool {
        let (target, values) = (conjunction(ground, parts.iter().copied()), vec![0; walk.unknown_count as usize]);
        self.solver.solve(&mut ground.terms, &mut Path::default(), 0, target, &values, reach) == Answer::Impossible
    }
}

impl Visitor for Refuter<'_> {
    fn enters(&self, ground: &Ground, id: FunctionId) -> bool {
        let function = ground.program.function(id);
        let is_exact = function.origin == Origin::Model && EXACT_MODELS.contains(&function.name.as_str());
        self.enters_calls
            && (is_included(ground.program, id) || is_exact)
            && function.body.as_ref().is_some_and(is_readable)
    }

    fn reach(
        &mut self,
        ground: &mut Ground,
        walk: &Walk,
        goal: GoalId,
        block: Option<BlockId>,
        condition: Term,
    ) -> bool {
        // A recursive call is one more call with some arguments, so the outermost one stands for it.
        let is_outermost = walk.position().is_some_and(|(.., depth)| depth == 1);
        let is_wanted = is_outermost && self.unmet.contains(&goal);
        let goes_on =
            block.is_some_and(|block| !is_outermost || self.leads_on.as_ref().is_some_and(|own| own[block.index()]));
        if !is_wanted && !goes_on {
            return false;
        }
        let related = related_constraints(ground, walk, condition);
        if self.is_impossible(ground, walk, &related, Reach::InProcess) {
            return false;
        }
        if is_wanted {
            let all = [&walk.constraints[..], &[condition]].concat();
            if self.is_impossible(ground, walk, &all, Reach::Solver { effort: SOLVER_EFFORT }) {
                return false;
            }
            self.unmet.remove(&goal);
            self.find_ways(ground.program);
        }
        goes_on
    }

    fn gives_up(&self) -> bool {
        self.unmet.is_empty()
            || self.solver.work() > self.work_limit
            || self.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }
}

/// The condition, and the walk's constraints that share an unknown with it or with a later one of these.
fn related_constraints(ground: &mut Ground, walk: &Walk, condition: Term) -> Vec<Term> {
    let mut unknowns: FxHashSet<_> = ground.terms.variables(condition).into_iter().collect();
    let mut related = vec![condition];
    if unknowns.is_empty() {
        return related;
    }
    for &constraint in walk.constraints.iter().rev() {
        let own = ground.terms.variables(constraint);
        if own.iter().any(|unknown| unknowns.contains(unknown)) {
            unknowns.extend(own);
            related.push(constraint);
        }
    }
    related
}
