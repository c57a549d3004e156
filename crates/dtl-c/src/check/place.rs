//! Expressions that name objects: names, members, subscripts, and their addresses.

use lang_c::ast;
use lang_c::span::Node;

use super::{CheckError, Checked, Checker, invalid, unsupported};
use crate::ExpressionError;
use crate::symbols::{FunctionKey, Symbol};
use crate::text::token::Name;
use crate::text::words::Extent;
use crate::tree::{Expression, Kind, LocalId};
use dtl_diagnostic::nearest;
use dtl_ir::{TypeId, TypeKind, address};

impl Checker<'_> {
    pub(super) fn identifier(&mut self, identifier: &Node<ast::Identifier>) -> Checked<Expression> {
        let (name, extent) = (self.name(identifier), self.extent(identifier));
        match self.resolve(identifier) {
            Some(Symbol::Local(local)) => {
                Ok(Expression { kind: Kind::Local(local), ty: self.locals[local.index()].ty, extent })
            }
            Some(Symbol::Constant(bits, ty)) => Ok(Expression { kind: Kind::Constant(bits), ty, extent }),
            Some(symbol @ Symbol::Variable(key, ty)) => {
                let variable = self.unit.reach_variable(key);
                if let Some(section) = self.unit.symbols.unknown_sections.get(&variable) {
                    return unsupported(extent, format!("the layout of the section `{section}`"));
                }
                let placed = self.unit.symbols.placements.get(&variable).copied();
                let object = self.object_at(placed.unwrap_or(address::of_variable(variable)), ty, extent);
                Ok(self.perhaps_absent(&name, symbol, object))
            }
            Some(symbol @ Symbol::Function(key, ty)) => {
                self.unit.function_entity(key).address_taken = true;
                let function = self.function_designator(key, ty, extent);
                Ok(self.perhaps_absent(&name, symbol, function))
            }
            Some(Symbol::Typedef(_)) => invalid(extent, format!("`{name}` is a type")),
            None if &*name == "__func__" => {
                let name = self.function.map_or("", |(function, _)| &self.unit.program.function(function).name);
                let (bytes, element) = (name.bytes().chain([0]).collect::<Vec<_>>(), self.char());
                let element = self.qualified(element, true, false);
                Ok(Expression { ty: self.array_of(element, bytes.len() as u64), kind: Kind::Text(bytes), extent })
            }
            None => Err(self.undeclared(&name, extent)),
        }
    }

    /// Looks up a name. In a table, a binding hides the unit's name, unless a macro of the unit made the name.
    pub(super) fn resolve(&mut self, identifier: &Node<ast::Identifier>) -> Option<Symbol> {
        let token = self.source.token(identifier.span);
        let found = self.look_up(&token.text);
        let Some(used) = &mut self.bindings else { return found };
        let is_shadowed = self.blocks.iter().any(|scope| scope.names.contains_key(&token.text));
        let binding = self.locals[..used.len()].iter().rposition(|local| local.name == token.text);
        if let Some(position) = binding.filter(|_| found.is_none() || !token.is_from_macro && !is_shadowed) {
            used[position] = true;
            return Some(Symbol::Local(LocalId::new(position)));
        }
        found.or_else(|| self.file().inner_names.get(&token.text).copied())
    }

    pub(super) fn undeclared(&self, name: &str, extent: Extent) -> CheckError {
        let declared = self.scopes().flat_map(|scope| scope.names.keys());
        let others = self.locals.iter().map(|local| &local.name).chain(self.unit.macros.names());
        Self::unknown_name(name, declared.chain(others), extent)
    }

    pub(super) fn unknown_name<'a>(name: &str, known: impl Iterator<Item = &'a Name>, extent: Extent) -> CheckError {
        let nearest = nearest(name, known.map(|name| &**name)).map(str::to_owned);
        CheckError { cause: ExpressionError::UnknownName { name: name.to_owned(), nearest }, extent }
    }

    pub(super) fn function_designator(&mut self, key: FunctionKey, ty: TypeId, extent: Extent) -> Expression {
        let function = self.unit.reach_function(key);
        self.object_at(address::of_function(function), ty, extent)
    }

    pub(super) fn object_at(&mut self, address: u64, ty: TypeId, extent: Extent) -> Expression {
        let pointer = Expression { kind: Kind::Constant(address), ty: self.pointer_to(ty), extent };
        Expression { kind: Kind::Dereference(Box::new(pointer)), ty, extent }
    }

    pub(super) fn dereference(&mut self, pointer: Expression, extent: Extent) -> Checked<Expression> {
        match self.types().pointee(pointer.ty) {
            Some(ty) => Ok(Expression { kind: Kind::Dereference(Box::new(pointer)), ty, extent }),
            None => self.misfit(&pointer, "a pointer"),
        }
    }

    pub(super) fn address(&mut self, place: Expression, extent: Extent) -> Checked<Expression> {
        if !place.is_lvalue() || place.field().is_some() {
            return invalid(extent, "this has no address");
        }
        Ok(self.location(place, extent))
    }

    /// The address of an lvalue, or of the byte in which a bit-field starts.
    pub fn location(&mut self, place: Expression, extent: Extent) -> Expression {
        let ty = self.pointer_to(place.ty);
        self.address_as(place, ty, extent)
    }

    /// A pointer may go one past the end of an array.
    pub(super) fn address_as(&mut self, mut place: Expression, ty: TypeId, extent: Extent) -> Expression {
        if let Kind::Dereference(pointer) = &mut place.kind
            && let Kind::Offset { limit: Some(limit), .. } = &mut pointer.kind
        {
            *limit += 1;
        }
        self.exact_address(place, ty, extent)
    }

    fn exact_address(&mut self, place: Expression, ty: TypeId, extent: Extent) -> Expression {
        let kind = match place.kind {
            Kind::Text(bytes) => {
                let origin = self.source.tokens[place.extent.start].origin;
                let variable = self.unit.constant_data(place.ty, bytes, origin, self.span(place.extent));
                Kind::Constant(address::of_variable(variable))
            }
            Kind::Dereference(pointer) if matches!(pointer.kind, Kind::Offset { .. }) => pointer.kind,
            kind => {
                if let Kind::Local(local) | Kind::Literal(local, _) = kind {
                    self.locals[local.index()].is_address_taken = true;
                }
                Kind::Address(Box::new(Expression { kind, ..place }))
            }
        };
        self.make(kind, ty, extent)
    }

    /// `a[i]` is `*(a + i)`, and checks the index if `a` is an array of known length.
    pub(super) fn subscript(&mut self, left: Expression, right: Expression, extent: Extent) -> Checked<Expression> {
        let (array, index) =
            if self.is_integer(left.ty) && !self.is_integer(right.ty) { (right, left) } else { (left, right) };
        let (base, limit) = match *self.kind(array.ty) {
            TypeKind::Array { element, length } => {
                // Old code ends a struct with `data[1]` and allocates more.
                let is_open_ended = matches!(array.kind, Kind::Member { is_last: true, .. }) && length <= Some(1);
                if index.constant() != Some(0) {
                    self.note_open_end(&array);
                }
                let (ty, extent) = (self.pointer_to(element), array.extent);
                (self.exact_address(array, ty, extent), length.filter(|&length| length > 0 && !is_open_ended))
            }
            _ => (self.rvalue(array)?, None),
        };
        if !self.is_pointer(base.ty) {
            return self.misfit(&base, "an array or a pointer");
        }
        let index = self.rvalue(index)?;
        let pointer = self.offset(base, index, 1, limit, extent)?;
        self.dereference(pointer, extent)
    }

    /// Marks a struct as open-ended if its last member is an array of one element that the code indexes further.
    pub(super) fn note_open_end(&mut self, array: &Expression) {
        if let Kind::Member { base, is_last: true, .. } = &array.kind
            && let TypeKind::Array { length: Some(1), .. } = self.kind(array.ty)
            && let TypeKind::Record(id) = *self.kind(base.ty)
        {
            let record = &mut self.unit.program.types.records[id.index()];
            record.is_open_ended = !record.is_union;
        }
    }

    pub(super) fn member(
        &mut self,
        base: Expression,
        name: &Node<ast::Identifier>,
        extent: Extent,
    ) -> Checked<Expression> {
        let name = self.name(name);
        let Some(record) = self.types().record(base.ty) else {
            let wanted =
                if self.is_pointer(base.ty) { "a struct or a union (use `->`)" } else { "a struct or a union" };
            return self.misfit(&base, wanted);
        };
        if !record.is_complete {
            return invalid(extent, format!("`{}` is incomplete, so it has no members", self.types().name(base.ty)));
        }
        let Some(member) = self.types().member(base.ty, &name) else {
            return Err(self.no_member(base.ty, &name, extent));
        };
        let is_last = record.is_union || record.members.last().is_some_and(|last| last.offset <= member.offset);
        let (is_const, is_volatile) = self.qualifiers(base.ty);
        let kind = Kind::Member { base: Box::new(base), offset: member.offset, field: member.field, is_last };
        Ok(Expression { kind, ty: self.qualified(member.ty, is_const, is_volatile), extent })
    }

    pub(super) fn no_member(&self, ty: TypeId, name: &str, extent: Extent) -> CheckError {
        let (mut names, mut records) = (Vec::new(), vec![ty]);
        while let Some(record) = records.pop() {
            for member in self.types().record(record).iter().flat_map(|record| &record.members) {
                match &member.name {
                    Some(name) => names.push(name.as_str()),
                    None => records.push(member.ty),
                }
            }
        }
        let (record, nearest) = (self.types().name(ty), nearest(name, names).map(str::to_owned));
        CheckError { cause: ExpressionError::UnknownMember { record, name: name.to_owned(), nearest }, extent }
    }
}
