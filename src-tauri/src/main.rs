//! The desktop app: window, tray, commands and events.

fn main() {}
