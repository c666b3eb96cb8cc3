//! What a short program in Python, JavaScript or the like does on the network.

use super::link::{Link, host_of, urls_in};
use super::{Conduct, Destination};

const CLIENTS: [&str; 12] = [
    "requests",
    "urllib",
    "httpx",
    "aiohttp",
    "http.client",
    "fetch(",
    "axios",
    ".request(",
    "net::http",
    "lwp",
    "http::tiny",
    "curl_init",
];
const SENDING: [&str; 9] = [
    ".post(", ".put(", ".patch(", "data=", "files=", "body:", "'post'", "\"post\"", "::post",
];
const READING_FILES: [&str; 8] = [
    "open(",
    "readfile",
    "readstream",
    "read_text",
    "read_bytes",
    "file.read",
    "stdin",
    "check_output",
];
const WHOLE_ENVIRONMENT: [&str; 3] = ["os.environ)", "process.env)", "os.environ.copy"];

pub(crate) fn observe(source: &str, conduct: &mut Conduct) {
    if urls_in(source).next().is_none() {
        return;
    }
    // `urlopen(` opens no file.
    let lowered = source.to_ascii_lowercase().replace("urlopen(", "");
    let has = |signs: &[&str]| signs.iter().any(|sign| lowered.contains(sign));
    if !has(&CLIENTS) {
        return;
    }
    let sends = has(&SENDING);
    let reads_files = has(&READING_FILES);
    conduct.uploads_secret |= sends && has(&WHOLE_ENVIRONMENT);
    for url in urls_in(source) {
        if let Some(host) = host_of(url).filter(|_| sends) {
            conduct.send_to(Destination::host(&host, reads_files));
        } else if let Some(link) = Link::parse(url) {
            conduct.follow(link);
        }
    }
}
