/* ALL REACHABLE, and correct: another file may replace a weak definition, or leave a weak name undefined. */
__attribute__((weak)) int on_alarm(int id) { (void)id; return 0; }
extern void board_hook(void) __attribute__((weak));
extern int board_revision __attribute__((weak));

int alarm_isr(int id)
{
    if (board_hook)
        board_hook();
    if (on_alarm(id))
        return 5;
    return 0;
}

int revision(void)
{
    if (&board_revision)
        return board_revision;
    return -1;
}
