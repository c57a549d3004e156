/* ALL REACHABLE, and correct: another thread or an interrupt changes memory while these run. */
#include <signal.h>
#include <stdatomic.h>

#define READ_ONCE(x) (*(volatile __typeof__(x) *)&(x))

static volatile struct { unsigned sequence; short values[2]; } sample;
static struct { int size; volatile unsigned char head; } queue;
static atomic_int users;
static int plain;
volatile sig_atomic_t stopped;
struct job { int id; volatile int busy; };

int sample_is_torn(void)
{
    unsigned before = sample.sequence;
    short first = sample.values[1];
    if (sample.sequence != before)
        return 1;
    if (sample.values[1] != first)
        return 2;
    return 0;
}

int queue_has_grown(void)
{
    queue.head = 0;
    if (queue.head > queue.size + 100L)
        return 2;
    return 0;
}

int is_alone(void)
{
    atomic_store(&users, 1);
    if (atomic_load(&users) == 1)
        return 2;
    return 0;
}

int plain_has_changed(void)
{
    int before = READ_ONCE(plain);
    if (READ_ONCE(plain) != before)
        return 2;
    return 0;
}

int rounds_until_stopped(void)
{
    int rounds = 0;
    stopped = 0;
    while (!stopped)
        if (++rounds == 3)
            return -1;
    return rounds;
}

int job_ends_at_once(struct job *job)
{
    job->busy = 1;
    if (job->busy)
        return 0;
    return job->id;
}
