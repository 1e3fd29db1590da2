//! The model's questions to the user.

use deepcode_protocol::PermissionRequest;
use deepcode_tools::UserAnswer;

use super::Turn;
use crate::gate::choice;
use crate::session::unique_id;

impl Turn {
    pub(super) async fn put_question(&self, question: String, choices: Vec<String>) -> UserAnswer {
        let reveal = |text: &str| self.agent.masker.reveal(text.trim());
        let numbered = || (1..).map(|number: usize| number.to_string()).zip(&choices);
        let offered = numbered().map(|(number, label)| choice(&number, reveal(label)));
        let request = PermissionRequest {
            request_id: unique_id(),
            tool: "ask_user".into(),
            title: reveal(&question),
            choices: offered.chain([choice("deny", "Skip")]).collect(),
            takes_text: true,
            ..Default::default()
        };
        let asking = self.session.questions.ask(request);
        let answer = match self.cancel.run_until_cancelled(asking).await {
            None => return UserAnswer::Cancelled,
            Some(answer) if answer.is_unanswered => return UserAnswer::Nobody,
            Some(answer) => answer,
        };
        let chosen = numbered().find(|(number, _)| *number == answer.decision);
        let words = answer.comment.filter(|words| !words.trim().is_empty());
        let said: Vec<_> = chosen.map(|(_, it)| it.clone()).into_iter().chain(words).collect();
        if said.is_empty() { UserAnswer::Skipped } else { UserAnswer::Given(said.join("\n")) }
    }
}
