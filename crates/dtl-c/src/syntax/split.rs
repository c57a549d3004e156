//! Cuts a translation unit into declarations and function definitions, so that an error in one spares the others.

use std::ops::Range;

use super::TypedefTest;
use super::attribute::starts_standard;
use crate::text::token::{Kind, Token, after_group, text_at};

pub struct Item {
    /// A declaration with its semicolon, or a definition up to its body.
    pub head: Range<usize>,
    pub body: Option<Range<usize>>,
}

impl Item {
    pub fn end(&self) -> usize {
        self.body.as_ref().unwrap_or(&self.head).end
    }
}

/// The item that starts at `start`. It is never empty.
pub fn next_item(tokens: &[Token], start: usize, is_typedef: TypedefTest) -> Item {
    let (mut position, mut has_initializer, mut is_old_style) = (start, false, false);
    // After `struct`, `union` or `enum`: how many more names may come before the brace of a definition.
    let mut tag_room = None;
    while let Some(token) = tokens.get(position) {
        let mut next = if token.nesting() > 0 { after_group(tokens, position) } else { position + 1 };
        let room = tag_room.take();
        match &*token.text {
            ";" if !is_old_style => return Item { head: start..next, body: None },
            "{" if !has_initializer && room.is_none() => {
                return Item { head: start..position, body: Some(position..next) };
            }
            "=" => has_initializer = true,
            "struct" | "union" | "enum" => tag_room = Some(1),
            "__attribute__" | "__typeof__" | "typeof" => (next, tag_room) = (after_group(tokens, next), room),
            "[" if starts_standard(tokens, position) => tag_room = room,
            "(" if !has_initializer => {
                is_old_style |= starts_parameter_declarations(tokens, position..next, is_typedef)
            }
            // C23's `enum e : unsigned long long int {`.
            ":" if room.is_some() => tag_room = Some(4),
            _ if token.kind == Kind::Name => tag_room = room.and_then(|room: u8| room.checked_sub(1)),
            _ => {}
        }
        position = next;
    }
    Item { head: start..tokens.len(), body: None }
}

/// Whether the group is the `(a, b)` of `int f(a, b) int a; int b; {`.
fn starts_parameter_declarations(tokens: &[Token], group: Range<usize>, is_typedef: TypedefTest) -> bool {
    let is_followed_by_type = tokens.get(group.end).is_some_and(|token| token.kind == Kind::Name)
        && !matches!(text_at(tokens, group.end), "__attribute__" | "__asm__" | "asm");
    let follows_atomic = group.start > 0 && tokens[group.start - 1].is("_Atomic");
    let is_plain_name = |token: &Token| token.kind == Kind::Name && !is_typedef(&token.text) && !token.is("void");
    is_followed_by_type && !follows_atomic && tokens[group].iter().any(is_plain_name)
}
