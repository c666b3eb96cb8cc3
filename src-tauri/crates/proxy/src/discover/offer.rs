//! What a server offers, and the policy that allows exactly that.

use std::collections::BTreeSet;

use af_engine::policy::Glob;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Offer {
    pub tools: BTreeSet<String>,
    pub prompts: BTreeSet<String>,
    pub resources: BTreeSet<String>,
    /// URI templates, such as `notes://{id}`.
    pub templates: BTreeSet<String>,
}

impl Offer {
    /// Each policy section with its allow list. Use them with `strict: true`, so that an empty list allows nothing.
    pub fn allow_lists(&self) -> [(&'static str, Vec<String>); 3] {
        let exact = |names: &BTreeSet<String>| names.iter().map(|name| Glob::escape(name)).collect::<Vec<_>>();
        let mut resources = exact(&self.resources);
        resources.extend(self.templates.iter().map(|template| template_pattern(template)));
        [
            ("tools", exact(&self.tools)),
            ("resources", resources),
            ("prompts", exact(&self.prompts)),
        ]
    }

    pub fn policy(&self) -> String {
        let mut yaml =
            String::from("# Allows what the server offered when it was discovered, and nothing else.\nversion: 1\n");
        for (section, patterns) in self.allow_lists() {
            let items: String = patterns
                .iter()
                .map(|pattern| format!("\n    - {}", quote(pattern)))
                .collect();
            let items = if items.is_empty() { " []" } else { &items };
            yaml.push_str(&format!("{section}:\n  strict: true\n  allow:{items}\n"));
        }
        yaml
    }
}

/// Each `{variable}` stands for anything.
fn template_pattern(template: &str) -> String {
    let escaped = Glob::escape(template);
    let mut pattern = String::new();
    let mut rest = escaped.as_str();
    while let Some((literal, after)) = rest
        .split_once('{')
        .and_then(|(literal, tail)| Some((literal, tail.split_once('}')?.1)))
    {
        pattern.extend([literal, "*"]);
        rest = after;
    }
    pattern + rest
}

/// A YAML string in plain ASCII, so that nothing a server sends can hide in it or act on a terminal.
fn quote(text: &str) -> String {
    let escape = |c| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' => c.to_string(),
        '\0'..='\u{ffff}' => format!("\\u{:04x}", u32::from(c)),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
