//! The `given` of a step: the variables, registers and stub answers that differ from what a row gets unasked.

use super::literals::hexadecimal;
use super::names::identifier;
use super::{Unspellable, Writer};
use crate::search::input::{ANSWER_LIMIT, Answer, CallRecord, Leaf, Mode, ObjectId, element_size, stub_number};
use dtl_ir::{FunctionId, TypeKind, VariableId};

/// A variable with more changed parts than this is set as a whole.
const PARTS_SHOWN: usize = 5;

impl Writer<'_> {
    pub fn given(&self, step: usize) -> Vec<String> {
        let variables = self.input.variables.iter().filter(|_| step == 0);
        let mut items: Vec<String> =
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

    pub fn callee_name(&self, callee: FunctionId) -> Option<String> {
        match stub_number(callee) {
            Some(stub) => self
                .names
                .stubs
                .get(&stub)
                .map(|text| if text.starts_with('*') { format!("({text})") } else { text.clone() }),
            None => Some(identifier(&self.program.function(callee).name)),
        }
    }

    fn settings(&self, id: VariableId, object: ObjectId) -> Vec<String> {
        let variable = self.program.variable(id);
        let is_changed = |leaf: &&Leaf| self.runner.initial_bits(self.input, leaf) != Some(leaf.bits);
        let changed: Vec<&Leaf> = self.leaves(object).iter().filter(is_changed).collect();
        let is_unsized = matches!(self.types.kind(variable.ty), TypeKind::Array { length: None, .. });
        let part = |leaf: &&Leaf| {
            let place = self.leaf_place(leaf)?;
            Some(format!(
                "{} = {}",
                place.text(),
                self.value(object, leaf.offset, place.ty).unwrap_or_else(|| self.zero(place.ty))
            ))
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
                .or_else(|| (!changed.is_empty()).then(|| "_".to_owned()))
                .filter(|_| is_used);
            value.map(|value| format!("{} = {value}", identifier(&variable.name))).into_iter().collect()
        })
    }

    fn registers(&self, step: usize) -> Vec<String> {
        let setting = |device: &crate::search::input::DeviceRecord| {
            let mut registers = self.input.steps[step].registers.iter();
            let register = registers
                .find(|register| (register.address, register.scalar.width) == (device.address, device.scalar.width))?;
            let mut values: Vec<String> =
                self.leaves(register.values).iter().map(|leaf| hexadecimal(leaf.bits)).collect();
            while values.len() > 1 && values[values.len() - 1] == values[values.len() - 2] {
                values.pop();
            }
            let name = self.register(device);
            match &values[..] {
                [] => None,
                [only] if register.is_plain || device.writes == 0 => {
                    (only != "0" || step > 0).then(|| format!("{name} = {only}"))
                }
                _ => Some(format!("$reads({name}) = [{}]", values.join(", "))),
            }
        };
        self.log.devices.iter().filter(|device| device.step as usize == step).filter_map(setting).collect()
    }

    /// All the answers that the function of this call gave, with equal neighbours joined.
    fn answers(&self, step: usize, first: &CallRecord) -> Vec<String> {
        let answers = self.input.steps[step].answers(first.callee);
        let count = if self.log.has_more_calls {
            answers.len()
        } else {
            self.calls(step).filter(|call| call.callee == first.callee).count()
        };
        let usual = Answer::default();
        let texts = (0..count.min(ANSWER_LIMIT as usize))
            .map(|number| self.answer(answers.get(number).unwrap_or(&usual), first.is_allocator));
        let texts: Vec<(String, bool)> = texts.collect();
        if texts.iter().all(|(_, is_usual)| *is_usual) {
            return Vec::new();
        }
        let name = self.callee_name(first.callee).unwrap_or_else(|| self.give_up(Unspellable::NamelessCallback));
        let runs: Vec<_> = texts.chunk_by(|left, right| left.0 == right.0).collect();
        let entry = |(position, run): (usize, &&[(String, bool)])| match run.len() {
            times @ 2.. if position + 1 < runs.len() => format!("{name}{} times {times}", run[0].0),
            _ => format!("{name}{}", run[0].0),
        };
        runs.iter().enumerate().map(entry).collect()
    }

    /// What follows the function's name, and whether that is what it would do unasked.
    fn answer(&self, answer: &Answer, is_allocator: bool) -> (String, bool) {
        match answer.mode {
            Mode::Stops => return ("() = $stop".to_owned(), false),
            Mode::Fails => return ("() = NULL".to_owned(), false),
            Mode::Usual if is_allocator => return ("() = $real".to_owned(), true),
            Mode::Usual => {}
        }
        let mut arguments: Vec<String> = Vec::new();
        for &(position, object) in &answer.writes {
            if let Some(text) = object.and_then(|object| self.written(object)) {
                arguments.resize(arguments.len().max(position as usize + 1), "_".to_owned());
                arguments[position as usize] = text;
            }
        }
        let mut is_usual = arguments.is_empty();
        let mut text = format!("({})", arguments.join(", "));
        if let Some(object) = answer.result {
            let ty = self.input.object(object).element;
            let value = self.value(object, 0, ty);
            is_usual &= value.is_none();
            text += &format!(" = {}", value.unwrap_or_else(|| self.zero(ty)));
        }
        for &(variable, object) in answer.effects.iter().filter(|(_, object)| !self.leaves(*object).is_empty()) {
            let (variable, is_errno) = (self.program.variable(variable), Some(variable) == self.runner.schema().errno);
            let name =
                self.leaves(object).first().filter(|_| is_errno).and_then(|leaf| self.literals.error_name(leaf.bits));
            let value = name.or_else(|| self.value(object, 0, variable.ty)).unwrap_or_else(|| self.zero(variable.ty));
            text += &format!(" do {} = {value}", identifier(&variable.name));
            is_usual = false;
        }
        (text, is_usual)
    }

    /// What a stub wrote, as far as the run read it.
    fn written(&self, object: ObjectId) -> Option<String> {
        let last = self.leaves(object).last()?;
        let element = self.input.object(object).element;
        let stride = element_size(self.types, element);
        let count = last.offset / stride + 1;
        let cast = |declarator: &str| match self.input.object(object).is_opaque && stride > 1 {
            true => format!(" as {}", self.types.declaration(element, declarator)),
            false => String::new(),
        };
        let one =
            (count == 1 && stride > 1).then(|| self.value(object, 0, element).unwrap_or_else(|| self.zero(element)));
        Some(match one.filter(|text| text.starts_with(['{', '_']) || text.parse::<f64>().is_ok()) {
            Some(text) => format!("&{text}{}", cast("*")),
            None => format!("{}{}", self.elements(object, 0, element, count, true).0, cast(&format!("[{count}]"))),
        })
    }
}
