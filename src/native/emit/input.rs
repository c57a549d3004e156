//! Writes the statements that build a test's inputs.

use super::lvalue::{Lvalue, element_type, is_array};
use super::spelling::{declare, is_assignable, literal};
use super::test::TestWriter;
use super::text::{c_string, operand};
use crate::table::{Expression, Input, Object, Run, Setting, Value};
use dtl_ir::{TypeId, TypeKind, Types};

/// From so many literals on, a list is copied from a constant, which is shorter and quicker to compile.
pub(super) const SHORTEST_TABLE: usize = 4;

/// Expressions may point into objects that come later, so they are stored in a pass of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pass {
    Objects,
    Expressions,
}

/// The bytes that a value covers, with those of a flexible member.
pub(super) fn extent(types: &Types, value: &Value) -> u64 {
    let given = match &value.input {
        Input::Text(bytes) => bytes.len() as u64,
        Input::Elements(runs) => runs.iter().map(|run| run.count * extent(types, &run.element)).sum(),
        Input::Members(members) => members
            .iter()
            .filter(|(member, _)| member.field.is_none())
            .map(|(member, value)| member.offset + extent(types, value))
            .max()
            .unwrap_or(0),
        _ => 0,
    };
    given.max(types.size(value.ty).unwrap_or(0))
}

fn has_expression(value: &Value) -> bool {
    let mut found = false;
    value.walk(&mut |inner| found |= matches!(inner.input, Input::Expression(_)));
    found
}

impl TestWriter<'_, '_> {
    pub fn setting(&mut self, setting: &Setting) {
        if let Some(name) = setting.locale() {
            return self.code.line(format!("dtl_use_locale(\"{name}\");"));
        }
        let size = extent(self.types, &setting.value);
        self.emitter.storage.note(&setting.place, size);
        self.emitter.absent_symbols.extend(setting.place.text.strip_prefix(dtl_c::WEAK_PREFIX).map(str::to_owned));
        let place = self.place(&setting.place);
        self.overwrite(&place, &setting.value, size);
    }

    /// Stores a whole value where something else may have been.
    pub fn overwrite(&mut self, place: &Lvalue, value: &Value, size: u64) {
        let is_scalar = self.types.scalar(place.ty).is_some();
        match value.input {
            Input::Zero if is_scalar => self.code.line(place.assignment(self.types, "0")),
            Input::Expression(_) if !is_array(self.types, place.ty) => {}
            _ if is_scalar => {}
            _ => self.code.line(format!("dtl_zero({}, {size});", place.address())),
        }
        self.build(place, value);
    }

    /// Stores a whole value in memory that is zero.
    pub fn build(&mut self, place: &Lvalue, value: &Value) {
        self.store(place, value, Pass::Objects);
        self.store(place, value, Pass::Expressions);
    }

    pub fn store(&mut self, place: &Lvalue, value: &Value, pass: Pass) {
        if pass == Pass::Expressions && !has_expression(value) {
            return;
        }
        let types = self.types;
        match &value.input {
            Input::Zero => {}
            Input::Bits(bits) => self.code.line(place.assignment(types, &literal(types, value.ty, *bits))),
            Input::Expression(expression) if pass == Pass::Expressions => {
                self.store_expression(place, value.ty, expression)
            }
            Input::Expression(_) => {}
            Input::Text(bytes) => self.copy_bytes(place, bytes),
            Input::Elements(runs) => self.store_elements(&place.viewed(types, value.ty), runs, pass),
            Input::Members(members) => {
                let place = place.viewed(types, value.ty);
                for (member, value) in members {
                    self.store(&place.member(self.unit, member), value, pass);
                }
            }
            Input::Object(object) => self.store_object(place, object, pass),
            Input::Stub(id) => {
                let stub = self.emitter.stubs.for_pointer(types.pointee(value.ty).unwrap_or(value.ty), *id);
                self.code.line(place.assignment(types, &format!("(void *){stub}")));
                self.anchor(place, None);
            }
        }
    }

    /// A scalar as an expression of its own type.
    pub fn scalar(&self, value: &Value) -> String {
        match &value.input {
            Input::Bits(bits) => literal(self.types, value.ty, *bits),
            Input::Expression(expression) => self.converted(expression, value.ty),
            _ => "0".to_owned(),
        }
    }

    fn converted(&self, expression: &Expression, ty: TypeId) -> String {
        let (types, text) = (self.types, self.expression(expression));
        let from = expression.compiled.ty;
        let loses_qualifier = types.pointee(ty).zip(element_type(types, from)).is_some_and(|(to, from)| {
            let (to, from) = (types.get(to), types.get(from));
            (from.is_const && !to.is_const) || (from.is_volatile && !to.is_volatile)
        });
        match types.kind(ty) {
            _ if types.same(from, ty) && !loses_qualifier => text,
            TypeKind::Pointer(_) if types.integer(from).is_some() => format!("(void *)(dtl_size)({text})"),
            TypeKind::Pointer(_) => format!("(void *)({text})"),
            _ => format!("({})({text})", declare(types, ty, "")),
        }
    }

    fn store_expression(&mut self, place: &Lvalue, ty: TypeId, expression: &Expression) {
        let types = self.types;
        if types.scalar(ty).is_some() || matches!(types.kind(ty), TypeKind::Opaque { .. }) {
            return self.code.line(place.assignment(types, &self.converted(expression, ty)));
        }
        let text = self.expression(expression);
        if is_array(types, ty) {
            let size = [ty, expression.compiled.ty].iter().filter_map(|&ty| types.size(ty)).min().unwrap_or(0);
            self.code.line(format!("dtl_copy({}, {text}, {size});", place.address()));
        } else {
            self.store_record(place, &text);
        }
    }

    /// Stores the value of C text, which may be a struct with const members.
    pub fn store_record(&mut self, place: &Lvalue, text: &str) {
        if is_assignable(self.types, place.ty) {
            return self.code.line(place.assignment(self.types, text));
        }
        let copy = format!("dtl_copy({}, &dtl_value, sizeof dtl_value);", place.address());
        self.code.line(format!("{{ __auto_type dtl_value = {text}; {copy} }}"));
    }

    fn copy_bytes(&mut self, place: &Lvalue, bytes: &[u8]) {
        let length = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        if length > 0 {
            self.code.line(format!("dtl_copy({}, {}, {length});", place.address(), self.text(&bytes[..length])));
        }
    }

    fn store_elements(&mut self, place: &Lvalue, runs: &[Run<Value>], pass: Pass) {
        let is_literal = |run: &Run<Value>| {
            run.count == 1
                && matches!(run.element.input, Input::Zero | Input::Bits(_))
                && self.types.scalar(run.element.ty).is_some()
        };
        if runs.len() >= SHORTEST_TABLE && runs.iter().all(is_literal) {
            let table = self.table(runs.iter().map(|run| &run.element));
            let size = runs.len() as u64 * self.types.size(runs[0].element.ty).unwrap_or(0);
            return self.code.line(format!("dtl_copy({}, {table}, {size});", place.address()));
        }
        let mut first = 0;
        for run in runs {
            let has_work = match (pass, &run.element.input) {
                (Pass::Objects, input) => !matches!(input, Input::Zero | Input::Bits(0) | Input::Expression(_)),
                (Pass::Expressions, _) => has_expression(&run.element),
            };
            if has_work {
                let store = |writer: &mut Self, element: &Lvalue| writer.store(element, &run.element, pass);
                self.each_element(place, run.element.ty, first..first + run.count, store);
            }
            first += run.count;
        }
    }

    /// An array of these literals, which are all of one type.
    pub fn table<'v>(&self, values: impl Iterator<Item = &'v Value>) -> String {
        let mut values = values.peekable();
        let element = values.peek().map(|first| declare(self.types, first.ty, "[]")).unwrap_or_default();
        format!("({element}){{ {} }}", values.map(|value| self.scalar(value)).collect::<Vec<_>>().join(", "))
    }

    fn store_object(&mut self, place: &Lvalue, object: &Object, pass: Pass) {
        let (types, content) = (self.types, &object.content);
        let target = place.target(types, content.ty, object.offset);
        let outer = self.asked.parent;
        if pass == Pass::Objects {
            let alignment = types.alignment(content.ty);
            let whole_text = match &content.input {
                Input::Text(bytes) if bytes.len() as u64 == object.size => bytes.strip_suffix(&[0]),
                _ => None,
            };
            let block = match whole_text {
                Some(text) => format!("DTL_STRING({})", c_string(text)),
                None if alignment > types.layout.largest_alignment.into() => {
                    format!("dtl_new_aligned({}, {alignment})", object.size)
                }
                None => format!("dtl_new({})", object.size),
            };
            let pointer = match object.offset {
                0 => block,
                offset => format!("(void *)((char *){} + {offset})", operand(&block)),
            };
            self.code.line(place.assignment(types, &pointer));
            let anchor = self.anchor(place, Some(object));
            if whole_text.is_some() {
                return;
            }
            self.asked.parent = anchor;
        }
        self.store(&target, content, pass);
        self.asked.parent = outer;
    }
}
