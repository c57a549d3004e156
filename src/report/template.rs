//! Fills the templates of the HTML and XML reports. Every value is escaped.

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};

const TEMPLATES: [(&str, &str); 5] = [
    ("page.html", include_str!("templates/page.html")),
    ("parts.html", include_str!("templates/parts.html")),
    ("index.html", include_str!("templates/index.html")),
    ("file.html", include_str!("templates/file.html")),
    ("junit.xml", include_str!("templates/junit.xml")),
];

#[derive(Debug, thiserror::Error)]
#[error("cannot make the report: {0}")]
pub struct RenderError(#[from] minijinja::Error);

pub fn render(name: &str, data: impl serde::Serialize) -> Result<String, RenderError> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    for (name, text) in TEMPLATES {
        environment.add_template(name, text)?;
    }
    let text = environment.get_template(name)?.render(Serde(data))?;
    // No escape can put these into XML.
    let is_illegal = |c: char| (c < ' ' && !matches!(c, '\t' | '\n' | '\r')) || matches!(c, '\u{FFFE}' | '\u{FFFF}');
    Ok(text.replace(is_illegal, "\u{FFFD}") + "\n")
}
