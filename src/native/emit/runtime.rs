//! The C files of `runtime/`, put together for one program.

use super::Framework;
use super::text::{Code, identifiers};
use dtl_c::Unit;

macro_rules! runtime_file {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../../../runtime/", $name)), "\n"),+) };
}

pub(super) const PRELUDE: &str = runtime_file!("prelude.h", "sandbox.h");
pub(super) const OBSERVING_PRELUDE: &str = runtime_file!("observe.h");
pub(super) const PASTED_TEXT: &str = runtime_file!("pasted.h");
pub(super) const UNOPTIMISED: &str = runtime_file!("unoptimised.h");
pub(super) const FOREIGN_ASSEMBLY: &str = runtime_file!("foreign.h");
pub(super) const ALLOCATORS: &str = runtime_file!("allocators.h");
pub(super) const ATOMIC_READS: &str = runtime_file!("atomic.h");
pub(super) const INTERRUPT_HANDLERS: &str = runtime_file!("interrupt.h");

const CORE: &str =
    runtime_file!("system.c", "memory.c", "report.c", "call.c", "check.c", "stub.c", "isolate.c", "sandbox.c");
const VARIADIC: &str = runtime_file!("variadic.c");
const INTERPOSE: &str = runtime_file!("interpose.c");
const INTERCEPT: &str = runtime_file!("intercept.c");
const DEVICE: &str = runtime_file!("device.c");
const HEAP: &str = runtime_file!("heap.c", "leak.c");
const CUNIT: &str = runtime_file!("verdict.c", "cunit.c");
const TAP: &str = runtime_file!("verdict.c", "tap.c");
const OBSERVE: &str = runtime_file!("observe.c");

/// The optional parts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Needs {
    pub checks_extras: bool,
    pub interposes: bool,
    pub intercepts: bool,
    pub watches_registers: bool,
    pub watches_heap: bool,
}

/// The runtime as it stands at the end of a test program, out of reach of the unit's macros.
pub(super) fn text(framework: Framework, needs: Needs, unit: &Unit) -> String {
    let optional = [
        (needs.checks_extras, VARIADIC),
        (needs.interposes, INTERPOSE),
        (needs.intercepts, INTERCEPT),
        (needs.watches_registers, DEVICE),
        (needs.watches_heap, HEAP),
    ];
    let optional = optional.into_iter().filter_map(|(is_needed, part)| is_needed.then_some(part));
    let adaptor = if framework == Framework::Cunit { CUNIT } else { TAP };
    let text: String = [CORE].into_iter().chain(optional).chain([adaptor]).collect();
    let mut words: Vec<_> = identifiers(&text).into_iter().map(|range| &text[range]).collect();
    words.sort_unstable();
    words.dedup();
    let mut code = Code::default();
    code.heading("The runtime");
    for name in words.into_iter().filter(|word| !word.starts_with("__") && unit.is_macro(word)) {
        code.line(format!("#undef {name}"));
    }
    code.blank();
    code.verbatim(text.trim_end());
    code.into_string() + "\n"
}

/// The whole runtime of a [`super::Harness`], as a source file of its own.
pub fn observing_runtime() -> String {
    [PRELUDE, OBSERVING_PRELUDE, CORE, VARIADIC, INTERPOSE, INTERCEPT, DEVICE, HEAP, OBSERVE].concat()
}

/// Whether the runtime calls a library function of this name.
pub(super) fn calls(name: &str) -> bool {
    static NAMES: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| {
        let lines = [CORE, INTERPOSE, HEAP, OBSERVE].into_iter().flat_map(str::lines);
        lines.filter_map(|line| line.strip_prefix("DTL_C(")?.split(", ").nth(1)).collect()
    });
    NAMES.contains(&name)
}
