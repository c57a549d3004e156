//! MC/DC: the probes against a brute-force reading of the definition, and then the commands.

use std::collections::BTreeSet;

use dtl::goals::criteria::{self, Criterion, decision::layouts};
use dtl::table::Table;
use dtl::table::replay::goals_of_tests;
use dtl_ir::GoalKind;
use fastrand::Rng;

use crate::{Project, assert_has};

const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "g"];

enum Formula {
    Input(usize),
    Not(Box<Formula>),
    Both(Box<[Formula; 2]>),
    Either(Box<[Formula; 2]>),
}

impl Formula {
    fn random(rng: &mut Rng, inputs: std::ops::Range<usize>) -> Self {
        let formula = if inputs.len() == 1 {
            Self::Input(inputs.start)
        } else {
            let middle = rng.usize(inputs.start + 1..inputs.end);
            let sides = Box::new([inputs.start..middle, middle..inputs.end].map(|part| Self::random(rng, part)));
            if rng.bool() { Self::Both(sides) } else { Self::Either(sides) }
        };
        if rng.u8(..4) == 0 { Self::Not(Box::new(formula)) } else { formula }
    }

    fn text(&self) -> String {
        match self {
            Self::Input(input) => NAMES[*input].to_owned(),
            Self::Not(operand) => format!("!{}", operand.text()),
            Self::Both(sides) => format!("({} && {})", sides[0].text(), sides[1].text()),
            Self::Either(sides) => format!("({} || {})", sides[0].text(), sides[1].text()),
        }
    }

    /// `values` and `evaluated` have a bit for each input.
    fn value(&self, values: u32, evaluated: &mut u32) -> bool {
        match self {
            Self::Input(input) => {
                *evaluated |= 1 << input;
                values >> input & 1 == 1
            }
            Self::Not(operand) => !operand.value(values, evaluated),
            Self::Both(sides) => sides[0].value(values, evaluated) && sides[1].value(values, evaluated),
            Self::Either(sides) => sides[0].value(values, evaluated) || sides[1].value(values, evaluated),
        }
    }

    /// It was evaluated, and with some values of those that were not, turning it alone turns the result.
    fn is_decided_by(&self, input: usize, values: u32) -> bool {
        let mut evaluated = 0;
        let result = self.value(values, &mut evaluated);
        let mut completions = (0..1 << NAMES.len()).filter(|other| (other ^ values) & evaluated == 0);
        evaluated >> input & 1 == 1 && completions.any(|other| self.value(other ^ 1 << input, &mut 0) != result)
    }
}

#[test]
fn verdicts_agree_with_the_definition() {
    let mut rng = Rng::with_seed(6);
    let sizes: Vec<usize> = (0..60).map(|number| 1 + number % NAMES.len()).collect();
    let formulas: Vec<Formula> = sizes.iter().map(|&size| Formula::random(&mut rng, 0..size)).collect();
    let (mut source, mut table, mut rows) = (String::new(), String::new(), Vec::new());
    for (number, (formula, &size)) in formulas.iter().zip(&sizes).enumerate() {
        let parameters = NAMES[..size].iter().map(|name| format!("int {name}")).collect::<Vec<_>>().join(", ");
        source += &format!("int f{number}({parameters}) {{ if ({}) return 1; return 0; }}\n", formula.text());
        table += &format!("f{number}:\n");
        for values in 0..1u32 << size {
            table +=
                &((0..size).map(|input| (values >> input & 1).to_string()).collect::<Vec<_>>().join(", ") + " => ?\n");
            rows.push((number, values));
        }
    }
    let project = Project::new(&[("t.c", &source), ("t.dtl", &table)]);
    let (_, unit, suite) = Table::open(&project.path("t.dtl"), None, &[], &Default::default()).unwrap();
    let mut program = unit.program.clone();
    criteria::instrument(&mut program, &[Criterion::Mcdc]);

    for ((number, values), goals) in rows.into_iter().zip(goals_of_tests(&program, &suite)) {
        let (formula, layout) = (&formulas[number], layouts(&program.decisions[number].formula).remove(0));
        let position = |condition| layout.conditions.iter().position(|&own| own == condition).unwrap();
        let (mut shown, mut vector) = (BTreeSet::new(), vec![None; sizes[number]]);
        for goal in goals {
            match program.goal(goal).kind {
                GoalKind::Independence { condition, value } => assert!(shown.insert((position(condition), value))),
                GoalKind::Outcome { condition, value } => vector[position(condition)] = Some(value),
                _ => {}
            }
        }
        let decides: Vec<bool> = (0..sizes[number]).map(|input| formula.is_decided_by(input, values)).collect();
        let expected =
            (0..sizes[number]).filter(|&input| decides[input]).map(|input| (input, values >> input & 1 == 1));
        assert_eq!(shown, expected.collect(), "{} with {values:06b}", formula.text());
        assert_eq!(layout.unmasked(&vector), decides, "{} with {values:06b}", formula.text());
    }
}

#[test]
fn independent_conditions_take_one_row_more_than_there_are() {
    let source = "\
int all(int a, int b, int c, int d, int e) { return a > 9 && b == 4 && c < -3 && d != 0 && e > 70; }
int mixed(int a, int b, int c) { return a == 5 && (b > 20 || c == 77); }
int nested(int a, int b, int c, int d) { return a == 1 || (b == 2 && (c == 3 || d == 4)); }
";
    let project = Project::new(&[("t.c", source)]);
    project.output("dtlgen t.c --criterion mcdc --record");
    let counts: Vec<usize> =
        project.read("t.dtl").split("\n\n").skip(1).map(|rows| rows.matches("=>").count()).collect();
    assert_eq!(counts, [6, 4, 5], "{}", project.read("t.dtl"));
    assert_has(&project.output("dtl test --criterion mcdc --fail-under 100"), &["12 of 12 conditions"]);
    project.output("dtlgen t.c --criterion mcdc --check");
}

const GATE: &str = "int gate(int a, int b, int c)\n{\n    return (a || b) && c;\n}\n";

#[test]
fn reports_show_the_masked_condition_and_the_pairs() {
    let project = Project::new(&[("t.c", GATE), ("t.dtl", "gate:\n  1, 0, 0 => 0\n  0, 1, 1 => 1\n  0, 0, 0 => 0\n")]);
    let text = project.output("dtl test --criterion mcdc --html out --effort 0");
    assert_has(&text, &["t.c:3: gate: a decides\n", "7 of  7 goals", "2 of  3 conditions"]);
    let page = project.read("out/t.c.html");
    let pairs = r#"<td class="pair open">none</td><td class="pair">2 and 1</td><td class="pair">2 and 3</td>"#;
    assert_has(
        &page,
        &[pairs, r#"<td>3</td><td class="faint">T</td><td class="faint">–</td><td class="covered">F</td>"#],
    );
}

#[test]
fn no_evaluation_inherits_from_the_one_before() {
    let source = "int count(const int *p)\n{\n    int n = 0;\n    for (int i = 0; i < 6; i += 3)\n        \
                  n += (p[i] || p[i + 1]) && p[i + 2];\n    return n;\n}\n";
    let project = Project::new(&[("t.c", source), ("t.dtl", "count:\n  [1, 0, 0, 0, 1, 1] => 1\n")]);
    let text = project.output("dtl test --criterion mcdc");
    assert_has(&text, &["count: p[i] decides\n", "count: !p[i] decides\n"]);
    assert!(!text.contains("count: p[i + 1] decides"), "{text}");
}

#[test]
fn long_decisions_and_choices_can_be_covered() {
    let cases = (0..70).map(|number| format!("x == {number}")).collect::<Vec<_>>().join(" || ");
    let source = format!(
        "int many(int x) {{ return {cases}; }}\nint pick(int x, int c, int a, int b) {{ return x && (c ? a > 3 : b > 4); }}\n"
    );
    let project = Project::new(&[("t.c", &source)]);
    project.output("dtlgen t.c --criterion mcdc --record");
    assert_has(&project.output("dtl test --criterion mcdc --fail-under 100"), &["74 of  74 conditions"]);
}

/// Each operand of `&`, `|` and `^` is a condition. They are all evaluated, but the `&&` and `||` around them may not be.
#[test]
fn bitwise_operands_agree_with_the_definition() {
    type Meaning = fn([bool; 4]) -> bool;
    let formulas: [(&str, Meaning); 5] = [
        ("a & b & c & d", |[a, b, c, d]| a & b & c & d),
        ("(a | b) & (c ^ d)", |[a, b, c, d]| (a | b) & (c ^ d)),
        ("(a & !b) | (c > 0 & d != 0)", |[a, b, c, d]| (a & !b) | (c & d)),
        ("(a | b) && (c & d)", |[a, b, c, d]| (a | b) && (c & d)),
        ("!(a & b & c) || d", |[a, b, c, d]| !(a & b & c) || d),
    ];
    let inputs = |values: usize| std::array::from_fn(|input| values >> input & 1 == 1);
    let rows: String = (0..16).map(|values| inputs(values).map(|own| own.to_string()).join(", ") + " => ?\n").collect();
    for (text, meaning) in formulas {
        let source = format!("int f(_Bool a, _Bool b, _Bool c, _Bool d) {{ return {text}; }}");
        let project = Project::new(&[("t.c", &source), ("t.dtl", &format!("f:\n{rows}"))]);
        let (_, unit, suite) = Table::open(&project.path("t.dtl"), None, &[], &Default::default()).unwrap();
        let mut program = unit.program.clone();
        criteria::instrument(&mut program, &[Criterion::Mcdc]);
        for (values, goals) in goals_of_tests(&program, &suite).into_iter().enumerate() {
            let shown = goals
                .iter()
                .map(|&goal| program.goal(goal))
                .filter(|goal| matches!(goal.kind, GoalKind::Independence { .. }));
            let input = |text: &str| text.find(['a', 'b', 'c', 'd']).map(|at| usize::from(text.as_bytes()[at] - b'a'));
            let shown: BTreeSet<_> =
                shown.map(|goal| (input(&goal.text).unwrap(), !goal.text.starts_with('!'))).collect();
            // What a short circuit skips could have had any value.
            let skipped = match (text.split_once(" && "), text.split_once(" || ")) {
                (Some(_), _) if values & 3 == 0 => 0b1100,
                (_, Some(_)) if values & 7 != 7 => 0b1000,
                _ => 0,
            };
            let decides = |input: &usize| {
                let mut alike = (0..16).filter(|other| (other ^ values) & !skipped == 0);
                skipped >> input & 1 == 0
                    && alike.any(|other| meaning(inputs(other)) != meaning(inputs(other ^ 1 << input)))
            };
            let expected: BTreeSet<_> = (0..4).filter(decides).map(|input| (input, inputs(values)[input])).collect();
            assert_eq!(shown, expected, "{text} with {values:04b}");
        }
    }
}

#[test]
fn each_comparison_under_a_bitwise_and_has_to_decide_alone() {
    let source = "int all(int a, int b, int c) { if ((a > 0) & (b > 0) & (c > 0)) return 1; return 0; }\n";
    let project = Project::new(&[("t.c", source), ("t.dtl", "all:\n  1, 1, 1 => 1\n  0, 0, 0 => 0\n")]);
    assert_has(&project.output("dtl test --criterion mcdc"), &["0 of  3 conditions"]);
    project.output("rm t.dtl && dtlgen t.c --criterion mcdc --record");
    assert_has(&project.output("dtl test --criterion mcdc --fail-under 100"), &["4 passed", "3 of  3 conditions"]);
}
