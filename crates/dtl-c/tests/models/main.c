/* Compares the models in src/library/models with the real library, and stands in for the interpreter under them. */

#include "compare.h"

#include <dlfcn.h>
#include <locale.h>
#include <math.h>
#include <sys/mman.h>

enum { ROUNDS = 10000, PAGE = 4096, TEXTS = 8, MOST_FAILURES = 20 };

union scratch scratch;
char input[ROOM];
static union scratch scratch_before, scratch_of_real;
static int errno_of_real, failures;

void *__dtl_allocate(size_t size) { return malloc(size); }
void __dtl_output(FILE *stream, const char *bytes, size_t count) { fwrite(bytes, 1, count, stream); }

int __dtl_format_float(char *out, size_t size, const char *conversion, double value) {
    return snprintf(out, size, conversion, value);
}

double __dtl_parse_float(const char *text, size_t *used, int is_float) {
    char *end;
    double value = is_float ? strtof(text, &end) : strtod(text, &end);
    *used = end - text;
    return value;
}

int __dtl_ask_utf8(const char *function, unsigned c) { return ((int (*)(unsigned))dlsym(RTLD_DEFAULT, function))(c); }

void __dtl_unsupported(const char *why) {
    fprintf(stderr, "unsupported: %s, on %s\n", why, input);
    exit(1);
}

static uint64_t next_random(void) {
    static uint64_t state = 0x9e3779b97f4a7c15;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

uint64_t random_below(uint64_t limit) { return (next_random() >> 8) % limit; }

uint64_t random_bits(void) {
    uint64_t bits = random_below(2) ? next_random() >> random_below(64) : (1UL << random_below(64)) - random_below(3);
    return random_below(3) ? bits : -bits;
}

double random_double(void) {
    static const double special[] = {0.0, -0.0, 0.5, -1.5, INFINITY, -INFINITY, NAN, 5e-324, 1e-40, 0x1p52, 1.7e308};
    if (random_below(4) == 0) return special[random_below(sizeof special / sizeof *special)];
    return ldexp((double)(int64_t)random_bits(), (int)random_below(80) - 60);
}

const char *random_piece(const char *pieces) {
    static char kept[TEXTS][ROOM];
    static unsigned turn;
    size_t count = 1;
    for (const char *at = pieces; *at; at++) count += *at == '|';
    for (size_t skipped = random_below(count); skipped > 0; skipped--) pieces = strchr(pieces, '|') + 1;
    char *piece = kept[turn++ % TEXTS];
    *(char *)mempcpy(piece, pieces, strcspn(pieces, "|")) = 0;
    return piece;
}

char *random_text(const char *pieces, int most) {
    static char *pages[TEXTS];
    static unsigned turn;
    char **page = &pages[turn++ % TEXTS], text[ROOM] = "";
    if (!*page) {
        *page = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(*page + PAGE, PAGE, PROT_NONE);
    }
    for (int count = random_below(most + 1); count > 0; count--) strcat(text, random_piece(pieces));
    return strcpy(*page + PAGE - strlen(text) - 1, text);
}

void before_real(void) {
    scratch_before = scratch;
    errno = 0;
}

void before_model(void) {
    errno_of_real = errno;
    scratch_of_real = scratch;
    scratch = scratch_before;
    model_errno = 0;
}

void after_model(int is_same_result, const char *name, const char *file, int line) {
    const char *difference = !is_same_result                                      ? "result"
                             : model_errno != errno_of_real                       ? "errno"
                             : memcmp(&scratch, &scratch_of_real, sizeof scratch) ? "memory"
                                                                                  : NULL;
    if (difference) {
        fprintf(stderr, "%s:%d: %s differs in its %s on %s\n", file, line, name, difference, input);
        if (++failures == MOST_FAILURES) exit(1);
    }
    scratch = scratch_before;
}

int main(void) {
    compare_characters();
    for (int round = 0; round < ROUNDS; round++) {
        compare_strings();
        compare_numbers();
        compare_formats();
        compare_options();
    }

    extern void *model___dtl_locale(void);
    if (!setlocale(LC_CTYPE, "C.UTF-8")) return 1;
    *(_Bool *)model___dtl_locale() = 1;
    compare_characters();
    for (int round = 0; round < ROUNDS; round++) compare_utf8();
    return failures != 0;
}
