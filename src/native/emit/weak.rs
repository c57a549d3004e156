//! Lets a test take away a weak symbol that nobody defines.
//!
//! A macro turns the name into `(*pointer)`, so the unit's own declaration declares that pointer. It leads to the
//! symbol's stub or storage until a test sets it to NULL.

use super::Emitter;
use super::text::Code;
use dtl_c::WEAK_PREFIX;

impl Emitter<'_> {
    pub(super) fn redirect_weak_symbols(&self, code: &mut Code) {
        if !self.absent_symbols.is_empty() {
            code.line("/* Tests take these weak symbols away. */");
            // Attributes for functions now stand on a pointer, and clang expands the name in `#pragma weak`.
            for warning in ["pragmas", "attributes", "ignored-pragmas"] {
                code.line(format!("#pragma GCC diagnostic ignored \"-W{warning}\""));
            }
        }
        for name in &self.absent_symbols {
            code.line(format!("#define {name} (*{WEAK_PREFIX}{name})"));
        }
    }

    pub(super) fn define_weak_pointers(&self, code: &mut Code) {
        for name in &self.absent_symbols {
            let pointer = format!("{WEAK_PREFIX}{name}");
            code.line(format!("#undef {name}"));
            code.line(format!("extern __typeof__(*{pointer}) {name};"));
            code.line(format!("__typeof__({pointer}) {pointer} = &{name};"));
        }
    }
}
