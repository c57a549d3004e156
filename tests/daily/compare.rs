//! `dtl compare`.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::Project;

const COMMIT: &str = "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm start";

fn verdicts(project: &Project, report: &str) -> BTreeMap<String, serde_json::Value> {
    let report: serde_json::Value = serde_json::from_str(&project.read(report)).unwrap();
    let exports = report["files"].as_array().unwrap().iter().flat_map(|file| file["exports"].as_array().unwrap());
    exports.map(|own| (own["name"].as_str().unwrap().to_owned(), own.clone())).collect()
}

#[track_caller]
fn assert_output(project: &Project, command: &str, status: i32, parts: &[&str]) {
    let finished = project.run(command);
    let text = format!("{}{}", finished.stdout, finished.stderr);
    assert!(
        parts.iter().all(|part| text.contains(part)) && finished.status == status,
        "{parts:?}\n{finished:?}\n{text}"
    );
}

#[track_caller]
fn check(old: &str, new: &str, status: i32, parts: &[&str]) {
    let project = Project::new(&[("old.c", old), ("new.c", new)]);
    assert_output(&project, "dtl compare old.c new.c --effort 25", status, parts);
    assert_eq!(project.output("ls"), "new.c\nold.c\n");
}

#[test]
fn each_fault_differs_and_no_harmless_change_does() {
    let project = Project::copy_of("tests/generator/checks");
    let mut variants = BTreeMap::new();
    for file in project.output("ls *.c").lines() {
        let source = project.read(file);
        for name in source.split_whitespace().filter(|word| word.starts_with("FAULT_") || word.starts_with("SAME_")) {
            project.write(&format!("{name}_{file}"), &format!("#define {name}\n{source}"));
            variants.insert(format!("{file} {name}_{file}"), i32::from(name.starts_with("FAULT_")));
        }
    }
    assert!(variants.len() >= 29);
    let is_wrong =
        |(files, status): &(&String, &i32)| project.run(&format!("dtl compare {files} --effort 20")).status != **status;
    let wrong: Vec<_> = variants.par_iter().filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn each_export_gets_one_verdict() {
    let old = "int limit = 5; int same = 1; const char *name = \"a\";
        static int twice(int x) { return x * 2; }
        int kept(int x) { return twice(x); }
        unsigned tidied(unsigned x) { return x * 8 + x % 4; }
        int broken(int x) { return x < 1000 ? x : 0; }
        int summed(const int *all, int n) { int s = 0; for (int i = 0; i < n; i++) s |= all[i]; return s; }
        int gone(void) { return 1; }
        int wider(int x) { return x; }";
    let new = "int limit = 6; int same = 1; const char *name = \"b\";
        static int doubled(int y) { return y * 2; }
        int kept(int x) { return doubled(x); }
        static unsigned low(unsigned x) { return x & 3; }
        unsigned tidied(unsigned x) { return x << 3 | low(x); }
        int broken(int x) { return x <= 1000 ? x : 0; }
        int summed(const int *all, int n) { int s = 0; while (n > 0) s |= all[--n]; return s; }
        int fresh(void) { return 1; }
        long wider(long x) { return x; }";
    let project = Project::new(&[("old.c", old), ("new.c", new)]);
    let parts =
        ["broken: 1000 => 0\n            old  new\n    result  0    1000\n", "old  int wider(int x)", "2 unchanged"];
    assert_output(&project, "dtl compare old.c new.c --effort 10 --report r.json", 1, &parts);
    let all = verdicts(&project, "r.json");
    let found: Vec<_> = all.iter().map(|(name, own)| format!("{name} {}", own["verdict"].as_str().unwrap())).collect();
    let expected = "broken differs, fresh added, gone removed, kept proved-the-same, limit differs, name differs, \
        same proved-the-same, summed no-difference-found, tidied proved-the-same, wider changed-signature";
    assert_eq!(found.join(", "), expected);
    assert_eq!(all["limit"]["results"][0], serde_json::json!({"subject": "limit", "old": "5", "new": "6"}));
    assert_eq!((&all["kept"]["changed"], &all["tidied"]["changed"]), (&false.into(), &true.into()));
    assert_eq!((&all["summed"]["goals_reached"], &all["summed"]["goals"]), (&6.into(), &6.into()));
}

#[test]
fn the_solver_finds_the_one_input_that_shows_it() {
    let old = "unsigned mix(unsigned x) { return x * 2654435761u; }";
    check(
        old,
        "unsigned mix(unsigned x) { unsigned y = x * 2654435761u; return y + (y == 0xDEADBEEF); }",
        1,
        &["mix: differs"],
    );
}

#[test]
fn new_undefined_behaviour_differs_and_mended_one_does_not() {
    let (careful, careless) =
        ("int mean(int a, int b) { return ((long)a + b) / 2; }", "int mean(int a, int b) { return (a + b) / 2; }");
    check(careful, careless, 1, &["mean: differs"]);
    check(careless, careful, 0, &["mean: proved the same"]);
    let cancelled = "int next(int a) { int b = a + 1; return b - 1; }";
    check("int next(int a) { return a; }", cancelled, 1, &["next: $max => $max", "signed integer overflow"]);
}

#[test]
fn a_call_that_may_not_return_counts_before_a_later_fault() {
    let old = "void demand(int); int share(int n, int d) { demand(d); return n / d; }";
    let project = Project::new(&[("old.c", old), ("new.c", &old.replace("demand(d)", "demand(d ? d : 1)"))]);
    assert!(!project.run("dtl compare old.c new.c --effort 5").stdout.contains("proved"));
}

#[test]
fn reading_ahead_counts_only_past_a_bound() {
    let old = "int has_x(const char *s, int length) { for (int i = 0; i < length; i++) if (s[i] == 'x') return 1; return 0; }";
    let whole = "int has_x(const char *s, int length) { int x = 0; for (int i = 0; i < length; i++) x |= s[i] == 'x'; return x; }";
    check(old, whole, 0, &["has_x: no difference found"]);
    check(old, &old.replace("i < length", "i <= length"), 1, &["has_x: differs"]);
}

#[test]
fn state_shows_through_a_later_call() {
    let old = "static int level; void set(int to) { level = to > 90 ? 90 : to; } int get(void) { return level; }";
    check(old, &old.replace("90 : to", "80 : to"), 1, &["set: differs", "get()", "1 unchanged"]);
    let halves =
        "static long twice; void set(int to) { twice = 2L * (to > 90 ? 90 : to); } int get(void) { return twice / 2; }";
    check(old, halves, 0, &["2 with no difference found"]);
}

#[test]
fn a_changed_callback_is_a_change_of_its_caller() {
    let old = "static int (*hook)(int); static int step(int x) { return x & 1; }
        void start(void) { hook = step; } int run(int x) { return hook ? hook(x) : 0; }";
    check(old, &old.replace("x & 1", "x & 2"), 1, &["run: differs"]);
}

#[test]
fn a_stub_may_be_known_to_one_version_only() {
    let (with, without) = ("void trace(int); int f(int x) { trace(x); return x; }", "int f(int x) { return x; }");
    check(with, without, 1, &["f: differs", "trace"]);
    check(without, with, 1, &["f: differs", "trace"]);
}

#[test]
fn a_constant_with_another_value_differs() {
    let old = "enum colour { RED, GREEN }; enum colour pick(int x) { return x ? GREEN : RED; }";
    check(old, &old.replace("RED, GREEN", "GREEN, RED"), 1, &["pick: differs"]);
}

#[test]
fn moved_members_count_where_their_bytes_get_out() {
    let old = "struct pair { char a, b; }; void send(const void *data, int size);
        int first(const struct pair *p) { return p->a; }
        void put(char a) { struct pair p; p.a = a; p.b = 7; send(&p, sizeof p); }";
    check(old, &old.replace("char a, b", "char b, a"), 1, &["put: differs", "first: no difference found"]);
}

#[test]
fn the_file_name_and_the_line_of_an_assert_are_no_difference() {
    let old = "#include <assert.h>\nconst char *where(int x) { assert(x); return __FILE__; }\n";
    check(old, &format!("\n\n{old}"), 0, &["1 unchanged"]);
}

#[test]
fn what_cannot_be_read_is_not_called_the_same() {
    let old =
        "typedef int four __attribute__((vector_size(16)));\nint f(int x) { four v = {x}; v = v + 1; return v[0]; }\n";
    let project = Project::new(&[("old.c", old), ("new.c", &old.replace("+ 1", "+ 2"))]);
    let text = project.run("dtl compare old.c new.c --effort 5").stdout;
    assert!(text.contains("f: no difference found") || text.contains("f: differs"), "{text}");
}

#[test]
fn the_tables_assumptions_hold_and_its_rows_need_not_fit() {
    let old = "int scale(int x) { return x < 0 ? 0 : x / 2; }";
    let table = "scale:\n  assume x >= 0\n  4 => 2\nlong_gone:\n  1 => 1\n";
    let project = Project::new(&[("old.c", old), ("new.c", "int scale(int x) { return x >> 1; }"), ("new.dtl", table)]);
    assert_output(&project, "dtl compare old.c new.c --effort 10", 0, &["scale: no difference found"]);
    assert_output(&project, "rm new.dtl && dtl compare old.c new.c", 1, &["scale: -1 => 0"]);
}

#[test]
fn written_rows_fail_until_they_are_accepted() {
    let table = "\u{FEFF}unit \"f.c\"\r\n\r\nf:  // int f(int x)\r\n\t1 => 1  // caf\u{e9}";
    let project = Project::new(&[("f.c", "int f(int x) { return x > 50 ? 50 : x; }\n"), ("f.dtl", table)]);
    project.output(&format!("{COMMIT} && sed -i 's/50 : x/51 : x/' f.c"));
    assert_output(&project, "dtl compare f.c --since HEAD --write", 1, &["f.dtl: added 1 row"]);
    let written = format!("{table}\r\n\t51 => 50 @recorded  // as before the change");
    assert_eq!(project.read("f.dtl").trim_end(), written);
    project.run("dtl compare f.c --since HEAD --write");
    assert_eq!(project.read("f.dtl").trim_end(), written);
    assert_output(&project, "dtl test", 1, &["1 passed, 1 failed"]);
    project.output("dtl record --update && dtl test");
}

#[test]
fn a_revision_brings_its_headers_and_linked_sources() {
    let database = r#"[{"directory": ".", "file": "src/a.c", "command": "cc -Iinclude -c src/a.c"},
        {"directory": ".", "file": "src/b.c", "command": "cc -Iinclude -c src/b.c"}]"#;
    let project = Project::new(&[
        ("include/b.h", "#include \"made.h\"\n#define TOP 9\nint b(int);\n"),
        ("src/a.c", "#include \"b.h\"\nint a(int x) { return b(x & 15) + ONE; }\nint top(void) { return TOP; }\n"),
        ("src/b.c", "#include \"b.h\"\nint b(int x) { return x + 1; }\n"),
        ("compile_commands.json", database),
    ]);
    project.output(&format!("{COMMIT} && echo '#define ONE 1' > include/made.h"));
    assert_output(
        &project,
        "dtl compare -p . --link --since HEAD",
        0,
        &["src/a.c: 2 unchanged", "src/b.c: 1 unchanged"],
    );
    project.output("sed -i 's/x + 1/x + 2/' src/b.c");
    assert_output(&project, "dtl compare src/a.c -p . --since HEAD", 0, &["2 unchanged"]);
    assert_output(&project, "dtl compare src/a.c -p . --link --since HEAD", 1, &["a: differs", "1 unchanged"]);
    project.output("sed -i 's/TOP 9/TOP 8/' include/b.h && echo 'int c(void) { return 0; }' > src/c.c");
    assert_output(&project, "dtl compare src/a.c src/c.c --since HEAD -- -Iinclude", 1, &["top: differs", "c: added"]);
    assert_eq!(project.output("git status --short | cut -c4-"), "include/b.h\nsrc/b.c\ninclude/made.h\nsrc/c.c\n");
}

#[test]
fn a_difference_may_be_on_one_target_only() {
    let project = Project::new(&[
        ("old.c", "long area(unsigned char side) { return (long)side * side * 4; }"),
        ("new.c", "long area(unsigned char side) { return (unsigned)side * side * 4; }"),
    ]);
    assert_output(&project, "dtl compare old.c new.c", 0, &["area: proved the same"]);
    assert_output(&project, "CC='avr-gcc -mmcu=atmega328p' dtl compare old.c new.c", 1, &["result  65536  0"]);
}

#[test]
fn a_mistake_is_named() {
    let project = Project::new(&[("a.c", "int f(void) { return 1; }"), ("bad.c", "int f( {")]);
    assert_output(&project, "dtl compare a.c", 2, &["--since HEAD"]);
    assert_output(&project, "dtl compare none.c a.c", 2, &["there is no file none.c"]);
    assert_output(&project, "dtl compare bad.c a.c", 2, &["cannot read the old version of a.c"]);
    assert_output(&project, "dtl compare a.c a.c --function g", 2, &["--function"]);
    assert_output(&project, &format!("{COMMIT} && dtl compare a.c --since v9"), 2, &["no revision `v9`"]);
}

/// Each choice is drawn from `rng`, but for the one at position `changed`.
fn expression(rng: &mut fastrand::Rng, changed: &mut i32, depth: u32) -> String {
    let is_leaf = depth == 0 || rng.u8(..5) == 0;
    let choices: &[&str] = match is_leaf {
        true => &["a", "b", "a", "b", "0", "1", "3", "127", "255"],
        false => &["+", "-", "&", "|", "^", "<", "<=", "==", "&&", "||", "? b :"],
    };
    *changed -= 1;
    let choice = choices[(rng.usize(..choices.len()) + usize::from(*changed == 0)) % choices.len()];
    match is_leaf {
        true => choice.to_owned(),
        false => format!("({} {choice} {})", expression(rng, changed, depth - 1), expression(rng, changed, depth - 1)),
    }
}

/// gcc tries every input, so it knows which pairs are the same.
#[test]
fn verdicts_on_random_functions_are_true() {
    let source = |is_changed: bool| -> String {
        let function = |seed: u64| {
            let mut changed = if is_changed { 1 + seed as i32 % 7 } else { -1 };
            let text = expression(&mut fastrand::Rng::with_seed(seed), &mut changed, 3);
            format!("int NAME({seed})(signed char a, unsigned char b) {{ return {text}; }}\n")
        };
        (0..60).map(function).collect()
    };
    let tries: String = (0..60).map(|seed| format!("TRY({seed})")).collect();
    let oracle = format!(
        "#include <stdio.h>\n#define NAME(n) old##n\n#include \"old.c\"\n#undef NAME\n#define NAME(n) f##n\n#include \"new.c\"\n\
         #define TRY(n) for (i = 0; i < 65536; i++) if (old##n(i >> 8, i) != f##n(i >> 8, i)) {{ puts(\"f\" #n); break; }}\n\
         int main(void) {{ int i; {tries} return 0; }}\n"
    );
    let project = Project::new(&[("old.c", &source(false)), ("new.c", &source(true)), ("oracle.c", &oracle)]);
    let differing = project.output("gcc -w oracle.c && ./a.out");
    project.run("dtl compare old.c new.c --report r.json -- '-DNAME(n)=f##n'");
    let all = verdicts(&project, "r.json");
    assert!(all.len() == 60 && (10..50).contains(&differing.lines().count()));
    for (name, own) in all {
        let expected = if differing.lines().any(|line| line == name) { "differs" } else { "proved-the-same" };
        assert_eq!(own["verdict"], expected, "{name}");
    }
}

#[test]
fn a_new_read_before_an_array_differs() {
    let source =
        |place: &str| format!("int flag(const unsigned char *bits) {{ return bits[0] > 3 && bits[{place}]; }}\n");
    let project = Project::new(&[("old.c", &source("1")), ("new.c", &source("-1"))]);
    assert_eq!(project.run("dtl compare old.c new.c --report r.json").status, 1);
    assert_eq!(verdicts(&project, "r.json")["flag"]["verdict"], "differs");
}

#[test]
fn a_lost_assignment_shows_in_a_result_that_unset_memory_does_not_give() {
    let old = "int is_star(const char *text) { char first; first = *text; return first == '*'; }\n";
    check(old, &old.replace("first = *text;", ""), 1, &["is_star: differs", "\"*\""]);
}

#[test]
fn one_more_cleared_byte_differs() {
    let old = "#include <string.h>\nvoid clear(unsigned char *grid) { memset(grid, 0, 4); }\n";
    check(old, &old.replace("0, 4", "0, 5"), 1, &["clear: differs", "then grid = [0, 0, 0, 0, 1]"]);
}
