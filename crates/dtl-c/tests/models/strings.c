/* Characters, strings and wide strings. */

#include "compare.h"

#include <ctype.h>
#include <locale.h>
#include <unistd.h>
#include <wctype.h>

#define SAME_CLASS(class) SAME(is##class, c); SAME(isw##class, c)

void compare_characters(void) {
    for (int c = -128; c < 256; c++) {
        sprintf(input, "%d", c);
        SAME_AS(__ctype_b_loc, (*f())[c]);
        SAME_AS(__ctype_tolower_loc, (*f())[c]);
        SAME_AS(__ctype_toupper_loc, (*f())[c]);
        SAME_CLASS(alnum); SAME_CLASS(alpha); SAME_CLASS(blank); SAME_CLASS(cntrl);
        SAME_CLASS(digit); SAME_CLASS(graph); SAME_CLASS(lower); SAME_CLASS(print);
        SAME_CLASS(punct); SAME_CLASS(space); SAME_CLASS(upper); SAME_CLASS(xdigit);
        SAME(isascii, c); SAME(toascii, c); SAME(wcwidth, c); SAME(btowc, c); SAME(wctob, c);
        SAME(tolower, c); SAME(toupper, c); SAME(tolower, c * 3); SAME(toupper, c * 3);
        SAME(towlower, c); SAME(towupper, c);
        SAME(wcrtomb, scratch.text, c, NULL);
        SAME(wctomb, scratch.text, c);
        SAME_TEXT(strerror, c);
    }
    SAME_AS(__ctype_get_mb_cur_max, f());
    SAME_AS(localeconv, strcpy(scratch.text, f()->decimal_point));
    SAME_AS(localeconv, strcpy(scratch.text, f()->negative_sign));
    SAME_AS(localeconv, f()->int_n_sign_posn);
}

static void compare_searches(const char *a, const char *b, int c, size_t limit) {
    size_t within = random_below(strlen(a) + 2);
    SAME(strnlen, a, limit);
    SAME(strchr, a, c); SAME(strchrnul, a, c); SAME(strrchr, a, c); SAME(index, a, c); SAME(rindex, a, c);
    SAME(memchr, a, c, within); SAME(memrchr, a, c, within); SAME(rawmemchr, a, 0);
    SAME(strstr, a, b); SAME(strcasestr, a, b); SAME(memmem, a, within, b, strlen(b));
    SAME(strspn, a, b); SAME(strcspn, a, b); SAME(strpbrk, a, b);
    SAME(strcasecmp, a, b); SAME(strncasecmp, a, b, limit); SAME_SIGN(strcoll, a, b);
    SAME_AS(bcmp, f(a, scratch.text, within) != 0);
}

#define SAME_FORTIFIED(name, ...)                                                        \
    do {                                                                                 \
        char *name();                                                                    \
        SAME(name, scratch.text, __VA_ARGS__, sizeof scratch);                           \
    } while (0)

static void compare_copies(const char *a, const char *b, int c, size_t limit) {
    char *to = scratch.text, **rest = &scratch.pointers[32];
    size_t within = random_below(strlen(b) + 2);
    SAME(strcpy, to, b); SAME(stpcpy, to, b); SAME(strncpy, to, b, limit); SAME(stpncpy, to, b, limit);
    SAME(strcat, to, b); SAME(strncat, to, b, limit); SAME(strxfrm, to, b, limit);
    SAME(mempcpy, to, b, within); SAME(memccpy, to, b, c, within);
    SAME_EFFECT(bcopy, to, to + 1, limit); SAME_EFFECT(bzero, to, limit); SAME_EFFECT(explicit_bzero, to, limit);
    SAME_EFFECT(swab, b, to, within);
    SAME_TEXT(strdup, a); SAME_TEXT(strndup, a, limit);
    SAME_FORTIFIED(__memcpy_chk, b, within); SAME_FORTIFIED(__memmove_chk, b, within);
    SAME_FORTIFIED(__mempcpy_chk, b, within); SAME_FORTIFIED(__memset_chk, c, limit);
    SAME_FORTIFIED(__strcpy_chk, b); SAME_FORTIFIED(__stpcpy_chk, b); SAME_FORTIFIED(__strcat_chk, b);
    SAME_FORTIFIED(__strncpy_chk, b, limit); SAME_FORTIFIED(__stpncpy_chk, b, limit);
    SAME_FORTIFIED(__strncat_chk, b, limit);

    SAME_AS(strtok, (rest[1] = f(to, b), rest[2] = f(NULL, b), f(NULL, ",")));
    SAME_AS(strtok_r, (rest[1] = f(to, b, rest), rest[2] = f(NULL, b, rest), f(NULL, ",", rest)));
    SAME_AS(strsep, (*rest = to, rest[1] = f(rest, b), rest[2] = f(rest, b), f(rest, ",")));
}

static wchar_t *widen(wchar_t *to, const char *text) {
    for (size_t i = 0; (to[i] = text[i]) != 0; i++) continue;
    return to;
}

static void compare_wide_strings(const char *narrow_a, const char *narrow_b, wchar_t c, size_t limit) {
    wchar_t *a = widen(scratch.wide, narrow_a), b[ROOM] = {0};
    widen(b, narrow_b);
    SAME(wcslen, a); SAME(wcsnlen, a, limit); SAME(wcschr, a, c); SAME(wcsrchr, a, c); SAME(wcsstr, a, b);
    SAME(wcsspn, a, b); SAME(wcscspn, a, b); SAME(wcspbrk, a, b); SAME(wmemchr, a, c, limit);
    SAME_SIGN(wcscmp, a, b); SAME_SIGN(wcsncmp, a, b, limit); SAME_SIGN(wmemcmp, a, b, limit);
    SAME(wcscpy, a, b); SAME(wcsncpy, a, b, limit); SAME(wcscat, a, b); SAME(wcsncat, a, b, limit);
    SAME(wmemcpy, a, b, limit); SAME(wmemmove, a + 1, a, limit); SAME(wmemset, a, c, limit);
    SAME(wcpcpy, a, b); SAME(wcpncpy, a, b, limit); SAME(wmempcpy, a, b, wcslen(b)); SAME_SIGN(wcscoll, a, b);
    SAME_SIGN(wcscasecmp, a, b); SAME_SIGN(wcsncasecmp, a, b, limit);
    SAME_AS(wcstok, ({ wchar_t *rest; f(a, b, &rest); rest ? f(NULL, b, &rest) : NULL; }));
    SAME_AS(wcsdup, wcscpy(a, f(b)));

    mbstate_t state = {0};
    SAME(mbsinit, &state);
    SAME(mbrtowc, a, narrow_b, limit, &state); SAME(mbrlen, narrow_b, limit, &state);
    SAME(mbtowc, a, narrow_b, limit); SAME(mblen, narrow_b, limit);
    SAME(mbstowcs, a, narrow_b, limit); SAME(mbstowcs, NULL, narrow_b, 0);
    SAME(wcstombs, scratch.text, b, limit); SAME(wcstombs, NULL, b, 0);
}

void compare_strings(void) {
    const char *letters = "a|a|b|A|B|,| |[|\xe9";
    const char *a = random_text(letters, 8), *b = random_text(letters, 3);
    int c = *random_piece("a|b|,||\xe9");
    size_t limit = random_below(8);
    sprintf(input, "\"%s\", \"%s\", %d, %zu", a, b, c, limit);
    memset(&scratch, '~', sizeof scratch);
    strcpy(scratch.text, a);
    compare_searches(a, b, c, limit);
    compare_copies(a, b, c, limit);
    compare_wide_strings(a, b, c, limit);

    a = random_text("0|0|1|9|.|a", 5), b = random_text("0|0|1|9|.|a", 5);
    sprintf(input, "\"%s\", \"%s\"", a, b);
    SAME(strverscmp, a, b);
}

void compare_utf8(void) {
    const char *pieces = "a|\xc3\xa9|\xe4\xb8\xad|\xf0\x9f\x98\x80|\x80|\xa0|\xbf|\xc0|\xc2|\xe0|\xed|\xf0|\xf8|\xfc|\xfe";
    const char *text = random_text(pieces, 6);
    size_t limit = random_below(strlen(text) + 2), rest = strlen(text) + 1 - limit, room = random_below(8);
    wchar_t wide[] = {(wchar_t)random_bits(), (wchar_t)random_below(0x10000), 'a', 0};
    sprintf(input, "\"%s\", %zu, %zu, %#x, %#x", text, limit, room, wide[0], wide[1]);
    memset(&scratch, 0, sizeof scratch);
    mbstate_t *state = (mbstate_t *)(scratch.wide + 8);
    SAME(mbrtowc, scratch.wide, text, limit, state); SAME(mbrlen, text, limit, state);
    SAME_AS(mbrtowc, f(scratch.wide, text, limit, state) == -2UL ? f(scratch.wide, text + limit, rest, state) : 0);
    SAME_AS(mbtowc, (f(NULL, NULL, 0), f(scratch.wide, text, limit))); SAME(mblen, text, limit);
    SAME(mbstowcs, scratch.wide, text, room); SAME(mbstowcs, NULL, text, 0);
    SAME(wcrtomb, scratch.text, wide[0], NULL);
    SAME(wcstombs, scratch.text, wide, room); SAME(wcstombs, NULL, wide, 0);
    SAME(towlower, wide[1]); SAME(towupper, wide[1]); SAME(wcwidth, wide[1]); SAME(iswalpha, wide[1]);
}
