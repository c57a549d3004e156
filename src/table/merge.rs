//! Adds what `dtlgen` found to a table. The old text stays as it is, except for a prototype that `dtlgen` wrote and
//! a flag that has been given another value.

use std::ops::Range;
use std::path::{Path, PathBuf};

use dtl_grammar::{DirectiveKind, ExpressionKind, Line, Printer, Row, Section, Span, Wrap, quote};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::apply_labelled_edits;
use super::signature::OldSignature;
use super::{Edit, Map, Table, options_of as options};

const INDENT: &str = "  ";

/// What the table has already is not added again.
#[derive(Clone, Debug, Default)]
pub struct Additions {
    /// Relative to the table's folder, like the paths in `cflags`.
    pub unit: String,
    pub shared_file: Option<String>,
    pub compiler: Option<String>,
    pub cflags: Vec<String>,
    pub links: Vec<NewLink>,
    /// The words of a `check` line, and of a `criterion` line.
    pub checks: Vec<&'static str>,
    pub criteria: Vec<String>,
    pub maps: Vec<Map>,
    pub regions: Vec<dtl_c::Region>,
    pub functions: Vec<NewRows>,
    pub scenarios: Vec<(DraftId, NewScenario)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewLink {
    pub path: PathBuf,
    /// `None` for the table's own.
    pub cflags: Option<Vec<String>>,
}

/// The rows go to the function's last section. Even with no rows, the prototype after its header is brought up to date.
#[derive(Clone, Debug, Default)]
pub struct NewRows {
    pub function: String,
    pub prototype: String,
    pub rows: Vec<(DraftId, NewRow)>,
}

/// The identity of a new row or scenario, by which it is found again in the merged text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DraftId(pub usize);

#[derive(Clone, Debug, PartialEq)]
pub struct NewRow {
    pub syntax: Row,
    /// The words of its comment, or nothing.
    pub remark: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NewScenario {
    pub title: String,
    pub lines: Vec<Line>,
}

impl NewRow {
    pub fn text(&self) -> String {
        Printer::default().row(&self.syntax, &self.remark)
    }
}

impl NewScenario {
    pub fn text(&self) -> String {
        let printer = Printer::default();
        printer.scenario_header(&self.title, []) + &printer.scenario_body(&self.lines, Wrap::EveryPart)
    }
}

#[derive(Clone, Debug)]
pub struct Merged {
    pub text: String,
    /// The bytes of each test that was added, from the line end before it, in the order of the text.
    places: Vec<(DraftId, Range<usize>)>,
}

impl Merged {
    /// The added test that this offset of the text is in, or at the end of.
    pub fn draft_at(&self, offset: usize) -> Option<DraftId> {
        let (id, place) = self.places.get(self.places.partition_point(|(_, place)| place.end < offset))?;
        (place.start <= offset).then_some(*id)
    }
}

/// Text to insert, and the test that it is, if it is one.
type Piece = (String, Option<DraftId>);

/// The table with the additions, or a new table.
pub fn merge(existing: Option<&Table>, additions: &Additions) -> Merged {
    let directives = new_directives(existing, additions);
    let table = existing.filter(|table| !table.text().trim_start_matches('\u{FEFF}').trim().is_empty());
    let (text, mut edits, mut blocks) = (table.map_or("", Table::text), Vec::new(), Vec::new());
    let mut sections: FxHashMap<&str, Vec<&Section>> = FxHashMap::default();
    let mut titles = FxHashSet::default();
    if let Some(table) = table {
        let changes = insert_directives(table, &directives).into_iter().chain(changed_flags(table, &additions.cflags));
        let compiler = unit_line(existing).zip(compiler_line(existing, additions));
        let compiler = compiler.map(|(unit, line)| Edit::insert(table.end_of_line(unit), indented(&line, "")));
        edits.extend(compiler.into_iter().chain(changes).map(|edit| (edit, None)));
        table.syntax.sections().for_each(|section| sections.entry(&section.name.text).or_default().push(section));
        titles.extend(table.syntax.scenarios().map(|scenario| &scenario.title.text));
    } else if !directives.is_empty() {
        blocks.push(vec![(directives.join("\n"), None)]);
    }
    for new in &additions.functions {
        match table.zip(sections.get(new.function.as_str())) {
            Some((table, own)) => {
                let prototypes = own.iter().filter_map(|section| current_prototype(table, section, &new.prototype));
                edits.extend(prototypes.map(|edit| (edit, None)));
                edits.extend(own.last().into_iter().flat_map(|last| append_rows(table, last, &new.rows)));
            }
            None if new.rows.is_empty() => {}
            None => blocks.push(new_section(new)),
        }
    }
    let scenarios = additions.scenarios.iter().filter(|(_, scenario)| !titles.contains(&scenario.title));
    blocks.extend(scenarios.map(|(id, scenario)| vec![(scenario.text(), Some(*id))]));
    edits.extend(append_blocks(text, blocks));
    let (text, places) = apply_labelled_edits(text, edits);
    Merged { text, places }
}

/// At the end of the text, with a blank line before each block but a file's first.
pub(super) fn append_blocks(text: &str, blocks: Vec<Vec<Piece>>) -> impl Iterator<Item = (Edit, Option<DraftId>)> {
    let breaks = if text.is_empty() { 2 } else { text[text.trim_end().len()..].matches('\n').count().min(2) };
    let pieces = blocks.into_iter().enumerate().flat_map(move |(position, block)| {
        let gap = "\n".repeat(if position == 0 { 2 - breaks } else { 1 });
        [(gap, None)].into_iter().chain(block).chain([("\n".to_owned(), None)])
    });
    pieces.map(|(piece, id)| (Edit::insert(text.len(), piece), id))
}

fn new_section(new: &NewRows) -> Vec<Piece> {
    let rows = new.rows.iter().map(|(id, row)| (indented(&row.text(), INDENT), Some(*id)));
    [(format!("{}:  // {}", new.function, new.prototype), None)].into_iter().chain(rows).collect()
}

/// Each line after a line end of its own.
fn indented(text: &str, indent: &str) -> String {
    text.lines().flat_map(|line| ["\n", indent, line]).collect()
}

pub(super) fn current_prototype(table: &Table, section: &Section, prototype: &str) -> Option<Edit> {
    let (comment, old) = (section.comment?, OldSignature::of(table.text(), section)?);
    let range = comment.start..comment.start + old.length;
    (table.text()[range.clone()][2..].trim() != prototype).then(|| Edit::replace(range, format!("// {prototype}")))
}

fn append_rows(table: &Table, section: &Section, rows: &[(DraftId, NewRow)]) -> Vec<(Edit, Option<DraftId>)> {
    let text = table.text();
    let present: FxHashSet<_> = section.rows.iter().map(|row| Printer { source: text }.row_on_one_line(row)).collect();
    let before_last = section
        .rows
        .last()
        .map(|row| &text[table.source.line_span(table.source.line(row.span.start)).start..row.span.start]);
    let indent = before_last.filter(|before| before.trim().is_empty()).unwrap_or(INDENT);
    let new = rows.iter().filter(|(_, row)| !present.contains(&Printer::default().row_on_one_line(&row.syntax)));
    let end = table.end_of_line(section.span);
    new.map(|(id, row)| (Edit::insert(end, indented(&row.text(), indent)), Some(*id))).collect()
}

fn compiler_line(existing: Option<&Table>, additions: &Additions) -> Option<String> {
    let command = additions.compiler.as_ref().filter(|_| existing.is_none_or(|table| table.compiler.is_none()))?;
    Some(format!("compiler {}", quote(command)))
}

fn unit_line(table: Option<&Table>) -> Option<Span> {
    Some(table?.syntax.directives.iter().find(|directive| matches!(directive.kind, DirectiveKind::Unit(_)))?.span)
}

fn new_directives(existing: Option<&Table>, additions: &Additions) -> Vec<String> {
    let has_unit = unit_line(existing).is_some()
        || existing.is_some_and(|table| {
            let is_default =
                table.path().with_extension("c").file_name().map(Path::new) == Some(Path::new(&additions.unit));
            is_default && table.syntax != Default::default()
        });
    let mut lines = Vec::new();
    if !has_unit && !additions.unit.is_empty() {
        lines.push(format!("unit {}", quote(&additions.unit)));
    }
    lines.extend(compiler_line(existing, additions).filter(|_| unit_line(existing).is_none()));
    let present: Vec<_> = options(existing.map_or(&[], |table| &table.cflags)).collect();
    let flags =
        options(&additions.cflags).filter(|option| !present.iter().any(|old| is_same_setting(old, option))).flatten();
    let flags: Vec<_> = flags.collect();
    if !flags.is_empty() {
        lines.push(format!("cflags {}", quoted_flags(flags)));
    }
    let is_among = |name: &Path, mut present: &mut dyn Iterator<Item = &Path>| {
        let path = existing.and_then(|table| table.directory().join(name).canonicalize().ok());
        (&mut present).any(|other| path.is_some() && other.canonicalize().ok() == path)
    };
    let used = || existing.into_iter().flat_map(|table| &table.shared).map(|(_, shared)| shared.path());
    let shared = additions.shared_file.iter().filter(|name| !is_among(Path::new(name), &mut used()));
    lines.extend(shared.map(|name| format!("use {}", quote(name))));
    let linked =
        || existing.into_iter().flat_map(|table| table.links.iter().map(|link| &link.path).chain(&table.includes));
    for NewLink { path, cflags } in
        additions.links.iter().filter(|link| !is_among(&link.path, &mut linked().map(PathBuf::as_path)))
    {
        let flags = cflags.as_ref().map(|flags| format!(" with {}", quoted_flags(flags)));
        lines.push(format!("link {}{}", quote(&path.to_string_lossy()), flags.unwrap_or_default()));
    }
    lines.extend((!additions.checks.is_empty()).then(|| format!("check {}", additions.checks.join(", "))));
    let criteria = additions.criteria.iter().map(|name| quote(name)).join(", ");
    lines.extend((!criteria.is_empty()).then(|| format!("criterion {criteria}")));
    let is_covered = |map: &Map| {
        existing.into_iter().flat_map(Table::directives).any(|(_, directive)| match &directive.kind {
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
    for dtl_c::Region { name, size, first, last } in &additions.regions {
        lines.push(format!("region {name}, {size} between {first}, {last}"));
    }
    lines
}

/// Replaces a `-D` or `-std=` flag that has a new value. Adding a second one would make the compiler warn.
fn changed_flags(table: &Table, cflags: &[String]) -> impl Iterator<Item = Edit> {
    table.syntax.directives.iter().filter_map(move |directive| {
        let DirectiveKind::Cflags(words) = &directive.kind else { return None };
        let old = shlex::split(&words.text)?;
        let newest = |old: &[String]| options(cflags).filter(|new| is_same_setting(old, new)).last();
        let is_current = |old: &[String]| options(cflags).any(|new| new.concat() == old.concat());
        let new = options(&old).flat_map(|old| if is_current(old) { old } else { newest(old).unwrap_or(old) });
        let new: Vec<_> = new.cloned().collect();
        (new != old).then(|| Edit::replace(directive.span, format!("cflags {}", quoted_flags(&new))))
    })
}

fn is_same_setting(left: &[String], right: &[String]) -> bool {
    let [left, right] = [left, right].map(<[String]>::concat);
    let has_one_value = left.starts_with("-D") || left.starts_with("-std=");
    left == right || (has_one_value && left.split('=').next() == right.split('=').next())
}

fn quoted_flags<'a>(flags: impl IntoIterator<Item = &'a String>) -> String {
    quote(&flags.into_iter().map(|flag| shell_word(flag)).join(" "))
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
        return Some(Edit::insert(table.end_of_line(last.span), indented(&lines.join("\n"), "")));
    }
    let (text, start) = (table.text(), table.source.line_span(1).start);
    let mut end = start;
    for comment in &table.syntax.comments {
        if !text[end..comment.start].trim().is_empty() {
            break;
        }
        end = comment.end;
        if text[end..].lines().take(2).filter(|line| line.trim().is_empty()).count() == 2 {
            return Some(Edit::insert(end, "\n".to_owned() + &indented(&lines.join("\n"), "")));
        }
    }
    Some(Edit::insert(start, lines.join("\n") + "\n\n"))
}
