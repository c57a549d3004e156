//! The `given` of a step: the variables, registers and stub answers that differ from the defaults.

use std::cell::Cell;

use itertools::Itertools;

use super::names::Base;
use super::{Unspellable, Writer};
use crate::search::input::{
    ANSWER_LIMIT, Answer, CallRecord, Leaf, Mode, ObjectId, Pointer, StubRole, VolatileRecord, element_size,
    stub_number,
};
use crate::table::UTF8_LOCALE;
use crate::table::speller::{Speller, is_printable};
use dtl_grammar::{Assignment, Clause, Expression};
use dtl_ir::{FunctionId, Rank, TypeKind, VariableId, VariableScope};
use dtl_vm::ArgumentType;

/// A variable with more changed parts than this is set as a whole.
const PARTS_SHOWN: usize = 5;
/// So many zeros in a list take as much room as one setting.
const ZEROS_PER_SETTING: usize = 6;

impl Writer<'_> {
    pub fn given(&self, step: usize) -> Vec<Clause> {
        let variables = self.input.variables.iter().filter(|_| step == 0);
        let mut items: Vec<Clause> =
            variables.flat_map(|&(variable, object)| self.settings(variable, object)).collect();
        let pointers = self.input.steps[step].arguments.iter().flat_map(|&holder| self.pointers(holder));
        let arrays = pointers.filter_map(|(leaf, pointer)| match pointer {
            Pointer::Into { object, .. } => {
                (self.names.objects.get(&object)?.owner == Some((leaf.object, leaf.offset))).then_some(object)
            }
            _ => None,
        });
        items.extend(arrays.filter_map(|object| self.sparse_settings(object)).flatten());
        items.extend(self.registers(step));
        items.extend(
            self.log
                .volatiles
                .iter()
                .filter(|place| place.step as usize == step)
                .filter_map(|place| self.readings(place)),
        );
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
        if Some(id) == self.runner.schema().locale {
            let choice = || Clause::equal(Expression::builtin("locale"), Expression::string(UTF8_LOCALE));
            return changed.first().map(|_| choice()).into_iter().collect();
        }
        if variable.scope == VariableScope::Presence {
            let address = match variable.name.strip_prefix('&') {
                Some(name) => Expression::name(name).address(),
                None => Expression::name(&variable.name),
            };
            return changed.first().map(|_| Clause::equal(address, Speller::null())).into_iter().collect();
        }
        let is_unsized = matches!(self.types.kind(variable.ty), TypeKind::Array { length: None, .. });
        let is_prepared = self.runner.schema().rules.is_prepared(self.input.steps[0].function);
        let stride = |leaf: &Leaf| match self.types.kind(variable.ty) {
            TypeKind::Array { element, .. } if self.types.record(*element).is_some() => {
                element_size(self.types, *element)
            }
            _ => leaf.size,
        };
        let is_sparse = changed.last().is_some_and(|last| (last.offset / stride(last)) as usize > 8 * changed.len());
        let parts = (!is_unsized && (changed.len() <= PARTS_SHOWN || is_sparse || is_prepared))
            .then(|| changed.iter().map(|leaf| self.setting(leaf)).collect::<Option<Vec<_>>>());
        parts.flatten().unwrap_or_else(|| {
            let is_used = self.log.regions.iter().any(|region| region.object == object);
            let value = self
                .value(object, 0, variable.ty)
                .or_else(|| (!changed.is_empty()).then(Expression::any))
                .filter(|_| is_used);
            value.map(|value| Clause::equal(Expression::name(&variable.name), value)).into_iter().collect()
        })
    }

    fn setting(&self, leaf: &Leaf) -> Option<Clause> {
        let place = self.leaf_place(leaf)?;
        let value = self.value(leaf.object, leaf.offset, place.ty).unwrap_or_else(|| self.zero(place.ty));
        Some(Clause::equal(place.lvalue, value))
    }

    /// For an argument that is a long array of mostly zeros: the other elements, so that nobody has to count commas.
    pub(super) fn sparse_settings(&self, object: ObjectId) -> Option<Vec<Clause>> {
        let (name, array) = (self.names.objects.get(&object)?, self.input.object(object));
        let Some(Base::Pointer { offset: 0, is_typed: true, .. }) = name.base else { return None };
        let holder =
            self.input.steps.iter().flat_map(|step| &step.arguments).find(|&&own| name.owner == Some((own, 0)));
        let target = self.types.pointee(self.input.object(*holder?).element)?;
        let is_numbers = self.types.integer(target).is_some_and(|own| own.rank != Rank::PlainChar);
        let set = self.leaves(object).iter().filter(|leaf| leaf.bits != 0).collect_vec();
        let length = (set.last()?.offset / element_size(self.types, target) + 1) as usize;
        let is_sparse = set.len() <= PARTS_SHOWN && length >= ZEROS_PER_SETTING * (set.len() + 2);
        (is_numbers && is_sparse && array.seed.is_none())
            .then(|| set.into_iter().map(|leaf| self.setting(leaf)).collect())?
    }

    /// `$reads` for a `volatile` that changes between reads.
    fn readings(&self, record: &VolatileRecord) -> Option<Clause> {
        let mut interruptions = self.input.steps[record.step as usize].interruptions.iter();
        let values = interruptions.find(|own| (own.object, own.offset) == (record.object, record.offset))?.values;
        let value = |leaf: &Leaf| self.value(values, leaf.offset, leaf.ty).unwrap_or_else(|| self.zero(leaf.ty));
        let mut values: Vec<Expression> = self.leaves(values).iter().map(value).collect();
        while values.len() > 1 && values[values.len() - 1] == values[values.len() - 2] {
            values.pop();
        }
        values.first()?;
        let Some(whole) = self.place(record.object, record.offset) else {
            return self.give_up(Unspellable::NamelessPlace);
        };
        let is_volatile = Cell::new(false);
        let place = whole.descend(self.types, Some(record.ty), |part| {
            is_volatile
                .set(is_volatile.get() || self.types.get(part.ty).is_volatile || self.types.get(part.ty).is_atomic);
            false
        });
        // The code reads an ordinary variable through a cast, as Linux's `READ_ONCE` does.
        let lvalue = match is_volatile.get() {
            true => place.lvalue,
            false => {
                place.address().cast(format!("volatile {}", self.types.declaration(record.ty, "*"))).dereferenced()
            }
        };
        Some(Clause::equal(Expression::builtin("reads").call(vec![lvalue]), Expression::array(values)))
    }

    /// All the answers that the function of this call gave, with equal neighbours joined.
    fn answers(&self, step: usize, first: &CallRecord) -> Vec<Clause> {
        let answers = self.input.steps[step].answers(first.callee);
        let calls = self.log.calls.iter().zip(&self.log.arguments);
        let calls: Vec<_> = calls.filter(|(call, _)| (call.step, call.callee) == (first.step, first.callee)).collect();
        if self.answers_by_argument(step, first.callee) {
            return self.answers_of_reader(step, first.callee);
        }
        let count = if self.log.has_more_calls { answers.len() } else { calls.len() };
        let (usual, name) = (Answer::default(), self.callee_name(first.callee));
        let clause = |number: usize| {
            let (call, passed) = calls[number.min(calls.len() - 1)];
            let number = if let StubRole::Reader(earlier) = call.role { earlier as usize } else { number };
            self.answer(name.clone().unwrap_or_default(), answers.get(number).unwrap_or(&usual), call, passed)
        };
        let clauses: Vec<(Clause, bool)> =
            (0..count.min(answers.len().max(ANSWER_LIMIT as usize))).map(clause).collect();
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

    /// An answer for each list of arguments that a stub which only reads was given.
    fn answers_of_reader(&self, step: usize, callee: FunctionId) -> Vec<Clause> {
        let (answers, usual) = (self.input.steps[step].answers(callee), Answer::default());
        let clause = |(call, passed): (&CallRecord, &[(ArgumentType, u64)])| {
            let StubRole::Reader(number) = call.role else { return None };
            let condition = |&argument| Some(Expression::builtin("is").call(vec![self.condition(step, argument)?]));
            let (name, conditions) = (self.callee_name(callee)?, passed.iter().map(condition).collect::<Option<_>>()?);
            let (clause, _) = self.answer(name.clone(), answers.get(number as usize).unwrap_or(&usual), call, passed);
            Some(Clause { subject: name.call(conditions), ..clause })
        };
        let mut clauses: Vec<Clause> = self.calls_of(step, callee).filter_map(clause).collect();
        // The last answer that fits serves all later calls.
        for position in (0..clauses.len()).rev() {
            let later = clauses[position + 1..].iter().filter(|own| own.subject == clauses[position].subject);
            if later.exactly_one().is_ok_and(|own| *own == clauses[position]) {
                clauses.remove(position);
            }
        }
        clauses
    }

    /// One answer of a stub, and whether it is the default, which a row need not state.
    fn answer(
        &self,
        callee: Expression,
        answer: &Answer,
        call: &CallRecord,
        passed: &[(ArgumentType, u64)],
    ) -> (Clause, bool) {
        let replying = |value: Expression| Clause::equal(callee.clone().call(Vec::new()), value);
        let is_defined = self.program.functions.get(call.callee.index()).is_some_and(|own| !own.policy.is_outside());
        let (mut clause, mut is_default) = match answer.mode {
            Mode::Stops => return (replying(Expression::builtin("stop")), false),
            mode if matches!(call.role, StubRole::Allocator(_)) => {
                return match call.role {
                    StubRole::Allocator(kind) if mode != Mode::Fails => {
                        (replying(Expression::builtin(kind.name())), false)
                    }
                    _ => (replying(Speller::null()), false),
                };
            }
            Mode::Usual | Mode::Unlikely if call.has_real_function => {
                return (replying(Expression::builtin("real")), true);
            }
            Mode::Fails if !is_defined => match self.runner.schema().failure_of(call.callee) {
                0 if self.types.pointee(self.program.signature(call.callee).result).is_some() => {
                    (replying(Speller::null()), false)
                }
                result => (replying(Expression::decimal(result)), false),
            },
            Mode::Usual | Mode::Unlikely | Mode::Fails => {
                let arguments = self.outputs(answer, passed);
                let is_default = arguments.is_empty() && !is_defined;
                (Clause::of(callee.call(arguments)), is_default)
            }
        };
        if let Some(object) = answer.result.filter(|_| clause.value.is_none()) {
            let ty = self.input.object(object).element;
            let gives_characters = self.runner.schema().gives_characters(call.callee);
            let character = self.leaves(object).first().and_then(|leaf| u8::try_from(leaf.bits).ok());
            let character = character.filter(|&byte| gives_characters && is_printable(byte));
            let value = character.map(Expression::character).or_else(|| self.value(object, 0, ty));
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
}
