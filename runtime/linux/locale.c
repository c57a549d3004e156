/* `given $locale = "C.UTF-8"` */

DTL_C(char *, setlocale, (int, const char *));
DTL_C(int, wctob, (unsigned));

enum { DTL_LC_CTYPE = 0, DTL_FIRST_BEYOND_ASCII = 0x80 };

DTL_RUNTIME void dtl_use_locale(const char *name)
{
    int error = DTL_ERRNO;
    if (!dtl_c_setlocale(DTL_LC_CTYPE, name)) {
        dtl_fail("this machine has no locale C.UTF-8");
        dtl_finish();
    }
    /* The first conversion allocates, which would look like a leak of the unit's. */
    dtl_c_wctob(DTL_FIRST_BEYOND_ASCII);
    DTL_ERRNO = error;
}
