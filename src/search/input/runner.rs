//! Runs an input on a machine, again and again until it has been mended enough to reach an end.

use rustc_hash::FxHashMap;

use super::customs::Reading;
use super::observe::Observer;
use super::stubs::can_be_replaced;
use super::unions::Unions;
use super::{Input, Log, RegionKind, Schema, Source, Spot, Standing};
use crate::table::Allocator;
use dtl_ir::{FunctionId, GoalId, Origin, Program, Scalar, TypeId, address};
use dtl_vm::memory::{ObjectKind, UNREAD};
use dtl_vm::{Code, Environment, Fault, Interception, Machine, Reply, Site, Stop, StubCall, Value};

/// How often one input may be mended and run again.
const RETRY_LIMIT: usize = 12;
/// The last one has to be zero.
const PADDINGS: [u32; 6] = [1, 2, 5, 11, 24, 0];
const HIGHEST_HOST_ADDRESS: u64 = 1 << 48;

/// `Ok` if the last step returned.
pub type RunResult = Result<(), Stop>;

pub struct Runner<'a> {
    pub machine: Machine<'a>,
    pub(super) inputs: InputEnvironment<'a>,
    /// Steps taken in all runs so far.
    pub work: u64,
    pub runs: u64,
}

/// The environment that answers from an input, and adds to it what it lacks.
pub(super) struct InputEnvironment<'a> {
    pub program: &'a Program,
    pub schema: &'a Schema,
    pub input: Input,
    pub log: Log,
    /// By input object: its address.
    pub addresses: Vec<u64>,
    /// By memory object: the region that was laid over it last.
    pub top_region: Vec<Option<u32>>,
    /// For each stub that this step has called: how often, and its last scalar result.
    pub call_counts: Vec<(FunctionId, u32, Value)>,
    pub observer: Option<Observer>,
    /// The address that the run last gave a type, and that type. It tells which member of a union is meant.
    pub last_view: Option<(u64, TypeId)>,
    pub unions: Unions,
    pub allocators: FxHashMap<(Site, FunctionId), Option<Allocator>>,
    pub readers: FxHashMap<(Site, FunctionId), bool>,
    pub fields: FxHashMap<(TypeId, u32, bool), Option<super::Field>>,
    /// The calls of this step since the last one that could have changed anything.
    pub readings: Vec<Reading>,
    /// The variables of another run, which stand for the same leaves in this one.
    pub earlier_variables: FxHashMap<Spot, dtl_smt::Variable>,
    /// Goals that count even in a step that only prepares the way.
    kept_goals: Vec<GoalId>,
    /// So do all the goals of such a step that is sure to be a line of its own.
    counts_lines: bool,
    /// See [`Log::messages`].
    pub keeps_messages: bool,
    /// So many blocks are made before the run, which moves all of its own.
    pub(super) padding: u32,
}

impl<'a> Runner<'a> {
    pub fn new(program: &'a Program, code: &'a Code, schema: &'a Schema) -> Self {
        let mut machine = Machine::new(program, code, |variable| schema.is_input[variable.index()]);
        machine.symbolic.drops_math = schema.is_as_released;
        for (number, _) in program.functions.iter().enumerate().filter(|(_, function)| can_be_replaced(function)) {
            machine.intercept(FunctionId::new(number));
        }
        for &printer in &schema.checked_printers {
            let stream = program.function(printer).policy.stream();
            machine.set_interception(printer, stream.map_or(Interception::Always, Interception::AllStreams));
        }
        let (addresses, top_region, call_counts) = (Vec::new(), Vec::new(), Vec::new());
        let (input, log) = Default::default();
        let inputs = InputEnvironment {
            program,
            schema,
            input,
            log,
            addresses,
            top_region,
            call_counts,
            observer: None,
            last_view: None,
            unions: Unions::default(),
            allocators: FxHashMap::default(),
            readers: FxHashMap::default(),
            fields: FxHashMap::default(),
            readings: Vec::new(),
            earlier_variables: FxHashMap::default(),
            kept_goals: Vec::new(),
            counts_lines: false,
            keeps_messages: false,
            padding: 0,
        };
        Self { machine, inputs, work: 0, runs: 0 }
    }

    pub fn schema(&self) -> &'a Schema {
        self.inputs.schema
    }

    pub fn log(&self) -> &Log {
        &self.inputs.log
    }

    /// What a leaf of a variable is when no test sets it.
    pub fn initial_bits(&self, input: &Input, leaf: &super::Leaf) -> Option<u64> {
        initial_bits(&self.machine, input, leaf)
    }

    /// Makes these goals count in every step, also in those that only prepare the way.
    pub fn keep_goals(&mut self, goals: &[GoalId]) {
        self.inputs.kept_goals = goals.to_vec();
    }

    /// Makes the runs that are observed fill in [`Log::messages`].
    pub fn keep_messages(&mut self) {
        self.inputs.keeps_messages = true;
    }

    /// Makes later runs with terms use the variables of the run that another runner has just made, where they read the
    /// same leaves. The caller hands the terms over.
    pub fn share_variables_of(&mut self, other: &Runner) {
        let log = other.log();
        let spots = log.leaf_of_variable.iter().map(|&leaf| log.leaves.get(leaf as usize).map(super::Leaf::spot));
        let variables = spots.zip((0..).map(dtl_smt::Variable));
        self.inputs.earlier_variables = variables.filter_map(|(spot, variable)| Some((spot?, variable))).collect();
        self.machine.symbolic.earlier_values.clone_from(&other.machine.symbolic.values);
    }

    /// The goals that a test with this input reaches: in its last call, and in any of its lines.
    pub fn goals(&mut self, input: &Input) -> [Vec<GoalId>; 2] {
        [false, true].map(|counts_lines| {
            self.inputs.counts_lines = counts_lines;
            let _ = self.run(&mut input.clone(), false);
            self.inputs.counts_lines = false;
            self.machine.coverage.reached.clone()
        })
    }

    /// Whether the input that has just run would go another way, or show something else, if its blocks lay elsewhere. It
    /// leaves the runner as that run did.
    pub fn depends_on_addresses(&mut self, input: &Input) -> bool {
        if !self.machine.used_address() {
            return false;
        }
        let behaviours = PADDINGS.map(|padding| {
            let (outcome, _) = self.observe_moved(input, padding);
            let goals = self.machine.coverage.reached.iter().filter(|&&goal| self.machine.program.is_own_goal(goal));
            (goals.copied().collect::<Vec<_>>(), self.outward_digest(outcome))
        });
        behaviours.iter().any(|own| *own != behaviours[0])
    }

    /// Runs the input, which gains whatever the run needed and it lacked.
    pub fn run(&mut self, input: &mut Input, with_terms: bool) -> RunResult {
        std::mem::swap(&mut self.inputs.input, input);
        let mut outcome = Err(Stop::Rejected);
        let (mut follows_numbers, mut guesses) = (false, Vec::new());
        self.inputs.unions.start_input();
        for attempt in 1..=RETRY_LIMIT {
            self.machine.reset(with_terms);
            outcome = self.inputs.run(&mut self.machine);
            self.runs += 1;
            self.work += RUN_STEPS + self.machine.steps() + TERM_STEPS * self.machine.symbolic.operations;
            let is_mended = match outcome {
                _ if self.inputs.unions.has_misread && attempt < RETRY_LIMIT => true,
                Err(Stop::Fault(Fault::NullDereference)) => {
                    let has_filled = self.inputs.fill_number(self.machine.fault_address());
                    follows_numbers |= has_filled;
                    has_filled
                        || self.machine.forged_pointer() && self.inputs.fill_integer(self.machine.fault_address())
                        || self.inputs.fill_unset_pointer()
                        || self.machine.forged_pointer()
                            && self.inputs.fill_base_address(self.machine.fault_address(), &mut guesses)
                }
                Ok(()) if self.machine.used_address() && !follows_numbers && attempt < RETRY_LIMIT / 2 => {
                    self.inputs.number_pointer(&self.machine)
                }
                Ok(()) if !self.machine.used_address() && attempt < RETRY_LIMIT => {
                    self.inputs.drop_unused_front(&self.machine)
                }
                _ => false,
            };
            if outcome != Err(Stop::Retry) && !is_mended {
                break;
            }
        }
        // A number that was made to be near one of our addresses may lie on the other side of the real one.
        let is_address = |leaf: &super::Leaf| {
            let bits = if leaf.size == 4 { self.machine.memory.widen(leaf.bits) } else { leaf.bits };
            matches!(leaf.shape, super::Shape::Number(_))
                && address::object(bits) != 0
                && (bits < HIGHEST_HOST_ADDRESS || address::offset(bits).unsigned_abs() < 1 << 24)
        };
        if self.machine.used_address() && self.inputs.log.leaves.iter().any(is_address) {
            outcome = Err(Stop::Rejected);
        }
        self.inputs.log.standing = self.inputs.standing(&self.machine);
        let ends_early = outcome.is_err_and(Stop::is_a_result) && self.inputs.is_preparing();
        if self.inputs.input.is_genuine && (self.inputs.log.standing != Standing::Made || ends_early) {
            outcome = Err(Stop::Rejected);
        }
        // What comes after a step that ends the process is no part of the test.
        if outcome.is_err_and(Stop::is_a_result)
            && self.inputs.input.steps.get(self.inputs.log.step).is_some_and(|step| step.times > 1)
        {
            outcome = Err(Stop::Rejected);
        } else if outcome.is_err_and(Stop::is_a_result) {
            while self.inputs.input.steps.len() > self.inputs.log.step + 1 {
                self.inputs.input.remove_step(self.inputs.log.step + 1);
            }
        }
        std::mem::swap(&mut self.inputs.input, input);
        outcome
    }
}

pub(super) fn initial_bits(machine: &Machine, input: &Input, leaf: &super::Leaf) -> Option<u64> {
    let Source::Variable(variable) = leaf.source else { return None };
    let initial = machine.memory.initial_bytes(variable);
    let bytes = initial.get(leaf.offset as usize..(leaf.offset + leaf.size) as usize);
    bytes
        .filter(|_| input.variable(variable) == Some(leaf.object))
        .map(|bytes| machine.memory.decode(bytes, leaf.scalar()))
}

/// What making and starting a run, and building one term, cost in ordinary instructions.
const RUN_STEPS: u64 = 200;
const TERM_STEPS: u64 = 60;
const REPETITION_STEPS: u64 = 16;

impl InputEnvironment<'_> {
    fn run(&mut self, machine: &mut Machine) -> RunResult {
        self.log.clear();
        self.addresses.clear();
        self.top_region.clear();
        self.last_view = None;
        self.unions.start_attempt();
        // The last call is the one that the test is about.
        if self.input.steps.last().is_some_and(|step| step.times > 1) {
            return Err(Stop::Rejected);
        }
        self.follow_graph()?;
        self.apply_bound()?;
        machine.memory.shift_windows(self.padding);
        (0..self.padding).try_for_each(|_| machine.allocate(ObjectKind::Heap, 1, UNREAD).map(drop))?;
        for &(variable, _) in self.input.variables.iter().filter(|(id, _)| self.schema.is_last_resort[id.index()]) {
            let memory = address::object(address::of_variable(variable));
            machine.memory.touch(memory);
            machine.memory.states_mut(memory).fill(UNREAD);
        }
        for step in 0..self.input.steps.len() {
            self.log.step = step;
            self.call_counts.clear();
            self.readings.clear();
            let (function, times) = (self.input.steps[step].function, self.input.steps[step].times);
            machine.coverage.start_step();
            let start = machine.coverage.mark();
            self.note_set_up(function);
            let result = match self.schema.rules.is_bound(function) {
                true => self.call_under_contract(machine, function),
                false => self.call_freely(machine, function, times),
            };
            // Nothing checks what these calls do, so they earn no goals.
            let is_counted =
                self.counts_lines && self.program.types.pointee(self.program.signature(function).result).is_none();
            if times > 1 && result.is_ok() || self.is_preparing() && !is_counted {
                machine.coverage.retain_since(start, |goal| self.kept_goals.contains(&goal));
            }
            self.log.results.push(result?);
            self.log.made.push(self.made_by(machine, step, result?));
        }
        self.note_lost_blocks(machine)
    }

    /// Whether the step that is running is only there for the sake of a later one.
    pub fn is_preparing(&self) -> bool {
        let is_foreign = || self.program.function(self.input.steps[self.log.step].function).origin == Origin::Linked;
        self.log.step + 1 < self.input.steps.len() && (self.input.is_genuine || is_foreign())
    }

    fn call_freely(&mut self, machine: &mut Machine, function: FunctionId, times: u32) -> Result<Option<Value>, Stop> {
        let signature = self.program.signature(function);
        let mut arguments = Vec::with_capacity(signature.parameters.len());
        for (position, &ty) in signature.parameters.iter().enumerate() {
            arguments.push(self.argument(machine, position, ty)?);
        }
        for _ in 1..times {
            machine.call(self, function, &arguments)?;
            machine.charge(REPETITION_STEPS);
            if machine.is_out_of_steps() {
                return Err(Stop::OutOfSteps);
            }
        }
        self.note_state_before_last(machine);
        match signature.is_variadic {
            true => machine.call_with_open_arguments(self, function, &arguments),
            false => machine.call(self, function, &arguments),
        }
    }

    pub fn argument_object(&mut self, position: usize, ty: TypeId) -> super::ObjectId {
        let (types, step) = (&self.program.types, self.log.step);
        let existing = self.input.steps[step].arguments.get(position).copied();
        match existing.filter(|&object| self.input.object(object).element == ty) {
            Some(object) => object,
            None => {
                let object = self.input.add_value(types, ty);
                let arguments = &mut self.input.step_mut(step).arguments;
                arguments.resize(arguments.len().max(position + 1), object);
                arguments[position] = object;
                object
            }
        }
    }

    pub fn argument(&mut self, machine: &mut Machine, position: usize, ty: TypeId) -> Result<Value, Stop> {
        let object = self.argument_object(position, ty);
        match self.program.types.scalar(ty) {
            Some(_) => self.read_leaf(machine, object, 0, ty, Source::Argument),
            None => self.place(machine, object, ObjectKind::Local, Source::Argument).map(Value::from),
        }
    }
}

impl Environment for InputEnvironment<'_> {
    fn first_read(&mut self, machine: &mut Machine, address: u64, size: u64, is_pointer: bool) -> Result<(), Stop> {
        if is_pointer {
            self.expect_pointer_at(address)?;
        }
        self.read_unread(machine, address, size, is_pointer)
    }

    fn out_of_bounds(&mut self, machine: &mut Machine, address: u64, size: u64) -> Result<(), Stop> {
        self.make_room(machine, address, size)
    }

    fn can_grow(&self, object: u32) -> bool {
        self.base_region(object).is_some_and(|region| region.kind == RegionKind::Growing)
            || self.is_unsized_variable(object)
    }

    fn bytes_after(&mut self, machine: &mut Machine, pointer: u64) -> Result<Value, Stop> {
        Ok(self.read_length(machine, pointer))
    }

    fn copies_as(&mut self, machine: &mut Machine, source: u64, size: u64, target: TypeId) -> Result<(), Stop> {
        self.expect_copy_as(machine, source, size, target)
    }

    fn copied(&mut self, destination: u64, source: u64, size: u64) {
        self.follow_copy(destination, source, size);
    }

    fn view(&mut self, _machine: &mut Machine, pointer: u64, target: TypeId) -> Result<(), Stop> {
        self.last_view = Some((pointer, target));
        if self.program.types.scalar(target).is_some() {
            self.note_member(pointer, target);
        }
        self.note_view(pointer, target);
        if address::offset(pointer) == 0 { self.retype(address::object(pointer), target) } else { Ok(()) }
    }

    fn unrelated_pointers(&mut self, _machine: &mut Machine, left: u64, right: u64) -> Result<(), Stop> {
        self.join_arrays(left, right)
    }

    fn call(&mut self, machine: &mut Machine, call: &StubCall) -> Result<Reply, Stop> {
        self.log.sent_values.extend(call.arguments.iter().filter(|_| machine.symbolic.is_on));
        self.answer(machine, call)
    }

    fn extra_argument(&mut self, machine: &mut Machine, position: usize, ty: TypeId) -> Result<Value, Stop> {
        let step = &self.input.steps[self.log.step];
        let position = self.program.signature(step.function).parameters.len() + position;
        if position > 24 || !self.program.types.can_be_named(ty) {
            return Err(Stop::Rejected);
        }
        self.argument(machine, position, ty)
    }

    fn before_volatile_read(&mut self, machine: &mut Machine, address: u64, scalar: Scalar) -> Result<(), Stop> {
        self.interrupt(machine, address, scalar)
    }

    fn read_device(&mut self, machine: &mut Machine, address: u64, scalar: Scalar) -> Result<Value, Stop> {
        self.read_register(machine, address, scalar, Default::default())
    }

    fn write_device(&mut self, machine: &mut Machine, address: u64, scalar: Scalar, value: Value) -> Result<(), Stop> {
        self.log.sent_values.extend(machine.symbolic.is_on.then_some(value));
        self.write_register(machine, address, scalar, value)
    }
}
