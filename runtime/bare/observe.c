/* The program that the tools build for themselves. Each line of the report stands between braces, with %XX for all but
   plain characters, so that an emulator or a board's tools may add text and line breaks of their own. */

/* The linker is told these numbers: the row to start with, the byte for unset memory, and the milliseconds of a test. */
extern char dtl_first_row[], dtl_fill_byte[], dtl_milliseconds[];
#define DTL_SETTING(symbol) __extension__({ volatile dtl_size dtl_number = (dtl_size)symbol; dtl_number; })
#define DTL_MILLISECONDS DTL_SETTING(dtl_milliseconds)

static void dtl_output(char byte)
{
    const unsigned char code = byte;
    if (!dtl_progress.is_in_line)
        dtl_port_put('{');
    dtl_progress.is_in_line = 1;
    if (code < ' ' || code >= '{' || code == '%') {
        dtl_port_put('%');
        dtl_port_put("0123456789abcdef"[code >> 4]);
        byte = "0123456789abcdef"[code & 15];
    }
    dtl_port_put(byte);
}

static void dtl_close_line(int is_whole)
{
    if (dtl_progress.is_in_line)
        dtl_send(is_whole ? "}\n" : "\n");
    dtl_progress.is_in_line = 0;
}

static void dtl_begin_run(void)
{
    dtl_progress.row = DTL_SETTING(dtl_first_row);
}

static void dtl_begin_row(void)
{
    dtl_stack_fill = DTL_SETTING(dtl_fill_byte);
    dtl_stack_top = (dtl_size)__builtin_frame_address(0);
    dtl_put("test\t%d", dtl_progress.row);
    dtl_end_line();
}

static void dtl_end_row(void)
{
    dtl_close_line(0);
    dtl_put("over");
    dtl_end_line();
}

static void dtl_end_run(void) {}

static void dtl_tell_trouble(const char *message)
{
    dtl_put("trouble\t%s", message);
    dtl_end_line();
}
