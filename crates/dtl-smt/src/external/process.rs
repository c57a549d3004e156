//! A solver process that can neither block us for ever nor outlive us, which is what rsmt2 cannot give.
//!
//! rsmt2 reads and writes without a time limit, so a thread does the talking while we wait with one. A busy solver does
//! not notice that its pipes have closed, so a small `sh`, the guard, kills it when the guard's own input closes: when
//! we drop the process, or when we die in any way. rsmt2 keeps the solver's id and its standard error to itself, so both
//! are found through `/proc`.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::process::CommandExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use super::session::{Question, Reply, Session};
use super::{Failure, Launch};

const START_LIMIT: Duration = Duration::from_secs(30);
const END_LIMIT: Duration = Duration::from_secs(1);
/// How much of the solver's standard error is kept for a message.
const LONGEST_COMPLAINT: u64 = 4096;

pub(super) struct Process {
    /// Waiting for it closes its input, and so kills the solver.
    guard: Child,
    questions: Sender<Question>,
    replies: Receiver<Result<Reply, Failure>>,
    /// Gives the start of the solver's standard error, once that has closed.
    complaint: Receiver<String>,
}

impl Process {
    pub fn start(launch: &Launch, resource_limit: u64) -> Result<Self, Failure> {
        let (kind, program) = (launch.kind, launch.program.clone());
        let (started, start) = channel();
        let talk = move || {
            let ((questions, asked), (answered, replies)) = (channel(), channel());
            let session = Session::start(kind, &program, resource_limit).and_then(|session| {
                let id = only_child().map_err(start_failure)?;
                let complaint = drain_standard_error(id).map_err(start_failure)?;
                Ok((session, Self { guard: guard(id).map_err(start_failure)?, questions, replies, complaint }))
            });
            match session {
                Ok((session, process)) => {
                    let _ = started.send(Ok(process));
                    answer(session, &asked, &answered);
                }
                Err(failure) => drop(started.send(Err(failure))),
            }
        };
        std::thread::Builder::new().name("solver".into()).spawn(talk).map_err(start_failure)?;
        receive(&start, START_LIMIT)
    }

    /// After a failure the process must be dropped.
    pub fn ask(&mut self, question: Question, limit: Duration) -> Result<Reply, Failure> {
        self.questions.send(question).map_err(|_| Failure::Died(String::new()))?;
        receive(&self.replies, limit).map_err(|failure| match failure {
            Failure::Died(output) => {
                Failure::Died(output + &self.complaint.recv_timeout(END_LIMIT).unwrap_or_default())
            }
            failure => failure,
        })
    }
}

impl Drop for Process {
    /// The thread reaps the solver only after the guard has ended, so the id that the guard kills is still the solver's.
    fn drop(&mut self) {
        let _ = self.guard.wait();
        // With no more questions the thread ends. Until it has reaped the solver, `time` would leave that out.
        self.questions = channel().0;
        while self.replies.recv_timeout(END_LIMIT).is_ok() {}
    }
}

fn answer(mut session: Session, questions: &Receiver<Question>, replies: &Sender<Result<Reply, Failure>>) {
    for question in questions {
        // rsmt2's parser panics on some text that is not ASCII.
        let reply = catch_unwind(AssertUnwindSafe(|| session.ask(&question)));
        let _ = replies.send(reply.unwrap_or_else(|_| Err(Failure::Nonsense("text that is not SMT-LIB".to_owned()))));
    }
}

fn receive<T>(results: &Receiver<Result<T, Failure>>, limit: Duration) -> Result<T, Failure> {
    results.recv_timeout(limit).map_err(|error| match error {
        RecvTimeoutError::Timeout => Failure::Hung(limit),
        RecvTimeoutError::Disconnected => Failure::Died(String::new()),
    })?
}

fn start_failure(error: io::Error) -> Failure {
    Failure::Start(error.to_string())
}

/// The id of the one process that this thread has started.
fn only_child() -> io::Result<u32> {
    const CHILDREN: &str = "/proc/thread-self/children";
    let id = std::fs::read_to_string(CHILDREN).ok().and_then(|ids| ids.trim().parse().ok());
    id.ok_or_else(|| io::Error::other(format!("{CHILDREN} does not tell its id")))
}

fn guard(id: u32) -> io::Result<Child> {
    Command::new("/bin/sh")
        .args(["-c", &format!("read line; kill -9 {id}")])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        // Ctrl-C goes to our whole group, and the guard has to survive it.
        .process_group(0)
        .spawn()
}

/// rsmt2 never reads this pipe, so a solver that filled it would block.
fn drain_standard_error(id: u32) -> io::Result<Receiver<String>> {
    let (sender, receiver) = channel();
    let Some(mut pipe) = standard_error(id) else { return Ok(receiver) };
    let drain = move || {
        let mut start = Vec::new();
        (&mut pipe).take(LONGEST_COMPLAINT).read_to_end(&mut start)?;
        let _ = sender.send(String::from_utf8_lossy(&start).into_owned());
        io::copy(&mut pipe, &mut io::sink())
    };
    std::thread::Builder::new().name("solver errors".into()).spawn(drain)?;
    Ok(receiver)
}

/// `None` if the solver has ended already, or if a script around it has sent its errors to a file, a terminal or its
/// output, none of which is ours to read. A script that has joined the two streams just for this moment looks the same:
/// should its solver later fill the pipe, the time limit ends the wait.
fn standard_error(id: u32) -> Option<File> {
    let file = File::open(format!("/proc/{id}/fd/2")).ok()?;
    let (errors, output) = (file.metadata().ok()?, std::fs::metadata(format!("/proc/{id}/fd/1")).ok()?);
    (errors.file_type().is_fifo() && errors.ino() != output.ino()).then_some(file)
}
