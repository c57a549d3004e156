//! A mutant as a change to a function's body.

use dtl_ir::{Body, Exit, Instruction, Operation};

/// An instruction, or the block's exit if the index is past the last one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Point {
    pub block: usize,
    pub index: usize,
}

#[derive(Clone, Debug)]
pub(super) enum Patch {
    Operation(Operation),
    Removal,
    /// A new operation before the one that is there.
    Insertion(Instruction),
    Exit(Exit),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Change(pub Vec<(Point, Patch)>);

impl Change {
    pub fn applied_to(&self, original: &Body) -> Body {
        let (mut body, mut patches) = (original.clone(), Vec::from_iter(&self.0));
        patches.sort_by_key(|(point, _)| std::cmp::Reverse(*point));
        for (Point { block, index }, patch) in patches {
            let block = &mut body.blocks[*block];
            match patch {
                Patch::Operation(operation) => block.instructions[*index].operation = operation.clone(),
                Patch::Removal => drop(block.instructions.remove(*index)),
                Patch::Insertion(instruction) => block.instructions.insert(*index, instruction.clone()),
                Patch::Exit(exit) => block.exit = exit.clone(),
            }
        }
        body
    }
}
