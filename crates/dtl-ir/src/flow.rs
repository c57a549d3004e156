//! What each operation reads and writes, and what follows from that for a whole body.

use super::{BlockId, Body, CallResult, Exit, Operand, Operation, Register};

impl Operation {
    pub fn written(&self) -> Option<Register> {
        match self {
            Self::Call(call) => {
                if let CallResult::Register(to) = call.result {
                    Some(to)
                } else {
                    None
                }
            }
            other => other.clone().written_mut().copied(),
        }
    }

    pub fn written_mut(&mut self) -> Option<&mut Register> {
        match self {
            Self::Move { to, .. }
            | Self::Binary { to, .. }
            | Self::Float { to, .. }
            | Self::Compare { to, .. }
            | Self::Convert { to, .. }
            | Self::Offset { to, .. }
            | Self::Distance { to, .. }
            | Self::Load { to, .. }
            | Self::LoadBits { to, .. }
            | Self::Allocate { to, .. }
            | Self::VariadicNext { to, .. } => Some(to),
            Self::Call(call) => {
                if let CallResult::Register(to) = &mut call.result {
                    Some(to)
                } else {
                    None
                }
            }
            _ => None,
        }
    }
}

impl Exit {
    pub fn operands(&self) -> Vec<Operand> {
        match self {
            Self::Branch { test, .. } => vec![test.left, test.right],
            Self::Switch(switch) => vec![switch.value],
            Self::Return(Some(value)) => vec![*value],
            _ => Vec::new(),
        }
    }

    pub fn successors_mut(&mut self) -> Vec<&mut BlockId> {
        match self {
            Self::Jump(target) => vec![target],
            Self::Branch { if_true, if_false, .. } => vec![if_true, if_false],
            Self::Switch(switch) => {
                switch.cases.iter_mut().map(|case| &mut case.edge.target).chain([&mut switch.default.target]).collect()
            }
            Self::Return(_) | Self::Unreachable | Self::Unsupported(_) => Vec::new(),
        }
    }
}

impl Body {
    /// For each block, whether a path from the entry leads to it.
    pub fn reachable_blocks(&self) -> Vec<bool> {
        let (mut is_reached, mut pending) = (vec![false; self.blocks.len()], vec![BlockId(0)]);
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_reached[block.index()], true) {
                pending.extend(self.blocks[block.index()].exit.successors());
            }
        }
        is_reached
    }

    /// The registers that some path from the entry reads before it writes them, in ascending order.
    pub fn registers_read_before_written(&self) -> Vec<Register> {
        let count = self.register_count as usize;
        // For each register: the blocks that write it, and those that read it before any write of their own.
        let (mut writers, mut readers) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (number, block) in self.blocks.iter().enumerate() {
            let steps = block.instructions.iter().map(|step| (step.operation.operands(), step.operation.written()));
            for (operands, written) in steps.chain([(block.exit.operands(), None)]) {
                for operand in operands {
                    if let Operand::Register(read) = operand
                        && writers[read.index()].last() != Some(&number)
                    {
                        readers[read.index()].push(number);
                    }
                }
                written.into_iter().for_each(|written| writers[written.index()].push(number));
            }
            block.exit.successors().into_iter().for_each(|next| predecessors[next.index()].push(number));
        }
        let given =
            self.parameters.iter().chain(&self.result_address).chain(self.slots.iter().map(|slot| &slot.address));
        given.for_each(|register| readers[register.index()].clear());
        // Walks back from the readers, and stops at writers and at blocks already seen for this register.
        let mut stops_for = vec![usize::MAX; self.blocks.len()];
        let reaches_entry = |&register: &usize| {
            writers[register].iter().for_each(|&block| stops_for[block] = register);
            let mut pending = std::mem::take(&mut readers[register]);
            while let Some(block) = pending.pop() {
                if block == 0 {
                    return true;
                }
                let is_new = |&&block: &&usize| std::mem::replace(&mut stops_for[block], register) != register;
                pending.extend(predecessors[block].iter().filter(is_new));
            }
            false
        };
        (0..count).filter(reaches_entry).map(Register::new).collect()
    }
}

impl Body {
    /// The registers that the loops compute, but that decide nothing as long as one of them runs.
    pub fn idle_counters(&self) -> Vec<Register> {
        // What is left when the blocks that cannot lead back into a loop are taken away.
        let mut loops: Vec<bool> = vec![true; self.blocks.len()];
        let leads_on =
            |loops: &[bool], block: usize| self.blocks[block].exit.successors().iter().any(|next| loops[next.index()]);
        while let Some(last) = (0..loops.len()).rfind(|&block| loops[block] && !leads_on(&loops, block)) {
            loops[last] = false;
        }
        let (mut deciding, mut sums): (Vec<Operand>, Vec<&Operation>) = Default::default();
        for (block, _) in self.blocks.iter().zip(loops).filter(|(_, is_in_loop)| *is_in_loop) {
            for operation in block.instructions.iter().map(|instruction| &instruction.operation) {
                match operation {
                    Operation::Move { .. } | Operation::Binary { .. } | Operation::Convert { .. } => {
                        sums.push(operation)
                    }
                    _ => deciding.extend(operation.operands()),
                }
            }
            match &block.exit {
                Exit::Branch { test, .. } => deciding.extend([test.left, test.right]),
                Exit::Switch(switch) => deciding.push(switch.value),
                _ => {}
            }
        }
        while let Some(operand) = deciding.pop() {
            let feeders = sums.extract_if(.., |sum| sum.written().map(Operand::Register) == Some(operand));
            deciding.extend(feeders.flat_map(Operation::operands).collect::<Vec<_>>());
        }
        sums.into_iter().filter_map(Operation::written).collect()
    }
}
