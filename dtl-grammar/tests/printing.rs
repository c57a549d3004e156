//! What the printer makes of a built tree parses as that tree.

use dtl_grammar::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn expressions() -> impl Strategy<Value = Expression> {
    let leaves = prop_oneof![
        Just(Expression::any()),
        Just(Expression::pending()),
        Just(Expression::builtin("max")),
        prop::sample::select(&["x", "then", "_", "times", "exits"][..]).prop_map(Expression::name),
        any::<i64>().prop_map(Expression::decimal),
        any::<u64>().prop_map(Expression::hexadecimal),
        (prop::num::f64::NORMAL | prop::num::f64::ZERO | prop::num::f64::NEGATIVE).prop_map(Expression::float),
        any::<u8>().prop_map(Expression::character),
        any::<Vec<u8>>().prop_map(Expression::string),
    ];
    let operators = [BinaryOperator::Multiply, BinaryOperator::Subtract, BinaryOperator::BitAnd, BinaryOperator::Or];
    leaves.prop_recursive(4, 24, 3, move |inner| {
        let list = prop::collection::vec(inner.clone(), 0..3);
        prop_oneof![
            inner.clone().prop_map(Expression::address),
            inner.clone().prop_map(Expression::negated),
            inner.clone().prop_map(Expression::dereferenced),
            inner.clone().prop_map(|value| value.member("next")),
            inner.clone().prop_map(|value| value.element(-2)),
            inner.clone().prop_map(|value| value.repeated(3)),
            inner.clone().prop_map(|value| value.cast("struct s *")),
            inner.clone().prop_map(|value| Expression::braces(vec![Field::element("a", 1, value)])),
            list.clone().prop_map(Expression::array),
            (inner.clone(), list).prop_map(|(callee, arguments)| callee.call(arguments)),
            (inner.clone(), prop::sample::select(operators.to_vec()), inner)
                .prop_map(|(left, operator, right)| left.operation(operator, right)),
        ]
    })
}

/// The tree without its spans and spellings.
fn shape(expression: &Expression) -> String {
    use ExpressionKind::*;
    let own = match &expression.kind {
        Unary(operator, _) => operator.symbol().to_owned(),
        Binary(operator, ..) => operator.symbol().to_owned(),
        Member { member, through_pointer, .. } => format!("{} {through_pointer}", member.text),
        As { ty, .. } => ty.text.clone(),
        leaf if expression.children().is_empty() => format!("{leaf:?}"),
        other => format!("{:?}", std::mem::discriminant(other)),
    };
    format!("{own}({})", expression.children().into_iter().map(shape).collect::<Vec<_>>().join(", "))
}

fn shapes<'a>(expressions: impl Iterator<Item = &'a Expression>) -> Vec<String> {
    expressions.map(shape).collect()
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_printed_test_parses_as_its_tree(values in prop::collection::vec(expressions(), 1..6)) {
        let clauses: Vec<_> = values.iter().map(|value| Clause::equal(Expression::name("x"), value.clone())).collect();
        let outcome = Some(EndingKind::Returns(values[0].clone()).into());
        let tail = Tail { given: clauses.clone(), outcome, then: clauses, tags: vec![Word::built("tag")] };
        let (printer, row) = (Printer::default(), Row::built(values.clone(), tail.clone()));
        let call = Action::Call(Expression::name("f").call(values.clone()));
        let lines = [Line { step: Step::built(call, tail.clone()), remark: "one\nline".to_owned() }];
        let text = format!(
            "f:\n{}\n{}{}{}\n",
            printer.row(&row, "why"),
            printer.scenario_header("a \"title\"", ["model"]),
            printer.scenario_body(&lines, Wrap::EveryPart),
            printer.scenario_body(&lines, Wrap::ChecksOnly),
        );

        let (file, errors) = parse(&text);
        prop_assert_eq!(errors, [], "in:\n{}", text);
        let read = &file.sections().next().unwrap().rows[0];
        prop_assert_eq!(shapes(read.arguments.iter()), shapes(values.iter()));
        prop_assert_eq!(Printer { source: &text }.row_on_one_line(read), printer.row_on_one_line(&row));
        let steps = &file.scenarios().next().unwrap().steps;
        prop_assert_eq!((steps.len(), file.comments.len()), (2, 3));
        for own in steps.iter().map(|step| &step.tail).chain([&read.tail]) {
            prop_assert_eq!(shapes(own.expressions()), shapes(tail.expressions()));
        }
    }
}

#[test]
fn c_text_keeps_its_literals_and_needs_no_source() {
    let print = |code| Printer::default().expression(&Expression::from_c(code));
    assert_eq!(print("port->data[0x10]"), "port->data[0x10]");
    assert_eq!(print("*(int *)p"), "`*(int *)p`");
    assert_eq!(print("then"), "`then`");
}
