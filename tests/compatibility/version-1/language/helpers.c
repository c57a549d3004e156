/* Placed after the unit by `include`. */
static bool is_sorted(const int *items, size_t n) { return n < 2 || (items[0] <= items[1] && is_sorted(items + 1, n - 1)); }
