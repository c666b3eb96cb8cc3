//! Asks the app whether a held action may go on.
//!
//! One connection carries one question. The asker sends an [`Inquiry`] as a line of JSON. The app sends
//! an empty line every [`HEARTBEAT`] and then the [`Approval`]. Hanging up withdraws the question.
//! Nothing that an asker sends can approve anything.

use std::io::{self, BufRead, BufReader, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use af_engine::{Approval, Offence, Verdict};
use af_store::{Home, scrub_arguments, scrub_text, scrub_verdict};
use interprocess::local_socket::traits::Stream as _;
use interprocess::local_socket::{GenericFilePath, Name, Stream, ToFsName};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// How often each side checks that the other still waits.
pub const HEARTBEAT: Duration = Duration::from_millis(100);

/// An action that is held until the user decides.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub host: String,
    pub server: String,
    pub method: String,
    /// The tool, the prompt or the resource's URI.
    pub name: String,
    /// JSON, exactly as judged. [`ask`] masks and shortens it.
    pub arguments: String,
    pub verdict: Verdict,
    pub timeout_ms: u64,
}

/// A question as it crosses the socket.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Inquiry {
    pub question: Question,
    /// Of the action before masking, so that two calls that only look alike never share an answer.
    pub digest: [u8; 32],
    /// True when masking or cutting changed the arguments.
    pub inexact: bool,
}

impl Inquiry {
    fn new(question: &Question) -> Self {
        let offence = question.verdict.offence.as_ref().map(Offence::text).unwrap_or_default();
        let judged = [&question.name, &question.arguments, &offence].map(Sha256::digest);
        let mut question = question.clone();
        let inexact = scrub_text(&mut question.name) | scrub_arguments(&mut question.arguments);
        scrub_verdict(&mut question.verdict);
        Self {
            question,
            digest: Sha256::digest(judged.concat()).into(),
            inexact,
        }
    }
}

/// Where the app listens for questions.
pub fn socket_name(home: &Home) -> io::Result<Name<'static>> {
    let path = home.socket();
    // Windows has named pipes, which lie outside the file system. Its paths ignore case.
    #[cfg(windows)]
    let path = format!(
        r"\\.\pipe\agent-firewall-{:x}",
        Sha256::digest(path.to_string_lossy().to_lowercase())
    );
    path.to_fs_name::<GenericFilePath>()
}

/// Blocks until the user answers, the time runs out or `cancelled` is set.
pub fn ask(home: &Home, question: &Question, cancelled: &AtomicBool) -> Approval {
    let asked = Instant::now();
    let name = socket_name(home);
    let inquiry = Inquiry::new(question);
    let (sender, replies) = mpsc::channel();
    // On a thread, so that a frozen app cannot hold the call past its time.
    if thread::Builder::new()
        .spawn(move || converse(name?, &inquiry, &sender))
        .is_err()
    {
        return Approval::Unanswerable;
    }
    loop {
        let reply = replies.recv_timeout(HEARTBEAT);
        if cancelled.load(Ordering::Relaxed) {
            return Approval::Withdrawn;
        }
        match reply {
            Ok(Some(approval)) => return approval,
            Err(RecvTimeoutError::Disconnected) => return Approval::Unanswerable,
            _ if asked.elapsed() >= Duration::from_millis(question.timeout_ms) => return Approval::TimedOut,
            Ok(None) | Err(RecvTimeoutError::Timeout) => {}
        }
    }
}

/// Passes on heartbeats (`None`) and the answer, and hangs up once nobody listens.
fn converse(name: Name<'_>, inquiry: &Inquiry, replies: &Sender<Option<Approval>>) -> io::Result<()> {
    let mut stream = Stream::connect(name)?;
    let mut request = serde_json::to_vec(inquiry)?;
    request.push(b'\n');
    stream.write_all(&request)?;
    for line in BufReader::new(stream).lines() {
        let line = line?;
        let answer = if line.is_empty() {
            None
        } else {
            Some(serde_json::from_str(&line)?)
        };
        if replies.send(answer).is_err() {
            break;
        }
    }
    Ok(())
}
