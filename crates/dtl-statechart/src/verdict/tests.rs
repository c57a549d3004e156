//! Verdicts on random timed machines against the plain evaluator, on runs that move time one unit at a step.

use dtl_diagnostic::Source;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use super::PropertyStatus;
use crate::flat::Flat;
use crate::logic::tests::{Lasso, formulas};
use crate::logic::{Formula, System, find_run};
use crate::machine::Machine;
use crate::property::Property;
use crate::regions;
use crate::resolve::resolve;

/// A transition in one of two parallel regions: the region, source, target, kind of trigger, and its bounds in ticks.
type Transition = (usize, usize, usize, usize, u64, u64);

/// The tick, the transitions, where the gaps begin, the formula under `always`, and the choices of some runs.
type Case = (u64, Vec<Transition>, Option<[u64; 4]>, Formula, Vec<Vec<usize>>);

/// The property has the three atoms of `formulas`.
fn model(tick: u64, transitions: &[Transition], formula: &Formula) -> (Machine, Property) {
    let line = |&(region, source, target, trigger, low, width): &Transition| {
        let (low, high, event) = (low * tick, (low + width) * tick, ["a", "b"][region]);
        let trigger = match trigger {
            0 => format!("on {event}"),
            1 => format!("on {event} within {low}.."),
            2 => format!("after {}..{}", low + tick, high + tick),
            _ => format!("on {event} within {low}..{high}"),
        };
        format!("R{region}S{source} -> R{region}S{target} {trigger}\n")
    };
    let text = format!(
        "machine m:\nevent a = a()\nevent b = b()\nclock w(t) = w(t)\nregion {{ state R0S0\nstate R0S1 }}\n\
         region {{ state R1S0\nstate R1S1 }}\n{}property \"p\" of m:\nin R0S1 && in R1S1 && refused\n",
        transitions.iter().map(line).collect::<String>()
    );
    let (file, errors) = dtl_grammar::parse(&text);
    assert_eq!(errors, []);
    let mut models = resolve(&Source::new("unit.dtl", text), &file).unwrap();
    let formula = formula.with_bounds(&|bound| bound * tick);
    (Machine { tick, ..models.machines.remove(0) }, Property { formula, ..models.properties.remove(0) })
}

fn flattened(machine: &Machine, property: &Property) -> (Flat, System) {
    let flat = Flat::of(machine).unwrap();
    let system = property.system(machine, &flat).unwrap();
    (flat, system)
}

/// The run that begins with `steps`, goes on by `choices`, and then only waits until it comes round.
fn lasso(system: &System, mut steps: Vec<(usize, usize)>, choices: &[usize]) -> Lasso {
    let mut state = steps.last().map_or(0, |&(from, index)| system.steps[from][index].target);
    for choice in choices {
        let index = choice % system.steps[state].len();
        steps.push((state, index));
        state = system.steps[state][index].target;
    }
    let waiting = steps.len();
    loop {
        if let Some(start) = steps[waiting..].iter().position(|step| step.0 == state) {
            return Lasso::of(system, &steps, waiting + start);
        }
        let index = system.steps[state].iter().position(|step| step.delay > 0).unwrap();
        steps.push((state, index));
        state = system.steps[state][index].target;
    }
}

#[test]
fn verdicts_on_timed_machines_agree_with_plain_evaluator() {
    let transitions = prop::collection::vec((0..2usize, 0..2usize, 0..2usize, 0..6usize, 0..3u64, 0..2u64), 1..6);
    let walks = prop::collection::vec(prop::collection::vec(0..12usize, 0..10), 6);
    let config =
        ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() };
    // How often the regions proved a property, and how often only a time between two ticks refuted one.
    let (proved, refuted_between) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    let check = |(tick, mut transitions, gaps, mut body, walks): Case| {
        // Each state accepts its event but for a gap between two ticks, and the formula speaks of what follows that.
        if let Some(gaps) = gaps {
            for (state, gap) in gaps.into_iter().enumerate() {
                let (region, source) = (state / 2, state % 2);
                transitions.extend([(region, source, 1 - source, 3, 0, gap), (region, source, source, 1, gap + 1, 0)]);
            }
            body = Formula::Implies(Box::new(Formula::Atom(2)), Box::new(body));
        }
        let formula = Formula::Always(dtl_grammar::statechart::Interval::ANY, Box::new(body));
        let (machine, property) = model(tick, &transitions, &formula);
        let (flat, system) = flattened(&machine, &property);
        let (_, exact) = flattened(&Machine { tick: 1, ..machine.clone() }, &property);
        let Ok(counterexample) = find_run(&exact, &property.formula, false) else { return Ok(()) };
        let is_proved = regions::rules_out(&machine, &property, &property.formula, false);
        let is_false = matches!(property.check(&machine, &flat, &system).unwrap(), PropertyStatus::False(_));
        let is_false_at_ticks = find_run(&system, &property.formula, false).unwrap().is_some();

        prop_assert_eq!(is_false, is_false_at_ticks || counterexample.is_some());
        if let Some(run) = counterexample {
            let witness = match run.cycle.is_empty() {
                true => lasso(&exact, run.stem, &[]),
                false => Lasso::of(&exact, &[&run.stem[..], &run.cycle].concat(), run.stem.len()),
            };
            prop_assert!(!witness.holds(&property.formula, 0) && !is_proved);
            refuted_between.set(refuted_between.get() + usize::from(!is_false_at_ticks));
        } else {
            prop_assert!(walks.iter().all(|walk| lasso(&exact, Vec::new(), walk).holds(&property.formula, 0)));
            proved.set(proved.get() + usize::from(is_proved));
        }
        Ok(())
    };
    TestRunner::new(config)
        .run(&(2..4u64, transitions, prop::option::of([0..2u64, 0..2, 0..2, 0..2]), formulas(), walks), check)
        .unwrap();
    assert!(proved.get() > 20 && refuted_between.get() > 20, "{proved:?} {refuted_between:?}");
}
