//! The hosts that a contained program asks its proxy for. Nothing is connected to.

use af_sandbox::{Destination, HostList};

/// A destination has one spelling, which grants it, and a grant of a name covers no other.
pub fn destination(input: &[u8]) {
    let Some(destination) = Destination::parse(&String::from_utf8_lossy(input)) else {
        return;
    };
    let spelling = destination.to_string();
    assert_eq!(Destination::parse(&spelling).as_ref(), Some(&destination));
    assert!(HostList::of_valid([&spelling]).allows(&destination));
    let is_granted = HostList::of_valid([&"*.a.test:443".to_owned()]).allows(&destination);
    assert_eq!(is_granted, spelling.ends_with(".a.test:443"));
    assert!(
        spelling
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && !b"/@\\".contains(&byte))
    );
}
