//! What an answer stores through a stub's arguments: a whole value, or with `$fill` parts of what is already there.

use dtl_grammar::{self as syntax, ExpressionKind as Kind, Span};

use super::expression::builtin_operand;
use super::{Checker, all};
use crate::table::{Input, Object, Value, Write};
use dtl_ir::{Domain, TypeId, TypeKind, Types};

/// The most stores that one `$fill` stands for.
const MAX_STORES: usize = 4096;

/// A place that a `$fill` reaches, with the store that would go there.
#[derive(Clone)]
struct Reached {
    position: usize,
    floats_before: usize,
    is_by_value: bool,
    pointers: Vec<u64>,
    offset: u64,
    /// Whether a stub may not store there.
    is_const: bool,
}

impl Reached {
    fn write(self, object: Object) -> Write {
        let Self { position, floats_before, is_by_value, pointers, offset, .. } = self;
        Write { position, floats_before, is_by_value, pointers, offset, object }
    }
}

/// Whether the type is a pointer, or has one among its members or elements. `$fill` takes such a value apart.
pub fn has_pointers(types: &Types, ty: TypeId) -> bool {
    match types.kind(ty) {
        TypeKind::Pointer(_) => true,
        TypeKind::Array { element, .. } => has_pointers(types, *element),
        _ => types.record(ty).is_some_and(|record| record.members.iter().any(|member| has_pointers(types, member.ty))),
    }
}

/// `_`, or `_ as double` for an argument of `...`.
fn is_skipped(argument: &syntax::Expression) -> bool {
    match &argument.kind {
        Kind::As { value, .. } => value.kind == Kind::Any,
        kind => *kind == Kind::Any,
    }
}

impl Checker<'_> {
    /// `types` has the type of each argument, and the first `fixed` of them are not for `...`.
    pub(super) fn writes(
        &mut self,
        arguments: &[syntax::Expression],
        types: &[TypeId],
        fixed: usize,
    ) -> Option<Vec<Write>> {
        let writes = all(arguments.iter().zip(types).enumerate().map(|(position, (argument, &ty))| {
            let is_float = |ty: &&TypeId| self.types().scalar(**ty).is_some_and(|own| own.domain == Domain::Float);
            let floats_before = types[..position].iter().skip(fixed).filter(is_float).count();
            let is_by_value = self.types().record(ty).is_some();
            let is_const =
                is_by_value || self.types().pointee(ty).is_some_and(|target| self.types().get(target).is_const);
            let start = Reached { position, floats_before, is_by_value, pointers: Vec::new(), offset: 0, is_const };
            match builtin_operand(argument, "fill") {
                _ if position >= fixed && self.types().scalar(ty).is_none() => {
                    let hint = "among the arguments for `...`, an answer can name only numbers and pointers";
                    self.fail(argument.span, "this argument is a struct", hint)
                }
                Some(value) => self.fill(value, ty, start),
                None if argument.kind == Kind::Any || is_skipped(argument) && self.is_arithmetic(ty) => {
                    Some(Vec::new())
                }
                None => self.whole_write(argument, ty, start).map(|write| vec![write]),
            }
        }))?;
        Some(writes.into_iter().flatten().collect())
    }

    fn whole_write(&mut self, value: &syntax::Expression, ty: TypeId, start: Reached) -> Option<Write> {
        let message = format!("a stub cannot write {} through this argument", self.quote(value.span));
        let target = self.types().pointee(ty).unwrap_or(ty);
        let hint = if start.is_const && has_pointers(self.types(), target) {
            format!("it is {}; to store where its pointers point, put the value in `$fill(...)`", self.type_name(ty))
        } else if start.is_const && !start.is_by_value {
            format!("it is {}; write `_` here, and check the arguments after `then`", self.type_name(ty))
        } else {
            "write `_`, or `$is(value)` to match it; `&value`, a string or a list is stored through one".to_owned()
        };
        if start.is_const || self.types().pointee(ty).is_none() {
            return self.fail(value.span, message, hint);
        }
        match self.value(value, ty)?.input {
            Input::Object(object) if object.offset == 0 => Some(start.write(*object)),
            _ => self.fail(value.span, message, hint),
        }
    }

    fn fill(&mut self, written: &syntax::Expression, ty: TypeId, start: Reached) -> Option<Vec<Write>> {
        self.scope.is_in_fill = true;
        let value = self.value(written, ty);
        self.scope.is_in_fill = false;
        let (value, mut writes) = (value?, Vec::new());
        match &value.input {
            Input::Object(object) if object.offset == 0 => {
                self.fill_place(&object.content, Some(object.size), start, written.span, &mut writes)?
            }
            Input::Members(_) => self.fill_place(&value, None, start, written.span, &mut writes)?,
            _ => {}
        }
        if writes.is_empty() {
            let hint = "name what the stub stores, as in `$fill(&{ .buffer = [1, 2] })`";
            return self.fail(written.span, format!("`$fill` of {} stores nothing", self.quote(written.span)), hint);
        }
        Some(writes)
    }

    /// Takes a value apart into stores. `size` is that of the object, if the value is all that a pointer points to.
    fn fill_place(
        &mut self,
        value: &Value,
        size: Option<u64>,
        at: Reached,
        span: Span,
        writes: &mut Vec<Write>,
    ) -> Option<()> {
        let mut follows_pointer = false;
        value.walk(&mut |inner| follows_pointer |= matches!(inner.input, Input::Object(_)));
        let is_taken_apart = follows_pointer || has_pointers(self.types(), value.ty);
        let at = Reached { is_const: at.is_const || self.types().get(value.ty).is_const, ..at };
        match &value.input {
            Input::Zero if size.is_none() || is_taken_apart => {}
            Input::Object(object) if object.offset != 0 => {
                return self.fail(span, "a pointer in `$fill` cannot be moved", "it stays as the unit has set it");
            }
            Input::Object(object) => {
                let is_const = self.types().pointee(value.ty).is_some_and(|target| self.types().get(target).is_const);
                let pointers = at.pointers.iter().copied().chain([at.offset]).collect();
                let behind = Reached { pointers, offset: 0, is_const, ..at };
                self.fill_place(&object.content, Some(object.size), behind, span, writes)?;
            }
            Input::Members(members) if is_taken_apart => {
                for (member, value) in members {
                    if member.field.is_some() {
                        return self.fail(span, "`$fill` cannot store a bit-field beside a pointer", "leave it out");
                    }
                    self.fill_place(
                        value,
                        None,
                        Reached { offset: at.offset + member.offset, ..at.clone() },
                        span,
                        writes,
                    )?;
                }
            }
            Input::Elements(runs) if is_taken_apart => {
                let mut offset = at.offset;
                for run in runs {
                    let stride = self.types().size(run.element.ty).unwrap_or(0);
                    for index in 0..run.count {
                        let (element, before) =
                            (Reached { offset: offset + index * stride, ..at.clone() }, writes.len());
                        self.fill_place(&run.element, None, element, span, writes)?;
                        if writes.len() == before {
                            break;
                        }
                    }
                    offset += run.count * stride;
                }
            }
            _ if at.is_const => {
                let hint = "a part of it is `const`, or is passed by value; name only what lies behind its pointers";
                return self.fail(span, format!("a stub cannot store all of {}", self.quote(span)), hint);
            }
            _ if writes.len() == MAX_STORES => {
                return self.fail(span, format!("this `$fill` has more than {MAX_STORES} parts"), "name fewer");
            }
            _ => {
                let size = size.or(self.types().size(value.ty)).unwrap_or(0);
                writes.push(at.write(Object { content: value.clone(), size, offset: 0 }));
            }
        }
        Some(())
    }
}
