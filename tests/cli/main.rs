//! The `lexmap` command, run as a user would run it.
#![cfg(feature = "cli")]

mod files;
mod indexing;
mod maintenance;
mod sandbox;
mod searching;
mod terminal;
