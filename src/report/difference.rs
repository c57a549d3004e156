//! Shows where two long values, as a table spells them, differ.

use similar::{Algorithm, ChangeTag};

/// How many equal pieces are shown on each side of a change.
const CONTEXT_PIECES: usize = 2;
/// How many characters of one piece are shown.
const WINDOW: usize = 90;
const LEAD_IN: usize = 30;

/// Lines that start with `-` for what was expected, `+` for what came, or a space.
pub fn lines(expected: &str, actual: &str) -> Vec<String> {
    let (old, new) = (pieces(expected), pieces(actual));
    let operations = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    let mut lines = Vec::new();
    for group in similar::group_diff_ops(operations, CONTEXT_PIECES) {
        let first = group.first().map_or(0, |operation| operation.old_range().start);
        if first > 0 {
            lines.push(format!("  ... from {} {}", if expected.starts_with('"') { "line" } else { "item" }, first + 1));
        }
        for operation in group {
            if let similar::DiffOp::Replace { old_index, old_len: 1, new_index, new_len: 1 } = operation {
                lines.extend(pointed(old[old_index], new[new_index]));
                continue;
            }
            lines.extend(operation.iter_changes(&old, &new).map(|change| {
                let sign = match change.tag() {
                    ChangeTag::Delete => '-',
                    ChangeTag::Insert => '+',
                    ChangeTag::Equal => ' ',
                };
                format!("{sign} {}", window(change.value(), 0))
            }));
        }
    }
    lines
}

/// The lines of a string, or the items of a list or a struct.
fn pieces(value: &str) -> Vec<&str> {
    let (mut pieces, mut start, mut quote, mut is_escaped) = (Vec::new(), 0, None, false);
    for (offset, character) in value.char_indices() {
        let ends_line = is_escaped && character == 'n' && value.starts_with('"') && &value[offset + 1..] != "\"";
        if ends_line || (character == ',' && quote.is_none()) {
            pieces.push(&value[start..=offset]);
            start = offset + 1 + usize::from(!ends_line && value[offset + 1..].starts_with(' '));
        }
        if !is_escaped && matches!(character, '"' | '\'') && quote.is_none_or(|open| open == character) {
            quote = quote.xor(Some(character));
        }
        is_escaped = !is_escaped && character == '\\';
    }
    pieces.push(&value[start..]);
    pieces
}

/// Both pieces around their first difference, and a mark under it.
fn pointed(old: &str, new: &str) -> [String; 3] {
    let same = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
    let from = if same + LEAD_IN > WINDOW { same - LEAD_IN } else { 0 };
    let indent = same - from + if from > 0 { "...".len() } else { 0 };
    [format!("- {}", window(old, from)), format!("+ {}", window(new, from)), format!("  {:indent$}^", "")]
}

fn window(piece: &str, from: usize) -> String {
    let dots = |is_cut: bool| if is_cut { "..." } else { "" };
    let shown: String = piece.chars().skip(from).take(WINDOW).collect();
    format!("{}{shown}{}", dots(from > 0), dots(piece.chars().count() > from + WINDOW))
}

#[cfg(test)]
mod tests {
    use super::lines;

    #[test]
    fn a_string_is_compared_line_by_line() {
        let found = lines(r#""a\nb\nc\nd, \\n\ne\n""#, r#""a\nb\nc\nd, \\n\nf\n""#);
        assert_eq!(found, ["  ... from line 3", r"  c\n", r"  d, \\n\n", r#"- e\n""#, r#"+ f\n""#, "  ^"]);
    }

    #[test]
    fn a_struct_is_compared_member_by_member() {
        let found = lines(r#"{ .a = ',', .b = "x, y", .c = 3 }"#, r#"{ .a = ',', .b = "x, z", .c = 3 }"#);
        assert_eq!(found, ["  { .a = ',',", r#"- .b = "x, y","#, r#"+ .b = "x, z","#, "           ^", "  .c = 3 }"]);
    }

    #[test]
    fn a_long_line_is_shown_around_its_first_difference() {
        let [old, new] = ["x", "y"].map(|middle| format!("\"{}{middle}{}\"", "a".repeat(500), "b".repeat(500)));
        let found = lines(&old, &new);
        let column = found[2].find('^').unwrap();
        assert_eq!((&found[0][column..=column], &found[1][column..=column]), ("x", "y"));
        assert!(found[0].len() < 100);
    }
}
