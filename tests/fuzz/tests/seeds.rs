//! Keeps the targets working between runs of the fuzzer, and its findings fixed.

use std::fs;
use std::path::Path;

#[test]
fn every_target_holds_for_its_seeds() {
    for (name, check) in deepcode_fuzz::TARGETS {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(name);
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let seed = fs::read(&path).unwrap();
            assert!(std::panic::catch_unwind(|| check(&seed)).is_ok(), "{}", path.display());
        }
    }
}
