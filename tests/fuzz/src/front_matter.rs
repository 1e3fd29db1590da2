//! The input is a preset's file, and then the text of one key in it.

use deepcode_config::FrontMatter;
use serde_json::json;

pub(crate) fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    if let Ok((keys, body)) = FrontMatter::split(&text) {
        assert!(text.trim_end().ends_with(body.trim_end()), "the body is the end of the file");
        let _ = keys.check_spelling("disallowedTools");
    }
    if !text.contains('\r') {
        let from_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(meaning(&from_windows), meaning(&text), "how a file is saved does not matter");
    }

    // However a description is read, it cannot take away the restriction that follows it.
    let line = text.lines().next().unwrap_or_default().replace(char::is_control, "");
    for description in [json!(line).to_string(), line.clone()] {
        let file = format!("---\ndescription: {description}\ntools: read, grep\n---\nBody");
        if let Ok((keys, body)) = FrontMatter::split(&file) {
            let tools = vec!["read".to_owned(), "grep".to_owned()];
            assert_eq!((keys.names("tools"), body), (Ok(Some(tools)), "Body"));
        }
    }
}

fn meaning(text: &str) -> Option<String> {
    let (keys, body) = FrontMatter::split(text).ok()?;
    let values = (keys.text("description"), keys.names("tools"), keys.flag("hidden"));
    Some(format!("{values:?} {}", body.replace("\r\n", "\n")))
}
