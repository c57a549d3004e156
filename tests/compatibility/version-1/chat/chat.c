#include "chat.h"

#include <string.h>

#define NO_ROOM 0
#define NOBODY 0
#define MAX_RETRIES 1
#define LOGIN_OK 200
#define LOGIN_NICK_TAKEN 433

enum link { OFFLINE, CONNECTING, LOGGING_IN, ONLINE };

static enum link state;
static char nick[9];
static uint8_t room;
static uint8_t requested_room;
static uint8_t blocked_user;
static bool away;
static bool focused;
static bool awaiting_pong;
static unsigned unread;
static unsigned retries;

/* One message at a time is on its way, until the server acknowledges its number. */
static struct {
    bool waiting;
    unsigned number;
    char text[17];
} outbox;

void chat_init(void)
{
    state = OFFLINE;
    strcpy(nick, "guest");
    room = NO_ROOM;
    requested_room = NO_ROOM;
    focused = true;
}

static void leave_room(void)
{
    if (outbox.waiting)
        ui_notice(NOTICE_LOST_MESSAGE);
    outbox.waiting = false;
    room = NO_ROOM;
}

static void go_offline(void)
{
    net_close();
    leave_room();
    requested_room = NO_ROOM;
    state = OFFLINE;
    ui_notice(NOTICE_OFFLINE);
}

bool on_set_nick(const char *name)
{
    size_t length = strlen(name);
    if (state == ONLINE || length == 0 || length >= sizeof nick)
        return false;
    strcpy(nick, name);
    if (state == LOGGING_IN)
        net_send(CMD_LOGIN, 0, nick);
    return true;
}

bool on_connect(void)
{
    if (state != OFFLINE || !net_open())
        return false;
    state = CONNECTING;
    retries = 0;
    return true;
}

void on_disconnect(void)
{
    if (state == OFFLINE)
        return;
    if (state == ONLINE)
        net_send(CMD_QUIT, 0, "");
    go_offline();
}

bool on_join(uint8_t wanted)
{
    if (wanted == NO_ROOM || wanted == room)
        return false;
    /* Before the login, the request waits for it. */
    requested_room = wanted;
    if (state == ONLINE)
        net_send(CMD_JOIN, wanted, "");
    return true;
}

void on_leave(void)
{
    if (room == NO_ROOM)
        return;
    net_send(CMD_LEAVE, room, "");
    leave_room();
}

void on_away(bool is_away)
{
    if (is_away == away)
        return;
    away = is_away;
    if (state == ONLINE)
        net_send(CMD_AWAY, away, "");
}

bool on_say(const char *text)
{
    if (room == NO_ROOM || outbox.waiting)
        return false;
    if (text[0] == '\0' || strlen(text) >= sizeof outbox.text)
        return false;
    on_away(false);
    strcpy(outbox.text, text);
    outbox.number++;
    outbox.waiting = true;
    net_send(CMD_SAY, outbox.number, outbox.text);
    return true;
}

/* Blocking the same user again lifts the block. */
void on_block(uint8_t user)
{
    blocked_user = user == blocked_user ? NOBODY : user;
}

void on_focus(bool has_focus)
{
    focused = has_focus;
    if (focused && unread > 0) {
        unread = 0;
        ui_badge(0);
    }
}

void on_link_up(void)
{
    if (state != CONNECTING)
        return;
    state = LOGGING_IN;
    net_send(CMD_LOGIN, 0, nick);
}

void on_link_down(void)
{
    if (state == OFFLINE)
        return;
    if (retries >= MAX_RETRIES || !net_open()) {
        go_offline();
        return;
    }
    retries++;
    state = CONNECTING;
    if (room != NO_ROOM)
        requested_room = room;
    leave_room();
}

void on_login_reply(int code)
{
    if (state != LOGGING_IN)
        return;
    switch (code) {
    case LOGIN_OK:
        state = ONLINE;
        retries = 0;
        awaiting_pong = false;
        ui_notice(NOTICE_ONLINE);
        if (away)
            net_send(CMD_AWAY, true, "");
        if (requested_room != NO_ROOM)
            net_send(CMD_JOIN, requested_room, "");
        break;
    case LOGIN_NICK_TAKEN:
        ui_notice(NOTICE_NICK_TAKEN);
        break;
    default:
        go_offline();
    }
}

void on_join_reply(uint8_t joined, bool accepted)
{
    if (state != ONLINE || requested_room == NO_ROOM || joined != requested_room)
        return;
    requested_room = NO_ROOM;
    if (!accepted) {
        ui_notice(NOTICE_REFUSED);
        return;
    }
    leave_room();
    room = joined;
}

/* A message that is in no room is private. */
void on_message(uint8_t from, uint8_t in_room, const char *text)
{
    if (state != ONLINE || from == blocked_user)
        return;
    if (in_room != NO_ROOM && in_room != room)
        return;
    ui_show(from, text);
    if (focused)
        return;
    ui_badge(++unread);
    if (!away && (in_room == NO_ROOM || strstr(text, nick) != NULL))
        ui_ring();
}

void on_ack(unsigned number)
{
    if (outbox.waiting && number == outbox.number) {
        outbox.waiting = false;
        ui_show(NOBODY, outbox.text);
    }
}

void on_kicked(uint8_t from_room)
{
    if (room == NO_ROOM || from_room != room)
        return;
    leave_room();
    ui_notice(NOTICE_KICKED);
}

void on_pong(void)
{
    awaiting_pong = false;
}

void on_timer(void)
{
    if (state != ONLINE)
        return;
    if (awaiting_pong) {
        on_link_down();
        return;
    }
    if (outbox.waiting)
        net_send(CMD_SAY, outbox.number, outbox.text);
    awaiting_pong = true;
    net_send(CMD_PING, 0, "");
}
