//! Defects are reported once each, and bad arguments that the search made up never.

use crate::{Project, list, report, unit};

#[test]
fn each_kind_is_reported_once_with_a_row() {
    let source = include_str!("units/defects.c");
    let marks = (1..).zip(source.lines()).skip(1);
    let marked = marks.filter_map(|(line, text)| Some((line, text.split_once("/* ")?.1.strip_suffix(" */")?)));
    let marked: Vec<(u64, &str)> = marked.collect();
    let project = unit(source);
    // The second run finds the rows of the first in the table.
    for _ in 0..2 {
        let report = report(&project, "--record");
        let found = list(&report, "defects").map(|it| (it["line"].as_u64().unwrap(), it["kind"].as_str().unwrap()));
        assert_eq!(found.collect::<Vec<_>>(), marked);
        assert!(list(&report, "defects").all(|defect| defect["file"] == "u.c" && defect["row"].is_string()));
        assert_eq!(report["defects"][0]["function"], "share");
        assert_eq!(report["mismatches"], 0);
    }
    let table = project.read("u.dtl");
    assert_eq!(table.matches("=> ?  // defect: ").count(), marked.len() - 1, "{table}");
    assert!(table.contains("  9 => aborts @recorded") && table.contains("  &_, 4 => ?"), "{table}");
    project.output("dtl test --sanitize");
}

#[test]
fn a_defect_reads_like_a_compilers_warning() {
    let finished = unit(include_str!("units/defects.c")).run("dtlgen u.c --function rate");
    assert_eq!(finished.status, 0);
    for part in ["warning: access out of bounds", "u.c:39:12", "return rates[step];", "rate: 3 => ?"] {
        assert_eq!(finished.stderr.matches(part).count(), 1, "{part}: {}", finished.stderr);
    }
}

#[test]
fn a_bad_argument_is_no_defect() {
    let finished = unit(include_str!("units/sound.c")).run("dtlgen u.c --record && dtl test --sanitize --deny-pending");
    assert_eq!((finished.status, finished.stderr.as_str()), (0, ""), "{}", finished.stdout);
    assert!(finished.stdout.contains("extreme values can overflow in: add\n"), "{}", finished.stdout);
}

fn found(report: &serde_json::Value, field: &str) -> Vec<(u64, String)> {
    list(report, field).map(|own| (own["line"].as_u64().unwrap(), own["kind"].as_str().unwrap().to_owned())).collect()
}

#[test]
fn an_overrun_of_an_argument_gets_a_row_with_an_array_of_that_size() {
    let project = unit(
        "int skip(const char *s) { int n = 0; while (*s) { s += *s == '%' ? 2 : 1; n++; } return n; }
        int pairs(const char *p, unsigned len) { for (unsigned i = 0; i < len; i++) if (p[i] == ',' && p[i + 1]) return 1; return 0; }
        int code(const char *tag) { return tag[0] == 'a' || tag[3] == 'b'; }
        int named(const char *name, unsigned size) { int n = 0; if (!size) return 0; while (name[n]) n++; return n > 3; }\n",
    );
    let report = report(&project, "--record");
    assert_eq!(found(&report, "defects"), [1, 2].map(|line| (line, "out-of-bounds".to_owned())));
    assert_eq!(report["defects"][0]["row"], "skip: \"%\" => ?");
    assert_eq!(report["defects"][1]["object"], "the object is the argument `p`, of 1 byte");
    project.output("sed -i 's/=> ?/=> _/' u.dtl");
    assert_eq!(project.run("dtl test --sanitize").stdout.matches("heap-buffer-overflow on address").count(), 2);
}

#[test]
fn a_loop_that_counts_its_turns_may_still_be_endless_and_a_long_one_is_not() {
    let project = unit(
        "unsigned sum(unsigned n) { unsigned total = 0; for (unsigned char i = 0; i < n; i++) total += 3; return total; }
        static void pause(void) { for (int i = 0; i < 5; i++) {} }
        void wait(void) { for (long i = 0; i < 2000000000; i++) pause(); }\n",
    );
    assert_eq!(found(&report(&project, "--effort 20"), "defects"), [(1, "endless-loop".to_owned())]);
}

const LIST: &str = "#include <stdlib.h>
#include <string.h>
struct item { char *name; int kind; };
struct item *item_new(int kind) { struct item *item = calloc(1, sizeof *item); if (item) item->kind = kind == 7; return item; }
static int is_named(const struct item *item) { return item->name[0] == 'a'; }
int item_check(const struct item *item) { return is_named(item); }
char *twice(const char *text) {
    char *first = strdup(text);
    if (!first || text[0] == '#') return NULL;
    return first;
}
";

#[test]
fn a_warning_shows_its_calls_and_can_be_dismissed_with_a_reason() {
    let project = Project::new(&[("src/a b.c", LIST)]);
    let command = "mkdir -p tables && dtlgen 'src/a b.c' -o tables/t.dtl --record --report r.json --sarif s.json";
    let read = |name| serde_json::from_str::<serde_json::Value>(&project.read(name)).unwrap();
    // The second run finds every goal covered.
    for _ in 0..2 {
        let finished = project.run(command);
        assert_eq!(found(&read("r.json"), "defects"), [(5, "null-dereference".to_owned()), (8, "leak".to_owned())]);
        for words in
            ["--> src/a b.c:5:", "item_check: item_new(0) => ?", "through item_check (line 6), then is_named (line 5)"]
        {
            assert!(finished.stderr.contains(words), "{words}: {}", finished.stderr);
        }
    }
    let sarif = read("s.json");
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!([&sarif["version"], &result["ruleId"]], ["2.1.0", "null-dereference"]);
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "src/a%20b.c");
    assert_eq!(result["codeFlows"][0]["threadFlows"][0]["locations"][1]["location"], result["locations"][0]);

    project.output("sed -i '/^twice:/a exclude \"defect: leak\" because \"only at exit\"' tables/t.dtl");
    assert!(!project.run(command).stderr.contains("leak"));
    assert_eq!(read("r.json")["dismissed"][0]["reason"], "only at exit");
    assert_eq!(read("s.json")["runs"][0]["results"][1]["suppressions"][0]["justification"], "only at exit");
    assert!(!project.run("dtl test --coverage").stderr.contains("no goal"));
}

#[test]
fn a_fault_on_a_made_up_state_is_unconfirmed_and_gets_no_row() {
    let project = unit(
        "static unsigned mode; static const int rates[3] = { 1, 2, 4 };
        void mode_set(unsigned value) { mode = value % 3; }
        int rate(void) { return mode > 3 ? 0 : rates[mode]; }\n",
    );
    let finished = project.run("dtlgen u.c --record --report r.json && dtl test --deny-pending");
    assert_eq!((finished.status, finished.stderr.as_str()), (0, ""));
    assert!(finished.stdout.contains("0 confirmed defects, 1 unconfirmed"), "{}", finished.stdout);
    let read = || serde_json::from_str(&project.read("r.json")).unwrap();
    assert_eq!(found(&read(), "unconfirmed"), [(3, "out-of-bounds".to_owned())]);

    project.output("rm u.dtl && sed -i 's/value % 3/value < 9 ? value : 0/' u.c && dtlgen u.c --report r.json");
    assert_eq!(found(&read(), "defects"), [(3, "out-of-bounds".to_owned())]);
    assert!(project.read("u.dtl").contains("mode_set(3)"));
}

#[test]
fn an_assert_on_the_arguments_is_a_contract() {
    let project = unit(
        "#include <assert.h>
        int half(int n) { if (n > 100) return 0; assert(n % 2 == 0); return n / 2; }
        int size(int kind) { if (kind < 3) return kind; assert(0); return 0; }
        int floor_div(int a, int b) { return b >= 0 ? a / b : a / b - 1; }\n",
    );
    let report = report(&project, "--record");
    assert_eq!((found(&report, "defects"), found(&report, "unconfirmed")), Default::default());
}

#[test]
fn a_table_of_the_first_release_gets_no_row_for_a_new_kind_of_defect() {
    let project = unit("int f(const char *s) { if (*s > 200) return 1; while (*s) s += 2; return 0; }\n");
    project.write("u.dtl", "unit \"u.c\"\n\nf:  // int f(const char *s)\n  \"ab\" => 0\n");
    let finished = project.run("dtlgen u.c --check");
    assert!(finished.status == 0 && finished.stderr.contains("access out of bounds"), "{finished:?}");
}

#[test]
fn a_divisor_is_no_length_and_setting_up_twice_or_leaving_out_an_argument_is_no_defect() {
    let project = unit(
        "#include <stdarg.h>
        #include <stdlib.h>
        size_t hash(const char *text, size_t n_buckets) {
            size_t value = 0;
            for (; *text; text++) value = (value * 31 + *text) % n_buckets;
            return value;
        }
        struct table { int *cells; int count; };
        int table_init(struct table *table) { table->count = 0; table->cells = malloc(8); return table->cells != NULL; }
        int table_add(struct table *table) { if (table->count > 1) return 0; return ++table->count; }
        void table_close(struct table *table) { free(table->cells); }
        int total(const char *format, ...) {
            va_list list;
            int sum = 0;
            va_start(list, format);
            for (; *format; format++) if (*format == 'c') sum ^= va_arg(list, int);
            va_end(list);
            return sum;
        }\n",
    );
    assert_eq!(found(&report(&project, "--effort 20"), "defects"), []);
}

#[test]
fn a_block_that_the_caller_lets_a_second_call_overwrite_is_no_leak() {
    let project = unit(
        "#include <stdlib.h>
        int grab(char **out) { static int calls; *out = malloc(4); return ++calls > 1 ? 2 : 1; }\n",
    );
    let report = report(&project, "--record");
    assert_eq!(list(&report, "defects").count(), 0, "{report}");
}
