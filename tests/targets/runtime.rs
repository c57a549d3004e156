//! The runtime on each target: what rows mean there, and that one bad row costs no other.

use crate::project::Project;
use crate::{AARCH64, AVR, M0, M4, M7, POWERPC, X86, assert_has};

const UNIT: &str = "#include <assert.h>
#include <stdlib.h>
int count = 5;
static int zero;
void *volatile kept;
int next(void) { return count++ + zero++; }
void hang(void) { for (volatile unsigned turns = 0;; turns++) {} }
int call(int (*function)(void)) { return function(); }
int recurse(volatile int depth) { return depth < 0 ? 0 : recurse(depth + 1) + depth; }
int positive(int x) { assert(x > 0); return x; }
void quit(int status) { exit(status); }
void allocate(int loses) { kept = malloc(3); if (loses) kept = 0; }
float half(float x) { return x / 2; }
";

const TABLE: &str = "check leaks, overruns
next:
  () => 5
  () => 6
hang:
  () => _
call:
  NULL => 0
recurse:
  0 => 0
positive:
  0 => aborts
quit:
  3 => exits 3
allocate:
  0 => _
  1 => _
half:
  2.5 => 1.0
  1e30 => 0.1
next:
  () => 5
";

const QEMU: &str = "qemu-system-arm -M mps2-an386 -nodefaults -display none -semihosting -icount shift=4 -kernel";

#[test]
fn a_fault_or_a_hang_fails_its_row_alone() {
    let project = Project::new(&[("u.c", UNIT), ("u.dtl", TABLE)]);
    for compiler in [M0, M4, M7, AVR, "avr-gcc -mmcu=atmega2560"] {
        let finished = project.run(&format!("CC='{compiler}' DTL_TIME_LIMIT=0.2 dtl test"));
        let crashes = match compiler.starts_with("avr") {
            true => {
                ["call(NULL)\n    crashed: the program started again", "recurse(0)\n    crashed: the stack is full"]
            }
            false => ["call(NULL)\n    crashed: hard fault", "recurse(0)\n    crashed: hard fault"],
        };
        assert_has(&finished.stdout, &crashes);
        let others = ["hang()\n    ran out of time", "leaks 3 bytes", "1.25", "0x1.93E594p98", "5 passed, 7 failed"];
        assert_has(&finished.stdout, &others);
    }
}

/// The cases say which of their rows fail.
#[test]
fn rows_mean_what_they_do_on_the_host() {
    let project = Project::copy_of("tests/translator/cases");
    let hosted = [X86, POWERPC, AARCH64].map(|compiler| (compiler, "values stubs scenarios devices"));
    for (compiler, names) in hosted.into_iter().chain([(M0, "values stubs scenarios devices"), (AVR, "scenarios")]) {
        for name in names.split(' ') {
            let is_bare = [M0, AVR].contains(&compiler);
            let table = project.read(&format!("{name}.dtl"));
            let lines: Vec<&str> =
                table.lines().map(|line| if is_bare && line.contains("$std") { "" } else { line }).collect();
            project.write("t.dtl", &format!("unit \"{name}.c\"\n{}\n", lines.join("\n").replace("unit ", "// ")));
            let finished = project.run(&format!("CC='{compiler}' dtl test t.dtl"));
            let failures = lines.iter().filter(|line| line.contains("// fails: ")).count();
            assert!(finished.stdout.contains(&format!(" {failures} failed")), "{compiler}, {name}: {finished:?}");
            assert_eq!(finished.status, 1, "{compiler}, {name}: {finished:?}");
        }
    }
}

#[test]
fn a_board_links_the_tests_with_its_own_start_up_code() {
    let project = Project::copy_of("samples/cortex_m");
    project.write("u.c", UNIT);
    project.write(
        "u.dtl",
        &format!(
            "compiler \"arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb\"\n{}",
            TABLE.replace("recurse:\n  0 => 0\n", "")
        ),
    );
    let flags = "-mcpu=cortex-m4 -mthumb -Wall -Wextra -Werror -Os -DDTL_MILLISECONDS=200 -T board.ld -nostartfiles";
    let finished =
        project.run(&format!("dtlc u.dtl && arm-none-eabi-gcc {flags} test_u.c startup.c && {QEMU} a.out 2>&1"));
    let lines = [
        "TAP version 13\n1..11\nok 1 - u.dtl:4: next()\nnot ok 2 - u.dtl:5: next()\n# u.dtl:5: next(): expected 6, got 5\n",
        "# u.dtl:7: hang(): ran out of time\n",
        "ok 11 - u.dtl:21: next()\n# u.dtl: 5 passed, 6 failed, 0 pending\n",
    ];
    assert_has(&finished.stdout, &lines);
    assert_eq!(finished.status, 1);

    project.write("startup.c", &project.read("startup.c").replace("*word = 0;", "continue;"));
    let finished = project.run(&format!("arm-none-eabi-gcc {flags} test_u.c startup.c && {QEMU} a.out 2>&1"));
    assert_has(&finished.stdout, &["Bail out! the start-up code has to copy .data and to clear .bss"]);
}

#[test]
fn the_core_is_small() {
    let project = Project::copy_of("samples/cortex_m");
    project.write("u.c", "int get(void);\nint twice(void) { return 2 * get(); }\n");
    project.write("u.dtl", &format!("compiler {M0:?}\ntwice:\n() given get() = 2 => 4 then get()\n"));
    let build = format!("dtlc u.dtl && {M0} -Os -DDTL_ARENA_SIZE=192 test_u.c startup.c -T board.ld -nostdlib -lgcc");
    assert_has(&project.output(&format!("{build} && {QEMU} a.out 2>&1")), &["1 passed"]);
    let sizes = project.output("arm-none-eabi-size a.out");
    let sizes: Vec<u32> = sizes.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    assert!(sizes[0] + sizes[1] <= 8192 && sizes[1] + sizes[2] <= 512, "{sizes:?}");
}

#[test]
fn an_avr_takes_its_rows_in_batches() {
    let rows: String =
        (1..=300).map(|number| format!("{number} => {}\n", if number == 290 { 0 } else { number * 2 })).collect();
    let table = format!("compiler {AVR:?}\ntwice:\n{rows}");
    let project = Project::new(&[("u.c", "long twice(long x) { return 2 * x; }\n"), ("u.dtl", &table)]);
    assert_has(&project.run("dtl test").stdout, &["u.dtl:292: failed: twice(290)", "299 passed, 1 failed"]);

    let build =
        format!("dtlc u.dtl && {AVR} -Wall -Wextra -Werror -Os test_u.c -DDTL_FIRST_ROW=281 -DDTL_LAST_ROW=292");
    let output = project.output(&format!("{build} && simavr -m atmega328p -f 16000000 a.out 2>&1"));
    assert_has(&output, &["1..12", "# u.dtl:292: twice(290): expected 0, got 580", "11 passed, 1 failed"]);
}

#[test]
fn a_row_that_outgrows_the_arena_says_so() {
    let table = format!("compiler {AVR:?}\nfirst:\n[1; 20000] => 1\n[1] => 1\n");
    let project = Project::new(&[("u.c", "int first(const char *bytes) { return *bytes; }\n"), ("u.dtl", &table)]);
    assert_has(&project.run("dtl test").stdout, &["bytes of DTL_ARENA_SIZE", "1 passed, 1 failed"]);
}
