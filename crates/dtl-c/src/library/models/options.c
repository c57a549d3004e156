/* Command-line options. As in glibc, operands that stand before an option are moved behind it. */

typedef unsigned long size_t;
extern void *stderr;
extern int fprintf(void *, const char *, ...);
extern char *strchr(const char *, int);
extern int strcmp(const char *, const char *);
extern int strncmp(const char *, const char *, size_t);
extern size_t strcspn(const char *, const char *);

struct option {
    const char *name;
    int has_arg, *flag, val;
};

char *optarg = 0;
int optind = 1;
int opterr = 1;
int optopt = '?';

/* What is left of a word of short options, and the operands that have been passed. */
static char *rest;
static int passed_from = 1, passed_to = 1, culprit;

struct line {
    int count, is_quiet, lacks_value;
    char **words;
};

static int is_operand(const char *word) { return word[0] != '-' || !word[1]; }

static void move_operands(char **words) {
    for (; passed_to < optind; passed_from++, passed_to++) {
        char *option = words[passed_to];
        for (int at = passed_to; at > passed_from; at--) words[at] = words[at - 1];
        words[passed_from] = option;
    }
}

static int short_option(struct line *line, const char *letters) {
    char letter = *rest++;
    const char *known = letter == ':' || letter == ';' ? 0 : strchr(letters, letter);
    if (!*rest) optind++;
    if (!known) {
        if (!line->is_quiet) fprintf(stderr, "%s: invalid option -- '%c'\n", line->words[0], letter);
        culprit = letter;
        return '?';
    }
    if (known[1] != ':') return letter;
    char *value = rest;
    rest = 0;
    if (*value) {
        optarg = value;
        optind++;
    } else if (known[2] != ':' && optind != line->count) {
        optarg = line->words[optind++];
    } else if (known[2] != ':') {
        if (!line->is_quiet) fprintf(stderr, "%s: option requires an argument -- '%c'\n", line->words[0], letter);
        culprit = letter;
        return line->lacks_value;
    }
    return letter;
}

/* A name may be cut short, if that leaves no doubt. */
static const struct option *find_long(struct line *line, const struct option *options, const char *name, size_t length) {
    const struct option *first = 0;
    int is_in_doubt = 0;
    for (const struct option *at = options; at->name; at++)
        if (!strncmp(at->name, name, length) && !at->name[length]) return at;
    for (const struct option *at = options; at->name; at++) {
        if (strncmp(at->name, name, length)) continue;
        if (!first) first = at;
        if (at->has_arg == first->has_arg && at->flag == first->flag && at->val == first->val) continue;
        if (!line->is_quiet && !is_in_doubt)
            fprintf(stderr, "%s: option '--%s' is ambiguous; possibilities: '--%s'", line->words[0], name, first->name);
        if (!line->is_quiet) fprintf(stderr, " '--%s'", at->name);
        is_in_doubt = 1;
    }
    if (!line->is_quiet && is_in_doubt) fprintf(stderr, "\n");
    if (!line->is_quiet && !first) fprintf(stderr, "%s: unrecognized option '--%s'\n", line->words[0], name);
    return is_in_doubt ? 0 : first;
}

static int long_option(struct line *line, const struct option *options, int *index) {
    char *name = line->words[optind++] + 2;
    size_t length = strcspn(name, "=");
    const struct option *found = find_long(line, options, name, length);
    if (!found) {
        culprit = 0;
        return '?';
    }
    if (name[length] ? !found->has_arg : found->has_arg == 1 && optind >= line->count) {
        const char *trouble = name[length] ? "doesn't allow" : "requires";
        if (!line->is_quiet) fprintf(stderr, "%s: option '--%s' %s an argument\n", line->words[0], found->name, trouble);
        culprit = found->val;
        return name[length] ? '?' : line->lacks_value;
    }
    if (name[length]) optarg = name + length + 1;
    else if (found->has_arg == 1) optarg = line->words[optind++];
    if (index) *index = found - options;
    if (!found->flag) return found->val;
    *found->flag = found->val;
    return 0;
}

static int next_option(int count, char **words, const char *letters, const struct option *options, int *index) {
    if (count < 1) return -1;
    optarg = 0;
    if (optind == 0) {
        optind = passed_from = passed_to = 1;
        rest = 0;
    }
    char order = *letters == '+' || *letters == '-' ? *letters++ : 0;
    struct line line = {count, !opterr || *letters == ':', *letters == ':' ? ':' : '?', words};
    if (rest && *rest) return short_option(&line, letters);
    if (passed_to > optind) passed_to = optind;
    if (passed_from > optind) passed_from = optind;
    move_operands(words);
    while (!order && optind < count && is_operand(words[optind])) passed_to = ++optind;
    if (optind != count && !strcmp(words[optind], "--")) {
        optind++;
        move_operands(words);
        optind = passed_to = count;
    }
    if (optind == count) {
        optind = passed_from;
        return -1;
    }
    if (is_operand(words[optind])) {
        if (order == '+') return -1;
        optarg = words[optind++];
        return 1;
    }
    if (options && words[optind][1] == '-') return long_option(&line, options, index);
    rest = words[optind] + 1;
    return short_option(&line, letters);
}

int getopt_long(int count, char **words, const char *letters, const struct option *options, int *index) {
    int option = next_option(count, words, letters, options, index);
    optopt = culprit;
    return option;
}

int getopt(int count, char **words, const char *letters) { return getopt_long(count, words, letters, 0, 0); }
