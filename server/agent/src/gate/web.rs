//! Follows a web request from hop to hop, and judges each one.

use deepcode_policy::{Action, Decision, WebRequest};
use deepcode_tools::{Call, Context, Output, ToolError};

use crate::turn::Turn;

impl Turn {
    /// Runs a request that was approved. That approval covers its site, and no other.
    pub(super) async fn follow(
        &self,
        tool: &str,
        call: Box<dyn Call>,
        mut approved: WebRequest,
        context: Context,
    ) -> Result<Output, ToolError> {
        let mut output = call.run(context.clone()).await?;
        while let Some(next) = output.next.take() {
            let action = next.action(&context)?;
            let verdict = self.judge(tool, &action);
            let is_covered =
                matches!(&action, Action::Web(it) if it.url.origin() == approved.url.origin());
            if !is_covered || verdict.decision == Decision::Deny {
                self.approve(tool, &next.title(), &action, &verdict).await?;
            }
            if let Action::Web(request) = action {
                approved = request;
            }
            output = next.run(context.clone()).await?;
        }
        Ok(output)
    }
}
