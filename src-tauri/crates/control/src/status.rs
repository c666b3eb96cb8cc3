//! The one status behind the tray, the window and the command line.

use af_engine::Mode;
use af_proxy::contain::grants_under_layers;
use af_store::Settings;

use crate::api::{Concern, ConcernKind, Coverage, State, Status};
use crate::evidence::{Assessment, contain_obstacle};
use crate::failure::Result;
use crate::text::counted;
use crate::{Control, concerns};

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
        let (listeners, failures) = self.background.condition();
        failures
            .into_iter()
            .for_each(|failure| raise(failure.kind, failure.message));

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
        let state = state(&assessment);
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
}

fn state(assessment: &Assessment) -> State {
    let Assessment { coverage, evidence, .. } = assessment;
    let is_configured = coverage.protected_hosts > 0;
    let runs_in = |mode| evidence.runs.iter().any(|run| evidence.mode_of(run) == mode);
    match evidence.settings.mode {
        _ if !evidence.settings.enabled => State::Off,
        _ if !evidence.is_on => State::Paused,
        _ if !is_configured && coverage.running == 0 => State::Unprotected,
        _ if assessment.only_flags() => State::Observing,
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
        State::Observing if assessment.only_flags() => format!("Observing {covered}, as your policy blocks nothing"),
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
