//! The kernel, driven through components whose WIT it has never seen.

mod authority;
mod events;
mod faults;
mod lab;
mod lifecycle;
mod random;
mod wiring;
