//! The defects as SARIF 2.1.0, from which a code host shows each on its line.

use std::path::Path;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use crate::generate::{DefectReport, DefectStatus, Generated};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

fn location(file: &Path, line: u32) -> Value {
    // A code host finds a file by its path from the root of the checkout, which is where builds run.
    let here = crate::project::resolve(Path::new("."));
    let file = file.strip_prefix(here).unwrap_or(file);
    let path = percent_encode(file.as_os_str().as_encoded_bytes(), ESCAPED);
    let uri = if file.is_absolute() { format!("file://{path}") } else { path.to_string() };
    json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line.max(1)}}})
}

fn result(defect: &DefectReport) -> Value {
    let text = [defect.fault.to_string()].into_iter().chain(defect.diagnostic.hint.clone()).join("\n");
    // In a message, braces mark placeholders and square brackets mark links.
    let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}");
    let mut result = json!({
        "ruleId": defect.fault,
        "level": "warning",
        "message": {"text": text},
        "locations": [location(&defect.file, defect.line)],
    });
    if defect.calls.len() > 1 {
        let steps = defect.calls.iter().map(|(_, file, line)| json!({"location": location(file, *line)}));
        result["codeFlows"] = json!([{"threadFlows": [{"locations": steps.collect_vec()}]}]);
    }
    if let DefectStatus::Dismissed(reason) = &defect.status {
        result["suppressions"] = json!([{"kind": "external", "justification": reason}]);
    }
    result
}

/// Unconfirmed defects are left out.
pub fn sarif(all: &[Generated]) -> String {
    let defects = || all.iter().flat_map(|own| &own.defects).filter(|own| own.status != DefectStatus::Unconfirmed);
    let rules = defects().map(|own| own.fault).sorted().dedup();
    let rules = rules.map(|fault| json!({"id": fault, "shortDescription": {"text": fault.to_string()}}));
    let driver = json!({"name": "dtlgen", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect_vec()});
    let run = json!({"tool": {"driver": driver}, "results": defects().map(result).collect_vec()});
    let schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
    format!("{:#}\n", json!({"$schema": schema, "version": "2.1.0", "runs": [run]}))
}
