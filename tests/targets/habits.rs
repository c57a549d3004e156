//! What firmware does that a program for the host does not. The sources are in `firmware/`, or in the tests.

use crate::project::Project;
use crate::{AARCH64, AVR, HOST, M0, M4, POWERPC, TARGETS, X86, assert_has, generated};

/// Generates the table with each compiler, looks for these parts, and runs it with some more rows.
#[track_caller]
fn check(name: &str, compilers: &[&str], parts: &[&str], more_rows: &str) {
    let project = Project::copy_of("tests/targets/firmware");
    for compiler in compilers {
        let table = generated(&project, compiler, name);
        assert_has(&table, parts);
        if !more_rows.is_empty() {
            project.write(&format!("{name}.dtl"), &format!("{table}\n{more_rows}\n"));
            project.output(&format!("dtl test {name}.dtl"));
        }
    }
}

#[test]
fn sizes_and_macros_are_the_targets() {
    check("int16", &[AVR], &["101 => 35464"], "");
    check("static_assert_size", &[M4, X86, POWERPC], &[".ctrl = 0x80000000 } => 1"], "");
    check("target_macros", &[M4], &["&101 => 1", "&100 => 0"], "");
    let project = Project::copy_of("tests/targets/firmware");
    let table = generated(&project, M4, "target_truth");
    assert_has(&table, &["compiler \"arm-none-eabi-gcc -mcpu=cortex-m4", "() => 2 @", "() => 0xFFFFFFF @"]);
    assert!(!table.contains("=> 1"), "{table}");
}

#[test]
fn assembly_is_modelled() {
    check("asm_cpsid", &[HOST, M0], &["then cpu_primask = false", "nap:", "event:"], "");
    check("asm_mov", &[HOST, M4], &["101 => 100", "then cpu_basepri = 0x50"], "");
    let rows = "take:\n() given count = 1, get_primask() = 0, set_primask() => 1 then cpu_primask = true, set_primask(0)\n\
                () given count = 1 => 1 then cpu_primask = false";
    check("asm_primask", &[HOST, M4], &["wake:"], rows);
}

#[test]
fn unknown_assembly_is_a_stub() {
    let unit = "int has_cache(void) { unsigned id; __asm volatile(\"mrc p15, 0, %0, c0, c0, 1\" : \"=r\"(id)); \
                if (id == 77) return 1; return 0; }\n";
    for compiler in [HOST, M4] {
        assert_has(&generated(&Project::new(&[("u.c", unit)]), compiler, "u"), &["given asm_mrc() = 77 => 1"]);
    }
}

#[test]
fn registers_have_the_headers_names() {
    check("address_index", &[HOST, M4], &[".regs = STREAM0", "$writes(STREAM1->CR) = [0]"], "");
    check("low_register", &[HOST, M4, AVR], &["given UCSRA = 0x20 => 1 then $writes(UDR) = [3]"], "");
    let names = ["$writes(CLK->ENR)", "$writes(CLK->ISER[0])", "$writes(SPI_DR(spi))"];
    check("register_names", &[HOST, M4, X86, POWERPC, AARCH64], &names, "");
    check("ptr_in_u32", &[M4, X86], &["first_aligned:", "(DMA->MAR as void *) = buf"], "");
}

#[test]
fn bits_have_names_and_a_start_value_that_shows_them() {
    let unit = "#include <avr/io.h>\nvoid start(void) { TCCR0B |= _BV(CS00); }\nvoid open(void) { UCSR0B = 1 << TXEN0 | 1 << RXEN0; }\n";
    let table = generated(&Project::new(&[("u.c", unit)]), AVR, "u");
    assert_has(&table, &["given TCCR0B = 0xFE => _ then $writes(TCCR0B) = [0xFF]", "[(1 << TXEN0) | (1 << RXEN0)]"]);
    let unit = "typedef struct { volatile unsigned CR; } TIM_TypeDef;\n#define TIM2 ((TIM_TypeDef *)0x40000000)\n\
                #define TIM_CR_RUN 4u\n#define CLEAR(place, bits) ((place) &= ~(bits))\n\
                void stop(TIM_TypeDef *timer) { CLEAR(timer->CR, TIM_CR_RUN); }\n";
    assert_has(
        &generated(&Project::new(&[("u.c", unit)]), M4, "u"),
        &["TIM2 given", "$writes(TIM2->CR) = [~TIM_CR_RUN]"],
    );
}

#[test]
fn a_register_may_lie_where_the_sanitizer_keeps_its_tables() {
    let unit = "#define BANK (*(volatile int *)0x80000000)\nint next(void) { return BANK == 5 ? BANK++ : 0; }\n";
    let project = Project::new(&[("u.c", unit)]);
    assert_has(&generated(&project, HOST, "u"), &["given BANK = 5 => 5 then $writes(BANK) = [6]"]);
    project.output("dtl test u.dtl --sanitize");
}

#[test]
fn a_loop_may_wait_for_a_handler() {
    let rows = "xfer:\n() given $reads(done) = [0, 0, 1] => 1\n\
                () given interrupt_point() times 2, interrupt_point() do DMA_IRQHandler() => 1 then interrupt_point() times 3";
    check("isr_flag", &[HOST, M4, AVR], &["$reads(done)", "$reads(ticks)"], rows);
}

#[test]
fn atomic_operations_are_watched_too() {
    let unit = "#include <stdatomic.h>\natomic_int users;\n\
                int enter(void) { while (atomic_load(&users) > 0) {} atomic_store(&users, 5); return atomic_fetch_add(&users, 1); }\n";
    let table = "enter:\n() given $reads(users) = [2, 1, 0, 7] => 7 then $writes(users) = [5, 8]\n";
    let project = Project::new(&[("u.c", unit), ("u.dtl", table)]);
    for compiler in [HOST, M4, POWERPC] {
        assert_has(&project.output(&format!("CC='{compiler}' dtl test")), &["1 passed"]);
    }
}

#[test]
fn an_empty_endless_loop_stops() {
    check("reset_loop", &[HOST, M0], &["() => stops then $writes(AIRCR) = [0x5FA0004]", "-1 => stops"], "");
}

#[test]
fn linker_symbols_enclose_a_region() {
    let rows = "data_size:\n() => 32\ngrow:\n8 => &_end\n9 => `(void *)-1`";
    check("linker_symbols", &[HOST, M4], &["region from_sbss, 32 between _sbss, _ebss"], rows);
}

#[test]
fn the_keywords_of_other_compilers_are_read() {
    check("vendor_keywords", &[HOST, M4], &["4 => 8", "boot_flag = 1"], "");
}

#[test]
fn constants_in_flash_may_be_the_units_or_a_rows() {
    let unit = "#include <avr/pgmspace.h>\nconst char squares[4] PROGMEM = { 0, 1, 4, 9 };\nextern const int pins[2] PROGMEM;\n\
                int sum(const char *text) { return pgm_read_byte(squares + 3) + pgm_read_word(pins + 1) + pgm_read_byte(text); }\n";
    let table = format!("compiler {AVR:?}\nsum:\n\"A\" given pins[1] = 300 => 374\n");
    assert_has(&Project::new(&[("u.c", unit), ("u.dtl", &table)]).output("dtl test"), &["1 passed"]);
}

#[test]
fn a_weak_hook_can_be_a_stub_or_absent() {
    let unit = "__attribute__((weak)) int idle(void) { return 1; }\nint tick(void) __attribute__((weak));\n\
                int run(void) { return idle() + (tick ? tick() : 100); }\n";
    let table = "run:\n() given idle() = 5, tick() = 2 => 7\n() given tick = NULL => 101\n";
    let project = Project::new(&[("u.c", unit), ("u.dtl", table)]);
    for compiler in [M0, AVR, POWERPC] {
        assert_has(&project.output(&format!("CC='{compiler}' dtl test")), &["2 passed"]);
    }
}

#[test]
fn variadic_calls_have_the_targets_sizes() {
    let unit = "#include <stdarg.h>\nvoid say(const char *, ...);\n\
                int take(int is_wide, va_list list) { return is_wide && va_arg(list, long long) == 1LL << 40; }\n\
                int wide(int is_wide, ...) { va_list list; va_start(list, is_wide); if (take(is_wide, list)) return 1; return 0; }\n\
                void tell(int small, long large) { say(\"%d %ld %s\", small, large, \"x\"); }\n";
    let project = Project::new(&[("u.c", unit)]);
    for compiler in TARGETS {
        let table = generated(&project, compiler, "u");
        let rows = "tell:\n-2, 70000 => _ then say(_, -2, 70000 as long, \"x\")\n-2, 70000 => _ then say(_, -2, 4464 as long)\n";
        project.write("u.dtl", &(table + rows));
        assert_has(&project.run("dtl test").stdout, &[" 1 failed", "70000"]);
    }
}

#[test]
fn a_pointer_less_null_is_an_address_of_the_target() {
    let unit = "static int stack[8];\nint *top(void);\nint is_near(void) { if ((unsigned)(stack + 7 - top()) < 8) return 1; return 0; }\n";
    let project =
        Project::new(&[("u.c", unit), ("u.dtl", &format!("compiler {M4:?}\nis_near:\n() given top() = NULL => 0\n"))]);
    assert_has(&project.output("dtl test --coverage"), &["2 of 3 goals"]);
}

#[test]
fn a_table_of_the_first_release_is_not_out_of_date_for_these_habits() {
    let project = Project::copy_of("tests/targets/firmware");
    project.write("reset_loop.dtl", "unit \"reset_loop.c\"\n\nchecked:  // int checked(int x)\n  0 => 0\n");
    project.output("dtlgen reset_loop.c --check");
    project.write("reset_loop.c", &(project.read("reset_loop.c") + "int more(void) { return 1; }\n"));
    assert_eq!(project.run("dtlgen reset_loop.c --check").status, 1);
}
