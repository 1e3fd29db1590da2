//! The crates use each other as `docs/architecture.md` says.

use std::fs;
use std::path::Path;

/// Libraries that one crate keeps from the rest.
const KEPT: [(&str, &str); 2] =
    [("tower-lsp", "server/lsp"), ("agent-client-protocol", "server/acp")];

#[test]
fn each_crate_is_on_the_map_and_uses_only_those_below_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    let map: Vec<_> = rows.filter(|it| it.starts_with("server/") || *it == "protocol").collect();
    for entry in fs::read_dir(root.join("server")).unwrap().flatten() {
        let folder = format!("server/{}", entry.file_name().display());
        assert!(entry.path().is_file() || map.contains(&&*folder), "{folder} is not on the map");
    }
    for (row, folder) in map.iter().enumerate() {
        let manifest = fs::read_to_string(root.join(folder).join("Cargo.toml")).unwrap();
        let manifest: toml_edit::DocumentMut = manifest.parse().unwrap();
        let uses = |name: &str| manifest.get("dependencies").and_then(|it| it.get(name)).is_some();
        for above in &map[..row] {
            assert!(!uses(&above.replace("server/", "deepcode-")), "{folder} uses {above}");
        }
        for (library, keeper) in KEPT {
            assert_eq!(uses(library), *folder == keeper, "{library} in {folder}");
        }
    }
}
