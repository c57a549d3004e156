//! Habits of old code and of firmware, each of which must give rows that pass and no false claim.

use crate::{covering_table, open_goals, recorded, rows, unit};

#[test]
fn the_library_is_given_real_buffers() {
    let table = covering_table(
        "#include <string.h>\nvoid put(char *to, const char *from, size_t n) { memcpy(to, from, n); }\n",
    );
    assert!(rows(&table).iter().all(|row| !row.starts_with('_') && !row.contains("NULL")), "{table}");
}

#[test]
fn a_function_that_leaves_out_void_has_no_result() {
    let table = covering_table("int total;\nadd(n) int n; { if (n > 0) total += n; }\n");
    assert_eq!(rows(&table), ["1 given total = 3 => _ then total = 4 @recorded", "0 => _"]);
}

#[test]
fn an_exit_status_is_its_low_byte() {
    let table = covering_table("#include <stdlib.h>\nvoid f(int x) { exit(x > 0 ? -1 : 300); }\n");
    assert_eq!(rows(&table), ["1 => exits 255 @recorded", "0 => exits 44 @recorded"]);
}

#[test]
fn options_are_parsed_by_the_real_getopt() {
    let table = covering_table(
        "#include <unistd.h>\nint f(int argc, char **argv) {\n int level = 0, c;\n\
         while ((c = getopt(argc, argv, \":vn:\")) != -1) { if (c == 'v') level++; else if (c == 'n') level = *optarg; }\n\
         return optind < argc ? -1 : level;\n}\n",
    );
    assert!(table.contains("\"-v") && !table.contains("getopt() ="), "{table}");
}

#[test]
fn a_matrix_of_variable_size_is_a_flat_array() {
    let table = covering_table("int f(int n, int a[n][n]) { if (n == 2 && a[1][0] == 9) return 1; return 0; }\n");
    assert!(rows(&table).contains(&"2, [0, 0, 9] as int[3] => 1 @recorded"), "{table}");
}

#[test]
fn an_interrupt_handler_is_called_like_any_function() {
    let table = covering_table(
        "int ticks;\nvoid __attribute__((interrupt)) tick(void) { ticks++; }\n\
         __attribute__((__interrupt__(\"IRQ\"))) void clear(void) { ticks = 7; }\n",
    );
    assert!(table.contains("then ticks = 7"), "{table}");
}

#[test]
fn waiting_for_a_register_behind_a_parameter_is_no_defect() {
    recorded(
        "struct uart { volatile unsigned SR, DR; };\nvoid put(struct uart *u, char c) { while (!(u->SR & 0x80)) {} u->DR = c; }\n",
    );
}

#[test]
fn a_stub_that_answers_more_than_it_was_asked_for_shows_no_defect() {
    covering_table(
        "int uart_read(char *to, int room);\n\
         int f(void) { char line[16] = \"\"; int n = uart_read(line, sizeof line - 1); if (n <= 0) return 0; line[n] = 0; return n; }\n",
    );
}

#[test]
fn what_we_cannot_vary_is_never_called_unreachable() {
    let (_, report) = recorded(
        "extern unsigned first, last;\nvoid clear(int all) { if (all) for (unsigned *p = &first; p < &last; p++) *p = 0; }\n\
         int wide(__int128 x) { if (x > 5) return 1; return 0; }\n",
    );
    let open = open_goals(&report);
    assert!(open.len() == 4 && open.iter().all(|[_, _, status]| *status == "not-reached"), "{open:?}");
}

#[test]
fn what_is_sent_to_a_stub_is_checked() {
    let table = covering_table(
        "void transfer(const unsigned char *out, unsigned char *in, int n), send(unsigned char *out, int n), put(const void *out, int n);\n\
         void f(void) { unsigned char out[2] = { 1, 2 }, in[2]; transfer(out, in, 2); send(out, 2); put(out, 1); led_set(4); }\n",
    );
    assert!(table.contains("transfer([1, 2], _, 2), send([1, 2], 2), put([1], 1), led_set(4)"), "{table}");
}

#[test]
fn a_store_gets_inputs_under_which_it_shows() {
    let source = "void (*handler)(void);\nvoid set(void (*new)(void)) { handler = new; }\n\
                  void clear(unsigned char *port) { *port &= ~0x40; }\n";
    let (project, _) = recorded(source);
    for store in ["handler = new;", "*port &= ~0x40;"] {
        project.write("u.c", &source.replace(store, ""));
        assert_eq!(project.run("dtl test").status, 1, "{store}: {}", project.read("u.dtl"));
    }
}

#[test]
fn a_polling_loop_goes_round_no_more_often_than_it_must() {
    let table = covering_table(
        "unsigned now(void);\nint ready(void);\n\
         int f(void) { unsigned start = now(); while (!ready()) if (now() - start > 100) return -1; return 0; }\n",
    );
    assert!(
        table
            .split("times ")
            .skip(1)
            .all(|rest| rest.starts_with(['2', '3']) && !rest[1..].starts_with(char::is_numeric)),
        "{table}"
    );
}

#[test]
fn a_long_row_is_written_in_the_one_layout() {
    let stores: String = (0..8).map(|number| format!("a_rather_long_name_{number} = 1; ")).collect();
    let variables: String = (0..8).map(|number| format!("int a_rather_long_name_{number};\n")).collect();
    let table = covering_table(&format!("{variables}void f(void) {{ {stores}}}\n"));
    assert!(table.contains(",\n      a_rather_long_name_"), "{table}");
}

#[test]
fn subtracting_null_to_test_alignment_earns_coverage() {
    covering_table("int f(char *p) { if ((p - (char *)0) % 2) return *p; return 7; }\n");
}

#[test]
fn a_pointer_that_is_picked_can_be_told_from_the_others() {
    let table = covering_table("int *pick(int *a, int *b, int first) { return first ? a : b; }\n");
    assert_eq!(rows(&table), ["&_, &_, 1 => a @recorded", "_, &_, 0 => b @recorded"]);
}

#[test]
fn a_fault_in_one_of_many_calls_or_registers_is_caught() {
    let calls: String = (1..9).map(|number| format!("set({number}); PORT[{number}] = {number}; ")).collect();
    let project =
        unit(&format!("#define PORT ((volatile int *)0x40000000)\nvoid set(int);\nvoid f(void) {{ {calls}}}\n"));
    project.output("dtlgen u.c --record --criterion mutation && dtl mutate u.dtl --fail-under 100");
}

#[test]
fn a_pointer_into_a_union_that_starts_with_a_bit_field_can_be_spelled() {
    covering_table(
        "union { int low : 4; int all; } word;\nint f(int *p) { if (p == &word.all) return 1; return 0; }\n",
    );
}

#[test]
fn a_long_jump_comes_back_through_a_copy_of_its_buffer() {
    let table = covering_table(
        "#include <setjmp.h>\n#include <string.h>\nstatic jmp_buf env;\n\
         static int check(int x) { if (x < 0) longjmp(env, 0); if (x > 99) longjmp(env, 2); return x; }\n\
         int f(int x) {\n jmp_buf own;\n\
         switch (setjmp(own)) { case 0: memcpy(env, own, sizeof env); return check(x); case 1: return -1; }\n return -2;\n}\n",
    );
    assert!(rows(&table).contains(&"-1 => -1 @recorded") && rows(&table).contains(&"100 => -2 @recorded"), "{table}");
}

#[test]
fn an_error_number_is_recorded_by_its_name() {
    let table = covering_table("#include <errno.h>\nint f(void) { errno = ERANGE; return -1; }\n");
    assert_eq!(rows(&table), ["() => -1 then errno = ERANGE @recorded"]);
}
