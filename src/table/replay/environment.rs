//! The environment of one test: what it answers, and what it has seen so far.

use rustc_hash::FxHasher;

use super::calls::Calls;
use super::{DeviceMemory, Evaluator, Scope, StubQueue, size_of_access};
use crate::table::{Map, Suite};
use dtl_ir::{FunctionId, Origin, Scalar, address};
use dtl_vm::memory::{PLAIN, UNREAD};
use dtl_vm::{Coverage, Environment, Fault, Machine, Reply, Stop, StubCall, Value};

/// How far into an `extern` array of unknown size a test may reach.
const UNSIZED_LIMIT: u64 = 1 << 20;

/// The table's directives that matter while its tests run.
pub(super) struct Directives {
    pub maps: Vec<Map>,
    pub real: Vec<FunctionId>,
    pub checks_leaks: bool,
}

impl Directives {
    pub fn new(suite: &Suite) -> Self {
        Self { maps: suite.maps.clone(), real: suite.real.clone(), checks_leaks: suite.checks.leaks }
    }
}

pub(super) struct ReplayEnvironment<'t> {
    pub directives: &'t Directives,
    pub scope: &'t Scope<'t>,
    pub calls: Calls<'t>,
    pub stubs: StubQueue<'t>,
    pub devices: DeviceMemory,
    pub has_mismatch: bool,
    /// The blocks that its calls have lost, whether or not that fails the test.
    pub leaks: Vec<dtl_vm::Allocation>,
    pub broken: Vec<crate::table::Location>,
    pub digest: FxHasher,
    /// Whether the code under test is running, rather than a part of the table.
    pub is_calling: bool,
    /// Whether this step's call earns coverage.
    pub is_counted: bool,
    /// The position of the binding for this step's result, so that a returned pointer is not named after itself.
    pub result: Option<usize>,
    /// Whichever of the counted and the incidental coverage is not in the machine at the moment.
    other_coverage: &'t mut Coverage,
}

impl<'t> ReplayEnvironment<'t> {
    pub fn new(directives: &'t Directives, scope: &'t Scope<'t>, counted: &'t mut Coverage) -> Self {
        Self {
            directives,
            scope,
            calls: Calls::default(),
            stubs: StubQueue::default(),
            devices: DeviceMemory::default(),
            has_mismatch: false,
            leaks: Vec::new(),
            broken: Vec::new(),
            digest: FxHasher::default(),
            is_calling: false,
            is_counted: false,
            result: None,
            other_coverage: counted,
        }
    }

    pub fn evaluator<'e, 'm>(&'e mut self, machine: &'e mut Machine<'m>) -> Evaluator<'e, 'm> {
        Evaluator { machine, scope: self.scope, environment: self }
    }

    pub fn set_calling(&mut self, machine: &mut Machine, is_calling: bool) {
        if std::mem::replace(&mut self.is_calling, is_calling) != is_calling && self.is_counted {
            std::mem::swap(&mut machine.coverage, self.other_coverage);
        }
    }

    pub fn start_step(&mut self) {
        self.other_coverage.start_step();
    }

    fn require_mapped(&self, address: u64, scalar: Scalar) -> Result<(), Stop> {
        // The compiled test maps whole pages.
        let pages =
            |map: &Map| map.address & !0xFFF..map.address.saturating_add(map.size).saturating_add(0xFFF) & !0xFFF;
        let is_mapped = |byte: u64| self.directives.maps.iter().any(|map| pages(map).contains(&byte));
        let last = address + u64::from(scalar.width / 8) - 1;
        if is_mapped(address) && is_mapped(last) { Ok(()) } else { Err(Fault::WildPointer.into()) }
    }
}

impl Environment for ReplayEnvironment<'_> {
    fn first_read(&mut self, machine: &mut Machine, address: u64, _size: u64, _is_pointer: bool) -> Result<(), Stop> {
        let states = machine.memory.states_mut(address::object(address));
        states.iter_mut().filter(|state| **state == UNREAD).for_each(|state| *state = PLAIN);
        Ok(())
    }

    fn out_of_bounds(&mut self, machine: &mut Machine, address: u64, size: u64) -> Result<(), Stop> {
        let object = address::object(address);
        let variable = machine.program.variables.get((object as usize).wrapping_sub(1));
        let is_unsized = variable.is_some_and(|variable| variable.origin == Origin::Undefined && variable.size == 0);
        let end = u64::try_from(address::offset(address)).ok().and_then(|start| start.checked_add(size));
        match end.filter(|&end| is_unsized && end <= UNSIZED_LIMIT) {
            Some(end) => machine.grow(object, end.next_power_of_two(), PLAIN),
            None => Err(Fault::OutOfBounds.into()),
        }
    }

    fn call(&mut self, machine: &mut Machine, call: &StubCall) -> Result<Reply, Stop> {
        self.answer(machine, call)
    }

    fn set_calling_back(&mut self, machine: &mut Machine, is_calling: bool) {
        self.set_calling(machine, is_calling);
    }

    fn read_device(&mut self, machine: &mut Machine, address: u64, scalar: Scalar) -> Result<Value, Stop> {
        self.require_mapped(address, scalar)?;
        self.before_watched_read(machine, address, size_of_access(machine, scalar))?;
        Ok(self.devices.read(machine, address, size_of_access(machine, scalar)))
    }

    fn write_device(&mut self, machine: &mut Machine, address: u64, scalar: Scalar, value: Value) -> Result<(), Stop> {
        self.require_mapped(address, scalar)?;
        self.devices.write(machine, address, size_of_access(machine, scalar), value);
        self.after_watched_write(machine, address, size_of_access(machine, scalar));
        Ok(())
    }

    fn before_watched_read(&mut self, machine: &mut Machine, address: u64, size: u64) -> Result<(), Stop> {
        if self.is_calling {
            self.devices.before_read(machine, address, size);
        }
        Ok(())
    }

    fn after_watched_write(&mut self, machine: &mut Machine, address: u64, size: u64) {
        if self.is_calling {
            self.devices.after_write(machine, address, size);
        }
    }
}
