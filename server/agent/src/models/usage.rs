//! Adds up tokens and cost.

use deepcode_model::{Reply, Usage};
use deepcode_protocol::Event;

use crate::turn::Turn;

impl Turn {
    /// Counts a reply towards this turn, those that it works for and the user's session, and
    /// reports the sums.
    pub(crate) fn count_usage(&self, reply: &Reply) {
        let Some(usage) = reply.usage else { return self.root().session.charge_goal(None) };
        let add_to = |sum: &mut Usage| {
            *sum += usage;
            on_the_wire(*sum)
        };
        if let Some(parent) = &self.parent {
            add_to(&mut self.usage.lock());
            return parent.count_usage(reply);
        }
        self.session.charge_goal(Some(usage));
        // Held until the sums are sent, so that those of sub-agents never overtake each other.
        let mut sum = self.usage.lock();
        let turn = add_to(&mut sum);
        let session = add_to(&mut self.session.state.lock().usage);
        self.session.events.emit(Event::Usage { turn, session });
    }
}

pub(crate) fn on_the_wire(usage: Usage) -> deepcode_protocol::Usage {
    let Usage { input, cached, output, cost, .. } = usage;
    deepcode_protocol::Usage {
        input_tokens: input,
        cached_tokens: cached,
        output_tokens: output,
        cost,
    }
}
