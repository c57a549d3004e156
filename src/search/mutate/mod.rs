//! Random variants of an input, which know its types and the unit's own literals.

mod arrays;
mod numbers;
mod pointers;
mod sequences;
mod stubs;

use std::sync::Arc;

use fastrand::Rng;

use super::Subject;
use super::corpus::Sample;
use super::facts::Facts;
use super::function::Library;
use crate::search::input::{Input, Leaf, ObjectId, Shape};
use dtl_ir::Types;
use dtl_vm::Approach;

/// What is known of the goal that a variant should reach.
#[derive(Clone, Copy)]
pub(super) struct Aim<'a> {
    /// The operands of its comparison in the run of the base input.
    pub approach: Option<Approach>,
    /// The leaves that its condition reads.
    pub relevant: &'a [(ObjectId, u32)],
}

pub(super) struct Mutator<'a> {
    pub subject: &'a Subject<'a>,
    pub facts: &'a Facts,
    pub library: &'a Library,
    /// The search's other inputs, to take pieces from.
    pub samples: &'a [Arc<Sample>],
    pub rng: &'a mut Rng,
    pub base: &'a Sample,
    /// Starts as a copy of the base's input.
    pub input: &'a mut Input,
    pub aim: Aim<'a>,
    pub builds_sequences: bool,
}

impl<'a> Mutator<'a> {
    pub fn mutate(&mut self) {
        // It renumbers the steps, so nothing else may follow it.
        let sequence_odds =
            if self.facts.state_setters.is_empty() && self.base.input.steps.len() == 1 { 16 } else { 5 };
        if self.builds_sequences && self.one_in(sequence_odds) && self.change_sequence() {
            return;
        }
        let count = match self.rng.u8(..16) {
            0..=7 => 1,
            8..=11 => 2,
            12..=14 => self.rng.usize(3..=5),
            _ => self.rng.usize(6..=16),
        };
        let mut done = 0;
        for _ in 0..4 * count {
            done += usize::from(self.change_one_thing());
            if done == count {
                break;
            }
        }
        // Dead objects pile up along a line of descent. The numbers of the living ones matter only within a batch.
        if self.input.objects.len() > 48 + 2 * (self.base.log.regions.len() + self.base.log.leaves.len().min(200))
            && self.one_in(8)
        {
            self.input.compact();
        }
    }

    fn change_one_thing(&mut self) -> bool {
        match self.rng.u8(..100) {
            0..8 => self.copy_operand(),
            8..60 => self.change_leaf(),
            60..84 => self.change_array(),
            84..92 => self.change_some_pointer(),
            _ => self.change_stub(),
        }
    }

    fn change_leaf(&mut self) -> bool {
        let Some(leaf) = self.pick_leaf() else { return false };
        match leaf.shape {
            Shape::Number(scalar) => {
                let bits = self.vary_number(leaf.ty, scalar, self.input.get(&leaf));
                self.set(&leaf, bits);
            }
            Shape::Flag => self.set(&leaf, !leaf.bits),
            Shape::Length => {
                let count = self.small_count();
                self.set(&leaf, count);
            }
            Shape::Pointer => return self.one_in(4) && self.change_pointer(&leaf),
        }
        true
    }

    /// What was read last tends to decide how the run ended, and arguments tend to decide most.
    fn pick_leaf(&mut self) -> Option<Leaf> {
        let leaves = &self.base.log.leaves;
        if let Some(&(object, offset)) = self.rng.choice(self.aim.relevant).filter(|_| self.rng.bool())
            && let Some(leaf) = leaves.iter().find(|leaf| leaf.object == object && leaf.offset == offset)
        {
            return Some(*leaf);
        }
        let few = self.rng.usize(..leaves.len().clamp(1, 6));
        match self.rng.u8(..4) {
            0 => leaves.iter().rev().nth(few).copied(),
            1 => leaves.get(few).copied(),
            _ => self.rng.choice(leaves).copied(),
        }
    }

    fn types(&self) -> &'a Types {
        &self.subject.program.types
    }

    fn set(&mut self, leaf: &Leaf, bits: u64) {
        self.input.set(self.types(), leaf, bits);
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    /// Mostly a handful, sometimes dozens.
    fn small_count(&mut self) -> u64 {
        let bits = self.rng.u32(1..=7).min(self.rng.u32(1..=8));
        self.rng.u64(1..=1 << bits)
    }
}
