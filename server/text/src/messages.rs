//! What each front end that speaks JSON does to the text of its messages.

const MAX_ERROR_BYTES: usize = 4 << 10;

/// A JavaScript editor's text can hold half a surrogate pair, and Rust's cannot. U+FFFD takes its
/// place, which is as wide in UTF-16, so positions still hold.
pub fn replace_lone_surrogates(body: &mut [u8]) {
    let unit = |bytes: &[u8]| {
        u16::from_str_radix(str::from_utf8(bytes.strip_prefix(br"\u")?.get(..4)?).ok()?, 16).ok()
    };
    let mut at = 0;
    while at < body.len() {
        at += match unit(&body[at..]) {
            Some(0xD800..0xDC00) if matches!(unit(&body[at + 6..]), Some(0xDC00..0xE000)) => 12,
            Some(0xD800..0xE000) => {
                body[at..at + 6].copy_from_slice(br"\ufffd");
                6
            }
            _ if body[at] == b'\\' => 2,
            _ => 1,
        };
    }
}

/// An error may quote a parameter of any size. The cause and the remedy are at its two ends.
pub fn shorten_error(message: &mut String) {
    if message.len() > MAX_ERROR_BYTES {
        let start = message.floor_char_boundary(MAX_ERROR_BYTES / 2);
        let end = message.ceil_char_boundary(message.len() - MAX_ERROR_BYTES / 2);
        message.replace_range(start..end, "…");
    }
}
