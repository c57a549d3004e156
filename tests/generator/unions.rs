//! A row gives and checks a union through the member that is in use.

use crate::shapes::assert_has;
use crate::{covering_table, list, recorded, rows, unit};

const VALUE: &str =
    "typedef struct { int kind; union { _Bool flag; int number; double real; const char *text; } as; } value;\n";

#[test]
fn a_union_is_spelled_by_the_member_that_the_code_names() {
    let table = covering_table(
        "struct node { int op; union { long i; double d; char *s; struct node *n; } u; };\n\
         int f(struct node *n) {\n if (n->op == 1) return n->u.d > 1.5 ? 1 : 0;\n\
         if (n->op == 2) return n->u.s[0] == 'k' ? 2 : 0;\n return n->op == 3 && n->u.n->op == 9 ? 3 : 0;\n}\n\
         void set(struct node *n, double d) { n->u.d = d; }\n",
    );
    assert_has(&table, &[".u = { .d = 1.5 }", ".u = { .s = \"k\" }", ".u = { .n = &{ .op = 9 } }", "n->u.d = 1.5"]);
}

#[test]
fn a_member_may_be_narrower_than_the_first() {
    let table = covering_table("union u { double real; int whole; };\nint f(union u *u) { return u->whole > 3; }\n");
    assert_has(&table, &["&{ .whole = 4 } => 1"]);
}

#[test]
fn a_copy_is_checked_through_one_member() {
    let table = covering_table(
        "union cell { int number; const char *text; } saved, current;\n\
         int save(void) { saved = current; return saved.number > 3; }\n",
    );
    assert_eq!(rows(&table)[0], "() given current.number = 4 => 1 then saved.number = 4 @recorded");
}

#[test]
fn a_store_past_the_member_that_was_read_is_checked() {
    let table = covering_table(
        "union { unsigned word; unsigned char low, bytes[4]; } control;\n\
         void mark(void) { if (control.low == 1) control.bytes[2] = 1; }\n",
    );
    assert_has(&table, &["then control.word = 65537"]);
}

#[test]
fn a_member_that_is_named_in_a_copy_is_set_in_the_original() {
    let table = covering_table(
        "struct event { char type; union { struct { char code, shift; } key; struct { short x, y; } move;\n\
         struct { const short *data; char length; } packet; } u; } queue[2];\n\
         struct event receive(void);\n\
         int next(void) { struct event e = queue[1];\n\
         if (e.type == 2 && e.u.move.y < -5) return e.u.move.x;\n\
         return e.type == 3 && e.u.packet.data[1] == 9; }\n\
         int poll(void) { struct event e = receive(); return e.type == 3 && e.u.packet.data[0] == 8; }\n",
    );
    assert_has(&table, &["queue[1].u.move.x = 3, queue[1].u.move.y = -6", "queue[1].u.packet.data = [0, 9]"]);
    assert_has(&table, &["receive() = { .type = 3, .u = { .packet = { .data = &8 } } }"]);
}

#[test]
fn a_union_that_is_passed_on_by_value_gets_no_number_for_its_pointer() {
    let (project, report) = recorded(&format!(
        "{VALUE}int neighbour[4];\nint read(void) {{ return neighbour[0]; }}\n\
         static int is_yes(value v) {{ return v.kind == 4 && v.as.text[0] == 'y'; }}\n\
         int twice(value v) {{ return is_yes(v) ? 2 : 0; }}\n"
    ));
    assert!(list(&report, "goals").all(|goal| goal["status"] == "covered"));
    assert_has(&project.read("u.dtl"), &["{ .kind = 4, .as = { .text = \"y\" } } => 2"]);
}

#[test]
fn a_result_is_checked_through_the_member_that_its_path_sets() {
    let table = covering_table(&format!(
        "{VALUE}static value integer(int n) {{ value v; v.kind = 2; v.as.number = n; return v; }}\n\
         value parse(char c) {{ return c == '7' ? integer(7) : (value){{ 1, {{ .flag = 1 }} }}; }}\n\
         struct token {{ int kind; union {{ double real; int whole; }}; }};\n\
         struct token lex(char c) {{ struct token t = {{ 1 }}; if (c == '.') t.real = 0.5; else t.whole = 7; return t; }}\n"
    ));
    assert_has(&table, &["'7' => { .kind = 2, .as = { .number = 7 } }", "=> { .kind = 1, .as = { .flag = true } }"]);
    assert_has(&table, &["'.' => { .kind = 1, .real = 0.5 }", "=> { .kind = 1, .whole = 7 }"]);
}

#[test]
fn a_result_is_not_checked_through_a_member_that_would_hide_a_part() {
    let table = covering_table(
        "union reg { unsigned word; unsigned char low; };\n\
         union reg build(void) { union reg r; r.word = 0x500; r.low = 1; return r; }\n",
    );
    assert_has(&table, &["() => { .word = 1281 }"]);
}

#[test]
fn a_plain_question_mark_records_the_member_with_a_likely_value() {
    let project = unit(
        "union u { const char *text; double real; int whole; };\n\
         union u f(int k) { union u u = { 0 }; if (k == 1) u.text = \"hi\"; if (k == 2) u.real = 1.5;\n\
         if (k == 3) u.whole = 7; return u; }\n\
         union u unset(void) { union u u; u.whole = 8; return u; }\n",
    );
    project.write("u.dtl", "f:\n  1 => ?\n  2 => ?\n  3 => ?\nunset:\n  () => ?\n");
    project.output("dtl record && dtl test");
    assert_eq!(
        rows(&project.read("u.dtl")),
        [
            "1 => { .text = \"hi\" } @recorded",
            "2 => { .real = 1.5 } @recorded",
            "3 => { .whole = 7 } @recorded",
            "() => { .whole = 8 } @recorded"
        ]
    );
}
