//! Random variants of an input, which know its types and the unit's own literals.

mod arrays;
mod numbers;
mod objects;
mod pointers;
mod sequences;
mod stubs;

use std::sync::Arc;

use fastrand::Rng;

use super::Subject;
use super::corpus::Sample;
use super::facts::Facts;
use super::library::Library;
use crate::search::input::{Input, Leaf, ObjectId, Shape};
use crate::search::tuning::mutate::{
    CHANGES_OBJECTS, CHANGES_POINTER_LEAF, CHANGES_SEQUENCE, COMPACTS, COUNTED_LEAF_LIMIT, Change, ChangeCount,
    FILLS_WITH_NOISE, LeafPlace, MANY_CHANGES, NEAR_LEAVES, SEVERAL_CHANGES, SHORTEST_SIGNAL, SMALL_COUNT_BITS,
    SPARE_OBJECTS, STARTS_SEQUENCE, TRIES_PER_CHANGE,
};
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
    /// Ordinary variants have found nothing for a while.
    pub is_stalled: bool,
}

impl<'a> Mutator<'a> {
    pub fn mutate(&mut self) {
        // A change of the sequence renumbers the steps, so no other change may follow it.
        if self.input.is_genuine && self.facts.takes_objects && CHANGES_OBJECTS.hit(self.rng) && self.change_objects() {
            return;
        }
        let sequence_odds = if self.facts.state_setters.is_empty() && self.base.input.steps.len() == 1
            || self.input.is_genuine && self.facts.takes_objects
        {
            STARTS_SEQUENCE
        } else {
            CHANGES_SEQUENCE
        };
        if (self.builds_sequences || self.input.is_genuine) && sequence_odds.hit(self.rng) && self.change_sequence() {
            return;
        }
        let may_read_signal = self.base.log.leaves.len() >= SHORTEST_SIGNAL;
        if self.is_stalled && may_read_signal && FILLS_WITH_NOISE.hit(self.rng) && self.fill_with_noise() {
            return;
        }
        let count = match ChangeCount::draw(self.rng) {
            ChangeCount::One => 1,
            ChangeCount::Two => 2,
            ChangeCount::Several => self.rng.usize(SEVERAL_CHANGES),
            ChangeCount::Many => self.rng.usize(MANY_CHANGES),
        };
        let mut done = 0;
        for _ in 0..TRIES_PER_CHANGE * count {
            done += usize::from(self.change_one_thing());
            if done == count {
                break;
            }
        }
        // Variants of variants collect objects that nothing points to. Dropping those renumbers the others, which is safe
        // now that all the changes are made.
        if self.input.objects.len()
            > SPARE_OBJECTS + 2 * (self.base.log.regions.len() + self.base.log.leaves.len().min(COUNTED_LEAF_LIMIT))
            && COMPACTS.hit(self.rng)
        {
            self.input.compact();
        }
    }

    fn change_one_thing(&mut self) -> bool {
        match Change::draw(self.rng) {
            Change::CopyOperand => self.copy_operand(),
            Change::Leaf => self.change_leaf(),
            Change::Array => self.change_array(),
            Change::Pointer => self.change_some_pointer(),
            Change::Stub => self.change_stub(),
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
            Shape::Pointer => return CHANGES_POINTER_LEAF.hit(self.rng) && self.change_pointer(&leaf),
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
        let few = self.rng.usize(..leaves.len().clamp(1, NEAR_LEAVES));
        match LeafPlace::draw(self.rng) {
            LeafPlace::NearEnd => leaves.iter().rev().nth(few).copied(),
            LeafPlace::NearStart => leaves.get(few).copied(),
            LeafPlace::Anywhere => self.rng.choice(leaves).copied(),
        }
    }

    fn types(&self) -> &'a Types {
        &self.subject.program.types
    }

    fn set(&mut self, leaf: &Leaf, bits: u64) {
        self.input.set(self.types(), leaf, bits);
    }

    /// Mostly a handful, sometimes dozens.
    fn small_count(&mut self) -> u64 {
        let bits = self.rng.u32(1..=SMALL_COUNT_BITS[0]).min(self.rng.u32(1..=SMALL_COUNT_BITS[1]));
        self.rng.u64(1..=1 << bits)
    }
}
