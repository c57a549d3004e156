//! Writes the statements that show what stands behind each `?`, and keeps what is needed to read the answers.

use itertools::Itertools;

use super::lvalue::Lvalue;
use super::spelling::declare;
use super::surroundings::is_library_variable;
use super::test::TestWriter;
use super::text::Code;
use crate::table::{Expectation, Location, Object};
use dtl_c::Unit;
use dtl_ir::{Origin, Rank, TypeId, TypeKind, Types, VariableScope};

/// At most this many bytes of an object are recorded.
const MOST_BYTES: u64 = 1 << 14;
/// At most this many pointers in one object are followed. The others are recorded as `NULL` or `&_`.
const MOST_POINTERS: usize = 64;

/// What one test asks. The runtime's answers name questions and anchors by their positions here.
#[derive(Debug, Default)]
pub struct Asked {
    pub questions: Vec<Question>,
    pub anchors: Vec<Anchor>,
    /// The anchor of the object that is being built.
    pub(super) parent: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Question {
    pub step: usize,
    pub owner: Owner,
    /// Of the value, or of each element of a list.
    pub ty: TypeId,
    pub form: Form,
    /// The text that the answer replaces. `None` for a result that the table does not ask for.
    pub location: Option<Location>,
    /// The name of the member that holds the value, if one does.
    pub member: Option<String>,
}

/// The part of a step that a question belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Ending,
    Check(usize),
    Call(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Value,
    /// `[?; count]`.
    List(u64),
    /// Any number of values written to a register.
    Writes,
    /// Printed text.
    Output,
}

/// A pointer into an input, such as `text` or `node->next`. Observed pointers are spelled relative to these.
#[derive(Clone, Debug)]
pub struct Anchor {
    pub name: String,
    /// The pointer's own type.
    pub ty: TypeId,
}

/// A variable or a function that a table can name.
#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub ty: TypeId,
}

/// What the pointers of one test can point at.
#[derive(Clone, Copy, Debug)]
pub struct Targets<'a> {
    pub anchors: &'a [Anchor],
    pub symbols: &'a [Symbol],
}

impl TestWriter<'_, '_> {
    pub fn ask(&mut self, ty: TypeId, form: Form, location: Option<Location>) -> usize {
        self.asked.questions.push(Question { step: self.step, owner: self.owner, ty, form, location, member: None });
        self.asked.questions.len() - 1
    }

    pub fn observe(&mut self, place: &Lvalue, expected: &Expectation) {
        self.observe_as(place, expected.ty, Some(expected.location));
    }

    pub fn observe_as(&mut self, place: &Lvalue, ty: TypeId, location: Option<Location>) {
        let types = self.types;
        let question = self.ask(ty, Form::Value, location);
        self.asked.questions[question].member.clone_from(&place.member);
        let is_alike = types.scalar(ty).is_none() || types.scalar(place.ty) == types.scalar(ty);
        if is_alike && place.field.is_none() {
            return self.show(question, &place.address(), ty, 1);
        }
        self.code.open("{");
        self.code.line(format!("{} = ({})({});", declare(types, ty, "dtl_seen"), declare(types, ty, ""), place.text));
        self.show(question, "&dtl_seen", ty, 1);
        self.code.close("}");
    }

    pub fn observe_list(&mut self, place: &Lvalue, element: TypeId, count: u64, location: Location) {
        let question = self.ask(element, Form::List(count), Some(location));
        self.show(question, &place.elements(self.types), element, count);
    }

    fn show(&mut self, question: usize, address: &str, ty: TypeId, count: u64) {
        let size = self.size(ty);
        let shown = (size * count).min(MOST_BYTES);
        self.code.line(format!("dtl_observe({question}, {address}, {shown});"));
        if self.asked.questions[question].location.is_none() {
            return;
        }
        let inner = pointer_offsets(self.types, ty);
        let each =
            (0..count).flat_map(|index| inner.iter().map(move |&(offset, is_text)| (index * size + offset, is_text)));
        for (offset, is_text) in each
            .take_while(|(offset, _)| offset + self.unit.program.types.layout.pointer_size() <= shown)
            .take(MOST_POINTERS)
        {
            self.code.line(format!("dtl_observe_pointer({question}, {address}, {offset}, {});", u8::from(is_text)));
        }
    }

    /// Makes an anchor of a pointer that has just been stored. It covers `object`, or else one value of its target type.
    pub fn anchor(&mut self, pointer: &Lvalue, object: Option<&Object>) -> Option<usize> {
        if !self.emitter.is_observing || !self.is_pending || !pointer.has_name {
            return None;
        }
        let (number, parent) = (self.asked.anchors.len(), self.asked.parent.map_or(-1, |parent| parent as i64));
        let (offset, size) = object
            .map_or((0, self.types.pointee(pointer.ty).map_or(0, |target| self.size(target))), |object| {
                (object.offset, object.size)
            });
        self.code.line(format!("dtl_anchor({number}, {parent}, {}, {offset}, {size});", pointer.address()));
        self.asked.anchors.push(Anchor { name: pointer.label.clone(), ty: pointer.ty });
        Some(number)
    }
}

/// Where the first pointers of an object are, in ascending order, and whether each is to a string.
fn pointer_offsets(types: &Types, ty: TypeId) -> Vec<(u64, bool)> {
    let shifted =
        |by: u64, inner: Vec<(u64, bool)>| inner.into_iter().map(move |(offset, is_text)| (by + offset, is_text));
    match types.kind(ty) {
        TypeKind::Pointer(target) => {
            vec![(0, types.integer(*target).is_some_and(|integer| integer.rank == Rank::PlainChar))]
        }
        TypeKind::Array { element, length } => {
            let (inner, size) = (pointer_offsets(types, *element), types.size(*element).unwrap_or(0));
            let indices = 0..length.unwrap_or(0).min(MOST_POINTERS as u64);
            indices.flat_map(|index| shifted(index * size, inner.clone())).take(MOST_POINTERS).collect()
        }
        TypeKind::Record(id) => {
            let members = types.records[id.index()].members.iter();
            let all = members.flat_map(|member| shifted(member.offset, pointer_offsets(types, member.ty)));
            // The members of a union may have pointers in the same place.
            all.sorted_by_key(|(offset, _)| *offset).unique_by(|(offset, _)| *offset).take(MOST_POINTERS).collect()
        }
        _ => Vec::new(),
    }
}

/// Writes `dtl_symbols`: the variables and functions by whose names an observed pointer can be spelled.
pub(super) fn symbols(unit: &Unit, code: &mut Code) -> Vec<Symbol> {
    let program = &unit.program;
    let known = unit.names();
    let is_known = |name: &String| known.binary_search(name).is_ok() && !unit.is_macro(name);
    let variables = program.variables.iter().filter(|variable| {
        let is_ours = variable.origin.is_in_translation_unit()
            || (variable.origin == Origin::Undefined && !is_library_variable(unit, variable))
            || (variable.origin == Origin::Linked && !variable.is_static);
        is_ours && variable.scope == VariableScope::File && !variable.is_thread_local
    });
    let functions = program.functions.iter().filter(|function| {
        let is_hidden = function.is_static && matches!(function.origin, Origin::Linked | Origin::Model);
        function.address_taken && !is_hidden && !function.is_implicit && function.origin != Origin::Table
    });
    let variables = variables.map(|variable| (&variable.name, variable.ty, variable.size.max(1)));
    let all = variables.chain(functions.map(|function| (&function.name, function.ty, 1)));
    let all: Vec<_> = all.filter(|(name, ..)| is_known(name)).collect();
    let entries = all.iter().map(|(name, _, size)| format!("{{ (const void *)&{name}, {size} }},"));
    code.list("const struct dtl_symbol dtl_symbols[]", entries, "{ 0, 0 }");
    all.into_iter().map(|(name, ty, _)| Symbol { name: name.clone(), ty }).collect()
}
