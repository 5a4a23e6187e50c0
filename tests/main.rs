//! Tests of the real binary, with real components and a scripted model. They share one test
//! binary, because linking is the slow part.

mod support;

mod acp;
mod approvals;
mod authoring;
mod code_mode;
mod compaction;
mod compatibility;
mod config;
mod context;
mod creative;
mod demo;
mod docs;
mod doctor;
mod files;
mod guards;
mod headless;
mod hooks;
mod install;
mod jobs;
mod kernel;
mod language_servers;
mod languages;
mod launcher;
mod mcp;
mod models;
mod oversight;
mod planning;
mod providers;
mod reference;
mod reload;
mod rewind;
mod scripts;
mod sdk;
mod security;
mod sessions;
mod shell;
mod skills;
mod subagents;
mod telemetry;
mod terminal;
mod tools;
mod trust;
mod web_tools;
mod web_ui;
