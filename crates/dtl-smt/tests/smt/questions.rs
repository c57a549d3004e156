//! Terms and questions of the shapes that C code gives.

use dtl_ir::BinaryOperator::{self, *};
use dtl_ir::Comparison::{self, *};
use dtl_ir::{FloatOperator, Scalar};
use dtl_smt::{Answer, Layer, Path, Reach, Solver, SolverKind, Term, Terms, Variable};

use crate::properties::changed;

/// Builds terms briefly. Integers are signed.
#[derive(Default)]
pub struct Builder {
    pub terms: Terms,
    pub values: Vec<u64>,
    constraints: Vec<Term>,
}

impl Builder {
    pub fn input(&mut self, width: u8, value: u64) -> Term {
        self.values.push(value);
        self.terms.variable(Variable(self.values.len() as u32 - 1), width)
    }

    fn apply(&mut self, term: Term, operator: BinaryOperator, constant: i64) -> Term {
        let constant = self.terms.constant(self.terms.width(term), constant as u64);
        self.terms.binary(operator, term, constant)
    }

    fn relate(&mut self, left: Term, comparison: Comparison, right: Term) -> Term {
        self.terms.compare(comparison, Scalar::signed(self.terms.width(left)), left, right)
    }

    fn test(&mut self, term: Term, comparison: Comparison, constant: i64) -> Term {
        let constant = self.terms.constant(self.terms.width(term), constant as u64);
        self.relate(term, comparison, constant)
    }

    fn test_double(&mut self, term: Term, comparison: Comparison, constant: f64) -> Term {
        let constant = self.terms.constant(64, constant.to_bits());
        self.terms.compare(comparison, Scalar::float(64), term, constant)
    }

    fn resize(&mut self, term: Term, width: u8) -> Term {
        self.terms.convert(Scalar::signed(self.terms.width(term)), Scalar::signed(width), term)
    }

    fn all(&mut self, parts: &[Term]) -> Term {
        parts.iter().fold(parts[0], |all, &part| self.terms.and(all, part))
    }

    fn assume(&mut self, term: Term, comparison: Comparison, constant: i64) {
        let constraint = self.test(term, comparison, constant);
        self.constraints.push(constraint);
    }

    fn ask(&mut self, solver: &mut Solver, target: Term, reach: Reach) -> Answer {
        let mut path = Path::default();
        self.constraints.iter().for_each(|&constraint| path.push(&mut self.terms, constraint));
        let answer = solver.solve(&mut self.terms, &mut path, self.constraints.len(), target, &self.values, reach);
        if let Answer::Found(changes) = &answer {
            let values = changed(&self.values, changes);
            assert!(self.constraints.iter().chain([&target]).all(|&term| self.terms.evaluate(term, &values) == 1));
        }
        answer
    }

    fn in_process(&mut self, target: Term) -> Answer {
        self.ask(&mut Solver::new(SolverKind::None), target, Reach::InProcess)
    }

    /// The changed values, in the order of their variables.
    #[track_caller]
    fn solution(&mut self, target: Term) -> Vec<u64> {
        let Answer::Found(changes) = self.in_process(target) else { panic!("no solution") };
        changes.into_iter().map(|(_, value)| value).collect()
    }

    /// `x * y == product` for two factors above 1 that cannot wrap.
    pub fn factoring(&mut self, width: u8, product: i64) -> Term {
        let [x, y] = [0, 0].map(|value| self.input(width, value));
        let [x, y] = [x, y].map(|factor| self.resize(factor, 2 * width));
        let computed = self.terms.binary(Multiply, x, y);
        let parts = [self.test(x, Greater, 1), self.test(y, Greater, 1), self.test(computed, Equal, product)];
        self.all(&parts)
    }

    fn crc_equals(&mut self, expected: i64) -> Term {
        let word = self.input(32, 0);
        let mut crc = self.terms.not(word);
        for _ in 0..32 {
            let (low, shifted) = (self.apply(crc, And, 1), self.apply(crc, ShiftRightUnsigned, 1));
            let (is_odd, mixed) = (self.test(low, NotEqual, 0), self.apply(shifted, Xor, 0xEDB8_8320));
            crc = self.terms.select(is_odd, mixed, shifted);
        }
        self.test(crc, Equal, expected)
    }

    fn timestamp(&mut self) -> Term {
        let seconds = self.input(64, 0);
        let (day, rest) = (self.apply(seconds, DivideSigned, 86400), self.apply(seconds, RemainderSigned, 86400));
        let rest = self.resize(rest, 32);
        let within_day = self.apply(rest, Add, 86400);
        let (hour, second) = (self.apply(within_day, DivideSigned, 3600), self.apply(within_day, RemainderSigned, 60));
        let parts = [
            self.test(rest, Less, 0),
            self.test(day, Equal, -25566),
            self.test(hour, Equal, 23),
            self.test(second, Equal, 59),
        ];
        self.all(&parts)
    }
}

#[test]
fn a_trip_through_memory_leaves_no_trace() {
    let mut c = Builder::default();
    let (long, byte) = (c.input(64, 0), c.input(8, 0));
    let (promoted, small) = (c.resize(byte, 32), c.apply(long, RemainderUnsigned, 1000));
    let sum = c.apply(promoted, Add, 1);
    for value in [long, promoted, small, sum] {
        let bytes: Vec<Term> = (0..c.terms.width(value) / 8).map(|byte| c.terms.extract(value, 8 * byte, 8)).collect();
        assert_eq!(bytes.iter().copied().reduce(|low, high| c.terms.concat(high, low)), Some(value));
        assert_eq!(bytes.iter().copied().rev().reduce(|high, low| c.terms.concat(high, low)), Some(value));
    }
}

#[test]
fn one_meaning_has_one_spelling() {
    let mut c = Builder::default();
    let (byte, index, base) = (c.input(8, 0), c.input(32, 0), c.input(64, 0));
    let promoted = c.resize(byte, 32);
    assert_eq!(c.test(promoted, Equal, 65), c.test(byte, Equal, 65));
    assert_eq!(c.test(promoted, GreaterOrEqual, 48), c.test(byte, Greater, 47));
    assert_eq!(c.test(promoted, Equal, 200), c.terms.constant(1, 0));

    let once = c.apply(index, Add, 3);
    assert_eq!(c.apply(once, Subtract, 1), c.apply(index, Add, 2));

    let wide = c.resize(index, 64);
    let offset = c.apply(wide, Multiply, 4);
    let element = c.terms.binary(Add, base, offset);
    let member = c.apply(element, Add, 8);
    assert_eq!(c.terms.binary(Subtract, member, base), c.apply(offset, Add, 8));

    let (condition, one, zero) = (c.test(index, Less, 9), c.terms.constant(32, 1), c.terms.constant(32, 0));
    let truth = c.terms.select(condition, one, zero);
    assert_eq!(c.test(truth, NotEqual, 0), condition);
}

#[test]
fn a_flip_changes_little_and_lands_on_the_boundary() {
    let mut c = Builder::default();
    let (x, other) = (c.input(32, 0), c.input(32, 7));
    c.assume(other, Less, 50);
    let target = c.test(x, Greater, 100);
    assert_eq!(c.in_process(target), Answer::Found(vec![(Variable(0), 101)]));
    let scaled = c.apply(x, Multiply, 12);
    let shifted = c.apply(scaled, Add, 16);
    let (exact, above) = (c.test(shifted, Equal, 1024), c.test(shifted, Greater, 1000));
    assert_eq!((c.solution(exact), c.solution(above)), (vec![84], vec![83]));
}

#[test]
fn contradictions_are_proved_in_process() {
    let mut c = Builder::default();
    let [x, y, z] = [1, 2, 3].map(|value| c.input(32, value));
    let real = c.input(64, 2f64.to_bits());
    c.constraints = vec![c.relate(x, Less, y), c.relate(y, LessOrEqual, z), c.test_double(real, Greater, 1.0)];
    c.assume(z, Less, 1000);
    let (one, doubled) = (c.terms.constant(32, 1), c.apply(x, Multiply, 2));
    let targets = [
        c.relate(x, GreaterOrEqual, y),
        c.relate(z, Equal, x),
        c.test(x, Equal, 5000),
        c.terms.overflows(Add, x, one),
        c.test(doubled, Equal, 7),
        c.test_double(real, Less, 0.5),
    ];
    assert_eq!(targets.map(|target| c.in_process(target)), [const { Answer::Impossible }; 6]);
}

#[test]
fn a_table_of_classes_is_searched_by_its_byte() {
    let mut c = Builder::default();
    let byte = c.input(8, 0);
    let promoted = c.resize(byte, 32);
    let index = c.apply(promoted, Add, 128);
    let classes: Vec<u64> = (-128..256).map(|code| u64::from((48..58).contains(&code)) << 11).collect();
    let class = c.terms.table(&classes, 16, index);
    let is_digit = c.test(class, NotEqual, 0);
    c.assume(promoted, NotEqual, 48);
    assert_eq!(c.solution(is_digit), [49]);
    c.assume(promoted, Less, 49);
    assert_eq!(c.in_process(is_digit), Answer::Impossible);
}

#[test]
fn a_string_comparison_is_met_byte_by_byte() {
    let mut c = Builder::default();
    let word = b"Content-Length\0";
    let bytes = word.map(|_| c.input(8, 0));
    let mut difference = c.terms.constant(32, 0);
    for (&byte, &letter) in bytes.iter().zip(word).rev() {
        let promoted = c.terms.convert(Scalar::unsigned(8), Scalar::signed(32), byte);
        let (differs, here) = (c.test(promoted, NotEqual, letter.into()), c.apply(promoted, Subtract, letter.into()));
        difference = c.terms.select(differs, here, difference);
    }
    let target = c.test(difference, Equal, 0);
    assert_eq!(c.solution(target), b"Content-Length".map(u64::from));
}

#[test]
fn checksums_and_divisions_need_no_solver() {
    let mut c = Builder::default();
    let (crc, timestamp) = (c.crc_equals(0x5DFF_24E9), c.timestamp());
    assert_eq!((c.solution(crc).len(), c.solution(timestamp).len()), (1, 1));
    let (clock, baud) = (c.input(32, 0), c.input(32, 300));
    c.assume(baud, GreaterOrEqual, 300);
    let (quotient, remainder) =
        (c.terms.binary(DivideSigned, clock, baud), c.terms.binary(RemainderSigned, clock, baud));
    let parts = [c.test(quotient, Equal, 417), c.test(remainder, Equal, 19)];
    let target = c.all(&parts);
    assert_eq!(c.solution(target), [417 * 300 + 19]);
}

#[test]
fn floats_need_no_solver() {
    let mut c = Builder::default();
    let x = c.input(64, 0);
    let three = c.terms.constant(64, 3f64.to_bits());
    let (tripled, square) =
        (c.terms.float(FloatOperator::Multiply, x, three), c.terms.float(FloatOperator::Multiply, x, x));
    let cube = c.terms.float(FloatOperator::Multiply, square, x);
    let polynomial = c.terms.float(FloatOperator::Subtract, cube, tripled);
    let (above, exact) = (c.test_double(x, Greater, 2.5), c.test_double(tripled, Equal, 7.5));
    assert_eq!([c.solution(above), c.solution(exact)], [[3f64.to_bits()], [2.5f64.to_bits()]]);
    let is_nan = c.terms.compare(NotEqual, Scalar::float(64), x, x);
    assert!(f64::from_bits(c.solution(is_nan)[0]).is_nan());
    let parts = [c.test_double(polynomial, Greater, 1234.5), c.test_double(polynomial, Less, 1234.6)];
    let window = c.all(&parts);
    assert!((10.8..10.9).contains(&f64::from_bits(c.solution(window)[0])));
}

#[test]
fn a_very_deep_term_overflows_no_stack() {
    let mut c = Builder::default();
    let x = c.input(32, 0);
    let mut hash = x;
    for step in 0..50_000 {
        let mixed = c.apply(hash, Multiply, 31);
        hash = c.apply(mixed, Xor, step + 1);
    }
    assert!(c.terms.depth(hash) > 100_000);
    assert_eq!(c.terms.variables(hash), [Variable(0)]);
    let expected = c.terms.evaluate(hash, &[12345]);
    let target = c.test(hash, Equal, expected as i64);
    assert_eq!(c.solution(target), [12345]);
}

#[test]
fn a_sum_of_very_many_inputs_is_still_sliced_soundly() {
    let mut c = Builder::default();
    let bytes: Vec<Term> = (0..400).map(|_| c.input(8, 0)).collect();
    let sum = bytes.iter().copied().reduce(|sum, byte| c.terms.binary(Add, sum, byte)).unwrap();
    assert_eq!(c.terms.variables(sum).len(), 400);
    c.assume(sum, Equal, 0);
    let target = c.test(bytes[7], Equal, 9);
    assert_eq!(c.solution(target).len(), 2);
}

#[test]
fn a_question_is_not_worked_on_twice() {
    let (mut c, mut solver) = (Builder::default(), Solver::new(SolverKind::None));
    let prime = c.factoring(32, 1_000_000_000_000_000_003);
    let answers = [(); 2].map(|()| c.ask(&mut solver, prime, Reach::InProcess));
    assert_eq!(answers, [Answer::Unknown, Answer::Unknown]);
    assert_eq!(solver.statistics().layer(Layer::LocalSearch).asked, 1);
}

#[test]
fn every_solver_answers_repeatably_and_survives_its_limit() {
    for kind in [SolverKind::Z3, SolverKind::Cvc5, SolverKind::Cvc4] {
        assert!(kind.is_installed(), "install {}", kind.name());
        let mut solver = Solver::new(kind);
        let rounds = [(); 2].map(|()| {
            solver.reset();
            let (mut c, before) = (Builder::default(), solver.work());
            let questions = [
                (c.factoring(24, 4_000_037 * 4_000_039), 5),
                (c.factoring(8, 101 * 103), 100),
                (c.factoring(8, 10007), 100),
                (c.crc_equals(0x5DFF_24E9), 100),
                (c.timestamp(), 100),
            ];
            let answers =
                questions.map(|(target, effort)| solver.solve_externally(&mut c.terms, target, &c.values, effort));
            (answers, solver.work() - before)
        });
        assert_eq!(solver.take_failure(), None);
        assert_eq!(rounds[0], rounds[1], "{kind:?}");
        let is_right = matches!(
            rounds[0].0,
            [Answer::Unknown, Answer::Found(_), Answer::Impossible, Answer::Found(_), Answer::Found(_)]
        );
        assert!(is_right, "{kind:?}: {:?}", rounds[0]);
    }
}
