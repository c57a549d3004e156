#include "editor.h"

#include <string.h>

#define CAPACITY 12
#define NO_SELECTION (-1)

struct line {
    char text[CAPACITY + 1];
    int length;
    int cursor;
};

static struct line line;
static struct line before_edit;
static bool can_undo;
/* The selection runs from here to the cursor. */
static int anchor;
static char clipboard[CAPACITY];
static int clipboard_length;
static bool overwriting;
static bool modified;
static bool read_only;

void editor_init(void)
{
    line.text[0] = '\0';
    line.length = 0;
    line.cursor = 0;
    anchor = NO_SELECTION;
    can_undo = false;
    modified = false;
    read_only = false;
}

static int selection_start(void)
{
    return anchor < line.cursor ? anchor : line.cursor;
}

static int selection_length(void)
{
    if (anchor == NO_SELECTION)
        return 0;
    return anchor + line.cursor - 2 * selection_start();
}

/* Every change to the text goes through here. */
static void replace(int start, int removed, const char *added, int count)
{
    if (read_only || line.length - removed + count > CAPACITY) {
        ui_beep();
        return;
    }
    before_edit = line;
    can_undo = true;
    memmove(line.text + start + count, line.text + start + removed, line.length - start - removed + 1);
    memcpy(line.text + start, added, count);
    line.length += count - removed;
    line.cursor = start + count;
    anchor = NO_SELECTION;
    modified = true;
    ui_draw(line.text, line.cursor);
}

static void move_to(int position, bool extend)
{
    if (!extend)
        anchor = NO_SELECTION;
    else if (anchor == NO_SELECTION)
        anchor = line.cursor;
    line.cursor = position;
    ui_draw(line.text, line.cursor);
}

void on_char(char c)
{
    if (c < ' ' || c > '~')
        return;
    int selected = selection_length();
    if (selected > 0)
        replace(selection_start(), selected, &c, 1);
    else if (overwriting && line.cursor < line.length)
        replace(line.cursor, 1, &c, 1);
    else
        replace(line.cursor, 0, &c, 1);
}

void on_backspace(void)
{
    int selected = selection_length();
    if (selected > 0)
        replace(selection_start(), selected, "", 0);
    else if (line.cursor > 0)
        replace(line.cursor - 1, 1, "", 0);
    else
        ui_beep();
}

void on_delete(void)
{
    int selected = selection_length();
    if (selected > 0)
        replace(selection_start(), selected, "", 0);
    else if (line.cursor < line.length)
        replace(line.cursor, 1, "", 0);
    else
        ui_beep();
}

void on_left(bool shift)
{
    if (line.cursor > 0)
        move_to(line.cursor - 1, shift);
}

void on_right(bool shift)
{
    if (line.cursor < line.length)
        move_to(line.cursor + 1, shift);
}

void on_home(bool shift)
{
    move_to(0, shift);
}

void on_end(bool shift)
{
    move_to(line.length, shift);
}

void on_click(int column)
{
    if (column < 0)
        return;
    move_to(column < line.length ? column : line.length, false);
}

void on_select_all(void)
{
    anchor = 0;
    move_to(line.length, true);
}

void on_insert_key(void)
{
    overwriting = !overwriting;
}

void on_copy(void)
{
    int selected = selection_length();
    if (selected == 0)
        return;
    memcpy(clipboard, line.text + selection_start(), selected);
    clipboard_length = selected;
}

void on_cut(void)
{
    int selected = selection_length();
    if (selected == 0)
        return;
    on_copy();
    replace(selection_start(), selected, "", 0);
}

void on_paste(void)
{
    if (clipboard_length == 0) {
        ui_beep();
        return;
    }
    int selected = selection_length();
    replace(selected > 0 ? selection_start() : line.cursor, selected, clipboard, clipboard_length);
}

void on_undo(void)
{
    if (!can_undo) {
        ui_beep();
        return;
    }
    line = before_edit;
    can_undo = false;
    modified = true;
    move_to(line.cursor, false);
}

/* Selects the next such character after the cursor. */
bool on_find(char wanted)
{
    for (int at = line.cursor; at < line.length; at++) {
        if (line.text[at] == wanted) {
            anchor = at;
            move_to(at + 1, true);
            return true;
        }
    }
    ui_beep();
    return false;
}

bool on_save(void)
{
    if (!modified)
        return true;
    if (!storage_write(line.text, line.length))
        return false;
    modified = false;
    return true;
}

static bool may_drop_text(void)
{
    if (!modified)
        return true;
    switch (ui_ask_to_save()) {
    case REPLY_SAVE:
        return on_save();
    case REPLY_DISCARD:
        return true;
    default:
        return false;
    }
}

bool on_open(const char *contents, bool locked)
{
    size_t length = strlen(contents);
    if (length > CAPACITY || !may_drop_text())
        return false;
    editor_init();
    memcpy(line.text, contents, length + 1);
    line.length = (int)length;
    read_only = locked;
    ui_draw(line.text, line.cursor);
    return true;
}

bool on_quit(void)
{
    return may_drop_text();
}
