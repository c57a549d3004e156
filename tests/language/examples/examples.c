/* One function for each example in docs/language.md, and for each form of value. */
#include <assert.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

int f(int x, int y) { return (void)y, x > 100; }

static int clamp(int x, int lo, int hi) { return x < lo ? lo : x > hi ? hi : x; }
int percent(int x) { return clamp(x, 0, 100); }

/* Rows */

struct ring { int buf[8]; unsigned head, count, capacity; };
static bool overwrite;
static int dropped;
static long last_drop_at;
long clock_now(void);

void ring_init(struct ring *r, unsigned capacity) { *r = (struct ring){ .capacity = capacity }; }
unsigned ring_count(const struct ring *r) { return r->count; }

bool ring_push(struct ring *r, int value)
{
    if (!r)
        return false;
    if (r->count == (r->capacity ? r->capacity : 8) && !overwrite) {
        dropped++;
        last_drop_at = clock_now();
        return false;
    }
    r->buf[r->head] = value;
    r->head = (r->head + 1) % 8;
    r->count++;
    return true;
}

int parse_port(const char *text)
{
    assert(text);
    if (atoi(text) < 0) {
        fputs("bad port\n", stderr);
        exit(2);
    }
    return atoi(text);
}

void greet(const char *name) { printf("hello, %s\n", name); }

double total(const char *kinds, ...)
{
    double sum = 0;
    va_list arguments;
    va_start(arguments, kinds);
    for (; *kinds; kinds++)
        sum += *kinds == 'i'   ? va_arg(arguments, int)
               : *kinds == 'l' ? (double)va_arg(arguments, long)
               : *kinds == 's' ? (double)strlen(va_arg(arguments, char *))
                               : va_arg(arguments, double);
    va_end(arguments);
    return sum;
}

/* Values */

#define SIZE 16
#define TWICE(x) (2 * (x))
enum mode { MODE_IDLE, MODE_FAST = 1, MODE_SAFE = 2 };
struct point { int x; struct { int y; } in; };
struct job { int id; unsigned ready : 1; int level : 3; union { int code; float weight; }; char name[4]; };
struct node { int value; struct node *next; };
struct packet { size_t len; uint8_t data[]; };
struct hidden;
int table[4] = { 10, 20, 30, 40 };
static int times = 3;
static const char *title;
static struct point origin = { 1, { 2 } };
extern const int weights[];

long long same(long long x) { return x; }
uint8_t same_byte(uint8_t x) { return x; }
unsigned long long same_unsigned(unsigned long long x) { return x; }
double same_double(double x) { return x; }
float same_float(float x) { return x; }
long double same_long_double(long double x) { return x; }
const char *same_text(const char *text) { return text; }
int *same_pointer(int *p) { return p; }
void *same_address(void *p) { return p; }
struct point same_point(struct point p) { return p; }
struct job *same_job(struct job *job) { return job; }
int repeats(void) { return times; }
size_t title_length(void) { return strlen(title); }
int origin_x(void) { return origin.x; }
int weight(int index) { return weights[index]; }
int twice_removed(int **p) { return **p; }
bool is_open(struct hidden *handle) { return handle != NULL; }
size_t wide_length(const wchar_t *text) { return wcslen(text); }
long distance(const char *begin, const char *end) { return end - begin; }
bool is_aligned(const char *p) { return (uintptr_t)p % 4 == 0; }
char *append(char *buffer, const char *tail) { return strcat(buffer, tail); }
int job_id(void *job) { return ((struct job *)job)->id++; }
void release(char *text) { free(text); }
int last_byte(const struct packet *packet) { return packet->data[packet->len - 1]; }
int second_y(const struct point *points) { return points[1].in.y; }
char second_initial(char **words) { return words[1][0]; }
struct node *after(struct node *head, struct node *node) { return node == head->next ? node->next : NULL; }
void get(int *out) { *out += 7; }
void fail(int code) { errno = code; }

int sum(const int *items, size_t n)
{
    int result = 0;
    while (n--)
        result += items[n];
    return result;
}

typedef int (*compare_t)(int, int);
static int by_name(int a, int b) { return a - b; }
static int by_size(int a, int b) { return b - a; }
int apply(compare_t compare, int a, int b) { return compare(a, b); }
compare_t choose(bool name) { return name ? by_name : by_size; }

/* Stubs and devices */

int i2c_write(uint8_t address, const uint8_t *bytes, size_t n);
int i2c_read(uint8_t address, uint8_t *bytes, size_t n);
void delay_ms(unsigned ms);
void wait_irq(void);
void radio_off(void);
void log_line(const char *format, ...);
struct point locate(void);
_Noreturn void panic(const char *why);
extern int verbosity;

int sensor_read(uint8_t channel, int16_t *out)
{
    uint8_t bytes[2];
    if (channel > 3)
        return -EINVAL;
    i2c_write(0x48, &channel, 1);
    for (int tries = 0; i2c_read(0x48, bytes, 2) != 0; tries++) {
        if (tries == 3)
            return -errno;
        delay_ms(10);
    }
    *out = (int16_t)(bytes[0] << 8 | bytes[1]);
    return 0;
}

struct list { struct node *first; };

int list_append(struct list *l, int value)
{
    struct node *node = malloc(sizeof *node);
    if (!node)
        return -1;
    *node = (struct node){ value, l->first };
    l->first = node;
    return 0;
}

int append_twice(struct list *l) { return list_append(l, 1) ? 1 : list_append(l, 2) ? 2 : 0; }

struct device { int (*read)(struct device *); };

int device_poll(struct device *dev)
{
    if (verbosity)
        log_line("poll %d %s", verbosity, "now");
    return dev->read(dev);
}

struct uart { volatile uint32_t SR, DR; };
#define UART0 ((struct uart *)0x40020000)
#define TX_READY 0x80u

void uart_send(const char *text)
{
    for (; *text; text++) {
        while (!(UART0->SR & TX_READY))
            continue;
        UART0->DR = (uint8_t)*text;
    }
}

static volatile enum mode mode = MODE_FAST;

void main_loop(void)
{
    for (;;) {
        wait_irq();
        if (mode == MODE_IDLE)
            radio_off();
    }
}

void give_up(void) { panic("lost"); }
int located_y(void) { return locate().in.y; }
size_t home_length(void) { return getenv("HOME") ? strlen(getenv("HOME")) : 0; }
int crc(int byte);
int framed(int byte) { return crc(byte) + 1; }

struct transfer { const uint8_t *sent; uint8_t *received; size_t length; };
int spi_transfer(const struct transfer *transfer);

int chip_id(void)
{
    uint8_t command[2] = { 0x9F }, id[2] = { 0 };
    const struct transfer transfer = { command, id, sizeof id };
    spi_transfer(&transfer);
    return id[0] << 8 | id[1];
}

/* Contracts and scenarios */

#define MAGIC 0
struct account { long balance; int magic; };
static bool audit_enabled = true;

int transfer(struct account *from, struct account *to, long amount)
{
    if (from->magic != MAGIC || from->balance < amount)
        return -1;
    from->balance -= amount + audit_enabled;
    to->balance += amount;
    return 0;
}

uint8_t checksum(const uint8_t *data, size_t n) { return n ? (uint8_t)(data[0] + checksum(data + 1, n - 1)) : 0; }

struct stack { int count, items[]; };
struct stack *stack_new(size_t room) { return calloc(1, sizeof(struct stack) + room * sizeof(int)); }
void stack_push(struct stack *s, int item) { s->items[s->count++] = item; }
int stack_pop(struct stack *s) { return s->items[--s->count]; }
void stack_free(struct stack **s) { free(*s), *s = NULL; }

int next_id(void)
{
    static int id;
    return ++id;
}
