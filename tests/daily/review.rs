//! `dtl review`, typed at through a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::process::Child;
use std::ptr::{null, null_mut};

use crate::{Project, clamp};

const PATIENCE_MILLISECONDS: i32 = 120_000;
const MENU: &str = "[q]uit ";

struct Terminal {
    keyboard: File,
    child: Child,
}

impl Terminal {
    fn start(project: &Project) -> Self {
        let (mut ours, mut theirs) = (0, 0);
        // SAFETY: the call fills in two descriptors, which nothing else owns.
        let (keyboard, device) = unsafe {
            assert_eq!(libc::openpty(&mut ours, &mut theirs, null_mut(), null(), null()), 0);
            (File::from_raw_fd(ours).try_clone().unwrap(), File::from_raw_fd(theirs).try_clone().unwrap())
        };
        let mut command = project.shell("exec dtl review");
        command.env("NO_COLOR", "1").stdin(device.try_clone().unwrap()).stdout(device.try_clone().unwrap());
        Self { keyboard, child: command.stderr(device).spawn().unwrap() }
    }

    /// All that is shown up to the prompt.
    fn wait_for(&mut self, prompt: &str) -> String {
        let mut screen = Vec::new();
        while !screen.ends_with(prompt.as_bytes()) {
            let mut waiting = libc::pollfd { fd: self.keyboard.as_raw_fd(), events: libc::POLLIN, revents: 0 };
            // SAFETY: it is given one valid entry.
            let is_ready = unsafe { libc::poll(&mut waiting, 1, PATIENCE_MILLISECONDS) } == 1;
            let mut byte = [0];
            let has_byte = is_ready && self.keyboard.read_exact(&mut byte).is_ok();
            assert!(has_byte, "no `{prompt}` after:\n{}", String::from_utf8_lossy(&screen));
            screen.extend(byte.into_iter().filter(|&byte| byte != b'\r'));
        }
        String::from_utf8(screen).unwrap()
    }

    fn send(&mut self, keys: &str, prompt: &str) -> String {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self.wait_for(prompt)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        self.child.wait().unwrap();
    }
}

#[test]
fn shows_the_path_and_saves_each_answer_at_once() {
    let project = clamp("  9, 0, 5 => ?  // x > hi\n  -1, 0, 5 => ?\n  2, 0, 5 => 2\n  3, 0, 5 => ?\n  4, 0, 5 => ?\n");
    let mut terminal = Terminal::start(&project);
    let expected = "
clamp.dtl:2: clamp (1 of 4)
> 1 | int clamp(int x, int lo, int hi)
  2 | {
> 3 |     if (x < lo)  <- !(x < lo)
  4 |         return lo;
> 5 |     if (x > hi)  <- x > hi
> 6 |         return hi;
  7 |     return x;
  8 | }

row    9, 0, 5 => ?  // x > hi
today  9, 0, 5 => 5
[a]ccept  [t]ype a value  [s]kip  [q]uit ";
    assert_eq!(terminal.wait_for(MENU), expected);
    assert!(terminal.send("xa", MENU).contains("today  -1, 0, 5 => 0\n"));
    assert!(project.read("clamp.dtl").contains("  9, 0, 5 => 5  // x > hi\n  -1, 0, 5 => ?\n"));
    terminal.send("s", MENU);

    terminal.send("t", "(Enter keeps 3) => ");
    assert!(terminal.send("no_such_name\n", MENU).contains("clamp.dtl:5:"));
    terminal.send("t", "=> ");
    assert!(terminal.send("4 // why\n", MENU).contains("no comment"));
    terminal.send("t", "=> ");
    let screen = terminal.send("hi - 1\n", MENU);
    assert!(screen.contains("fails until the code agrees") && screen.contains("(4 of 4)"), "{screen}");
    terminal.send("q", "1 accepted, 1 typed, 1 skipped\n");
    assert!(terminal.child.wait().unwrap().success());
    let rows =
        "clamp:\n  9, 0, 5 => 5  // x > hi\n  -1, 0, 5 => ?\n  2, 0, 5 => 2\n  3, 0, 5 => hi - 1\n  4, 0, 5 => ?\n";
    assert_eq!(project.read("clamp.dtl"), rows);
}

#[test]
fn asks_about_each_question_and_offers_no_result_of_a_crash() {
    let unit = "int calls; void send(int);\nint get(int *p) { calls++; send(7); return *p; }\n";
    let table = "get:\r\n&4 => ? then calls = ?, send(?)\r\nNULL => ?\r\n";
    let project = Project::new(&[("u.c", unit), ("u.dtl", table)]);
    let mut terminal = Terminal::start(&project);
    terminal.wait_for(MENU);
    terminal.send("t", "(Enter keeps 4) => ");
    terminal.send("\n", "(Enter keeps 1) calls = ");
    terminal.send("0 + 1\n", "(Enter keeps 7) send( ");
    let screen = terminal.send("\n", MENU);
    assert!(screen.contains("u.c:2: undefined behaviour: NULL dereference") && !screen.contains("[a]"), "{screen}");
    terminal.send("at", "(Enter keeps ?) => ");
    terminal.send("-1\n", "0 accepted, 2 typed, 0 skipped\n");
    assert_eq!(project.read("u.dtl"), "get:\r\n&4 => 4 then calls = 0 + 1, send(7)\r\nNULL => -1\r\n");
}

#[test]
fn an_edit_made_meanwhile_is_kept() {
    let project = clamp("1, 0, 5 => ?\n");
    let mut terminal = Terminal::start(&project);
    terminal.wait_for(MENU);
    project.write("clamp.dtl", "// mine\nclamp:\n2, 0, 5 => ?\n");
    assert!(terminal.send("a", MENU).contains("has changed"));
    terminal.send("a", "1 accepted");
    assert_eq!(project.read("clamp.dtl"), "// mine\nclamp:\n2, 0, 5 => 2\n");
}

#[test]
fn without_a_terminal_it_names_the_command_for_scripts() {
    let finished = clamp("1, 0, 5 => ?\n").run("dtl review </dev/null");
    assert!(finished.status == 2 && finished.stderr.contains("dtl record"), "{finished:?}");
}
