/* Bank accounts with a ceiling on the balance, and transfers between them. */
#include <stdbool.h>
#include <stdlib.h>

#define CEILING 4
#define REFUSED (-1)

enum account_state { CREATED, ACTIVE, BLOCKED, CLOSED };

struct account {
    enum account_state state;
    int balance;
};

/* Tells the bank's fraud desk. */
void alarm_raise(int balance);

struct account *account_new(void)
{
    return calloc(1, sizeof(struct account));
}

int account_balance(const struct account *account)
{
    return account->balance;
}

static int move(struct account *account, enum account_state from, enum account_state to)
{
    if (account->state != from)
        return REFUSED;
    account->state = to;
    return 0;
}

int account_activate(struct account *account)
{
    return move(account, CREATED, ACTIVE);
}

int account_lock(struct account *account)
{
    if (move(account, ACTIVE, BLOCKED) == REFUSED)
        return REFUSED;
    alarm_raise(account_balance(account));
    return 0;
}

int account_unlock(struct account *account)
{
    return move(account, BLOCKED, ACTIVE);
}

int account_close(struct account *account)
{
    if (account->balance != 0)
        return REFUSED;
    return move(account, ACTIVE, CLOSED);
}

/* A blocked account still takes money in. */
static bool can_take(const struct account *account, int amount)
{
    bool is_open = account->state == ACTIVE || account->state == BLOCKED;
    return is_open && amount > 0 && amount <= CEILING - account->balance;
}

int account_deposit(struct account *account, int amount)
{
    if (!can_take(account, amount))
        return REFUSED;
    account->balance += amount;
    return 0;
}

int account_withdraw(struct account *account, int amount)
{
    if (account->state != ACTIVE || amount <= 0 || amount > account->balance)
        return REFUSED;
    account->balance -= amount;
    return 0;
}

/* Moves all of the amount, or none of it. */
int bank_transfer(struct account *from, struct account *to, int amount)
{
    if (!can_take(to, amount) || account_withdraw(from, amount) == REFUSED)
        return REFUSED;
    return account_deposit(to, amount);
}
