//! Each mistake in a model gets a located error, and leaves the table as it was.

use crate::fixture::{assert_has, sketch};

/// `marked` is a part of the line that the error has to show.
#[track_caller]
fn check(body: &str, message: &str, marked: &str) {
    let broken = sketch(body);
    let before = broken.read("unit.dtl");
    let said = broken.try_expand();
    assert_eq!(said.status, 2, "{body}\n{}", said.stderr);
    let line = 1 + before.lines().position(|line| line.contains(marked)).unwrap();
    assert_has(&said.stderr, &[message, &format!("unit.dtl:{line}:")]);
    assert_eq!(broken.read("unit.dtl"), before);
}

#[test]
fn syntax() {
    for (line, message) in [
        ("var x: 3..1", "this range is empty"),
        ("var x: 0..1 = 2", "2 is outside the range of `x`"),
        ("var next: 0..1", "found the keyword `next`"),
        ("state Q {", "this `{` is never closed"),
        ("}", "this `}` closes nothing"),
        ("region { state Q }", "states and regions do not mix"),
        ("P -> on a", "expected a state"),
        ("P on a within 3", "`within` takes a range"),
        ("P after 3", "needs a target"),
        ("P -> P after 0..2", "a delay of at least 1"),
        ("P on a => ?", "it has no `?`"),
        ("P on a given say() = 1", "`given` belongs to an event"),
        ("depth 3", "expected a depth"),
        ("property \"p\":", "expected `of`"),
        ("property \"p\" of m:", "this property has no formula"),
        ("interaction \"i\":", "this interaction has no operation"),
    ] {
        check(&format!("state P\n{line}"), message, line);
    }
}

#[test]
fn names() {
    for (lines, message) in [
        ("P -> Quiet on a", "there is no state `Quiet`"),
        ("P on e", "there is no event `e`"),
        ("var fuel: 0..1\nP on a if feul > 0", "did you mean `fuel`?"),
        ("state  P", "`P` is declared twice"),
        ("P -> history P on a", "has no inner states to resume"),
        ("P -> P after 3", "machine `m` has no clock"),
        ("P on a if next in P", "a condition on the present state"),
        ("property \"p\" of n:  \nalways in P\nproperty \"q\" of m:\nalways P", "write `in P`"),
        ("interaction \"i\":\nwith o: m\no.a(1)", "`a` takes 0 arguments, not 1"),
        ("interaction \"i\":\nwith o: m\npar { neg { o.a } } and { o.b }", "`neg` cannot stand inside"),
        ("interaction \"i\":\no.a\nwith o: m, p: m", "would share its state"),
    ] {
        check(&format!("state P\n{lines}"), message, lines.lines().last().unwrap());
    }
}

#[test]
fn mistakes_in_c_are_reported_in_the_model() {
    check("state P\nevent e = og(1)", "og", "event e");
    check("state P when mode == 1", "mode", "state P");
    check("state P\nP on a then say(1, 2)", "argument", "P on a");
}

#[test]
fn steps_without_a_meaning() {
    check("state P\nstate Q\nP -> Q on a\nQ -> Q if true", "is not complete after 100 rounds", "if true");
    check("event e\nstate P\nP on a emit e\nP on e emit e", "is not complete after 100 rounds", "P on e");
    check("var x: 0..1\nstate P\nP on a if 1 / x", "has no value", "P on a");
    check("region { state P }\nregion { state Q }\nP on a => 1\nQ on a => 2", "another result", "Q on a");
    check("region { state P }\nregion { state Q }\nP -> Q on a", "in another region", "P -> Q");
}

#[test]
fn sizes_past_the_limits() {
    check("var x: 0..1000000000\nstate P\nP on a do x = x + 1", "more than 50000 states", "machine m");
    check("state P\nevent e(n: 0..4000000000000) = go(n)", "more than 1000 events", "machine m");
    check("state P\nP -> P on a\ndepth all loops 4000000000", "too many paths", "machine m");
    check("var x: 0..2001\nstate P\nP on a if x < 2001 do x = x + 1", "more than 2000 steps", "machine m");
    check(&format!("state P\nproperty \"p\" of m:\n{}in P", "always ".repeat(11)), "more than 10 temporal", "always");
    let interaction = "state P\nP on a\ninteraction \"i\":\nwith o: m\n";
    check(&format!("{interaction}loop 4000000000 {{ o.a }}"), "more than 200 operations", "interaction");
    check(
        &format!("{interaction}loop 20 {{ alt {{ o.a }} else {{ o.b }} }}"),
        "more than 5000 scenarios",
        "interaction",
    );
    check(&format!("state P\nproperty \"p\" of m:\n{}in P", "next ".repeat(100_000)), "nests more than 64", "next");
    check(&"state P { ".repeat(100_000), "nest more than 32", "state P");
}

/// The samples' models with a few words dropped, doubled or replaced are expanded or refused, and never crash.
#[test]
fn scrambled_models_do_not_crash() {
    let mut random = fastrand::Rng::with_seed(8);
    let mut expanded = 0;
    for name in ["account", "thruster", "coffee"] {
        let table = crate::samples::sample(name).read("unit.dtl");
        let model = table.split("\nscenario").next().unwrap();
        for _ in 0..80 {
            let mut words: Vec<&str> = model.split_inclusive([' ', '\n', '(', ')']).collect();
            for _ in 0..random.usize(1..3) {
                let (position, other) = (random.usize(..words.len()), words[random.usize(..words.len())]);
                words.splice(position..=position, [other, words[position]].into_iter().take(random.usize(..3)));
            }
            let source = dtl_diagnostic::Source::new("unit.dtl", words.concat());
            let (file, errors) = dtl_grammar::parse(source.text());
            if errors.is_empty()
                && let Ok(expansion) = dtl_statechart::expand(&source, &file)
            {
                let text = expansion.applied_to(&source, &file);
                assert_eq!(dtl_grammar::parse(&dtl_grammar::format(&text).unwrap()).1, [], "{text}");
                expanded += 1;
            }
        }
    }
    assert!(expanded > 5, "{expanded}");
}
