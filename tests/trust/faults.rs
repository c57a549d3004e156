//! Each fault gives a clear message or one failed row, damages no table, and leaves no process.

use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::{Project, TABLE, assert_refused, clamp};

const WRITERS: [&str; 3] = ["dtlgen u.c --record", "dtl record u.dtl", "dtl fmt u.dtl"];
const COMPILING: [&str; 3] = ["dtlgen u.c --record", "dtl record u.dtl", "dtl test u.dtl"];

/// The solver is asked for the factors.
const HARD: &str =
    "int f(unsigned a, unsigned b) { if ((unsigned long)a * b == 2147483647ul * 2147483629ul) return 1; return 0; }\n";

fn install(project: &Project, name: &str, script: &str) {
    project.write("script", &format!("#!/bin/sh\n{script}\n"));
    // Another process copies it: a thread of ours that forks meanwhile would keep it open, and unable to run.
    project.output(&format!("mkdir -p bin && install script bin/{name} && rm script"));
}

/// A compiler that runs `script` before it links a test program.
fn install_compiler(project: &Project, script: &str) {
    install(project, "cc", &format!("case \"$*\" in *-lm*) {script};; esac\nexec gcc \"$@\""));
}

#[track_caller]
fn wait_until(is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Whether any process works in the project's folder.
fn is_in_use(project: &Project) -> bool {
    let folder = project.path("").canonicalize().unwrap();
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    processes.filter_map(|process| process.path().join("cwd").read_link().ok()).any(|cwd| cwd.starts_with(&folder))
}

/// Starts the script, waits for the moment, and ends it as a terminal's Ctrl-C or `kill -9` does.
fn interrupt(project: &Project, script: &str, signal: i32, is_time: impl Fn() -> bool) {
    let mut command = project.shell(script);
    command.process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).env("TMPDIR", project.path("tmp"));
    // SAFETY: `signal` is allowed between fork and exec. A shell's background job starts with SIGINT ignored.
    unsafe { command.pre_exec(|| Ok(_ = libc::signal(libc::SIGINT, libc::SIG_DFL))) };
    std::fs::create_dir_all(project.path("tmp")).unwrap();
    let mut child = command.spawn().unwrap();
    wait_until(is_time);
    let id = child.id() as i32;
    // SAFETY: the child is not reaped yet, so the id is still its own and its group's.
    unsafe { libc::kill(if signal == libc::SIGINT { -id } else { id }, signal) };
    child.wait().unwrap();
    wait_until(|| !is_in_use(project));
}

#[test]
fn a_solver_that_dies_or_talks_nonsense_costs_one_warning() {
    for (script, message) in [("exit 3", "stopped without answering"), ("exec yes perhaps", "makes no sense")] {
        let project = Project::new(&[("u.c", HARD)]);
        install(&project, "z3", script);
        let finished = project.run("PATH=\"$PWD/bin:$PATH\" dtlgen u.c --record && dtl test --deny-pending");
        assert!(finished.status == 0 && finished.stderr.matches(message).count() == 1, "{finished:?}");
        assert!(finished.stdout.contains(" 0 failed") && !finished.stdout.contains("unreachable"), "{finished:?}");
        wait_until(|| !is_in_use(&project));
    }
}

#[test]
fn a_solver_that_hangs_ends_with_us() {
    for signal in [libc::SIGINT, libc::SIGKILL] {
        let project = Project::new(&[("u.c", HARD)]);
        install(&project, "z3", "trap '' INT; grep -q check-sat; : > asked; exec sleep 600");
        interrupt(&project, "PATH=\"$PWD/bin:$PATH\" exec dtlgen u.c", signal, || project.path("asked").exists());
        assert!(!project.path("u.dtl").exists());
    }
}

#[test]
fn a_compiler_that_is_missing_or_fails_is_named_as_the_cause() {
    let project = clamp();
    for command in COMPILING {
        assert_refused(&project, &format!("CC=no-such-cc {command}"), "no-such-cc");
        assert_refused(&project, &format!("CC=false {command}"), "exit status: 1");
        install_compiler(&project, "echo 'ld: out of memory' >&2; exit 1");
        assert_refused(&project, &format!("CC=\"$PWD/bin/cc\" {command}"), "ld: out of memory");
        install_compiler(&project, "kill -9 $$");
        assert_refused(&project, &format!("CC=\"$PWD/bin/cc\" {command}"), "SIGKILL");
    }
    assert_eq!(project.read("u.dtl"), TABLE);
}

#[test]
fn a_compiler_that_prints_nothing_gives_no_empty_table() {
    let project = Project::new(&[("u.c", crate::CLAMP)]);
    assert_refused(&project, "CC=true dtlgen u.c", "`true`");
    assert!(!project.path("u.dtl").exists());
}

#[test]
fn a_full_disk_leaves_the_table_as_it_was() {
    let project = clamp();
    for command in WRITERS {
        assert_refused(&project, &format!("trap '' XFSZ; ulimit -f 0; {command}"), "File too large");
    }
    assert_refused(&project, "trap '' XFSZ; ulimit -f 1; dtlc u.dtl", "cannot write test_u.c");
    for command in ["dtlgen u.c -o -", "dtlc u.dtl -o -", "dtl test"] {
        assert_refused(&project, &format!("{command} > /dev/full"), "No space left");
    }
    assert_refused(&project, "TMPDIR=/no/such/folder dtlgen u.c", "$TMPDIR");
    assert_eq!((project.read("u.dtl").as_str(), project.output("ls -A").as_str()), (TABLE, "u.c\nu.dtl\n"));
}

#[test]
fn messages_that_nobody_can_read_are_no_crash() {
    let project = clamp();
    assert_eq!(project.run("dtlgen u.c -o - --stats 2> /dev/full").status, 0);
    assert_eq!(project.run("dtlgen u.c --check 2> /dev/full").status, 1);
    assert_eq!(project.run("dtl record u.dtl 2> /dev/full").status, 0);
    assert_eq!(project.run("dtlc gone.dtl 2> /dev/full").status, 2);
}

#[test]
fn a_read_only_table_or_folder_is_left_alone() {
    const OVERRIDES_PERMISSIONS: libc::c_ulong = 1;
    for target in ["u.dtl", "."] {
        let project = clamp();
        project.output(&format!("chmod a-w {target}"));
        for script in WRITERS {
            let mut command = project.shell(script);
            // SAFETY: a plain system call. It makes root obey permissions, and fails for anyone else.
            unsafe { command.pre_exec(|| Ok(_ = libc::prctl(libc::PR_CAPBSET_DROP, OVERRIDES_PERMISSIONS))) };
            let output = command.output().unwrap();
            let errors = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.code() == Some(2) && errors.contains("cannot write u.dtl"), "{script}: {errors}");
        }
        assert_eq!(project.read("u.dtl"), TABLE);
        project.output("chmod u+w .");
    }
}

#[test]
fn a_signal_at_any_moment_leaves_the_old_table_or_the_new() {
    let project = clamp();
    let start = Instant::now();
    project.output("dtlgen u.c --record");
    let (whole, new) = (start.elapsed(), project.read("u.dtl"));
    for tenths in 0..10 {
        project.write("u.dtl", TABLE);
        let (signal, start) = ([libc::SIGINT, libc::SIGKILL][tenths as usize % 2], Instant::now());
        interrupt(&project, "exec dtlgen u.c --record", signal, || start.elapsed() > whole * tenths / 10);
        assert!([TABLE, &new].contains(&project.read("u.dtl").as_str()));
    }
}

#[test]
fn a_row_that_is_running_ends_with_us() {
    let unit = "#include <stdio.h>\n#include <unistd.h>\n\
                void f(void) { fork(); fclose(fopen(\"running\", \"w\")); for (;;) pause(); }\n";
    for signal in [libc::SIGINT, libc::SIGKILL] {
        let project = Project::new(&[("u.c", unit), ("u.dtl", "real fork, fopen, fclose, pause\nf:\n() => _\n")]);
        interrupt(&project, "DTL_TIME_LIMIT=600 exec dtl test", signal, || project.path("running").exists());
    }
}

#[test]
fn an_edit_that_is_saved_during_a_run_is_kept() {
    for command in &COMPILING[..2] {
        let project = clamp();
        install_compiler(&project, "grep -q typed u.dtl || echo '  7 => 7  // typed' >> u.dtl");
        assert_refused(&project, &format!("CC=\"$PWD/bin/cc\" {command}"), "changed while");
        assert!(project.read("u.dtl").starts_with(&format!("{TABLE}  7 => 7  // typed\n")));
    }
}

#[test]
fn of_several_runs_at_once_none_loses_anothers_rows() {
    let names = ["a", "b", "c", "d"];
    let project = Project::new(&[("u.c", &names.map(|name| format!("int {name}(void) {{ return 1; }}\n")).concat())]);
    let start = |name| {
        project.shell(&format!("dtlgen u.c --function {name}")).stderr(Stdio::piped()).stdout(Stdio::null()).spawn()
    };
    let outputs = names.map(|name| start(name).unwrap()).map(|run| run.wait_with_output().unwrap());
    let table = project.read("u.dtl");
    for (name, output) in names.iter().zip(outputs) {
        assert_eq!(output.status.success(), table.contains(&format!("\n{name}:")), "{table}");
        assert!(output.status.success() || String::from_utf8_lossy(&output.stderr).contains("run the command again"));
    }
}

#[test]
fn rows_that_misbehave_fail_alone_in_dtl_test_and_are_never_recorded() {
    let project = Project::copy_of("tests/translator/cases");
    let finished = project.run("DTL_TIME_LIMIT=0.5 dtl test faults.dtl");
    assert!(finished.status == 1 && finished.stdout.contains("4 passed, 8 failed"), "{finished:?}");

    let pending = "hang:\n() => ?\nrecurse:\n0 => ?\nflood:\n() => ?\nfine:\n() => ?\n";
    project.write("faults.dtl", pending);
    project.run("DTL_TIME_LIMIT=0.5 dtl record faults.dtl");
    assert_eq!(project.read("faults.dtl"), pending.replace("fine:\n() => ?", "fine:\n() => 1 @recorded"));
    wait_until(|| !is_in_use(&project));
}
