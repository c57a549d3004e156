//! What the rows look like, and that they do not depend on the solver's presence or on threads.

use crate::{THRESHOLD, list, open_goals, recorded, report, rows, unit};

#[test]
fn a_comparison_gets_the_two_values_at_its_boundary() {
    let project = unit(THRESHOLD);
    let summary = project.output("dtlgen u.c");
    assert_eq!(
        project.read("u.dtl"),
        "unit \"u.c\"\ncheck leaks, overruns\n\nf:  // int f(int x, int y)\n  101, _ => ?  // x > 100\n  100, _ => ?  // !(x > 100)\n"
    );
    assert!(summary.contains("f  3/3 covered; 2 new tests") && summary.contains("`dtl review u.dtl`"), "{summary}");
}

#[test]
fn inputs_that_feed_the_result_get_values_that_tell_operators_apart() {
    let source = "int add(int a, int b) { return a + b; }\n";
    let project = unit(source);
    project.output("dtlgen u.c --record && dtl test --deny-pending");
    for wrong in ["a - b", "a * b", "a", "b", "a + a"] {
        project.write("u.c", &source.replace("a + b", wrong));
        assert_eq!(project.run("dtl test").status, 1, "{wrong} passes {}", project.read("u.dtl"));
    }
}

#[test]
fn enums_and_strings_are_spelled_as_a_person_would() {
    let project = unit(
        "#include <string.h>\nenum mode { SLOW = 3, FAST = 9 };\n\
         int f(enum mode mode, const char *name) { if (mode == FAST && !strcmp(name, \"turbo\")) return 1; return 0; }\n",
    );
    let table = project.output("dtlgen u.c -o - --record");
    assert!(rows(&table).contains(&"FAST, \"turbo\" => 1 @recorded"), "{table}");
}

/// No step in process settles these: two need the inverse of a hash, and one a proof about all 32 bits.
const ONLY_FOR_SOLVERS: &str = "\
int turn(unsigned x) { if (x + ((x << 5) ^ (x >> 13)) == 0xC0FFEE41u) return 1; return 0; }
int mix(unsigned x) { x += (x << 5) ^ (x >> 3); x += (x << 7) | (x >> 9); if (x == 0xC0FFEE42u) return 1; return 0; }
int lowest(unsigned x) { unsigned bit = x & -x; if (bit & (bit - 1)) return 1; return 0; }
";

#[test]
fn each_solver_settles_goals_that_stay_open_without_one() {
    for solver in ["z3", "cvc5", "cvc4", "none"] {
        let project = unit(ONLY_FOR_SOLVERS);
        let finished = project.run(&format!("dtlgen u.c --record --solver {solver} --report report.json"));
        assert_eq!((finished.status, finished.stderr.as_str()), (0, ""), "{solver}");
        project.output("dtl test --deny-pending");
        let report = serde_json::from_str(&project.read("report.json")).unwrap();
        let open: Vec<_> = crate::open_goals(&report).into_iter().map(|[name, _, status]| (name, status)).collect();
        let hits = rows(&project.read("u.dtl")).iter().filter(|row| row.contains("=> 1 ")).count();
        if solver == "none" {
            assert_eq!((open, hits), (["turn", "mix", "lowest"].map(|name| (name, "not-reached")).to_vec(), 0));
        } else {
            assert_eq!((open, hits), (vec![("lowest", "unreachable")], 2), "{solver}");
        }
    }
}

#[test]
fn without_a_solver_one_line_says_what_to_install() {
    let project = unit(THRESHOLD);
    project.output("mkdir bin && for tool in dtlgen gcc as ld; do ln -s \"$(command -v $tool)\" bin; done");
    let finished = project.run("CC=gcc PATH=\"$PWD/bin\" dtlgen u.c");
    assert!(finished.stderr.lines().count() == 1 && finished.stderr.contains("install z3"), "{finished:?}");
    assert_eq!(rows(&project.read("u.dtl")), ["101, _ => ?", "100, _ => ?"]);

    let finished = project.run("CC=gcc PATH=\"$PWD/bin\" dtlgen u.c --solver cvc5");
    assert!(finished.status == 2 && finished.stderr.contains("cvc5 is not on the PATH"), "{finished:?}");
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let project = unit(&[include_str!("units/sound.c"), include_str!("units/defects.c")].concat());
    let results = [1, 2, 7].map(|jobs| {
        let finished = project.run(&format!("dtlgen u.c -o - --record --report report.json --jobs {jobs}"));
        [finished.stdout, finished.stderr, project.read("report.json")]
    });
    assert!(rows(&results[0][0]).len() > 40);
    assert_eq!(results[0], results[1]);
    assert_eq!(results[0], results[2]);
}

#[test]
fn what_cannot_be_followed_costs_only_its_path_or_function() {
    let project = unit(&format!(
        "int nested(int x) {{ int inner(int y) {{ return x + y; }} return inner(1); }}\n\
         int assembly(int x) {{ if (x > 3) __asm__(\"bswap %0\" : \"+r\"(x)); return x; }}\n{THRESHOLD}"
    ));
    let finished = project.run("CC=gcc dtlgen u.c --record && CC=gcc dtl test --deny-pending");
    assert!(
        finished.status == 0 && finished.stderr.contains("u.c:1:") && finished.stderr.contains("u.c:2:"),
        "{finished:?}"
    );
    let table = project.read("u.dtl");
    assert_eq!(rows(&table), ["3 => 3 @recorded", "101, _ => 1 @recorded", "100, _ => 0 @recorded"]);
}

#[test]
fn only_what_is_proved_is_called_unreachable() {
    let project = unit(
        "int never(unsigned char c) { if (c > 5 && c < 3) return 1; return 0; }\n\
         int far(void) { unsigned long i; for (i = 0; i < 4000000000ul; i++) if (i == 3999999999ul) return 1; return 0; }\n",
    );
    let report = report(&project, "--effort 10");
    let open = open_goals(&report);
    assert_eq!(open[0], ["never", "c < 3", "unreachable"]);
    assert!(open.len() > 1 && open[1..].iter().all(|[_, _, status]| *status == "not-reached"), "{open:?}");
    assert!(list(&report, "goals").all(|goal| goal["reason"].is_string() == (goal["status"] == "not-reached")));
}

#[test]
fn an_excluded_goal_or_function_gets_no_row() {
    let project = unit(&format!("{THRESHOLD}int g(void) {{ return 1; }}\n"));
    project.write("u.dtl", "f:\n  exclude \"x > 100\" because \"never so hot\"\ng:\n  exclude because \"old\"\n");
    let report = report(&project, "");
    assert_eq!(open_goals(&report), [["f", "x > 100", "excluded"], ["g", "always", "excluded"]]);
    assert_eq!(
        list(&report, "goals").filter_map(|goal| goal["reason"].as_str()).collect::<Vec<_>>(),
        ["never so hot", "old"]
    );
    assert_eq!(rows(&project.read("u.dtl")), ["100, _ => ?"]);
}

#[test]
fn text_copied_into_a_zeroed_array_is_recorded_as_a_string() {
    let project = unit("#include <string.h>\nchar nick[16];\nvoid reset(void) { strcpy(nick, \"guest\"); }\n");
    let table = project.output("dtlgen u.c -o - --record");
    assert!(table.contains("then nick = \"guest\" @recorded"), "{table}");
}

#[test]
fn a_store_of_zero_is_checked_against_something_else() {
    let table = crate::covering_table(
        "struct ring { int head; char *next; };\nint count;\n\
         void reset(struct ring *r) { r->head = 0; r->next = 0; count = 0; }\n",
    );
    assert!(table.contains("&{ .head = 1, .next = \"\" } given count = 1 => _"), "{table}");
    assert!(table.contains("then r->head = 0, r->next = NULL, count = 0"), "{table}");
}

#[test]
fn what_the_code_builds_is_checked_behind_its_pointer() {
    let table = crate::covering_table(
        "#include <stdlib.h>\nstruct node { int key, colour; };\nvoid send(struct node *);\nstruct node *find(void);\n\
         struct node *make(int key) { struct node *n = malloc(sizeof *n); if (n) n->key = key; return n; }\n\
         void pair(int **out, int a) { if ((*out = calloc(2, sizeof a))) (*out)[1] = a; }\n\
         void notify(int key) { struct node n = { key, 1 }; send(&n); }\n\
         void paint(int colour) { struct node *n = find(); if (n) n->colour = colour; }\n",
    );
    for wanted in
        ["3 => &{ .key = 3 }", "then *out = [0, 3]", "then send(&{ .key = 3, .colour = 1 })", "shared->colour = 3"]
    {
        assert!(table.contains(wanted), "no {wanted} in\n{table}");
    }
}

#[test]
fn compared_arguments_rise_from_zero_together() {
    let source = "int clamp(int x, int lo, int hi) { if (x < lo) return lo; return x > hi ? hi : x; }\n";
    let (project, _) = recorded(source);
    project.write("u.c", &source.replace(": x", ": 0"));
    assert!(project.run("dtl test").stdout.contains("1 failed"), "{}", project.read("u.dtl"));
}

#[test]
fn the_bytes_of_an_address_in_an_arena_get_no_check() {
    let project = unit(
        "#include <string.h>\n\
         int chain(char *arena) { char *next = arena + 8; memcpy(arena + 1, &next, sizeof next); return 8; }\n\
         void mark(char *flags) { memset(flags, 0, 8); flags[5] = 1; }\n",
    );
    project.output("dtlgen u.c --fewest");
    let table = project.read("u.dtl");
    assert!(!table.contains("then arena") && table.contains("then flags"), "{table}");
}

#[test]
fn an_element_gets_no_check_beside_that_of_its_array() {
    let table = crate::covering_table(
        "void f(unsigned char *out, unsigned x) { out[0] = 1; out[1] = 2; out[2] = 3; out[3] = x / 100; }\n",
    );
    assert!(table.contains("then out = [1, 2, 3, 1] @recorded"), "{table}");
}
