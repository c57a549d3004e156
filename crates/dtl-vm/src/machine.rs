//! The interpreter's state, and the way in: reset it, call a function, look at what happened.

use super::code::{Code, Site};
use super::coverage::Coverage;
use super::frames::Stack;
use super::memory::{Memory, ObjectKind, PLAIN};
use super::symbolic::Symbolic;
use super::{Environment, Stop};
use dtl_ir::{CallPolicy, FunctionId, Program, VariableId, address};
use dtl_smt::Term;

/// Concrete bits. Where they depend on an input, `term` says how.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    pub bits: u64,
    pub term: Option<Term>,
}

impl From<u64> for Value {
    fn from(bits: u64) -> Self {
        Self { bits, term: None }
    }
}

/// When the environment is asked about a call of a function that has a real definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interception {
    Never,
    Always,
    /// The call is a stub unless this argument is `stdout` or `stderr`.
    OtherStreams(usize),
    /// The same, but the environment is asked about those two streams as well.
    AllStreams(usize),
}

/// When a run is given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunLimit {
    pub steps: u64,
    /// Whether a run that is out of steps goes on for a while to see if its state repeats.
    pub looks_for_cycles: bool,
}

impl RunLimit {
    pub fn steps(steps: u64) -> Self {
        Self { steps, looks_for_cycles: false }
    }
}

pub struct Machine<'a> {
    pub program: &'a Program,
    pub code: &'a Code,
    pub memory: Memory,
    pub coverage: Coverage,
    pub symbolic: Symbolic,
    /// Memory that was never set reads as this byte, as it would in compiled code, and is no fault.
    pub unset_byte: Option<u8>,
    pub(super) steps: u64,
    pub(super) limit: RunLimit,
    pub(super) output: [Vec<u8>; 2],
    pub(super) site: Site,
    pub(super) stop_site: Option<Site>,
    /// The calls on the way to `stop_site`, the outermost first.
    pub(super) stop_callers: Vec<Site>,
    /// The last call that the unit's own code made.
    pub(super) unit_site: Site,
    /// The locals of running functions whose blocks have ended.
    pub(super) ended_locals: Vec<u32>,
    pub(super) fault_address: u64,
    pub(super) unsupported_reason: String,
    pub(super) used_address: bool,
    pub(super) numbered_object: u32,
    pub(super) restored_address: bool,
    pub(super) forged_pointer: bool,
    pub(super) loaded_number_as_pointer: bool,
    pub(super) null_arguments: u32,
    pub(super) errno: Option<VariableId>,
    /// How often the run has dealt with a stub, a device or a watched object.
    pub(super) interactions: u64,
    pub(super) access_number: u64,
    /// Whether one access is being carried out byte by byte.
    pub(super) is_in_pieces: bool,
    pub(super) interceptions: Vec<Interception>,
    pub(super) spare_stacks: Vec<Stack>,
    /// What `snprintf` gave for a conversion, a double and a size. It is slow, and most variants of an input ask the same.
    pub(super) formatted_floats: rustc_hash::FxHashMap<(std::ffi::CString, u64, u64), (Vec<u8>, i32)>,
    /// The variables whose initial values are unknown and are no inputs either, in ascending order.
    pub(super) unknown_variables: Vec<VariableId>,
}

impl<'a> Machine<'a> {
    /// `is_input` says which variables start out unread, so that the environment is asked for their values.
    pub fn new(program: &'a Program, code: &'a Code, is_input: impl Fn(VariableId) -> bool) -> Self {
        let interceptions = program.functions.iter().map(|function| match function.policy {
            CallPolicy::Allocator => Interception::Always,
            CallPolicy::Print { stream: Some(position) } => Interception::OtherStreams(position),
            _ => Interception::Never,
        });
        let variables = (0..program.variables.len()).map(VariableId::new);
        let unknown_variables =
            variables.filter(|&id| program.variable(id).is_initial_unknown && !is_input(id)).collect();
        Self {
            program,
            code,
            memory: Memory::new(program, is_input),
            coverage: Coverage::new(program.goals.len()),
            symbolic: Symbolic::default(),
            unset_byte: None,
            steps: 0,
            limit: RunLimit::steps(u64::MAX),
            output: Default::default(),
            site: 0,
            stop_site: None,
            stop_callers: Vec::new(),
            unit_site: 0,
            ended_locals: Vec::new(),
            fault_address: 0,
            unsupported_reason: String::new(),
            used_address: false,
            numbered_object: 0,
            restored_address: false,
            forged_pointer: false,
            loaded_number_as_pointer: false,
            null_arguments: 0,
            errno: program.errno(),
            interactions: 0,
            access_number: 0,
            is_in_pieces: false,
            interceptions: interceptions.collect(),
            spare_stacks: Vec::new(),
            formatted_floats: Default::default(),
            unknown_variables,
        }
    }

    /// Returns to the program's initial state. With `with_terms`, the next run also records its path.
    pub fn reset(&mut self, with_terms: bool) {
        self.steps = self.memory.reset() as u64 / 64;
        self.coverage.reset();
        self.symbolic.reset(with_terms);
        self.output.iter_mut().for_each(Vec::clear);
        (self.stop_site, self.fault_address) = (None, 0);
        self.stop_callers.clear();
        self.ended_locals.clear();
        (self.used_address, self.restored_address, self.forged_pointer) = (false, false, false);
        (self.loaded_number_as_pointer, self.null_arguments) = (false, 0);
    }

    /// Holds for every later run.
    pub fn set_limit(&mut self, limit: RunLimit) {
        self.limit = limit;
    }

    /// Whether later runs with terms join two arms that only compute into one path.
    pub fn merge_branches(&mut self, merges: bool) {
        self.symbolic.merges = merges;
    }

    /// Says that the terms of this run leave out something that could have happened, so they prove nothing.
    pub fn note_approximation(&mut self) {
        self.symbolic.is_approximate = true;
    }

    /// Does something that leaves no trace in the run, but for the steps that it takes.
    pub fn aside<T>(&mut self, limit: u64, action: impl FnOnce(&mut Self) -> T) -> T {
        let (memory, mark, output) = (self.memory.checkpoint(), self.coverage.mark(), self.output.clone());
        let ending = (self.limit, self.stop_site, self.used_address, self.null_arguments);
        self.limit = RunLimit::steps(self.steps + limit);
        let result = action(self);
        self.steps += self.memory.restore(&memory) as u64 / 64;
        self.coverage.retain_since(mark, |_| false);
        self.output = output;
        (self.limit, self.stop_site, self.used_address, self.null_arguments) = ending;
        result
    }

    /// Counts an environment's own work as so many instructions.
    pub fn charge(&mut self, steps: u64) {
        self.steps += steps;
    }

    /// Says where a run stopped that its environment ends, or with `None` that no code of the user's is to blame.
    pub fn blame(&mut self, site: Option<Site>) {
        self.stop_site = site;
    }

    /// The number that the target has for a pointer, as a cast gives it.
    pub fn number_of(&mut self, pointer: u64) -> Result<u64, Stop> {
        self.note_conversion(pointer, false);
        Ok(self.stored_form(pointer.into(), dtl_ir::Scalar::POINTER)?.bits)
    }

    /// Notes a conversion between a pointer and a number. False if a number only happens to equal one of our addresses.
    pub(super) fn note_conversion(&mut self, bits: u64, makes_pointer: bool) -> bool {
        let object = address::object(bits);
        let is_address = object != 0 && (address::function(bits).is_some() || self.memory.object(object).is_some());
        match (makes_pointer, is_address) {
            (true, true) => self.restored_address = true,
            (true, false) => self.forged_pointer = true,
            (false, _) if object == 0 || (bits as i64) < 0 => {}
            (false, _) => (self.used_address, self.numbered_object) = (true, object),
        }
        self.used_address || !is_address
    }

    /// From now on, asks the environment about every call of this function.
    /// Returns what held before, for [`Self::set_interception`].
    pub fn intercept(&mut self, function: FunctionId) -> Option<Interception> {
        self.interceptions.get_mut(function.index()).map(|old| std::mem::replace(old, Interception::Always))
    }

    pub fn set_interception(&mut self, function: FunctionId, interception: Interception) {
        self.interceptions[function.index()] = interception;
    }

    /// A struct or union is passed as the address of a copy, and comes back as the address of a new object.
    /// The result is `None` where the function gave none. An environment may call this while it answers.
    pub fn call(
        &mut self,
        environment: &mut dyn Environment,
        function: FunctionId,
        arguments: &[Value],
    ) -> Result<Option<Value>, Stop> {
        self.call_from_outside(environment, function, (arguments, &[]), None)
    }

    /// The same with the type of each argument, which those for `...` need.
    pub fn call_with_types(
        &mut self,
        environment: &mut dyn Environment,
        function: FunctionId,
        arguments: &[Value],
        types: impl Iterator<Item = dtl_ir::TypeId>,
    ) -> Result<Option<Value>, Stop> {
        let types: Vec<_> = types.map(|ty| crate::ArgumentType { ty, pointee: None, is_extra: false }).collect();
        self.call_from_outside(environment, function, (arguments, &types), None)
    }

    /// Calls a variadic function, whose extra arguments the environment gives as they are asked for.
    pub fn call_with_open_arguments(
        &mut self,
        environment: &mut dyn Environment,
        function: FunctionId,
        arguments: &[Value],
    ) -> Result<Option<Value>, Stop> {
        let extras = self.allocate(ObjectKind::Arguments, 0, PLAIN)?;
        self.call_from_outside(environment, function, (arguments, &[]), Some(extras))
    }

    /// The address of a new object, whose bytes are zero and in the given state.
    #[inline]
    pub fn allocate(&mut self, kind: ObjectKind, size: u64, state: u8) -> Result<u64, Stop> {
        self.steps += size / 64;
        self.memory.allocate(kind, size, state).map(address::of_object).ok_or(Stop::OutOfMemory)
    }

    /// Makes an object longer; the new bytes are zero and in the given state.
    pub fn grow(&mut self, object: u32, size: u64, state: u8) -> Result<(), Stop> {
        self.steps += size / 64;
        let old = self.memory.grow(object, size, state).ok_or(Stop::OutOfMemory)?;
        self.symbolic.copy_bytes(old.start, self.memory.range(object).start, old.len());
        Ok(())
    }

    pub fn unsupported(&mut self, reason: &str) -> Stop {
        reason.clone_into(&mut self.unsupported_reason);
        Stop::Unsupported
    }
}

/// What the current run has done.
impl Machine<'_> {
    pub fn is_out_of_steps(&self) -> bool {
        self.steps > self.limit.steps
    }

    /// Instructions carried out since the last reset, and their equal in other work.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The instruction that is being carried out, whenever the environment is asked or the run stops.
    pub fn site(&self) -> Site {
        self.site
    }

    /// Tells accesses to devices and watched objects apart. The bytes of one bit-field or one copy share a number.
    pub fn access_number(&self) -> u64 {
        self.access_number
    }

    /// Where the run stopped: the innermost instruction of the user's own code.
    pub fn stop_site(&self) -> Option<Site> {
        self.stop_site
    }

    /// The calls that were running when the run stopped, the outermost first.
    pub fn stop_callers(&self) -> &[Site] {
        &self.stop_callers
    }

    /// The address of the access that stopped the run.
    pub fn fault_address(&self) -> u64 {
        self.fault_address
    }

    /// Why the run stopped as unsupported.
    pub fn unsupported_reason(&self) -> &str {
        &self.unsupported_reason
    }

    /// Whether the run turned a pointer into a number, which the compiled code may not repeat.
    pub fn used_address(&self) -> bool {
        self.used_address
    }

    /// The object whose address it turned into a number last.
    pub fn numbered_object(&self) -> u32 {
        self.numbered_object
    }

    /// Whether it turned such a number back into a pointer.
    pub fn restored_address(&self) -> bool {
        self.restored_address
    }

    /// Whether it made a pointer of a number that is no address.
    pub fn forged_pointer(&self) -> bool {
        self.forged_pointer
    }

    /// Whether it loaded a pointer whose bytes are all numbers of the input. Only a run with terms can tell.
    pub fn loaded_number_as_pointer(&self) -> bool {
        self.loaded_number_as_pointer
    }

    /// How many NULLs the run gave to library functions, most of which forbid one even with a length of zero.
    pub fn null_arguments(&self) -> u32 {
        self.null_arguments
    }

    /// The variable that stands for `errno`, if the program uses it.
    pub fn errno(&self) -> Option<VariableId> {
        self.errno
    }

    /// What the run wrote to `stdout` and to `stderr`.
    pub fn output(&self) -> &[Vec<u8>; 2] {
        &self.output
    }
}
