//! Makes an input as small as it can be while it keeps its goals: fewer steps, fewer oddities, shorter arrays, smaller
//! numbers, printable text.

use super::corpus::{cost, ends_well};
use super::defects::has_excuse;
use super::search::STEP_LIMIT;
use super::worker::Worker;
use crate::exec::input::{
    Input, Leaf, Log, Mode, ObjectId, Outcome, Pointer, RegionKind, SPARE_DEVICE, Shape, Source, element_size,
};
use crate::exec::{Fault, Site, Stop};
use crate::ir::{Domain, GoalId, Rank, Scalar, TypeKind, Types, float_bits, float_value, mask, sign_extend};

/// The work that one input may take, and the number of runs that it gets however slow they are.
const WORK_LIMIT: u64 = 2_500_000;
const LEAST_RUNS: u64 = 24;

pub(super) enum Keep {
    Goals(Vec<GoalId>),
    /// These goals, and of those that are on paths exactly this sequence.
    Path {
        goals: Vec<GoalId>,
        path: Vec<GoalId>,
        is_on_paths: std::sync::Arc<[bool]>,
    },
    Fault(Site, Fault),
}

pub(super) struct Shrinker<'w, 'a> {
    pub worker: &'w mut Worker<'a>,
    keep: Keep,
    /// What else an input must do to be kept.
    pub condition: Option<&'w dyn Fn(&Input) -> bool>,
    /// The best input so far, and what its run did.
    pub input: Input,
    pub log: Log,
    pub reached: Vec<GoalId>,
    pub cost: u32,
    used_address: bool,
    null_arguments: u32,
    start: (u64, u64),
}

impl<'w, 'a> Shrinker<'w, 'a> {
    pub fn new(worker: &'w mut Worker<'a>, input: Input, keep: Keep, steps: u64) -> Self {
        worker.runner.machine.step_limit = STEP_LIMIT.max(steps + steps / 2);
        worker.runner.machine.looks_for_cycles = matches!(keep, Keep::Fault(_, Fault::EndlessLoop));
        let start = (worker.work(), worker.runner.runs);
        let mut shrinker = Self {
            worker,
            keep,
            condition: None,
            input,
            log: Log::default(),
            reached: Vec::new(),
            cost: 0,
            used_address: true,
            null_arguments: u32::MAX,
            start,
        };
        let mut input = shrinker.input.clone();
        let _ = shrinker.worker.runner.run(&mut input, false);
        shrinker.adopt(input);
        shrinker
    }

    pub fn types(&self) -> &'a Types {
        &self.worker.subject.program.types
    }

    fn adopt(&mut self, input: Input) {
        let machine = &self.worker.runner.machine;
        self.log.clone_from(self.worker.runner.log());
        self.reached.clone_from(&machine.coverage.reached);
        (self.cost, self.used_address) = (cost(self.worker, &input), machine.used_address);
        self.null_arguments = machine.null_arguments;
        self.input = input;
    }

    pub fn has_budget(&self) -> bool {
        self.worker.work() < self.start.0 + WORK_LIMIT || self.worker.runner.runs < self.start.1 + LEAST_RUNS
    }

    /// Whether the run that the worker has just made still does what the input is kept for.
    pub fn holds(&self, input: &Input, outcome: Outcome) -> bool {
        let machine = &self.worker.runner.machine;
        match &self.keep {
            Keep::Path { path, is_on_paths, .. }
                if !machine.coverage.trail.iter().flatten().filter(|goal| is_on_paths[goal.index()]).eq(path) =>
            {
                false
            }
            Keep::Goals(goals) | Keep::Path { goals, .. } => {
                ends_well(outcome)
                    && goals.iter().all(|&goal| machine.coverage.count(goal) > 0)
                    && (self.used_address || !machine.used_address)
                    && machine.null_arguments <= self.null_arguments
            }
            Keep::Fault(site, fault) => {
                outcome == Err(Stop::Fault(*fault))
                    && machine.stop_site == Some(*site)
                    && !has_excuse(self.worker, input, *fault)
            }
        }
    }

    /// Keeps a change if the input still does its job.
    pub fn attempt(&mut self, change: impl FnOnce(&mut Input)) -> bool {
        self.has_budget() && self.insist(change)
    }

    /// The same, whatever has been spent.
    pub fn insist(&mut self, change: impl FnOnce(&mut Input)) -> bool {
        let mut input = self.input.clone();
        change(&mut input);
        let outcome = self.worker.runner.run(&mut input, false);
        // Fewer steps than were asked for means that an earlier one ended the process, and the row is another function's.
        let calls_same_function =
            input.steps.last().map(|step| step.function) == self.input.steps.last().map(|step| step.function);
        let holds =
            calls_same_function && self.holds(&input, outcome) && self.condition.is_none_or(|holds| holds(&input));
        if holds {
            self.adopt(input);
        }
        holds
    }

    pub fn set(&mut self, leaf: &Leaf, bits: u64) -> bool {
        let types = self.types();
        self.attempt(|input| input.set(types, leaf, bits))
    }

    pub fn shrink(&mut self) {
        for _ in 0..3 {
            let before = self.cost;
            self.drop_steps();
            self.drop_oddities();
            self.drop_answers();
            self.simplify_pointers();
            self.shorten_inner_strings();
            self.zero_numbers();
            self.shorten_arrays();
            self.lower_pairs();
            self.reduce_numbers();
            if self.cost >= before {
                break;
            }
        }
    }

    fn drop_steps(&mut self) {
        for step in (0..self.input.steps.len()).rev() {
            if self.input.steps.len() > step.max(1) {
                self.attempt(|input| input.remove_step(step));
            }
        }
        self.fold_steps();
        for step in 0..self.input.steps.len() {
            self.bisect(self.input.steps[step].times.into(), |shrinker, times| {
                shrinker.attempt(|input| input.step_mut(step).times = times as u32)
            });
        }
    }

    /// Makes one repeated call of several calls of a function.
    fn fold_steps(&mut self) {
        let (subject, mut start) = (self.worker.subject, 0);
        while start + 1 < self.input.steps.len() {
            let earlier = &self.input.steps[start..self.input.steps.len() - 1];
            let function = earlier[0].function;
            let counts: Vec<u32> =
                earlier.iter().take_while(|step| step.function == function).map(|step| step.times).collect();
            let can_repeat = subject.schema.rules.can_repeat(subject.program, function);
            for length in (2..=counts.len()).rev().filter(|_| can_repeat) {
                let times = counts[..length].iter().sum();
                let fold = |input: &mut Input| {
                    (1..length).for_each(|_| input.remove_step(start + 1));
                    input.step_mut(start).repeat(times);
                };
                if times <= 2 || self.attempt(fold) {
                    break;
                }
            }
            start += 1;
        }
    }

    fn drop_oddities(&mut self) {
        for (variable, _) in self.input.variables.clone() {
            self.attempt(|input| input.variables.retain(|(own, _)| *own != variable));
        }
        for step in 0..self.input.steps.len() {
            for register in 0..self.input.steps[step].registers.len() {
                if !self.input.steps[step].registers[register].is_plain {
                    self.attempt(|input| input.step_mut(step).registers[register].is_plain = true);
                }
                self.drop_readings(self.input.steps[step].registers[register].values);
            }
            for script in self.input.steps[step].scripts.clone() {
                let callee = script.callee;
                for (call, answer) in script.answers.iter().enumerate() {
                    if answer.mode == Mode::Stops {
                        (0..call.min(4)).any(|earlier| {
                            self.attempt(|input| input.step_mut(step).answer_mut(callee, earlier).mode = Mode::Stops)
                        });
                    }
                    if answer.mode != Mode::Usual {
                        self.attempt(|input| input.step_mut(step).answer_mut(callee, call).mode = Mode::Usual);
                    }
                    if !answer.effects.is_empty() {
                        self.attempt(|input| input.step_mut(step).answer_mut(callee, call).effects.clear());
                    }
                }
            }
        }
    }

    /// Makes a loop wait for a register no longer than it must.
    fn drop_readings(&mut self, values: ObjectId) {
        let size = element_size(self.types(), self.input.object(values).element);
        for position in (0..self.elements_read(values, size).saturating_sub(1)).rev() {
            let range = (position * size) as usize..((position + 1) * size) as usize;
            if range.end < self.input.object(values).bytes.len() {
                self.attempt(|input| {
                    let object = input.object_mut(values);
                    object.bytes.drain(range);
                    object.size -= size;
                });
            }
        }
    }

    /// Cuts stretches out of each stub's answers, so that a polling loop goes round no more often than it must.
    fn drop_answers(&mut self) {
        for step in 0..self.input.steps.len() {
            for script in 0..self.input.steps[step].scripts.len() {
                let callee = self.input.steps[step].scripts[script].callee;
                let calls = |log: &Log| {
                    log.calls.iter().filter(|call| (call.step as usize, call.callee) == (step, callee)).count()
                };
                let mut length = calls(&self.log) / 2;
                while length > 0 {
                    let mut start = 0;
                    while start + length < calls(&self.log).min(self.input.steps[step].answers(callee).len())
                        && self.has_budget()
                    {
                        let (before, count) = (self.input.clone(), calls(&self.log));
                        let is_cut = self.attempt(|input| {
                            drop(input.step_mut(step).scripts[script].answers.drain(start..start + length))
                        });
                        if is_cut && calls(&self.log) < count {
                            continue;
                        } else if is_cut {
                            self.insist(|input| *input = before);
                        }
                        start += length;
                    }
                    length /= 2;
                }
            }
        }
    }

    /// Visits the leaves of the best run by position, as that run changes.
    pub fn each_leaf(&mut self, mut visit: impl FnMut(&mut Self, Leaf)) {
        let mut position = 0;
        while let Some(&leaf) = self.log.leaves.get(position).filter(|_| self.has_budget()) {
            visit(self, leaf);
            position += 1;
        }
    }

    fn simplify_pointers(&mut self) {
        let types = self.types();
        self.each_leaf(|shrinker, leaf| {
            let Some(pointer) = shrinker.input.pointer(&leaf).filter(|pointer| !pointer.is_null()) else { return };
            if shrinker.is_initial(&leaf) || shrinker.attempt(|input| input.point(&leaf, Pointer::Null)) {
                return;
            }
            if shrinker.skip_node(&leaf, pointer) {
                return;
            }
            let is_alias = |object| {
                shrinker.input.object(object).parent != Some(leaf.object)
                    || shrinker
                        .log
                        .leaves
                        .iter()
                        .filter(|other| other.shape == Shape::Pointer && other.bits == leaf.bits)
                        .count()
                        > 1
            };
            match pointer {
                Pointer::Into { object, .. } if shrinker.input.object(object).core.is_some() => {
                    shrinker.attempt(|input| input.strip(types, object));
                }
                Pointer::Number(_) if leaf.bits == SPARE_DEVICE => {
                    shrinker.attempt(|input| {
                        let pointer = input.fresh_target(types, leaf.object, leaf.ty);
                        input.point(&leaf, pointer);
                    });
                }
                Pointer::Number(number) if number > 0 => {
                    shrinker.bisect(number as u64, |shrinker, number| shrinker.set(&leaf, number));
                }
                Pointer::Number(_) => drop(shrinker.set(&leaf, u64::MAX)),
                Pointer::Into { object, offset, slides } if offset != 0 || slides || is_alias(object) => {
                    let copy = |input: &mut Input| {
                        let mut copy = input.object(object).clone();
                        copy.parent = Some(leaf.object);
                        copy.bytes.drain(..copy.bytes.len().min(offset as usize));
                        copy.pointers.retain(|(own, _)| *own >= offset);
                        copy.pointers.iter_mut().for_each(|(own, _)| *own -= offset);
                        let is_same_type = copy.is_opaque
                            || types.pointee(leaf.ty).is_some_and(|target| types.same(target, copy.element));
                        let pointer = if is_same_type {
                            Pointer::to(input.add(copy))
                        } else {
                            input.fresh_target(types, leaf.object, leaf.ty)
                        };
                        input.point(&leaf, pointer);
                    };
                    let count = offset / element_size(types, shrinker.input.object(object).element);
                    if !shrinker.attempt(copy) && slides {
                        shrinker.bisect(count.into(), |shrinker, count| shrinker.set(&leaf, count));
                    }
                }
                Pointer::Fixed(_) => {
                    shrinker.attempt(|input| {
                        let pointer = input.fresh_target(types, leaf.object, leaf.ty);
                        input.point(&leaf, pointer);
                    });
                }
                _ => {}
            }
        });
    }

    /// Takes a node out of a list, or puts a child in the place of its parent.
    fn skip_node(&mut self, leaf: &Leaf, pointer: Pointer) -> bool {
        let (Pointer::Into { object, .. }, types) = (pointer, self.types()) else { return false };
        let links = self.log.leaves.iter().filter(|link| link.object == object && types.same(link.ty, leaf.ty));
        let links =
            links.filter_map(|link| self.input.pointer(link)).filter(|link| !link.is_null() && *link != pointer);
        let links: Vec<Pointer> = links.take(2).collect();
        links.into_iter().any(|link| self.attempt(|input| input.point(leaf, link)))
    }

    /// What a leaf is when a row does not mention it.
    pub fn default_bits(&self, leaf: &Leaf) -> u64 {
        self.worker.runner.initial_bits(&self.input, leaf).unwrap_or(0)
    }

    fn is_initial(&self, leaf: &Leaf) -> bool {
        leaf.bits == self.default_bits(leaf)
    }

    /// Resets whole stretches of numbers at once, and then ever shorter ones.
    fn zero_numbers(&mut self) {
        let types = self.types();
        let mut length = self.log.leaves.len();
        while length > 1 {
            let mut start = 0;
            while start < self.log.leaves.len() && self.has_budget() {
                let stretch = self.log.leaves.iter().skip(start).take(length);
                let stretch = stretch
                    .filter(|leaf| matches!(leaf.shape, Shape::Number(_) | Shape::Flag) && !self.is_initial(leaf));
                let changes: Vec<(Leaf, u64)> = stretch.map(|leaf| (*leaf, self.default_bits(leaf))).collect();
                if changes.len() > 1 {
                    self.attempt(|input| changes.iter().for_each(|(leaf, bits)| input.set(types, leaf, *bits)));
                }
                start += length;
            }
            length /= 4;
        }
    }

    fn shorten_arrays(&mut self) {
        let regions = self.log.regions.iter().filter(|region| region.kind == RegionKind::Growing);
        for object in regions.map(|region| region.object).collect::<Vec<_>>() {
            let stride = element_size(self.types(), self.input.object(object).element);
            let mut length = self.elements_read(object, stride) / 2;
            while length > 0 && self.input.object(object).pointers.is_empty() {
                let mut start = 0;
                while start + length < self.elements_read(object, stride) && self.has_budget() {
                    let (before, range) = (self.cost, (start * stride) as usize..((start + length) * stride) as usize);
                    let has_bytes = range.start < self.input.object(object).bytes.len();
                    let is_cut = has_bytes
                        && self.attempt(|input| {
                            let bytes = &mut input.object_mut(object).bytes;
                            bytes.drain(range.start..range.end.min(bytes.len()));
                        });
                    if !is_cut || self.cost >= before {
                        start += length;
                    }
                }
                length /= 2;
            }
        }
    }

    /// The same for the characters of an array in a struct, where what follows the array has to stay in its place.
    fn shorten_inner_strings(&mut self) {
        let types = self.types();
        let is_inner = |leaf: &&Leaf| {
            leaf.size() == 1 && leaf.bits != 0 && types.record(self.input.object(leaf.object).element).is_some()
        };
        let mut bytes: Vec<(ObjectId, usize)> =
            self.log.leaves.iter().filter(is_inner).map(|leaf| (leaf.object, leaf.offset as usize)).collect();
        bytes.sort_unstable();
        for string in bytes.chunk_by(|left, right| (left.0, left.1 + 1) == *right).filter(|string| string.len() > 8) {
            let ((object, first), mut end) = (string[0], string[0].1 + string.len());
            let mut length = string.len() / 2;
            while length > 0 {
                let mut start = first;
                while start + length <= end && self.has_budget() {
                    let is_cut = self.attempt(|input| {
                        if let Some(rest) = input.object_mut(object).bytes.get_mut(start..end) {
                            rest[..length].fill(0);
                            rest.rotate_left(length);
                        }
                    });
                    if is_cut { end -= length } else { start += length }
                }
                length /= 2;
            }
        }
    }

    fn elements_read(&self, object: ObjectId, stride: u32) -> u32 {
        self.log
            .leaves
            .iter()
            .filter(|leaf| leaf.object == object)
            .map(|leaf| leaf.offset / stride + 1)
            .max()
            .unwrap_or(0)
    }

    /// Where only the difference of two large numbers matters, neither can shrink alone.
    fn lower_pairs(&mut self) {
        let types = self.types();
        let is_large = |leaf: &&Leaf| {
            matches!(leaf.shape, Shape::Number(scalar) if scalar.domain != Domain::Float) && leaf.bits > 0xFFFF
        };
        let large: Vec<Leaf> = self.log.leaves.iter().filter(is_large).take(4).copied().collect();
        for (position, first) in large.iter().enumerate() {
            for second in large[..position].iter().filter(|second| second.shape == first.shape) {
                let values = [first, second].map(|leaf| self.input.get(leaf));
                let lower = |input: &mut Input| {
                    [first, second]
                        .into_iter()
                        .zip(values)
                        .for_each(|(leaf, bits)| input.set(types, leaf, bits - values[0].min(values[1])))
                };
                if values[0].abs_diff(values[1]) < values[0].min(values[1]) {
                    self.attempt(lower);
                }
            }
        }
    }

    fn reduce_numbers(&mut self) {
        self.each_leaf(|shrinker, leaf| {
            let default = shrinker.default_bits(&leaf);
            if leaf.bits == default
                || matches!(leaf.shape, Shape::Pointer | Shape::Length)
                || shrinker.set(&leaf, default)
            {
                return;
            }
            let Shape::Number(scalar) = leaf.shape else { return };
            if leaf.bits == SPARE_DEVICE && !shrinker.log.devices.is_empty() {
                return;
            }
            let preferred = shrinker.preferred_values(&leaf, scalar);
            let nicer = preferred.iter().take_while(|&&bits| bits != leaf.bits);
            if nicer.into_iter().any(|&bits| shrinker.set(&leaf, bits)) || preferred.contains(&leaf.bits) {
                return;
            }
            match scalar.domain {
                Domain::Float => shrinker.round_float(&leaf, scalar),
                _ if is_character(shrinker.types(), &leaf) && (0x20..0x7F).contains(&leaf.bits) => {}
                _ => shrinker.reduce_integer(&leaf, scalar),
            }
        });
    }

    /// The values that read best in this place, the best first.
    fn preferred_values(&self, leaf: &Leaf, scalar: Scalar) -> Vec<u64> {
        let types = self.types();
        match types.kind(leaf.ty) {
            TypeKind::Enum(id) => types.enums[id.index()]
                .constants
                .iter()
                .take(40)
                .map(|(_, value)| *value as u64 & mask(scalar.width))
                .collect(),
            TypeKind::Float(_) => [1.0, -1.0, 2.0, 0.5, 10.0, -2.0, 100.0, 1000.0, 1e10, -1e10]
                .map(|value| float_bits(value, scalar.width))
                .to_vec(),
            _ if is_character(types, leaf) => b"a1A0 .-\n".map(u64::from).to_vec(),
            _ if scalar.domain == Domain::Signed => vec![1, mask(scalar.width), 2],
            _ => vec![1, 2],
        }
    }

    /// Fewer digits, and failing that fewer bits of the significand.
    fn round_float(&mut self, leaf: &Leaf, scalar: Scalar) {
        let value = float_value(leaf.bits, scalar.width);
        let with_digits =
            |digits: usize| format!("{value:.digits$e}").parse().map(|value| float_bits(value, scalar.width));
        let decimal = [0, 1, 2, 4, 7].into_iter().filter_map(|digits| with_digits(digits).ok());
        let binary = [8, 4, 2].map(|part| leaf.bits & !(mask(scalar.width) >> (12 + scalar.width / part)));
        let _ = decimal.chain(binary).any(|bits| bits == leaf.bits || self.set(leaf, bits));
    }

    fn reduce_integer(&mut self, leaf: &Leaf, scalar: Scalar) {
        let types = self.types();
        let is_negative = scalar.domain == Domain::Signed && sign_extend(leaf.bits, scalar.width) < 0;
        let signed =
            |magnitude: u64| if is_negative { magnitude.wrapping_neg() & mask(scalar.width) } else { magnitude };
        // Inputs that must stay equal can only shrink together.
        let equals: Vec<Leaf> = self
            .log
            .leaves
            .iter()
            .filter(|other| other.bits == leaf.bits && other.shape == leaf.shape)
            .take(8)
            .copied()
            .collect();
        let magnitude = self.bisect(signed(leaf.bits), |shrinker, magnitude| shrinker.set(leaf, signed(magnitude)));
        if magnitude == signed(leaf.bits) && equals.len() > 1 {
            self.bisect(magnitude, |shrinker, magnitude| {
                shrinker.attempt(|input| equals.iter().for_each(|leaf| input.set(types, leaf, signed(magnitude))))
            });
        } else if magnitude > 0xFF && !is_negative && magnitude.count_ones() > 2 {
            // Flags: clear every bit that does not matter.
            let mut bits = magnitude;
            for part in (0..64).step_by(4).rev().map(|shift| 0xF << shift).filter(|part| magnitude & part != 0) {
                bits &= if self.set(leaf, bits & !part) { !part } else { u64::MAX };
            }
        }
    }

    /// The least magnitude that is accepted, if acceptance is monotonic: first its number of bits, then the rest.
    fn bisect(&mut self, mut high: u64, mut accepts: impl FnMut(&mut Self, u64) -> bool) -> u64 {
        let mut low = 0;
        let mut refusals = 0;
        while high - low > 1 && self.has_budget() {
            let (low_bits, high_bits) = (64 - low.leading_zeros(), 64 - high.leading_zeros());
            let middle =
                if high_bits > low_bits + 1 { 1 << ((low_bits + high_bits) / 2) >> 1 } else { low + (high - low) / 2 }
                    .max(low + 1);
            if accepts(self, middle) {
                (high, refusals) = (middle, 0);
            } else {
                (low, refusals) = (middle, refusals + 1);
                // A value that must be exact would take a run for each of its bits to confirm.
                if refusals == 8 && high - low > 2 && !accepts(self, high - 1) {
                    break;
                }
                high -= u64::from(refusals == 8 && high - low > 2);
            }
        }
        high
    }
}

pub(super) fn is_character(types: &Types, leaf: &Leaf) -> bool {
    types.integer(leaf.ty).is_some_and(|integer| {
        integer.rank == Rank::PlainChar
            || (integer.rank == Rank::Char && leaf.source == Source::Target && (0x20..0x7F).contains(&leaf.bits))
    })
}
