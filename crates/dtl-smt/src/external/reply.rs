//! Reads what a solver prints. Anything unexpected gives `None`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Satisfiability {
    Satisfiable,
    Unsatisfiable,
    Unknown,
}

/// The reply to a check, and the solver's running count of resources if it follows.
pub fn read_satisfiability(reply: &str) -> Option<(Satisfiability, Option<u64>)> {
    let (first, rest) = reply.trim_start().split_once('\n').unwrap_or((reply.trim(), ""));
    let verdict = match first.trim() {
        "sat" => Satisfiability::Satisfiable,
        "unsat" => Satisfiability::Unsatisfiable,
        "unknown" => Satisfiability::Unknown,
        _ => return None,
    };
    if rest.contains("(error") {
        return None;
    }
    let count = [":rlimit", "resourceUnitsUsed\""]
        .into_iter()
        .find_map(|key| words(rest.split_once(key)?.1).next()?.parse().ok());
    Some((verdict, count))
}

/// The reply to `get-value` for constants with these names, which are bit-vectors or truth values.
pub fn read_values(reply: &str, names: &[String]) -> Option<Vec<u64>> {
    let mut words = words(reply);
    let values = names.iter().map(|name| {
        words.next().filter(|word| word == name)?;
        match words.next()? {
            "true" => Some(1),
            "false" => Some(0),
            "_" => {
                let value = words.next()?.strip_prefix("bv")?.parse().ok();
                words.next().and(value)
            }
            word => match word.split_at_checked(2)? {
                ("#x", digits) => u64::from_str_radix(digits, 16).ok(),
                ("#b", digits) => u64::from_str_radix(digits, 2).ok(),
                _ => None,
            },
        }
    });
    values.collect::<Option<_>>().filter(|_| words.next().is_none())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| character.is_whitespace() || "()".contains(character)).filter(|word| !word.is_empty())
}
