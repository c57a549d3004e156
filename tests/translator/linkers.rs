//! Tests are recorded and pass with other linkers, and with musl.

use crate::project::Project;

/// With a linked source, stubs take over the library's own symbols and have to tell who calls them.
const UNIT: &str = "#include <assert.h>\n#include <errno.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n\
    int erase(const char *path);\nstatic int limit(void) { return 1; }\n\
    int f(int x) { if (x == 7) exit(3); assert(x != 8); if (x == 9) return erase(\"u.c\"); \
    if (x == 10) { errno = 5; printf(\"%d\\n\", x); } return x > limit(); }\n";
const LINKED: &str = "#include <unistd.h>\nint erase(const char *path) { return unlink(path); }\n";
const TABLE: &str = "link \"linked.c\"\nf:\n  7 => ?\n  8 => ?\n  9 given unlink() = 4 => ?\n  2 given limit() = 5 => ?\n  \
                     10 => ? then $stdout = ?, errno = ?\n";

fn check(compiler: &str) {
    let plain = "int f(int x) { return x > 1; }\n";
    let project = Project::new(&[("plain.c", plain), ("u.c", UNIT), ("linked.c", LINKED), ("u.dtl", TABLE)]);
    let run = |script: &str| project.output(&format!("export CC='{compiler}'; {script}"));
    assert!(run("dtlgen plain.c --record && dtl test plain.dtl --deny-pending").contains("2 passed"));
    run("dtl record u.dtl");
    for words in ["7 => exits 3", "8 => aborts", "= 4 => 4", "= 5 => 0", "=> 1 then $stdout = \"10\\n\", errno = EIO"] {
        assert!(project.read("u.dtl").contains(words), "{words}: {}", project.read("u.dtl"));
    }
    let output = run("dtlc u.dtl --framework tap && $CC -O2 -Wl,--gc-sections test_u.c linked.c -lm && ./a.out");
    assert!(output.ends_with("5 passed, 0 failed, 0 pending\n"), "{output}");
    assert_eq!(project.read("u.c"), UNIT);
}

#[test]
fn lld() {
    check("gcc -fuse-ld=lld");
}

#[test]
fn mold() {
    check("gcc -fuse-ld=mold");
}

#[test]
fn musl() {
    check("musl-gcc");
}
