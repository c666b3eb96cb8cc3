//! `key`: the TypeSafe key in the keychain.

use std::io::{BufRead, IsTerminal, Read};
use std::process::ExitCode;

use af_guard::scorers;
use af_store::{Home, ScorerKind, ScorerSettings, Settings, keychain};
use anyhow::Context;

/// Far more than any key, so that a wrong file piped in is refused and not read to its end.
const MAX_INPUT_BYTES: u64 = 8192;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Store the key given on standard input, and score with TypeSafe
    Set,
    /// Ask TypeSafe whether it accepts the key; no content is sent
    Test,
    /// Remove the key, and return to the offline scorer
    Clear,
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    match args.action {
        Action::Set => set(&home)?,
        Action::Test => {
            scorers::test_key(&Settings::load(&home)?.scorer, &home)?;
            println!("TypeSafe accepts the key.");
        }
        Action::Clear => clear(&home)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn set(home: &Home) -> anyhow::Result<()> {
    keychain::set(home, &read_key().context("cannot read the key from standard input")?)?;
    Settings::update(home, |settings| {
        settings.scorer = scorers::typesafe_settings(&settings.scorer)
    })?;
    println!(
        "The key is in the keychain. From now on, what agents send goes to TypeSafe to be scored, secrets masked."
    );
    Ok(())
}

fn read_key() -> std::io::Result<String> {
    let stdin = std::io::stdin();
    let mut key = String::new();
    let mut input = stdin.lock().take(MAX_INPUT_BYTES);
    if stdin.is_terminal() {
        eprint!("Paste the key (it will be visible), then press Enter: ");
        input.read_line(&mut key)?;
    } else {
        input.read_to_string(&mut key)?;
    }
    Ok(key)
}

fn clear(home: &Home) -> anyhow::Result<()> {
    println!(
        "{}",
        if keychain::clear(home)? {
            "The key is removed."
        } else {
            "No key was stored."
        }
    );
    // TypeSafe without a key would block every call.
    if Settings::load(home)?.scorer.kind == ScorerKind::Typesafe {
        Settings::update(home, |settings| settings.scorer = ScorerSettings::default())?;
        println!("Scoring is offline again.");
    }
    Ok(())
}
