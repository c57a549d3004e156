//! C text in a table.

use dtl_c::{Binding, ExpressionError, Unit};
use dtl_ir::{BitField, address};
use proptest::prelude::*;

use crate::load;

const UNIT: &str = r#"
#include <errno.h>
#include <stddef.h>
typedef struct ring { int head; unsigned : 10, full : 1; char buf[8]; } ring_t;
enum mode { FAST = 1, SAFE = 2 };
static ring_t shared;
static const int count = 3;
struct handle *handle;
#define SIZE (sizeof shared.buf)
#define COUNT_PLUS(x) (count + (x))
#define SUM(first, ...) (first __VA_OPT__(+ SECOND(__VA_ARGS__)))
#define SECOND(rest...) (0, ## rest)
#define QUOTE(x) #x
#define GLUE(a, b) a ## b
#define PORT (*(volatile unsigned *)0x40020000)
#define head_of(r) (r)->head
#define value 99
#define UNDEFINED_AGAIN 1
#undef UNDEFINED_AGAIN
int size(const ring_t *r) { return r->head; }
"#;

fn bindings(unit: &mut Unit, list: &[(&str, &str)]) -> Vec<Binding> {
    list.iter().map(|&(name, ty)| Binding { name: name.to_owned(), ty: unit.type_named(ty).unwrap() }).collect()
}

#[test]
fn constants() {
    let mut unit = load(UNIT);
    let cases = [
        ("FAST | SAFE", "int", 3),
        ("SIZE - 1", "unsigned long", 7),
        ("-EINVAL", "int", -22i32 as u32 as u64),
        ("offsetof(ring_t, buf)", "unsigned long", 6),
        ("sizeof QUOTE(a  \"b\")", "unsigned long", 6),
        ("GLUE(0x, 1F) + GLUE(, 1) + SUM(1)", "int", 33),
        ("(char)'a'", "char", 97),
        ("-__builtin_inf()", "double", f64::NEG_INFINITY.to_bits()),
        ("NULL", "void *", 0),
    ];
    for (text, ty, bits) in cases {
        let expression = unit.expression(text, &[]).unwrap();
        assert_eq!((unit.program.types.name(expression.ty).as_str(), expression.constant), (ty, Some(bits)), "{text}");
        assert_eq!(expression.place, None);
    }
    let size = unit.function("size").unwrap();
    assert_eq!(unit.expression("size", &[]).unwrap().constant, Some(address::of_function(size)));
}

#[test]
fn places() {
    let mut unit = load(UNIT);
    let start = address::of_variable(unit.variable("shared").unwrap());
    let mut place = |text| unit.expression(text, &[]).unwrap().place.map(|place| (place.constant_address, place.field));
    assert_eq!(place("shared.buf[7]"), Some((Some(start + 13), None)));
    assert_eq!(place("shared.full"), Some((Some(start + 5), Some(BitField { shift: 2, width: 1 }))));
    assert_eq!(place("PORT"), Some((Some(0x4002_0000), None)));
    assert_eq!(place("errno"), Some((None, None)));
    assert_eq!(place("*handle"), Some((None, None)));
    assert_eq!(place("shared.head = 1"), None);
    let buffer = unit.expression("shared.buf", &[]).unwrap();
    assert_eq!((unit.program.types.name(buffer.ty).as_str(), buffer.constant), ("char[8]", Some(start + 6)));
    dtl_ir::verify(&unit.program).unwrap();
}

#[test]
fn bindings_hide_names_but_not_from_macros() {
    let mut unit = load(UNIT);
    let list = bindings(
        &mut unit,
        &[("count", "long"), ("value", "int"), ("ring_t", "ring_t *"), ("head", "ring_t"), ("$result", "int")],
    );
    let mut used = |text| unit.expression(text, &list).unwrap().used_bindings;
    assert_eq!(used("COUNT_PLUS(value)"), [1]);
    assert_eq!(used("COUNT_PLUS(count)"), [0]);
    assert_eq!(used("(ring_t)->head + head_of(ring_t)"), [2]);
    assert_eq!(used("size(&head) == $result && __dtl_length(ring_t) > SUM(1, 2)"), [2, 3, 4]);
    let sum = unit.expression("head.head + value", &list).unwrap();
    assert!(unit.program.text(sum.value).ends_with("b0:\n  r5 = load i32 r3\n  r6 = add i32 r5, r1\n  return r6\n"));
    assert_eq!(unit.expression("head.head + value", &list).unwrap(), sum);
    dtl_ir::verify(&unit.program).unwrap();
}

#[test]
fn mistakes() {
    let mut unit = load(UNIT);
    let cases = [
        ("shaerd.head", "unknown name `shaerd`", Some("shared")),
        ("head_off(0)", "unknown name `head_off`", Some("head_of")),
        ("UNDEFINED_AGAIN", "unknown name `UNDEFINED_AGAIN`", None),
        ("shared.hed", "`ring_t` has no member `hed`", Some("head")),
        ("shared->head", "expected a pointer (use `.`), found `ring_t`", None),
        ("size()", "the function takes 1 argument(s), not 0", None),
        ("count = 4", "this is `const`, so it cannot be assigned to", None),
        ("GLUE(1)", "the macro `GLUE` takes 2 argument(s), not 1", None),
        ("1); } int x = (2", "unexpected `)`", None),
        ("1 +", "the text ends too early", None),
        (&format!("{}0{}", "SUM(".repeat(300), ")".repeat(300)), "the expansion of the macro `SUM` is too large", None),
        (&format!("{}x", "~".repeat(30_000)), "unknown name `x`", None),
        ("", "the text ends too early", None),
    ];
    for (text, message, nearest) in cases {
        let error = unit.expression(text, &[]).unwrap_err();
        assert_eq!((error.to_string().as_str(), error.nearest()), (message, nearest), "{text}");
    }
    assert_eq!(unit.type_named("rnig_t *").unwrap_err().nearest(), Some("ring_t"));
    assert_eq!(unit.type_named("struct rng").unwrap_err().nearest(), Some("ring"));
    assert_eq!(unit.type_named("shared"), Err(ExpressionError::Invalid("`shared` is not a type".to_owned())));
    let array = unit.type_named("const ring_t *[SIZE]").unwrap();
    assert_eq!(unit.program.types.name(array), "const ring_t *[8]");
}

/// Tokens in any order give an error or code that verifies, and never a panic.
#[test]
fn any_text() {
    let words = "shared handle size count PORT SIZE GLUE QUOTE SUM errno ring_t struct ring enum int void double __int128 sizeof \
                 typeof _Alignof __attribute__ asm goto case default switch if for break return __label__ __builtin_va_arg \
                 head buf full 0 1 -1 1.5 'a' \"s\" ( ( ( ) ) ) ({ }) { } [ ] . -> * & && + - / << ? : , ; = += ++ ! ... # \" '";
    let text = proptest::collection::vec(proptest::sample::select(words.split(' ').collect::<Vec<_>>()), 1..9);
    let unit = std::cell::RefCell::new(load(UNIT));
    let cases = std::env::var("PROPTEST_CASES").map_or(3000, |count| count.parse().unwrap());
    let config = ProptestConfig {
        cases,
        failure_persistence: None,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    };
    let outcome = proptest::test_runner::TestRunner::new(config).run(&text, |words| {
        let (mut unit, text) = (unit.borrow_mut(), words.join(" "));
        let messages = [unit.expression(&text, &[]).err(), unit.type_named(&text).err()];
        prop_assert!(messages.iter().flatten().all(|error| !error.to_string().is_empty()));
        Ok(())
    });
    outcome.unwrap();
    dtl_ir::verify(&unit.borrow().program).unwrap();
}
