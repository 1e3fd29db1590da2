//! The input is a file. Each `§` in it stands for a known key, and each `¶` for a GitHub token.

use deepcode_privacy::Masker;
use serde_json::{Value, json};

pub(crate) fn check(input: &[u8]) {
    let spans = Masker::default().placeholders(input).unwrap();
    assert!(spans.is_sorted_by(|one, next| one.0.end <= next.0.start), "secrets are in order");
    assert!(spans.iter().all(|(span, _)| !input[span.clone()].contains(&b'\n')));

    let (key, token) = (random(1, 32), format!("ghp_{}", random(2, 36)));
    let text = String::from_utf8_lossy(input).replace('§', &key).replace('¶', &token);
    let masker = Masker::default();
    masker.learn_key(&key);
    masker.scan(&text);
    let masked = masker.mask(&text).unwrap();
    let masked = masked.as_str();
    assert!(!masked.contains(&key), "a known key is masked");
    assert!(!masked.contains(&token) || !text.contains(&format!(" {token} ")), "so is a token");
    assert_eq!(masked.lines().count(), text.lines().count());
    assert_eq!(masker.restore(masked).unwrap().text, text);
    // A second look may find a secret inside a lookalike, whose rest only a scan makes restorable.
    masker.scan(masked);
    let twice = masker.mask(masked).unwrap();
    assert_eq!(masker.restore(twice.as_str()).unwrap().text, text, "placeholders stay as they are");

    let mut revealer = masker.revealer();
    let characters: Vec<_> = masked.chars().collect();
    let deltas = crate::pieces(&characters).into_iter().map(String::from_iter);
    let shown: String = deltas.map(|delta| revealer.push(&delta)).collect();
    assert_eq!(shown + &revealer.finish(), text, "a stream is revealed as the whole is");

    for json in [json!({ "content": text }).to_string(), text] {
        let masked = masker.mask_json(&json).unwrap();
        assert!(!masked.as_str().contains(&key), "a known key is masked in JSON");
        let is_json = |text| serde_json::from_str::<Value>(text).is_ok();
        assert!(!is_json(&json) || is_json(masked.as_str()), "JSON stays JSON");
    }
}

fn random(seed: u64, length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| random.alphanumeric()).collect()
}
