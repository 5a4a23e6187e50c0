//! Turns source code into plugins. It knows nothing of agents, and nothing of the kernel, which uses it.

pub mod script;
