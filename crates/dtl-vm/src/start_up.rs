//! Runs a program's constructors. What they leave behind becomes the initial state of every later run.

use std::collections::BTreeSet;

use super::memory::ObjectKind;
use super::{Code, Environment, Machine, Reply, RunLimit, Stop, StubCall};
use dtl_ir::{
    Function, FunctionId, GoalId, Origin, Program, Rank, Span, TypeKind, Variable, VariableId, VariableScope, address,
};

const STEP_LIMIT: u64 = 200_000_000;

/// A constructor that the interpreter could not follow to its end.
#[derive(Clone, Debug)]
pub struct UnfinishedConstructor {
    pub function: FunctionId,
    pub span: Span,
    pub reason: String,
}

/// No row has given any answers yet, so a stub returns zero.
struct BeforeMain<'a> {
    is_real: &'a dyn Fn(&Function) -> bool,
}

impl Environment for BeforeMain<'_> {
    fn call(&mut self, machine: &mut Machine, call: &StubCall) -> Result<Reply, Stop> {
        match machine.program.functions.get(call.callee.index()) {
            Some(callee) if call.has_real_function || (self.is_real)(callee) => Ok(Reply::Real),
            Some(callee) if !callee.never_returns => call.give(machine, self, None),
            _ => Err(Stop::Stopped),
        }
    }
}

/// `is_real` tells which undefined functions are not stubs. If a constructor cannot be finished, every variable that
/// it or a later one could set is marked as unknown.
pub fn run_constructors(
    program: &mut Program,
    is_real: &dyn Fn(&Function) -> bool,
) -> Result<(), UnfinishedConstructor> {
    if program.start_up.constructors.is_empty() {
        return Ok(());
    }
    let before = program.clone();
    let code = Code::compile(&before);
    let (machine, finished, stop) = run(&before, &code, is_real);
    keep_variables(program, &machine);
    keep_blocks(program, &machine);
    program.windows.clone_from(&machine.memory.windows);
    let lasting = program.variables.len() as u32;
    program.windows.retain(|object| object <= lasting || object >= address::FIRST_FUNCTION);
    let Some(stop) = stop else { return Ok(()) };
    let unfinished = program.start_up.constructors.split_off(finished);
    mark_unknown(program, &unfinished);
    let reason = match stop {
        Stop::Unsupported => machine.unsupported_reason().to_owned(),
        Stop::Fault(fault) => fault.to_string(),
        Stop::OutOfSteps => "it takes too long".to_owned(),
        Stop::OutOfMemory => "it needs too much memory".to_owned(),
        _ => "it does not return".to_owned(),
    };
    let span = machine.stop_site().map_or(before.function(unfinished[0]).span, |site| code.source(site).1);
    Err(UnfinishedConstructor { function: unfinished[0], span, reason })
}

/// What the constructors reach before any test starts. The program may have gained probes since they first ran.
pub fn goals_before_main(program: &Program) -> Vec<GoalId> {
    if program.start_up.constructors.is_empty() {
        return Vec::new();
    }
    let mut before = program.clone();
    for (variable, bytes) in std::mem::take(&mut before.start_up.earlier_values) {
        before.variables[variable.index()].initial = bytes;
    }
    before.variables.iter_mut().for_each(|variable| variable.is_initial_unknown = false);
    let code = Code::compile(&before);
    run(&before, &code, &|_| false).0.coverage.reached
}

/// Gives the machine, how many constructors returned, and why the next one did not.
fn run<'a>(
    program: &'a Program,
    code: &'a Code,
    is_real: &dyn Fn(&Function) -> bool,
) -> (Machine<'a>, usize, Option<Stop>) {
    let mut machine = Machine::new(program, code, |_| false);
    machine.set_limit(RunLimit::steps(STEP_LIMIT));
    for (finished, &constructor) in program.start_up.constructors.iter().enumerate() {
        if let Err(stop) = machine.call(&mut BeforeMain { is_real }, constructor, &[]) {
            return (machine, finished, Some(stop));
        }
    }
    (machine, program.start_up.constructors.len(), None)
}

fn keep_variables(program: &mut Program, machine: &Machine) {
    // Every row starts with `errno` at zero.
    for id in machine.memory.touched_variables().filter(|&id| Some(id) != machine.errno()) {
        let bytes = machine.memory.bytes(address::object(address::of_variable(id)));
        let earlier = std::mem::replace(&mut program.variables[id.index()].initial, without_last_zeros(bytes));
        program.start_up.earlier_values.push((id, earlier));
    }
}

/// Makes variables of the streams and the heap blocks. They keep their numbers, so pointers to them stay valid.
fn keep_blocks(program: &mut Program, machine: &Machine) {
    let (memory, first) = (&machine.memory, address::object(machine.memory.stream(0)));
    let kind = |number: u32| memory.object(number).map(|object| object.kind);
    let is_alive = |&number: &u32| matches!(kind(number), Some(ObjectKind::Heap | ObjectKind::Constant));
    let last = (first..memory.mark().objects).rfind(is_alive).unwrap_or(first);
    let element = program.types.intern(TypeKind::Integer(program.types.layout.integer(Rank::Char, false)));
    program.start_up.first_stream = Some(VariableId::new(program.variables.len()));
    for number in first..=last {
        let bytes = if is_alive(&number) { memory.bytes(number) } else { &[] };
        let ty = program.types.intern(TypeKind::Array { element, length: Some(bytes.len() as u64) });
        program.variables.push(Variable {
            scope: VariableScope::Runtime,
            is_read_only: kind(number) != Some(ObjectKind::Heap),
            size: bytes.len() as u64,
            initial: without_last_zeros(bytes),
            ..Variable::unnamed(ty, Origin::Model, Span::default())
        });
    }
}

fn without_last_zeros(bytes: &[u8]) -> Vec<u8> {
    // Whole words are kept, because callers look for pointers word by word.
    let length = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| (last + 1).next_multiple_of(8));
    bytes[..length.min(bytes.len())].to_vec()
}

/// Marks the writable variables whose addresses these functions can come by, through code or through pointers.
fn mark_unknown(program: &mut Program, functions: &[FunctionId]) {
    let mut pending: Vec<u64> = functions.iter().map(|&function| address::of_function(function)).collect();
    let (mut seen, errno) = (BTreeSet::new(), program.errno());
    while let Some(bits) = pending.pop() {
        if let Some(function) = address::function(bits).and_then(|id| program.functions.get(id.index())) {
            let body = function.body.as_ref().filter(|_| seen.insert(address::object(bits)));
            body.into_iter().for_each(|body| body.visit_constants(&mut |bits| pending.push(bits)));
        } else if let Some(id) = address::variable(bits).filter(|&id| Some(id) != errno)
            && id.index() < program.variables.len()
            && seen.insert(address::object(bits))
        {
            pending.extend(program.pointers_in(&program.variable(id).initial));
            let variable = &mut program.variables[id.index()];
            let is_constant = variable.is_read_only || variable.scope == VariableScope::Presence;
            variable.is_initial_unknown = !is_constant && !variable.declared_in_system_header;
        }
    }
}
