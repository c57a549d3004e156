/* Sorting and searching. The comparator is the user's code, so it must see the pairs that glibc 2.36 would show it,
   in the same order: that is a merge sort whose left half is the smaller. */

typedef unsigned long size_t;
extern void *__dtl_allocate(size_t);
extern void free(void *);
extern void *memcpy(void *, const void *, size_t);

struct job {
    size_t size;
    int (*compare)(const void *, const void *);
    int (*compare_with)(const void *, const void *, void *);
    void *context;
    char *scratch;
};

static void merge_sort(const struct job *job, char *items, size_t count) {
    if (count < 2) return;
    size_t size = job->size, left_count = count / 2, right_count = count - left_count;
    char *left = items, *right = items + left_count * size, *out = job->scratch;
    merge_sort(job, left, left_count);
    merge_sort(job, right, right_count);
    for (; left_count > 0 && right_count > 0; out += size) {
        if ((job->compare ? job->compare(left, right) : job->compare_with(left, right, job->context)) <= 0) {
            memcpy(out, left, size);
            left += size, left_count--;
        } else {
            memcpy(out, right, size);
            right += size, right_count--;
        }
    }
    memcpy(out, left, left_count * size);
    memcpy(items, job->scratch, (count - right_count) * size);
}

static void sort(struct job *job, void *items, size_t count) {
    if (count < 2) return;
    job->scratch = __dtl_allocate(count * job->size);
    merge_sort(job, items, count);
    free(job->scratch);
}

void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    struct job job = {size, compare, 0, 0, 0};
    sort(&job, items, count);
}

void qsort_r(void *items, size_t count, size_t size, int (*compare)(const void *, const void *, void *), void *data) {
    struct job job = {size, 0, compare, data, 0};
    sort(&job, items, count);
}

void *bsearch(const void *key, const void *items, size_t count, size_t size,
              int (*compare)(const void *, const void *)) {
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = (low + high) / 2;
        const char *item = (const char *)items + middle * size;
        int order = compare(key, item);
        if (order == 0) return (void *)item;
        if (order < 0) high = middle;
        else low = middle + 1;
    }
    return 0;
}
