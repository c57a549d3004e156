//! The keywords of IAR and Keil, and the attributes that make a function a handler.

use super::plain;
use crate::text::token::{Kind, Token, after_group, text_at};

/// These choose a memory, an instruction set or a way to be called, none of which a test can see.
const WITHOUT_MEANING: &str = "__no_init __ramfunc __interrupt __root __task __monitor __irq __fiq __arm __thumb
    __interwork __nested __stackless __intrinsic __value_in_regs __pure __softfp __near __far __huge __tiny __persistent
    __ro_placement __absolute";

/// A test calls a handler like any other function, and a naked one gets calls in place of its assembly.
const HANDLER_ATTRIBUTES: [&str; 6] = ["interrupt", "isr", "signal", "naked", "OS_main", "OS_task"];

/// Tells whether there was any.
pub fn replace_keywords(tokens: &mut Vec<Token>) -> bool {
    let Some(first) = (0..tokens.len()).find(|&position| replacement(tokens, position).is_some()) else { return false };
    let (mut output, mut position) = (tokens[..first].to_vec(), first);
    while let Some(token) = tokens.get(position) {
        let Some((text, end)) = replacement(tokens, position) else {
            output.push(token.clone());
            position += 1;
            continue;
        };
        output.extend(plain(token, &text));
        position = end;
    }
    *tokens = output;
    true
}

/// The C for a keyword at this position, and the position behind what it replaces.
fn replacement(tokens: &[Token], position: usize) -> Option<(String, usize)> {
    let (token, next) = (&tokens[position], tokens.get(position + 1)?);
    if token.is("@") {
        // IAR's `@ address` or `@ "section"`. The object stays an ordinary one.
        let length = tokens[position..].iter().position(|own| matches!(&*own.text, ";" | "=" | "{" | ","))?;
        return Some((String::new(), position + length));
    }
    if token.is_system || !token.text.starts_with("__") {
        return None;
    }
    let attribute = |name: &str| format!("__attribute__(({name}))");
    if next.is("(") && matches!(&*token.text, "__align" | "__ALIGNED") {
        let end = after_group(tokens, position + 1);
        let is_specifier = tokens.get(end).is_some_and(|own| own.kind == Kind::Name) && token.is("__align");
        let arguments: String = tokens[position + 1..end].iter().map(|own| format!("{} ", own.text)).collect();
        return is_specifier.then(|| (attribute(&format!("aligned {arguments}")), end));
    }
    // Other code has variables with these names, but a name never follows a variable.
    if next.kind != Kind::Name || matches!(&*next.text, "__attribute__" | "__attribute" | "__asm__" | "__asm" | "asm") {
        return None;
    }
    let is_tag = position > 0 && matches!(text_at(tokens, position - 1), "struct" | "union" | "enum");
    let (text, length) = match &*token.text {
        "__packed" if matches!(&*next.text, "struct" | "union") => {
            (format!("{} {}", next.text, attribute("packed")), 2)
        }
        "__packed" => (attribute("packed"), 1),
        _ if is_tag => return None,
        "__weak" => (attribute("weak"), 1),
        "__noreturn" => (attribute("noreturn"), 1),
        "__forceinline" => ("__inline__".to_owned(), 1),
        word if WITHOUT_MEANING.split_ascii_whitespace().any(|own| own == word) => (String::new(), 1),
        _ => return None,
    };
    Some((text, position + length))
}

/// Tells whether there was any.
pub fn drop_handler_attributes(tokens: &mut Vec<Token>) -> bool {
    let mut dropped = Vec::new();
    for open in (1..tokens.len()).filter(|&at| tokens[at - 1].text.starts_with("__attribute")) {
        let (mut position, end) = (open + 2, after_group(tokens, open));
        while position + 2 < end {
            let next =
                if text_at(tokens, position + 1) == "(" { after_group(tokens, position + 1) } else { position + 1 };
            if HANDLER_ATTRIBUTES.contains(&tokens[position].text.trim_matches('_')) {
                dropped.extend(position..next);
            }
            position = next;
        }
    }
    // A list of attributes may have empty places.
    let mut positions = 0..;
    tokens.retain(|_| positions.next().is_none_or(|position| dropped.binary_search(&position).is_err()));
    !dropped.is_empty()
}
