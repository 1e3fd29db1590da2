//! Hands each request of a tool to the part of the agent that answers it.

use deepcode_tools::Host;

use super::Turn;

impl Host for Turn {
    fn offers(&self, tool: &str) -> bool {
        self.session.state.lock().setup.offers(tool)
    }
}
