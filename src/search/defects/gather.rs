//! The defects of all the searches: one for each kind of fault on a line, with the smallest input that shows it.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Defect, Severity, judge};
use crate::search::function::Search;
use crate::search::input::{Input, Pointer};
use crate::search::shrink::{Keep, Shrinker};
use crate::search::timeout::Stage;
use crate::search::tuning::budget::{DEFECT_STEPS, LONG_STEP_LIMIT};
use crate::search::worker::{Worker, Workers};
use dtl_ir::{GoalId, Origin, VariableScope, address};
use dtl_vm::memory::ObjectKind;
use dtl_vm::{Fault, RunLimit, Stop};

/// A fault that keeps a goal open is at least doubtful, so that no summary has such a goal and no defect.
pub(in crate::search) fn gather(
    workers: &Workers,
    searches: &[Search],
    is_open: &(dyn Fn(GoalId) -> bool + Sync),
) -> Vec<Defect> {
    let states = searches.iter().flat_map(|search| &search.corpus.goals).filter(|state| is_open(state.goal));
    let failing = states.filter_map(|state| state.best_failing.as_ref());
    let obstacle = |sample: &std::sync::Arc<crate::search::corpus::Sample>| {
        let Err(Stop::Fault(fault)) = sample.outcome else { return None };
        workers.with(|worker| {
            let mut input = sample.input.clone();
            repeat(worker, &mut input, fault).then_some(())?;
            Some(Defect::new(worker, &input, worker.runner.machine.stop_site()?, fault, Severity::Doubtful))
        })
    };
    let obstacles: Vec<Defect> = failing.filter_map(obstacle).collect();
    let mut all: Vec<&Defect> =
        searches.iter().flat_map(|search| search.suspects.defects.values()).chain(&obstacles).collect();
    all.sort_by_key(|defect| {
        (defect.span.file, defect.span.line, defect.fault, std::cmp::Reverse(defect.severity), defect.cost)
    });
    all.dedup_by_key(|defect| (defect.span.file, defect.span.line, defect.fault));
    // Inputs may go round one loop on different paths.
    let mut looping = FxHashSet::default();
    all.retain(|defect| defect.fault != Fault::EndlessLoop || looping.insert((defect.function, defect.severity)));
    // One bad argument may be out of range in several places.
    let mut causes = FxHashSet::default();
    all.retain(|defect| {
        let key = (defect.input.steps[0].function, defect.fault, defect.severity == Severity::Real);
        match &defect.cause[..] {
            [] => defect.fault != Fault::OutOfBounds || defect.input.bound.is_some() || causes.insert((key, None)),
            cause => cause.iter().filter(|&&own| !causes.insert((key, Some(own)))).count() == 0,
        }
    });
    let finish = |defect: &Defect| match defect.severity {
        Severity::Extreme => defect.clone(),
        _ => workers.on_behalf_of(defect.function, Stage::Rest, |worker| {
            let input = shrunk(worker, defect);
            explained(worker, Defect { input, ..defect.clone() })
        }),
    };
    all.into_par_iter().map(finish).collect()
}

fn repeat(worker: &mut Worker, input: &mut Input, fault: Fault) -> bool {
    let looks_for_cycles = fault == Fault::EndlessLoop;
    worker
        .runner
        .machine
        .set_limit(RunLimit { steps: if looks_for_cycles { DEFECT_STEPS } else { LONG_STEP_LIMIT }, looks_for_cycles });
    worker.runner.run(input, false) == Err(Stop::Fault(fault))
}

fn shrunk(worker: &mut Worker, defect: &Defect) -> Input {
    let mut shrinker =
        Shrinker::new(worker, defect.input.clone(), Keep::Fault(defect.site, defect.fault), DEFECT_STEPS);
    shrinker.shrink();
    shrinker.polish(None);
    let mut input = shrinker.input;
    // Shrinking may have made an input that would be excused; the fault is real all the same.
    let verdict = judge(worker, &mut input, defect.site, defect.fault);
    if verdict.is_some_and(|(severity, _)| severity >= defect.severity) { input } else { defect.input.clone() }
}

/// With the calls that lead to it, and its object.
fn explained(worker: &mut Worker, mut defect: Defect) -> Defect {
    if !repeat(worker, &mut defect.input, defect.fault) {
        return defect;
    }
    let (machine, program, code) = (&worker.runner.machine, worker.subject.program, &worker.subject.code);
    let places = machine.stop_callers().iter().chain([&defect.site]).map(|&site| code.source(site));
    defect.calls = places
        .filter(|&(function, _)| !matches!(program.function(function).origin, Origin::Model | Origin::Table))
        .collect();
    defect.calls.dedup();
    let is_of_memory = matches!(
        defect.fault,
        Fault::OutOfBounds
            | Fault::UseAfterFree
            | Fault::UseAfterReturn
            | Fault::DoubleFree
            | Fault::InvalidFree
            | Fault::UninitialisedRead
            | Fault::WriteToConstant
    );
    defect.object = origin(worker, &defect.input, address::object(machine.fault_address())).filter(|_| is_of_memory);
    let is_at_stub =
        worker.runner.log().calls.last().is_some_and(|call| call.site == defect.site && !call.has_real_function);
    defect.shows_when_compiled = match defect.fault {
        Fault::UninitialisedRead | Fault::MissingResult | Fault::UseAfterReturn | Fault::BrokenEnsure => false,
        Fault::UseAfterFree => !is_at_stub,
        // One that has no address stays inside its struct.
        Fault::OutOfBounds => machine.fault_address() != 0,
        _ => true,
    };
    defect
}

fn origin(worker: &Worker, input: &Input, block: u32) -> Option<String> {
    let (program, memory, log) = (worker.subject.program, &worker.runner.machine.memory, worker.runner.log());
    let object = memory.object(block).filter(|_| block != 0)?;
    let size = if object.size > 0 {
        format!(", of {} byte{}", object.size, if object.size == 1 { "" } else { "s" })
    } else {
        String::new()
    };
    let argument = input.steps.last().and_then(|step| {
        let leads_there = |holder: &_| matches!(input.object(*holder).pointer(0), Some(Pointer::Into { object, .. }) if log.regions.iter().any(|own| own.object == object && own.memory == block));
        program.parameter_name(step.function, step.arguments.iter().position(leads_there)?)
    });
    let what = match (program.variables.get(block as usize - 1), memory.allocation_site(block), argument) {
        (Some(variable), ..) if variable.scope == VariableScope::Literal => "a literal".to_owned(),
        (Some(variable), ..) => format!("the variable `{}`", variable.name),
        (_, Some(site), _) => format!("the block that line {} allocates", worker.subject.code.source(site).1.line),
        (.., Some(name)) => format!("the argument `{name}`"),
        _ if matches!(object.kind, ObjectKind::Local | ObjectKind::Expired) => "a local".to_owned(),
        _ => "an input of the row".to_owned(),
    };
    Some(format!("the object is {what}{size}"))
}
