//! What a tool may ask of the agent that runs it.

/// The running turn, as its tools see it. Holding it keeps the turn's session in memory.
pub trait Host: Send + Sync {
    /// Whether the session's preset keeps the tool of this name.
    fn offers(&self, tool: &str) -> bool;
}
