//! The thread that sends while sending is switched on, and waits after a failure.

use std::fs::File;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use af_store::{CollectorSettings, Db, Home, Progress, Settings};

use super::client::{Client, SendError};
use super::destination::Destination;
use super::sender::{self, Sender};
use super::variables::Variables;

/// How often we look at the settings and the log.
const TICK: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
/// The most that a collector's `Retry-After` can ask for.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
/// How long quitting waits for the last events to go. The rest go at the next start.
const LAST_CHANCE: Duration = Duration::from_secs(3);

/// How the process was started.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Launch {
    /// It takes the login shell's variables.
    App,
    Serve,
    /// `serve --otel`, which sends whatever the settings' switch says.
    WithFlag,
}

/// Sends until it is dropped.
pub struct Exporter {
    /// Each side learns of the other's end when a channel closes.
    stop: Option<mpsc::Sender<()>>,
    stopped: Receiver<()>,
}

impl Exporter {
    /// If sending is on, no event that is logged after this returns is left out.
    pub fn start(home: Home, launch: Launch) -> std::io::Result<Self> {
        let worker = Worker {
            home,
            launch,
            attempt: None,
        };
        if worker.wanted().is_some()
            && let Err(error) = Db::open(&worker.home).and_then(|db| sender::begin(&worker.home, &db))
        {
            tracing::debug!("the first attempt to send will report this: {error}");
        }
        let (stop, stopping) = mpsc::channel();
        let (alive, stopped) = mpsc::channel();
        thread::Builder::new().name("collector".into()).spawn(move || {
            worker.run(&stopping);
            drop(alive);
        })?;
        Ok(Self {
            stop: Some(stop),
            stopped,
        })
    }
}

impl Drop for Exporter {
    fn drop(&mut self) {
        self.stop = None;
        let _ = self.stopped.recv_timeout(LAST_CHANCE);
    }
}

struct Worker {
    home: Home,
    launch: Launch,
    attempt: Option<Attempt>,
}

/// Sending under one state of the settings.
struct Attempt {
    settings: CollectorSettings,
    variables: Variables,
    claim: Option<File>,
    /// None while another process sends, or the variables will not do.
    sender: Option<Sender>,
    failures: u32,
    not_before: Instant,
    /// The error that was last printed.
    warned: String,
}

impl Worker {
    fn run(mut self, stopping: &Receiver<()>) {
        loop {
            // Read first, so that the round after it finds all that was logged before the stop.
            let is_last = stopping.try_recv() == Err(TryRecvError::Disconnected);
            while self.step() {}
            if is_last {
                return;
            }
            let _ = stopping.recv_timeout(TICK);
        }
    }

    fn wanted(&self) -> Option<CollectorSettings> {
        let mut settings = Settings::in_force(&self.home).collector;
        settings.enabled |= self.launch == Launch::WithFlag;
        settings.enabled.then_some(settings)
    }

    /// Returns whether there is more to do at once.
    fn step(&mut self) -> bool {
        let wanted = self.wanted();
        self.attempt.take_if(|it| Some(&it.settings) != wanted.as_ref());
        let Some(settings) = wanted else { return false };
        let attempt = self.attempt.get_or_insert_with(|| Attempt::new(settings, self.launch));
        if Instant::now() < attempt.not_before {
            return false;
        }
        match attempt.send_next(&self.home, self.launch) {
            Ok(has_more) => {
                attempt.failures = 0;
                has_more
            }
            Err(error) => {
                attempt.fail(&self.home, error);
                false
            }
        }
    }
}

impl Attempt {
    fn new(settings: CollectorSettings, launch: Launch) -> Self {
        let of_shell = (launch == Launch::App).then(Variables::of_login_shell);
        Self {
            variables: of_shell.flatten().unwrap_or_else(Variables::of_process),
            claim: None,
            sender: None,
            failures: 0,
            not_before: Instant::now(),
            warned: String::new(),
            settings,
        }
    }

    fn send_next(&mut self, home: &Home, launch: Launch) -> Result<bool, SendError> {
        if self.sender.is_none() {
            self.take_over(home, launch == Launch::WithFlag)?;
        }
        self.sender.as_mut().map_or(Ok(false), Sender::send_next)
    }

    /// Becomes the sender, unless another process is.
    fn take_over(&mut self, home: &Home, by_flag: bool) -> Result<(), SendError> {
        let Some(claim) = self
            .claim
            .take()
            .map_or_else(|| Progress::claim(home), |claim| Ok(Some(claim)))?
        else {
            return Ok(());
        };
        let sender = Progress::update(home, |progress| progress.by_flag = by_flag)
            .map_err(SendError::from)
            .and_then(|()| self.new_sender(home));
        // Another process may have better variables. But only its claim shows `doctor` that a flag asked for sending.
        self.claim = (sender.is_ok() || by_flag).then_some(claim);
        self.sender = Some(sender?);
        Ok(())
    }

    fn new_sender(&self, home: &Home) -> Result<Sender, SendError> {
        let destination = Destination::new(&self.settings.endpoint, &self.variables)?;
        Ok(Sender::new(home.clone(), Client::new(destination)?)?)
    }

    fn fail(&mut self, home: &Home, SendError { message, wait }: SendError) {
        let pause = backoff(self.failures).max(wait.unwrap_or_default().min(LONGEST_WAIT));
        self.not_before = Instant::now() + pause;
        self.failures = self.failures.saturating_add(1);
        if let Err(error) = Progress::update(home, |progress| progress.error = Some(message.clone())) {
            tracing::debug!("the failure to send is not recorded: {error}");
        }
        if self.warned != message {
            tracing::warn!("events wait for the collector: {message}");
            self.warned = message;
        }
    }
}

/// Doubles with each failure. Its second half is left to chance, so that a team's machines do not return as one.
fn backoff(failures: u32) -> Duration {
    let full = TICK.saturating_mul(2_u32.saturating_pow(failures)).min(LONGEST_BACKOFF);
    let chance = f64::from(getrandom::u32().unwrap_or_default()) / f64::from(u32::MAX);
    full.mul_f64((1.0 + chance) / 2.0)
}

#[test]
fn the_backoff_doubles_up_to_a_minute_and_varies() {
    for (failures, most) in [(0, 1.0), (1, 2.0), (4, 16.0), (6, 60.0), (u32::MAX, 60.0)] {
        assert!((most / 2.0..=most).contains(&backoff(failures).as_secs_f64()));
    }
    assert!((0..8).any(|_| backoff(6) != backoff(6)));
}
