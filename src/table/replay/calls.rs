//! Answers the calls of stubs from a step's `given`, and compares them with those that its `then` lists.

use std::hash::Hasher;

use super::environment::ReplayEnvironment;
use super::stub_queue::is_real_without_answer;
use crate::table::{CallCheck, Step};
use dtl_ir::FunctionId;
use dtl_vm::{Machine, Reply, Stop, StubCall};

/// What answering a call costs, in ordinary instructions.
const STUB_STEPS: u64 = 30;

/// The calls that one step's `then` lists, and how far the actual calls have matched them.
#[derive(Default)]
pub(super) struct Calls<'t> {
    /// Each with the number of calls that it still waits for.
    expected: Vec<(FunctionId, &'t CallCheck, u64)>,
    /// No entry before this one waits for a call.
    next_expected: usize,
    allows_no_others: bool,
    has_strayed: bool,
}

impl Calls<'_> {
    /// Whether the calls were those that the step lists.
    pub fn are_as_listed(&mut self) -> bool {
        !self.has_strayed && self.awaited().is_empty()
    }

    /// The positions of the entries that may come next: one, or what is left of an `$any_order`.
    fn awaited(&mut self) -> Vec<usize> {
        while self.expected.get(self.next_expected).is_some_and(|&(_, _, left)| left == 0) {
            self.next_expected += 1;
        }
        let is_in_group = |&at: &usize| at == self.next_expected || self.expected[at].1.joins_group;
        (self.next_expected..self.expected.len())
            .take_while(is_in_group)
            .filter(|&at| self.expected[at].2 > 0)
            .collect()
    }
}

impl<'t> ReplayEnvironment<'t> {
    pub fn expect_calls(&mut self, machine: &mut Machine, step: &'t Step) -> Result<(), Stop> {
        self.calls = Calls { allows_no_others: step.calls.only, ..Calls::default() };
        for stubbing in &step.given.stubs {
            let function = self.evaluator(machine).function(&stubbing.callee)?;
            self.stubs.push(machine, function, &stubbing.answers);
        }
        for check in &step.calls.expected {
            let function = self.evaluator(machine).function(&check.callee)?;
            machine.intercept(function);
            self.calls.expected.push((function, check, check.times));
        }
        Ok(())
    }

    pub fn answer(&mut self, machine: &mut Machine, call: &StubCall) -> Result<Reply, Stop> {
        machine.charge(STUB_STEPS);
        if !self.is_calling {
            let real = &self.directives.real;
            return self.evaluator(machine).answer(call, None, real)?.ok_or(Stop::Stopped);
        }
        self.set_calling(machine, false);
        let reply = self.answer_code_under_test(machine, call);
        self.set_calling(machine, true);
        reply
    }

    fn answer_code_under_test(&mut self, machine: &mut Machine, call: &StubCall) -> Result<Reply, Stop> {
        let answers = self.stubs.answers(call.callee);
        let fitting = self.evaluator(machine).fitting(call, answers)?;
        let (answer, real) = (self.stubs.draw(call.callee, &fitting), &self.directives.real);
        self.has_mismatch |= answer.is_none() && !answers.is_empty();
        let is_stub = answer.is_some() || !is_real_without_answer(machine, call, real);
        let is_listed = self.calls.expected.iter().any(|(function, ..)| *function == call.callee);
        if is_listed || (self.calls.allows_no_others && is_stub) {
            self.digest.write_u32(call.callee.0);
            if let Some(check) = self.tick_off(machine, call)? {
                self.check_arguments(machine, call, check)?;
            }
        }
        self.evaluator(machine).answer(call, answer, real)?.ok_or(Stop::Stopped)
    }

    /// The entry that this call matches. `None` once any call has differed from the list.
    fn tick_off(&mut self, machine: &mut Machine, call: &StubCall) -> Result<Option<&'t CallCheck>, Stop> {
        let mut entries = self.calls.awaited();
        entries.retain(|&at| self.calls.expected[at].0 == call.callee && !self.calls.has_strayed);
        let mut chosen = entries.first().copied();
        for &entry in entries.iter().filter(|_| entries.len() > 1) {
            let before = (std::mem::take(&mut self.has_mismatch), self.digest.clone());
            self.check_arguments(machine, call, self.calls.expected[entry].1)?;
            let fits = !self.has_mismatch;
            (self.has_mismatch, self.digest) = before;
            if fits {
                chosen = Some(entry);
                break;
            }
        }
        self.calls.has_strayed |= chosen.is_none();
        Ok(chosen.map(|at| {
            self.calls.expected[at].2 -= 1;
            self.calls.expected[at].1
        }))
    }

    fn check_arguments(&mut self, machine: &mut Machine, call: &StubCall, check: &CallCheck) -> Result<(), Stop> {
        self.has_mismatch |= check.arguments.len() > call.arguments.len();
        for ((expected, &actual), passed) in check.arguments.iter().zip(call.arguments).zip(call.types) {
            self.check(machine, |environment, machine| {
                environment.compare(machine, actual, passed.ty, None, expected)
            })?;
        }
        Ok(())
    }
}
