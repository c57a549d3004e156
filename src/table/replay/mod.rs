//! Runs a table's tests in the interpreter, with the meaning that the generated C gives them.

mod calls;
mod compare;
mod device_memory;
mod environment;
mod evaluate;
mod lines;
mod steps;
mod stub_queue;

pub use device_memory::{DeviceMemory, size_of_access};
pub use evaluate::{Evaluator, Scope};
pub use lines::{LineGoal, probe_lines};
pub use stub_queue::StubQueue;

use std::hash::Hasher;

use crate::table::{Suite, Test};
use dtl_ir::{GoalId, Origin, Program, Span, VariableId};
use dtl_vm::{Code, Coverage, Fault, Machine, RunLimit, Stop};
use environment::{Directives, ReplayEnvironment};

/// About a second's work. A row that needs more keeps the goals that it has reached by then.
const STEP_LIMIT: u64 = 200_000_000;

/// Runs any number of tests, each from the unit's initial state.
pub struct Replayer<'a> {
    /// Its limit may be changed between runs.
    pub machine: Machine<'a>,
    directives: Directives,
    /// The coverage of the calls under test. It is swapped into the machine while one of them runs.
    counted: Coverage,
}

/// What happened in one test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replay {
    /// What the calls under test reached, hidden goals too, in the order of first arrival. Empty after a fault.
    pub goals: Vec<GoalId>,
    /// Each goal every time that it was taken, if [`Replayer::keep_trail`] asked for that. A fault does not empty it.
    pub trail: Vec<GoalId>,
    /// Where each step's part of the trail starts.
    pub step_starts: Vec<usize>,
    /// The `ensure` and `invariant` lines that did not hold.
    pub broken: Vec<crate::table::Location>,
    /// The blocks that its calls lost. They fail the test only under `check leaks`.
    pub leaks: Vec<dtl_vm::Site>,
    pub end: End,
    /// Whether the test ran to its end and all that it states was so. A `?` states nothing.
    pub holds: bool,
    /// A hash of how each call ended, and of every value that the test checks or leaves as `?`. It does not depend on
    /// heap addresses, so it can be compared between the mutants of one program.
    pub digest: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// Every step ran.
    Finished,
    /// A step ended in a way that the test does not allow; `None` if it returned.
    Unexpected(Option<Stop>),
    /// The behaviour is undefined.
    Fault { fault: Fault, span: Option<Span> },
    /// The interpreter could not go on, although the compiled code might.
    CutOff { stop: Stop, reason: String, span: Option<Span> },
}

/// The goals of each test, in the order of [`Suite::tests`], whether it is pending, passes or fails.
pub fn goals_of_tests(program: &Program, suite: &Suite) -> Vec<Vec<GoalId>> {
    let code = Code::compile(program);
    let mut replayer = Replayer::new(program, &code, suite);
    suite.tests().map(|test| replayer.run(test).goals).collect()
}

impl<'a> Replayer<'a> {
    pub fn new(program: &'a Program, code: &'a Code, suite: &Suite) -> Self {
        // The test program defines such a constant without its `const`, so that rows can set it.
        let is_settable_constant = |id: VariableId| {
            let variable = program.variable(id);
            variable.origin == Origin::Undefined && variable.is_read_only
        };
        let mut machine = Machine::new(program, code, is_settable_constant);
        machine.set_limit(RunLimit::steps(STEP_LIMIT));
        Self { machine, directives: Directives::new(suite), counted: Coverage::new(program.goals.len()) }
    }

    /// From now on, fills [`Replay::trail`].
    pub fn keep_trail(&mut self) {
        self.counted.keep_trail();
    }

    /// What the last test reached outside its calls under test: in `let` and `do` lines, values and checks.
    pub fn incidental_goals(&self) -> &[GoalId] {
        &self.machine.coverage.reached
    }

    /// What the last test's calls reached, also if they ended in undefined behaviour.
    pub fn goals_in_spite_of_faults(&self) -> &[GoalId] {
        &self.counted.reached
    }

    pub fn run(&mut self, test: &Test) -> Replay {
        self.machine.reset(false);
        self.counted.reset();
        let scope = Scope::new(self.machine.program, &test.bindings);
        let mut environment = ReplayEnvironment::new(&self.directives, &scope, &mut self.counted);
        let outcome = environment.run(&mut self.machine, test);
        let leaks: Vec<_> = environment.leaks.iter().map(|block| block.site).collect();
        let has_mismatch = environment.has_mismatch
            || !leaks.is_empty() && self.directives.checks_leaks && !test.has_tag(super::MAY_LEAK);
        let (digest, broken) = (environment.digest.finish(), environment.broken);
        let end = outcome.unwrap_or_else(|stop| self.explain(stop));
        Replay {
            goals: if matches!(end, End::Fault { .. }) { Vec::new() } else { self.counted.reached.clone() },
            trail: self.counted.trail.clone().unwrap_or_default(),
            step_starts: self.counted.step_starts.clone(),
            holds: end == End::Finished && !has_mismatch,
            broken,
            leaks,
            end,
            digest,
        }
    }

    fn explain(&self, stop: Stop) -> End {
        let span = self.machine.stop_site().map(|site| self.machine.code.source(site));
        let span = span.filter(|&(function, _)| self.machine.program.function(function).origin != Origin::Table);
        let span = span.map(|(_, span)| span);
        let reason = match stop {
            _ if stop.is_a_result() => return End::Unexpected(Some(stop)),
            Stop::Fault(fault) => return End::Fault { fault, span },
            Stop::OutOfSteps => "a run that takes too long",
            Stop::OutOfMemory => "a run that needs too much memory",
            _ => self.machine.unsupported_reason(),
        };
        End::CutOff { stop, reason: reason.to_owned(), span }
    }
}
