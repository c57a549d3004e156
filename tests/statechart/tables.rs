//! A table in which generated scenarios live beside a person's own.

use crate::fixture::{DOOR, DOOR_UNIT, assert_has, project};

const OWN: &str =
    "\n// Mine.\nscenario \"twice\":\n\tdoor_open( )   => 0 // odd layout\n\tdoor_shut()\n\tdoor_open()\n";
const LATER: &str = "\n/* more of mine */\ndoor_kick:\n  () => 0\n";

#[test]
fn a_changed_model_replaces_its_scenarios_and_nothing_else() {
    let door = project(DOOR_UNIT, &format!("{DOOR}{OWN}"));
    door.expand();
    let first = door.read("unit.dtl");
    assert!(first.starts_with(&format!("{DOOR}{OWN}\nscenario \"door: ")), "{first}");
    door.write("unit.dtl", &format!("{first}{LATER}"));
    door.output("dtlgen unit.c --models-only --check");

    door.edit("unit.dtl", "  refused => -1\n", "  refused => -2\n");
    assert_eq!(door.run("dtlgen unit.c --models-only --check").status, 1);
    door.expand();
    let second = door.read("unit.dtl");
    assert!(second.contains(OWN) && second.ends_with(LATER) && !second.contains("=> -1"), "{second}");

    door.edit("unit.dtl", "  refused => -2\n", "  refused => -1\n");
    door.expand();
    assert_eq!(door.read("unit.dtl"), format!("{first}{LATER}"));

    door.edit("unit.dtl", DOOR, "");
    door.expand();
    assert_eq!(door.read("unit.dtl"), format!("{OWN}{LATER}"));
}

#[test]
fn a_generated_scenario_that_a_person_edited_is_kept() {
    let door = project(DOOR_UNIT, DOOR);
    door.expand();
    let edited = door.read("unit.dtl").replacen("// Open -> Shut", "// see the safety review", 1);
    door.write("unit.dtl", &edited.replace("  refused => -1\n", "  refused => -2\n"));
    assert_has(&door.expand(), &["has been edited, so it is kept"]);
    assert_has(&door.read("unit.dtl"), &["// see the safety review", "// Open -> Shut"]);
}

#[test]
fn line_ends_a_byte_order_mark_and_layout_do_not_matter() {
    let plain = project(DOOR_UNIT, DOOR);
    plain.expand();
    let windows = |text: &str| format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    let door = project(DOOR_UNIT, &windows(DOOR.trim_end()));
    door.expand();
    assert_eq!(door.read("unit.dtl"), windows(&plain.read("unit.dtl")));

    plain.write("unit.dtl", &plain.read("unit.dtl").replace("  ", "\t").replace(" => ", "=>"));
    assert!(!plain.output("dtlgen unit.c --models-only --check 2>&1").contains("warning"));
}

#[test]
fn the_search_adds_rows_only_for_what_the_model_leaves_out() {
    let door = project(DOOR_UNIT, DOOR);
    assert_has(&door.output("dtlgen unit.c"), &["4 new tests, 1 pending"]);
    let table = door.read("unit.dtl");
    assert!(table.contains("door_kick:") && !table.contains("door_open:"), "{table}");
    assert_eq!(door.titles("door: ").len(), 3);
    door.output("dtlgen unit.c --check");
}

#[test]
fn titles_and_tags_of_models_stay_text() {
    let property = "property \"a \\\"\u{e9}\\\" // seal 1\\n\" of door @REQ-1:\n  always (open implies next in Open)\n";
    let door = project(DOOR_UNIT, &format!("{DOOR}{property}"));
    door.expand();
    assert_eq!(door.titles("a \"\u{e9}\" // seal 1\n: case ").len(), 1);
    assert_has(&door.output("dtlgen unit.c --models-only --check && dtl test unit.dtl --filter @REQ-1"), &["1 passed"]);
}

#[test]
fn a_persons_scenario_gets_the_machines_checks() {
    let unit = "struct box { int items, seals; char *label; };\nint add(struct box *box, int n) { box->items += n; return 0; }\n\
        int count(struct box *box) { return box->items; }\n";
    let table = "machine box:\nlet b = &{} as struct box *\nvar items: 0..9\nevent add(n: 1..3) = add(b, n) => 0\n\
        ensure count(b) == items\ninvariant b->seals == 0\nstate Open when !b->label\nOpen on add do items = items + n\n\
        scenario \"two boxes\":\nlet left = &{} as struct box *\nlet right = &{} as struct box *\n\
        add(left, 2)\ncount(left)\nadd(right, 1)\nadd(left, 3) => _\n";
    let boxes = project(unit, table);
    boxes.output("dtl test unit.dtl");
    for (correct, faulty, failure) in [
        ("items += n", "items = n", "count(b)  5"),
        ("items += n;", "items += n; box->seals = box->items > 4;", "seals"),
        ("items += n;", "items += n; box->label = box->items > 4 ? \"full\" : 0;", "!b->label"),
        ("return 0", "return box->items > 4", "add(left, 3)  0"),
    ] {
        boxes.write("unit.c", &unit.replace(correct, faulty));
        assert_has(&boxes.failures(""), &["add(left, 3)", failure]);
    }
}

#[test]
fn a_persons_scenario_that_contradicts_repeats_or_leaves_the_machine_is_warned_of() {
    let own = "scenario \"wrong\":\n  door_shut() => 0\nscenario \"long\":\n  door_open()\n  door_shut()\n\
        scenario \"short\":\n  door_open()\nscenario \"kicked\":\n  door_kick()\n  door_shut() => 0\n";
    let door = project(DOOR_UNIT, &format!("{DOOR}{own}"));
    let said = door.expand();
    assert_has(&said, &["machine `door` gives -1 here: refused in Shut", "is redundant", "scenario \"short\""]);
    assert_has(&said, &["from here on, this scenario is not checked against machine `door`", "door_kick()"]);
    assert_eq!(said.matches("warning").count(), 3, "{said}");
    door.output("dtl test unit.dtl --filter kicked");
}

#[test]
fn fmt_lays_out_a_model() {
    let tidy = "\
machine m:
  var x: -1..1 = 0
  event a(n: 0..1) = go(n)
  state P when p->x == 1 {
    // Inner.
    region { state Q }
    region {
      state R
    }
  }
  Q -> R on a within 3.. if (x > -1) && !in R
    do x = x - 1
    => 0

property \"p\" of m @REQ-1:
  always (in Q implies eventually within 0..5 !in Q)

interaction \"i\":
  with o: m
  alt {
    o.a(1)
  } else { go(1) sends o.a(0) }
";
    let untidy = tidy.replace("  ", "").replace(" -> ", "->").replace(" = ", "=").replace(": ", ":").replace(" {", "{");
    let table = project("", &untidy);
    table.output("dtl fmt unit.dtl");
    assert_eq!(table.read("unit.dtl"), tidy);
}
