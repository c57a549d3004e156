/* Command-line options: each result, the variables, the messages, and the order of the words afterwards. */

#include "compare.h"

#include <getopt.h>

extern char *model_optarg;
extern int model_optind, model_optopt;

static int flag;
static const struct option options[] = {
    {"all", 0, NULL, 'a'},   {"also", 1, NULL, 'b'}, {"alter", 2, NULL, 'c'},
    {"flag", 0, &flag, 7},   {"flags", 0, &flag, 7}, {NULL, 0, NULL, 0},
};

/* Writes all that one pass over the words shows into the scratch text. */
static int pass(__typeof__(getopt_long) *f, int count, char **given, const char *letters, const struct option *names) {
    int is_real = f == getopt_long, option, index = -1, *next = is_real ? &optind : &model_optind;
    char *words[8] = {0}, *log;
    size_t size;
    FILE *console = stderr;
    stderr = open_memstream(&log, &size);
    memcpy(words, given, count * sizeof *words);
    *next = flag = 0;
    do {
        option = f(count, words, letters, names, &index);
        const char *value = is_real ? optarg : model_optarg;
        fprintf(stderr, "%d %d %s %d %d %d;", option, *next, value ? value : "", is_real ? optopt : model_optopt, index, flag);
    } while (option != -1);
    for (int at = 0; at < count; at++) fputs(words[at], stderr);
    fclose(stderr);
    stderr = console;
    for (size_t at = 0; at < size; at++) scratch.text[at % ROOM] ^= log[at];
    free(log);
    errno = 0;
    return size;
}

void compare_options(void) {
    const char *letters = random_piece("ab:c::|:ab:c::|+ab:|-ab:|+:b:");
    char *words[8] = {"p"};
    int count = 1 + random_below(6);
    strcpy(input, letters);
    for (int at = 1; at < count; at++) {
        words[at] = random_text("-a|-b|-c|-z|a|b|x|-|--|--al|--all|--also|--alt|--fl|--no|=1", 2);
        strcat(strcat(input, " "), words[at]);
    }
    const struct option *names = random_below(3) ? options : NULL;
    SAME_AS(getopt_long, pass(f, count, words, letters, names));
}
