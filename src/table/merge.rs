//! Adds what `dtlgen` found to a table. Nothing that is there changes, but for a prototype that `dtlgen` wrote,
//! and a flag that has been given another value.

use std::path::Path;

use dtl_grammar::{DirectiveKind, ExpressionKind, Section, one_line, quote};
use rustc_hash::{FxHashMap, FxHashSet};

use super::signature::OldSignature;
use super::{Edit, Map, Table, apply_edits};

const INDENT: &str = "  ";

/// What the table has already is not added again.
#[derive(Clone, Debug, Default)]
pub struct Additions {
    /// Relative to the table's folder, like the paths in `cflags`.
    pub unit: String,
    pub cflags: Vec<String>,
    pub maps: Vec<Map>,
    pub functions: Vec<NewRows>,
    /// Each whole, with its header and its indentation.
    pub scenarios: Vec<String>,
}

/// The rows go to the function's last section. With none, its comment is still kept current.
#[derive(Clone, Debug, Default)]
pub struct NewRows {
    pub function: String,
    pub prototype: String,
    /// With their comments, and not indented.
    pub rows: Vec<String>,
}

/// The text of the table with the additions, or of a new table.
pub fn merge(existing: Option<&Table>, additions: &Additions) -> String {
    let directives = new_directives(existing, additions);
    let Some(table) = existing.filter(|table| !table.text().trim_start_matches('\u{FEFF}').trim().is_empty()) else {
        let sections = additions.functions.iter().filter(|new| !new.rows.is_empty()).map(new_section);
        let scenarios = additions.scenarios.iter().map(|scenario| scenario.trim_end().to_owned());
        let head = Some(directives.join("\n")).filter(|head| !head.is_empty());
        return head
            .into_iter()
            .chain(sections)
            .chain(scenarios)
            .map(|block| block + "\n")
            .collect::<Vec<_>>()
            .join("\n");
    };
    let mut edits = Vec::from_iter(insert_directives(table, &directives));
    edits.extend(changed_flags(table, &additions.cflags));
    let mut sections: FxHashMap<&str, Vec<&Section>> = FxHashMap::default();
    for section in table.syntax.sections() {
        sections.entry(&section.name.text).or_default().push(section);
    }
    let mut blocks = Vec::new();
    for new in &additions.functions {
        match sections.get(new.function.as_str()) {
            Some(own) => {
                edits.extend(own.iter().filter_map(|section| current_prototype(table, section, &new.prototype)));
                edits.extend(append_rows(table, own, &new.rows));
            }
            None if new.rows.is_empty() => {}
            None => blocks.push(new_section(new)),
        }
    }
    let present: FxHashSet<_> = table.syntax.scenarios().map(|old| one_line(old.span.text(table.text()))).collect();
    let scenarios = additions.scenarios.iter().filter(|scenario| !present.contains(&one_line(scenario)));
    blocks.extend(scenarios.map(|scenario| scenario.trim_end().to_owned()));
    if !blocks.is_empty() {
        let text = table.text();
        let breaks = text[text.trim_end().len()..].matches('\n').count();
        edits.push(Edit::insert(text.len(), "\n".repeat(2 - breaks.min(2)) + &blocks.join("\n\n") + "\n"));
    }
    apply_edits(table.text(), edits)
}

fn new_section(new: &NewRows) -> String {
    format!("{}:  // {}{}", new.function, new.prototype, indented(new.rows.iter(), INDENT))
}

/// Each line after a line end of its own.
fn indented<'a>(rows: impl Iterator<Item = &'a String>, indent: &str) -> String {
    rows.flat_map(|row| row.lines()).flat_map(|line| ["\n", indent, line]).collect()
}

pub(super) fn current_prototype(table: &Table, section: &Section, prototype: &str) -> Option<Edit> {
    let (comment, old) = (section.comment?, OldSignature::of(table.text(), section)?);
    let range = comment.start..comment.start + old.length;
    (table.text()[range.clone()][2..].trim() != prototype).then(|| Edit::replace(range, format!("// {prototype}")))
}

fn append_rows(table: &Table, sections: &[&Section], rows: &[String]) -> Option<Edit> {
    let (section, text) = (sections.last()?, table.text());
    let present: FxHashSet<_> = section.rows.iter().map(|row| one_line(row.span.text(text))).collect();
    let before_last = section
        .rows
        .last()
        .map(|row| &text[table.source.line_span(table.source.line(row.span.start)).start..row.span.start]);
    let indent = before_last.filter(|before| before.trim().is_empty()).unwrap_or(INDENT);
    let lines = indented(rows.iter().filter(|row| !present.contains(&one_line(row))), indent);
    (!lines.is_empty()).then(|| Edit::insert(table.end_of_line(section.span), lines))
}

fn new_directives(existing: Option<&Table>, additions: &Additions) -> Vec<String> {
    let directives = existing.map_or(&[][..], |table| &table.syntax.directives);
    let has_unit = directives.iter().any(|directive| matches!(directive.kind, DirectiveKind::Unit(_)))
        || existing.is_some_and(|table| {
            let is_default =
                table.path().with_extension("c").file_name().map(Path::new) == Some(Path::new(&additions.unit));
            is_default && table.syntax != Default::default()
        });
    let mut lines = Vec::new();
    if !has_unit && !additions.unit.is_empty() {
        lines.push(format!("unit {}", quote(&additions.unit)));
    }
    let present: Vec<_> = options(existing.map_or(&[], |table| &table.cflags)).collect();
    let flags =
        options(&additions.cflags).filter(|option| !present.iter().any(|old| is_same_setting(old, option))).flatten();
    let flags: Vec<_> = flags.map(|flag| shell_word(flag)).collect();
    if !flags.is_empty() {
        lines.push(format!("cflags {}", quote(&flags.join(" "))));
    }
    let is_covered = |map: &Map| {
        directives.iter().any(|directive| match &directive.kind {
            DirectiveKind::Map { address, size } => matches!(
                (&address.kind, &size.kind),
                (&ExpressionKind::Integer(start), &ExpressionKind::Integer(size))
                    if start <= map.address.into() && u128::from(map.address) + u128::from(map.size) <= start.saturating_add(size)
            ),
            _ => false,
        })
    };
    let maps = additions.maps.iter().filter(|map| !is_covered(map));
    lines.extend(maps.map(|map| format!("map {:#x}, {:#x}", map.address, map.size)));
    lines
}

/// Gives each macro, and `-std`, its new value where it stands, since a compiler warns about two.
fn changed_flags(table: &Table, cflags: &[String]) -> impl Iterator<Item = Edit> {
    table.syntax.directives.iter().filter_map(move |directive| {
        let DirectiveKind::Cflags(words) = &directive.kind else { return None };
        let old = shlex::split(&words.text)?;
        let newest = |old: &[String]| options(cflags).filter(|new| is_same_setting(old, new)).last();
        let is_current = |old: &[String]| options(cflags).any(|new| new.concat() == old.concat());
        let new = options(&old).flat_map(|old| if is_current(old) { old } else { newest(old).unwrap_or(old) });
        let new: Vec<_> = new.cloned().collect();
        let spelled: Vec<_> = new.iter().map(|flag| shell_word(flag)).collect();
        (new != old).then(|| Edit::replace(directive.span, format!("cflags {}", quote(&spelled.join(" ")))))
    })
}

fn is_same_setting(left: &[String], right: &[String]) -> bool {
    let [left, right] = [left, right].map(<[String]>::concat);
    let has_one_value = left.starts_with("-D") || left.starts_with("-std=");
    left == right || (has_one_value && left.split('=').next() == right.split('=').next())
}

/// Each flag with the words that are its operands, as in `-I include`.
fn options(flags: &[String]) -> impl Iterator<Item = &[String]> {
    flags.chunk_by(|_, next| !next.starts_with('-'))
}

/// Quoted only where splitting would change it: `-DSIZE=8` stays as a person writes it.
fn shell_word(flag: &str) -> String {
    match shlex::split(flag) {
        Some(words) if words == [flag] => flag.to_owned(),
        _ => shlex::try_quote(flag).unwrap_or_default().into_owned(),
    }
}

/// After the last directive or, with none, after the comments that open the file.
fn insert_directives(table: &Table, lines: &[String]) -> Option<Edit> {
    if lines.is_empty() {
        return None;
    }
    if let Some(last) = table.syntax.directives.last() {
        return Some(Edit::insert(table.end_of_line(last.span), indented(lines.iter(), "")));
    }
    let (text, start) = (table.text(), table.source.line_span(1).start);
    let mut end = start;
    for comment in &table.syntax.comments {
        if !text[end..comment.start].trim().is_empty() {
            break;
        }
        end = comment.end;
        if text[end..].lines().take(2).filter(|line| line.trim().is_empty()).count() == 2 {
            return Some(Edit::insert(end, "\n".to_owned() + &indented(lines.iter(), "")));
        }
    }
    Some(Edit::insert(start, lines.join("\n") + "\n\n"))
}
