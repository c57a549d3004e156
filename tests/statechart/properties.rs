//! Verdicts on properties, and the scenarios that they give.

use crate::fixture::{assert_has, sketch};

const COUNTER: &str =
    "var x: 0..3\nstate P\nstate Q\nP on a if x < 3 do x = x + 1\nP -> Q on b\nQ -> P on c\ndepth none";
const TIMER: &str = "clock w(t) = tick(t)\nstate P\nstate Q\nstate R\nP -> Q on a\nQ -> R after 3..5\ndepth none";

fn with_property(machine: &str, property: &str) -> crate::project::Project {
    sketch(&format!("{machine}\nproperty \"p\" of m:\n{property}"))
}

#[test]
fn each_operator_gets_its_verdict() {
    for (machine, formula, verdict) in [
        (COUNTER, "always (in P && b implies next in Q)", "holds"),
        (COUNTER, "always (in Q && a implies refused)", "holds"),
        (COUNTER, "always (b implies next in P)", "false"),
        (COUNTER, "eventually in Q", "holds"),
        (COUNTER, "eventually x == 1", "false"),
        (COUNTER, "in P until in Q", "holds"),
        (COUNTER, "x == 0 until x == 1", "false"),
        (COUNTER, "a release x == 0", "holds"),
        (COUNTER, "b release x == 0", "false"),
        (COUNTER, "always (x == 4 implies in P)", "vacuous"),
        (COUNTER, "always (in Q implies next (in P && in Q implies false))", "vacuous"),
        (TIMER, "always (in P && a implies eventually within 3..5 in R)", "holds"),
        (TIMER, "always (in P && a implies eventually within 0..4 in R)", "false"),
        (TIMER, "always (in P && a implies always within 0..2 !in R)", "holds"),
        (TIMER, "always (in P && a implies always within 0..3 !in R)", "false"),
        (TIMER, "always (in Q implies in Q until within 0..5 in R)", "holds"),
        (TIMER, "always (in Q implies eventually in R)", "holds"),
        (TIMER, "eventually in Q", "false"),
    ] {
        let said = with_property(machine, &format!("{formula}\ndepth none")).try_expand();
        assert_has(&(said.stdout + &said.stderr), &[&format!("property \"p\": {verdict}")]);
        assert_eq!(said.status, i32::from(verdict == "false"), "{formula}");
    }
}

#[test]
fn a_false_property_shows_a_shortest_counterexample_and_gives_no_tests() {
    let counter = with_property(COUNTER, "always (in Q implies x < 2)");
    let said = counter.try_expand().stderr;
    let steps: Vec<&str> =
        said.lines().skip_while(|line| !line.contains("counterexample")).skip(1).map(str::trim).take(4).collect();
    assert_eq!(steps, ["start in P (x = 0)", "a -> P (x = 1)", "a -> P (x = 2)", "b -> Q (x = 2)"], "{said}");
    assert_eq!(counter.words(""), [""; 0]);

    let endless = with_property(COUNTER, "eventually x == 1").try_expand().stderr;
    assert_has(&endless, &["again and again", "b -> Q (x = 0)", "c -> P (x = 0)"]);
}

#[test]
fn a_vacuous_property_gives_no_tests() {
    let counter = with_property(COUNTER, "always (x > 3 implies in P)");
    assert_has(&counter.expand(), &["is vacuous: its premise never holds"]);
    assert_eq!(counter.words(""), [""; 0]);
}

#[test]
fn only_sequences_that_make_the_premise_true_are_generated() {
    let formula = "always (in P && x == 2 && b implies next in Q)";
    for (depth, sequences) in [("no loops", &[][..]), ("data loops 1", &[]), ("data loops 2", &["a a b"])] {
        let counter = with_property(COUNTER, &format!("{formula}\ndepth {depth}"));
        let said = counter.expand();
        assert_eq!(counter.words("p: "), sequences, "{depth}");
        assert_eq!(said.contains("no path at this depth"), sequences.is_empty());
    }
    let counter = with_property(COUNTER, &format!("{formula}\ndepth all loops 2"));
    counter.expand();
    assert!(counter.words("p: ").contains(&"a a b c b c b".to_owned()), "{:?}", counter.words("p: "));
}

#[test]
fn a_loop_counts_as_data_only_if_it_changes_a_variable_of_the_property() {
    let machine = "var x: 0..2\nvar y: 0..2\nstate P\nstate Q\nP on a do x = x + 1\nP on b do y = y + 1\n\
        P -> Q on c if x + y >= 0\ndepth none";
    let two = with_property(machine, "always (in P && x >= 0 && c implies next in Q)\ndepth data loops 2");
    two.expand();
    assert_eq!(two.words("p: "), ["a a c", "a c", "c"]);
}

#[test]
fn a_scenario_goes_on_until_the_conclusion_shows() {
    let timer = with_property(TIMER, "always (in P && a implies eventually within 0..5 in R)");
    assert_has(&timer.expand(), &["scenarios cannot see `R`"]);
    assert_eq!(timer.words("p: "), ["a 2 1 2"]);

    let refusal = with_property(COUNTER, "always (in Q && a implies refused)");
    refusal.expand();
    assert_eq!(refusal.words("p: "), ["b a"]);
}

#[test]
fn the_times_between_two_bounds_are_checked() {
    let gap = "clock w(t) = tick(t)\nstate P\nstate Q\nP -> Q on a within 0..1000\nP -> Q on a within 2000..\nQ on a";
    // `n` counts the events that come at different times, all within one tick.
    let apart = "clock w(t) = tick(t)\nvar n: 0..3\nstate Early {\nstate Outer { state P }\n}\nstate Late\n\
        Early -> Late after 1000\nP on a within 0..0\nOuter -> Outer on a if n < 3 do n = n + 1";
    let delay = "clock w(t) = tick(t)\nstate P\nstate Q\nstate R\nP -> Q on a\nQ -> R after 3000..5000";
    for (machine, formula, verdict) in [
        (gap, "always (a implies !refused)", "false"),
        (gap, "always (a && refused implies next in P)", "holds"),
        (gap, "always (in Q && a && refused implies next in P)", "vacuous"),
        (gap, "always within 0..1000 !(a && refused)", "holds"),
        (apart, "always n < 3", "false"),
        (apart, "always (n == 3 implies eventually within 0..1000 in Late)", "holds"),
        (delay, "always (in P && a implies eventually within 3000..5000 in R)", "holds"),
        (delay, "always (in P && a implies always within 0..2000 !in R)", "holds"),
        (delay, "always (in Q implies eventually always within 0..9000 in R)", "holds"),
    ] {
        let said = with_property(&format!("{machine}\ndepth none"), &format!("{formula}\ndepth none")).try_expand();
        assert_has(&(said.stdout + &said.stderr), &[&format!("property \"p\": {verdict}")]);
        assert_eq!(said.status, i32::from(verdict == "false"), "{formula}");
    }
    let said = with_property(gap, "always (a implies !refused)").try_expand().stderr;
    assert_has(&said, &["w(1500) -> P", "a is refused"]);
}

#[test]
fn what_happens_only_between_two_bounds_is_not_called_dead() {
    let machine = "clock w(t) = tick(t)\nstate Outer { state P }\nstate Missed\nstate Unused\n\
        P on a within 0..1000\nP on a within 2000..\nOuter -> Missed on a";
    let said = sketch(machine).expand();
    assert_has(&said, &["state `Unused` is never entered"]);
    assert!(!said.contains("`Missed` is never") && !said.contains("never fires"), "{said}");
}
