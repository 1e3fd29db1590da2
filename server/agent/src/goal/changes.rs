//! The work of a goal so far, as a diff.

use crate::session::checkpoints;
use crate::turn::Turn;
use crate::{Result, blocking};

/// Further files are only named.
const MAX_DIFF_BYTES: usize = 200 << 10;

pub(super) struct Changes {
    /// Its secrets are known to the masker, and it shows no file that the agent may not read.
    pub diff: String,
    /// The same for the same text, accepted or pending. It passes over the bytes of binary files,
    /// which checks often write.
    pub fingerprint: String,
}

impl Turn {
    pub(super) async fn changes(&self) -> Result<Changes> {
        self.agent.workspace.refresh().await;
        let folder = checkpoints(&self.config, &self.session.id);
        let turns = self.session.goal(|goal| goal.turns.clone()).unwrap_or_default();
        let checkpoints: Vec<_> = turns.iter().map(|id| folder.join(id)).collect();
        let (view, policy, masker) =
            (self.session.view.clone(), self.policy.clone(), self.masker());
        let root = self.config.project_root.clone();
        blocking(move || {
            let (mut diff, mut hasher) = (String::new(), blake3::Hasher::new());
            for file in view.changes_since(&checkpoints) {
                let name = file.path.strip_prefix(&root).unwrap_or(&file.path).display();
                let patch = file.diff(&root);
                hasher.update(name.to_string().as_bytes()).update(patch.as_deref().unwrap_or(&[]));
                let left_out = match patch {
                    _ if !policy.may_read(&file.path) => "the agent may not read it",
                    None => "it is binary",
                    Some(patch) if diff.len() + patch.len() > MAX_DIFF_BYTES => "it is too long",
                    Some(patch) => {
                        // A hunk comes without the lines that may give a secret away.
                        file.before.iter().chain(&file.after).for_each(|it| _ = masker.scan(it));
                        diff += &String::from_utf8_lossy(&patch);
                        continue;
                    }
                };
                diff += &format!("The change to {name} is not shown: {left_out}.\n");
            }
            Changes { diff, fingerprint: hasher.finalize().to_string() }
        })
        .await
    }
}
