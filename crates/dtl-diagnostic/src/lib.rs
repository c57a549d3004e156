//! The one located error or warning, and how it is shown.

use std::fmt;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

/// The most source that one diagnostic keeps on either side of its start, so that a huge line costs no more.
const CONTEXT_BYTES: usize = 1000;

/// The most diagnostics that one `report` shows.
const MOST_SHOWN: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// Displays without colour. It holds its own source line, so it can be shown after the file has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// What to do next.
    pub hint: Option<String>,
    pub location: Option<Box<Location>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub path: PathBuf,
    /// Byte offsets into the file.
    pub span: Range<usize>,
    /// From 1, like the column; 0 when the whole file is meant.
    pub line: usize,
    pub column: usize,
    /// The source line, and the part of it to underline.
    excerpt: Option<(String, Range<usize>)>,
}

/// A file's text with the start of each line, for locating many spans.
#[derive(Clone, Debug)]
pub struct Source {
    pub path: PathBuf,
    text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        let text = text.into();
        let first = if text.starts_with('\u{FEFF}') { '\u{FEFF}'.len_utf8() } else { 0 };
        let line_starts =
            std::iter::once(first).chain(text.match_indices('\n').map(|(offset, _)| offset + 1)).collect();
        Self { path: path.into(), text, line_starts }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line that holds a byte offset, from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset).max(1)
    }

    /// The bytes of a line, without its line end.
    pub fn line_span(&self, line: usize) -> Range<usize> {
        let start = self.line_starts.get(line.saturating_sub(1)).copied().unwrap_or(self.text.len());
        let end = self.line_starts.get(line.max(1)).copied().unwrap_or(self.text.len());
        start..start + self.text[start..end].trim_end_matches(['\r', '\n']).len()
    }

    pub fn locate(&self, span: Range<usize>) -> Location {
        let line = self.line(span.start);
        let bounds = self.line_span(line);
        let text = &self.text[bounds.clone()];
        let within = |offset: usize| text.floor_char_boundary(offset.saturating_sub(bounds.start));
        let start = within(span.start);
        let shown = &text[..text.floor_char_boundary(start + CONTEXT_BYTES)];
        let is_near = start <= CONTEXT_BYTES;
        let excerpt = is_near.then(|| (shown.to_owned(), start..within(span.end).clamp(start, shown.len())));
        let column = 1 + if is_near { text[..start].chars().count() } else { start };
        Location { path: self.path.clone(), span, line, column, excerpt }
    }
}

impl Diagnostic {
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self { severity, message: message.into(), hint: None, location: None }
    }

    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message)
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message)
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub fn at(self, source: &Source, span: impl Into<Range<usize>>) -> Self {
        self.located(source.locate(span.into()))
    }

    /// About a file as a whole.
    pub fn in_file(self, path: &Path) -> Self {
        self.at_line(path, 0, 0)
    }

    /// For a place whose text is not at hand.
    pub fn at_line(self, path: &Path, line: usize, column: usize) -> Self {
        self.located(Location { path: path.to_owned(), span: 0..0, line, column, excerpt: None })
    }

    fn located(self, location: Location) -> Self {
        Self { location: Some(Box::new(location)), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    fn render(&self, renderer: &Renderer) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let mut group = annotate_snippets::Group::with_title(level.primary_title(&self.message));
        if let Some(location) = &self.location {
            let path = location.path.to_string_lossy();
            group = match &location.excerpt {
                Some((text, marked)) => {
                    let snippet = Snippet::source(text).line_start(location.line).path(path);
                    group.element(snippet.annotation(AnnotationKind::Primary.span(marked.clone())))
                }
                None if location.line == 0 => group.element(Origin::path(path)),
                None => group.element(Origin::path(path).line(location.line).char_column(location.column.max(1))),
            };
        }
        renderer.render(&[group.elements(self.hint.iter().map(|hint| Level::HELP.message(hint)))])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.render(&Renderer::plain()))
    }
}

impl std::error::Error for Diagnostic {}

/// Lets `?` pass one diagnostic where several are expected.
impl From<Diagnostic> for Vec<Diagnostic> {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic]
    }
}

/// Prints to standard error, in colour if that is a terminal.
pub fn report(diagnostics: &[Diagnostic]) {
    let shown = diagnostics.iter().take(MOST_SHOWN);
    let mut text: String = shown.map(|diagnostic| diagnostic.render(&Renderer::styled()) + "\n\n").collect();
    if diagnostics.len() > MOST_SHOWN {
        text += &format!("and {} more\n", diagnostics.len() - MOST_SHOWN);
    }
    // With standard error gone, there is nowhere left to complain.
    let _ = anstream::stderr().lock().write_all(text.as_bytes());
}

/// The candidate that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lowercase = name.to_lowercase();
    let distance = |candidate: &str| strsim::osa_distance(&lowercase, &candidate.to_lowercase());
    let most = name.len().div_ceil(3);
    let close = candidates.into_iter().filter(|&other| other != name && other.len().abs_diff(name.len()) <= most);
    close.map(|other| (distance(other), other)).filter(|&(distance, _)| distance <= most).min().map(|(_, other)| other)
}
