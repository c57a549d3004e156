//! Goals and spans are in the words of the source.

use dtl_ir::{Formula, GoalKind, Operation, Program};

use crate::load;

/// The texts of the goals that are not entries, each with the words at its span.
fn goals(program: &Program) -> Vec<(&str, String)> {
    let own = program.own_functions();
    let goals = program.goals.iter().filter(|goal| own.contains(&goal.function));
    let counted = goals.filter(|goal| !matches!(goal.kind, GoalKind::Entry | GoalKind::Hidden));
    counted.map(|goal| (goal.text.as_str(), program.words(goal.span))).collect()
}

#[track_caller]
fn check(text: impl AsRef<[u8]>, expected: &[&str]) {
    assert_eq!(goals(&load(text).program).into_iter().map(|(text, _)| text).collect::<Vec<_>>(), expected);
}

#[test]
fn conditions() {
    check("int f(int x, int *p) { return (x>1) && !p ? -x : 0; }", &["!(x>1)", "x>1", "!p", "p"]);
    check(
        "int g(int); int f(int *p) { if (p[0] ? *p : g(1 + 2)) return 1; }",
        &["!p[0]", "p[0]", "!*p", "*p", "!g(1 + 2)", "g(1 + 2)"],
    );
    check(
        "int f(int x) { if ((x & 1) /* odd */\n == \\\n (x >> 1)) return 1; }",
        &["!((x & 1) == (x >> 1))", "(x & 1) == (x >> 1)"],
    );
    check("int f(int x) { if (__builtin_expect(!!(x < 0), 0)) return 1; }", &["!(x < 0)", "x < 0"]);
    check("_Bool f(int x, int y) { return x ? y : 2; }", &["!x", "x", "!y", "y"]);
    check("int f(int *p) { return __sync_bool_compare_and_swap(p, 1, 2); }", &[]);
}

#[test]
fn cases() {
    let text = "enum { ADD, DIV };\n#define LAST 9\nint f(int op) { switch (op & 15) { case DIV: return 1; case LAST: default: return 2; } }";
    check(text, &["(op & 15) == DIV", "(op & 15) == LAST || (op & 15) is no case"]);
}

#[test]
fn macros_keep_their_names() {
    let registers = "#define STATUS (*(volatile int *)0x4000)\n#define READY (1 << 2)\n";
    check(
        format!("{registers}void f(void) {{ while (!(STATUS & READY)); }}"),
        &["!(STATUS & READY)", "STATUS & READY"],
    );
    check("#include <ctype.h>\nint f(int c) { if (isdigit(c)) return 1; }", &["!isdigit(c)", "isdigit(c)"]);
    check(
        "#include <assert.h>\n#include <stddef.h>\nvoid f(int *p) { assert(p != NULL); }",
        &["!(p != NULL)", "p != NULL"],
    );
}

#[test]
fn a_condition_inside_a_macro_has_the_span_of_its_use() {
    let program =
        load("#define TOP 9\n#define MIN(a, b) ((a) < (b) ? (a) : (b))\nint f(int x) { return MIN(x,\n TOP); }")
            .program;
    let place = "MIN(x, TOP)".to_owned();
    assert_eq!(goals(&program), [("!(x < TOP) in MIN", place.clone()), ("x < TOP in MIN", place)]);
}

#[test]
fn text_that_gives_no_tokens_is_stepped_over() {
    let text = "#define LOG(...)\n#define GLUE(a, b) a##b\nint f(int x, int x1) {\n#if 0\n if (don't\n#endif\n LOG(1,\n 2); \
                _Pragma(\"GCC diagnostic push\") if (GLUE(x, 1) > __LINE__) return 1;\n#undef LOG\nint LOG = x; return !LOG; }";
    check(text, &["!(GLUE(x, 1) > __LINE__)", "GLUE(x, 1) > __LINE__", "!LOG", "LOG"]);
}

#[test]
fn files_as_people_save_them() {
    let text = b"\xef\xbb\xbf/* caf\xe9 */\r\n#define N \\\r\n 3\r\nint f(char *s)\r\n{\r\n\treturn \"\xe9\"[0] + (*s == N);\r\n}";
    let program = load(text).program;
    assert_eq!(goals(&program)[1], ("*s == N", "*s == N".to_owned()));
    assert_eq!(program.goals[1].span.line, 6);
    assert_eq!(program.variables[0].initial, b"\xe9\0");
}

#[test]
fn places_are_those_of_the_file_whatever_line_directives_say() {
    let function = |number: u32| format!("int f{number}(int x) {{ return x > TOP; }}\n");
    let parts = [
        "#define TOP 9\n#line 400 \"grammar.y\"\n",
        "#if 0\n#line 7 \"other.y\"\n#endif\n",
        "#include <stddef.h>\n\n\n\n\n\n\n\n\n\n\n",
        "#line 400 \"grammar.y\"\n",
        "#line 2\n",
        "# 30 \"unit.c\"\n",
        "#line TOP\n",
    ];
    let text: String = (0..).zip(parts).map(|(number, part)| part.to_owned() + &function(number)).collect();
    let program = load(&text).program;
    let lines: Vec<u32> = program.own_functions().iter().map(|&id| program.function(id).span.line).collect();
    let real = (1..).zip(text.lines()).filter(|(_, line)| line.starts_with("int f")).map(|(number, _)| number);
    assert_eq!(lines, Vec::from_iter(real));
    assert_eq!(
        goals(&program),
        [("!(x > TOP)", "x > TOP".to_owned()), ("x > TOP", "x > TOP".to_owned())]
            .iter()
            .cycle()
            .take(14)
            .cloned()
            .collect::<Vec<_>>()
    );
}

/// glibc 2.43 wraps `strchr` and its kin in this way.
#[test]
fn a_macro_that_chooses_by_type_does_not_show() {
    let header = "char *find(const char *, int);\n#define KEEP(p, call) _Generic(0 ? (p) : (void *)1, const void *: (const char *)(call), default: call)\n\
                  #define find(s, c) KEEP(s, find(s, c))\n";
    check(
        format!("{header}int f(const char *s, char *t) {{ return find(s, 1) && find(t, 2); }}"),
        &["!find(s, 1)", "find(s, 1)", "!find(t, 2)", "find(t, 2)"],
    );
}

#[test]
fn operations_have_the_spans_of_their_text() {
    let program =
        load("struct s { int a[2]; }; int g(int);\nvoid f(struct s *p, int i) { (p->a[1]) = (i + 1) * g((*p).a[0]); }")
            .program;
    let function = program.function(program.own_functions()[0]);
    let instructions = &function.body.as_ref().unwrap().blocks[0].instructions;
    let words: Vec<_> = instructions.iter().map(|instruction| program.words(instruction.span)).collect();
    assert_eq!(words, ["i + 1", "(*p).a[0]", "g((*p).a[0])", "(i + 1) * g((*p).a[0])", "p->a[1]"]);
    assert!(matches!(&instructions[2].operation, Operation::Call(call) if program.words(call.callee_span) == "g"));
    assert_eq!(program.words(function.span), "f");
    assert!(program.words(function.extent).starts_with("void f(") && program.words(function.extent).ends_with("); }"));
}

#[test]
fn a_decision_has_its_formula() {
    let program = load("int f(int a, int b, int c) { return a && !(b || c) && 1; }").program;
    let [a, b, c] = [0, 1, 2].map(|number| Formula::Condition(dtl_ir::ConditionId(number)));
    let [decision] = &program.decisions[..] else { panic!("{:?}", program.decisions) };
    assert_eq!(
        decision.formula,
        Formula::And(vec![a, Formula::Not(Box::new(Formula::Or(vec![b, c]))), Formula::Constant(true)])
    );
    assert_eq!(program.words(decision.span), "a && !(b || c) && 1");
}
