//! The fragments of an interaction, and what its scenarios check.

use crate::fixture::{assert_has, sketch};
use crate::samples::sample;

const FREE: &str = "state P\nP on a\nP on b\nP on c\nP on d\ndepth none";
const LOCK: &str = "state P\nstate Q\nP -> Q on a\nQ -> P on b\nP on c\ndepth none";

fn with_interaction(machine: &str, body: &str) -> crate::project::Project {
    sketch(&format!("{machine}\ninteraction \"i\":\nwith o: m\n{body}"))
}

#[test]
fn fragments_unfold_into_their_runs() {
    for (body, runs) in [
        ("o.a\nopt { o.b }", &["a", "a b"][..]),
        ("alt { o.a } else { o.b } else { o.c }\no.d", &["a d", "b d", "c d"]),
        ("loop 1..3 { o.a }", &["a", "a a", "a a a"]),
        ("par { o.a\no.b } and { o.c }", &["a b c", "a c b", "c a b"]),
        ("loop 2 {\n  alt {\n    o.a\n  }\n  else {\n    o.b\n  }\n}", &["a a", "a b", "b a", "b b"]),
    ] {
        let free = with_interaction(FREE, body);
        free.expand();
        assert_eq!(free.words("i: "), runs, "{body}");
    }
}

#[test]
fn neg_must_be_refused_and_is_an_error_if_the_machine_allows_it() {
    let lock = with_interaction(LOCK, "o.a\nneg { o.c }\no.b");
    lock.expand();
    assert_eq!(lock.titles("i: "), ["o P", "o P; o refuses c", "o Q; o refuses a"]);
    assert_eq!(lock.words("i: "), ["a a", "a b", "a c"]);

    let said = with_interaction(LOCK, "o.a\nneg { o.b }").try_expand();
    assert_eq!(said.status, 1);
    assert_has(&said.stderr, &["`neg` forbids this, but the machines accept it", "go(1)", "go(2)"]);
}

#[test]
fn an_operation_that_no_state_allows_is_warned_of() {
    let lock = with_interaction(LOCK, "o.a\nopt { o.c }");
    assert_has(&lock.expand(), &["this operation never runs", "opt { o.c }"]);
}

#[test]
fn a_transfer_has_two_valid_starts_and_the_forbidden_ones() {
    let account = sample("account");
    account.expand();
    let expected = [
        "from Active, to Active",
        "from Active, to Blocked",
        "from Created, to Active; from refuses withdraw(1)",
        "from Active, to Active; from refuses withdraw(1)",
        "from Blocked, to Active; from refuses withdraw(1)",
        "from Closed, to Active; from refuses withdraw(1)",
        "from Active, to Created; to refuses deposit(1)",
        "from Active, to Active; to refuses deposit(1)",
        "from Active, to Blocked; to refuses deposit(1)",
        "from Active, to Closed; to refuses deposit(1)",
    ];
    assert_eq!(account.titles("transfer: "), expected);
    let shortest = [
        "account_activate(from_a)",
        "account_deposit(from_a, 1)",
        "account_activate(to_a)",
        "account_lock(to_a)",
        "bank_transfer(from_a, to_a, 1)",
    ];
    assert_eq!(account.scenarios("transfer: ")[1].1, shortest);
}

#[test]
fn unlock_then_close_starts_from_blocked() {
    let account = sample("account");
    account.expand();
    let mut allowed = account.titles("unlock, then close: ");
    allowed.retain(|title| !title.contains("refuses"));
    assert_eq!(allowed, ["holder Blocked"]);
}

#[test]
fn a_transfer_that_loses_money_when_it_is_refused_fails() {
    let account = sample("account");
    account.expand();
    account.edit("unit.c", "!can_take(to, amount) || ", "");
    account.output("dtl test unit.dtl --filter 'transfer: from Active, to Blocked'");
    let failures = account.failures("--filter 'transfer: from Active, to Closed*'");
    assert_has(&failures, &["account_balance(from_a)", "from_a->balance + to_a->balance"]);
}
