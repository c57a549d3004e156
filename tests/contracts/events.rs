//! The `paths` and `def-use` criteria, and the handler graph.

use serde_json::Value;

use crate::project::Project;
use crate::{Generated, generate};

const DOOR: &str = "void bolt(int is_out);
static struct { int code; int is_locked; } lock;
static int is_open;
void door_init(void) { lock.code = 1; }
void on_lock(int code) { if (is_open) return; lock.code = code; lock.is_locked = 1; bolt(1); }
void on_unlock(int code) { if (code - 4000 == lock.code) { lock.is_locked = 0; bolt(0); } }
int on_open(void) { if (lock.is_locked) return 0; is_open = 1; return 1; }
int on_close(void) { if (is_open && lock.is_locked) return -1; is_open = 0; return 0; }
";

impl Generated {
    /// Each scenario's title and the functions that it calls.
    fn scenarios(&self) -> Vec<(&str, Vec<&str>)> {
        let scenarios = self.table.split("scenario \"").skip(1).map(|text| text.split_once("\":").unwrap());
        let call = |line| str::strip_prefix(line, "  ").filter(|call| !call.starts_with(' '))?.split('(').next();
        scenarios.map(|(title, body)| (title, body.lines().filter_map(call).collect())).collect()
    }

    fn events(&self, kind: &str) -> &[Value] {
        self.report["tables"][0]["events"][kind].as_array().unwrap()
    }

    /// The statuses of the flows of a variable from one handler to another.
    fn flows(&self, writer: &str, variable: &str, reader: &str) -> Vec<&str> {
        let handler = |path: &Value| &self.events("paths")[path.as_u64().unwrap() as usize]["handler"];
        let is_meant = |flow: &&Value| {
            flow["variable"] == variable && handler(&flow["writer"]) == writer && handler(&flow["reader"]) == reader
        };
        let mut all: Vec<_> =
            self.events("def_use").iter().filter(is_meant).map(|flow| flow["status"].as_str().unwrap()).collect();
        all.sort_unstable();
        all
    }

    #[track_caller]
    fn path_status(&self, handler: &str, outcomes: &[&str]) -> &str {
        let mut paths = self.events("paths").iter().filter(|path| path["handler"] == handler);
        paths.find(|path| path["outcomes"] == Value::from(outcomes)).unwrap()["status"].as_str().unwrap()
    }
}

#[test]
fn paths_are_reached_through_the_handlers_alone() {
    let generated = generate(DOOR, "setup door_init\n", "--criterion paths --record");
    assert!(!generated.table.contains("given"), "{}", generated.table);
    let scenarios = generated.scenarios();
    assert!(scenarios.iter().all(|(_, calls)| calls[0] == "door_init" && calls.len() <= 3), "{scenarios:?}");
    let locked = ("on_open when lock.is_locked", vec!["door_init", "on_lock", "on_open"]);
    assert!(scenarios.contains(&locked), "{scenarios:?}");
    // Only an invariant over all the handlers shows that the door is never open and locked.
    assert_eq!(generated.path_status("on_close", &["is_open", "lock.is_locked"]), "infeasible");
    assert!(generated.summary.contains("paths: 9/10 covered, 1 infeasible, 0 open"), "{}", generated.summary);
    generated.assert_passes();
    generated.assert_is_settled("--criterion paths");
}

#[test]
fn def_use_pairs_paths_by_member() {
    let generated = generate(DOOR, "setup door_init\n", "--criterion def-use --record");
    assert_eq!(generated.flows("on_lock", "lock.code", "on_unlock"), ["covered", "covered"]);
    assert_eq!(generated.flows("on_lock", "lock.is_locked", "on_open"), ["covered", "infeasible"]);
    assert_eq!(generated.flows("door_init", "lock.is_locked", "on_open"), [""; 0]);
    assert!(generated.events("def_use").iter().all(|flow| flow["status"] != "open"), "{}", generated.summary);
    generated.assert_has("reads lock.code from on_lock");
    generated.assert_passes();
    generated.assert_is_settled("--criterion def-use");

    generated.project.write("unit.c", &DOOR.replace("lock.code = code;", "lock.code = code + 1;"));
    assert_eq!(generated.project.run("dtl test unit.dtl").status, 1);
}

#[test]
fn an_infeasible_path_gets_a_stand_in() {
    let unit = "static int total;
static int size(int x) { if (x < 10) return 0; if (x < 20) return 1; return 2; }
void on_add(int x) { if (size(x) == 2) total = 1; }
int on_sum(void) { int sum = 0; for (int i = 0; i < 3; i++) sum += total; return sum; }
";
    let generated = generate(unit, "", "--criterion paths --record");
    assert_eq!(generated.path_status("on_add", &["x < 10", "size(x) == 2"]), "infeasible");
    assert_eq!(generated.path_status("on_add", &["!(x < 10)", "!(x < 20)", "size(x) == 2"]), "covered");
    assert_eq!(generated.path_status("on_sum", &["i < 3", "!(i < 3)"]), "infeasible");
    assert_eq!(generated.path_status("on_sum", &["i < 3", "i < 3", "i < 3", "!(i < 3)"]), "covered");
    generated.assert_passes();
}

#[test]
fn what_the_search_does_not_find_is_open_and_not_infeasible() {
    let unit = "static unsigned ticks;\nvoid on_tick(void) { ticks++; }\nint on_ask(void) { if (ticks == 5000) return 1; return 0; }\n";
    let generated = generate(unit, "", "--criterion paths");
    assert!(generated.summary.contains("open: on_ask [ticks == 5000]"), "{}", generated.summary);
}

#[test]
fn no_scenario_leaves_the_graph() {
    let table = "setup door_init
handlers on_lock, on_unlock, on_open
after door_init, on_unlock allow on_lock
after on_lock allow on_unlock, on_open
after on_open allow ()
";
    let generated = generate(DOOR, table, "--criterion paths,def-use --record");
    let allowed =
        [["door_init", "on_lock"], ["on_unlock", "on_lock"], ["on_lock", "on_unlock"], ["on_lock", "on_open"]];
    let scenarios = generated.scenarios();
    assert!(scenarios.iter().any(|(_, calls)| calls.ends_with(&["on_lock", "on_open"])), "{scenarios:?}");
    for (title, calls) in scenarios {
        assert!(
            calls[0] == "door_init" && calls.windows(2).all(|pair| allowed.contains(&[pair[0], pair[1]])),
            "{title}: {calls:?}"
        );
    }
    assert_eq!(generated.status("!lock.is_locked"), "not-reached");
    assert!(generated.table.starts_with(table));
    generated.project.output("dtl fmt --check unit.dtl");
}

#[test]
fn a_row_that_sets_a_variable_does_not_count() {
    let table = "setup door_init\n\non_open:\n  () given lock.is_locked = 1 => 0\n";
    generate(DOOR, table, "--criterion paths").assert_has("on_open when lock.is_locked");
}

#[test]
fn a_scenario_that_sets_a_register_counts() {
    let unit = "#define STATUS (*(volatile unsigned *)0x40020000)
int on_poll(void) { if (STATUS == 6) return 1; return 0; }
";
    let generated = generate(unit, "", "--criterion paths --record");
    generated.assert_has("given STATUS = 6");
    generated.assert_is_settled("--criterion paths");
}

#[test]
fn a_callback_is_a_handler_and_a_defect_comes_with_its_scenario() {
    let unit = "void subscribe(void (*)(void));
static int slots[2], used;
static void on_item(void) { slots[used++] = 1; }
void start(void) { subscribe(on_item); }
";
    let generated = generate(unit, "setup start\n", "--criterion paths");
    assert_eq!(generated.defects(), ["out-of-bounds on_item 3"]);
    assert!(generated.scenarios().iter().any(|(_, calls)| calls[..] == ["start", "on_item", "on_item", "on_item"]));
}

#[test]
fn the_graph_is_drawn_with_its_data() {
    let project = Project::new(&[("unit.c", DOOR), ("unit.dtl", "setup door_init\nafter on_lock allow on_unlock\n")]);
    let drawing = project.output("dtlgen unit.c --graph");
    for line in [
        "\"(start)\" -> \"door_init\";",
        "\"on_lock\" -> \"on_unlock\";",
        "0 [shape=ellipse, label=\"lock.code\"];",
        "\"on_lock\" -> 0 [style=dashed];",
        "0 -> \"on_unlock\" [style=dashed];",
    ] {
        assert!(drawing.contains(line), "no {line} in\n{drawing}");
    }
    assert!(!drawing.contains("\"on_lock\" -> \"(any handler)\""), "{drawing}");
}

#[test]
fn mistakes_in_the_directives_are_located() {
    for (table, message) in [
        ("setup door_int\n", "did you mean `door_init`?"),
        ("handlers bolt\n", "the unit does not define `bolt`"),
        ("handlers on_lock\nafter on_lock allow on_open\n", "`on_open` is not a handler"),
        ("after on_lock on_open\n", "expected `,` or `allow`"),
        ("after on_lock allow\n", "`after` needs handlers on both sides of `allow`"),
        ("after\n", "`after` needs handlers on both sides of `allow`"),
    ] {
        let finished = Project::new(&[("unit.c", DOOR), ("unit.dtl", table)]).run("dtlc unit.dtl");
        assert!(
            finished.status == 2 && finished.stderr.contains(message) && finished.stderr.contains("unit.dtl:"),
            "{finished:?}"
        );
    }
}

#[test]
fn the_table_of_a_sample_is_what_dtlgen_writes() {
    let project = Project::copy_of("samples/menu");
    let summary = project.output("dtl test --fail-under 100 && dtlgen menu.c --criterion paths --check");
    assert!(summary.contains(" 0 failed"), "{summary}");
}

#[test]
fn mutants_are_killed_through_the_handlers_alone() {
    let unit = "static int level, is_armed;
void on_arm(void) { is_armed = 1; }
void on_level(int value) { level = value; }
int on_ask(void) { return is_armed && level >= 70; }
";
    let generated = generate(unit, "", "--criterion paths,mutation --record");
    assert!(!generated.table.contains("given"), "{}", generated.table);
    generated.assert_has("on_level(69)");
    generated.project.output("dtl mutate unit.dtl --fail-under 100");
    generated.assert_is_settled("--criterion paths,mutation");
}
