//! A solver process that can neither block us for ever nor outlive us. rsmt2 stops here.
//!
//! rsmt2 reads without a time limit and hides the child's id. So a thread does the talking while we wait with a
//! limit, and the solver starts through `sh`, which tells us its id. A second `sh`, the guard, kills that id when
//! its input closes: when we drop the process, or when we die in any way.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use rsmt2::SmtConf;

/// The solver echoes this after each exchange, so that a stray line can never be taken for the next answer.
const END_OF_REPLY: &str = "dtl-end-of-reply";
const LONGEST_REPLY: u64 = 16 << 20;
const END_LIMIT: Duration = Duration::from_secs(1);
const START_LIMIT: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("could not be started ({0})")]
    Start(String),
    #[error("stopped without answering{}", last_words(.0))]
    Died(String),
    #[error("gave no answer within {} s", .0.as_secs_f64())]
    Hung(Duration),
    #[error("gave an answer that makes no sense: {}", excerpt(.0))]
    Nonsense(String),
    #[error("gave values that do not solve the question")]
    WrongModel,
}

fn last_words(output: &str) -> String {
    if output.trim().is_empty() { String::new() } else { format!(": {}", excerpt(output)) }
}

fn excerpt(output: &str) -> String {
    format!("{:?}", output.trim().chars().take(120).collect::<String>())
}

pub(super) struct Process {
    guard: Child,
    requests: Sender<String>,
    replies: Receiver<Result<String, Failure>>,
}

impl Process {
    pub fn start(command: &[String]) -> Result<Self, Failure> {
        // Of rsmt2's styles, only this one puts no options before ours.
        let mut configuration = SmtConf::yices_2("/bin/sh");
        configuration.option("-c").option(r#"echo $$; exec "$@" 2>&1"#).option("sh");
        for word in command {
            configuration.option(word);
        }
        let solver = configuration.spawn(()).map_err(|error| Failure::Start(error.to_string()))?;
        let (requests, requests_received) = channel();
        let (replies_sent, replies) = channel();
        let start_failure = |error: io::Error| Failure::Start(error.to_string());
        let talker = std::thread::Builder::new().name("solver".into());
        talker.spawn(move || talk(BufReader::new(solver), &requests_received, &replies_sent)).map_err(start_failure)?;
        let id = receive(&replies, START_LIMIT)?;
        let id: u32 = id.trim().parse().map_err(|_| Failure::Nonsense(id.clone()))?;
        let guard = Command::new("/bin/sh")
            .args(["-c", &format!("read line; kill -9 {id}")])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Ctrl-C goes to our whole group, and the guard has to survive it.
            .process_group(0)
            .spawn()
            .map_err(start_failure)?;
        Ok(Self { guard, requests, replies })
    }

    /// Sends commands, and returns all that they print. After a failure the process must be dropped.
    pub fn exchange(&mut self, commands: String, limit: Duration) -> Result<String, Failure> {
        self.requests.send(commands).map_err(|_| Failure::Died(String::new()))?;
        receive(&self.replies, limit)
    }
}

impl Drop for Process {
    /// Waiting closes the guard's input. The thread reaps the solver only after that, so its id is still its own.
    fn drop(&mut self) {
        let _ = self.guard.wait();
        // With no more requests the thread ends. Until it has reaped the solver, `time` would leave that out.
        self.requests = channel().0;
        while self.replies.recv_timeout(END_LIMIT).is_ok() {}
    }
}

fn receive(replies: &Receiver<Result<String, Failure>>, limit: Duration) -> Result<String, Failure> {
    replies.recv_timeout(limit).map_err(|error| match error {
        RecvTimeoutError::Timeout => Failure::Hung(limit),
        RecvTimeoutError::Disconnected => Failure::Died(String::new()),
    })?
}

fn talk(
    mut solver: BufReader<rsmt2::Solver<()>>,
    requests: &Receiver<String>,
    replies: &Sender<Result<String, Failure>>,
) {
    let mut id = String::new();
    let greeting = solver.read_line(&mut id).map(|_| id).map_err(|error| Failure::Start(error.to_string()));
    let answers = requests.iter().map(|commands| {
        let input = solver.get_mut();
        // A failed write means that the solver has gone. Reading then finds out what it said last.
        let _ = writeln!(input, "{commands}(echo \"{END_OF_REPLY}\")").and_then(|()| input.flush());
        read_reply(&mut solver)
    });
    let _ = std::iter::once(greeting).chain(answers).try_for_each(|reply| replies.send(reply));
}

fn read_reply(output: &mut impl BufRead) -> Result<String, Failure> {
    let mut output = output.take(LONGEST_REPLY);
    let mut reply = String::new();
    loop {
        let mut line = Vec::new();
        if output.read_until(b'\n', &mut line).unwrap_or(0) == 0 {
            return Err(if output.limit() == 0 { Failure::Nonsense(reply) } else { Failure::Died(reply) });
        }
        // z3 echoes the bare text; cvc4 and cvc5 keep the quotes.
        let line = String::from_utf8_lossy(&line);
        if line.trim().trim_matches('"') == END_OF_REPLY {
            return Ok(reply);
        }
        reply += &line;
    }
}
