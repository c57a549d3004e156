/* Some program that this file is linked into reaches every outcome here. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

struct transfer { unsigned char *received; };
struct line { char text[4]; int length; };
struct wide { unsigned long long value : 40; };
void wait_a_while(void), keep(const int *), transfer(const struct transfer *), on_event(void (*)(void));
extern const int board_revision;
extern void board_hook(void) __attribute__((weak));
__attribute__((weak)) int on_alarm(void) { return 0; }
__attribute__((weak)) void on_fault(void) { abort(); }
__attribute__((weak)) const int retries = 3;

int limits[2] = { 10, 20 };
static int calibration[2] = { 1, 2 }, linked[2] = { 1, 2 }, changed[2] = { 1, 2 };
int *const link_to_table = linked;
static int flag, event;
static volatile struct { int ready; } port;
static atomic_int shared;
static struct line line;
static jmp_buf again;

int *calibration_table(void) { return calibration; }
static void put(int *place) { *place = 9; }
void change(void) { put(changed); }
void raise_flag(void) { flag = 1; }
static void note_event(void) { event = 1; }
static void put_last(int count, ...) { va_list list; va_start(list, count); *va_arg(list, int *) = count; va_end(list); }

int sets_errno(void) { errno = 0; wait_a_while(); if (errno == 1234) return 1; return 0; }
int any_descriptor(void) { if (open("x", O_RDONLY) == 1 << 20) return 1; return 0; }
int any_time(void) { if (time(NULL) < -5) return 1; return 0; }
int print_fails(void) { if (printf("x") == -7) return 1; return 0; }
int other_locale(void) { if (isalpha(0xE9)) return 1; return 0; }
int reads(int fd) { char c[2] = { 0, 0 }; if (read(fd, c, 2) != -1 && c[1] == 'K') return 1; return 0; }
int behind_dots(int fd) { int n = 0; ioctl(fd, FIONREAD, &n); if (n == 77) return 1; return 0; }
int behind_own_dots(int x) { int n = 0; put_last(x, &n); if (n == 123456789) return 1; return 0; }
int behind_const(void) { unsigned char c = 0; struct transfer t = { &c }; transfer(&t); if (c) return 1; return 0; }
int kept(void) { int n; keep(&n); n = 0; wait_a_while(); if (n) return 1; return 0; }
int by_name(void) { flag = 0; wait_a_while(); if (flag) return 1; return 0; }
int by_address(void) { on_event(note_event); event = 0; wait_a_while(); if (event) return 1; return 0; }
int external_table(void) { if (limits[1] < 0) return 1; return 0; }
int returned_table(void) { if (calibration[0] == 9) return 1; return 0; }
int linked_table(void) { if (linked[0] == 9) return 1; return 0; }
int changed_table(void) { if (changed[0] == 9) return 1; return 0; }
int external_constant(void) { if (board_revision == 3) return 1; return 0; }
int weak_constant(void) { if (retries == 4) return 1; return 0; }
int weak_body(void) { if (on_alarm()) return 1; return 0; }
int weak_end(int x) { if (x) on_fault(); if (x == 2) return 1; return 0; }
int weak_address(void) { void (*hook)(void) = board_hook; if (hook) return 1; return 0; }
int volatile_member(void) { port.ready = 0; if (port.ready) return 1; return 0; }
int volatile_cast(void) { flag = 0; if (*(volatile int *)&flag) return 1; return 0; }
int atomic_type(void) { shared = 0; if (shared) return 1; return 0; }
int atomic_load_of_plain(void) { flag = 0; if (__atomic_load_n(&flag, __ATOMIC_SEQ_CST)) return 1; return 0; }
int barrier(void) { flag = 0; __asm__ volatile("" ::: "memory"); if (flag) return 1; return 0; }
int long_double(long double x) { if (x > DBL_MAX && x <= LDBL_MAX) return 1; return 0; }
int wide_field(unsigned long long v) { struct wide w = { v }; if (w.value + 1 == 0) return 1; return 0; }
int alignment(void) { static char c; if ((uintptr_t)&c % 4096 == 7) return 1; return 0; }
int jumps_back(void) { volatile int n = 0; static int m; m = 0; if (setjmp(again) && m) return n; m = 1; longjmp(again, 1); }
int aliased(int *p) { limits[0] = 0; *p = 123456789; if (limits[0]) return 1; return 0; }
int whole_struct(int c) { line.length = 0; memset(line.text, 0, 1); memset(&line, c, sizeof line); if (line.length == 0x21212121) return 1; return 0; }
int some_element(unsigned i) { int a[70] = { 0 }; a[i % 70] = 1; if (a[69]) return 1; return 0; }
int part_of_a_word(char c) { union { int word; char bytes[4]; } u = { 0 }; u.bytes[1] = c; if (u.word == 0x7100) return 1; return 0; }
int far_round(long n) { int last = 0; for (long i = 0; i < n; i++) { if (last) return 1; last = i == 3999999998; } return 0; }
int moving_pointer(long n) { int a = 0, b = 0, *p = &a; for (long i = 0; i < n; i++) if (i == 3000000000) p = &b; *p = 1; if (b) return 1; return 0; }

static const int trim = 1;
static int never_written;
static unsigned char incoming[2];
static struct line current;
extern char stack_size;
const int left_to_another_file;
static struct line next_line(void) { struct line next = current; next.length++; return next; }

int patched_constant(void) { if (*(const volatile int *)&trim == 2) return 1; return 0; }
int read_twice(void) { if (*(volatile int *)&never_written != *(volatile int *)&never_written) return 1; return 0; }
int started_transfer(void) { incoming[0] = 0; *(volatile uintptr_t *)0x40000000 = (uintptr_t)incoming; if (incoming[0]) return 1; return 0; }
int linker_symbol(void) { char *size = &stack_size; if (!size) return 1; return 0; }
int common_constant(void) { if (left_to_another_file) return 1; return 0; }
int returned_over_its_source(void) { current.length = 1; current = next_line(); if (current.length == 1 + !!never_written + current.text[0]) return 1; return 0; }
