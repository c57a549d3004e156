//! Takes a test through its steps: set up, call, and check.

use std::hash::{Hash, Hasher};

use super::End;
use super::calls::Calls;
use super::environment::ReplayEnvironment;
use crate::table::{Action, Check, CheckKind, Ending, Expectation, Expression, Pattern, Step, Stream, Test};
use dtl_vm::{Fault, Machine, Stop};

impl<'t> ReplayEnvironment<'t> {
    pub fn run(&mut self, machine: &mut Machine, test: &'t Test) -> Result<End, Stop> {
        for step in &test.steps {
            self.start_step();
            self.set_up(machine, step)?;
            let printed_before = machine.output().each_ref().map(Vec::len);
            // What the table's own values and checks have lost is not the call's doing.
            self.take_lost_blocks(machine);
            let stop = match self.act(machine, step) {
                Ok(()) => None,
                Err(Stop::Fault(Fault::FailedAssert)) => Some(Stop::Aborted),
                Err(stop) if stop.is_a_result() => Some(stop),
                Err(stop) => return Err(stop),
            };
            machine.blame(None);
            stop.hash(&mut self.digest);
            if stop.is_none() && matches!(step.action, Action::Call(_) | Action::Evaluate(_)) {
                let lost = self.take_lost_blocks(machine);
                self.leaks.extend(lost.into_iter().filter(|_| step.can_leak(&machine.program.types, test)));
            }
            if !self.check_ending(machine, step, stop)? {
                return Ok(End::Unexpected(stop));
            }
            self.has_mismatch |= !self.calls.are_as_listed();
            let printed = [0, 1].map(|stream| printed_before[stream]..machine.output()[stream].len());
            for check in &step.checks {
                self.check(machine, |environment, machine| environment.holds(machine, check, &printed))?;
            }
            if stop.is_none() {
                self.check_conditions(machine, step)?;
            }
        }
        Ok(End::Finished)
    }

    fn take_lost_blocks(&mut self, machine: &mut Machine) -> Vec<dtl_vm::Allocation> {
        machine.memory.take_lost_blocks(self.scope.iter().map(|(_, value)| value.bits))
    }

    fn check_conditions(&mut self, machine: &mut Machine, step: &Step) -> Result<(), Stop> {
        step.conditions.iter().try_for_each(|condition| {
            self.check(machine, |environment, machine| {
                let holds = environment.evaluator(machine).is_true(&condition.test);
                if matches!(holds, Ok(false) | Err(Stop::Fault(_))) && !environment.broken.contains(&condition.location)
                {
                    environment.broken.push(condition.location);
                }
                holds
            })
        })
    }

    fn set_up(&mut self, machine: &mut Machine, step: &'t Step) -> Result<(), Stop> {
        self.calls = Calls::default();
        self.stubs.clear(machine);
        self.devices.forget_places();
        self.is_counted = !step.is_inherited;
        if let Action::Call(call) = &step.action {
            self.result = call.result.map(|binding| binding.index());
            self.evaluator(machine).bind_arguments(call)?;
        }
        step.given.settings.iter().try_for_each(|setting| self.evaluator(machine).assign(setting))?;
        self.expect_calls(machine, step)?;
        for reads in &step.given.reads {
            let place = self.evaluator(machine).scripted_place(reads)?;
            self.devices.watch(place);
        }
        for check in &step.checks {
            if let CheckKind::Writes { place, .. } = &check.kind {
                let place = self.evaluator(machine).watched_place(place)?;
                self.devices.watch(place);
            }
        }
        step.snapshots.iter().try_for_each(|snapshot| self.evaluator(machine).snapshot(snapshot))
    }

    fn act(&mut self, machine: &mut Machine, step: &Step) -> Result<(), Stop> {
        match &step.action {
            Action::Call(call) => {
                let (function, arguments) = self.evaluator(machine).prepare(call)?;
                let mut result = self.under_test(machine, |environment, machine| {
                    machine.call_with_types(environment, function, &arguments, call.types())
                })?;
                for _ in 1..call.times {
                    if machine.is_out_of_steps() {
                        return Err(Stop::OutOfSteps);
                    }
                    if let (Some(binding), Some(value)) = (call.result, result) {
                        self.scope.set(binding, value);
                    }
                    self.check_conditions(machine, step)?;
                    for snapshot in step.snapshots_of_conditions() {
                        self.evaluator(machine).snapshot(snapshot)?;
                    }
                    let (function, arguments) = self.evaluator(machine).prepare(call)?;
                    result = self.under_test(machine, |environment, machine| {
                        machine.call_with_types(environment, function, &arguments, call.types())
                    })?;
                }
                match (call.result, result) {
                    (Some(binding), Some(value)) => self.scope.set(binding, value),
                    (Some(_), None) if !matches!(step.ending, Ending::Returns(None)) => {
                        return Err(Fault::MissingResult.into());
                    }
                    _ => {}
                }
                Ok(())
            }
            Action::Evaluate(_) => {
                self.under_test(machine, |environment, machine| environment.evaluator(machine).perform(&step.action))
            }
            Action::Bind(..) | Action::Assign(_) => self.evaluator(machine).perform(&step.action),
        }
    }

    fn under_test<T>(&mut self, machine: &mut Machine, call: impl FnOnce(&mut Self, &mut Machine) -> T) -> T {
        self.set_calling(machine, true);
        let outcome = call(self, machine);
        self.set_calling(machine, false);
        outcome
    }

    /// Tells whether the step ended in the way that it should, whatever the value.
    fn check_ending(&mut self, machine: &mut Machine, step: &Step, stop: Option<Stop>) -> Result<bool, Stop> {
        let result = match &step.action {
            Action::Call(call) => call.result.map(|binding| (self.scope.get(binding), self.scope.type_of(binding))),
            _ => None,
        };
        match (&step.ending, stop, result) {
            (Ending::Unknown, None, Some((value, ty))) => self.observe(machine, value.bits, ty),
            (Ending::Returns(Some(expected)), None, Some((value, ty))) => {
                self.check(machine, |environment, machine| environment.compare(machine, value, ty, None, expected))?;
            }
            (Ending::Exits(expected), Some(Stop::Exited(status)), _) => {
                self.check(machine, |environment, machine| environment.is_exit_status(machine, status, expected))?;
            }
            (Ending::Unknown, ..)
            | (Ending::Returns(_), None, _)
            | (Ending::Aborts, Some(Stop::Aborted), _)
            | (Ending::Stops, Some(Stop::Stopped), _) => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// A status is a byte, which a table may spell with either sign.
    fn is_exit_status(&mut self, machine: &mut Machine, status: u8, expected: &Expectation) -> Result<bool, Stop> {
        let agrees = self.compare(machine, u64::from(status).into(), expected.ty, Some(8), expected)?;
        match &expected.pattern {
            // A larger number has to be the very argument of `exit`, of which the interpreter keeps only the byte.
            Pattern::Equal(value)
                if agrees && !(-128..=255).contains(&(self.evaluator(machine).build(value)?.bits as i32)) =>
            {
                Err(machine.unsupported("an exit status that does not fit in a byte"))
            }
            _ => Ok(agrees),
        }
    }

    /// Runs one check and notes its verdict. A check that cannot be made, as through a NULL pointer, has failed.
    pub fn check(
        &mut self,
        machine: &mut Machine,
        holds: impl FnOnce(&mut Self, &mut Machine) -> Result<bool, Stop>,
    ) -> Result<(), Stop> {
        let holds = match holds(self, machine) {
            Err(Stop::Fault(_) | Stop::Exited(_) | Stop::Aborted | Stop::Stopped) => false,
            holds => holds?,
        };
        machine.blame(None);
        self.digest.write_u8(holds.into());
        self.has_mismatch |= !holds;
        Ok(())
    }

    fn holds(
        &mut self,
        machine: &mut Machine,
        check: &Check,
        printed: &[std::ops::Range<usize>; 2],
    ) -> Result<bool, Stop> {
        match &check.kind {
            CheckKind::Matches { subject, expected } => {
                let field = subject.compiled.place.as_ref().and_then(|place| place.field);
                match self.evaluator(machine).evaluate(subject) {
                    Err(Stop::Fault(Fault::UninitialisedRead)) => Ok(!expected.states_something()),
                    actual => {
                        self.compare(machine, actual?, subject.compiled.ty, field.map(|field| field.width), expected)
                    }
                }
            }
            CheckKind::Compares { whole, .. } => self.evaluator(machine).is_true(whole),
            CheckKind::Prints { stream, expected } => {
                let stream = usize::from(*stream == Stream::Error);
                let text = &machine.output()[stream][printed[stream].clone()];
                if !matches!(expected.pattern, Pattern::Anything) {
                    text.hash(&mut self.digest);
                }
                Ok(!matches!(&expected.pattern, Pattern::Text(wanted) if wanted != text))
            }
            CheckKind::Writes { place, expected } => self.writes_are(machine, place, expected),
        }
    }

    fn writes_are(&mut self, machine: &mut Machine, place: &Expression, expected: &Expectation) -> Result<bool, Stop> {
        let watched = self.evaluator(machine).watched_place(place)?;
        let writes = self.devices.writes(&watched).to_vec();
        let runs = match &expected.pattern {
            Pattern::Elements(runs) => runs,
            Pattern::Anything => return Ok(true),
            _ => {
                writes.hash(&mut self.digest);
                return Ok(true);
            }
        };
        let mut holds = runs.iter().map(|run| run.count).sum::<u64>() == writes.len() as u64;
        let elements = runs.iter().flat_map(|run| (0..run.count).map(|_| &run.element));
        for (&written, element) in writes.iter().zip(elements) {
            holds &= self.compare(machine, written.into(), place.compiled.ty, None, element)?;
        }
        Ok(holds)
    }
}
