//! Input and use that nobody means, and the limits that hold against them.

mod bad_input;
mod bad_requests;
mod limits;
mod soak;
