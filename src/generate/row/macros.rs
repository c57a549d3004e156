//! The unit's macros that a row can use, and those that it has to avoid.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::names::words;
use dtl_c::Unit;
use dtl_grammar::{Expression, ExpressionKind};
use dtl_ir::{TypeId, Types};

pub struct Macros {
    has_offsetof: bool,
    /// The members whose names have become macros by the end of the unit.
    hidden_members: FxHashSet<String>,
}

impl Macros {
    pub fn new(unit: &Unit) -> Self {
        let members =
            unit.program.types.records.iter().flat_map(|record| &record.members).flat_map(|member| &member.name);
        Self {
            has_offsetof: unit.is_macro("offsetof"),
            hidden_members: members.filter(|name| unit.is_macro(name)).cloned().collect(),
        }
    }

    pub fn offset_of(&self, ty: &str, member: &str) -> Expression {
        let name = if self.has_offsetof { "offsetof" } else { "__builtin_offsetof" };
        Expression::verbatim(format!("{name}({ty}, {member})"))
    }

    /// Whether a macro would replace the name of a member in this place, so that no check can use it.
    pub fn hide_a_member_of(&self, place: &Expression) -> bool {
        let is_hidden = |part: &Expression| match &part.kind {
            ExpressionKind::Member { member, .. } => self.hidden_members.contains(&member.text),
            ExpressionKind::Verbatim(code) => words(code).any(|word| self.hidden_members.contains(word)),
            _ => false,
        };
        place.find(&is_hidden).is_some()
    }
}

/// A macro that stands for a pointer which is only a number, as `MAP_FAILED` does.
pub struct Sentinel {
    pub name: Expression,
    bits: u64,
    /// The name of the type that it points to.
    target: String,
    is_function: bool,
}

/// The sentinels that these conditions mention.
pub fn sentinels<'a>(unit: &mut Unit, conditions: impl Iterator<Item = &'a str>) -> Vec<Sentinel> {
    let names: BTreeSet<&str> = conditions.flat_map(words).filter(|word| unit.is_macro(word)).collect();
    let sentinel = |name: &str| {
        let expression = unit.expression(name, &[]).ok()?;
        let types = &unit.program.types;
        let target = types.pointee(expression.ty)?;
        Some(Sentinel {
            name: Expression::name(name),
            bits: expression.constant?,
            target: types.name(target),
            is_function: types.function(target).is_some(),
        })
    };
    names.into_iter().filter_map(sentinel).collect()
}

impl Sentinel {
    pub fn spells(&self, types: &Types, ty: TypeId, bits: u64) -> bool {
        self.bits == bits
            && types.pointee(ty).is_some_and(|target| match types.function(target) {
                Some(_) => self.is_function,
                None => self.target == "void" || self.target == types.name(target),
            })
    }
}
