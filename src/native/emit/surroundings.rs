//! What stands around the unit so that it links into a test program: names moved out of the way, and variables and
//! inline functions that nobody else defines.

use std::collections::BTreeMap;

use super::lvalue::element_type;
use super::spelling::{declare, declare_early, is_nameable};
use super::text::{Code, c_string};
use super::{Emitter, other_builds, runtime};
use crate::table::{Expression, Suite};
use dtl_c::{Region, Unit};
use dtl_ir::{Function, Origin, TypeId, TypeKind, Variable, VariableId, VariableScope, address};

/// So many zero bytes are added to an `extern` array of unknown size, since the unit may read past what a row sets.
const PADDING: u64 = 4096;
/// The same where pointers have 16 bits.
const SMALL_PADDING: u64 = 64;

/// The Cortex-M port defines these.
const HANDLERS: [&str; 2] = ["HardFault_Handler", "SysTick_Handler"];

/// The C library defines these, whoever declares them.
const LIBRARY_VARIABLES: &str = "stdin stdout stderr environ __environ errno program_invocation_name
    program_invocation_short_name __progname";
/// The same for newlib and avr-libc.
const BARE_LIBRARY_VARIABLES: &str = "errno _ctype_ _impure_ptr _global_impure_ptr __iob";
/// A program may have variables of its own with these names. They are the library's only if its header declares them.
const HEADER_VARIABLES: &str = "optarg optind opterr optopt timezone daylight tzname __timezone __daylight __tzname
    signgam getdate_err in6addr_any in6addr_loopback error_message_count error_one_per_line error_print_progname
    re_syntax_options obstack_alloc_failed_handler obstack_exit_failure";

/// Besides those of the runtime, the functions that gcov, CUnit, the sanitizers and compiled code rely on.
const RELIED_ON: &str = "malloc realloc free abort atexit memcpy memmove memset memcmp strlen strcpy strncpy strcat
    strncmp strdup strrchr strtol atoi toupper fopen fdopen fclose fread fwrite fseek ftell setbuf setvbuf fprintf
    vfprintf sprintf puts putchar fputc fputs open fcntl access mkdir clock gettext raise sysconf getrlimit
    getauxval confstr dlerror dlvsym __cxa_atexit stdout stderr";

pub(super) fn is_library_variable(unit: &Unit, variable: &Variable) -> bool {
    let lists = |names: &str| names.split_ascii_whitespace().any(|name| name == variable.name);
    lists(if unit.target.is_bare { BARE_LIBRARY_VARIABLES } else { LIBRARY_VARIABLES })
        || (variable.declared_in_system_header && lists(HEADER_VARIABLES))
}

/// How far into each variable the tests write.
#[derive(Debug, Default)]
pub(super) struct Storage(BTreeMap<VariableId, u64>);

impl Storage {
    pub fn note(&mut self, place: &Expression, size: u64) {
        let Some(at) = place.compiled.place.as_ref().and_then(|place| place.constant_address) else { return };
        let Some(variable) = address::object(at).checked_sub(1) else { return };
        let end = self.0.entry(VariableId(variable)).or_default();
        *end = (*end).max(size.saturating_add_signed(address::offset(at)));
    }
}

/// Makes the unit's references to an external name go to another symbol.
pub(super) fn rename_symbol(code: &mut Code, suite: &Suite, name: &str, symbol: &str) {
    let pragma = format!("#pragma redefine_extname {name} {symbol}");
    // The pragma expands macros, and a wrapper around `open` is built with -Dopen=... and then says `#undef open`.
    let mut flags = suite.cflags.iter().chain(&suite.extra_cflags);
    if flags.any(|flag| flag.contains(name)) || includes_by_flag(suite) {
        code.line(format!("#pragma push_macro(\"{name}\")\n#undef {name}\n{pragma}\n#pragma pop_macro(\"{name}\")"));
    } else {
        code.line(pragma);
    }
}

/// Whether there are linked sources that no line of ours comes before, so that they know each symbol by its own name.
pub(super) fn has_untouched_links(suite: &Suite, unit: &Unit) -> bool {
    !suite.links.is_empty() && !unit.target.is_bare
}

/// Whether the compiler reads a header before the first line of the test program.
pub(super) fn includes_by_flag(suite: &Suite) -> bool {
    let mut flags = suite.cflags.iter().chain(&suite.extra_cflags);
    flags.any(|flag| flag.starts_with("-include") || flag.starts_with("-imacros"))
}

fn is_in_unit(origin: Origin) -> bool {
    origin.is_in_translation_unit()
}

impl Emitter<'_> {
    pub(super) fn before_unit(&self, code: &mut Code) {
        let program = &self.unit.program;
        self.keep_calls(code);
        let has_atomics = |text: &str| text.contains("atomic") || text.contains("__sync_");
        if self.watches_registers && !self.hooks_accesses() && program.files.iter().any(|file| has_atomics(&file.text))
        {
            code.verbatim(runtime::ATOMIC_READS);
        }
        let marks_handler =
            |line: &str| line.split_once("__attribute").is_some_and(|(_, rest)| rest.contains("interrupt"));
        let mut lines = program.files.iter().flat_map(|file| file.text.lines());
        let is_free = !self.unit.is_macro("interrupt") && !self.file_scope_names.contains("interrupt");
        if is_free && !self.unit.target.is_bare && lines.any(marks_handler) {
            code.verbatim(runtime::INTERRUPT_HANDLERS);
        }
        self.rename_symbols(code);
        self.make_way_for_port(code);
        // A linked source may hold the one external definition of an inline function.
        for Function { name, .. } in self.inline_functions().filter(|_| !self.suite.links.is_empty()) {
            code.line(format!("#pragma weak {name}"));
        }
        let functions = program.functions.iter().filter(|function| is_in_unit(function.origin));
        if let Some(main) = functions.clone().find(|function| function.name == "main") {
            code.line(self.main_declaration(main));
        }
        // A unit may be part of a C library, or just have a variable called `alarm`. The runtime needs the real thing,
        // and the compiler must not put its own `abs` in place of one that a row watches.
        let variables = program.variables.iter().filter(|variable| is_in_unit(variable.origin));
        let defined = functions.map(|function| (&function.name, function.is_static));
        let is_hosted = !self.unit.target.is_bare;
        let mut names: Vec<_> = defined
            .chain(variables.map(|variable| (&variable.name, variable.is_static)))
            .filter(|&(name, is_static)| (is_static || self.suite.links.is_empty()) && !self.unit.is_macro(name))
            .filter(|&(name, is_static)| {
                is_hosted && runtime::calls(name)
                    || self.stubs.watched_builtins().any(|watched| watched == name)
                    || (is_hosted && !is_static && RELIED_ON.split_ascii_whitespace().any(|other| other == name))
            })
            .map(|(name, _)| name)
            .collect();
        names.sort();
        names.dedup();
        names.iter().for_each(|name| code.line(format!("#define {name} dtl_unit_{name}")));
    }

    /// Sends a source's calls to the stubs, and its uses of undefined variables to their storage.
    pub(super) fn rename_symbols(&self, code: &mut Code) {
        self.stubs.redirect(code);
        for (_, variable) in self.undefined_variables().filter(|(_, variable)| self.can_rename(variable)) {
            rename_symbol(code, self.suite, &variable.name, &format!("dtl_variable_{}", variable.name));
        }
    }

    /// A handler of the unit is a function like any other in a test, and must not stand in the vector table.
    pub(super) fn make_way_for_port(&self, code: &mut Code) {
        let defined =
            self.unit.program.functions.iter().filter(|own| self.unit.target.is_bare && !own.policy.is_outside());
        let handlers = defined
            .map(|own| &own.name)
            .filter(|name| HANDLERS.contains(&name.as_str()) || name.starts_with("__vector_"));
        handlers.for_each(|name| code.line(format!("#define {name} dtl_unit_{name}")));
    }

    /// Stops the optimiser and the system's headers from replacing a call that has to reach a stub.
    fn keep_calls(&self, code: &mut Code) {
        let keeps_macros = other_builds::depends_on_optimisation(self.unit);
        if self.stubs.needs_every_call() {
            code.line("/* Rows watch functions that the compiler knows, so every call has to stay a call. */");
            // gcc's pragma undefines these, and the unit has to see what it saw when it was read.
            let kept = if keeps_macros { &["__OPTIMIZE__", "__OPTIMIZE_SIZE__", "__NO_INLINE__"][..] } else { &[] };
            kept.iter().for_each(|name| code.line(format!("#pragma push_macro(\"{name}\")")));
            code.verbatim(runtime::UNOPTIMISED);
            kept.iter().for_each(|name| code.line(format!("#pragma pop_macro(\"{name}\")")));
        }
        if self.stubs.replaces_library_functions() || self.stubs.needs_every_call() {
            code.line("/* glibc's inline copies of functions such as getchar and open would go past their stubs. */");
            code.line("#undef _FORTIFY_SOURCE");
            if !other_builds::mentions(self.unit, "__NO_INLINE__") {
                code.line("#ifndef __NO_INLINE__\n#define __NO_INLINE__ 1\n#endif");
            }
        }
    }

    /// Gives the unit's `main` another symbol. It keeps its name, and with it the implicit `return 0`.
    fn main_declaration(&self, main: &Function) -> String {
        let types = &self.unit.program.types;
        let Some(signature) = types.function(main.ty) else { return String::new() };
        let parameters: Vec<_> = signature.parameters.iter().map(|&ty| declare_early(types, ty, "")).collect();
        let parameters = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
        format!(
            "{} __asm__(\"dtl_unit_main\");",
            declare_early(types, signature.result, &format!("main({parameters})"))
        )
    }

    pub(super) fn after_unit(&self, code: &mut Code) {
        code.verbatim(runtime::PASTED_TEXT);
        code.verbatim(runtime::UNOPTIMISED);
        for keyword in ["static", "const", "extern", "volatile"].into_iter().filter(|word| self.unit.is_macro(word)) {
            code.line(format!("#undef {keyword}"));
        }
        code.blank();
        let program = &self.unit.program;
        // C99 emits no code for an inline function until one file declares it extern (C17 6.7.4). GNU C89 has
        // it the other way round.
        for Function { name, is_gnu_inline, .. } in self.inline_functions() {
            let class = if *is_gnu_inline { "__inline__ __attribute__((__gnu_inline__))" } else { "extern" };
            code.line(format!("{class} __typeof__({name}) ({name});"));
        }
        self.assert_layout(code);
        let padding = if program.types.layout.pointer_bytes == 2 { SMALL_PADDING } else { PADDING };
        let is_limit = |name: &String| self.unit.regions.iter().any(|own| own.first == *name || own.last == *name);
        for (id, variable) in self.undefined_variables().filter(|(_, variable)| !is_limit(&variable.name)) {
            let written = self.storage.0.get(&id).copied().unwrap_or(0);
            let size = if variable.size == 0 || written > variable.size { written + padding } else { variable.size };
            let symbol = match self.can_rename(variable) {
                true => String::new(),
                false => format!(" __asm__({})", c_string(variable.symbol.as_ref().unwrap_or(&variable.name))),
            };
            let class = if variable.is_thread_local { "__thread " } else { "" };
            let (name, alignment) = (
                &variable.name,
                program.types.alignment(variable.ty).max(program.types.layout.largest_alignment.into()),
            );
            code.line(format!(
                "{class}char dtl_variable_{name}[{size}]{symbol} __attribute__((__aligned__({alignment})));"
            ));
        }
        self.unit.regions.iter().for_each(|region| self.place_limits(region, code));
    }

    fn place_limits(&self, Region { name, size, first, last }: &Region, code: &mut Code) {
        let find = |name: &str| self.undefined_variables().map(|(_, own)| own).find(|own| own.name == name);
        let symbol = |variable: &Variable| match self.can_rename(variable) {
            true => format!("dtl_variable_{}", variable.name),
            false => variable.symbol.clone().unwrap_or_else(|| variable.name.clone()),
        };
        let Some(whole) = find(name) else { return };
        code.line(format!("extern {};", declare(&self.unit.program.types, whole.ty, name)));
        for (limit, offset) in [(first, 0), (last, *size)].into_iter().filter_map(|(own, at)| Some((find(own)?, at))) {
            let text = format!(".globl {0}\n.set {0}, {1} + {offset}", symbol(limit), symbol(whole));
            code.line(format!("__asm__({});", c_string(text)));
        }
    }

    /// Stops a build for another target than the one that the tests were written for.
    fn assert_layout(&self, code: &mut Code) {
        if self.unit.target.is_host() {
            return;
        }
        let (types, layout) = (&self.unit.program.types, self.unit.program.types.layout);
        let basics = [
            ("int", layout.int_bytes),
            ("long", layout.long_bytes),
            ("void *", layout.pointer_bytes),
            ("double", layout.double_bytes),
        ];
        let is_checked = |ty: &TypeId| {
            let is_compound = matches!(types.kind(*ty), TypeKind::Record(_) | TypeKind::Enum(_));
            let name = types.get(*ty).alias.clone().unwrap_or_else(|| types.name(*ty));
            is_compound && self.suite.links.is_empty() && is_nameable(types, *ty) && !self.unit.is_macro(&name)
        };
        let bindings = self.suite.tests().flat_map(|test| &test.bindings).map(|binding| binding.ty);
        let used = bindings
            .chain(self.unit.program.variables.iter().filter(|own| own.scope == VariableScope::File).map(|own| own.ty));
        let named =
            used.flat_map(|ty| std::iter::successors(Some(ty), |&ty| element_type(types, ty))).filter(is_checked);
        let named = named.filter_map(|ty| Some((declare(types, ty, ""), types.size(ty)?)));
        let sizes: BTreeMap<String, u64> =
            basics.map(|(name, size)| (name.to_owned(), size.into())).into_iter().chain(named).collect();
        for (name, size) in sizes {
            let message = c_string(format!("the table was read for a target on which {name} has {size} bytes"));
            code.line(format!("__extension__ _Static_assert(sizeof({name}) == {size}, {message});"));
        }
    }

    fn inline_functions(&self) -> impl Iterator<Item = &Function> {
        self.unit.program.functions.iter().filter(|function| function.is_inline_only && is_in_unit(function.origin))
    }

    /// One for each name.
    fn undefined_variables(&self) -> impl Iterator<Item = (VariableId, &Variable)> {
        let all = self.unit.program.variables.iter().enumerate().rev();
        let undefined = all
            .filter(|(_, variable)| variable.origin == Origin::Undefined && !is_library_variable(self.unit, variable));
        let by_name = undefined.map(|(position, variable)| (&variable.name, (VariableId::new(position), variable)));
        by_name.collect::<BTreeMap<_, _>>().into_values()
    }

    /// Under a symbol of its own, a variable cannot be mistaken for something in the C library.
    fn can_rename(&self, variable: &Variable) -> bool {
        variable.symbol.is_none() && !has_untouched_links(self.suite, self.unit)
    }
}
