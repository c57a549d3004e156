//! C as text: indented lines, and literals and comments in which a user's words stay words.

use std::fmt::Write;
use std::ops::Range;

#[derive(Debug, Default)]
pub(super) struct Code {
    text: String,
    depth: usize,
}

impl Code {
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend(std::iter::repeat_n("    ", self.depth));
        self.text.push_str(line.as_ref());
        self.text.push('\n');
    }

    pub fn blank(&mut self) {
        if !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn verbatim(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub fn heading(&mut self, title: &str) {
        self.blank();
        self.line(format!("/* ---- {title} {:-<1$} */", "", 100 - title.len()));
        self.blank();
    }

    /// Indents the lines that follow this one.
    pub fn open(&mut self, line: impl AsRef<str>) {
        self.line(line);
        self.depth += 1;
    }

    pub fn close(&mut self, line: &str) {
        self.depth -= 1;
        self.line(line);
    }

    /// Writes the one statement of an `if` without braces, and ends the indentation that [`Self::open`] began.
    pub fn end(&mut self, line: String) {
        self.line(line);
        self.depth -= 1;
    }

    /// Ends a macro's arguments, on the line that opened them if that leaves one short line.
    pub fn close_arguments(&mut self, opened_at: usize) {
        let lines: Vec<_> = self.text[opened_at..].lines().collect();
        let joined = match lines[..] {
            [head] => format!("{head} (void)0);\n"),
            [head, only] if head.len() + only.len() < 120 => {
                format!("{head} {});\n", only.trim().trim_end_matches(';'))
            }
            _ => return self.close(");"),
        };
        self.depth -= 1;
        self.text.replace_range(opened_at.., &joined);
    }

    /// An array's definition, with a line for each entry.
    pub fn list(&mut self, declaration: &str, entries: impl IntoIterator<Item = String>, last: &str) {
        self.open(format!("{declaration} = {{"));
        entries.into_iter().for_each(|entry| self.line(entry));
        self.line(last);
        self.close("};");
        self.blank();
    }

    pub fn position(&self) -> usize {
        self.text.len()
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn into_string(self) -> String {
        self.text
    }
}

/// A string or a character as both C and a table spell it.
pub fn quoted(bytes: &[u8], quote: char) -> String {
    let mut text = String::from(quote);
    for (position, &byte) in bytes.iter().enumerate() {
        match byte {
            b'\n' => text.push_str("\\n"),
            b'\r' => text.push_str("\\r"),
            b'\t' => text.push_str("\\t"),
            b'?' if text.ends_with('?') => text.push_str("\\?"),
            _ if byte == b'\\' || char::from(byte) == quote => text.extend(['\\', char::from(byte)]),
            b' '..=b'~' => text.push(char::from(byte)),
            _ => {
                let next = bytes.get(position + 1);
                // A hexadecimal escape has no end, and an octal one ends after three digits.
                let _ = match byte {
                    0 if !next.is_some_and(u8::is_ascii_digit) => write!(text, "\\0"),
                    _ if !next.is_some_and(u8::is_ascii_hexdigit) => write!(text, "\\x{byte:02X}"),
                    _ => write!(text, "\\{byte:03o}"),
                };
            }
        }
    }
    text.push(quote);
    text
}

pub(super) fn c_string(bytes: impl AsRef<[u8]>) -> String {
    quoted(bytes.as_ref(), '"')
}

/// With each line break, and the indentation around it, as one space.
pub(super) fn one_line(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

/// Text for one field of the runtime's report, which tabs and line breaks divide.
pub(super) fn field(text: &str) -> String {
    const LONGEST: usize = 1000;
    let kept = &text[..text.floor_char_boundary(LONGEST)];
    let text = if kept.len() < text.len() { format!("{kept}...") } else { text.to_owned() };
    text.replace(char::is_control, " ")
}

/// Text that can stand inside `/* */`.
pub(super) fn comment(text: &str) -> String {
    let is_bidirectional = |character| matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    let text = field(&one_line(text)).replace(is_bidirectional, " ");
    text.replace("*/", "* /").replace("/*", "/ *").replace("??/", "?? /")
}

/// Where the identifiers of C text are, outside its literals and comments.
pub(super) fn identifiers(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
    let (mut found, mut position) = (Vec::new(), 0);
    while let Some(first) = bytes.get(position) {
        let start = position;
        position += 1;
        if is_in_word(first) {
            position += bytes[position..].iter().take_while(|byte| is_in_word(byte)).count();
            found.extend((!first.is_ascii_digit()).then_some(start..position));
        } else if matches!(first, b'"' | b'\'') {
            while let Some(byte) = bytes.get(position) {
                position += if *byte == b'\\' { 2 } else { 1 };
                if byte == first {
                    break;
                }
            }
        } else if bytes[start..].starts_with(b"/*") {
            position = text[start + 2..].find("*/").map_or(bytes.len(), |length| start + length + 4);
        }
    }
    found
}

/// Replaces ordinary identifiers, and leaves members and tags alone.
pub(super) fn rename<'a>(text: &str, replacement: impl Fn(&str) -> Option<&'a str>) -> String {
    let (mut renamed, mut copied, mut previous) = (String::new(), 0, "");
    for range in identifiers(text) {
        let (before, word) = (text[..range.start].trim_end(), &text[range.clone()]);
        let is_member = before.ends_with('.') || (before.ends_with("->") && !before.ends_with("-->"));
        let is_tag = matches!(previous, "struct" | "union" | "enum");
        if let Some(name) = replacement(word).filter(|_| !is_member && !is_tag) {
            renamed.extend([&text[copied..range.start], name]);
            copied = range.end;
        }
        previous = word;
    }
    renamed + &text[copied..]
}

/// The text as the operand of any operator: in parentheses, unless it is a name with members and indices.
pub fn operand(text: &str) -> String {
    let mut depth = 0usize;
    let mut outermost = String::new();
    for character in text.chars() {
        match character {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            _ if depth == 0 => outermost.push(character),
            _ => {}
        }
    }
    let is_plain = outermost.replace("->", ".").chars().all(|part| part.is_alphanumeric() || "_.$".contains(part));
    let is_cast = text.starts_with('(') && !outermost.is_empty() && !outermost.starts_with(['.', '-']);
    let is_cast = is_cast || (text.starts_with('(') && text.contains(")("));
    if is_plain && !is_cast && !text.contains(['"', '\'']) { text.to_owned() } else { format!("({text})") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_escape_never_swallows_the_next_character() {
        assert_eq!(c_string(b"\x01a\x01z\x001\0"), r#""\001a\x01z\0001\0""#);
        assert_eq!(c_string(b"???/\"\\"), r#""?\?\?/\"\\""#);
    }

    #[test]
    fn renaming_spares_members_tags_and_literals() {
        let renamed = rename(r#"a->a + b.a + sizeof(struct a) + f("a", 'a', a)"#, |name| (name == "a").then_some("z"));
        assert_eq!(renamed, r#"z->a + b.a + sizeof(struct a) + f("a", 'a', z)"#);
    }

    #[test]
    fn only_postfix_expressions_go_without_parentheses() {
        for plain in ["a", "a->b[i + 1].c", "f(x)", "((char *)p)[1]", "(a + b)"] {
            assert_eq!(operand(plain), plain);
        }
        for compound in ["*p", "a - b", "(char *)p", "(char *)(p)", "-1", "(a) + (b)"] {
            assert_eq!(operand(compound), format!("({compound})"));
        }
    }
}
