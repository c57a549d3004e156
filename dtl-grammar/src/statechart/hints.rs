//! What the error for a line of a statechart says about how it is written.

use crate::lexer::{Kind, Token};
use crate::parser::outline::{Line, Place};

pub const FORMULA: &str = "a property is one formula, such as `always (in Open && shut implies next in Closed)`";

/// How a line that starts with `keyword` is written. That is empty if it starts with none.
pub fn usage(keyword: &str, line: &Line) -> &'static str {
    match (line.place, keyword) {
        (Place::Machine | Place::Property, "depth") => {
            "write `depth no loops`, `depth data loops K`, `depth all loops K` or `depth none`"
        }
        (Place::Property, _) => FORMULA,
        (Place::Machine | Place::Interaction, "ensure" | "invariant") => {
            "a condition is one C expression, with `==` to compare and `&&` to join"
        }
        (Place::Machine | Place::Interaction, "let") => "write `let name = value`",
        (Place::Machine, "state") => "write `state NAME [when CONDITION] [{ ... }]`",
        (Place::Machine, "region") => "write `region { state ... }`",
        (Place::Machine, "entry" | "exit") => {
            "write `entry` or `exit`, then `[do NAME = VALUE, ...] [emit EVENT, ...] [then CHECK, ...]`"
        }
        (Place::Machine, "var") => "write `var NAME: LOW..HIGH = VALUE`, or `var NAME: bool = false`",
        (Place::Machine, "event") => {
            "write `event NAME[(PARAMETER: A..B, ...)] = CALL [given ...]`, or `event NAME` for an inner one"
        }
        (Place::Machine, "clock") => {
            "write `clock NAME(DELAY) = CALL [every N]`, such as `clock wait(ms) = timer_tick(t, ms)`"
        }
        (Place::Machine, "accepted") => "write `accepted => RESULT [then CHECK, ...]`",
        (Place::Machine, "refused") => "write `refused [EVENT, ...] [if GUARD] => RESULT [then CHECK, ...]`",
        (Place::Machine, _) => {
            "write `SOURCE [-> TARGET] [on EVENT [within A..B] | after A..B] [if GUARD] \
             [do NAME = VALUE, ...] [emit EVENT, ...] [=> RESULT] [then CHECK, ...]`"
        }
        (Place::Interaction, "with") => "write `with NAME: MACHINE, ...`",
        (Place::Interaction, "refused") => "write `refused => RESULT [then CHECK, ...]`",
        _ if line.brace.is_some() => {
            "write `opt { }`, `alt { } else { }`, `loop 1..3 { }`, `par { } and { }` or `neg { }`"
        }
        _ => "write `object.event`, or `CALL sends object.event, ... [=> RESULT] [then CHECK, ...]`",
    }
}

/// What the name that is missing after the tokens `before` would have stood for.
pub fn name_wanted(before: &[Token], place: Place) -> &'static str {
    let previous = before.last().map(|token| token.kind);
    let keyword = before.iter().rev().map(|token| token.kind).find(|kind| matches!(kind, Kind::Keyword(_) | Kind::Do));
    match (previous, keyword) {
        (None, _) if place == Place::Machine => "a declaration or a transition",
        (Some(Kind::Arrow), _) | (_, Some(Kind::Keyword("history" | "in"))) => "a state",
        (Some(Kind::Dot), _) | (_, Some(Kind::Keyword("on" | "emit" | "refused"))) => "an event",
        (Some(Kind::Colon | Kind::Keyword("of")), _) => "the name of a machine",
        (Some(Kind::Keyword("state")), _) => "a name for the state",
        (Some(Kind::Keyword("event")), _) => "a name for the event",
        (Some(Kind::Keyword("clock")), _) => "a name for waiting",
        (_, Some(Kind::Keyword("clock"))) => "a name for the delay",
        (_, Some(Kind::Keyword("with"))) => "a name for the object",
        (_, Some(Kind::Do)) => "a variable",
        (None, _) | (_, Some(Kind::Keyword("sends"))) => "an object",
        _ => "a name",
    }
}
