// Generated from the Rust types. To refresh: UPDATE_TYPES=1 cargo test --workspace --test generated

export type Op = Request["op"];

/** The fields of a request, without its `op`. */
export type Params<O extends Op> = Omit<Extract<Request, { op: O }>, "op">;

export type Reply<O extends Op> = Replies[O];

/**
 * Facts that do not change while the process runs.
 */
export type About = { version: string, home: string, policyFile: string,
/**
 * True in the desktop app, which alone can answer approvals.
 */
desktop: boolean,
/**
 * False in a dashboard started without `--policy-write`.
 */
policyWritable: boolean, };

/**
 * What happens to a message. Ordered from the mildest to the strictest.
 */
export type Action = "allow" | "flag" | "ask" | "block";

export type AdministratorPolicy = { yaml: string, lock: Lock,
/**
 * Why it blocks every call, if it is broken.
 */
error: string | null, };

export type Answer = "deny" | "once" | "hour" | "project" | "always";

/**
 * How an `ask` verdict ended.
 */
export type Approval = "approved" | "denied" | "timed_out" | "unanswerable" | "withdrawn" | "deferred";

/**
 * Whose policy something is.
 */
export type Authority = "user" | "project" | "administrator";

export type Backup = { path: string,
/**
 * RFC 3339 in UTC.
 */
taken: string,
/**
 * Taken by protect, and holds nothing of ours.
 */
beforeProtection: boolean, };

export type Bucket = {
/**
 * RFC 3339, a whole number of bucket widths after 1970.
 */
start: string, counts: Counts, };

export type CallKind = "reads" | "writes" | "destroys" | "sends" | "brings_in";

/**
 * The endpoint that classifies results. An empty `url` turns it off.
 */
export type ClassifierSettings = { url: string, provider: string, threshold: number, timeout_ms: number, headers: { [key in string]: string }, };

/**
 * Sending the log to an OpenTelemetry collector. Its credentials are in variables, never here.
 */
export type CollectorSettings = { enabled: boolean,
/**
 * Empty means the one that the `OTEL_*` variables name.
 */
endpoint: string, };

export type CollectorStatus = {
/**
 * By the settings, or by the flag. While it is false the rest is empty.
 */
on: boolean,
/**
 * Whether a running `serve --otel` sends, which the settings cannot switch off.
 */
byFlag: boolean,
/**
 * Whether the app or `serve` is sending, or trying to.
 */
running: boolean,
/**
 * Without any credentials; empty until a process has tried.
 */
endpoint: string,
/**
 * How many events are still to be sent.
 */
waiting: number,
/**
 * RFC 3339.
 */
lastSuccess: string | null,
/**
 * Why the latest attempt failed.
 */
error: string | null,
/**
 * How many events were lost and why, for a week after the latest.
 */
loss: string | null, };

export type Concern = { kind: ConcernKind, message: string, };

export type ConcernKind = "policy" | "administrator" | "project" | "settings" | "log" | "listener" | "approvals" | "scorer" | "host_config" | "failing" | "unprotected" | "restart" | "still_contained" | "withheld";

export type Counts = { allowed: number, flagged: number, would_block: number, blocked: number, };

export type Coverage = {
/**
 * Hosts found on this machine.
 */
hosts: number,
/**
 * Hosts with a protected server or our hook.
 */
protectedHosts: number, servers: number,
/**
 * Those that work, behind the firewall.
 */
protectedServers: number,
/**
 * Those that stay with their host, whose hook judges their calls.
 */
hookedServers: number,
/**
 * Remote servers that stop working when the app quits.
 */
routedServers: number,
/**
 * Wrappers running now.
 */
running: number, };

/**
 * What became of a message.
 */
export type Decision = "allowed" | "flagged" | "would_block" | "blocked";

/**
 * One line of `doctor`.
 */
export type Diagnosis = {
/**
 * `binary`, `settings`, `policy`, `log`, `hosts`, `hooks`, `listeners`, `approvals`, `scorer`, `keychain`,
 * `sandbox` or `collector`.
 */
check: string, health: Health, detail: string,
/**
 * What to do; empty when all is well.
 */
fix: string, };

export type Diff = {
/**
 * A unified diff without file headers; empty when nothing differs.
 */
unified: string, added: number, removed: number, };

export type Direction = "client->server" | "server->client";

/**
 * Empty fields are left out of the JSON form. Every text is masked before it is stored.
 */
export type Event = {
/**
 * Set by the log.
 */
seq: number,
/**
 * RFC 3339 in UTC. Set by the log.
 */
ts: string, direction: Direction, decision: Decision, transport: Transport, host?: string, server?: string,
/**
 * The agent session.
 */
session?: string,
/**
 * The folder that the call started in.
 */
folder?: string,
/**
 * True when it came from inside the sandbox of `run`.
 */
contained?: boolean,
/**
 * The same in the events of a call, of its result and of its answer, within one session.
 */
call?: string, kinds?: Array<CallKind>,
/**
 * The hosts, addresses, accounts and services that the call reaches.
 */
contacts?: Array<string>,
/**
 * The files that it writes or deletes.
 */
changes?: Array<string>,
/**
 * Where the outside text that it reads comes from.
 */
outside?: string,
/**
 * For a hijack, the `call` whose result named its destination or was flagged.
 */
source?: string,
/**
 * The secrets that were kept from the model, by name or kind.
 */
masked?: Array<string>,
/**
 * Those that reached it, as the host could not mask them.
 */
exposed?: Array<string>, layer?: Layer | null,
/**
 * Whose policy decided, if not the user's.
 */
decidedBy?: Authority, reason?: string, detail?: string, method?: string, id?: string, requestId?: string, traceId?: string,
/**
 * The tool or prompt.
 */
name?: string, uri?: string, normalized?: string,
/**
 * The call's arguments as JSON, long strings cut short.
 */
arguments?: string,
/**
 * True when masking or cutting changed `arguments`, so that a replay may differ.
 */
inexact?: boolean, policyRule?: string, policyPattern?: string, offence?: Offence | null,
/**
 * See [`Verdict::narrowest`].
 */
narrowest?: Narrowest | null,
/**
 * Every match beside the deciding one.
 */
also?: Array<Verdict>,
/**
 * The id by which `undo` puts back what the call destroyed.
 */
saved?: string, approval?: Approval | null, score?: number | null, suspicionScore?: number | null, suspicionFlags?: Array<string>, suspicionExcerpt?: string, classifier?: string, classifierScore?: number | null,
/**
 * For a call that got no score, a digest of the settings of the service that failed.
 */
scorerSettings?: string,
/**
 * A changed tool definition, as a unified diff.
 */
diff?: string, };

/**
 * What can be done from one row of the log.
 */
export type EventOptions = { replay: boolean, allow: boolean,
/**
 * For an action that a rule objected to, and that cannot be allowed from here.
 */
whyNotAllow: string | null, block: boolean, stopMasking: boolean, };

export type EventPage = {
/**
 * Newest first.
 */
events: Array<Event>,
/**
 * How many events match in all. Counted only for the first page, which has neither `before` nor `after`.
 */
total: number | null, };

/**
 * An exception in the policy.
 */
export type ExceptionSetting = { rule: string, server: string, tool: string, pattern: string,
/**
 * The paths that it is held to.
 */
targets: Array<string>, project: string,
/**
 * Where the one credential that it is for may go; null if it is not about a credential.
 */
secretTo: Array<string> | null,
/**
 * True if it knows its command or value only by a digest.
 */
byDigest: boolean,
/**
 * Why it has no effect; null if it has.
 */
problem: string | null, note: string,
/**
 * The edit that takes it out.
 */
removal: PolicyEdit, };

export type ExportFormat = "csv" | "jsonl";

/**
 * The values that occur in the log, for a filter's menus.
 */
export type Facets = { hosts: Array<string>, servers: Array<string>, methods: Array<string>, rules: Array<string>, };

/**
 * How a request fails.
 */
export type Failure = { kind: FailureKind,
/**
 * For a person.
 */
message: string, };

export type FailureKind = "invalid" | "conflict" | "forbidden" | "not_found" | "failed";

export type FileChange = {
/**
 * The host's id.
 */
host: string, path: string, scope: FileScope,
/**
 * One short line for each thing done, such as "wrap files".
 */
summary: Array<string>,
/**
 * The servers that a restore brings back, by name.
 */
revived: Array<string>,
/**
 * The servers that a restore takes away, as they are newer than the backup.
 */
dropped: Array<string>,
/**
 * A unified diff.
 */
diff: string, warning: string | null,
/**
 * The backup taken. None in a plan, and for a new file.
 */
backup: string | null, };

export type FileProblem = { path: string, message: string,
/**
 * Counted from 1.
 */
line: number | null, column: number | null, };

export type FileReport = { path: string, scope: FileScope,
/**
 * The names of other hosts that read this file too.
 */
sharedWith: Array<string>,
/**
 * What to know before changing it.
 */
warning: string | null, servers: Array<ServerReport>,
/**
 * Why it could not be read.
 */
error: FileProblem | null, };

export type FileScope = "user" | "profile" | "project" | "managed";

/**
 * Every part that is set must match. An empty text or list matches everything.
 */
export type Filter = {
/**
 * Words that must all occur somewhere in the event, ignoring ASCII case.
 */
search: string,
/**
 * Any of these. The firewall's own notices and the user's switches are then left out.
 */
decisions: Array<Decision>, host: string, server: string, method: string,
/**
 * The tool or prompt.
 */
name: string,
/**
 * An event's `policyRule`.
 */
rule: string,
/**
 * The agent session.
 */
session: string,
/**
 * The folder in which the call was made.
 */
folder: string,
/**
 * Leaves out the handshakes, lists and notifications that passed.
 */
hide_routine: boolean,
/**
 * Only calls whose losses were saved first.
 */
saved: boolean,
/**
 * Only results in which secrets were masked.
 */
masked: boolean,
/**
 * Only calls that were held as hijacks.
 */
hijacks: boolean, since: string | null,
/**
 * Not included.
 */
until: string | null, };

export type Health = "ok" | "warning" | "failed";

/**
 * Each is the number of events that the [`Filter`] key of the same name selects.
 */
export type Highlights = {
/**
 * Calls whose losses were saved first.
 */
saved: number,
/**
 * Results in which secrets were kept from the model.
 */
masked: number,
/**
 * Calls that were held because outside text chose them.
 */
hijacks: number, };

export type HookReport = { path: string, status: HookStatus, state: Protection,
/**
 * A limit that holds although the hook runs.
 */
note: string | null,
/**
 * What this host's hooks can do, a sentence each.
 */
covers: Array<string>,
/**
 * What they cannot do.
 */
gaps: Array<string>,
/**
 * The projects in which it does not run.
 */
notIn: Array<string>,
/**
 * What the user must still do.
 */
todo: string | null, };

export type HookStatus = "active" | "needs_user" | "outdated" | "missing" | "broken";

export type HostOperation = { "action": "protect", selection: HostSelection, } | { "action": "unprotect", selection: HostSelection, } | { "action": "restore", selection: HostSelection, backup: string | null, };

/**
 * What an operation would do, or did. Files with nothing to change are left out.
 */
export type HostOutcome = { changes: Array<FileChange>,
/**
 * Each of these files was left alone; the others proceeded.
 */
errors: Array<FileProblem>, };

export type HostReport = {
/**
 * As in `wrap --host` and in events.
 */
id: string, name: string, installed: boolean,
/**
 * What makes the host pick up a changed file, as a sentence.
 */
restart: string,
/**
 * The files that exist.
 */
files: Array<FileReport>,
/**
 * Files that are gone, and that a backup can bring back.
 */
deletedFiles: Array<string>,
/**
 * None for a host that has no hooks.
 */
hook: HookReport | null,
/**
 * For a host without hooks, whether our `shell` server is registered. None where it is not offered.
 */
shellRegistered: boolean | null, };

/**
 * Every known host, installed or not.
 */
export type HostScan = { hosts: Array<HostReport>,
/**
 * Trouble that belongs to no host's file, such as a project folder that is gone.
 */
errors: Array<FileProblem>, };

/**
 * An empty list selects everything; lists that are given must all match. The default is "Protect all".
 */
export type HostSelection = {
/**
 * Host ids.
 */
hosts: Array<string>, files: Array<string>,
/**
 * Ids from a scan. When given, hooks are left alone.
 */
servers: Array<string>,
/**
 * Lets protect change project files. Naming a file or a server opts in as well.
 */
projectFiles: boolean,
/**
 * Servers that the host starts.
 */
local: boolean,
/**
 * Servers that the host reaches by URL.
 */
remote: boolean, hooks: boolean,
/**
 * Protect: also register our `shell` server in hosts that have no hooks.
 * Unprotect removes that server when this or `local` is set.
 */
shell: boolean, };

/**
 * What a draft would change about recent calls, compared with the saved policy.
 */
export type Impact = {
/**
 * "This would have blocked 3 and allowed 12 of your last 5,000 calls."
 */
sentence: string, calls: number,
/**
 * Calls that would newly be blocked.
 */
blocked: number,
/**
 * Calls that would newly be asked about.
 */
asked: number,
/**
 * Calls that would newly pass.
 */
allowed: number,
/**
 * Requests other than calls, such as handshakes and lists, that would fare differently.
 */
handshakes: number,
/**
 * True when the sentence begins with what could not be replayed.
 */
partial: boolean,
/**
 * Calls whose logged arguments were masked or cut short.
 */
inexact: number,
/**
 * The newest changed calls, at most 200.
 */
rows: Array<ImpactRow>, };

export type ImpactRow = { event: Event, before: Action, after: Verdict, };

export type KeyStatus = {
/**
 * Whether the keychain holds a TypeSafe key. The key itself is never returned.
 */
stored: boolean,
/**
 * Why the keychain could not be read.
 */
error: string | null, };

/**
 * The stage that reached a verdict, in the order in which they run.
 */
export type Layer = "pipeline" | "policy" | "hard_rule" | "semantic" | "inspection" | "containment";

/**
 * One promise of the sandbox.
 */
export type Limit = "network" | "hosts" | "files" | "programs" | "processes";

export type LimitStatus = { limit: Limit, holds: boolean,
/**
 * Why it does not hold; empty when it does.
 */
reason: string, };

export type ListenerKind = "proxy" | "gateway";

export type ListenerStatus = { kind: ListenerKind, address: string,
/**
 * Why it is not listening; null when it is.
 */
error: string | null, };

/**
 * The HTTP listeners that the app runs.
 */
export type Listeners = {
/**
 * The MCP proxy's address.
 */
proxy: string, allow_origins: Array<string>, gateway_enabled: boolean,
/**
 * The REST gateway's address.
 */
gateway: string,
/**
 * The API behind the gateway. Empty means the demo upstream.
 */
gateway_target: string, };

export type Lock = { leastMode: Mode | null, forbidOff: boolean, forbidPause: boolean, };

/**
 * A draft that also holds what has changed in the file since the draft began.
 */
export type Merged = { yaml: string,
/**
 * The revision of the saved policy, for `save_policy`.
 */
base: string,
/**
 * The first line, from 1, of those that both changed. They are marked, and the user must choose.
 */
conflict: number | null, };

/**
 * How verdicts are applied. Ordered from the mildest to the strictest.
 */
export type Mode = "observe" | "enforce" | "contain";

/**
 * An exception's conditions, as literal values. It never holds a secret. An empty one is left out.
 */
export type Narrowest = {
/**
 * The part of the command, or the value, that matched.
 */
text: string,
/**
 * The paths that it leads to.
 */
targets: Array<string>,
/**
 * The keyed digest of a credential, which may go `to` these hosts and addresses.
 */
secret: string, to: Array<string>,
/**
 * The keyed digest that stands in for a `text` that is long or holds a secret.
 */
digest: string,
/**
 * The project that the call ran in, to which the exception can be held.
 */
project: string, };

/**
 * Something changed, in this process or in another.
 */
export type Notice = { "kind": "status", status: Status, } | { "kind": "events", events: Array<Event>, gap: boolean, } | { "kind": "prompts", prompts: Array<Prompt>, } | { "kind": "policy", revision: string, } | { "kind": "settings" } | { "kind": "servers" } | { "kind": "tools" } | { "kind": "withheld" } | { "kind": "uncovered", found: Array<Uncovered>, };

/**
 * The judged value, split round the part that matched. It may hold secrets: scrub it before it is shown.
 */
export type Offence = { before: string, marked: string, after: string,
/**
 * True when masking or the length limit made this differ from what was judged.
 */
inexact: boolean, };

/**
 * What the editor shows about a draft.
 */
export type PolicyCheck = { error: Remark | null, warnings: Array<Remark>,
/**
 * From the saved policy to the draft.
 */
diff: Diff, };

/**
 * A change that keeps the policy's comments and layout.
 */
export type PolicyEdit = { "kind": "rule", id: string, action: Action, } | { "kind": "tool", server: string, tool: string, action: Action, } | { "kind": "grants", server: string, grants: SandboxGrants, } | { "kind": "allow_host", server: string, host: string, } | { "kind": "remove_exception", section: string | null,
/**
 * Names the exception by what it says, as its place changes with each removal.
 */
revision: string, } | { "kind": "allow_event", seq: number, } | { "kind": "block_event", seq: number, } | { "kind": "stop_masking", seq: number, };

/**
 * The policy as it is on disk, valid or not; the default policy when there is no file.
 */
export type PolicyFile = { yaml: string,
/**
 * Names this text. Pass it as `base` when saving.
 */
revision: string,
/**
 * Set when the file is broken. Running wrappers then keep the last good policy.
 */
error: Remark | null, };

/**
 * The simple view of a policy. It also feeds the editor's completion.
 */
export type PolicyOutline = { rules: Array<RuleSetting>,
/**
 * Every server that is configured, was seen or is named in the policy.
 */
servers: Array<ServerTools>, exceptions: Array<ExceptionSetting>, };

export type PolicyVersion = {
/**
 * Never used twice.
 */
id: number,
/**
 * RFC 3339.
 */
ts: string, reason: string, yaml: string, };

/**
 * A saved filter of the Activity view. `last_minutes` is a time range that moves with the clock.
 */
export type Preset = { name: string, filter: Filter, last_minutes: number | null, };

export type ProjectPolicy = { folder: string, state: ProjectState,
/**
 * Names this text, so that only what was shown can be trusted.
 */
revision: string,
/**
 * A sentence for each way in which it loosens the user's policy, once trusted.
 */
loosens: Array<string>,
/**
 * From the text that was last trusted, or from nothing if that is this one or there is none.
 */
diff: Diff, error: string | null, };

export type ProjectState = "tightens" | "untrusted" | "changed" | "trusted" | "broken";

/**
 * A held action that waits for the user.
 */
export type Prompt = { id: number, host: string, server: string, method: string,
/**
 * The tool, the prompt or the resource's URI.
 */
name: string,
/**
 * JSON.
 */
arguments: string,
/**
 * True when secrets were masked or long text was cut, so that more is sent than is shown.
 */
inexact: boolean,
/**
 * Why it is held. `offence` marks the offending part.
 */
verdict: Verdict,
/**
 * Milliseconds since 1970.
 */
askedAt: number,
/**
 * When no answer becomes a denial, in milliseconds since 1970. A repeat can move it later.
 */
expiresAt: number,
/**
 * How many identical calls wait for this one answer.
 */
waiting: number,
/**
 * What "Always allow" would let through, in words; null when no narrow exception can be written.
 */
always: string | null,
/**
 * The same for the answer `project`; null also where the call is in no project.
 */
project: string | null, };

/**
 * A draft that has not been saved.
 */
export type Proposal = { yaml: string,
/**
 * The revision of the saved policy, for `save_policy`.
 */
base: string,
/**
 * The change in a sentence. It suits `save_policy`'s `reason`.
 */
summary: string,
/**
 * From the saved policy to `yaml`.
 */
diff: Diff,
/**
 * What the user should know before saving.
 */
notes: Array<string>, };

/**
 * What becomes of the calls of a server or a hook. A scan goes by the files alone; `control` corrects that by what
 * runs and what has failed.
 */
export type Protection = "protected" | "ready" | "hooked" | "partial" | "bypassed" | "observing" | "off" | "failing" | "needs_sign_in" | "unprotected" | "disabled";

/**
 * An error or a warning about a place in the policy.
 */
export type Remark = { message: string,
/**
 * From 1.
 */
line: number,
/**
 * From 1.
 */
column: number, };

/**
 * A logged action, judged again.
 */
export type Replay = { verdict: Verdict,
/**
 * Why this may differ from what the real call would get; null when it is exact.
 */
inexact: string | null, };

/**
 * The reply to each request, by its `op`.
 */
export type Replies = {
/**
 * Facts that do not change while the process runs.
 */
about: About,
/**
 * The one status. A `status` notice follows every change.
 */
status: Status,
/**
 * The global toggle. Either way it ends a pause.
 */
set_enabled: Status,
/**
 * Contain is refused where the system has no sandbox, unless the policy chooses best effort.
 */
set_mode: Status,
/**
 * Pauses for up to a day; 0 resumes.
 */
pause: Status,
/**
 * Checks the installation, and gives the fix for each failure.
 */
doctor: Array<Diagnosis>,
/**
 * Runs the installed wrapper on a harmless sample. The app has its own command for this.
 */
self_test: SelfTestResult,
/**
 * Every host and server, with traffic, restarts, sandboxes and grants.
 */
servers: Servers,
/**
 * What `apply_hosts` would do, as masked diffs. Writes nothing.
 */
plan_hosts: HostOutcome,
/**
 * Protects, unprotects or restores.
 */
apply_hosts: HostOutcome,
/**
 * The backups of a host's file, newest first.
 */
backups: Array<Backup>,
/**
 * Unprotects everything, project files too, and turns automatic protection off.
 */
remove_from_hosts: HostOutcome,
/**
 * Starts the server with this scan id, lists what it offers, and proposes allowing exactly that. Slow.
 */
lock_to_tools: Proposal,
/**
 * The held actions, oldest first. Always empty outside the app.
 */
prompts: Array<Prompt>,
/**
 * The tools that wait for review.
 */
withheld: Array<WithheldTool>,
/**
 * Accepts a withheld definition; a conflict if it has changed since. Counts as a policy write.
 */
accept_tool: null,
/**
 * The newest matches: all, those older than the `seq` in `before`, or those newer than the one in `after`.
 * `limit` is at most 5,000.
 */
events: EventPage,
/**
 * The oldest matches that are newer than `seq`, oldest first.
 */
events_after: Array<Event>,
/**
 * How many matches are older than the `seq` in `before`.
 */
count: number,
/**
 * The values for the filter menus.
 */
facets: Facets,
/**
 * Decisions in buckets of `seconds`, and the top blocked.
 */
stats: Stats,
/**
 * Every match, oldest first, as the text of a file.
 */
export: string,
/**
 * The names of the built-in rules and of the other causes of a verdict, by id.
 */
rule_names: { [key in string]: string },
/**
 * What can be done from an event, under the saved policy.
 */
event_options: EventOptions,
/**
 * Judges a logged event again, under a draft or else the saved policy.
 */
replay: Replay,
/**
 * One event, if it is still in the log.
 */
event: Event | null,
/**
 * How many of the matches saved work, kept secrets from the model, or were held as hijacks.
 */
highlights: Highlights,
/**
 * The agent sessions, the most recently active first.
 */
sessions: Array<SessionSummary>,
/**
 * What one session did. The start of its id is enough.
 */
session: SessionStory,
/**
 * What was saved before calls destroyed it, newest first.
 */
undoable: Array<Undoable>,
/**
 * Puts back what is saved under an event's `saved`, or else the latest. Counts as a policy write.
 */
undo: Undone,
/**
 * The saved policy.
 */
policy: PolicyFile,
/**
 * A draft's error, warnings, and diff from the saved policy.
 */
check_policy: PolicyCheck,
/**
 * Saves a valid policy; a conflict if the file is no longer at the revision `base`.
 */
save_policy: PolicyFile,
/**
 * Adds to a draft what has changed in the file since it was the text `original`. Saves nothing.
 */
merge_policy: Merged,
/**
 * Applies an edit to a draft, or else to the saved policy, and saves nothing.
 */
edit_policy: Proposal,
/**
 * The simple view of a draft, or else of the saved policy.
 */
outline: PolicyOutline,
/**
 * The line, from 1, that holds what decided an event; null if the text does not spell it out.
 */
find_rule: number | null,
/**
 * Compares two texts.
 */
diff: Diff,
/**
 * The library.
 */
templates: Array<Template>,
/**
 * Saved versions, newest first.
 */
history: Array<PolicyVersion>,
/**
 * What each version changed, by its id, where its reason does not say.
 */
history_titles: { [key in string]: string },
/**
 * Saves an earlier version as the newest, and keeps what it replaces in the history. `base` is as for saving.
 */
rollback: PolicyFile,
/**
 * The try box, under a draft or else the saved policy.
 */
try_action: Verdict,
/**
 * What a draft would change about the last 5,000 calls.
 */
impact: Impact,
/**
 * Proposes allowing only what the server was seen doing, on top of a draft or else the saved policy.
 */
learn: Proposal,
/**
 * The administrator's policy, and those of projects.
 */
team_policies: TeamPolicies,
/**
 * Lets what a project's policy loosens apply; a conflict if it is no longer at `revision`. Counts as a policy write.
 */
trust_project: null,
/**
 * Takes that back. Counts as a policy write.
 */
distrust_project: null,
/**
 * The settings, presets included. The values of the classifier's headers are masked.
 */
settings: Settings,
/**
 * Replaces the top-level keys that are given. A header whose value is still masked keeps its value.
 * A change of `scorer`, `classifier` or `collector` counts as a policy write, as do `set_key` and `clear_key`.
 */
update_settings: Settings,
/**
 * How many events these limits would delete.
 */
count_past: number,
/**
 * Has the saved scorer, or a planned one, rate a harmless sample, and says how it went.
 */
test_scorer: string,
/**
 * The same for the classifier.
 */
test_classifier: string,
/**
 * How far the log has been sent to the OpenTelemetry collector.
 */
collector_status: CollectorStatus,
/**
 * Whether the keychain holds a TypeSafe key.
 */
key_status: KeyStatus,
/**
 * Stores the TypeSafe key in the keychain.
 */
set_key: KeyStatus,
/**
 * Sends a harmless sample to TypeSafe, and fails with the reason if that does not work.
 */
test_key: null,
/**
 * Removes the key.
 */
clear_key: KeyStatus, };

/**
 * Everything that the window can ask for. Answering an approval is left out on purpose.
 * It has no `Debug`, as one request holds a key.
 */
export type Request = { "op": "about", } | { "op": "status", } | { "op": "set_enabled", enabled: boolean, } | { "op": "set_mode", mode: Mode, } | { "op": "pause", minutes: number, } | { "op": "doctor", } | { "op": "self_test", } | { "op": "servers", } | { "op": "plan_hosts", operation: HostOperation, } | { "op": "apply_hosts", operation: HostOperation, } | { "op": "backups", file: string, } | { "op": "remove_from_hosts", } | { "op": "lock_to_tools", id: string, } | { "op": "prompts", } | { "op": "withheld", } | { "op": "accept_tool", server: string, tool: string, revision: string, } | { "op": "events", filter: Filter, before?: number | null, after?: number | null, limit: number, } | { "op": "events_after", filter: Filter, seq: number, limit: number, } | { "op": "count", filter: Filter, before: number, } | { "op": "facets", } | { "op": "stats", filter: Filter, seconds: number, } | { "op": "export", filter: Filter, format: ExportFormat, } | { "op": "rule_names", } | { "op": "event_options", seq: number, } | { "op": "replay", seq: number, yaml?: string | null, } | { "op": "event", seq: number, } | { "op": "highlights", filter: Filter, } | { "op": "sessions", limit: number, } | { "op": "session", id: string, } | { "op": "undoable", } | { "op": "undo", id?: string | null, } | { "op": "policy", } | { "op": "check_policy", yaml: string, } | { "op": "save_policy", yaml: string, base: string, reason: string, } | { "op": "merge_policy", original: string, yaml: string, } | { "op": "edit_policy", edit: PolicyEdit, yaml?: string | null, } | { "op": "outline", yaml?: string | null, } | { "op": "find_rule", seq: number, yaml?: string | null, } | { "op": "diff", before: string, after: string, } | { "op": "templates", } | { "op": "history", } | { "op": "history_titles", } | { "op": "rollback", id: number, base?: string | null, } | { "op": "try_action", trial: Trial, yaml?: string | null, } | { "op": "impact", yaml: string, } | { "op": "learn", server: string, yaml?: string | null, } | { "op": "team_policies", } | { "op": "trust_project", folder: string, revision: string, } | { "op": "distrust_project", folder: string, } | { "op": "settings", } | { "op": "update_settings", changes: Partial<Settings>, } | { "op": "count_past", retention: Retention, } | { "op": "test_scorer", planned?: ScorerSettings | null, } | { "op": "test_classifier", } | { "op": "collector_status", } | { "op": "key_status", } | { "op": "set_key", key: string, } | { "op": "test_key", } | { "op": "clear_key", };

/**
 * An event is dropped when it is past either limit.
 */
export type Retention = { max_events: number, max_days: number, };

export type RuleOverride = { server: string, action: Action, };

export type RuleSetting = { id: string, title: string, reason: string, safer: string,
/**
 * `allow` means off.
 */
action: Action, defaultAction: Action,
/**
 * The administrator's action, which holds if it is stricter.
 */
leastAction: Action,
/**
 * The servers whose own sections set another action.
 */
overrides: Array<RuleOverride>, };

export type Running = { pid: number,
/**
 * RFC 3339.
 */
started: string,
/**
 * The mode in which it started.
 */
mode: Mode,
/**
 * What is really enforced; null when it has no sandbox.
 */
sandbox: SandboxReport | null, };

/**
 * What a contained server may do beyond the default: the policy's `containment`, or the flags.
 */
export type SandboxGrants = {
/**
 * `HOST`, `HOST:PORT` or `*.DOMAIN`.
 */
hosts: Array<string>, read: Array<string>, write: Array<string>,
/**
 * Empty means any program.
 */
programs: Array<string>,
/**
 * Start even if a limit cannot be enforced.
 */
bestEffort: boolean,
/**
 * Contain mode leaves it without a sandbox.
 */
exempt: boolean, };

/**
 * The sandbox that one server was started in. The default is no sandbox.
 */
export type SandboxReport = {
/**
 * Whether it started in contain mode. Flags can ask for limits without it.
 */
contain: boolean,
/**
 * Whether it is the sandbox of `run`, which is the same in every mode.
 */
agent: boolean, mechanism: string,
/**
 * The limits that were asked for.
 */
limits: Array<LimitStatus>,
/**
 * The policy's grants at the start.
 */
policy: SandboxGrants,
/**
 * The hosts that the policy and the flags granted at the start. A change of the policy's applies at once.
 */
hosts: Array<string>,
/**
 * Folders that it can write to, when files are limited.
 */
writable: Array<string>,
/**
 * Programs that it can start, launchers included, when programs are limited.
 */
programs: Array<string>,
/**
 * Consequences that a user would not expect, as sentences.
 */
notes: Array<string>, };

/**
 * What a system can enforce.
 */
export type SandboxSupport = {
/**
 * What does the enforcing, such as "Landlock 6 and seccomp".
 */
mechanism: string,
/**
 * One entry for each [`Limit`].
 */
limits: Array<LimitStatus>, };

export type ScorerKind = "offline" | "typesafe" | "generic";

/**
 * An empty text or a missing timeout means the scorer's own default. The key is in the keychain.
 */
export type ScorerSettings = { kind: ScorerKind, url: string, model: string, timeout_ms: number | null, };

export type SelfTestResult = { blocked: boolean,
/**
 * What was tried, as an agent would have asked for it.
 */
sample: string,
/**
 * What an agent would have been told.
 */
reply: string,
/**
 * The outcome in a sentence; if not blocked, why.
 */
explanation: string, };

export type ServerReport = {
/**
 * Unique across all files and the same in every scan. Selects the server.
 */
id: string,
/**
 * The key in the host's file.
 */
name: string,
/**
 * The `server` of its events and its key in the policy. The name, unless that is ambiguous.
 */
label: string,
/**
 * The project, for an entry that a user file holds for one project only.
 */
project: string | null,
/**
 * The plugin that brings it.
 */
plugin: string | null, transport: ServerTransport, status: ServerStatus, state: Protection,
/**
 * Why it is not protected, or a limit of its protection. Empty when there is nothing to say.
 */
reason: string,
/**
 * Switched off in the host.
 */
disabled: boolean,
/**
 * The server's own program and arguments, without our wrapper.
 */
command: string | null, args: Array<string>,
/**
 * The server's own address, without our proxy.
 */
url: string | null,
/**
 * Its id in the routes file, when it goes through our proxy.
 */
route: string | null, };

export type ServerState = {
/**
 * As in events.
 */
host: string,
/**
 * As in events and in the policy.
 */
server: string,
/**
 * As in `scan`, for a server that is listed there.
 */
state: Protection,
/**
 * When traffic was last seen, in RFC 3339; null if never.
 */
lastSeen: string | null,
/**
 * Its wrappers that run now.
 */
running: Array<Running>,
/**
 * Why it must be restarted, as a sentence; null when it need not be.
 */
restart: string | null,
/**
 * Why contain mode cannot hold it; null when it can.
 */
uncontainable: string | null,
/**
 * Its own grants in the policy. The edit `grants` replaces them.
 */
grants: SandboxGrants,
/**
 * What it is granted together with its namesakes, by the key under `servers:`.
 */
sharedGrants: { [key in string]: SandboxGrants },
/**
 * The key under `servers:` that names this server alone. Give it to the edits `grants` and `allow_host`.
 */
section: string,
/**
 * Hosts that it was refused and still has no grant for. Offer the edit `allow_host` for each.
 */
refusedHosts: Array<string>, };

/**
 * What the entry's file says, and so what protect can do.
 */
export type ServerStatus = "protected" | "unprotected" | "unreachable" | "broken";

export type ServerTools = { server: string,
/**
 * Empty until the server has listed its tools.
 */
tools: Array<ToolSetting>,
/**
 * The tool that a command is tried as.
 */
commandTool: string | null,
/**
 * The server's own grants, which add to the top-level ones.
 */
grants: SandboxGrants, };

export type ServerTransport = "stdio" | "http" | "sse" | "unknown";

export type Servers = {
/**
 * Every host, with the state of each server and hook.
 */
scan: HostScan,
/**
 * By the `id` of each server in `scan`.
 */
states: { [key in string]: ServerState },
/**
 * Wrappers that run now and belong to no server in `scan`, such as one started by hand.
 */
others: Array<ServerState>,
/**
 * What this system can enforce.
 */
sandbox: SandboxSupport, };

/**
 * One event, in short. Empty fields are left out.
 */
export type SessionStep = { seq: number,
/**
 * RFC 3339 in UTC.
 */
ts: string, kind: StepKind,
/**
 * The command, or the tool and what it was used on.
 */
text: string, server: string, tool: string, decision: Decision,
/**
 * The answer, if the user was asked. `deferred` means that the host has not told us.
 */
approval?: Approval | null, rule?: string, detail?: string,
/**
 * The files that it changes, if it goes on.
 */
changes?: Array<string>, contacts?: Array<string>,
/**
 * Where the outside text that it reads comes from.
 */
outside?: string,
/**
 * The secrets that were kept from the model, by name or kind.
 */
masked?: Array<string>,
/**
 * Those that reached it.
 */
exposed?: Array<string>,
/**
 * What was saved first, for as long as it is kept.
 */
undo?: StepUndo | null,
/**
 * For a hijack, the `seq` of the step that brought in the text behind it.
 */
source?: number | null, };

export type SessionStory = { summary: SessionSummary,
/**
 * The files that calls which went on wrote or deleted, each once.
 */
changes: Array<string>,
/**
 * The hosts that they reached, each once.
 */
contacts: Array<string>,
/**
 * Oldest first, without handshakes and lists.
 */
steps: Array<SessionStep>, };

export type SessionSummary = { id: string, host: string,
/**
 * The project, or else the folder, in which it began.
 */
project: string,
/**
 * The times of its first and last events, in RFC 3339.
 */
started: string, ended: string, calls: number,
/**
 * What was blocked, or refused when the user was asked.
 */
stopped: number,
/**
 * Whether `run` started it, and every call came from inside the sandbox.
 */
contained: boolean,
/**
 * Calls whose losses were saved first.
 */
saved: number,
/**
 * Results in which secrets were kept from the model.
 */
masked: number,
/**
 * Calls that were held because outside text chose them.
 */
hijacks: number, };

export type Settings = { version: number, enabled: boolean, mode: Mode,
/**
 * A pause is a time, not a timer, so it ends even if the app has quit.
 */
paused_until: string | null, scorer: ScorerSettings, classifier: ClassifierSettings, listeners: Listeners, collector: CollectorSettings,
/**
 * Where to look for projects' host configs.
 */
project_folders: Array<string>,
/**
 * Whether the user agreed to changes in project files, which may be committed or synced.
 */
protect_projects: boolean,
/**
 * Protect servers that appear later, without asking.
 */
auto_protect: boolean, notifications: boolean, retention: Retention,
/**
 * How many versions of the policy to keep.
 */
policy_history: number, presets: Array<Preset>,
/**
 * Whether the first run is over.
 */
onboarded: boolean, };

/**
 * What the firewall is doing. The tray has an icon for each.
 */
export type State = "off" | "paused" | "unprotected" | "observing" | "enforcing" | "containing";

/**
 * The top lists count what was blocked or would have been, most first.
 */
export type Stats = { totals: Counts,
/**
 * Oldest first. Empty buckets are left out.
 */
buckets: Array<Bucket>, top_rules: Array<Tally>, top_tools: Array<Tally>, top_servers: Array<Tally>, top_methods: Array<Tally>, };

export type Status = { state: State,
/**
 * The state, the coverage and the number of concerns, as one sentence.
 */
sentence: string,
/**
 * The global toggle. It stays true during a pause.
 */
enabled: boolean, mode: Mode,
/**
 * The switches that the administrator has locked.
 */
lock: Lock,
/**
 * RFC 3339; null unless a pause is under way.
 */
pausedUntil: string | null,
/**
 * Why this machine cannot contain servers; null when it can.
 */
containUnavailable: string | null, coverage: Coverage,
/**
 * What needs attention, the gravest first.
 */
concerns: Array<Concern>, pendingApprovals: number, withheldTools: number,
/**
 * The listeners that this process runs.
 */
listeners: Array<ListenerStatus>, };

export type StepKind = "command" | "change" | "read" | "call" | "connection" | "result" | "notice";

export type StepUndo = { id: string, summary: string, is_undone: boolean, };

export type Tally = { key: string, count: number, };

export type TeamPolicies = {
/**
 * Where an administrator's policy is, or would go.
 */
administratorFile: string, administrator: AdministratorPolicy | null,
/**
 * Those that a hook or a wrapper has come across, or that were trusted.
 */
projects: Array<ProjectPolicy>, };

export type Template = { id: string, name: string, description: string, yaml: string, };

export type ToolSetting = { name: string,
/**
 * The server's own words.
 */
description: string,
/**
 * By name alone. The rules still judge its arguments.
 */
action: Action,
/**
 * What the policy's `kinds` do to it, whatever `action` says.
 */
byKind: Action, };

/**
 * The way in which the judged action reached us.
 */
export type Transport = "stdio" | "http" | "gateway" | "hook" | "egress" | "system";

/**
 * What to try. Nothing is ever run, and no remote scorer is asked. A result goes to the classifier, if there is one.
 */
export type Trial = { "kind": "command", server: string, command: string, } | { "kind": "call", server: string, tool: string, arguments: string, } | { "kind": "result", server: string, text: string, };

/**
 * A server that the watcher found unprotected.
 */
export type Uncovered = {
/**
 * The host's display name.
 */
host: string,
/**
 * The server's name, or "hook".
 */
name: string,
/**
 * True when it has just been protected automatically.
 */
protected: boolean, };

/**
 * What was saved before one call. An event names it in `saved`.
 */
export type Undoable = { id: string,
/**
 * RFC 3339 in UTC.
 */
time: string, host: string, session: string, folder: string,
/**
 * The command or the tool.
 */
call: string,
/**
 * What was at stake: "3 changed files and 1 untracked, such as src/cart.js".
 */
summary: string,
/**
 * The first few of the `files` that are saved.
 */
paths: Array<string>, files: number, is_undone: boolean, };

export type Undone = { id: string,
/**
 * What was done, for a person.
 */
sentence: string,
/**
 * The files that were put back.
 */
files: Array<string>,
/**
 * The id under which the newer work that this replaced is saved.
 */
replaced: string | null, };

/**
 * A decision with its explanation. The default is a plain allow.
 */
export type Verdict = { action: Action, layer: Layer | null, decidedBy?: Authority,
/**
 * What decided: a hard rule's id, a policy key such as `tools.deny`, or the id of a rule on arguments.
 */
rule: string,
/**
 * The short cause that follows `firewall BLOCK [LAYER]:`. For a hard rule, its id.
 */
reason: string,
/**
 * The cause as a sentence for a person.
 */
detail: string,
/**
 * What to do instead, if we know.
 */
safer: string,
/**
 * The policy pattern that matched, if one did.
 */
pattern: string, score: number | null, offence: Offence | null,
/**
 * What a yes covers for the rest of the agent session, as a key of its memory. Empty if only this call.
 */
grant?: string,
/**
 * Every other match, none stricter than this one. Their offences hold only the marked part.
 */
also?: Array<Verdict>,
/**
 * See [`crate::Event::source`].
 */
source?: string,
/**
 * The conditions of an exception that lifts this match and as little else as can be.
 */
narrowest?: Narrowest | null, };

/**
 * A tool that is kept from the agent until the user accepts its definition.
 */
export type WithheldTool = {
/**
 * The id of the server's host; empty if it is not known.
 */
host: string, server: string, tool: string, reason: string,
/**
 * From the accepted definition (nothing, for a new tool) to the withheld one.
 */
diff: Diff,
/**
 * Names the withheld definition, so that a later one is never accepted unseen.
 */
revision: string, };
