//! The one status, and the three switches: toggle, mode and pause.

use std::fs;
use std::io::ErrorKind;
use std::time::Duration;

use af_engine::Mode;
use af_proxy::contain::grants_under_layers;
use af_store::{Settings, Timestamp};

use crate::api::{Concern, ConcernKind, Coverage, Failure, State, Status};
use crate::background::Change;
use crate::evidence::{Assessment, Evidence, contain_obstacle};
use crate::failure::Result;
use crate::text::counted;
use crate::{Control, concerns, team};

const LONGEST_PAUSE: Duration = Duration::from_secs(24 * 60 * 60);

impl Control {
    /// Never fails: what cannot be read becomes a concern.
    pub fn status(&self) -> Result<Status> {
        let mut concerns = Vec::new();
        let mut raise = |kind, message: String| concerns.push(Concern { kind, message });

        let assessment = self.assess(&self.current_scan());
        let Assessment { coverage, evidence, .. } = &assessment;
        if let Some(error) = &evidence.policy_error {
            raise(
                ConcernKind::Policy,
                format!("{error}. Running servers keep the last good policy; new ones cannot start."),
            );
        }
        let of_team = self.team_concerns().into_iter();
        let (of_administrator, of_projects): (Vec<_>, Vec<_>) =
            of_team.partition(|concern| concern.kind == ConcernKind::Administrator);
        for concern in of_administrator {
            raise(concern.kind, concern.message);
        }
        if let Err(error) = Settings::load(&self.home) {
            raise(
                ConcernKind::Settings,
                format!("{error}. Protection stays on until you change a setting."),
            );
        }
        let withheld_tools = self
            .db()
            .and_then(|db| Ok(db.withheld()?.len()))
            .unwrap_or_else(|error| {
                raise(
                    ConcernKind::Log,
                    format!("The log cannot be opened, though enforcement goes on: {error}"),
                );
                0
            });
        let (listeners, troubles) = self.services.condition();
        troubles
            .into_iter()
            .for_each(|trouble| raise(trouble.kind, trouble.message));

        for concern in concerns::of(&assessment).into_iter().chain(of_projects) {
            raise(concern.kind, concern.message);
        }
        if withheld_tools > 0 {
            raise(
                ConcernKind::Withheld,
                format!(
                    "{} withheld until you review the change.",
                    counted(withheld_tools, "tool")
                ),
            );
        }

        let settings = &evidence.settings;
        let state = state(evidence, coverage);
        let best_effort = grants_under_layers(evidence.policy.for_server("")).best_effort;
        let advice = "Set containment.best_effort in the policy to use the limits that it has";
        Ok(Status {
            sentence: sentence(state, &assessment, concerns.len()),
            paused_until: settings
                .paused_until
                .filter(|_| state == State::Paused)
                .map(|until| format!("{until:.0}")),
            contain_unavailable: contain_obstacle()
                .filter(|_| !best_effort)
                .map(|why| format!("{why}. {advice}")),
            pending_approvals: self.questions.prompts().len(),
            enabled: settings.enabled,
            mode: settings.mode,
            lock: evidence.policy.lock(),
            state,
            coverage: *coverage,
            concerns,
            withheld_tools,
            listeners,
        })
    }

    pub fn set_enabled(&self, enabled: bool) -> Result<Status> {
        if !enabled && team::lock().forbid_off {
            return Err(team::locked("turn protection off"));
        }
        if let Some(file) = &self.options.guard.enabled_file {
            let parent = || file.parent().map_or(Ok(()), fs::create_dir_all);
            let outcome = if enabled {
                parent().and_then(|()| fs::write(file, ""))
            } else {
                fs::remove_file(file)
            };
            match outcome {
                Err(error) if error.kind() == ErrorKind::NotFound && !enabled => {}
                other => other.map_err(|error| Failure::failed(format!("{}: {error}", file.display())))?,
            }
        }
        // An enabled file switches off only the processes that were given it.
        if enabled || self.options.guard.enabled_file.is_none() {
            Settings::update(&self.home, |settings| {
                (settings.enabled, settings.paused_until) = (enabled, None)
            })?;
        }
        self.switched(
            "toggle",
            format!("Protection turned {}", if enabled { "on" } else { "off" }),
            !enabled,
        )
    }

    pub fn set_mode(&self, mode: Mode) -> Result<Status> {
        let least = team::lock().mode(mode);
        if least != mode {
            return Err(team::locked(&format!("choose a mode below {least}")));
        }
        if let Some(fixed) = self.options.guard.mode.filter(|fixed| *fixed != mode) {
            return Err(Failure::invalid(format!(
                "This process was started with --mode {fixed}, which the switch cannot change"
            )));
        }
        if mode == Mode::Contain
            && let Some(obstacle) = self.status()?.contain_unavailable
        {
            return Err(Failure::invalid(obstacle));
        }
        Settings::update(&self.home, |settings| settings.mode = mode)?;
        self.switched("mode", format!("Mode set to {mode}"), mode == Mode::Observe)
    }

    pub fn pause(&self, minutes: u32) -> Result<Status> {
        self.pause_for(Duration::from_secs(60 * u64::from(minutes)))
    }

    /// No time at all resumes.
    pub fn pause_for(&self, time: Duration) -> Result<Status> {
        if !time.is_zero() && team::lock().forbid_pause {
            return Err(team::locked("pause protection"));
        }
        if time > LONGEST_PAUSE {
            return Err(Failure::invalid(
                "A pause lasts at most a day. To stop for longer, turn protection off",
            ));
        }
        if !self.effective_settings().enabled {
            return Err(Failure::invalid(
                "Protection is off, so there is nothing to pause or resume",
            ));
        }
        let until = (!time.is_zero()).then(|| Timestamp::now() + time);
        Settings::update(&self.home, |settings| settings.paused_until = until)?;
        let length = match time.as_secs() as usize {
            seconds if seconds % 60 == 0 => counted(seconds / 60, "minute"),
            seconds => counted(seconds, "second"),
        };
        let paused = |until| format!("Protection paused for {length}, until {until:.0}");
        self.switched(
            "pause",
            until.map_or_else(|| "Protection resumed".into(), paused),
            until.is_some(),
        )
    }

    /// The settings that traffic is under: the last good ones if the file is unreadable, and this process's flags on top.
    pub(crate) fn effective_settings(&self) -> Settings {
        let mut settings = Settings::in_force(&self.home);
        settings.mode = self.options.guard.mode.unwrap_or(settings.mode);
        settings.enabled &= self
            .options
            .guard
            .enabled_file
            .as_ref()
            .is_none_or(|file| file.exists());
        settings.obey(team::lock());
        settings.policy_history = self.options.policy_history.unwrap_or(settings.policy_history);
        if let Some(address) = self.options.proxy_address {
            settings.listeners.proxy = address.to_string();
        }
        settings
    }

    fn switched(&self, switch: &str, sentence: String, lowers: bool) -> Result<Status> {
        self.record(switch, sentence, lowers);
        self.services.feed.ring(Change::Home);
        self.status()
    }
}

fn state(evidence: &Evidence, coverage: &Coverage) -> State {
    let is_configured = coverage.protected_hosts > 0;
    let runs_in = |mode| evidence.runs.iter().any(|run| evidence.mode_of(run) == mode);
    match evidence.settings.mode {
        _ if !evidence.settings.enabled => State::Off,
        _ if !evidence.is_on => State::Paused,
        _ if !is_configured && coverage.running == 0 => State::Unprotected,
        // What runs is all there is, and its own flags may set another mode.
        _ if !is_configured && !runs_in(Mode::Enforce) && !runs_in(Mode::Contain) => State::Observing,
        Mode::Contain if !is_configured && !runs_in(Mode::Contain) => State::Enforcing,
        Mode::Observe if is_configured => State::Observing,
        Mode::Observe | Mode::Enforce => State::Enforcing,
        Mode::Contain => State::Containing,
    }
}

fn sentence(state: State, assessment: &Assessment, concerns: usize) -> String {
    let Coverage {
        protected_hosts,
        protected_servers,
        hooked_servers,
        servers,
        running,
        ..
    } = assessment.coverage;
    let covered = match (protected_hosts, servers) {
        (0, _) => counted(running, "running server"),
        (_, 0) => counted(protected_hosts, "agent"),
        _ => format!(
            "{} of {} in {}",
            protected_servers + hooked_servers,
            counted(servers, "server"),
            counted(protected_hosts, "agent")
        ),
    };
    let main = match state {
        State::Off => return "Protection is off: nothing is judged or blocked.".into(),
        State::Paused => return "Protection is paused: nothing is judged or blocked until the pause ends.".into(),
        State::Unprotected => return "No agent is protected yet.".into(),
        State::Observing => format!("Observing {covered}, and blocking nothing"),
        _ if assessment.evidence.policy.fault().is_some() => "Blocking every call".into(),
        _ if assessment.scorer_failure.is_some() => "Blocking calls that get no score".into(),
        State::Enforcing => format!("Enforcing your policy on {covered}"),
        State::Containing => format!("Enforcing your policy in contain mode on {covered}"),
    };
    match concerns {
        0 => format!("{main}."),
        1 => format!("{main}; 1 thing needs attention."),
        _ => format!("{main}; {concerns} things need attention."),
    }
}
