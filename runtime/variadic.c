/* Fetches the arguments that a call passed for `...`. C does not tell a callee their types, and reading a long as an int
   would compare only half of it. So dtlc lists the types at each call site, and the last named argument, usually a
   format, tells which of the sites can have made this call. */

struct dtl_extra dtl_taken;

static const struct dtl_site *dtl_sites;
static const char *dtl_key_text;
static dtl_bits dtl_key_number;

DTL_RUNTIME void dtl_begin_extras(const struct dtl_site *sites, const char *text, dtl_bits number)
{
    dtl_sites = sites;
    dtl_key_text = text;
    dtl_key_number = number;
}

DTL_RUNTIME static int dtl_is_key_text(const char *text)
{
    dtl_size size = 1;
    while (text[size - 1])
        size++;
    return dtl_same_bytes(text, dtl_key_text, size);
}

/* The set of ways in which the possible call sites pass this argument. Empty if no known site fits the call. */
DTL_RUNTIME static int dtl_possible_kinds(int position)
{
    const struct dtl_site *site;
    int with_this_text = 0, others = 0, at;
    for (site = dtl_sites; site->kinds; site++) {
        for (at = 0; at < position && site->kinds[at];)
            at++;
        at = site->kinds[at] ? site->kinds[at] - '0' : DTL_NOT_PASSED;
        if (site->text && dtl_key_text && dtl_is_key_text(site->text))
            with_this_text |= 1 << at;
        else if (!site->text && (!site->has_number || site->number == dtl_key_number))
            others |= 1 << at;
    }
    return with_this_text ? with_this_text : others;
}

/* Where the sites disagree the table's own type decides, except that a possible long is always read whole where
   each argument takes a word. */
DTL_RUNTIME static enum dtl_kind dtl_choose_kind(int possible, enum dtl_kind wanted)
{
    int kind = 0;
    if (sizeof(__INT64_TYPE__) == 8 && wanted < DTL_AS_WORD && possible & 1 << DTL_AS_WORD)
        return DTL_AS_WORD;
    if (!possible || possible & (1 << wanted | 1 << DTL_AS_OTHER))
        return wanted;
    while (!(possible & 1 << kind))
        kind++;
    return (enum dtl_kind)kind;
}

DTL_RUNTIME static dtl_bits dtl_extend(dtl_bits word, enum dtl_kind kind)
{
    if (kind == DTL_AS_INT32 || kind == DTL_AS_UINT32)
        return kind == DTL_AS_INT32 ? (dtl_bits)(__INT32_TYPE__)word : (__UINT32_TYPE__)word;
    return kind == DTL_AS_INT ? (dtl_bits)(int)word : kind == DTL_AS_UNSIGNED ? (unsigned)word : word;
}

DTL_RUNTIME static dtl_bits dtl_fetch(enum dtl_kind kind)
{
    if (kind == DTL_AS_WORD)
        return __builtin_va_arg(dtl_rest, dtl_bits);
    return kind > DTL_AS_UNSIGNED ? __builtin_va_arg(dtl_rest, __UINT32_TYPE__) : __builtin_va_arg(dtl_rest, unsigned);
}

/* Fetches the next argument into `dtl_taken`, and returns whether the wanted type can hold its value. If it cannot,
   the row fails, unless `subject` is NULL. */
DTL_RUNTIME int dtl_take_extra(int position, enum dtl_kind wanted, const char *subject, const char *words)
{
    const int possible = dtl_possible_kinds(position);
    const enum dtl_kind kind = dtl_choose_kind(possible, wanted);
    long double real = 0;
    dtl_bits word = 0;
    int fits = kind != DTL_NOT_PASSED;
    if (kind <= DTL_AS_WORD) {
        word = dtl_extend(dtl_fetch(kind), kind);
        real = (__INT64_TYPE__)word;
        if (kind == DTL_AS_WORD && wanted < DTL_AS_WORD) {
            const int may_be_narrow = possible & (1 << DTL_AS_INT | 1 << DTL_AS_UNSIGNED);
            fits = word == dtl_extend(word, wanted) || (may_be_narrow && !(word >> 32));
        }
    } else if (fits) {
        real = kind == DTL_AS_DOUBLE ? __builtin_va_arg(dtl_rest, double) : __builtin_va_arg(dtl_rest, long double);
        word = real > -9e18 && real < 9e18 ? dtl_extend((dtl_bits)(__INT64_TYPE__)real, wanted) : 0;
        fits = wanted > DTL_AS_WORD || (__INT64_TYPE__)word == real;
    }
    dtl_taken.word = word;
    dtl_taken.real = real;
    if (fits || !subject)
        return fits;
    dtl_begin_failure(subject);
    dtl_put("%s\t", words);
    if (kind == DTL_NOT_PASSED)
        dtl_put("no such argument");
    else if (kind == DTL_AS_WORD)
        dtl_put_integer(word, DTL_SIGNED);
    else
        dtl_put_float(real, kind == DTL_AS_DOUBLE ? DTL_DOUBLE : DTL_LONG_DOUBLE);
    dtl_end_failure();
    return 0;
}
