//! Guesses which of a linker script's symbols stand at the two ends of one stretch of memory.

use std::collections::BTreeSet;

use itertools::Itertools;

use dtl_c::{Region, Unit};
use dtl_ir::{Operand, Operation, Origin, TypeKind, Variable, VariableScope, address};

/// Long enough for any loop to turn, and short enough to read.
const ELEMENTS: u64 = 8;
/// What the names of two such symbols differ in.
const LIMITS: [(&str, &str); 8] = [
    ("start", "end"),
    ("start", "stop"),
    ("start", "limit"),
    ("begin", "end"),
    ("Base", "Limit"),
    ("Start", "End"),
    ("Limit", "Top"),
    ("_s", "_e"),
];

/// One for each pair of symbols with matching names, and then for each function's only two that are left.
/// A symbol is an `extern` with a leading underscore whose value nothing uses.
pub(super) fn guess(unit: &Unit) -> Vec<Region> {
    let (program, mut accessed, mut uses) = (&unit.program, BTreeSet::new(), Vec::new());
    for body in program.own_functions().into_iter().filter_map(|id| program.function(id).body.as_ref()) {
        let mut objects = BTreeSet::new();
        body.visit_constants(&mut |bits| _ = objects.insert(address::object(bits)));
        uses.push(objects);
        for instruction in body.blocks.iter().flat_map(|block| &block.instructions) {
            if let Operation::Load { address: Operand::Constant(at), .. }
            | Operation::Store { address: Operand::Constant(at), .. } = instruction.operation
            {
                accessed.insert(address::object(at));
            }
        }
    }
    let symbol = |object: &u32| {
        let variable = program.variables.get(object.checked_sub(1)? as usize).filter(|_| !accessed.contains(object))?;
        let is_free = variable.origin == Origin::Undefined
            && variable.scope == VariableScope::File
            && !variable.declared_in_system_header;
        (is_free && variable.name.starts_with('_') && unit.declares(&variable.name)).then_some(variable)
    };
    let mut regions: Vec<Region> = Vec::new();
    let all = [(1..=program.variables.len() as u32).collect()];
    for (by_name, uses) in [(true, &all[..]), (false, &uses)] {
        for objects in uses {
            let is_taken = |regions: &[Region], own: &Variable| {
                regions.iter().any(|region| own.name == region.first || own.name == region.last)
            };
            let free = objects.iter().filter_map(symbol).filter(|own| !is_taken(&regions, own)).collect_vec();
            for (first, last) in free.iter().cartesian_product(&free) {
                let matches = LIMITS
                    .iter()
                    .any(|(start, end)| first.name.contains(start) && first.name.replacen(start, end, 1) == last.name);
                let is_pair = if by_name { matches } else { free.len() == 2 && rank(&first.name) < rank(&last.name) };
                if is_pair && !is_taken(&regions, first) && !is_taken(&regions, last) {
                    regions.extend(region(unit, first, last));
                }
            }
        }
    }
    regions
}

/// A heap lies between `_end` and some top.
fn rank(name: &str) -> Option<usize> {
    [&["end"][..], &["top", "limit", "estack"]]
        .iter()
        .rposition(|words| words.iter().any(|word| name.to_lowercase().contains(word)))
}

fn region(unit: &Unit, first: &Variable, last: &Variable) -> Option<Region> {
    let types = &unit.program.types;
    let element = if let TypeKind::Array { element, .. } = types.kind(first.ty) { *element } else { first.ty };
    let name = format!("from_{}", first.name.trim_matches('_'));
    let size =
        types.size(element).filter(|&size| size > 0 && !unit.declares(&name) && !unit.is_macro(&name))? * ELEMENTS;
    Some(Region { name, size, first: first.name.clone(), last: last.name.clone() })
}
