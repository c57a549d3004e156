//! What a statechart means, and the scenarios that it gives by default.

use crate::fixture::{DOOR, DOOR_UNIT, assert_has, project, sketch};

/// After the `events` from the start, `condition` holds, and its opposite does not.
#[track_caller]
fn check_runs(machine: &str, runs: &[(&str, &str)]) {
    let mut table = format!("{machine}\ndepth none\n");
    for (events, condition) in runs {
        for (title, sign) in [("yes", ""), ("no", "!")] {
            let formula = events
                .split(' ')
                .rfold(format!("{sign}({condition})"), |rest, event| format!("{event} implies next ({rest})"));
            table += &format!("property \"{title} {events}\" of m:\n{formula}\ndepth none\n");
        }
    }
    let said = sketch(&table).try_expand();
    let said = said.stdout + &said.stderr;
    for (events, _) in runs {
        assert_has(&said, &[&format!("\"yes {events}\": holds"), &format!("\"no {events}\": false")]);
    }
}

#[test]
fn an_inner_transition_overrides_an_outer_one() {
    let machine =
        "var x: 0..1\nstate P { state Q\nstate R }\nstate S\nP -> S on a\nQ -> R on a if x == 0\nP on b do x = 1";
    check_runs(machine, &[("a", "in R && in P"), ("a a", "in S && !in P"), ("b a", "in S")]);
}

#[test]
fn history_resumes_one_level_or_all() {
    let machine = "state On { state P\nstate Q { state Q1\nstate Q2 } }\nstate Off\nP -> Q2 on a\nOn -> Off on b\n\
        Off -> On on a\nOff -> history On on c\nOff -> deep history On on d";
    check_runs(
        machine,
        &[("a b a", "in P"), ("a b c", "in Q1"), ("a b d", "in Q2"), ("b d", "in P"), ("a b a b d", "in P")],
    );
}

#[test]
fn parallel_regions_take_an_event_together_and_see_the_state_before_it() {
    let machine = "region { state P\nstate Q }\nregion { state R\nstate S\nstate T }\n\
        P -> Q on a\nR -> S on a if in P\nR -> T on a if in Q\nP -> Q on b";
    check_runs(machine, &[("a", "in Q && in S"), ("b a", "in Q && in T")]);
}

#[test]
fn a_step_runs_to_completion_with_broadcasts_in_order() {
    let machine = "var x: 0..99\nevent one\nevent two\nregion { state P\nstate Q }\nregion { state R\nstate S }\n\
        P -> Q on a emit one, two\nR on one do x = x * 10 + 1\nR on two do x = x * 10 + 2\nR -> S if x == 12";
    check_runs(machine, &[("a", "in Q && in S && x == 12")]);
}

#[test]
fn exits_run_inside_out_before_the_transition_and_entries_after_it() {
    let machine = "var x: 0..12345\nstate P { exit do x = x * 10 + 2\nstate P1 { exit do x = x * 10 + 1 } }\n\
        state Q { entry do x = x * 10 + 4\nstate Q1 { entry do x = x * 10 + 5 } }\nP -> Q on a do x = x * 10 + 3";
    check_runs(machine, &[("a", "x == 12345")]);
}

#[test]
fn timeouts_count_from_entry_and_a_self_transition_restarts_them() {
    let machine = "clock w(t) = tick(t)\nstate P\nstate Q\nP -> Q after 2\nP -> P on a\nP on b\nP on c within 1..";
    check_runs(machine, &[("w", "in P"), ("w w", "in Q"), ("w a w", "in P"), ("w b w", "in Q")]);
}

#[test]
fn the_default_scenarios_catch_a_wrong_transition_refusal_or_call() {
    let door = project(DOOR_UNIT, DOOR);
    door.expand();
    assert_eq!(door.titles("door: "), ["shut in Open", "Shut refuses shut", "Open refuses open"]);
    door.output("dtl test unit.dtl");
    for (correct, faulty, failure) in [
        ("state = SHUT; ", "", "state"),
        ("if (state == SHUT) return -1;", "", "result  -1"),
        ("if (state == SHUT) return -1;", "if (state == SHUT) return state = OPEN, -1;", "state"),
        ("chime(); ", "", "chime"),
        ("state = SHUT; ", "state = SHUT; chime();", "chime"),
    ] {
        door.write("unit.c", &DOOR_UNIT.replace(correct, faulty));
        assert_has(&door.failures(""), &[failure]);
    }
}

#[test]
fn both_sides_of_a_guard_are_tried_and_a_step_out_of_range_is_not() {
    let counter = sketch("var x: 0..5\nstate P\nP on a do x = x + 1\nP on b if x >= 3\nP on c\nP on d");
    counter.expand();
    assert_eq!(counter.words("m: "), ["a a a b", "a a b", "b", "c", "d"]);
}

#[test]
fn any_allowed_outcome_passes_but_not_a_mixture_of_two() {
    let table = "machine coin:\nevent toss = toss()\nevent read = look()\nrefused => -1\nstate Held when side == 0\n\
        state Heads when side == 1\nstate Tails when side == 2\nHeld -> Heads on toss => 1\nHeld -> Tails on toss => 2\n\
        Heads on read => 10\nTails on read => 20\n";
    let unit = |toss: &str, look: &str| {
        format!(
            "int side;\nint toss(void) {{ if (side) return -1; {toss} }}\nint look(void) {{ if (!side) return -1; {look} }}\n"
        )
    };
    let coin = project(&unit("return side = 1;", "return 10 * side;"), table);
    coin.expand();
    for (toss, look, status) in [
        ("return side = 1;", "return 10 * side;", 0),
        ("return side = 2;", "return 10 * side;", 0),
        ("return side = 3;", "return 10 * side;", 1),
        ("side = 1; return 2;", "return 10 * side;", 1),
        ("return side = 1;", "side = 2; return 20;", 1),
    ] {
        coin.write("unit.c", &unit(toss, look));
        assert_eq!(coin.run("dtl test unit.dtl").status, status, "{toss} {look}\n{}", coin.read("unit.dtl"));
    }
}

#[test]
fn delays_lie_on_a_grid_with_both_ends_and_just_outside_them() {
    let timed = sketch("clock w(t) = tick(t) every 30\nstate P\nstate Q\nP -> Q on a within 100..170");
    timed.expand();
    let tries: Vec<String> = timed.words("m: a in P");
    assert_eq!(tries, ["100 a", "130 a", "160 a", "170 a", "171 a", "99 a"]);
}

#[test]
fn code_may_time_out_anywhere_in_the_interval_and_nowhere_else() {
    let table = "machine lamp:\nclock wait(ms) = tick(ms)\nstate On when !is_off\nstate Off when is_off\nOn -> Off after 300..500\n";
    let unit = |limit| format!("int is_off, now;\nvoid tick(int ms) {{ now += ms; is_off = now >= {limit}; }}\n");
    let lamp = project(&unit(400), table);
    lamp.expand();
    for (limit, status) in [(299, 1), (300, 0), (437, 0), (500, 0), (501, 1)] {
        lamp.write("unit.c", &unit(limit));
        assert_eq!(lamp.run("dtl test unit.dtl").status, status, "{limit}\n{}", lamp.read("unit.dtl"));
    }
}

#[test]
fn a_wide_interval_of_fine_ticks_is_tried_at_both_ends() {
    let timed = sketch("clock w(t) = tick(t)\nstate P\nstate Q\nstate R\nP -> Q after 3000..4999\nQ -> R after 700");
    timed.expand();
    let waits = timed.words("m: w(");
    assert!(["2999 1", "4999"].iter().all(|start| waits.iter().any(|own| own.starts_with(start))), "{waits:?}");
}

#[test]
fn each_depth_takes_the_loops_that_it_names() {
    for (depth, paths) in [
        ("no loops", &["a", "b", "c"][..]),
        ("data loops 2", &["a a b", "a a c", "a b", "a c", "b", "c"]),
        ("all loops 1", &["a b c", "a c", "b a c", "b c", "c"]),
    ] {
        let loops = sketch(&format!(
            "var x: 0..9\nstate P\nstate Q\nP on a do x = x + 1\nP -> P on b if x >= 0\nP -> Q on c if x >= 0\ndepth {depth}"
        ));
        loops.expand();
        assert_eq!(loops.words("m: path"), paths, "{depth}");
    }
}

#[test]
fn orders_of_independent_steps_are_redundant_and_those_of_dependent_ones_are_not() {
    let regions = "var x: 0..2\nregion { state P\nstate Q }\nregion { state R\nstate S }\ndepth no loops\n";
    let independent = sketch(&format!("{regions}P -> Q on a\nR -> S on b"));
    independent.expand();
    assert_eq!(independent.words("m: path"), ["a b"]);

    let dependent = sketch(&format!("{regions}P -> Q on a do x = x + 1\nR -> S on b do x = x + 1"));
    dependent.expand();
    assert_eq!(dependent.words("m: path"), ["a b", "b a"]);
}

#[test]
fn dead_states_and_transitions_are_warned_of() {
    let dead =
        sketch("var x: 0..1\nstate P\nstate Q\nstate R { state R1 }\nP -> Q on a\nP -> R on b if x == 1\nR -> P on c");
    let said = dead.expand();
    assert_has(&said, &["state `R` is never entered", "unit.dtl:9:7", "unit.dtl:11:1", "unit.dtl:12:1"]);
    assert_eq!(said.matches("warning").count(), 3, "{said}");
    assert_eq!(dead.words("m: a in"), ["a"]);
}

#[test]
fn graphviz_draws_the_graph() {
    let chart = sketch(
        "var x: 0..1\nstate Off { exit emit c }\nstate On { region { state P\nstate Q }\nregion { state node } }\n\
        Off -> history On on a if x == 0 do x = 1\nOn -> Off on b\nP -> Q on c\nOff on d\nOn -> Q on d",
    );
    let before = chart.read("unit.dtl");
    let drawn = chart.run("dtlgen unit.c --graph | dot -Tsvg");
    assert_eq!((drawn.status, drawn.stderr.as_str()), (0, ""));
    assert_has(
        &drawn.stdout,
        &[">On<", ">node<", ">H<", ">exit / emit c<", ">a [x == 0] / x = 1<", "stroke-dasharray"],
    );
    assert_eq!(chart.read("unit.dtl"), before);
}
