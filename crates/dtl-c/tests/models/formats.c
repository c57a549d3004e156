/* The printf and scanf families. */

#include "compare.h"

#pragma GCC diagnostic ignored "-Wformat"

int __sprintf_chk(char *, int, size_t, const char *, ...);
int __snprintf_chk(char *, size_t, int, size_t, const char *, ...);
int __printf_chk(int, const char *, ...);
int __fprintf_chk(FILE *, int, const char *, ...);

/* The result of a call, with stdout and stderr leading into the two halves of the scratch memory. */
#define CAPTURED(call)                                                  \
    ({                                                                  \
        FILE *out = stdout, *error = stderr;                            \
        stdout = fmemopen(scratch.text, ROOM / 2, "w");                 \
        stderr = fmemopen(scratch.text + ROOM / 2, ROOM / 2, "w");      \
        long result = (call);                                           \
        fclose(stdout), fclose(stderr);                                 \
        stdout = out, stderr = error, errno = model_errno = 0;          \
        result;                                                         \
    })

#define SAME_FORMATTED(...)                                                       \
    do {                                                                          \
        size_t size = random_below(2) ? ROOM : random_below(12);                  \
        SAME(snprintf, scratch.text, size, __VA_ARGS__);                          \
        SAME(__snprintf_chk, scratch.text, size, 1, ROOM, __VA_ARGS__);           \
        SAME(sprintf, scratch.text, __VA_ARGS__);                                 \
    } while (0)

static const char *random_format(const char *conversions) {
    const char *flags = random_text("-|+| |#|0", 3);
    sprintf(input, "<%%%s%s%s%s>%%%%", flags, random_piece("||1|6|25|70"), random_piece("||.|.0|.1|.5|.22"),
            random_piece(conversions));
    return input;
}

static void compare_printing(void) {
    long number = random_below(5) ? random_bits() : 0;
    double real = random_double();
    const char *text = random_text("a|bc|%", 5), *format;
    int width = (int)random_below(20) - 10, precision = (int)random_below(8) - 2;

    format = random_format("d|i|u|o|x|X|b|hd|hhd|hu|hhx|c");
    SAME_FORMATTED(format, (int)number);
    format = random_format("ld|lld|zu|jd|tx|lo|llX|lb|p");
    SAME_FORMATTED(format, number);
    format = random_format("f|e|g|a|F|E|G|lf");
    SAME_FORMATTED(format, real);
    format = random_format("s");
    SAME_FORMATTED(format, number ? text : NULL);
    sprintf(input, "%d, %d, %ld, \"%s\"", width, precision, number, text);
    SAME_FORMATTED("%*.*ld %-*.*s %.2Lf %m", width, precision, number, width, precision, text, (long double)1.25);
    SAME(snprintf, NULL, 0, "%s%n%d%hhn", text, scratch.wide, width, scratch.text + 8);
    SAME_AS(asprintf, ({ char *made; int length = f(&made, "%s %ld", text, number); strcpy(scratch.text, made), length; }));
    SAME(__sprintf_chk, scratch.text, 1, ROOM, "%s %ld", text, number);

    SAME_AS(printf, CAPTURED(f("%s %*ld", text, width, number)));
    SAME_AS(__printf_chk, CAPTURED(f(1, "%s %*ld", text, width, number)));
    SAME_AS(fprintf, CAPTURED(f(stderr, "%s %*ld", text, width, number)));
    SAME_AS(__fprintf_chk, CAPTURED(f(stderr, 1, "%s %*ld", text, width, number)));
    SAME_AS(puts, CAPTURED(f(text)));
    SAME_AS(fputs, CAPTURED(f(text, stderr)));
    SAME_AS(putchar, CAPTURED(f(number)));
    SAME_AS(fputc, CAPTURED(f(number, stderr)));
    SAME_AS(putc, CAPTURED(f(number, stdout)));
    SAME_AS(fwrite, CAPTURED(f(text, 2, strlen(text) / 2, stdout)));
    SAME_AS(fflush, CAPTURED(f(stdout)));
    SAME_AS(perror, CAPTURED((errno = model_errno = width, f(text), 0)));
}

static void compare_scanning(const char *texts, const char *directives) {
    const char *text = random_text(texts, 6), *format = random_text(directives, 4);
    char *to = scratch.text;
    sprintf(input, "\"%s\", \"%s\"", text, format);
    /* Whether ERANGE survives in glibc depends on how often it looks at the end of the input afterwards. */
    SAME_AS(sscanf, ({ int count = f(text, format, to, to + 128, to + 256, to + 384); errno = model_errno = 0, count; }));
}

void compare_formats(void) {
    memset(&scratch, '~', sizeof scratch);
    compare_printing();
    for (int round = 0; round < 4; round++) {
        compare_scanning(" |-|+|0|0x|1|79|a|F|,|%|]|\n|99999999999999999999",
                         "%d|%i|%u|%x|%o|%2d|%1i|%3x|%2x|%ld|%lu|%hd|%hhx|%lli|%*d|%n| |,|%%|a|"
                         "%s|%2s|%*s|%c|%3c|%[0-9]|%[^,]|%2[]a-]|%*[ +-]|%[^]0-1]");
        compare_scanning(" |-|+|0|1|25|.|.5|e|e-|E2|,|inf |nan", "%f|%lf|%3f|%4lg|%*e|%n|,|%s|%d");
    }
}
