//! Decides which pointer spells out each object, and by which expression everything else can refer to it.

use std::collections::{BTreeMap, VecDeque};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Writer;
use super::objects::needs_line;
use crate::search::input::{
    Change, Leaf, ObjectId, Pointer, Root, element_size, field_at, field_of_type, flexible_member, stub_number,
};
use dtl_grammar::{BinaryOperator, Expression, ExpressionKind, Printer, UnaryOperator};
use dtl_ir::{Member, Rank, TypeId, TypeKind, Types};

/// An object that lies so many pointers deep in a value starts a `let` of its own.
const NESTING_LIMIT: usize = 6;

#[derive(Default)]
pub struct Names {
    pub objects: FxHashMap<ObjectId, Name>,
    /// The objects and stubs that several steps share, each with its `let` and a pointer to it.
    pub shared: Vec<(String, Leaf)>,
    /// By number: the expression that holds each `$stub`.
    pub stubs: FxHashMap<u32, Expression>,
    /// By step: the `let` that holds its result.
    pub results: BTreeMap<usize, String>,
}

#[derive(Clone)]
pub struct Name {
    /// The pointer that spells the object out; `None` for a `let`, an argument or a variable.
    pub owner: Option<(ObjectId, u32)>,
    /// `None` where no expression leads to it.
    pub base: Option<Base>,
}

#[derive(Clone)]
pub enum Base {
    /// An lvalue of this type.
    Whole(Expression, TypeId),
    /// A pointer to `target`, `offset` bytes into the object. It `is_typed` if the object's elements have that type.
    Pointer { pointer: Expression, offset: u32, target: TypeId, is_typed: bool },
}

/// An lvalue and a byte in it. It is narrowed, member by member, to the part that holds the byte.
#[derive(Clone)]
pub struct Place {
    pub lvalue: Expression,
    pub ty: TypeId,
    /// The byte's offset from the start of the lvalue.
    pub offset: u32,
    pub is_bit_field: bool,
}

/// The identifiers and numbers in a piece of C.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
}

/// `list`, `list2`, `list3` and so on.
fn numbered(stem: &str) -> impl Iterator<Item = String> {
    (1..).map(move |number| if number == 1 { stem.to_owned() } else { format!("{stem}{number}") })
}

impl Place {
    pub fn new(lvalue: Expression, ty: TypeId, offset: u32) -> Self {
        Self { lvalue, ty, offset, is_bit_field: false }
    }

    pub fn address(self) -> Expression {
        match self.lvalue.kind {
            ExpressionKind::Unary(UnaryOperator::Dereference, pointer) => *pointer,
            _ => self.lvalue.address(),
        }
    }

    fn member(self, member: &Member) -> Self {
        Self {
            lvalue: member.name.iter().fold(self.lvalue, |whole, name| whole.member(name)),
            ty: member.ty,
            offset: self.offset.saturating_sub(member.offset as u32),
            is_bit_field: member.field.is_some(),
        }
    }

    /// Goes down to the part that holds the offset, until `is_enough` or there are no more parts.
    pub fn descend(mut self, types: &Types, wanted: Option<TypeId>, is_enough: impl Fn(&Self) -> bool) -> Self {
        while !is_enough(&self) {
            self = match types.kind(self.ty) {
                TypeKind::Array { element, .. } => {
                    let stride = element_size(types, *element);
                    Self::new(self.lvalue.element(self.offset / stride), *element, self.offset % stride)
                }
                _ => match member_at(types, self.ty, self.offset, wanted) {
                    Some(member) => self.member(member),
                    None => break,
                },
            };
        }
        self
    }
}

/// The member that holds this offset. In a union, the best is one with the wanted type there, and the next best has a
/// pointer there exactly if a pointer is wanted.
pub fn member_at(types: &Types, ty: TypeId, offset: u32, wanted: Option<TypeId>) -> Option<&Member> {
    let is_pointer = wanted.is_some_and(|wanted| types.pointee(wanted).is_some());
    let inside = |member: &Member| offset.checked_sub(member.offset as u32);
    let holds = |member: &&Member| {
        inside(member).is_some_and(|inside| match (member.field, types.size(member.ty)) {
            (Some(field), _) => inside * 8 < u32::from(field.shift + field.width),
            (None, None | Some(0)) => flexible_member(types, ty).is_some(),
            (None, Some(size)) => {
                u64::from(inside) < size
                    || flexible_member(types, ty).is_some_and(|(last, _)| std::ptr::eq(last, *member))
            }
        })
    };
    let suits = |member: &&Member| {
        let field = inside(member).and_then(|inside| field_at(types, member.ty, inside, is_pointer));
        field.is_some_and(|field| field.ty.and_then(|ty| types.pointee(ty)).is_some() == is_pointer)
    };
    let members = types.record(ty)?.members_near(offset.into());
    let is_exact = |member: &&Member| {
        member.field.is_none()
            && inside(member)
                .zip(wanted)
                .is_some_and(|(inside, ty)| field_of_type(types, member.ty, inside, ty).is_some())
    };
    let holders = || members.iter().filter(holds);
    holders().find(is_exact).or_else(|| holders().find(suits)).or_else(|| holders().next())
}

impl Writer<'_> {
    /// The element of an object, or the variable, that holds this offset.
    pub fn place(&self, object: ObjectId, offset: u32) -> Option<Place> {
        let (element, size) = (self.input.object(object).element, self.input.object(object).size);
        match self.names.objects.get(&object)?.base.as_ref()? {
            Base::Whole(lvalue, ty) => Some(Place::new(lvalue.clone(), *ty, offset)),
            Base::Pointer { pointer, offset: start, target, is_typed } => {
                let (pointer, start) = if *is_typed {
                    (pointer.clone(), *start)
                } else {
                    self.cast_to_element(pointer.clone(), *start, *target, element)?
                };
                let stride = if flexible_member(self.types, element).is_some() {
                    size.max(offset + 1)
                } else {
                    element_size(self.types, element)
                };
                let index = i64::from(offset / stride) - i64::from(start / stride);
                let is_alone = index == 0 && (size <= stride || self.types.record(element).is_some());
                let lvalue = if is_alone { pointer.dereferenced() } else { pointer.element(index) };
                start.is_multiple_of(stride).then(|| Place::new(lvalue, element, offset % stride))
            }
        }
    }

    /// Turns a pointer to a `target` at this offset of an object into a pointer to the element around it, as
    /// `container_of` does. Also gives the offset of that element.
    fn cast_to_element(
        &self,
        pointer: Expression,
        offset: u32,
        target: TypeId,
        element: TypeId,
    ) -> Option<(Expression, u32)> {
        if self.types.size(element).is_none() || !self.types.can_be_named(element) {
            return None;
        }
        let (ty, inside) = (self.types.declaration(element, "*"), offset % element_size(self.types, element));
        if inside == 0 {
            return Some((pointer.cast(ty).parenthesized(), offset));
        }
        let is_target =
            |place: &Place| place.offset == 0 && (self.types.same(place.ty, target) || self.types.is_void(target));
        let part = Place::new(Expression::name(""), element, inside).descend(self.types, Some(target), is_target);
        let path = Printer::default().expression(&part.lvalue);
        let member = path.strip_prefix('.').filter(|_| part.offset == 0 && !part.is_bit_field)?;
        let distance = self.macros.offset_of(&self.types.name(element), member);
        let start = pointer.cast("char *").operation(BinaryOperator::Subtract, distance);
        Some((start.cast(ty).parenthesized(), offset - inside))
    }

    pub fn leaf_place(&self, leaf: &Leaf) -> Option<Place> {
        let place = self.place(leaf.object, leaf.offset)?.descend(self.types, Some(leaf.ty), |_| false);
        (place.offset == 0 && !place.is_bit_field && self.types.scalar(place.ty) == self.types.scalar(leaf.ty))
            .then_some(place)
    }

    /// A row has no name for an object that a stub returns. So the test becomes a scenario with a `let` for that object
    /// if a second pointer leads to it, or if it is all that the run changes and so all that can be checked. The same goes
    /// for what the function writes through an argument for `...`, and for a callback that a stub hands out.
    pub fn name_objects(&mut self, changes: &[Change], may_be_scenario: bool) {
        self.name_with_lets(&[]);
        let is_nameless = |object: ObjectId| self.names.objects.get(&object).is_some_and(|name| name.base.is_none());
        let changed = changes.iter().map(|change| match change.root {
            Root::Object(object) if is_nameless(object) && !change.is_freed => Some(object),
            _ => None,
        });
        let result = self.input.steps.last().map(|step| self.program.signature(step.function).result);
        let returns_pointer = result.is_some_and(|result| self.types.pointee(result).is_some());
        let changed: Vec<ObjectId> =
            changed.collect::<Option<_>>().filter(|_| self.has_checks && !returns_pointer).unwrap_or_default();
        let needs_name = |leaf: &&Leaf| {
            let object = match self.input.pointer(leaf) {
                Some(Pointer::Into { object, .. }) => object,
                Some(Pointer::Stub(stub)) if !self.runner.schema().is_as_released => {
                    let is_called = self.log.calls.iter().any(|call| stub_number(call.callee) == Some(stub));
                    return is_called && !self.names.stubs.contains_key(&stub) && self.types.can_be_named(leaf.ty);
                }
                _ => return false,
            };
            // Text that a stub returns is mostly only taken apart in place.
            let is_text =
                self.types.integer(self.input.object(object).element).is_some_and(|own| own.rank == Rank::PlainChar);
            let is_shown = changed.contains(&object) && !is_text;
            let owner = |own: &ObjectId| Some(self.names.objects.get(own)?.owner?.0);
            let depth = std::iter::successors(owner(&object), owner).count();
            // The parameters of a step are out of scope in the next one.
            let is_scripted_later = self.log.volatiles.iter().any(|own| {
                let mut earlier = self.input.steps.iter().take(own.step as usize);
                own.object == object && own.last.is_some() && earlier.any(|step| step.arguments.contains(&leaf.object))
            });
            let is_written = |change: &Change| change.root == Root::Object(object) && !change.is_freed;
            is_shown
                || self.has_checks && is_nameless(object) && self.is_extra(leaf) && changes.iter().any(is_written)
                || self.types.pointee(leaf.ty).is_none()
                || is_scripted_later
                || depth > 0 && depth.is_multiple_of(NESTING_LIMIT)
                || is_nameless(object) && self.names.objects[&object].owner != Some((leaf.object, leaf.offset))
        };
        let nameless: Vec<Leaf> = self.log.leaves.iter().filter(needs_name).copied().collect();
        if may_be_scenario && !nameless.is_empty() {
            (self.is_row, self.names) = (false, Names::default());
            self.name_with_lets(&nameless);
        }
    }

    /// Whether this is an argument for the `...` of the last call.
    fn is_extra(&self, leaf: &Leaf) -> bool {
        self.input.steps.last().is_some_and(|step| {
            step.arguments.iter().skip(self.program.signature(step.function).parameters.len()).contains(&leaf.object)
        })
    }

    fn name_by_let(&mut self, name: String, leaf: Leaf, object: ObjectId) {
        let target = self.input.object(object).element;
        let base = Base::Pointer { pointer: Expression::name(&name), offset: 0, target, is_typed: true };
        self.names.objects.insert(object, Name { owner: None, base: Some(base) });
        self.names.shared.push((name, leaf));
    }

    /// The stub in a member `read` is called `read_stub`.
    fn name_callback(&mut self, stub: u32, leaf: Leaf) {
        let element = self.input.object(leaf.object).element;
        let whole = Place::new(Expression::name("callback"), element, leaf.offset % element_size(self.types, element));
        let path = Printer::default().expression(&whole.descend(self.types, Some(leaf.ty), |_| false).lvalue);
        let member = words(&path).filter(|word| word.starts_with(|first: char| !first.is_ascii_digit())).last();
        let name = numbered(&format!("{}_stub", member.unwrap_or_default()))
            .find(|name| self.names.shared.iter().all(|(taken, _)| taken != name))
            .unwrap_or_default();
        self.names.stubs.insert(stub, Expression::name(&name));
        self.names.shared.push((name, leaf));
    }

    /// Arguments are built first, and then settings, so each may refer only to what comes before it.
    fn name_with_lets(&mut self, nameless: &[Leaf]) {
        let mut shared = self.name_shared();
        for leaf in nameless {
            match self.input.pointer(leaf) {
                Some(Pointer::Into { object, .. }) if !shared.contains(&object) => {
                    let stem = if self.is_extra(leaf) { "extra" } else { "shared" };
                    let name = if shared.is_empty() { stem.to_owned() } else { format!("{stem}{}", shared.len() + 1) };
                    self.name_by_let(name, *leaf, object);
                    shared.push(object);
                }
                Some(Pointer::Stub(stub)) if !self.names.stubs.contains_key(&stub) => self.name_callback(stub, *leaf),
                _ => {}
            }
        }
        self.name_from(shared);
        for (position, step) in self.input.steps.iter().enumerate() {
            for (index, &object) in step.arguments.iter().enumerate() {
                let name = self.program.parameter_name(step.function, index);
                let base = name.map(|name| Base::Whole(Expression::name(name), self.input.object(object).element));
                self.names.objects.insert(object, Name { owner: None, base });
            }
            self.name_from(step.arguments.clone());
            for &(variable, object) in self.input.variables.iter().filter(|_| position == 0) {
                let variable = self.program.variable(variable);
                self.names.objects.insert(
                    object,
                    Name { owner: None, base: Some(Base::Whole(Expression::name(&variable.name), variable.ty)) },
                );
                self.name_from(vec![object]);
            }
            self.name_from(self.answer_objects(position));
        }
    }

    fn answer_objects(&self, step: usize) -> Vec<ObjectId> {
        let answers = self.input.steps[step].scripts.iter().flat_map(|script| &script.answers);
        answers
            .flat_map(|answer| answer.result.into_iter().chain(answer.writes.iter().filter_map(|(_, object)| *object)))
            .collect()
    }

    /// Gives a `let` to each object that two steps use, to each result that a later step uses, and to each stub that a
    /// scenario passes, since the function may keep it for a later step.
    fn name_shared(&mut self) -> Vec<ObjectId> {
        let (input, mut first_steps) = (self.input, FxHashMap::default());
        let mut taken: FxHashSet<String> = FxHashSet::default();
        let mut roots = Vec::new();
        let has_lines = input.steps.len() > self.folded.len() + 1 || self.sights.iter().any(needs_line);
        for (position, step) in input.steps.iter().enumerate().filter(|_| has_lines) {
            let variables = input.variables.iter().map(|(_, object)| *object).filter(|_| position == 0);
            let mut pending: VecDeque<ObjectId> =
                step.arguments.iter().copied().chain(variables).chain(self.answer_objects(position)).collect();
            while let Some(holder) = pending.pop_front() {
                let parameter = step.arguments.iter().position(|&argument| argument == holder);
                let stem = parameter
                    .and_then(|index| self.program.parameter_name(step.function, index))
                    .filter(|name| !dtl_grammar::is_reserved(name));
                let mut fresh_name =
                    || numbered(stem.unwrap_or("object")).find(|name| taken.insert(name.clone())).unwrap_or_default();
                for (leaf, pointer) in self.pointers(holder).map(|(leaf, pointer)| (*leaf, pointer)).collect::<Vec<_>>()
                {
                    match pointer {
                        Pointer::Result(step) if self.folded.contains(&(step as usize)) => {}
                        Pointer::Result(step) if self.cell_of(step as usize).is_some() => {
                            let Some(cell) = self.cell_of(step as usize) else { continue };
                            let to_cell =
                                self.log.leaves.iter().find(|leaf| input.pointer(leaf) == Some(Pointer::to(cell)));
                            if let Some(&to_cell) = to_cell.filter(|_| !roots.contains(&cell)) {
                                self.name_by_let(fresh_name(), to_cell, cell);
                                roots.push(cell);
                            }
                        }
                        // In a check, a parameter would hide it.
                        Pointer::Result(step) if self.is_checked_whole(step as usize) => {
                            let last = input.steps[input.steps.len() - 1].function;
                            let is_free = |name: &String| {
                                (0..self.program.signature(last).parameters.len())
                                    .all(|index| self.program.parameter_name(last, index) != Some(name))
                            };
                            let free_name =
                                || std::iter::repeat_with(&mut fresh_name).find(is_free).unwrap_or_default();
                            self.names.results.entry(step as usize).or_insert_with(free_name);
                        }
                        Pointer::Result(step) => {
                            self.names.results.entry(step as usize).or_insert_with(&mut fresh_name);
                        }
                        Pointer::Stub(stub)
                            if (parameter.is_some() || position + 1 < input.steps.len())
                                && !self.names.stubs.contains_key(&stub) =>
                        {
                            let name = fresh_name();
                            self.names.stubs.insert(stub, Expression::name(&name));
                            self.names.shared.push((name, leaf));
                        }
                        Pointer::Into { object, .. } if !first_steps.contains_key(&object) => {
                            first_steps.insert(object, position);
                            pending.push_back(object);
                        }
                        Pointer::Into { object, .. }
                            if first_steps[&object] != position && !roots.contains(&object) =>
                        {
                            self.name_by_let(fresh_name(), leaf, object);
                            roots.push(object);
                        }
                        _ => {}
                    }
                }
            }
        }
        roots
    }

    /// Names all that these objects lead to. The nearest pointer to the start of an object is the one that owns it.
    fn name_from(&mut self, roots: Vec<ObjectId>) {
        let mut pending: VecDeque<(Leaf, bool)> = VecDeque::new();
        let mut holders = roots;
        loop {
            for holder in holders.drain(..) {
                pending.extend(self.pointers(holder).map(|(leaf, _)| (*leaf, false)));
            }
            let Some((leaf, has_waited)) = pending.pop_front() else { return };
            // In a union, the member that spells the pointer may have another type than the one that read it.
            let place = self.leaf_place(&leaf);
            let leaf = Leaf { ty: place.as_ref().map_or(leaf.ty, |place| place.ty), ..leaf };
            let lvalue = place.map(|place| place.lvalue);
            match self.input.pointer(&leaf) {
                Some(Pointer::Stub(stub)) if !self.names.stubs.contains_key(&stub) => {
                    self.names.stubs.extend(lvalue.map(|lvalue| (stub, lvalue)))
                }
                Some(Pointer::Into { object, .. }) if self.names.objects.contains_key(&object) => {}
                Some(Pointer::Into { offset: 1.., .. }) if !has_waited => pending.push_back((leaf, true)),
                Some(Pointer::Into { object, offset, .. }) => {
                    let element = self.input.object(object).element;
                    let is_parameter = self.input.steps.iter().any(|step| step.arguments.contains(&leaf.object))
                        && self.input.object(leaf.object).element == leaf.ty;
                    let target = self.types.pointee(leaf.ty).unwrap_or(element);
                    // A `void *` parameter takes the type that the row gives it.
                    let is_typed = !self.types.is_void(element)
                        && (self.types.same(target, element) || (is_parameter && self.types.is_void(target)));
                    let base = lvalue.map(|pointer| Base::Pointer {
                        pointer,
                        offset,
                        target: if is_typed { element } else { target },
                        is_typed,
                    });
                    self.names.objects.insert(object, Name { owner: Some((leaf.object, leaf.offset)), base });
                    holders.push(object);
                }
                _ => {}
            }
        }
    }
}
