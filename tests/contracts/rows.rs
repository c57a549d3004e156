//! Generated rows obey their section's contract and the file's directives.

use crate::project::Project;
use crate::{generate, generate_in};

const STACK: &str = "#include <stdlib.h>
struct stack { int count, room, items[4]; };
struct stack *stack_new(int room) { struct stack *s = calloc(1, sizeof *s); if (s) s->room = room; return s; }
void stack_push(struct stack *s, int value) { if (s->count < s->room) s->items[s->count++] = value; }
int stack_has(struct stack *s, int value) {
    if (s->count == 0) return -1;
    return s->items[0] == value ? 1 : 0;
}
";

#[test]
fn a_let_is_passed_for_the_parameter_of_its_name() {
    let table = "stack_has:\n  let s = stack_new(4)\n  do stack_push(s, 7731)\n";
    let generated = generate(STACK, table, "--record --function stack_has");
    generated.assert_has("s, 7731 => 1");
    assert_eq!(generated.status("s->count == 0"), "not-reached");
    generated.assert_passes();
    generated.assert_is_settled("--function stack_has");
}

#[test]
fn what_the_set_up_reaches_is_no_coverage() {
    let unit = "int mode;\nint set(int to) { if (to == 5) return mode = 1; return 0; }\n";
    let generated = generate(unit, "set:\n  do set(5)\n", "--record");
    generated.assert_has("5 => 1");
    generated.assert_passes();
}

#[test]
fn always_given_applies_and_is_not_repeated() {
    let unit = "struct { int scale, offset; } config;
int sense(void);
static int limit(void) { return 3; }
int level(int x) {
    if (x == config.scale + sense() + sense() + limit()) return 1;
    return config.offset == 9 ? 2 : 0;
}
int other(void) { return limit() == 3 ? 4 : 5; }
";
    let table = "level:\n  always given config.scale = 1000, sense() = 200, sense() = 30, limit() = 4\n";
    let generated = generate(unit, table, "--record");
    generated.assert_has("1234 => 1");
    generated.assert_has("given config.offset = 9");
    assert_eq!(generated.table.matches("config.scale =").count(), 1, "{}", generated.table);
    assert_eq!(generated.table.matches("sense() =").count(), 2, "{}", generated.table);
    generated.assert_has("() => 4");
    generated.assert_passes();
}

#[test]
fn always_given_fixes_registers() {
    let unit = "#define STATUS (*(volatile unsigned *)0x40020000)\nint is(unsigned x) { unsigned a = STATUS; if (x == a + STATUS) return 1; return 0; }\n";
    let generated =
        generate(unit, "map 0x40020000, 0x1000\n\nis:\n  always given $reads(STATUS) = [40, 2]\n", "--record");
    generated.assert_has("42 => 1");
    generated.assert_passes();
}

#[test]
fn assume_limits_inputs_and_proves_nothing_unreachable() {
    let unit = "int sign(int x) { if (x < 0) return -1; if (x == 5000) return 2; return 1; }\n";
    let generated = generate(unit, "sign:\n  assume x > 1000 && x % 2 == 0\n", "--record");
    assert_eq!(generated.status("x < 0"), "not-reached");
    assert_eq!(generated.status("x == 5000"), "covered");
    let rows = generated.table.lines().filter_map(|line| line.split_once(" =>"));
    let inputs: Vec<i64> = rows.map(|(input, _)| input.trim().parse().unwrap()).collect();
    assert!(inputs.len() == 2 && inputs.iter().all(|x| *x > 1000 && x % 2 == 0), "{inputs:?}");
}

#[test]
fn len_ties_a_buffer_to_its_length() {
    let sum = |comparison: &str| {
        format!(
            "unsigned sum(const unsigned *data, unsigned n) {{\n unsigned all = 0;\n if (n == 5) all++;\n for (unsigned i = 0; i {comparison} n; i++) all += data[i];\n return all; }}\n"
        )
    };
    let table = "sum:\n  assume $len(data) == n && n <= 16\n";
    let generated = generate(&sum("<"), table, "--record");
    assert_eq!(generated.status("n == 5"), "covered");
    assert_eq!(generated.defects(), [""; 0]);
    generated.assert_passes();
    assert_eq!(generate(&sum("<="), table, "").defects(), ["out-of-bounds sum 4"]);
}

#[test]
fn a_broken_ensure_is_reported_once_with_its_row() {
    let unit = "struct account { long balance; };
static void take(struct account *from, long amount) { from->balance -= amount; }
int transfer(struct account *from, struct account *to, long amount) {
    if (amount > from->balance) return -1;
    take(from, amount);
    to->balance += amount - amount / 77123;
    return 0;
}
";
    let table = "transfer:
  assume from != NULL && to != NULL && amount >= 0 && amount < 100000
  ensure from->balance + to->balance == $old(from->balance + to->balance)
";
    let generated = generate(unit, table, "--record");
    assert_eq!(generated.defects(), ["broken-ensure transfer 3"]);
    assert!(
        generated.warnings.contains("unit.dtl:3:3") && generated.warnings.contains("77123"),
        "{}",
        generated.warnings
    );
    let failed = generated.project.run("dtl test unit.dtl");
    assert!(failed.status == 1 && failed.stdout.contains("1 failed"), "{}", failed.stdout);
    generated.assert_is_settled("");
}

#[test]
fn an_ensure_is_checked_in_a_function_that_is_covered_or_static() {
    let unit = "static unsigned mix(unsigned x) { return x * 3 + 1; }\nunsigned use(void) { return mix(1); }\n";
    let generated = generate(unit, "mix:\n  ensure $result != 30001\n  1 => 4\n\nuse:\n  () => 4\n", "");
    assert_eq!(generated.defects(), ["broken-ensure mix 2"]);
    generated.assert_has("10000 => ?");
}

#[test]
fn an_ensure_that_holds_changes_nothing() {
    let unit = "int clamp(int x) { return x < 0 ? 0 : x > 9 ? 9 : x; }\n";
    let generated = generate(unit, "clamp:\n  ensure $result >= 0 && $result <= 9\n", "--record");
    assert_eq!(generated.defects(), [""; 0]);
    generated.assert_passes();
}

#[test]
fn a_broken_invariant_is_shown_by_a_scenario() {
    let unit = "static int count;
void add(void) { if (count <= 4) count++; }
void take(void) { if (count > 0) count--; }
";
    let generated = generate(unit, "invariant count >= 0 && count <= 4\n", "--record");
    assert_eq!(generated.defects(), ["broken-ensure add 1"]);
    generated.assert_has("add() given count = 4");
    assert!(!generated.table.contains("count = 5"), "{}", generated.table);
    assert_eq!(generated.project.run("dtl test unit.dtl").status, 1);
    generated.assert_is_settled("");
}

#[test]
fn linked_and_included_code_runs_for_real() {
    let project = Project::new(&[
        ("unit.c", "int twice(int);\nint fake(void);\nint is(int x) { if (twice(x) == fake()) return 1; return 0; }\n"),
        ("twice.c", "int twice(int x) { return (int)(2u * x); }\n"),
        ("fakes.c", "int fake(void) { return 842; }\n"),
        ("unit.dtl", "link \"twice.c\"\ninclude \"fakes.c\"\n"),
    ]);
    let generated = generate_in(project, "--record");
    generated.assert_has("421 => 1");
    generated.assert_passes();
}

#[test]
fn no_row_answers_for_a_real_function() {
    let unit =
        "#include <stdlib.h>\nint is_set(int x) { if (x > 3) return getenv(\"DTL_NOT_SET\") ? 1 : 2; return 0; }\n";
    let generated = generate(unit, "real getenv\n", "--record");
    assert!(!generated.table.contains("getenv()"), "{}", generated.table);
    assert_eq!(generated.status("!(x > 3)"), "covered");
    assert!(generated.warnings.contains("a real call of `getenv`"), "{}", generated.warnings);
    generated.assert_passes();
}
