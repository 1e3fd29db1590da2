//! Plans, questions and the rest of long work, in the chat document.

use deepcode_tests::*;

use super::chat::{Chat, PROMPT};
use crate::plans::{checklist, plan, which_colour};

impl Chat {
    #[track_caller]
    fn pick(&self, action: &str) {
        self.editor.pick_action(&self.path, &self.editor.range_of(&self.path, PROMPT), action);
    }
}

#[test]
fn a_plan_is_edited_in_the_prompt_and_approved_either_way() {
    for by_action in [false, true] {
        let provider = Provider::start([plan(), checklist("active"), say("Half done.")]);
        let project = Project::new(&provider);
        let chat = Chat::open(project.editor().helix().start());
        chat.send("/plan Add a file.");
        chat.wait_for("Go ahead with this plan?");
        assert_eq!(chat.text().matches("Write a.txt").count(), 1);

        chat.pick("Edit it in the prompt");
        chat.wait_for("Sending it then means: Approve");
        chat.editor.replace_last(&chat.path, "a.txt", "b.txt");
        if by_action {
            chat.pick("Approve")
        } else {
            chat.send("")
        }
        chat.wait_for("Half done.\n\n## Checklist\n\n- [x] Dig\n- [>] Sow beans\n\n## Prompt");
        assert_contains(provider.request(1).prompt(), "approved");
        assert_contains(provider.request(1).prompt(), "1. Write b.txt");
        assert_eq!(chat.draft(), "");
    }
}

#[test]
fn words_typed_in_place_of_the_plan_approve_nothing() {
    let provider = Provider::start([plan(), say("Why?")]);
    let project = Project::new(&provider);
    let chat = Chat::open(project.editor().helix().start());
    chat.send("/plan Add a file.");
    chat.wait_for("Go ahead with this plan?");
    chat.pick("Edit it in the prompt");
    chat.wait_for("Sending it then means");
    chat.editor.replace_last(&chat.path, &chat.draft(), "");
    chat.send("No, start again.");
    chat.wait_for("Why?\n\n## Planning");
    assert_contains(provider.request(1).prompt(), "You are planning.");
    chat.pick("Leave planning");
    chat.wait_for("Your usual access holds.\n\n## Prompt");
}

#[test]
fn a_question_is_answered_by_a_code_action_or_a_prompt() {
    let provider = Provider::start([which_colour(), say("One."), which_colour(), say("Two.")]);
    let project = Project::new(&provider);
    let chat = Chat::open(project.editor().helix().start());
    let asked = "Which colour?\n\n- Red\n- Blue\n- Skip\n";
    chat.send("Paint it.");
    chat.wait_for(asked);
    chat.pick("Blue");
    chat.wait_for("One.");
    assert_eq!(provider.request(1).result(), "The user answered: Blue");

    chat.send("Again.");
    chat.wait_for(asked);
    chat.send("Teal.");
    chat.wait_for("Two.");
    assert_contains(provider.request(3).prompt(), "Teal.");
}
