//! Follows docs/guide.md from top to bottom.
//!
//! A block after `<!-- file: NAME -->` is written to that file, or applied to it if it is a diff. In a `console` block
//! each command runs, and must print the lines below it; it fails only where its comment says `exits 1`.

use crate::Project;

const GUIDE: &str = include_str!("../../docs/guide.md");

#[test]
fn every_command_does_what_the_guide_says() {
    let (project, mut commands) = (Project::new(&[]), 0);
    let parts: Vec<_> = GUIDE.split("```").collect();
    for pair in parts.chunks_exact(2) {
        let (language, block) = pair[1].split_once('\n').unwrap();
        let file = pair[0].trim_end().strip_suffix(" -->").and_then(|before| before.rsplit_once("<!-- file: "));
        match (language, file) {
            ("diff", Some((_, name))) => project.write(name, &patched(&project.read(name), block)),
            (_, Some((_, name))) => project.write(name, block),
            ("console", None) => {
                for session in format!("\n{block}").split("\n$ ").skip(1) {
                    run(&project, session);
                    commands += 1;
                }
            }
            _ => {}
        }
    }
    assert_eq!(commands, GUIDE.matches("\n$ ").count());
}

fn patched(text: &str, diff: &str) -> String {
    let side = |other: char| {
        diff.lines().filter(|line| !line.starts_with(other)).map(|line| &line[1..]).collect::<Vec<_>>().join("\n")
    };
    assert!(text.contains(&side('+')), "{diff}\ndoes not apply to\n{text}");
    text.replace(&side('+'), &side('-'))
}

fn run(project: &Project, session: &str) {
    let (command, shown) = session.split_once('\n').unwrap_or((session, ""));
    let finished = project.run(&format!("exec 2>&1; {command}"));
    assert_eq!(finished.status, i32::from(command.ends_with("# exits 1")), "{command}\n{}", finished.stdout);
    let mut printed = finished.stdout.lines();
    for line in shown.lines().filter(|&line| line != "...") {
        assert!(printed.any(|own| own == line), "{command}\ndoes not print\n{line}\nbut\n{}", finished.stdout);
    }
}
