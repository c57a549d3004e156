/* What tests use to show the value of a `?`. Only the programs that the tools build for themselves have it. */

/* A question about memory that is not there gets no answer, and fails nothing. */
#define DTL_TRY(part, ...) dtl_try(part); DTL_PART(part, __VA_ARGS__)

/* The variables and functions that a table can name. The tests define it, and it ends with zeros. */
extern const struct dtl_symbol { const volatile void *address; dtl_size size; } dtl_symbols[];

void dtl_try(int part);
void dtl_anchor(int number, int parent, const volatile void *slot, long offset, dtl_size size);
void dtl_drop_anchors(int first, int end);
void dtl_observe(int question, const volatile void *address, dtl_size size);
void dtl_observe_pointer(int question, const volatile void *address, dtl_size offset, int is_text);
void dtl_observe_output(int question, int descriptor);
