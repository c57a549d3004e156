//! The C files of `runtime/`, put together for one program.

use rustc_hash::FxHashSet;

use super::Framework;
use super::text::{Code, identifiers};
use dtl_c::{Processor, Target, Unit};

macro_rules! runtime_file {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../../../runtime/", $name)), "\n"),+) };
}

pub(super) const PRELUDE: &str = runtime_file!("prelude.h");
pub(super) const OBSERVING_PRELUDE: &str = runtime_file!("observe.h", "count.h");
pub(super) const COPY: &str = runtime_file!("pasted.h", "copy.h");
pub(super) const PASTED_TEXT: &str = runtime_file!("pasted.h");
pub(super) const UNOPTIMISED: &str = runtime_file!("unoptimised.h");
pub(super) const ALLOCATORS: &str = runtime_file!("linux/allocators.h");
pub(super) const ATOMIC_READS: &str = runtime_file!("linux/atomic.h");
pub(super) const INTERRUPT_HANDLERS: &str = runtime_file!("linux/interrupt.h");
pub const EMULATOR_START_UP: &str = runtime_file!("bare/mps2.c");
pub const EMULATOR_LINKER_SCRIPT: &str = runtime_file!("bare/mps2.ld");

const CORE: &str = runtime_file!("port.h", "report.c", "memory.c", "call.c", "check.c", "stub.c");

/// The words by which a program shows that it needs a part, and that part. A part follows those that it builds on.
type Part = (&'static str, &'static str);

const FLOATS: &str = "dtl_check_float dtl_check_near dtl_fail_float dtl_begin_extras";
const ACCESSES: &str =
    "dtl_watch dtl_trap dtl_reaching dtl_reading DTL_ATOMIC_LOAD DTL_ATOMIC_STORE DTL_ATOMIC_UPDATE DTL_ATOMIC_SWAP";
const HEAP: &str = "dtl_watch_heap";
const PORTABLE: [Part; 6] = [
    (FLOATS, runtime_file!("float.c")),
    ("dtl_begin_extras", runtime_file!("variadic.c")),
    ("dtl_divert dtl_intercept dtl_let_through", runtime_file!("divert.c")),
    (ACCESSES, runtime_file!("watch.c", "hook.c")),
    (HEAP, runtime_file!("heap.c")),
    (HEAP, runtime_file!("leak.c")),
];

/// What differs between Linux and a target with no operating system.
struct System {
    prelude: &'static str,
    before_core: &'static str,
    after_core: &'static str,
    before_portable: &'static [Part],
    after_portable: &'static [Part],
    tap: &'static str,
    unity: &'static str,
    observe: &'static str,
}

const LINUX: System = System {
    prelude: runtime_file!("linux/sandbox.h"),
    before_core: runtime_file!("linux/system.c"),
    after_core: runtime_file!("linux/port.c", "linux/isolate.c", "linux/sandbox.c"),
    before_portable: &[
        (FLOATS, runtime_file!("linux/decimal.c")),
        ("dtl_use_locale", runtime_file!("linux/locale.c")),
        ("dtl_library", runtime_file!("linux/interpose.c")),
        (HEAP, runtime_file!("linux/allocator.c")),
    ],
    after_portable: &[
        ("dtl_intercept", runtime_file!("linux/intercept.c")),
        ("dtl_trap", runtime_file!("linux/trap.c")),
    ],
    tap: runtime_file!("linux/verdict.c", "linux/tap.c"),
    unity: runtime_file!("linux/verdict.c", "linux/guest.c", "unity.c"),
    observe: runtime_file!("observe.c", "count.c", "linux/observe.c"),
};
const CUNIT: &str = runtime_file!("linux/verdict.c", "linux/cunit.c");
const CMOCKA: &str = runtime_file!("linux/verdict.c", "linux/guest.c", "linux/cmocka.c");

const BARE: System = System {
    prelude: runtime_file!("bare/port.h"),
    before_core: runtime_file!("bare/system.c"),
    after_core: runtime_file!("bare/row.c"),
    before_portable: &[
        (FLOATS, runtime_file!("bare/decimal.c")),
        ("dtl_watch_heap dtl_run_row", runtime_file!("bare/variables.c")),
        (HEAP, runtime_file!("bare/allocator.c")),
    ],
    after_portable: &[],
    tap: runtime_file!("bare/run.c", "bare/wording.c", "bare/tap.c"),
    unity: runtime_file!("bare/wording.c", "bare/guest.c", "unity.c"),
    observe: runtime_file!("bare/run.c", "observe.c", "count.c", "bare/observe.c"),
};

fn system(target: Target) -> &'static System {
    if target.is_bare { &BARE } else { &LINUX }
}

/// What a program has before the unit.
pub(super) fn prelude(target: Target) -> String {
    [PRELUDE, system(target).prelude].concat()
}

fn assemble(target: Target, is_used: impl Fn(&str) -> bool, main: &str) -> String {
    let system = system(target);
    let parts = system.before_portable.iter().chain(&PORTABLE).chain(system.after_portable);
    let parts = parts.filter(|(words, _)| words.split(' ').any(&is_used)).map(|(_, text)| *text);
    let port = match target.processor {
        Processor::CortexM { .. } if target.is_bare => runtime_file!("bare/cortex_m.c"),
        Processor::Avr { .. } => runtime_file!("bare/avr.c"),
        _ => "",
    };
    [system.before_core, CORE, system.after_core].into_iter().chain(parts).chain([main, port]).collect()
}

/// The runtime as it stands at the end of a test program, out of reach of the unit's macros. `users` are the texts that
/// call it, each from a prelude on.
pub(super) fn text(framework: Framework, users: &[&str], unit: &Unit) -> String {
    let own = users.iter().map(|text| text.replacen(PRELUDE, "", 1).replacen(COPY, "", 1)).collect::<String>();
    let used: FxHashSet<&str> = identifiers(&own).into_iter().map(|range| &own[range]).collect();
    let main = match framework {
        Framework::Cunit => CUNIT,
        Framework::Tap => system(unit.target).tap,
        Framework::Unity => system(unit.target).unity,
        Framework::Cmocka => CMOCKA,
    };
    let text = assemble(unit.target, |word| used.contains(word), main);
    let mut words: Vec<_> = identifiers(&text).into_iter().map(|range| &text[range]).collect();
    words.sort_unstable();
    words.dedup();
    let mut code = Code::default();
    code.heading("The runtime");
    let is_setting = |word: &str| ["__", "UNITY_"].iter().any(|prefix| word.starts_with(prefix));
    for name in words.into_iter().filter(|word| !is_setting(word) && unit.is_macro(word)) {
        code.line(format!("#undef {name}"));
    }
    if unit.target.is_bare && !unit.target.is_clang {
        code.line("#pragma GCC reset_options");
    }
    code.blank();
    code.verbatim(text.trim_end());
    code.into_string() + "\n"
}

/// The whole runtime of a [`super::Harness`], as a source file of its own.
pub fn observing_runtime(target: Target) -> String {
    prelude(target) + OBSERVING_PRELUDE + &assemble(target, |_| true, system(target).observe)
}

/// Whether the runtime calls a library function of this name.
pub(super) fn calls(name: &str) -> bool {
    static NAMES: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| {
        let parts = LINUX.before_portable.iter().map(|(_, text)| *text);
        let lines = parts.chain([LINUX.before_core]).flat_map(str::lines);
        lines.filter_map(|line| line.strip_prefix("DTL_C(")?.split(", ").nth(1)).collect()
    });
    NAMES.contains(&name)
}
