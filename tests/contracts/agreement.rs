//! The search gives a contract the meaning that the compiled test gives it.
//!
//! Each function ends in `x == v`, where `v` depends on the contract. Only a search that computes the same value as
//! the compiled code can write a row that takes that branch there.

use crate::generate;

const DECLARATIONS: &str = "#include <errno.h>
#define WORD (*(volatile unsigned *)0x40000000)
#define LOW (*(volatile unsigned short *)0x40000000)
#define HIGH (*(volatile unsigned short *)0x40000002)
#define DATA (*(volatile unsigned *)0x40000010)
union control { unsigned all; struct { unsigned enable : 1, mode : 3, divider : 12; } bits; };
#define CONTROL (*(volatile union control *)0x40000020)
struct pair { unsigned first, second; };
unsigned ask(void), level;
int fetch(unsigned char *bytes, struct pair *pair);
struct pair both(void);
void idle(void);
unsigned own(void) { return 5; }
void configure(unsigned to) { DATA = to + ask(); }
";

/// A contract, the statements that compute `v`, and the value that the language gives `v`.
const CASES: &[(&str, &str, u32)] = &[
    ("always given ask() = 1, ask() = 20", "v = ask(); v += 100 * ask(); v += 10000 * ask();", 202_001),
    ("always given ask() = 7 times 3, ask() = 900", "for (int i = 0; i < 5; i++) v += ask();", 1821),
    ("always given own() = 4000, own() = $real", "v = own(); v += own(); v += own();", 4010),
    ("always given both() = { 31, 4100 }", "struct pair p = both(); v = p.first + p.second;", 4131),
    (
        "always given fetch([1, 2], &{ .second = 7000 }) = 30",
        "unsigned char b[3] = { 9, 9, 9 }; struct pair p = { 1, 1 }; v = fetch(b, &p); \
         v += b[0] + b[1] + b[2] + p.first + p.second;",
        7042,
    ),
    ("always given level = 1, idle() do level = 6000 do errno = EIO", "idle(); v = level + errno;", 6005),
    ("always given idle(), idle() do DATA = 8123", "idle(); v = DATA; idle(); v += DATA;", 8123),
    ("always given $reads(DATA) = [4000, 30, 2]", "v = DATA; DATA = 9; v += DATA; v += DATA; v += DATA;", 4034),
    ("always given $reads(DATA) = [1000, 200]\n  assume DATA == 0", "v = DATA; v += 2 * DATA;", 1400),
    ("always given WORD = 0x12340056", "v = HIGH + LOW;", 0x1234 + 0x56),
    ("always given WORD = 0x11112222, HIGH = 0x333", "v = WORD;", 0x333_2222),
    ("always given WORD = 0x12340000", "LOW = 0x77; v = WORD;", 0x1234_0077),
    ("always given $reads(WORD) = [0x10002, 0x3000004]", "v = LOW; v += HIGH;", 0x302),
    ("always given CONTROL.all = 0xABC5", "v = CONTROL.bits.divider + CONTROL.bits.mode;", 0xABC + 2),
    ("always given CONTROL.bits.divider = 0x9AB", "v = CONTROL.all >> 4 & 0xFFF;", 0x9AB),
    (
        "always given $reads(CONTROL.all) = [0x1230, 0x4560, 0x7890]",
        "v = CONTROL.bits.divider; v += CONTROL.bits.divider;",
        0x123 + 0x456,
    ),
    ("do configure(5000) given ask() = 55", "v = DATA;", 5055),
];

#[test]
fn the_search_computes_what_the_compiled_code_does() {
    let (mut unit, mut table) = (DECLARATIONS.to_owned(), "map 0x40000000, 0x100\n".to_owned());
    let mut options = "--record".to_owned();
    for (number, (contract, code, _)) in CASES.iter().enumerate() {
        unit += &format!("int f{number}(unsigned x) {{ unsigned v = 0; {code} if (x == v) return 1; return 0; }}\n");
        table += &format!("\nf{number}:\n  {contract}\n");
        options += &format!(" --function f{number}");
    }
    let generated = generate(&unit, &table, &options);
    let sections: Vec<&str> = generated.table.split("\nf").skip(1).collect();
    assert_eq!(sections.len(), CASES.len(), "{}", generated.table);
    for (section, (_, _, value)) in sections.iter().zip(CASES) {
        let arguments: Vec<_> = section.lines().filter_map(|line| line.split_whitespace().next()).collect();
        let spellings = [format!("{value}"), format!("0x{value:X}")];
        assert!(spellings.iter().any(|text| arguments.contains(&text.as_str())), "{value}: {section}");
        assert!(section.contains("=> 1"), "{section}");
    }
    generated.assert_passes();
}

#[test]
fn the_bits_that_a_contract_leaves_open_are_inputs() {
    let unit = format!(
        "{DECLARATIONS}int half(void) {{ if (WORD == 0x12345678) return 1; return 0; }}
int field(void) {{ if (CONTROL.bits.enable && CONTROL.bits.mode == 5) return 1; return 0; }}
int stop(int x) {{ if (x == 77) for (;;) idle(); return 0; }}\n"
    );
    let table = "map 0x40000000, 0x100\n\nhalf:\n  always given HIGH = 0x1234\n\n\
                 field:\n  always given CONTROL.bits.mode = 5\n\nstop:\n  always given idle() times 2, idle() = $stop\n";
    let generated = generate(&unit, table, "--record --function half --function field --function stop");
    generated.assert_has("() given WORD = 0x12345678 => 1");
    generated.assert_has("77 => stops");
    assert_eq!(generated.status("CONTROL.bits.mode == 5"), "covered");
    assert_eq!(generated.status("!(CONTROL.bits.mode == 5)"), "not-reached");
    generated.assert_passes();
}
