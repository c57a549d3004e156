//! Whole projects: compilation databases as CMake and Bear write them, shares of the work, and Make.

use crate::Project;

const SCALE: &str = "#include \"config.h\"\nint scale(int x) { return x > LIMIT ? NAME[1] : x; }\n";
const MAKEFILE: &str = include_str!("../../samples/dtl.mk");

fn sources() -> Project {
    Project::new(&[
        ("a project/my include/config.h", "#define LIMIT 100\n"),
        ("a project/src/one/scale.c", SCALE),
        ("a project/src/two/scale.c", SCALE),
        ("a project/src/other.cpp", "template <class T> T same(T x) { return x; }\n"),
    ])
}

fn flags_of(project: &Project, table: &str) -> Vec<String> {
    let table = dtl::table::Table::read(&project.path(table)).unwrap();
    table.cflags
}

#[test]
fn tables_from_cmake_work_after_the_project_has_moved() {
    let project = sources();
    project.write(
        "a project/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(p C)\n\
         add_library(p src/one/scale.c src/two/scale.c)\n\
         target_include_directories(p PRIVATE \"my include\")\n\
         target_compile_definitions(p PRIVATE NAME=\"a b\")\ntarget_compile_options(p PRIVATE -Wall -O2 -std=c11)\n",
    );
    project.output(
        "cd 'a project' && cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON && dtlgen -p build -o tests --record",
    );
    assert_eq!(
        flags_of(&project, "a project/tests/two/scale.dtl"),
        ["-DNAME=\"a b\"", "-I../../my include", "-std=c11"]
    );
    let output = project.output("mv 'a project' moved && dtl test moved --fail-under 100 --deny-pending");
    assert!(output.contains("6 of 6 goals"), "{output}");
    let finished = project.run("dtlgen -p moved/build");
    assert!(finished.status == 2 && finished.stderr.contains("has moved"), "{finished:?}");
}

#[test]
fn shards_of_a_database_from_bear_add_up_to_the_whole() {
    let project = sources();
    let compile = "cd \"a project/src\" && for name in one two; do $CC -c -I \"../my include\" -DNAME=\\\"ab\\\" $name/scale.c; done";
    project.output(&format!("bear -- sh -c '{compile}' && dtlgen -p compile_commands.json --shard 2/2"));
    assert_eq!(project.output("find . -name '*.dtl'"), "./a project/src/two/scale.dtl\n");
    assert_eq!(project.run("dtlgen -p . --check").status, 1);
    project.output("dtlgen -p . --shard 1/2 && dtlgen -p . --check && dtlgen -p . --shard 3/3");
    assert_eq!(project.read("a project/src/one/scale.dtl"), project.read("a project/src/two/scale.dtl"));
    assert_eq!(project.run("dtlgen -p . --shard 3/2").status, 2);
}

#[test]
fn flags_for_another_machine_are_dropped_with_a_note() {
    let project = sources();
    project.write("a project/flags.rsp", "-I'my include'\r\n-include stdlib.h\r\n");
    project.write(
        "a project/compile_commands.json",
        "\u{FEFF}[\r\n{\"directory\": \".\", \"file\": \"src/one/scale.c\", \"command\": \"arm-none-eabi-gcc -mcpu=cortex-m4 \
         -mthumb --specs=nano.specs -Os -MD -MF x.d -fshort-enums -D 'NAME=\\\"ab\\\"' @flags.rsp -o x.o -c src/one/scale.c\"},\r\n\
         {\"directory\": \".\", \"file\": \"src/other.cpp\", \"arguments\": [\"g++\", \"-c\", \"src/other.cpp\"]},\r\n\
         {\"directory\": \".\", \"file\": \"gone.c\", \"arguments\": [\"gcc\", \"-c\", \"gone.c\"]}]",
    );
    let finished = project.run("dtlgen -p 'a project'");
    assert_eq!(finished.status, 0, "{finished:?}");
    assert!(finished.stderr.contains("dropped: -mcpu=cortex-m4 -mthumb --specs=nano.specs\n"), "{finished:?}");
    assert!(finished.stderr.contains("gone.c does not exist"));
    let expected = ["-fshort-enums", "-DNAME=\"ab\"", "-I../../my include", "-include", "stdlib.h"];
    assert_eq!(flags_of(&project, "a project/src/one/scale.dtl"), expected);

    let finished = project.run("dtlgen -p 'a project' 'a project/src/two/scale.c'");
    assert!(finished.status == 2 && finished.stderr.contains("is not among the C files"), "{finished:?}");
}

fn database(flags: &str) -> String {
    format!(r#"[{{"directory": ".", "file": "u.c", "command": "gcc {flags} -c u.c"}}]"#)
}

#[test]
fn flags_that_change_meaning_are_kept_and_followed() {
    let source = "#include <k.h>\nint f(void) { float x = 0.1f; if (x == 0.1) return K; return 0; }";
    let flags =
        "-fPIC -fsingle-precision-constant -O2 -fstack-protector-strong -iprefix sdk/ -iwithprefixbefore include";
    let project = Project::new(&[
        ("u.c", source),
        ("sdk/include/k.h", "#define K 7"),
        ("compile_commands.json", &database(flags)),
    ]);
    let summary = project.output("dtlgen -p . --record");
    assert_eq!(flags_of(&project, "u.dtl"), ["-fsingle-precision-constant", "-Isdk/include"]);
    assert!(project.read("u.dtl").contains("() => K @recorded  // x == 0.1"), "{summary}");
}

#[test]
fn an_old_table_gets_a_lenient_flag_only_when_it_needs_it() {
    let flags = database("-Wall -fcond-mismatch -Wno-error=int-conversion");
    let project = Project::new(&[("u.c", "int f(int x) { return x; }"), ("compile_commands.json", &flags)]);
    project.output("dtlgen u.c && dtlgen -p . --check && dtlgen -p . -o new");
    assert_eq!(flags_of(&project, "new/u.dtl"), ["-fcond-mismatch", "-Wno-error=int-conversion"]);

    project.write("u.c", "int f(int x) { return x; } static inline void g(int x) { struct { int a; } s; x ? s : x; }");
    project.output("dtlgen -p .");
    assert_eq!(flags_of(&project, "u.dtl"), ["-fcond-mismatch", "-Wno-error=int-conversion"]);
}

#[test]
fn a_damaged_database_gets_a_located_error() {
    let finished = Project::new(&[("compile_commands.json", "[\n{\"file\": 3}]")]).run("dtlgen -p .");
    assert!(finished.status == 2 && finished.stderr.contains("compile_commands.json:2:"), "{finished:?}");
}

#[test]
fn a_parallel_make_notices_a_changed_header() {
    let project = Project::new(&[("my tests/Makefile", MAKEFILE), ("my include/config.h", "#define LIMIT 100\n")]);
    for name in ["a", "b", "c"] {
        project.write(&format!("src/{name}.c"), SCALE);
    }
    project
        .output("dtlgen src/*.c -o 'my tests' --record -- '-Imy include' '-DNAME=\"a b\"' && make -j3 -C 'my tests'");
    let again = project.output("make -j3 -C 'my tests'");
    assert!(!again.contains("dtlc") && again.matches(" 0 failed").count() == 3, "{again}");
    project.output("touch -d '1 minute ago' 'my tests'/* src/*");
    project.write("my include/config.h", "#define LIMIT 1000\n");
    let finished = project.run("make -j3 -k -C 'my tests'");
    assert!(finished.status != 0 && finished.stdout.matches(" 1 failed").count() == 3, "{finished:?}");
}

#[test]
fn a_source_keeps_its_table_whichever_sources_run_beside_it() {
    let project =
        Project::new(&[("src/a/one.c", "int one;"), ("src/b/two.c", "int two;"), ("lib/three.c", "int three;")]);
    project.output("dtlgen src/*/*.c -o tests && dtlgen src/a/one.c -o tests && dtlgen src/*/*.c lib/*.c -o tests");
    assert_eq!(project.output("find tests -type f | sort"), "tests/a/one.dtl\ntests/b/two.dtl\ntests/lib/three.dtl\n");
}

#[test]
fn a_flag_with_a_new_value_replaces_the_old_one() {
    let table = "cflags \"-D SIZE=3  -DSIZE_MORE=1 -std=c99\"  // mine\n\nsize:\n  () => SIZE\n";
    let project = Project::new(&[("u.c", "int size(void) { return SIZE; }"), ("u.dtl", table)]);
    project.output("dtlgen u.c --check -- -DSIZE=3 -std=c99 && dtlgen u.c -- -DSIZE=4 -std=c11");
    assert_eq!(project.read("u.dtl"), "cflags \"-DSIZE=4 -DSIZE_MORE=1 -std=c11\"  // mine\n\nsize:\n  () => SIZE\n");
}

#[test]
fn every_spelling_of_a_flag_is_read() {
    let project = Project::new(&[
        ("u.c", "int sum(void) { return A + B + C; }"),
        ("outer.rsp", "@inner.rsp --std=c99 -fwrapv -fno-wrapv"),
        ("inner.rsp", "-Wp,-DA=1 --include=b.h"),
        ("b.h", "#define B 2\n"),
        ("c.h", "#define C 4\n"),
        ("loop.rsp", "@loop.rsp"),
        (
            "compile_commands.json",
            r#"[{"directory": ".", "file": "u.c", "command":
            "cc @outer.rsp -mthumb -Xclang -include-pch -Xclang c.pch -Xclang -include -Xclang c.h -c u.c"}]"#,
        ),
    ]);
    project.output("CC=clang-14 dtlgen -p . --record && dtlgen u.c -o tests/u.dtl --record -- @inner.rsp -DC=8");
    let expected = ["-DA=1", "-include", "b.h", "-std=c99", "-fwrapv", "-fno-wrapv", "-include", "c.h"];
    assert_eq!(flags_of(&project, "u.dtl"), expected);
    assert!(project.read("u.dtl").contains("=> 7") && project.read("tests/u.dtl").contains("=> 11"));
    assert!(project.run("dtlgen u.c -- @loop.rsp").stderr.contains("name each other"));
}

#[test]
fn flags_that_write_files_write_none() {
    let project = Project::new(&[("u.c", "int main(void) { return 3; }")]);
    project.output("dtlgen u.c --record -- -c -ou.o -MD -MF u.d -fdiagnostics-color=always && dtl test --deny-pending");
    assert_eq!(project.output("ls"), "u.c\nu.dtl\n");
}

#[test]
fn a_linked_source_finds_the_headers_beside_the_link() {
    let project = Project::new(&[("src/u.c", SCALE), ("board/config.h", "#define LIMIT 9\n#define NAME \"ab\"\n")]);
    project.output("ln -s ../src/u.c board && dtlgen board/u.c --record && dtl test --fail-under 100");
    project.output("dtlc board/u.dtl && $CC test_u.c -lcunit && ./a.out");
}
