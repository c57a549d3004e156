//! Makes one call under its function's contract and the file's invariants.

use super::contract::{Obligation, prepares};
use super::fixture::{Fixture, Phase};
use super::runner::{InputEnvironment, RunResult};
use super::{Shape, Source, Step};
use crate::table::replay::{Evaluator, Scope};
use crate::table::{Action, BindingId, Condition, Contract};
use dtl_ir::{Comparison, FunctionId, Origin, Scalar, TypeId, TypeKind};
use dtl_vm::{Fault, Machine, Stop, Value};

impl InputEnvironment<'_> {
    /// Puts in the calls that the handler graph asks for: the set-up, and a way from each step to the next.
    pub fn follow_graph(&mut self) -> RunResult {
        let rules = &self.schema.rules;
        let is_scenario = rules.always_follows_graph || self.input.steps.len() > 1;
        let Some(graph) = rules.graph.as_ref().filter(|_| is_scenario) else { return Ok(()) };
        let (mut position, mut previous) = (0, None);
        while let Some(next) = self.input.steps.get(position).map(|step| step.function) {
            let due = graph.setup.get(position).copied().or_else(|| graph.first_step_towards(previous, next));
            let due = due.ok_or(Stop::Rejected)?;
            if due != next {
                self.input.insert_step(position, Step::new(due));
            }
            (position, previous) = (position + 1, Some(due));
        }
        Ok(())
    }

    pub fn call_under_contract(&mut self, machine: &mut Machine, function: FunctionId) -> Result<Option<Value>, Stop> {
        let (program, rules) = (self.program, &self.schema.rules);
        let nothing = Obligation { contract: Contract::default(), lets: Vec::new() };
        let Obligation { contract, lets } = rules.obligation(function).unwrap_or(&nothing);
        let is_row = self.input.steps.len() == 1;
        if prepares(contract) && !is_row {
            return Err(Stop::Rejected);
        }
        // A static function can run while an invariant is broken for a moment, so its rows need not keep invariants.
        let invariants = rules.invariants.as_ref().filter(|_| !is_row || !program.function(function).is_static);
        let invariants = invariants.unwrap_or(&nothing.contract);
        // Other inputs than the ones allowed here may reach more.
        machine.symbolic.is_approximate |=
            prepares(contract) || !contract.assumptions.is_empty() || !invariants.conditions.is_empty();

        let scopes = [contract, invariants].map(|part| Scope::new(program, &part.bindings));
        let mut fixture = Fixture::new(self, &scopes[0]);
        let outcome = fixture.call_bound(machine, function, lets, [contract, invariants], &scopes);
        fixture.release(machine);
        outcome
    }
}

impl<'t> Fixture<'t, '_> {
    fn call_bound(
        &mut self,
        machine: &mut Machine,
        function: FunctionId,
        lets: &[Option<BindingId>],
        [contract, invariants]: [&'t Contract; 2],
        [scope, invariant_scope]: &[Scope; 2],
    ) -> Result<Option<Value>, Stop> {
        for step in &contract.setup {
            if let Action::Call(call) = &step.action {
                self.aside(machine, scope, Phase::Preparing, |evaluator| evaluator.bind_arguments(call))?;
            }
            self.install(machine, &step.given)?;
            self.aside(machine, scope, Phase::PreparingCall, |evaluator| match &step.action {
                Action::Call(call) => {
                    let (function, arguments) = evaluator.prepare(call)?;
                    let result = evaluator.machine.call(evaluator.environment, function, &arguments)?;
                    call.result.into_iter().for_each(|binding| scope.set(binding, result.unwrap_or_default()));
                    Ok(())
                }
                action => evaluator.perform(action),
            })?;
            self.release(machine);
        }
        let arguments = self.arguments(machine, function, contract, lets)?;
        self.install(machine, &contract.always)?;
        for assumption in &contract.assumptions {
            self.assume(machine, scope, assumption)?;
        }
        let held = self.invariants_hold_before(machine, invariant_scope, invariants)?;
        for (part, scope) in [(contract, scope), (invariants, invariant_scope)] {
            self.aside(machine, scope, Phase::Asking, |evaluator| {
                part.snapshots.iter().try_for_each(|snapshot| evaluator.snapshot(snapshot))
            })?;
        }

        self.phase = Phase::Calling;
        self.inputs.note_state_before_last(machine);
        let result = match machine.program.signature(function).is_variadic {
            true => machine.call_with_open_arguments(self, function, &arguments)?,
            false => machine.call(self, function, &arguments)?,
        };

        contract.result.into_iter().for_each(|binding| scope.set(binding, result.unwrap_or_default()));
        for condition in &contract.conditions {
            self.demand(machine, scope, condition)?;
        }
        for condition in &invariants.conditions {
            match held {
                true => self.demand(machine, invariant_scope, condition)?,
                false => self.assume(machine, invariant_scope, condition)?,
            }
        }
        Ok(result)
    }

    fn arguments(
        &mut self,
        machine: &mut Machine,
        function: FunctionId,
        contract: &Contract,
        lets: &[Option<BindingId>],
    ) -> Result<Vec<Value>, Stop> {
        let (program, scope) = (machine.program, self.scope);
        let mut arguments = Vec::new();
        for (position, &ty) in program.signature(function).parameters.iter().enumerate() {
            let value = match lets.get(position).copied().flatten() {
                Some(binding) => {
                    self.inputs.argument_object(position, ty);
                    self.aside(machine, scope, Phase::Preparing, |evaluator| passed(evaluator, binding, ty))?
                }
                None => self.inputs.argument(machine, position, ty)?,
            };
            contract.parameters.get(position).into_iter().for_each(|&binding| scope.set(binding, value));
            // The callee may change a struct that it is passed, and the contract must not see that.
            let is_seen_later = !contract.conditions.is_empty() || lets.get(position).is_some_and(Option::is_some);
            arguments.push(match is_seen_later {
                true => self.aside(machine, scope, Phase::Asking, |evaluator| evaluator.copy_of(value, ty))?,
                false => value,
            });
        }
        Ok(arguments)
    }

    /// Variables that a test sets must obey the invariants. The initial state need not: a first call may establish them.
    fn invariants_hold_before(
        &mut self,
        machine: &mut Machine,
        scope: &Scope,
        invariants: &Contract,
    ) -> Result<bool, Stop> {
        if self.inputs.log.step > 0 {
            return Ok(true);
        }
        for condition in &invariants.conditions {
            // One that speaks of `$old` values says nothing about a single state.
            if condition.test.uses().next().is_some() {
                continue;
            }
            match self.assume(machine, scope, condition) {
                Err(Stop::Rejected) if !self.sets_variables(machine) => return Ok(false),
                outcome => outcome?,
            }
        }
        Ok(true)
    }

    fn sets_variables(&self, machine: &Machine) -> bool {
        self.inputs.log.leaves.iter().any(|leaf| {
            let Source::Variable(variable) = leaf.source else { return false };
            let range = leaf.offset as usize..(leaf.offset + leaf.size) as usize;
            machine.memory.initial_bytes(variable).get(range).map(|bytes| machine.memory.decode(bytes, leaf.scalar()))
                != Some(leaf.bits)
        })
    }

    fn assume(&mut self, machine: &mut Machine, scope: &Scope, condition: &Condition) -> RunResult {
        let truth = self.aside(machine, scope, Phase::Asking, |evaluator| evaluator.evaluate(&condition.test))?;
        let (site, scalar) = (machine.code.entry(condition.test.compiled.value), scalar_of(machine, condition));
        match machine.symbolic.assume(site, Comparison::NotEqual, scalar, truth, 0.into()) {
            true => Ok(()),
            false => Err(Stop::Rejected),
        }
    }

    fn demand(&mut self, machine: &mut Machine, scope: &Scope, condition: &Condition) -> RunResult {
        let site = machine.code.entry(condition.test.compiled.value);
        let truth = match self.aside(machine, scope, Phase::Asking, |evaluator| evaluator.evaluate(&condition.test)) {
            // With no NULL among the inputs, the call itself has left one where the condition needs an object.
            Err(Stop::Fault(Fault::NullDereference))
                if !self.inputs.log.leaves.iter().any(|leaf| leaf.shape == Shape::Pointer && leaf.bits == 0) =>
            {
                Value::default()
            }
            truth => truth?,
        };
        let is_true = Comparison::NotEqual.apply(scalar_of(machine, condition), truth.bits, 0);
        if machine.symbolic.demand(site, truth, Fault::BrokenEnsure) && is_true {
            return Ok(());
        }
        machine.blame(Some(site));
        Err(Fault::BrokenEnsure.into())
    }

    /// Carries out a part of the table. The unit's goals that it reaches do not count, and a failure in it rejects the
    /// input instead of being a defect.
    pub(super) fn aside<T>(
        &mut self,
        machine: &mut Machine,
        scope: &Scope,
        phase: Phase,
        action: impl FnOnce(&mut Evaluator) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let (mark, outer) = (machine.coverage.mark(), std::mem::replace(&mut self.phase, phase));
        let outcome = action(&mut Evaluator { machine, environment: self, scope });
        self.phase = outer;
        let (program, breaches) = (machine.program, &self.inputs.schema.rules.breaches);
        machine.coverage.retain_since(mark, |goal| {
            program.function(program.goal(goal).function).origin == Origin::Table || breaches.contains(&goal)
        });
        outcome.map_err(|stop| {
            if stop != Stop::Unsupported {
                machine.blame(None);
            }
            // A NULL dereference is passed on, so that the runner can give a target to a pointer that is still unset.
            let is_end = stop.is_a_result() || matches!(stop, Stop::Fault(fault) if fault != Fault::NullDereference);
            if is_end { Stop::Rejected } else { stop }
        })
    }
}

fn scalar_of(machine: &Machine, condition: &Condition) -> Scalar {
    machine.program.types.scalar(condition.test.compiled.ty).unwrap_or(Scalar::POINTER)
}

/// A `let` as an argument of type `ty`. A scalar that needs an address is held as an array of one.
fn passed(evaluator: &mut Evaluator, binding: BindingId, ty: TypeId) -> Result<Value, Stop> {
    let (types, own) = (&evaluator.machine.program.types, evaluator.scope.type_of(binding));
    let value = evaluator.scope.get(binding);
    match types.kind(own) {
        TypeKind::Array { element, length: Some(1) } if types.pointee(ty).is_none() || types.same(*element, ty) => {
            let value = evaluator.fetch(value.bits, None, *element)?;
            Ok(evaluator.convert(value, *element, ty))
        }
        _ => Ok(evaluator.convert(value, own, ty)),
    }
}
