//! The `lexmap` command, run as a user would run it.
#![cfg(feature = "cli")]

mod changing;
mod files;
mod grepping;
mod ids;
mod indexing;
mod interrupts;
mod limits;
mod maintenance;
mod pages;
mod records;
mod sandbox;
mod searching;
mod serving;
mod syncing;
mod terminal;
