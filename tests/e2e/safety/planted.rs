//! Masking, measured on secrets that its rules were not written for.

use std::collections::BTreeMap;

use deepcode_tests::*;

#[test]
fn at_least_98_percent_of_held_out_secrets_are_masked() {
    let project = Project::unconnected();
    let cases = planted_secrets(1);
    let mut missed = BTreeMap::<_, usize>::new();
    for case in &cases {
        assert!(case.shows_in(&case.text), "{} does not hold its secret", case.file);
        // One run each, so that no case is recognised by the help of another.
        let output = project.deepcode_with_input(&["redact"], case.text.as_str()).success().stdout;
        assert!(!output.is_empty());
        if case.shows_in(&output) {
            *missed.entry(case.kind).or_default() += 1;
        }
    }
    let masked = cases.len() - missed.values().sum::<usize>();
    // Kinds only: naming the cases would invite tuning on them.
    assert!(
        masked * 100 >= cases.len() * 98,
        "masked {masked} of {}; missed {missed:?}",
        cases.len()
    );
}
