//! Inputs whose shape the types do not tell: casts, and pointers that are numbers.

use crate::{covering_table, list, recorded, report, rows, unit};

const TASKS: &str = "#include <stddef.h>\nstruct link { struct link *next; };\n\
    struct task { int priority, state; struct link node; };\n\
    #define TASK(p) ((struct task *)((char *)(p) - offsetof(struct task, node)))\n";

const SHAPES: &str = "struct base { int kind; };\nstruct circle { struct base base; double r; const char *name; };\n\
    struct box { struct base base; int w; struct base *inner; };\n";

#[track_caller]
pub fn assert_has(table: &str, wanted: &[&str]) {
    wanted.iter().for_each(|text| assert!(table.contains(text), "no {text} in\n{table}"));
}

#[test]
fn a_link_lies_in_the_struct_that_container_of_finds() {
    let table = covering_table(&format!("{TASKS}int f(struct link *l) {{ return TASK(l)->priority > 5 ? 1 : 0; }}\n"));
    assert_eq!(
        rows(&table),
        [
            "&({ .priority = 6 } as struct task).node => 1 @internal @recorded",
            "&({ .priority = 5 } as struct task).node => 0 @internal @recorded"
        ]
    );
}

#[test]
fn the_head_of_a_circular_list_stays_a_link_and_its_nodes_are_checked() {
    let table = covering_table(&format!(
        "{TASKS}void wake(struct link *head) {{\n\
         for (struct task *t = TASK(head->next); &t->node != head; t = TASK(t->node.next))\n\
         if (t->state == 1) t->state = 2;\n}}\n"
    ));
    let check = "((head->next as char *) - `offsetof(struct task, node)` as struct task *)->state = 2";
    assert_has(&table, &["&{ .next = &({ .state = 1, .node = { .next = head } } as struct task).node }", check]);
}

#[test]
fn a_base_becomes_the_struct_that_it_is_used_as_although_it_is_cast_to_both() {
    let table = covering_table(&format!(
        "{SHAPES}int f(struct base *b) {{\n struct circle *c = (struct circle *)b; struct box *x = (struct box *)b;\n\
         if (b->kind == 1) return c->name[0] == 'o' ? 1 : 2;\n\
         if (b->kind == 2 && x->inner->kind == 7) {{ x->w = 9; return 3; }}\n return 0;\n}}\n"
    ));
    assert_has(
        &table,
        &[
            "&{ .base = { .kind = 1 }, .name = \"o\" } as struct circle * => 1",
            "&{ .base = { .kind = 2 }, .inner = &{ .kind = 7 } } as struct box *",
            "(b as struct box *)->w = 9",
            "  &_ => 0",
        ],
    );
}

#[test]
fn a_struct_that_repeats_the_members_of_its_base_is_spelled_by_its_own() {
    let table = covering_table(
        "#include <netinet/in.h>\nint f(struct sockaddr *a) {\n\
         return a->sa_family == AF_INET6 && ((struct sockaddr_in6 *)a)->sin6_scope_id == 4 ? 1 : 0;\n}\n",
    );
    assert_has(&table, &["&{ .sin6_family = 10, .sin6_scope_id = 4 } as struct sockaddr_in6 * => 1"]);
}

#[test]
fn a_last_member_of_one_element_is_as_long_as_the_code_needs() {
    let table = covering_table(
        "#include <string.h>\nstruct text { int n; char data[1]; };\n\
         struct list { int n; struct { char *s; } items[1]; };\n\
         int f(struct text *t) { return strcmp(t->data, \"hello\") ? 0 : 1; }\n\
         int g(struct list *l) { return l->items[2].s[0] == 'q' ? 1 : 0; }\n",
    );
    assert_has(&table, &["&{ .data = \"hello\" } => 1", "&{ .items = [_, _, { .s = \"q\" }] } => 1"]);
}

#[test]
fn a_pointer_can_be_the_number_that_it_is_compared_with() {
    let table = covering_table(
        "#include <signal.h>\n#include <sys/mman.h>\n\
         int f(void) { return mmap(0, 1, 0, 0, -1, 0) == MAP_FAILED ? -1 : 0; }\n\
         int g(void (*h)(int)) { return h == SIG_IGN ? 1 : 0; }\nint h(char *p) { return p == (char *)-1 ? 1 : 0; }\n",
    );
    assert_has(&table, &["given mmap() = MAP_FAILED => -1", "SIG_IGN => 1", "-1 as char * => 1"]);
}

#[test]
fn a_pointer_that_is_only_used_as_a_number_is_one() {
    let table = covering_table(
        "int task(void *argument) { return (int)(long)argument == 3 ? 1 : 0; }\n\
         int tagged(void *v) { if ((long)v & 1) return 1; return *(int *)v == 5 ? 2 : 3; }\n",
    );
    assert_has(&table, &["3 as void * => 1", "1 as void * => 1", "&5 as int * => 2"]);
}

#[test]
fn a_pointer_between_two_members_is_counted_in_bytes() {
    let table =
        covering_table("struct word { int value; } word;\nint f(char *p) { return p == (char *)&word + 1 ? 1 : 0; }\n");
    assert_has(&table, &["(&word as char *) + 1 as char * => 1"]);
}

#[test]
fn a_member_whose_name_becomes_a_macro_gets_no_check() {
    let table =
        covering_table("struct s { int A, b; };\nvoid f(struct s *p) { p->A = 1; p->b = 2; }\n#define A (1 + 2)\n");
    assert_eq!(rows(&table), ["&_ => _ then p->b = 2 @recorded"]);
}

#[test]
fn a_pointer_that_a_stub_could_have_set_is_no_defect() {
    let (_, report) = recorded(
        "#include <stdio.h>\nint f(FILE *in) {\n char *line = 0; size_t room = 0;\n\
         return getline(&line, &room, in) > 0 && line[0] == '[' ? 1 : 0;\n}\n",
    );
    assert!(list(&report, "goals").all(|goal| goal["status"] == "covered"), "{report}");
}

#[test]
fn a_failed_allocation_is_a_defect_beside_such_a_stub() {
    let project = unit(
        "#include <stdlib.h>\nvoid fill(int *);\nvoid *f(void) { int n; fill(&n); char *p = malloc(1); *p = 0; return p; }\n",
    );
    assert_eq!(list(&report(&project, ""), "defects").count(), 1);
}

#[test]
fn long_inputs_are_written_briefly() {
    let table = covering_table(
        "#include <string.h>\nint f(const char *s) { return strlen(s) > 99 ? 1 : 0; }\n\
         struct { int used, due; } timers[16];\n\
         int g(void) { for (int i = 0; i < 16; i++) if (!timers[i].used) return timers[i].used = 1; return -1; }\n",
    );
    assert_has(&table, &["['a'; 100] as char[101] => 1", "given timers = [{ .used = 1 }; 16] => -1"]);
}

#[test]
fn two_stubs_can_point_into_one_buffer() {
    let table = covering_table(
        "char *start(void), *stop(void);\nint f(void) { char *a = start(), *b = stop(); return a && b && b - a == 2 ? 1 : 0; }\n",
    );
    assert_has(&table, &["let shared = ", "given start() = shared, stop() = shared + 2 => 1"]);
}

#[test]
fn a_stream_can_be_long_before_the_byte_that_matters() {
    covering_table(
        "int next(void);\nint f(void) {\n for (int i = 0; i < 60; i++) if (next()) return -1;\n return next() == 7 ? 1 : 0;\n}\n",
    );
}

#[test]
fn a_handle_of_an_incomplete_type_is_what_the_code_casts_it_to() {
    let table = covering_table(
        "struct list;\nstruct methods { int (*size)(void); };\nstruct base { const struct methods *vtable; };\n\
         int is_empty(struct list *list) { return ((struct base *)list)->vtable->size() == 0 ? 1 : 0; }\n",
    );
    assert!(table.contains("as struct base *"), "{table}");
}

#[test]
fn a_copy_out_of_untyped_memory_says_what_that_holds() {
    let table = covering_table(
        "#include <string.h>\nstruct job { int kind; }; struct item { int id; struct job *job; }; int seen;\n\
         int f(const void *slot) { struct item i; memcpy(&i, slot, sizeof i); return i.id == 5 && i.job->kind == 3; }\n\
         int g(const unsigned char *slot) { struct job *j; memcpy(&j, slot, sizeof j); return j->kind == 4; }\n\
         int h(const unsigned char *slot) { return (*(struct job **)slot)->kind == 6; }\n\
         int real(const void *slot) { double d; memcpy(&d, slot, sizeof d); return d > 2.5; }\n",
    );
    assert_has(&table, &["&{ .id = 5, .job = &{ .kind = 3 } } as struct item *", "&2.5 as double *"]);
    assert_has(&table, &["[&{ .kind = 4 }] as struct job **", "[&{ .kind = 6 }] as struct job **"]);
}

#[test]
fn bytes_that_are_taken_for_a_pointer_cause_no_warning() {
    let project = unit(
        "#include <string.h>\nstruct job { int kind; }; int seen;\n\
         int f(const unsigned char *b) { struct job *j; if (b[0] != 2) return 0; memcpy(&j, b + 1, sizeof j); seen = 1; return j->kind; }\n\
         int g(const unsigned char *b) { int any = 0; for (int i = 0; i < 8; i++) any |= b[i]; return any ? (*(struct job **)b)->kind : 0; }\n",
    );
    let report = report(&project, "--record");
    assert_eq!(list(&report, "defects").count(), 0, "{report}");
    assert!(crate::open_goals(&report).contains(&["f", "!(b[0] != 2)", "not-reached"]), "{report}");
}

#[test]
fn an_argument_is_as_long_as_its_parameter_says() {
    let source = "#include <string.h>\ntypedef unsigned char address[6];\n\
        int is_group(const address a) { return a[0] & 1; }\n\
        int old(a) int a[3]; { return a[0] > 1; }\n\
        int is_blank(const char name[8]) { return !name[0] || !name[7]; }\n";
    let (project, _) = recorded(source);
    assert_has(&project.read("u.dtl"), &["[3] as unsigned char[6] => 1", "[2, 0, 0] => 1", "\"a\" as char[8] => 1"]);
    project.write("u.c", &source.replace("return a[0] & 1;", "address own; memcpy(own, a, 6); return own[0] & 1;"));
    project.output("dtl test --sanitize");
}

#[test]
fn a_long_argument_of_mostly_zeros_is_set_by_index() {
    let table = covering_table("int f(const unsigned char *frame) { return frame[0] == 7 && frame[40] == 9; }\n");
    assert_has(&table, &["[0; 41] given frame[0] = 7, frame[40] = 9 => 1"]);
}
