//! Options the way `getopt_long` reads them. Names are given as space-separated lists: `"-r --recursive"`.

use super::{Arg, marks};

struct Flag<'a> {
    /// Without dashes.
    name: &'a str,
    is_long: bool,
    value: Option<Arg>,
}

impl Flag<'_> {
    fn is(&self, names: &str) -> bool {
        names.split(' ').any(|name| match name.strip_prefix("--") {
            Some(long) => self.is_long && long == self.name,
            None => !self.is_long && name.strip_prefix('-') == Some(self.name),
        })
    }
}

pub(super) struct Options<'a> {
    flags: Vec<Flag<'a>>,
    pub operands: Vec<&'a Arg>,
    /// For [`Options::leading`], everything from the first operand on.
    pub rest: &'a [Arg],
}

impl<'a> Options<'a> {
    /// Options may stand anywhere. Those in `valued` take a value.
    pub fn anywhere(args: &'a [Arg], valued: &str) -> Self {
        Self::parse(args, false, |flag| flag.is(valued))
    }

    /// Options end at the first operand, as for a program that starts another.
    pub fn leading(args: &'a [Arg], valued: &str) -> Self {
        Self::parse(args, true, |flag| flag.is(valued))
    }

    /// Like [`Options::leading`], where nearly every option takes a value.
    pub fn leading_except(args: &'a [Arg], switches: &str) -> Self {
        Self::parse(args, true, |flag| !flag.is(switches))
    }

    fn parse(mut args: &'a [Arg], stops: bool, takes_value: impl Fn(&Flag) -> bool) -> Self {
        let mut options = Self {
            flags: Vec::new(),
            operands: Vec::new(),
            rest: &[],
        };
        while let [arg, after @ ..] = args {
            let text = arg.text.trim_matches(marks::is_mark);
            if text == "--" {
                options.operands.extend(after);
                options.rest = after;
                break;
            }
            let is_option = text.len() > 1 && text.starts_with('-');
            if !is_option && stops {
                options.rest = args;
                break;
            }
            args = after;
            if !is_option {
                options.operands.push(arg);
                continue;
            }
            let mut next_word = || args.split_off_first().cloned();
            if let Some(long) = text.strip_prefix("--") {
                let (name, value) = long
                    .split_once('=')
                    .map_or((long, None), |(name, value)| (name, Some(value)));
                let mut flag = Flag {
                    name,
                    is_long: true,
                    value: value.map(|value| arg.with(value)),
                };
                if flag.value.is_none() && takes_value(&flag) {
                    flag.value = next_word();
                }
                options.flags.push(flag);
                continue;
            }
            let mut seen = 0u128;
            for (at, letter) in text.char_indices().skip(1).filter(|(_, letter)| letter.is_ascii()) {
                let mut flag = Flag {
                    name: &text[at..=at],
                    is_long: false,
                    value: None,
                };
                if takes_value(&flag) {
                    // A mark at the end belongs to the value.
                    let attached = &arg.text.trim_start_matches(marks::is_mark)[at + 1..];
                    flag.value = if attached.is_empty() {
                        next_word()
                    } else {
                        Some(arg.with(attached))
                    };
                    options.flags.push(flag);
                    break;
                }
                if seen & 1 << letter as u32 == 0 {
                    options.flags.push(flag);
                }
                seen |= 1 << letter as u32;
            }
        }
        options
    }

    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|flag| flag.is(names))
    }

    /// Whether there is no option but these.
    pub fn has_only(&self, names: &str) -> bool {
        self.flags.iter().all(|flag| flag.is(names))
    }

    /// Whether the long option `name` is there, perhaps shortened as GNU tools and Git allow.
    pub fn has_abbreviated(&self, name: &str) -> bool {
        self.flags
            .iter()
            .any(|flag| flag.is_long && !flag.name.is_empty() && name.starts_with(flag.name))
    }

    pub fn values<'s>(&'s self, names: &'s str) -> impl Iterator<Item = &'s Arg> {
        self.flags
            .iter()
            .filter(|flag| flag.is(names))
            .filter_map(|flag| flag.value.as_ref())
    }

    pub fn value<'s>(&'s self, names: &'s str) -> Option<&'s Arg> {
        self.values(names).last()
    }

    /// The text of an operand; empty if there is none.
    pub fn operand(&self, index: usize) -> &'a str {
        self.operands.get(index).map_or("", |arg| &arg.text)
    }
}
