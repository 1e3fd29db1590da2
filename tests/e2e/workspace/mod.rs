//! Proposals, their review, and taking changes back.

mod review;
mod review_mixed;
mod undo;
