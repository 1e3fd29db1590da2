//! Draws a turn: the answer on standard output, and the work on standard error.

use std::collections::HashMap;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anstyle::Style;
use deepcode_protocol::{EndReason, Event, Level, SessionEvent, Usage};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::terminal::{DIM, RED, YELLOW, inert};

pub(super) struct Screen {
    json: bool,
    /// Spins while there is nothing else to show, and only on a terminal.
    status: Option<ProgressBar>,
    /// The answer has left the cursor inside a line.
    line_is_open: bool,
    /// What each running call does.
    calls: HashMap<String, String>,
    /// While one is open, the terminal is its own.
    questions: usize,
    usage: Option<Usage>,
}

impl Screen {
    pub(super) fn new(json: bool) -> Self {
        Self {
            json,
            status: None,
            line_is_open: false,
            calls: HashMap::new(),
            questions: 0,
            usage: None,
        }
    }

    pub(super) fn show_json(&self, value: &serde_json::Value) -> io::Result<()> {
        writeln!(io::stdout(), "{value}")
    }

    pub(super) fn show(&mut self, event: &SessionEvent) -> io::Result<()> {
        if self.json {
            return self.show_json(&serde_json::json!(event));
        }
        match &event.event {
            Event::TextDelta { text } => self.print(text)?,
            Event::TurnStarted { .. } | Event::ReasoningDelta { .. } => self.spin("Thinking")?,
            Event::PermissionRequested(_) => {
                self.questions += 1;
                self.clear()?;
            }
            Event::PermissionResolved { .. } => {
                self.questions -= 1;
                self.spin("Working")?;
            }
            Event::ChecklistChanged { steps } => {
                steps.iter().try_for_each(|step| self.remark(DIM, &format!("  {step}")))?
            }
            Event::PlanningChanged { planning: true } => {
                self.remark(DIM, "Planning: nothing changes until a plan is approved.")?
            }
            // A retry may go on in the middle of a word, which a pipe must get whole.
            Event::Status { text } if io::stderr().is_terminal() => self.spin(text)?,
            Event::ReplyRestarted => {
                self.remark(YELLOW, "The connection broke; the answer starts again.")?
            }
            Event::ToolStarted { call_id, tool, title } => {
                let call = format!("{tool} {}", title.lines().next().unwrap_or_default());
                self.spin(&call)?;
                self.calls.insert(call_id.clone(), call.trim_end().into());
            }
            Event::ToolOutput { call_id, text } => {
                if let Some((call, line)) =
                    self.calls.get(call_id).zip(text.trim_end().lines().last())
                {
                    self.spin(&format!("{call}: {}", anstream::adapter::strip_str(line)))?;
                }
            }
            Event::ToolEnded { call_id, ok, summary, .. } => {
                let call = self.calls.remove(call_id).unwrap_or_default();
                self.remark(if *ok { DIM } else { RED }, &format!("· {call}: {summary}"))?;
                self.spin("Thinking")?;
            }
            Event::SecretsMasked { text, .. } => self.remark(DIM, text)?,
            Event::Usage { turn, .. } => self.usage = Some(*turn),
            Event::Notice { level: Level::Info, text } => self.remark(Style::new(), text)?,
            Event::Notice { level: Level::Warning, text } => self.remark(YELLOW, text)?,
            Event::TurnEnded { error: Some(error), .. } => {
                self.remark(RED, &format!("deepcode: {error}"))?
            }
            Event::TurnEnded { reason: EndReason::Cancelled, .. } => {
                self.remark(YELLOW, "Stopped.")?
            }
            Event::TurnEnded { .. } => self.clear()?,
            _ => {}
        }
        match self.usage.take_if(|_| matches!(event.event, Event::TurnEnded { .. })) {
            Some(usage) => self.remark(DIM, &usage.to_string()),
            None => Ok(()),
        }
    }

    fn print(&mut self, text: &str) -> io::Result<()> {
        self.status = None;
        self.line_is_open = !text.ends_with('\n');
        let mut stdout = io::stdout().lock();
        stdout
            .write_all(if stdout.is_terminal() { inert(text) } else { text.into() }.as_bytes())?;
        stdout.flush()
    }

    fn remark(&mut self, style: Style, text: &str) -> io::Result<()> {
        self.clear()?;
        writeln!(anstream::stderr(), "{style}{}{style:#}", inert(text))
    }

    fn spin(&mut self, text: &str) -> io::Result<()> {
        self.close_line()?;
        if io::stderr().is_terminal() && self.questions == 0 {
            self.status.get_or_insert_with(spinner).set_message(inert(text).into_owned());
        }
        Ok(())
    }

    fn clear(&mut self) -> io::Result<()> {
        if let Some(status) = self.status.take() {
            status.finish_and_clear();
        }
        self.close_line()
    }

    fn close_line(&mut self) -> io::Result<()> {
        if self.line_is_open { self.print("\n") } else { Ok(()) }
    }
}

fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed:.dim} {wide_msg}");
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    spinner.set_style(style.expect("the template is fixed"));
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}
