#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum mode { MODE_OFF, MODE_FAST, MODE_SAFE };
struct ring { int head, count; unsigned char buf[8]; };
struct node { struct node *next; int value; };
struct packet { const int kind; const unsigned flags : 3; int delta : 4; union { int whole; char bytes[4]; }; int data[]; };
struct point { int x, y; };
struct job { int id; };
typedef struct { struct { int depth; } in; } *handle;
typedef struct __attribute__((aligned(64))) { char byte; } line;

static int dropped;
bool overwrite;
int table[4];
static struct { int level; const char *name; } config;

int clamp(int x, int lo, int hi) { return x < lo ? lo : x > hi ? hi : x; }
static enum mode next_mode(enum mode mode) { return mode == MODE_SAFE ? MODE_OFF : mode + 1; }
enum mode after_next(enum mode mode) { return next_mode(next_mode(mode)); }
int64_t same(int64_t value) { return value; }
double half(double x) { return x / 2; }
float third(float x) { return x / 3; }
long double twice(long double x) { return x * 2; }
size_t span(const char *begin, const char *end) { return end - begin; }
size_t span_back(const char *end, const char *begin) { return end - begin; }
const char *skip(const char *text) { while (*text == ' ') text++; return *text ? text : NULL; }
void append(char *to, const char *from) { strcat(to, from); }
int job_id(void *job) { return ((struct job *)job)->id++; }
int depth(handle h) { return h->in.depth++; }
int is_aligned(line *l) { return (uintptr_t)l % 64 == 0; }
int packet_sum(const struct packet *p) { return p->kind + p->flags + p->delta + p->whole + p->data[2]; }
struct point flip(struct point p) { return (struct point){ p.y, p.x }; }
int *cell(int index) { return &table[index]; }
int level(void) { return config.level + (int)strlen(config.name); }
int apply(int (*f)(int, int, int)) { return f(5, 0, 3); }
void release(char *text) { free(text); }
void count_up(int *out, int n) { for (int i = 0; i < n; i++) out[i] = i; }
int argument_length(int argc, char **argv) { return (int)strlen(argv[argc - 1]); }
int fail_with(int code) { int old = errno; errno = code; return old; }

int cycle_length(struct node *head)
{
    int length = 1;
    for (struct node *at = head->next; at && at != head; at = at->next)
        length++;
    return length;
}

bool ring_push(struct ring *r, int value)
{
    if (!r || (r->count == 8 && !overwrite)) {
        dropped += r != NULL;
        return false;
    }
    r->buf[r->head] = value;
    r->head = (r->head + 1) % 8;
    r->count++;
    return true;
}

int parse_port(const char *text)
{
    if (!text)
        abort();
    if (*text == '-') {
        fprintf(stderr, "bad port\n");
        exit(2);
    }
    printf("port %s\n", text);
    return atoi(text);
}
