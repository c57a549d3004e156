//! Rows for what the linker, the C library and other code can do. `tests/cases/outside` has the judged cases.

use crate::{covering_table, list, open_goals, report, rows, unit};

#[test]
fn an_interrupt_or_a_changed_table_is_the_last_resort() {
    let table = covering_table(
        "volatile int ticks;\nint limits[2] = { 10, 20 };\n\
         int late(int x) { ticks++; return ticks > 100 && limits[x & 1] == 20; }\n\
         int moved(void) { int before = ticks; return ticks != before; }\n\
         int odd(void) { return limits[0] == 7; }\n",
    );
    let needed: Vec<_> =
        rows(&table).into_iter().filter(|row| row.contains("$reads") || row.contains("limits")).collect();
    assert!(needed.len() == 2 && needed[0].contains("given $reads(ticks) = ["), "{table}");
    assert_eq!(needed[1], "() given limits[0] = 7 => 1 @recorded");
}

#[test]
fn a_table_that_only_this_file_knows_is_never_changed() {
    let project = unit("static int limits[2] = { 10, 20 };\nint odd(int x) { return limits[x & 1] == 7; }\n");
    assert_eq!(open_goals(&report(&project, "")), [["odd", "limits[x & 1] == 7", "unreachable"]]);
}

#[test]
fn coverage_follows_constructors_and_weak_symbols() {
    let project = unit(
        "void fault(void);\nstatic int ready;\n__attribute__((constructor)) static void start(void) { ready = 1; }\n\
         void use(void) { if (!ready) fault(); }\n\
         extern void hook(void) __attribute__((weak));\nvoid notify(void) { if (hook) hook(); }\n",
    );
    let table = "start:\n() => _ then ready = 1\nuse:\n() => _\nnotify:\n() => _ then hook()\n";
    project.write("u.dtl", table);
    let text = project.output("dtl test --coverage");
    assert!(text.contains("use: !ready\n") && text.contains("notify: !hook\n") && text.contains("5 of 7"), "{text}");
    let more = "() given hook = NULL => _ then hook() times 0\nuse:\n() given ready = 0 => _ then fault()\n";
    project.write("u.dtl", &format!("{table}{more}"));
    project.output("dtl test --fail-under 100");
}

#[test]
fn a_programs_own_function_is_a_stub_whatever_its_name() {
    let table = covering_table(
        "#include <stdlib.h>\nint error(const char *why);\nint index(int row);\nunsigned long strlcpy(char *, const char *, unsigned long);\n\
         char *strcpy(char *, const char *), *strchr(const char *, int);\n\
         int f(const char *s) { char b[4]; strcpy(b, \"\"); if (!strchr(s, 'x')) _Exit(1);\n\
         return error(s) == 3 && index(2) == 4 && strlcpy(b, s, 4) == 9; }\n",
    );
    assert!(table.contains("given error() = 3, index() = 4, strlcpy() = 9"), "{table}");
}

#[test]
fn an_answer_for_a_function_that_glibc_wraps_is_heard() {
    let project = unit(
        "#include <error.h>\nint f(void) { error(3, 0, \"no\"); return 0; }\nint g(int status) { error(status, 0, \"no\"); return 5; }\n",
    );
    project.write(
        "u.dtl",
        "f:\n() => exits 3\n() given error() = $stop => stops then error(3, 0, \"no\")\ng:\n1 given error() => 5\n",
    );
    assert!(project.output("dtl test").contains("3 passed"));
}

#[test]
fn a_line_that_gets_reads_has_room_for_its_end() {
    let project = unit(
        "int is_hey(void) { char a[8]; if (!gets(a)) return -1; return a[0] == 'h' && a[1] == 'e' && a[2] == 'y'; }",
    );
    let report = report(&project, "--record");
    assert!(open_goals(&report).is_empty() && report["mismatches"] == 0, "{report}");
}

#[test]
fn pointers_that_the_search_made_up_do_not_overlap() {
    let project = unit(
        "#include <string.h>\nunsigned char *payload(void); size_t payload_len(void); size_t header(unsigned char *, size_t);\n\
         size_t emit(unsigned char *buf, size_t room) { size_t n = payload_len(), w = header(buf, room);\n\
         if (w > 0 && room - w >= n) { memcpy(buf + w, payload(), n); return w + n; } return 0; }\n",
    );
    assert_eq!(list(&report(&project, ""), "defects").count(), 0);
}

#[test]
fn a_slow_library_function_costs_steps_like_any_other_code() {
    let project = unit("#include <math.h>\nint f(int n, double x) { return jn(n, x) > 0.5 && n > 1000000000; }\n");
    assert_eq!(open_goals(&report(&project, "")), [["f", "n > 1000000000", "not-reached"]]);
}

#[test]
fn a_row_keeps_an_exact_integer_in_its_range() {
    let project =
        unit("int f(unsigned _BitInt(12) a, _BitInt(3) b) { return (unsigned _BitInt(12))(a + 1) == 0 && b < -3; }");
    project.output("export CC=clang-14 && dtlgen u.c --record && dtl test --fail-under 100");
    assert!(project.read("u.dtl").contains(", -4 => 1"), "{}", project.read("u.dtl"));
    project.write("u.dtl", "f:\n4096, 0 => 0\n");
    assert!(project.run("CC=clang-14 dtlc u.dtl").stderr.contains("it holds 0 to 4095"));
}

#[test]
fn a_branch_for_multibyte_text_gets_a_row_in_another_locale() {
    let table = covering_table(
        "#include <stdlib.h>\n#include <string.h>\n#include <wchar.h>\n#include <wctype.h>\n\
         int initial(const char *name) { wchar_t c; mbstate_t state = {0};\n\
         if (MB_CUR_MAX == 1) return -1;\n\
         return mbrtowc(&c, name, strlen(name), &state) == 2 && iswupper(c); }\n",
    );
    let rows = rows(&table);
    assert!(rows.iter().any(|row| row.contains("given $locale = \"C.UTF-8\" => 1")), "{table}");
    assert!(rows.iter().any(|row| row.contains("=> -1") && !row.contains("$locale")), "{table}");
}

#[test]
fn a_row_chooses_its_locale_and_leaves_the_next_one_alone() {
    let project = unit("#include <stdlib.h>\nint letters(const char *text) { return mbstowcs(NULL, text, 0); }\n");
    let table = "check leaks\nletters:\n\"né\" given $locale = \"C.UTF-8\" => 2\n\"né\" => -1\n";
    project.write("u.dtl", table);
    assert!(project.output("dtl test --coverage").contains("2 passed"));
    project.output("dtlc u.dtl -o t.c && gcc -Wall -Wextra -Werror -fsanitize=address t.c -o t -lcunit && ./t");
    project.write("u.dtl", &table.replace("C.UTF-8", "de_DE"));
    assert!(project.run("dtlc u.dtl").stderr.contains("DTL does not know this locale"));
}
