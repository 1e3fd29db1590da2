//! What the parent's session shows of a sub-agent's events.

use deepcode_protocol::Event;

use crate::events::Emitter;
use crate::session::title;

/// Steps become lines of output on the parent's call. The words stay in the transcript.
pub(super) fn relay(parent: &Emitter, call_id: &str, heading: &str) -> Emitter {
    let (parent, call_id, heading) = (parent.clone(), call_id.to_owned(), heading.to_owned());
    Emitter::new(move |event| {
        let line = match event {
            Event::ToolStarted { tool, title: subject, .. } => {
                format!("{tool} {}", title(&subject))
            }
            Event::ToolEnded { ok: false, summary, .. } => format!("  {summary}"),
            Event::Status { text } | Event::SecretsMasked { text, .. } => text,
            Event::Notice { level, text } => {
                let text = format!("Sub-agent \"{heading}\": {text}");
                return parent.emit(Event::Notice { level, text });
            }
            Event::ProposalsChanged | Event::BackgroundChanged { .. } => return parent.emit(event),
            _ => return,
        };
        parent.emit(Event::ToolOutput { call_id: call_id.clone(), text: line + "\n" });
    })
}
