//! The faults for which the search is to blame, since it passed what no caller would.

use rustc_hash::FxHashSet;

use crate::search::input::{Input, Leaf, Making, Mode, Pointer, RegionKind, Shape, Source};
use crate::search::worker::Worker;
use crate::table::roles;
use dtl_ir::{FunctionId, VariableScope};
use dtl_vm::Fault;

/// Whether the shape of the input explains the fault of the run that the worker has just made.
pub(in crate::search) fn has_excuse(worker: &Worker, input: &Input, fault: Fault) -> bool {
    let (program, log) = (worker.subject.program, worker.runner.log());
    let pointers = || log.leaves.iter().filter_map(|leaf| Some((leaf, input.pointer(leaf)?)));
    let mut targets = FxHashSet::default();
    let has_alias = pointers().any(|(leaf, pointer)| match pointer {
        _ if worker.subject.schema.is_forged_device(&program.types, input, leaf) => true,
        Pointer::Into { object, offset, .. } => {
            program.types.pointee(leaf.ty).is_some_and(|target| input.is_punned(&program.types, object, offset, target))
                || i64::from(offset) != input.object(object).core.map_or(0, |core| core.offset)
                || (!targets.insert(object)
                    && (input.steps.len() == 1 || input.is_genuine && !log.set_up.contains(&object)))
        }
        Pointer::Result(_) => !input.is_genuine,
        Pointer::Number(..=-1 | 1..) => true,
        Pointer::Fixed(_) => leaf.bits != worker.runner.initial_bits(input, leaf).unwrap_or(0),
        _ => false,
    });
    let is_absent_symbol = |leaf: &Leaf| match leaf.source {
        Source::Variable(id) => program.variable(id).scope == VariableScope::Presence && leaf.bits == 0,
        _ => false,
    };
    // Code may rely on a weak symbol that the product always has.
    if log.leaves.iter().any(is_absent_symbol) && fault == Fault::OutOfBounds {
        return true;
    }
    let has_null = pointers().any(|(leaf, _)| leaf.bits == 0) || log.leaves.iter().any(is_absent_symbol);
    let answers = || input.steps.iter().flat_map(|step| &step.scripts).flat_map(|script| &script.answers);
    let has_failed_allocation = || answers().any(|answer| answer.mode == Mode::Fails);
    let has_side_effect = answers()
        .flat_map(|answer| &answer.effects)
        .any(|(variable, _)| Some(*variable) != worker.runner.machine.errno())
        || answers().any(|answer| answer.mode == Mode::Unlikely)
        || input.steps.iter().any(|step| !step.interruptions.is_empty())
        || input.variables.iter().any(|(variable, _)| worker.subject.schema.is_last_resort[variable.index()]);
    let mixes_functions = input.steps.iter().any(|step| step.function != input.steps[0].function);
    let touches_volatile = || {
        worker
            .runner
            .machine
            .memory
            .touched_variables()
            .any(|id| program.types.get(program.variable(id).ty).is_volatile)
            || log.leaves.iter().any(|leaf| {
                [leaf.ty, input.object(leaf.object).element].iter().any(|&ty| program.types.get(ty).is_volatile)
            })
    };
    let lacks_extra_argument = || {
        let site = worker.runner.machine.stop_site();
        site.is_some_and(|site| super::judge::line_of(program, worker.subject.code.source(site).1).contains("va_arg"))
    };
    // A callback that gives a line of text would have ended it.
    let has_endless_text = || {
        let block = dtl_ir::address::object(worker.runner.machine.fault_address());
        let is_by_user = log.calls.iter().any(|call| call.writable != 0);
        let filled = log
            .regions
            .iter()
            .filter(|region| region.memory == block && region.kind == RegionKind::Written && is_by_user);
        filled.into_iter().any(|region| {
            let mut leaves = log.leaves.iter().filter(|leaf| leaf.object == region.object);
            leaves.clone().count() as u32 == region.end - region.start && leaves.all(|leaf| leaf.bits != 0)
        })
    };
    // A contract says itself which inputs it holds for.
    if fault == Fault::BrokenEnsure {
        return has_side_effect;
    }
    // A table that names the set-up has said which sequences a real program makes.
    let rules = &worker.subject.schema.rules;
    let is_allowed = rules.always_follows_graph && rules.graph.as_ref().is_some_and(|graph| !graph.setup.is_empty());
    !is_allowed && input.steps.iter().any(|step| program.function(step.function).is_static)
        || has_alias
        || input.has_overlaps() && input.is_genuine
        || has_side_effect
        || !is_allowed && if input.is_genuine { may_misuse(worker, input, fault) } else { mixes_functions }
        || !is_allowed && fault == Fault::Leak && is_set_up_again(worker, input)
        || match fault {
            // The real function may have set the pointer whose address a stub was given, as `getline` does.
            Fault::NullDereference if !has_failed_allocation() && log.calls.iter().any(|call| call.writable != 0) => {
                true
            }
            Fault::NullDereference => has_null || worker.runner.machine.forged_pointer(),
            // Asserting that an allocation worked is a way to handle its failure.
            Fault::FailedAssert => has_null || has_failed_allocation(),
            Fault::OutOfBounds if log.overstates_a_transfer || lacks_extra_argument() => true,
            // Indexing a NULL argument is reported as out of bounds, since the index is checked first.
            Fault::OutOfBounds if input.bound.is_some() => log.step + 1 < input.steps.len(),
            Fault::OutOfBounds if has_endless_text() => true,
            Fault::OutOfBounds => pointers().any(|(leaf, _)| leaf.bits == 0 && leaf.source == Source::Argument),
            Fault::WildPointer | Fault::UnrelatedPointers | Fault::Unreachable => true,
            // Floats have no terms, so we cannot tell whether the code has tested the input behind one.
            Fault::BadConversion => log.leaves.iter().any(|leaf| leaf.shape != Shape::Pointer && leaf.bits != 0),
            // A pointer may live on as a number.
            Fault::Leak => worker.runner.machine.used_address(),
            Fault::InvalidFree => pointers().next().is_some(),
            Fault::UseAfterFree | Fault::DoubleFree => input.steps.len() > 1 && !input.is_genuine,
            // A stub that we kept from writing, or that wrote less than the real function would.
            Fault::UninitialisedRead => log.calls.iter().any(|call| {
                call.writable != 0 || !call.has_real_function && worker.subject.schema.fails_only_on_misuse(call.callee)
            }),
            Fault::EndlessLoop => touches_volatile() || has_null,
            _ => false,
        }
}

fn sets_up(worker: &Worker, function: FunctionId) -> bool {
    matches!(worker.subject.schema.interface.making(function), Some((_, Making::Fills(_) | Making::Stores(_))))
}

/// Whether a second call of a function may overwrite what its first call has handed to the caller.
fn is_set_up_again(worker: &Worker, input: &Input) -> bool {
    let (program, types) = (worker.subject.program, &worker.subject.program.types);
    let is_output =
        |holder: &_| types.pointee(input.object(*holder).element).and_then(|ty| types.pointee(ty)).is_some();
    input.steps.iter().enumerate().any(|(position, step)| {
        (sets_up(worker, step.function)
            || roles::initialises(&program.function(step.function).name)
            || step.arguments.iter().any(is_output))
            && input.steps[..position].iter().any(|before| before.function == step.function)
    })
}

/// Whether calls that any caller could make may still break a rule of the module: we do not know in what order it allows
/// its functions to be called, nor which objects belong together.
fn may_misuse(worker: &Worker, input: &Input, fault: Fault) -> bool {
    let (interface, Some((last, earlier))) = (&worker.subject.schema.interface, input.steps.split_last()) else {
        return true;
    };
    let is_made = |holder: &&_| matches!(input.object(**holder).pointer(0), Some(Pointer::Result(_)));
    let takes_objects = |step: &crate::search::input::Step| step.arguments.iter().filter(is_made).count();
    let only_makes = earlier.iter().all(|step| interface.making(step.function).is_some() && takes_objects(step) == 0);
    let has_state = interface.setters_for(last.function).iter().any(|&setter| setter != last.function);
    match fault {
        Fault::Leak => {
            let wraps = |step: &std::sync::Arc<crate::search::input::Step>| {
                interface.making(step.function).is_some() && takes_objects(step) > 0
            };
            !earlier.is_empty() && sets_up(worker, last.function)
                || earlier.iter().any(wraps)
                // Another function may have left the object unfit for this one, but any object can be released.
                || earlier.iter().any(|step| step.function != last.function && takes_objects(step) > 0)
                    && !roles::releases(&worker.subject.program.function(last.function).name)
                || input.steps.iter().any(|step| takes_objects(step) > 1)
        }
        // The rules below are about the last call. An earlier one is judged in the search for its own function.
        _ if worker.runner.log().step < earlier.len() => true,
        // It may expect the object to have been set up by another.
        Fault::DivisionByZero | Fault::NullDereference
            if earlier.iter().all(|step| step.function == last.function)
                && matches!(interface.making(last.function), Some((_, Making::Fills(_)))) =>
        {
            true
        }
        // With no calls before it, the free search has the same input, and knows which variables it reads.
        _ if has_state && earlier.is_empty() => true,
        Fault::OutOfBounds | Fault::SignedOverflow | Fault::BadShift => {
            // An object may also have to suit the settings of its module.
            let is_setter = |function| interface.setters_for(last.function).contains(&function);
            takes_objects(last) > 1
                || earlier.iter().any(|step| interface.making(step.function).is_some())
                    && earlier.iter().any(|step| is_setter(step.function) && interface.making(step.function).is_none())
        }
        _ => !only_makes || takes_objects(last) > 1 || has_state && fault != Fault::NullDereference,
    }
}
