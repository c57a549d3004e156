//! Follows all the ways through one call of a function, as a finite number of walks.

use rustc_hash::FxHashMap;

use super::escape::is_opaque;
use super::walk::{Ground, Halt, Walk, body_of, is_included};
use dtl_ir::{BlockId, Body, FunctionId, GoalId};
use dtl_smt::Term;

/// The most halts that are followed in one function, and the deepest that its calls may nest.
const HALT_LIMIT: usize = 4000;
const DEPTH_LIMIT: usize = 24;

/// How often a loop is gone round before it is summed up: if its condition is known, and if it is not.
#[derive(Clone, Copy)]
pub(super) struct Rounds {
    pub decided: u32,
    pub undecided: u32,
}

/// Decides which walks go on, and sees where they lead.
pub(super) trait Visitor {
    /// Whether a call of this function is walked through. Otherwise it may do anything.
    fn enters(&self, ground: &Ground, function: FunctionId) -> bool;

    /// A walk reaches a goal if the condition holds. Tells whether to go on to the block, where there is one.
    fn reach(
        &mut self,
        ground: &mut Ground,
        walk: &Walk,
        goal: GoalId,
        block: Option<BlockId>,
        condition: Term,
    ) -> bool;

    fn end(&mut self, _walk: Walk) {}

    fn gives_up(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
enum Visits {
    Counted(u32),
    /// What the loop changes has been forgotten here, so that coming back brings nothing new.
    SummedUp,
}

/// Collects every walk that ends.
impl Visitor for Vec<Walk> {
    fn enters(&self, ground: &Ground, function: FunctionId) -> bool {
        is_included(ground.program, function)
    }

    fn reach(&mut self, _: &mut Ground, _: &Walk, _: GoalId, _: Option<BlockId>, _: Term) -> bool {
        true
    }

    fn end(&mut self, walk: Walk) {
        self.push(walk);
    }
}

/// Everything that one call of a handler can do to the shared state. `None` where there are too many ways, or where
/// the code cannot be followed.
pub fn transitions(ground: &mut Ground, start: &Walk, handler: FunctionId) -> Option<Vec<Walk>> {
    let mut ended = Vec::new();
    visit_all(ground, start, handler, Rounds { decided: 40, undecided: 1 }, &mut ended).map(|()| ended)
}

/// `None` unless every way was followed.
pub(super) fn visit_all(
    ground: &mut Ground,
    start: &Walk,
    function: FunctionId,
    rounds: Rounds,
    visitor: &mut impl Visitor,
) -> Option<()> {
    let mut first = start.clone();
    first.start(ground, function);
    visit_from(ground, first, rounds, visitor)
}

/// The same for a walk that is under way.
pub(super) fn visit_from(ground: &mut Ground, first: Walk, rounds: Rounds, visitor: &mut impl Visitor) -> Option<()> {
    let program = ground.program;
    // Another definition may take the place of a weak one, so its body says nothing of what a call does.
    let is_entered = |id| !is_opaque(program.function(id)) && visitor.enters(ground, id);
    let is_entered: Vec<bool> = (0..program.functions.len()).map(FunctionId::new).map(is_entered).collect();
    let enters = &|function: FunctionId| is_entered[function.index()];
    let mut pending = vec![(first, FxHashMap::<(usize, BlockId), Visits>::default())];
    for _ in 0..HALT_LIMIT {
        let Some((mut walk, mut visits)) = pending.pop() else { return Some(()) };
        let ways = match walk.advance(ground, enters) {
            _ if visitor.gives_up() => return None,
            Halt::Fork(ways) => ways,
            Halt::Ended => {
                visitor.end(walk);
                continue;
            }
            Halt::Entered(_) => {
                let depth = walk.position().map(|position| position.2).filter(|&depth| depth < DEPTH_LIMIT)?;
                visits.retain(|&(own, _), _| own < depth);
                pending.push((walk, visits));
                continue;
            }
            Halt::Probed(goals) => {
                goals.into_iter().for_each(|(goal, holds)| _ = visitor.reach(ground, &walk, goal, None, holds));
                pending.push((walk, visits));
                continue;
            }
            Halt::CalledOut => {
                pending.push((walk, visits));
                continue;
            }
            Halt::Lost => return None,
        };
        let (function, block, depth) = walk.position()?;
        let is_decided = ways.iter().any(|way| ground.terms.as_constant(way.2) == Some(1));
        let count = match visits.get(&(depth, block)) {
            None => 0,
            Some(Visits::Counted(count)) => *count,
            Some(Visits::SummedUp) => continue,
        };
        let ways = if count < if is_decided { rounds.decided } else { rounds.undecided } {
            visits.insert((depth, block), Visits::Counted(count + 1));
            ways
        } else {
            visits.insert((depth, block), Visits::SummedUp);
            walk.forget_blocks(ground, &cycle_through(body_of(program, function), block));
            let Halt::Fork(ways) = walk.advance(ground, enters) else { return None };
            ways
        };
        for (goal, target, condition) in ways {
            let opposite = ground.terms.not(condition);
            if ground.terms.as_constant(condition) != Some(0)
                && !walk.constraints.contains(&opposite)
                && visitor.reach(ground, &walk, goal, Some(target), condition)
            {
                let mut next = walk.clone();
                next.take(target, condition);
                pending.push((next, visits.clone()));
            }
        }
    }
    None
}

/// The blocks that lie on some way from a block back to itself.
fn cycle_through(body: &Body, start: BlockId) -> Vec<BlockId> {
    let after = spread(body, vec![start], &|block| body.blocks[block.index()].exit.successors());
    let before = leading_to(body, vec![start]);
    (0..body.blocks.len()).filter(|&block| after[block] && before[block]).map(BlockId::new).collect()
}

/// By block: whether it is one of these, or some way leads from it to one.
pub(super) fn leading_to(body: &Body, blocks: Vec<BlockId>) -> Vec<bool> {
    let mut predecessors = vec![Vec::new(); body.blocks.len()];
    for (number, block) in body.blocks.iter().enumerate() {
        block.exit.successors().into_iter().for_each(|next| predecessors[next.index()].push(BlockId::new(number)));
    }
    spread(body, blocks, &|block| predecessors[block.index()].clone())
}

fn spread(body: &Body, mut pending: Vec<BlockId>, neighbours: &dyn Fn(BlockId) -> Vec<BlockId>) -> Vec<bool> {
    let mut is_seen = vec![false; body.blocks.len()];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_seen[block.index()], true) {
            pending.extend(neighbours(block));
        }
    }
    is_seen
}
