//! The headers' macros that the unit uses with each member, parameter or function: `cJSON_Array` with `type`.

use rustc_hash::FxHashMap;

use dtl_c::Unit;
use dtl_grammar::{BinaryOperator, Expression};

/// What may stand between a name and a macro that is one of its values.
const JOINERS: [&str; 11] = ["==", "!=", "=", "&", "|", "^", "|=", "&=", "~", "(", ")"];

#[derive(Default)]
pub struct Constants(FxHashMap<String, Family>);

#[derive(Default)]
struct Family {
    members: Vec<(String, u64)>,
    /// The code takes them as bits.
    are_flags: bool,
}

impl Constants {
    pub fn new(unit: &mut Unit) -> Self {
        let text = unit.program.files.first().map_or(String::new(), |file| file.text.to_string());
        let tokens = dtl_c::spellings(&text);
        // The unit's own macros are insides, like its static functions.
        let defined =
            text.lines().filter_map(|line| line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("define"));
        let own: Vec<&str> = defined.filter_map(|rest| rest.split_whitespace().next()).collect();
        let (mut constants, mut values, mut switched) = (Self::default(), FxHashMap::default(), None);
        let is_name = |word: &str| word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
        for (position, (offset, word)) in tokens.iter().enumerate() {
            let words = || tokens[position..].iter().map(|(_, word)| word.as_str());
            if word == "switch" {
                switched = words()
                    .skip(1)
                    .take_while(|&word| word != "{")
                    .filter(|word| is_name(word) && !unit.is_macro(word))
                    .last();
            }
            if !unit.is_macro(word)
                || own.contains(&word.as_str())
                || words().nth(1) == Some("(")
                || matches!(word.as_str(), "true" | "false")
            {
                continue;
            }
            let value = *values.entry(word).or_insert_with(|| {
                let expression = unit.expression(word, &[]).ok()?;
                unit.program.types.integer(expression.ty).and(expression.constant)
            });
            let before = tokens[..position].iter().rev().map(|(_, word)| word.as_str());
            let is_joiner = |word: &&str| {
                JOINERS.contains(word) || unit.is_macro(word) || word.starts_with(|first: char| first.is_ascii_digit())
            };
            let joiners: Vec<&str> = before.clone().take_while(is_joiner).collect();
            let is_inside = |function: &&dtl_ir::Function| {
                function.extent.file.index() == 0
                    && (function.extent.start..function.extent.end).contains(&(*offset as u32))
            };
            let subject = match before.clone().nth(joiners.len()) {
                Some("case") => switched,
                Some("return") => unit.program.functions.iter().find(is_inside).map(|function| function.name.as_str()),
                name => name.filter(|name| is_name(name) && joiners.last().is_some_and(|&first| first != "(")),
            };
            let Some((subject, value)) = subject.zip(value) else { continue };
            let family = constants.0.entry(subject.to_owned()).or_default();
            family.are_flags |= joiners.iter().any(|joiner| joiner.starts_with(['&', '|']));
            if family.members.iter().all(|&(_, known)| known != value) {
                family.members.push((word.clone(), value));
            }
        }
        constants
    }

    /// One macro with this value, or several flags that make it up.
    pub fn spell(&self, subject: &str, value: u64) -> Option<Expression> {
        let family = self.0.get(subject)?;
        if let Some((name, _)) = family.members.iter().find(|&&(_, own)| own == value) {
            return Some(Expression::name(name));
        }
        let flags =
            family.members.iter().filter(|&&(_, own)| family.are_flags && own.is_power_of_two() && value & own != 0);
        let is_whole = flags.clone().fold(0, |all, (_, own)| all | own) == value;
        flags
            .map(|(name, _)| Expression::name(name))
            .reduce(|all, one| all.operation(BinaryOperator::BitOr, one))
            .filter(|_| is_whole)
    }
}
