//! Tidies a body: jumps skip empty blocks, dead blocks are dropped, and blocks take the order of the source.

use super::{Home, Lowering};
use crate::tree::LocalId;
use dtl_ir::{BlockId, Exit};

impl Lowering<'_> {
    pub(super) fn prune(&mut self) {
        let destinations = self.destinations();
        for block in &mut self.body.blocks {
            block.exit.successors_mut().into_iter().for_each(|target| *target = destinations[target.index()]);
        }
        let mut is_reached = self.body.reachable_blocks();
        // A `goto` may name a label that does not exist. That label's block is not in `order`.
        let every = self.order.iter().copied().chain((0..is_reached.len()).map(BlockId::new));
        let kept: Vec<_> = every.filter(|block| std::mem::take(&mut is_reached[block.index()])).collect();
        let mut numbers = vec![BlockId(0); is_reached.len()];
        kept.iter().enumerate().for_each(|(number, block)| numbers[block.index()] = BlockId::new(number));
        let mut blocks: Vec<_> = std::mem::take(&mut self.body.blocks).into_iter().map(Some).collect();
        for old in kept {
            let Some(mut block) = blocks[old.index()].take() else { continue };
            block.exit.successors_mut().into_iter().for_each(|target| *target = numbers[target.index()]);
            if let Some(reason) = self.barriers.remove(&old) {
                block.exit = Exit::Unsupported(reason);
            }
            self.body.blocks.push(block);
        }
    }

    /// For each block, the first block on its chain of jumps that is not empty. An empty endless loop keeps one block.
    fn destinations(&self) -> Vec<BlockId> {
        let mut destinations = vec![None; self.body.blocks.len()];
        for start in (0..destinations.len()).map(BlockId::new) {
            let (mut chain, mut at) = (Vec::new(), start);
            let end = loop {
                if let Some(known) = destinations[at.index()] {
                    break known;
                }
                destinations[at.index()] = Some(at);
                chain.push(at);
                let block = &self.body.blocks[at.index()];
                match block.exit {
                    Exit::Jump(next) if block.instructions.is_empty() && !self.barriers.contains_key(&at) => at = next,
                    _ => break at,
                }
            };
            chain.into_iter().for_each(|block| destinations[block.index()] = Some(end));
        }
        destinations.into_iter().flatten().collect()
    }

    pub(super) fn locals_read_before_written(&self) -> Vec<LocalId> {
        let unset = self.body.registers_read_before_written();
        let is_unset = |&local: &usize| matches!(self.homes[local], Some(Home::Register(own)) if unset.binary_search(&own).is_ok());
        (0..self.homes.len()).filter(is_unset).map(LocalId::new).collect()
    }
}
