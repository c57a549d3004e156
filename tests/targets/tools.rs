//! How a target is named, and what the commands say when they cannot run its tests.

use crate::project::Project;
use crate::{AVR, M4, assert_has};

const UNIT: &str = "int size(void) { return sizeof(long); }\n";

fn with_table(head: &str) -> Project {
    Project::new(&[("u.c", UNIT), ("u.dtl", &format!("{head}\nsize:\n() => 4\n"))])
}

#[test]
fn a_database_keeps_its_flags_only_under_a_cross_compiler() {
    let command =
        "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 --specs=nosys.specs -c u.c";
    let database = format!(r#"[{{"directory": ".", "file": "u.c", "command": "{command}"}}]"#);
    let project = Project::new(&[("u.c", UNIT), ("compile_commands.json", &database)]);
    assert_has(&project.run("dtlgen -p . --record").stderr, &["warning: ", "the results will be the host's"]);
    assert_has(&project.read("u.dtl"), &["() => 8"]);
    assert_eq!(project.run("rm u.dtl && CC=arm-none-eabi-gcc dtlgen -p . --record").stderr, "");
    let flags = "cflags \"-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16\"";
    assert_has(&project.read("u.dtl"), &["compiler \"arm-none-eabi-gcc\"", flags, "() => 4"]);
    project.output("dtlgen -p . --check");
}

#[test]
fn a_missing_emulator_is_named() {
    let project = with_table(&format!("compiler {AVR:?}"));
    let finished =
        project.run("mkdir bin && ln -s $(command -v dtl) $(command -v avr-gcc) bin && PATH=$PWD/bin dtl test");
    assert_has(&finished.stderr, &["run under `simavr`, which is not on the PATH", "Debian's package is simavr"]);
    let finished = with_table("compiler \"arm-none-eabi-gcc\"").run("dtl test");
    assert_has(&finished.stderr, &["no emulator for the target", "-mcpu=cortex-m4"]);
    assert_eq!(finished.status, 2);
}

#[test]
fn a_runner_takes_the_emulators_place() {
    let project = Project::copy_of("samples/cortex_m");
    let script = "echo \"flashing $1\"\nqemu-system-arm -M mps2-an386 -nodefaults -display none -semihosting -kernel \"$1\"\nsleep 600\n";
    project.write("flash it", script);
    let runner = "runner \"sh 'flash it' {}\" with \"startup.c -T board.ld -nostartfiles\"\n";
    project.write("uart.dtl", &(runner.to_owned() + &project.read("uart.dtl")));
    assert_has(&project.output("dtl test"), &[" 0 failed"]);
    project.write("flash it", "echo no board is connected\n");
    assert_has(&project.run("dtl test").stderr, &["ended early", "no board is connected"]);
}

#[test]
fn mistakes_in_these_lines_are_located() {
    for (head, message) in [
        ("compiler \"\"", "this is no command"),
        ("compiler \"gcc\"\ncompiler \"avr-gcc\"", "a table has one compiler"),
        ("runner \"qemu\"", "does not name the test program"),
        ("region bss, 0 between a, b", "no size for a region"),
    ] {
        assert_has(&with_table(head).run("dtl test").stderr, &[message, "u.dtl:"]);
    }
    let project = with_table(&format!("compiler {M4:?}"));
    assert_has(&project.run("dtl test --sanitize").stderr, &["sanitizers do not run on this target"]);
    assert_has(&project.run("dtlc u.dtl --framework cunit").stderr, &["CUnit needs an operating system"]);
    assert_has(&project.run("dtlc u.dtl && gcc -c test_u.c").stderr, &["read for a target on which long has 4 bytes"]);
}

#[test]
fn linked_sources_are_rewritten_too() {
    let project = Project::copy_of("samples/cortex_m");
    project.write(
        "led.h",
        "#define LED (*(volatile unsigned *)0x40020000)\nvoid blink(void), wait(int);\nextern int pause;\n",
    );
    project.write(
        "led.c",
        "#include \"led.h\"\nvoid blink(void) { LED = 1; wait(pause); __asm(\"cpsid i\"); LED = 0; }\n",
    );
    project.write("u.c", "#include \"led.h\"\nvoid greet(void) { blink(); }\n");
    let rows =
        "map 0x40020000, 4\nlink \"led.c\"\ngreet:\n() given pause = 7 => _ then $writes(LED) = [1, 0], wait(7)\n";
    project.write("u.dtl", rows);
    assert_has(
        &project.output("dtlc u.dtl && gcc test_u.c $(dtlc u.dtl --print-flags) -lcunit && ./a.out"),
        &["1 passed"],
    );
    project.write("u.dtl", &format!("compiler {M4:?}\n{rows}"));
    assert_has(&project.output("dtl test u.dtl"), &["1 passed"]);
    project.output(&format!(
        "dtlc u.dtl && {M4} test_u.c $(dtlc u.dtl --print-flags) startup.c -T board.ld -nostartfiles"
    ));
}

#[test]
fn gcov_credits_the_source_of_a_copy() {
    let project = Project::copy_of("tests/targets/firmware");
    project.output("dtlgen low_register.c --record && dtlc low_register.dtl");
    let report = project
        .output("gcc --coverage -Wall -Wextra -Werror test_low_register.c -lcunit && ./a.out && gcov -b -n *.gcda");
    assert_has(
        &report,
        &["/low_register.c'\nLines executed:100.00% of 1\nBranches executed:100.00% of 2\nTaken at least once:100.00%"],
    );
}
