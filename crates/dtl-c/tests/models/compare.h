/* Calls a library function and its model in the same way, and compares all that they did. */
#ifndef COMPARE_H
#define COMPARE_H

#define _GNU_SOURCE
#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { ROOM = 512 };

/* Memory that a call may write. It is the same before both calls, and must be the same after them. */
extern union scratch {
    char text[ROOM];
    wchar_t wide[ROOM / sizeof(wchar_t)];
    char *pointers[ROOM / sizeof(char *)];
} scratch;

/* What a failure prints to identify the input. */
extern char input[ROOM];
extern int model_errno;

uint64_t random_below(uint64_t limit);
/* Of any size, and often near a power of two. */
uint64_t random_bits(void);
double random_double(void);
/* Joins up to `most` of the pieces, which are separated by `|`. The result ends right before an unreadable page. */
char *random_text(const char *pieces, int most);
/* One of the pieces, in a place that lasts for a few more calls. */
const char *random_piece(const char *pieces);

void before_real(void);
void before_model(void);
void after_model(int is_same_result, const char *name, const char *file, int line);

void compare_strings(void);
void compare_numbers(void);
void compare_formats(void);
void compare_options(void);
void compare_characters(void);
void compare_utf8(void);

/* In `expression`, `f` is first the real function and then its model. */
#define SAME_AS(name, expression)                                                      \
    do {                                                                               \
        extern __typeof__(name) model_##name;                                          \
        __typeof__(name) *f = name;                                                    \
        before_real();                                                                 \
        __auto_type real = (expression);                                               \
        f = model_##name;                                                              \
        before_model();                                                                \
        __auto_type model = (expression);                                              \
        after_model(memcmp(&real, &model, sizeof real) == 0, #name, __FILE__, __LINE__); \
    } while (0)

#define SAME(name, ...) SAME_AS(name, f(__VA_ARGS__))
#define SAME_EFFECT(name, ...) SAME_AS(name, (f(__VA_ARGS__), 0))
#define SAME_SIGN(name, ...) SAME_AS(name, sign(f(__VA_ARGS__)))
/* For a function that returns a string of its own. */
#define SAME_TEXT(name, ...) SAME_AS(name, strcpy(scratch.text, f(__VA_ARGS__)))

static inline int sign(int x) { return (x > 0) - (x < 0); }

#endif
