//! The figures in `docs/limits.md` are those of the constants that they link to.

use std::fs;
use std::path::Path;

#[test]
fn the_table_agrees_with_the_code() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
    let page = fs::read_to_string(docs.join("limits.md")).unwrap();
    // Such as `[16 MB](../server/a.rs "MAX_BYTES")`.
    let links = page.split('[').filter_map(|rest| {
        let (figure, target) = rest.split_once("\")")?.0.split_once("](")?;
        Some((figure, target.split_once(" \"")?))
    });
    let links: Vec<_> = links.collect();
    assert!(links.len() > 100, "the table is no longer understood");

    for (figure, (path, name)) in links {
        let code = fs::read_to_string(docs.join(path)).expect(path);
        let (_, definition) = code.split_once(&format!("const {name}:")).expect(name);
        let value = evaluate(definition.split(['=', ';']).nth(1).unwrap());
        let (number, unit) = figure.split_once(' ').unwrap_or((figure, ""));
        let number: u64 = number.replace(',', "").parse().unwrap();
        let power = ["", "KB", "MB", "GB"].iter().position(|it| *it == unit).unwrap() as u32;
        // Some constants count in the unit itself.
        let meanings = [1, 1000, 1024].map(|base: u64| number * base.pow(power));
        assert!(meanings.contains(&value), "{name} in {path} is {value}, and not {figure}");
    }
}

fn evaluate(expression: &str) -> u64 {
    if let Some((left, right)) = expression.split_once("<<") {
        return evaluate(left) << evaluate(right);
    }
    let inner = expression.trim().trim_start_matches("Duration::from_secs(").trim_end_matches(')');
    let factor = |text: &str| text.trim().replace('_', "").parse::<f64>().expect(expression) as u64;
    inner.split('*').map(factor).product()
}
