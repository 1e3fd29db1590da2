//! The one gate. Every tool call, whoever made it, is judged, approved and run here.

mod approval;
mod command;
mod edits;
mod program;
mod secrets;
mod stale;
mod trial;
mod web;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use deepcode_model::{Image, ToolCall, ToolResult};
use deepcode_policy::{Action, Confinement, Decision, Sight};
use deepcode_protocol::{Event, Facts};
use deepcode_session::{CallReport, Entry};
use deepcode_tools::{Call, Context, Output, ToolError};
use futures::FutureExt;
use futures::stream::{FuturesOrdered, StreamExt};
use tokio::sync::MutexGuard;

pub(crate) use self::approval::choice;
use self::command::CommandCall;
use self::edits::Author;
pub(crate) use self::stale::names;
use crate::hooks::HookedCall;
use crate::review;
use crate::session::{saved_outputs, tool_ended, unique_id};
use crate::turn::Turn;

/// How a call went.
pub(crate) struct Outcome {
    /// For the model.
    pub text: String,
    pub saved: Option<PathBuf>,
    pub images: Vec<Image>,
    /// For a program.
    pub data: Option<serde_json::Value>,
    pub failed: bool,
    pub may_have_changed_files: bool,
}

impl Outcome {
    pub(crate) fn into_result(self, call: &ToolCall) -> ToolResult {
        ToolResult {
            call_id: call.id.clone(),
            text: self.text,
            saved: self.saved,
            images: self.images,
            is_error: self.failed,
        }
    }
}

/// A call that has been read, and not yet judged.
struct Prepared<'a> {
    written: &'a ToolCall,
    /// For events. Providers repeat their own ids.
    id: String,
    title: String,
    context: Context,
    plan: Result<(Box<dyn Call>, Action), ToolError>,
}

impl Prepared<'_> {
    fn only_reads(&self) -> bool {
        matches!(self.plan, Ok((_, Action::Read(_))) | Err(_))
    }

    fn runs_beside(&self, other: &Self) -> bool {
        // One that cannot be read counts as a read, so this is asked first.
        if self.starts_sub_agent() || other.starts_sub_agent() {
            return self.starts_sub_agent() && other.starts_sub_agent();
        }
        self.only_reads() && other.only_reads()
    }

    fn starts_sub_agent(&self) -> bool {
        self.written.name == deepcode_tools::agent::NAME
    }

    /// The file that it names, if it names just one.
    fn file(&self) -> Option<&Path> {
        match &self.plan.as_ref().ok()?.1 {
            Action::Read(paths) if paths.len() == 1 && !paths[0].is_dir() => Some(&paths[0]),
            Action::Edit(edits) if edits.len() == 1 => Some(&edits[0].path),
            _ => None,
        }
    }
}

impl Turn {
    /// Gives `keep` an outcome for every call, in order, even after a cancel.
    pub(crate) async fn run_calls(
        &self,
        calls: &[ToolCall],
        mut keep: impl FnMut(&ToolCall, Outcome),
    ) {
        let calls: Vec<_> = calls.iter().map(deepcode_tools::search::unwrap_call).collect();
        for batch in self.batches(&calls) {
            self.agent.workspace.refresh().await;
            let written: Vec<_> = batch.iter().map(|call| call.written).collect();
            let mut running: FuturesOrdered<_> =
                batch.into_iter().map(|call| self.report(call, None)).collect();
            for call in written {
                let Some((outcome, report)) = running.next().await else { break };
                keep(call, outcome);
                self.end_call(report);
            }
        }
    }

    fn end_call(&self, report: CallReport) {
        let ended = tool_ended(&report);
        self.session.record(Entry::Call(report));
        // What could not be written stays queued, and the next step fails for it.
        let _ = self.session.save();
        self.session.events.emit(ended);
    }

    /// Groups a reply's calls so that neighbouring reads, or sub-agents, run together and all
    /// else in order.
    fn batches<'a>(&self, calls: &'a [ToolCall]) -> Vec<Vec<Prepared<'a>>> {
        let mut batches: Vec<Vec<Prepared>> = Vec::new();
        for call in calls.iter().map(|call| self.prepare(call, None)) {
            match batches.last_mut() {
                Some(batch) if batch[0].runs_beside(&call) => batch.push(call),
                _ => batches.push(vec![call]),
            }
        }
        batches
    }

    fn prepare<'a>(&self, written: &'a ToolCall, program: Option<&Context>) -> Prepared<'a> {
        let id = unique_id();
        let context = self.context(&id, program);
        let call = if written.cut_off {
            let advice = "Your reply reached its length limit inside this call, so it did not run. Make it again in smaller parts.";
            Err(ToolError(advice.into()))
        } else {
            deepcode_tools::parse(&written.name, &written.arguments)
        };
        let call =
            self.session.state.lock().setup.check(&written.name).map_err(ToolError).and(call);
        let title =
            call.as_ref().map(|call| self.agent.masker.reveal(&call.title())).unwrap_or_default();
        let plan = call.and_then(|call| call.action(&context).map(|action| (call, action)));
        Prepared { written, id, title, context, plan }
    }

    fn context(&self, call_id: &str, program: Option<&Context>) -> Context {
        let (events, id) = (self.session.events.clone(), call_id.to_owned());
        Context {
            config: self.config.clone(),
            policy: self.policy.clone(),
            masker: self.masker(),
            view: program.map_or(&self.session.view, |it| &it.view).clone(),
            is_for_program: program.is_some(),
            skills: self.skills.clone(),
            root: self.config.project_root.clone(),
            saved_outputs: saved_outputs(&self.config, &self.session.root().id),
            review: None,
            shell: self.session.shell.clone(),
            background: self.session.background.clone(),
            mcp: self.agent.mcp.clone(),
            host: self.shared(),
            call_id: call_id.into(),
            confinement: Confinement::ReadOnly,
            sight: Sight::default(),
            is_trial: false,
            show: Arc::new(move |text| {
                events.emit(Event::ToolOutput { call_id: id.clone(), text: text.into() });
            }),
            cancel: self.cancel.clone(),
        }
    }

    /// Passes a call through the gate, and tells how it went to the model and to people.
    async fn report(&self, call: Prepared<'_>, program: Option<&Context>) -> (Outcome, CallReport) {
        let hooked = match &call.plan {
            Ok((_, action)) => self.hooks_before(call.written, action).await,
            Err(_) => HookedCall::default(),
        };
        let call = hooked.updated.as_ref().map_or(call, |updated| self.prepare(updated, program));
        let (id, tool, title) = (call.id.clone(), call.written.name.clone(), call.title.clone());
        if !call.is_quiet() {
            let (call_id, tool, title) = (id.clone(), tool.clone(), title.clone());
            self.session.events.emit(Event::ToolStarted { call_id, tool, title });
        }
        let only_reads = call.only_reads();
        let mut changed = match &call.plan {
            Ok((_, Action::Edit(edits))) => edits.iter().map(|it| self.names([&it.path])).collect(),
            _ => Vec::new(),
        };
        let worked_on = call.plan.as_ref().map(|(_, it)| named_paths(it)).unwrap_or_default();
        let uri = call.file().map(review::uri);
        let output = self.pass(call, &hooked).await.unwrap_or_else(Output::from);
        let ok = output.is_ok();
        let Output { text, saved, images, data, summary, facts, edited, .. } = output;
        let (summary, facts) = (self.agent.masker.reveal(&summary), Facts { uri, ..facts });
        changed.retain(|_| ok);
        changed.extend(edited);
        if ok {
            self.note_work_in(&worked_on);
        }
        let report =
            CallReport { id, tool, title, ok, summary, changed, facts: serde_json::json!(facts) };
        (
            Outcome { text, saved, images, data, failed: !ok, may_have_changed_files: !only_reads },
            report,
        )
    }

    async fn pass(&self, prepared: Prepared<'_>, hooked: &HookedCall) -> Result<Output, ToolError> {
        let Prepared { written, title, mut context, plan, .. } = prepared;
        let (call, mut action) = plan?;
        match &mut action {
            Action::Read(paths) => paths.retain(|path| !context.is_own_file(path)),
            // Earlier calls of this reply may have typed into the same background command.
            Action::Command(_) => action = call.action(&context)?,
            _ => {}
        }
        let asking = self.wait_to_ask(&written.name, &action).await;
        let mut verdict = self.judge(&written.name, &action);
        // A question that no grant can answer, such as one about a secret, is asked every time.
        if self.repeats_check.swap(false, Ordering::Relaxed)
            && verdict.decision == Decision::Ask
            && !verdict.grants.is_empty()
        {
            verdict.decision = Decision::Allow;
        }
        self.heed_hooks(hooked, written, &action, &mut verdict).await;
        let may_write =
            !verdict.read_only && matches!(action, Action::Edit(_) | Action::Command(_));
        if may_write && verdict.decision != Decision::Deny {
            // A command that writes is likely to follow, and should not wait for its checkpoint.
            self.agent.workspace.prepare_for_commands(&self.config.home);
        }
        if verdict.decision != Decision::Deny {
            self.scan_named_files(&verdict.sight).await?;
        }
        let approval = self.approve(&written.name, &title, &action, &verdict);
        self.unless_cancelled(approval, "before this call ran").await?;
        drop(asking);
        self.wait_for_edit_hooks().await;
        let look = self.agent.workspace.look_at(named_paths(&action));
        self.unless_cancelled(look.map(Ok), "before this call ran").await?;
        context.review = verdict.needs_review.then(|| verdict.reason.clone());
        let output = match &action {
            Action::Read(_) | Action::Mcp { .. } => {
                self.unless_cancelled(call.run(context), "during this call").await
            }
            Action::Web(request) => {
                let following = self.follow(&written.name, call, request.clone(), context);
                self.unless_cancelled(following, "during this request").await
            }
            // It may be running other calls, so it must see the cancellation and end by itself.
            Action::Agent => call.run(context).await,
            // An edit is quick, and is never dropped half-way.
            Action::Edit(_) | Action::Note => {
                let _writing = self.wait_to_write().await?;
                let call_id = context.call_id.clone();
                let mut output = call.run(context).await?;
                if let Some(proposed) = output.proposed.take() {
                    self.await_edit(written, &action);
                    let author = Author { call_id: &call_id, tool: &written.name, title: &title };
                    output.text += &self.settle(author, proposed, &verdict).await?;
                }
                Ok(output)
            }
            Action::Command(command) => {
                let call = CommandCall { written, title: &title, call: &*call, context };
                let output = self.run_command(call, command.clone(), verdict).await?;
                self.scan_quoted_files(&output.text).await;
                Ok(output)
            }
        }?;
        self.hooks_after(written, &action, &output).await;
        Ok(output)
    }

    async fn wait_to_write(&self) -> Result<MutexGuard<'_, ()>, ToolError> {
        let writing = async { Ok(self.root().crew.writing.lock().await) };
        self.unless_cancelled(writing, "before this call ran").await
    }

    pub(crate) async fn unless_cancelled<T>(
        &self,
        work: impl Future<Output = Result<T, ToolError>>,
        when: &str,
    ) -> Result<T, ToolError> {
        let cancelled = || Err(ToolError(format!("The turn was cancelled {when}.")));
        self.cancel.run_until_cancelled(work).await.unwrap_or_else(cancelled)
    }
}

fn named_paths(action: &Action) -> Vec<PathBuf> {
    match action {
        Action::Read(paths) => paths.clone(),
        Action::Edit(edits) => edits.iter().map(|it| it.path.clone()).collect(),
        _ => Vec::new(),
    }
}
