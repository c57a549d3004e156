//! Puts symbols that a linker script defines into one block of memory, so that code can walk from one to the other.

use crate::symbols::{Symbol, VariableEntity, VariableKey};
use crate::{LoadError, Unit};
use dtl_ir::{Origin, Type, TypeKind, Variable, VariableScope, address};

/// An array of so many bytes, at whose start and end two symbols stand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub name: String,
    pub size: u64,
    pub first: String,
    pub last: String,
}

impl Unit {
    /// No function may have been lowered yet.
    pub(crate) fn place_region(&mut self, region: &Region) -> Result<(), LoadError> {
        let refuse = |reason: String| LoadError::Region { name: region.name.clone(), reason };
        if self.symbols.external.contains_key(region.name.as_str())
            || self.declares(&region.name)
            || self.is_macro(&region.name)
        {
            return Err(refuse("the unit has that name already".to_owned()));
        }
        let mut limit = |name: &str| {
            let key = match self.symbols.external.get(name) {
                Some(&Symbol::Variable(key, _)) => Some(key),
                _ => None,
            };
            let id = key.map(|key| self.reach_variable(key));
            let is_free = |id: &_| {
                self.program.variable(*id).origin == Origin::Undefined && !self.symbols.placements.contains_key(id)
            };
            id.filter(is_free).ok_or_else(|| {
                refuse(format!("`{name}` has to be an `extern` variable at file scope that nothing defines or places"))
            })
        };
        let (first, last) = (limit(&region.first)?, limit(&region.last)?);
        let (model, types) = (self.program.variables[first.index()].clone(), &mut self.program.types);
        let element = if let TypeKind::Array { element, .. } = types.kind(model.ty) { *element } else { model.ty };
        let Some(stride) = types.size(element).filter(|&stride| stride > 0 && region.size.is_multiple_of(stride))
        else {
            return Err(refuse(format!("its size has to be a multiple of that of `{}`", types.name(element))));
        };
        let element = types.intern(Type { is_const: false, ..types.get(element).clone() });
        let ty = types.intern(TypeKind::Array { element, length: Some(region.size / stride) });
        let whole = Variable { name: region.name.clone(), ty, size: region.size, scope: VariableScope::File, ..model };
        let key = VariableKey::new(self.symbols.variables.len());
        self.symbols.variables.push(VariableEntity::Declared(Box::new(whole)));
        self.symbols.translations[0].scope.names.insert(region.name.as_str().into(), Symbol::Variable(key, ty));
        let whole = self.reach_variable(key);
        // The real one has another size, so nothing is proved about code that uses it.
        self.program.variables[whole.index()].attributes.ignored = Some("region".to_owned());
        [&region.first, &region.last].into_iter().for_each(|name| self.mark_everywhere(name, "region"));
        let start = address::of_variable(whole);
        self.symbols.placements.extend([(first, start), (last, start + region.size)]);
        self.regions.push(region.clone());
        self.relocate_initial_values();
        Ok(())
    }
}
