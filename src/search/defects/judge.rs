//! Weighs a fault by the inputs behind it, and by whether the code had tested them.

use rustc_hash::FxHashSet;

use super::Severity;
use crate::search::input::{Input, Leaf, ObjectId, Shape, Source, Standing};
use crate::search::tuning::budget::{ENDLESS_LOOP_STEP_LIMIT, EXAMINATION_LIMIT, LONG_STEP_LIMIT};
use crate::search::worker::Worker;
use dtl_ir::{Domain, Program, Span};
use dtl_smt::Variable;
use dtl_vm::{Aim, Fault, Fork, RunLimit, Site, Stop};

/// Runs the input with terms, to see which inputs the failed check reads and whether the code had tested them.
pub(super) fn judge(
    worker: &mut Worker,
    input: &mut Input,
    site: Site,
    fault: Fault,
) -> Option<(Severity, Vec<(ObjectId, u32)>)> {
    let machine = &mut worker.runner.machine;
    let looks_for_cycles = fault == Fault::EndlessLoop;
    let steps = if looks_for_cycles { ENDLESS_LOOP_STEP_LIMIT } else { LONG_STEP_LIMIT };
    machine.set_limit(RunLimit { steps, looks_for_cycles });
    machine.merge_branches(false);
    let outcome = worker.runner.run(input, true);
    let machine = &worker.runner.machine;
    // A caller would have put a real pointer into those bytes.
    if outcome != Err(Stop::Fault(fault)) || machine.stop_site() != Some(site) || machine.loaded_number_as_pointer() {
        return None;
    }
    let is_by_caller =
        worker.runner.log().standing == Standing::Made || worker.subject.schema.rules.always_follows_graph;
    if fault == Fault::BrokenEnsure
        || is_by_caller && (fault == Fault::Leak || input.bound.is_some() && is_at_bound(worker, input))
    {
        return Some((Severity::Real, Vec::new()));
    } else if fault == Fault::FailedAssert && is_contract(worker, site) {
        return None;
    }

    let program = worker.subject.program;
    let (code, symbolic) = (&worker.subject.code, &mut worker.runner.machine.symbolic);
    let mut forks = symbolic.forks.clone();
    let is_the_check = |fork: &Fork| match fault {
        Fault::FailedAssert => code.source(fork.site).1.line == code.source(site).1.line,
        _ => fork.aim == Aim::Survival,
    };
    let mut culprits: Vec<Variable> = Vec::new();
    while let Some(fork) = forks.pop_if(|fork| is_the_check(fork)) {
        culprits.extend(symbolic.terms.variables(fork.target));
    }
    let mut tested_by = |suits: &dyn Fn(&Fork, &str) -> bool| -> FxHashSet<Variable> {
        // An `assert` lets nothing through. It only says what the code takes for granted.
        let is_test = |fork: &&Fork| match fork.aim {
            Aim::Goal(goal) => {
                suits(fork, &program.goal(goal).text)
                    && (fault != Fault::FailedAssert || !is_in_assert(program, code.source(fork.site).1))
            }
            _ => false,
        };
        forks.iter().filter(is_test).flat_map(|fork| symbolic.terms.variables(fork.target)).collect()
    };
    let (tested, ranged) = (tested_by(&|_, _| true), tested_by(&|fork, _| code.tests_order(fork.site)));
    // A test of the sign sets no limit to the size.
    let limited = tested_by(&|fork, text| {
        code.tests_order(fork.site)
            && !text.trim_end_matches(')').strip_suffix('0').is_some_and(|rest| rest.ends_with([' ', '<', '>', '=']))
    });
    let is_approximate = symbolic.is_approximate;

    let (types, log) = (&worker.subject.program.types, worker.runner.log());
    let leaves: Vec<&Leaf> =
        culprits.iter().map(|variable| &log.leaves[log.leaf_of_variable[variable.0 as usize] as usize]).collect();
    // What the C library brings in from outside the program can be anything.
    let is_library = |call: &crate::search::input::CallRecord| {
        program.functions.get(call.callee.index()).is_some_and(|own| own.declared_in_system_header)
    };
    let has_only_library = log.calls.iter().all(|call| {
        call.has_real_function
            || is_library(call)
            || call.writable == 0
                && program
                    .functions
                    .get(call.callee.index())
                    .is_some_and(|own| types.function(own.ty).is_some_and(|own| types.is_void(own.result)))
    });
    let is_from_outside = |leaf: &&Leaf| leaf.source == Source::Stub && has_only_library;
    // A module's variables and the members of its objects obey invariants that we cannot know.
    let is_state = |leaf: &&Leaf| match leaf.source {
        _ if is_from_outside(leaf) => false,
        Source::Variable(_) => worker.runner.initial_bits(input, leaf) != Some(leaf.bits),
        Source::Target | Source::Stub => types.record(input.object(leaf.object).element).is_some(),
        Source::Argument | Source::Device => false,
    };
    let is_negative =
        |leaf: &&Leaf| matches!(leaf.shape, Shape::Number(scalar) if leaf.bits >> (scalar.width - 1) == 1);
    let some_tested = culprits.iter().any(|variable| tested.contains(variable));
    let all_ranged = culprits.iter().all(|variable| ranged.contains(variable));
    let some_limited = culprits.iter().any(|variable| limited.contains(variable));
    let reads_state = leaves.iter().any(is_state);
    // A size that the run used without its term points to no input. A negative or enormous one is the likely cause.
    let is_wild = |leaf: &Leaf| matches!(leaf.shape, Shape::Number(scalar) if scalar.domain != Domain::Float && scalar.width >= 32 && leaf.bits >> 24 != 0);
    let is_culprit = |leaf: &Leaf| leaves.iter().any(|culprit| std::ptr::eq(*culprit, leaf));
    let has_wild_size = is_approximate && log.leaves.iter().any(|leaf| is_wild(leaf) && !is_culprit(leaf));
    let is_real = match fault {
        Fault::DivisionByZero | Fault::OutOfBounds | Fault::BadShift
            if !leaves.is_empty() && leaves.iter().all(is_from_outside) =>
        {
            true
        }
        Fault::OutOfBounds | Fault::OverlappingCopy | Fault::FailedAssert if has_wild_size => false,
        // The failed check reads no input, so the path caused the fault, and any state that we made up may be to blame.
        _ if culprits.is_empty() => {
            let mut made_up = log.leaves.iter().filter(is_state).filter(|leaf| leaf.shape != Shape::Pointer);
            match fault {
                Fault::SignedOverflow if is_approximate => false,
                // `assert(0)` marks what the callers must not bring about.
                Fault::FailedAssert => false,
                Fault::UseAfterFree
                | Fault::DoubleFree
                | Fault::UninitialisedRead
                | Fault::UseAfterReturn
                | Fault::MissingResult => made_up.all(|leaf| leaf.source == Source::Target),
                _ => made_up.all(|leaf| leaf.bits == 0),
            }
        }
        Fault::SignedOverflow => {
            !reads_state && if code.divides(site) { some_tested } else { all_ranged && some_limited }
        }
        Fault::FailedAssert => all_ranged && leaves.iter().all(|leaf| leaf.source == Source::Argument),
        Fault::DivisionByZero if reads_state => all_ranged && culprits.len() > 1,
        _ if reads_state => all_ranged && !leaves.iter().any(is_negative),
        Fault::DivisionByZero => some_tested || leaves.iter().any(|leaf| leaf.bits != 0),
        _ => some_tested || leaves.iter().all(|leaf| leaf.source == Source::Target && leaf.size == 1),
    };
    let cause = leaves.iter().filter(|leaf| leaf.source == Source::Argument).map(|leaf| (leaf.object, leaf.offset));
    let cause = cause.collect();
    // Other functions may keep a variable or a struct in order.
    let interface = &worker.subject.schema.interface;
    let is_kept_in_order = |leaf: &Leaf| {
        let kind = interface.kind_of(types, input.object(leaf.object).element).map(|kind| &interface.kinds[kind]);
        let is_changed_by_others = kind.is_some_and(|kind| {
            kind.changers.iter().any(|&(own, _)| input.steps.iter().all(|step| step.function != own))
        });
        is_state(&leaf)
            && (matches!(leaf.source, Source::Variable(_)) || is_changed_by_others && leaf.shape != Shape::Pointer)
    };
    // A number that was given to another function may break a rule of that one.
    let others =
        input.steps.iter().filter(|step| input.steps.last().is_some_and(|last| last.function != step.function));
    let is_setting =
        |leaf: &Leaf| leaf.shape != Shape::Pointer && others.clone().any(|step| step.arguments.contains(&leaf.object));
    let blames_setting = leaves
        .iter()
        .zip(&culprits)
        .any(|(leaf, own)| is_setting(leaf) && (!limited.contains(own) || fault == Fault::FailedAssert))
        || (leaves.is_empty() || is_approximate)
            && fault != Fault::NullDereference
            && log.leaves.iter().any(is_setting);
    let is_sure = is_by_caller && !log.leaves.iter().any(is_kept_in_order) && (!blames_setting || !input.is_genuine);
    let severity = if is_sure { Severity::Real } else { Severity::Doubtful };
    let divisors: Vec<Leaf> = leaves.iter().map(|&&leaf| leaf).filter(|leaf| leaf.source == Source::Argument).collect();
    let is_division = (fault == Fault::DivisionByZero || code.divides(site)) && divisors.len() == leaves.len();
    match (is_real, fault) {
        (true, _) if reads_state && needs_disorder(worker, input, (site, fault), &forks, &culprits) => None,
        (true, _) if is_division && divides_by_anything(worker, input, &divisors) => None,
        (true, _) => Some((severity, cause)),
        (false, Fault::SignedOverflow) => Some((Severity::Extreme, Vec::new())),
        (false, _) => None,
    }
}

/// Whether the run that the worker has just made went past the array that the input holds to its bound.
fn is_at_bound(worker: &Worker, input: &Input) -> bool {
    let block = dtl_ir::address::object(worker.runner.machine.fault_address());
    worker.runner.log().regions.iter().any(|region| region.memory == block && input.is_bounded(region.object))
}

/// Whether the function takes an argument as its divisor and refuses no value of it, so that it is as safe as `/` is.
fn divides_by_anything(worker: &mut Worker, input: &Input, culprits: &[Leaf]) -> bool {
    let types = &worker.subject.program.types;
    culprits.iter().any(|leaf| {
        let large = dtl_ir::mask(leaf.size as u8 * 8) >> 2;
        [0, u64::MAX, large].into_iter().all(|bits| {
            let mut other = input.clone();
            other.set(types, leaf, bits);
            let outcome = worker.runner.run(&mut other, true);
            let divides =
                worker.runner.machine.symbolic.forks.iter().any(|fork| fork.aim == Aim::Fault(Fault::DivisionByZero));
            if bits == 0 { matches!(outcome, Err(Stop::Fault(_))) } else { divides || outcome.is_err() }
        })
    })
}

fn is_in_assert(program: &Program, span: Span) -> bool {
    let text = program.files.get(span.file.index()).and_then(|file| file.text.get(..span.end.max(span.start) as usize));
    let statement = text.and_then(|before| before.rsplit([';', '{', '}']).next()).unwrap_or_default();
    statement.to_ascii_lowercase().contains("assert")
}

pub(super) fn line_of(program: &Program, span: Span) -> &str {
    let text = program.files.get(span.file.index()).map_or("", |file| &file.text);
    let start = text.get(..span.start as usize).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1);
    text.get(start..).and_then(|rest| rest.lines().next()).unwrap_or_default()
}

/// Whether an `assert` in an exported function speaks of nothing but its parameters, and so tells callers what to pass.
fn is_contract(worker: &Worker, site: Site) -> bool {
    let (program, (function, span)) = (worker.subject.program, worker.subject.code.source(site));
    let (function, line) = (program.function(function), line_of(program, span));
    let condition = line.split_once("assert").map_or("", |(_, rest)| rest.split(';').next().unwrap_or(rest));
    let tokens = dtl_c::spellings(condition);
    let is_local = |position: usize| {
        let (word, is_member) =
            (&tokens[position].1, position > 0 && matches!(tokens[position - 1].1.as_str(), "." | "->"));
        let is_call = tokens.get(position + 1).is_some_and(|(_, next)| next == "(");
        word.starts_with(|first: char| first.is_ascii_lowercase())
            && !word.contains(char::is_uppercase)
            && !is_member
            && !is_call
            && !function.parameter_names.contains(word)
    };
    !function.is_static
        && !(0..tokens.len()).any(is_local)
        && tokens.iter().any(|(_, word)| function.parameter_names.contains(word))
}

/// Whether the fault needs one part of a made-up state to be beyond another, as `count > room`, although the code only
/// tests `count >= room`. Such code means equality, and no caller may be able to get further.
fn needs_disorder(
    worker: &mut Worker,
    input: &Input,
    defect: (Site, Fault),
    forks: &[Fork],
    culprits: &[Variable],
) -> bool {
    let (subject, log) = (worker.subject, worker.runner.log().clone());
    let mut pairs = Vec::new();
    for fork in forks.iter().filter(|fork| subject.code.tests_order(fork.site)) {
        let variables = worker.runner.machine.symbolic.terms.variables(fork.target);
        let (Aim::Goal(other_way), &[one, other]) = (fork.aim, &variables[..]) else { continue };
        let leaves = [one, other].map(|variable| log.leaves[log.leaf_of_variable[variable.0 as usize] as usize]);
        let is_one_state = leaves[0].object == leaves[1].object
            || leaves.iter().all(|leaf| matches!(leaf.source, Source::Variable(_)));
        if is_one_state && leaves[0].bits != leaves[1].bits && variables.iter().any(|own| culprits.contains(own)) {
            pairs.push((leaves, other_way));
        }
    }
    pairs.into_iter().take(EXAMINATION_LIMIT as usize).any(|([one, other], other_way)| {
        let mut faults = Vec::new();
        for (changed, kept) in [(one, other), (other, one)] {
            let mut equal = input.clone();
            equal.set(&subject.program.types, &changed, kept.bits);
            let (outcome, machine) = (worker.runner.run(&mut equal, false), &worker.runner.machine);
            if machine.coverage.count(other_way) == 0 {
                faults.push(machine.stop_site() == Some(defect.0) && outcome == Err(Stop::Fault(defect.1)));
            }
        }
        !faults.is_empty() && !faults.contains(&true)
    })
}
