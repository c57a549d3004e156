//! Tells a defect of the code from a bad input that the search made up.
//!
//! A fault is a defect when a caller outside the file could cause it, with no pointer that we made NULL or aliased, and
//! when the code either computed the bad value itself or tested the inputs behind it and let them through.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::corpus::cost;
use super::tuning::budget::{ENDLESS_LOOP_STEP_LIMIT, EXAMINATION_LIMIT, FAULT_QUERY_LIMIT, LONG_STEP_LIMIT};
use super::worker::Worker;
use crate::search::input::{Input, Leaf, Mode, ObjectId, Pointer, Shape, Source};
use dtl_ir::{Domain, FunctionId, Origin, Program, Span, VariableScope};
use dtl_smt::Variable;
use dtl_vm::{Aim, Fault, Fork, RunLimit, Site, Stop};

#[derive(Clone, Debug)]
pub struct Defect {
    pub fault: Fault,
    pub severity: Severity,
    /// Where it happens.
    pub function: FunctionId,
    pub span: Span,
    pub input: Input,
    pub(super) site: Site,
    pub(super) cost: u32,
    /// The inputs whose values cause it. Faults of one kind with the same cause are one defect.
    pub(super) cause: Vec<(ObjectId, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// An overflow that needs only extreme values, which the code never tests.
    Extreme,
    Real,
}

#[derive(Clone, Default)]
pub(super) struct Suspects {
    pub defects: BTreeMap<(Site, Fault), Defect>,
    examinations: BTreeMap<(Site, Fault), u32>,
    waiting: Vec<Defect>,
    solver_queries: u32,
}

impl Suspects {
    /// Only the search of an exported function reports defects: a static one may never get such inputs from its callers.
    pub fn is_public(&self, program: &Program, function: FunctionId) -> bool {
        !program.function(function).is_static
    }

    pub fn is_open(&self, worker: &Worker, site: Site, fault: Fault) -> bool {
        let function = worker.subject.code.source(site).0;
        (fault == Fault::BrokenEnsure || worker.subject.program.function(function).origin == Origin::Unit)
            && self.defects.get(&(site, fault)).is_none_or(|defect| defect.severity < Severity::Real)
            && self.examinations.get(&(site, fault)).is_none_or(|&count| count < EXAMINATION_LIMIT)
    }

    pub fn may_ask_solver(&mut self) -> bool {
        self.solver_queries += 1;
        self.solver_queries <= FAULT_QUERY_LIMIT
    }

    /// Takes note of the run that the worker has just made, which is examined when its terms are not in use.
    pub fn note(&mut self, worker: &Worker, input: &Input, site: Site, fault: Fault) {
        if self.is_open(worker, site, fault) && !has_excuse(worker, input, fault) {
            *self.examinations.entry((site, fault)).or_default() += 1;
            let (function, span) = worker.subject.code.source(site);
            let (input, cost) = (input.clone(), cost(worker, input));
            self.waiting.push(Defect {
                fault,
                severity: Severity::Real,
                function,
                span,
                input,
                site,
                cost,
                cause: Vec::new(),
            });
        }
    }

    pub fn examine(&mut self, worker: &mut Worker) {
        for mut defect in std::mem::take(&mut self.waiting) {
            if let Some((severity, cause)) = judge(worker, &mut defect.input, defect.site, defect.fault) {
                self.keep(Defect { severity, cause, ..defect });
            }
        }
    }

    pub fn absorb(&mut self, other: &Suspects) {
        other.defects.values().for_each(|defect| self.keep(defect.clone()));
    }

    fn keep(&mut self, defect: Defect) {
        let key = (defect.site, defect.fault);
        if self.defects.get(&key).is_none_or(|known| known.severity < defect.severity) {
            self.defects.insert(key, defect);
        }
    }
}

/// Whether the shape of the input explains the fault of the run that the worker has just made.
pub(super) fn has_excuse(worker: &Worker, input: &Input, fault: Fault) -> bool {
    let (program, log) = (worker.subject.program, worker.runner.log());
    let pointers = || log.leaves.iter().filter_map(|leaf| Some((leaf, input.pointer(leaf)?)));
    let mut targets = FxHashSet::default();
    let has_alias = pointers().any(|(leaf, pointer)| match pointer {
        Pointer::Into { object, offset, .. } => {
            program.types.pointee(leaf.ty).is_some_and(|target| input.is_punned(&program.types, object, offset, target))
                || i64::from(offset) != input.object(object).core.map_or(0, |core| core.offset)
                || (!targets.insert(object) && input.steps.len() == 1)
        }
        Pointer::Result(_) | Pointer::Number(..=-1 | 1..) => true,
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
        || input.variables.iter().any(|(variable, _)| worker.subject.schema.is_shared_table[variable.index()]);
    // We do not know in what order a module allows its functions to be called.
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
    // A contract says itself which inputs it holds for.
    if fault == Fault::BrokenEnsure {
        return has_side_effect;
    }
    // No caller fills in a struct that the unit keeps to itself, or that only its functions allocate.
    let is_forged = |region: &crate::search::input::Region| {
        let (interface, object) = (&worker.subject.schema.interface, input.object(region.object));
        object.core.map(|core| core.ty).into_iter().chain([object.element]).any(|ty| {
            let kind = interface.managed(&program.types, ty).filter(|_| !program.types.is_void(ty));
            kind.is_some_and(|kind| kind.is_always_allocated() || interface.is_private(&program.types, ty))
        })
    };
    if log.regions.iter().any(|region| is_forged(region) && !log.set_up.contains(&region.object)) {
        return true;
    }
    // A table that names the set-up has said which sequences a real program makes.
    let rules = &worker.subject.schema.rules;
    let is_allowed = rules.always_follows_graph && rules.graph.as_ref().is_some_and(|graph| !graph.setup.is_empty());
    !is_allowed && input.steps.iter().any(|step| program.function(step.function).is_static)
        || has_alias
        || has_side_effect
        || !is_allowed && mixes_functions
        || match fault {
            // The real function may have set the pointer whose address a stub was given, as `getline` does.
            Fault::NullDereference if !has_failed_allocation() && log.calls.iter().any(|call| call.writable != 0) => {
                true
            }
            Fault::NullDereference => has_null || worker.runner.machine.forged_pointer(),
            // Asserting that an allocation worked is a way to handle its failure.
            Fault::FailedAssert => has_null || has_failed_allocation(),
            Fault::OutOfBounds if log.overstates_a_transfer => true,
            // Indexing a NULL argument is reported as out of bounds, since the index is checked first.
            Fault::OutOfBounds => pointers().any(|(leaf, _)| leaf.bits == 0 && leaf.source == Source::Argument),
            Fault::WildPointer | Fault::UnrelatedPointers | Fault::BadConversion | Fault::Unreachable => true,
            Fault::InvalidFree => pointers().next().is_some(),
            Fault::UseAfterFree | Fault::DoubleFree => input.steps.len() > 1,
            // A stub that we kept from writing, or that wrote less than the real function would.
            Fault::UninitialisedRead => log.calls.iter().any(|call| call.writable != 0),
            Fault::EndlessLoop => touches_volatile() || has_null,
            _ => false,
        }
}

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
    if outcome != Err(Stop::Fault(fault)) || worker.runner.machine.stop_site() != Some(site) {
        return None;
    }
    if fault == Fault::BrokenEnsure {
        return Some((Severity::Real, Vec::new()));
    }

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
    let mut tested_by = |only_order: bool| -> FxHashSet<Variable> {
        let branches = forks
            .iter()
            .filter(|fork| matches!(fork.aim, Aim::Goal(_)) && (!only_order || code.tests_order(fork.site)));
        branches.flat_map(|fork| symbolic.terms.variables(fork.target)).collect()
    };
    let (tested, ranged) = (tested_by(false), tested_by(true));
    let is_approximate = symbolic.is_approximate;

    let (types, log) = (&worker.subject.program.types, worker.runner.log());
    let leaves: Vec<&Leaf> =
        culprits.iter().map(|variable| &log.leaves[log.leaf_of_variable[variable.0 as usize] as usize]).collect();
    // A module's variables and the members of its objects obey invariants that we cannot know.
    let is_state = |leaf: &&Leaf| match leaf.source {
        Source::Variable(_) => worker.runner.initial_bits(input, leaf) != Some(leaf.bits),
        Source::Target | Source::Stub => types.record(input.object(leaf.object).element).is_some(),
        Source::Argument | Source::Device => false,
    };
    let is_negative =
        |leaf: &&Leaf| matches!(leaf.shape, Shape::Number(scalar) if leaf.bits >> (scalar.width - 1) == 1);
    let some_tested = culprits.iter().any(|variable| tested.contains(variable));
    let all_ranged = culprits.iter().all(|variable| ranged.contains(variable));
    let reads_state = leaves.iter().any(is_state);
    // A size that the run used without its term points to no input. A negative or enormous one is the likely cause.
    let is_wild = |leaf: &Leaf| matches!(leaf.shape, Shape::Number(scalar) if scalar.domain != Domain::Float && scalar.width >= 32 && leaf.bits >> 24 != 0);
    let is_culprit = |leaf: &Leaf| leaves.iter().any(|culprit| std::ptr::eq(*culprit, leaf));
    let has_wild_size = is_approximate && log.leaves.iter().any(|leaf| is_wild(leaf) && !is_culprit(leaf));
    let is_real = match fault {
        Fault::OutOfBounds | Fault::OverlappingCopy | Fault::FailedAssert if has_wild_size => false,
        // The failed check reads no input, so the path caused the fault, and any state that we made up may be to blame.
        _ if culprits.is_empty() => {
            let mut made_up = log.leaves.iter().filter(is_state).filter(|leaf| leaf.shape != Shape::Pointer);
            match fault {
                Fault::SignedOverflow if is_approximate => false,
                Fault::FailedAssert => made_up.next().is_none(),
                Fault::UseAfterFree
                | Fault::DoubleFree
                | Fault::UninitialisedRead
                | Fault::UseAfterReturn
                | Fault::MissingResult => made_up.all(|leaf| leaf.source == Source::Target),
                _ => made_up.all(|leaf| leaf.bits == 0),
            }
        }
        Fault::SignedOverflow => !reads_state && (all_ranged || (some_tested && code.divides(site))),
        Fault::FailedAssert => !reads_state && some_tested,
        Fault::DivisionByZero if reads_state => all_ranged && culprits.len() > 1,
        _ if reads_state => all_ranged && !leaves.iter().any(is_negative),
        Fault::DivisionByZero => some_tested || leaves.iter().any(|leaf| leaf.bits != 0),
        _ => some_tested || leaves.iter().all(|leaf| leaf.source == Source::Target && leaf.size() == 1),
    };
    let cause = leaves.iter().filter(|leaf| leaf.source == Source::Argument).map(|leaf| (leaf.object, leaf.offset));
    let cause = cause.collect();
    match (is_real, fault) {
        (true, _) if reads_state && needs_disorder(worker, input, (site, fault), &forks, &culprits) => None,
        (true, _) => Some((Severity::Real, cause)),
        (false, Fault::SignedOverflow) => Some((Severity::Extreme, Vec::new())),
        (false, _) => None,
    }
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
