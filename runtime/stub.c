/* Answers the calls of stubs, and compares them with the calls that the table lists. */

void **dtl_arguments, *dtl_reply;
__builtin_va_list dtl_rest;
int dtl_is_asking, dtl_fits;

/* A run of `times` consecutive calls of one stub. The lists of answers, expected calls and seen calls are made of these. */
struct dtl_calls {
    struct dtl_calls *next;
    dtl_code stub;
    const char *name;
    dtl_bits times, used;
    enum dtl_reply reply;
    /* An answer may have a guard, and an expected call may be in one `$any_order` with the one before it. */
    int part;
    char has_guard, joins_group;
};
struct dtl_list { struct dtl_calls *first, *last; int length; };

static struct dtl_plan {
    struct dtl_list answers, expected, seen;
    struct dtl_calls *next_expected;
    int allows_no_others, has_strayed;
} dtl_plan;

DTL_RUNTIME static void dtl_forget_stubs(void)
{
    dtl_zero(&dtl_plan, sizeof dtl_plan);
}

DTL_RUNTIME static struct dtl_calls *dtl_append(struct dtl_list *list, dtl_code stub, const char *name, dtl_bits times)
{
    struct dtl_calls *calls = dtl_new(sizeof *calls);
    const dtl_code *known = dtl_stubs;
    while (*known && *known != stub)
        known++;
    if (!*known) {
        dtl_fail("a function pointer that the row treats as a stub does not hold one; give it the value $stub");
        dtl_finish();
    }
    calls->stub = stub;
    calls->name = name;
    calls->times = times;
    *(list->length++ ? &list->last->next : &list->first) = calls;
    return list->last = calls;
}

DTL_RUNTIME void dtl_answer(dtl_code stub, dtl_bits times, enum dtl_reply reply, int part)
{
    struct dtl_calls *answer = dtl_append(&dtl_plan.answers, stub, 0, times);
    answer->reply = reply;
    answer->part = part;
}

DTL_RUNTIME void dtl_expect(dtl_code stub, const char *name, dtl_bits times, int part)
{
    dtl_append(&dtl_plan.expected, stub, name, times)->part = part;
    dtl_plan.next_expected = dtl_plan.expected.first;
}

DTL_RUNTIME void dtl_guard_last_answer(void)
{
    dtl_plan.answers.last->has_guard = 1;
}

DTL_RUNTIME void dtl_join_last_calls(void)
{
    dtl_plan.expected.last->joins_group = 1;
}

DTL_RUNTIME void dtl_call_back(int is_calling)
{
    dtl_set_calling(is_calling);
}

DTL_RUNTIME void dtl_expect_no_others(void)
{
    dtl_plan.allows_no_others = 1;
}

DTL_RUNTIME static struct dtl_calls *dtl_find(struct dtl_calls *calls, dtl_code stub)
{
    while (calls && calls->stub != stub)
        calls = calls->next;
    return calls;
}

DTL_RUNTIME static struct dtl_calls *dtl_next_expected(void)
{
    while (dtl_plan.next_expected && dtl_plan.next_expected->used == dtl_plan.next_expected->times)
        dtl_plan.next_expected = dtl_plan.next_expected->next;
    return dtl_plan.next_expected;
}

/* One call of a stub. */
struct dtl_passed { dtl_code stub; void **arguments, *reply; __builtin_va_list *rest; };

/* Runs an answer or a check of arguments. Meanwhile stubs use no answers and registers are not watched, since this is
   the table's code and not the unit's. It may call back into the unit, and so come here again. */
DTL_RUNTIME static void dtl_run_part(const struct dtl_calls *calls, const struct dtl_passed *call)
{
    void **outer_arguments = dtl_arguments, *outer_reply = dtl_reply;
    dtl_arguments = call->arguments;
    dtl_reply = call->reply;
    if (call->rest)
        __builtin_va_copy(dtl_rest, *call->rest);
    dtl_set_calling(0);
    dtl_test->run(calls->part);
    dtl_set_calling(1);
    dtl_arguments = outer_arguments;
    dtl_reply = outer_reply;
    if (call->rest)
        __builtin_va_end(dtl_rest);
}

/* Of the answers that fit the call, the first that is not used up, or else the last. */
DTL_RUNTIME static struct dtl_calls *dtl_draw(const struct dtl_passed *call, const char *name)
{
    struct dtl_calls *first = dtl_find(dtl_plan.answers.first, call->stub), *answer, *found = 0;
    for (answer = first; answer && !(found && found->used < found->times); answer = dtl_find(answer->next, call->stub)) {
        dtl_fits = 1;
        if ((dtl_is_asking = answer->has_guard))
            dtl_run_part(answer, call);
        dtl_is_asking = 0;
        found = dtl_fits ? answer : found;
    }
    if (first && !found)
        dtl_fail("no answer fits the arguments of a call of %s", name);
    return found;
}

/* Tries an entry's checks of the arguments, with nothing reported. */
DTL_RUNTIME static int dtl_has_arguments(const struct dtl_calls *expected, const struct dtl_passed *call)
{
    const long failures = dtl_report->failures;
    int is_match;
    dtl_silence++;
    dtl_run_part(expected, call);
    dtl_silence--;
    is_match = dtl_report->failures == failures;
    dtl_report->failures = failures;
    return is_match;
}

/* The entry that the call stands for: the next, or in an `$any_order` the first that it matches. */
DTL_RUNTIME static struct dtl_calls *dtl_match(const struct dtl_passed *call)
{
    struct dtl_calls *next = dtl_next_expected(), *entry, *first = 0;
    const int is_group = next && next->next && next->next->joins_group;
    for (entry = next; entry && (entry == next || entry->joins_group); entry = entry->next) {
        if (entry->stub != call->stub || entry->used == entry->times)
            continue;
        if (!is_group || dtl_has_arguments(entry, call))
            return entry;
        first = first ? first : entry;
    }
    return first;
}

/* Returns whether the stub is to pass the call on to the real function. */
DTL_RUNTIME int dtl_called(dtl_code stub, const char *name, int nature, void **arguments, void *reply,
                           __builtin_va_list *rest)
{
    struct dtl_calls *answer, *listed = dtl_is_calling ? dtl_find(dtl_plan.expected.first, stub) : 0;
    struct dtl_passed call;
    int is_real;
    call.stub = stub;
    call.arguments = arguments;
    call.reply = reply;
    call.rest = rest;
    answer = dtl_is_calling ? dtl_draw(&call, name) : 0;
    is_real = answer ? answer->reply == DTL_PASS_ON : nature & DTL_IS_REAL;
    if (listed || (dtl_is_calling && dtl_plan.allows_no_others && (answer || !is_real))) {
        struct dtl_calls *expected = dtl_plan.has_strayed ? 0 : dtl_match(&call);
        if (dtl_plan.seen.last && dtl_plan.seen.last->stub == stub)
            dtl_plan.seen.last->times++;
        else if (dtl_plan.seen.length <= DTL_MOST_CALLS_SHOWN)
            dtl_append(&dtl_plan.seen, stub, listed ? listed->name : name, 1);
        dtl_plan.has_strayed = !expected;
        if (expected) {
            expected->used++;
            dtl_run_part(expected, &call);
        }
    }
    if (answer) {
        answer->used++;
        dtl_run_part(answer, &call);
    }
    if (is_real && (nature & DTL_ENDS_PROCESS || (nature & DTL_IS_EXIT && !DTL_CATCHES_EXIT && dtl_way_back)))
        dtl_leave(DTL_EXITS, *(int *)arguments[0]);
    if (is_real && nature & DTL_IS_ABORT)
        dtl_leave(DTL_ABORTS, 0);
    if (!is_real && (nature & DTL_NEVER_RETURNS || (answer && answer->reply == DTL_STOP)))
        dtl_leave(DTL_STOPS, 0);
    return is_real;
}

/* Floats among the arguments for `...` travel apart, and do not count towards the position. */
DTL_RUNTIME void *dtl_pointer_argument(int position)
{
    __builtin_va_list rest;
    void *pointer = 0;
    int at = 0;
    while (at < position && dtl_arguments[at])
        at++;
    if (dtl_arguments[at])
        return *(void **)dtl_arguments[at];
    for (__builtin_va_copy(rest, dtl_rest); at <= position; at++)
        pointer = __builtin_va_arg(rest, void *);
    __builtin_va_end(rest);
    return pointer;
}

/* The pointer at this offset from `base`, or NULL if there is none. */
DTL_RUNTIME void *dtl_follow(void *base, dtl_size offset)
{
    void *pointer = 0;
    if (base && !dtl_is_poisoned((char *)base + offset))
        dtl_copy(&pointer, (char *)base + offset, sizeof pointer);
    return pointer;
}

/* The place at this offset from `base`. The row fails if it has no room for the `size` bytes that an answer writes. */
DTL_RUNTIME void *dtl_target(void *base, dtl_size offset, dtl_size size, int argument)
{
    char *target = base ? (char *)base + offset : 0;
    dtl_size room = 0;
    while (target && room < size && !dtl_is_poisoned(target + room))
        room++;
    if (room < size) {
        dtl_begin_failure(0);
        dtl_put("\tan answer writes %z bytes through argument %d, which ", size, argument);
        dtl_format(target ? DTL_TEXT("has room for %z") : DTL_TEXT("is NULL"), room);
        dtl_end_failure();
        dtl_finish();
    }
    return target;
}

DTL_RUNTIME static void dtl_put_calls(const struct dtl_calls *calls)
{
    int shown = 0;
    for (; calls && shown < DTL_MOST_CALLS_SHOWN; calls = calls->next) {
        if (calls->times)
            dtl_format(shown++ ? DTL_TEXT(", %s()") : DTL_TEXT("%s()"), calls->name);
        if (calls->times > 1) {
            dtl_put(" times ");
            dtl_put_integer(calls->times, DTL_UNSIGNED);
        }
    }
    if (calls || !shown)
        dtl_put_string(calls ? DTL_TEXT(", ...") : DTL_TEXT("none"));
}

DTL_RUNTIME static void dtl_check_calls(void)
{
    if (!dtl_plan.has_strayed && !dtl_next_expected())
        return;
    dtl_begin_failure(DTL_TEXT("calls"));
    dtl_put_calls(dtl_plan.expected.first);
    dtl_put("\t");
    dtl_put_calls(dtl_plan.seen.first);
    dtl_end_failure();
}

/* Integers and floats travel in registers of their own and then share the stack. So fetching both kinds separately,
   and passing the words first, gives the callee the same registers and the same stack. */
DTL_RUNTIME void dtl_spill(struct dtl_spill *spill, __builtin_va_list *rest)
{
    __builtin_va_list reals;
    int at;
    __builtin_va_copy(reals, *rest);
    for (at = 0; at < 16; at++)
        spill->words[at] = __builtin_va_arg(*rest, unsigned long);
    for (at = 0; at < 8; at++)
        spill->reals[at] = __builtin_va_arg(reals, double);
    __builtin_va_end(reals);
}
