//! What a stub's answers mean in the interpreter, for rows and contracts alike. `runtime/stub.c` gives them the same
//! meaning in compiled tests.

use super::Evaluator;
use crate::table::{self, Answer, Write};
use dtl_ir::{FunctionId, Scalar};
use dtl_vm::{Interception, Machine, Reply, Stop, StubCall, Value};

/// The answers of one `given` that calls have not used up yet.
#[derive(Default)]
pub struct StubQueue<'t> {
    stubs: Vec<QueuedStub<'t>>,
}

struct QueuedStub<'t> {
    function: FunctionId,
    answers: &'t [Answer],
    /// How often the first of them has been given.
    used: u64,
    /// How the machine treated the function before.
    interception: Option<Interception>,
}

impl<'t> StubQueue<'t> {
    /// From now on the machine asks its environment about calls of the function, also if that has a definition.
    pub fn push(&mut self, machine: &mut Machine, function: FunctionId, answers: &'t [Answer]) {
        self.stubs.push(QueuedStub { function, answers, used: 0, interception: machine.intercept(function) });
    }

    /// Drops all answers, and lets the machine treat their functions as before.
    pub fn clear(&mut self, machine: &mut Machine) {
        for QueuedStub { function, interception, .. } in self.stubs.drain(..).rev() {
            interception.into_iter().for_each(|old| machine.set_interception(function, old));
        }
    }

    /// The answer to the next call of this function. The last answer serves all later calls.
    pub fn draw(&mut self, function: FunctionId) -> Option<&'t Answer> {
        let stub = self.stubs.iter_mut().find(|stub| stub.function == function)?;
        while stub.answers.len() > 1 && stub.used >= stub.answers[0].times {
            (stub.answers, stub.used) = (&stub.answers[1..], 0);
        }
        stub.used += 1;
        stub.answers.first()
    }
}

/// Whether a call that has no answer goes to the real function. `real` holds those of the table's `real` lines.
pub fn is_real_without_answer(machine: &Machine, call: &StubCall, real: &[FunctionId]) -> bool {
    let stream = machine.program.functions.get(call.callee.index()).and_then(|function| function.policy.stream());
    let is_console = |stream: &Value| [1, 2].iter().any(|&console| machine.memory.stream(console) == stream.bits);
    real.contains(&call.callee)
        || (call.has_real_function && stream.is_none_or(|at| call.arguments.get(at).is_some_and(is_console)))
}

impl Evaluator<'_, '_> {
    /// Carries out an answer's writes, its effects and its reply, or does what the function does without an answer.
    /// `None` means that the call under test stops here.
    pub fn answer(
        &mut self,
        call: &StubCall,
        answer: Option<&Answer>,
        real: &[FunctionId],
    ) -> Result<Option<Reply>, Stop> {
        if let Some(answer) = answer {
            answer.writes.iter().try_for_each(|write| self.write_through(call, write))?;
            answer.effects.iter().try_for_each(|effect| self.assign(effect))?;
        }
        let function = self.machine.program.functions.get(call.callee.index());
        let value = match answer.map(|answer| &answer.reply) {
            None if is_real_without_answer(self.machine, call, real) => return Ok(Some(Reply::Real)),
            Some(table::Reply::Real) => return Ok(Some(Reply::Real)),
            Some(table::Reply::Stop) => return Ok(None),
            _ if function.is_some_and(|function| function.never_returns) => return Ok(None),
            Some(table::Reply::Value(value)) => Some(self.build(value)?),
            Some(table::Reply::Default) | None => None,
        };
        call.give(self.machine, self.environment, value).map(Some)
    }

    fn write_through(&mut self, call: &StubCall, write: &Write) -> Result<(), Stop> {
        let source = self.build_object(&write.object)?;
        let mut base = call.arguments.get(write.position).copied().unwrap_or_default();
        for &offset in &write.pointers {
            let place = self.machine.symbolic.displace(base, offset);
            base = self.machine.load(self.environment, place, Scalar::POINTER)?;
        }
        let destination = self.machine.symbolic.displace(base, write.offset);
        self.machine.copy(self.environment, destination, source.into(), write.object.size)
    }
}
