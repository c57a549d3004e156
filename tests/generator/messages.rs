//! A row checks the data that the code hands to a stub, wherever that lies.

use crate::shapes::assert_has;
use crate::{covering_table, recorded, rows};

const HEAD: &str = "#include <stddef.h>\n#include <stdint.h>\n#include <string.h>\n\
    typedef struct { uint32_t id; uint8_t data[4]; } frame;\n\
    typedef struct { uint16_t address, length; uint8_t *bytes; } transfer;\n\
    typedef struct { uint8_t kind; int32_t value; } event;\n\
    typedef struct { uint8_t kind; uint16_t length; uint8_t payload[200]; } packet;\n\
    int receive(frame *f); void send(const frame *f); void queue(frame *f); int exchange(transfer *t, int count);\n\
    void post(const void *item, unsigned wait); void store(const void *data, size_t size); void radio(const packet *p);\n";

/// The table of the code, whose types are in a header. It has to fail after each slip, given as the old and the new text.
#[track_caller]
fn catching_table(code: &str, slips: &[(&str, &str)]) -> String {
    let source = format!("#include \"u.h\"\n{code}");
    let project = crate::Project::new(&[("u.h", HEAD), ("u.c", &source)]);
    assert_eq!(crate::report(&project, "--record")["mismatches"], 0);
    project.output("dtl fmt --check && dtl test --sanitize --deny-pending");
    for (old, new) in slips {
        assert!(source.contains(old), "{old}");
        project.write("u.c", &source.replace(old, new));
        project.output("dtl test; test $? = 1");
    }
    project.read("u.dtl")
}

#[test]
fn a_struct_in_a_variable_or_a_constant_is_checked_at_the_call() {
    let table = catching_table(
        "static frame out; frame shared; static const frame hello = { 9 };\n\
         void beat(uint8_t node) { out.id = 700 + node; queue(&out); }\n\
         void twice(void) { shared.id = 1; send(&shared); shared.id = 2; send(&shared); }\n\
         void greet(void) { send(&hello); }\n",
        &[("700", "701"), ("id = 1", "id = 3"), ("{ 9 }", "{ 8 }")],
    );
    assert_has(&table, &["queue(&{ .id = 703, ", "send(&{ .id = 1, ", "send(&{ .id = 9, "]);
    assert!(!table.contains("@internal"), "{table}");
}

#[test]
fn what_was_received_and_changed_is_checked_but_not_as_the_next_buffer_to_fill() {
    let table = catching_table(
        "void echo(void) { frame f; while (!receive(&f)) if (f.id == 7) { f.id++; queue(&f); } }\n",
        &[("f.id++", "f.id--")],
    );
    assert_has(&table, &["queue(&{ .id = 8, "]);
    assert!(!table.contains("receive(&{ .id = 8"), "{table}");
}

#[test]
fn a_handle_is_checked_only_in_the_call_that_sets_it_up() {
    let table = catching_table(
        "static frame port = { 4 };\nvoid start(void) { port.id = 5; queue(&port); }\nvoid poke(void) { queue(&port); }\n",
        &[("= 5", "= 6")],
    );
    assert_eq!(rows(&table)[1], "() => _ then queue() @recorded");
}

#[test]
fn the_buffers_of_a_transfer_are_checked_and_their_inputs_matter() {
    let table = catching_table(
        "int get(uint8_t number) { uint8_t value; transfer both[2] = { { 72, 1, &number }, { 73, 1, &value } };\n\
         exchange(both, 2); return 0; }\n\
         static uint8_t out[8];\nvoid set(uint8_t value) { transfer t = { 72, 2, out }; out[0] = 16; out[1] = value; exchange(&t, 1); }\n",
        &[("73", "74"), ("1, &number", "1, &(uint8_t){ 0 }"), ("= 16", "= 17")],
    );
    assert_has(
        &table,
        &[".bytes = [3] }, { .address = 73, .length = 1, .bytes = &_ }], 2)", ".bytes = [0x10, 3] }, 1)"],
    );
    assert!(rows(&table).iter().all(|row| row.starts_with(['3', '='])), "{table}");
}

#[test]
fn a_struct_behind_a_void_pointer_is_checked_without_its_padding() {
    let table = catching_table(
        "void report(int value) { event e; e.kind = 4; e.value = value; post(&e, 2); }\n\
         static event saved;\nvoid save(void) { saved.kind = 6; store(&saved, sizeof saved); }\n",
        &[("= 4", "= 5"), ("= value;", "= 0;"), ("= 6", "= 7")],
    );
    assert_has(&table, &["post(&{ .kind = 4, .value = 3 } as event *, 2)", "store([6, 0, 0, 0, 0, 0, 0, 0], 8)"]);
}

#[test]
fn a_large_struct_is_checked_as_far_as_it_is_set() {
    let table = catching_table(
        "void beacon(uint8_t id) { packet p; p.kind = 2; p.length = 1; p.payload[0] = id; radio(&p); }\n",
        &[("= 2", "= 3"), ("= id", "= 0")],
    );
    assert_has(&table, &["radio(&{ .kind = 2, .length = 1, .payload = [3] })"]);
}

#[test]
fn an_array_needs_no_length_after_it() {
    let table = catching_table(
        "void first(size_t n, const uint8_t *b); void bare(const uint8_t *b); void sized(uint16_t b[2]);\n\
         void f(void) { uint8_t a[9] = { 1, 2 }, b[3] = { 3, 0, 4 }; uint16_t c[3] = { 5, 6, 7 }; first(2, a); bare(b); sized(c); }\n",
        &[("1, 2", "1, 3"), ("0, 4", "0, 5"), ("5, 6", "5, 7")],
    );
    assert_has(&table, &["first(2, [1, 2]), bare([3, 0, 4]), sized([5, 6])"]);
}

#[test]
fn a_number_is_checked_unless_the_stub_is_to_set_it() {
    let table = catching_table(
        "void level(int *v); int control(int request, ...); void fetch(int *v);\n\
         void f(void) { int v = 12; level(&v); }\nvoid g(void) { int v = 13; control(7, &v); }\n\
         int h(void) { int v = 14, unused = -1; fetch(&v); fetch(&unused); return v > 20; }\n",
        &[("12", "11"), ("13", "11")],
    );
    assert_has(&table, &["level(&12)", "control(7, &13 as int *)", "then fetch() times 2"]);
}

#[test]
fn a_row_that_names_a_static_callback_is_internal() {
    let table = covering_table(
        "struct job { int id; void (*done)(void); char *room; }; void submit(const struct job *j);\n\
         static char room[4]; static void done(void) {}\nvoid f(void) { struct job j = { 2, done, room }; submit(&j); }\n",
    );
    assert_has(&table, &["submit(&{ .id = 2, .done = done }) @internal"]);
}

#[test]
fn a_callback_that_a_stub_hands_out_gets_a_name() {
    let (project, _) = recorded(
        "struct driver { int (*read)(int); }; const struct driver *find(void); int (*handler(void))(int);\n\
         int f(int id) { const struct driver *d = find(); return d && d->read(id) > 4; }\n\
         int g(int id) { return handler()(id) == 9; }\n",
    );
    project.output("dtl test --fail-under 100");
    let table = project.read("u.dtl");
    assert_has(
        &table,
        &["let read_stub = $stub as int (*)(int)", "read_stub() = 5", "read_stub(3)", "callback_stub() = 9"],
    );
    assert!(!table.contains(".read = f") && !table.contains(".read = g"), "{table}");
}

#[test]
fn what_is_written_into_a_buffer_from_a_stub_is_checked() {
    let table = catching_table(
        "uint8_t *reserve(int n); void commit(void);\n\
         void hello(uint8_t id) { uint8_t *p = reserve(2); p[0] = 9; p[1] = id; commit(); }\n",
        &[("= 9", "= 8"), ("= id", "= 0")],
    );
    assert_has(&table, &["then shared = [9, 3], reserve(2), commit()"]);
}

#[test]
fn a_static_buffer_that_is_handed_out_is_checked_by_its_contents() {
    let table = catching_table(
        "const uint8_t *pack(uint8_t c) { static uint8_t bytes[2]; bytes[0] = 9; bytes[1] = c; return bytes; }\n\
         static frame last;\nconst frame *latest(void) { last.id = 21; return &last; }\n",
        &[("= 9", "= 8"), ("= c", "= 0"), ("21", "22")],
    );
    assert_has(&table, &["3 => [9, 3] @recorded", "() => &{ .id = 21, "]);
}

#[test]
fn a_union_is_checked_through_a_pointer_only_if_it_holds_one() {
    let table = covering_table(
        "struct note { int kind; union { const char *text; unsigned long number; } u; }; void tell(const struct note *n);\n\
         void number(void) { struct note n = { 1 }; n.u.number = 70000; tell(&n); }\n\
         void text(void) { struct note n = { 2 }; n.u.text = \"hi\"; tell(&n); }\n",
    );
    assert_has(&table, &[".kind = 1, .u = { .number = 70000 }", ".kind = 2, .u = { .text = \"hi\" }"]);
}

#[test]
fn a_device_is_named_although_the_code_touches_no_register() {
    let table = catching_table(
        "typedef struct { volatile uint32_t mode; } port; void set_pin(port *p, int pin);\n\
         #define PORT_A ((port *)0x40020000)\n#define PORT_B ((port *)0x40020400)\n\
         void light(void) { set_pin(PORT_A, 5); }\n",
        &[("set_pin(PORT_A", "set_pin(PORT_B")],
    );
    assert_has(&table, &["set_pin(PORT_A, 5)"]);
}

#[test]
fn the_bytes_of_addresses_are_not_recorded() {
    let table = catching_table(
        "void f(void) { uint8_t b = 1; transfer t[2] = { { 1, 1, &b }, { 2, 1, &b } }; memset(t, 1, 8); memset(t + 1, 1, 8); store(t, sizeof t); }\n",
        &[],
    );
    assert_has(&table, &["store(_, 32)"]);
}

#[test]
fn a_table_of_the_first_release_lacks_no_row_that_it_could_not_have() {
    let project = crate::unit(
        "#include <string.h>\nint (*handler(void))(long);\nint f(void) { return handler()(1) == 9 ? 2 : 3; }\n\
         int g(const void *slot) { int *p; memcpy(&p, slot, sizeof p); return p ? *p : 1; }\n",
    );
    let table = "unit \"u.c\"\n\nf:  // int f(void)\n  () given handler() = $stub => 3\n\n\
        g:  // int g(const void *slot)\n  [0; 8] => 1\n";
    project.write("u.dtl", table);
    project.output("dtlgen u.c --check && dtlgen u.c --record && dtl test --fail-under 100");
}
