/* The session of a chat client. Call chat_init first. The network is silent right after it and on_disconnect. */
#ifndef CHAT_H
#define CHAT_H

#include <stdbool.h>
#include <stdint.h>

void chat_init(void);

/* From the user. Those with a result say whether the request was taken. */
bool on_set_nick(const char *name);
bool on_connect(void);
void on_disconnect(void);
bool on_join(uint8_t wanted);
void on_leave(void);
bool on_say(const char *text);
void on_away(bool is_away);
void on_block(uint8_t user);
void on_focus(bool has_focus);

/* From the network and the clock. */
void on_link_up(void);
void on_link_down(void);
void on_login_reply(int code);
void on_join_reply(uint8_t joined, bool accepted);
void on_message(uint8_t from, uint8_t in_room, const char *text);
void on_ack(unsigned number);
void on_kicked(uint8_t from_room);
void on_pong(void);
void on_timer(void);

/* What the platform provides. */
enum command { CMD_LOGIN, CMD_JOIN, CMD_LEAVE, CMD_SAY, CMD_AWAY, CMD_PING, CMD_QUIT };
enum notice { NOTICE_ONLINE, NOTICE_OFFLINE, NOTICE_NICK_TAKEN, NOTICE_REFUSED, NOTICE_KICKED, NOTICE_LOST_MESSAGE };
bool net_open(void);
void net_close(void);
void net_send(enum command command, unsigned number, const char *text);
void ui_notice(enum notice notice);
void ui_show(uint8_t from, const char *text);
void ui_badge(unsigned count);
void ui_ring(void);

#endif
