//! opencode, through `opencode acp`.

use std::path::{Path, PathBuf};

use deepcode_tests::{Project, Provider, Reply, call, json};

use super::rpc::version;
use super::{Agent, CONTEXT_WINDOW, Job, Launched, acp};

pub(crate) struct Opencode(pub(crate) PathBuf);

impl Agent for Opencode {
    fn binary(&self) -> &Path {
        &self.0
    }

    fn label(&self) -> String {
        format!("opencode {}", version(&self.0))
    }

    fn call(&self, job: &Job) -> Reply {
        match job {
            Job::Read { path } => call("read", json!({"filePath": path})),
            Job::Edit { path, old, new } => {
                call("edit", json!({"filePath": path, "oldString": old, "newString": new}))
            }
            Job::Grep { pattern } => call("grep", json!({"pattern": pattern})),
            Job::Shell { command } => {
                call("bash", json!({"command": command, "description": "Run"}))
            }
        }
    }

    fn launch(&self, project: &Project, provider: &Provider) -> Launched {
        let config = json!({
            "model": "local/scripted",
            "permission": "allow",
            "provider": {"local": {
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": provider.url(), "apiKey": Project::API_KEY},
                "models": {"scripted": {"limit": {"context": CONTEXT_WINDOW, "output": 32_000}}},
            }},
        });
        let mut command = project.command(&self.0);
        command.env("OPENCODE_CONFIG_CONTENT", config.to_string());
        command.env("OPENCODE_DISABLE_MODELS_FETCH", "1");
        command.env("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1");
        acp::launch(command, project.root())
    }
}
