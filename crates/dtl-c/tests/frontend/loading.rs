//! What enters the program, what is refused, and what costs only a part.

use dtl_c::{LoadError, LoadOptions, Unit};
use dtl_ir::{Exit, Origin};
use dtl_vm::run_main;

use crate::{load, load_with, project, try_load};

fn origins(unit: &Unit) -> Vec<(&str, Origin)> {
    let mut origins: Vec<_> =
        unit.program.functions.iter().map(|function| (function.name.as_str(), function.origin)).collect();
    origins.sort_by_key(|&(name, _)| name);
    origins
}

fn warnings(unit: &Unit) -> Vec<(u32, &str)> {
    unit.warnings.iter().map(|warning| (warning.span.line, warning.message.as_str())).collect()
}

#[test]
fn sources_are_joined() {
    let (folder, options) = project(&[
        ("unit.c", b"#include \"h.h\"\nstatic int own(void) { return 1; }\nint main(void) { return own() + used() + linked() + fake() + shared[1]; }"),
        ("inc/h.h", b"static inline int used(void) { return 2; }\nstatic inline int unused(void) { return 0; }\nint linked(void), fake(void), never(void);\nextern int shared[];"),
        ("fakes.c", b"int fake(void) { return 4 * own(); }"),
        ("other.c", b"static int own(void) { return 8; }\nint shared[] = {0, 16};\nint linked(void) { return own(); }"),
    ]);
    let (includes, links) = (vec![folder.path().join("fakes.c")], vec![folder.path().join("other.c")]);
    let cflags = ["-Iinc", "-MD", "-MF", "unit.d", "-Werror", "-c", "-o", "unit.o"].map(str::to_owned).to_vec();
    let mut unit = try_load(&LoadOptions {
        includes,
        links: links.into_iter().map(|path| dtl_c::Link { path, cflags: cflags.clone() }).collect(),
        cflags,
        ..options
    })
    .unwrap();
    assert_eq!(run_main(&unit.program).unwrap().status, 31);
    let expected = [
        ("fake", Origin::Included),
        ("linked", Origin::Linked),
        ("main", Origin::Unit),
        ("own", Origin::Unit),
        ("own", Origin::Linked),
        ("used", Origin::Header),
    ];
    assert_eq!(origins(&unit), expected);
    let own_files = unit.dependencies.iter().filter(|file| !file.is_system);
    let own_files: Vec<_> =
        own_files.map(|file| file.path.strip_prefix(folder.path()).unwrap().to_str().unwrap()).collect();
    assert_eq!(own_files, ["unit.c", "inc/h.h", "fakes.c", "other.c"]);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 4, "the compiler wrote a file");
    let unused = unit.function("unused").unwrap();
    assert!(unit.program.function(unused).body.is_some());
}

#[test]
fn declarations_say_what_a_test_program_needs() {
    let mut unit = load_with(
        "#include <stdio.h>\ninline int only(void) { return 0; }\nint label(int count) __asm__(\"other\");\n\
         _Noreturn void die(void);\nvoid *hook = die;\nint old(void) { if (0) dead(); return label(1) + fclose(0); }",
        &["-Dold=new"],
    );
    let mut function = |name| {
        let id = unit.function(name).unwrap();
        unit.program.function(id).clone()
    };
    assert_eq!(function("old").name, "new");
    assert!(function("only").is_inline_only && !function("old").is_inline_only);
    assert_eq!(
        (function("label").symbol.as_deref(), &function("label").parameter_names[..]),
        (Some("other"), &["count".to_owned()][..])
    );
    assert!(function("die").never_returns && function("die").address_taken && !function("label").address_taken);
    assert!(function("dead").is_implicit && !function("dead").declared_in_system_header);
    assert!(function("fclose").declared_in_system_header && !function("fclose").is_implicit);
}

#[test]
fn the_library_does_not_call_the_units_namesakes() {
    let text = "char *strdup(const char *);\nunsigned long strlen(const char *s) { return 0; }\nint main(void) { return strdup(\"ab\")[1]; }";
    let unit = load(text);
    assert!(origins(&unit).contains(&("strdup", Origin::Model)));
    assert_eq!(run_main(&unit.program).unwrap().status, b'b');
}

#[test]
fn type_generic_mathematics() {
    let unit = load("#include <tgmath.h>\ndouble f(float x, int n) { return sin(x) + pow(x, n); }");
    assert_eq!(origins(&unit).into_iter().map(|(name, _)| name).collect::<Vec<_>>(), ["f", "pow", "sinf"]);
}

#[test]
fn what_cannot_be_handled_costs_a_path_or_a_function() {
    let unit = load(
        "void outside(void);\nint nested(void) { int inner(void) { outside(); } return inner(); }\n\
         double complex(_Complex double z, int x) { if (x) return z * z; return 0; }\n\
         _Decimal64 money(int cents) { return cents; }\n\
         int main(void) { int x = 0; if (x) { asm(\"cli\"); money(1); } return 7; }",
    );
    let expected = [
        (2, "this syntax is not supported: unexpected `{`"),
        (3, "arithmetic on `_Complex double` is not supported"),
        (4, "a conversion to `_Decimal64` is not supported"),
        (5, "inline assembly is not supported"),
    ];
    assert_eq!(warnings(&unit), expected);
    assert_eq!(run_main(&unit.program).unwrap().status, 7);
    let nested = unit.program.function(unit.warnings[0].function.unwrap());
    assert!(matches!(nested.body.as_ref().unwrap().blocks[0].exit, Exit::Unsupported(_)));
    assert!(origins(&unit).contains(&("outside", Origin::Undefined)));
}

#[test]
fn the_authors_mistakes_get_the_compilers_messages() {
    for text in [
        "int f(void) { return 1 }",
        "int f(void) { return x; }",
        "int f(void) {",
        "#include \"none.h\"",
        "}",
        "int x = ;",
        "\0\u{1}@",
    ] {
        let (_folder, options) = project(&[("unit.c", text.as_bytes())]);
        let Err(LoadError::Rejected { messages, .. }) = try_load(&options) else { panic!("accepted: {text}") };
        assert!(messages.contains("unit.c:1:"), "{messages}");
    }
    let (folder, options) = project(&[("unit.c", b"")]);
    assert!(try_load(&options).unwrap().program.functions.is_empty());
    assert!(matches!(
        try_load(&LoadOptions { source: folder.path().join("none.c"), ..options.clone() }),
        Err(LoadError::Read { .. })
    ));
    let cflags = vec!["-U__SIZEOF_POINTER__".to_owned(), "-D__SIZEOF_POINTER__=3".to_owned()];
    assert!(matches!(try_load(&LoadOptions { cflags, ..options }), Err(LoadError::Target { .. })));
}

#[test]
fn limits() {
    let nested = |depth| format!("int f(int x) {{ return {}x{}; }}\n", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(warnings(&load(nested(255))), []);
    assert_eq!(warnings(&load(nested(100_000))), [(1, "nesting deeper than 256 brackets is not supported")]);
    let negated = |count| format!("int f(int x) {{ return {}x; }}", "~".repeat(count));
    assert_eq!(warnings(&load(negated(39_990))), []);
    assert_eq!(warnings(&load(negated(40_001))), [(1, "a chain of more than 40000 tokens is not supported")]);
    assert_eq!(warnings(&load("char huge[1L << 40];")), [(1, "an array of 4 GiB or more is not supported")]);
}
