//! Uses of a weak function or variable that nobody defines. A hidden flag says whether it is there.

use super::Checker;
use crate::symbols::Symbol;
use crate::text::token::Name;
use crate::text::words::Extent;
use crate::tree::{Expression, Kind, Statement};
use dtl_ir::{Rank, TypeId, VariableId, address};

impl Checker<'_> {
    /// The function or variable that a name means. If it may be absent, that is `*(is_present ? &name : NULL)`.
    pub(super) fn perhaps_absent(&mut self, name: &Name, symbol: Symbol, object: Expression) -> Expression {
        if self.bindings.is_none() && (self.function.is_none() || self.is_in_static_initializer) {
            self.unit.symbols.fixed_names.insert(name.clone());
            return object;
        }
        let Some(flag) = self.presence(symbol) else { return object };
        let Expression { ty, extent, .. } = object;
        let present = self.location(object, extent);
        let (test, absent) = (self.is_present(flag, extent), self.constant_of(0, present.ty, extent));
        let pointer = Expression { ty: present.ty, kind: Kind::Conditional(Box::new([test, present, absent])), extent };
        Expression { kind: Kind::Dereference(Box::new(pointer)), ty, extent }
    }

    /// Makes a direct call of an absent function a NULL dereference. The callee stays a constant.
    pub(super) fn guard_call(&mut self, symbol: Symbol, call: &mut Expression) {
        let (Some(flag), Kind::Call(call)) = (self.presence(symbol), &mut call.kind) else { return };
        let (extent, byte) = (call.callee.extent, self.char());
        let store =
            Kind::Assign(Box::new(self.object_at(0, byte, extent)), Box::new(self.constant_of(0, byte, extent)));
        let crash = Statement::Expression(Expression { kind: store, ty: byte, extent });
        let guard =
            Statement::If(self.is_present(flag, extent), Box::new(Statement::Block(Vec::new())), Some(Box::new(crash)));
        call.callee.kind = Kind::Sequence(vec![guard], Box::new(call.callee.clone()));
    }

    /// In a table's own expressions, the symbol is always there.
    fn presence(&mut self, symbol: Symbol) -> Option<VariableId> {
        self.function?;
        let ty = self.flag_type();
        self.unit.presence_flag(symbol, ty)
    }

    fn is_present(&mut self, flag: VariableId, extent: Extent) -> Expression {
        let ty = self.flag_type();
        let value = Kind::Load(Box::new(self.object_at(address::of_variable(flag), ty, extent)));
        Expression { kind: Kind::Hidden(Box::new(Expression { kind: value, ty, extent })), ty: self.int(), extent }
    }

    fn flag_type(&mut self) -> TypeId {
        self.integer_type(Rank::Bool, false)
    }
}
