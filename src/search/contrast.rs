//! Runs an input on the original and on a mutant or a later version, and tells whether a row could see a difference.

use super::Subject;
use super::corpus::ends_well;
use super::tuning::budget::{HANG_SPARE_STEPS, HANG_STEP_FACTOR, MOST_MISSING_BYTES};
use crate::goals::mutation::Detection;
use crate::search::input::{
    Bound, Change, Input, Leaf, Log, Mode, Pointer, RegionKind, Root, RunResult, Runner, Shape, Sight, Source, field_at,
};
use crate::table::UNSET_BYTES;
use dtl_ir::{FunctionId, GoalId, Origin, VariableScope, address};
use dtl_vm::memory::{Memory, PLAIN, UNREAD};
use dtl_vm::{Code, RunLimit, Stop};

/// A row says only what the original's run reads and changes. This is what it must say besides.
#[derive(Clone, Debug, Default)]
pub struct Contrast {
    pub verdict: Detection,
    /// The numbers that only the mutant reads.
    pub leaves: Vec<Leaf>,
    /// The bytes that the two runs leave different. Their values mean nothing.
    pub changes: Vec<Change>,
    /// A stub that only the mutant calls.
    pub uncalled: Option<FunctionId>,
    /// Whether only the mutant prints to `stdout`, and to `stderr`.
    pub is_silent: [bool; 2],
    /// What the code's own functions or a header show differently.
    pub sight: Option<Sight>,
    /// The row may name static variables and private members.
    pub shows_insides: bool,
    /// The two leave something different that no row sees yet.
    pub differs_inside: bool,
}

/// A byte's object as a row names it, that object in the memory of the run that wrote it, and its address in the other.
type LoneWrite = (Root, u32, u64);

impl Contrast {
    /// `leaf` is what the place holds in the run that did not write it.
    fn note_write(&mut self, writer: &Memory, (root, object, at): LoneWrite, leaf: Leaf) {
        let start = address::offset(at) as usize;
        let written = writer.bytes(object).get(start..start + leaf.size as usize);
        let Some(written) = written.filter(|_| leaf.shape != Shape::Pointer) else { return };
        if writer.decode(written, leaf.scalar()) != leaf.bits {
            self.changes.push(Change { root, bytes: vec![(start as u32, written[0])], is_freed: false });
        }
        self.leaves.push(leaf);
    }
}

pub(super) struct Contrasts<'a> {
    pub original: Runner<'a>,
    pub mutant: Runner<'a>,
    /// The mutant is a later version. It may read more of an array than the original does, and any fault of it counts.
    pub is_version: bool,
    pub may_look_inside: bool,
    /// No row should reach these goals.
    avoided: &'a [GoalId],
}

fn hang_limit(steps: u64) -> RunLimit {
    RunLimit::steps(HANG_STEP_FACTOR * steps + HANG_SPARE_STEPS)
}

/// Whether a run went before the start of an array, which no room at its end would help.
fn has_slid(input: &Input, grown: &Input) -> bool {
    input.objects.iter().zip(&grown.objects).any(|(before, after)| {
        before.pointers.iter().any(|&(place, pointer)| match (pointer, after.pointer(place)) {
            (Pointer::Into { object, offset, .. }, Some(Pointer::Into { object: same, offset: moved, .. })) => {
                object == same && moved > offset
            }
            _ => false,
        })
    })
}

impl<'a> Contrasts<'a> {
    pub fn new(subject: &'a Subject, mutated: &'a Code, avoided: &'a [GoalId]) -> Self {
        let runner = |code| Runner::new(subject.program, code, subject.schema);
        Self {
            original: runner(&subject.code),
            mutant: runner(mutated),
            is_version: false,
            may_look_inside: false,
            avoided,
        }
    }

    pub fn of_versions(old: &'a Subject, new: &'a Subject) -> Self {
        Self {
            mutant: Runner::new(new.program, &new.code, new.schema),
            is_version: true,
            ..Self::new(old, &old.code, &[])
        }
    }

    /// Leaves out the differences that compiled rows often fail to show: a read of unset memory that changes nothing
    /// else, and one deep inside an object.
    pub fn become_wary(&mut self) {
        self.mutant.machine.unset_byte = Some(UNSET_BYTES[0]);
    }

    fn is_wary(&self) -> bool {
        self.mutant.machine.unset_byte.is_some()
    }

    pub fn work(&self) -> u64 {
        self.original.work + self.mutant.work
    }

    /// `steps` is about what the original needs.
    pub fn of(&mut self, input: &mut Input, steps: u64) -> Contrast {
        self.original.machine.set_limit(hang_limit(steps));
        let observed = self.original.observe(input, false);
        self.against(observed, input, steps)
    }

    /// The same, for an input that the original has just been observed on.
    pub fn against(
        &mut self,
        (expected, changes): (RunResult, Vec<Change>),
        input: &mut Input,
        steps: u64,
    ) -> Contrast {
        self.mutant.machine.set_limit(hang_limit(steps));
        if !ends_well(expected) || self.avoided.iter().any(|&goal| self.original.machine.coverage.count(goal) > 0) {
            return Contrast::default();
        }
        let mut grown = input.clone();
        let (mut outcome, mut mutated) = self.mutant.observe(&mut grown, false);
        let needs_room = self.is_version && self.has_overrun(input, &grown) && !has_slid(input, &grown);
        if needs_room && !self.breaks_bound(input, &grown) {
            let regions = self.original.log().regions.iter().filter(|region| region.kind == RegionKind::Growing);
            for object in regions.map(|region| region.object) {
                let own = input.object_mut(object);
                own.size = own.size.max(grown.object(object).size);
            }
            return self.of(input, steps);
        }
        let (leaves, unsaid) = self.further_leaves(input);
        let mut has_overrun = self.has_overrun(input, &grown);
        if !unsaid.is_empty() {
            grown = input.clone();
            for leaf in unsaid.iter().filter(|leaf| leaf.object.index() < input.objects.len()) {
                match leaf.shape {
                    Shape::Pointer => grown.point(leaf, Pointer::Null),
                    _ if leaf.offset + leaf.size > input.object(leaf.object).size => {}
                    _ => grown.set(&self.original.machine.program.types, leaf, 0),
                }
            }
            (outcome, mutated) = self.mutant.observe(&mut grown, false);
            has_overrun = self.has_overrun(input, &grown);
        }
        let mut contrast = Contrast {
            leaves,
            shows_insides: self.may_look_inside || self.original.log().standing.is_internal(),
            ..Contrast::default()
        };
        contrast.verdict = match outcome {
            _ if self.only_moves_a_failure(input) => Detection::Unnoticed,
            _ if has_overrun => Detection::Sanitized,
            Err(Stop::OutOfSteps) => Detection::Hangs,
            Err(Stop::Fault(fault)) if outcome != expected && self.is_version => {
                Detection::of_fault(fault).max(Detection::Sanitized)
            }
            Err(Stop::Fault(fault)) if outcome != expected => Detection::of_fault(fault),
            _ if !ends_well(outcome) => Detection::Undecided,
            _ if outcome != expected => Detection::Fails,
            _ => {
                contrast.changes = if outcome.is_ok() { self.differences(&changes, &mutated) } else { Vec::new() };
                contrast.changes.retain(|change| contrast.shows_insides || self.original.is_public(change.root));
                let looks_same = self.original.outward_digest(expected) == self.mutant.outward_digest(outcome);
                let is_only_deep = !looks_same
                    && self.is_wary()
                    && self.original.surface_digest(expected) == self.mutant.surface_digest(outcome);
                let mut is_same = (looks_same || is_only_deep)
                    && (self.original.log().loses_memory || !self.mutant.log().loses_memory);
                contrast.differs_inside =
                    outcome.is_ok() && (is_only_deep || self.original.inward_digest() != self.mutant.inward_digest());
                if is_same && contrast.changes.is_empty() && contrast.differs_inside && !self.is_wary() {
                    let theirs = self.mutant.look();
                    contrast.sight = self.original.look().into_iter().find(|sight| sight.differs_from(&theirs));
                    is_same = contrast.sight.is_none();
                }
                if is_same && outcome.is_ok() && contrast.changes.is_empty() {
                    self.note_lone_writes(input, &mut grown, &mut contrast);
                }
                self.note_extra_effects(&mut contrast);
                if is_same && contrast.changes.is_empty() { Detection::Unnoticed } else { Detection::Fails }
            }
        };
        contrast
    }

    /// Whether the mutant just does not make the allocation that fails. How often code allocates is its own business.
    fn only_moves_a_failure(&self, input: &Input) -> bool {
        let fails = |log: &Log| {
            log.calls.iter().filter(|call| call.has_real_function).any(|call| {
                let answer = input
                    .steps
                    .get(call.step as usize)
                    .and_then(|step| step.answers(call.callee).get(call.number as usize));
                answer.is_some_and(|answer| answer.mode == Mode::Fails)
            })
        };
        fails(self.original.log()) != fails(self.mutant.log())
    }

    /// The leaves that only the mutant read: those that a row can state, and those that it leaves zero.
    fn further_leaves(&self, input: &Input) -> (Vec<Leaf>, Vec<Leaf>) {
        let (log, places) = (self.original.log(), |leaf: &Leaf| (leaf.object, leaf.offset));
        let theirs = &self.mutant.log().leaves;
        if theirs.iter().map(places).eq(log.leaves.iter().map(places).take(theirs.len())) {
            return Default::default();
        }
        let read: rustc_hash::FxHashSet<_> = log.leaves.iter().map(places).collect();
        let further = theirs.iter().filter(|leaf| leaf.shape != Shape::Length && !read.contains(&places(leaf)));
        let is_placed = |leaf: &Leaf| match leaf.source {
            Source::Variable(variable) if input.variable(variable) == Some(leaf.object) => true,
            _ => log.regions.iter().any(|region| region.object == leaf.object),
        };
        let (said, mut unsaid): (Vec<Leaf>, Vec<Leaf>) = further.partition(|leaf| {
            leaf.shape != Shape::Pointer && is_placed(leaf) && leaf.offset + leaf.size <= input.object(leaf.object).size
        });
        unsaid.retain(|leaf| leaf.bits != 0 && self.mutant.initial_bits(input, leaf) != Some(leaf.bits));
        (said, unsaid)
    }

    /// Whether an array had to grow for the mutant. In a row it keeps the original's size, so the mutant would overrun it.
    fn has_overrun(&self, input: &Input, grown: &Input) -> bool {
        let mut arrays = self.original.log().regions.iter().filter(|region| region.kind == RegionKind::Growing);
        arrays.any(|region| {
            grown.objects.get(region.object.index()).is_some_and(|after| after.size > input.object(region.object).size)
        })
    }

    /// Whether only the mutant goes past the end of a string, or past the length that comes with an array.
    fn breaks_bound(&self, input: &Input, grown: &Input) -> bool {
        let (program, last) = (self.original.machine.program, input.steps.last());
        last.into_iter().flat_map(|step| Bound::all_of(program, step.function)).any(|bound| {
            let extent = |runner: &Runner, input| bound.extent(input, runner.log(), &runner.machine.memory);
            let size = bound.size(program, input);
            let fits = bound.object(input).is_some_and(|object| Some(input.object(object).size) <= size);
            fits && extent(&self.original, input) <= size && extent(&self.mutant, grown) > size
        })
    }

    /// No row can check padding.
    fn is_padding(&self, root: Root, offset: u32) -> bool {
        let (program, regions) = (self.original.machine.program, &self.original.log().regions);
        let element = match root {
            Root::Variable(variable) => Some(program.variable(variable).ty),
            Root::Object(object) => regions.iter().find(|region| region.object == object).map(|region| region.element),
        };
        element.is_some_and(|element| field_at(&program.types, element, offset, false).is_none())
    }

    fn differences(&self, ours: &[Change], theirs: &[Change]) -> Vec<Change> {
        let (program, log) = (self.original.machine.program, self.original.log());
        let has_name = |root: &Root| match *root {
            Root::Object(object) => log.regions.iter().any(|region| region.object == object),
            Root::Variable(id) => {
                let variable = program.variable(id);
                variable.scope == VariableScope::File && (variable.origin != Origin::Model || variable.name == "errno")
            }
        };
        let mut roots: Vec<Root> = ours.iter().chain(theirs).map(|change| change.root).filter(has_name).collect();
        roots.sort_unstable();
        roots.dedup();
        let difference = |root: Root| {
            let sides = [ours, theirs].map(|changes| changes.iter().find(|change| change.root == root));
            let [left, right] = sides.map(|change| change.map_or(&[][..], |change| &change.bytes));
            let only = |own: &[(u32, u8)], other: &[(u32, u8)]| -> Vec<(u32, u8)> {
                own.iter().filter(|byte| other.binary_search(byte).is_err()).copied().collect()
            };
            let mut bytes = [only(left, right), only(right, left)].concat();
            bytes.sort_unstable();
            bytes.dedup_by_key(|(offset, _)| *offset);
            bytes.retain(|&(offset, _)| !self.is_version || !self.is_padding(root, offset));
            let is_freed = sides[0].is_some_and(|change| change.is_freed);
            (!bytes.is_empty() && !is_freed).then_some(Change { root, bytes, is_freed })
        };
        roots.into_iter().filter_map(difference).collect()
    }

    /// Where only one of the two writes, what the row puts there beforehand matters, although neither run reads it.
    fn note_lone_writes(&mut self, input: &mut Input, grown: &mut Input, contrast: &mut Contrast) {
        for (root, written, at) in self.lone_writes([&self.original, &self.mutant], contrast) {
            let Some(mut leaf) = self.mutant.read_late(grown, at) else { continue };
            if let (Root::Variable(variable), false) = (root, leaf.shape == Shape::Pointer) {
                leaf.object = input.variable(variable).unwrap_or_else(|| {
                    let object = input.add(grown.object(leaf.object).clone());
                    input.variables.push((variable, object));
                    object
                });
            }
            contrast.note_write(&self.original.machine.memory, (root, written, at), leaf);
        }
        let extra =
            if self.is_version { self.lone_writes([&self.mutant, &self.original], contrast) } else { Vec::new() };
        for (root, written, at) in extra {
            let Some(leaf) = self.original.read_late(input, at) else { continue };
            contrast.note_write(&self.mutant.machine.memory, (root, written, at), leaf);
        }
    }

    /// The first bytes that a row could check, which the writer has set and the other has left unread.
    fn lone_writes(&self, [writer, other]: [&Runner; 2], contrast: &Contrast) -> Vec<LoneWrite> {
        let (memory, theirs) = (&writer.machine.memory, other.log());
        let arrays = writer.log().regions.iter().filter(|region| region.kind == RegionKind::Growing);
        let arrays = arrays.filter_map(|region| {
            let twin = theirs.regions.iter().find(|twin| twin.object == region.object)?;
            Some((Root::Object(region.object), region.memory, twin.memory))
        });
        let mut variables: Vec<_> = memory.touched_variables().collect();
        variables.sort_unstable();
        let variables = variables.into_iter().map(|variable| {
            let number = address::object(address::of_variable(variable));
            (Root::Variable(variable), number, number)
        });
        let blank_reads = &writer.log().blank_reads;
        let is_seen = |&(root, ..): &(Root, u32, u32)| contrast.shows_insides || self.original.is_public(root);
        let lone = arrays.chain(variables).filter(is_seen).flat_map(|(root, own, twin)| {
            let states = memory.states(own).iter().zip(other.machine.memory.states(twin)).enumerate();
            let was_read = move |offset: usize| blank_reads.contains(&(own, offset as u32));
            let offsets =
                states.filter(move |&(offset, (own, twin))| *own == PLAIN && *twin == UNREAD && !was_read(offset));
            offsets.map(move |(offset, _)| (root, own, address::of_object(twin) + offset as u64))
        });
        lone.take(MOST_MISSING_BYTES).collect()
    }

    fn note_extra_effects(&self, contrast: &mut Contrast) {
        let stubs = |log: &Log| -> Vec<FunctionId> {
            log.calls.iter().filter(|call| call.is_listed).map(|call| call.callee).collect()
        };
        let (ours, [original, mutant]) = (stubs(self.original.log()), [&self.original.machine, &self.mutant.machine]);
        let is_extra =
            |callee: &FunctionId| !ours.contains(callee) && callee.index() < original.program.functions.len();
        contrast.uncalled =
            stubs(self.mutant.log()).into_iter().find(is_extra).filter(|_| !self.original.log().has_more_calls);
        contrast.is_silent =
            [0, 1].map(|stream| original.output()[stream].is_empty() && !mutant.output()[stream].is_empty());
    }
}
