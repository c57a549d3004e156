//! The last touches that make a small input read as if a person had chosen it.

use itertools::Itertools;

use super::{Shrinker, is_character};
use crate::search::input::{
    DeviceRecord, Input, Leaf, OBJECT_LIMIT, Pointer, RegionKind, Shape, Source, element_size, flexible_member,
};
use crate::search::tuning::shrink::{BOUNDARY_COST, BOUNDARY_LEAVES, PADDING_LIMIT, STORE_LEAVES, TELLING_VALUES};
use dtl_ir::{Domain, GoalId, TypeKind, float_bits, mask};

impl Shrinker<'_, '_> {
    pub fn polish(&mut self, reason: Option<GoalId>) {
        if let Some(reason) = reason {
            self.give_telling_objects();
            self.move_to_boundary(reason);
            self.give_telling_values();
            self.make_stores_show();
        }
        if !matches!(self.keep, super::Keep::Fault(..)) {
            self.replace_idle_nulls();
            self.give_telling_pointers();
            self.give_telling_registers();
        }
        self.trim();
        self.agree_with_lengths();
        self.agree_with_declarations();
    }

    /// Puts an input that the row's comparison reads right at its edge: 100, and not 0, for `!(x > 100)`.
    fn move_to_boundary(&mut self, reason: GoalId) {
        let Some(opposite) = self.worker.subject.code.opposite(reason) else { return };
        let types = self.types();
        self.worker.watch(opposite, true);
        self.insist(|_| {});
        let approach = self.worker.runner.machine.coverage.approaches.first().copied();
        // An approach has differing bits only where the other outcome needs equality, which has no edge to sit at.
        let Some(approach) = approach.filter(|approach| approach.distance > 0 && approach.differing_bits == 0) else {
            return;
        };
        if matches!(approach.scalar.domain, Domain::Pointer) {
            return;
        }
        let sides = [(approach.left, approach.right), (approach.right, approach.left)];
        let leaves: Vec<Leaf> = self.log.leaves.iter().rev().take(BOUNDARY_LEAVES).copied().collect();
        for (own, other) in sides {
            for leaf in &leaves {
                let Shape::Number(scalar) = leaf.shape else { continue };
                let is_plain = !matches!(types.kind(leaf.ty), TypeKind::Enum(_))
                    && (scalar.domain == Domain::Float) == (approach.scalar.domain == Domain::Float);
                if !is_plain || scalar.convert(approach.scalar, leaf.bits) != own {
                    continue;
                }
                let edge = approach.scalar.convert(scalar, other);
                let steps: &[u64] = if scalar.domain == Domain::Float { &[0] } else { &[0, 1, u64::MAX] };
                for bits in steps.iter().map(|step| edge.wrapping_add(*step) & mask(scalar.width)) {
                    let (before, mut input) = (self.cost, self.input.clone());
                    input.set(types, leaf, bits);
                    let outcome = self.worker.runner.run(&mut input, false);
                    let nearest = self.worker.runner.machine.coverage.approaches.first();
                    let is_nearer =
                        nearest.is_some_and(|nearest| nearest.distance < approach.distance && nearest.distance <= 1);
                    let stays_small =
                        crate::search::corpus::cost(&self.worker.runner, &input) <= before + BOUNDARY_COST;
                    if is_nearer && stays_small && self.holds(&input, outcome) && self.insist(|own| *own = input) {
                        return;
                    }
                }
            }
        }
    }

    fn digest(&mut self, input: &Input) -> u64 {
        let (outcome, changes) = self.worker.runner.observe(&mut input.clone(), false);
        self.worker.runner.digest(outcome, &changes)
    }

    /// Replaces zeros that feed the result, since they hide most mistakes in computing it: `add(0, 0)` tests nothing.
    fn give_telling_values(&mut self) {
        let types = self.types();
        let is_candidate = |leaf: &&Leaf| {
            let is_count = matches!(leaf.shape, Shape::Number(_)) && !matches!(types.kind(leaf.ty), TypeKind::Enum(_));
            is_count
                && leaf.bits == 0
                && !self.log.unnamed.contains(&(leaf.object, leaf.offset))
                && !self.is_seed(leaf.object)
                && (leaf.source != Source::Target || !is_character(types, leaf))
        };
        let candidates: Vec<Leaf> =
            self.log.leaves.iter().filter(is_candidate).take(TELLING_VALUES.len()).copied().collect();
        // Two arguments that are compared with each other may only be able to rise together.
        let arguments = candidates.iter().filter(|leaf| leaf.source == Source::Argument);
        let pairs = arguments.copied().combinations(2);
        let (path, mut changed) = (self.path(), Vec::<Vec<Leaf>>::new());
        for group in candidates.iter().map(|&leaf| vec![leaf]).chain(pairs) {
            let is_changed = |leaf: &Leaf| {
                changed.iter().flatten().any(|own| (own.object, own.offset) == (leaf.object, leaf.offset))
            };
            if group.iter().any(is_changed) {
                continue;
            }
            let (before, value) = (self.input.clone(), TELLING_VALUES[changed.len()]);
            let bits = |leaf: &Leaf| match leaf.scalar() {
                scalar if scalar.domain == Domain::Float => float_bits(value as f64 / 2.0, scalar.width),
                _ if is_character(types, leaf) => u64::from(b'a') + changed.len() as u64,
                _ => value,
            };
            if self.attempt(|input| group.iter().for_each(|leaf| input.set(types, leaf, bits(leaf)))) {
                if self.path() == path {
                    changed.push(group);
                } else {
                    self.insist(|input| *input = before);
                }
            }
        }
        let mut digest = self.digest(&self.input.clone());
        for group in changed {
            let mut input = self.input.clone();
            group.iter().for_each(|leaf| input.set(types, leaf, 0));
            if self.digest(&input) == digest && self.insist(|own| *own = input) {
                digest = self.digest(&self.input.clone());
            }
        }
    }

    /// Changes what a place holds beforehand if the store to it would not show, as when NULL is stored over NULL.
    fn make_stores_show(&mut self) {
        let (program, types) = (self.worker.subject.program, self.types());
        let shows_change =
            |shrinker: &mut Self| !shrinker.worker.runner.observe(&mut shrinker.input.clone(), false).1.is_empty();
        let has_result =
            self.input.steps.last().is_some_and(|step| !types.is_void(program.signature(step.function).result));
        if has_result || shows_change(self) {
            return;
        }
        let path = self.path();
        for leaf in self.log.leaves.iter().rev().take(STORE_LEAVES).copied().collect::<Vec<_>>() {
            let before = self.input.clone();
            let is_changed = match leaf.shape {
                Shape::Number(scalar) if leaf.source != Source::Argument && scalar.domain != Domain::Float => {
                    self.set(&leaf, mask(scalar.width))
                }
                Shape::Pointer if leaf.bits == 0 => self.attempt(|input| {
                    let target = input.fresh_target(types, leaf.object, leaf.ty);
                    input.point(&leaf, target);
                }),
                _ => false,
            };
            if is_changed && self.path() == path && shows_change(self) {
                return;
            } else if is_changed {
                self.insist(|input| *input = before);
            }
        }
    }

    /// Gives an object to a NULL argument that is only handed on, so that the row shows which one goes where.
    fn give_telling_pointers(&mut self) {
        let types = self.types();
        let is_null = |leaf: &&Leaf| leaf.source == Source::Argument && leaf.shape == Shape::Pointer && leaf.bits == 0;
        for leaf in self.log.leaves.iter().filter(is_null).take(STORE_LEAVES).copied().collect::<Vec<_>>() {
            let (path, before) = (self.path(), self.input.clone());
            let digest = self.digest(&before);
            let is_changed = self.attempt(|input| {
                let target = input.fresh_target(types, leaf.object, leaf.ty);
                input.point(&leaf, target);
            });
            let is_read = |shrinker: &Self| {
                let pointer = shrinker.input.pointer(&leaf);
                shrinker.log.leaves.iter().any(|own| pointer == Some(Pointer::to(own.object)))
            };
            if is_changed && (self.path() != path || is_read(self) || self.digest(&self.input.clone()) == digest) {
                self.insist(|input| *input = before);
            }
        }
    }

    /// Starts a register that is read and written with the opposite of what is written, so that the row shows which bits
    /// it changes and which it keeps.
    fn give_telling_registers(&mut self) {
        for device in self.log.devices.clone().into_iter().filter(|device| device.reads > 0 && device.writes > 0) {
            let mut registers = self.input.steps[device.step as usize].registers.iter();
            let values = registers.find(|own| own.address == device.address).map(|own| own.values);
            let leaves: Vec<Leaf> =
                self.log.leaves.iter().filter(|leaf| Some(leaf.object) == values).copied().collect();
            let (path, before, types) = (self.path(), self.input.clone(), self.types());
            let set = |shrinker: &mut Self, bits: &dyn Fn(&Leaf) -> u64| {
                let earlier = shrinker.input.clone();
                let is_changed =
                    shrinker.attempt(|input| leaves.iter().for_each(|leaf| input.set(types, leaf, bits(leaf))));
                let is_kept = is_changed && shrinker.path() == path;
                if is_changed && !is_kept {
                    shrinker.insist(|input| *input = earlier);
                }
                is_kept
            };
            // The path may need some of the bits that it has.
            let is_zero = set(self, &|_| 0);
            let is_it = |own: &&DeviceRecord| (own.step, own.address) == (device.step, device.address);
            let ones = !self.log.devices.iter().find(is_it).unwrap_or(&device).last_written & mask(device.scalar.width);
            let digest = self.digest(&self.input.clone());
            let is_changed = set(self, &|leaf| if is_zero { ones } else { leaf.bits | ones });
            if (is_zero || is_changed) && self.digest(&self.input.clone()) == digest {
                self.insist(|input| *input = before);
            }
        }
    }

    /// The goals of the best run, with how often it takes each and how near it is to the edge of its comparison.
    pub(super) fn path(&mut self) -> (Vec<(GoalId, u32)>, Option<u64>) {
        self.insist(|_| {});
        let coverage = &self.worker.runner.machine.coverage;
        let is_own = |goal: &&GoalId| self.worker.subject.program.is_own_goal(**goal);
        let goals = coverage.reached.iter().filter(is_own).map(|&goal| (goal, coverage.count(goal)));
        let edge = coverage
            .approaches
            .first()
            .filter(|approach| approach.differing_bits == 0)
            .map(|approach| approach.distance);
        (goals.collect(), edge.filter(|&distance| distance <= 1))
    }

    /// Cuts each array down to what the run uses, by letting it grow again from nothing.
    fn trim(&mut self) {
        let types = self.types();
        let has_length =
            |object| self.log.leaves.iter().any(|leaf| leaf.object == object && leaf.shape == Shape::Length);
        let regions =
            self.log.regions.iter().filter(|region| region.kind == RegionKind::Growing && !has_length(region.object));
        let objects: Vec<_> = regions.map(|region| region.object).filter(|&object| !self.is_seed(object)).collect();
        let is_trimmed = self.insist(|input| {
            for &object in &objects {
                let object = input.object_mut(object);
                object.size = object.size.min(element_size(types, object.element));
            }
        });
        // A mutant may need room that the run itself does not use.
        for object in objects.into_iter().filter(|_| !is_trimmed) {
            let (stride, size) =
                (element_size(types, self.input.object(object).element), self.input.object(object).size);
            self.bisect((size / stride).into(), |shrinker, count| {
                shrinker.insist(|input| input.object_mut(object).size = count as u32 * stride)
            });
        }
    }

    /// Where a number that follows a pointer says that its array is longer than the run needed, makes it so.
    fn agree_with_lengths(&mut self) {
        let (program, types) = (self.worker.subject.program, self.types());
        for step in self.input.steps.clone() {
            for (position, pair) in step.arguments.windows(2).enumerate() {
                let name = program.parameter_name(step.function, position + 1).unwrap_or_default().to_ascii_lowercase();
                let is_length =
                    name == "n" || ["len", "size", "count", "num", "bytes"].iter().any(|word| name.contains(word));
                let (pointer, length) = (self.input.object(pair[0]).pointer(0), self.input.object(pair[1]));
                let (Some(Pointer::Into { object, offset, .. }), Some(integer)) =
                    (pointer, types.integer(length.element))
                else {
                    continue;
                };
                let (count, target) = (length.read(0, integer.bytes.into()), self.input.object(object));
                let unit = if target.is_opaque { 1 } else { element_size(types, target.element) };
                let is_array = types.record(target.element).is_none() || target.size > unit;
                if is_length && is_array && count <= PADDING_LIMIT && flexible_member(types, target.element).is_none() {
                    let size = (offset + count as u32 * unit).next_multiple_of(element_size(types, target.element));
                    if size > target.size {
                        self.insist(|input| input.object_mut(object).size = size);
                    }
                }
            }
        }
    }

    /// An argument for `uint8_t key[16]` has 16 bytes, since other code for the same job may read them all.
    fn agree_with_declarations(&mut self) {
        let (program, types) = (self.worker.subject.program, self.types());
        for step in self.input.steps.clone() {
            for (position, &holder) in step.arguments.iter().enumerate() {
                let holder = self.input.object(holder);
                if let Some(count) = program.parameter_length(step.function, position)
                    && let Some((target, Pointer::Into { object, offset, .. })) =
                        types.pointee(holder.element).zip(holder.pointer(0))
                    && let size = u64::from(offset) + count * u64::from(element_size(types, target))
                    && (u64::from(self.input.object(object).size) + 1..=OBJECT_LIMIT).contains(&size)
                    && types.same(self.input.object(object).element, target)
                {
                    self.insist(|input| input.object_mut(object).size = size as u32);
                }
            }
        }
    }
}
