//! Stands in for the window in `tests/story`, on systems where the tests can drive neither it nor a terminal.
//!
//! It takes questions as the app does, prints each as a line of JSON, and answers as the next line of its input says.

use std::io;
use std::time::Duration;

use af_control::api::Answer;
use af_control::{Control, Options};
use af_store::Home;

fn main() -> anyhow::Result<()> {
    let control = Control::new(Home::locate(None)?, Options::default());
    control.take_questions()?;
    eprintln!("listening");
    for line in io::stdin().lines() {
        let answer = if line? == "yes" { Answer::Once } else { Answer::Deny };
        let prompt = loop {
            match control.prompts()?.pop() {
                Some(prompt) => break prompt,
                None => std::thread::sleep(Duration::from_millis(20)),
            }
        };
        println!("{}", serde_json::to_string(&prompt)?);
        control.answer(prompt.id, answer)?;
    }
    Ok(())
}
