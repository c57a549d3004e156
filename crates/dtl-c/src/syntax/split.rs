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

/// The function's name in the head of a definition that cannot be parsed.
///
/// A name stands before its parameters, perhaps in parentheses of its own. A specifier that we do not know may look the
/// same, as `_BitInt(9)` does, but has a reserved name.
pub fn defined_name<'a>(head: &'a [Token], is_typedef: TypedefTest) -> Option<&'a Token> {
    let (mut position, mut reserved) = (0, None);
    while let Some(token) = head.get(position) {
        position += 1;
        let open = position + head[position..].iter().take_while(|next| next.is(")")).count();
        let is_wrapping =
            text_at(head, open + 1) == "*" || text_at(head, open + 2) == ")" && text_at(head, open + 3) == "(";
        match &*token.text {
            "{" | "[" => position = after_group(head, position - 1),
            "__attribute__" | "__typeof__" | "typeof" | "_Alignas" => position = after_group(head, position),
            name if token.kind != Kind::Name || is_typedef(name) || text_at(head, open) != "(" || is_wrapping => {}
            name if name.starts_with('_') => (reserved, position) = (Some(token), after_group(head, open)),
            _ => return Some(token),
        }
    }
    reserved
}

/// Whether the group is the `(a, b)` of `int f(a, b) int a; int b; {`.
fn starts_parameter_declarations(tokens: &[Token], group: Range<usize>, is_typedef: TypedefTest) -> bool {
    let is_followed_by_type = tokens.get(group.end).is_some_and(|token| token.kind == Kind::Name)
        && !matches!(text_at(tokens, group.end), "__attribute__" | "__asm__" | "asm");
    let follows_atomic = group.start > 0 && tokens[group.start - 1].is("_Atomic");
    let is_plain_name = |token: &Token| token.kind == Kind::Name && !is_typedef(&token.text) && !token.is("void");
    is_followed_by_type && !follows_atomic && tokens[group].iter().any(is_plain_name)
}
