/* Its macros for the standard streams look them up here. A program has none until it opens them. */

void *__iob[3] = { 0 };
