//! Everything that one call of a handler can do to the shared state, as a finite list of walks.

use rustc_hash::FxHashMap;

use super::walk::{Ground, Halt, Walk, body_of};
use dtl_ir::{BlockId, Body, FunctionId};

/// The most forks that are followed in one handler, and the deepest that its calls may nest.
const FORK_LIMIT: usize = 4000;
const DEPTH_LIMIT: usize = 24;
/// How often a loop whose condition is known is gone round before it is summed up.
const ROUND_LIMIT: u32 = 40;

#[derive(Clone, Copy)]
enum Visits {
    Counted(u32),
    /// What the loop changes has been forgotten here, so that coming back brings nothing new.
    SummedUp,
}

/// `None` where there are too many, or where the code cannot be followed.
pub fn transitions(ground: &mut Ground, start: &Walk, handler: FunctionId) -> Option<Vec<Walk>> {
    let mut first = start.clone();
    first.start(ground, handler);
    let mut pending = vec![(first, FxHashMap::<(usize, BlockId), Visits>::default())];
    let mut ended = Vec::new();
    for _ in 0..FORK_LIMIT {
        let Some((mut walk, mut visits)) = pending.pop() else { return Some(ended) };
        let ways = match walk.advance(ground) {
            Halt::Fork(ways) => ways,
            Halt::Ended => {
                ended.push(walk);
                continue;
            }
            Halt::Entered(_) => {
                let depth = walk.position().map(|position| position.2).filter(|&depth| depth < DEPTH_LIMIT)?;
                visits.retain(|&(own, _), _| own < depth);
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
        let ways = if count == 0 || (is_decided && count < ROUND_LIMIT) {
            visits.insert((depth, block), Visits::Counted(count + 1));
            ways
        } else {
            visits.insert((depth, block), Visits::SummedUp);
            walk.forget_blocks(ground, &cycle_through(body_of(ground.program, function), block));
            let Halt::Fork(ways) = walk.advance(ground) else { return None };
            ways
        };
        for (_, target, condition) in ways {
            let opposite = ground.terms.not(condition);
            if ground.terms.as_constant(condition) != Some(0) && !walk.constraints.contains(&opposite) {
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
    let mut predecessors = vec![Vec::new(); body.blocks.len()];
    for (number, block) in body.blocks.iter().enumerate() {
        block.exit.successors().into_iter().for_each(|next| predecessors[next.index()].push(BlockId::new(number)));
    }
    let spread = |neighbours: &dyn Fn(BlockId) -> Vec<BlockId>| {
        let (mut is_seen, mut pending) = (vec![false; body.blocks.len()], vec![start]);
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_seen[block.index()], true) {
                pending.extend(neighbours(block));
            }
        }
        is_seen
    };
    let after = spread(&|block| body.blocks[block.index()].exit.successors());
    let before = spread(&|block| predecessors[block.index()].clone());
    (0..body.blocks.len()).filter(|&block| after[block] && before[block]).map(BlockId::new).collect()
}
