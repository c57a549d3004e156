//! The parser and the formatter, on examples and on random tables.

use dtl_grammar::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// The expression with every operation in parentheses.
fn grouped(source: &str, expression: &Expression) -> String {
    let inner = |part| grouped(source, part);
    match &expression.kind {
        ExpressionKind::Binary(operator, left, right) => {
            format!("({} {} {})", inner(left), operator.symbol(), inner(right))
        }
        ExpressionKind::Unary(operator, operand) => format!("({}{})", operator.symbol(), inner(operand)),
        ExpressionKind::Near { value, distance } => format!("({} +/- {})", inner(value), inner(distance)),
        ExpressionKind::As { value, ty } => format!("({} as {})", inner(value), ty.text),
        _ => expression.span.text(source).to_owned(),
    }
}

fn kind(text: &str) -> ExpressionKind {
    parse_value(text).unwrap().kind
}

/// The tree with no spans and no comments.
fn meaning(source: &str) -> String {
    let (mut file, errors) = parse(source);
    assert_eq!(errors, [], "in:\n{source}");
    file.comments.clear();
    let tree: String =
        format!("{file:?}").split("Span {").map(|part| part.split_once('}').map_or(part, |(_, rest)| rest)).collect();
    tree.replace("comment: Some()", "comment: None")
}

fn comments(source: &str) -> Vec<&str> {
    parse(source).0.comments.iter().map(|comment| comment.text(source)).collect()
}

#[test]
fn operators_bind_as_in_c() {
    for (text, expected) in [
        ("a + b * c - d", "((a + (b * c)) - d)"),
        (
            "a || b && c | d ^ e & f == g < h << i + j * k",
            "(a || (b && (c | (d ^ (e & (f == (g < (h << (i + (j * k))))))))))",
        ),
        ("a * b + c < d || e", "((((a * b) + c) < d) || e)"),
        ("-a[1] * *p->q", "((-a[1]) * (*p->q))"),
        ("&&_", "(&(&_))"),
        ("a && &b", "(a && (&b))"),
        ("1 + 2 +/- 3 * 4 as unsigned long", "(((1 + 2) +/- (3 * 4)) as unsigned long)"),
        ("f as int (*)(int, char)", "(f as int (*)(int, char))"),
    ] {
        assert_eq!(grouped(text, &parse_value(text).unwrap()), expected);
    }
}

#[test]
fn literals_have_the_values_that_c_gives_them() {
    for (text, value) in [("42", 42), ("0x1Fu", 31), ("0b101", 5), ("017", 15), ("10ULL", 10), ("0", 0), ("L'é'", 0xE9)]
    {
        assert_eq!(kind(text), ExpressionKind::Integer(value), "{text}");
    }
    let floats = [
        ("1.5", 1.5),
        (".5", 0.5),
        ("1e-3", 1e-3),
        ("0.1f", f64::from(0.1f32)),
        ("0x1p-3", 0.125),
        ("0x1.fp1", 3.875),
        ("0x1p-1074", 5e-324),
        ("0x1p-1075", 0.0),
        ("0x1.00000000000008p0", 1.0),
        ("0x1.00000000000018p0", 1.0 + 2.0 * f64::EPSILON),
        ("0x1.000000000000080000000000000000001p0", 1.0 + f64::EPSILON),
        ("0x1.fffffffffffffp1023", f64::MAX),
    ];
    for (text, value) in floats {
        assert_eq!(kind(text), ExpressionKind::Float(value), "{text}");
    }
    assert_eq!(kind(r"'\377'"), ExpressionKind::Character(0xFF));
    assert_eq!(kind(r#""a\n\0\x41" "b\1012é\u00e9""#), ExpressionKind::Text(b"a\n\0AbA2\xC3\xA9\xC3\xA9".to_vec()));
    assert!(matches!(kind("0xE+1"), ExpressionKind::Binary(BinaryOperator::Add, ..)));
    for text in ["08", "1x", "1uu", "1e999", "0x1.8", "''", "'ab'", r#""\x100""#, r#""\q""#, "1."] {
        assert!(parse_value(text).is_err(), "{text}");
    }
}

#[test]
fn keywords_are_names_where_they_cannot_be_keywords() {
    let source = "given:\n  map, link, &{ .given = times, .then = as } given s->only = let, times() times times\n    => state \
                  then r->do = unit, only times(real)\nunit:\n  () => _\n";
    let (file, errors) = parse(source);
    assert_eq!(errors, []);
    let sections: Vec<_> = file.sections().collect();
    assert_eq!([&sections[0].name.text, &sections[1].name.text], ["given", "unit"]);
    let row = &sections[0].rows[0];
    assert_eq!((row.arguments.len(), row.tail.given.len(), row.tail.then.len()), (3, 2, 2));
    assert_eq!(row.tail.given[1].times.as_ref().unwrap().kind, ExpressionKind::Name("times".to_owned()));
    assert!(row.tail.then[1].only.is_some());
}

#[test]
fn a_mistake_costs_its_own_line() {
    let source = "f:\n  1 2 => 3\n  [1, 2 => 3\n  4 => 4\n  5 => [1\n  6 => 6\n  \"a => 1\n  7 => (\ng:\n  8 => 8\n";
    let (file, errors) = parse(source);
    let line = |span: Span| source[..span.start].lines().count();
    assert_eq!(errors.iter().map(|error| line(error.span)).collect::<Vec<_>>(), [2, 3, 5, 7, 8]);
    assert_eq!(
        file.sections().flat_map(|section| &section.rows).map(|row| line(row.span)).collect::<Vec<_>>(),
        [4, 6, 10]
    );
}

#[test]
fn nesting_is_limited_in_every_form() {
    let count = 100_000;
    for text in [
        "(".repeat(count) + "1" + &")".repeat(count),
        "-".repeat(count) + "1",
        "1".to_owned() + &" + 1".repeat(count),
        "p".to_owned() + &"->next".repeat(count),
        "p".to_owned() + &"[0]".repeat(count),
        format!("{{ {} = 1 }}", ".a".repeat(count)),
        (0..200).fold("1".to_owned(), |inner, _| format!("({inner}){}", " + 1".repeat(50))),
    ] {
        assert!(parse_value(&text).unwrap_err().message.contains("nest more than"), "{}", &text[..20]);
    }
    assert!(parse_value(&("&{ .value = 1, .next = ".repeat(100) + "NULL" + &" }".repeat(100))).is_ok());
    assert!(parse_value(&format!("[{}]", "-1, ".repeat(count))).is_ok());
}

#[test]
fn the_formatter_gives_the_documented_layout() {
    let messy = "\n\n// top\nunit   \"a.c\"\nmap 0x10,4\n// about f\nf :// int f(int *p)\n\n\n\n&{.a=[1;2]} ,- 1 given g( )=1 times 2\n=>{1 ,2}\n\
                 \tthen *p=a*-b,p -> x [0]<=1 /* why */ @t // last\n   // below\nscenario \"s\"@t :\nlet r=&{\n// first\n.a=1,\n}as struct r *";
    let tidy = "// top\nunit \"a.c\"\nmap 0x10, 4\n\n// about f\nf:  // int f(int *p)\n\n  &{ .a = [1; 2] }, -1 given g() = 1 times 2\n    => {1, 2}\n    \
                then *p = a * -b, p->x[0] <= 1 /* why */ @t  // last\n  // below\n\nscenario \"s\" @t:\n  let r = &{\n    // first\n    .a = 1,\n  } as struct r *\n";
    assert_eq!(format(messy).unwrap(), tidy);
    let windows = |text: &str| format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    assert_eq!(format(&windows(messy)).unwrap(), windows(tidy));
}

/// The formula with every operation in parentheses.
fn grouped_formula(formula: &str) -> String {
    fn show(term: &statechart::Term, source: &str) -> String {
        use statechart::TermKind::*;
        let inner = |part| show(part, source);
        let within = |times: &statechart::Interval| format!("{}..{:?}", times.low, times.high).replace("0..None", "");
        match &term.kind {
            Not(operand) => format!("(!{})", inner(operand)),
            Binary(operator, left, right) => format!("({} {} {})", inner(left), operator.symbol(), inner(right)),
            Implies(left, right) => format!("({} implies {})", inner(left), inner(right)),
            Next(body) => format!("(next {})", inner(body)),
            Eventually(times, body) => format!("(eventually{} {})", within(times), inner(body)),
            Always(times, body) => format!("(always{} {})", within(times), inner(body)),
            Until(left, times, right) => format!("({} until{} {})", inner(left), within(times), inner(right)),
            Release(left, times, right) => format!("({} release{} {})", inner(left), within(times), inner(right)),
            Number(value) => value.to_string(),
            _ => term.span.text(source).to_owned(),
        }
    }
    let source = format!("property \"p\" of m:\n  {formula}\n");
    let (file, errors) = parse(&source);
    assert_eq!(errors, [], "{formula}");
    let statechart::ModelKind::Property(property) = &file.models().next().unwrap().kind else { panic!("{formula}") };
    show(&property.formula, &source)
}

#[test]
fn temporal_operators_bind_between_the_logical_and_the_other_operators_of_c() {
    for (formula, expected) in [
        ("a implies b implies c until d release e", "(a implies (b implies (c until (d release e))))"),
        ("a || b && c until d", "((a || (b && c)) until d)"),
        ("!next x + 1 == 2 && in P", "((!(next ((x + 1) == 2))) && in P)"),
        ("(a + b) * c - d - true", "((((a + b) * c) - d) - 1)"),
        ("a == always e(1, -2) | b || c", "((a == (always (e(1, -2) | b))) || c)"),
        ("eventually within 3.. -x < 1", "(eventually3..None ((0 - x) < 1))"),
        ("a until within 1..2 3 < x", "(a until1..Some(2) (3 < x))"),
    ] {
        assert_eq!(grouped_formula(formula), expected);
    }
}

#[test]
fn a_formula_may_be_wide_but_not_deep() {
    let errors = |formula: String| parse(&format!("property \"p\" of m:\n  {formula}a\n")).1;
    for (opening, closing) in [("next ", ""), ("a implies ", ""), ("a until ", ""), ("(", ")")] {
        let nested = |depth| errors(format!("{}e(1){} && ", opening.repeat(depth), closing.repeat(depth)));
        assert_eq!(nested(64), [], "{opening}");
        assert!(nested(65)[0].message.contains("nests more than 64"), "{opening}");
    }
    assert_eq!(errors("next next (a until a) && ".repeat(100)), []);
}

#[test]
fn every_mistake_in_a_statechart_is_reported_in_one_run() {
    let source = r#"machine m extra:  // expected `:`, found `extra`
  var x 0..1  // expected `:`, found `0`
  var given: bool  // expected a name, found the keyword `given`
  event e(n: 0..1)  // expected `=` at the end
  event f =  // expected a call
  event g = go(1 2)  // unexpected `2`
  clock wait(ms) = tick(ms) every 0  // at least 1 apart
  state 3 {  // expected a name for the state, found `3`
    state Inner when  // expected 1 value
    P  // expected `->`, `after` or `on` at the end
  }
  state P {
    var y: 0..1  // holds for the whole machine
    entry do x = 1
    entry emit f  // the second `entry`
    exit => 1  // a result belongs to a transition
  }
  P on e { state Q }  // takes no braces
  P on e if x + )  // closes nothing
  P on e if x +  // expected a number, a variable or `in STATE` at the end
  P -> deep Q  // expected `history`, found `Q`
  history P  // belongs to a transition's target
f:
  1 => 2
scenario "s" # :  // unexpected `#`
property "p" of state:
  always x == 09  // is not a number
  depth all 3  // expected `loops`, found `3`
interaction "i":
  with a: clock, b  // expected `:` at the end
  opt { a.e } else { a.e }  // unexpected `else` before a brace
  alt {
    a.  // expected an event at the end
  } else {
    go(1) sends a.e => ?  // it has no `?`
  }
  loop 3..1 { a.e }  // this range is empty
  { a.e }  // expected an object, found `{`
  a.e @tag  // tags go in the header
"#;
    let (file, errors) = parse(source);
    let wanted = source.lines().enumerate().filter_map(|(index, line)| Some((index, line.split_once("// ")?.1)));
    let mut found = errors.iter().map(|error| (source[..error.span.start].matches('\n').count(), &error.message));
    for (line, words) in wanted {
        let (own_line, message) = found.next().unwrap();
        assert!(own_line == line && message.contains(words), "line {line}: {words}, but line {own_line}: {message}");
    }
    assert_eq!(found.next(), None);
    assert!(matches!(&file.blocks[..], [Block::Section(section)] if section.rows.len() == 1));
}

#[test]
fn some_words_of_statecharts_are_keywords_only_in_their_place() {
    let source = "machine clock:\n  var bool: bool\n  event every(all: -2..-1) = state(on, every)\n  \
                  clock of(loops) = next(loops) every 2\n  state alt when in\n  alt on every if all < bool then emit = 1\n\
                  interaction \"i\":\n  with with: clock\n  with.every(-1)\n  opt { ensure(1) sends with.every(-2) }\n";
    let (file, errors) = parse(source);
    assert_eq!((errors, file.models().count()), (vec![], 2));
}

/// Tokens parted by `\u{1}`, or by `\u{2}` where the line may break.
fn value() -> impl Strategy<Value = String> {
    let atoms = ["_", "?", "1", "0x1F", "1.5", "'a'", "\"s // t\"", "name", "times", "map", "$max", "`a ? b : c`"];
    prop::sample::select(atoms.to_vec()).prop_map(str::to_owned).prop_recursive(4, 24, 3, |inner| {
        let list = || prop::collection::vec(inner.clone(), 0..3).prop_map(|items| items.join("\u{1},\u{2}"));
        let pick = |words: &'static [&'static str]| prop::sample::select(words);
        prop_oneof![
            (pick(&["-", "+", "&", "&&", "*", "!"]), inner.clone())
                .prop_map(|(operator, a)| format!("{operator}\u{1}{a}")),
            (inner.clone(), pick(&["+", "-", "*", "/", "&", "&&", "<", "==", "|"]), inner.clone())
                .prop_map(|(a, operator, b)| format!("{a}\u{1}{operator}\u{1}{b}")),
            list().prop_map(|items| format!("[\u{2}{items}\u{2}]")),
            list().prop_map(|items| format!("call\u{1}(\u{2}{items}\u{2})")),
            inner.clone().prop_map(|a| format!("{{\u{2}.\u{1}given\u{1}=\u{2}{a}\u{2}}}")),
            inner.clone().prop_map(|a| format!("(\u{2}{a}\u{1}as char[4]\u{2})\u{1}->\u{1}then")),
        ]
    })
}

fn table() -> impl Strategy<Value = String> {
    let row = (value(), value(), value(), value()).prop_map(|(a, b, c, d)| {
        format!("1\u{1},\u{2}{a}\u{2}given\u{1}x\u{1}=\u{1}{b}\u{2}=>\u{1}{c}\u{2}then\u{1}{d}\u{1}@tag\u{3}")
    });
    let block =
        (prop::collection::vec(row, 0..3), value(), any::<bool>()).prop_map(|(rows, a, is_section)| match is_section {
            true => format!("f :\u{3}ensure\u{1}{a}\u{3}{}", rows.concat()),
            false => format!("scenario \"s\"\u{1}:\u{3}let\u{1}v\u{1}=\u{1}{a}\u{3}"),
        });
    prop::collection::vec(block, 0..3).prop_map(|blocks| format!("\u{3}unit\u{1}\"a.c\"\u{3}{}", blocks.concat()))
}

fn spaced(table: &str, choices: &[usize]) -> String {
    const GAPS: [&str; 9] =
        [" ", "\t ", " /* c */ ", "\n", "\n\n\n  ", " // c\n", "\n  // c\n", "\n// c\n\n", " /* c\n */ "];
    let gap = |(position, letter): (usize, char)| {
        let choice = choices[position % choices.len()];
        match letter {
            '\u{1}' => GAPS[choice % 3].to_owned(),
            '\u{2}' => GAPS[choice % 9].to_owned(),
            '\u{3}' => GAPS[3 + choice % 6].to_owned(),
            _ => letter.to_string(),
        }
    };
    table.chars().enumerate().map(gap).collect()
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn layout_changes_no_meaning_and_loses_no_comment(table in table(), choices in prop::collection::vec(0..18usize, 1..40)) {
        let source = spaced(&table, &choices);
        let formatted = format(&source).unwrap();
        prop_assert_eq!(meaning(&source), meaning(&spaced(&table, &[0])));
        prop_assert_eq!(meaning(&formatted), meaning(&source));
        prop_assert_eq!(comments(&formatted), comments(&source));
        prop_assert_eq!(format(&formatted).unwrap(), formatted);
    }

    #[test]
    fn damaged_tables_give_errors_inside_the_text(table in table(), cuts in prop::collection::vec((any::<usize>(), any::<char>()), 1..4)) {
        let mut letters: Vec<char> = spaced(&table, &[0, 3, 5]).chars().collect();
        for (position, letter) in cuts {
            let length = letters.len();
            letters[position % length] = letter;
        }
        let source: String = letters.into_iter().collect();
        let errors = parse(&source).1;
        prop_assert!(errors.iter().all(|error| source.get(error.span.range()).is_some()));
        prop_assert_eq!(format(&source).is_ok(), errors.is_empty());
    }

    #[test]
    fn a_quoted_text_reads_back(text in any::<String>()) {
        prop_assert_eq!(kind(&quote(&text)), ExpressionKind::Text(text.into_bytes()));
    }

    #[test]
    fn a_hexadecimal_float_is_exact(exponent in 0..2047u64, fraction in 0..1u64 << 52) {
        let text = format!("0x{}.{fraction:013x}p{}", u8::from(exponent > 0), exponent.max(1) as i64 - 1023);
        prop_assert_eq!(kind(&text), ExpressionKind::Float(f64::from_bits(exponent << 52 | fraction)));
    }
}
