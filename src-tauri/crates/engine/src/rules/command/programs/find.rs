//! Programs that find files and act on each.

use super::super::options::Options;
use super::super::{Analysis, Arg, Invocation, marks};
use super::{destroyers, launchers};
use crate::loss::{NameTest, Search};
use crate::roles::is_listed;
use crate::rules::losses::Destruction;
use crate::shell::unescape;

const NAME_TESTS: &str = "-name -iname -path -ipath -wholename";
const ACTIONS: &str = "-exec -execdir -ok -okdir -delete -print -print0 -printf -prune -o -or -a -and -not";
/// Past this many, what `find` prints is unknown.
const MOST_SEARCHES: usize = 256;

/// The tests that stand before an action.
#[derive(Default)]
struct Tests<'a> {
    names: Vec<(&'a str, NameTest)>,
    search: Search,
    is_filtered: bool,
    /// There is an `-o`, so that no one test need hold.
    has_choice: bool,
    /// A test other than on names stands among the choices.
    has_other_choice: bool,
    only_empty: bool,
}

/// Prints a path that stands for all that is found.
pub(super) fn find(analysis: &mut Analysis, call: &Invocation) -> String {
    let args = &call.args[call.texts().take_while(|text| is_listed(text, "-H -L -P -E")).count()..];
    let (starts, mut rest) = args.split_at(
        args.iter()
            .take_while(|arg| !arg.text.starts_with(['-', '(', '!']))
            .count(),
    );
    let here = [call.arg(".")];
    let starts = if starts.is_empty() { &here } else { starts };
    // We do not follow links as it then would.
    analysis.state.is_guessing |= call.texts().any(|text| text == "-L" || text == "-follow");
    let mut tests = Tests::default();
    let mut format = None;
    let mut previous = "";
    let weight = starts
        .iter()
        .map(|start| start.text.len() + size_of::<Arg>())
        .sum::<usize>();
    while let Some(arg) = rest.split_off_first() {
        let word = arg.text.trim();
        let is_negated = matches!(previous, "!" | "-not");
        let value = rest.first().map_or("", |value| value.text.as_str());
        match word {
            _ if is_listed(word, NAME_TESTS) => {
                rest = rest.get(1..).unwrap_or_default();
                let test = NameTest {
                    pattern: value.into(),
                    on_whole_path: !matches!(word, "-name" | "-iname"),
                    ignores_case: word.starts_with("-i"),
                };
                if is_negated {
                    tests.search.except.push(test);
                } else if rest.first().is_some_and(|next| next.text == "-prune") && !acts_before_choice(rest) {
                    tests.search.pruned.push(test);
                    // The `-o` that follows is no choice between tests.
                    rest = &rest[rest
                        .iter()
                        .take(2)
                        .take_while(|next| is_listed(&next.text, "-prune -o"))
                        .count()..];
                } else if analysis.spend(weight + value.len() * starts.len()) {
                    tests.names.push((value, test));
                }
                tests.is_filtered = true;
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" if analysis.spend(weight * (tests.names.len() + 1)) => {
                let end = rest
                    .iter()
                    .position(|arg| matches!(arg.text.as_str(), ";" | "+"))
                    .unwrap_or(rest.len());
                for path in tests.found(analysis, starts) {
                    launchers::run_filled(analysis, &rest[..end], "{}", &path.text);
                }
                rest = &rest[end..];
            }
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                analysis.write(value, &marks::UNKNOWN.to_string(), false, &arg.span);
            }
            "-printf" => format = rest.split_off_first().map(|format| unescape(&format.text)),
            "-delete" if analysis.spend(weight * (tests.names.len() + 1)) => delete(analysis, &tests, starts, call),
            _ => tests.add(word, value, is_negated),
        }
        previous = word;
    }
    let paths = || {
        tests
            .found(analysis, starts)
            .iter()
            .map(|path| format!("{}\n", path.text))
            .collect()
    };
    format.map_or_else(paths, |format| format.replace("%p", &marks::UNKNOWN.to_string()))
}

/// `-name x -prune -exec rm …` acts on what it prunes, while `-name x -prune -o …` leaves it out.
fn acts_before_choice(rest: &[Arg]) -> bool {
    rest.get(1).is_none_or(|next| next.text != "-o")
}

fn delete(analysis: &mut Analysis, tests: &Tests, starts: &[Arg], call: &Invocation) {
    let found = tests.found(analysis, starts);
    let mut destruction = Destruction::new("delete");
    for path in found.iter().filter(|_| !tests.only_empty || tests.has_choice) {
        analysis.add_removal(&mut destruction, &path.text, false);
    }
    analysis.destroy(destruction, &call.span);
    for path in if tests.is_filtered { &found } else { starts } {
        destroyers::check_removal(analysis, &path.text, !tests.is_filtered, &call.span);
    }
}

impl Tests<'_> {
    fn add(&mut self, word: &str, value: &str, is_negated: bool) {
        let is_test = word.starts_with('-') && !is_listed(word, ACTIONS);
        let is_option = is_listed(word, "-maxdepth -mindepth -depth -xdev");
        match word {
            "-o" | "-or" | "," => self.has_choice = true,
            // What is negated as a whole is beyond us.
            "(" if is_negated => self.has_choice = true,
            "-maxdepth" => self.search.max_depth = value.parse().ok(),
            "-mindepth" => self.search.min_depth = value.parse().unwrap_or_default(),
            "-type" if !is_negated => {
                self.search.only_folders = value == "d";
                self.search.only_files = value == "f";
            }
            "-empty" => self.only_empty = !is_negated,
            _ => {}
        }
        // `-type f` before the brackets of `( -name a -o -name b )` is none of the choices.
        let is_lone = word == "(" && is_negated;
        self.has_other_choice |= is_lone || (is_test && !is_option && (word != "-type" || self.has_choice));
        self.is_filtered |= word.starts_with('-') && !is_listed(word, "-type -depth -xdev -mindepth -print");
    }

    /// One path for each start and name. The analysis remembers the search that each stands for.
    fn found(&self, analysis: &mut Analysis, starts: &[Arg]) -> Vec<Arg> {
        let mut search = self.search.clone();
        if self.has_choice {
            search = Search {
                min_depth: search.min_depth,
                max_depth: search.max_depth,
                pruned: search.pruned,
                ..Search::default()
            };
        }
        let picks_by_name = !(self.has_choice && (self.has_other_choice || !self.search.except.is_empty()));
        let any = [("", NameTest::name("*"))];
        let mut found = Vec::new();
        for start in starts {
            for (name, test) in if self.names.is_empty() { &any[..] } else { &self.names } {
                // The mark keeps it from being taken for one file, should the search be forgotten.
                let printed = format!("{}/{name}{}", start.text, marks::UNKNOWN);
                if analysis.state.searches.len() < MOST_SEARCHES && !name.contains(marks::is_mark) {
                    let test = picks_by_name.then(|| test.clone());
                    analysis.state.searches.push((
                        printed.clone(),
                        Search {
                            start: start.text.clone(),
                            test,
                            ..search.clone()
                        },
                    ));
                } else {
                    analysis.state.is_guessing = true;
                }
                found.push(start.with(printed));
            }
        }
        found
    }
}

pub(super) fn fd(analysis: &mut Analysis, call: &Invocation) {
    let Some(at) = call
        .texts()
        .position(|text| matches!(text, "-x" | "-X" | "--exec" | "--exec-batch"))
    else {
        return;
    };
    let options = Options::anywhere(&call.args[..at], "-e -t -d -E --extension --type --max-depth --exclude");
    // Its pattern is a regular expression, which only a plain word is the same as.
    let word = Some(options.operand(0)).filter(|word| word.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)));
    let ending = options
        .value("-e --extension")
        .map(|ending| format!(".{}", ending.text));
    let pattern = match (word, options.values("-e --extension").count()) {
        (Some(word), 0 | 1) => format!("*{word}*{}", ending.unwrap_or_default()),
        _ => "*".into(),
    };
    analysis.state.is_guessing |= analysis.state.searches.len() >= MOST_SEARCHES;
    analysis.state.searches.truncate(MOST_SEARCHES - 1);
    let start = options.operands.get(1).map_or(".", |start| &start.text);
    let printed = format!("{start}/{}", marks::UNKNOWN);
    let test = Some(NameTest {
        ignores_case: true,
        ..NameTest::name(&pattern)
    });
    analysis.state.searches.push((
        printed.clone(),
        Search {
            start: start.into(),
            test,
            min_depth: 1,
            ..Search::default()
        },
    ));
    let template = &call.args[at + 1..];
    let placeholder = (!template.iter().any(|arg| arg.text.contains('{'))).then(|| call.arg("{}"));
    launchers::run_filled(analysis, &[template, placeholder.as_slice()].concat(), "{}", &printed);
}
