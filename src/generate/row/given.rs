//! The `given` of a step: the variables, registers and stub answers that differ from the defaults.

use super::pointers::is_literal;
use super::{Unspellable, Writer};
use crate::search::input::{ANSWER_LIMIT, Answer, CallRecord, Leaf, Mode, ObjectId, element_size, stub_number};
use crate::table::speller::Speller;
use dtl_grammar::{Assignment, Clause, Expression};
use dtl_ir::{FunctionId, TypeKind, VariableId, VariableScope};

/// A variable with more changed parts than this is set as a whole.
const PARTS_SHOWN: usize = 5;

impl Writer<'_> {
    pub fn given(&self, step: usize) -> Vec<Clause> {
        let variables = self.input.variables.iter().filter(|_| step == 0);
        let mut items: Vec<Clause> =
            variables.flat_map(|&(variable, object)| self.settings(variable, object)).collect();
        items.extend(self.registers(step));
        let mut callees: Vec<FunctionId> = Vec::new();
        for call in self.calls(step) {
            if !callees.contains(&call.callee) {
                callees.push(call.callee);
                items.extend(self.answers(step, call));
            }
        }
        items
    }

    pub fn calls(&self, step: usize) -> impl Iterator<Item = &CallRecord> {
        self.log.calls.iter().filter(move |call| call.step as usize == step)
    }

    pub fn callee_name(&self, callee: FunctionId) -> Option<Expression> {
        match stub_number(callee) {
            Some(stub) => self.names.stubs.get(&stub).cloned(),
            None => Some(Expression::name(&self.program.function(callee).name)),
        }
    }

    fn settings(&self, id: VariableId, object: ObjectId) -> Vec<Clause> {
        let variable = self.program.variable(id);
        let is_changed =
            |leaf: &&Leaf| variable.is_initial_unknown || self.runner.initial_bits(self.input, leaf) != Some(leaf.bits);
        let changed: Vec<&Leaf> = self.leaves(object).iter().filter(is_changed).collect();
        if variable.scope == VariableScope::Presence {
            let address = match variable.name.strip_prefix('&') {
                Some(name) => Expression::name(name).address(),
                None => Expression::name(&variable.name),
            };
            return changed.first().map(|_| Clause::equal(address, Speller::null())).into_iter().collect();
        }
        let is_unsized = matches!(self.types.kind(variable.ty), TypeKind::Array { length: None, .. });
        let part = |leaf: &&Leaf| {
            let place = self.leaf_place(leaf)?;
            let value = self.value(object, leaf.offset, place.ty).unwrap_or_else(|| self.zero(place.ty));
            Some(Clause::equal(place.lvalue, value))
        };
        let is_prepared = self.runner.schema().rules.is_prepared(self.input.steps[0].function);
        let stride = |leaf: &Leaf| match self.types.kind(variable.ty) {
            TypeKind::Array { element, .. } if self.types.record(*element).is_some() => {
                element_size(self.types, *element)
            }
            _ => leaf.size(),
        };
        let is_sparse = changed.last().is_some_and(|last| (last.offset / stride(last)) as usize > 8 * changed.len());
        let parts = (!is_unsized && (changed.len() <= PARTS_SHOWN || is_sparse || is_prepared))
            .then(|| changed.iter().map(part).collect::<Option<Vec<_>>>());
        parts.flatten().unwrap_or_else(|| {
            let is_used = self.log.regions.iter().any(|region| region.object == object);
            let value = self
                .value(object, 0, variable.ty)
                .or_else(|| (!changed.is_empty()).then(Expression::any))
                .filter(|_| is_used);
            value.map(|value| Clause::equal(Expression::name(&variable.name), value)).into_iter().collect()
        })
    }

    fn registers(&self, step: usize) -> Vec<Clause> {
        let setting = |device: &crate::search::input::DeviceRecord| {
            let mut registers = self.input.steps[step].registers.iter();
            let register = registers
                .find(|register| (register.address, register.scalar.width) == (device.address, device.scalar.width))?;
            let mut values: Vec<u64> = self.leaves(register.values).iter().map(|leaf| leaf.bits).collect();
            while values.len() > 1 && values[values.len() - 1] == values[values.len() - 2] {
                values.pop();
            }
            let name = self.register(device);
            match &values[..] {
                [] => None,
                [only] if register.is_plain || device.writes == 0 => {
                    (*only != 0 || step > 0).then(|| Clause::equal(name, Speller::bits(*only)))
                }
                _ => Some(Clause::equal(
                    Expression::builtin("reads").call(vec![name]),
                    Expression::array(values.into_iter().map(Speller::bits).collect()),
                )),
            }
        };
        self.log.devices.iter().filter(|device| device.step as usize == step).filter_map(setting).collect()
    }

    /// All the answers that the function of this call gave, with equal neighbours joined.
    fn answers(&self, step: usize, first: &CallRecord) -> Vec<Clause> {
        let answers = self.input.steps[step].answers(first.callee);
        let count = if self.log.has_more_calls {
            answers.len()
        } else {
            self.calls(step).filter(|call| call.callee == first.callee).count()
        };
        let (usual, name) = (Answer::default(), self.callee_name(first.callee));
        let clause =
            |number: usize| self.answer(name.clone().unwrap_or_default(), answers.get(number).unwrap_or(&usual), first);
        let clauses: Vec<(Clause, bool)> = (0..count.min(ANSWER_LIMIT as usize)).map(clause).collect();
        if clauses.iter().all(|(_, is_default)| *is_default) {
            return Vec::new();
        } else if name.is_none() {
            return self.give_up(Unspellable::NamelessCallback);
        }
        let runs: Vec<_> = clauses.chunk_by(|left, right| left.0 == right.0).collect();
        // The last answer serves all later calls, so it needs no `times`.
        let entry = |(position, run): (usize, &&[(Clause, bool)])| {
            run[0].0.clone().repeated(if position + 1 < runs.len() { run.len() } else { 1 })
        };
        runs.iter().enumerate().map(entry).collect()
    }

    /// One answer of a stub, and whether it is the default, which a row need not state.
    fn answer(&self, callee: Expression, answer: &Answer, call: &CallRecord) -> (Clause, bool) {
        let replying = |value: Expression| Clause::equal(callee.clone().call(Vec::new()), value);
        let is_defined = self.program.functions.get(call.callee.index()).is_some_and(|own| !own.policy.is_outside());
        match answer.mode {
            Mode::Stops => return (replying(Expression::builtin("stop")), false),
            Mode::Fails if !is_defined => return (replying(Speller::null()), false),
            Mode::Usual if call.is_allocator => return (replying(Expression::builtin("real")), true),
            Mode::Usual | Mode::Fails => {}
        }
        let mut arguments: Vec<Expression> = Vec::new();
        for &(position, object) in &answer.writes {
            if let Some(written) = object.and_then(|object| self.written(object)) {
                arguments.resize(arguments.len().max(position as usize + 1), Expression::any());
                arguments[position as usize] = written;
            }
        }
        let mut is_default = arguments.is_empty() && !is_defined;
        let mut clause = Clause::of(callee.call(arguments));
        if let Some(object) = answer.result {
            let ty = self.input.object(object).element;
            let value = self.value(object, 0, ty);
            is_default &= value.is_none();
            clause.value = Some(value.unwrap_or_else(|| self.zero(ty)));
        }
        for &(variable, object) in answer.effects.iter().filter(|(_, object)| !self.leaves(*object).is_empty()) {
            let (variable, is_errno) = (self.program.variable(variable), Some(variable) == self.runner.schema().errno);
            let name =
                self.leaves(object).first().filter(|_| is_errno).and_then(|leaf| self.speller.error_name(leaf.bits));
            let value = name.or_else(|| self.value(object, 0, variable.ty)).unwrap_or_else(|| self.zero(variable.ty));
            clause.effects.push(Assignment { place: Expression::name(&variable.name), value });
            is_default = false;
        }
        (clause, is_default)
    }

    /// What a stub wrote, as far as the run read it.
    fn written(&self, object: ObjectId) -> Option<Expression> {
        let last = self.leaves(object).last()?;
        let element = self.input.object(object).element;
        let stride = element_size(self.types, element);
        let count = last.offset / stride + 1;
        let one =
            (count == 1 && stride > 1).then(|| self.value(object, 0, element).unwrap_or_else(|| self.zero(element)));
        let (value, declarator) = match one.filter(is_literal) {
            Some(value) => (value.address(), "*".to_owned()),
            None => (self.elements(object, 0, element, count, true).0, format!("[{count}]")),
        };
        let needs_type = self.input.object(object).is_opaque && stride > 1;
        Some(if needs_type { value.cast(self.types.declaration(element, &declarator)) } else { value })
    }
}
