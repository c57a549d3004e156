//! Sends the unit's calls of `malloc` and its kin to the runtime, which keeps a list of the blocks.

use itertools::Itertools;

use super::runtime;
use super::surroundings::{has_untouched_links, rename_symbol};
use super::text::{Code, c_string};
use crate::table::{Suite, has_pointers};
use dtl_c::Unit;
use dtl_ir::{Function, FunctionType, Types};

/// The runtime has a `dtl_heap_NAME` for each.
const ALLOCATORS: &str = "malloc calloc realloc reallocarray free memalign aligned_alloc posix_memalign strdup strndup
    wcsdup asprintf vasprintf";
/// So many bytes behind a `void *` are searched for the blocks that a stub is given.
const UNTYPED_BYTES: u64 = 64;

/// The allocators that go to the runtime. All of them do, since another build of the unit may call one that this does not.
pub(super) struct Heap {
    names: Vec<&'static str>,
    /// Whether the tests have the runtime keep its list.
    pub is_watched: bool,
    has_untouched_links: bool,
}

impl Heap {
    pub fn new(suite: &Suite, unit: &Unit) -> Self {
        let program = &unit.program;
        let is_defined = |name: &str| {
            program
                .functions
                .iter()
                .any(|own| own.name == name && !own.policy.is_outside() && own.origin != dtl_ir::Origin::Table)
                || program.variables.iter().any(|own| own.name == name && own.scope == dtl_ir::VariableScope::File)
        };
        let is_bare = unit.target.is_bare;
        let has_allocator =
            |own: &Function| own.policy.is_outside() && ALLOCATORS.split_ascii_whitespace().contains(own.name.as_str());
        // With no operating system the runtime has the only heap that is sure to work.
        let is_watched = suite.watches_heap || is_bare && program.functions.iter().any(has_allocator);
        // A program with a heap of its own keeps it.
        let is_taken = is_watched && !["malloc", "free", "realloc"].into_iter().any(is_defined);
        let is_provided = |name: &&str| is_taken && !is_defined(name) && !(is_bare && name.ends_with("printf"));
        let names = ALLOCATORS.split_ascii_whitespace().filter(is_provided).collect();
        Self { names, is_watched, has_untouched_links: has_untouched_links(suite, unit) }
    }

    pub fn watches(&self, name: &str) -> bool {
        self.names.contains(&name)
    }

    /// Whether the allocators' own symbols have to lead to the runtime, for the sake of linked sources.
    pub fn takes_symbols(&self) -> bool {
        !self.names.is_empty() && self.has_untouched_links
    }

    /// The lines before the unit. An allocator that `has_stub` gets there through that.
    pub fn redirect(&self, code: &mut Code, suite: &Suite, has_stub: impl Fn(&str) -> bool) {
        for name in self.names.iter().filter(|name| !self.has_untouched_links && !has_stub(name)) {
            rename_symbol(code, suite, name, &format!("dtl_heap_{name}"));
        }
    }

    /// The lines after the unit. The symbols are hidden, so that the C library keeps its own allocators.
    pub fn define(&self, code: &mut Code, has_stub: impl Fn(&str) -> bool) {
        if !self.takes_symbols() {
            return;
        }
        code.heading("The allocators");
        code.verbatim(runtime::ALLOCATORS);
        for name in &self.names {
            let alias = if has_stub(name) {
                String::new()
            } else {
                format!("\n.globl {name}\n.set {name}, dtl_forward_{name}")
            };
            code.line(format!("__asm__({});", c_string(format!(".hidden {name}{alias}"))));
        }
    }
}

/// The statements with which a stub that does not pass the call on takes the blocks that it is given.
pub(super) fn hand_over(types: &Types, signature: &FunctionType) -> Vec<String> {
    let statement = |(position, &ty): (usize, &dtl_ir::TypeId)| match types.pointee(ty) {
        Some(target) if types.function(target).is_none() => {
            let size =
                types.size(target).map_or(UNTYPED_BYTES, |size| if has_pointers(types, target) { size } else { 0 });
            let may_keep = u8::from(!types.get(target).is_const);
            (size > 0 || may_keep > 0).then(|| format!("dtl_hand_over(dtl_{position}, {may_keep}, {size});"))
        }
        Some(_) => None,
        None => has_pointers(types, ty).then(|| format!("dtl_hand_over(&dtl_{position}, 0, sizeof dtl_{position});")),
    };
    signature.parameters.iter().enumerate().filter_map(statement).collect()
}
