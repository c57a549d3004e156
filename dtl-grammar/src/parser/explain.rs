//! Words the error for a token that the grammar did not expect.

use super::outline::{Line, Place};
use crate::keywords::{DIRECTIVES, Marked};
use crate::lexer::{Kind, Token, explain_invalid};
use crate::{Span, SyntaxError, statechart};

const ROW: &str = "a row is `ARGUMENTS [given SETTING, ...] => RESULT [then CHECK, ...] [@tag ...]`";

/// The terminals that could have come next, as `grammar.lalrpop` spells them.
struct Expected<'a>(&'a [String]);

impl Expected<'_> {
    fn has(&self, terminal: &str) -> bool {
        self.0.iter().any(|own| own == terminal)
    }

    /// Those that are always written the same way: "`on` or `after`".
    fn spellings(&self) -> String {
        let spelled = self.0.iter().filter_map(|terminal| match terminal.as_str() {
            "begin" => Some("{"),
            quoted => quoted.strip_prefix('"')?.strip_suffix('"'),
        });
        let words: Vec<_> = spelled.map(|word| format!("`{word}`")).collect();
        match &words[..] {
            [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
            _ => words.concat(),
        }
    }
}

/// How a line of this kind is written: the hint of an error that has no better one.
pub fn usage(source: &str, line: &Line) -> &'static str {
    let keyword = line.mark(source).tokens.first().map(|token| token.kind);
    let word = if let Some(Kind::Keyword(word)) = keyword { word } else { "" };
    match word {
        _ if line.place.is_in_statechart() => statechart::usage(word, line),
        "unit" => "write `unit \"path.c\"`",
        "compiler" => "write `compiler \"arm-none-eabi-gcc\"`",
        "runner" => "write `runner \"./flash-and-listen {}\"`",
        "region" => "write `region bss, 16 between _sbss, _ebss`",
        "cflags" => "write `cflags \"-Iinclude -DNDEBUG\"`",
        "include" => "write `include \"helpers.c\"`",
        "link" => "write `link \"crc.c\", \"util.c\"`",
        "use" => "write `use \"project.dtli\"`",
        "check" => "write `check leaks, overruns`",
        "criterion" => "write `criterion \"mcdc\", \"boundary\"`",
        "type" => "write `type struct vector invariant it->count <= it->room`",
        "real" => "write `real getenv, time`",
        "map" => "write `map ADDRESS, SIZE`",
        "setup" => "write `setup editor_init`",
        "handlers" => "write `handlers on_open, on_close`",
        "after" => "write `after on_open allow on_read, on_close`, or `allow ()` for none",
        "always" => "write `always given SETTING, ...`",
        "exclude" => "write `exclude \"goal\" because \"reason\"`, or `exclude because \"reason\"` for the function",
        "scenario" => "write `scenario \"title\" [@tag ...]:`, and the steps below it",
        "machine" => "write `machine NAME [@tag ...]:`",
        "property" => "write `property \"title\" of MACHINE [@tag ...]:`",
        "interaction" => "write `interaction \"title\" [@tag ...]:`",
        _ => ROW,
    }
}

/// The error for the token of `line` that starts at `offset`, or for what ends the line there.
pub fn explain(source: &str, line: &Line, offset: usize, expected: &[String]) -> SyntaxError {
    let (Marked { tokens, phrases, .. }, expected) = (line.mark(source), Expected(expected));
    let position = tokens.partition_point(|token| token.span.start < offset);
    let (found, usage) = (tokens.get(position), usage(source, line));
    if let Some(error) = misplaced(source, line, tokens[0].kind).filter(|_| position == 0) {
        return error;
    }
    // The grammar takes the start of such a line for a call, although no `sends` follows.
    let is_message = matches!(line.place, Place::Interaction | Place::Fragment)
        && phrases.first().is_none_or(|phrase| phrase.start > 0)
        && !matches!(tokens[0].kind, Kind::Label | Kind::Keyword(_) | Kind::Do);
    if is_message {
        return among_words(source, line, &tokens, 0, &Expected(&["label".to_owned()])).hint(usage);
    }
    let is_in_phrase = phrases.iter().any(|phrase| {
        (phrase.start + 1..=phrase.end).contains(&position) || phrase.start == position && expected.has("verbatim")
    });
    let whole_line = |message| SyntaxError::new(line.span(), message).hint(usage);
    match (tokens[0].kind, found) {
        (_, Some(token)) if token.kind == Kind::Invalid => explain_invalid(source, token.span),
        (_, None) if line.brace.is_some() && expected.has("end_of_line") => {
            SyntaxError::new(line.span(), "this line takes no braces after it")
        }
        (Kind::Keyword("scenario"), _) => whole_line("a scenario's header ends with `:`"),
        (Kind::Keyword("exclude"), _) => whole_line("an exclusion needs its reason"),
        (Kind::Keyword("after"), None) => whole_line("`after` needs handlers on both sides of `allow`"),
        (Kind::Keyword("always"), _) if position == 1 && line.place == Place::Section => {
            whole_line("expected `always given SETTING, ...`")
        }
        (Kind::Keyword("map"), _) => in_phrase(source, &tokens, position, usage).hint(usage),
        _ if is_in_phrase => in_phrase(source, &tokens, position, usage),
        _ => among_words(source, line, &tokens, position, &expected).hint(usage),
    }
}

/// The error for a line that cannot start with `first` where it stands.
fn misplaced(source: &str, line: &Line, first: Kind) -> Option<SyntaxError> {
    let span = line.tokens[0].span;
    let error = |message: &str, hint: &str| Some(SyntaxError::new(span, message).hint(hint));
    match (line.place, first) {
        (Place::Top, _) if line.tokens.iter().any(|token| token.kind == Kind::Yields) => Some(
            SyntaxError::new(line.span(), "this row is in no section")
                .hint("put the function's name and `:` on a line above it"),
        ),
        (Place::Top, _) => error(
            "expected a directive, a section or a scenario",
            &format!(
                "the directives are `{}`; a section starts with `name:`, a scenario with `scenario \"title\":`",
                DIRECTIVES.join("`, `")
            ),
        ),
        (Place::Section | Place::Scenario, Kind::Keyword(word)) if DIRECTIVES.contains(&word) => {
            error("a directive holds for the whole file", "move it above the first section")
        }
        (Place::Section, Kind::Keyword("invariant")) => error(
            "an `invariant` belongs to a scenario or to the top of the file",
            "what holds after each row of a section is an `ensure`",
        ),
        (Place::Scenario, Kind::Keyword(_)) => error(
            &format!("`{}` belongs to a section", span.text(source)),
            "a scenario has steps, `let` and `invariant`",
        ),
        (Place::Machine, Kind::Keyword("history" | "deep")) => {
            error("history belongs to a transition's target", "write `Paused -> history Running on resume`")
        }
        _ => None,
    }
}

/// The error for the token at `position`, or for the end of the line, among keywords and names.
fn among_words(source: &str, line: &Line, tokens: &[Token], position: usize, expected: &Expected) -> SyntaxError {
    let before = &tokens[..position];
    let found = tokens.get(position).map(|token| token.span).or(line.brace);
    let (span, text) = found.map_or((Span::at(line.span().end), ""), |span| (span, span.text(source)));
    let wanted = match before.last().map(|token| token.kind) {
        None if line.place != Place::Property && line.brace.is_some() => {
            return SyntaxError::new(span, format!("unexpected `{text}` before a brace"));
        }
        Some(Kind::Keyword("depth")) => "a depth".to_owned(),
        Some(Kind::Keyword("refused")) if expected.has("label") => "an event or `=>`".to_owned(),
        _ if expected.has("end_of_line") || expected.has("infix") => {
            return SyntaxError::new(span, format!("unexpected `{text}`"));
        }
        _ if expected.has("\"in\"") => "a number, a variable or `in STATE`".to_owned(),
        _ if expected.has("label") => statechart::name_wanted(before, line.place).to_owned(),
        _ if expected.has("number") => "a number".to_owned(),
        _ if expected.has("text") => "a string".to_owned(),
        _ if expected.has("name") => "a name".to_owned(),
        _ => expected.spellings(),
    };
    let message = match text {
        "" => format!("expected {wanted} at the end of this line"),
        _ if expected.has("label") && statechart::is_reserved(text) => {
            format!("expected {wanted}, found the keyword `{text}`")
        }
        _ => format!("expected {wanted}, found `{text}`"),
    };
    SyntaxError::new(span, message)
}

/// The error for the token at `position`, or for the end of the line, among values of C.
fn in_phrase(source: &str, tokens: &[Token], position: usize, usage: &str) -> SyntaxError {
    let (previous, found) = (tokens[..position].last(), tokens.get(position));
    let span = found.map_or(Span::at(previous.map_or(0, |token| token.span.end)), |token| token.span);
    let after = previous.map_or("", |token| token.span.text(source));
    let (previous, kind) = (previous.map(|token| token.kind), found.map(|token| token.kind));
    let missing = match previous {
        Some(Kind::As) => Some("a type"),
        Some(Kind::Dot | Kind::Arrow) => Some("the name of a member"),
        Some(Kind::Given) => Some("a setting"),
        Some(Kind::Then) => Some("a check"),
        Some(Kind::Exits) => Some("an exit status"),
        Some(kind) if !kind.ends_operand() && kind != Kind::Tag => Some("a value"),
        _ => None,
    };
    let message = match missing {
        Some(missing) => format!("expected {missing} after `{after}`"),
        None => format!("unexpected `{}`", span.text(source)),
    };
    let is_increment = position >= 2 && tokens[position - 2].kind == tokens[position - 1].kind;
    let hint = match (previous, kind) {
        (Some(Kind::Yields), None | Some(Kind::Then | Kind::Tag)) => {
            "write the result, `_` for any, or `?` to decide later"
        }
        (Some(Kind::Plus | Kind::Minus), _) if is_increment => "there is no `++` or `--`: write `n = n + 1`",
        (Some(Kind::Dot), _) if position >= 2 && tokens[position - 2].kind == Kind::Number => {
            "a digit follows the point, as in `1.0`"
        }
        (Some(Kind::Star), Some(Kind::CloseParenthesis)) => {
            "there are no casts: write `value as type`, or C in backticks"
        }
        (Some(Kind::Comma), None) => "a line that ends in a comma goes on below it",
        (Some(Kind::Given | Kind::Then | Kind::Exits), Some(_)) => "if a C name is meant, put it in backticks",
        _ if missing.is_some() => return SyntaxError::new(span, message),
        (Some(Kind::Tag), _) => "tags come last",
        (Some(Kind::Type), _) => "`as` ends a value; put that value in parentheses to go on",
        (_, Some(Kind::Question)) => "there is no `?:`: write C in backticks",
        (_, Some(Kind::Semicolon)) => "a line needs no `;`",
        (_, Some(Kind::Colon)) => "a section's header is a function's name and `:` at the start of a line",
        (_, Some(Kind::Assign)) => "a member is set as `.name = value`, and a comparison is `==`",
        (Some(Kind::CloseParenthesis), Some(kind)) if kind.is_atom() => {
            "a comma may be missing; for a cast, write `value as type`, or C in backticks"
        }
        (_, Some(kind)) if kind.starts_operand() => "a comma or `=>` may be missing before it",
        _ => usage,
    };
    SyntaxError::new(span, message).hint(hint)
}
