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
    /// How often each has been given.
    used: Vec<u64>,
    /// How the machine treated the function before.
    interception: Option<Interception>,
}

impl<'t> StubQueue<'t> {
    /// From now on the machine asks its environment about calls of the function, also if that has a definition.
    pub fn push(&mut self, machine: &mut Machine, function: FunctionId, answers: &'t [Answer]) {
        let used = vec![0; answers.len()];
        self.stubs.push(QueuedStub { function, answers, used, interception: machine.intercept(function) });
    }

    /// Drops all answers, and lets the machine treat their functions as before.
    pub fn clear(&mut self, machine: &mut Machine) {
        for QueuedStub { function, interception, .. } in self.stubs.drain(..).rev() {
            interception.into_iter().for_each(|old| machine.set_interception(function, old));
        }
    }

    pub fn answers(&self, function: FunctionId) -> &'t [Answer] {
        self.stubs.iter().find(|stub| stub.function == function).map_or(&[], |stub| stub.answers)
    }

    /// The answer to the next call of this function: of those that [`Evaluator::fitting`] gave, the first that is not
    /// used up, or else the last.
    pub fn draw(&mut self, function: FunctionId, fitting: &[usize]) -> Option<&'t Answer> {
        let stub = self.stubs.iter_mut().find(|stub| stub.function == function)?;
        let position = *fitting.iter().find(|&&at| stub.used[at] < stub.answers[at].times).or(fitting.last())?;
        stub.used[position] += 1;
        Some(&stub.answers[position])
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
    /// The positions of the answers that fit this call.
    pub fn fitting(&mut self, call: &StubCall, answers: &[Answer]) -> Result<Vec<usize>, Stop> {
        let mut fitting = Vec::new();
        for (position, answer) in answers.iter().enumerate() {
            self.bind_parameters(call, answer);
            if answer.guard.as_ref().map_or(Ok(true), |guard| self.is_true(guard))? {
                fitting.push(position);
            }
        }
        Ok(fitting)
    }

    fn bind_parameters(&self, call: &StubCall, answer: &Answer) {
        for &(position, binding) in &answer.parameters {
            self.scope.set(binding, call.arguments.get(position).copied().unwrap_or_default());
        }
    }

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
            for callback in &answer.callbacks {
                self.bind_parameters(call, answer);
                self.environment.set_calling_back(self.machine, true);
                let outcome = self.evaluate(callback);
                self.environment.set_calling_back(self.machine, false);
                outcome?;
            }
        }
        let function = self.machine.program.functions.get(call.callee.index());
        let value = match answer.map(|answer| &answer.reply) {
            None if is_real_without_answer(self.machine, call, real) => return Ok(Some(Reply::Real)),
            Some(table::Reply::Real) => return Ok(Some(Reply::Real)),
            Some(table::Reply::Stop) => return Ok(None),
            _ if function.is_some_and(|function| function.never_returns) => return Ok(None),
            Some(table::Reply::Value(value)) => Some(self.build(value)?),
            Some(table::Reply::Block(allocator)) => Some(allocator.allocate(self.machine, self.environment, call)?),
            Some(table::Reply::Default) | None => None,
        };
        self.machine.hand_over(call)?;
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
