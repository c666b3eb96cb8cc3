use af_engine::{Event, Offence};
use af_store::{EventLog, scrub_arguments, scrub_offence, scrub_text};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{scratch_home, stored};

const TOKEN_BODY: &str = "Zx81Lq0PbT7mWc4Ye2Rk9Hs6Vn3Jd5Fg1AuQ";

fn token() -> String {
    format!("ghp_{TOKEN_BODY}")
}

fn scrubbed(json: &str) -> (String, bool) {
    let mut json = json.to_owned();
    let changed = scrub_arguments(&mut json);
    (json, changed)
}

#[test]
fn no_field_of_a_stored_event_holds_a_secret() {
    let fields = "host server reason detail method id requestId traceId name uri normalized arguments policyRule \
                  policyPattern suspicionExcerpt classifier diff folder outside";
    let mut event: Value = fields.split(' ').map(|field| (field, token())).collect();
    for list in ["suspicionFlags", "contacts", "changes"] {
        event[list] = json!([token()]);
    }
    event["offence"] = json!(Offence::new(&token(), 6..12));
    let (_dir, home) = scratch_home();
    EventLog::start(home.clone()).write_now(serde_json::from_value::<Event>(event).unwrap());
    assert!(stored(&home)[0].inexact);
    let on_disk = std::fs::read(home.dir().join("firewall.db-wal")).unwrap();
    let on_disk = String::from_utf8_lossy(&on_disk);
    assert!(on_disk.contains("[masked]") && !on_disk.contains(&TOKEN_BODY[10..]));
}

#[test]
fn arguments_keep_their_spelling_when_nothing_is_secret() {
    let json = r#"{"n":1e400,"a":[true,null,"\u00e9\ud800\""],"n":-0.10}"#;
    assert_eq!(scrubbed(json), (json.into(), false));
    assert_eq!(scrubbed(" { \"a\" : [ 1 ] }\n"), (r#"{"a":[1]}"#.into(), false));
}

#[test]
fn values_under_secret_keys_and_escaped_secrets_are_masked() {
    let json = format!(r#"{{"password":{{"a":["x",12]}},"user":"ann","note":"\u0067hp_{TOKEN_BODY}","api_key":"k"}}"#);
    let expected = r#"{"password":{"a":["[masked]","[masked]"]},"user":"ann","note":"[masked]","api_key":"[masked]"}"#;
    assert_eq!(scrubbed(&json), (expected.into(), true));
}

#[test]
fn a_value_is_masked_after_a_flag_or_a_name_that_calls_it_secret() {
    let json =
        r#"{"args":["--password","S","--user","ann"],"env":[{"name":"API_KEY","value":"S"},{"name":"A","value":"b"}]}"#;
    assert_eq!(scrubbed(json), (json.replace(r#""S""#, r#""[masked]""#), true));
}

#[test]
fn huge_arguments_of_any_shape_come_out_small_and_valid() {
    let shapes = [
        json!({"text": "é".repeat(100_000), "after": 1}).to_string(),
        json!({"list": vec![1; 100_000]}).to_string(),
        "[".repeat(100_000) + &"]".repeat(100_000),
        "9".repeat(100_000),
    ];
    for json in shapes {
        let (short, changed) = scrubbed(&json);
        assert!(changed && short.len() < 40_000, "{}", short.len());
        serde_json::from_str::<serde::de::IgnoredAny>(&short).unwrap();
    }
}

#[test]
fn a_secret_across_a_cut_leaves_nothing_behind() {
    let mut text = format!("{}{} and more", "a ".repeat(2040), token());
    assert!(scrub_text(&mut text));
    assert!(text.ends_with("a [masked]…"));
}

#[test]
fn a_long_offence_keeps_what_is_near_the_mark() {
    let padding = "é ".repeat(5000);
    let mut offence = Offence::new(&format!("{padding}HERE{padding}"), padding.len()..padding.len() + 4);
    scrub_offence(&mut offence);
    assert!(offence.inexact && offence.before.starts_with('…') && offence.after.ends_with('…'));
    assert_eq!(offence.marked, "HERE");
    assert!(offence.text().len() < 4096);

    let mut short = Offence::new("git push origin", 4..8);
    scrub_offence(&mut short);
    assert_eq!(short, Offence::new("git push origin", 4..8));
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<i64>().prop_map(Value::from),
        "[\"\\\\é\n a:,\\]}]{0,9}".prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 40, 5, |inner| {
        let fields = prop::collection::vec(("token|[a\"\\\\]{0,3}", inner.clone()), 0..5);
        prop_oneof![
            prop::collection::vec(inner, 0..5).prop_map(Value::from),
            fields.prop_map(Value::from_iter)
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn scrubbed_json_is_valid_and_differs_only_when_it_says_so(value in any_json()) {
        let (json, changed) = scrubbed(&format!("{value:#}"));
        prop_assert_eq!(serde_json::from_str::<Value>(&json).unwrap() != value, changed);
    }
}
