//! Seeded random checks. `DTL_TEST_ROUNDS=100` makes each a hundred times as long.

use dtl_ir::{BinaryOperator, Comparison, Scalar};
use dtl_smt::{Answer, Path, Reach, Solver, SolverKind, Term, Terms, Variable};

use crate::expression::{Expression, Generator};

const WIDE: [u8; 6] = [1, 8, 16, 32, 32, 64];

fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("DTL_TEST_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

pub fn changed(values: &[u64], changes: &[(Variable, u64)]) -> Vec<u64> {
    let mut values = values.to_vec();
    for &(variable, value) in changes {
        assert_ne!(std::mem::replace(&mut values[variable.0 as usize], value), value, "not a change");
    }
    values
}

/// A run's conditions, each with the outcome that it had, and then one with the outcome that it did not have.
struct Question {
    terms: Terms,
    path: Path,
    target: Term,
    values: Vec<u64>,
    wanted: Vec<(Expression, u64)>,
}

impl Question {
    fn random(generator: &mut Generator) -> Self {
        let (mut terms, mut path, values) = (Terms::default(), Path::default(), generator.values());
        let (mut wanted, mut target) = (Vec::new(), None);
        for remaining in (0..generator.random.u8(1..9)).rev() {
            let depth = generator.random.u32(..3);
            let condition = generator.condition(depth);
            let truth = condition.value(&values) ^ u64::from(remaining == 0);
            let term = condition.term(&mut terms);
            let term = if truth == 1 { term } else { terms.not(term) };
            // The target's negation follows the prefix in a real path, and must not count.
            let taken = if remaining == 0 { terms.not(term) } else { term };
            path.push(&mut terms, taken);
            target = Some(term);
            wanted.push((condition, truth));
        }
        Self { terms, path, target: target.unwrap(), values, wanted }
    }

    fn holds(&self, values: &[u64]) -> bool {
        self.wanted.iter().rev().all(|(condition, truth)| condition.value(values) == *truth)
    }

    /// Checks a solution before returning it.
    fn ask(&mut self, solver: &mut Solver, reach: Reach, seed: u64) -> Answer {
        solver.reset();
        let answer =
            solver.solve(&mut self.terms, &mut self.path, self.wanted.len() - 1, self.target, &self.values, reach);
        if let Answer::Found(changes) = &answer {
            assert!(self.holds(&changed(&self.values, changes)), "seed {seed}: {changes:?} for {:?}", self.wanted);
        }
        answer
    }
}

#[test]
fn simplified_terms_keep_their_values() {
    for seed in seeds(6000) {
        let mut generator = match seed % 3 {
            0 => Generator::new(seed, &[3, 4, 5], &[1, 2, 3, 4, 5, 8], false),
            kind => Generator::new(seed, &[8, 32, 64], &WIDE, kind == 1),
        };
        let mut terms = Terms::default();
        let width = generator.width();
        for expression in [generator.expression(width, 4), generator.condition(3), generator.condition(2)] {
            let term = expression.term(&mut terms);
            for values in (0..6).map(|_| generator.values()) {
                let expected = expression.value(&values);
                assert_eq!(terms.evaluate(term, &values), expected, "seed {seed}: {expression:?} at {values:?}");
                assert!(terms.range(term).contains(&expected), "seed {seed}: {expression:?} at {values:?}");
            }
        }
    }
}

#[test]
fn small_questions_agree_with_brute_force() {
    let mut solver = Solver::new(SolverKind::None);
    for seed in seeds(1500) {
        let mut question = Question::random(&mut Generator::new(seed, &[3, 3, 4], &[1, 3, 4, 4, 8, 64], false));
        let reach = if seed % 2 == 0 { Reach::InProcess } else { Reach::Solver { effort: 1 } };
        match question.ask(&mut solver, reach, seed) {
            Answer::Impossible => {
                let solution =
                    (0..1024).map(|bits| [bits & 7, (bits >> 3) & 7, bits >> 6]).find(|values| question.holds(values));
                assert_eq!(solution, None, "seed {seed}: {:?}", question.wanted);
            }
            Answer::Unknown => assert_eq!(reach, Reach::InProcess, "seed {seed}: few enough values to try them all"),
            Answer::Found(_) => {}
        }
    }
}

#[test]
fn wide_questions_are_mostly_settled_in_process_and_never_wrongly() {
    let mut solver = Solver::new(SolverKind::None);
    for seed in seeds(2000) {
        let mut generator = Generator::new(seed, &[8, 32, 32, 64], &WIDE, seed % 2 == 0);
        let mut question = Question::random(&mut generator);
        if question.ask(&mut solver, Reach::InProcess, seed) == Answer::Impossible {
            let solution = (0..60).map(|_| generator.values()).find(|values| question.holds(values));
            assert_eq!(solution, None, "seed {seed}: {:?}", question.wanted);
        }
    }
    let statistics = solver.statistics();
    println!("{statistics}");
    assert!(statistics.unknown * 6 < statistics.found + statistics.impossible, "{statistics}");
}

#[test]
fn z3_finds_no_solution_where_we_proved_none() {
    let (mut ours, mut z3) = (Solver::new(SolverKind::None), Solver::new(SolverKind::Z3));
    for seed in seeds(300) {
        let mut question = Question::random(&mut Generator::new(seed, &[8, 16, 16], &[1, 8, 16, 16], false));
        let answer = question.ask(&mut ours, Reach::InProcess, seed);
        if answer == Answer::Impossible {
            let whole = question.wanted.iter().fold(question.target, |whole, (condition, truth)| {
                let term = condition.term(&mut question.terms);
                let term = if *truth == 1 { term } else { question.terms.not(term) };
                question.terms.and(whole, term)
            });
            let verdict = z3.solve_externally(&mut question.terms, whole, &question.values, 20);
            assert!(!matches!(verdict, Answer::Found(_)), "seed {seed}: {:?}", question.wanted);
        }
    }
    assert_eq!(z3.take_failure(), None);
    assert!(z3.statistics().layer(dtl_smt::Layer::Process).settled > 10);
}

/// With every variable pinned, the solver must accept the plainly computed value and refuse any other.
fn agrees_with_plain_evaluation(kind: SolverKind, count: u64) {
    let mut solver = Solver::new(kind);
    for seed in seeds(count) {
        let has_floats = kind != SolverKind::Cvc4 && seed % 3 == 0;
        let mut generator = Generator::new(seed, &[8, 32, 64], if has_floats { &[1] } else { &WIDE }, has_floats);
        let (mut terms, values, width) = (Terms::default(), generator.values(), generator.width());
        let expression = generator.expression(width, 3 - u32::from(has_floats));
        let (term, expected) = (expression.term(&mut terms), terms.constant(width, expression.value(&values)));
        let mut pinned = terms.constant(1, 1);
        for (number, (&value, &width)) in values.iter().zip(&generator.variables).enumerate() {
            let (variable, value) = (terms.variable(Variable(number as u32), width), terms.constant(width, value));
            let difference = terms.binary(BinaryOperator::Xor, variable, value);
            let zero = terms.constant(width, 0);
            let equal = terms.compare(Comparison::Equal, Scalar::unsigned(width), difference, zero);
            pinned = terms.and(pinned, equal);
        }
        for (comparison, answer) in
            [(Comparison::Equal, Answer::Found(Vec::new())), (Comparison::NotEqual, Answer::Impossible)]
        {
            let claim = terms.compare(comparison, Scalar::unsigned(width), term, expected);
            let claim = terms.and(pinned, claim);
            let given = solver.solve_externally(&mut terms, claim, &values, 20_000);
            assert_eq!(solver.take_failure(), None, "seed {seed}");
            assert_eq!(given, answer, "seed {seed}: {expression:?} at {values:?}");
        }
    }
}

#[test]
fn z3_agrees_with_plain_evaluation() {
    agrees_with_plain_evaluation(SolverKind::Z3, 200);
}

#[test]
fn cvc5_agrees_with_plain_evaluation() {
    agrees_with_plain_evaluation(SolverKind::Cvc5, 60);
}

#[test]
fn cvc4_agrees_with_plain_evaluation() {
    agrees_with_plain_evaluation(SolverKind::Cvc4, 60);
}
