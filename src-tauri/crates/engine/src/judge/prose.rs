//! Markdown that is posted to an API. What it quotes as code is there to be read, not run.

/// A paragraph has at least this many words, nearly all of them plain.
const SHORTEST_SENTENCE: usize = 4;

/// If `text` is a Markdown document, its lines that are neither code, markup nor a sentence. Those may be commands.
pub(super) fn bare_lines(text: &str) -> Option<Vec<&str>> {
    if !text.contains('\n') || text.starts_with("#!") {
        return None;
    }
    let mut bare = Vec::new();
    let mut fence = None;
    let mut follows_blank = true;
    let mut in_paragraph = false;
    let mut has_markup = false;
    let mut has_prose = false;
    let mut has_heading = false;
    for line in text.trim_start_matches('\u{feff}').lines() {
        let content = line.trim_start_matches([' ', '\t', '>']).trim_end();
        let is_indented = line.starts_with("    ") || line.starts_with('\t');
        let marker = ["```", "~~~"].into_iter().find(|marker| content.starts_with(marker));
        let is_indented_code = is_indented && follows_blank;
        follows_blank = content.is_empty() || is_indented_code;
        let continues = std::mem::take(&mut in_paragraph);
        if fence.is_some() || marker.is_some() {
            has_markup = true;
            fence = match fence {
                None => marker,
                open if open == marker => None,
                open => open,
            };
        } else if content.is_empty() || is_indented_code {
            continue;
        } else if is_heading(content) {
            has_heading = true;
        } else if is_markup(content) || line.starts_with('>') {
            has_markup = true;
            in_paragraph = true;
        } else if is_sentence(content, continues) {
            in_paragraph = true;
            has_prose = true;
            has_markup |= content.contains("](") || content.contains("**");
        } else {
            bare.push(content);
        }
    }
    // A script's comments look like headings, so those are not enough by themselves.
    let is_document = (has_markup && (has_heading || has_prose)) || (has_heading && has_prose);
    (is_document && fence.is_none()).then_some(bare)
}

fn is_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

/// An item of a list, a row of a table, a rule, a link or a tag.
fn is_markup(line: &str) -> bool {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = after_number.len() < line.len() && after_number.starts_with(". ");
    let is_tag = line.starts_with('<') && line.contains('>') && !line.starts_with("<(");
    let is_link = line.starts_with('[') && !line.starts_with("[ ") && !line.starts_with("[[");
    is_numbered
        || is_tag
        || is_link
        || ["- ", "* ", "+ ", "|", "---", "===", "![", "**"]
            .iter()
            .any(|start| line.starts_with(start))
}

/// Whether the line, without what it quotes as code, is words and punctuation. It `continues` a paragraph, or starts one.
fn is_sentence(line: &str, continues: bool) -> bool {
    let outside_code = line.split('`').step_by(2);
    let words: Vec<_> = outside_code.flat_map(str::split_whitespace).collect();
    let is_plain = |word: &&&str| {
        let letters = word.trim_matches(|c: char| "().,:!?\"'*_[]".contains(c));
        !letters.starts_with('-') && letters.chars().all(|c| c.is_alphanumeric() || "-'’".contains(c))
    };
    let is_operator = |word: &&str| matches!(*word, "|" | "&&" | "||" | ">" | ">>") || word.contains("$(");
    let is_shouted = |word: &&str| word.len() > 3 && word.chars().all(|c| c.is_ascii_uppercase());
    let starts_with_capital = line.starts_with(char::is_uppercase) && !words.first().is_some_and(is_shouted);
    let is_long = words.len() >= SHORTEST_SENTENCE || line.contains('`');
    let is_mostly_plain = words.iter().filter(is_plain).count() * 4 >= words.len() * 3;
    let has_second_command = line
        .split('`')
        .step_by(2)
        .any(|part| part.contains(';') && part.contains(" -"));
    let reads_as_prose = starts_with_capital || continues || (line.contains('`') && !words.is_empty());
    reads_as_prose && is_long && is_mostly_plain && !has_second_command && !words.iter().any(is_operator)
}
