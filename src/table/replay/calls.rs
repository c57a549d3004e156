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
    next_expected: usize,
    allows_no_others: bool,
    has_strayed: bool,
}

impl<'t> Calls<'t> {
    /// Whether the calls were those that the step lists.
    pub fn are_as_listed(&mut self) -> bool {
        !self.has_strayed && self.awaited().is_none()
    }

    fn awaited(&mut self) -> Option<&mut (FunctionId, &'t CallCheck, u64)> {
        while self.expected.get(self.next_expected).is_some_and(|&(_, _, left)| left == 0) {
            self.next_expected += 1;
        }
        self.expected.get_mut(self.next_expected)
    }

    /// The entry that this call matches. `None` once any call has differed from the list.
    fn tick_off(&mut self, callee: FunctionId) -> Option<&'t CallCheck> {
        let check = self.awaited().filter(|(function, ..)| *function == callee).map(|(_, check, left)| {
            *left -= 1;
            *check
        });
        self.has_strayed |= check.is_none();
        check.filter(|_| !self.has_strayed)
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
        let (answer, real) = (self.stubs.draw(call.callee), &self.directives.real);
        let is_stub = answer.is_some() || !is_real_without_answer(machine, call, real);
        let is_listed = self.calls.expected.iter().any(|(function, ..)| *function == call.callee);
        if is_listed || (self.calls.allows_no_others && is_stub) {
            self.digest.write_u32(call.callee.0);
            let expected = self.calls.tick_off(call.callee).map_or(&[][..], |check| &check.arguments);
            self.has_mismatch |= expected.len() > call.arguments.len();
            for ((expected, &actual), passed) in expected.iter().zip(call.arguments).zip(call.types) {
                self.check(machine, |environment, machine| {
                    environment.compare(machine, actual, passed.ty, None, expected)
                })?;
            }
        }
        self.evaluator(machine).answer(call, answer, real)?.ok_or(Stop::Stopped)
    }
}
