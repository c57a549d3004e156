//! Undoes `#line`, so that places are those of the file that holds the code, whose text a report can show.

use super::literal;
use super::token::{Kind, Lexer};
use dtl_ir::FileId;

/// `#line 400 "parser.y"`, or `# 400 "parser.y"`.
struct Directive {
    real_line: u32,
    /// `None` where a macro gives it.
    line: Option<u32>,
    name: Option<Vec<u8>>,
}

/// How the compiler's line markers relate to one file.
pub struct Renumbering {
    /// Those that the compiler has not passed yet. Some may be in a false `#if`.
    ahead: Vec<Directive>,
    /// The name that the last marker gave, and what to add to the lines of markers with that name.
    name: Vec<u8>,
    shift: i64,
}

impl Renumbering {
    /// `name` is the one under which the compiler knows the file.
    pub fn of(text: &str, name: Vec<u8>) -> Self {
        let tokens: Vec<_> = Lexer::new(text.as_bytes(), FileId(0)).collect();
        let lines = tokens.chunk_by(|_, next| !next.starts_line).filter(|line| line[0].is("#"));
        let ahead = lines.filter_map(|line| {
            let is_spelled_out = line.get(1)?.is("line");
            let operands = &line[1 + usize::from(is_spelled_out)..];
            let number = operands.first().filter(|number| is_spelled_out || number.kind == Kind::Number)?;
            let name =
                operands.get(1).and_then(|name| literal::parts(&name.text)).map(|(_, name)| literal::bytes(name));
            Some(Directive { real_line: line.last()?.span.line, line: number.text.parse().ok(), name })
        });
        Self { ahead: ahead.collect(), name, shift: 0 }
    }

    /// The real line that a marker means. `current` is the real line that the output had got to.
    /// `None` if the marker gives a new name that no directive of this file explains.
    pub fn real_line(&mut self, name: &[u8], line: u32, current: u32) -> Option<u32> {
        let shifted = u32::try_from(i64::from(line) + self.shift).ok().filter(|_| self.name == name);
        let explains = |directive: &Directive| {
            // The compiler also writes markers to skip blank lines, and around the expansion of a system macro.
            let is_only_a_skip =
                shifted.is_some_and(|real| (current.saturating_sub(1)..=directive.real_line).contains(&real));
            !is_only_a_skip
                && directive.real_line >= current.saturating_sub(1)
                && directive.line.is_none_or(|own| own == line)
                && directive.name.as_ref().is_none_or(|own| own == name)
        };
        let Some(position) = self.ahead.iter().position(explains) else { return shifted };
        let real = self.ahead.drain(..=position).next_back()?.real_line + 1;
        (self.name, self.shift) = (name.to_vec(), i64::from(real) - i64::from(line));
        Some(real)
    }
}
