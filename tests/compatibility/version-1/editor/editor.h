/* The commands of a one-line text editor. Call editor_init first; after that they may come in any order. */
#ifndef EDITOR_H
#define EDITOR_H

#include <stdbool.h>

void editor_init(void);

void on_char(char c);
void on_backspace(void);
void on_delete(void);
void on_left(bool shift);
void on_right(bool shift);
void on_home(bool shift);
void on_end(bool shift);
void on_click(int column);
void on_select_all(void);
void on_insert_key(void);
void on_copy(void);
void on_cut(void);
void on_paste(void);
void on_undo(void);
bool on_find(char wanted);
bool on_open(const char *contents, bool locked);
bool on_save(void);
/* Whether the window may close. */
bool on_quit(void);

/* What the window system provides. */
enum reply { REPLY_CANCEL, REPLY_SAVE, REPLY_DISCARD };
enum reply ui_ask_to_save(void);
void ui_beep(void);
void ui_draw(const char *text, int cursor);
bool storage_write(const char *text, int length);

#endif
