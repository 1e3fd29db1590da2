//! The commands of the terminal, and the settings that they show.

mod doctor;
mod install;
mod run;
mod settings;
