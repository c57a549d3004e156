//! Answers the calls of stubs from a step's `given`, and compares them with those that its `then` lists.

use std::hash::Hasher;

use super::environment::ReplayEnvironment;
use crate::table::{self, Answer, CallCheck, Callee, Step};
use dtl_ir::FunctionId;
use dtl_vm::{Machine, Reply, Stop, StubCall, Value};

/// What answering a call costs, in ordinary instructions.
const STUB_STEPS: u64 = 30;

/// The state of one step's stubs.
#[derive(Default)]
pub(super) struct Calls<'t> {
    answers: Vec<Queue<'t>>,
    /// Each with the number of calls that it still waits for.
    expected: Vec<(FunctionId, &'t CallCheck, u64)>,
    next_expected: usize,
    allows_no_others: bool,
    has_strayed: bool,
}

struct Queue<'t> {
    function: FunctionId,
    answers: &'t [Answer],
    /// How often the first of them has been given.
    used: u64,
}

impl<'t> Queue<'t> {
    fn draw(&mut self) -> &'t Answer {
        while self.answers.len() > 1 && self.used >= self.answers[0].times {
            (self.answers, self.used) = (&self.answers[1..], 0);
        }
        self.used += 1;
        &self.answers[0]
    }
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

    /// The entry that this call matches, unless the calls have left the list.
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
            let function = self.watch(machine, &stubbing.callee)?;
            self.calls.answers.push(Queue { function, answers: &stubbing.answers, used: 0 });
        }
        for check in &step.calls.expected {
            let function = self.watch(machine, &check.callee)?;
            self.calls.expected.push((function, check, check.times));
        }
        Ok(())
    }

    fn watch(&mut self, machine: &mut Machine, callee: &Callee) -> Result<FunctionId, Stop> {
        let function = self.evaluator(machine).function(callee)?;
        if function.index() < machine.program.functions.len() {
            machine.intercept(function);
        }
        Ok(function)
    }

    pub fn answer(&mut self, machine: &mut Machine, call: &StubCall) -> Result<Reply, Stop> {
        machine.charge(STUB_STEPS);
        if !self.is_calling {
            return self.reply(machine, call, None);
        }
        self.set_calling(machine, false);
        let reply = self.answer_code_under_test(machine, call);
        self.set_calling(machine, true);
        reply
    }

    fn answer_code_under_test(&mut self, machine: &mut Machine, call: &StubCall) -> Result<Reply, Stop> {
        let answer = self.calls.answers.iter_mut().find(|queue| queue.function == call.callee).map(Queue::draw);
        let is_listed = self.calls.expected.iter().any(|(function, ..)| *function == call.callee);
        if is_listed || (self.calls.allows_no_others && (answer.is_some() || !self.is_real(machine, call))) {
            self.digest.write_u32(call.callee.0);
            let expected = self.calls.tick_off(call.callee).map_or(&[][..], |check| &check.arguments);
            self.has_mismatch |= expected.len() > call.arguments.len();
            for ((expected, &actual), passed) in expected.iter().zip(call.arguments).zip(call.types) {
                self.check(machine, |environment, machine| {
                    environment.compare(machine, actual, passed.ty, None, expected)
                })?;
            }
        }
        if let Some(answer) = answer {
            for write in &answer.writes {
                let source = self.evaluator(machine).build_object(&write.object)?;
                let destination = call.arguments.get(write.position).copied().unwrap_or_default();
                machine.copy(self, destination, source.into(), write.object.size)?;
            }
            answer.effects.iter().try_for_each(|effect| self.evaluator(machine).assign(effect))?;
        }
        self.reply(machine, call, answer.map(|answer| &answer.reply))
    }

    /// Whether a call that has no answer goes to the real function.
    fn is_real(&self, machine: &Machine, call: &StubCall) -> bool {
        let stream = self.surroundings.streams.get(call.callee.index()).copied().flatten();
        let is_console = |stream: &Value| [1, 2].iter().any(|&console| machine.memory.stream(console) == stream.bits);
        self.surroundings.real.contains(&call.callee)
            || (call.has_real_function && stream.is_none_or(|at| call.arguments.get(at).is_some_and(is_console)))
    }

    fn reply(&mut self, machine: &mut Machine, call: &StubCall, reply: Option<&table::Reply>) -> Result<Reply, Stop> {
        let program = machine.program;
        let never_returns = program.functions.get(call.callee.index()).is_some_and(|function| function.never_returns);
        let value = match reply {
            None if self.is_real(machine, call) => return Ok(Reply::Real),
            Some(table::Reply::Real) => return Ok(Reply::Real),
            Some(table::Reply::Stop) => return Err(Stop::Stopped),
            _ if never_returns => return Err(Stop::Stopped),
            Some(table::Reply::Value(value)) => Some(self.evaluator(machine).build(value)?),
            Some(table::Reply::Default) | None => None,
        };
        call.give(machine, self, value)
    }
}
