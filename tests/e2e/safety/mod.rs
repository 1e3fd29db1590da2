//! What a call may do, and what may leave the machine.

mod permissions;
mod planted;
mod privacy;
