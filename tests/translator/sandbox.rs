//! Code under test changes no real file, unless the table says `real`. Every file here is in a scratch folder.

use crate::project::Project;

/// Each branch is one that some build takes, and the reading with the table's own flags does not.
const BEHIND_MACROS: &str = r#"#include <stdio.h>
#include <unistd.h>
#include "macros.h"
#include <vendor.h>
int f(int x)
{
    int result = IN_HEADER | IN_SYSTEM_HEADER;
#ifndef __OPTIMIZE__
    result |= remove("victim");
#endif
#ifndef _FORTIFY_SOURCE
    result |= rename("victim", "moved");
#endif
    return result + x;
}
"#;

fn under_sanitizer(name: &str, call: &str) -> String {
    format!("#ifdef __SANITIZE_ADDRESS__\n#define {name} {call}\n#else\n#define {name} 0\n#endif\n")
}

/// `KERNEL(name, ...)` makes a system call that no stub can replace, and gives its result or minus the error number.
const KERNEL: &str = r#"#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#define KERNEL(name, a, b, c) kernel(SYS_##name, (long)(a), (long)(b), (long)(c))
static long kernel(long number, long a, long b, long c)
{
    __asm__ volatile("mov $0600, %%r10d; syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r10", "r11", "memory");
    return number;
}
"#;

const AT_START_AND_END: &str = r#"
__attribute__((constructor)) static void start(void) { KERNEL(unlink, "victim", 0, 0); }
__attribute__((constructor(101))) static void first(void) { KERNEL(open, "victim", O_WRONLY | O_TRUNC, 0); }
static void earliest(void) { KERNEL(rename, "victim", "moved", 0); }
__attribute__((section(".preinit_array"), used)) static void (*entry)(void) = earliest;
__attribute__((destructor)) static void end(void) { KERNEL(truncate, "victim", 0, 0); }
int f(int x) { return x > 0 ? 1 : 2; }
"#;

const ERASE: &str = "long erase(void) { return KERNEL(unlink, \"victim\", 0, 0); }\n";

fn project(code: &str, table: &str) -> Project {
    Project::new(&[("u.c", &[KERNEL, code].concat()), ("u.dtl", table), ("victim", "whole")])
}

#[test]
fn calls_that_only_some_builds_see_have_stubs() {
    let (own, system) = (("IN_HEADER", "unlink(\"victim\")"), ("IN_SYSTEM_HEADER", "truncate(\"victim\", 0)"));
    for (sensitive, plain) in [(own, system), (system, own)] {
        let project = Project::new(&[("u.c", BEHIND_MACROS), ("u.dtl", "f:\n  1 => ?\n"), ("victim", "whole")]);
        let file = |name| if name == own.0 { "macros.h" } else { "system/vendor.h" };
        project.write(file(sensitive.0), &under_sanitizer(sensitive.0, sensitive.1));
        project.write(file(plain.0), &format!("#define {} 0\n", plain.0));
        let flags = "-O2 -D_FORTIFY_SOURCE=2 -isystem system";
        project.output(&format!("DTL_SANDBOX=off dtl record u.dtl -- {flags}"));
        assert!(project.read("u.dtl").contains("1 => 1"));
        project.output(&format!("dtlc u.dtl -- {flags} && $CC -isystem system -fsanitize=address test_u.c -lcunit"));
        project.output("DTL_SANDBOX=off ./a.out");
        assert_eq!(project.read("victim"), "whole");
    }
}

#[test]
fn constructors_and_destructors_are_confined_in_every_build() {
    let project = project(AT_START_AND_END, "");
    project.output("dtlgen u.c --record --function f -- -O2 && dtl test --sanitize && dtlc u.dtl --framework tap");
    let others = ["gcc -O2 -flto", "gcc -static", "gcc -fuse-ld=lld", "gcc -fuse-ld=mold", "clang-14 -O2", "musl-gcc"];
    for compiler in others {
        project.output(&format!("{compiler} -w test_u.c -lm && ./a.out"));
        assert_eq!(project.read("victim"), "whole", "{compiler}");
    }
}

#[test]
fn a_row_can_read_but_change_nothing() {
    let refused = [
        "unlink, \"victim\", 0, 0",
        "unlinkat, AT_FDCWD, \"victim\", 0",
        "rename, \"victim\", \"moved\", 0",
        "open, \"victim\", O_RDONLY | O_TRUNC, 0",
        "openat, AT_FDCWD, \"victim\", O_RDWR",
        "openat, AT_FDCWD, \"new\", O_CREAT",
        "creat, \"new\", 0600, 0",
        "truncate, \"victim\", 0, 0",
        "chmod, \"victim\", 0, 0",
        "mkdir, \"new\", 0700, 0",
        "mkdirat, AT_FDCWD, \"new\", 0700",
        "symlink, \"victim\", \"new\", 0",
        "socket, 1, 1, 0",
    ];
    let cases: String =
        (0..).zip(refused).map(|(case, call)| format!("case {case}: return KERNEL({call});\n")).collect();
    let code =
        format!("long f(int x) {{ switch (x) {{ {cases} }} return KERNEL(open, \"victim\", O_RDONLY, 0) > 0; }}");
    let rows: String = (0..refused.len()).map(|case| format!("{case} => -EPERM\n")).collect();
    let project = project(&code, &format!("f:\n-1 => 1\n{rows}"));
    assert!(project.output("dtl test").contains("14 passed"));
    assert_eq!(project.output("ls; cat victim"), "u.c\nu.dtl\nvictim\nwhole");
}

#[test]
fn a_program_that_a_row_starts_is_confined_too() {
    let unit =
        "#include <stdlib.h>\nint f(void) {\n#ifdef UNSEEN\nsystem(\"rm victim; : > victim\");\n#endif\nreturn 0; }\n";
    let project = Project::new(&[("u.c", unit), ("u.dtl", "f:\n() => 0\n"), ("victim", "whole")]);
    project.output("dtlc u.dtl && $CC -DUNSEEN test_u.c -lcunit && ./a.out");
    assert_eq!(project.read("victim"), "whole");
    project.output("DTL_SANDBOX=off ./a.out");
    assert_eq!(project.read("victim"), "");
}

#[test]
fn a_real_function_gets_what_it_needs_and_no_more() {
    let code = "#include <stdio.h>\n#include <stdlib.h>\n\
                int save(void) { return fclose(fopen(\"saved\", \"w\")); }\nint drop(void) { return remove(\"saved\"); }\n\
                int run(void) { return system(\"mkdir made\"); }\n";
    let project = project(&[code, ERASE].concat(), "real fopen, fclose\nsave:\n() => 0\nerase:\n() => -EPERM\n");
    project.output("dtl test && test -f saved && test -f victim");
    project.write("u.dtl", "drop:\n() given remove() = $real => 0\n");
    project.output("dtl test && test ! -e saved");
    project.write("u.dtl", "real system\nrun:\n() => 0\n");
    project.output("dtl test && test -d made");
}

#[test]
fn linked_sources_and_helpers_work_whatever_names_they_use() {
    let unit = "int syscall(int);\nint f(int x) { return syscall(x); }\n";
    let linked = "#include <signal.h>\n#include <stdlib.h>\n\
                  int syscall(int x) { return x + sigaction(SIGSYS, 0, 0) + !getenv(\"PATH\"); }\n";
    let table = "link \"linked.c\"\ninclude \"helper.c\"\nf:\ntwo() => 3\n";
    let helper = "static int two(void) { return 2; }\n";
    let project = Project::new(&[("u.c", unit), ("linked.c", linked), ("helper.c", helper), ("u.dtl", table)]);
    project.output("dtl test && dtl test --sanitize");
}

#[test]
fn coverage_tools_and_sanitizers_write_their_reports() {
    let project = project(&[ERASE, "int past(int *p) { return p[1]; }\n"].concat(), "erase:\n() => -EPERM\n");
    project.output("dtlc u.dtl");
    for (compiler, setting, report) in [
        ("gcc --coverage", "", "a-test_u.gcda"),
        ("gcc --coverage", "GCOV_PREFIX=new/folder GCOV_PREFIX_STRIP=99", "new/folder/a-test_u.gcda"),
        ("clang-14 --coverage", "", "test_u.gcda"),
        ("clang-14 -fprofile-instr-generate", "LLVM_PROFILE_FILE=counts/%p.data", "counts/*.data"),
    ] {
        project.output(&format!(
            "{compiler} -w test_u.c -lcunit && {setting} ./a.out && for file in {report}; do test -s $file || exit; done"
        ));
    }
    project.write("u.dtl", "past:\n&_ => 0\n");
    project.output("dtlc u.dtl && gcc -w -fsanitize=address test_u.c -lcunit && ! ASAN_OPTIONS=log_path=log ./a.out");
    assert!(project.output("cat log.*").contains("heap-buffer-overflow"));
    assert_eq!(project.read("victim"), "whole");
}

/// Runs a command as a kernel without seccomp filters and Landlock would.
const OLD_KERNEL: &str = r#"#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int count, char **words)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_landlock_create_ruleset, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PR_SET_SECCOMP, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = { sizeof code / sizeof *code, code };
    if (count > 1 && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        execvp(words[1], words + 1);
    return 99;
}
"#;

#[test]
fn without_seccomp_the_tests_run_with_one_warning() {
    let unit = "#include <unistd.h>\nint f(void) { return unlink(\"victim\"); }\n";
    let project =
        Project::new(&[("u.c", unit), ("u.dtl", "f:\n() => ?\n"), ("old.c", OLD_KERNEL), ("victim", "whole")]);
    project.output("gcc old.c -o old");
    let built = "dtlc u.dtl && $CC test_u.c -lcunit && ./old ./a.out";
    for script in ["./old dtl record u.dtl", "./old dtl test", built, "valgrind -q ./a.out"] {
        let finished = project.run(script);
        assert_eq!((finished.status, finished.stderr.matches("seccomp is not").count()), (0, 1), "{finished:?}");
    }
    assert_eq!(project.read("victim"), "whole");
    assert_eq!(project.run("./a.out").stderr + &project.run("DTL_SANDBOX=off ./old ./a.out").stderr, "");
}
