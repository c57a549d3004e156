//! What attributes put into the program, and what becomes of those that we do not model.

use dtl_c::{LoadOptions, Unit};
use dtl_ir::{Alias, Attributes};
use dtl_vm::run_main;

use crate::{load, project, try_load};

fn attributes(unit: &mut Unit, name: &str) -> Attributes {
    match unit.function(name) {
        Some(function) => unit.program.function(function).attributes.clone(),
        None => unit.variable(name).map(|variable| unit.program.variable(variable).attributes.clone()).unwrap(),
    }
}

#[test]
fn symbols_keep_their_attributes() {
    let mut unit = load(
        "#pragma weak before\nint before(void) { return 0; }\nint after;\n#pragma weak after\n\
         [[gnu::weak]] void declared(void);\nvoid plain(void) {}\nvoid handler(void) __attribute__((weak, alias(\"plain\")));\n\
         [[gnu::always_inline]] static inline void inlined(void);\nstatic inline void inlined(void) {}\n\
         int placed [[gnu::section(\"ours\")]];\n[[gnu::constructor(200)]] void start(void) {}",
    );
    for name in ["before", "after", "declared"] {
        assert_eq!(attributes(&mut unit, name), Attributes { is_weak: true, ..Attributes::default() }, "{name}");
    }
    let plain = attributes(&mut unit, "plain");
    assert!(!plain.is_weak && plain.is_replaceable());
    assert_eq!(plain.aliases, [Alias { name: "handler".to_owned(), is_weak: true }]);
    assert!(attributes(&mut unit, "inlined").is_always_inline);
    assert_eq!(attributes(&mut unit, "placed").section.as_deref(), Some("ours"));
    assert_eq!(attributes(&mut unit, "start").constructor_priority, Some(200));
}

#[test]
fn a_strong_definition_wins_in_either_order() {
    let (folder, options) = project(&[
        (
            "unit.c",
            b"#define WEAK __attribute__((weak))\nWEAK int a(void) { return 64; }\nWEAK int b = 64, c = 64, e = 8;\n\
              int d = 4;\nint f(void) { return 16; }\nint main(void) { return a() + b + c + d + e + f(); }",
        ),
        ("other.c", b"int a(void) { return 1; }\nint b = 2, c;\n__attribute__((weak)) int d = 64, e = 64;\n#pragma weak f\nint f(void) { return 64; }"),
    ]);
    let mut unit = try_load(&LoadOptions {
        links: vec![dtl_c::Link { path: folder.path().join("other.c"), cflags: Vec::new() }],
        ..options
    })
    .unwrap();
    assert_eq!(run_main(&unit.program).unwrap().status, 31);
    let weak: Vec<_> =
        ["a", "b", "c", "d", "e", "f"].into_iter().filter(|name| attributes(&mut unit, name).is_weak).collect();
    assert_eq!(weak, ["e"]);
}

#[test]
fn an_ignored_attribute_is_named_and_marks_what_depends_on_it() {
    let mut unit = load(
        "typedef struct odd odd_t;\nstruct holder { struct odd *inner; };\n\
         struct __attribute__((ms_struct)) odd { int bits : 3; };\n\
         __attribute__((noinit)) int kept;\nint *pointer = &kept;\n\
         __attribute__((optimize(\"wrapv\"))) int own(int x) { return x + 1; }\n\
         int by_typedef(void) { return sizeof(odd_t); }\n\
         int by_member(struct holder *holder) { return holder->inner->bits; }\n\
         int by_variable(void) { return *pointer; }\n\
         int local(void) { [[vendor::magic(1)]] int x = 0; return x; }\n\
         struct late { char a; int b; } [[gnu::packed]] behind;\n\
         __attribute__((cold, nonnull(1), optimize(\"-O2\"))) int clean(int *bits) { return *bits; }",
    );
    let warned: Vec<_> =
        unit.warnings.iter().map(|warning| (warning.span.line, warning.message.split('`').nth(1).unwrap())).collect();
    assert_eq!(warned, [(3, "ms_struct"), (4, "noinit"), (6, "optimize"), (10, "vendor::magic"), (11, "gnu::packed")]);
    for (name, expected) in [
        ("kept", Some("noinit")),
        ("own", Some("optimize")),
        ("by_typedef", Some("ms_struct")),
        ("by_member", Some("ms_struct")),
        ("by_variable", Some("noinit")),
        ("local", Some("vendor::magic")),
        ("behind", Some("gnu::packed")),
        ("clean", None),
    ] {
        assert_eq!(attributes(&mut unit, name).ignored.as_deref(), expected, "{name}");
    }
}

#[test]
fn a_system_headers_attribute_is_named_only_when_it_is_used() {
    let header = b"int used(void) __attribute__((strange));\nint unused(void) __attribute__((stranger));";
    let source = b"#include <h.h>\n#include <stdio.h>\n#include <pthread.h>\nint f(void) { return used() + used(); }";
    let (_folder, options) = project(&[("unit.c", source), ("system/h.h", header)]);
    let unit = try_load(&LoadOptions { cflags: vec!["-isystem".to_owned(), "system".to_owned()], ..options }).unwrap();
    let [warning] = &unit.warnings[..] else { panic!("{:?}", unit.warnings) };
    assert!(warning.message.contains("`strange`"));
}
