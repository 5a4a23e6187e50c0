//! Tools with which an agent keeps its plan, asks the user and hands over.

mod ask;
mod present;
mod todos;

tenon_sdk::plugin!(tools: [ask::Ask, present::Present, todos::TodoWrite], optional: [questions]);
