/* Classes of characters as the macros of newlib's <ctype.h> look them up, from EOF on. The bits are: upper, lower, digit,
   space, punctuation, control, hexadecimal letter, blank. */

const unsigned char _ctype_[257] = {
      0,
     32,  32,  32,  32,  32,  32,  32,  32,  32,  40,  40,  40,  40,  40,  32,  32,
     32,  32,  32,  32,  32,  32,  32,  32,  32,  32,  32,  32,  32,  32,  32,  32,
    136,  16,  16,  16,  16,  16,  16,  16,  16,  16,  16,  16,  16,  16,  16,  16,
      4,   4,   4,   4,   4,   4,   4,   4,   4,   4,  16,  16,  16,  16,  16,  16,
     16,  65,  65,  65,  65,  65,  65,   1,   1,   1,   1,   1,   1,   1,   1,   1,
      1,   1,   1,   1,   1,   1,   1,   1,   1,   1,   1,  16,  16,  16,  16,  16,
     16,  66,  66,  66,  66,  66,  66,   2,   2,   2,   2,   2,   2,   2,   2,   2,
      2,   2,   2,   2,   2,   2,   2,   2,   2,   2,   2,  16,  16,  16,  16,  32,
};

/* Its macros for the standard streams look them up here. */
static char streams[3][128];
static struct { int error; void *input, *output, *errors; } thread = { 0, streams[0], streams[1], streams[2] };
void *_impure_ptr = &thread;
